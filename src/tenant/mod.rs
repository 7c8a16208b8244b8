//! A tenant's file, and its compiled revision: everything that a run needs, ready in memory.

mod file;
mod spec;

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::{Arc, Mutex},
};

use anyhow::{Result, anyhow, ensure};
use futures_util::future::try_join_all;
use tokio::sync::Semaphore;

pub use file::TenantFile;
pub use spec::{TenantId, TenantSpec};

use crate::{
    catalog::{Index, Shelf},
    describe::Offer,
    document::At,
    limits::Limits,
    policy::{Policy, Roles},
    principal::Principal,
    source::{self, Environment, Import, Secrets, Source},
};

/// Users' combinations of roles are few in practice. Past this many, the cache starts again.
const MOST_OFFERS: usize = 256;

/// All that defines a tenant. The spec holds no secret and, once imported, needs no file.
#[derive(Clone, Default)]
pub struct Definition {
    pub spec: TenantSpec,
    /// By source.
    pub imports: BTreeMap<String, Arc<Import>>,
    pub secrets: Secrets,
}

pub struct Revision {
    pub id: TenantId,
    pub index: Arc<Index>,
    /// In the order of the index's shelves.
    pub sources: Vec<Source>,
    pub policy: Policy,
    pub limits: Limits,
    pub runs: Semaphore,
    offers: Mutex<HashMap<Roles, Arc<Offer>>>,
}

/// A revision as one user has it.
#[derive(Clone)]
pub struct View {
    pub revision: Arc<Revision>,
    pub roles: Arc<Roles>,
    pub offer: Arc<Offer>,
}

impl Definition {
    /// Imports every source. `folder` is where paths start; without one, no file can be read.
    pub async fn import(mut spec: TenantSpec, folder: Option<&Path>, environment: &Environment) -> Result<Self> {
        let secrets = spec.take_secrets();
        let imports = spec.sources.iter().map(async |(name, source)| {
            let import = source::load::import(source, &secrets, folder, environment).await;
            anyhow::Ok((name.clone(), Arc::new(import.at(format_args!("sources.{name}"))?)))
        });
        let imports = try_join_all(imports).await?.into_iter().collect();
        Ok(Self { spec, imports, secrets })
    }

    /// What the imports skipped or could not read.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.imports.iter().flat_map(|(name, import)| {
            let skipped = import.skipped.iter().map(ToString::to_string);
            skipped.chain(import.warnings.iter().cloned()).map(move |warning| format!("source `{name}`: {warning}"))
        })
    }
}

impl Revision {
    /// Limits above the ceilings are lowered to them, so that an operator's new ceiling applies to stored tenants.
    pub fn compile(
        id: TenantId,
        definition: &Definition,
        ceilings: &Limits,
        environment: &Environment,
    ) -> Result<Self> {
        let Definition { spec, imports, secrets } = definition;
        let limits = Limits::DEFAULTS.with(&spec.limits).at("limits")?.under(ceilings);
        let (mut sources, mut shelves) = (Vec::new(), Vec::new());
        for (name, spec) in &spec.sources {
            let build = || {
                let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "-_. @/".contains(it));
                ensure!(
                    is_plain && (1..=64).contains(&name.len()),
                    "a source's name is 1 to 64 letters, digits, `-` or `_`"
                );
                let import = imports.get(name).ok_or_else(|| anyhow!("it has not been imported"))?.customised(spec)?;
                Source::new(name, spec, import, secrets, limits.concurrent_calls, environment)
            };
            let source = build().at(format_args!("sources.{name}"))?;
            let description = spec.description.clone().unwrap_or_else(|| source.import.title.clone());
            shelves.push(Shelf {
                name: name.clone(),
                flat: spec.flat,
                description,
                catalog: source.import.catalog.clone(),
            });
            sources.push(source);
        }
        let index = Arc::new(Index::new(shelves).at("sources")?);
        for (name, role) in &spec.roles {
            let issuers = || spec.issuers.iter().map(|it| &it.issuer);
            let checked = match &role.members.issuer {
                Some(named) if !issuers().any(|it| it == named) => {
                    Err(anyhow!("`{named}` is not one of the tenant's issuers"))
                }
                None if !role.members.subjects.is_empty() && issuers().any(|it| *it != spec.issuers[0].issuer) => {
                    Err(anyhow!("a subject is unique only within its issuer, and the tenant has several: add `issuer`"))
                }
                _ => Ok(()),
            };
            checked.at(format_args!("roles.{name}.members"))?;
        }
        let policy = Policy::compile(&spec.roles, &spec.deny, &index)?;
        let runs = Semaphore::new(limits.concurrent_runs as usize);
        Ok(Self { id, index, sources, policy, limits, runs, offers: Mutex::default() })
    }

    /// Fails if any source's functions could not be called at all.
    pub fn check_callable(&self) -> Result<()> {
        let mut sources = self.sources.iter().zip(&self.index.shelves);
        sources.try_for_each(|(source, shelf)| source.check_callable().at(format_args!("sources.{}", shelf.name)))
    }

    /// Gives `None` for a user who holds no role.
    pub fn view(self: &Arc<Self>, user: &Principal) -> Option<View> {
        let roles = self.policy.roles_of(user)?;
        let mut offers = self.offers.lock().expect("making an offer does not panic");
        if offers.len() > MOST_OFFERS {
            offers.clear();
        }
        let offer = offers.entry(roles.clone()).or_insert_with(|| {
            let granted = self.index.entries().map(|entry| entry.id).filter(|&id| self.policy.grants(&roles, id));
            Arc::new(Offer::new(self.index.clone(), granted.collect()))
        });
        Some(View { revision: self.clone(), offer: offer.clone(), roles: roles.into() })
    }
}
