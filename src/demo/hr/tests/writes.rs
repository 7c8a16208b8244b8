//! Writes change what later reads see, and keep the data sound and bounded.

use super::*;
use crate::demo::hr::table::CAPACITY;

const NONE: &Value = &Value::Null;

#[tokio::test]
async fn a_request_moves_the_balance_and_the_calendar() {
    let backend = Backend::new();
    let available = async || {
        let balances = backend.list(EMPLOYEE, &format!("/time-off/balances/{EMPLOYEE}"), "balances").await;
        balances[0]["available_days"].as_f64().unwrap()
    };
    let absence = async || backend.get(PEER, &format!("/absences/{EMPLOYEE}?date=2026-08-17")).await;
    let post = "POST /time-off/requests";
    let before = available().await;

    let request = backend.create(EMPLOYEE, "/time-off/requests", &leave(EMPLOYEE, 2, 2.5)).await;
    assert_eq!(available().await, before - 2.5);
    assert_eq!(absence().await["is_absent"], false);
    backend.refused(EMPLOYEE, post, &leave(EMPLOYEE, 6, 1.0), 409, "overlap").await;

    backend.ok(MANAGER, &format!("POST {request}/approve"), NONE).await;
    assert_eq!(absence().await["end_date"], "2026-08-18", "the weekend does not count");
    backend.refused(MANAGER, &format!("POST {request}/deny"), NONE, 409, "no longer pending").await;

    backend.ok(EMPLOYEE, &format!("POST {request}/cancel"), NONE).await;
    assert_eq!(absence().await["is_absent"], false);
    backend.refused(EMPLOYEE, post, &leave(EMPLOYEE, 2, before + 0.5), 409, "available").await;
    backend.ok(EMPLOYEE, post, &leave(EMPLOYEE, 2, before)).await;
}

#[tokio::test]
async fn leave_that_was_taken_cannot_be_canceled() {
    let backend = Backend::new();
    let request = backend.request_leave(EMPLOYEE, -1).await;
    backend.ok(MANAGER, &format!("POST {request}/approve"), NONE).await;
    backend.refused(EMPLOYEE, &format!("POST {request}/cancel"), NONE, 409, "already began").await;
}

#[tokio::test]
async fn job_changes_keep_the_organisation_a_tree() {
    let backend = Backend::new();
    let change = json!({"title": "Lead", "manager_id": EMPLOYEE});
    backend.refused(HR_ADMIN, &format!("PATCH /people/{HEAD_OF_PRODUCT}"), &change, 409, "loop").await;
    assert_eq!(backend.get(HEAD_OF_PRODUCT, "/me").await["title"], "VP, Product");
    backend.refused(HR_ADMIN, &format!("POST /people/{MANAGER}/terminate"), NONE, 409, "10 direct reports").await;

    backend.ok(HR_ADMIN, &format!("PATCH /people/{PEER}"), &change).await;
    backend.ok(HR_ADMIN, &format!("PATCH /compensation/{PEER}"), &json!({"salary": 99})).await;
    assert_eq!(backend.get(EMPLOYEE, &format!("/compensation/{PEER}")).await["salary"], 99);
    backend.ok(HR_ADMIN, &format!("POST /people/{PEER}/terminate"), NONE).await;
    backend.refused(PEER, "GET /me", NONE, 403, "has left").await;
}

#[tokio::test]
async fn a_new_object_takes_and_finds_records() {
    let backend = Backend::new();
    let definition =
        json!({"label": "Action item", "fields": [{"name": "Due date", "type": "date", "required": true}]});
    assert_eq!(backend.ok(MANAGER, "POST /objects", &definition).await["object"], "action_item__c");
    backend.refused(MANAGER, "POST /objects", &definition, 409, "already exists").await;

    let records = "/objects/action_item__c/records";
    backend.refused(MANAGER, &format!("POST {records}"), &launch(MANAGER), 400, "due_date__c is required").await;
    let record = backend.create(MANAGER, records, &json!({"values": {"name": "Call", "due_date__c": TODAY}})).await;
    backend.ok(MANAGER, &format!("PATCH {record}"), &json!({"values": {"name": "Write"}})).await;
    let found = backend.list(EMPLOYEE, &format!("{records}?fields=name,+owner_role"), "records").await;
    assert_eq!(found, [json!({"id": "rec_0001", "name": "Write", "owner_role": MANAGER})]);
}

#[tokio::test]
async fn paging_sees_each_row_once_while_rows_are_deleted() {
    let backend = Backend::new();
    let all = backend.list(HR_ADMIN, &format!("{LAUNCHES}?limit=500"), "records").await;
    let (mut seen, mut cursor) = (Vec::new(), json!(""));
    while let Some(after) = cursor.as_str() {
        let page = backend.get(HR_ADMIN, &format!("{LAUNCHES}?limit=40&cursor={after}")).await;
        seen.extend(page["records"].as_array().unwrap().clone());
        backend.ok(HR_ADMIN, &format!("DELETE {LAUNCHES}/{}", text(&seen.last().unwrap()["id"])), NONE).await;
        cursor = page["next_cursor"].clone();
    }
    assert_eq!((seen.len(), &seen), (137, &all));
}

#[tokio::test]
async fn growth_is_bounded() {
    let backend = Backend::new();
    let definition = |n: u32| json!({"label": format!("List {n}"), "fields": []});
    for n in 1..20 {
        backend.ok(MANAGER, "POST /objects", &definition(n)).await;
    }
    backend.refused(MANAGER, "POST /objects", &definition(20), 409, "limit of 20").await;
    let post = "POST /objects/list_1__c/records";
    for _ in 0..CAPACITY {
        backend.ok(MANAGER, post, &launch(MANAGER)).await;
    }
    backend.refused(MANAGER, post, &launch(MANAGER), 409, "limit of 2000").await;
}
