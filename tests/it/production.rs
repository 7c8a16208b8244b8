//! Replicas together, overload, slow clients and shutting down.

use std::time::Duration;

use errand::internal::{Server, Settings};
use futures_util::future::join_all;
use serde_json::json;
use sqlx::Executor;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpSocket,
};

use crate::support::*;

async fn acme_with(adjust: impl FnOnce(&mut Settings), changes: serde_json::Value) -> (Errand, User) {
    let errand = Errand::with(Database::new().await, adjust).await;
    errand.apply("acme", changes).await.unwrap();
    let user = errand.user("acme", json!({}));
    (errand, user)
}

fn settings(database: &Database) -> Settings {
    let mut settings = Settings::loopback("127.0.0.1:0".parse().unwrap(), "unused".into());
    (settings.database_url, settings.master_key) = (Some(database.url().into()), Some(MASTER_KEY.into()));
    (settings.admin_key, settings.allow_private) = (Some(ADMIN_KEY.into()), loopback().networks);
    settings
}

#[tokio::test]
async fn replicas_can_start_at_once_on_an_empty_database() {
    let database = Database::new().await;
    let replicas = join_all((0..3).map(|_| Errand::with(database.clone(), |_| {}))).await;
    let keys = join_all(replicas.iter().map(async |it| it.get("/.well-known/jwks.json").await.body)).await;
    assert!(keys[0]["keys"].is_array() && keys.iter().all(|it| *it == keys[0]));
}

#[tokio::test]
async fn a_later_schema_is_served_until_it_says_otherwise() {
    let (errand, user) = Errand::acme(json!({})).await;
    let mut sql = errand.database.connect().await;
    let added = "ALTER TABLE audit ADD later text; INSERT INTO _sqlx_migrations VALUES (9999, '', now(), true, '', 0)";
    sql.execute(added).await.unwrap();
    assert_eq!(user.at(&errand.replica().await).value("1").await, 1);

    sql.execute("UPDATE change_counter SET oldest_binary = 9999").await.unwrap();
    let refusal = Server::prepare(settings(&errand.database), Default::default()).await.err().unwrap();
    assert_has(format!("{refusal:#}"), "a newer Errand has migrated this database");
    eventually(async || {
        errand.clock.advance(Duration::from_secs(1));
        user.status().await == 503
    })
    .await;
}

#[tokio::test]
async fn quotas_hold_across_replicas() {
    for (limit, most) in [("runs_per_minute", 5), ("tenant_runs_per_minute", 40), ("tenant_calls_per_minute", 100)] {
        let (first, user) = Errand::acme(json!({ "limits": { limit: most } })).await;
        let second = first.replica().await;
        first.start_minute().await;
        second.clock.advance(second.clock.now().duration_until(first.clock.now()).unsigned_abs());
        eventually(async || user.at(&second).status().await == 200).await;
        let exhaust = async |user: User| loop {
            let answer = user.run("await codemode.reply()").await;
            if answer.is_error {
                return assert_has(answer.first, &format!("(limit {limit})"));
            }
        };
        let other = if limit.starts_with("tenant") { first.user("acme", json!({ "sub": "bo" })) } else { user.clone() };
        join_all([user.clone(), user, other.at(&second), other.at(&second)].map(exhaust)).await;
        let used = first.upstream.seen().len();
        assert!((most..=most + most / 10).contains(&used), "{limit}: {used}");
    }
}

#[tokio::test]
async fn one_users_requests_are_limited_and_anothers_are_not() {
    let (errand, user) = acme_with(|it| it.user_rate = 1.try_into().ok(), json!({})).await;
    let refused = join_all((0..8).map(|_| user.rpc("ping", json!({})))).await.into_iter().find(|it| it.status == 429);
    assert_eq!(refused.unwrap().headers["retry-after"], "1");
    assert_eq!(errand.user("acme", json!({ "sub": "bo" })).status().await, 200);
}

#[tokio::test]
async fn a_tenant_that_fills_the_server_is_turned_away_and_another_is_not() {
    let (errand, user) =
        acme_with(|it| (it.max_runs, it.warm_runs) = (11.try_into().unwrap(), Some(3)), json!({})).await;
    errand.apply("globex", json!({})).await.unwrap();
    tokio::join!(join_all((0..10).map(|_| user.value("await codemode.meet({ of: 11 })"))), async {
        errand.upstream.met(10).await;
        let refused = user.rpc("ping", json!({})).await;
        assert_eq!((refused.status, refused.headers.contains_key("retry-after")), (503, true));
        assert_eq!(errand.user("globex", json!({})).value("1").await, 1);
        errand.upstream.join();
    });
    assert_eq!(user.status().await, 200);
}

