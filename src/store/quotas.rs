//! The counts behind the quotas that replicas share.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use uuid::Uuid;

use super::Store;
use crate::run::{Totals, Use};

const PATIENCE: Duration = Duration::from_secs(3);

impl Store {
    /// Adds to the counts, and notes that this replica is alive. A report whose answer is lost counts twice.
    pub async fn report_use(&self, replica: Uuid, uses: Vec<Use>) -> Result<Totals> {
        let query = sqlx::query_as(
            "WITH alive AS (INSERT INTO replicas VALUES ($1, now()) ON CONFLICT (id) DO UPDATE SET seen_at = now()),
             added AS (
                 INSERT INTO quota_use AS q SELECT * FROM unnest($2::bigint[], $3::text[], $4::bigint[])
                 ON CONFLICT (minute, key) DO UPDATE SET used = q.used + excluded.used RETURNING key, used)
             SELECT (SELECT count(*) + 1 FROM replicas WHERE id <> $1 AND seen_at > now() - interval '1 minute'),
                    ARRAY(SELECT used FROM added ORDER BY key COLLATE \"C\")",
        );
        let (minutes, keys, more): (Vec<_>, Vec<_>, Vec<_>) =
            uses.iter().map(|it| (it.minute, &*it.key, it.more)).collect();
        let query = query.bind(replica).bind(minutes).bind(keys).bind(more);
        Ok(tokio::time::timeout(PATIENCE, query.fetch_one(&self.pool)).await??)
    }

    pub async fn forget_use_before(&self, time: Timestamp) -> Result<()> {
        let delete = sqlx::query(
            "WITH gone AS (DELETE FROM replicas WHERE seen_at < now() - interval '1 hour')
             DELETE FROM quota_use WHERE minute < $1 - 1",
        );
        Ok(delete.bind(time.as_second() / 60).execute(&self.pool).await.map(drop)?)
    }
}
