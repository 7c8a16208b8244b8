//! Upstream MCP servers, over streamable HTTP or as child processes.
//!
//! A connection is opened on first use, serves only the credential that opened it, and is opened again once it breaks.

mod child;
pub(super) mod tools;
mod transport;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use moka::sync::Cache;
use rmcp::{
    ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError,
    model::{
        CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, Implementation, ProtocolVersion,
    },
    service::{ClientInitializeError, RunningService},
    transport::{
        DynamicTransportError, StreamableHttpClientTransport,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::sync::Mutex;
use url::Url;

use super::{
    Attempt, Call, CallError, Code, Content, Fate, Import, Reply, Secrets, SourceSpec, ToolRoute, credential::Presented,
};
use crate::{
    document::At,
    egress::{self, Egress},
};
pub use child::NESTED;
use child::{Lifeline, Program};
use transport::Transport;

const MOST_PAGES: usize = 500;
const MOST_TOOLS: usize = 10_000;
const IDLE_FOR: Duration = Duration::from_secs(300);
/// A JWT that is signed for each run is a credential of its own, and so has a connection of its own.
const MOST_CONNECTIONS: u64 = 256;

type Connection = (RunningService<RoleClient, ClientConfig>, Lifeline);
type Slot = Arc<Mutex<Option<Arc<Connection>>>>;

pub struct Server {
    address: Address,
    reply_bytes: usize,
    timeout: Duration,
    /// By credential.
    connections: Cache<Vec<u8>, Slot>,
}

enum Address {
    Http(Egress, Url),
    Child(Program),
}

impl Server {
    pub fn new(spec: &SourceSpec, secrets: &Secrets, reply_bytes: usize, egress: &Egress) -> Result<Self> {
        let mut connections =
            Cache::builder().max_capacity(MOST_CONNECTIONS).eviction_policy(moka::policy::EvictionPolicy::lru());
        let address = match &spec.mcp {
            Some(url) => {
                connections = connections.time_to_idle(IDLE_FOR);
                egress::uri(url).map(|_| Address::Http(egress.clone(), url.clone())).at("mcp")?
            }
            // A child may keep state, so it stays however long it is idle.
            None => Address::Child(Program {
                name: spec.command.clone().context("a source needs `openapi`, `mcp` or `command`")?,
                arguments: spec.args.clone(),
                variables: spec
                    .env
                    .iter()
                    .map(|(name, value)| Ok((name.clone(), value.reveal(secrets)?.into())))
                    .collect::<Result<_>>()?,
                folder: spec.cwd.clone().unwrap_or(".".into()),
            }),
        };
        Ok(Self { address, reply_bytes, timeout: spec.timeout(), connections: connections.build() })
    }

    pub async fn import(&self, credential: &Arc<Presented>) -> Result<Import> {
        let list = async {
            let (connection, _lifeline) = self.connect(credential).await?;
            let tools = connection.list_all_tools_with_max_pages(MOST_PAGES).await.map_err(failed_call)?.items;
            let server = connection.peer_info().and_then(|peer| peer.server_info.clone());
            // A child that is slow to end is left to its lifeline.
            tokio::time::timeout(Duration::from_millis(300), connection.cancel()).await.ok();
            Ok::<_, Attempt>((tools, server.map(|it| it.title.unwrap_or(it.name)).unwrap_or_default()))
        };
        let listed =
            tokio::time::timeout(self.timeout * 2, list).await.context("the server did not list its tools in time")?;
        let (tools, title) = listed.context("cannot list the server's tools")?;
        anyhow::ensure!(tools.len() <= MOST_TOOLS, "the server has more than {MOST_TOOLS} tools");
        Ok(tools::import(tools, title))
    }

    /// Calls a tool once.
    pub async fn attempt(
        &self,
        tool: &ToolRoute,
        call: &Call<'_>,
        credential: &Arc<Presented>,
    ) -> Result<Reply, Attempt> {
        let (connection, _) = &*self.connection(credential).await?;
        if tool.mirrors_headers {
            // rmcp learns from the list which arguments it must repeat as headers, and caches it.
            connection.list_all_tools().await.map_err(|error| unsent(failed_call(error)))?;
        }
        let mut arguments = call.arguments.clone();
        arguments.extend(tool.fixed.clone());
        let mut request = CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments);
        crate::telemetry::traceparent()
            .into_iter()
            .for_each(|it| request.meta.get_or_insert_default().set_traceparent(it));
        let result = connection.peer().call_tool_once(request).await;
        let redacted = |mut error: CallError| {
            error.body = error.body.map(|body| credential.redact(body, true));
            Attempt::Answered { error, headers: Box::default() }
        };
        let content = match result.map_err(failed_call) {
            Ok(CallToolResponse::Complete(result)) => credential.redact(tools::value(result).map_err(redacted)?, false),
            Ok(_) => {
                return Err(redacted(
                    CallError::new(
                        Code::Upstream,
                        "the tool asked for input or started a task, which a program cannot follow",
                    )
                    .with_fate(Fate::Unknown),
                ));
            }
            Err(Attempt::Final(error)) => return Err(redacted(error)),
            Err(attempt) => return Err(attempt),
        };
        let mut held = call.allowance.hold();
        held.grow(content.bytes.len())?;
        Ok(Reply { content, headers: None, status: None, _held: held })
    }

    async fn connection(&self, credential: &Arc<Presented>) -> Result<Arc<Connection>, Attempt> {
        let slot = self.connections.get_with(credential.fingerprint(), Slot::default);
        let mut slot = slot.lock().await;
        match slot.as_ref().filter(|open| !open.0.is_closed() && !open.0.is_transport_closed()) {
            Some(open) => Ok(open.clone()),
            None => Ok(slot.insert(self.connect(credential).await?.into()).clone()),
        }
    }

    async fn connect(&self, credential: &Arc<Presented>) -> Result<Connection, Attempt> {
        let client =
            ClientConfig::new(ClientCapabilities::default(), Implementation::new("errand", env!("CARGO_PKG_VERSION")));
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let mut lifeline = None;
        let opened = match &self.address {
            Address::Http(egress, url) => {
                let (reply_bytes, timeout) = (self.reply_bytes, self.timeout + Duration::from_secs(1));
                let transport = Transport {
                    egress: egress.clone(),
                    url: url.clone(),
                    credential: credential.clone(),
                    reply_bytes,
                    timeout,
                };
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                // The source has its own limit.
                config.max_concurrent_requests = 100_000;
                client
                    .serve_with_lifecycle(StreamableHttpClientTransport::with_client(transport, config), lifecycle)
                    .await
            }
            Address::Child(program) => {
                let unstarted = |error| Attempt::Unreachable(format!("cannot start `{}`: {error}", program.name));
                let child;
                (child, lifeline) = program.start(self.reply_bytes).map_err(unstarted)?;
                client.serve_with_lifecycle(child, lifecycle).await
            }
        };
        Ok((opened.map_err(|error| unsent(failed_start(error)))?, lifeline))
    }
}

/// What went wrong before the tool was called leaves no doubt about the call.
fn unsent(attempt: Attempt) -> Attempt {
    if let Attempt::Interrupted(cause) = attempt { Attempt::Unreachable(cause) } else { attempt }
}

fn failed_start(error: ClientInitializeError) -> Attempt {
    match error {
        ClientInitializeError::TransportError { error, .. } => failed_transport(error),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => failed_start(*fallback),
        ClientInitializeError::ConnectionClosed(_) => {
            Attempt::Unreachable("the server ended before it answered".into())
        }
        ClientInitializeError::JsonRpcError(error) => {
            Attempt::Unreachable(format!("the server refused the connection with error {}", error.code.0))
        }
        _ => Attempt::Unreachable("the server does not speak a revision of MCP that we do".into()),
    }
}

fn failed_call(error: ServiceError) -> Attempt {
    match error {
        ServiceError::TransportSend(error) => failed_transport(error),
        ServiceError::McpError(error) => {
            let message = format!("the server answered with error {}", error.code.0);
            // JSON-RPC's codes for a request that could not be taken up.
            let fate = if matches!(error.code.0, -32700 | -32602..=-32600) { Fate::Refused } else { Fate::Unknown };
            Attempt::Final(CallError {
                fate,
                body: Some(Content::text(error.message.into())),
                ..CallError::new(Code::Upstream, message)
            })
        }
        ServiceError::ResponseTooLarge { max_line_length } => egress::Error::TooLarge(max_line_length).into(),
        ServiceError::ResponseDecode { .. } => Attempt::Interrupted("the server's reply is not MCP".into()),
        error => Attempt::Interrupted(error.to_string()),
    }
}

fn failed_transport(error: DynamicTransportError) -> Attempt {
    match error.error.downcast::<transport::Error>().map(|error| *error) {
        Ok(transport::Error::Client(attempt)) => attempt,
        Ok(error) => Attempt::Interrupted(error.to_string()),
        Err(error) => Attempt::Interrupted(error.to_string()),
    }
}
