//! An MCP client's side of OAuth.

use errand::internal::challenge_of;
use http::Request;
use serde_json::{Value, json};

use super::{Browser, Errand, Page, Response, User, form, merged, send};

pub const VERIFIER: &str = "a-verifier-of-at-least-forty-three-characters";

#[derive(Clone)]
pub struct App {
    /// The issuer.
    pub base: String,
    pub id: String,
    pub redirect: String,
}

impl App {
    pub fn known(errand: &Errand, realm: &str, id: &str, redirect: &str) -> Self {
        Self { base: errand.url(realm), id: id.into(), redirect: redirect.into() }
    }

    pub async fn try_register(errand: &Errand, realm: &str, changes: Value) -> Response {
        let usual = json!({ "client_name": "Test app", "redirect_uris": ["http://127.0.0.1:9/back"], "token_endpoint_auth_method": "none" });
        send(Request::post(errand.url(&format!("{realm}/oauth/register"))), merged(usual, changes).to_string()).await
    }

    /// `realm` is `/t/NAME`, or empty.
    pub async fn register(errand: &Errand, realm: &str) -> Self {
        Self::registered(errand, realm, &Self::try_register(errand, realm, json!({})).await)
    }

    pub fn registered(errand: &Errand, realm: &str, response: &Response) -> Self {
        assert_eq!(response.status, 201, "{response:?}");
        Self::known(
            errand,
            realm,
            response.body["client_id"].as_str().unwrap(),
            response.body["redirect_uris"][0].as_str().unwrap(),
        )
    }

    pub fn authorize_url(&self, changes: Value) -> String {
        let usual = json!({
            "response_type": "code", "client_id": self.id, "redirect_uri": self.redirect, "state": "a b&c",
            "code_challenge": challenge_of(VERIFIER), "code_challenge_method": "S256", "resource": format!("{}/mcp", self.base),
        });
        format!("{}/oauth/authorize?{}", self.base, form(&merged(usual, changes)))
    }

    /// Where the browser is after agreeing. `access` is `read` or `write`.
    pub async fn consent(&self, browser: &mut Browser, changes: Value, access: &str) -> Page {
        let page = browser.open(&self.authorize_url(changes)).await;
        browser.press(&page, "Allow", json!({ "access": access })).await
    }

    pub async fn post(&self, endpoint: &str, fields: Value) -> Response {
        send(
            Request::post(format!("{}/oauth/{endpoint}", self.base)),
            form(&merged(json!({ "client_id": self.id }), fields)),
        )
        .await
    }

    pub async fn redeem(&self, back: &Page, changes: Value) -> Response {
        assert!(back.query()["code"].is_string(), "{back:#?}");
        let usual = json!({ "grant_type": "authorization_code", "code": back.query()["code"], "code_verifier": VERIFIER, "redirect_uri": self.redirect });
        self.post("token", merged(usual, changes)).await
    }

    pub async fn refresh(&self, tokens: &Value) -> Response {
        self.post("token", json!({ "grant_type": "refresh_token", "refresh_token": tokens["refresh_token"] })).await
    }

    /// The token response.
    pub async fn sign_in(&self, person: &str, access: &str) -> Value {
        let response = self.redeem(&self.consent(&mut Browser::of(person), json!({}), access).await, json!({})).await;
        assert_eq!(response.status, 200, "{response:?}");
        response.body
    }

    pub fn user(&self, tokens: &Value) -> User {
        let token = tokens["access_token"].as_str().unwrap_or_else(|| panic!("no token: {tokens}"));
        User { url: format!("{}/mcp", self.base), token: token.into() }
    }
}
