//! The one way in which a tenant's definition changes: edit, import, check, and save as one revision.

use std::{collections::BTreeMap, fmt, path::Path, sync::Arc};

use anyhow::{Context, anyhow};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Error, Reach, Result, Rollout, TenantOps, diff};
use crate::{
    accounts::LiveAuthority,
    document::At,
    principal::Principal,
    registry::Tenant,
    source::{Changes, Secrets, Wallet},
    store::{Pin, Stored, Update},
    tenant::{Definition, Plan, Revision, SecretUse, TenantSpec},
    text::hash_of,
};

/// How often a change that names no revision is tried when another replica's comes between.
pub(super) const TRIES: usize = 5;

/// What an admin wants a tenant to become. It starts as the tenant is.
#[derive(Default)]
pub struct Draft {
    pub spec: TenantSpec,
    /// New values.
    pub secrets: Secrets,
    pub removed_secrets: Vec<String>,
    /// OpenAPI documents that were uploaded, by source.
    pub documents: BTreeMap<String, Value>,
    pub refresh: Vec<String>,
    /// An earlier revision, whose catalogs are to be used.
    pub catalogs_of: Option<Definition>,
}

#[derive(Clone, Copy, Default)]
pub struct Manner<'a> {
    pub dry_run: bool,
    pub may_create: bool,
    /// Makes it a dry run, unless this is the `mark` of just this change.
    pub only_if: Option<&'a str>,
    /// For the operator's own files, where their paths start.
    pub folder: Option<&'a Path>,
    /// For a template.
    pub reach: Reach<'a>,
}

/// What a change did, or would do.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// The tenant's revision now. It is 0 after a dry run for a tenant that does not exist.
    pub revision: i64,
    pub changes: Vec<String>,
    /// By source.
    pub catalogs: BTreeMap<String, Changes>,
    pub warnings: Vec<String>,
    /// For a template.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollout: Option<Rollout>,
    /// Of a change that `only_if` held back.
    #[serde(skip)]
    pub mark: Option<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let catalogs = self.catalogs.iter().map(|(source, changes)| format!("source `{source}`: {changes}"));
        let mut lines: Vec<_> = self.changes.iter().cloned().chain(catalogs).collect();
        for Rollout { checked, moved, behind, misfits } in self.rollout.iter().filter(|it| it.checked > 0) {
            lines.push(format!("Tenants: {checked} checked, {moved} get it, {behind} stay behind"));
            lines.extend(misfits.iter().map(|(tenant, why)| format!("  {tenant}: {why}")));
        }
        out.write_str(&if lines.is_empty() { "No changes.".to_owned() } else { lines.join("\n") })
    }
}

impl TenantOps {
    pub async fn change(
        &self,
        action: &str,
        manner: Manner<'_>,
        edit: impl Fn(&mut Draft) -> Result<()>,
    ) -> Result<Report> {
        let lock = self.editing();
        let _editing = lock.lock().await;
        for _ in 0..TRIES {
            let current = self.store.load().await?;
            if current.is_none() && !(manner.may_create && self.is_operator) {
                return Err(Error::NotFound(self.kind()));
            }
            let current = current.unwrap_or_default();
            if self.expected_revision.is_some_and(|expected| expected != current.number) {
                return Err(Error::Stale);
            }
            let mut draft = Draft { spec: current.definition.spec.clone(), ..Draft::default() };
            edit(&mut draft)?;
            if let Some(report) = self.attempt(action, manner, draft, &current).await? {
                return Ok(report);
            }
        }
        Err(Error::Conflict("the tenant kept changing while this change was made. Try again".into()))
    }

