//! A spec with its secrets and its sources' catalogs, and how those are imported.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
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
    /// Whether a source that cannot be imported gives a warning in place of an error.
    pub forgives: bool,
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
    pub async fn import(self, plan: &Plan<'_>, environment: &Environment) -> Result<Self> {
        let Self { mut spec, mut secrets, .. } = self;
        secrets.extend(spec.take_secrets());
        if let Some(folder) = plan.folder {
            for child in spec.sources.values_mut().filter(|source| source.command.is_some()) {
                child.cwd = Some(std::path::absolute(folder.join(child.cwd.as_deref().unwrap_or(Path::new("."))))?);
            }
        }
        let mut imports = Vec::new();
        for (name, source) in &spec.sources {
            let secrets = &secrets;
            imports.push(async move {
                let import = async {
                    match (plan.documents.and_then(|it| it.get(name)), plan.kept(name, source)) {
                        (Some(uploaded), _) => {
                            source::load::uploaded(source, uploaded.clone(), environment).await.map(Arc::new)
                        }
                        (None, Some(kept)) => source.check_kind().map(|()| kept),
                        (None, None) => {
                            let lister = plan.listers.get(name).map(|it| &**it);
                            source::load::import(name, source, secrets, plan.folder, lister, environment)
                                .await
                                .map(Arc::new)
                        }
                    }
                };
                let import = match plan.forgives {
                    false => import.await,
                    true => timeout(PATIENCE, import).await.context("no answer in time").flatten().or_else(|error| {
                        Ok(Import { warnings: vec![format!("it is left out: {error:#}")], ..Import::default() }.into())
                    }),
                };
                anyhow::Ok((name.clone(), import.at(format_args!("sources.{name}"))?))
            });
        }
        let imports = try_join_all(imports).await?.into_iter().collect();
        Ok(Self { spec, imports, secrets })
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
