//! A spec with its secrets and its sources' catalogs, and how those are imported.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use futures_util::future::{join_all, try_join_all};
use tokio::time::timeout;

use super::TenantSpec;
use crate::{
    document::At,
    pattern,
    source::{self, Changes, Environment, Import, Secrets, SourceSpec, Wallet},
};

/// For a source that is forgiven. MCP hosts commonly give a server 30 s to start.
const PATIENCE: Duration = Duration::from_secs(20);

/// All that defines a tenant. The spec holds no secret and, once imported, needs no file.
#[derive(Clone, Default)]
pub struct Definition {
    pub spec: TenantSpec,
    /// By source.
    pub imports: BTreeMap<String, Arc<Import>>,
    pub secrets: Secrets,
}

/// Where a new definition's catalogs come from.
#[derive(Default)]
pub struct Plan<'a> {
    /// Where paths start. Without one, no file can be read and no command run.
    pub folder: Option<&'a Path>,
    pub current: Option<&'a Definition>,
    /// Patterns for the sources to fetch again.
    pub refresh: &'a [String],
    /// OpenAPI documents that were uploaded, by source.
    pub documents: Option<&'a BTreeMap<String, serde_json::Value>>,
    /// By source, the credentials of its `list_as`.
    pub listers: BTreeMap<String, Box<dyn Wallet>>,
}

/// A source that was named, and is not there.
pub struct LeftOut {
    pub name: String,
    /// `None` if that was asked for.
    pub why: Option<String>,
}

/// A secret that a definition uses, and the addresses that it is sent to.
pub struct SecretUse {
    pub place: String,
    pub name: String,
    pub destinations: BTreeSet<String>,
}

impl Plan<'_> {
    /// What another party serves may change at any time, so it is fetched again only on request. The operator's own
    /// document is read whenever their file is applied.
    fn kept(&self, name: &str, source: &SourceSpec) -> Option<Arc<Import>> {
        let current =
            self.current.filter(|it| it.spec.sources.get(name).is_some_and(|old| old.has_same_origin(source)))?;
        let is_own =
            self.folder.is_some() && source.openapi.as_deref().is_some_and(|it| source::load::as_url(it).is_none());
        current.imports.get(name).filter(|_| !is_own && !pattern::any_matches(self.refresh, name)).cloned()
    }
}

impl Definition {
    /// Imports the sources that need it.
    pub async fn import(mut self, plan: &Plan<'_>, environment: &Environment) -> Result<Self> {
        self.settle(plan)?;
        let mut imports = Vec::new();
        for name in self.spec.sources.keys() {
            let import = self.import_source(name, plan, environment);
            imports.push(async move { anyhow::Ok((name.clone(), import.await.at(format_args!("sources.{name}"))?)) });
        }
        self.imports = try_join_all(imports).await?.into_iter().collect();
        Ok(self)
    }

    /// The same, but a source that fails or hangs is taken out.
    pub async fn import_what_works(
        mut self,
        plan: &Plan<'_>,
        environment: &Environment,
    ) -> Result<(Self, Vec<LeftOut>)> {
        self.settle(plan)?;
        let names: Vec<_> = self.spec.sources.keys().cloned().collect();
        let (mut imports, mut left_out) = (Vec::new(), Vec::new());
        names.iter().for_each(|name| imports.push(timeout(PATIENCE, self.import_source(name, plan, environment))));
        for (import, name) in join_all(imports).await.into_iter().zip(names) {
            match import.context("no answer in time").flatten() {
                Ok(import) => drop(self.imports.insert(name, import)),
                Err(error) => {
                    self.spec.sources.shift_remove(&name);
                    left_out.push(LeftOut { name, why: Some(format!("{error:#}")) });
                }
            }
        }
        Ok((self, left_out))
    }

    /// Moves the secrets out of the spec, and makes its paths absolute.
    fn settle(&mut self, plan: &Plan) -> Result<()> {
        self.secrets.extend(self.spec.take_secrets());
        let Some(folder) = plan.folder else { return Ok(()) };
        for child in self.spec.sources.values_mut().filter(|source| source.command.is_some()) {
            child.cwd = Some(std::path::absolute(folder.join(child.cwd.as_deref().unwrap_or(Path::new("."))))?);
        }
        Ok(())
    }

    async fn import_source(&self, name: &str, plan: &Plan<'_>, environment: &Environment) -> Result<Arc<Import>> {
        let source = &self.spec.sources[name];
        match (plan.documents.and_then(|it| it.get(name)), plan.kept(name, source)) {
            (Some(uploaded), _) => source::load::uploaded(source, uploaded.clone(), environment).await.map(Arc::new),
            (None, Some(kept)) => source.check_kind().map(|()| kept),
            (None, None) => {
                let lister = plan.listers.get(name).map(|it| &**it);
                source::load::import(name, source, &self.secrets, plan.folder, lister, environment).await.map(Arc::new)
            }
        }
    }

    pub fn secret_uses(&self) -> Vec<SecretUse> {
        let mut uses = Vec::new();
        for (source, spec) in &self.spec.sources {
            let destinations = spec.destinations(self.imports.get(source).map(|it| &**it));
            let place = format!("sources.{source}");
            uses.extend(spec.secret_names().map(|name| SecretUse {
                place: place.clone(),
                name,
                destinations: destinations.clone(),
            }));
        }
        let of_login = self.spec.login.iter().map(|login| {
            let provider = login.discovery_url().map(|url| url.origin().ascii_serialization());
            ("login".to_owned(), login.client_secret.as_ref(), provider.unwrap_or_default())
        });
        let of_clients = self
            .spec
            .clients
            .iter()
            .map(|(id, it)| (format!("clients.{id}"), it.secret.as_ref(), "a client's proof".into()));
        let of_webhook = self
            .spec
            .approvals
            .webhook
            .iter()
            .map(|it| ("approvals".to_owned(), Some(&it.secret), "a webhook's signature".into()));
        uses.extend(of_login.chain(of_clients).chain(of_webhook).filter_map(|(place, secret, destination)| {
            Some(SecretUse { place, name: secret?.name()?.to_owned(), destinations: [destination].into() })
        }));
        uses
    }

    /// What has become of each catalog that both definitions have, if anything.
    pub fn catalog_changes(&self, old: &Self) -> BTreeMap<String, Changes> {
        let replaced = self
            .imports
            .iter()
            .filter_map(|(name, new)| Some((name, old.imports.get(name).filter(|old| !Arc::ptr_eq(old, new))?, new)));
        replaced
            .map(|(name, old, new)| (name.clone(), Changes::between(old, new)))
            .filter(|(_, it)| !it.is_empty())
            .collect()
    }

    /// What the imports that `old` does not have skipped or could not read.
    pub fn warnings(&self, old: &Self) -> impl Iterator<Item = String> {
        self.imports
            .iter()
            .filter(|(name, new)| !old.imports.get(*name).is_some_and(|old| Arc::ptr_eq(old, new)))
            .flat_map(|(name, import)| {
                let skipped = import.skipped.iter().map(ToString::to_string);
                skipped.chain(import.warnings.iter().cloned()).map(move |warning| format!("source `{name}`: {warning}"))
            })
    }
}
