//! What a program can and cannot do to the server, and to other runs.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn promise_all_makes_its_calls_at_once() {
    let (errand, user) = Errand::acme(json!({})).await;
    // Each of these is answered only once all twenty have arrived.
    assert_eq!(
        user.value("(await Promise.all(Array.from({ length: 20 }, () => codemode.meet({ of: 20 })))).length").await,
        20
    );
    assert_eq!(errand.upstream.seen().len(), 20);
}

#[tokio::test]
async fn runaway_programs_end_in_clear_errors_while_another_run_goes_on() {
    let (errand, user) = Errand::acme(json!({ "limits": { "cpu_ms": 1500, "memory_mib": 16 } })).await;
    let bystander = user.value("await codemode.meet({ of: 2 }); return 'unharmed'");
    let runaways = async {
        errand.upstream.met(1).await;
        for (program, cause) in [
            ("for (;;) {}", "limit cpu_ms"),
            ("for (;;) { try { for (;;) await null } catch {} }", "limit cpu_ms"),
            ("/(a+)+$/.test('a'.repeat(60) + '!')", "limit cpu_ms"),
            ("const kept = []; for (;;) { try { kept.push(new Array(1e5).fill(1)) } catch {} }", "limit memory_mib"),
            ("const down = (n) => down(n + 1) + 1; return down(0)", "call stack"),
            ("JSON.parse('['.repeat(1e6))", "call stack"),
            ("await new Promise(() => {})", "can never settle"),
        ] {
            assert_has(user.error(program).await, cause);
        }
        errand.upstream.join();
    };
    assert_eq!(tokio::join!(bystander, runaways).0, "unharmed");
}

#[tokio::test]
async fn a_busy_guest_yields_its_thread() {
    // This runtime has one thread, so the second run can end first only if the first gives way.
    let (errand, user) = Errand::acme(json!({})).await;
    let quick = async {
        errand.upstream.met(1).await;
        user.value("await codemode.echo({ value: 1 }); return 'first'").await
    };
    tokio::select! {
        answer = user.run("await codemode.meet({ of: 1 }); for (;;) {}") => panic!("the loop ended first: {answer:?}"),
        value = quick => assert_eq!(value, "first"),
    }
}

#[tokio::test]
async fn nothing_that_a_run_leaves_behind_is_visible_to_the_next() {
    // One slot, so each run has the very memory that the last one had.
    let errand = Errand::with(Database::new().await, |settings| settings.max_runs = 1.try_into().unwrap()).await;
    errand.apply("acme", json!({})).await.unwrap();
    let user = errand.user("acme", json!({}));
    let look =
        "[typeof leak, typeof [].leak, JSON.stringify({}), new Uint8Array(8e6).some(Boolean), typeof codemode.echo]";
    let clean = user.value(look).await;
    assert_eq!(clean, json!(["undefined", "undefined", "{}", false, "function"]));
    user.run("leak = Array.prototype.leak = new Uint8Array(8e6).fill(7); codemode.echo = 1; JSON.stringify = () => 'x'; setInterval(() => {}, 1); return 'done'").await;
    assert_eq!(user.value(look).await, clean);
}

#[tokio::test]
async fn a_full_pool_refuses_and_recovers() {
    let errand = Errand::with(Database::new().await, |settings| settings.max_runs = 1.try_into().unwrap()).await;
    errand.apply("acme", json!({})).await.unwrap();
    let user = errand.user("acme", json!({}));
    tokio::join!(user.value("await codemode.meet({ of: 2 })"), async {
        errand.upstream.met(1).await;
        assert_has(user.rpc("ping", json!({})).await.body.to_string(), "as many programs as it can");
        errand.upstream.join();
    });
    assert_eq!(user.value("1").await, 1);
}

#[tokio::test]
async fn fuel_is_an_operators_setting() {
    let errand = Errand::with(Database::new().await, |settings| settings.fuel = Some(50_000_000)).await;
    errand.apply("acme", json!({})).await.unwrap();
    let user = errand.user("acme", json!({}));
    assert_eq!(user.value("let n = 0; while (n < 1e3) n++; n").await, 1000);
    assert_has(user.error("let n = 0; while (n < 1e7) n++; n").await, "fuel");
}

#[tokio::test]
async fn cyclic_garbage_is_collected() {
    let (_errand, user) = Errand::acme(json!({ "limits": { "memory_mib": 32 } })).await;
    let program = "for (let i = 0; i < 300; i++) { const a = { text: 'x'.repeat(1e6) + i, list: new Array(1e4).fill(i) }; a.self = a } return 'ok'";
    assert_eq!(user.value(program).await, "ok");
}

#[tokio::test]
async fn a_client_that_goes_away_ends_its_run() {
    let (errand, user) = Errand::acme(json!({ "limits": { "concurrent_runs": 1 } })).await;
    tokio::select! {
        answer = user.run("await codemode.meet({ of: 2 })") => panic!("{answer:?}"),
        () = errand.upstream.met(1) => {}
    }
    eventually(async || !user.run("1").await.is_error).await;
}
