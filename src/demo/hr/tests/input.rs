//! Bad input gets a JSON error that names its cause.

use super::*;
use crate::demo::hr::text::MAX_CHARS;

#[tokio::test]
async fn bad_paths_and_queries() {
    let backend = Backend::new();
    for (line, status, cause) in [
        ("GET /nowhere", 404, "/nowhere"),
        ("PUT /me", 405, "method"),
        ("GET /people/%FF", 400, "UTF-8"),
        ("GET /people/nobody", 404, "no worker has the id 'nobody'"),
        ("GET /people?department_id=Sales", 404, "no department"),
        ("GET /people?nmae=x", 400, "nmae"),
        ("GET /people?limit=many", 400, "limit"),
        ("GET /people?limit=0", 400, "from 1 to 500"),
        ("GET /people?limit=501", 400, "from 1 to 500"),
        ("GET /people?cursor=rec_0001", 400, "cursor"),
        ("GET /absences?from=2026-02-30", 400, "from"),
        ("GET /absences?to=2020-01-01", 400, "is before"),
        ("GET /objects/launch", 404, "the objects are product_launch__c"),
        (&format!("GET {LAUNCHES}?fields=name,owner"), 400, "unknown field 'owner'"),
        (&format!("GET {LAUNCHES}?filter=name"), 400, "invalid filter: at position 5"),
    ] {
        backend.refused(MANAGER, line, &Value::Null, status, cause).await;
    }
}

#[tokio::test]
async fn bad_bodies() {
    let backend = Backend::new();
    let (request, record) = ("POST /time-off/requests", &*format!("POST {LAUNCHES}"));
    let named = |length| json!({"values": {"name": "é".repeat(length)}});
    let object = |field| json!({"label": "Task", "fields": [field]});
    for (line, body, status, cause) in [
        (request, json!([]), 400, "not a JSON object"),
        (request, json!({}), 400, "missing field `worker_id`"),
        (request, json!({"days": "two"}), 400, "days: invalid type"),
        (request, leave(MANAGER, 7, -1.0), 400, "multiple of 0.5"),
        (request, leave(MANAGER, 7, 0.3), 400, "multiple of 0.5"),
        (request, leave(MANAGER, 7, 1e300), 409, "available"),
        (request, leave(MANAGER, -31, 1.0), 400, "start_date must be"),
        (request, leave(MANAGER, 731, 1.0), 400, "start_date must be"),
        (record, json!({"values": {"id": "rec_0001"}}), 400, "read-only"),
        (record, json!({"values": {"level_of_confidence__c": "Sure"}}), 400, "one of Low, Medium, High"),
        (record, json!({"values": {"name": "x", "owner_role": null}}), 400, "owner_role is required"),
        (record, launch("Linda Wood"), 404, "no worker"),
        (record, named(MAX_CHARS + 1), 400, "longer than 500"),
        (record, named(10_000), 413, "larger than"),
        ("POST /objects", object(json!({"name": "name", "type": "text"})), 400, "already has"),
        ("POST /objects", object(json!({"name": "?", "type": "text"})), 400, "must start with"),
        ("POST /objects", object(json!({"name": "state", "type": "select"})), 400, "options"),
    ] {
        backend.refused(MANAGER, line, &body, status, cause).await;
    }
    assert_eq!(backend.send(Some(MANAGER), request, "{".into()).await.0, 400);
    backend.ok(MANAGER, record, &named(MAX_CHARS)).await;
}