    /// Gives `None` if the tenant has changed since `current`.
    async fn attempt(
        &self,
        action: &str,
        manner: Manner<'_>,
        mut draft: Draft,
        current: &Stored,
    ) -> Result<Option<Report>> {
        let id = &self.store.id;
        draft.secrets.extend(draft.spec.take_secrets());
        draft.spec.assign_to(id)?;
        if let Some(name) = draft.documents.keys().find(|name| !draft.spec.sources.contains_key(*name)) {
            return Err(anyhow!("the spec has no source `{name}`")).at("documents")?;
        }
        let old = &current.definition;
        let mut secrets = old.secrets.clone();
        secrets.retain(|name, _| !draft.removed_secrets.contains(name));
        secrets.extend(draft.secrets.clone());
        if manner.folder.is_none() {
            check_commands(&draft, old)?;
        }
        let unimported = Definition { spec: draft.spec.clone(), secrets, ..Definition::default() };
        let had = self.ops.registry.setting(id, current.pin.as_ref().filter(|_| !self.is_operator)).await?;
        self.check_liberties(&draft, &unimported, old, &had).await?;
        let pin = self.pin(&unimported.spec).await?;
        let template = self.ops.registry.setting(id, pin.as_ref()).await?.template;
        // A limit that has not changed is lowered when it is used, and must not block other changes.
        let mut raised = unimported.spec.limits.clone();
        raised.retain(|name, value| template.is_none() || old.spec.limits.get(name) != Some(value));
        template.as_ref().map_or(&self.ops.registry.ceilings, |it| &it.limits).admit(&raised)?;
        // Importing sends credentials too, so this is checked before as well as after.
        check_destinations(&unimported, &draft.secrets, current)?;
        let plan = Plan {
            folder: manner.folder,
            current: Some(draft.catalogs_of.as_ref().unwrap_or(old)),
            refresh: &draft.refresh,
            documents: Some(&draft.documents),
            listers: self.listers(&unimported.spec).await,
        };
        let definition = unimported.import(&plan, &self.ops.registry.environment).await?;
        let destinations = check_destinations(&definition, &draft.secrets, current)?;

        let (revision, warnings) = self.check(&definition, pin.as_ref(), current).await?;
        let mut report = Report {
            rollout: None,
            mark: manner.only_if.and_then(|accepted| {
                Some(hash_of(&(current.number, &definition.spec, &definition.imports))).filter(|it| it != accepted)
            }),
            revision: current.number,
            changes: diff::lines(&json!(old.spec), &json!(definition.spec)),
            catalogs: definition.catalog_changes(old),
            warnings: definition.warnings(old).chain(warnings).collect(),
        };
        let is_new = |name: &&String| {
            old.secrets.get(*name).is_none_or(|it| it.expose_secret() != draft.secrets[*name].expose_secret())
        };
        report.changes.extend(draft.secrets.keys().filter(is_new).map(|name| format!("~ secret {name}")));
        report.changes.extend(draft.removed_secrets.iter().map(|name| format!("- secret {name}")));
        let is_same = report.changes.is_empty()
            && definition.imports == old.imports
            && destinations.iter().all(|(name, it)| current.destinations.get(name) == Some(it));
        let mut release = None;
        if id.template_name().is_some() && !is_same {
            let (plan, rollout) = self.plan_release(revision, current.number + 1, manner.reach, manner.dry_run).await?;
            (release, report.rollout) = (Some(plan), Some(rollout));
        }
        if manner.dry_run || is_same || report.mark.is_some() {
            return Ok(Some(report));
        }
        let entry = self.entry(
            action,
            json!({ "revision": current.number + 1, "changes": report.changes, "catalogs": report.catalogs, "rollout": report.rollout }),
        );
        let update = Update {
            definition: &definition,
            after: current.number,
            written: &draft.secrets,
            removed: &draft.removed_secrets,
            removed_clients: &old
                .spec
                .clients
                .keys()
                .filter(|id| !definition.spec.clients.contains_key(*id))
                .collect::<Vec<_>>(),
            destinations: &destinations,
            pin: pin.as_ref(),
            release: release.as_ref(),
        };
        let is_saved = self.store.save(&update, entry).await;
        // Even after an error, which may have come after the commit.
        self.ops.registry.forget(id);
        Ok(is_saved?.then_some(Report { revision: current.number + 1, ..report }))
    }

    /// A tenant that does not exist yet has nobody who could have connected.
    async fn listers(&self, spec: &TenantSpec) -> BTreeMap<String, Box<dyn Wallet>> {
        let named: Vec<_> = spec.sources.iter().filter_map(|(name, it)| Some((name, it.list_as.clone()?))).collect();
        if named.is_empty() {
            return BTreeMap::new();
        }
        let Ok(realm) = self.ops.accounts.realm(&self.store.id).await else { return BTreeMap::new() };
        let issuer = realm.tenant.issuer_names().next().unwrap_or_default();
        let wallet = |subject| -> Box<dyn Wallet> {
            Box::new(LiveAuthority::new(
                realm.clone(),
                Principal { issuer: issuer.to_owned(), subject, ..Principal::default() }.into(),
            ))
        };
        named.into_iter().map(|(name, subject)| (name.clone(), wallet(subject))).collect()
    }

