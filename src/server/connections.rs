//! Accepts connections, cuts off those that are slow, and drains them at the end.

use std::{sync::Arc, time::Duration};

use axum::{Router, extract::ConnectInfo, serve::Listener};
use http::{HeaderValue, StatusCode, header};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::{
    net::{TcpListener, TcpStream},
    runtime::Handle,
};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;
use tower_http::timeout::DeadlineBody;

/// For a request's line and headers.
const LARGEST_HEAD: usize = 128 << 10;

#[derive(Clone)]
pub struct Manners {
    /// For a request's head, and again for its body. An idle connection is waiting for a head.
    pub patience: Duration,
    /// From then on each answer closes its connection, so that none is idle when the end comes.
    pub draining: CancellationToken,
    /// They take connections in turn.
    pub threads: Vec<Handle>,
}

/// Serves until `end`, and then until the requests under way have been answered.
pub async fn serve(mut listener: TcpListener, routes: Router, manners: Manners, end: impl Future<Output = ()>) {
    let (connections, shared) = (GracefulShutdown::new(), Arc::new((routes, manners.clone())));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(manners.patience).max_buf_size(LARGEST_HEAD);
    let accepting = async {
        for thread in manners.threads.iter().cycle() {
            let (stream, peer) = Listener::accept(&mut listener).await;
            stream.set_nodelay(true).ok();
            // For a client that never reads its answer.
            #[cfg(target_os = "linux")]
            rustix::net::sockopt::set_tcp_user_timeout(&stream, manners.patience.as_millis() as u32).ok();
            let shared = shared.clone();
            let service = service_fn(move |mut request: http::Request<Incoming>| {
                request.extensions_mut().insert(ConnectInfo(peer));
                answer(shared.clone(), request)
            });
            let _there = thread.enter();
            if let Ok(stream) = stream.into_std().and_then(TcpStream::from_std) {
                thread.spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
            }
        }
    };
    tokio::select! { () = accepting => {}, () = end => {} }
    drop(listener);
    connections.shutdown().await;
}

async fn answer(
    shared: Arc<(Router, Manners)>,
    request: http::Request<Incoming>,
) -> Result<axum::response::Response, std::convert::Infallible> {
    let (routes, Manners { patience, draining, .. }) = &*shared;
    let mut response = routes.clone().oneshot(request.map(|body| DeadlineBody::new(*patience, body))).await?;
    if matches!(response.status(), StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
        response.headers_mut().entry(header::RETRY_AFTER).or_insert(1.into());
    }
    if draining.is_cancelled() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    Ok(response)
}
