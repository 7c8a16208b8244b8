//! What an admin can do, written once for every front end.
//!
//! Authentication hands out the handle: a [`TenantOps`] reaches one tenant's rows, and an admin's request has no other way to them.

mod apply;
mod approvals;
mod diff;
mod error;
mod explain;
mod incidents;
mod liberties;
mod release;
mod server_keys;

use std::{path::Path, sync::Arc, time::Duration};

use moka::sync::Cache;
use serde_json::{Value, json};
use uuid::Uuid;

pub use apply::{Draft, Manner, Report};
pub use approvals::{ApprovalInFull, Receipt};
pub use error::{Error, Result};
pub use explain::{DraftPolicy, Explanation, Question, WhatIf};
pub use incidents::SwitchedOff;
pub use release::{Reach, Rollout, TemplateSummary};
pub use server_keys::SigningKeyInfo;

use crate::{
    accounts::{Accounts, PERSONAL_KEY},
    audit::{Audit, Entry},
    document::At,
    registry::{Registry, Tenant},
    store::{ApiKey, AuditFilter, Grant, Pin, Store, Stored, TenantStore, TenantSummary, UserId},
    tenant::{Definition, TenantFile, TenantId, TenantSpec},
    text::{is_same_secret, random_token},
};

const AUDIT_PATIENCE: Duration = Duration::from_secs(5);

pub struct Ops {
    store: Store,
    registry: Arc<Registry>,
    accounts: Arc<Accounts>,
    audit: Audit,
    /// The key that the operator gave at start, which is not stored.
    first_key: Option<String>,
    /// Changes to one tenant take turns, so that on one replica none has to be tried again.
    editing: Cache<TenantId, Arc<tokio::sync::Mutex<()>>>,
}

/// The holder of a valid key.
pub struct Admin {
    ops: Arc<Ops>,
    pub name: String,
    pub home: TenantId,
    read_only: bool,
    /// Whether it is a person whom a login has just named an admin.
    pub is_person: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone)]
pub struct TenantOps {
    ops: Arc<Ops>,
    pub store: TenantStore,
    admin: String,
    is_operator: bool,
    is_person: bool,
    /// A change is made only if this is still the tenant's revision.
    pub expected_revision: Option<i64>,
}

pub fn generate_key() -> String {
    format!("errand_{}", random_token())
}

fn found(is_there: bool, what: &'static str) -> Result<()> {
    is_there.then_some(()).ok_or(Error::NotFound(what))
}

impl Ops {
    pub fn new(store: Store, accounts: Arc<Accounts>, audit: Audit, first_key: Option<&str>) -> Self {
        let editing = Cache::builder().time_to_idle(Duration::from_secs(600)).build();
        Self {
            store,
            registry: accounts.registry.clone(),
            accounts,
            audit,
            first_key: first_key.map(str::to_owned),
            editing,
        }
    }

    /// The operator, acting from their own machine.
    pub fn local_admin(self: &Arc<Self>) -> Admin {
        Admin {
            ops: self.clone(),
            name: "operator".into(),
            home: TenantId::operator(),
            read_only: false,
            is_person: false,
        }
    }

    pub async fn authenticate(self: &Arc<Self>, key: &str) -> Result<Admin> {
        if self.first_key.as_ref().is_some_and(|first| is_same_secret(first, key)) {
            return Ok(Admin { name: "first key".into(), ..self.local_admin() });
        }
        if key.starts_with(PERSONAL_KEY) {
            let holder =
                self.accounts.holder_of_admin_key(key).await.map_err(|error| Error::Unavailable(error.into()))?;
            let (home, name) = holder.ok_or(Error::Unauthenticated)?;
            return Ok(Admin { ops: self.clone(), name, home, read_only: false, is_person: true });
        }
        let owner = self.store.key_owner(key).await?.ok_or(Error::Unauthenticated)?;
        if owner.is_suspended {
            return Err(Error::Forbidden("this tenant is suspended"));
        }
        let ApiKey { id, name, read_only } = owner.key;
        Ok(Admin { ops: self.clone(), name: format!("{name} ({id})"), home: owner.tenant, read_only, is_person: false })
    }

    /// Applies one of the operator's own tenant files.
    pub async fn apply_file(self: &Arc<Self>, path: &Path, refresh: &[String]) -> anyhow::Result<(TenantId, Report)> {
        let file = TenantFile::open(path)?;
        let spec = file.spec(&|name| std::env::var(name).ok())?;
        let id = spec.owner().map_err(|error| file.locate(error))?;
        let manner = Manner { may_create: true, folder: Some(file.folder()), ..Manner::default() };
        let edit = |draft: &mut Draft| {
            (draft.spec, draft.refresh) = (spec.clone(), refresh.to_vec());
            Ok(())
        };
        let report = self.local_admin().tenant(&id, Access::Write)?.change("apply", manner, edit).await;
        Ok((id, report.map_err(|error| file.locate(error.into_cause()))?))
    }

