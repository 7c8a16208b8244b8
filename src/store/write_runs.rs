//! Runs that write: their claims, leases, receipts and what they leave behind.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{AssertSqlSafe, PgConnection, Postgres, Transaction};
use uuid::Uuid;

use super::{TenantStore, UserId};
use crate::run::Line;

/// A run whose replica has not been heard from for this long is lost.
pub const LEASE: Duration = Duration::from_secs(8);
/// How long a receipt is kept after its run's journal or outcome has gone.
const RECEIPTS_KEPT_SECONDS: i64 = 7 * 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, sqlx::Type, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum RunState {
    Running,
    Paused,
    Ended,
    /// Its replica died.
    Lost,
    /// While it was paused.
    Expired,
}

#[derive(Clone, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct WriteRun {
    pub id: Uuid,
    #[sqlx(flatten)]
    pub user: UserId,
    pub client: Option<String>,
    pub state: RunState,
    /// Its latest.
    pub approval: Option<Uuid>,
    #[serde(skip)]
    pub is_leased: bool,
    #[serde(skip)]
    pub is_unheard: bool,
    #[serde(skip)]
    pub claimed_until: i64,
}

/// A run, and the stretch of it that holds its lease.
#[derive(Clone, Copy)]
pub struct Lease {
    pub run: Uuid,
    pub owner: Uuid,
}

pub struct NewRun<'a> {
    pub lease: Lease,
    pub user: UserId,
    pub client: Option<&'a str>,
    pub claim: &'a str,
    pub is_repeat: bool,
}

/// How a stretch of a run ends.
pub struct Closing<'a, T> {
    pub lines: &'a [Line],
    /// Its journal or its outcome, until when it is kept.
    pub left: (&'a T, Timestamp),
    pub claimed_until: i64,
    pub is_heard: bool,
}

const COLUMNS: &str = "id, issuer, subject, client, state, approval, (leased_until > now()) IS TRUE AS is_leased, is_unheard, claimed_until";

/// Whoever finds that a run is lost or has expired makes it so, and its old owner can then record no further write.
async fn settle(connection: &mut PgConnection, which: &str, id: &str, now: Timestamp) -> Result<Option<WriteRun>> {
    let over = "(leased_until > now()) IS NOT TRUE AND (state = 'running' OR state = 'paused' AND sealed_until <= $2)";
    let update = format!(
        "UPDATE write_runs SET state = CASE state WHEN 'running' THEN 'lost' ELSE 'expired' END, sealed = NULL WHERE {which} AND {over}"
    );
    sqlx::query(AssertSqlSafe(update)).bind(id).bind(now.as_second()).execute(&mut *connection).await?;
    Ok(sqlx::query_as(AssertSqlSafe(format!("SELECT {COLUMNS} FROM write_runs WHERE {which}")))
        .bind(id)
        .fetch_optional(connection)
        .await?)
}

impl WriteRun {
    pub fn is_live(&self) -> bool {
        matches!(self.state, RunState::Running | RunState::Paused)
    }
}

