//! A server to test against, and the actors that use it.

mod api;
mod browser;
mod database;
mod oauth_client;
mod provider;
pub mod scripted;
mod upstream;

use std::{path::PathBuf, sync::Arc};

use bytes::Bytes;
use errand::internal::{App, Clock, Egress, Reach, Server, Settings, Signer, TenantId, read_up_to, system_resolver};
use http::{HeaderMap, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

pub use api::{Api, paths};
pub use browser::{Browser, Page};
pub use database::Database;
pub use oauth_client::{App as OAuthApp, VERIFIER};
pub use provider::Provider;
pub use upstream::{Upstream, listen};

pub const ISSUER: &str = "https://login.example";
pub const MASTER_KEY: &str = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
pub const ADMIN_KEY: &str = "the-first-key-0123456789abcdefghijklmnop";
pub const UPSTREAM_TOKEN: &str = "upstream-secret-0123456789";

pub struct Errand {
    pub app: Arc<App>,
    pub clock: Clock,
    pub database: Database,
    pub login: Signer,
    pub folder: TempDir,
    pub upstream: Upstream,
}

#[derive(Clone)]
pub struct User {
    pub url: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    /// The JSON, or else the text.
    pub body: Value,
}

/// The blocks of a tool's result.
#[derive(Debug)]
pub struct Answer {
    pub is_error: bool,
    pub first: String,
    pub rest: String,
}

/// `base` with `changes` merged in as by RFC 7396.
pub fn merged(mut base: Value, changes: Value) -> Value {
    let Value::Object(changes) = changes else { return changes };
    if !base.is_object() {
        base = json!({});
    }
    for (key, change) in changes {
        match change {
            Value::Null => drop(base.as_object_mut().unwrap().shift_remove(&key)),
            change => base[&key] = merged(base[&key].take(), change),
        }
    }
    base
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "expected {part:?} in:\n{}", text.as_ref());
}

pub fn signer(issuer: &str, clock: &Clock) -> Signer {
    Signer::new(issuer.into(), &Signer::generate_key().unwrap(), clock.clone()).unwrap()
}

pub fn loopback() -> Reach {
    Reach { networks: vec!["127.0.0.1/32".parse().unwrap()], hosts: Vec::new() }
}

thread_local!(static CLIENT: Egress = Egress::new(loopback(), system_resolver()).unwrap());

pub async fn send(request: http::request::Builder, body: impl Into<Bytes>) -> Response {
    let request = request.body(body.into()).unwrap();
    let (head, body) = CLIENT.with(Clone::clone).send(&request).await.unwrap().into_parts();
    let bytes = read_up_to(body, usize::MAX).await.unwrap();
    let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
    Response { status: head.status.as_u16(), headers: head.headers, body }
}

