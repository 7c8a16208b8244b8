//! The API in `upstream.yaml`, which records what it is sent.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::{Query, State},
    response::{IntoResponse, Response},
};
use http::{HeaderMap, Method, StatusCode, Uri, header};
use tokio::{net::TcpListener, sync::watch};

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: String,
}

#[derive(Clone)]
pub struct Upstream {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    met: Arc<watch::Sender<usize>>,
}

/// Serves routes on loopback, and gives their URL.
pub async fn listen(routes: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

impl Upstream {
    pub fn document() -> &'static str {
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/support/upstream.yaml")
    }

    pub async fn start() -> Self {
        let state = Self { url: String::new(), seen: Arc::default(), met: Arc::default() };
        Self { url: listen(Router::new().fallback(answer).with_state(state.clone())).await, ..state }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    /// Waits until this many calls have come to `meet`.
    pub async fn met(&self, count: usize) {
        self.met.subscribe().wait_for(|met| *met >= count).await.unwrap();
    }

    /// Counts as one more call to `meet`.
    pub fn join(&self) {
        self.met.send_modify(|met| *met += 1);
    }
}

async fn answer(
    State(upstream): State<Upstream>,
    Query(query): Query<HashMap<String, String>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: bytes::Bytes,
) -> Response {
    let body = String::from_utf8_lossy(&body).into_owned();
    upstream.seen.lock().unwrap().push(Seen { method, uri, headers, body });
    let number = |name| query.get(name).and_then(|it: &String| it.parse::<usize>().ok());
    if let Some(count) = number("of") {
        upstream.join();
        upstream.met(count).await;
    }
    if let Some(ms) = number("delay") {
        tokio::time::sleep(std::time::Duration::from_millis(ms as u64)).await;
    }
    if query.contains_key("hang") {
        std::future::pending::<()>().await;
    }
    let text = match (query.get("value"), number("size")) {
        (Some(value), _) => format!(r#"{{"value":{value}}}"#),
        (_, Some(size)) => format!("\"{}\"", "x".repeat(size - 2)),
        _ => query.get("text").cloned().unwrap_or("{}".into()),
    };
    let status = StatusCode::from_u16(number("status").unwrap_or(200) as u16).unwrap();
    (status, [(header::CONTENT_TYPE, query.get("type").map_or("application/json", String::as_str))], text)
        .into_response()
}
