//! The memory and CPU of one process, and each tenant's share of them.
//!
//! Half the memory is for what runs claim. A tenant may hold twice what is left free of that half, so one alone gets
//! two thirds of it, and there is always room for a newcomer. Resident memory is watched too, for all that nobody claims.

mod lane;
mod watch;

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use tokio::{runtime::Handle, sync::Semaphore, time::Instant};

use lane::Lane;
pub use lane::Meter;

/// About what the host holds for a run, besides its sandbox.
const RUN_BYTES: usize = 128 << 10;
/// Past this, a tenant's new runs would only slow those that it has.
const MOST_BUSY_PER_CORE: usize = 32;

pub struct Capacity {
    pub memory: usize,
    most_runs: usize,
    all: Usage,
    /// Those that have a run.
    tenants: AtomicUsize,
    pub resident: AtomicUsize,
    /// Whether work that is ready waits long for a thread.
    is_behind: AtomicBool,
    lane: Option<Lane>,
    born: Instant,
}

#[derive(Default)]
pub struct Usage {
    pub runs: AtomicUsize,
    /// The runs that have moved to the slow lane.
    pub busy: AtomicUsize,
    claimed: AtomicUsize,
}

/// What one tenant is using.
pub struct Share {
    usage: Usage,
    turns: Semaphore,
    /// Until then, in milliseconds since the capacity was made, its runs start in the slow lane.
    slow_until: AtomicU64,
}

/// A tenant's handle on the capacity.
#[derive(Clone)]
pub struct Portion {
    capacity: Arc<Capacity>,
    share: Arc<Share>,
}

/// Memory that is given back when this is dropped.
pub struct Claim {
    portion: Portion,
    bytes: usize,
}

/// A run that is counted until this is dropped.
pub struct Running(Claim);

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Shortage {
    #[error("the server is short of memory just now")]
    Memory,
    #[error("the server is short of CPU time just now")]
    Cpu,
    #[error("the server is running as many programs as it can")]
    Runs,
}