impl TenantStore {
    /// Takes the claim, with the run's first lines, unless its holder `blocks` that. Gives the change counter and when
    /// the earlier holder's claim would have ended, or else the holder.
    pub async fn claim(
        &self,
        new: &NewRun<'_>,
        lines: &[Line],
        (now, until): (Timestamp, Timestamp),
        blocks: impl FnOnce(&WriteRun) -> bool,
    ) -> Result<Result<(i64, i64), WriteRun>> {
        let mut transaction = self.begin().await?;
        sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))")
            .bind(new.claim)
            .execute(&mut *transaction)
            .await?;
        let mut inherited = 0;
        if let Some(holder) = settle(&mut transaction, "claim = $1", new.claim, now).await? {
            if blocks(&holder) {
                return Ok(transaction.commit().await.map(|()| Err(holder))?);
            }
            inherited = holder.claimed_until;
            sqlx::query("UPDATE write_runs SET claim = NULL WHERE id = $1")
                .bind(holder.id)
                .execute(&mut *transaction)
                .await?;
        }
        let insert = sqlx::query_scalar(
            "INSERT INTO write_runs VALUES (current_tenant(), $1, $2, $3, $4, $5, 'running', $6, clock_timestamp() + $7, $8, $9, NULL, NULL, $10)
             RETURNING (SELECT value FROM change_counter)",
        );
        let insert =
            insert.bind(new.lease.run).bind(&new.user.issuer).bind(&new.user.subject).bind(new.client).bind(new.claim);
        let insert =
            insert.bind(new.lease.owner).bind(LEASE).bind(new.is_repeat).bind(until.as_second()).bind(now.as_second());
        let counter = insert.fetch_one(&mut *transaction).await?;
        self.save_lines(&mut transaction, new.lease.run, lines).await?;
        Ok(transaction.commit().await.map(|()| Ok((counter, inherited)))?)
    }

    /// Saves lines and extends the lease, and gives the change counter, or `None` if the lease is lost. With
    /// `is_sending`, a run that was resumed can no longer fall back to its pause.
    pub async fn extend(
        &self,
        lease: Lease,
        lines: &[Line],
        claimed_until: Timestamp,
        is_sending: bool,
    ) -> Result<Option<i64>> {
        let mut transaction = self.begin().await?;
        let update = sqlx::query_scalar(
            "UPDATE write_runs SET leased_until = clock_timestamp() + $3, claimed_until = $4,
                 state = CASE WHEN $5 THEN 'running' ELSE state END, sealed = CASE WHEN $5 THEN NULL ELSE sealed END
             WHERE id = $1 AND owner = $2 AND state IN ('running', 'paused') RETURNING (SELECT value FROM change_counter)",
        );
        let update =
            update.bind(lease.run).bind(lease.owner).bind(LEASE).bind(claimed_until.as_second()).bind(is_sending);
        let Some(counter) = update.fetch_optional(&mut *transaction).await? else { return Ok(None) };
        self.save_lines(&mut transaction, lease.run, lines).await?;
        Ok(transaction.commit().await.map(|()| Some(counter))?)
    }

    async fn save_lines(&self, connection: &mut PgConnection, run: Uuid, lines: &[Line]) -> Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        let seal = |line: &Line| {
            self.store.key.seal(&["write", self.id.as_str(), &run.to_string()], line.arguments.as_bytes())
        };
        sqlx::query(
            "INSERT INTO writes SELECT current_tenant(), $1, * FROM unnest($2::int[], $3::text[], $4::text[], $5::int[], $6::bytea[])
             ON CONFLICT (tenant, run, number) DO UPDATE SET fate = excluded.fate, status = excluded.status",
        )
        .bind(run)
        .bind(lines.iter().map(|it| it.number.cast_signed()).collect::<Vec<_>>())
        .bind(lines.iter().map(|it| it.function.as_str()).collect::<Vec<_>>())
        .bind(lines.iter().map(|it| serde_json::json!(it.fate).as_str().map(str::to_owned)).collect::<Vec<_>>())
        .bind(lines.iter().map(|it| it.status.map(i32::from)).collect::<Vec<_>>())
        .bind(lines.iter().map(seal).collect::<Result<Vec<_>>>()?)
        .execute(connection)
        .await?;
        Ok(())
    }

    /// Ends the lease, with the run paused for `approval` or else ended. Gives the transaction, which is still to be
    /// committed, or `None` if the lease was lost. A run that was taken for lost can still end.
    pub(super) async fn close_run<T: Serialize>(
        &self,
        lease: Lease,
        closing: &Closing<'_, T>,
        approval: Option<Uuid>,
    ) -> Result<Option<Transaction<'static, Postgres>>> {
        let (left, until) = closing.left;
        let sealed = self.store.key.seal_json(&["run", self.id.as_str(), &lease.run.to_string()], left)?;
        let mut transaction = self.begin().await?;
        let update = sqlx::query(
            "UPDATE write_runs SET state = CASE WHEN $3::uuid IS NULL THEN 'ended' ELSE 'paused' END, approval = coalesce($3, approval), owner = NULL,
                 leased_until = NULL, sealed = $4, sealed_until = $5, claimed_until = $6, is_unheard = is_unheard AND NOT $7
             WHERE id = $1 AND owner = $2 AND ($3 IS NULL OR state IN ('running', 'paused'))",
        );
        let update = update.bind(lease.run).bind(lease.owner).bind(approval).bind(sealed).bind(until.as_second());
        if update.bind(closing.claimed_until).bind(closing.is_heard).execute(&mut *transaction).await?.rows_affected()
            == 0
        {
            return Ok(None);
        }
        self.save_lines(&mut transaction, lease.run, closing.lines).await.map(|()| Some(transaction))
    }

    pub async fn end_run<T: Serialize>(&self, lease: Lease, closing: &Closing<'_, T>) -> Result<()> {
        let Some(transaction) = self.close_run(lease, closing, None).await? else { return Ok(()) };
        Ok(transaction.commit().await?)
    }

    /// Gives whether the run was paused for this approval, and nobody else is resuming it.
    pub async fn take_lease(&self, lease: Lease, approval: Uuid) -> Result<bool> {
        let update = sqlx::query(
            "UPDATE write_runs SET owner = $2, leased_until = now() + $3
             WHERE id = $1 AND state = 'paused' AND approval = $4 AND (leased_until > now()) IS NOT TRUE",
        );
        self.execute(update.bind(lease.run).bind(lease.owner).bind(LEASE).bind(approval)).await
    }

    /// Gives whether the run is paused again just as it was, which it is if no write has been recorded since.
    pub async fn give_back_lease(&self, lease: Lease) -> Result<bool> {
        let update = sqlx::query(
            "UPDATE write_runs SET owner = NULL, leased_until = NULL WHERE id = $1 AND owner = $2 AND state = 'paused'",
        );
        self.execute(update.bind(lease.run).bind(lease.owner)).await
    }

    pub async fn note_heard(&self, run: Uuid) -> Result<()> {
        self.execute(sqlx::query("UPDATE write_runs SET is_unheard = false WHERE id = $1").bind(run)).await.map(drop)
    }

    pub async fn write_run(&self, id: Uuid, now: Timestamp) -> Result<Option<WriteRun>> {
        let mut transaction = self.begin().await?;
        let run = settle(&mut transaction, "id = $1::uuid", &id.to_string(), now).await?;
        Ok(transaction.commit().await.map(|()| run)?)
    }

    pub async fn claim_holder(&self, claim: &str, now: Timestamp) -> Result<Option<WriteRun>> {
        let mut transaction = self.begin().await?;
        let run = settle(&mut transaction, "claim = $1", claim, now).await?;
        Ok(transaction.commit().await.map(|()| run)?)
    }

    /// Newest first.
    pub async fn write_runs(&self, before: Option<Uuid>, most: i64, now: Timestamp) -> Result<Vec<WriteRun>> {
        let mut transaction = self.begin().await?;
        let select = format!("SELECT {COLUMNS} FROM write_runs WHERE id < $1 ORDER BY id DESC LIMIT $2");
        let mut runs: Vec<WriteRun> = sqlx::query_as(AssertSqlSafe(select))
            .bind(before.unwrap_or(Uuid::max()))
            .bind(most)
            .fetch_all(&mut *transaction)
            .await?;
        for run in runs.iter_mut().filter(|it| !it.is_leased && it.is_live()) {
            settle(&mut transaction, "id = $1::uuid", &run.id.to_string(), now)
                .await?
                .into_iter()
                .for_each(|settled| *run = settled);
        }
        Ok(transaction.commit().await.map(|()| runs)?)
    }

    /// A run's journal or outcome, if it is in that state and still has one.
    pub async fn left_by<T: DeserializeOwned>(&self, run: Uuid, state: RunState, now: Timestamp) -> Result<Option<T>> {
        let query = sqlx::query_scalar(
            "SELECT sealed FROM write_runs WHERE id = $1 AND state = $2 AND sealed_until > $3 AND sealed IS NOT NULL",
        );
        let sealed: Option<Vec<u8>> =
            query.bind(run).bind(state).bind(now.as_second()).fetch_optional(&mut *self.begin().await?).await?;
        sealed.map(|it| self.store.key.open_json(&["run", self.id.as_str(), &run.to_string()], &it)).transpose()
    }

    pub async fn lines(&self, run: Uuid) -> Result<Vec<Line>> {
        type Row = (i32, String, String, Option<i32>, Vec<u8>);
        let query =
            sqlx::query_as("SELECT number, function, fate, status, sealed FROM writes WHERE run = $1 ORDER BY number");
        let line = |(number, function, fate, status, sealed): Row| {
            let arguments =
                String::from_utf8(self.store.key.open(&["write", self.id.as_str(), &run.to_string()], &sealed)?)?;
            Ok(Line {
                number: number.cast_unsigned(),
                function,
                arguments,
                fate: serde_json::from_value(fate.into())?,
                status: status.map(|it| it as u16),
            })
        };
        query.bind(run).fetch_all(&mut *self.begin().await?).await?.into_iter().map(line).collect()
    }

    pub(super) async fn forget_runs(&self, now: Timestamp) -> Result<()> {
        let forget = sqlx::query(
            "WITH gone AS (DELETE FROM write_runs WHERE sealed_until <= $2)
             UPDATE write_runs SET sealed = NULL WHERE sealed IS NOT NULL AND sealed_until <= $1 AND sealed_until > $2",
        );
        self.execute(forget.bind(now.as_second()).bind(now.as_second() - RECEIPTS_KEPT_SECONDS)).await.map(drop)
    }
}
