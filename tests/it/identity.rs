//! Which tokens are accepted, and which credentials go upstream.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, routing::get};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, jwk::JwkSet};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn every_part_of_a_token_is_checked() {
    let (errand, user) = Errand::acme(json!({})).await;
    let now = errand.clock.now().as_second();
    for (claims, status) in [
        (json!({ "aud": ["other", "acme"], "nbf": now - 60 }), 200),
        (json!({ "iss": "https://other.example" }), 401),
        (json!({ "iss": [ISSUER] }), 401),
        (json!({ "aud": "other" }), 401),
        (json!({ "aud": null }), 401),
        (json!({ "exp": now - 60 }), 401),
        (json!({ "exp": "never" }), 401),
        (json!({ "nbf": now + 600 }), 401),
        (json!({ "sub": null }), 401),
    ] {
        assert_eq!(errand.user("acme", claims.clone()).status().await, status, "{claims}");
    }

    let claims = json!({ "iss": ISSUER, "aud": "acme", "sub": "ada", "exp": now + 600 });
    let encoded = |value: &Value| URL_SAFE_NO_PAD.encode(value.to_string());
    let parts: Vec<_> = user.token.split('.').collect();
    let public_key_as_secret = EncodingKey::from_secret(errand.login.jwks()["keys"][0].to_string().as_bytes()).unwrap();
    for token in [
        "nonsense".to_owned(),
        format!("{}.{}.", encoded(&json!({ "alg": "none" })), encoded(&claims)),
        format!("{}.{}.{}", parts[0], encoded(&claims), parts[2]),
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &public_key_as_secret).unwrap(),
        signer(ISSUER, &errand.clock).sign(&claims, 600).unwrap(),
    ] {
        assert_eq!(User { token: token.clone(), ..user.clone() }.status().await, 401, "{token}");
    }

    let issuer = json!({ "issuer": ISSUER, "audience": "acme", "jwks": errand.login.jwks(), "algorithms": ["RS256"] });
    errand.apply("acme", json!({ "issuers": [issuer] })).await.unwrap();
    assert_eq!(user.status().await, 401);
}

#[tokio::test]
async fn a_401_leads_to_the_resource_metadata() {
    let (errand, user) = Errand::acme(json!({})).await;
    let path = "/.well-known/oauth-protected-resource/t/acme/mcp";
    let response = errand.get("/t/acme/mcp").await;
    assert_eq!(response.status, 401);
    assert_eq!(
        response.headers["www-authenticate"],
        format!("Bearer resource_metadata=\"{}{path}\"", errand.app.origin)
    );
    let metadata = errand.get(path).await.body;
    assert_eq!((&metadata["resource"], &metadata["authorization_servers"]), (&json!(user.url), &json!([ISSUER])));
}

#[tokio::test]
async fn a_token_for_one_tenant_is_refused_at_another() {
    let errand = Errand::start().await;
    let shared = |claim: Value| json!({ "issuers": [{ "issuer": ISSUER, "audience": "shared", "jwks": errand.login.jwks(), "tenant_claim": claim }] });
    let org = |value| json!({ "name": "org.id", "value": value });
    errand.apply("own", json!({})).await.unwrap();
    errand.apply("acme", shared(org("1"))).await.unwrap();
    for ambiguous in [Value::Null, org("1"), json!({ "name": "other", "value": "2" })] {
        assert_has(
            errand.apply("globex", shared(ambiguous)).await.unwrap_err(),
            "another tenant accepts the same tokens",
        );
    }
    errand.apply("globex", shared(org("2"))).await.unwrap();

    let tokens = [
        ("own", json!({ "aud": "own" })),
        ("acme", json!({ "aud": "shared", "org": { "id": "1" } })),
        ("globex", json!({ "aud": "shared", "org": { "id": 2 } })),
        ("none", json!({ "aud": "shared" })),
    ];
    for (home, claims) in tokens {
        for tenant in ["own", "acme", "globex", "missing"] {
            assert_eq!(
                errand.user(tenant, claims.clone()).status().await,
                if tenant == home { 200 } else { 401 },
                "{home} at {tenant}"
            );
        }
    }
}

