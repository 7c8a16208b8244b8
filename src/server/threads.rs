//! A thread for each core, with a runtime of its own. A connection stays on one, with its runs and their calls.
//!
//! That takes about a quarter less CPU than a runtime whose threads steal each other's tasks, since a run's data stays
//! in one core's cache. Programs that compute for long leave these threads for the slow lane.

use tokio::runtime::{Builder, Handle};
use tokio_util::sync::{CancellationToken, DropGuard};

/// A debug build's deepest requests need more than the usual 2 MiB.
const STACK_BYTES: usize = 8 << 20;

/// They end, with all their tasks, when this is dropped.
pub struct Threads {
    pub handles: Vec<Handle>,
    _end: DropGuard,
}

impl Threads {
    pub fn start() -> std::io::Result<Self> {
        let end = CancellationToken::new();
        let start = |_| {
            let (runtime, ended) = (Builder::new_current_thread().enable_all().build()?, end.clone().cancelled_owned());
            let handle = runtime.handle().clone();
            std::thread::Builder::new()
                .name("errand-serve".into())
                .stack_size(STACK_BYTES)
                .spawn(move || runtime.block_on(ended))
                .map(|_| handle)
        };
        let handles = (0..crate::capacity::cores()).map(start).collect::<Result<_, _>>()?;
        Ok(Self { handles, _end: end.drop_guard() })
    }
}
