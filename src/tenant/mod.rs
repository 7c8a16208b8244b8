//! A tenant's file, and its compiled revision: everything that a run needs, ready in memory.
//!
//! A template, and the operator's own settings, are files of the same form and compile in the same way.

mod approvals;
mod definition;
mod file;
mod host_file;
mod id;
mod service;
mod spec;
mod standalone;
mod template;
mod view;

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use moka::sync::Cache;
use secrecy::ExposeSecret;
use tokio::sync::Semaphore;

pub use approvals::ApprovalsSpec;
pub use definition::{Definition, LeftOut, Plan, SecretUse};
pub use file::TenantFile;
pub use host_file::IS_ERRAND;
pub use id::TenantId;
pub use service::{Membership, ServiceSpec};
pub use spec::{AuditSpec, TenantSpec};
pub use standalone::{LOCAL_ROLE, Opening, Standalone};
pub use template::{Liberty, PermissionSet, PermissionsSpec};
pub use view::{Layer, Stage, Standing, View};

use crate::{
    capacity::Share,
    catalog::{Index, Shelf},
    describe::{Shelves, Texts, check_length, latency::Latencies},
    document::{self, At},
    limits::Limits,
    policy::{GrantSpec, Policy},
    source::{Environment, Secrets, Source},
};

pub const TEMPLATE_LABEL: &str = "template: ";
pub const PERMISSIONS_LABEL: &str = "operator's permissions: ";
const MOST_PERMISSION_SETS: u64 = 1000;

pub struct Revision {
    pub id: TenantId,
    /// The template's functions come first, so they have the same numbers in both.
    pub index: Arc<Shelves>,
    /// In the order of the index's shelves.
    pub sources: Vec<Arc<Source>>,
    pub policy: Arc<Layer>,
    pub template: Option<Arc<Revision>>,
    pub limits: Limits,
    pub runs: Arc<Semaphore>,
    pub share: Arc<Share>,
    pub keeps_replies: bool,
    definition: Definition,
    pub latencies: Arc<Latencies>,
    texts: Arc<Texts>,
    offers: view::Offers,
    /// A template's, by the text of the answer, since many users have the same.
    permission_sets: OnceLock<Cache<String, Arc<Layer>>>,
}

/// What a definition is compiled with.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// Limits above these are lowered to them, so that an operator's new ceiling applies to stored tenants.
    pub ceilings: &'a Limits,
    pub environment: &'a Environment,
    pub template: Option<&'a Arc<Revision>>,
    /// What has not changed since this one keeps its state: connections, tokens, children and counts.
    pub previous: Option<&'a Revision>,
}

impl Revision {
    pub fn compile(id: TenantId, definition: &Definition, surroundings: Surroundings) -> Result<Self> {
        let (spec, Surroundings { ceilings, template, previous, .. }) = (&definition.spec, surroundings);
        ensure!(
            spec.extends.is_some() == template.is_some(),
            "a tenant that `extends` a template works only on a server"
        );
        let (usual, ceilings) = template.map_or((&Limits::DEFAULTS, ceilings), |it| (&it.limits, &it.limits));
        let limits = usual.with(&spec.limits).at("limits")?.under(ceilings);
        let (sources, index) = Self::shelve(definition, &limits, surroundings)?;
        let policy = match template.filter(|_| spec.roles.is_empty()) {
            Some(template) => {
                let stocked = template.index.shelves.iter().filter(|it| !it.catalog.functions.is_empty());
                let functions = stocked.map(|it| format!("{}.*", it.name)).collect();
                Policy::for_everyone(
                    vec![GrantSpec { functions, write: true, ..GrantSpec::default() }],
                    &spec.deny,
                    &index,
                )?
            }
            None => Policy::compile(&spec.roles, &spec.deny, &index)?,
        };
        let same_limit = previous.filter(|it| it.limits.concurrent_runs == limits.concurrent_runs);
        let runs =
            same_limit.map_or_else(|| Semaphore::new(limits.concurrent_runs as usize).into(), |it| it.runs.clone());
        // A role is named with its layer, so one of this name would pass for the template's.
        ensure!(
            !spec.roles.keys().any(|name| name.starts_with(TEMPLATE_LABEL)),
            "a role's name cannot start with `{TEMPLATE_LABEL}`"
        );
        spec.texts.check().at("texts")?;
        let texts = template.filter(|_| spec.texts == Texts::default()).map(|it| it.texts.clone());
        Ok(Self {
            policy: Layer::new(policy, if id.template_name().is_some() { TEMPLATE_LABEL } else { "" }),
            id,
            index,
            sources,
            template: template.cloned(),
            limits,
            runs,
            share: previous.map(|it| it.share.clone()).unwrap_or_default(),
            keeps_replies: spec.audit.keep_replies || template.is_some_and(|it| it.keeps_replies),
            definition: definition.clone(),
            latencies: previous.map(|it| it.latencies.clone()).unwrap_or_default(),
            texts: texts.unwrap_or_else(|| spec.texts.clone().into()),
            offers: view::Offers::default(),
            permission_sets: OnceLock::new(),
        })
    }

