//! The event loop. The guest only queues requests; this makes the calls, concurrently, and feeds back what happened.

use std::{
    collections::{BTreeMap, VecDeque},
    future::poll_fn,
    task::Poll,
    time::Duration,
};

use bytes::Bytes;
use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use jiff::Timestamp;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::{
    Decision, Journal, Pause, Proposal,
    gate::{Answer, Gate, Ticket, thrown},
    journal::{LARGEST_JOURNAL, Step, digest},
    timers::Timers,
};
use crate::{
    clock::Clock,
    egress::Held,
    sandbox::{Ending, Event, EventKind, Instance, Request, Stop},
    source::{CallError, Code, Form, Reply},
    text::clip,
};

const MOST_TIMERS: usize = 100_000;
const MOST_NOTICES: usize = 10;
/// While writes wait, a timer is waited for only if it is due this soon after the last call. A later one is a timeout
/// or a poll, which would keep a person from being asked.
const LONGEST_IDLE: Duration = Duration::from_secs(3);

/// A run that has waited this long gives its sandbox back, if it can.
const REST_AFTER: Duration = Duration::from_millis(500);

/// How a run ended.
pub enum End {
    Finished(Ending),
    Stopped(Stop),
    /// Nothing was left that could wake the program.
    Stalled,
    OutOfTime,
    Cancelled,
    /// Nothing was left but writes that wait.
    Blocked,
    Duplicate,
    /// A paused run cannot go on, and why.
    Changed(String),
    /// The same, but only for now.
    Postponed(String),
}

pub struct EventLoop<'a> {
    pub(super) gate: &'a Gate<'a>,
    /// The guest's time is this plus monotonic time, so it never jumps within one stretch of a run.
    epoch: (Timestamp, Instant),
    queued: VecDeque<Ticket>,
    in_flight: FuturesUnordered<BoxFuture<'a, (u32, Answer)>>,
    waiting: Vec<(Ticket, Proposal)>,
    last_answer: Instant,
    pub(super) timers: Timers,
    /// The next batch, with the memory that its replies hold.
    events: Vec<Event>,
    held: Vec<Held>,
    pub notices: Vec<String>,
    /// Kept only while the run could still pause, with its size.
    journal: Option<(Journal, usize)>,
}

impl<'a> EventLoop<'a> {
    pub fn new(gate: &'a Gate<'a>, clock: &Clock) -> Self {
        let now = Instant::now();
        Self {
            gate,
            epoch: (clock.now(), now),
            queued: VecDeque::new(),
            in_flight: FuturesUnordered::new(),
            waiting: Vec::new(),
            last_answer: now,
            timers: Timers::default(),
            events: Vec::new(),
            held: Vec::new(),
            notices: Vec::new(),
            journal: None,
        }
    }

    fn now(&self) -> Timestamp {
        self.epoch.0 + self.epoch.1.elapsed()
    }

    /// A `journal` with no steps starts `program`, and any other is replayed.
    pub async fn run(
        &mut self,
        instance: &mut Instance,
        program: &str,
        journal: Option<(Journal, BTreeMap<u32, Decision>)>,
        cancelled: impl Future<Output = ()>,
    ) -> End {
        let (gate, mut finished) = (self.gate, None);
        // Gives `None` where the program's own result stands.
        let whole = async {
            let mut end = None;
            match journal {
                Some((journal, decisions)) if !journal.steps.is_empty() => {
                    end = Box::pin(self.replay(instance, &journal, decisions)).await.unwrap_or_else(Some);
                    let bytes = journal.steps.iter().map(Step::bytes).sum();
                    self.journal = Some((journal, bytes));
                }
                fresh => {
                    self.push(
                        EventKind::Start,
                        gate.limits().result_chars as u32,
                        Bytes::copy_from_slice(program.as_bytes()),
                    );
                    self.journal = fresh.map(|(journal, _)| (journal, 0));
                }
            }
            let end = match end {
                Some(end) => end,
                None => self.drive(instance).await.unwrap_or_else(End::Stopped),
            };
            if !matches!(end, End::Finished(Ending::Result(_) | Ending::Nothing)) {
                return Some(end);
            }
            gate.note_end();
            finished = Some(end);
            // A write that the program asked for and did not await is still made, as it would be in Node.
            self.queued.retain(|ticket| ticket.is_write);
            while gate.open_writes() > self.waiting.len() && !gate.is_duplicate() {
                self.wait(None).await;
                self.events.clear();
                self.held.clear();
            }
            (!self.waiting.is_empty() && self.can_pause()).then_some(End::Blocked)
        };
        let end = tokio::select! {
            biased;
            () = cancelled => Some(End::Cancelled),
            end = timeout_at(gate.caller.deadline, whole) => end.unwrap_or_default(),
        };
        if finished.is_none() {
            gate.note_end();
        }
        gate.close();
        if gate.is_duplicate() { End::Duplicate } else { end.or(finished).unwrap_or(End::OutOfTime) }
    }

