//! Traces, metrics and logs of the real binary, whose providers belong to its whole process.

use std::{
    process::Stdio,
    sync::{Arc, Mutex},
};

use axum::{Router, extract::Path, routing::post};
use bytes::Bytes;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use opentelemetry_proto::tonic::collector::{
    metrics::v1::ExportMetricsServiceRequest, trace::v1::ExportTraceServiceRequest,
};
use prost::Message;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::*;

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "b7ad6b7169203331";

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|it| format!("{it:02x}")).collect()
}

fn free_address() -> String {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

#[tokio::test]
async fn one_trace_leads_from_the_client_to_each_call_and_nothing_private_is_told() {
    let (errand, user) = Errand::acme(json!({})).await;
    let received = Arc::new(Mutex::new(Vec::new()));
    let kept = received.clone();
    let collect = async move |Path(signal): Path<String>, body: Bytes| kept.lock().unwrap().push((signal, body));
    let collector = listen(Router::new().route("/v1/{signal}", post(collect))).await;
    let (address, metrics) = (free_address(), free_address());
    let child = Command::new(env!("CARGO_BIN_EXE_errand"))
        .args(["serve", "--listen", &address, "--metrics-listen", &metrics, "--log-format=json", "--max-runs=8"])
        .args(["--database-url", &errand.database.url(), "--master-key", MASTER_KEY, "--admin-key", ADMIN_KEY])
        .arg("--allow-private=127.0.0.1/32")
        .envs([("OTEL_EXPORTER_OTLP_ENDPOINT", &*collector), ("OTEL_SERVICE_NAME", "under-test")])
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let is_listening =
        async || tokio::net::TcpSocket::new_v4().unwrap().connect(address.parse().unwrap()).await.is_ok();
    eventually(is_listening).await;

    let user = User { url: format!("http://{address}/t/acme/mcp"), ..user };
    let code =
        "await codemode.reply({ status: 404 }).catch(() => {}); return await codemode.reply({ text: '\"hush\"' })";
    let meta = json!({ "traceparent": format!("00-{TRACE}-{PARENT}-01"), "tracestate": "a=hush" });
    user.rpc("tools/call", json!({ "name": "code", "arguments": { "code": code }, "_meta": meta })).await;
    user.rpc("tools/call", json!({ "name": "hush" })).await;
    let scraped = send(http::Request::get(format!("http://{metrics}/metrics")), "").await.body;
    let scraped = scraped.as_str().unwrap();
    for line in [
        "mcp_server_operation_duration_seconds_count{gen_ai_tool_name=\"code\",mcp_method_name=\"tools/call\"} 1",
        "errand_run_duration_seconds_count{outcome=\"ok\"} 1",
        "errand_call_duration_seconds_count{access=\"read\",outcome=\"not_found\"} 1",
        "errand_refusals_total{reason=\"memory\"} 0",
        "errand_ready 1",
    ] {
        assert_has(scraped, line);
    }
    kill(Pid::from_raw(child.id().unwrap() as i32), Signal::SIGTERM).unwrap();
    let log = String::from_utf8(child.wait_with_output().await.unwrap().stderr).unwrap();

    let received = received.lock().unwrap();
    let bodies = |wanted| received.iter().filter(move |(signal, _)| signal == wanted).map(|(_, body)| body.clone());
    let resources = bodies("traces").flat_map(|it| ExportTraceServiceRequest::decode(it).unwrap().resource_spans);
    let spans = resources.flat_map(|it| it.scope_spans).flat_map(|it| it.spans);
    let spans: Vec<_> = spans.filter(|it| hex(&it.trace_id) == TRACE).collect();
    assert_eq!(spans.iter().map(|it| &it.name).collect::<Vec<_>>(), ["call reply", "call reply", "tools/call code"]);
    assert_eq!(hex(&spans[2].parent_span_id), PARENT);
    assert_has(format!("{:?}", spans[0].attributes), "not_found");
    for (span, seen) in spans.iter().zip(errand.upstream.seen()) {
        assert_eq!(span.parent_span_id, spans[2].span_id);
        assert_eq!(seen.headers["traceparent"], format!("00-{TRACE}-{}-01", hex(&span.span_id)));
        assert!(!seen.headers.contains_key("tracestate"));
    }
    let pushed = format!("{:?}", ExportMetricsServiceRequest::decode(bodies("metrics").next().unwrap()).unwrap());
    ["under-test", "mcp.server.operation.duration"].iter().for_each(|it| assert_has(&pushed, it));
    let lines: Vec<Value> = log.lines().map(|it| it.parse().unwrap()).collect();
    assert!(lines.iter().any(|it| it["trace_id"] == TRACE && it["outcome"] == "ok" && it["calls"] == 2), "{log}");

    let sent = received.iter().map(|(_, body)| String::from_utf8_lossy(body)).collect::<String>() + &log + scraped;
    assert!(["hush", UPSTREAM_TOKEN, &user.token].iter().all(|secret| !sent.contains(secret)));
}
