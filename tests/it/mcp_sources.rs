//! Upstream MCP servers over HTTP. `checks/mcp-sources.test.mjs` has the official ones, and child processes.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::State,
    response::{IntoResponse, Response},
    routing::post,
};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use crate::support::*;

/// A server of revision 2025-06-18: sessions, streamed replies and a paged list.
#[derive(Default)]
struct Legacy {
    /// Each session's credential. A session that has ended has none.
    sessions: Vec<Option<String>>,
    calls: usize,
}

async fn legacy(State(state): State<Arc<Mutex<Legacy>>>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let mut state = state.lock().unwrap();
    let credential = headers["authorization"].to_str().unwrap().to_owned();
    let answer = |result: Value| json!({ "jsonrpc": "2.0", "id": request["id"], "result": result });
    if request["method"] == "initialize" {
        state.sessions.push(Some(credential));
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": { "name": "legacy", "version": "1" } });
        return ([("mcp-session-id", (state.sessions.len() - 1).to_string())], Json(answer(hello))).into_response();
    }
    let Some(session) = headers.get("mcp-session-id") else {
        return (StatusCode::BAD_REQUEST, "no session").into_response();
    };
    match &state.sessions[session.to_str().unwrap().parse::<usize>().unwrap()] {
        None => return StatusCode::NOT_FOUND.into_response(),
        Some(opener) => assert_eq!(*opener, credential, "a session crossed credentials"),
    }
    let tool = |name: &str, read: bool| json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": read } });
    let params = &request["params"];
    let result = match request["method"].as_str().unwrap() {
        "tools/list" if params["cursor"].is_null() => {
            json!({ "tools": [tool("give", true), tool("a-b", true), tool("2fa/check", true)], "nextCursor": "more" })
        }
        "tools/list" => {
            json!({ "tools": [tool("a_b", true), tool("a.b", true), tool("then", true), tool("change", false)] })
        }
        "tools/call" => {
            state.calls += 1;
            if params["arguments"]["vanish"] == true {
                return ([("content-type", "text/event-stream")], "").into_response();
            }
            params["arguments"]
                .get("result")
                .cloned()
                .unwrap_or(json!({ "content": [{ "type": "text", "text": params["name"] }] }))
        }
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    let progress = json!({ "jsonrpc": "2.0", "method": "notifications/message", "params": { "level": "info", "data": "working" } });
    (
        [("content-type", "text/event-stream")],
        format!("id: 0\ndata:\n\ndata: {progress}\n\ndata: {}\n\n", answer(result)),
    )
        .into_response()
}

fn source(url: &str, auth: Value) -> Value {
    json!({ "limits": { "reply_bytes": 10_000 }, "sources": { "api": { "openapi": null, "base_url": null, "flat": false, "mcp": url, "auth": auth } } })
}

async fn with_legacy(auth: Value) -> (Errand, User, Arc<Mutex<Legacy>>) {
    let state = Arc::default();
    let url = listen(Router::new().route("/", post(legacy)).with_state(Arc::clone(&state))).await;
    let (errand, user) = Errand::acme(source(&url, auth)).await;
    (errand, user, state)
}

#[tokio::test]
async fn every_tool_of_every_page_stays_callable() {
    let (_errand, user, _) = with_legacy(json!({})).await;
    let reached = user.value("Object.fromEntries(await Promise.all(Object.entries(codemode.api).map(async ([name, call]) => [await call(), name])))").await;
    assert_eq!([&reached["a_b"], &reached["2fa/check"], &reached["then"]], ["a_b", "_2fa_check", "then_"]);
    assert_eq!(reached.as_object().unwrap().len(), 7, "{reached}");
}

#[tokio::test]
async fn a_result_becomes_the_value_that_a_program_expects() {
    let (_errand, user, _) = with_legacy(json!({})).await;
    let text = |text: &str| json!({ "type": "text", "text": text });
    let image = json!({ "type": "image", "data": "AA==", "mimeType": "image/png" });
    for (result, value) in [
        (json!({ "content": [text("ignored")], "structuredContent": { "a": 1 } }), json!({ "a": 1 })),
        (json!({ "content": [text("[1, 9007199254740993]")] }), json!([1, "9007199254740993"])),
        (json!({ "content": [text("{not json"), text("at all")] }), json!("{not json\nat all")),
        (json!({ "content": [text("{\"n\":1}"), text("{\"n\":2}")] }), json!([{ "n": 1 }, { "n": 2 }])),
        (json!({ "content": [text("see"), image] }), json!([text("see"), image])),
        (json!({ "content": [image], "structuredContent": { "a": 1 } }), json!({ "a": 1, "_content": [image] })),
        (json!({ "content": [] }), json!(null)),
    ] {
        assert_eq!(user.value(&format!("[await codemode.api.give({{ result: {result} }})]")).await, json!([value]));
    }
    let failed = json!({ "content": [text("no such file")], "isError": true });
    assert_has(
        user.error(&format!("await codemode.api.give({{ result: {failed} }})")).await,
        "codemode.api.give: the tool failed: no such file",
    );
    assert_eq!(
        user.thrown("api.give({ result: { content: [{ type: 'text', text: 'x'.repeat(10000) }] } })").await["code"],
        "limit"
    );
}

#[tokio::test]
async fn a_connection_is_reused_and_opened_again_when_its_session_ends() {
    let (_errand, user, state) = with_legacy(json!({})).await;
    for _ in 0..2 {
        user.value("await Promise.all(Array.from({ length: 30 }, () => codemode.api.give()))").await;
    }
    assert_eq!(state.lock().unwrap().sessions.len(), 2, "one for the import, and one for all the calls");
    state.lock().unwrap().sessions.fill(None);
    assert_eq!(user.value("await codemode.api.change()").await, "change");

    assert_eq!(user.thrown("api.change({ vanish: true })").await["code"], "outcome_unknown");
    assert_eq!(user.thrown("api.give({ vanish: true })").await["code"], "upstream");
    assert_eq!(state.lock().unwrap().calls, 60 + 1 + 1 + 3, "only the read is tried again");
}

#[tokio::test]
async fn a_connection_never_crosses_credentials() {
    let (errand, user, state) = with_legacy(json!({ "bearer": null, "signed_jwt": { "audience": "legacy" } })).await;
    for user in [user, errand.user("acme", json!({ "sub": "bo" }))] {
        user.value("[await codemode.api.give(), await codemode.api.give()]").await;
    }
    assert_eq!(state.lock().unwrap().sessions.len(), 3);
}

#[tokio::test]
async fn a_server_of_the_newest_revision_works_too() {
    let (errand, inner) = Errand::acme(json!({})).await;
    errand.apply("outer", source(&inner.url, json!({ "bearer": inner.token }))).await.unwrap();
    let program = "(await codemode.api.code({ code: 'await codemode.echo({ value: 5 })' })).value";
    assert_eq!(errand.user("outer", json!({})).value(program).await, 5);
    assert_has(errand.apply("other", source(&inner.url, json!({}))).await.unwrap_err(), "HTTP 401");
}
