//! A tenant as its file describes it. With its secrets moved out, this is also what a revision stores.

use std::fmt;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    audit::AuditSpec,
    auth::IssuerSpec,
    describe::Texts,
    is_default, limits,
    policy::RoleSpec,
    source::{Secret, Secrets, SourceSpec},
};

/// Lower-case letters, digits, `-` and `_`, so that it can stand in a URL as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(try_from = "String")]
pub struct TenantId(String);

impl TryFrom<String> for TenantId {
    type Error = anyhow::Error;

    fn try_from(id: String) -> Result<Self> {
        let is_plain = id.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
        ensure!(
            is_plain && (1..=63).contains(&id.len()),
            "a tenant's name is 1 to 63 lower-case letters, digits, `-` or `_`"
        );
        Ok(Self(id))
    }
}

impl std::str::FromStr for TenantId {
    type Err = anyhow::Error;

    fn from_str(id: &str) -> Result<Self> {
        id.to_owned().try_into()
    }
}

impl TenantId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The owner of the operator's keys and audit entries. No tenant can have this name.
    pub fn operator() -> Self {
        Self("(operator)".into())
    }

    /// An owner as the database has it.
    pub fn stored(id: String) -> Result<Self> {
        if id == Self::operator().0 { Ok(Self(id)) } else { id.try_into() }
    }

    /// The tenant of the local commands.
    pub fn local() -> Self {
        Self("local".into())
    }
}

impl fmt::Display for TenantId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TenantSpec {
    /// Needed by a server, not by the local commands.
    #[serde(skip_serializing_if = "is_default")]
    pub tenant: Option<TenantId>,
    #[serde(skip_serializing_if = "is_default")]
    pub issuers: Vec<IssuerSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub sources: IndexMap<String, SourceSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub roles: IndexMap<String, RoleSpec>,
    /// Patterns that beat every grant.
    #[serde(skip_serializing_if = "is_default")]
    pub deny: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = std::collections::BTreeMap<String, u64>, required = false)]
    pub limits: limits::Settings,
    #[serde(skip_serializing_if = "is_default")]
    pub texts: Texts,
    #[serde(skip_serializing_if = "is_default")]
    pub audit: AuditSpec,
}

impl TenantSpec {
    /// Replaces each secret that is written out with a name, and gives the values.
    pub fn take_secrets(&mut self) -> Secrets {
        let mut secrets = Secrets::new();
        for (source, spec) in &mut self.sources {
            for (key, secret) in spec.secrets_mut().filter(|(_, secret)| matches!(secret, Secret::Inline(_))) {
                let name = format!("{source}.{key}");
                if let Secret::Inline(value) = std::mem::replace(secret, Secret::Named { secret: name.clone() }) {
                    secrets.insert(name, value);
                }
            }
        }
        secrets
    }
}
