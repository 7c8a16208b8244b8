//! Where functions come from, and how they are called: timeouts, retries and credentials. Nothing here knows policy.
//!
//! To add a kind of source, add a [`Route`], a way to import it in [`load`], and a [`Backend`].

mod auth;
mod breaker;
mod changes;
mod client_credentials;
mod content;
mod credential;
mod error;
pub mod http;
mod import;
pub mod load;
mod mcp;
mod native;
pub mod openapi;
mod personal;
mod secret;
mod spec;
mod stand_in;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use ::http::header;
use anyhow::Result;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use opentelemetry::context::FutureExt;
use serde_json::{Map, Value};
use tokio::{sync::Semaphore, time::Instant};
use uuid::Uuid;

pub use auth::{Auth, TokenExchange, UserKey, UserOauth};
use breaker::Breaker;
pub use changes::Changes;
pub use content::{Content, Form};
use credential::{Credential, Presented};
use error::{Attempt, outcome_unknown};
pub use error::{CallError, Code, Fate};
pub use import::{Import, Route, Skipped, ToolRoute};
pub use mcp::NESTED;
pub use native::{Handler, Native};
pub use personal::{Personal, Refused, Wallet};
pub use secret::{Secret, Secrets};
pub use spec::{FunctionSpec, SourceSpec};
pub use stand_in::StandIn;

use crate::{
    auth::Signer,
    catalog::{Function, Types},
    clock::Clock,
    document::At,
    egress::{Allowance, Egress, Held},
    limits::Limits,
    principal::Principal,
    telemetry,
};

/// The waits before a read's second and third tries, where the upstream names none.
const BACKOFF: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

/// What every source in a process shares.
#[derive(Clone)]
pub struct Environment {
    pub egress: Egress,
    pub clock: Clock,
    /// Absent in the local commands.
    pub signer: Option<Arc<Signer>>,
}

/// On whose behalf a run's calls are made.
pub struct Caller {
    pub tenant: String,
    pub principal: Arc<Principal>,
    pub run_id: Uuid,
    /// When the run must end.
    pub deadline: Instant,
    signed: Mutex<Vec<(String, String, Arc<Presented>)>>,
}

/// One call that the gate has let through.
pub struct Call<'a> {
    /// The function's place in the source's catalog.
    pub number: usize,
    /// What follows `codemode.`.
    pub path: &'a str,
    pub function: &'a Function,
    pub types: &'a Types,
    pub arguments: &'a Map<String, Value>,
    pub caller: &'a Caller,
    pub wallet: &'a dyn Wallet,
    /// Asked before each further try.
    pub recheck: &'a (dyn Fn() -> BoxFuture<'a, Result<(), CallError>> + Sync),
    pub stand_in: Option<&'a dyn StandIn>,
    /// For a write. No other write has the same.
    pub idempotency_key: Option<String>,
    pub reply_bytes: usize,
    pub allowance: &'a Allowance,
}

pub struct Reply {
    pub content: Content,
    /// Paging headers, as JSON.
    pub headers: Option<Bytes>,
    pub status: Option<u16>,
    pub _held: Held,
}

pub struct Source {
    name: String,
    pub import: Arc<Import>,
    /// Where its calls go.
    pub address: String,
    idempotency_header: Option<::http::HeaderName>,
    backend: Backend,
    credential: Arc<Credential>,
    environment: Environment,
    timeout: Duration,
    turns: Semaphore,
    breaker: Breaker,
}

enum Backend {
    /// Without a usable base URL, functions can be listed but not called.
    Http(Result<http::Target>),
    Mcp(mcp::Server),
    Native(Native),
}

impl Caller {
    pub fn new(run_id: Uuid, tenant: String, principal: Arc<Principal>, deadline: Instant) -> Self {
        Self { tenant, principal, run_id, deadline, signed: Mutex::default() }
    }

    fn once_per_run(
        &self,
        source: &str,
        audience: &str,
        make: impl FnOnce() -> Result<Presented>,
    ) -> Result<Arc<Presented>> {
        let mut signed = self.signed.lock().expect("signing does not panic");
        if let Some((.., presented)) = signed.iter().find(|it| it.0 == source && it.1 == audience) {
            return Ok(presented.clone());
        }
        let presented = Arc::new(make()?);
        signed.push((source.to_owned(), audience.to_owned(), presented.clone()));
        Ok(presented)
    }
}

impl Source {
    /// `import` is already customised.
    pub fn new(
        name: &str,
        spec: &SourceSpec,
        import: Arc<Import>,
        secrets: &Secrets,
        limits: &Limits,
        environment: &Environment,
    ) -> Result<Self> {
        let credential = Credential::new(name, spec, Some(&import), secrets, environment)?.into();
        Self::with(name, spec, (import, credential), secrets, limits, environment)
    }

