//! The MCP tools, over [`run`](crate::run). Each request brings its own [`Session`], so nothing is kept between two.

mod code;
mod local;
mod observed;
mod resources;

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, DiscoverResult,
        Implementation, InitializeRequestParams, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
        ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
    transport::{
        StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::never::NeverSessionManager,
    },
};

use crate::{
    accounts::LiveAuthority,
    ledger::Desk,
    run::Authority,
    tenant::View,
    tools::{self, READ_TOOL, no_such_tool, search},
};

pub use local::LocalTools;
use observed::{observed, with_progress};

pub type Service<H> = StreamableHttpService<H, NeverSessionManager>;

/// How long a client may keep a user's tool list. The gate does not depend on it.
const LIST_TTL_MS: u64 = 60_000;

/// An authenticated user, and what says what they may do.
#[derive(Clone)]
pub struct Session(pub Arc<LiveAuthority>);

#[derive(Clone)]
pub struct Tools {
    pub desk: Arc<Desk>,
}

/// Marks a result as one user's, and as one that may be kept for a while.
macro_rules! private {
    ($result:expr) => {{
        let mut result = $result;
        (result.ttl_ms, result.cache_scope) = (Some(LIST_TTL_MS), Some(CacheScope::Private));
        result
    }};
}

fn session(context: &RequestContext<RoleServer>) -> Result<&Session, ErrorData> {
    let session = context.extensions.get::<http::request::Parts>().and_then(|parts| parts.extensions.get());
    session.ok_or_else(|| ErrorData::internal_error("the request was not authenticated", None))
}

async fn view(context: &RequestContext<RoleServer>) -> Result<View, ErrorData> {
    session(context)?.0.view().await.map_err(|refusal| ErrorData::invalid_request(refusal.to_string(), None))
}

fn introduction() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
        .with_server_info(Implementation::new("errand", env!("CARGO_PKG_VERSION")))
}

async fn introduced(mut info: ServerConfig, context: &RequestContext<RoleServer>) -> Result<ServerConfig, ErrorData> {
    let tenant = session(context)?.0.realm().tenant;
    tenant.service().iter().flat_map(|it| &it.name).for_each(|name| info.server_info.name.clone_from(name));
    Ok(info.with_instructions(view(context).await?.offer.header()))
}

/// Text only: some clients drop the text of a result that also has structured content.
pub fn result(is_error: bool, blocks: impl Iterator<Item = String>) -> CallToolResponse {
    let blocks = blocks.map(ContentBlock::text).collect();
    if is_error { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }.into()
}

pub fn listed(tools: Vec<Tool>) -> ListToolsResult {
    private!(ListToolsResult::with_all_items(tools))
}

fn runs_code(request: &CallToolRequestParams) -> bool {
    request.name == "code" || request.name == READ_TOOL
}

/// A tool answers even when it is not listed, since a client may have kept an older list.
fn answer_other(view: &View, request: &CallToolRequestParams) -> Result<CallToolResponse, ErrorData> {
    if request.name != "search" {
        return Err(ErrorData::invalid_params(no_such_tool(&request.name), None));
    }
    let text = search(view, request.arguments.as_ref());
    Ok(result(text.is_err(), [text.unwrap_or_else(|error| error)].into_iter()))
}

/// Streamable HTTP with no sessions, answering in plain JSON.
pub fn service<H: ServerHandler + Clone>(handler: H, config: StreamableHttpServerConfig) -> Service<H> {
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config)
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        introduction()
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerConfig, ErrorData> {
        context.peer.set_peer_info(request.clone());
        observed(("initialize", None), &context, |_| false, introduced(self.negotiate_initialize(&request)?, &context))
            .await
    }

    async fn discover(&self, context: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let info =
            observed(("server/discover", None), &context, |_| false, introduced(self.get_info(), &context)).await?;
        let mut result = DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info);
        (result.ttl_ms, result.cache_scope) = (LIST_TTL_MS, CacheScope::Private);
        Ok(result)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        observed(("tools/list", None), &context, |_| false, async { Ok(listed(tools::list(&view(&context).await?))) })
            .await
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let list = async { resources::list(&view(&context).await?, page.and_then(|page| page.cursor).as_deref()) };
        Ok(private!(observed(("resources/list", None), &context, |_| false, list).await?))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let read = async { resources::read(&view(&context).await?, &request.uri) };
        Ok(private!(observed(("resources/read", None), &context, |_| false, read).await?).into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = ["code", READ_TOOL, "search"].into_iter().find(|it| request.name == *it);
        let call = async {
            if !runs_code(&request) {
                return answer_other(&view(&context).await?, &request);
            }
            Ok(with_progress(&context, Box::pin(self.code(request, session(&context)?, &context))).await)
        };
        let failed = |it: &_| matches!(it, CallToolResponse::Complete(result) if result.is_error == Some(true));
        observed(("tools/call", tool), &context, failed, Box::pin(call)).await
    }
}
