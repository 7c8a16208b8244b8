//! Policies that are refused when they are saved.

use super::*;

#[tokio::test]
async fn a_mistake_is_refused_with_its_place_and_changes_nothing() {
    let hr = Hr::granting(json!({ "a": [all(json!({}))] })).await;
    let mut missed = Vec::new();
    for (mistake, place) in [
        (json!({ "functions": ["hr.list_workers", "hr.lsit_*"] }), "functions[1]"),
        (json!({ "hide": ["ssn", "salry"] }), "hide[1]"),
        (json!({ "hide": ["$.salary"] }), "hide[0]"),
        (json!({ "hide": ["boss.ssn"] }), "hide[0]"),
        (json!({ "only": ["nmae"] }), "only[0]"),
        (json!({ "rows": { "wrokers": MINE } }), "rows"),
        (json!({ "rows": { "workers": "row.manger_id == user.sub" } }), "rows"),
        (json!({ "rows": { "workers": "row.manager_id ==" } }), "rows"),
        (json!({ "rows": { "workers": MINE }, "keep": ["next_cusror"] }), "keep[0]"),
        (json!({ "when": "args.taem == 'red'" }), "when"),
        (json!({ "when": "user.subject == 'ada'" }), "when"),
        (json!({ "when": "args.team ==" }), "when"),
        (json!({ "pin": { "taem": "user.sub" } }), "pin"),
        (json!({ "pin": { "team": "user." } }), "pin"),
    ] {
        let error =
            hr.try_grant(json!({ "a": [on("everyone", json!({})), on("list_workers", mistake.clone())] })).await;
        if !error.as_ref().is_err_and(|it| it.contains(&format!("roles.a.grants[1].{place}"))) {
            missed.push(format!("{mistake}: {error:?}"));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
    let role = |when: &str| json!({ "a": { "members": { "when": when }, "grants": [all(json!({}))] } });
    assert_has(hr.apply(json!({ "roles": role("user.group == 'x'") })).await.unwrap_err(), "roles.a.members.when");
    assert_has(hr.apply(json!({ "roles": role("true"), "deny": ["hr.drop_*"] })).await.unwrap_err(), "deny[0]");
    assert_eq!(hr.call("update_worker()").await, bo());
}

#[tokio::test]
async fn any_field_may_be_named_where_a_function_has_no_schema() {
    let hr = Hr::start().await;
    hr.errand.write("hr.yaml", DOCUMENT.replace("paths:\n", "paths:\n  /free: { get: { operationId: free } }\n"));
    hr.grant(json!({ "a": [all(json!({ "hide": ["bonus"] }))] })).await;
    hr.try_grant(json!({ "a": [on("everyone", json!({ "hide": ["bonus"] }))] })).await.unwrap_err();
}

#[tokio::test]
async fn a_changed_document_may_not_orphan_a_restriction() {
    let roles = |hide: Value| json!({ "a": [all(json!({ "hide": hide }))] });
    let hr = Hr::granting(roles(json!(["ssn", "salary"]))).await;
    hr.errand.write("hr.yaml", DOCUMENT.replace("manager_id", "lead_id"));
    hr.grant(roles(json!(["ssn", "salary"]))).await;

    // The other functions still have the field, so the entry as a whole looks right.
    let renamed = "{ 200: { content: { application/json: { schema: { properties: { ssn: {}, wage: {} } } } } } }";
    hr.errand
        .write("hr.yaml", DOCUMENT.replace("person., responses: *worker", &format!("person., responses: {renamed}")));
    let error = hr.try_grant(roles(json!(["ssn", "salary"]))).await.unwrap_err();
    assert_has(&error, "roles.a.grants[0].hide[1]");
    assert_has(&error, "lookup_person");
    hr.grant(roles(json!(["ssn", "salary", "wage"]))).await;
}
