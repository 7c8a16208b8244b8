//! Runs the guest's prelude and saves the resulting memory as a new module. `guest/build.sh` calls this.
//!
//! Usage: snapshot GUEST.wasm PRELUDE_DIR OUT.wasm

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use wasmtime::{Caller, Config, Engine, Instance, Linker, Module, OptLevel, Store, Val};
use wasmtime_wizer::{InstanceState, SnapshotVal, ValType, Wizer};

/// The source that the guest has asked for and not yet taken.
type Held = Vec<u8>;

#[tokio::main]
async fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [input, prelude, output] = paths.as_slice() else { bail!("usage: snapshot GUEST.wasm PRELUDE_DIR OUT.wasm") };

    let mut wizer = Wizer::new();
    wizer.init_func("initialize");
    let wasm = std::fs::read(input)?;
    let (context, instrumented) = wizer.instrument(&wasm)?;

    let cache = wasmtime::Cache::from_file(None)?;
    let engine = Engine::new(Config::new().cranelift_opt_level(OptLevel::None).cache(Some(cache)))?;
    let module = Module::new(&engine, instrumented)?;
    let mut store = Store::new(&engine, Held::new());
    let mut linker = linker(&engine, prelude.clone())?;
    linker.define_unknown_imports_as_default_values(&mut store, &module)?;
    let instance = linker.instantiate(&mut store, &module)?;
    instance.get_typed_func::<(), ()>(&mut store, "initialize")?.call(&mut store, ())?;

    let snapshot = wizer.snapshot(&context, &mut Initialized { store, instance }).await?;
    Ok(std::fs::write(output, snapshot)?)
}

fn linker(engine: &Engine, prelude: PathBuf) -> Result<Linker<Held>> {
    fn memory<'a>(caller: &'a mut Caller<Held>) -> (&'a mut [u8], &'a mut Held) {
        let memory = caller.get_export("memory").and_then(|it| it.into_memory()).expect("the guest exports its memory");
        memory.data_and_store_mut(caller)
    }
    let mut linker = Linker::new(engine);
    linker.func_wrap("errand", "ask", move |mut caller: Caller<Held>, _: u32, _: u32, at: u32, len: u32| {
        let (memory, held) = memory(&mut caller);
        let path = prelude.join(&*String::from_utf8_lossy(&memory[at as usize..][..len as usize]));
        *held =
            std::fs::read(&path).with_context(|| path.display().to_string()).map_err(wasmtime::Error::from_anyhow)?;
        Ok(held.len() as u32)
    })?;
    linker.func_wrap("errand", "take", |mut caller: Caller<Held>, at: u32| {
        let (memory, held) = memory(&mut caller);
        memory[at as usize..][..held.len()].copy_from_slice(held);
    })?;
    // Shows the guest's panic message, which is how a fault in the prelude is reported.
    linker.func_wrap(
        "wasi_snapshot_preview1",
        "fd_write",
        |mut caller: Caller<Held>, _: u32, list: u32, _: u32, written: u32| {
            let (memory, _) = memory(&mut caller);
            let word = |at: u32| u32::from_le_bytes(std::array::from_fn(|index| memory[at as usize + index]));
            let (at, len) = (word(list), word(list + 4));
            eprint!("{}", String::from_utf8_lossy(&memory[at as usize..][..len as usize]));
            memory[written as usize..][..4].copy_from_slice(&len.to_le_bytes());
            0
        },
    )?;
    Ok(linker)
}

/// Wizer's own adapter would turn on wasmtime features that the server must not have.
struct Initialized {
    store: Store<Held>,
    instance: Instance,
}

impl InstanceState for Initialized {
    async fn global_get(&mut self, name: &str, _: ValType) -> SnapshotVal {
        match self.instance.get_global(&mut self.store, name).map(|global| global.get(&mut self.store)) {
            Some(Val::I32(value)) => SnapshotVal::I32(value),
            other => panic!("the guest has only i32 globals, but {name} is {other:?}"),
        }
    }

    async fn memory_contents(&mut self, name: &str, contents: impl FnOnce(&[u8]) + Send) {
        contents(self.instance.get_memory(&mut self.store, name).expect("wizer exports the memory").data(&self.store));
    }
}
