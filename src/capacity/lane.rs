//! The slow lane: threads of low priority for programs that compute, where tenants take turns. The threads that serve
//! requests and short steps then never wait for them.

use std::{sync::atomic::Ordering::Relaxed, task::Poll, time::Duration};

use futures_util::{future::BoxFuture, poll};
use rustix::time::{ClockId, clock_gettime};
use tokio::runtime::{self, Runtime};
use tokio_util::task::AbortOnDropHandle;

use super::{Portion, cores};

/// A run that has computed for this long is busy.
pub const BUSY_AFTER: Duration = Duration::from_millis(10);
/// A slice this long ignored its ticks, as filling a huge array does. The tenant's next runs may too.
const OVERLONG: Duration = Duration::from_millis(20);
const SLOW_FOR_MS: u64 = 1000;

pub(super) struct Lane(Option<Runtime>);

/// A run that counts as busy until this is dropped.
pub struct Busy(Portion);

/// Work that gives up its thread every few milliseconds, and waits for nothing.
pub type Slice<T> = BoxFuture<'static, T>;

impl Lane {
    pub fn start() -> std::io::Result<Self> {
        let mut builder = runtime::Builder::new_multi_thread();
        builder.worker_threads(cores()).thread_name("errand-slow").global_queue_interval(1);
        // Elsewhere, a priority is the whole process's.
        #[cfg(target_os = "linux")]
        builder.on_thread_start(|| _ = rustix::process::setpriority_process(None, 19));
        builder.build().map(|runtime| Self(Some(runtime)))
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// These threads are often set aside, so the time on the wall says little.
fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

impl Portion {
    fn lane(&self) -> Option<&Runtime> {
        self.capacity.lane.as_ref()?.0.as_ref()
    }

    /// Gives `None` in a process that has no slow lane.
    pub fn busy(&self) -> Option<Busy> {
        self.lane()?;
        self.both().iter().for_each(|usage| _ = usage.busy.fetch_add(1, Relaxed));
        Some(Busy(self.clone()))
    }

    /// Whether even the short steps of this tenant's runs belong in the slow lane for now.
    pub fn is_slowed(&self) -> bool {
        let until = self.share.slow_until.load(Relaxed);
        let is_lately_overlong = until > 0 && (self.capacity.born.elapsed().as_millis() as u64) < until;
        self.lane().is_some() && (self.share.usage.busy.load(Relaxed) >= cores() || is_lately_overlong)
    }

    pub fn note_slice(&self, took: Duration) {
        if took > OVERLONG {
            self.share.slow_until.store(self.capacity.born.elapsed().as_millis() as u64 + SLOW_FOR_MS, Relaxed);
        }
    }

    /// Gives the CPU time that the work took, and its result unless that was more than `most`. Until it is
    /// `busy`, it goes before the tenant's busy runs.
    pub async fn slowly<T: Send + 'static>(
        &self,
        mut work: Slice<T>,
        most: Duration,
        busy: &mut Option<Busy>,
    ) -> (Duration, Option<T>) {
        let (portion, mut counted) = (self.clone(), busy.take());
        let slices = async move {
            let mut used = Duration::ZERO;
            loop {
                let turn = if counted.is_some() { portion.share.turns.acquire().await.ok() } else { None };
                let began = thread_time();
                let polled = poll!(&mut work);
                let took = thread_time() - began;
                portion.note_slice(took);
                used += took;
                match polled {
                    _ if used > most => return (used, None, counted),
                    Poll::Ready(result) => return (used, Some(result), counted),
                    Poll::Pending => drop(turn),
                }
                if used > BUSY_AFTER && counted.is_none() {
                    counted = portion.busy();
                }
                tokio::task::yield_now().await;
            }
        };
        let task = AbortOnDropHandle::new(self.lane().expect("only work that has a lane is slowed").spawn(slices));
        let (used, result, counted) = task.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        *busy = counted;
        (used, result)
    }
}

impl Busy {
    /// Giving back much memory takes a while too.
    pub fn discard(self, garbage: impl Send + 'static) {
        self.0.lane().map(|lane| lane.spawn(async move { drop(garbage) }));
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.both().iter().for_each(|usage| _ = usage.busy.fetch_sub(1, Relaxed));
    }
}
