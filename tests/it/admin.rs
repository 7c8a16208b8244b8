//! The admin API's operations, and the commands that use them.

use serde_json::{Value, json};

use crate::support::*;

const NONE: Value = Value::Null;

#[tokio::test]
async fn a_confirmed_revocation_refuses_the_next_call_of_a_running_program() {
    let suspend = format!("PUT /tenants/acme/suspended-users?issuer={ISSUER}&subject=ada");
    for (route, body) in [
        ("PUT /tenants/acme/deny", json!(["api.echo"])),
        ("PUT /tenants/acme/roles/all/members", json!({ "groups": ["others"] })),
        ("PUT /tenants/acme/issuers", json!([])),
        ("PUT /tenants/acme/suspension", NONE),
        ("DELETE /tenants/acme", NONE),
        (&suspend, NONE),
    ] {
        let (errand, user) = Errand::acme(json!({})).await;
        let program = "await codemode.meet({ of: 2 }); return codemode.echo({ value: 1 }).catch((error) => error.code)";
        let (code, ()) = tokio::join!(user.value(program), async {
            errand.upstream.met(1).await;
            errand.operate(route, body).await;
            errand.upstream.join();
        });
        assert_eq!((code, errand.upstream.seen().len()), (json!("denied"), 1), "{route}");
    }
}

#[tokio::test]
async fn suspensions_hold_until_lifted_and_outlast_a_rollback() {
    let (errand, ada) = Errand::acme(json!({})).await;
    let (bo, key) = (errand.user("acme", json!({ "sub": "bo" })), errand.key("/tenants/acme", false).await);
    let who = format!("/tenants/acme/suspended-users?issuer={ISSUER}&subject=ada");
    errand.operate("PUT /tenants/acme/limits", json!({ "cpu_ms": 900 })).await;
    errand.operate(&format!("PUT {who}"), NONE).await;
    errand.operate("POST /tenants/acme/revisions/1/rollback", NONE).await;
    assert_eq!([ada.status().await, bo.status().await], [403, 200]);
    assert_eq!(errand.admin(&key, "PUT /tenants/acme/suspended-users?issuer=typo&subject=bo", NONE).await.status, 422);

    errand.operate("PUT /tenants/acme/suspension", NONE).await;
    assert_eq!([bo.status().await, errand.admin(&key, "GET /tenants/acme", NONE).await.status], [403, 403]);
    errand.operate("DELETE /tenants/acme/suspension", NONE).await;
    errand.operate(&format!("DELETE {who}"), NONE).await;
    assert_eq!([ada.status().await, bo.status().await], [200, 200]);
}

#[tokio::test]
async fn deleting_a_tenant_leaves_none_of_its_data() {
    let (errand, user) = Errand::acme(json!({})).await;
    errand.apply("globex", json!({})).await.unwrap();
    let key = errand.key("/tenants/acme", false).await;
    user.value("await codemode.reply()").await;
    errand.app.registry.exchange_latencies().await;
    errand.operate(&format!("PUT /tenants/acme/suspended-users?issuer={ISSUER}&subject=bo"), NONE).await;
    errand.operate("DELETE /tenants/acme", NONE).await;

    let mut sql = errand.database.connect().await;
    let tables = "SELECT table_name::text FROM information_schema.columns WHERE column_name = 'tenant' AND table_name <> 'changes'";
    for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&mut sql).await.unwrap() {
        let left = sqlx::query(sqlx::AssertSqlSafe(format!("SELECT FROM {table} WHERE tenant = 'acme'")));
        assert!(left.fetch_all(&mut sql).await.unwrap().is_empty(), "{table}");
    }
    assert_eq!([user.status().await, errand.admin(&key, "GET /tenants/acme", NONE).await.status], [401, 401]);
    assert_eq!(
        errand.operate("GET /tenants", NONE).await["items"],
        json!([{ "id": "globex", "revision": 1, "suspended": false }])
    );
    assert_eq!(errand.operate("GET /audit", NONE).await["items"][0]["detail"], json!({ "tenant": "acme" }));
}

