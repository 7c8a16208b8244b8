//! What every request passes before authentication: the Host and Origin checks, and a rate limit by address.

use ipnet::IpNet;
use std::{fmt::Display, net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use axum::{
    Router,
    body::Body,
    extract::{ConnectInfo, Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use governor::middleware::NoOpMiddleware;
use http::{HeaderValue, StatusCode, header, uri::Authority};
use tower_governor::{
    GovernorLayer,
    governor::GovernorConfigBuilder,
    key_extractor::{KeyExtractor, PeerIpKeyExtractor},
};
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};
use url::Url;

use super::Settings;
use crate::telemetry::{self, Shed};

/// A burst may be this many seconds' worth of requests.
const BURST_SECONDS: u32 = 2;

/// The names under which this server is known. Any other is a mistake, or DNS rebinding.
struct Names {
    hosts: Vec<String>,
    origins: Vec<HeaderValue>,
}

/// Gives the guarded routes, and a task that must run beside them.
pub fn guard(
    routes: Router,
    settings: &Settings,
    public_url: &Url,
) -> Result<(Router, impl Future<Output = ()> + use<>)> {
    let mut own = vec![public_url.clone()];
    if !settings.is_production() {
        let port = public_url.port_or_known_default().unwrap_or_default();
        own.extend(
            ["localhost", "127.0.0.1", "[::1]"].iter().filter_map(|it| format!("http://{it}:{port}").parse().ok()),
        );
    }
    let origins = own.iter().chain(&settings.allow_origin).map(|url| url.origin().ascii_serialization().try_into());
    let names = Names {
        hosts: own.iter().filter_map(Url::host_str).map(str::to_owned).collect(),
        origins: origins.collect::<Result<_, _>>()?,
    };

    let mut routes = routes;
    if !settings.allow_origin.is_empty() {
        let cors = CorsLayer::new().allow_origin(names.origins.clone()).expose_headers([header::WWW_AUTHENTICATE]);
        routes = routes
            .layer(cors.allow_methods(AllowMethods::mirror_request()).allow_headers(AllowHeaders::mirror_request()));
    }
    let (limit, sweep) =
        rate_limit(PeerIpKeyExtractor, settings.edge_rate(), Shed::AddressRate).context("--edge-rate")?;
    let mut routes = routes.layer(middleware::from_fn_with_state(Arc::new(names), check_names)).layer(limit);
    if !settings.trusted_proxy.is_empty() {
        routes = routes
            .layer(middleware::map_request_with_state(Arc::from(settings.trusted_proxy.clone()), see_past_proxies));
    }
    Ok((routes, sweep))
}

/// A layer that allows each key so many requests a second, and the task that forgets idle keys.
pub fn rate_limit<K: KeyExtractor<Key: Send + Sync + 'static>>(
    key: K,
    rate: u32,
    reason: Shed,
) -> Result<(GovernorLayer<K, NoOpMiddleware, Body>, impl Future<Output = ()> + use<K>)> {
    let mut config = GovernorConfigBuilder::default().key_extractor(key);
    let config = config.period(Duration::from_secs(1) / rate).burst_size(rate.saturating_mul(BURST_SECONDS));
    let config = config.finish().context("it is too high")?;
    let limiter = config.limiter().clone();
    let sweep = async move {
        loop {
            tokio::time::sleep(Duration::from_secs(30)).await;
            limiter.retain_recent();
        }
    };
    // The library would say to retry after 0 seconds.
    let refuse = move |_| turn_away(StatusCode::TOO_MANY_REQUESTS, reason, "you are sending too many requests");
    Ok((GovernorLayer::new(config).error_handler(refuse), sweep))
}

pub fn turn_away(status: StatusCode, reason: Shed, why: impl Display) -> Response {
    telemetry::shed(reason);
    (status, format!("Nothing was run, because {why}. Try again shortly.\n")).into_response()
}

/// The caller is the last address that is not a trusted proxy's. Whatever stands before that, the caller wrote.
async fn see_past_proxies(
    State(proxies): State<Arc<[IpNet]>>,
    ConnectInfo(mut peer): ConnectInfo<SocketAddr>,
    mut request: Request,
) -> Request {
    let lines = request.headers().get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')).map(str::trim);
    while proxies.iter().any(|network| network.contains(&peer.ip().to_canonical()))
        && let Some(address) =
            hops.next().and_then(|hop| hop.parse().or(hop.parse::<SocketAddr>().map(|it| it.ip())).ok())
    {
        peer.set_ip(address);
    }
    drop(hops);
    request.extensions_mut().insert(ConnectInfo(peer));
    request
}

async fn check_names(State(names): State<Arc<Names>>, request: Request, next: Next) -> Response {
    let named = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host = named.as_ref().or(request.uri().authority()).map(Authority::host);
    if !host.is_some_and(|host| names.hosts.iter().any(|known| known.eq_ignore_ascii_case(host))) {
        return (
            StatusCode::FORBIDDEN,
            "This server is not known by that Host. The operator sets its name with --public-url.\n",
        )
            .into_response();
    }
    if !request.headers().get_all(header::ORIGIN).iter().all(|origin| names.origins.contains(origin)) {
        return (
            StatusCode::FORBIDDEN,
            "Pages of that Origin may not call this server. The operator can allow it with --allow-origin.\n",
        )
            .into_response();
    }
    next.run(request).await
}
