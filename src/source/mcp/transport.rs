//! Carries rmcp's streamable HTTP through egress, with one credential for the life of a connection.
//!
//! A request's reply is read to its end here, so each failure belongs to exactly one call and says whether that call
//! was sent.

use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{StreamExt, stream::BoxStream};
use http::{HeaderName, HeaderValue, Method, Request, StatusCode, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use rmcp::{
    ErrorData,
    model::{ClientJsonRpcMessage, ClientRequest, RequestId, ServerJsonRpcMessage},
    transport::streamable_http_client::{StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse},
};
use sse_stream::{Sse, SseStream};
use url::Url;

use crate::{
    egress::{self, Egress, SecretInQuery},
    source::{Attempt, CallError, Code, Content, credential::Presented},
};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
const LARGEST_ERROR: usize = 64 << 10;

#[derive(Clone)]
pub struct Transport {
    pub egress: Egress,
    pub url: Url,
    pub credential: Arc<Presented>,
    pub reply_bytes: usize,
    /// rmcp goes on waiting for a call that its caller has given up on.
    pub timeout: Duration,
}

pub type Error = StreamableHttpError<Attempt>;
type Headers = HashMap<HeaderName, HeaderValue>;

fn failed(attempt: impl Into<Attempt>) -> Error {
    Error::Client(attempt.into())
}

impl Transport {
    async fn send(
        &self,
        method: Method,
        body: Bytes,
        session: Option<&str>,
        headers: Headers,
    ) -> Result<http::Response<egress::Body>, Error> {
        let build = || {
            let mut url = self.url.clone();
            let mut request =
                Request::builder().method(method).header(header::ACCEPT, "application/json, text/event-stream");
            if let Some((name, secret)) = &self.credential.query {
                url.query_pairs_mut().append_pair(name, secret);
                request = request.extension(SecretInQuery(secret.clone()));
            }
            let mut request =
                request.uri(egress::uri(&url)?).header(header::CONTENT_TYPE, "application/json").body(body)?;
            request.headers_mut().extend(headers);
            request.headers_mut().extend(session.map(HeaderValue::try_from).transpose()?.map(|id| (SESSION, id)));
            request.headers_mut().extend(self.credential.headers.clone());
            anyhow::Ok(request)
        };
        let request =
            build().map_err(|error| failed(Attempt::Final(CallError::new(Code::Upstream, error.to_string()))))?;
        self.egress.send(&request).await.map_err(failed)
    }

    async fn post(
        &self,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let (head, body) = self
            .send(Method::POST, serde_json::to_vec(&message)?.into(), session.as_deref(), headers)
            .await?
            .into_parts();
        let request = if let ClientJsonRpcMessage::Request(request) = &message { Some(request) } else { None };
        if head.status == StatusCode::NOT_FOUND && session.is_some() {
            // The server did not act on it, so rmcp may open a new session and send it again.
            return Err(Error::SessionExpired);
        }
        if !head.status.is_success() {
            let body = egress::read_up_to(body, LARGEST_ERROR).await.unwrap_or_default();
            let is_discovery = request.filter(|it| matches!(it.request, ClientRequest::DiscoverRequest(_)));
            if let Some(request) = is_discovery
                .filter(|_| head.status.is_client_error() && !matches!(head.status.as_u16(), 401 | 403 | 429))
            {
                // A server of an older revision refuses discovery in its own way. As a JSON-RPC error, that tells
                // rmcp to fall back to `initialize`.
                let error = match serde_json::from_slice(&body) {
                    Ok(ServerJsonRpcMessage::Error(error)) => error.error,
                    _ => ErrorData::invalid_request("discovery was refused", None),
                };
                return Ok(StreamableHttpPostResponse::Json(
                    ServerJsonRpcMessage::error(error, Some(request.id.clone())),
                    None,
                ));
            }
            let body = (!body.is_empty()).then(|| Content::maybe_json(String::from_utf8_lossy(&body).into_owned()));
            let error = CallError::http(head.status, body.map(|body| self.credential.redact(body, true)));
            return Err(failed(Attempt::Answered { error, headers: head.headers.into() }));
        }
        let Some(request) = request else { return Ok(StreamableHttpPostResponse::Accepted) };
        let is_stream =
            head.headers.get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"));
        let reply = if is_stream {
            self.reply_in_stream(body, &request.id).await?
        } else {
            let body = egress::read_up_to(body, self.reply_bytes).await.map_err(failed)?;
            reply_to(&request.id, &body)
                .ok_or_else(|| failed(Attempt::Interrupted("the server's reply is not MCP".into())))?
        };
        let session = head.headers.get(SESSION).and_then(|id| id.to_str().ok()).map(str::to_owned);
        Ok(StreamableHttpPostResponse::Json(reply, session))
    }

    /// Progress and log messages are passed over. We offer servers no capability, so they have nothing to ask of us.
    async fn reply_in_stream(&self, body: egress::Body, id: &RequestId) -> Result<ServerJsonRpcMessage, Error> {
        let limited = Limited::new(body, self.reply_bytes).map_err(|cause| match cause.is::<LengthLimitError>() {
            true => egress::Error::TooLarge(self.reply_bytes),
            false => egress::Error::Interrupted(cause.to_string()),
        });
        let mut events = pin!(SseStream::new(limited));
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| match error {
                sse_stream::Error::Body(cause) => {
                    cause.downcast().map_or_else(|it| egress::Error::Interrupted(it.to_string()), |it| *it)
                }
                error => egress::Error::Interrupted(error.to_string()),
            });
            if let Some(reply) = event.map_err(failed)?.data.and_then(|data| reply_to(id, data.as_bytes())) {
                return Ok(reply);
            }
        }
        Err(failed(egress::Error::Interrupted("the stream ended before the reply".into())))
    }
}

fn reply_to(id: &RequestId, json: &[u8]) -> Option<ServerJsonRpcMessage> {
    match serde_json::from_slice(json).ok()? {
        ServerJsonRpcMessage::Response(response) if response.id == *id => {
            Some(ServerJsonRpcMessage::Response(response))
        }
        ServerJsonRpcMessage::Error(error) => Some(ServerJsonRpcMessage::error(error.error, Some(id.clone()))),
        _ => None,
    }
}

impl StreamableHttpClient for Transport {
    type Error = Attempt;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let posted = tokio::time::timeout(self.timeout, self.post(message, session, headers)).await;
        posted.unwrap_or_else(|_| Err(failed(Attempt::Interrupted("no answer in time".into()))))
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.send(Method::DELETE, Bytes::new(), Some(&session), headers).await.map(drop)
    }

    /// That stream is for what a server says unasked, such as that its tools have changed, and a catalog changes only
    /// when an admin refreshes it.
    async fn get_stream(
        &self,
        _: Arc<str>,
        _: Option<Arc<str>>,
        _: Option<String>,
        _: Option<String>,
        _: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, sse_stream::Error>>, Error> {
        Err(Error::ServerDoesNotSupportSse)
    }
}
