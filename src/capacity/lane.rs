//! The slow lane: threads of low priority for programs that compute, where tenants take turns. The threads that serve
//! requests and short steps then never wait for them.

use std::{
    sync::atomic::Ordering::Relaxed,
    task::Poll,
    time::{Duration, Instant},
};

use futures_util::{future::BoxFuture, poll};
use rustix::time::{ClockId, clock_gettime};
use tokio::runtime::{self, Runtime};
use tokio_util::task::AbortOnDropHandle;

use super::{Portion, cores};

/// A run that has computed for this long is busy.
const BUSY_AFTER: Duration = Duration::from_millis(5);
const SURELY_OWN: Duration = Duration::from_micros(500);
/// A slice this long ignored its ticks, as filling a huge array does. The tenant's next runs may too.
const OVERLONG: Duration = Duration::from_millis(20);
/// About a tenth of a core that is wanted for other work, so that a busy run is never starved outright.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 10;
const SLOW_FOR_MS: u64 = 1000;

pub(super) struct Lane(Option<Runtime>);

/// Counts a busy run for as long as it is computing, or waiting for its turn to.
struct Busy(Portion);

/// Work that gives up its thread every few milliseconds, and waits for nothing.
type Slice<T> = BoxFuture<'static, T>;

impl Lane {
    pub fn start() -> std::io::Result<Self> {
        let mut builder = runtime::Builder::new_multi_thread();
        builder.worker_threads(cores()).thread_name("errand-slow").global_queue_interval(1);
        // Elsewhere, a priority is the whole process's.
        #[cfg(target_os = "linux")]
        builder.on_thread_start(|| _ = rustix::process::setpriority_process(None, NICENESS));
        builder.build().map(|runtime| Self(Some(runtime)))
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// The CPU time of one run, and where it is spent.
pub struct Meter {
    portion: Portion,
    pub used: Duration,
    most: Duration,
}

impl Portion {
    pub fn meter(&self, most: Duration) -> Meter {
        Meter { portion: self.clone(), used: Duration::ZERO, most }
    }

    fn lane(&self) -> Option<&Runtime> {
        self.capacity.lane.as_ref()?.0.as_ref()
    }

    fn age_ms(&self) -> u64 {
        self.capacity.born.elapsed().as_millis() as u64
    }

    /// Whether even the short steps of this tenant's runs belong in the slow lane for now.
    fn is_slowed(&self) -> bool {
        let until = self.share.slow_until.load(Relaxed);
        self.share.usage.busy.load(Relaxed) >= cores() || (until > 0 && self.age_ms() < until)
    }
}

impl Meter {
    fn is_busy(&self) -> bool {
        self.used > BUSY_AFTER
    }

    /// Gives `None` if the run's CPU time ends first.
    pub async fn finish<T: Send + 'static>(&mut self, mut work: Slice<T>) -> Option<T> {
        let portion = self.portion.clone();
        loop {
            match portion.lane() {
                Some(lane) if self.is_busy() || portion.is_slowed() => return self.slowly(lane, work).await,
                lane => match self.slice(&mut work).await {
                    Poll::Ready(result) => return result,
                    // With a lane, the first ones to be found busy move the rest of a flood there before they start.
                    Poll::Pending if lane.is_some() => {}
                    Poll::Pending => tokio::task::yield_now().await,
                },
            }
        }
    }

    /// A tenant has as many turns as there are cores. Work that is not yet busy needs none.
    async fn slowly<T: Send + 'static>(&mut self, lane: &Runtime, mut work: Slice<T>) -> Option<T> {
        let mut meter = Self { portion: self.portion.clone(), ..*self };
        // At once, since the lane's threads may not get to it before the next run starts.
        let mut counted = self.is_busy().then(|| Busy::new(&self.portion));
        let slices = async move {
            let share = meter.portion.share.clone();
            loop {
                let mut turn = None;
                if meter.is_busy() {
                    counted.get_or_insert_with(|| Busy::new(&meter.portion));
                    turn = share.turns.acquire().await.ok();
                }
                if let Poll::Ready(result) = meter.slice(&mut work).await {
                    return (meter, result);
                }
                drop(turn);
                tokio::task::yield_now().await;
            }
        };
        let result;
        let ended = AbortOnDropHandle::new(lane.spawn(slices)).await;
        (*self, result) = ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        result
    }

    async fn slice<T>(&mut self, work: &mut Slice<T>) -> Poll<Option<T>> {
        let (began, cpu_before) = (Instant::now(), thread_time());
        let polled = poll!(work);
        // The thread may have been set aside meanwhile. Finding out takes a system call, which a short slice is not worth.
        let took = Some(began.elapsed()).filter(|it| *it < SURELY_OWN).unwrap_or_else(|| thread_time() - cpu_before);
        self.used += took;
        if took > OVERLONG {
            self.portion.share.slow_until.store(self.portion.age_ms() + SLOW_FOR_MS, Relaxed);
        }
        if self.used > self.most { Poll::Ready(None) } else { polled.map(Some) }
    }

    /// Giving back a busy run's memory can take a while too.
    pub fn discard(self, garbage: impl Send + 'static) {
        self.portion.lane().filter(|_| self.is_busy()).map(|lane| lane.spawn(async move { drop(garbage) }));
    }
}

impl Busy {
    fn new(portion: &Portion) -> Self {
        portion.both().iter().for_each(|usage| _ = usage.busy.fetch_add(1, Relaxed));
        Self(portion.clone())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.both().iter().for_each(|usage| _ = usage.busy.fetch_sub(1, Relaxed));
    }
}
