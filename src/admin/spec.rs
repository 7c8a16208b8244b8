//! Reading and changing a tenant's spec, whole or in parts, with its secrets and its history.

use std::collections::BTreeMap;

use axum::{Json, response::Response};
use indexmap::IndexMap;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::http::{Acting, Answer, Body, DryRun, Page, Paging, Path, Query, tagged};
use crate::{
    auth::{ClientSpec, IssuerSpec, LoginSpec},
    describe::Texts,
    ops::{self, Draft, Error, Manner, Report, TenantOps},
    policy::{MembersSpec, RoleSpec},
    source::{Secrets, SourceSpec},
    store::RevisionSummary,
    tenant::{ApprovalsSpec, AuditSpec, TenantSpec},
};

type Named = Path<(String, String)>;

async fn change(
    tenant: TenantOps,
    action: &str,
    DryRun { dry_run }: DryRun,
    edit: impl Fn(&mut Draft) -> ops::Result<()>,
) -> Answer<Report> {
    Ok(tenant.change(action, Manner { dry_run, ..Manner::default() }, edit).await?)
}

pub async fn part<T: Serialize>(tenant: TenantOps, of: impl FnOnce(TenantSpec) -> ops::Result<T>) -> Answer<Response> {
    let current = tenant.current().await?;
    Ok(tagged(current.number, of(current.definition.spec)?))
}

/// A whole tenant, as `errand apply` sends it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Apply {
    spec: TenantSpec,
    /// Values for the spec's `{ "secret": NAME }`. Those that are stored may be left out.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, String>, required = false)]
    secrets: Secrets,
    /// By source, an OpenAPI document to import in place of fetching its `openapi`.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, Object>, required = false)]
    documents: BTreeMap<String, Value>,
    /// Patterns for the sources to fetch again.
    #[serde(default)]
    refresh: Vec<String>,
}

/// Get a tenant's spec. Secrets appear by name.
#[utoipa::path(get, path = "/tenants/{tenant}", responses((status = OK, body = TenantSpec)))]
pub async fn get_tenant(Acting(tenant): Acting) -> Answer<Response> {
    part(tenant, Ok).await
}

/// Replace a tenant's spec. With an operator's key, this also creates a tenant.
#[utoipa::path(put, path = "/tenants/{tenant}", params(DryRun), request_body = Apply, responses((status = OK, body = Report)))]
pub async fn put_tenant(
    Acting(tenant): Acting,
    Query(DryRun { dry_run }, _): Query<DryRun>,
    Body(new): Body<Apply>,
) -> Answer<Report> {
    apply(tenant, Manner { dry_run, ..Manner::default() }, new).await
}

pub async fn apply(owner: TenantOps, manner: Manner<'_>, apply: Apply) -> Answer<Report> {
    let edit = |draft: &mut Draft| {
        let Apply { spec, secrets, documents, refresh } = &apply;
        *draft = Draft {
            spec: spec.clone(),
            secrets: secrets.clone(),
            documents: documents.clone(),
            refresh: refresh.clone(),
            ..Draft::default()
        };
        Ok(())
    };
    Ok(owner.change("apply", Manner { may_create: true, ..manner }, edit).await?)
}

/// GET and PUT for one key of the spec.
macro_rules! section {
    ($get:ident, $put:ident, $path:literal, $key:ident: $($kind:tt)+) => {
        #[utoipa::path(get, path = $path, responses((status = OK, body = $($kind)+)))]
        pub async fn $get(Acting(tenant): Acting) -> Answer<Response> {
            part(tenant, |spec| Ok(spec.$key)).await
        }

        #[utoipa::path(put, path = $path, params(DryRun), request_body = $($kind)+, responses((status = OK, body = Report)))]
        pub async fn $put(Acting(tenant): Acting, Query(manner, _): Query<DryRun>, Body(new): Body<$($kind)+>) -> Answer<Report> {
            change(tenant, concat!("set ", stringify!($key)), manner, |draft| {
                draft.spec.$key.clone_from(&new);
                Ok(())
            })
            .await
        }
    };
}

