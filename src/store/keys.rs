//! API keys. Only their hashes are kept.

use anyhow::Result;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Store, TenantStore};
use crate::{audit::Entry, tenant::TenantId, text::sha256_hex};

#[derive(Clone, Serialize, ToSchema, sqlx::FromRow)]
pub struct ApiKey {
    pub id: Uuid,
    pub name: String,
    pub read_only: bool,
}

/// Whose a key is.
pub struct KeyOwner {
    pub key: ApiKey,
    pub tenant: TenantId,
    pub is_suspended: bool,
}

impl Store {
    pub async fn key_owner(&self, secret: &str) -> Result<Option<KeyOwner>> {
        let query = "SELECT k.id, name, read_only, tenant, suspended FROM api_keys k JOIN tenants t ON t.id = tenant WHERE hash = $1";
        let row: Option<(_, _, _, String, _)> =
            sqlx::query_as(query).bind(sha256_hex(secret.as_bytes())).fetch_optional(&self.pool).await?;
        let owner = |(id, name, read_only, tenant, is_suspended)| {
            Ok(KeyOwner { key: ApiKey { id, name, read_only }, tenant: TenantId::stored(tenant)?, is_suspended })
        };
        row.map(owner).transpose()
    }
}

impl TenantStore {
    pub async fn keys(&self, after: Option<Uuid>, most: i64) -> Result<Vec<ApiKey>> {
        let query = sqlx::query_as("SELECT id, name, read_only FROM api_keys WHERE id > $1 ORDER BY id LIMIT $2");
        Ok(query.bind(after.unwrap_or_default()).bind(most).fetch_all(&mut *self.begin().await?).await?)
    }

    /// Gives whether the tenant exists.
    pub async fn add_key(&self, key: &ApiKey, secret: &str, entry: Entry) -> Result<bool> {
        let insert = sqlx::query("INSERT INTO api_keys SELECT id, $1, $2, $3, $4 FROM tenants");
        self.change(insert.bind(key.id).bind(&key.name).bind(sha256_hex(secret.as_bytes())).bind(key.read_only), entry)
            .await
    }

    pub async fn remove_key(&self, id: Uuid, entry: Entry) -> Result<bool> {
        self.change(sqlx::query("DELETE FROM api_keys WHERE id = $1").bind(id), entry).await
    }
}