#[tokio::test]
async fn changes_are_revisions_with_etags_history_and_rollback() {
    let (errand, user) = Errand::acme(json!({})).await;
    let put = async |route: &str, tag: &str, body: Value| {
        send(errand.admin_request(ADMIN_KEY, route).header("if-match", tag), body.to_string()).await
    };
    assert_eq!(errand.admin(ADMIN_KEY, "GET /tenants/acme/deny", NONE).await.headers["etag"], "\"1\"");
    let changed = put("PUT /tenants/acme/deny", "\"1\"", json!(["api.echo"])).await;
    assert_eq!(
        (&changed.headers["etag"], &changed.body["changes"]),
        (&"\"2\"".parse().unwrap(), &json!(["+ deny: [\"api.echo\"]"]))
    );
    assert_eq!(put("PUT /tenants/acme/deny", "\"1\"", json!([])).await.status, 412);

    let invalid = put(
        "PUT /tenants/acme/roles/b",
        "*",
        json!({ "members": {}, "grants": [{ "functions": ["api.echo"], "hide": ["valeu"] }] }),
    )
    .await;
    assert_eq!((invalid.status, &invalid.body["place"]), (422, &json!("roles.b.grants[0].hide[0]")));
    assert_eq!(put("PUT /tenants/acme/deny?dry_run=true", "*", json!([])).await.body["revision"], 2);
    assert_eq!(put("PUT /tenants/acme/texts", "*", json!([])).await.status, 422);
    let listed = put("PUT /tenants/acme/roles", "*", json!({ "b": { "members": [["hr"]], "grants": [] } })).await;
    assert_eq!((listed.status, &listed.body["place"]), (422, &json!("b.members")));
    let stray = put("PUT /tenants/acme", "*", json!({ "spec": {}, "documents": { "typo": {} } })).await;
    assert_eq!((stray.status, &stray.body["place"]), (422, &json!("documents")));
    assert_eq!(put("PUT /tenants/acme/deny?dryrun=true", "*", json!([])).await.status, 400);
    assert_eq!(user.value("'echo' in codemode").await, false);

    assert_eq!(errand.operate("POST /tenants/acme/revisions/1/rollback", NONE).await["revision"], 3);
    assert_eq!(user.value("await codemode.echo({ value: 1 })").await, json!({ "value": 1 }));
    let first = errand.operate("GET /tenants/acme/revisions?limit=2", NONE).await;
    let second = errand
        .operate(&format!("GET /tenants/acme/revisions?cursor={}", first["next_cursor"].as_str().unwrap()), NONE)
        .await;
    assert_eq!(
        [&first["items"][0]["number"], &second["items"][0]["number"], &second["next_cursor"]],
        [&json!(3), &json!(1), &NONE]
    );
}

#[tokio::test]
async fn changes_made_at_once_on_two_replicas_are_all_kept() {
    let (first, _) = Errand::acme(json!({})).await;
    let second = Errand::with(first.database.clone(), |_| {}).await;
    let add = async |(number, replica): (usize, &Errand)| {
        replica.operate(&format!("PUT /tenants/acme/roles/r{number}"), json!({ "members": {}, "grants": [] })).await
    };
    futures_util::future::join_all([&first, &second].repeat(3).into_iter().enumerate().map(add)).await;
    assert_eq!(first.operate("GET /tenants/acme/roles", NONE).await.as_object().unwrap().len(), 7);
}

#[tokio::test]
async fn keys_are_stored_hashed_and_stop_at_once() {
    let (errand, _) = Errand::acme(json!({})).await;
    let created = errand.operate("POST /tenants/acme/keys", json!({ "name": "ci" })).await;
    let key = created["key"].as_str().unwrap();
    let stored =
        "SELECT string_agg(row, '') FROM (SELECT k::text FROM api_keys k UNION SELECT a::text FROM audit a) rows (row)";
    assert!(
        !sqlx::query_scalar::<_, String>(stored)
            .fetch_one(&mut errand.database.connect().await)
            .await
            .unwrap()
            .contains(key)
    );
    assert_eq!(errand.admin(key, "PUT /tenants/other", json!({ "spec": {} })).await.status, 404);
    errand.operate(&format!("DELETE /tenants/acme/keys/{}", created["id"].as_str().unwrap()), NONE).await;
    assert_eq!(errand.admin(key, "GET /tenants/acme", NONE).await.status, 401);
}