section!(get_issuers, put_issuers, "/tenants/{tenant}/issuers", issuers: Vec<IssuerSpec>);
section!(get_login, put_login, "/tenants/{tenant}/login", login: Option<LoginSpec>);
section!(get_clients, put_clients, "/tenants/{tenant}/clients", clients: IndexMap<String, ClientSpec>);
section!(get_allowed_clients, put_allowed_clients, "/tenants/{tenant}/allowed-clients", allowed_clients: Option<Vec<String>>);
section!(get_approval_settings, put_approval_settings, "/tenants/{tenant}/approval-settings", approvals: ApprovalsSpec);
section!(get_sources, put_sources, "/tenants/{tenant}/sources", sources: IndexMap<String, SourceSpec>);
section!(get_roles, put_roles, "/tenants/{tenant}/roles", roles: IndexMap<String, RoleSpec>);
section!(get_deny, put_deny, "/tenants/{tenant}/deny", deny: Vec<String>);
section!(get_texts, put_texts, "/tenants/{tenant}/texts", texts: Texts);
section!(get_limits, put_limits, "/tenants/{tenant}/limits", limits: BTreeMap<String, u64>);
section!(get_audit_settings, put_audit_settings, "/tenants/{tenant}/audit-settings", audit: AuditSpec);

/// GET, PUT and DELETE for one named item of a key.
macro_rules! item {
    ($get:ident, $put:ident, $delete:ident, $path:literal, $what:literal, $key:ident: $kind:ident) => {
        #[utoipa::path(get, path = $path, responses((status = OK, body = $kind)))]
        pub async fn $get(Acting(tenant): Acting, Path((_, name)): Named) -> Answer<Response> {
            part(tenant, |mut spec| spec.$key.swap_remove(&name).ok_or(Error::NotFound($what))).await
        }

        #[utoipa::path(put, path = $path, params(DryRun), request_body = $kind, responses((status = OK, body = Report)))]
        pub async fn $put(Acting(tenant): Acting, Path((_, name)): Named, Query(manner, _): Query<DryRun>, Body(new): Body<$kind>) -> Answer<Report> {
            change(tenant, concat!("set ", $what), manner, |draft| {
                draft.spec.$key.insert(name.clone(), new.clone());
                Ok(())
            })
            .await
        }

        #[utoipa::path(delete, path = $path, params(DryRun), responses((status = OK, body = Report)))]
        pub async fn $delete(Acting(tenant): Acting, Path((_, name)): Named, Query(manner, _): Query<DryRun>) -> Answer<Report> {
            let edit = |draft: &mut Draft| draft.spec.$key.shift_remove(&name).map(drop).ok_or(Error::NotFound($what));
            change(tenant, concat!("delete ", $what), manner, edit).await
        }
    };
}

item!(get_source, put_source, delete_source, "/tenants/{tenant}/sources/{source}", "source", sources: SourceSpec);
item!(get_role, put_role, delete_role, "/tenants/{tenant}/roles/{role}", "role", roles: RoleSpec);

#[utoipa::path(get, path = "/tenants/{tenant}/roles/{role}/members", responses((status = OK, body = MembersSpec)))]
pub async fn get_members(Acting(tenant): Acting, Path((_, role)): Named) -> Answer<Response> {
    part(tenant, |mut spec| spec.roles.swap_remove(&role).map(|role| role.members).ok_or(Error::NotFound("role"))).await
}

#[utoipa::path(put, path = "/tenants/{tenant}/roles/{role}/members", params(DryRun), request_body = MembersSpec, responses((status = OK, body = Report)))]
pub async fn put_members(
    Acting(tenant): Acting,
    Path((_, role)): Named,
    Query(manner, _): Query<DryRun>,
    Body(new): Body<MembersSpec>,
) -> Answer<Report> {
    let edit = |draft: &mut Draft| {
        draft.spec.roles.get_mut(&role).map(|role| role.members = new.clone()).ok_or(Error::NotFound("role"))
    };
    change(tenant, "set members", manner, edit).await
}