    /// The revision of its template that a tenant has, or would get.
    async fn pin(&self, spec: &TenantSpec) -> Result<Option<Pin>> {
        let Some(name) = &spec.extends else { return Ok(None) };
        Ok(Some(
            self.store
                .pin(name.as_template())
                .await?
                .with_context(|| format!("there is no template `{name}`"))
                .at("extends")?,
        ))
    }

    /// Gives the compiled revision, and warnings.
    async fn check(
        &self,
        definition: &Definition,
        pin: Option<&Pin>,
        current: &Stored,
    ) -> Result<(Arc<Revision>, Vec<String>)> {
        let tenant = self.compile(definition, pin).await?;
        tenant.check()?;
        let revision = tenant.revision;
        // A stored revision that no longer compiles must not stand in the way of its repair.
        if let Ok(Tenant { revision: old, .. }) = self.compile(&current.definition, current.pin.as_ref()).await {
            revision.policy.check_orphans(&revision.index, &old.policy, &old.index)?;
        }
        let mut warnings = revision.policy.lint(&revision.index)?;
        for (name, source) in &definition.spec.sources {
            let origins = source.destinations(definition.imports.get(name).map(|it| &**it));
            let refused =
                origins.iter().filter_map(|it| self.ops.registry.environment.egress.objection(&it.parse().ok()?));
            warnings.extend(refused.map(|why| format!("source `{name}`: {why}")));
            let knows_user = source.auth.as_ref().is_some_and(|it| it.is_personal() || it.signed_for().is_some());
            if definition.spec.template.is_some() && !knows_user {
                warnings.push(format!("source `{name}` is not told who calls, so every tenant gets the same data. Use `signed_jwt`, or pin an argument to `user.tenant`"));
            }
        }
        let provider = definition.spec.login.as_ref().and_then(|login| login.discovery_url().ok());
        warnings.extend(
            provider
                .and_then(|url| self.ops.registry.environment.egress.objection(&url))
                .map(|why| format!("login: {why}")),
        );
        Ok((revision, warnings))
    }
}

/// Through the API, a source that runs a command can be kept or removed, but not made or changed.
fn check_commands(draft: &Draft, old: &Definition) -> anyhow::Result<()> {
    for (name, source) in draft.spec.sources.iter().filter(|(_, source)| source.command.is_some()) {
        let is_kept = old
            .spec
            .sources
            .get(name)
            .is_some_and(|was| was.has_same_origin(source) && (&was.env, &was.cwd) == (&source.env, &source.cwd));
        // A variable such as NODE_OPTIONS is as good as a command.
        let sets_variable = source.secret_names().any(|secret| draft.secrets.contains_key(&secret));
        if !is_kept || sets_variable {
            return Err(anyhow!("only the operator's own files may name a `command`, or change its settings"))
                .at(format_args!("sources.{name}"));
        }
    }
    Ok(())
}

/// A stored secret goes only where it has gone before: otherwise whoever may edit a source could read its secret by
/// pointing the source at themselves. Gives where each secret may go from now on, where that is new.
fn check_destinations(
    definition: &Definition,
    supplied: &Secrets,
    current: &Stored,
) -> anyhow::Result<BTreeMap<String, Vec<String>>> {
    let mut fresh: BTreeMap<String, Vec<String>> = supplied.keys().map(|name| (name.clone(), Vec::new())).collect();
    for SecretUse { place, name, destinations } in definition.secret_uses() {
        definition.secrets.get(&name).with_context(|| format!("there is no secret `{name}`")).at(&place)?;
        match current.destinations.get(&name).filter(|known| !known.is_empty() && !supplied.contains_key(&name)) {
            None => fresh.entry(name).or_default().extend(destinations),
            Some(known) => {
                let Some(new) = destinations.iter().find(|it| !known.contains(it)) else { continue };
                return Err(anyhow!("the stored secret `{name}` is not sent to a new address, {new}. Give its value again with this change")).at(place);
            }
        }
    }
    Ok(fresh)
}