    /// Follows the writes that were sent to their end.
    pub async fn follow(&mut self) {
        while self.gate.has_writes_in_flight() && self.in_flight.next().await.is_some() {}
    }

    async fn drive(&mut self, instance: &mut Instance) -> Result<End, Stop> {
        loop {
            if self.events.is_empty() {
                let is_calling = !(self.queued.is_empty() && self.in_flight.is_empty());
                let horizon = (self.last_answer + LONGEST_IDLE)
                    .min(self.gate.caller.deadline - LONGEST_IDLE.min(self.gate.limits().run_time() / 10));
                let alarm = self.timers.next().filter(|at| is_calling || self.waiting.is_empty() || *at < horizon);
                match (is_calling || alarm.is_some(), self.waiting.is_empty()) {
                    (true, _) if instance.can_rest() => {
                        timeout(REST_AFTER, self.wait(alarm)).await.unwrap_or_else(|_| instance.rest());
                    }
                    (true, _) => self.wait(alarm).await,
                    (false, true) => return Ok(End::Stalled),
                    (false, false) if self.can_pause() => return Ok(End::Blocked),
                    (false, false) => self.give_up_waiting(),
                }
                continue;
            }
            if self.gate.is_duplicate() {
                return Ok(End::Duplicate);
            }
            if instance.cpu_used() + self.gate.cpu_used() > Duration::from_millis(self.gate.limits().cpu_ms) {
                return Err(Stop::Cpu);
            }
            let (began, now) = (Instant::now(), self.now());
            let step = self.journal.as_ref().map(|_| Step::new(now, &self.events));
            let requests = instance.step(now, std::mem::take(&mut self.events)).await?;
            self.held.clear();
            step.into_iter().for_each(|step| self.record(step, &requests));
            for request in requests {
                match request {
                    Request::Call { id, name, arguments } => self.queue(id, name, arguments, None),
                    Request::SetTimer { .. } if self.timers.len() >= MOST_TIMERS => return Err(Stop::Flood),
                    Request::SetTimer { id, delay } => self.timers.set(id, began + delay),
                    Request::ClearTimer { id } => self.timers.clear(id),
                    Request::Notice(text) => self.notice(&text),
                    Request::Finish(ending) => return Ok(End::Finished(ending)),
                }
            }
            // A program that feeds on instant refusals would otherwise give no other call, nor the deadline, a chance.
            if !self.events.is_empty() {
                self.wait(None).await;
            }
        }
    }

    pub(super) fn queue(&mut self, id: u32, name: String, arguments: Vec<u8>, decided: Option<(u32, Decision)>) {
        match self.gate.admit(id, name, arguments, decided) {
            Ok(ticket) => self.queued.push_back(ticket),
            Err(error) => self.push(EventKind::Failure, id, error),
        }
    }

    pub(super) fn notice(&mut self, text: &str) {
        self.notices.extend((self.notices.len() < MOST_NOTICES).then(|| clip(text, 4000).into()));
    }

