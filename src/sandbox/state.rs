//! What one guest's imports work on, and the limits that it is held to.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use rand::{SeedableRng, rngs::ChaCha12Rng};
use wasmtime::{Memory, ResourceLimiter};

use super::{Event, GUEST_STACK_BYTES, Request, Services, Stop};
use crate::capacity::{Claim, Portion};

/// About how much of the snapshot a small run copies. The rest is shared.
const FIRST_BYTES: usize = 384 << 10;

#[derive(Clone)]
pub struct Bounds {
    pub cpu: Duration,
    pub memory_bytes: usize,
    /// For the requests of one step.
    pub request_bytes: usize,
    pub log_chars: usize,
    pub portion: Portion,
}

pub(super) struct State {
    pub bounds: Bounds,
    growth: Claim,
    pub memory: Option<Memory>,
    pub services: Box<dyn Services>,
    pub events: VecDeque<Event>,
    /// What the guest's next `take` copies.
    pub held: Bytes,
    pub requests: Vec<Request>,
    pub request_bytes: usize,
    /// It outlasts a guest that is stopped.
    pub log: Arc<Mutex<String>>,
    pub log_chars: usize,
    pub now_ns: u64,
    /// A named generator, since a paused run must draw the same numbers in a later release.
    pub random: ChaCha12Rng,
}

impl State {
    pub fn new(bounds: Bounds, seed: [u8; 32], services: Box<dyn Services>) -> Self {
        Self {
            growth: bounds.portion.claim(),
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
        }
    }
}

impl ResourceLimiter for State {
    /// A trap rather than a failed allocation, which a program could catch and then go on with half its data.
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > self.bounds.memory_bytes + GUEST_STACK_BYTES {
            return Err(Stop::Memory.into());
        }
        self.growth.grow(if current == 0 { FIRST_BYTES } else { desired - current }).map_err(Stop::from)?;
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(current == 0)
    }
}