    /// Deletes the audit entries that are older than their tenants keep them.
    pub async fn enforce_retention(&self) -> anyhow::Result<()> {
        let now = self.registry.environment.clock.now();
        for id in self.store.owners().await? {
            let store = self.store.tenant(&id);
            // Where the setting cannot be read, nothing is deleted.
            let Ok(Some(mut spec)) = store.spec().await else { continue };
            if let Some(template) = spec.extends.as_ref().filter(|_| spec.audit.retention_days.is_none()) {
                // The revision that the tenant has, not one that is staged for others.
                let Ok(Some(pin)) = store.pin(template.as_template()).await else { continue };
                let Ok(Some(shared)) = self.store.tenant(&pin.template).revision(Some(pin.revision)).await else {
                    continue;
                };
                spec = shared.definition.spec;
            }
            store.forget_audit_before(now - spec.audit.retention()).await?;
            store.forget_tallies_before(now - spec.audit.retention()).await?;
        }
        Ok(())
    }
}

impl Admin {
    /// [`TenantId::operator`] gives the operator's own keys and log.
    pub fn tenant(&self, id: &TenantId, access: Access) -> Result<TenantOps> {
        let is_operator = self.home == TenantId::operator();
        if !is_operator && self.home != *id {
            return Err(if !id.is_tenant() {
                Error::Forbidden("this needs an operator's key")
            } else {
                Error::NotFound("tenant")
            });
        }
        if self.read_only && access == Access::Write {
            return Err(Error::Forbidden("this key is read-only"));
        }
        Ok(TenantOps {
            ops: self.ops.clone(),
            store: self.ops.store.tenant(id),
            admin: self.name.clone(),
            is_operator,
            is_person: self.is_person,
            expected_revision: None,
        })
    }
}

impl TenantOps {
    fn entry(&self, action: &str, detail: Value) -> Entry {
        Entry::of_change(&self.admin, action, &detail)
    }

