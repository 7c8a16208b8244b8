//! Each kind of credential, as the upstream receives it.

use serde_json::{Value, json};

use crate::support::{scripted::*, *};

fn auth(kind: &str, value: Value) -> Value {
    json!({ "sources": { "api": { "auth": { "bearer": null, kind: value } } } })
}

#[tokio::test]
async fn static_secrets_go_where_they_are_told() {
    let (errand, user) = Errand::acme(auth("header", json!({ "name": "X-Key", "value": "k1\n" }))).await;
    user.value("await codemode.reply()").await;
    errand.apply("acme", auth("basic", json!({ "username": "ada", "password": "p:w" }))).await.unwrap();
    user.value("await codemode.reply()").await;
    errand.apply("acme", auth("query", json!({ "name": "text", "value": "a&b=secret-value" }))).await.unwrap();
    // This upstream echoes that very parameter.
    assert_eq!(user.value("await codemode.reply()").await, "[redacted]");
    assert_eq!(user.thrown("reply({ text: 'mine' })").await["code"], "invalid_arguments");

    let seen = errand.upstream.seen();
    assert_eq!(seen[0].headers["x-key"], "k1");
    assert_eq!(seen[1].headers["authorization"], "Basic YWRhOnA6dw==");
    assert_eq!(seen[2].uri.query(), Some("text=a%26b%3Dsecret-value"));
}

#[tokio::test]
async fn one_client_credentials_token_serves_until_it_expires_or_is_refused() {
    let token = |name: &str| reply(200, "", json!({ "access_token": name, "expires_in": 100 }).to_string());
    let failure = reply(401, "", r#"{"error":"invalid_client","error_description":"s3cret is wrong"}"#);
    let issuer = Scripted::start(vec![token("first"), token("second"), token("third"), failure]).await;
    let client = json!({ "token_url": issuer.url, "client_id": "a b", "client_secret": "s3cret", "scope": "read all" });
    let (errand, user) = Errand::acme(auth("client_credentials", client)).await;
    let last_token = || errand.upstream.seen().pop().unwrap().headers["authorization"].clone();

    user.value("await Promise.all(Array.from({ length: 20 }, () => codemode.reply()))").await;
    assert_eq!((issuer.requests().len(), last_token()), (1, "Bearer first".parse().unwrap()));
    assert_has(&issuer.requests()[0], "authorization: Basic YStiOnMzY3JldA==");
    assert_has(&issuer.requests()[0], "grant_type=client_credentials&scope=read+all");

    errand.advance(95).await;
    user.value("await codemode.reply()").await;
    assert_eq!(last_token(), "Bearer second");

    assert_eq!(user.thrown("reply({ status: 401 })").await["status"], 401);
    assert_eq!((issuer.requests().len(), last_token()), (3, "Bearer third".parse().unwrap()));

    errand.advance(95).await;
    let error = user.error("await codemode.reply()").await;
    assert!(error.contains("cannot get a token: HTTP 401 invalid_client") && !error.contains("s3cret"), "{error}");
}
