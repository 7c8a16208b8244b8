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

pub fn start(capacity: &Arc<Capacity>, threads: Vec<Handle>) -> anyhow::Result<()> {
    let capacity = Arc::downgrade(capacity);
    // A task from outside jumps the thread's queue, but one that it starts does not.
    let probe = move || {
        (Instant::now(), threads.iter().map(|it| it.spawn(async { tokio::spawn(async {}).await })).collect::<Vec<_>>())
    };
    let watch = move || {
        let (mut sent, mut probes) = probe();
        while let Some(capacity) = capacity.upgrade() {
            capacity.resident.store(own_resident_bytes().unwrap_or_default(), Relaxed);
            let waiting = probes.iter().filter(|it| !it.is_finished()).count();
            // One thread alone may only be busy with a long piece of work, such as a large import.
            capacity.is_behind.store(waiting * 2 > probes.len() && sent.elapsed() > LONGEST_LAG, Relaxed);
            if waiting * 2 <= probes.len() && sent.elapsed() > LONGEST_LAG / 2 {
                (sent, probes) = probe();
            }
            drop(capacity);
            std::thread::sleep(EVERY);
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
