//! Each function's p95, in steps so coarse and sticky that the text showing it rarely changes and prompt caches hold.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

/// The upper edge of each step. The stored counts are in this order.
const STEPS_MS: [u32; 10] = [100, 250, 500, 1000, 2000, 5000, 10_000, 20_000, 30_000, 60_000];
const FEWEST_CALLS: i64 = 20;
/// Past this many, the counts are halved, so that recent calls weigh most.
const MOST_CALLS: i64 = 2000;

/// Calls in each step.
pub type Counts = [i64; STEPS_MS.len()];
/// Milliseconds, by what follows `codemode.`.
pub type Shown = Arc<HashMap<String, u32>>;

fn step(ms: u128) -> usize {
    STEPS_MS.iter().position(|&edge| ms <= edge.into()).unwrap_or(STEPS_MS.len() - 1)
}

/// `p95 2s`, for a measured or declared time.
pub fn label(ms: u32) -> String {
    format!("p95 {}s", f64::from(STEPS_MS[step(ms.into())]) / 1000.0)
}

/// One function's measurements from every replica.
#[derive(Default)]
pub struct History {
    pub counts: Counts,
    pub shown_ms: Option<u32>,
}

impl History {
    pub fn add(&mut self, counts: &Counts) {
        self.counts.iter_mut().zip(counts).for_each(|(total, more)| *total += more);
        let total = |counts: &[i64]| counts.iter().sum::<i64>();
        while total(&self.counts) > MOST_CALLS {
            self.counts.iter_mut().for_each(|count| *count /= 2);
        }
        let covers = |percent, last| total(&self.counts[..=last]) * 100 >= total(&self.counts) * percent;
        let percentile = |percent| (0..STEPS_MS.len()).find(|&last| covers(percent, last)).map(|step| STEPS_MS[step]);
        // A p95 that sits on the edge of a step would otherwise flap.
        if total(&self.counts) >= FEWEST_CALLS && !(percentile(92)..=percentile(98)).contains(&self.shown_ms) {
            self.shown_ms = percentile(95);
        }
    }
}

/// What one replica knows of one tenant's latencies.
#[derive(Default)]
pub struct Latencies(Mutex<State>);

#[derive(Default)]
struct State {
    shown: Shown,
    unsaved: HashMap<String, Counts>,
    was_used: bool,
}

impl Latencies {
    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        work(&mut self.0.lock().expect("no code here panics"))
    }

    pub fn record<'a>(&self, calls: impl Iterator<Item = (&'a str, Duration)>) {
        self.with(|state| {
            for (name, took) in calls {
                if !state.unsaved.contains_key(name) {
                    state.unsaved.insert(name.to_owned(), Counts::default());
                }
                state.unsaved.get_mut(name).into_iter().for_each(|counts| counts[step(took.as_millis())] += 1);
            }
        });
    }

    /// The same allocation for as long as the figures are the same.
    pub fn shown(&self) -> Shown {
        self.with(|state| {
            state.was_used = true;
            state.shown.clone()
        })
    }

    pub fn show(&self, shown: HashMap<String, u32>) {
        self.with(|state| {
            if *state.shown != shown {
                state.shown = shown.into();
            }
        });
    }

    /// What has been measured since the last call, or `None` if the tenant has been idle.
    pub fn take_unsaved(&self) -> Option<HashMap<String, Counts>> {
        self.with(|state| {
            (std::mem::take(&mut state.was_used) || !state.unsaved.is_empty())
                .then(|| std::mem::take(&mut state.unsaved))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(fast: i64, slow: i64) -> Counts {
        [fast, 0, 0, 0, slow, 0, 0, 0, 0, 0]
    }

    #[test]
    fn a_figure_needs_enough_calls_holds_at_an_edge_and_follows_a_real_change() {
        let mut history = History::default();
        let mut after = |counts| {
            history.add(&counts);
            history.shown_ms
        };
        assert_eq!(after(calls(19, 0)), None);
        assert_eq!(after(calls(77, 4)), Some(100));
        assert_eq!(after(calls(0, 2)), Some(100));
        assert_eq!(after(calls(0, 10)), Some(2000));
        assert_eq!(after(calls(280, 0)), Some(2000));
        assert_eq!(after(calls(5000, 0)), Some(100));
    }
}
