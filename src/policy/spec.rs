//! Roles as a tenant file describes them.

use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoleSpec {
    pub members: MembersSpec,
    pub grants: Vec<GrantSpec>,
}

/// A user is a member if any of `groups`, `subjects` and `when` says so.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MembersSpec {
    /// Admits only this issuer's users.
    #[serde(skip_serializing_if = "is_default")]
    pub issuer: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub groups: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub subjects: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub when: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GrantSpec {
    /// Patterns over `source.function`.
    pub functions: Vec<String>,
    /// Without this, the entry grants only reads.
    #[serde(default, skip_serializing_if = "is_default")]
    pub write: bool,
}
