//! Migrations, and which schemas this binary can serve.
//!
//! A migration that only adds leaves older binaries working, so replicas can be upgraded one at a time. One that they
//! could not serve raises `change_counter.oldest_binary` to its own number. No statement that is kept prepared
//! may select `*` from a table, since an added column would break it.

use anyhow::{Context, Result, ensure};
use sqlx::{Connection, PgConnection, migrate::Migrator, postgres::PgConnectOptions};

use super::Store;

/// The migrations use SQL-standard function bodies.
pub const OLDEST_POSTGRES: u32 = 14;

static MIGRATOR: Migrator = Migrator { ignore_missing: true, ..sqlx::migrate!() };

/// The number of this binary's last migration.
fn own() -> i64 {
    MIGRATOR.iter().map(|it| it.version).max().unwrap_or_default()
}

pub(super) fn check_served(oldest_binary: i64) -> Result<()> {
    ensure!(
        own() >= oldest_binary,
        "a newer Errand has migrated this database: it needs one that has migration {oldest_binary}, and this one ends \
         at {}. Upgrade Errand, or restore a backup from before the upgrade",
        own()
    );
    Ok(())
}

/// Gives Postgres's major version, and the number of the last migration that it has had.
async fn examine(connection: &mut PgConnection) -> Result<(u32, i64)> {
    let major = connection.server_version_num().unwrap_or_default() / 10_000;
    ensure!(major >= OLDEST_POSTGRES, "this is Postgres {major}, and Errand needs {OLDEST_POSTGRES} or later");
    let is_migrated = sqlx::query_scalar("SELECT to_regclass('change_counter') IS NOT NULL");
    if !is_migrated.fetch_one(&mut *connection).await? {
        return Ok((major, 0));
    }
    // As JSON, since the first schemas have no such column.
    let query = "SELECT (SELECT max(version) FROM _sqlx_migrations), (to_jsonb(c)->>'oldest_binary')::bigint FROM change_counter c";
    let (applied, oldest_binary): (i64, Option<i64>) = sqlx::query_as(query).fetch_one(connection).await?;
    check_served(oldest_binary.unwrap_or_default()).map(|()| (major, applied))
}

pub(super) async fn connect(options: &PgConnectOptions) -> Result<PgConnection> {
    let connecting = tokio::time::timeout(std::time::Duration::from_secs(10), PgConnection::connect_with(options));
    connecting.await.context("Postgres did not answer in time")?.context("cannot connect to Postgres")
}

/// Replicas that start at once take turns, under the migrator's advisory lock.
pub(super) async fn migrate(connection: &mut PgConnection) -> Result<()> {
    examine(connection).await?;
    MIGRATOR.run(connection).await.context("cannot migrate the database")
}

impl Store {
    /// Whether the database needs no migration, and its state in words. It is left as it is.
    pub async fn inspect(options: &PgConnectOptions) -> Result<(bool, String)> {
        let (major, applied) = examine(&mut connect(options).await?).await?;
        let next = if applied < own() { format!(". The next start migrates it to {}", own()) } else { String::new() };
        Ok((next.is_empty(), format!("Postgres {major}, at migration {applied}{next}")))
    }
}
