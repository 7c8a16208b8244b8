//! Short-lived state that belongs to no tenant. A ticket is found by a list of texts, one of them a secret, and only
//! their hash is kept.

use anyhow::Result;
use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use super::Store;
use crate::text::hash_of;

impl Store {
    /// Changes nothing if there is such a ticket already.
    pub async fn add_ticket(&self, key: &[&str], value: &impl Serialize, expires: Timestamp) -> Result<()> {
        let hash = hash_of(key);
        let insert = sqlx::query("INSERT INTO tickets VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        let insert = insert.bind(&hash).bind(self.key.seal_json(&["ticket", &hash], value)?).bind(expires.as_second());
        Ok(insert.execute(&self.pool).await.map(drop)?)
    }

    pub async fn ticket<T: DeserializeOwned>(&self, key: &[&str], now: Timestamp) -> Result<Option<T>> {
        self.find_ticket("SELECT sealed FROM tickets WHERE hash = $1 AND expires_at > $2", key, now).await
    }

    /// Of several who ask, one gets it.
    pub async fn take_ticket<T: DeserializeOwned>(&self, key: &[&str], now: Timestamp) -> Result<Option<T>> {
        self.find_ticket("DELETE FROM tickets WHERE hash = $1 AND expires_at > $2 RETURNING sealed", key, now).await
    }

    async fn find_ticket<T: DeserializeOwned>(
        &self,
        query: &'static str,
        key: &[&str],
        now: Timestamp,
    ) -> Result<Option<T>> {
        let hash = hash_of(key);
        let sealed: Option<Vec<u8>> =
            sqlx::query_scalar(query).bind(&hash).bind(now.as_second()).fetch_optional(&self.pool).await?;
        sealed.map(|sealed| self.key.open_json(&["ticket", &hash], &sealed)).transpose()
    }

    pub async fn forget_expired(&self, now: Timestamp) -> Result<()> {
        let delete = "WITH gone AS (DELETE FROM tickets WHERE expires_at <= $1) DELETE FROM oauth_clients WHERE expires_at <= $1";
        Ok(sqlx::query(delete).bind(now.as_second()).execute(&self.pool).await.map(drop)?)
    }
}
