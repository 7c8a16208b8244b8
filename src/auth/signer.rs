//! Signs the JWTs with which Errand calls a backend on a user's behalf.

use anyhow::Result;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use jsonwebtoken::{
    Algorithm, EncodingKey, Header,
    jwk::{Jwk, PublicKeyUse, ThumbprintHash},
};
use serde_json::{Value, json};

use crate::{clock::Clock, source::Caller};

/// The `token_use` claim of these tokens. No token that has it is accepted inbound.
pub const UPSTREAM_USE: &str = "errand_upstream";
/// A token outlives its run by this much, for clocks that differ.
const SPARE_SECONDS: i64 = 30;

pub struct Signer {
    pub issuer: String,
    key: EncodingKey,
    public: Jwk,
    clock: Clock,
}

impl Signer {
    /// A new P-256 key, as PKCS #8.
    pub fn generate_key() -> Result<Vec<u8>> {
        Ok(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING)?.to_pkcs8v1()?.as_ref().to_vec())
    }

    pub fn new(issuer: String, pkcs8: &[u8], clock: Clock) -> Result<Self> {
        let key = EncodingKey::from_ec_der(pkcs8);
        let mut public = Jwk::from_encoding_key(&key, Algorithm::ES256)?;
        public.common.key_id = Some(public.thumbprint(ThumbprintHash::SHA256)?);
        public.common.public_key_use = Some(PublicKeyUse::Signature);
        Ok(Self { issuer, key, public, clock })
    }

    pub fn jwks(&self) -> Value {
        json!({ "keys": [self.public] })
    }

    /// Adds `iss`, `iat` and `exp`, unless the claims have their own.
    pub fn sign(&self, claims: &Value, life_seconds: i64) -> Result<String> {
        let now = self.clock.now().as_second();
        let mut all = json!({ "iss": self.issuer, "iat": now, "exp": now + life_seconds });
        claims.as_object().into_iter().flatten().for_each(|(name, value)| all[name] = value.clone());
        let header = Header { kid: self.public.common.key_id.clone(), ..Header::new(Algorithm::ES256) };
        Ok(jsonwebtoken::encode(&header, &all, &self.key)?)
    }

    /// A token with no subject, with which Errand lists an MCP server's tools.
    pub fn as_server(&self, audience: &str) -> Result<String> {
        self.sign(&json!({ "aud": audience, "token_use": UPSTREAM_USE }), 2 * SPARE_SECONDS)
    }

    pub fn on_behalf(&self, caller: &Caller, audience: &str) -> Result<String> {
        let user = &caller.principal;
        let mut claims = json!({
            "aud": audience,
            "sub": user.subject,
            "user_iss": user.issuer,
            "tenant": caller.tenant,
            "run_id": caller.run_id,
            "token_use": UPSTREAM_USE,
        });
        user.client.iter().for_each(|client| claims["client_id"] = client.as_str().into());
        let left = caller.deadline.saturating_duration_since(tokio::time::Instant::now());
        self.sign(&claims, left.as_secs() as i64 + SPARE_SECONDS)
    }
}