    fn kind(&self) -> &'static str {
        if self.store.id.is_tenant() { "tenant" } else { "template" }
    }

    fn editing(&self) -> Arc<tokio::sync::Mutex<()>> {
        self.ops.editing.get_with_by_ref(&self.store.id, Default::default)
    }

    /// A definition, compiled on the template that this tenant has or would get.
    async fn compile(&self, definition: &Definition, pin: Option<&Pin>) -> Result<Tenant> {
        let (registry, id) = (&self.ops.registry, &self.store.id);
        Ok(registry.compile(id, definition, &registry.setting(id, pin).await?, None)?)
    }

    fn need_operator(&self) -> Result<()> {
        self.is_operator.then_some(()).ok_or(Error::Forbidden("this needs an operator's key"))
    }

    /// Makes a change count on this replica before it is confirmed. The others follow within a second.
    fn confirm(&self, changed: anyhow::Result<bool>, what: &'static str) -> Result<()> {
        self.ops.registry.forget(&self.store.id);
        found(changed?, what)
    }

    pub async fn current(&self) -> Result<Stored> {
        self.store.load().await?.ok_or(Error::NotFound(self.kind()))
    }

    /// Without its catalogs, and with the number of a revision that is no later than it.
    pub async fn spec(&self) -> Result<(i64, TenantSpec)> {
        let number = self.store.revisions(None, 1).await?.first().map_or(0, |it| it.number);
        Ok((number, self.store.spec().await?.ok_or(Error::NotFound(self.kind()))?))
    }

    /// As this replica serves it. If it cannot, compiling it again gives the reason.
    pub async fn live(&self) -> Result<Arc<Tenant>> {
        if let Ok(realm) = self.ops.accounts.realm(&self.store.id).await {
            return Ok(realm.tenant);
        }
        let Stored { definition, pin, suspensions, .. } = self.current().await?;
        let mut tenant = self.compile(&definition, pin.as_ref()).await?;
        tenant.suspensions = suspensions;
        Ok(tenant.into())
    }

    pub async fn check_exists(&self) -> Result<()> {
        found(self.store.exists().await?, self.kind())
    }

    pub async fn all_tenants(&self, after: &str, most: i64) -> Result<Vec<TenantSummary>> {
        self.need_operator()?;
        Ok(self.ops.store.tenants(after, most).await?)
    }

    pub async fn delete(&self) -> Result<()> {
        self.need_operator()?;
        self.check_exists().await?;
        if let [first, ..] = &self.store.template_users().await?[..] {
            return Err(Error::Conflict(format!("tenants extend this template, such as `{}`", first.tenant)));
        }
        // Queued runs would otherwise land in a new tenant of the same name.
        self.flush_audit().await;
        let deleted = self
            .store
            .delete(
                self.expected_revision,
                self.entry(&format!("delete {}", self.kind()), json!({ "tenant": self.store.id })),
            )
            .await;
        self.ops.registry.discard(&self.store.id);
        deleted?.then_some(()).ok_or(Error::Stale)
    }

    pub async fn suspend(&self, suspended: bool) -> Result<()> {
        self.need_operator()?;
        let entry = self.entry(if suspended { "suspend tenant" } else { "resume tenant" }, json!({}));
        self.confirm(self.store.suspend(suspended, entry).await, "tenant")
    }

    pub async fn suspend_user(&self, user: &UserId, suspended: bool) -> Result<()> {
        // A misspelt issuer would suspend nobody.
        let own = self.current().await?.definition.spec;
        let shared = self.ops.store.tenant(&TenantId::operator()).spec().await?.filter(|_| own.shares_login());
        if suspended && !shared.iter().chain([&own]).flat_map(|it| it.issuer_names()).any(|it| it == user.issuer) {
            return Err(anyhow::anyhow!("that is not one of the tenant's issuers")).at("issuer")?;
        }
        let entry = self.entry(if suspended { "suspend user" } else { "resume user" }, json!(user));
        self.confirm(self.store.suspend_user(user, suspended, entry).await, "suspension")
    }

    /// Gives the key, and its secret for the only time.
    pub async fn create_key(&self, name: String, read_only: bool) -> Result<(ApiKey, String)> {
        if self.is_person {
            return Err(Error::Forbidden("a key would outlast your being an admin, so only another key can make one"));
        }
        if !(1..=100).contains(&name.chars().count()) {
            return Err(anyhow::anyhow!("a key's name has 1 to 100 characters")).at("name")?;
        }
        let (key, secret) = (ApiKey { id: Uuid::now_v7(), name, read_only }, generate_key());
        found(self.store.add_key(&key, &secret, self.entry("create key", json!(key))).await?, "tenant")?;
        Ok((key, secret))
    }

    pub async fn revoke_key(&self, id: Uuid) -> Result<()> {
        found(self.store.remove_key(id, self.entry("revoke key", json!({ "id": id }))).await?, "key")
    }

    pub async fn grants(&self, subject: Option<&str>, before: Option<Uuid>, most: i64) -> Result<Vec<Grant>> {
        self.check_exists().await?;
        Ok(self.store.grants(subject, self.ops.registry.environment.clock.now(), before, most).await?)
    }

    pub async fn revoke_grant(&self, id: Uuid) -> Result<()> {
        self.confirm(self.store.remove_grant(id, self.entry("revoke client", json!({ "id": id }))).await, "grant")
    }

    pub async fn drop_connections(&self, subject: Option<&str>, source: Option<&str>) -> Result<()> {
        if subject.or(source).is_none() {
            return Err(anyhow::anyhow!("give a `subject`, a `source` or both").into());
        }
        let entry = self.entry("disconnect source", json!({ "subject": subject, "source": source }));
        self.confirm(self.store.drop_connections(subject, source, entry).await, "connection")
    }

    pub async fn roll_back(&self, number: i64, manner: Manner<'_>) -> Result<Report> {
        let earlier = self.store.revision(Some(number)).await?.ok_or(Error::NotFound("revision"))?.definition;
        let edit = |draft: &mut Draft| {
            (draft.spec, draft.catalogs_of) = (earlier.spec.clone(), Some(earlier.clone()));
            Ok(())
        };
        self.change(&format!("roll back to {number}"), manner, edit).await
    }

    async fn flush_audit(&self) {
        tokio::time::timeout(AUDIT_PATIENCE, self.ops.audit.flush()).await.ok();
    }

    /// The first page includes every run that has ended on this replica.
    pub async fn audit(
        &self,
        filter: &AuditFilter,
        before: Option<Uuid>,
        most: i64,
        with_detail: bool,
    ) -> Result<Vec<Entry>> {
        if before.is_none() {
            self.check_exists().await?;
            self.flush_audit().await;
        }
        Ok(self.store.audit(filter, before, most, with_detail).await?)
    }

    pub async fn audit_entry(&self, id: Uuid) -> Result<Entry> {
        self.flush_audit().await;
        self.store.audit_entry(id).await?.ok_or(Error::NotFound("entry"))
    }
}
