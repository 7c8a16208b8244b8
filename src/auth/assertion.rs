//! A login for vendors with no OpenID provider: their own page sends the browser back with a JWT.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Authorization, Claims, IssuerSpec, Issuers, KeyCache};
use crate::is_default;

/// With the issuers' leeway.
const LONGEST_LIFE_SECONDS: f64 = 630.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AssertionSpec {
    /// The page that the browser is sent to.
    pub url: Url,
    #[serde(default, skip_serializing_if = "is_default")]
    pub jwks_url: Option<Url>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub jwks: Option<Value>,
}

impl AssertionSpec {
    pub(super) fn verifier(&self, issuer: &str, audience: &str) -> Result<Issuers> {
        ensure!(self.jwks.is_some() != self.jwks_url.is_some(), "give one of `jwks_url` and `jwks`");
        let (issuer, audience, jwks_url, jwks) =
            (issuer.into(), audience.into(), self.jwks_url.clone(), self.jwks.clone());
        Issuers::new(&[IssuerSpec { issuer, audience, jwks_url, jwks, ..IssuerSpec::default() }])
    }

    /// It names no URL to come back to, so the vendor's page cannot be made to send an assertion elsewhere.
    pub fn url(&self, request: &Authorization) -> Url {
        let mut url = self.url.clone();
        url.query_pairs_mut().append_pair("state", &request.state).append_pair("nonce", &request.nonce);
        url
    }

    /// An assertion is for one callback and one nonce, and a nonce is for one sign-in, so it can be used once.
    pub async fn verify(&self, issuer: &str, request: &Authorization, token: &str, keys: &KeyCache) -> Result<Claims> {
        let mut claims = self.verifier(issuer, &request.redirect_uri)?.user(token, keys).await?.claims;
        ensure!(claims.get("nonce").is_some_and(|it| *it == request.nonce), "it is for another sign-in");
        let left = claims.get("exp").and_then(Value::as_f64).unwrap_or_default() - keys.clock.now().as_second() as f64;
        ensure!(left <= LONGEST_LIFE_SECONDS, "it must expire within 10 minutes");
        claims.retain(|name, _| !crate::principal::TOKEN_CLAIMS.contains(&name.as_str()));
        Ok(claims)
    }
}
