//! The MCP endpoint. A request reaches rmcp only with a verified user who holds a role.

use std::{convert::Infallible, sync::Arc};

use anyhow::{Context, Result};
use axum::{
    Json, Router,
    extract::{Path, Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{MethodRouter, any, get},
};
use http::{StatusCode, header};
use http_body_util::Full;
use rmcp::transport::StreamableHttpServerConfig;
use serde_json::json;
use tower_governor::{GovernorError, key_extractor::KeyExtractor};

use super::{App, Settings, edge};
use crate::{
    accounts::{self, Fault},
    auth::bearer,
    capacity::Shortage,
    egress::{self, Allowance},
    mcp::{self, Session, Tools},
    oauth,
    run::{Authority, Outcome},
    store::UserId,
    telemetry::Shed,
    tenant::TenantId,
};

/// JSON may spend six bytes on one of a program's, and a little more on the envelope.
fn largest_request(program_bytes: u64) -> usize {
    program_bytes as usize * 6 + (64 << 10)
}

#[derive(Clone)]
struct ByUser;

impl KeyExtractor for ByUser {
    type Key = (TenantId, UserId);

    fn extract<T>(&self, request: &http::Request<T>) -> Result<Self::Key, GovernorError> {
        let Session(authority) = request.extensions().get().ok_or(GovernorError::UnableToExtractKey)?;
        Ok((authority.realm().id, UserId::of(&authority.user)))
    }
}

/// Gives the routes, and a task that must run beside them.
pub fn routes(app: &Arc<App>, settings: &Settings) -> Result<(Router, impl Future<Output = ()> + use<>)> {
    // `edge` checks Host and Origin for every route, before authentication.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts().disable_allowed_origins();
    let mcp = mcp::service(Tools { desk: app.desk.clone() }, config.with_max_request_body_bytes(usize::MAX));
    let (by_user, sweep) = edge::rate_limit(ByUser, settings.user_rate(), Shed::UserRate).context("--user-rate")?;
    let endpoint = any(admit).with_state(Arc::new((app.clone(), mcp))).layer(by_user);
    let endpoint =
        MethodRouter::<(), Infallible>::layer(endpoint, middleware::from_fn_with_state(app.clone(), recognise));
    let signer = app.signer.clone();
    let routes = Router::new().route("/.well-known/jwks.json", get(async move || Json(signer.jwks())));
    let paths = ["/mcp", "/mcp/", "/t/{tenant}/mcp", "/t/{tenant}/mcp/"];
    Ok((paths.into_iter().fold(routes, |routes, path| routes.route(path, endpoint.clone())), sweep))
}

/// Takes a user's request if there is room for it, and reads it within their tenant's share of the memory.
async fn admit(State(endpoint): State<Arc<(Arc<App>, mcp::Service<Tools>)>>, request: Request) -> Response {
    let ((app, mcp), (head, body)) = (&*endpoint, request.into_parts());
    let Session(authority) = head.extensions.get().expect("`recognise` comes first");
    let portion = app.capacity.portion(&authority.realm().tenant.revision.share);
    if let Some(shortage) = portion.shortage() {
        return overloaded(shortage);
    }
    if app.audit.is_stuck() {
        return edge::turn_away(StatusCode::SERVICE_UNAVAILABLE, Shed::Audit, "the audit log cannot be written");
    }
    let most = largest_request(app.registry.ceilings.program_bytes);
    let mut held = Allowance::new(most).within(portion).hold();
    match egress::read(body, most, &mut held).await {
        Ok(body) => mcp.handle(http::Request::from_parts(head, Full::new(body))).await.into_response(),
        Err(egress::Error::Busy(shortage)) => overloaded(shortage),
        Err(egress::Error::TooLarge(_)) => {
            (StatusCode::PAYLOAD_TOO_LARGE, format!("A request may have {most} bytes.\n")).into_response()
        }
        Err(_) => (StatusCode::REQUEST_TIMEOUT, "The request did not arrive whole and in time.\n").into_response(),
    }
}

fn overloaded(shortage: Shortage) -> Response {
    let reason = match shortage {
        Shortage::Memory => Shed::Memory,
        Shortage::Cpu => Shed::Cpu,
        Shortage::Runs => Shed::Runs,
    };
    edge::turn_away(StatusCode::SERVICE_UNAVAILABLE, reason, shortage)
}

async fn recognise(
    State(app): State<Arc<App>>,
    id: Option<Path<TenantId>>,
    mut request: Request,
    next: Next,
) -> Response {
    let token = request.headers_mut().remove(header::AUTHORIZATION);
    let error = match token.as_ref().and_then(bearer) {
        Some(token) => match authenticate(&app, id.map(|it| it.0), token).await {
            Ok(session) => {
                request.extensions_mut().insert(session);
                return next.run(request).await;
            }
            Err(error) if error.fault == Fault::InvalidToken => Some(error),
            Err(error) => return error.into_response(),
        },
        None => None,
    };
    let origin = oauth::origin_as_asked(&app.accounts, request.headers());
    let challenge =
        format!("Bearer resource_metadata=\"{origin}{}{}\"", oauth::RESOURCE_METADATA, request.uri().path());
    // RFC 6750 gives no error code to a request that had no token.
    let (challenge, body) = match error {
        Some(error) => (format!("{challenge}, error=\"invalid_token\", error_description=\"{error}\""), json!(error)),
        None => (challenge, json!({ "error": "unauthorized", "error_description": "a bearer token is needed" })),
    };
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, challenge)], Json(body)).into_response()
}

async fn authenticate(app: &App, tenant: Option<TenantId>, token: &str) -> accounts::Result<Session> {
    let tenant = match tenant {
        Some(named) => named,
        None => app.accounts.tenant_of(token).await?,
    };
    let authority = app.accounts.authenticate(&tenant, token).await?;
    if let Err(refusal) = authority.view().await {
        if let Some(pass) = app.audit.pass().await {
            pass.record(tenant, authority.user, "", Outcome::refused(refusal.to_string()));
        }
        return Err(refusal.into());
    }
    Ok(Session(authority.into()))
}