/// The members of an object as a form, without those that are null.
pub fn form(fields: &Value) -> String {
    let pairs = fields.as_object().unwrap().iter().filter_map(|(name, value)| Some((name, value.as_str()?)));
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

pub fn fields_of(encoded: &str) -> Value {
    url::form_urlencoded::parse(encoded.as_bytes())
        .map(|(name, value)| (name.into_owned(), value.into_owned()))
        .collect()
}

impl Errand {
    pub async fn start() -> Self {
        Self::with(Database::new().await, |_| {}).await
    }

    /// A server with the tenant `acme`, changed as given, and a user of it.
    pub async fn acme(changes: Value) -> (Self, User) {
        let errand = Self::start().await;
        errand.apply("acme", changes).await.unwrap();
        let user = errand.user("acme", json!({}));
        (errand, user)
    }

    pub async fn with(database: Database, adjust: impl FnOnce(&mut Settings)) -> Self {
        Self::prepared(database, adjust, async |_| {}).await.0
    }

    /// Another replica of the same service, with the same time.
    pub async fn replica(&self) -> Self {
        let replica = Self::with(self.database.clone(), |_| {}).await;
        replica
            .advance(replica.clock.now().duration_until(self.clock.now()).as_secs_f64().round().max(0.0) as u64)
            .await;
        replica
    }

    pub async fn prepared<T>(
        database: Database,
        adjust: impl FnOnce(&mut Settings),
        before_listening: impl AsyncFnOnce(&mut Server) -> T,
    ) -> (Self, T) {
        let (folder, clock) = (TempDir::new().unwrap(), Clock::default());
        let mut settings = Settings::loopback("127.0.0.1:0".parse().unwrap(), folder.path().into());
        settings.database_url = Some(database.url().into());
        settings.master_key = Some(MASTER_KEY.into());
        settings.admin_key = Some(ADMIN_KEY.into());
        settings.allow_private = loopback().networks;
        settings.max_runs = 32.try_into().unwrap();
        adjust(&mut settings);
        let mut server = Server::prepare(settings, clock.clone()).await.unwrap();
        let prepared = before_listening(&mut server).await;
        let app = server.app.clone();
        tokio::spawn(server.listen(std::future::pending()).await.unwrap());
        (
            Self { app, login: signer(ISSUER, &clock), clock, database, folder, upstream: Upstream::start().await },
            prepared,
        )
    }

    /// A server whose tenant `acme` signs in at a provider, changed as given.
    pub async fn with_login(changes: impl FnOnce(&Provider) -> Value) -> (Self, Provider) {
        let errand = Self::start().await;
        let provider = Provider::start(&errand.clock).await;
        let mut changes = changes(&provider);
        changes["login"] = merged(provider.login(), changes.get("login").cloned().unwrap_or(json!({})));
        errand.apply("acme", changes).await.unwrap();
        (errand, provider)
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.app.origin)
    }

    /// Everyone may call everything of the test upstream.
    pub fn tenant_file(&self, tenant: &str) -> Value {
        json!({
            "tenant": tenant,
            "issuers": [{ "issuer": ISSUER, "audience": tenant, "jwks": self.login.jwks() }],
            "sources": { "api": {
                "openapi": Upstream::document(), "base_url": self.upstream.url, "flat": true, "auth": { "bearer": UPSTREAM_TOKEN },
            } },
            "roles": { "all": { "members": { "when": "true" }, "grants": [{ "functions": ["api.*"], "write": true }] } },
        })
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    pub async fn apply(&self, tenant: &str, changes: Value) -> Result<TenantId, String> {
        let file = serde_json::to_string_pretty(&merged(self.tenant_file(tenant), changes)).unwrap();
        let applied = self.app.ops.apply_file(&self.write("tenant.json", file), &[]).await;
        applied.map(|(id, _)| id).map_err(|error| format!("{error:#}"))
    }

    pub fn user(&self, tenant: &str, claims: Value) -> User {
        let token = self.login.sign(&merged(json!({ "aud": tenant, "sub": "ada" }), claims), 86_400).unwrap();
        User { url: format!("{}/t/{tenant}/mcp", self.app.origin), token }
    }

    /// Moves the clock, and waits until the server has confirmed its permissions at the new time.
    pub async fn advance(&self, seconds: u64) {
        self.clock.advance(std::time::Duration::from_secs(seconds));
        eventually(async || self.get("/readyz").await.status == 200).await;
    }

    /// Moves to the start of the next minute, in which quotas count anew.
    pub async fn start_minute(&self) {
        self.advance(60 - self.clock.now().as_second() as u64 % 60).await;
    }

    /// A request to the admin API, as `METHOD /path`.
    pub fn admin_request(&self, key: &str, route: &str) -> http::request::Builder {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("{}/admin/v1{path}", self.app.origin));
        request.header("authorization", format!("Bearer {key}"))
    }

    pub async fn admin(&self, key: &str, route: &str, body: Value) -> Response {
        send(self.admin_request(key, route), if body.is_null() { String::new() } else { body.to_string() }).await
    }

    /// The body of an operator's request that must succeed.
    pub async fn operate(&self, route: &str, body: Value) -> Value {
        let response = self.admin(ADMIN_KEY, route, body).await;
        assert!(response.status < 300, "{route}: {response:?}");
        response.body
    }

    /// Decides all of a pause's writes as an admin, and gives them.
    pub async fn decide(&self, pause: &Value, approves: impl Fn(&Value) -> bool) -> Vec<Value> {
        let route = format!("/tenants/{}", pause["url"].as_str().unwrap().split_once("/t/").unwrap().1);
        let writes: Vec<Value> =
            serde_json::from_value(self.operate(&format!("GET {route}"), json!(null)).await["writes"].take()).unwrap();
        let numbers = |wanted| {
            writes.iter().filter(|it| approves(it) == wanted).map(|it| it["number"].clone()).collect::<Value>()
        };
        self.operate(&format!("POST {route}"), json!({ "approve": numbers(true), "reject": numbers(false) })).await;
        writes
    }

    /// A new key. `owner` is `/tenants/NAME`, or empty for an operator's.
    pub async fn key(&self, owner: &str, read_only: bool) -> String {
        let created =
            self.operate(&format!("POST {owner}/keys"), json!({ "name": "test", "read_only": read_only })).await;
        created["key"].as_str().unwrap().to_owned()
    }

    pub async fn get(&self, path: &str) -> Response {
        send(Request::get(format!("{}{path}", self.app.origin)), "").await
    }
}

