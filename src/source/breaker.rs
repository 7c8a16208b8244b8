//! Makes calls to a source that is down fail at once, rather than each wait for its own timeout.

use std::{sync::Mutex, time::Duration};

use jiff::Timestamp;

const FAILURES_TO_OPEN: u32 = 5;
/// While it is open, one call in this time is let through to see whether the source is back.
const PROBE_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Breaker(Mutex<State>);

#[derive(Default)]
struct State {
    failures: u32,
    last_answer: Timestamp,
    next_probe: Timestamp,
}

impl Breaker {
    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        work(&mut self.0.lock().expect("no code here panics"))
    }

    pub fn admits(&self, now: Timestamp) -> bool {
        self.with(|state| {
            let is_probe = state.failures >= FAILURES_TO_OPEN && now >= state.next_probe;
            if is_probe {
                state.next_probe = now + PROBE_EVERY;
            }
            is_probe || state.failures < FAILURES_TO_OPEN
        })
    }

    /// Any answer, even an error, shows that the source is up.
    pub fn answered(&self, now: Timestamp) {
        self.with(|state| *state = State { last_answer: now, ..State::default() });
    }

    /// A call that got no answer counts only if no other did meanwhile: one slow function is not an outage.
    pub fn unanswered(&self, started: Timestamp, now: Timestamp) {
        self.with(|state| {
            if state.last_answer < started {
                state.failures = state.failures.saturating_add(1);
                state.next_probe = now + PROBE_EVERY;
            }
        });
    }
}
