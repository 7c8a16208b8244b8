//! A strict OpenID provider with an API behind it. Its refresh tokens rotate, and one that comes twice ends all its
//! user's tokens. Any path that it does not know is the API, which answers with the user of the bearer token.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Json, Router,
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use errand::internal::{Clock, Signer, challenge_of, random_token};
use http::{HeaderMap, StatusCode, Uri};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{fields_of, form, merged, signer};

const TOKEN_LIFE_SECONDS: u64 = 600;

#[derive(Clone)]
pub struct Provider {
    pub url: String,
    signer: Arc<Signer>,
    clock: Clock,
    state: Arc<Mutex<Records>>,
}

#[derive(Default)]
pub struct Records {
    /// Claims by subject. Null is a person who has been removed, and anyone else has no further claims.
    pub people: HashMap<String, Value>,
    pub is_down: bool,
    pub gives_no_refresh_token: bool,
    /// Merged into each ID token, and into the metadata.
    pub id_token_changes: Option<Value>,
    pub metadata_changes: Option<Value>,
    /// The path and fields of each request.
    pub requests: Vec<(String, Value)>,
    /// Each with its user and expiry.
    pub access: HashMap<String, (String, Timestamp)>,
    codes: HashMap<String, (String, Value)>,
    /// Each with its user, and whether it was used.
    refresh: HashMap<String, (String, bool)>,
}

impl Provider {
    pub async fn start(clock: &Clock) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let provider = Self { signer: signer(&url, clock).into(), url, clock: clock.clone(), state: Arc::default() };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer).with_state(provider.clone())).into_future());
        provider
    }

    pub fn login(&self) -> Value {
        json!({ "issuer": self.url, "client_id": "errand", "client_secret": "the-login's secret" })
    }

    /// A source's `auth`.
    pub fn user_oauth(&self) -> Value {
        let url = |path| format!("{}/{path}", self.url);
        json!({ "bearer": null, "user_oauth": {
            "authorization_url": url("authorize"), "token_url": url("token"), "revocation_url": url("revoke"),
            "client_id": "errand", "client_secret": "the-source's secret", "scope": "offline_access",
        } })
    }

    pub fn records(&self) -> MutexGuard<'_, Records> {
        self.state.lock().unwrap()
    }

    pub fn set(&self, person: &str, claims: Value) {
        self.records().people.insert(person.into(), claims);
    }

    /// The fields of the token requests whose grant type ends like this.
    pub fn grants(&self, kind: &str) -> Vec<Value> {
        let requests = self.records().requests.clone().into_iter().map(|(_, fields)| fields);
        requests.filter(|it| it["grant_type"].as_str().is_some_and(|it| it.ends_with(kind))).collect()
    }

    fn claims(&self, person: &str) -> Option<Value> {
        let more = self.records().people.get(person).cloned().unwrap_or(json!({}));
        (!more.is_null()).then(|| merged(json!({ "sub": person }), more))
    }

    fn token(&self, fields: &Value) -> Option<Value> {
        let text = |name: &str| fields[name].as_str().unwrap_or_default().to_owned();
        let (person, nonce, is_offline) = match &*text("grant_type") {
            "authorization_code" => {
                let (person, asked) = self.records().codes.remove(&text("code"))?;
                let is_proved = asked["code_challenge"] == challenge_of(&text("code_verifier"))
                    && asked["redirect_uri"] == fields["redirect_uri"];
                is_proved
                    .then(|| (person, asked["nonce"].clone(), asked["scope"].to_string().contains("offline_access")))?
            }
            "refresh_token" => {
                let mut records = self.records();
                let (person, was_used) = records.refresh.get(&text("refresh_token"))?.clone();
                records.refresh.insert(text("refresh_token"), (person.clone(), true));
                if was_used {
                    records.refresh.retain(|_, it| it.0 != person);
                    records.access.retain(|_, it| it.0 != person);
                    return None;
                }
                (person, Value::Null, true)
            }
            _ if text("subject_token_type").ends_with("jwt") => {
                let claims = jsonwebtoken::dangerous::insecure_decode::<Value>(&text("subject_token")).ok()?.claims;
                (claims["sub"].as_str()?.to_owned(), Value::Null, false)
            }
            _ => (self.holder(&text("subject_token"))?, Value::Null, false),
        };
        let claims = merged(self.claims(&person)?, json!({ "aud": "errand", "nonce": nonce }));
        let (mut records, access, refresh) = (self.records(), random_token(), random_token());
        let id_token =
            self.signer.sign(&merged(claims, records.id_token_changes.clone().unwrap_or(json!({}))), 60).unwrap();
        records.access.insert(
            access.clone(),
            (person.clone(), self.clock.now() + std::time::Duration::from_secs(TOKEN_LIFE_SECONDS)),
        );
        records.refresh.insert(refresh.clone(), (person, false));
        let refresh = (is_offline && !records.gives_no_refresh_token).then_some(refresh);
        Some(
            json!({ "access_token": access, "token_type": "bearer", "expires_in": TOKEN_LIFE_SECONDS, "refresh_token": refresh, "id_token": id_token }),
        )
    }

    fn holder(&self, token: &str) -> Option<String> {
        self.records().access.get(token).filter(|it| it.1 > self.clock.now()).map(|it| it.0.clone())
    }

    fn metadata(&self) -> Value {
        let url = |path| format!("{}/{path}", self.url);
        let usual = json!({
            "issuer": self.url, "authorization_endpoint": url("authorize"), "token_endpoint": url("token"), "jwks_uri": url("keys"),
            "userinfo_endpoint": url("userinfo"), "scopes_supported": ["openid", "email", "offline_access"], "response_types_supported": ["code"],
            "subject_types_supported": ["public"], "id_token_signing_alg_values_supported": ["ES256"], "code_challenge_methods_supported": ["S256"],
        });
        merged(usual, self.records().metadata_changes.clone().unwrap_or(json!({})))
    }
}

async fn answer(State(provider): State<Provider>, uri: Uri, headers: HeaderMap, body: String) -> Response {
    let fields = fields_of(uri.query().unwrap_or(&body));
    let header = |name| headers.get(name).map_or("", |it| it.to_str().unwrap());
    provider.records().requests.push((uri.path().into(), fields.clone()));
    if provider.records().is_down {
        return StatusCode::BAD_GATEWAY.into_response();
    }
    match uri.path() {
        "/.well-known/openid-configuration" => Json(provider.metadata()).into_response(),
        "/keys" => Json(provider.signer.jwks()).into_response(),
        "/revoke" => ().into_response(),
        "/authorize" => {
            let code = random_token();
            provider.records().codes.insert(code.clone(), (header("x-person").into(), fields.clone()));
            let answer = form(&json!({ "code": code, "state": fields["state"], "iss": provider.url }));
            Redirect::to(&format!("{}?{answer}", fields["redirect_uri"].as_str().unwrap())).into_response()
        }
        "/token" => {
            let issued = provider.token(&fields);
            // Widens the time in which a second refresh could slip in.
            tokio::time::sleep(std::time::Duration::from_millis(if fields["refresh_token"].is_string() {
                200
            } else {
                0
            }))
            .await;
            issued.map(Json).ok_or((StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" })))).into_response()
        }
        _ => {
            let claims = provider
                .holder(header("authorization").trim_start_matches("Bearer "))
                .and_then(|it| provider.claims(&it));
            claims.map(Json).ok_or(StatusCode::UNAUTHORIZED).into_response()
        }
    }
}
