//! A paused run goes on once, and only if nothing that it stood on has changed.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Desk, asking, hang_up, written};
use crate::support::*;

const PROGRAM: &str = "const { value } = await codemode.echo({ value: 4711 }); await codemode.save({ note: 'first' }); await codemode.save({ id: value }); Math.random()";

#[tokio::test]
async fn many_resumes_on_two_replicas_repeat_no_call_and_give_one_outcome() {
    let desk = Desk::start().await;
    let pause = desk.pause(PROGRAM).await;
    let duplicate = desk.ada.send(PROGRAM).await;
    assert_eq!((duplicate.pause(), duplicate.rest.contains("NOT RUN AGAIN")), (Some(pause.clone()), true));
    desk.errand.decide(&pause, |_| true).await;
    let (users, before) =
        ([desk.ada.clone(), desk.ada.at(&desk.errand.replica().await)], desk.errand.upstream.seen().len());
    let answers = join_all((0..10).map(|number| users[number % 2].resume(&pause))).await;
    assert!(
        answers.iter().all(|it| (&it.first, &*it.rest) == (&answers[0].first, "Receipt: applied save ×2.")),
        "{answers:#?}"
    );
    assert_eq!(desk.errand.upstream.seen().len(), before + 1);
    assert_eq!(desk.ada.send(PROGRAM).await.first, answers[0].first);
}

#[tokio::test]
async fn a_run_can_pause_again_and_an_approval_covers_one_call() {
    let desk = Desk::start().await;
    let first =
        desk.approved("for (const _ of [1, 2]) await codemode.save({ id: 1 }); codemode.save({ id: 2 }); 'end'").await;
    let second = desk.ada.resume(&first).await.pause().unwrap();
    assert!(second["handle"] == first["handle"] && second["url"] != first["url"] && written(&desk.errand).len() == 1);
    desk.errand.decide(&second, |_| true).await;
    let unawaited = desk.ada.resume(&first).await.pause().unwrap();
    desk.errand.decide(&unawaited, |_| true).await;
    assert_eq!((desk.ada.resume(&first).await.first, written(&desk.errand).len()), ("end".into(), 3));
}

#[tokio::test]
async fn limits_count_across_a_pause() {
    for (limit, value) in [("writes_per_run", 2), ("calls_per_run", 2)] {
        let desk = Desk::with(json!({ "limits": { limit: value } })).await;
        let pause = desk.approved("await codemode.save(); await codemode.save({ id: 1 }); await codemode.save()").await;
        assert_has(desk.ada.resume(&pause).await.first, limit);
        assert_eq!(written(&desk.errand).len(), 2);
    }
}

fn with_grant(grant: Value) -> Value {
    let mut grants = asking(json!("self"));
    grants.as_array_mut().unwrap().push(grant);
    json!({ "roles": { "all": { "grants": grants } } })
}

async fn apply(desk: &Desk, changes: Value) {
    let mut all = merged(json!({ "roles": { "all": { "grants": asking(json!("self")) } } }), changes);
    all["login"] = desk.provider.login();
    desk.errand.apply("acme", all).await.unwrap();
}

#[tokio::test]
async fn a_change_to_what_it_used_ends_it_with_its_receipt() {
    let desk = Desk::start().await;
    let function = |name: &str, change: Value| json!({ "sources": { "api": { "functions": { name: change } } } });
    for change in [
        json!({ "deny": ["api.echo"] }),
        with_grant(json!({ "functions": ["api.echo"], "rows": { "$": "row.value < 10" } })),
        with_grant(json!({ "functions": ["api.save"], "pin": { "kind": "'memo'" } })),
        with_grant(
            json!({ "functions": ["api.save"], "approval": { "when": "has(args.id)", "by": { "role": "all" } } }),
        ),
        json!({ "sources": { "api": { "base_url": format!("{}/v2", desk.errand.upstream.url) } } }),
        function("echo", json!({ "output": { "type": "string" } })),
        function("save", json!({ "fixed": { "kind": "task" } })),
    ] {
        apply(&desk, json!({})).await;
        let pause = desk.approved(&format!("{PROGRAM} // {change}")).await;
        let before = desk.errand.upstream.seen().len();
        apply(&desk, change.clone()).await;
        let answer = desk.ada.resume(&pause).await;
        assert!(answer.first.contains("or your right to it, has changed"), "{change}: {answer:#?}");
        assert_has(answer.rest, "1 applied, 1 not sent");
        apply(&desk, json!({})).await;
        assert!(desk.ada.resume(&pause).await.is_error && desk.errand.upstream.seen().len() == before);
    }
}

#[tokio::test]
async fn a_change_to_the_user_that_a_row_rule_reads_ends_it() {
    let (errand, _) = Errand::acme(with_grant(
        json!({ "functions": ["api.echo"], "rows": { "$": "row.value <= user.claims.level" } }),
    ))
    .await;
    for (level, goes_on) in [(5000, true), (1, false)] {
        let pause = errand
            .user("acme", json!({ "level": 5000, "jti": "a" }))
            .send(&format!("{PROGRAM} // {level}"))
            .await
            .pause()
            .unwrap();
        errand.decide(&pause, |_| true).await;
        assert_eq!(errand.user("acme", json!({ "level": level, "jti": "b" })).resume(&pause).await.is_error, !goes_on);
    }
}

