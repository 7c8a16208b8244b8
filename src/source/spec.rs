//! A source as a tenant file describes it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSpec {
    /// An OpenAPI document: a file, a folder or a URL.
    #[serde(skip_serializing_if = "is_default")]
    pub openapi: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub server_variables: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub flat: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub auth: Option<Auth>,
    /// Sent with every request. The values are kept as secrets.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, Secret>,
    #[serde(skip_serializing_if = "is_default")]
    pub include: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub exclude: Vec<String>,
    /// Values for the arguments of these names, in every function that has them.
    #[serde(skip_serializing_if = "is_default")]
    pub fixed: Map<String, Value>,
    /// By the name that the import gave.
    #[serde(skip_serializing_if = "is_default")]
    pub functions: BTreeMap<String, FunctionSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub timeout_ms: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub concurrent_calls: Option<std::num::NonZeroU32>,
}

/// An admin's changes to one function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FunctionSpec {
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub write: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub fixed: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Auth {
    Bearer(Secret),
    Header {
        name: String,
        value: Secret,
    },
    Query {
        name: String,
        value: Secret,
    },
    Basic {
        username: String,
        password: Secret,
    },
    ClientCredentials(ClientCredentials),
    /// A short-lived JWT that Errand signs for the user, and that the backend verifies against Errand's JWKS.
    SignedJwt {
        audience: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientCredentials {
    pub token_url: url::Url,
    pub client_id: String,
    pub client_secret: Secret,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub audience: Option<String>,
    /// Sends the client's id and secret in the form, for servers that do not take HTTP Basic.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_body: bool,
}

/// A tenant's secrets, by name.
pub type Secrets = BTreeMap<String, SecretString>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a string (quote a number), or { secret: NAME }")]
pub enum Secret {
    /// As written in a file. It is moved to the tenant's secrets before anything is stored, and cannot be serialised.
    #[serde(skip_serializing)]
    Inline(SecretString),
    Named {
        secret: String,
    },
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Named { secret: a }, Self::Named { secret: b }) if a == b)
    }
}

impl Secret {
    pub fn reveal<'a>(&'a self, secrets: &'a Secrets) -> Result<&'a str> {
        let secret = match self {
            Self::Inline(secret) => secret,
            Self::Named { secret } => secrets.get(secret).with_context(|| format!("there is no secret `{secret}`"))?,
        };
        Ok(secrecy::ExposeSecret::expose_secret(secret))
    }
}

impl SourceSpec {
    /// Each secret, with its key in the source.
    pub fn secrets_mut(&mut self) -> impl Iterator<Item = (String, &mut Secret)> {
        let auth = self.auth.as_mut().and_then(|auth| match auth {
            Auth::Bearer(secret)
            | Auth::Header { value: secret, .. }
            | Auth::Query { value: secret, .. }
            | Auth::Basic { password: secret, .. }
            | Auth::ClientCredentials(ClientCredentials { client_secret: secret, .. }) => {
                Some(("auth".to_owned(), secret))
            }
            Auth::SignedJwt { .. } => None,
        });
        auth.into_iter().chain(self.headers.iter_mut().map(|(name, secret)| (format!("headers.{name}"), secret)))
    }
}
