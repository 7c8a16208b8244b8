//! What an operator and a waiting client see of a request: its span and metrics, and its progress.

use std::time::Duration;

use opentelemetry::context::FutureExt;
use rmcp::{ErrorData, RoleServer, model::ProgressNotificationParam, service::RequestContext};
use tokio::time::Instant;

use crate::telemetry::{Operation, TRACEPARENT};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);

/// `failed` says whether a result is a tool's error.
pub async fn observed<T>(
    (method, tool): (&'static str, Option<&'static str>),
    context: &RequestContext<RoleServer>,
    failed: fn(&T) -> bool,
    work: impl Future<Output = Result<T, ErrorData>>,
) -> Result<T, ErrorData> {
    let in_header = || context.extensions.get::<http::request::Parts>()?.headers.get(TRACEPARENT)?.to_str().ok();
    let operation = Operation::begin(method, tool, context.meta.get_traceparent().or_else(in_header));
    let result = work.with_context(operation.context.clone()).await;
    operation.end(match &result {
        Ok(result) => failed(result).then(|| "tool_error".into()),
        Err(error) => Some(error.code.0.to_string()),
    });
    result
}

/// Tells a client that asked for progress how many seconds have passed. A short run still gets plain JSON.
pub async fn with_progress<T>(context: &RequestContext<RoleServer>, work: impl Future<Output = T>) -> T {
    let Some(token) = context.meta.get_progress_token() else { return work.await };
    let began = Instant::now();
    let telling = Box::pin(async {
        loop {
            tokio::time::sleep(PROGRESS_EVERY).await;
            let seconds = began.elapsed().as_secs();
            let progress = ProgressNotificationParam::new(token.clone(), seconds as f64);
            context.peer.notify_progress(progress.with_message(format!("Running for {seconds} s"))).await.ok();
        }
    });
    tokio::select! { biased; result = work => result, never = telling => never }
}
