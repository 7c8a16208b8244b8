//! One go at one case: the tools that its user has, over fresh data, with a record of all that was asked of them.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use jiff::tz::TimeZone;
use rmcp::model::{JsonObject, Tool};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    direct,
    stubs::Stubs,
    suite::{Case, Suite},
};
use crate::{
    clock::Clock,
    policy::Approver,
    principal::Principal,
    run::{Authority, CallRecord, Job, Kind, Manner, Outcome, Refusal, Runner, Unrecorded, is_helper},
    source::{Code, StandIn, Wallet},
    tenant::{Standing, TenantSpec, View},
    tools::{self, Ask},
};

/// How functions are offered.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Code,
    /// One tool for each.
    Direct,
}

pub struct World {
    view: View,
    user: Arc<Principal>,
    way: Way,
    runner: Runner,
    pub stubs: Stubs,
    pub today: jiff::civil::Date,
    exchanges: Mutex<Vec<Exchange>>,
    /// Programs take turns, so that one's virtual time is not another's.
    turn: tokio::sync::Mutex<()>,
}

/// One call of a tool.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Exchange {
    pub tool: String,
    pub arguments: Value,
    pub blocks: Vec<String>,
    pub is_error: bool,
    pub is_timeout: bool,
    /// Virtual.
    pub ms: u64,
    pub calls: Vec<Step>,
}

/// One call of a function.
#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub function: String,
    /// With what the policy filled in.
    pub arguments: Value,
    pub is_write: bool,
    pub error: Option<Code>,
    /// Its start, as the program got it.
    pub reply: Option<String>,
    pub asked_ms: u64,
    pub ms: u64,
}

impl Exchange {
    pub fn text(&self) -> String {
        self.blocks.join("\n")
    }

    /// The first block, as the value that it stands for. Of a pause, only what is the same each time.
    pub fn value(&self) -> Value {
        let text = self.blocks.first().map_or("", String::as_str);
        let value = serde_json::from_str(text).unwrap_or_else(|_| json!(text));
        if value["status"] == "pending_approval" { json!({ "status": value["status"] }) } else { value }
    }

    fn saying(text: Result<String, String>) -> Self {
        Self { is_error: text.is_err(), blocks: vec![text.unwrap_or_else(|error| error)], ..Self::default() }
    }

    fn of(outcome: Outcome) -> Self {
        let step = |call: &CallRecord| Step {
            function: call.name.clone(),
            arguments: match &call.sent_arguments {
                Some(sent) => json!(sent),
                None => serde_json::from_slice(&call.arguments).unwrap_or_default(),
            },
            is_write: call.is_write,
            error: call.error,
            reply: call.reply.clone(),
            asked_ms: call.asked.as_millis() as u64,
            ms: call.took().unwrap_or_default().as_millis() as u64,
        };
        Self {
            blocks: outcome.blocks().collect(),
            is_error: outcome.is_error,
            is_timeout: outcome.kind == Kind::Timeout,
            ms: outcome.took.as_millis() as u64,
            calls: outcome.calls.iter().filter(|call| !is_helper(&call.name)).map(step).collect(),
            ..Self::default()
        }
    }
}

impl Wallet for World {}

impl Authority for World {
    fn view(&self) -> BoxFuture<'_, Result<View, Refusal>> {
        self.view.view()
    }

    fn stand_in(&self) -> Option<&dyn StandIn> {
        Some(&self.stubs)
    }
}

impl World {
    /// `spec` is the suite's tenant, perhaps with other texts.
    pub fn new(suite: &Suite, spec: &TenantSpec, case: &Case, way: Way) -> Result<Arc<Self>> {
        let mut spec = spec.clone();
        spec.audit.keep_replies = true;
        for (function, ms) in &case.latency_ms {
            suite.settings_of(&mut spec, function)?.p95_ms = Some(*ms);
        }
        if way == Way::Direct {
            // Each call is a run of its own there, and its whole reply is the point.
            spec.limits.extend([("result_chars".into(), 16 << 20), ("runs_per_minute".into(), 1 << 20)]);
        }
        let (user, today) = (suite.user(case)?, case.date.unwrap_or(suite.spec.date));
        let view = suite.tenant.compile(spec)?.view(&user, Standing::default());
        let clock = Clock::starting_at(TimeZone::UTC.to_timestamp(today.at(12, 0, 0, 0))?);
        Ok(Arc::new(Self {
            view: view.with_context(|| format!("the user of case `{}` holds no role", case.id))?,
            user: user.into(),
            way,
            runner: Runner::new(suite.sandbox.clone(), clock),
            stubs: Stubs::new(&suite.spec, case),
            today,
            exchanges: Mutex::default(),
            turn: Default::default(),
        }))
    }

    /// What the case's own program does, and the calls of it that nothing answered.
    pub async fn reference(suite: &Suite, case: &Case) -> Result<(Exchange, Vec<String>)> {
        let world = Self::new(suite, suite.tenant.spec(), case, Way::Code)?;
        let exchange = world.call("code", json!({ "code": case.program })).await?;
        Ok((exchange, std::mem::take(&mut world.stubs.missed.lock().expect("no holder panics"))))
    }

    pub fn instructions(&self) -> &str {
        if self.way == Way::Code { self.view.offer.header() } else { "" }
    }

    pub fn tools(&self) -> Vec<Tool> {
        if self.way == Way::Code { tools::list(&self.view) } else { direct::tools(&self.view) }
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.exchanges.lock().expect("no holder panics").clone()
    }

    pub async fn call(self: &Arc<Self>, tool: &str, arguments: Value) -> Result<Exchange> {
        let _turn = self.turn.lock().await;
        let given: JsonObject = arguments.as_object().cloned().unwrap_or_default();
        let exchange = match self.way {
            Way::Direct => self.run(direct::program(&self.view, tool, &given), Manner::default()).await?,
            Way::Code => match tools::read(&self.view, tool, given) {
                Ok(Ask::Program { text, manner, .. }) => self.run(text, manner).await?,
                Ok(Ask::Resume(_)) => Exchange::saying(Ok("The writes have not been decided yet.".into())),
                Err(said) => Exchange::saying(said),
            },
        };
        let exchange = Exchange { tool: tool.to_owned(), arguments, ..exchange };
        self.exchanges.lock().expect("no holder panics").push(exchange.clone());
        Ok(exchange)
    }

    /// On a runtime of its own, whose clock jumps ahead whenever everything waits.
    async fn run(self: &Arc<Self>, program: String, manner: Manner) -> Result<Exchange> {
        let world = self.clone();
        let run = async move {
            let job = Job { ledger: Some(&Unrecorded), ..Job::new(&*world, world.user.clone(), &program, manner) };
            let mut outcome = world.runner.run(job, std::future::pending(), drop).await;
            if let Some(pause) = outcome.pause.take() {
                let who = pause.proposals.iter().flat_map(|it| &it.needs).flatten().max().map(Approver::advice);
                let url = format!("https://errand.example/approvals/{}", outcome.id);
                outcome.tell_of_pause(outcome.id, &url, pause.proposals.iter(), who);
            }
            // One that stops at its writes has done nothing of the task, and costs nothing.
            if manner.dry_run && outcome.calls.iter().any(|call| call.is_write) {
                outcome.calls.clear();
            }
            Exchange::of(outcome)
        };
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        tokio::task::spawn_blocking(move || Ok(runtime.enable_time().start_paused(true).build()?.block_on(run))).await?
    }
}
