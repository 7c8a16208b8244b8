//! Each limit, just under and just over.

use serde_json::{Value, json};

use crate::support::*;

async fn limited(limits: Value) -> (Errand, User) {
    Errand::acme(json!({ "limits": limits })).await
}

fn sleep(ms: u32) -> String {
    format!("await new Promise((done) => setTimeout(done, {ms})); 'woke'")
}

/// The code of each call's error, or null.
fn codes(count: u32, call: &str) -> String {
    format!(
        "const codes = []; for (let i = 0; i < {count}; i++) codes.push(await codemode.{call}.then(() => null, (error) => error.code)); codes"
    )
}

#[test]
fn the_defaults_are_the_documented_ones() {
    let it = errand::internal::Limits::DEFAULTS;
    assert_eq!([it.answer_ms, it.cpu_ms, it.memory_mib, it.program_bytes], [60_000, 10_000, 128, 256 << 10]);
    assert_eq!([it.reply_bytes, it.held_bytes, it.result_chars, it.log_chars], [16 << 20, 64 << 20, 24_000, 8_000]);
    assert_eq!([it.calls_per_run, it.calls_in_flight, it.writes_per_run], [1000, 64, 100]);
    assert_eq!(it.run_time().as_secs(), 59);
}

#[tokio::test]
async fn answer_time() {
    let (_errand, user) = limited(json!({ "answer_ms": 3000 })).await;
    let (under, over, writing) = (sleep(2000), sleep(2900), "await codemode.save({ hang: true })");
    let (under, over, writing) = tokio::join!(user.value(&under), user.error(&over), user.run(writing));
    assert_eq!(under, "woke");
    assert_has(over, "within 3s (limit answer_ms)");
    assert_has(writing.rest, r#"save({"hang":true}): outcome unknown"#);
}

#[tokio::test]
async fn cpu_time_adds_up_and_waiting_is_free() {
    let (_errand, user) = limited(json!({ "cpu_ms": 300 })).await;
    assert_eq!(user.value(&format!("for (let i = 0; i < 1e4; i++); {}", sleep(400))).await, "woke");
    let in_short_steps = "for (;;) { for (let i = 0; i < 1e5; i++); await new Promise(setImmediate) }";
    assert_has(user.error(in_short_steps).await, "300ms of CPU time (limit cpu_ms)");
}

#[tokio::test]
async fn memory() {
    let (_errand, user) = limited(json!({ "memory_mib": 32 })).await;
    assert_eq!(user.value("new Uint8Array(29 << 20).length").await, 29 << 20);
    assert_has(
        user.error("try { new Uint8Array(32 << 20) } catch {} 'caught'").await,
        "32 MiB of memory (limit memory_mib)",
    );
}

#[tokio::test]
async fn program_text() {
    let (_errand, user) = limited(json!({})).await;
    let program = |bytes: usize| format!("1 //{}", "\u{1}".repeat(bytes - 4));
    assert_eq!(user.value(&program(256 << 10)).await, 1);
    assert_has(user.error(&program((256 << 10) + 1)).await, "262145 bytes, and the limit is 262144 (program_bytes)");
}

#[tokio::test]
async fn one_reply() {
    let (_errand, user) = limited(json!({ "reply_bytes": 100_000 })).await;
    assert_eq!(user.value("(await codemode.reply({ size: 100000 })).length").await, 99_998);
    assert_has(
        user.error("await codemode.reply({ size: 100001 })").await,
        "larger than 100000 bytes (limit reply_bytes)",
    );
    assert_has(user.error("await codemode.save({ size: 100001 })").await, "the write was applied");
}

#[tokio::test]
async fn bytes_held_by_the_host() {
    let (_errand, user) = limited(json!({ "held_bytes": 50_000 })).await;
    let arguments = r#"{"size":49986}"#.len();
    assert_eq!(
        user.value(&codes(3, &format!("reply({{ size: {} }})", 50_000 - arguments))).await,
        json!([null, null, null])
    );
    assert_has(
        user.error(&format!("await codemode.reply({{ size: {} }})", 50_001 - arguments)).await,
        "limit held_bytes",
    );
    assert_has(
        user.error("await Promise.all([1, 2].map(() => codemode.save({ note: 'x'.repeat(25000) })))").await,
        "limit held_bytes",
    );
}

#[tokio::test]
async fn calls_and_writes_per_run() {
    let (errand, user) = limited(json!({ "calls_per_run": 3, "writes_per_run": 2 })).await;
    assert_eq!(user.value(&codes(4, "reply()")).await, json!([null, null, null, "limit"]));
    assert_eq!(user.value(&codes(3, "save()")).await, json!([null, null, "limit"]));
    assert_eq!(errand.upstream.seen().len(), 5);
    assert_has(user.error("for (;;) await codemode.reply()").await, "3 calls (limit calls_per_run)");
    assert_has(user.error("for (;;) await codemode.save()").await, "2 writes (limit writes_per_run)");
}

#[tokio::test]
async fn further_calls_wait_their_turn() {
    for limit in ["calls_in_flight", "concurrent_calls"] {
        let (errand, user) = limited(json!({ limit: 3 })).await;
        // The fourth call is made only after a timer that fires once the first three have long been waiting.
        let program = "const calls = [1, 2, 3, 4].map(() => codemode.meet({ of: 4 }));
            await Promise.race([...calls, new Promise((done) => setTimeout(done, 300, 'still waiting'))])";
        assert_eq!(user.value(program).await, "still waiting");
        errand.upstream.met(3).await;
        assert_eq!(errand.upstream.seen().len(), 3, "{limit}");
        assert_eq!(
            user.value("(await Promise.all(Array.from({ length: 10 }, () => codemode.meet({ of: 6 })))).length").await,
            10
        );
    }
}

#[tokio::test]
async fn result_and_log_length() {
    let (_errand, user) = limited(json!({ "result_chars": 100, "log_chars": 21 })).await;
    let fits = user.run("console.log('é'.repeat(10)); console.log('b'.repeat(10)); 'é'.repeat(100)").await;
    assert_eq!((fits.first, fits.rest), ("é".repeat(100), format!("Logs:\n{}\n{}", "é".repeat(10), "b".repeat(10))));
    let over =
        user.run("console.log('é'.repeat(10)); console.log('b'.repeat(11)); console.log('c'); 'é'.repeat(101)").await;
    assert!(over.first.chars().count() <= 100 && over.first.ends_with("more characters"), "{over:?}");
    assert_has(
        &over.rest,
        &format!("\n{}… (the log is cut at 21 characters)\nNotice: The result had 101 characters", "b".repeat(10)),
    );
}

#[tokio::test]
async fn rates_are_per_user() {
    let (errand, user) = limited(json!({ "runs_per_minute": 2, "calls_per_minute": 3 })).await;
    errand.start_minute().await;
    assert_eq!(user.value(&codes(2, "reply()")).await, json!([null, null]));
    assert_eq!(user.value(&codes(2, "reply()")).await, json!([null, "limit"]));
    assert_has(user.error("1").await, "2 runs a minute (limit runs_per_minute). Try again in");
    assert_eq!(errand.user("acme", json!({ "sub": "bo" })).value(&codes(1, "reply()")).await, json!([null]));
    errand.start_minute().await;
    assert_eq!(user.value("1").await, 1);
}

#[tokio::test]
async fn concurrent_runs_are_per_tenant() {
    let (errand, user) = limited(json!({ "concurrent_runs": 2 })).await;
    errand.apply("globex", json!({})).await.unwrap();
    let waiting = || user.value("await codemode.meet({ of: 3 })");
    tokio::join!(waiting(), waiting(), async {
        errand.upstream.met(2).await;
        assert_has(errand.user("acme", json!({ "sub": "bo" })).error("1").await, "limit concurrent_runs");
        assert_eq!(errand.user("globex", json!({})).value("1").await, 1);
        errand.upstream.join();
    });
}

#[tokio::test]
async fn values_in_one_calls_arguments() {
    let (_errand, user) = limited(json!({})).await;
    let save = |count: u32| format!("save({{ lines: Array({count}).fill({{ amount: 1 }}), note: ',['.repeat(2e5) }})");
    assert_eq!(user.value(&format!("await codemode.{}", save(49_999))).await, json!({}));
    assert_has(user.thrown(&save(50_000)).await["message"].as_str().unwrap(), "may hold 100000 values");
}

#[tokio::test]
async fn the_gates_work_counts_as_the_runs_cpu_time() {
    let grants = json!([{ "functions": ["api.reply"], "hide": ["salary"] }]);
    let (_errand, user) =
        Errand::acme(json!({ "limits": { "cpu_ms": 500 }, "roles": { "all": { "grants": grants } } })).await;
    let program = "const x = 'a_'.repeat(1e5); for (;;) await codemode.reply({ x }).catch(() => {})";
    assert_has(user.error(program).await, "limit cpu_ms");
}
