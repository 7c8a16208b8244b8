//! Writes runs to the audit log in batches, away from the requests. It drops nothing: when it cannot keep up, new
//! runs wait and are then refused.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::task::{TaskTracker, task_tracker::TaskTrackerToken};

use super::NewEntry;
use crate::{
    principal::Principal,
    run::{Kind, Outcome},
    store::Store,
    tenant::TenantId,
};

const MOST_QUEUED_BYTES: usize = 64 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const LARGEST_BATCH: usize = 2000;
/// Far below what Postgres takes in one statement.
const LARGEST_BATCH_BYTES: usize = 16 << 20;
/// How long entries gather before a write.
const GATHER: Duration = Duration::from_millis(100);
const RETRY_AFTER: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Audit {
    queue: mpsc::UnboundedSender<Message>,
    queued_bytes: Arc<watch::Sender<usize>>,
    is_failing: Arc<AtomicBool>,
    runs: TaskTracker,
}

/// Leave for one run, which is sure to be recorded.
pub struct Pass {
    audit: Audit,
    _running: TaskTrackerToken,
}

enum Message {
    Run(Box<Run>),
    Flush(oneshot::Sender<()>),
}

struct Run {
    tenant: TenantId,
    user: Arc<Principal>,
    program: String,
    outcome: Outcome,
    bytes: usize,
}

impl Audit {
    pub fn start(store: Store) -> Self {
        let (queue, messages) = mpsc::unbounded_channel();
        let queued_bytes = Arc::new(watch::Sender::new(0));
        let is_failing = Arc::new(AtomicBool::new(false));
        tokio::spawn(write(store, messages, queued_bytes.clone(), is_failing.clone()));
        Self { queue, queued_bytes, is_failing, runs: TaskTracker::new() }
    }

    pub fn queued_bytes(&self) -> usize {
        *self.queued_bytes.borrow()
    }

    /// Whether it is so far behind that a new run would wait in vain.
    pub fn is_stuck(&self) -> bool {
        self.queued_bytes() >= MOST_QUEUED_BYTES && self.is_failing.load(Ordering::Relaxed)
    }

    /// Gives `None` if the queue stays full.
    pub async fn pass(&self) -> Option<Pass> {
        let has_room = |bytes: &usize| *bytes < MOST_QUEUED_BYTES;
        if !has_room(&self.queued_bytes.borrow()) {
            tokio::time::timeout(LONGEST_WAIT, self.queued_bytes.subscribe().wait_for(has_room)).await.ok()?.ok()?;
        }
        Some(Pass { audit: self.clone(), _running: self.runs.token() })
    }

    /// Waits until every run that has ended on this replica is in the store.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        self.queue.send(Message::Flush(done)).ok();
        flushed.await.ok();
    }

    /// Waits for the runs under way too, such as those whose clients have gone.
    pub async fn close(&self) {
        self.runs.close();
        self.runs.wait().await;
        self.flush().await;
    }
}

impl Pass {
    pub fn record(self, tenant: TenantId, user: Arc<Principal>, program: &str, outcome: Outcome) {
        crate::telemetry::record_run(tenant.as_str(), &outcome);
        // A refusal costs its sender no quota, so it must not cost us a program's worth of room.
        let program = if outcome.kind == Kind::Refused { String::new() } else { program.to_owned() };
        let in_calls: usize = outcome
            .calls
            .iter()
            .map(|call| 400 + call.arguments.len() + call.reply.as_ref().map_or(0, String::len))
            .sum();
        let bytes = 1000 + program.len() + in_calls + outcome.blocks().map(|block| block.len()).sum::<usize>();
        self.audit.queued_bytes.send_modify(|queued| *queued += bytes);
        self.audit.queue.send(Message::Run(Box::new(Run { tenant, user, program, outcome, bytes }))).ok();
    }
}

async fn write(
    store: Store,
    mut queue: mpsc::UnboundedReceiver<Message>,
    queued_bytes: Arc<watch::Sender<usize>>,
    is_failing: Arc<AtomicBool>,
) {
    let mut messages = Vec::new();
    while queue.recv_many(&mut messages, LARGEST_BATCH).await > 0 {
        let (mut entries, mut waiting, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut batch = messages.drain(..).peekable();
        while let Some(message) = batch.next() {
            match message {
                Message::Flush(done) => waiting.push(done),
                Message::Run(run) => {
                    bytes += run.bytes;
                    entries.push(NewEntry::of_run(run.tenant, &run.user, &run.program, run.outcome));
                    tokio::task::coop::consume_budget().await;
                }
            }
            if bytes >= LARGEST_BATCH_BYTES || (batch.peek().is_none() && !entries.is_empty()) {
                append(&store, &std::mem::take(&mut entries), &is_failing).await;
                queued_bytes.send_modify(|queued| *queued -= std::mem::take(&mut bytes));
            }
        }
        let may_rest = waiting.is_empty() && queue.len() < LARGEST_BATCH;
        waiting.into_iter().for_each(|done| done.send(()).unwrap_or_default());
        if may_rest {
            tokio::time::sleep(GATHER).await;
        }
    }
}

async fn append(store: &Store, entries: &[NewEntry], is_failing: &AtomicBool) {
    while let Err(error) = store.append_audit(entries).await {
        if !is_failing.swap(true, Ordering::Relaxed) {
            tracing::error!("cannot write the audit log, and will keep trying: {error:#}");
        }
        tokio::time::sleep(RETRY_AFTER).await;
    }
    is_failing.store(false, Ordering::Relaxed);
}
