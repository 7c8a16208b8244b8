//! One run's instance. While a small run waits for long it gives that up, and a new one is brought to the same point.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use jiff::Timestamp;
use tokio::sync::OwnedSemaphorePermit;
use wasmtime::{Store, Trap, TypedFunc, UpdateDeadline};

use super::{Bounds, Event, Request, Sandbox, Services, State, Stop};
use crate::capacity::{Meter, Running};

/// Only a run that is cheap to repeat can rest. Repeating counts too, so that no run rests many times.
const MOST_REPEATED_CPU: Duration = Duration::from_millis(3);
const MOST_REPEATED_BYTES: usize = 32 << 10;

pub struct Instance {
    sandbox: Sandbox,
    bounds: Bounds,
    seed: [u8; 32],
    services: Box<dyn Fn() -> Box<dyn Services> + Send + Sync>,
    /// Absent before the first step, and while the run rests.
    guest: Option<Box<Guest>>,
    /// Absent once the run can no longer rest.
    history: Option<History>,
    log: Arc<Mutex<String>>,
    meter: Meter,
    _running: Running,
}

struct Guest {
    store: Store<State>,
    step: TypedFunc<(), ()>,
    // Declared last, so that the pool's slot is free before another run may ask for it.
    _slot: OwnedSemaphorePermit,
}

#[derive(Default)]
struct History {
    /// Each with the number of requests that it led to.
    steps: Vec<(Timestamp, Vec<Event>, usize)>,
    bytes: usize,
}

impl Sandbox {
    pub fn instance(
        &self,
        bounds: Bounds,
        seed: [u8; 32],
        services: impl Fn() -> Box<dyn Services> + Send + Sync + 'static,
    ) -> Result<Instance, Stop> {
        Ok(Instance {
            _running: bounds.portion.start_run()?,
            meter: bounds.portion.meter(bounds.cpu),
            sandbox: self.clone(),
            bounds,
            seed,
            services: Box::new(services),
            guest: None,
            history: Some(History::default()),
            log: Arc::default(),
        })
    }

    async fn guest(&self, state: State) -> Result<Box<Guest>, Stop> {
        let free = self.pools.iter().find_map(|pool| Some((pool, pool.slots.clone().try_acquire_owned().ok()?)));
        let (pool, slot) = match free {
            Some(free) => free,
            None => (&self.pools[0], self.pools[0].slots.clone().acquire_owned().await.expect("it is never closed")),
        };
        let mut store = Store::new(pool.guest.module().engine(), state);
        store.limiter(|state| state);
        // The meter polls again when it is this run's turn, so nothing needs waking.
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(async { futures_util::pending!() })))
        });
        if let Some(fuel) = self.fuel {
            store.set_fuel(fuel)?;
        }
        let instance = pool.guest.instantiate_async(&mut store).await?;
        store.data_mut().memory = instance.get_memory(&mut store, "memory");
        Ok(Guest { step: instance.get_typed_func(&mut store, "step")?, store, _slot: slot }.into())
    }
}

impl Instance {
    /// Delivers a batch of events and runs the guest until it is idle. After an error, only the log is of use.
    pub async fn step(&mut self, now: Timestamp, events: Vec<Event>) -> Result<Vec<Request>, Stop> {
        let mut history = self.history.take();
        if self.guest.is_none() {
            Box::pin(self.start(history.as_ref().expect("only a run with a history rests"))).await?;
        }
        history
            .iter_mut()
            .for_each(|it| it.bytes += events.iter().map(|event| 64 + event.payload.len()).sum::<usize>());
        history.take_if(|it| it.bytes > MOST_REPEATED_BYTES);
        // A payload may be a part of a connection's much larger buffer.
        let copy = |it: &Event| Event { payload: Bytes::copy_from_slice(&it.payload), ..*it };
        let kept = history.as_ref().map(|_| events.iter().map(copy).collect());
        let requests = self.deliver(now, events).await?;
        history.iter_mut().zip(kept).for_each(|(it, kept)| it.steps.push((now, kept, requests.len())));
        self.history = history.filter(|_| self.meter.used < MOST_REPEATED_CPU);
        Ok(requests)
    }

    async fn start(&mut self, history: &History) -> Result<(), Stop> {
        let state = State::new(self.bounds.clone(), self.seed, (self.services)());
        let log = state.log.clone();
        self.guest = Some(self.sandbox.guest(state).await?);
        for (now, events, requests) in &history.steps {
            if self.deliver(*now, events.clone()).await?.len() != *requests {
                return Err(Stop::Fault("a run took another course after its rest".into()));
            }
        }
        self.log = log;
        Ok(())
    }

    async fn deliver(&mut self, now: Timestamp, events: Vec<Event>) -> Result<Vec<Request>, Stop> {
        let mut guest = self.guest.take().expect("no step follows one that failed");
        self.bounds.portion.may_go_on()?;
        let state = guest.store.data_mut();
        state.events = events.into();
        state.now_ns = state.now_ns.max(now.as_nanosecond() as u64);
        state.request_bytes = 0;
        let running = Box::pin(async move {
            guest.store.set_epoch_deadline(1);
            guest.step.call_async(&mut guest.store, ()).await.map(|()| guest)
        });
        let guest = self.meter.finish(running).await.ok_or(Stop::Cpu)??;
        Ok(std::mem::take(&mut self.guest.insert(guest).store.data_mut().requests))
    }

    pub fn can_rest(&self) -> bool {
        self.guest.is_some() && self.history.is_some()
    }

    /// Gives the guest's memory back until the next step.
    pub fn rest(&mut self) {
        self.guest.take_if(|_| self.history.is_some());
    }

    pub fn cpu_used(&self) -> Duration {
        self.meter.used
    }

    /// Ends the instance.
    pub fn into_log(self) -> String {
        self.meter.discard(self.guest);
        std::mem::take(&mut self.log.lock().expect("no holder panics"))
    }
}

impl From<wasmtime::Error> for Stop {
    fn from(error: wasmtime::Error) -> Self {
        match error.downcast_ref::<Trap>() {
            // The guest's stack is at the bottom of its memory, so overflowing it is an access out of bounds.
            Some(Trap::StackOverflow | Trap::MemoryOutOfBounds) => Self::Stack,
            Some(Trap::OutOfFuel) => Self::Fuel,
            _ => error.downcast().unwrap_or_else(|error| Self::Fault(format!("{error:#}"))),
        }
    }
}
