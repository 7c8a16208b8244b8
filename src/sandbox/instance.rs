//! One instance, its limits, and the state that its imports work on.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    task::Poll,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::poll;
use jiff::Timestamp;
use rand::{SeedableRng, rngs::ChaCha12Rng};
use tokio::sync::OwnedSemaphorePermit;
use wasmtime::{Memory, ResourceLimiter, Store, Trap, TypedFunc, UpdateDeadline};

use super::{Event, GUEST_STACK_BYTES, Request, Sandbox, Services, Stop};
use crate::capacity::{BUSY_AFTER, Busy, Portion, Running, Shortage, Slice};

/// The limits that an instance enforces itself.
pub struct Bounds {
    pub cpu: Duration,
    pub memory_bytes: usize,
    /// For the requests of one step.
    pub request_bytes: usize,
    pub log_chars: usize,
    pub portion: Portion,
}

pub struct Instance {
    /// Away during a step, and gone after one that fails.
    guest: Option<Box<Guest>>,
    log: Arc<Mutex<String>>,
    cpu_used: Duration,
    cpu_limit: Duration,
    portion: Portion,
    busy: Option<Busy>,
}

struct Guest {
    store: Store<State>,
    step: TypedFunc<(), ()>,
    // Declared last, so that the pool's slot is free before another run may ask for it.
    _slot: OwnedSemaphorePermit,
}

pub(super) struct State {
    pub bounds: Bounds,
    running: Running,
    pub memory: Option<Memory>,
    pub services: Box<dyn Services>,
    pub events: VecDeque<Event>,
    /// What the guest's next `take` copies.
    pub held: Bytes,
    pub requests: Vec<Request>,
    pub request_bytes: usize,
    pub log: Arc<Mutex<String>>,
    pub log_chars: usize,
    pub now_ns: u64,
    /// A named generator, since a paused run must draw the same numbers in a later release.
    pub random: ChaCha12Rng,
}

impl Sandbox {
    pub async fn instance(
        &self,
        bounds: Bounds,
        seed: [u8; 32],
        services: Box<dyn Services>,
    ) -> Result<Instance, Stop> {
        let free = self.pools.iter().find_map(|pool| Some((&pool.guest, pool.slots.clone().try_acquire_owned().ok()?)));
        let (guest, slot) = free.ok_or(Shortage::Runs)?;
        let (cpu_limit, portion) = (bounds.cpu, bounds.portion.clone());
        let mut store = Store::new(guest.module().engine(), State::new(bounds, seed, services)?);
        store.limiter(|state| state);
        // Tokio's own yield lets the thread poll for I/O first, which a plain wake-up would not.
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
        store.set_epoch_deadline(1);
        if let Some(fuel) = self.fuel {
            store.set_fuel(fuel)?;
        }
        let instance = guest.instantiate_async(&mut store).await?;
        store.data_mut().memory = instance.get_memory(&mut store, "memory");
        let (step, log) = (instance.get_typed_func(&mut store, "step")?, store.data().log.clone());
        let guest = Some(Guest { store, step, _slot: slot }.into());
        Ok(Instance { guest, log, cpu_used: Duration::ZERO, cpu_limit, portion, busy: None })
    }
}

impl Instance {
    /// Delivers a batch of events and runs the guest until it is idle. After an error, only the log is of use.
    pub async fn step(&mut self, now: Timestamp, events: Vec<Event>) -> Result<Vec<Request>, Stop> {
        let mut guest = self.guest.take().expect("no step follows one that failed");
        let state = guest.store.data_mut();
        state.events = events.into();
        state.now_ns = state.now_ns.max(now.as_nanosecond() as u64);
        state.request_bytes = 0;
        let running = Box::pin(async move {
            guest.store.set_epoch_deadline(1);
            guest.step.call_async(&mut guest.store, ()).await.map(|()| guest)
        });
        let guest = self.finish(running).await.ok_or(Stop::Cpu)??;
        Ok(std::mem::take(&mut self.guest.insert(guest).store.data_mut().requests))
    }

    /// Gives `None` if the run's CPU time ends first.
    async fn finish<T: Send + 'static>(&mut self, mut running: Slice<T>) -> Option<T> {
        loop {
            if self.cpu_used > BUSY_AFTER && self.busy.is_none() {
                self.busy = self.portion.busy();
            }
            if self.busy.is_some() || self.portion.is_slowed() {
                let left = self.cpu_limit.saturating_sub(self.cpu_used);
                let (used, result) = self.portion.slowly(running, left, &mut self.busy).await;
                self.cpu_used += used;
                return result;
            }
            let resumed = Instant::now();
            let polled = poll!(&mut running);
            let took = resumed.elapsed();
            self.portion.note_slice(took);
            self.cpu_used += took;
            match polled {
                _ if self.cpu_used > self.cpu_limit => return None,
                Poll::Ready(result) => return Some(result),
                Poll::Pending => tokio::task::yield_now().await,
            }
        }
    }

    pub fn cpu_used(&self) -> Duration {
        self.cpu_used
    }

    /// Ends the instance.
    pub fn into_log(self) -> String {
        self.busy.zip(self.guest).into_iter().for_each(|(busy, guest)| busy.discard(guest));
        std::mem::take(&mut self.log.lock().expect("no holder panics"))
    }
}

impl State {
    pub fn new(bounds: Bounds, seed: [u8; 32], services: Box<dyn Services>) -> Result<Self, Shortage> {
        Ok(Self {
            running: bounds.portion.start_run()?,
            bounds,
            memory: None,
            services,
            events: VecDeque::new(),
            held: Bytes::new(),
            requests: Vec::new(),
            request_bytes: 0,
            log: Arc::default(),
            log_chars: 0,
            now_ns: 0,
            random: ChaCha12Rng::from_seed(seed),
        })
    }
}

impl ResourceLimiter for State {
    /// A trap rather than a failed allocation, which a program could catch and then go on with half its data.
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > self.bounds.memory_bytes + GUEST_STACK_BYTES {
            return Err(Stop::Memory.into());
        }
        // The snapshot is shared.
        if current > 0 {
            self.running.0.grow(desired - current).map_err(Stop::from)?;
        }
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(current == 0)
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
