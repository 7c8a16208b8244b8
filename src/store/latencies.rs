//! Functions' measured latencies, which replicas add to and which outlast them.

use std::collections::HashMap;

use anyhow::Result;

use super::TenantStore;
use crate::describe::latency::{Counts, History};

impl TenantStore {
    /// Adds these measurements, and gives every figure that there is to show.
    pub async fn exchange_latencies(&self, measured: &HashMap<String, Counts>) -> Result<HashMap<String, u32>> {
        let mut transaction = self.begin().await?;
        // In order, so that two replicas cannot deadlock.
        for (function, counts) in measured.iter().collect::<std::collections::BTreeMap<_, _>>() {
            let locked = sqlx::query_as(
                "INSERT INTO latencies (tenant, function, counts) VALUES (current_tenant(), $1, $2)
                 ON CONFLICT (tenant, function) DO UPDATE SET function = $1 RETURNING counts, shown_ms",
            );
            let (stored, shown_ms): (Counts, Option<i32>) =
                locked.bind(function).bind(Counts::default()).fetch_one(&mut *transaction).await?;
            let mut history = History { counts: stored, shown_ms: shown_ms.map(i32::unsigned_abs) };
            history.add(counts);
            let update = sqlx::query("UPDATE latencies SET counts = $2, shown_ms = $3 WHERE function = $1");
            update
                .bind(function)
                .bind(history.counts)
                .bind(history.shown_ms.map(u32::cast_signed))
                .execute(&mut *transaction)
                .await?;
        }
        let shown = sqlx::query_as("SELECT function, shown_ms FROM latencies WHERE shown_ms IS NOT NULL");
        let shown: Vec<(String, i32)> = shown.fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(shown.into_iter().map(|(function, ms)| (function, ms.unsigned_abs())).collect())
    }
}