/// For what happens on the server's own schedule. The limit only keeps a failure from hanging.
pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), waiting).await.expect("it never happened");
}

impl Answer {
    pub fn pause(&self) -> Option<Value> {
        serde_json::from_str(&self.first).ok().filter(|it: &Value| it["status"] == "pending_approval" && !self.is_error)
    }
}

impl User {
    /// The same user, at another replica.
    pub fn at(&self, replica: &Errand) -> Self {
        Self { url: replica.url(url::Url::parse(&self.url).unwrap().path()), token: self.token.clone() }
    }

    pub fn request(&self) -> http::request::Builder {
        Request::post(&self.url)
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
    }

    pub async fn rpc(&self, method: &str, params: Value) -> Response {
        send(self.request(), json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()).await
    }

    pub async fn status(&self) -> u16 {
        self.rpc("tools/list", json!({})).await.status
    }

    pub async fn tools(&self) -> Value {
        self.rpc("tools/list", json!({})).await.body["result"]["tools"].take()
    }

    pub async fn description(&self) -> String {
        self.tools().await[0]["description"].as_str().unwrap().to_owned()
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Answer {
        let response = self.rpc("tools/call", json!({ "name": tool, "arguments": arguments })).await;
        let result = &response.body["result"];
        let blocks = result["content"].as_array().unwrap_or_else(|| panic!("no result: {response:?}"));
        let texts: Vec<_> = blocks.iter().map(|block| block["text"].as_str().unwrap()).collect();
        Answer { is_error: result["isError"] == true, first: texts[0].to_owned(), rest: texts[1..].join("\n") }
    }

    /// As a client sends it.
    pub async fn send(&self, code: &str) -> Answer {
        self.call("code", json!({ "code": code })).await
    }

    /// Even if it has just run.
    pub async fn run(&self, code: &str) -> Answer {
        self.call("code", json!({ "code": code, "repeat": true })).await
    }

    pub async fn resume(&self, pause: &Value) -> Answer {
        self.call("code", json!({ "resume": pause["handle"] })).await
    }

    /// The result of a program that must succeed: its JSON, or else its text.
    pub async fn value(&self, code: &str) -> Value {
        let answer = self.run(code).await;
        assert!(!answer.is_error, "{code}\nfailed: {answer:#?}");
        serde_json::from_str(&answer.first).unwrap_or(answer.first.into())
    }

    /// The error of a program that must fail.
    pub async fn error(&self, code: &str) -> String {
        let answer = self.run(code).await;
        assert!(answer.is_error && answer.first.starts_with("Error:"), "{code}\ndid not fail: {answer:#?}");
        answer.first
    }

    /// The properties of the error that a call throws.
    pub async fn thrown(&self, call: &str) -> Value {
        let thrown = self
            .value(&format!("try {{ await codemode.{call}; return 'no error' }} catch (error) {{ return error }}"))
            .await;
        assert!(thrown.is_object(), "{call} did not throw");
        thrown
    }
}
