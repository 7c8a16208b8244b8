//! A run's timers, in the order in which they are due and, at one instant, in which they were set.

use std::collections::{BTreeMap, HashMap};

use tokio::time::Instant;

#[derive(Default)]
pub struct Timers {
    due: BTreeMap<(Instant, u64), u32>,
    by_id: HashMap<u32, (Instant, u64)>,
    count: u64,
}

impl Timers {
    pub fn set(&mut self, id: u32, at: Instant) {
        self.clear(id);
        self.count += 1;
        self.due.insert((at, self.count), id);
        self.by_id.insert(id, (at, self.count));
    }

    pub fn clear(&mut self, id: u32) {
        self.by_id.remove(&id).and_then(|key| self.due.remove(&key));
    }

    pub fn len(&self) -> usize {
        self.due.len()
    }

    pub fn next(&self) -> Option<Instant> {
        self.due.first_key_value().map(|((at, _), _)| *at)
    }

    pub fn take_due(&mut self, now: Instant) -> Option<u32> {
        let id = self.due.first_entry().filter(|first| first.key().0 <= now)?.remove();
        self.by_id.remove(&id);
        Some(id)
    }
}
