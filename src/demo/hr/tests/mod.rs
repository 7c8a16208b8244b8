//! Tests of the backend through its router, and the client that they share.

mod contract;
mod figures;
mod input;
mod permissions;
mod writes;

use axum::Router;
use axum::body::Body;
use axum::http::Request;
use http_body_util::BodyExt;
use jiff::civil::{Date, date};
use serde_json::{Value, json};
use tower::ServiceExt;

use super::calendar::shift;
use super::{Caller, Company, EMPLOYEE, HR_ADMIN, MANAGER, router};

/// A Wednesday.
const TODAY: Date = date(2026, 8, 12);
const CHIEF: &str = "w_0001";
/// The sample manager's manager.
const HEAD_OF_PRODUCT: &str = "w_0003";
/// Another of the sample manager's reports.
const PEER: &str = "w_0015";
/// A terminated report of the sample manager.
const LEAVER: &str = "w_0023";
const LAUNCHES: &str = "/objects/product_launch__c/records";

struct Backend(Router);

impl Backend {
    fn new() -> Self {
        Self(router(Company::generate(1, TODAY)))
    }

    /// `line` is a method and a URI, as in `GET /me`.
    async fn send(&self, caller: Option<&str>, line: &str, body: String) -> (u16, Value) {
        let (method, uri) = line.split_once(' ').unwrap();
        let mut request = Request::builder().method(method).uri(uri).body(Body::from(body)).unwrap();
        if let Some(id) = caller {
            request.extensions_mut().insert(Caller(id.into()));
        }
        let response = self.0.clone().oneshot(request).await.unwrap();
        let status = response.status().as_u16();
        (status, serde_json::from_slice(&response.into_body().collect().await.unwrap().to_bytes()).unwrap())
    }

    /// A null body stands for none.
    async fn call(&self, caller: &str, line: &str, body: &Value) -> (u16, Value) {
        self.send(Some(caller), line, if body.is_null() { String::new() } else { body.to_string() }).await
    }

    async fn ok(&self, caller: &str, line: &str, body: &Value) -> Value {
        let (status, reply) = self.call(caller, line, body).await;
        assert!(matches!(status, 200 | 201), "{caller} {line}: {status} {reply}");
        reply
    }

    async fn refused(&self, caller: &str, line: &str, body: &Value, status: u16, cause: &str) {
        let (actual, reply) = self.call(caller, line, body).await;
        assert_eq!(actual, status, "{caller} {line}: {reply}");
        assert!(text(&reply["error"]).contains(cause), "{caller} {line}: {reply}");
    }

    async fn get(&self, caller: &str, uri: &str) -> Value {
        self.ok(caller, &format!("GET {uri}"), &Value::Null).await
    }

    async fn list(&self, caller: &str, uri: &str, key: &str) -> Vec<Value> {
        self.get(caller, uri).await[key].as_array().unwrap().clone()
    }

    /// Posts to a collection, and returns the URI of the new record.
    async fn create(&self, caller: &str, collection: &str, body: &Value) -> String {
        format!("{collection}/{}", text(&self.ok(caller, &format!("POST {collection}"), body).await["id"]))
    }

    async fn request_leave(&self, worker_id: &str, in_days: i32) -> String {
        self.create(worker_id, "/time-off/requests", &leave(worker_id, in_days, 1.0)).await
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn encode(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn leave(worker_id: &str, in_days: i32, days: f64) -> Value {
    json!({"worker_id": worker_id, "leave_type_id": "lt_0001", "start_date": shift(TODAY, in_days), "days": days})
}

fn offer(manager_id: &str) -> Value {
    json!({
        "name": "Ada Quinn", "title": "Analyst", "start_date": shift(TODAY, 30), "manager_id": manager_id,
        "department_id": "dept_0003", "location_id": "loc_0002", "employment_type_id": "et_0001",
    })
}

fn launch(owner: &str) -> Value {
    json!({"values": {"name": "Dark mode", "owner_role": owner}})
}
