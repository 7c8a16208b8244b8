//! Saves and loads a tenant's definition, one atomic revision at a time.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, anyhow};
use secrecy::ExposeSecret;
use sqlx::{PgConnection, types::Json};

use super::TenantStore;
use crate::{
    auth::IssuerSpec,
    document::At,
    source::{Import, Secrets},
    tenant::Definition,
    text::sha256_hex,
};

pub struct Stored {
    pub number: i64,
    /// The change counter at that moment.
    pub as_of: i64,
    pub definition: Definition,
}

impl TenantStore {
    /// Makes the definition the tenant's current revision, and gives its number. Saving the same again adds none.
    pub async fn save(&self, definition: &Definition, author: &str) -> Result<i64> {
        let spec = serde_json::to_string(&definition.spec)?;
        let bodies = definition.imports.iter().map(|(source, import)| Ok((source, serde_json::to_vec(import)?)));
        let bodies: Vec<_> = bodies.collect::<Result<_>>()?;
        let hashes: BTreeMap<_, _> = bodies.iter().map(|(source, body)| (*source, sha256_hex(body))).collect();

        let mut transaction = self.begin_change().await?;
        let unchanged =
            "SELECT number FROM revisions JOIN tenants ON revision = number WHERE spec::text = $1 AND catalogs = $2";
        let number = match sqlx::query_scalar(unchanged)
            .bind(&spec)
            .bind(Json(&hashes))
            .fetch_optional(&mut *transaction)
            .await?
        {
            Some(number) => number,
            None => {
                sqlx::query_scalar(
                    "WITH tenant AS (
                         INSERT INTO tenants (id, revision) VALUES (current_tenant(), 1)
                         ON CONFLICT (id) DO UPDATE SET revision = tenants.revision + 1 RETURNING id, revision)
                     INSERT INTO revisions (tenant, number, spec, catalogs, author)
                     SELECT id, revision, $1::json, $2, $3 FROM tenant RETURNING number",
                )
                .bind(&spec)
                .bind(Json(&hashes))
                .bind(author)
                .fetch_one(&mut *transaction)
                .await?
            }
        };
        for (source, body) in &bodies {
            let insert = sqlx::query("INSERT INTO catalogs VALUES (current_tenant(), $1, $2) ON CONFLICT DO NOTHING");
            insert.bind(&hashes[source]).bind(body).execute(&mut *transaction).await?;
        }
        for (name, secret) in &definition.secrets {
            sqlx::query(
                "INSERT INTO secrets (tenant, name, sealed) VALUES (current_tenant(), $1, $2)
                 ON CONFLICT (tenant, name) DO UPDATE SET sealed = excluded.sealed, updated_at = now()",
            )
            .bind(name)
            .bind(self.store.key.seal(&["secret", self.id.as_str(), name], secret.expose_secret().as_bytes())?)
            .execute(&mut *transaction)
            .await?;
        }
        claim_audiences(&mut transaction, &definition.spec.issuers).await?;
        transaction.commit().await?;
        Ok(number)
    }

    /// The current revision, if the tenant exists.
    pub async fn load(&self) -> Result<Option<Stored>> {
        let mut transaction = self.begin().await?;
        // One statement, so that the revision and the secrets are of one moment.
        let current = sqlx::query_as(
            "SELECT number, (SELECT value FROM change_counter), spec::text, catalogs,
                    ARRAY(SELECT name FROM secrets ORDER BY name), ARRAY(SELECT sealed FROM secrets ORDER BY name)
             FROM revisions JOIN tenants ON revision = number",
        );
        type Row = (i64, i64, String, Json<BTreeMap<String, String>>, Vec<String>, Vec<Vec<u8>>);
        let row: Option<Row> = current.fetch_optional(&mut *transaction).await?;
        let Some((number, as_of, spec, Json(hashes), names, sealed)) = row else { return Ok(None) };

        let mut secrets = Secrets::new();
        for (name, sealed) in names.into_iter().zip(sealed) {
            let plain = self.store.key.open(&["secret", self.id.as_str(), &name], &sealed)?;
            secrets.insert(name, String::from_utf8(plain)?.into());
        }
        let mut imports = BTreeMap::new();
        for (source, hash) in hashes {
            let import = self.store.imports.try_get_with_by_ref(&hash, catalog(&mut transaction, &hash)).await;
            imports.insert(source, import.map_err(|error| anyhow!("cannot load a catalog: {error:#}"))?);
        }
        Ok(Some(Stored {
            number,
            as_of,
            definition: Definition { spec: serde_json::from_str(&spec)?, imports, secrets },
        }))
    }
}

async fn catalog(connection: &mut PgConnection, hash: &str) -> Result<Arc<Import>> {
    let body: Vec<u8> =
        sqlx::query_scalar("SELECT body FROM catalogs WHERE hash = $1").bind(hash).fetch_one(connection).await?;
    tokio::task::spawn_blocking(move || {
        // Each level of a schema is several levels of JSON here. Its own depth was bounded when it was read.
        let mut reader = serde_json::Deserializer::from_slice(&body);
        reader.disable_recursion_limit();
        Ok(serde::Deserialize::deserialize(&mut reader)?)
    })
    .await?
}

/// Tenants may share an issuer and audience only if one claim, with a value for each, tells their tokens apart.
async fn claim_audiences(connection: &mut PgConnection, issuers: &[IssuerSpec]) -> Result<()> {
    sqlx::query("DELETE FROM audiences").execute(&mut *connection).await?;
    for (number, spec) in issuers.iter().enumerate() {
        let claim = spec.tenant_claim.as_ref();
        let inserted = sqlx::query(
            "INSERT INTO audiences SELECT current_tenant(), $1, $2, $3, $4 WHERE NOT EXISTS (
                 SELECT FROM audiences WHERE issuer = $1 AND audience = $2 AND tenant <> current_tenant()
                 AND (claim_name = $3 AND claim_value <> $4) IS NOT TRUE)",
        )
        .bind(&spec.issuer)
        .bind(&spec.audience)
        .bind(claim.map(|it| &it.name))
        .bind(claim.map(|it| &it.value))
        .execute(&mut *connection)
        .await?;
        if inserted.rows_affected() == 0 {
            let problem = "another tenant accepts the same tokens. Give each its own audience, or the same `tenant_claim` name with its own value";
            return Err(anyhow!(problem)).at(format_args!("issuers[{number}]"));
        }
    }
    Ok(())
}
