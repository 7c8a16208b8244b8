//! A catalog changes only when an admin asks, and they are shown how.

use serde_json::{Value, json};

use crate::support::{scripted::*, *};

fn document(operations: &[(&str, &str)], person: Value) -> Vec<u8> {
    let operation = |&(name, kind): &(&str, &str)| {
        let content = json!({ "application/json": { "schema": { "$ref": format!("#/components/schemas/{kind}") } } });
        (format!("/{name}"), json!({ "get": { "operationId": name, "responses": { "200": { "content": content } } } }))
    };
    let team = json!({ "properties": { "lead": { "$ref": "#/components/schemas/Person" }, "parent": { "$ref": "#/components/schemas/Team" } } });
    let schemas =
        json!({ "Person": { "properties": person }, "Team": team, "Place": { "properties": { "city": {} } } });
    let paths: Value = operations.iter().map(operation).collect();
    reply(200, "", json!({ "openapi": "3.1.0", "paths": paths, "components": { "schemas": schemas } }).to_string())
}

#[tokio::test]
async fn a_served_document_is_fetched_again_only_on_refresh() {
    let old = document(&[("team", "Team"), ("office", "Place"), ("gone", "Person")], json!({ "name": {} }));
    let new = document(&[("fresh", "Place"), ("office", "Place"), ("team", "Team")], json!({ "full_name": {} }));
    let server = Scripted::start(vec![old, new]).await;
    let source = json!({ "sources": { "api": { "openapi": server.url } } });
    let (errand, user) = Errand::acme(source.clone()).await;
    errand.apply("acme", merged(source, json!({ "limits": { "cpu_ms": 900 } }))).await.unwrap();
    assert_eq!(
        (user.value("Object.keys(codemode)").await, server.requests().len()),
        (json!(["team", "office", "gone"]), 1)
    );
    assert!(!server.requests()[0].contains(UPSTREAM_TOKEN), "the document is on another origin than the API");

    let (_, changes) =
        errand.app.ops.apply_file(&errand.folder.path().join("tenant.json"), &["api".into()]).await.unwrap();
    assert_eq!(
        changes.catalogs["api"].to_string(),
        "1 added, 1 changed, 1 removed\n  + fresh\n  ~ team (result)\n  - gone"
    );
    assert_eq!(user.value("Object.keys(codemode)").await, json!(["fresh", "office", "team"]));
}
