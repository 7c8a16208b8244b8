//! Reading a tenant file: its variables, and errors that give the line and the cause.

use errand::internal::TenantFile;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_mistake_is_refused_with_its_line_and_place() {
    let errand = Errand::start().await;
    let head = format!(
        "tenant: acme\nsources:\n  api:\n    openapi: {}\n    base_url: https://api.example\n",
        Upstream::document()
    );
    let role = "roles:\n  staff:\n    members: { groups: [staff] }\n    grants:\n      - functions: [api.echo]\n";
    for (rest, expected) in [
        ("    flatt: true\n".to_owned(), ":6: sources.api.flatt: unknown field `flatt`"),
        (
            "    auth: { bearer: \"${ERRAND_TEST_UNSET}\" }\n".to_owned(),
            ":6: sources.api.auth.bearer: the environment variable `ERRAND_TEST_UNSET` is not set",
        ),
        (
            format!("{role}      - functions: [api.save, api.ecko]\n"),
            ":11: roles.staff.grants[1].functions[1]: `api.ecko` matches no function. Did you mean `api.echo`?",
        ),
        (role.replace("groups: [staff]", "when: \"user.sub ==\""), ":8: roles.staff.members.when: invalid CEL"),
        (format!("{role}{role}"), "duplicate"),
        ("limits: { cpu_seconds: 1 }\n".to_owned(), ":6: limits: there is no limit `cpu_seconds`"),
        ("limits: { memory_mib: 513 }\n".to_owned(), "above the operator's ceiling of 512"),
        (
            "issuers: [{ issuer: \"http://login.example\", audience: a }]\n".to_owned(),
            ":6: issuers[0]: keys and tokens travel only over https",
        ),
    ] {
        let error =
            errand.app.ops.apply_file(&errand.write("tenant.yaml", head.clone() + &rest), &[]).await.unwrap_err();
        assert_has(error.to_string(), expected);
    }
    assert!(errand.app.store.tenant(&"acme".parse().unwrap()).load().await.unwrap().is_none());
}

#[tokio::test]
async fn subjects_need_their_issuer_where_there_are_several() {
    let errand = Errand::start().await;
    let other = signer("https://other.example", &errand.clock);
    let issuers =
        [&errand.login, &other].map(|key| json!({ "issuer": key.issuer, "audience": "acme", "jwks": key.jwks() }));
    let file = |issuer: Option<&str>| json!({ "issuers": issuers, "roles": { "all": { "members": { "when": null, "subjects": ["ada"], "issuer": issuer } } } });
    assert_has(errand.apply("acme", file(None)).await.unwrap_err(), "add `issuer`");
    errand.apply("acme", file(Some(ISSUER))).await.unwrap();
    let ada = errand.user("acme", json!({}));
    let namesake = User { token: other.sign(&json!({ "aud": "acme", "sub": "ada" }), 600).unwrap(), ..ada.clone() };
    assert_eq!((ada.status().await, namesake.status().await), (200, 403));
}

#[test]
fn a_variables_value_stays_text_in_a_file_as_people_save_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text =
        "\u{feff}# Ours\r\n\r\nsources:\r\n  a:\r\n    description: ${TEXT} ${UNSET:-default} $${KEPT} # why\r\n\r\n";
    std::fs::write(&file, text).unwrap();
    let spec = TenantFile::open(file.path())
        .unwrap()
        .spec(&|name| (name == "TEXT").then(|| "x\nflat: ${TEXT}".into()))
        .unwrap();
    assert_eq!(spec.sources["a"].description.as_deref(), Some("x\nflat: ${TEXT} default ${KEPT}"));
}

#[tokio::test]
async fn what_is_probably_a_slip_is_refused_or_warned_of() {
    let errand = Errand::start().await;
    let grant = |grant| json!({ "roles": { "all": { "grants": [grant] } } });
    // Only `echo` has a schema.
    assert_has(
        errand.apply("acme", grant(json!({ "functions": ["api.*"], "hide": ["valeu"] }))).await.unwrap_err(),
        "Did you mean `value`?",
    );
    for (changes, warning) in [
        (grant(json!({ "functions": ["api.*"], "hide": ["salary"] })), "no schema has the field `salary`"),
        (grant(json!({ "functions": ["api.save"] })), "not granted without `write: true`: api.save"),
        (json!({ "sources": { "api": { "base_url": "http://127.0.0.2" } } }), "127.0.0.2 is a private address"),
    ] {
        let file = errand.write("tenant.json", merged(errand.tenant_file("acme"), changes).to_string());
        assert_has(errand.app.ops.apply_file(&file, &[]).await.unwrap().1.warnings.join("\n"), warning);
    }
}
