//! All SQL. A tenant's rows are reached only through a [`TenantStore`], whose transactions Postgres itself confines
//! to that tenant.

mod approvals;
mod audit;
mod clients;
mod grants;
mod held;
mod keys;
mod latencies;
pub mod local;
mod permissions;
mod quotas;
mod reseal;
mod revisions;
mod schema;
mod seal;
mod signing_keys;
mod tallies;
mod templates;
mod tenants;
mod tickets;
mod write_runs;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use moka::future::Cache;
use sqlx::{
    Connection, Executor, PgConnection, PgPool, Postgres, Transaction,
    postgres::{PgArguments, PgConnectOptions, PgPoolOptions},
    query::Query,
};

pub use approvals::{Announcement, NewApproval};
pub use audit::{AuditFilter, AuditKind};
pub use grants::Grant;
pub use held::{Held, HeldKey};
pub use keys::ApiKey;
pub use revisions::{RevisionSummary, Stored, Suspensions, Update};
pub use seal::{MasterKey, secret_in_file};
pub use templates::{Pin, Release, TemplateUser};
pub use tenants::{TenantSummary, UserId};
pub use write_runs::{Closing, LEASE, Lease, NewRun, RunState, WriteRun};

use crate::{
    audit::{Entry, NewEntry},
    source::Import,
    tenant::TenantId,
};

/// A superuser passes through row-level security, so one is made to work as this role instead.
const CONFINE: &str = "
    DO $$ BEGIN
        CREATE ROLE errand_confined NOLOGIN NOBYPASSRLS;
    EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL;
    END $$;
    SELECT pg_advisory_xact_lock(hashtext('errand grants'));
    DO $$ BEGIN
        EXECUTE format('GRANT USAGE ON SCHEMA %I TO errand_confined', current_schema());
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %I TO errand_confined', current_schema());
        IF NOT pg_has_role('errand_confined', 'MEMBER') THEN GRANT errand_confined TO CURRENT_USER; END IF;
    END $$";

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    key: Arc<MasterKey>,
    /// By hash, so that tenants with the same catalog hold one copy.
    imports: Cache<String, Arc<Import>>,
}

#[derive(Clone)]
pub struct TenantStore {
    store: Store,
    pub id: TenantId,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(options: PgConnectOptions, key: MasterKey) -> Result<Self> {
        let mut owner = schema::connect(&options).await?;
        schema::migrate(&mut owner).await?;
        let bypasses = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user";
        let must_confine: bool = sqlx::query_scalar(bypasses).fetch_one(&mut owner).await?;
        if must_confine {
            owner.execute(CONFINE).await.context("cannot set up a role that row-level security binds")?;
        }
        owner.close().await?;

        let pool = PgPoolOptions::new().max_connections(10).acquire_timeout(Duration::from_secs(4)).after_connect(
            move |connection, _| {
                Box::pin(async move {
                    if must_confine { connection.execute("SET ROLE errand_confined").await.map(drop) } else { Ok(()) }
                })
            },
        );
        let imports = Cache::builder().max_capacity(1000).time_to_idle(Duration::from_secs(3600)).build();
        Ok(Self { pool: pool.connect_lazy_with(options), key: key.into(), imports })
    }

    pub fn tenant(&self, id: &TenantId) -> TenantStore {
        TenantStore { store: self.clone(), id: id.clone() }
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// The server's key for a purpose. The first replica to ask has `generate` make it.
    pub async fn server_key(&self, purpose: &str, generate: fn() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let bound_to = ["the server's key for", purpose];
        sqlx::query("INSERT INTO server_keys (purpose, sealed) VALUES ($1, $2) ON CONFLICT DO NOTHING")
            .bind(purpose)
            .bind(self.key.seal(&bound_to, &generate()?)?)
            .execute(&self.pool)
            .await?;
        let sealed = sqlx::query_scalar("SELECT sealed FROM server_keys WHERE purpose = $1").bind(purpose);
        let sealed: Vec<u8> = sealed.fetch_one(&self.pool).await?;
        self.key.open(&bound_to, &sealed)
    }

    /// The change counter, and the tenants that have changed since it was `seen`, each with its latest change.
    pub async fn changes(&self, seen: i64) -> Result<(i64, Vec<(String, i64)>)> {
        let query = "SELECT value, oldest_binary, ARRAY(SELECT (tenant, counter) FROM changes WHERE counter > $1) FROM change_counter";
        let (counter, oldest_binary, changed) = sqlx::query_as(query).bind(seen).fetch_one(&self.pool).await?;
        schema::check_served(oldest_binary).map(|()| (counter, changed))
    }
}

impl TenantStore {
    async fn begin(&self) -> Result<Transaction<'static, Postgres>> {
        let mut transaction = self.store.pool.begin().await?;
        self.enter(&mut transaction).await.map(|()| transaction)
    }

    async fn enter(&self, transaction: &mut PgConnection) -> Result<()> {
        Ok(sqlx::query("SELECT set_config('errand.tenant', $1, true)")
            .bind(self.id.as_str())
            .execute(transaction)
            .await
            .map(drop)?)
    }

    /// Makes this a transaction that every replica will hear of. From here on, such transactions take turns.
    async fn announce(transaction: &mut PgConnection) -> Result<()> {
        let count = "WITH counted AS (UPDATE change_counter SET value = value + 1 RETURNING value)
                     INSERT INTO changes SELECT current_tenant(), value FROM counted
                     ON CONFLICT (tenant) DO UPDATE SET counter = excluded.counter";
        Ok(transaction.execute(count).await.map(drop)?)
    }

    /// No change is committed without its audit entry.
    async fn commit(&self, mut transaction: Transaction<'static, Postgres>, entry: Entry) -> Result<()> {
        audit::append(&mut transaction, &[NewEntry { tenant: self.id.clone(), entry, tallies: Default::default() }])
            .await?;
        Ok(transaction.commit().await?)
    }

    /// An audit entry with no change of its own.
    pub async fn record(&self, entry: Entry) -> Result<()> {
        self.commit(self.begin().await?, entry).await
    }

    /// One statement that no replica needs to hear of. Gives whether it touched a row.
    async fn execute(&self, statement: Query<'_, Postgres, PgArguments>) -> Result<bool> {
        let mut transaction = self.begin().await?;
        let touched = statement.execute(&mut *transaction).await?.rows_affected();
        Ok(transaction.commit().await.map(|()| touched > 0)?)
    }

    /// A change of one statement. Gives whether it touched a row.
    async fn change(&self, statement: Query<'_, Postgres, PgArguments>, entry: Entry) -> Result<bool> {
        let mut transaction = self.begin().await?;
        if statement.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        Self::announce(&mut transaction).await?;
        self.commit(transaction, entry).await.map(|()| true)
    }
}

/// Whether an error is the database's, rather than one of a value that it was given.
pub fn is_outage(error: &anyhow::Error) -> bool {
    let is_of_value = |code: &str| code.starts_with("22") || code.starts_with("54");
    let from_sql = error.chain().find_map(|cause| cause.downcast_ref::<sqlx::Error>());
    from_sql
        .is_some_and(|error| !error.as_database_error().and_then(|it| it.code()).is_some_and(|code| is_of_value(&code)))
}
