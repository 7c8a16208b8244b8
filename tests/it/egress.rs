//! The one way out. Every address here is a loopback listener of the test's own, or is never dialled.

use std::{
    net::IpAddr,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use errand::internal::{Egress, EgressError as Error, Environment, Reach, Resolver, SourceSpec, import};
use http::Request;
use serde_json::json;

use crate::support::{scripted::*, *};

/// Gives these answers in turn.
fn resolver(answers: &[&[&str]]) -> Resolver {
    let answers: Vec<Vec<IpAddr>> =
        answers.iter().rev().map(|it| it.iter().map(|it| it.parse().unwrap()).collect()).collect();
    let answers = Mutex::new(answers);
    Arc::new(move |_| {
        Box::pin(std::future::ready(Ok(answers.lock().unwrap().pop().expect("one lookup for each connection"))))
    })
}

async fn get(egress: &Egress, url: &str) -> Result<u16, Error> {
    egress.send(&Request::get(url).body(Bytes::new()).unwrap()).await.map(|response| response.status().as_u16())
}

#[tokio::test]
async fn the_address_that_is_dialled_is_the_one_that_was_checked() {
    let server = Scripted::start(vec![reply(200, "", "")]).await;
    let named = server.url.replace("127.0.0.1", "api.example");
    let egress =
        Egress::new(loopback(), resolver(&[&["127.0.0.1"], &["127.0.0.2"], &["127.0.0.2", "127.0.0.1"]])).unwrap();
    assert_eq!(get(&egress, &named).await.unwrap(), 200);
    assert!(matches!(get(&egress, &named).await, Err(Error::Forbidden(_))));
    assert_eq!(get(&egress, &named).await.unwrap(), 200);

    let strict = Egress::new(Reach::default(), resolver(&[&["127.0.0.1"], &["127.0.0.1"]])).unwrap();
    for host in ["127.0.0.1", "[::ffff:127.0.0.1]", "api.example", "2130706433"] {
        assert!(
            matches!(get(&strict, &server.url.replace("127.0.0.1", host)).await, Err(Error::Forbidden(_))),
            "{host}"
        );
    }
    assert_eq!(server.requests().len(), 2);
}

#[tokio::test]
async fn a_credential_follows_a_redirect_only_within_its_origin() {
    let other = Scripted::start(vec![reply(200, "", "\"arrived\"")]).await;
    let away = format!("location: {}/file", other.url);
    let forbidden = away.replace("127.0.0.1", "127.0.0.2");
    let script = [
        (301, "location: /moved"),
        (302, &away),
        (307, &away),
        (302, &forbidden),
        (302, "location: file:///etc/passwd"),
        (302, "location: /again"),
    ];
    let first = Scripted::start(script.map(|(status, header)| reply(status, header, "")).into()).await;
    let (_errand, user) =
        Errand::acme(json!({ "sources": { "api": { "base_url": first.url, "headers": { "X-Org": "org-7" } } } })).await;

    assert_eq!(user.value("await codemode.reply()").await, "arrived");
    assert!(first.requests()[1].starts_with("GET /moved") && first.requests()[1].contains(UPSTREAM_TOKEN));
    assert!(!other.requests()[0].contains(UPSTREAM_TOKEN) && !other.requests()[0].contains("org-7"));

    assert_has(user.error("await codemode.save({ note: 'private' })").await, "was not followed");
    assert_has(user.error("await codemode.reply()").await, "is a private address");
    assert_has(user.error("await codemode.reply()").await, "invalid URL");
    assert_has(user.error("await codemode.reply()").await, "more than 5 redirects");
    assert_eq!(other.requests().len(), 1);
}

#[tokio::test]
async fn every_url_that_a_tenant_or_document_supplies_is_checked() {
    let errand = Errand::start().await;
    let forbidden = errand.upstream.url.replace("127.0.0.1", "127.0.0.2");
    for source in [json!({ "openapi": forbidden }), json!({ "openapi": null, "base_url": null, "mcp": forbidden })] {
        assert_has(
            errand.apply("acme", json!({ "sources": { "api": source } })).await.unwrap_err(),
            "is a private address",
        );
    }
    let schema =
        json!({ "content": { "application/json": { "schema": { "$ref": format!("{forbidden}/types.json") } } } });
    let document = json!({ "openapi": "3.1.0", "paths": { "/a": { "get": { "responses": { "200": schema } } } } });
    let server = Scripted::start(vec![reply(200, "", document.to_string())]).await;
    let spec = SourceSpec { openapi: Some(server.url), ..SourceSpec::default() };
    let import = import("api", &spec, &Default::default(), None, None, &errand.app.environment).await.unwrap();
    assert_has(&import.warnings[0], "is a private address");
}

#[tokio::test]
async fn only_the_operators_own_files_may_name_a_file_or_a_command() {
    let environment = Environment {
        egress: Egress::new(loopback(), resolver(&[])).unwrap(),
        clock: Default::default(),
        signer: None,
    };
    for (source, refusal) in [
        (json!({ "openapi": Upstream::document() }), "a file cannot be read here"),
        (json!({ "openapi": format!("file://{}", Upstream::document()) }), "a file cannot be read here"),
        (json!({ "command": "true" }), "only the operator's own files"),
    ] {
        let error =
            import("api", &serde_json::from_value(source).unwrap(), &Default::default(), None, None, &environment)
                .await
                .unwrap_err();
        assert_has(error.to_string(), refusal);
    }
}
