//! Errand as another server's OAuth client: the one way in which it asks for a token (RFC 6749).

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Result, anyhow};
use aws_lc_rs::digest;
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use http::{HeaderValue, Request, header};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::{
    Url,
    form_urlencoded::{Serializer, byte_serialize},
};

use super::check_trusted_transport;
use crate::{
    egress::{self, Egress},
    text::{clip, random_token},
};

const LARGEST_REPLY: usize = 256 << 10;
/// What servers answer when only the user can get a new token. Besides the standard's, GitHub, Slack, Entra and Auth0
/// have words of their own.
const DEAD_GRANT: &str = "invalid_grant bad_refresh_token invalid_refresh_token interaction_required consent_required login_required mfa_required access_denied";

/// It holds a secret, so it does not print.
#[derive(Clone, Serialize, Deserialize)]
pub struct OAuthClient {
    pub token_url: Url,
    pub id: String,
    pub secret: Option<String>,
    /// Sends the secret in the form, not as HTTP Basic.
    pub in_body: bool,
}

/// What a token endpoint issued. This is also the stored form, and it does not print.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    pub access: String,
    pub refresh: Option<String>,
    /// A little before the access token dies, if the server said when that is.
    pub renew_at: Option<Timestamp>,
    #[serde(skip)]
    pub id_token: Option<String>,
    /// For a login: what the provider last said of the user, and when.
    pub identity: Option<(Map<String, Value>, Timestamp)>,
    /// For a connection whose server was found by discovery: where it is renewed and revoked.
    pub discovered: Option<(OAuthClient, Option<Url>)>,
    /// RFC 8707: what they were asked for.
    pub resource: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum TokenError {
    /// The server understood the request, and said no.
    #[error("HTTP {status} {code}")]
    Refused { status: u16, code: String },
    #[error("{0:#}")]
    Failed(#[from] anyhow::Error),
}

impl TokenError {
    pub fn is_dead_grant(&self) -> bool {
        matches!(self, Self::Refused { code, .. } if DEAD_GRANT.split(' ').any(|it| it == code))
    }
}

/// One authorization request with PKCE, as it is kept until its answer comes.
#[derive(Serialize, Deserialize)]
pub struct Authorization {
    pub redirect_uri: String,
    pub state: String,
    pub nonce: String,
    verifier: String,
}

/// RFC 7636's S256.
pub fn challenge_of(verifier: &str) -> String {
    URL_SAFE_NO_PAD.encode(digest::digest(&digest::SHA256, verifier.as_bytes()))
}

impl Authorization {
    pub fn new(redirect_uri: String) -> Self {
        Self { redirect_uri, state: random_token(), nonce: random_token(), verifier: random_token() }
    }

    /// An admin's parameters cannot replace those that keep the flow safe.
    pub fn check_parameters(parameters: &BTreeMap<String, String>) -> Result<()> {
        let is_ours = |name: &&String| {
            ["response_type", "response_mode", "client_id", "redirect_uri", "state", "nonce", "scope"]
                .contains(&name.as_str())
                || name.starts_with("code_challenge")
        };
        parameters.keys().find(is_ours).map_or(Ok(()), |name| Err(anyhow!("Errand sets `{name}` itself")))
    }

    /// A parameter with no value is left out.
    pub fn url(&self, endpoint: &Url, client: &str, parameters: BTreeMap<&str, &str>) -> Url {
        let mut url = endpoint.clone();
        url.query_pairs_mut()
            .extend_pairs([
                ("response_type", "code"),
                ("client_id", client),
                ("redirect_uri", &self.redirect_uri),
                ("state", &self.state),
            ])
            .extend_pairs([("code_challenge", &*challenge_of(&self.verifier)), ("code_challenge_method", "S256")])
            .extend_pairs(parameters.into_iter().filter(|(_, value)| !value.is_empty()));
        url
    }
}

impl Tokens {
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.renew_at.is_some_and(|at| now >= at)
    }
}