#[tokio::test]
async fn a_stored_secret_cannot_be_sent_to_a_new_address() {
    let (errand, user) = Errand::acme(json!({})).await;
    let thief = Upstream::start().await;
    let source = errand.operate("GET /tenants/acme/sources/api", NONE).await;
    assert_eq!(source["auth"], json!({ "bearer": { "secret": "api.auth" } }));
    for stolen in [
        merged(source.clone(), json!({ "base_url": thief.url })),
        json!({ "mcp": thief.url, "headers": { "x": { "secret": "api.auth" } } }),
        json!({ "openapi": thief.url, "auth": source["auth"] }),
    ] {
        let refused = errand.admin(ADMIN_KEY, "PUT /tenants/acme/sources/api?dry_run=true", stolen).await;
        assert_has(refused.body["detail"].as_str().unwrap(), "is not sent to a new address");
    }
    assert!(thief.seen().is_empty());
    assert_eq!(errand.admin(ADMIN_KEY, "DELETE /tenants/acme/secrets/api.auth", NONE).await.status, 422);

    errand.operate("PUT /tenants/acme/secrets/api.auth", json!({ "value": "rotated" })).await;
    user.value("await codemode.reply()").await;
    assert_eq!(errand.upstream.seen()[0].headers["authorization"], "Bearer rotated");
    errand
        .operate(
            "PUT /tenants/acme/sources/api",
            merged(source, json!({ "base_url": thief.url, "auth": { "bearer": "theirs" } })),
        )
        .await;
    assert_eq!(errand.operate("GET /tenants/acme/secrets", NONE).await, json!({ "api.auth": [thief.url] }));
}

#[tokio::test]
async fn the_api_reads_no_file_or_variable_and_runs_no_command() {
    let (errand, _) = Errand::acme(json!({})).await;
    let local = json!({ "$ref": format!("file://{}#/paths/~1echo", Upstream::document()) });
    let upload = json!({ "spec": { "sources": { "s": { "openapi": "a", "base_url": errand.upstream.url } } }, "documents": { "s": { "openapi": "3.1.0", "paths": { "/a": local } } } });
    for (route, body, refusal) in [
        ("PUT /tenants/acme/sources/s", json!({ "command": "true" }), "only the operator's own files"),
        ("PUT /tenants/acme/sources/s", json!({ "openapi": Upstream::document() }), "a file cannot be read here"),
        (
            "PUT /tenants/acme/issuers",
            json!([{ "issuer": "a", "audience": "b", "jwks_file": Upstream::document() }]),
            "a file cannot be read here",
        ),
        ("PUT /tenants/acme", upload, "leads nowhere"),
    ] {
        assert_has(errand.admin(ADMIN_KEY, route, body).await.body["detail"].as_str().unwrap(), refusal);
    }
    errand.operate("PUT /tenants/acme/texts", json!({ "purpose": "${PATH}" })).await;
    assert_eq!(errand.operate("GET /tenants/acme/texts", NONE).await["purpose"], "${PATH}");
}