pub fn cores() -> usize {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

impl Default for Share {
    fn default() -> Self {
        Self { usage: Usage::default(), turns: Semaphore::new(cores()), slow_until: AtomicU64::new(0) }
    }
}

impl Capacity {
    /// For a process with one user, whose own limits are all that counts.
    pub fn unshared() -> Arc<Self> {
        Self::with(usize::MAX, usize::MAX, None).into()
    }

    /// `threads` are those that serve requests.
    pub fn shared(memory: usize, most_runs: usize, threads: Vec<Handle>) -> anyhow::Result<Arc<Self>> {
        let capacity = Arc::new(Self::with(memory, most_runs, Some(Lane::start()?)));
        watch::start(&capacity, threads).map(|()| capacity)
    }

    fn with(memory: usize, most_runs: usize, lane: Option<Lane>) -> Self {
        let (all, tenants, resident, is_behind) = Default::default();
        Self { memory, most_runs, all, tenants, resident, is_behind, lane, born: Instant::now() }
    }

    fn has_resident_room(&self, more: usize) -> bool {
        self.resident.load(Relaxed) + more < self.memory / 8 * 7
    }

    pub fn usage(&self) -> &Usage {
        &self.all
    }

    pub fn portion(self: &Arc<Self>, share: &Arc<Share>) -> Portion {
        Portion { capacity: self.clone(), share: share.clone() }
    }
}

impl Portion {
    fn both(&self) -> [&Usage; 2] {
        [&self.share.usage, &self.capacity.all]
    }

    fn has_memory(&self, more: usize) -> bool {
        let [own, all] = self.both().map(|usage| usage.claimed.load(Relaxed));
        let total = self.capacity.memory / 2;
        let is_within_share = |free: usize| own <= free.saturating_mul(2) && own + more <= total / 3 * 2 + 1;
        total.checked_sub(all + more).is_some_and(is_within_share) && self.capacity.has_resident_room(more)
    }

    fn has_even_share(&self) -> bool {
        let [own, all] = self.both().map(|usage| usage.runs.load(Relaxed));
        own * self.capacity.tenants.load(Relaxed) >= all.max(1)
    }

    /// Whether a run may take another step. Its stack grows without any claim.
    pub fn may_go_on(&self) -> Result<(), Shortage> {
        let is_full = !self.capacity.has_resident_room(0);
        if is_full && self.has_even_share() { Err(Shortage::Memory) } else { Ok(()) }
    }

    /// Why a new run should be turned away now, if it should.
    pub fn shortage(&self) -> Option<Shortage> {
        let (capacity, [own, all]) = (&self.capacity, self.both());
        let is_too_busy = own.busy.load(Relaxed) >= MOST_BUSY_PER_CORE * cores();
        if !self.has_memory(RUN_BYTES) {
            Some(Shortage::Memory)
        } else if is_too_busy || (capacity.is_behind.load(Relaxed) && self.has_even_share()) {
            Some(Shortage::Cpu)
        } else {
            // Ten times what is left, so that one tenant alone can use nearly all.
            let free = capacity.most_runs.saturating_sub(all.runs.load(Relaxed));
            (own.runs.load(Relaxed) >= free.saturating_mul(10)).then_some(Shortage::Runs)
        }
    }

    pub fn claim(&self) -> Claim {
        Claim { portion: self.clone(), bytes: 0 }
    }

    pub fn start_run(&self) -> Result<Running, Shortage> {
        if self.capacity.all.runs.load(Relaxed) >= self.capacity.most_runs {
            return Err(Shortage::Runs);
        }
        let mut claim = self.claim();
        claim.grow(RUN_BYTES)?;
        let [own, _] = self.both().map(|usage| usage.runs.fetch_add(1, Relaxed));
        self.capacity.tenants.fetch_add(usize::from(own == 0), Relaxed);
        Ok(Running(claim))
    }
}

impl Claim {
    pub fn grow(&mut self, bytes: usize) -> Result<(), Shortage> {
        if !self.portion.has_memory(bytes) {
            return Err(Shortage::Memory);
        }
        self.portion.both().iter().for_each(|usage| _ = usage.claimed.fetch_add(bytes, Relaxed));
        self.bytes += bytes;
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.portion.both().iter().for_each(|usage| _ = usage.claimed.fetch_sub(self.bytes, Relaxed));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let portion = &self.0.portion;
        let [own, _] = portion.both().map(|usage| usage.runs.fetch_sub(1, Relaxed));
        portion.capacity.tenants.fetch_sub(usize::from(own == 1), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    fn two_tenants(memory: usize, most_runs: usize) -> [Portion; 2] {
        let capacity = Arc::new(Capacity::with(memory, most_runs, None));
        [(); 2].map(|()| capacity.portion(&Arc::default()))
    }

    #[test]
    fn one_tenant_cannot_claim_all_the_memory() {
        let [hog, other] = two_tenants(600 * MIB, 10);
        let mut claim = hog.claim();
        assert_eq!((0..).take_while(|_| claim.grow(MIB).is_ok()).count(), 200);
        assert_eq!((hog.shortage(), other.shortage()), (Some(Shortage::Memory), None));
        assert!(other.claim().grow(60 * MIB).is_ok() && other.claim().grow(101 * MIB).is_err());
        drop(claim);
        assert_eq!(hog.shortage(), None);
        hog.capacity.resident.store(525 * MIB, Relaxed);
        assert_eq!(other.shortage(), Some(Shortage::Memory));
        hog.capacity.resident.store(0, Relaxed);
        let _runs = [&hog, &hog, &other].map(|it| it.start_run().unwrap());
        hog.capacity.resident.store(525 * MIB, Relaxed);
        assert_eq!((hog.may_go_on(), other.may_go_on()), (Err(Shortage::Memory), Ok(())));
    }

    #[test]
    fn whoever_runs_most_is_turned_away_first() {
        let [hog, other] = two_tenants(usize::MAX, 22);
        let runs: Vec<_> = std::iter::from_fn(|| hog.shortage().is_none().then(|| hog.start_run().unwrap())).collect();
        assert_eq!((runs.len(), hog.shortage(), other.shortage()), (20, Some(Shortage::Runs), None));
        let _one = other.start_run().unwrap();
        hog.capacity.is_behind.store(true, Relaxed);
        assert_eq!((hog.shortage(), other.shortage()), (Some(Shortage::Cpu), None));
        drop(runs);
        assert_eq!((hog.shortage(), other.shortage()), (None, Some(Shortage::Cpu)));
    }
}
