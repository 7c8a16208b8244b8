//! A source as a tenant file describes it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Import;
use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSpec {
    /// An OpenAPI document: a file, a folder or a URL.
    #[serde(skip_serializing_if = "is_default")]
    pub openapi: Option<String>,
    /// An MCP server's streamable HTTP endpoint.
    #[serde(skip_serializing_if = "is_default")]
    pub mcp: Option<url::Url>,
    /// An MCP server to run as a child. Only the operator's own files may name one.
    #[serde(skip_serializing_if = "is_default")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub args: Vec<String>,
    /// The child's whole environment, besides PATH. The values are kept as secrets.
    #[serde(skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, Secret>,
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = Option<String>)]
    pub cwd: Option<PathBuf>,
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
    #[schema(value_type = Object, required = false)]
    pub fixed: Map<String, Value>,
    /// By the name that the import gave.
    #[serde(skip_serializing_if = "is_default")]
    pub functions: BTreeMap<String, FunctionSpec>,
    #[serde(skip_serializing_if = "is_default")]
    #[schema(format = Int64, maximum = 4294967295_u32)]
    pub timeout_ms: Option<u32>,
    /// Shown for its functions until they have been measured.
    #[serde(skip_serializing_if = "is_default")]
    #[schema(format = Int64, maximum = 4294967295_u32)]
    pub p95_ms: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = Option<u32>, format = Int64, minimum = 1, maximum = 4294967295_u32)]
    pub concurrent_calls: Option<std::num::NonZeroU32>,
}

/// An admin's changes to one function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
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
    #[schema(format = Int64, maximum = 4294967295_u32)]
    pub p95_ms: Option<u32>,
    /// A JSON Schema for its result.
    #[serde(skip_serializing_if = "is_default")]
    pub output: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = Object, required = false)]
    pub fixed: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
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

#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a string (quote a number), or { secret: NAME }")]
pub enum Secret {
    /// As written in a file. It is moved to the tenant's secrets before anything is stored, and cannot be serialised.
    #[serde(serialize_with = "never")]
    #[schema(value_type = String)]
    Inline(SecretString),
    Named {
        secret: String,
    },
}

fn never<S: serde::Serializer>(_: &SecretString, _: S) -> Result<S::Ok, S::Error> {
    Err(serde::ser::Error::custom("a secret is never written out"))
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
    /// Refuses a setting that this kind of source would ignore.
    pub fn check_kind(&self) -> Result<()> {
        let kinds = [self.openapi.is_some(), self.mcp.is_some(), self.command.is_some()];
        ensure!(
            kinds.iter().filter(|it| **it).count() == 1,
            "a source needs exactly one of `openapi`, `mcp` and `command`"
        );
        let [is_openapi, _, is_child] = kinds;
        ensure!(
            is_openapi || (self.base_url.is_none() && self.server_variables.is_empty()),
            "`base_url` and `server_variables` go with `openapi`"
        );
        ensure!(
            is_child || (self.args.is_empty() && self.env.is_empty() && self.cwd.is_none()),
            "`args`, `env` and `cwd` go with `command`"
        );
        ensure!(
            !is_child || (self.auth.is_none() && self.headers.is_empty()),
            "a `command` takes its credentials in `env`"
        );
        Ok(())
    }

    /// Whether an import made for the other spec is one for this.
    pub fn has_same_origin(&self, other: &Self) -> bool {
        (&self.openapi, &self.server_variables, &self.mcp, &self.command, &self.args)
            == (&other.openapi, &other.server_variables, &other.mcp, &other.command, &other.args)
    }

    /// For one try at one call.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.map_or(30_000, u64::from))
    }

    /// The names of the secrets that it uses.
    pub fn secret_names(&self) -> impl Iterator<Item = String> + use<> {
        let named = |(_, secret): (_, &mut Secret)| {
            if let Secret::Named { secret } = secret { Some(secret.clone()) } else { None }
        };
        self.clone().secrets_mut().filter_map(named).collect::<Vec<_>>().into_iter()
    }

    /// The origins that its secrets are sent to. Those that its document names are known only with the import.
    pub fn destinations(&self, import: Option<&Import>) -> BTreeSet<String> {
        let base = self.base_url.as_deref().or(import.map(|it| it.base_url.as_str()));
        let follows_document =
            import.filter(|it| base.map(|base| base.trim_end_matches('/')) == Some(it.base_url.trim_end_matches('/')));
        let own_servers = follows_document
            .into_iter()
            .flat_map(|it| &it.routes)
            .filter_map(|route| route.operation()?.server.as_deref());
        let base = base.and_then(|base| url::Url::parse(base).ok());
        let token_url =
            if let Some(Auth::ClientCredentials(client)) = &self.auth { Some(client.token_url.clone()) } else { None };
        let document = self.openapi.as_deref().filter(|_| self.base_url.is_none()).and_then(super::load::as_url);
        let servers: Vec<_> = own_servers.filter_map(|server| base.as_ref()?.join(server).ok()).collect();
        let urls = [base, token_url, document, self.mcp.clone()].into_iter().flatten().chain(servers);
        urls.map(|url| url.origin().ascii_serialization())
            .chain(self.command.as_ref().map(|_| "a command".to_owned()))
            .collect()
    }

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
        let maps = [("headers", &mut self.headers), ("env", &mut self.env)].into_iter();
        let named =
            maps.flat_map(|(key, map)| map.iter_mut().map(move |(name, secret)| (format!("{key}.{name}"), secret)));
        auth.into_iter().chain(named)
    }
}
