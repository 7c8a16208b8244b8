//! Hidden fields in what the agent reads.

use super::*;

/// Everything that tells an agent what the functions take and give, by where it is read.
async fn what_the_agent_reads(user: &User) -> Vec<(&'static str, String)> {
    let mut files = String::new();
    for file in user.rpc("resources/list", json!({})).await.body["result"]["resources"].as_array().unwrap() {
        files += &user.rpc("resources/read", json!({ "uri": file["uri"] })).await.body.to_string();
    }
    let said = async |program: &str| {
        let answer = user.run(program).await;
        answer.first + &answer.rest
    };
    let caught = async |call: &str| user.thrown(call).await.to_string();
    vec![
        ("the tools", user.tools().await.to_string()),
        ("the resources", files),
        ("describe, a function", said("await codemode.describe('hr.list_workers')").await),
        ("describe, a write", said("await codemode.describe('hr.update_worker')").await),
        ("describe, a source", said("await codemode.describe('hr')").await),
        ("describe, a type", said("await codemode.describe('Worker')").await),
        ("a hint before the run", said("await codemode.hr.update_worker({ salry: 1 })").await),
        ("a hint in the run", caught("hr.list_workers({ ['min_' + 'salry']: 1 })").await),
        ("choices before the run", said("await codemode.hr.list_workers({ sort: 'age' })").await),
        ("choices in the run", caught("hr.list_workers({ sort: 'a' + 'ge' })").await),
    ]
}

#[tokio::test]
async fn a_hidden_field_is_absent_from_all_that_the_agent_reads() {
    let hr = Hr::start().await;
    let masked = |rule| json!([all(rule)]);
    for (roles, visible) in [
        (json!({ "a": masked(json!({ "hide": ["ssn"] })) }), true),
        (json!({ "a": masked(json!({ "hide": ["salary"] })) }), false),
        (json!({ "a": masked(json!({ "only": ["name"] })) }), false),
        (json!({ "a": masked(json!({ "hide": ["salary"] })), "b": masked(json!({ "hide": ["ssn"] })) }), true),
    ] {
        hr.grant(roles.clone()).await;
        for (place, text) in what_the_agent_reads(&hr.ada).await {
            assert_eq!(text.to_lowercase().contains("salary"), visible, "{place} under {roles}:\n{text}");
        }
        let found = hr.ada.value("await codemode.search('salary')").await;
        assert!(visible || found == json!([]), "search under {roles}: {found}");
        let found = hr.ada.value("await codemode.search('list workers')").await;
        assert_eq!(found[0], json!({ "name": "hr.list_workers", "summary": "List workers." }));
    }
}

#[tokio::test]
async fn users_of_one_tenant_each_read_their_own_declarations() {
    let hr = Hr::start().await;
    let role = |group: &str, rule| json!({ "members": { "groups": [group] }, "grants": [all(rule)] });
    let roles = json!({ "a": role("payroll", json!({})), "b": role("staff", json!({ "hide": ["salary"] })) });
    hr.apply(json!({ "roles": roles, "texts": { "inline_tokens": 0 } })).await.unwrap();
    for group in ["payroll", "staff", "payroll"] {
        let user = hr.errand.user("acme", json!({ "groups": [group] }));
        let found = user.call("search", json!({ "query": "list workers" })).await.first;
        assert_has(&found, "manager_id");
        assert_eq!(found.to_lowercase().contains("salary"), group == "payroll", "{found}");
    }
}
