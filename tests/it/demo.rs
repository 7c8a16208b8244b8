//! The demo, as its sample users see it.

use serde_json::json;

use crate::support::*;

/// The server, and the employee, the manager and the HR admin.
pub async fn demo() -> (Errand, [User; 3]) {
    let errand = Errand::start().await;
    let demo = errand::demo::install(&errand.app).await.unwrap();
    let users = ["employee", "manager", "hr_admin"]
        .map(|role| User { url: demo.mcp_url.clone(), token: demo.tokens[role].clone() });
    (errand, users)
}

#[tokio::test]
async fn the_manager_has_ten_reports_with_37_launches_due() {
    let (_errand, [_, manager, _]) = demo().await;
    let program = "
        const day = (offset) => new Date(Date.now() + offset * 864e5).toISOString().slice(0, 10);
        const { direct_reports: team } = await codemode.lookup_direct_reports({ manager_id: (await codemode.lookup_me()).id });
        const pages = await Promise.all(team.map(({ id }) => codemode.list_custom_records({
            object: 'product_launch__c',
            filter: `owner_role == '${id}' AND target_ga__c >= '${day(0)}' AND target_ga__c <= '${day(30)}'`,
        })));
        return [team.length, pages.flatMap((page) => page.records).length];";
    assert_eq!(manager.value(program).await, json!([10, 37]));
}

#[tokio::test]
async fn the_backend_makes_its_own_checks_as_the_user() {
    let (_errand, [employee, manager, admin]) = demo().await;
    let pay = format!("lookup_compensation({{ worker_id: '{}' }})", errand::demo::hr::MANAGER);
    assert_eq!(employee.thrown(&pay).await["status"], 403);
    assert!(manager.value(&format!("await codemode.{pay}")).await["salary"].is_number());
    assert!(admin.value("Object.keys(codemode).length").await.as_u64().unwrap() >= 31);
}
