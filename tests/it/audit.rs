//! The audit log.

use serde_json::{Value, json};

use crate::support::*;

async fn runs(errand: &Errand, query: &str) -> Vec<Value> {
    errand.operate(&format!("GET /tenants/acme/runs?{query}"), Value::Null).await["items"].as_array().unwrap().clone()
}

async fn last_run(errand: &Errand) -> Value {
    let id = runs(errand, "").await[0]["id"].take();
    errand.operate(&format!("GET /tenants/acme/runs/{}", id.as_str().unwrap()), Value::Null).await
}

#[tokio::test]
async fn a_run_is_recorded_with_each_call_and_no_reply() {
    let grants = json!([{ "functions": ["api.reply"], "rows": { "rows": "row.n > 1" }, "hide": ["pay"] }, { "functions": ["api.echo"], "pin": { "value": "7" } }]);
    let (errand, _) = Errand::acme(json!({ "roles": { "all": { "grants": grants } } })).await;
    let program = "const text = JSON.stringify({ rows: [{ n: 1 }, { n: 2 }] }).replace('2', '2,\"\\\\u0070ay\":3');
        await codemode.reply({ text }); await codemode.echo(); await codemode.save().catch(() => {}); 'a\0result'";
    errand.user("acme", json!({ "azp": "claude" })).value(program).await;

    let run = last_run(&errand).await;
    let summary = ["subject", "client", "outcome", "tokens", "calls", "refusals"].map(|key| run[key].clone());
    assert_eq!(
        (json!(summary), &run["detail"]["program"]),
        (json!(["ada", "claude", "ok", 24, 3, 1]), &json!(program))
    );
    let [masked, pinned, refused] = &run["detail"]["calls"].as_array().unwrap()[..] else { panic!("{run}") };
    assert_eq!(
        json!([masked["rule"], masked["status"], masked["rows_removed"], masked["fields_removed"]]),
        json!(["roles.all.grants[0]", 200, 1, ["pay"]])
    );
    assert_eq!(
        json!([pinned["arguments"], pinned["sent_arguments"], pinned["reply"]]),
        json!([{}, { "value": 7 }, null])
    );
    assert_eq!(
        json!([refused["function"], refused["refused"], refused["error"], refused["rule"]]),
        json!(["save", true, "denied", "no grant"])
    );
    assert!(masked["latency_ms"].is_number());

    errand.operate("PUT /tenants/acme/audit-settings", json!({ "keep_replies": true })).await;
    errand.user("acme", json!({})).value("await codemode.echo()").await;
    assert_eq!(last_run(&errand).await["detail"]["calls"][0]["reply"], r#"{"value":7}"#);
}

#[tokio::test]
async fn secrets_are_removed_from_arguments_and_from_the_program() {
    let (errand, user) = Errand::acme(json!({})).await;
    user.value("const it = 'hunter2-hunter2', apiKey = 'sk-1'; await codemode.save({ lines: [{ amount: 1, newPassword: it, page_token: 'p2' }] })").await;
    let run = last_run(&errand).await;
    assert_eq!(
        run["detail"]["calls"][0]["arguments"],
        json!({ "lines": [{ "amount": 1, "newPassword": "[redacted]", "page_token": "p2" }] })
    );
    assert!(
        !run.to_string().contains("hunter2")
            && !run.to_string().contains("sk-1")
            && !run.to_string().contains(&user.token),
        "{run}"
    );
}

#[tokio::test]
async fn refusals_and_abandoned_runs_are_recorded_and_can_be_filtered() {
    let members = json!({ "when": "user.sub != 'eve'" });
    let (errand, ada) = Errand::acme(
        json!({ "deny": ["api.save"], "roles": { "all": { "members": members } }, "limits": { "cpu_ms": 500 } }),
    )
    .await;
    ada.value("await codemode.echo({ value: 1 })").await;
    ada.error("await codemode.save()").await;
    errand.user("acme", json!({ "sub": "bo\0", "client_id": "cursor" })).error("for (;;);").await;
    assert_eq!(errand.user("acme", json!({ "sub": "eve" })).status().await, 403);
    tokio::select! {
        answer = ada.run("await codemode.meet({ of: 2 })") => panic!("{answer:?}"),
        () = errand.upstream.met(1) => {}
    }
    eventually(async || runs(&errand, "").await.len() == 5).await;

    let outcomes = async |query: &str| {
        runs(&errand, query)
            .await
            .iter()
            .map(|run| run["outcome"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (query, expected) in [
        ("", "cancelled refused limit error ok"),
        ("subject=ada", "cancelled error ok"),
        ("client=cursor", "limit"),
        ("refused=true", "refused error"),
        ("function=save", "error"),
        ("function=echo&outcome=ok&since=2020-01-01T00:00:00Z", "ok"),
        ("until=2020-01-01T00:00:00Z", ""),
    ] {
        assert_eq!(outcomes(query).await, expected, "{query}");
    }
    let changes = errand.operate("GET /tenants/acme/audit?kind=admin", Value::Null).await;
    assert_eq!(
        json!([changes["items"][0]["action"], changes["items"][0]["subject"], changes["items"][1]]),
        json!(["apply", "operator", null])
    );
}

#[tokio::test]
async fn nothing_is_lost_while_the_log_cannot_be_written_and_all_of_it_exports() {
    let (errand, user) = Errand::acme(json!({ "limits": { "runs_per_minute": 1000 } })).await;
    let mut sql = errand.database.connect().await;
    sqlx::query("REVOKE INSERT ON audit FROM errand_confined").execute(&mut sql).await.unwrap();
    for number in 0..230 {
        user.value(&number.to_string()).await;
    }
    sqlx::query("GRANT INSERT ON audit TO errand_confined").execute(&mut sql).await.unwrap();

    let export = errand.operate("GET /tenants/acme/audit-export?kind=run", Value::Null).await;
    let programs =
        export.as_str().unwrap().lines().map(|line| line.parse::<Value>().unwrap()["detail"]["program"].take());
    assert!(programs.eq((0..230).rev().map(|number| json!(number.to_string()))));
}

#[tokio::test]
async fn a_full_queue_refuses_new_runs_rather_than_drop_entries() {
    let limits = json!({ "runs_per_minute": 1000, "result_chars": 1_000_000 });
    let (errand, user) = Errand::acme(json!({ "limits": limits })).await;
    let mut sql = errand.database.connect().await;
    sqlx::query("REVOKE INSERT ON audit FROM errand_confined").execute(&mut sql).await.unwrap();
    let mut accepted = 0;
    let refusal = loop {
        let call = json!({ "name": "code", "arguments": { "code": "'x'.repeat(1e6)" } });
        match user.rpc("tools/call", call).await {
            it if it.status == 503 || it.body["result"]["isError"] == true => break it.body.to_string(),
            _ => accepted += 1,
        }
        assert!(accepted < 100, "the queue has no bound");
    };
    assert_has(refusal, "the audit log cannot");
    sqlx::query("GRANT INSERT ON audit TO errand_confined").execute(&mut sql).await.unwrap();
    assert_eq!(runs(&errand, "limit=500").await.len(), accepted);
    assert_eq!(user.value("1").await, 1);
}

#[tokio::test]
async fn entries_are_kept_for_as_long_as_their_tenant_says() {
    let (errand, user) = Errand::acme(json!({ "audit": { "retention_days": 2 } })).await;
    errand.apply("globex", json!({})).await.unwrap();
    user.value("await codemode.reply()").await;
    for left in [1, 0] {
        assert!(!runs(&errand, "function=reply").await.is_empty());
        errand.advance(36 * 3600).await;
        errand.app.ops.enforce_retention().await.unwrap();
        assert_eq!(runs(&errand, "").await.len(), left);
    }
    assert!(
        sqlx::query("SELECT FROM audit_functions")
            .fetch_all(&mut errand.database.connect().await)
            .await
            .unwrap()
            .is_empty()
    );
    assert_eq!(errand.operate("GET /tenants/globex/audit", Value::Null).await["items"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn long_arguments_are_abridged_and_still_lose_their_secrets() {
    let (errand, user) = Errand::acme(json!({})).await;
    user.value("const it = 'hunter2-hunter2'; await codemode.save({ note: 'x'.repeat(9000), lines: [{ amount: 1, password: it }] })").await;
    let run = last_run(&errand).await;
    assert_eq!(
        (&run["detail"]["calls"][0]["abridged"], &run["detail"]["calls"][0]["arguments"]["lines"][0]["amount"]),
        (&json!(true), &json!(1))
    );
    assert!(!run.to_string().contains("hunter2"), "{run}");
}