#[tokio::test]
async fn keys_are_discovered_and_follow_rotation() {
    let errand = Errand::start().await;
    // The issuer's URL, its keys, and how often they were fetched.
    let state = Arc::new(Mutex::new((String::new(), Value::Null, 0)));
    let (for_metadata, for_keys) = (state.clone(), state.clone());
    let metadata = async move || {
        let url = &for_metadata.lock().unwrap().0;
        Json(json!({ "issuer": url, "jwks_uri": format!("{url}/keys") }))
    };
    let keys = async move || {
        let mut state = for_keys.lock().unwrap();
        state.2 += 1;
        Json(state.1.clone())
    };
    let url =
        listen(Router::new().route("/.well-known/openid-configuration", get(metadata)).route("/keys", get(keys))).await;
    let (old, new) = (signer(&url, &errand.clock), signer(&url, &errand.clock));
    *state.lock().unwrap() = (url.clone(), old.jwks(), 0);
    errand.apply("acme", json!({ "issuers": [{ "issuer": url, "audience": "acme" }] })).await.unwrap();
    errand
        .apply(
            "direct",
            json!({ "issuers": [{ "issuer": url, "audience": "direct", "jwks_url": format!("{url}/keys") }] }),
        )
        .await
        .unwrap();
    let status = async |key: &errand::internal::Signer, tenant: &str| {
        let token = key.sign(&json!({ "aud": tenant, "sub": "ada" }), 600).unwrap();
        User { token, ..errand.user(tenant, json!({})) }.status().await
    };

    assert_eq!((status(&old, "acme").await, status(&new, "acme").await, status(&new, "acme").await), (200, 401, 401));
    assert_eq!(state.lock().unwrap().2, 1, "unknown key ids must not each cause a fetch");

    state.lock().unwrap().1 = json!({ "keys": [old.jwks()["keys"][0], new.jwks()["keys"][0], { "kty": "future" }] });
    errand.advance(11).await;
    assert_eq!((status(&new, "acme").await, status(&old, "acme").await, status(&new, "direct").await), (200, 200, 200));

    state.lock().unwrap().1 = new.jwks();
    errand.advance(301).await;
    assert_eq!((status(&old, "acme").await, status(&new, "acme").await), (401, 200));

    // While the issuer is broken the last keys serve, but not for ever.
    state.lock().unwrap().1 = Value::Null;
    errand.advance(301).await;
    assert_eq!(status(&new, "acme").await, 200);
    errand.advance(3600).await;
    assert_eq!(status(&new, "acme").await, 503);
}

#[tokio::test]
async fn only_the_sources_credential_goes_upstream_and_it_never_comes_back() {
    let (errand, user) = Errand::acme(json!({})).await;
    let echoed = user.value(&format!("await codemode.reply({{ text: '{{\"seen\": \"{UPSTREAM_TOKEN}\"}}' }})")).await;
    assert_eq!(echoed, json!({ "seen": "[redacted]" }));
    let thrown = user.thrown(&format!("reply({{ status: 401, text: 'bad token {UPSTREAM_TOKEN}' }})")).await;
    assert_eq!(thrown["body"], "bad token [redacted]");
    let seen = &errand.upstream.seen()[0];
    assert_eq!(seen.headers["authorization"], format!("Bearer {UPSTREAM_TOKEN}"));
    assert!(!format!("{seen:?}").contains(&user.token));
}

#[tokio::test]
async fn a_signed_jwt_names_the_user_to_the_backend_and_is_refused_inbound() {
    let errand = Errand::start().await;
    let jwks = errand.get("/.well-known/jwks.json").await.body;
    let issuers = json!([
        { "issuer": ISSUER, "audience": "acme", "jwks": errand.login.jwks() },
        { "issuer": errand.app.origin, "audience": "backend", "jwks": jwks },
    ]);
    let auth = json!({ "bearer": null, "signed_jwt": { "audience": "backend" } });
    errand.apply("acme", json!({ "issuers": issuers, "sources": { "api": { "auth": auth } } })).await.unwrap();
    let user = errand.user("acme", json!({ "azp": "claude" }));
    user.value("await codemode.reply()").await;

    let token = errand.upstream.seen()[0].headers["authorization"].to_str().unwrap()["Bearer ".len()..].to_owned();
    let key = DecodingKey::from_jwk(&serde_json::from_value::<JwkSet>(jwks).unwrap().keys[0]).unwrap();
    let mut validation = Validation::new(Algorithm::ES256);
    validation.set_audience(&["backend"]);
    validation.set_issuer(&[&errand.app.origin]);
    let claims = jsonwebtoken::decode::<Value>(&token, &key, &validation).unwrap().claims;
    assert_eq!(
        [&claims["sub"], &claims["user_iss"], &claims["tenant"], &claims["client_id"]],
        ["ada", ISSUER, "acme", "claude"]
    );
    assert!(claims["run_id"].is_string() && claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap() <= 90);
    assert_eq!(User { token, ..user }.status().await, 401);
}