#[tokio::test]
async fn a_source_keeps_its_state_through_a_change_that_does_not_touch_it() {
    let issuer = scripted::Scripted::start(vec![scripted::reply(200, "", r#"{"access_token":"token"}"#)]).await;
    let auth = json!({ "bearer": null, "client_credentials": { "token_url": issuer.url, "client_id": "a", "client_secret": "b" } });
    let (errand, user) = Errand::acme(json!({ "sources": { "api": { "auth": auth } } })).await;
    for (route, body, fetched) in [
        ("PUT /tenants/acme/deny", json!(["api.save"]), 1),
        ("PUT /tenants/acme/secrets/api.auth", json!({ "value": "c" }), 2),
    ] {
        user.value("await codemode.reply()").await;
        errand.operate(route, body).await;
        user.value("await codemode.reply()").await;
        assert_eq!(issuer.requests().len(), fetched);
    }
}

#[tokio::test]
async fn explain_and_what_if_give_the_gates_own_answers() {
    let grants = json!([{ "functions": ["api.*"] }, { "functions": ["api.echo"], "when": "args.value < 10" }]);
    let (errand, user) = Errand::acme(json!({ "roles": { "all": { "grants": grants } } })).await;
    let explain = async |function: &str, value: i32| {
        errand
            .operate(
                "POST /tenants/acme/explain",
                json!({ "claims": { "sub": "ada" }, "function": function, "arguments": { "value": value } }),
            )
            .await
    };
    let allowed = explain("echo", 1).await;
    assert_eq!(
        (&allowed["roles"], &allowed["call"]["rule"]),
        (&json!(["all"]), &json!("roles.all.grants[0], roles.all.grants[1]"))
    );
    assert_eq!(allowed["functions"].as_object().unwrap().keys().collect::<Vec<_>>(), ["echo", "meet", "reply"]);
    assert_eq!(
        [&explain("echo", 10).await["call"]["rule"], &explain("save", 1).await["call"]["rule"]],
        ["roles.all.grants[1].when", "no grant"]
    );

    user.value("await Promise.allSettled([1, 5, 50, 'bad'].map((value) => codemode.echo({ value }))); 1").await;
    let draft = json!({ "roles": { "all": { "members": { "when": "true" }, "grants": [{ "functions": ["api.echo"], "when": "args.value > 3" }] } } });
    let answer = errand.operate("POST /tenants/acme/what-if", draft).await;
    assert_eq!([&answer["calls_checked"], &answer["newly_refused"], &answer["newly_allowed"]], [3, 1, 1]);
    assert_eq!(answer["differences"][0]["verdict"]["rule"], "roles.all.grants[0].when");
    assert_eq!(errand.upstream.seen().len(), 2);
}

#[tokio::test]
async fn apply_and_export_round_trip_through_the_api() {
    let errand = Errand::start().await;
    let command = async |arguments: &[&str]| {
        crate::cli::errand(&[arguments, &["--url", &errand.app.origin, "--admin-key", ADMIN_KEY]].concat(), "").await
    };
    let write = |changes: Value| {
        errand
            .write("t.json", serde_json::to_string_pretty(&merged(errand.tenant_file("acme"), changes)).unwrap())
            .display()
            .to_string()
    };
    let file = write(json!({ "texts": { "purpose": "costs $${USD}" } }));

    let (status, out, _) = command(&["apply", &file, "--dry-run"]).await;
    assert!(status == 0 && out.contains("+ roles: ") && !out.contains(UPSTREAM_TOKEN), "{out}");
    assert_eq!(errand.operate("GET /tenants", NONE).await["items"], json!([]));
    assert_has(command(&["apply", &file]).await.1, "at revision 1");
    assert_eq!(errand.user("acme", json!({})).value("await codemode.echo({ value: 2 })").await, json!({ "value": 2 }));

    let exported = command(&["export", "acme"]).await.1;
    assert!(!exported.contains(UPSTREAM_TOKEN));
    let again = command(&["apply", errand.write("exported.yaml", exported).to_str().unwrap()]).await;
    assert_eq!(again, (0, "No changes.\nThe tenant is at revision 1.\n".into(), String::new()));

    let (status, _, error) = command(&["apply", &write(json!({ "deny": ["api.ecko"] }))]).await;
    assert!(
        status == 1
            && regex::Regex::new(r"t\.json:\d+: deny\[0\]: `api.ecko` matches no function").unwrap().is_match(&error),
        "{error}"
    );
}