#[tokio::test]
async fn endless_loops_end_at_their_limit_in_the_slow_lane_and_keep_their_logs() {
    let (_errand, user) = Errand::acme(json!({ "limits": { "cpu_ms": 100 } })).await;
    let loops = join_all((0..8).map(|_| user.run("console.log('began'); for (;;);")));
    let (loops, short) = tokio::join!(loops, user.value("(await codemode.echo({ value: 1 })).value"));
    assert_eq!(short, 1);
    for answer in loops {
        assert_has(answer.first + &answer.rest, "or replace nested loops with a MapLogs:\nbegan");
    }
}

#[tokio::test]
async fn slow_and_oversized_requests_are_cut_off() {
    let (errand, user) = acme_with(|it| it.read_seconds = 1.try_into().unwrap(), json!({})).await;
    let address = errand.app.origin.trim_start_matches("http://");
    let head = format!("POST /t/acme/mcp HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {}\r\n", user.token);
    let answer = async |sent: String| {
        let mut stream = TcpSocket::new_v4().unwrap().connect(address.parse().unwrap()).await.unwrap();
        stream.write_all(sent.as_bytes()).await.ok();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).await.ok();
        String::from_utf8(answer).unwrap()
    };
    assert_eq!(answer(head.clone()).await, "");
    assert_has(answer(format!("{head}content-length: 9\r\n\r\n{{")).await, " 408 ");
    assert_has(answer(format!("{head}padding: {}\r\n\r\n", "x".repeat(200_000))).await, " 431 ");
    // A run may take longer than its request may.
    assert_eq!(user.value("(await codemode.reply({ delay: 1500 }), 1)").await, 1);
}

#[tokio::test]
async fn a_stopping_replica_turns_unready_finishes_its_runs_and_records_them() {
    let (first, user) = Errand::acme(json!({})).await;
    let mut settings = settings(&first.database);
    settings.drain_seconds = Some(2);
    let server = Server::prepare(settings, Default::default()).await.unwrap();
    let (origin, (stop, stopped)) = (server.app.origin.clone(), tokio::sync::oneshot::channel::<()>());
    let serving = tokio::spawn(server.listen(async { drop(stopped.await) }).await.unwrap());
    let user = User { url: format!("{origin}/t/acme/mcp"), ..user };
    let (slow, ()) =
        tokio::join!(user.value("await codemode.meet({ of: 2 }); await codemode.reply({ delay: 2500 })"), async {
            first.upstream.met(1).await;
            drop(stop);
            eventually(async || send(http::Request::get(format!("{origin}/readyz")), "").await.status == 503).await;
            let late = user.rpc("ping", json!({})).await;
            assert_eq!((late.status, late.headers["connection"].to_str().unwrap()), (200, "close"));
            first.upstream.join();
        });
    assert_eq!(slow, json!({}));
    serving.await.unwrap().unwrap();
    assert_eq!(
        first.database.connect().await.fetch_all("SELECT FROM audit WHERE action IS NULL").await.unwrap().len(),
        1
    );
}

#[tokio::test]
async fn unsafe_settings_are_refused_in_production() {
    let refusal = |adjust: fn(&mut Settings)| {
        let mut settings = Settings::loopback("127.0.0.1:0".parse().unwrap(), "unused".into());
        (settings.public_url, settings.master_key) = ("https://mcp.example".parse().ok(), Some(MASTER_KEY.into()));
        adjust(&mut settings);
        settings.check().err().map(|it| it.to_string())
    };
    assert_eq!(refusal(|it| it.trusted_proxy = vec!["10.0.0.0/8".parse().unwrap()]), None);
    assert_has(refusal(|it| it.trusted_proxy = vec!["0.0.0.0/0".parse().unwrap()]).unwrap(), "your proxies' network");
    assert_has(refusal(|it| it.allow_private = vec!["0.0.0.0/0".parse().unwrap()]).unwrap(), "only your APIs'");
}

#[tokio::test]
async fn a_long_run_sends_progress_only_when_asked() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let call = |meta| {
        let arguments = json!({ "code": "await codemode.reply({ delay: 2500 }); return 'done'" });
        user.rpc("tools/call", json!({ "name": "code", "arguments": arguments, "_meta": meta }))
    };
    let (asked, unasked) = tokio::join!(call(json!({ "progressToken": "p1" })), call(json!({})));
    let events = asked.body.as_str().unwrap();
    assert_has(events.split_once("\"done\"").unwrap().0, r#""notifications/progress","params":{"progressToken":"p1""#);
    assert_eq!(unasked.body["result"]["content"][0]["text"], "done");
}
