//! Runs the guest (`guest/`) under wasmtime: a fresh instance for each run, and never a second run in it.
//!
//! The guest is treated as compromised. It can reach only the imports in [`imports`] and [`wasi`], which check every
//! pointer and length. Nothing here knows of tenants, HTTP or SQL.

mod event_kind;
mod imports;
mod instance;
mod state;
mod wasi;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::Semaphore;
use wasmtime::{
    Cache, CacheConfig, Config, Enabled, Engine, InstanceAllocationStrategy, InstancePre, Linker, Module,
    PoolingAllocationConfig,
};

use crate::capacity::{Shortage, cores};
pub use event_kind::EventKind;
pub use instance::Instance;
pub use state::Bounds;
use state::State;

const GUEST: &[u8] = include_bytes!("guest.wasm");
/// The guest's own stack, in its linear memory (`guest/build.sh`). It does not count against the memory limit.
const GUEST_STACK_BYTES: usize = 8 << 20;
/// Room for about as many nested calls as V8 allows.
const NATIVE_STACK_BYTES: usize = 7 << 20;
/// How much of its heap a warm slot keeps. It also keeps as much of its stack as was ever used.
const KEPT_BYTES: usize = 8 << 20;
const WARM_PER_CORE: usize = 32;
/// How long a busy guest holds its thread before it yields and its CPU time is checked.
const TICK: Duration = Duration::from_millis(4);

#[derive(Default)]
pub struct Settings {
    /// How many instances may exist at once.
    pub slots: u32,
    /// The most memory that slots may keep between runs. By default, any.
    pub idle_bytes: Option<usize>,
    /// How many of them may, if that memory allows. By default, 32 for each core.
    pub warm: Option<u32>,
    /// A budget of Wasm instructions for each run. Counting them costs 25 to 45% more CPU.
    pub fuel: Option<u64>,
}

#[derive(Clone)]
pub struct Sandbox {
    /// The warm one first.
    pools: Arc<[Pool]>,
    fuel: Option<u64>,
}

/// A warm pool's slots keep the pages that their last run used, since resetting those is several times cheaper than
/// faulting them in again. A cold pool's give everything back, so that a burst of runs leaves nothing behind.
struct Pool {
    guest: InstancePre<State>,
    slots: Arc<Semaphore>,
}

/// What the host tells the guest.
#[derive(Clone)]
pub struct Event {
    pub kind: EventKind,
    /// The call or timer. For `Start`, the limit on the result's length.
    pub id: u32,
    pub payload: Bytes,
}

/// What the guest asks of the host.
pub enum Request {
    Call { id: u32, name: String, arguments: Vec<u8> },
    SetTimer { id: u32, delay: Duration },
    ClearTimer { id: u32 },
    Notice(String),
    Finish(Ending),
}

pub enum Ending {
    Result(String),
    Nothing,
    Error(String),
}

/// Why an instance cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Busy(#[from] Shortage),
    #[error("out of CPU time")]
    Cpu,
    #[error("out of fuel")]
    Fuel,
    #[error("out of memory")]
    Memory,
    #[error("out of stack")]
    Stack,
    #[error("too much was queued for the host at once")]
    Flood,
    #[error("{0}")]
    Fault(String),
}

/// Questions that the host answers at once. An answer depends only on the question and the run's start.
pub trait Services: Send {
    fn ask(&mut self, topic: &str, question: &str) -> Result<String, String>;

    /// Compares two UTF-8 strings, or gives `None` for a collator that was never made.
    fn collate(&self, collator: u32, a: &[u8], b: &[u8]) -> Option<std::cmp::Ordering>;
}

/// Answers a question that is JSON with JSON.
pub fn answer<Q: DeserializeOwned, A: Serialize>(
    question: &str,
    respond: impl FnOnce(Q) -> Result<A, String>,
) -> Result<String, String> {
    let question = serde_json::from_str(question).map_err(|error| format!("Invalid input: {error}"))?;
    serde_json::to_string(&respond(question)?).map_err(|error| error.to_string())
}

impl Sandbox {
    /// Compiles the guest, which takes seconds the first time and is then cached in the user's cache folder.
    pub fn new(&Settings { slots, idle_bytes, warm, fuel }: &Settings) -> Result<Self> {
        let wanted = warm.map_or(WARM_PER_CORE * cores(), |it| it as usize);
        let warm =
            idle_bytes.map_or(slots, |bytes| slots.min((bytes / (KEPT_BYTES + NATIVE_STACK_BYTES)).min(wanted) as u32));
        let sizes = [(warm, true), (slots - warm, false)].into_iter().filter(|(slots, _)| *slots > 0);
        let pools: Arc<[Pool]> =
            sizes.map(|(slots, is_warm)| Pool::new(slots, is_warm, fuel.is_some())).collect::<Result<_>>()?;
        let engines: Vec<_> = pools.iter().map(|pool| pool.guest.module().engine().weak()).collect();
        std::thread::Builder::new().name("errand-epoch".into()).spawn(move || {
            while engines.iter().filter_map(|it| it.upgrade()).inspect(Engine::increment_epoch).count() > 0 {
                std::thread::sleep(TICK);
            }
        })?;
        Ok(Self { pools, fuel })
    }
}

impl Pool {
    fn new(slots: u32, is_warm: bool, counts_fuel: bool) -> Result<Self> {
        let mut pool = PoolingAllocationConfig::new();
        // A store keeps its stack while it waits, so there are as many stacks as runs.
        pool.total_core_instances(slots).total_memories(slots).total_tables(slots).total_stacks(slots);
        pool.table_elements(4096);
        if is_warm {
            pool.table_keep_resident(64 << 10).linear_memory_keep_resident(KEPT_BYTES).pagemap_scan(Enabled::Auto);
        }
        let mut config = Config::new();
        config.epoch_interruption(true).consume_fuel(counts_fuel).async_stack_zeroing(!is_warm);
        config.max_wasm_stack(NATIVE_STACK_BYTES).async_stack_size(NATIVE_STACK_BYTES + (1 << 20));
        config.wasm_backtrace_max_frames(None);
        config.cache(Cache::new(CacheConfig::new()).inspect_err(|error| tracing::debug!("no cache: {error}")).ok());
        let engine = Engine::new(config.clone().allocation_strategy(InstanceAllocationStrategy::Pooling(pool)))
            .or_else(|error| {
                tracing::warn!("the instance pool does not fit in virtual memory, so runs will start slower: {error}");
                Engine::new(config.memory_reservation(0).memory_reservation_for_growth(16 << 20))
            })?;
        let mut linker = Linker::new(&engine);
        imports::add(&mut linker)?;
        wasi::add(&mut linker)?;
        let guest = linker.instantiate_pre(&Module::new(&engine, GUEST)?)?;
        Ok(Self { guest, slots: Semaphore::new(slots as usize).into() })
    }
}

#[cfg(test)]
mod tests;
