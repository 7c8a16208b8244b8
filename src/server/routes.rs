//! The MCP endpoint and its metadata. A request reaches rmcp only with a verified user who holds a role.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Request, State},
    response::{IntoResponse, Response},
    routing::{any, get},
};
use http::{StatusCode, header};
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::never::NeverSessionManager,
};
use serde_json::json;

use super::App;
use crate::{
    auth::{Rejection, bearer},
    mcp::{Session, Tools},
    registry::LiveAuthority,
    run::{Authority, Outcome, Refusal},
    tenant::TenantId,
};

/// JSON may spend six bytes on one of a program's, and a little more on the envelope.
fn largest_request(program_bytes: u64) -> usize {
    program_bytes as usize * 6 + (64 << 10)
}

struct Endpoint {
    app: Arc<App>,
    mcp: StreamableHttpService<Tools, NeverSessionManager>,
}

pub fn routes(app: &Arc<App>) -> Router {
    let tools = Tools { runner: app.runner.clone(), audit: app.audit.clone() };
    // `edge` checks Host and Origin for every route, before authentication.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts().disable_allowed_origins();
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let config = config.with_max_request_body_bytes(largest_request(app.registry.ceilings.program_bytes));
    let mcp = StreamableHttpService::new(move || Ok(tools.clone()), Arc::default(), config);
    let jwks = app.signer.jwks();
    Router::new()
        .route("/t/{tenant}/mcp", any(mcp_request))
        .route("/.well-known/oauth-protected-resource/t/{tenant}/mcp", get(resource_metadata))
        .route("/.well-known/jwks.json", get(async move || Json(jwks)))
        .with_state(Arc::new(Endpoint { app: app.clone(), mcp }))
}

/// Probes come by address, not by name, so these stand outside `edge`.
pub fn probes(app: &Arc<App>) -> Router {
    let ready = async |State(app): State<Arc<App>>| match app.registry.is_confirmed() {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "Postgres is not answering\n"),
    };
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready)).with_state(app.clone())
}

enum Refused {
    NoToken,
    Token(Rejection),
    User(Refusal),
}

async fn mcp_request(
    State(endpoint): State<Arc<Endpoint>>,
    Path(id): Path<TenantId>,
    mut request: Request,
) -> Response {
    let token = request.headers_mut().remove(header::AUTHORIZATION);
    match authenticate(&endpoint.app, &id, token.as_ref().and_then(bearer)).await {
        Ok(session) => {
            request.extensions_mut().insert(session);
            endpoint.mcp.handle(request).await.into_response()
        }
        Err(refused) => refusal(&endpoint.app, &id, refused),
    }
}

async fn authenticate(app: &App, id: &TenantId, token: Option<&str>) -> Result<Session, Refused> {
    let token = token.ok_or(Refused::NoToken)?;
    let loaded = app.registry.get(id).await.map_err(Refused::User)?;
    // A tenant that does not exist answers like one that trusts nobody.
    let nobody = Default::default();
    let issuers = loaded.tenant().map_or(&nobody, |tenant| &tenant.issuers);
    let user = Arc::new(issuers.user(token, &app.keys).await.map_err(Refused::Token)?);
    let authority = LiveAuthority::new(app.registry.clone(), id.clone(), user.clone(), loaded);
    if let Err(refusal) = authority.view().await {
        app.audit
            .pass()
            .await
            .into_iter()
            .for_each(|pass| pass.record(id.clone(), user.clone(), "", Outcome::refused(refusal.to_string())));
        return Err(Refused::User(refusal));
    }
    Ok(Session { tenant: id.clone(), user, authority: Arc::new(authority) })
}

fn refusal(app: &App, id: &TenantId, refused: Refused) -> Response {
    let (status, code, description) = match &refused {
        Refused::NoToken => (StatusCode::UNAUTHORIZED, "unauthorized", "a bearer token is needed".to_owned()),
        Refused::Token(why @ Rejection::KeysUnavailable) => {
            (StatusCode::SERVICE_UNAVAILABLE, "temporarily_unavailable", why.to_string())
        }
        Refused::Token(why) => (StatusCode::UNAUTHORIZED, "invalid_token", why.to_string()),
        Refused::User(why @ Refusal::Unconfirmed) => {
            (StatusCode::SERVICE_UNAVAILABLE, "temporarily_unavailable", why.to_string())
        }
        Refused::User(why @ (Refusal::NoRole | Refusal::Suspended)) => {
            (StatusCode::FORBIDDEN, "access_denied", why.to_string())
        }
    };
    let body = Json(json!({ "error": code, "error_description": description }));
    let mut challenge =
        format!("Bearer resource_metadata=\"{}/.well-known/oauth-protected-resource/t/{id}/mcp\"", app.origin);
    // RFC 6750 gives no error code to a request that tried no token.
    if matches!(refused, Refused::Token(_)) {
        challenge += &format!(", error=\"{code}\", error_description=\"{description}\"");
    }
    match status {
        StatusCode::UNAUTHORIZED => (status, [(header::WWW_AUTHENTICATE, challenge)], body).into_response(),
        StatusCode::SERVICE_UNAVAILABLE => (status, [(header::RETRY_AFTER, "2")], body).into_response(),
        _ => (status, body).into_response(),
    }
}

/// RFC 9728.
async fn resource_metadata(State(endpoint): State<Arc<Endpoint>>, Path(id): Path<TenantId>) -> Response {
    let app = &endpoint.app;
    let loaded = match app.registry.get(&id).await {
        Ok(loaded) => loaded,
        Err(why) => return refusal(app, &id, Refused::User(why)),
    };
    let Some(tenant) = loaded.tenant() else { return StatusCode::NOT_FOUND.into_response() };
    let issuers: indexmap::IndexSet<_> = tenant.issuers.names().collect();
    Json(json!({ "resource": app.mcp_url(&id), "authorization_servers": issuers, "bearer_methods_supported": ["header"] })).into_response()
}