    /// A template's source, for one tenant. They share the catalog and the credential, but no session, queue or record
    /// of failures, through which one tenant could reach or hold up another.
    pub fn lent(&self, name: &str, spec: &SourceSpec, secrets: &Secrets, limits: &Limits) -> Result<Self> {
        Self::with(name, spec, (self.import.clone(), self.credential.clone()), secrets, limits, &self.environment)
    }

    fn with(
        name: &str,
        spec: &SourceSpec,
        (import, credential): (Arc<Import>, Arc<Credential>),
        secrets: &Secrets,
        limits: &Limits,
        environment: &Environment,
    ) -> Result<Self> {
        let backend = if let Some(native) = &spec.native {
            Backend::Native(native.clone())
        } else if spec.openapi.is_some() {
            Backend::Http(http::Target::new(spec.base_url.as_deref(), &import.base_url))
        } else {
            Backend::Mcp(mcp::Server::new(spec, secrets, limits.reply_bytes as usize, &environment.egress)?)
        };
        let address = match &backend {
            Backend::Http(target) => {
                target.as_ref().map(|it| it.base[..url::Position::AfterPath].to_owned()).unwrap_or_default()
            }
            Backend::Mcp(_) | Backend::Native(_) => spec
                .mcp
                .as_ref()
                .map(|it| it[..url::Position::AfterPath].to_owned())
                .or(spec.command.clone())
                .unwrap_or_default(),
        };
        let most_calls = limits.concurrent_calls;
        Ok(Self {
            name: name.to_owned(),
            address,
            idempotency_header: spec
                .idempotency_header
                .as_deref()
                .map(str::parse)
                .transpose()
                .at("idempotency_header")?,
            backend,
            credential,
            import,
            environment: environment.clone(),
            timeout: spec.timeout(),
            turns: Semaphore::new(
                spec.concurrent_calls.map_or(most_calls, |it| most_calls.min(it.get().into())) as usize
            ),
            breaker: Breaker::default(),
        })
    }

    /// Fails for a source whose functions could not be called at all.
    pub fn check_callable(&self) -> Result<()> {
        let Backend::Http(target) = &self.backend else { return Ok(()) };
        target.as_ref().map(drop).map_err(|error| anyhow::anyhow!("{error:#}")).at("base_url")
    }

    /// Says what could be found out of it without a user or a call.
    pub async fn probe(&self) -> Result<String> {
        self.check_callable()?;
        let presented = if self.personal().is_some() { None } else { Some(self.credential.present_as_server().await?) };
        if let (Backend::Mcp(server), Some(presented)) = (&self.backend, presented) {
            return server.import(&presented).await.map(|_| "it lists its tools".into());
        }
        let request = ::http::Request::head(&self.address).body(Bytes::new())?;
        let status = self.environment.egress.exchange(request, 0).await?.status();
        anyhow::ensure!(!matches!(status.as_u16(), 502..=504), "its address answers {status}");
        Ok(format!("its address answers {status} to a request with no credential. No function was called"))
    }

    /// For people: where one function's calls go.
    pub fn address_of(&self, function: usize) -> String {
        match &self.import.routes[function] {
            Route::Http(it) => {
                let base = if let Backend::Http(Ok(target)) = &self.backend { Some(target.base_of(it)) } else { None };
                let base = base.as_ref().map_or("", |base| base[..url::Position::AfterPath].trim_end_matches('/'));
                format!("{} {base}{}", it.method, it.path)
            }
            // Some servers have their key in the path.
            Route::Tool(it) => {
                let origin = load::as_url(&self.address).map(|url| url.origin().ascii_serialization());
                format!("{} at {}", it.name, origin.as_ref().unwrap_or(&self.name))
            }
        }
    }

    pub fn personal(&self) -> Option<&Arc<Personal>> {
        if let Credential::Personal(personal) = &*self.credential { Some(personal) } else { None }
    }

