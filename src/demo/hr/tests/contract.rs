//! Holds the router to the OpenAPI document. A new operation or argument fails here until it has a sample value.

use std::collections::BTreeSet;

use super::*;
use crate::demo::hr::OPENAPI;

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn resolve<'a>(document: &'a Value, node: &'a Value) -> &'a Value {
    node["$ref"].as_str().map_or(node, |target| document.pointer(&target[1..]).unwrap())
}

/// Checks types and enums, and that an object has all of its declared fields and, unless it is open, no others.
fn check(document: &Value, schema: &Value, value: &Value, at: &str) {
    let schema = resolve(document, schema);
    let allows =
        |name: &str| schema["type"] == name || schema["type"].as_array().is_some_and(|t| t.contains(&name.into()));
    let fits = match value {
        Value::Null => allows("null"),
        Value::Bool(_) => allows("boolean"),
        Value::Number(number) => allows("number") || allows("integer") && number.is_u64(),
        Value::String(text) => allows("string") && (schema["format"] != "date" || text.parse::<Date>().is_ok()),
        Value::Array(items) => {
            items.iter().for_each(|item| check(document, &schema["items"], item, at));
            allows("array")
        }
        Value::Object(fields) => {
            let declared: BTreeSet<_> = entries(&schema["properties"]).map(|(name, _)| name).collect();
            let is_open = schema["additionalProperties"] == true;
            let sent: BTreeSet<_> = fields.keys().filter(|name| !is_open || declared.contains(name)).collect();
            assert_eq!(sent, declared, "{at}");
            for (name, property) in entries(&schema["properties"]) {
                check(document, property, &value[name], &format!("{at}.{name}"));
            }
            allows("object")
        }
    };
    assert!(fits && schema["enum"].as_array().is_none_or(|all| all.contains(value)), "{at}: {value} is no {schema}");
}

fn sample(operation: &str, argument: &str, request_id: &str) -> Value {
    match (operation, argument) {
        ("request_time_off", "worker_id") => json!(HR_ADMIN),
        ("search_people", "status") => json!("ACTIVE"),
        ("setup_custom_object", "fields") => json!([{"name": "Due", "type": "date"}]),
        (_, "worker_id") => json!(EMPLOYEE),
        (_, "manager_id") => json!(MANAGER),
        (_, "request_id") => json!(request_id),
        (_, "department_id") => json!("dept_0003"),
        (_, "location_id") => json!("loc_0001"),
        (_, "employment_type_id") => json!("et_0001"),
        (_, "leave_type_id") => json!("lt_0001"),
        (_, "draft_id") => json!("hire_0001"),
        (_, "record_id") => json!("rec_0001"),
        (_, "object") => json!("product_launch__c"),
        (_, "status") => json!("PENDING"),
        (_, "fields") => json!("name,owner_role,updated_on"),
        (_, "filter") => json!("beta_customers__c > 0"),
        (_, "values") => json!({"name": "Dark mode"}),
        (_, "email") => json!("ada@example.org"),
        (_, "cursor") => json!(""),
        (_, "query" | "name" | "title" | "label" | "reason" | "note") => json!("a"),
        (_, "date" | "from" | "to" | "start_date") => json!(TODAY),
        (_, "limit" | "days" | "salary" | "bonus_percent") => json!(2),
        _ => panic!("{operation} has no sample for {argument}"),
    }
}

/// The request line and body of a call that passes every declared argument.
fn full_call(document: &Value, method: &str, path: &str, operation: &Value, request_id: &str) -> (String, Value) {
    let sample = |argument: &str| sample(text(&operation["operationId"]), argument, request_id);
    let mut line = format!("{} {path}?", method.to_uppercase());
    let body = &operation["requestBody"]["content"]["application/json"]["schema"]["properties"];
    for parameter in operation["parameters"].as_array().into_iter().flatten() {
        let parameter = resolve(document, parameter);
        let name = text(&parameter["name"]);
        assert!(body.get(name).is_none(), "{name} is both a parameter and a body property of {path}");
        let value = sample(name);
        let value = encode(&value.as_str().map_or_else(|| value.to_string(), String::from));
        line = match text(&parameter["in"]) {
            "path" => line.replace(&format!("{{{name}}}"), &value),
            _ => format!("{line}{name}={value}&"),
        };
    }
    (line, entries(body).map(|(name, _)| (name.clone(), sample(name))).collect())
}

#[tokio::test]
async fn every_operation_needs_an_active_caller_and_answers_as_declared() {
    let document: Value = serde_saphyr::from_str(OPENAPI).unwrap();
    let mut names = BTreeSet::new();
    for (path, item) in entries(&document["paths"]) {
        for (method, operation) in entries(item) {
            let name = text(&operation["operationId"]);
            assert!(names.insert(name), "{name} is declared twice");
            let backend = Backend::new();
            let request = backend.request_leave(EMPLOYEE, 7).await;
            let (line, body) = full_call(&document, method, path, operation, request.rsplit('/').next().unwrap());

            assert_eq!(backend.send(None, &line, body.to_string()).await.0, 401, "{name}");
            backend.refused("w_9999", &line, &body, 403, "no worker has the id").await;
            backend.refused(LEAVER, &line, &body, 403, "has left the company").await;

            let (status, reply) = backend.call(HR_ADMIN, &line, &body).await;
            let schema = &operation["responses"][status.to_string()]["content"]["application/json"]["schema"];
            assert!(schema.is_object(), "{name}: {status} {reply}");
            assert!(entries(&reply).all(|(_, value)| *value != json!([])), "{name} listed nothing to check");
            check(&document, schema, &reply, name);
        }
    }
    assert_eq!(names.len(), 32);
}