/// Fetch a source's catalog again, and report what was added, changed and removed.
#[utoipa::path(post, path = "/tenants/{tenant}/sources/{source}/refresh", params(DryRun), responses((status = OK, body = Report)))]
pub async fn refresh_source(
    Acting(tenant): Acting,
    Path((_, source)): Named,
    Query(DryRun { dry_run }, _): Query<DryRun>,
) -> Answer<Report> {
    refresh(tenant, Manner { dry_run, ..Manner::default() }, source).await
}

pub async fn refresh(owner: TenantOps, manner: Manner<'_>, source: String) -> Answer<Report> {
    let edit = |draft: &mut Draft| {
        draft.refresh = vec![source.clone()];
        draft.spec.sources.get(&source).map(drop).ok_or(Error::NotFound("source"))
    };
    Ok(owner.change("refresh source", manner, edit).await?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretValue {
    #[schema(value_type = String, write_only)]
    value: SecretString,
}

/// List the secrets' names, each with the addresses that it may be sent to. No route gives a value.
#[utoipa::path(get, path = "/tenants/{tenant}/secrets", responses((status = OK, body = BTreeMap<String, Vec<String>>)))]
pub async fn list_secrets(Acting(tenant): Acting) -> Answer<Response> {
    let current = tenant.current().await?;
    Ok(tagged(current.number, current.destinations))
}

#[utoipa::path(put, path = "/tenants/{tenant}/secrets/{secret}", params(DryRun), request_body = SecretValue, responses((status = OK, body = Report)))]
pub async fn put_secret(
    Acting(tenant): Acting,
    Path((_, name)): Named,
    Query(manner, _): Query<DryRun>,
    Body(new): Body<SecretValue>,
) -> Answer<Report> {
    change(tenant, "set secret", manner, |draft| {
        draft.secrets.insert(name.clone(), new.value.clone());
        Ok(())
    })
    .await
}

/// Delete a secret that no source uses.
#[utoipa::path(delete, path = "/tenants/{tenant}/secrets/{secret}", params(DryRun), responses((status = OK, body = Report)))]
pub async fn delete_secret(
    Acting(tenant): Acting,
    Path((_, name)): Named,
    Query(manner, _): Query<DryRun>,
) -> Answer<Report> {
    tenant.current().await?.destinations.get(&name).ok_or(Error::NotFound("secret"))?;
    change(tenant, "delete secret", manner, |draft| {
        draft.removed_secrets.push(name.clone());
        Ok(())
    })
    .await
}

/// List revisions, newest first.
#[utoipa::path(get, path = "/tenants/{tenant}/revisions", params(Paging), responses((status = OK, body = Page<RevisionSummary>)))]
pub async fn list_revisions(
    Acting(tenant): Acting,
    Query(paging, _): Query<Paging>,
) -> Answer<Json<Page<RevisionSummary>>> {
    tenant.check_exists().await?;
    paging.page(|before, most| tenant.store.revisions(before, most), |last| last.number.to_string()).await
}

#[utoipa::path(get, path = "/tenants/{tenant}/revisions/{number}", responses((status = OK, body = TenantSpec)))]
pub async fn get_revision(Acting(tenant): Acting, Path((_, number)): Path<(String, i64)>) -> Answer<Json<TenantSpec>> {
    Ok(Json(tenant.store.revision(Some(number)).await?.ok_or(Error::NotFound("revision"))?.definition.spec))
}

/// Make a new revision with an earlier one's spec and catalogs. Secrets and suspensions stay as they are.
#[utoipa::path(post, path = "/tenants/{tenant}/revisions/{number}/rollback", params(DryRun), responses((status = OK, body = Report)))]
pub async fn roll_back(
    Acting(tenant): Acting,
    Path((_, number)): Path<(String, i64)>,
    Query(DryRun { dry_run }, _): Query<DryRun>,
) -> Answer<Report> {
    Ok(tenant.roll_back(number, Manner { dry_run, ..Manner::default() }).await?)
}