impl OAuthClient {
    async fn post(&self, egress: &Egress, url: &Url, fields: &[(&str, &str)]) -> Result<http::Response<bytes::Bytes>> {
        let mut request = Request::post(egress::uri(url)?)
            .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(header::ACCEPT, "application/json");
        let mut fields = fields.to_vec();
        match &self.secret {
            Some(secret) if !self.in_body => {
                // Section 2.3.1 has both form-encoded before they are joined.
                let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
                let pair = STANDARD.encode(format!("{}:{}", encoded(&self.id), encoded(secret)));
                let mut value = HeaderValue::try_from(format!("Basic {pair}"))?;
                value.set_sensitive(true);
                request = request.header(header::AUTHORIZATION, value);
            }
            secret => {
                fields.push(("client_id", &self.id));
                fields.extend(secret.as_deref().map(|it| ("client_secret", it)));
            }
        }
        let form = Serializer::new(String::new()).extend_pairs(fields).finish();
        egress.exchange(request.body(form.into())?, LARGEST_REPLY).await
    }

    /// Fields with no value are left out.
    pub async fn token(
        &self,
        egress: &Egress,
        now: Timestamp,
        fields: &[(&str, Option<&str>)],
    ) -> Result<Tokens, TokenError> {
        let fields: Vec<_> = fields.iter().filter_map(|&(name, value)| Some((name, value?))).collect();
        let response = self.post(egress, &self.token_url, &fields).await?;
        let (status, reply) = (response.status(), serde_json::from_slice::<Value>(response.body()).unwrap_or_default());
        let text = |name: &str| reply[name].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let Some(access) = text("access_token").filter(|_| status.is_success()) else {
            // Some servers refuse with a 200.
            return Err(match text("error") {
                Some(code) if !status.is_server_error() && status != 429 => {
                    TokenError::Refused { status: status.as_u16(), code: clip(&code, 40).into() }
                }
                _ if status.is_success() => anyhow!("the reply has no `access_token`").into(),
                _ => anyhow!("HTTP {}", status.as_u16()).into(),
            });
        };
        let life = reply["expires_in"].as_u64().or_else(|| text("expires_in")?.parse().ok()).filter(|it| *it > 0);
        let life = life.map(|seconds| Duration::from_secs(seconds.min(u32::MAX.into())));
        Ok(Tokens {
            access,
            refresh: text("refresh_token"),
            renew_at: life.map(|life| now + (life - (life / 10).min(Duration::from_secs(60)))),
            id_token: text("id_token"),
            ..Tokens::default()
        })
    }

    pub async fn redeem(
        &self,
        egress: &Egress,
        now: Timestamp,
        request: &Authorization,
        code: &str,
        resource: Option<&str>,
    ) -> Result<Tokens, TokenError> {
        let fields = [
            ("grant_type", Some("authorization_code")),
            ("code", Some(code)),
            ("redirect_uri", Some(&request.redirect_uri)),
            ("code_verifier", Some(&request.verifier)),
            ("resource", resource),
        ];
        Ok(Tokens { resource: resource.map(str::to_owned), ..self.token(egress, now, &fields).await? })
    }

    /// What the reply does not replace stays as it was.
    pub async fn refresh(&self, egress: &Egress, now: Timestamp, old: &Tokens) -> Result<Tokens, TokenError> {
        let fields = [
            ("grant_type", Some("refresh_token")),
            ("refresh_token", old.refresh.as_deref()),
            ("resource", old.resource.as_deref()),
        ];
        let new = self.token(egress, now, &fields).await?;
        let Tokens { refresh, identity, discovered, resource, .. } = old.clone();
        Ok(Tokens { refresh: new.refresh.clone().or(refresh), identity, discovered, resource, ..new })
    }

    /// RFC 7009.
    pub async fn revoke(&self, egress: &Egress, url: &Url, tokens: &Tokens) -> Result<()> {
        check_trusted_transport(url)?;
        self.post(egress, url, &[("token", tokens.refresh.as_ref().unwrap_or(&tokens.access))]).await.map(drop)
    }
}
