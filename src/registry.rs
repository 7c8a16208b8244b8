//! The tenants that this replica has in memory, each compiled on first use and dropped when it changes or goes idle.
//!
//! A request waits for the database only to load a tenant. What is in memory is trusted for as long as the change
//! counter keeps being read.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicI64, Ordering},
    },
    time::Duration,
};

use anyhow::Result;
use futures_util::future::BoxFuture;
use moka::sync::Cache;
use tokio::sync::OnceCell;

use crate::{
    auth::Issuers,
    limits::Limits,
    principal::Principal,
    run::{Authority, Refusal},
    source::Environment,
    store::{Store, Suspensions},
    tenant::{Definition, Revision, TenantId, View},
};

const POLL_EVERY: Duration = Duration::from_millis(250);
const POLL_TIMEOUT: Duration = Duration::from_secs(2);
const TRUSTED_FOR_MS: i64 = 5000;
const IDLE_FOR: Duration = Duration::from_secs(900);
/// Names that are no tenant's take a slot too, so that they cost one query each.
const MOST_SLOTS: u64 = 50_000;

pub struct Registry {
    store: Store,
    pub environment: Environment,
    pub ceilings: Limits,
    slots: Cache<TenantId, Arc<Slot>>,
    /// The revisions of tenants that have changed, until the next has taken over what it can.
    retired: Cache<TenantId, Arc<Revision>>,
    /// When the last successful poll began, in Unix milliseconds.
    confirmed_ms: AtomicI64,
}

/// It is put in the cache before it is loaded, so no change can fall between the load and the next poll unseen.
#[derive(Default)]
struct Slot {
    tenant: OnceCell<Option<Tenant>>,
    /// The change counter when it was loaded, or 0 until then.
    as_of: AtomicI64,
    stale: AtomicBool,
}

pub struct Tenant {
    pub issuers: Issuers,
    pub revision: Arc<Revision>,
    suspensions: Suspensions,
}

/// A tenant as of one moment, which may be that it does not exist.
#[derive(Clone)]
pub struct Loaded(Arc<Slot>);

impl Loaded {
    pub fn tenant(&self) -> Option<&Tenant> {
        self.0.tenant.get()?.as_ref()
    }
}

impl Registry {
    pub fn new(store: Store, environment: Environment, ceilings: Limits) -> Self {
        // A run may still hold a slot that leaves the cache, and would then never hear of a change.
        let retire = |_, slot: Arc<Slot>, _| slot.stale.store(true, Ordering::SeqCst);
        let slots = Cache::builder().max_capacity(MOST_SLOTS).time_to_idle(IDLE_FOR);
        let slots = slots.eviction_policy(moka::policy::EvictionPolicy::lru()).eviction_listener(retire).build();
        Self {
            store,
            environment,
            ceilings,
            slots,
            retired: Cache::builder().time_to_live(IDLE_FOR).build(),
            confirmed_ms: AtomicI64::new(0),
        }
    }

    pub fn compile(&self, id: &TenantId, definition: &Definition, previous: Option<&Revision>) -> Result<Tenant> {
        let revision = Revision::compile(id.clone(), definition, &self.ceilings, &self.environment, previous)?;
        Ok(Tenant {
            issuers: Issuers::new(&definition.spec.issuers)?,
            revision: revision.into(),
            suspensions: Suspensions::default(),
        })
    }

    pub fn is_confirmed(&self) -> bool {
        self.environment.clock.now().as_millisecond() - self.confirmed_ms.load(Ordering::SeqCst) < TRUSTED_FOR_MS
    }

    pub async fn get(&self, id: &TenantId) -> Result<Loaded, Refusal> {
        if !self.is_confirmed() {
            return Err(Refusal::Unconfirmed);
        }
        let slot = self.slots.get_with_by_ref(id, Arc::default);
        let load = async || {
            let Some(stored) = self.store.tenant(id).load().await? else { return Ok(None) };
            slot.as_of.store(stored.as_of, Ordering::SeqCst);
            let tenant = self.compile(id, &stored.definition, self.retired.remove(id).as_deref())?;
            tenant.revision.latencies.show(self.store.tenant(id).exchange_latencies(&Default::default()).await?);
            anyhow::Ok(Some(Tenant { suspensions: stored.suspensions, ..tenant }))
        };
        if let Err(error) = slot.tenant.get_or_try_init(|| Box::pin(load())).await {
            tracing::error!("cannot load tenant `{id}`: {error:#}");
            return Err(Refusal::Unconfirmed);
        }
        Ok(Loaded(slot))
    }

