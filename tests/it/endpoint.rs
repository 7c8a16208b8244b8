//! The MCP endpoint: what it lists, what it lets through, and its guards.

use serde_json::json;

use crate::support::*;

fn roles() -> serde_json::Value {
    json!({ "deny": ["api.meet"], "roles": {
        "all": null,
        "reader": { "members": { "groups": ["readers"] }, "grants": [{ "functions": ["api.*"] }] },
        "writer": { "members": { "subjects": ["bo"] }, "grants": [{ "functions": ["api.save"], "write": true }] },
        "echoer": { "members": { "when": "user.claims.level > 2" }, "grants": [{ "functions": ["api.echo"] }] },
    } })
}

#[tokio::test]
async fn a_function_that_was_not_granted_is_neither_listed_nor_callable() {
    let (errand, _) = Errand::acme(roles()).await;
    for (claims, granted) in [
        (json!({ "groups": ["readers"] }), json!(["echo", "reply"])),
        (json!({ "sub": "bo" }), json!(["save"])),
        (json!({ "sub": "bo", "level": 3 }), json!(["echo", "save"])),
    ] {
        let user = errand.user("acme", claims);
        assert_eq!(user.value("Object.keys(codemode)").await, granted);
        let description = user.description().await;
        for name in ["echo", "meet", "reply", "save"] {
            let is_granted = granted.as_array().unwrap().contains(&name.into());
            assert_eq!(description.contains(&format!("{name}(")), is_granted, "{name} in {description}");
            if !is_granted {
                assert_eq!(user.thrown(&format!("{name}({{}})")).await["code"], "denied");
                assert!(!user.error(&format!("await codemode.{name}x()")).await.contains(&format!("`{name}`")));
            }
        }
    }
    assert!(errand.upstream.seen().is_empty());
}

#[tokio::test]
async fn a_user_with_no_role_runs_nothing() {
    let (errand, user) = Errand::acme(roles()).await;
    // The condition cannot be evaluated for either user: one has no such claim, and the other's is no number.
    for user in [user, errand.user("acme", json!({ "level": "high" }))] {
        let response = user.rpc("tools/call", json!({ "name": "code", "arguments": { "code": "1" } })).await;
        assert_eq!((response.status, &response.body["error"]), (403, &json!("access_denied")));
    }
}

#[tokio::test]
async fn a_revocation_stops_a_running_programs_next_call() {
    let (errand, user) = Errand::acme(json!({})).await;
    let program = "await codemode.meet({ of: 2 }); return codemode.echo({ value: 1 }).catch((error) => error.code)";
    let (code, ()) = tokio::join!(user.value(program), async {
        errand.upstream.met(1).await;
        errand.apply("acme", json!({ "deny": ["api.echo"] })).await.unwrap();
        errand.upstream.join();
    });
    assert_eq!(code, "denied");
}

#[tokio::test]
async fn the_first_block_is_the_result_alone() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let answer = user.run("async () => { console.log('hello'); return { a: [1, 'two'] } }").await;
    assert_eq!((&*answer.first, &*answer.rest), (r#"{"a":[1,"two"]}"#, "Logs:\nhello"));
    assert_eq!(user.run("async () => 'plain \"text\"'").await.first, "plain \"text\"");
}

#[tokio::test]
async fn an_argument_that_would_be_ignored_runs_nothing() {
    let (errand, user) = Errand::acme(json!({})).await;
    assert_has(
        user.call("code", json!({ "code": "await codemode.save()", "preview": true })).await.first,
        "no argument `preview`",
    );
    assert_has(user.call("code", json!({ "code": 7 })).await.first, "as a string in `code`");
    assert!(errand.upstream.seen().is_empty());
}

#[tokio::test]
async fn the_tool_list_is_private_to_its_user() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let request = user.request().header("mcp-protocol-version", "2026-07-28").header("mcp-method", "tools/list");
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": { "_meta": meta } });
    assert_eq!(send(request, body.to_string()).await.body["result"]["cacheScope"], "private");
}

#[tokio::test]
async fn host_and_origin_are_checked() {
    let errand =
        Errand::with(Database::new().await, |it| it.allow_origin = vec!["https://app.example".parse().unwrap()]).await;
    errand.apply("acme", json!({})).await.unwrap();
    let user = errand.user("acme", json!({}));
    for (name, value, status) in [
        ("host", "localhost", 200),
        ("host", "rebound.example", 403),
        ("origin", &errand.app.origin, 200),
        ("origin", "https://app.example", 200),
        ("origin", "https://app.example.evil.example", 403),
        ("origin", "http://localhost:1", 403),
        ("origin", "null", 403),
    ] {
        let response = send(user.request().header(name, value), r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#).await;
        assert_eq!(response.status, status, "{name}: {value}");
    }
}

#[tokio::test]
async fn requests_are_limited_by_address_before_authentication() {
    let errand = Errand::with(Database::new().await, |it| it.edge_rate = 1.try_into().ok()).await;
    assert_eq!(errand.get("/t/acme/mcp").await.status, 401);
    let burst = futures_util::future::join_all((0..60).map(|_| errand.get("/t/acme/mcp"))).await;
    assert!(burst.iter().any(|response| response.status == 429 && response.headers.contains_key("retry-after")));
    assert_eq!(errand.get("/healthz").await.status, 200);
}

#[tokio::test]
async fn production_needs_tls_and_a_master_key() {
    let refusal = async |url: &str| {
        let mut settings = errand::internal::Settings::loopback("127.0.0.1:0".parse().unwrap(), "unused".into());
        settings.public_url = url.parse().ok();
        errand::internal::Server::prepare(settings, Default::default()).await.err().unwrap().to_string()
    };
    assert_has(refusal("http://mcp.example").await, "https://");
    assert_has(refusal("https://mcp.example").await, "ERRAND_MASTER_KEY");
}

#[tokio::test]
async fn private_addresses_are_refused_unless_the_operator_allows_them() {
    let errand = Errand::with(Database::new().await, |settings| settings.allow_private.clear()).await;
    errand.apply("acme", json!({})).await.unwrap();
    let error = errand.user("acme", json!({})).error("await codemode.echo({ value: 1 })").await;
    assert_has(error, "--allow-private");
    assert!(errand.upstream.seen().is_empty());
}
