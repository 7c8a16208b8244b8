//! Serves the HR backend, and verifies Errand's JWT as any backend should: against its JWKS, for our own audience,
//! and for the tenant and the users' issuer that we expect.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use axum::{
    Json,
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use http::{StatusCode, header};
use jiff::tz::TimeZone;
use serde_json::json;
use tokio::net::TcpListener;

use super::{ISSUER, hr};
use crate::{
    auth::{Issuers, KeyCache, bearer},
    server::App,
};

const SEED: u64 = 1;

pub async fn start(app: &App) -> Result<SocketAddr> {
    let errand = serde_json::from_value(json!({
        "issuer": app.origin,
        "audience": "demo-hr",
        "jwks_url": format!("{}/.well-known/jwks.json", app.origin),
        "tenant_claim": { "name": "tenant", "value": "demo" },
    }))?;
    let trust = Arc::new((Issuers::new(&[errand])?, app.keys.clone()));
    let today = TimeZone::UTC.to_datetime(app.environment.clock.now()).date();
    let routes = hr::router(hr::Company::generate(SEED, today)).layer(middleware::from_fn_with_state(trust, identify));

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener.tap_io(|connection| drop(connection.set_nodelay(true))), routes).into_future());
    Ok(address)
}

async fn identify(State(trust): State<Arc<(Issuers, KeyCache)>>, mut request: Request, next: Next) -> Response {
    let token = request.headers().get(header::AUTHORIZATION).and_then(bearer).unwrap_or_default().to_owned();
    let problem = match trust.0.verify(&token, &trust.1).await {
        Ok(user) if user.claims.get("user_iss").is_some_and(|issuer| issuer == ISSUER) => {
            request.extensions_mut().insert(hr::Caller(user.subject));
            return next.run(request).await;
        }
        Ok(_) => "the user is not one of ours".to_owned(),
        Err(rejection) => rejection.to_string(),
    };
    (StatusCode::UNAUTHORIZED, Json(json!({ "error": problem }))).into_response()
}
