//! The OAuth clients that have registered themselves.

use anyhow::Result;
use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::types::Json;

use super::Store;

impl Store {
    pub async fn add_client(&self, id: &str, metadata: &impl Serialize, expires: Timestamp) -> Result<()> {
        let insert = sqlx::query("INSERT INTO oauth_clients VALUES ($1, $2::json, $3)");
        insert.bind(id).bind(serde_json::to_string(metadata)?).bind(expires.as_second()).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn client<T: DeserializeOwned + Send + Unpin + 'static>(
        &self,
        id: &str,
        now: Timestamp,
    ) -> Result<Option<T>> {
        let query = sqlx::query_scalar("SELECT metadata FROM oauth_clients WHERE id = $1 AND expires_at > $2");
        let found: Option<Json<T>> = query.bind(id).bind(now.as_second()).fetch_optional(&self.pool).await?;
        Ok(found.map(|json| json.0))
    }

    pub async fn keep_client(&self, id: &str, until: Timestamp) -> Result<()> {
        let update = sqlx::query("UPDATE oauth_clients SET expires_at = $2 WHERE id = $1");
        Ok(update.bind(id).bind(until.as_second()).execute(&self.pool).await.map(drop)?)
    }
}