    /// From the moment this returns, nothing on this replica uses what was loaded before.
    pub fn forget(&self, id: &TenantId) {
        let Some(slot) = self.slots.remove(id) else { return };
        slot.stale.store(true, Ordering::SeqCst);
        Loaded(slot).tenant().inspect(|tenant| self.retired.insert(id.clone(), tenant.revision.clone()));
    }

    /// The same, for a tenant that is gone.
    pub fn discard(&self, id: &TenantId) {
        self.forget(id);
        self.retired.invalidate(id);
    }

    /// Reads the change counter, and gives its value.
    pub async fn poll(&self, seen: i64) -> Result<i64> {
        let began = self.environment.clock.now();
        let (counter, changed) = tokio::time::timeout(POLL_TIMEOUT, self.store.changes(seen)).await??;
        for (id, changed_at) in changed {
            let id = TenantId::stored(id)?;
            if self.slots.get(&id).is_some_and(|slot| slot.as_of.load(Ordering::SeqCst) < changed_at) {
                self.forget(&id);
            }
        }
        // A counter that has gone back means a restored database.
        if counter < seen {
            self.slots.iter().for_each(|(id, _)| self.forget(&id));
        }
        self.confirmed_ms.fetch_max(began.as_millisecond(), Ordering::SeqCst);
        Ok(counter)
    }

    /// Saves what this replica has measured, and takes in what the others have. A failure loses only measurements.
    pub async fn exchange_latencies(&self) {
        let loaded: Vec<_> = self
            .slots
            .iter()
            .filter_map(|(id, slot)| Some((id, slot.tenant.get()?.as_ref()?.revision.latencies.clone())))
            .collect();
        for (id, latencies) in loaded.into_iter().chain(self.retired.iter().map(|(id, it)| (id, it.latencies.clone())))
        {
            let Some(measured) = latencies.take_unsaved() else { continue };
            match self.store.tenant(&id).exchange_latencies(&measured).await {
                Ok(shown) => latencies.show(shown),
                Err(error) => tracing::debug!("cannot save the latencies of tenant `{id}`: {error:#}"),
            }
        }
    }

    pub async fn watch(&self, mut seen: i64) {
        let mut is_failing = false;
        loop {
            tokio::time::sleep(POLL_EVERY).await;
            let polled = self.poll(seen).await;
            match &polled {
                Ok(counter) => seen = *counter,
                Err(error) if !is_failing => tracing::error!("cannot confirm permissions with Postgres: {error:#}"),
                Err(_) => {}
            }
            is_failing = polled.is_err();
            self.slots.run_pending_tasks();
            self.retired.run_pending_tasks();
        }
    }
}

/// One user's permissions, following the tenant's changes.
pub struct LiveAuthority {
    registry: Arc<Registry>,
    id: TenantId,
    user: Arc<Principal>,
    current: Mutex<(Loaded, Result<View, Refusal>)>,
}

impl LiveAuthority {
    pub fn new(registry: Arc<Registry>, id: TenantId, user: Arc<Principal>, loaded: Loaded) -> Self {
        let view = view_of(&loaded, &user);
        Self { registry, id, user, current: Mutex::new((loaded, view)) }
    }

    async fn current(&self) -> Result<View, Refusal> {
        loop {
            if !self.registry.is_confirmed() {
                return Err(Refusal::Unconfirmed);
            }
            if let (loaded, view) = &*self.current.lock().expect("no holder panics")
                && !loaded.0.stale.load(Ordering::SeqCst)
            {
                return view.clone();
            }
            let loaded = Box::pin(self.registry.get(&self.id)).await?;
            let view = view_of(&loaded, &self.user);
            *self.current.lock().expect("no holder panics") = (loaded, view);
        }
    }
}

/// A user whose issuer has been removed is nobody, even while their run goes on.
fn view_of(loaded: &Loaded, user: &Principal) -> Result<View, Refusal> {
    let tenant =
        loaded.tenant().filter(|it| it.issuers.names().any(|name| name == user.issuer)).ok_or(Refusal::NoRole)?;
    if tenant.suspensions.cover(user) {
        return Err(Refusal::Suspended);
    }
    tenant.revision.view(user).ok_or(Refusal::NoRole)
}

impl Authority for LiveAuthority {
    fn view(&self) -> BoxFuture<'_, Result<View, Refusal>> {
        Box::pin(self.current())
    }
}
