//! The gate: the only way from a program to a source. It trusts nothing that the guest was told, and asks the
//! authority again for every call, just before it is sent.

mod helpers;
mod writes;

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use bytes::Bytes;
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::time::Instant;
use uuid::Uuid;

use helpers::help;
pub use helpers::is_helper;

use super::{
    Authority, CallRecord, Decision, LONGEST_KEPT, Ledger, Line, Manner, Proposal, enforce, marks::Marker,
    quota::Quota, timeline::Sample,
};
use crate::{
    capacity::Portion,
    document,
    egress::{Allowance, Held},
    limits::Limits,
    source::{Call, CallError, Caller, Code, Fate, Form, Reply},
    tenant::View,
    text::{clip, one_line},
};

const MOST_ARGUMENT_VALUES: usize = 100_000;
const LONGEST_ERROR_BODY: usize = 16 << 10;
const QUOTED_ERROR_CHARS: usize = 600;

pub struct Gate<'a> {
    authority: &'a dyn Authority,
    ledger: Option<&'a dyn Ledger>,
    /// As it was when the run began. Its limits hold for the whole run.
    pub first_view: View,
    pub caller: Caller,
    pub manner: Manner,
    /// The id of the run's first stretch.
    handle: Uuid,
    /// How many calls came before this stretch.
    earlier_calls: u32,
    quota: Quota<'a>,
    started: Instant,
    allowance: Allowance,
    tally: Mutex<Tally>,
}

/// What a gate stands between.
pub struct Parties<'a> {
    pub authority: &'a dyn Authority,
    pub ledger: Option<&'a dyn Ledger>,
    pub caller: Caller,
    pub quota: Quota<'a>,
    pub portion: Portion,
}

#[derive(Default)]
struct Tally {
    records: Vec<CallRecord>,
    /// That were sent or have waited.
    writes: u64,
    /// That the program has no answer to yet.
    open_writes: usize,
    writes_in_flight: usize,
    closed: bool,
    is_duplicate: bool,
    /// Spent on the run's behalf, in checking arguments and cutting replies.
    cpu: Duration,
    /// While the run could pause: each call that was sent, with the view that let it through.
    sent: Option<Vec<Sent>>,
}

/// A view, and the guest's id, the name and the arguments of a call.
type Sent = (View, u32, String, Vec<u8>);

/// A call that has been counted, and waits for its turn.
pub struct Ticket {
    /// The guest's.
    pub id: u32,
    record: usize,
    pub name: String,
    arguments: Vec<u8>,
    pub is_write: bool,
    decision: Option<Decision>,
    _held: Held,
}

pub enum Answer {
    Reply(Reply),
    /// The JSON of the error to throw.
    Thrown(Bytes),
    Waits(Box<(Ticket, Proposal)>),
}

impl<'a> Gate<'a> {
    pub fn new(
        Parties { authority, ledger, caller, quota, portion }: Parties<'a>,
        view: View,
        manner: Manner,
        started: Instant,
    ) -> Self {
        let allowance = Allowance::new(view.revision.limits.held_bytes as usize).within(portion);
        let (handle, tally) = (caller.run_id, Mutex::default());
        Self {
            authority,
            ledger,
            first_view: view,
            caller,
            manner,
            handle,
            earlier_calls: 0,
            quota,
            started,
            allowance,
            tally,
        }
    }

    /// Readies the gate for a run that can pause. Its limits count from the run's first stretch.
    pub fn keep_journal(&mut self, handle: Option<Uuid>, calls: u32, lines: &[Line]) {
        (self.handle, self.earlier_calls) = (handle.unwrap_or(self.handle), calls);
        let mut tally = self.tally();
        (tally.sent, tally.writes) =
            (Some(Vec::new()), lines.iter().filter(|it| it.fate != Fate::NotSent).count() as u64);
    }

    pub fn stop_marking(&self) {
        self.tally().sent = None;
    }

