//! The demo, as its sample users see it.

use serde_json::json;

use crate::support::*;

/// The server, and the employee, the manager and the HR admin.
pub async fn demo() -> (Errand, [User; 3]) {
    let install = async |server: &mut _| errand::internal::install_demo(server, ADMIN_KEY.into()).await.unwrap();
    let (errand, demo) = Errand::prepared(Database::new().await, |_| {}, install).await;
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
    let balance = format!("lookup_time_off_balance({{ worker_id: '{}' }})", errand::internal::MANAGER);
    assert_eq!(employee.thrown(&balance).await["status"], 403);
    assert!(manager.value(&format!("await codemode.{balance}")).await["balances"].is_array());
    assert!(admin.value("Object.keys(codemode).length").await.as_u64().unwrap() >= 31);
}

#[tokio::test]
async fn each_role_sees_the_pay_that_it_should() {
    let (_errand, [employee, manager, admin]) = demo().await;
    assert_eq!(employee.value("(await codemode.lookup_compensation()).worker_id").await, errand::internal::EMPLOYEE);
    let of_manager = format!("lookup_compensation({{ worker_id: '{}' }})", errand::internal::MANAGER);
    assert_eq!(employee.thrown(&of_manager).await["code"], "denied");
    assert!(manager.value(&format!("await codemode.{of_manager}")).await["salary"].is_number());

    let managers = "[...new Set((await codemode.list_compensation()).compensation.map((row) => row.manager_id))]";
    assert_eq!(manager.value(managers).await, json!([errand::internal::MANAGER]));
    assert!(admin.value(managers).await.as_array().unwrap().len() > 5);
    let drafts = "(await codemode.list_draft_hires()).draft_hires.map((draft) => 'salary' in draft)";
    assert!(!manager.value(drafts).await.to_string().contains("true") && admin.value(drafts).await[0] == true);
}

#[tokio::test]
async fn a_sample_user_is_picked_on_a_page_that_only_the_demo_has() {
    let (errand, _) = demo().await;
    let (app, mut browser) = (OAuthApp::register(&errand, "/t/demo").await, Browser::of("nobody"));
    let picker = app.consent(&mut browser, json!({}), "read").await;
    assert_has(&picker.html, "Pick a sample user");
    let tokens = app.redeem(&browser.press(&picker, "Sign in as Manager", json!({})).await, json!({})).await.body;
    errand.advance(3600).await;
    let manager = app.user(&app.refresh(&tokens).await.body);
    assert_eq!(manager.value("(await codemode.lookup_me()).id").await, errand::internal::MANAGER);
    assert_eq!(Errand::start().await.get("/demo/login/metadata").await.status, 404);
}

#[tokio::test]
async fn the_printed_tokens_work_at_the_one_url_and_each_company_has_its_own_people() {
    let install = async |server: &mut _| errand::internal::install_demo(server, ADMIN_KEY.into()).await.unwrap();
    let (errand, demo) = Errand::prepared(Database::new().await, |_| {}, install).await;
    let team =
        "(await codemode.lookup_direct_reports({ manager_id: 'w_0012' })).direct_reports.map((it) => it.display_name)";
    let ask = async |url: &str, token: &String| User { url: url.into(), token: token.clone() }.value(team).await;
    let first = ask(&errand.url("/mcp"), &demo.tokens["manager"]).await;
    assert_eq!(first, ask(&demo.mcp_url, &demo.tokens["manager"]).await);
    assert_ne!(first, ask(&errand.url("/mcp"), &demo.globex_tokens["manager"]).await);
}

#[tokio::test]
async fn a_draft_hire_and_long_time_off_need_approval() {
    let (_errand, [employee, manager, _]) = demo().await;
    let time_off = |days| {
        format!(
            "await codemode.request_time_off({{ leave_type_id: (await codemode.search_leave_types()).leave_types[0].id, start_date: '2099-03-02', days: {days} }})"
        )
    };
    assert!(employee.run(&time_off(6)).await.pause().is_some());
    assert_has(employee.run(&time_off(1)).await.rest, "Receipt: ");
    let hire = "const [{ id, created_by, salary, ...offer }] = (await codemode.list_draft_hires()).draft_hires; await codemode.create_draft_hire({ ...offer, name: 'Kim Lee', email: 'kim@example.org' })";
    let answer = manager.run(hire).await;
    assert_has(&answer.rest, "someone else who has the role hr_admin");
    let mut browser = Browser::of("nobody");
    let picker = browser.open(answer.pause().unwrap()["url"].as_str().unwrap()).await;
    let page = browser.press(&picker, "Sign in as HR admin", json!({})).await;
    browser.press(&page, "Submit", json!({ "write-1": "approve" })).await;
    assert_has(manager.resume(&answer.pause().unwrap()).await.first, "Kim Lee");
}
