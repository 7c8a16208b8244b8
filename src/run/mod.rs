//! One run: a program, a fresh sandbox, the event loop around it, and the gate that every call passes.
//!
//! A run is handed its authority, caller and clock, so the server and the local commands share this one path.

pub mod enforce;
mod events;
mod gate;
mod journal;
mod ledger;
mod marks;
mod outcome;
mod quota;
mod receipt;
mod record;
mod replay;
mod services;
mod timeline;
mod timers;
mod web;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use events::{End, EventLoop};
pub use gate::is_helper;
use gate::{Gate, Parties};
pub use journal::Journal;
pub use ledger::{Decision, Halt, Ledger, Need, Pause, Proposal, Resumption, Unrecorded};
pub use marks::rights_to;
pub use outcome::{Kind, Outcome, counted};
pub use quota::{Quotas, Totals, Use};
pub use receipt::Line;
pub use record::{CallRecord, LONGEST_KEPT};
use services::{Notes, Services};

use crate::{
    capacity::Capacity,
    clock::Clock,
    principal::Principal,
    sandbox::{Bounds, Sandbox},
    source::{Caller, Code, StandIn, Wallet},
    tenant::View,
};

/// Why a user may run nothing at all just now.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("you hold no role here, so nothing can be run. Ask an admin for access")]
    NoRole,
    #[error("your access here is suspended")]
    Suspended,
    #[error("this client's access has been revoked. Sign in again")]
    Revoked,
    #[error("your organisation does not allow this app. Ask an admin which ones it does")]
    ClientNotAllowed,
    #[error("the service's operator has switched this app off for now")]
    ClientOff,
    #[error("permissions cannot be confirmed at the moment, so nothing can be run. Try again shortly")]
    Unconfirmed,
}

/// Says what a user may do at this moment. It is asked at the start of a run, and again before each call.
pub trait Authority: Wallet {
    fn view(&self) -> BoxFuture<'_, Result<View, Refusal>>;

    /// What answers the run's calls in the sources' place.
    fn stand_in(&self) -> Option<&dyn StandIn> {
        None
    }
}

/// A view that never changes, as in the local commands.
impl Authority for View {
    fn view(&self) -> BoxFuture<'_, Result<View, Refusal>> {
        Box::pin(std::future::ready(Ok(self.clone())))
    }
}

impl Wallet for View {}

#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// Makes the reads, and lists the writes that it is then blocked on.
    pub dry_run: bool,
    pub read_only: bool,
}

pub struct Job<'a> {
    pub id: uuid::Uuid,
    pub authority: &'a dyn Authority,
    pub user: Arc<Principal>,
    pub program: &'a str,
    pub manner: Manner,
    /// Without one, writes are not recorded and cannot wait for approval.
    pub ledger: Option<&'a dyn Ledger>,
    pub resumption: Option<Box<Resumption>>,
    /// The answer's time counts from here.
    pub started: Instant,
}

impl<'a> Job<'a> {
    /// One that starts now, with no ledger.
    pub fn new(authority: &'a dyn Authority, user: Arc<Principal>, program: &'a str, manner: Manner) -> Self {
        Self {
            id: uuid::Uuid::now_v7(),
            authority,
            user,
            program,
            manner,
            ledger: None,
            resumption: None,
            started: Instant::now(),
        }
    }
}

pub struct Runner {
    sandbox: Sandbox,
    clock: Clock,
    capacity: Arc<Capacity>,
    pub quotas: Quotas,
}

impl Runner {
    pub fn new(sandbox: Sandbox, clock: Clock) -> Self {
        Self::sharing(sandbox, clock, Capacity::unshared())
    }

    pub fn sharing(sandbox: Sandbox, clock: Clock, capacity: Arc<Capacity>) -> Self {
        Self { sandbox, quotas: Quotas::new(clock.clone()), clock, capacity }
    }