    /// By the guest's id, for the calls of this stretch.
    pub fn marks(&self) -> Vec<(u32, String)> {
        let sent = self.tally().sent.take().unwrap_or_default();
        let alike = sent.chunk_by(|a, b| Arc::ptr_eq(&a.0.stages, &b.0.stages));
        let marks = alike.flat_map(|calls| {
            let mut marker = Marker::new(&calls[0].0, &self.caller.principal);
            calls.iter().map(move |(_, id, name, arguments)| (*id, marker.of_call(name, arguments).unwrap_or_default()))
        });
        marks.collect()
    }

    pub fn calls(&self) -> u32 {
        self.earlier_calls + self.tally().records.len() as u32
    }

    pub fn limits(&self) -> &Limits {
        &self.first_view.revision.limits
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("no holder panics")
    }

    /// Notes which calls the program never got an answer to.
    pub fn note_end(&self) {
        self.tally().records.iter_mut().for_each(|record| record.abandoned = record.ended.is_none());
    }

    /// From now on, no call is sent.
    pub fn close(&self) {
        self.tally().closed = true;
    }

    pub fn cpu_used(&self) -> Duration {
        self.tally().cpu
    }

    /// Does work that counts as the run's own CPU time.
    fn charged<T>(&self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.tally().cpu += started.elapsed();
        result
    }

    pub fn open_writes(&self) -> usize {
        self.tally().open_writes
    }

    pub fn has_writes_in_flight(&self) -> bool {
        self.tally().writes_in_flight > 0
    }

    pub fn is_duplicate(&self) -> bool {
        self.tally().is_duplicate
    }

    pub fn records(&self) -> Vec<CallRecord> {
        self.tally().records.clone()
    }

    pub fn take_records(&self) -> Vec<CallRecord> {
        std::mem::take(&mut self.tally().records)
    }

    /// A write that has been `decided` keeps the number that it had when it came to wait.
    pub fn admit(
        &self,
        id: u32,
        name: String,
        arguments: Vec<u8>,
        decided: Option<(u32, Decision)>,
    ) -> Result<Ticket, Bytes> {
        let mut tally = self.tally();
        let (most, count) = (self.limits().calls_per_run, self.earlier_calls + tally.records.len() as u32);
        let (number, decision) = decided.unzip();
        let record = CallRecord::new(&self.first_view, name.clone(), &arguments, self.started.elapsed());
        let record = CallRecord { number: number.unwrap_or(count), ..record };
        let mut held = self.allowance.hold();
        let excess = if u64::from(count) >= most && number.is_none() {
            Some(format!(
                "a run may make {most} calls (limit calls_per_run). Use a function that lists or filters, or split the work"
            ))
        } else if document::has_more_values_than(&arguments, MOST_ARGUMENT_VALUES) {
            Some(format!("one call's arguments may hold {MOST_ARGUMENT_VALUES} values. Send them in several calls"))
        } else {
            held.grow(arguments.len()).err().map(|error| format!("{error}. Send less at once"))
        };
        if let Some(message) = excess {
            // Past the limit on calls only the first refusal is recorded, or that limit would bound nothing.
            if tally.records.len() as u64 <= most {
                tally.records.push(CallRecord {
                    rule: enforce::LIMIT.into(),
                    error: Some(Code::Limit),
                    ended: Some(record.asked),
                    ..record
                });
            }
            return Err(thrown(&name, CallError::new(Code::Limit, message)));
        }
        let is_write = record.is_write;
        tally.open_writes += usize::from(is_write);
        tally.records.push(record);
        Ok(Ticket { id, record: tally.records.len() - 1, name, arguments, is_write, decision, _held: held })
    }

    pub async fn call(&self, ticket: Ticket) -> Answer {
        let result = match self.check_and_send(&ticket).await {
            Ok(Err(proposal)) => return Answer::Waits(Box::new((ticket, *proposal))),
            Ok(Ok(reply)) => Ok(reply),
            Err(error) => Err(error),
        };
        self.settle(&ticket, &result);
        result.map_or_else(|error| Answer::Thrown(thrown(&ticket.name, error)), Answer::Reply)
    }

