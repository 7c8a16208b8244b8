//! Users' grants to OAuth clients. Removing one is a change that every replica hears of.

use anyhow::Result;
use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{FromRow, Row};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{HeldKey, TenantStore, UserId};
use crate::{audit::Entry, auth::Tokens};

/// A user's consent to one client, or a service agent's token.
#[derive(Clone, Serialize, ToSchema, FromRow)]
#[schema(as = OAuthGrant)]
pub struct Grant {
    pub id: Uuid,
    #[sqlx(flatten)]
    pub user: UserId,
    pub client: String,
    /// As the client gives it.
    pub client_name: String,
    pub redirect_host: String,
    pub read_only: bool,
    /// When it last got a token, in Unix seconds.
    pub used_at: Option<i64>,
    pub expires_at: i64,
}

impl TenantStore {
    fn seal_family(&self, id: Uuid, family: &impl Serialize) -> Result<Vec<u8>> {
        self.store.key.seal_json(&["grant", self.id.as_str(), &id.to_string()], family)
    }

    /// `login` is the provider's tokens, which last as long as the grant.
    pub async fn add_grant(
        &self,
        grant: &Grant,
        family: &impl Serialize,
        login: Option<(&HeldKey, &Tokens)>,
        entry: Entry,
    ) -> Result<()> {
        let mut transaction = self.begin().await?;
        sqlx::query("INSERT INTO grants VALUES (current_tenant(), $1, $2, $3, $4, $5, $6, $7, $8, $9, $10)")
            .bind(grant.id)
            .bind(&grant.user.issuer)
            .bind(&grant.user.subject)
            .bind(&grant.client)
            .bind(&grant.client_name)
            .bind(&grant.redirect_host)
            .bind(grant.read_only)
            .bind(grant.used_at)
            .bind(grant.expires_at)
            .bind(self.seal_family(grant.id, family)?)
            .execute(&mut *transaction)
            .await?;
        if let Some((key, tokens)) = login {
            self.insert_held(key, tokens, Some(grant.id))?.execute(&mut *transaction).await?;
        }
        self.commit(transaction, entry).await
    }

    pub async fn grant(&self, id: Uuid) -> Result<Option<Grant>> {
        Ok(sqlx::query_as("SELECT * FROM grants WHERE id = $1")
            .persistent(false)
            .bind(id)
            .fetch_optional(&mut *self.begin().await?)
            .await?)
    }

    /// Lets `edit` change a grant that has not expired, while nobody else can. Its changes are saved if it succeeds.
    pub async fn edit_grant<F: Serialize + DeserializeOwned, T, E>(
        &self,
        id: Uuid,
        now: Timestamp,
        edit: impl FnOnce(&mut Grant, &mut F) -> Result<T, E>,
    ) -> Result<Option<(Grant, Result<T, E>)>> {
        let mut transaction = self.begin().await?;
        let select =
            sqlx::query("SELECT * FROM grants WHERE id = $1 AND expires_at > $2 FOR NO KEY UPDATE").persistent(false);
        let Some(row) = select.bind(id).bind(now.as_second()).fetch_optional(&mut *transaction).await? else {
            return Ok(None);
        };
        let mut grant = Grant::from_row(&row)?;
        let mut family =
            self.store.key.open_json(&["grant", self.id.as_str(), &id.to_string()], row.try_get("sealed")?)?;
        let result = edit(&mut grant, &mut family);
        if result.is_ok() {
            let update = sqlx::query("UPDATE grants SET used_at = $2, expires_at = $3, sealed = $4 WHERE id = $1");
            let update =
                update.bind(id).bind(grant.used_at).bind(grant.expires_at).bind(self.seal_family(id, &family)?);
            update.execute(&mut *transaction).await?;
            transaction.commit().await?;
        }
        Ok(Some((grant, result)))
    }

    /// Those in use, newest first.
    pub async fn grants(
        &self,
        subject: Option<&str>,
        now: Timestamp,
        before: Option<Uuid>,
        most: i64,
    ) -> Result<Vec<Grant>> {
        let query = sqlx::query_as(
            "SELECT * FROM grants WHERE ($1::text IS NULL OR subject = $1) AND used_at IS NOT NULL AND expires_at > $2 AND id < $3
             ORDER BY id DESC LIMIT $4",
        );
        let query = query.bind(subject).bind(now.as_second()).bind(before.unwrap_or(Uuid::max())).bind(most);
        Ok(query.persistent(false).fetch_all(&mut *self.begin().await?).await?)
    }

    pub async fn remove_grant(&self, id: Uuid, entry: Entry) -> Result<bool> {
        self.change(sqlx::query("DELETE FROM grants WHERE id = $1").bind(id), entry).await
    }

    pub async fn forget_expired(&self, now: Timestamp) -> Result<()> {
        let delete = "WITH gone AS (DELETE FROM permission_sets WHERE expires_at <= $1) DELETE FROM grants WHERE expires_at <= $1";
        self.execute(sqlx::query(delete).bind(now.as_second())).await?;
        self.forget_runs(now).await
    }
}
