//! From a bearer token to a principal. A token counts only at a tenant that lists its issuer and audience.

mod assertion;
mod client;
mod clients;
mod keys;
mod login;
#[cfg(feature = "cli")]
mod provider;
mod signer;
mod spec;

use anyhow::{Result, anyhow, bail, ensure};
use jsonwebtoken::{Algorithm, AlgorithmFamily, Header, Validation};
use serde_json::{Map, Value};

pub use assertion::AssertionSpec;
pub use client::{Authorization, OAuthClient, TokenError, Tokens, challenge_of};
pub use clients::{CONSOLE_ISSUER, ClientSpec, DYNAMIC_PREFIX, SERVICE_ISSUER, check_redirect_uri};
pub use keys::{KeyCache, check_trusted_transport, is_loopback, metadata_urls};
use keys::{KeySet, Location};
pub use login::{Login, LoginSpec};
#[cfg(feature = "cli")]
pub use provider::{Provider, Providers};
pub use signer::{Signer, SigningKey, UPSTREAM_USE};
pub use spec::{IssuerSpec, TenantClaim};

use crate::{document::At, principal::Principal};

/// How far an issuer's clock may be from ours.
const LEEWAY_SECONDS: f64 = 30.0;

pub type Claims = Map<String, Value>;

/// The texts are safe in a `WWW-Authenticate` header, and say nothing of which tenants exist.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    #[error("the token is not a signed JWT")]
    Malformed,
    #[error("the token's issuer, audience or signature is not accepted here")]
    Untrusted,
    #[error("the token has expired, or has no expiry")]
    Expired,
    #[error("the token has been revoked")]
    Revoked,
    #[error("the token is not valid yet")]
    Early,
    #[error("the token has no subject")]
    NoSubject,
    #[error("the issuer's keys cannot be fetched")]
    KeysUnavailable,
}

/// The issuers that one tenant trusts.
#[derive(Default)]
pub struct Issuers(Vec<Issuer>);

struct Issuer {
    spec: IssuerSpec,
    keys: Keys,
}

enum Keys {
    Listed(KeySet),
    Remote(Location),
}

impl Issuers {
    pub fn new(specs: &[IssuerSpec]) -> Result<Self> {
        let issuers =
            specs.iter().enumerate().map(|(number, spec)| Issuer::new(spec).at(format_args!("issuers[{number}]")));
        issuers.collect::<Result<_>>().map(Self)
    }

    /// Fetches each issuer's keys now.
    pub async fn probe(&self, cache: &KeyCache) -> Result<()> {
        for issuer in &self.0 {
            if let Keys::Remote(location) = &issuer.keys {
                cache.probe(location).await?;
            }
        }
        Ok(())
    }

    /// Verifies a user's token.
    pub async fn user(&self, token: &str, cache: &KeyCache) -> Result<Principal, Rejection> {
        let user = self.verify(token, cache).await?;
        if user.claims.get("token_use").is_some_and(|it| it == UPSTREAM_USE) {
            Err(Rejection::Untrusted)
        } else {
            Ok(user)
        }
    }

    /// Verifies any token, as a backend would one that Errand signed.
    pub async fn verify(&self, token: &str, cache: &KeyCache) -> Result<Principal, Rejection> {
        let unverified = jsonwebtoken::dangerous::insecure_decode::<Claims>(token).map_err(|_| Rejection::Malformed)?;
        let (header, claims) = (unverified.header, unverified.claims);
        let issuer = self.0.iter().find(|issuer| issuer.is_named_by(&header, &claims)).ok_or(Rejection::Untrusted)?;
        let keys = match &issuer.keys {
            Keys::Listed(keys) => keys.clone(),
            Keys::Remote(location) => cache.get(location, &header).await.ok_or(Rejection::KeysUnavailable)?,
        };
        let check = || keys.candidates(&header).any(|key| is_signed_by(token, header.alg, &key.public));
        if !cache.is_signed(token, &keys, check) {
            return Err(Rejection::Untrusted);
        }
        let now = cache.clock.now().as_second() as f64;
        if !claims.get("exp").and_then(Value::as_f64).is_some_and(|expiry| now < expiry + LEEWAY_SECONDS) {
            return Err(Rejection::Expired);
        }
        if claims.get("nbf").is_some_and(|start| !start.as_f64().is_some_and(|start| now >= start - LEEWAY_SECONDS)) {
            return Err(Rejection::Early);
        }
        Principal::from_claims(claims, issuer.spec.groups_claim.as_deref().unwrap_or(crate::principal::GROUPS_CLAIM))
            .ok_or(Rejection::NoSubject)
    }
}

impl Issuer {
    fn new(spec: &IssuerSpec) -> Result<Self> {
        ensure!(!spec.issuer.is_empty() && !spec.audience.is_empty(), "`issuer` and `audience` cannot be empty");
        clients::check_issuer_name(&spec.issuer)?;
        ensure!(spec.jwks_file.is_none(), "a file cannot be read here: give `jwks` or `jwks_url`");
        ensure!(
            !spec.algorithms.iter().any(|it| is_symmetric(*it)),
            "`algorithms` may name only public-key algorithms"
        );
        let keys = match (&spec.jwks, &spec.jwks_url) {
            (Some(_), Some(_)) => bail!("give one of `jwks_url`, `jwks_file` and `jwks`"),
            (Some(jwks), None) => {
                let has_private_part =
                    jwks["keys"].as_array().into_iter().flatten().any(|key| key.get("d").or(key.get("k")).is_some());
                ensure!(!has_private_part, "the JWKS holds a private or shared key: give only public ones");
                Keys::Listed(KeySet::parse(jwks)?)
            }
            (None, Some(url)) => {
                keys::check_trusted_transport(url).map(|()| Keys::Remote(Location::Url(url.clone())))?
            }
            (None, None) => {
                let url = spec
                    .issuer
                    .parse()
                    .map_err(|_| anyhow!("discovery needs a URL as the issuer; or give `jwks_url`"))?;
                keys::check_trusted_transport(&url).map(|()| Keys::Remote(Location::Discovery(spec.issuer.clone())))?
            }
        };
        Ok(Self { spec: spec.clone(), keys })
    }

    fn is_named_by(&self, header: &Header, claims: &Claims) -> bool {
        let spec = &self.spec;
        let is_for_us = |audience: &Value| match audience {
            Value::Array(audiences) => audiences.iter().any(|it| *it == spec.audience),
            audience => *audience == spec.audience,
        };
        claims.get("iss").is_some_and(|it| *it == spec.issuer)
            && claims.get("aud").is_some_and(is_for_us)
            && spec.tenant_claim.as_ref().is_none_or(|it| it.holds(claims))
            && !is_symmetric(header.alg)
            && (spec.algorithms.is_empty() || spec.algorithms.contains(&header.alg))
    }
}

/// The library checks only the signature. Issuers and audiences are matched here, and times follow our own clock.
fn is_signed_by(token: &str, algorithm: Algorithm, key: &jsonwebtoken::DecodingKey) -> bool {
    let mut signature_only = Validation::new(algorithm);
    signature_only.required_spec_claims.clear();
    (signature_only.validate_exp, signature_only.validate_aud) = (false, false);
    jsonwebtoken::decode::<serde::de::IgnoredAny>(token, key, &signature_only).is_ok()
}

fn is_symmetric(algorithm: Algorithm) -> bool {
    AlgorithmFamily::Hmac.algorithms().contains(&algorithm)
}

/// The token in an `Authorization` header.
pub fn bearer(header: &http::HeaderValue) -> Option<&str> {
    let (scheme, token) = header.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
