//! The few WASI functions that the guest's C library links to. There are no files, no environment and no real clock.

use rand::Rng;
use wasmtime::{Caller, Linker, Result};

use super::{State, Stop, imports::split};

const MODULE: &str = "wasi_snapshot_preview1";
const SUCCESS: u32 = 0;
const BAD_DESCRIPTOR: u32 = 8;
/// Time moves with events. Each reading adds this much, so that a loop that waits on `Date.now()` still ends.
const READING_NS: u64 = 1_000;

pub(super) fn add(linker: &mut Linker<State>) -> Result<()> {
    type Guest<'a> = Caller<'a, State>;

    linker.func_wrap(MODULE, "clock_time_get", |mut guest: Guest, _clock: u32, _precision: u64, at: u32| {
        let (mut memory, state) = split(&mut guest)?;
        state.now_ns += READING_NS;
        memory.write(at, &state.now_ns.to_le_bytes()).map(|()| SUCCESS)
    })?;
    linker.func_wrap(MODULE, "random_get", |mut guest: Guest, at: u32, len: u32| {
        let (mut memory, state) = split(&mut guest)?;
        state.random.fill_bytes(memory.slice(at, len as usize)?);
        Ok(SUCCESS)
    })?;
    linker.func_wrap(MODULE, "environ_sizes_get", |mut guest: Guest, count: u32, bytes: u32| {
        let (mut memory, _) = split(&mut guest)?;
        memory.write(count, &[0; 4]).and(memory.write(bytes, &[0; 4])).map(|()| SUCCESS)
    })?;
    linker.func_wrap(MODULE, "environ_get", |_: u32, _: u32| SUCCESS)?;
    linker.func_wrap(MODULE, "fd_write", |_: u32, _: u32, _: u32, _: u32| BAD_DESCRIPTOR)?;
    linker.func_wrap(MODULE, "fd_close", |_: u32| BAD_DESCRIPTOR)?;
    linker.func_wrap(MODULE, "fd_fdstat_get", |_: u32, _: u32| BAD_DESCRIPTOR)?;
    linker.func_wrap(MODULE, "fd_seek", |_: u32, _: u64, _: u32, _: u32| BAD_DESCRIPTOR)?;
    linker.func_wrap(MODULE, "proc_exit", |_: u32| -> Result<()> {
        Err(Stop::Fault("the guest exited".into()).into())
    })?;
    Ok(())
}