#[tokio::test]
async fn a_change_to_anything_else_does_not() {
    let desk = Desk::start().await;
    let pause = desk
        .approved(&format!("await codemode.reply({{ text: JSON.stringify(Object.keys(codemode)) }}); {PROGRAM}"))
        .await;
    let source = json!({ "exclude": ["meet"], "functions": { "echo": { "summary": "Other words." } } });
    apply(&desk, json!({ "sources": { "api": source }, "texts": { "purpose": "Notes" } })).await;
    assert!(!desk.ada.resume(&pause).await.is_error);
}

#[tokio::test]
async fn a_replay_that_diverges_sends_nothing() {
    let desk = Desk::start().await;
    let pause = desk.approved(PROGRAM).await;
    let (key, mut sql) =
        (errand::internal::MasterKey::parse(MASTER_KEY).unwrap(), desk.errand.database.connect().await);
    let purpose = ["run", "acme", pause["handle"].as_str().unwrap()];
    let sealed: Vec<u8> = sqlx::query_scalar("SELECT sealed FROM write_runs").fetch_one(&mut sql).await.unwrap();
    assert!(!String::from_utf8_lossy(&sealed).contains("4711"));
    let journal = String::from_utf8(key.open(&purpose, &sealed).unwrap())
        .unwrap()
        .replace(r#"{\"value\":4711}"#, r#"{\"value\":4712}"#);
    sqlx::query("UPDATE write_runs SET sealed = $1")
        .bind(key.seal(&purpose, journal.as_bytes()).unwrap())
        .execute(&mut sql)
        .await
        .unwrap();
    assert_has(desk.ada.resume(&pause).await.first, "did not take the same course");
    assert_eq!(written(&desk.errand).len(), 1);
}

#[tokio::test]
async fn what_passes_leaves_it_paused() {
    let desk = Desk::start().await;
    let (pause, errand) = (desk.approved(PROGRAM).await, &desk.errand);
    let app = OAuthApp::register(errand, "/t/acme").await;
    assert_has(app.user(&app.sign_in("bob", "write").await).resume(&pause).await.first, "no paused run");
    assert_has(errand.user("acme", json!({})).resume(&pause).await.first, "no paused run");
    assert_has(app.user(&app.sign_in("ada", "read").await).resume(&pause).await.first, "may only read");
    errand.operate("PUT /disabled?kind=writes", json!(null)).await;
    assert_has(desk.ada.resume(&pause).await.first, "stays paused");
    errand.operate("DELETE /disabled?kind=writes", json!(null)).await;
    // A resumer that died before its first write.
    let died = "UPDATE write_runs SET owner = gen_random_uuid(), leased_until = now() + interval '300 ms'";
    sqlx::query(died).execute(&mut errand.database.connect().await).await.unwrap();
    assert_has(desk.ada.resume(&pause).await.rest, "applied save ×2");
}

#[tokio::test]
async fn a_resume_whose_client_goes_is_not_run_again() {
    let desk = Desk::start().await;
    let pause = desk.approved("await codemode.save({ id: 1, of: 2 }); await codemode.reply({ hang: true })").await;
    hang_up(&desk.ada, json!({ "resume": pause["handle"] }), desk.errand.upstream.met(1)).await;
    desk.errand.upstream.join();
    assert_has(desk.ada.resume(&pause).await.rest, "1 applied");
    assert_eq!(written(&desk.errand).len(), 1);
}

#[tokio::test]
async fn a_journal_expires() {
    let (errand, _) = Errand::acme(
        json!({ "roles": { "all": { "grants": asking(json!("self")) } }, "approvals": { "expire_hours": 2 } }),
    )
    .await;
    let user = || errand.user("acme", json!({}));
    let pause = user().send(PROGRAM).await.pause().unwrap();
    errand.advance(7201).await;
    let route = format!("POST /tenants/acme/approvals/{}", pause["url"].as_str().unwrap().rsplit('/').next().unwrap());
    assert_has(errand.admin(ADMIN_KEY, &route, json!({ "approve": [2] })).await.body.to_string(), "has expired");
    errand.app.tidy().await.unwrap();
    let mut sql = errand.database.connect().await;
    assert!(
        sqlx::query("SELECT FROM write_runs WHERE sealed IS NOT NULL").fetch_all(&mut sql).await.unwrap().is_empty()
    );
    let answer = user().resume(&pause).await;
    assert_has(answer.first, "expired while it waited");
    assert_has(answer.rest, "1 applied, 1 not sent");
    errand.advance(7 * 86_400).await;
    errand.app.tidy().await.unwrap();
    assert!(
        sqlx::query("SELECT FROM writes UNION ALL SELECT FROM approvals").fetch_all(&mut sql).await.unwrap().is_empty()
    );
}
