//! Upstreams that fail: what is tried again, what is not, and what the program is told.

use serde_json::{Value, json};

use crate::support::{scripted::*, *};

async fn against(replies: Vec<Vec<u8>>) -> (Errand, User, Scripted) {
    let upstream = Scripted::start(replies).await;
    let (errand, user) = Errand::acme(json!({ "sources": { "api": { "base_url": upstream.url } } })).await;
    (errand, user, upstream)
}

#[tokio::test]
async fn a_read_is_tried_three_times_for_faults_that_may_pass() {
    for fault in [HANG_UP, reply(429, "", ""), reply(503, "retry-after: Thu, 01 Jan 2015 00:00:00 GMT", "")] {
        let (_errand, user, upstream) = against(vec![fault.clone(), fault.clone(), reply(200, "", "[1]"), fault]).await;
        assert_eq!(user.value("await codemode.reply()").await, json!([1]));
        assert_eq!(user.thrown("reply()").await["code"], "upstream");
        assert_eq!(upstream.requests().len(), 6);
    }
    let (_errand, user, upstream) = against(vec![reply(500, "", "")]).await;
    assert_eq!((&user.thrown("reply()").await["status"], upstream.requests().len()), (&json!(500), 1));
}

#[tokio::test]
async fn retry_after_is_honoured_within_the_runs_time() {
    let (_errand, user, upstream) =
        against(vec![reply(429, "retry-after: 1", ""), reply(200, "", "{}"), reply(429, "retry-after: 60", "")]).await;
    assert_eq!(user.value("const start = Date.now(); await codemode.reply(); Date.now() - start >= 999").await, true);
    assert_has(user.error("await codemode.reply()").await, "HTTP 429 Too Many Requests (retry after 60 s)");
    assert_eq!(upstream.requests().len(), 3);
}

#[tokio::test]
async fn a_write_is_never_sent_twice() {
    let cut_short = b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{".to_vec();
    for (fault, code, words) in [
        (HANG_UP, "outcome_unknown", "may have been applied"),
        (reply(503, "retry-after: 0", ""), "upstream", "HTTP 503"),
        (reply(302, "location: /elsewhere", ""), "upstream", "HTTP 302"),
        (cut_short, "upstream", "the write was applied"),
    ] {
        let (_errand, user, upstream) = against(vec![fault]).await;
        let thrown = user.thrown("save({ note: 'once' })").await;
        assert_eq!((&thrown["code"], upstream.requests().len()), (&json!(code), 1));
        assert_has(thrown["message"].as_str().unwrap(), words);
    }
}

#[tokio::test]
async fn each_call_has_a_timeout() {
    let (errand, user) = Errand::acme(json!({ "sources": { "api": { "timeout_ms": 300 } } })).await;
    assert_eq!(user.thrown("reply({ hang: true })").await["code"], "timeout");
    assert_eq!(user.thrown("save({ hang: true })").await["code"], "outcome_unknown");
    assert_eq!(errand.upstream.seen().len(), 2);
}

fn with_second_source(errand: &Errand, first: Value) -> Value {
    json!({
        "sources": { "api": first, "other": { "openapi": Upstream::document(), "base_url": errand.upstream.url } },
        "roles": { "all": { "grants": [{ "functions": ["*"] }] } },
    })
}

#[tokio::test]
async fn a_source_that_is_down_fails_fast_and_is_probed_until_it_returns() {
    let errand = Errand::start().await;
    // Bound and not listening, so that connections are refused and the port stays ours.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let down = json!({ "base_url": format!("http://{}", socket.local_addr().unwrap()) });
    errand.apply("acme", with_second_source(&errand, down)).await.unwrap();
    let user = errand.user("acme", json!({}));

    let program = "const fail = () => codemode.reply().catch((error) => error.message);
        [(await Promise.all([1, 2, 3, 4, 5].map(fail)))[0], await fail(), await codemode.other.echo({ value: 1 })]";
    let results = user.value(program).await;
    assert_has(results[0].as_str().unwrap(), "cannot connect");
    assert_has(results[1].as_str().unwrap(), "is not answering, so nothing was sent");
    assert_eq!(results[2], json!({ "value": 1 }));

    tokio::spawn(axum::serve(socket.listen(16).unwrap(), axum::Router::new().fallback(async || "[]")).into_future());
    errand.advance(3).await;
    assert_eq!(user.value("[await codemode.reply(), await codemode.reply()]").await, json!([[], []]));
}

#[tokio::test]
async fn a_source_at_its_cap_holds_up_no_other() {
    let errand = Errand::start().await;
    errand.apply("acme", with_second_source(&errand, json!({ "concurrent_calls": 1 }))).await.unwrap();
    let program =
        "const stuck = [1, 2, 3].map(() => codemode.meet({ of: 99 })); await codemode.other.meet({ of: 2 }); 'passed'";
    assert_eq!(errand.user("acme", json!({})).value(program).await, "passed");
    assert_eq!(errand.upstream.seen().len(), 2);
}

#[tokio::test]
async fn a_reply_that_unpacks_past_the_limit_is_refused_as_it_streams() {
    use std::io::Write;
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&vec![b' '; 2 << 20]).unwrap();
    packed.flush().unwrap();
    // The stream never ends properly, so only a reader that stops at the limit gives this error.
    let upstream = Scripted::start(vec![reply(200, "content-encoding: gzip", packed.get_ref())]).await;
    let file = json!({ "sources": { "api": { "base_url": upstream.url } }, "limits": { "reply_bytes": 1 << 20 } });
    let (_errand, user) = Errand::acme(file).await;
    assert_has(user.error("await codemode.reply()").await, "larger than 1048576 bytes");
}