    fn record(&mut self, mut step: Step, requests: &[Request]) {
        let Some((journal, bytes)) = &mut self.journal else { return };
        step.digest = digest(requests);
        *bytes += step.bytes()
            + requests
                .iter()
                .map(|it| if let Request::Call { arguments, .. } = it { arguments.len() } else { 0 })
                .sum::<usize>();
        journal.steps.push(step);
        if *bytes > LARGEST_JOURNAL {
            self.journal = None;
            self.gate.stop_marking();
        }
    }

    fn can_pause(&self) -> bool {
        self.gate.manner.dry_run || self.journal.is_some()
    }

    fn give_up_waiting(&mut self) {
        let message = format!(
            "this write needs approval, and the run cannot pause for it: its arguments and replies come to more than {} MiB, or your permissions changed while it ran. Read in one run, and write in another",
            LARGEST_JOURNAL >> 20
        );
        for (ticket, _) in std::mem::take(&mut self.waiting) {
            self.gate.settle(&ticket, &Err(CallError::new(Code::Limit, "")));
            self.push(EventKind::Failure, ticket.id, thrown(&ticket.name, CallError::new(Code::Limit, &message)));
        }
    }

    /// For a run that is blocked.
    pub fn take_pause(&mut self) -> Pause {
        self.waiting.sort_by_key(|(_, proposal)| proposal.number);
        let mut journal = self.journal.take().map(|(journal, _)| journal).unwrap_or_default();
        journal.paused_at = self.now();
        journal.waiting = self.waiting.iter().map(|(ticket, proposal)| (ticket.id, proposal.number)).collect();
        journal.calls = self.gate.calls();
        journal.marks.extend(self.gate.marks());
        Pause { journal, proposals: self.waiting.drain(..).map(|(_, proposal)| proposal).collect() }
    }

    fn start_calls(&mut self) {
        while (self.in_flight.len() as u64) < self.gate.limits().calls_in_flight
            && let Some(ticket) = self.queued.pop_front()
        {
            let gate = self.gate;
            self.in_flight.push(Box::pin(async move { (ticket.id, gate.call(ticket).await) }));
        }
    }

    /// Gathers the next batch: everything that is ready once anything is. It is empty if a write has come to wait.
    async fn wait(&mut self, alarm: Option<Instant>) {
        tokio::task::coop::consume_budget().await;
        let (mut alarm, waited) = (alarm.map(|at| Box::pin(sleep_until(at))), self.waiting.len());
        poll_fn(|context| {
            self.start_calls();
            while let Poll::Ready(Some((id, answer))) = self.in_flight.poll_next_unpin(context) {
                self.answer(id, answer);
                self.start_calls();
            }
            let rang = alarm.as_mut().is_some_and(|alarm| alarm.as_mut().poll(context).is_ready());
            if rang || !self.events.is_empty() || self.waiting.len() > waited { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        let now = Instant::now();
        if !self.events.is_empty() || self.waiting.len() > waited {
            self.last_answer = now;
        }
        while let Some(id) = self.timers.take_due(now) {
            self.push(EventKind::Timer, id, Bytes::new());
        }
    }

    fn answer(&mut self, id: u32, answer: Answer) {
        match answer {
            Answer::Reply(Reply { content, headers, _held: held, .. }) => {
                headers.into_iter().for_each(|headers| self.push(EventKind::Headers, id, headers));
                self.push(
                    if content.form == Form::Text { EventKind::Text } else { EventKind::Json },
                    id,
                    content.bytes,
                );
                self.held.push(held);
            }
            Answer::Thrown(error) => self.push(EventKind::Failure, id, error),
            Answer::Waits(waits) => self.waiting.push(*waits),
        }
    }

    fn push(&mut self, kind: EventKind, id: u32, payload: Bytes) {
        self.events.push(Event { kind, id, payload });
    }
}
