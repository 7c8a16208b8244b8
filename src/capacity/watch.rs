//! Measures the process from a thread of its own, which overload cannot hold up.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use tokio::runtime::Handle;

use super::Capacity;

const EVERY: Duration = Duration::from_millis(25);
/// A task that waits this long for a thread means that more work is coming in than is being done.
const LONGEST_LAG: Duration = Duration::from_millis(500);

pub fn start(capacity: &Arc<Capacity>) -> anyhow::Result<()> {
    let (capacity, runtime) = (Arc::downgrade(capacity), Handle::current());
    let probe = move || (Instant::now(), runtime.spawn(async {}));
    let watch = move || {
        let mut last = probe();
        while let Some(capacity) = capacity.upgrade() {
            capacity.resident.store(own_resident_bytes().unwrap_or_default(), Relaxed);
            let is_behind = last.0.elapsed() > LONGEST_LAG;
            capacity.is_behind.store(is_behind, Relaxed);
            if last.1.is_finished() {
                last = probe();
            }
            drop(capacity);
            std::thread::sleep(if is_behind { LONGEST_LAG / 5 } else { EVERY });
        }
    };
    Ok(std::thread::Builder::new().name("errand-watch".into()).spawn(watch).map(drop)?)
}

/// Without shared pages, since the guest's image would count once for each instance. Only Linux tells.
fn own_resident_bytes() -> Option<usize> {
    let text = std::fs::read_to_string("/proc/self/statm").ok()?;
    let mut pages = text.split(' ').skip(1).map(|it| it.parse::<usize>().ok());
    Some(pages.next()??.saturating_sub(pages.next()??) * rustix::param::page_size())
}
