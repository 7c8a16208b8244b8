//! A tenant whose source is a test's own document, served by a mirror that replies with the request.

use axum::Router;
use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use http::{HeaderMap, Method, Uri};
use serde_json::{Value, json};

use super::{Errand, User, assert_has, listen, merged};

pub struct Api {
    pub errand: Errand,
    pub user: User,
    pub mirror: String,
}

/// An OpenAPI 3.2 document with these lines under `paths`.
pub fn paths(lines: &str) -> String {
    format!("openapi: 3.2.0\npaths:\n  {}", lines.trim_start_matches('\n').trim_start().replace("\n        ", "\n  "))
}

async fn mirror(method: Method, uri: Uri, headers: HeaderMap, body: Bytes) -> axum::Json<Value> {
    let headers: Value = headers.iter().map(|(name, it)| (name.as_str(), it.to_str().unwrap())).collect();
    axum::Json(json!({
        "line": format!("{method} {uri}"),
        "headers": headers,
        "body": String::from_utf8_lossy(&body),
        "base64": STANDARD.encode(&body),
    }))
}

impl Api {
    pub async fn of(document: &str) -> Self {
        let errand = Errand::start().await;
        let (user, mirror) = (errand.user("acme", json!({})), listen(Router::new().fallback(mirror)).await);
        let api = Self { errand, user, mirror };
        api.errand.write("api.yaml", document);
        api.set(json!({})).await.unwrap();
        api
    }

    /// Applies the tenant again, with these changes to its source.
    pub async fn set(&self, changes: Value) -> Result<(), String> {
        let source = json!({ "openapi": "api.yaml", "base_url": self.mirror, "auth": null });
        let mut file = self.errand.tenant_file("acme");
        file["sources"]["api"] = merged(merged(file["sources"]["api"].take(), source), changes);
        let path = self.errand.write("tenant.json", file.to_string());
        self.errand.app.ops.apply_file(&path, &[]).await.map(drop).map_err(|error| format!("{error:#}"))
    }

    /// A call's reply, which from the mirror is its request.
    pub async fn call(&self, call: &str) -> Value {
        self.user.value(&format!("[await codemode.{call}]")).await[0].take()
    }

    pub async fn line(&self, call: &str) -> Value {
        self.call(call).await["line"].take()
    }

    pub async fn refuses(&self, call: &str, reason: &str) {
        assert_has(self.user.error(&format!("await codemode.{call}")).await, reason);
    }
}