    fn shelve(
        definition: &Definition,
        limits: &Limits,
        surroundings: Surroundings,
    ) -> Result<(Vec<Arc<Source>>, Arc<Shelves>)> {
        let Surroundings { environment, template, previous, .. } = surroundings;
        let (mut sources, mut shelves) = (Vec::new(), Vec::new());
        if let Some(template) = template {
            let same = previous.filter(|it| it.has_template(Some(template)) && it.limits == *limits);
            for (number, (name, spec)) in template.spec().sources.iter().enumerate() {
                let lend = || template.sources[number].lent(name, spec, template.secrets(), limits).map(Arc::new);
                sources.push(same.map_or_else(lend, |it| Ok(it.sources[number].clone()))?);
            }
            if definition.spec.sources.is_empty() {
                return Ok((sources, template.index.clone()));
            }
            shelves.clone_from(&template.index.shelves);
        }
        for (name, spec) in &definition.spec.sources {
            let build = || {
                spec::check_source_name(name)?;
                check_length(spec.description.as_deref().unwrap_or_default(), 200).at("description")?;
                if let Some(same) = previous.and_then(|it| it.source_if_same(name, definition, limits)) {
                    return Ok(same);
                }
                let import = definition
                    .imports
                    .get(name)
                    .ok_or_else(|| anyhow!("it has not been imported"))?
                    .customised(spec)?;
                Source::new(name, spec, import, &definition.secrets, limits, environment).map(Arc::new)
            };
            let source = build().at(format_args!("sources.{name}"))?;
            let description = spec.description.clone().unwrap_or_else(|| source.import.title.clone());
            shelves.push(Shelf {
                name: name.clone(),
                flat: spec.flat,
                description,
                catalog: source.import.catalog.clone(),
                p95_ms: spec.p95_ms,
            });
            sources.push(source);
        }
        Ok((sources, Arc::new(Index::new(shelves).at("sources")?.into())))
    }

    pub fn has_template(&self, template: Option<&Arc<Self>>) -> bool {
        self.template.as_ref().map(Arc::as_ptr) == template.map(Arc::as_ptr)
    }

    /// This revision, and then its template's.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.template.as_deref())
    }

    pub fn approvals(&self) -> impl Iterator<Item = (&Self, &ApprovalsSpec)> {
        self.lineage().map(|owner| (owner, &owner.spec().approvals))
    }

    pub fn has_read_tool(&self) -> bool {
        self.lineage().any(|it| it.spec().read_only_tool)
    }

    /// Whether a tenant's own policy says anything that its template's does not.
    fn narrows(&self) -> bool {
        let spec = self.spec();
        !(spec.roles.is_empty() && spec.deny.is_empty() && spec.sources.is_empty())
    }

    /// An answer of this template's permissions endpoint, as a layer.
    pub fn permissions(&self, answer: &str) -> Result<Arc<Layer>> {
        let known = self.permission_sets.get_or_init(|| Cache::new(MOST_PERMISSION_SETS));
        let compile = || {
            let set: PermissionSet = document::typed(serde_json::from_str(answer)?)?;
            anyhow::Ok(Layer::new(set.compile(&self.index)?, PERMISSIONS_LABEL))
        };
        known.try_get_with_by_ref(answer, compile).map_err(|error| anyhow!("{error:#}"))
    }

    pub fn spec(&self) -> &TenantSpec {
        &self.definition.spec
    }

    pub fn secrets(&self) -> &Secrets {
        &self.definition.secrets
    }

    /// Whether compiling this definition would give this revision again.
    pub fn is_of(&self, new: &Definition) -> bool {
        let old = &self.definition;
        let values = |it: &Definition| {
            it.secrets.iter().map(|(name, it)| (name.clone(), it.expose_secret().to_owned())).collect::<Vec<_>>()
        };
        // Maps are equal whatever their order, and the order of sources and roles shows.
        let text = |it: &Definition| serde_json::to_string(&it.spec).ok();
        text(old) == text(new)
            && values(old) == values(new)
            && old.imports.values().map(Arc::as_ptr).eq(new.imports.values().map(Arc::as_ptr))
    }

    fn source_if_same(&self, name: &str, new: &Definition, limits: &Limits) -> Option<Arc<Source>> {
        let old = &self.definition;
        let (number, _, spec) = old.spec.sources.get_full(name)?;
        let value = |secrets: &Secrets, name: &String| secrets.get(name).map(|it| it.expose_secret().to_owned());
        let is_same = new.spec.sources.get(name) == Some(spec)
            && Arc::ptr_eq(old.imports.get(name)?, new.imports.get(name)?)
            && spec.secret_names().all(|name| value(&old.secrets, &name) == value(&new.secrets, &name))
            && (self.limits.concurrent_calls, self.limits.reply_bytes) == (limits.concurrent_calls, limits.reply_bytes);
        is_same.then(|| self.sources[self.sources.len() - old.spec.sources.len() + number].clone())
    }

    /// Fails if any source's functions could not be called at all.
    pub fn check_callable(&self) -> Result<()> {
        let mut sources = self.sources.iter().zip(&self.index.shelves);
        sources.try_for_each(|(source, shelf)| source.check_callable().at(format_args!("sources.{}", shelf.name)))
    }
}