    /// `cancelled` ends the run early, as when its client has gone. Writes that are in flight when it ends are followed
    /// to their own end. If that takes past the time to answer, `overdue` is given the outcome so far.
    pub async fn run(
        &self,
        job: Job<'_>,
        cancelled: impl Future<Output = ()>,
        overdue: impl FnOnce(Outcome),
    ) -> Outcome {
        let Job { id, authority, user, program, manner, ledger, resumption, started } = job;
        let view = match authority.view().await {
            Ok(view) => view,
            Err(refusal) => return Outcome::refused(refusal.to_string()),
        };
        let (revision, limits) = (&view.revision, &view.revision.limits);
        if program.len() as u64 > limits.program_bytes {
            return Outcome::refused(format!(
                "The program has {} bytes, and the limit is {} (program_bytes). Fetch data with functions instead of writing it into the program",
                program.len(),
                limits.program_bytes
            ));
        }
        let Ok(_running) = revision.runs.try_acquire() else {
            return Outcome::refused(format!(
                "{} runs are already under way here (limit concurrent_runs). Try again shortly",
                limits.concurrent_runs
            ));
        };
        let quota = self.quotas.of(&revision.id, &user, limits);
        if let Err(refusal) = quota.run().await {
            return Outcome::refused(refusal);
        }

        let portion = self.capacity.portion(&revision.share);
        let bounds = Bounds {
            portion: portion.clone(),
            cpu: Duration::from_millis(limits.cpu_ms),
            memory_bytes: (limits.memory_mib << 20) as usize,
            // The result and its notices pass the same way as calls do.
            request_bytes: (limits.held_bytes + limits.result_chars * 4) as usize + (1 << 20),
            log_chars: limits.log_chars as usize,
        };
        let caller = Caller::new(id, revision.id.to_string(), user, started + limits.run_time());
        let mut gate = Gate::new(Parties { authority, ledger, caller, quota, portion }, view.clone(), manner, started);
        let may_pause = ledger.is_some() && !manner.dry_run && !manner.read_only && view.may_pause();
        let (mut journal, earlier, resumes) = match resumption.map(|it| *it) {
            Some(Resumption { handle, journal, lines, decisions }) => (Some((journal, decisions)), lines, Some(handle)),
            None => (
                may_pause.then(|| (Journal { seed: rand::random(), ..Journal::default() }, Default::default())),
                Vec::new(),
                None,
            ),
        };
        journal.iter().for_each(|(journal, _)| gate.keep_journal(resumes, journal.calls, &earlier));
        let seed = journal.as_ref().map_or_else(rand::random, |(journal, _)| journal.seed);
        let answers = journal.as_mut().map(|(journal, _)| std::mem::take(&mut journal.answers));
        let mut functions = journal.as_ref().map(|(journal, _)| journal.functions.clone()).unwrap_or_default();
        let notes = Arc::new(Mutex::new(Notes { answers, ..Notes::default() }));
        let services = Services::maker(view.clone(), notes.clone());
        let mut instance = match self.sandbox.instance(bounds, seed, services) {
            Ok(instance) => instance,
            Err(stop) => return Outcome::refused(outcome::explain(&stop, limits)),
        };

        let mut events = EventLoop::new(&gate, &self.clock);
        let end = events.run(&mut instance, program, journal, cancelled).await;
        let log = instance.into_log();
        if gate.has_writes_in_flight() && tokio::time::timeout_at(gate.caller.deadline, events.follow()).await.is_err()
        {
            overdue(Outcome::new(&end, events.notices.clone(), log.clone(), gate.records(), &earlier, limits));
            events.follow().await;
        }
        let Notes { refused, answers, .. } = std::mem::take(&mut *notes.lock().expect("no holder panics"));
        let pause = matches!(end, End::Blocked).then(|| events.take_pause());
        let mut calls = gate.take_records();
        calls.extend(refused);
        // A refusal says nothing of how long the function takes.
        let answered =
            calls.iter().filter(|call| matches!(call.error, None | Some(Code::Timeout | Code::OutcomeUnknown)));
        revision.latencies.record(answered.filter_map(|call| Some((&*call.name, call.took()?))));

        let outcome = Outcome::new(&end, std::mem::take(&mut events.notices), log, calls, &earlier, limits);
        if !outcome.writes.is_empty() {
            functions.extend(outcome.calls.iter().filter(|call| call.sent.is_some()).map(|call| call.name.clone()));
        }
        let mut outcome = Outcome { id, took: started.elapsed(), resumes, functions, ..outcome };
        match pause {
            Some(pause) if manner.dry_run => outcome.list_unsent(pause.proposals, limits),
            Some(mut pause) => {
                (pause.journal.program, pause.journal.answers) = (program.to_owned(), answers.unwrap_or_default());
                pause.journal.functions.clone_from(&outcome.functions);
                outcome.pause = Some(pause.into());
            }
            None => {}
        }
        outcome
    }
}
