//! The event loop. The guest only queues requests; this makes the calls, concurrently, and feeds back what happened.

use std::{collections::VecDeque, future::poll_fn, task::Poll, time::Duration};

use bytes::Bytes;
use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use jiff::Timestamp;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{
    gate::{Gate, Ticket},
    timers::Timers,
};
use crate::{
    clock::Clock,
    egress::Held,
    sandbox::{Ending, Event, EventKind, Instance, Request, Stop},
    source::{Form, Reply},
    text::clip,
};

const MOST_TIMERS: usize = 100_000;
const MOST_NOTICES: usize = 10;

/// How a run ended.
pub enum End {
    Finished(Ending),
    Stopped(Stop),
    /// Nothing was left that could wake the program.
    Stalled,
    OutOfTime,
    Cancelled,
}

/// A call's reply, or the JSON of its error.
type Answer = Result<Reply, Bytes>;

pub struct EventLoop<'a> {
    gate: &'a Gate<'a>,
    /// The guest's time is this plus monotonic time, so it never jumps within a run.
    epoch: (Timestamp, Instant),
    queued: VecDeque<(u32, Ticket)>,
    in_flight: FuturesUnordered<BoxFuture<'a, (u32, Answer)>>,
    timers: Timers,
    /// The next batch, with the memory that its replies hold.
    events: Vec<Event>,
    held: Vec<Held>,
    notices: Vec<String>,
}

impl<'a> EventLoop<'a> {
    pub fn new(gate: &'a Gate<'a>, clock: &Clock) -> Self {
        Self {
            gate,
            epoch: (clock.now(), Instant::now()),
            queued: VecDeque::new(),
            in_flight: FuturesUnordered::new(),
            timers: Timers::default(),
            events: Vec::new(),
            held: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Gives the end, and the guest's notices.
    pub async fn run(
        mut self,
        instance: &mut Instance,
        program: &str,
        cancelled: impl Future<Output = ()>,
    ) -> (End, Vec<String>) {
        let deadline = self.gate.caller.deadline;
        self.push(EventKind::Start, self.gate.limits().result_chars as u32, Bytes::copy_from_slice(program.as_bytes()));
        let end = tokio::select! {
            biased;
            end = timeout_at(deadline, self.drive(instance)) => end.map_or(End::OutOfTime, |end| end.unwrap_or_else(End::Stopped)),
            () = cancelled => End::Cancelled,
        };
        self.gate.note_end();

        // A write that the program asked for and did not await is still made, as it would be in Node. After a
        // failure nothing new is sent. Either way, writes that were sent are followed to their end.
        if !matches!(end, End::Finished(Ending::Result(_) | Ending::Nothing)) {
            self.gate.close();
        }
        self.queued.retain(|(_, ticket)| ticket.is_write);
        let writes = async {
            while self.gate.has_open_writes() {
                self.start_calls();
                drop(self.in_flight.next().await?);
            }
            Some(())
        };
        timeout_at(deadline, writes).await.ok();
        (end, self.notices)
    }

    async fn drive(&mut self, instance: &mut Instance) -> Result<End, Stop> {
        loop {
            if instance.cpu_used() + self.gate.cpu_used() > Duration::from_millis(self.gate.limits().cpu_ms) {
                return Err(Stop::Cpu);
            }
            let now = Instant::now();
            let requests = instance.step(self.epoch.0 + (now - self.epoch.1), std::mem::take(&mut self.events)).await?;
            self.held.clear();
            for request in requests {
                match request {
                    Request::Call { id, name, arguments } => match self.gate.admit(name, arguments) {
                        Ok(ticket) => self.queued.push_back((id, ticket)),
                        Err(error) => self.answer(id, Err(error)),
                    },
                    Request::SetTimer { .. } if self.timers.len() >= MOST_TIMERS => return Err(Stop::Flood),
                    Request::SetTimer { id, delay } => self.timers.set(id, now + delay),
                    Request::ClearTimer { id } => self.timers.clear(id),
                    Request::Notice(text) if self.notices.len() < MOST_NOTICES => {
                        self.notices.push(clip(&text, 4000).into())
                    }
                    Request::Notice(_) => {}
                    Request::Finish(ending) => return Ok(End::Finished(ending)),
                }
            }
            if self.events.is_empty() && self.queued.is_empty() && self.in_flight.is_empty() && self.timers.len() == 0 {
                return Ok(End::Stalled);
            }
            self.wait().await;
        }
    }

    fn start_calls(&mut self) {
        while (self.in_flight.len() as u64) < self.gate.limits().calls_in_flight
            && let Some((id, ticket)) = self.queued.pop_front()
        {
            let gate = self.gate;
            self.in_flight.push(Box::pin(async move { (id, gate.call(ticket).await) }));
        }
    }

    /// Gathers the next batch: everything that is ready once anything is.
    async fn wait(&mut self) {
        // A program that feeds on instant refusals would otherwise never give the deadline a chance.
        tokio::task::coop::consume_budget().await;
        let mut alarm = self.timers.next().map(|at| Box::pin(sleep_until(at)));
        poll_fn(|context| {
            self.start_calls();
            while let Poll::Ready(Some((id, answer))) = self.in_flight.poll_next_unpin(context) {
                self.answer(id, answer);
                self.start_calls();
            }
            let rang = alarm.as_mut().is_some_and(|alarm| alarm.as_mut().poll(context).is_ready());
            if rang || !self.events.is_empty() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        let now = Instant::now();
        while let Some(id) = self.timers.take_due(now) {
            self.push(EventKind::Timer, id, Bytes::new());
        }
    }

    fn answer(&mut self, id: u32, answer: Answer) {
        match answer {
            Ok(Reply { content, headers, _held: held, .. }) => {
                headers.into_iter().for_each(|headers| self.push(EventKind::Headers, id, headers));
                self.push(
                    if content.form == Form::Text { EventKind::Text } else { EventKind::Json },
                    id,
                    content.bytes,
                );
                self.held.push(held);
            }
            Err(error) => self.push(EventKind::Failure, id, error),
        }
    }

    fn push(&mut self, kind: EventKind, id: u32, payload: Bytes) {
        self.events.push(Event { kind, id, payload });
    }
}
