//! A source as a tenant file describes it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Auth, Import, Native, Secret};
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
    /// For an `mcp` source that users connect: the subject whose connection lists its tools.
    #[serde(skip_serializing_if = "is_default")]
    pub list_as: Option<String>,
    /// The header in which every write takes an idempotency key, if the document does not say.
    #[serde(skip_serializing_if = "is_default")]
    pub idempotency_header: Option<String>,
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
    /// Only the library sets this.
    #[serde(skip)]
    pub native: Option<Native>,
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
            is_openapi
                || (self.base_url.is_none() && self.server_variables.is_empty() && self.idempotency_header.is_none()),
            "`base_url`, `server_variables` and `idempotency_header` go with `openapi`"
        );
        ensure!(
            is_child || (self.args.is_empty() && self.env.is_empty() && self.cwd.is_none()),
            "`args`, `env` and `cwd` go with `command`"
        );
        ensure!(
            !is_child || (self.auth.is_none() && self.headers.is_empty()),
            "a `command` takes its credentials in `env`"
        );
        ensure!(
            self.list_as.is_none() || (self.mcp.is_some() && self.auth.as_ref().is_some_and(Auth::is_personal)),
            "`list_as` goes with an `mcp` source that takes each user's own credential"
        );
        Ok(())
    }

    /// Whether an import made for the other spec is one for this.
    pub fn has_same_origin(&self, other: &Self) -> bool {
        (&self.openapi, &self.server_variables, &self.mcp, &self.command, &self.args, &self.list_as)
            == (&other.openapi, &other.server_variables, &other.mcp, &other.command, &other.args, &other.list_as)
    }

    /// The key under `functions` of the function that goes by this name.
    pub fn key_of(&self, name: &str) -> String {
        let renamed = self.functions.iter().find(|(_, it)| it.name.as_deref() == Some(name));
        renamed.map_or(name, |(key, _)| key).to_owned()
    }

    /// For one try at one call.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.map_or(30_000, u64::from))
    }

    /// The names of the secrets that it uses.
    pub fn secret_names(&self) -> impl Iterator<Item = String> + use<> {
        let named = |(_, secret): (_, &mut Secret)| secret.name().map(str::to_owned);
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
        let document = self.openapi.as_deref().filter(|_| self.base_url.is_none()).and_then(super::load::as_url);
        let servers: Vec<_> = own_servers.filter_map(|server| base.as_ref()?.join(server).ok()).collect();
        let urls = [base, document, self.mcp.clone()].into_iter().flatten().chain(servers);
        let urls = urls.chain(self.auth.iter().flat_map(Auth::urls).cloned());
        urls.map(|url| url.origin().ascii_serialization())
            .chain(self.command.as_ref().map(|_| "a command".to_owned()))
            .collect()
    }

    /// Each secret, with its key in the source.
    pub fn secrets_mut(&mut self) -> impl Iterator<Item = (String, &mut Secret)> {
        let auth = self.auth.as_mut().and_then(Auth::secret_mut).map(|secret| ("auth".to_owned(), secret));
        let maps = [("headers", &mut self.headers), ("env", &mut self.env)].into_iter();
        let named =
            maps.flat_map(|(key, map)| map.iter_mut().map(move |(name, secret)| (format!("{key}.{name}"), secret)));
        auth.into_iter().chain(named)
    }
}
