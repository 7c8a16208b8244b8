//! What happened, and why: the audit log, explanations and what-ifs.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use futures_util::stream;
use http::header;
use uuid::Uuid;

use super::http::{Acting, Answer, Asking, Body, Page, Paging, Path, Query};
use crate::{
    audit::Entry,
    ops::{DraftPolicy, Error, Explanation, Question, TenantOps, WhatIf},
    store::{AuditFilter, AuditKind},
};

const EXPORTED_AT_ONCE: i64 = 200;

type Filtered = Query<AuditFilter, Paging>;
type Entries = Answer<Json<Page<Entry>>>;

async fn entries(tenant: TenantOps, filter: AuditFilter, paging: Paging, with_detail: bool) -> Entries {
    paging.page(|before, most| tenant.audit(&filter, before, most, with_detail), |last| last.id.to_string()).await
}

/// List runs and admins' changes, newest first.
#[utoipa::path(get, path = "/tenants/{tenant}/audit", params(AuditFilter, Paging), responses((status = OK, body = Page<Entry>)))]
pub async fn list_audit(Acting(tenant): Acting, Query(filter, paging): Filtered) -> Entries {
    entries(tenant, filter, paging, false).await
}

/// List the changes to operators' keys, and the tenants that were deleted.
#[utoipa::path(get, path = "/audit", params(AuditFilter, Paging), responses((status = OK, body = Page<Entry>)))]
pub async fn list_operator_audit(Acting(operator): Acting, Query(filter, paging): Filtered) -> Entries {
    entries(operator, filter, paging, true).await
}

/// List runs, newest first.
#[utoipa::path(get, path = "/tenants/{tenant}/runs", params(AuditFilter, Paging), responses((status = OK, body = Page<Entry>)))]
pub async fn list_runs(Acting(tenant): Acting, Query(filter, paging): Filtered) -> Entries {
    entries(tenant, AuditFilter { kind: Some(AuditKind::Run), ..filter }, paging, false).await
}

/// Get a run or a change in full.
#[utoipa::path(get, path = "/tenants/{tenant}/audit/{id}", responses((status = OK, body = Entry)))]
pub async fn get_audit_entry(Acting(tenant): Acting, Path((_, id)): Path<(String, Uuid)>) -> Answer<Json<Entry>> {
    Ok(Json(tenant.audit_entry(id).await?))
}

/// Get a run with its program and calls.
#[utoipa::path(get, path = "/tenants/{tenant}/runs/{id}", responses((status = OK, body = Entry)))]
pub async fn get_run(Acting(tenant): Acting, Path((_, id)): Path<(String, Uuid)>) -> Answer<Json<Entry>> {
    Ok(Json(Some(tenant.audit_entry(id).await?).filter(|entry| entry.action.is_none()).ok_or(Error::NotFound("run"))?))
}

/// Export entries in full as JSON Lines, newest first. If it fails part-way, the connection is broken off.
#[utoipa::path(get, path = "/tenants/{tenant}/audit-export", params(AuditFilter), responses((status = OK, body = String, content_type = "application/jsonl")))]
pub async fn export_audit(Acting(tenant): Acting, Query(filter, _): Query<AuditFilter>) -> Answer<Response> {
    let first = tenant.audit(&filter, None, EXPORTED_AT_ONCE, true).await?;
    let pages = stream::try_unfold((tenant, filter, first), async |(tenant, filter, page)| {
        let Some(last) = page.last() else { return Ok::<_, Error>(None) };
        let lines: String =
            page.iter().filter_map(|entry| serde_json::to_string(entry).ok()).map(|line| line + "\n").collect();
        let next = tenant.audit(&filter, Some(last.id), EXPORTED_AT_ONCE, true).await?;
        Ok(Some((lines, (tenant, filter, next))))
    });
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], axum::body::Body::from_stream(pages)).into_response())
}

/// Say what a user can do, and which rule would decide a call.
#[utoipa::path(post, path = "/tenants/{tenant}/explain", request_body = Question, responses((status = OK, body = Explanation)))]
pub async fn explain(Asking(tenant): Asking, Body(question): Body<Question>) -> Answer<Json<Explanation>> {
    Ok(Json(tenant.explain(question).await?))
}

/// Say which recent calls a draft policy would have decided differently.
#[utoipa::path(post, path = "/tenants/{tenant}/what-if", request_body = DraftPolicy, responses((status = OK, body = WhatIf)))]
pub async fn what_if(Asking(tenant): Asking, Body(draft): Body<DraftPolicy>) -> Answer<Json<WhatIf>> {
    Ok(Json(tenant.what_if(draft).await?))
}
