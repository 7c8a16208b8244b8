//! A tenant with no server or database, as the local commands and the evals have it.

use std::{path::Path, sync::Arc};

use anyhow::{Result, ensure};

use super::{Definition, LeftOut, Plan, Revision, Surroundings, TenantId, TenantSpec};
use crate::{
    clock::Clock,
    egress::{Egress, Reach, system_resolver},
    limits::Limits,
    policy::{GrantSpec, MembersSpec, RoleSpec},
    source::{Auth, Environment, SourceSpec, load::as_url},
};

pub const LOCAL_ROLE: &str = "(local)";

#[derive(Clone, Copy, Default)]
pub struct Opening {
    pub will_call: bool,
    /// Adds [`LOCAL_ROLE`], which everyone holds and which has everything.
    pub is_open_to_all: bool,
    /// A source that cannot be imported is then left out.
    pub forgives: bool,
}

pub struct Standalone {
    definition: Definition,
    environment: Environment,
    pub warnings: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

impl Standalone {
    /// It may reach the addresses that the spec names, private ones too.
    pub async fn import(mut spec: TenantSpec, folder: &Path, opening: Opening) -> Result<Self> {
        let Opening { will_call, is_open_to_all, forgives } = opening;
        let mut hosts: Vec<String> = spec.sources.values().flat_map(named_urls).filter_map(|url| host(&url)).collect();
        let environment = |hosts: &[String]| {
            let egress = Egress::new(Reach { networks: Vec::new(), hosts: hosts.to_vec() }, system_resolver())?;
            anyhow::Ok(Environment { egress, clock: Clock::default(), signer: None })
        };
        let mut secrets = spec.take_secrets();
        let stored: Vec<_> = spec
            .sources
            .values()
            .flat_map(SourceSpec::secret_names)
            .filter(|name| !secrets.contains_key(name))
            .collect();
        for name in stored {
            ensure!(!will_call, "the secret `{name}` is kept by a server: write \"${{VARIABLE}}\" in its place");
            secrets.insert(name, "(kept by the server)".into());
        }
        if !will_call {
            spec.sources
                .values_mut()
                .for_each(|source| drop(source.auth.take_if(|auth| matches!(auth, Auth::SignedJwt { .. }))));
        }
        let (definition, before) = (Definition { spec, secrets, ..Definition::default() }, environment(&hosts)?);
        let plan = Plan { folder: Some(folder), ..Plan::default() };
        let (mut definition, left_out) = match forgives {
            true => definition.import_what_works(&plan, &before).await?,
            false => (definition.import(&plan, &before).await?, Vec::new()),
        };
        let warnings = definition.warnings(&Definition::default()).collect();
        // The server in the user's own document counts as named by them. That in a fetched one does not.
        let own =
            definition.spec.sources.iter().filter(|(_, source)| source.openapi.as_deref().and_then(as_url).is_none());
        hosts.extend(own.filter_map(|(name, _)| host(&definition.imports[name].base_url)));

        let has_functions = definition.imports.values().any(|import| !import.routes.is_empty());
        if is_open_to_all {
            let grant = GrantSpec { functions: vec!["*".into()], write: true, ..GrantSpec::default() };
            let members = MembersSpec { when: Some("true".into()), ..MembersSpec::default() };
            definition.spec.roles.insert(
                LOCAL_ROLE.into(),
                RoleSpec { members, grants: has_functions.then_some(grant).into_iter().collect() },
            );
        }
        definition.spec.check_members(definition.spec.issuer_names())?;
        Ok(Self { definition, environment: environment(&hosts)?, warnings, left_out })
    }

    pub fn spec(&self) -> &TenantSpec {
        &self.definition.spec
    }

    /// `spec` has the same sources as its own.
    pub fn compile(&self, spec: TenantSpec) -> Result<Arc<Revision>> {
        let (id, environment) = (spec.tenant.clone().unwrap_or_else(TenantId::local), &self.environment);
        let surroundings = Surroundings { ceilings: &Limits::UNBOUNDED, environment, template: None, previous: None };
        Revision::compile(id, &Definition { spec, ..self.definition.clone() }, surroundings).map(Arc::new)
    }
}

fn named_urls(source: &SourceSpec) -> Vec<String> {
    let own = [source.openapi.clone(), source.base_url.clone(), source.mcp.clone().map(String::from)];
    own.into_iter().flatten().chain(source.auth.iter().flat_map(Auth::urls).map(ToString::to_string)).collect()
}

fn host(url: &str) -> Option<String> {
    as_url(url)?.host_str().map(str::to_owned)
}
