//! Pure decisions: who holds which role, and which functions those roles may call. Whatever is not granted is denied.

mod condition;
mod spec;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use condition::{Condition, Scope};
pub use spec::{GrantSpec, MembersSpec, RoleSpec};

use crate::{
    catalog::{FunctionId, Index},
    document::At,
    pattern,
    principal::Principal,
    text::did_you_mean,
};

pub struct Policy {
    roles: Vec<Role>,
    /// Why no write is granted, if none is whatever the roles say.
    pub writes_forbidden: Option<&'static str>,
}

/// Places in the policy's list of roles, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Roles(Vec<usize>);

struct Role {
    members: MembersSpec,
    when: Option<Condition>,
    /// By function.
    granted: Vec<bool>,
}

impl Policy {
    pub fn compile(roles: &IndexMap<String, RoleSpec>, deny: &[String], index: &Index) -> Result<Self> {
        let names: Vec<String> = index.entries().map(|entry| entry.qualified_name()).collect();
        let compile = |spec: &RoleSpec| {
            for (number, grant) in spec.grants.iter().enumerate() {
                check_patterns(&grant.functions, &names).at(format_args!("grants[{number}].functions"))?;
            }
            let grants = |(entry, name): (crate::catalog::Entry, &String)| {
                let mut grants = spec.grants.iter().filter(|grant| grant.write || !entry.function.write);
                grants.any(|grant| pattern::any_matches(&grant.functions, name)) && !pattern::any_matches(deny, name)
            };
            let when = spec.members.when.as_deref().map(Condition::compile).transpose().at("members.when")?;
            anyhow::Ok(Role {
                members: spec.members.clone(),
                when,
                granted: index.entries().zip(&names).map(grants).collect(),
            })
        };
        check_patterns(deny, &names).at("deny")?;
        let roles = roles.iter().map(|(name, spec)| compile(spec).at(format_args!("roles.{name}")));
        Ok(Self { roles: roles.collect::<Result<_>>()?, writes_forbidden: None })
    }

    /// Gives `None` for a user who holds no role.
    pub fn roles_of(&self, user: &Principal) -> Option<Roles> {
        let scope = std::cell::LazyCell::new(|| Scope::of(user));
        let is_member = |Role { members, when, .. }: &Role| {
            members.issuer.as_ref().is_none_or(|issuer| *issuer == user.issuer)
                && (members.subjects.contains(&user.subject)
                    || members.groups.iter().any(|group| user.groups.contains(group))
                    || when.as_ref().is_some_and(|when| when.holds(&scope)))
        };
        let held: Vec<_> = (0..self.roles.len()).filter(|&role| is_member(&self.roles[role])).collect();
        (!held.is_empty()).then_some(Roles(held))
    }

    pub fn forbid_writes(&mut self, index: &Index, reason: &'static str) {
        self.writes_forbidden = Some(reason);
        for entry in index.entries().filter(|entry| entry.function.write) {
            self.roles.iter_mut().for_each(|role| role.granted[entry.id.0] = false);
        }
    }

    pub fn grants(&self, roles: &Roles, function: FunctionId) -> bool {
        roles.0.iter().any(|&role| self.roles[role].granted[function.0])
    }
}

fn check_patterns(patterns: &[String], names: &[String]) -> Result<()> {
    let check = |wanted: &String| {
        let near = || did_you_mean(wanted, names.iter().map(String::as_str));
        ensure!(names.iter().any(|name| pattern::matches(wanted, name)), "`{wanted}` matches no function.{}", near());
        Ok(())
    };
    patterns.iter().enumerate().try_for_each(|(number, wanted)| check(wanted).at(format_args!("[{number}]")))
}