    /// Waits until fewer than the source's limit of calls are under way.
    pub async fn turn(&self) -> Option<tokio::sync::SemaphorePermit<'_>> {
        self.turns.acquire().await.ok()
    }

    pub async fn call(&self, call: &Call<'_>) -> Result<Reply, CallError> {
        let Some(span) = telemetry::begin_call(call.path, &self.address) else { return self.send(call).await };
        let answer = Box::pin(self.send(call)).with_context(span.clone()).await;
        let status = answer.as_ref().map_or_else(|error| error.status, |reply| reply.status);
        telemetry::end_call(&span, status, answer.as_ref().err().map(|error| error.code));
        answer
    }

    /// A read is tried again while that may help and there is time. A write is sent again only if it never left, or
    /// was refused for its credential.
    async fn send(&self, call: &Call<'_>) -> Result<Reply, CallError> {
        if let Some(stand_in) = call.stand_in {
            return Box::pin(self.pretend(stand_in, call)).await;
        }
        let (clock, is_write) = (&self.environment.clock, call.function.write);
        let started = clock.now();
        if !self.breaker.admits(started) {
            return Err(CallError::new(
                Code::Upstream,
                format!("the source `{}` is not answering, so nothing was sent. Try again shortly", self.name),
            ));
        }
        let (mut backoff, mut was_refused) = (BACKOFF.into_iter(), false);
        loop {
            let presented = tokio::time::timeout(self.timeout, self.credential.present(&self.name, call)).await;
            let presented = presented.map_err(|_| CallError::new(Code::Upstream, "cannot get a token in time"))??;
            let Ok(attempt) = tokio::time::timeout(self.timeout, self.attempt(call, &presented)).await else {
                self.breaker.unanswered(started, clock.now());
                return Err(self.timed_out(call));
            };
            if matches!(attempt, Ok(_) | Err(Attempt::Answered { .. })) {
                self.breaker.answered(clock.now());
            }
            let mut failed = match attempt {
                Ok(reply) => return Ok(reply),
                Err(failed) => failed,
            };
            let wait = match &mut failed {
                Attempt::Unreachable(_) => backoff.next(),
                Attempt::Interrupted(_) if !is_write => backoff.next(),
                Attempt::Answered { error, .. } if error.status == Some(401) => {
                    let again = std::mem::replace(&mut was_refused, true);
                    let renewed = Box::pin(self.credential.refused(&presented, again, call)).await;
                    renewed
                        .map_err(|it| CallError {
                            status: error.status,
                            body: error.body.take(),
                            fate: error.fate,
                            ..it
                        })?
                        .then_some(Duration::ZERO)
                }
                Attempt::Answered { error, headers } if matches!(error.status, Some(429 | 503)) => {
                    let asked = headers.get(header::RETRY_AFTER).and_then(|it| retry_after(it.to_str().ok()?, clock));
                    error.message.extend(asked.map(|wait| format!(" (retry after {} s)", wait.as_secs())));
                    backoff.next().filter(|_| !is_write).map(|usual| asked.unwrap_or(usual))
                }
                _ => None,
            };
            match wait.filter(|wait| *wait < call.caller.deadline.saturating_duration_since(Instant::now())) {
                Some(wait) => {
                    tokio::time::sleep(wait).await;
                    (call.recheck)().await?;
                }
                None => {
                    if matches!(failed, Attempt::Unreachable(_)) {
                        self.breaker.unanswered(started, clock.now());
                    }
                    return Err(failed.into_error(is_write));
                }
            }
        }
    }

    fn timed_out(&self, call: &Call) -> CallError {
        let cause = format!("no answer in {:?}", self.timeout);
        if call.function.write { outcome_unknown(&cause) } else { CallError::new(Code::Timeout, cause) }
    }

    async fn attempt(&self, call: &Call<'_>, presented: &Arc<Presented>) -> Result<Reply, Attempt> {
        let refuse = |code, error: &anyhow::Error| Attempt::Final(CallError::new(code, format!("{error:#}")));
        let (target, operation) = match (&self.backend, &self.import.routes[call.number]) {
            (Backend::Http(target), Route::Http(operation)) => (target, operation),
            (Backend::Mcp(server), Route::Tool(tool)) => return Box::pin(server.attempt(tool, call, presented)).await,
            (Backend::Native(native), Route::Tool(tool)) => return Box::pin(native.attempt(tool, call)).await,
            _ => {
                return Err(refuse(
                    Code::Upstream,
                    &anyhow::anyhow!("the catalog is of another kind of source: refresh it"),
                ));
            }
        };
        let target = target.as_ref().map_err(|error| refuse(Code::Upstream, error))?;
        let mut request = target
            .request(operation, call.arguments, presented)
            .map_err(|error| refuse(Code::InvalidArguments, &error))?;
        if let Some((key, name)) = call
            .idempotency_key
            .as_ref()
            .and_then(|key| key.parse().ok())
            .zip(self.idempotency_header.clone().or_else(|| operation.idempotency_header()))
        {
            request.headers_mut().entry(name).or_insert(key);
        }
        if let Some(parent) = telemetry::traceparent().and_then(|it| it.parse().ok()) {
            request.headers_mut().entry(telemetry::TRACEPARENT).or_insert(parent);
        }
        http::attempt(&self.environment.egress, &request, operation, call, presented).await
    }
}

/// Seconds, or an HTTP date.
fn retry_after(text: &str, clock: &Clock) -> Option<Duration> {
    text.trim().parse().map(Duration::from_secs).ok().or_else(|| {
        let at = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(at.duration_since(clock.now()).try_into().unwrap_or_default())
    })
}
