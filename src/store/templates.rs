//! Which revision of its template each tenant has. A tenant's change and a template's release are each checked against
//! the other beforehand, so both confirm, once it is their turn, that the other has not moved.

use anyhow::Result;
use sqlx::PgConnection;

use super::{Store, TenantStore};
use crate::{audit::Entry, tenant::TenantId};

/// One revision of a template.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pin {
    pub template: TenantId,
    pub revision: i64,
}

#[derive(sqlx::FromRow)]
pub struct TemplateUser {
    pub tenant: String,
    /// The template's.
    pub revision: i64,
    pub tenant_revision: i64,
    pub spec: String,
}

pub struct Release {
    /// Every tenant of the template, as it was checked.
    pub checked: Vec<TemplateUser>,
    /// With the template itself among them, new tenants get it too.
    pub moved: Vec<String>,
}

const PIN: &str = "SELECT revision FROM template_users WHERE template = $1 AND tenant IN (current_tenant(), $1) ORDER BY tenant = $1 LIMIT 1";

async fn users(connection: &mut PgConnection) -> Result<Vec<TemplateUser>> {
    let query = "SELECT * FROM template_users WHERE template = current_tenant() AND tenant <> template ORDER BY tenant";
    Ok(sqlx::query_as(query).persistent(false).fetch_all(connection).await?)
}

/// Gives false if the tenant is no longer due the revision that it was checked against.
pub(super) async fn pin(
    connection: &mut PgConnection,
    pin: Option<&Pin>,
    tenant_revision: i64,
    spec: &str,
) -> Result<bool> {
    let Some(Pin { template, revision }) = pin else {
        let delete = sqlx::query("DELETE FROM template_users WHERE tenant = current_tenant() AND tenant <> template");
        return Ok(delete.execute(connection).await.map(|_| true)?);
    };
    let due: Option<i64> = sqlx::query_scalar(PIN).bind(template.as_str()).fetch_optional(&mut *connection).await?;
    if due != Some(*revision) {
        return Ok(false);
    }
    let upsert = sqlx::query(
        "INSERT INTO template_users VALUES (current_tenant(), $1, $2, $3, $4)
         ON CONFLICT (tenant) DO UPDATE SET (template, revision, tenant_revision, spec) = ($1, $2, $3, $4)",
    );
    Ok(upsert
        .bind(template.as_str())
        .bind(revision)
        .bind(tenant_revision)
        .bind(spec)
        .execute(connection)
        .await
        .map(|_| true)?)
}

/// Gives false if the template's tenants are no longer those that were checked.
pub(super) async fn release(connection: &mut PgConnection, release: &Release, revision: i64) -> Result<bool> {
    let mark = |user: &TemplateUser| (user.tenant.clone(), user.revision, user.tenant_revision);
    if !users(connection).await?.iter().map(mark).eq(release.checked.iter().map(mark)) {
        return Ok(false);
    }
    let update = sqlx::query(
        "WITH first AS (INSERT INTO template_users VALUES (current_tenant(), current_tenant(), $1, 0, '') ON CONFLICT DO NOTHING)
         UPDATE template_users SET revision = $1 WHERE template = current_tenant() AND tenant = ANY($2)",
    );
    Ok(update.bind(revision).bind(&release.moved).execute(connection).await.map(|_| true)?)
}

impl Store {
    pub async fn templates(&self) -> Result<Vec<TenantId>> {
        let query = sqlx::query_scalar("SELECT template FROM template_users WHERE tenant = template ORDER BY 1");
        query.fetch_all(&self.pool).await?.into_iter().map(TenantId::stored).collect()
    }
}

impl TenantStore {
    /// The revision that this tenant has of a template, or else would get. `None` if there is no such template.
    pub async fn pin(&self, template: TenantId) -> Result<Option<Pin>> {
        let revision =
            sqlx::query_scalar(PIN).bind(template.as_str()).fetch_optional(&mut *self.begin().await?).await?;
        Ok(revision.map(|revision| Pin { template, revision }))
    }

    pub async fn template_users(&self) -> Result<Vec<TemplateUser>> {
        users(&mut *self.begin().await?).await
    }

    /// Moves tenants to a revision that is already saved.
    pub async fn release(&self, plan: &Release, revision: i64, entry: Entry) -> Result<bool> {
        let mut transaction = self.begin().await?;
        Self::announce(&mut transaction).await?;
        if !release(&mut transaction, plan, revision).await? {
            return Ok(false);
        }
        self.commit(transaction, entry).await.map(|()| true)
    }
}