    /// Notes a call's end.
    pub fn settle(&self, ticket: &Ticket, result: &Result<Reply, CallError>) {
        let mut tally = self.tally();
        tally.open_writes -= usize::from(ticket.is_write);
        let is_closed = tally.closed;
        let record = &mut tally.records[ticket.record];
        record.ended = Some(self.started.elapsed());
        record.error = result.as_ref().err().map(|error| error.code);
        record.url = result.as_ref().err().and_then(|error| error.url.clone());
        if record.took().is_some_and(|took| took >= Sample::SLOW) {
            record.sample =
                Some(Sample::new(&ticket.arguments, result.as_ref().map_or(&[], |reply| &reply.content.bytes)).into());
        }
        if record.sent.is_none()
            && !is_closed
            && matches!(record.error, Some(Code::Denied | Code::InvalidArguments | Code::Rejected))
        {
            record.fate = Fate::Refused;
        }
        if let Some(ledger) = self.ledger.filter(|_| record.is_write) {
            ledger.note(record.line());
        }
    }

    /// Gives the reply, or the proposal of a write that has to wait.
    async fn check_and_send(&self, ticket: &Ticket) -> Result<Result<Reply, Box<Proposal>>, CallError> {
        // The wait for a turn comes first, so that no permission is older than the moment of sending.
        let known = self.first_view.offer.find(&ticket.name).filter(|_| !ticket.is_write);
        let _turn = match known {
            Some(entry) => self.first_view.revision.sources[entry.shelf_number].turn().await,
            None => None,
        };
        // So does any wait for the quota, which a call uses even if it is then refused.
        if !is_helper(&ticket.name) {
            self.quota.call().await.map_err(|refusal| CallError::new(Code::Limit, refusal)).inspect_err(|_| {
                self.tally().records[ticket.record].rule = enforce::LIMIT.into();
            })?;
        }
        let view = self.view().await?;
        // The event loop ends such a run, but not before the calls that are ready have had their turn.
        if self.cpu_used() > Duration::from_millis(self.limits().cpu_ms) {
            return Err(CallError::new(Code::Limit, "the run is out of CPU time"));
        }
        let arguments: Value = self.charged(|| serde_json::from_slice(&ticket.arguments)).map_err(|error| {
            CallError::new(Code::InvalidArguments, format!("the arguments cannot be read: {error}"))
        })?;
        if ticket.arguments.len() > LONGEST_KEPT {
            self.tally().records[ticket.record].keep_abridged(&arguments);
        }
        if is_helper(&ticket.name) {
            let content = self.charged(|| help(&view, &ticket.name, &arguments))?;
            return Ok(Ok(Reply { content, headers: None, status: None, _held: self.allowance.hold() }));
        }
        let permit = self.charged(|| enforce::permit(&view, &ticket.name, arguments)).map_err(|(rule, error)| {
            self.tally().records[ticket.record].rule = rule;
            error
        })?;
        let entry = permit.entry();
        {
            let record = &mut self.tally().records[ticket.record];
            record.rule = permit.rule();
            record.sent_arguments = (permit.has_pins() && !record.abridged).then(|| permit.arguments().clone());
        }

        let is_write = entry.function.write;
        if is_write && let Some(proposal) = Box::pin(self.clear_write(ticket, &view, &permit)).await? {
            return Ok(Err(proposal));
        }
        // A write's turn comes last, or a duplicate would hold the turns that the first run needs while it waits for it.
        let source = &view.revision.sources[entry.shelf_number];
        let _late_turn = if known.is_none() { source.turn().await } else { None };
        if is_write || known.is_none() {
            Box::pin(self.recheck(ticket, &view, &permit)).await?;
        }
        let number = self.note_sending(ticket, &view, is_write)?;

        let recheck = || {
            async {
                if is_write && self.tally().closed {
                    Err(has_ended())
                } else {
                    self.recheck(ticket, &view, &permit).await
                }
            }
            .boxed()
        };
        let call = Call {
            number: entry.number,
            path: entry.path,
            recheck: &recheck,
            stand_in: self.authority.stand_in(),
            function: entry.function,
            types: entry.types(),
            arguments: permit.arguments(),
            caller: &self.caller,
            wallet: self.authority,
            idempotency_key: is_write.then(|| writes::idempotency_key(self.handle, number)),
            reply_bytes: self.limits().reply_bytes as usize,
            allowance: &self.allowance,
        };
        let answer = source.call(&call).await;
        let (status, fate) =
            answer.as_ref().map_or_else(|error| (error.status, error.fate), |reply| (reply.status, Fate::Applied));
        let (answer, removed) = self.charged(|| enforce::mask(&view, &permit, answer));
        let mut tally = self.tally();
        tally.writes_in_flight -= usize::from(is_write);
        let record = &mut tally.records[ticket.record];
        let kept = answer.as_ref().ok().filter(|_| view.revision.keeps_replies).map(|reply| &reply.content.bytes);
        record.reply = kept.map(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_KEPT)]).into_owned());
        record.reply_bytes = answer.as_ref().map_or(0, |reply| reply.content.bytes.len());
        (record.status, record.fate, record.removed) = (status, fate, removed);
        answer.map(Ok)
    }

    async fn view(&self) -> Result<View, CallError> {
        self.authority.view().await.map_err(|refusal| CallError::new(Code::Denied, refusal.to_string()))
    }

    /// Refuses a call that is no longer permitted just as it was.
    async fn recheck(&self, ticket: &Ticket, view: &View, permit: &enforce::Permit<'_>) -> Result<(), CallError> {
        let latest = self.view().await?;
        if Arc::ptr_eq(&latest.stages, &view.stages) && latest.switches.is_empty() {
            return Ok(());
        }
        let arguments = serde_json::from_slice(&ticket.arguments).unwrap_or_default();
        let again = enforce::permit(&latest, &ticket.name, arguments).map_err(|(_, error)| error)?;
        let mark = |view, permit| self.charged(|| Marker::new(view, &self.caller.principal).of(permit));
        if mark(&latest, &again) != mark(view, permit) {
            let why = "the function or your permissions changed just now, so nothing was sent. Try again";
            return Err(CallError::new(Code::Denied, why));
        }
        Ok(())
    }

    /// Gives the call's number.
    fn note_sending(&self, ticket: &Ticket, view: &View, is_write: bool) -> Result<u32, CallError> {
        let mut tally = self.tally();
        tally.closed |= is_write && Instant::now() >= self.caller.deadline;
        if tally.closed {
            return Err(has_ended());
        }
        tally.writes_in_flight += usize::from(is_write);
        tally
            .sent
            .iter_mut()
            .for_each(|sent| sent.push((view.clone(), ticket.id, ticket.name.clone(), ticket.arguments.clone())));
        let record = &mut tally.records[ticket.record];
        (record.sent, record.fate) = (Some(self.started.elapsed()), Fate::Unknown);
        Ok(record.number)
    }
}

fn has_ended() -> CallError {
    CallError::new(Code::Denied, "the run has ended")
}

/// The JSON from which the guest makes the error that a call throws.
pub fn thrown(name: &str, error: CallError) -> Bytes {
    let mut message = format!("codemode.{name}: {}", error.message);
    let mut thrown = json!({ "code": error.code });
    if let Some(status) = error.status {
        thrown["status"] = status.into();
    }
    if let Some(url) = error.url {
        thrown["url"] = url.into();
    }
    if let Some(body) = error.body.filter(|body| body.bytes != "null") {
        let is_small = body.bytes.len() <= LONGEST_ERROR_BODY;
        let body = if is_small { body.with_exact_integers() } else { body };
        let text = String::from_utf8_lossy(&body.bytes[..body.bytes.len().min(LONGEST_ERROR_BODY)]);
        message += &format!(": {}", clip(&one_line(&text), QUOTED_ERROR_CHARS));
        thrown["body"] = text.parse().ok().filter(|_| body.form != Form::Text).unwrap_or_else(|| text.into());
    }
    thrown["message"] = message.into();
    thrown.to_string().into()
}
