//! The boundary itself: the real guest's imports, and what a compromised guest gets from them.

use wasmtime::Store;

use super::*;

#[test]
fn the_guest_imports_only_these() {
    let sandbox = Sandbox::new(&Settings { slots: 1, ..Settings::default() }).unwrap();
    let mut imports: Vec<_> =
        sandbox.pools[0].guest.module().imports().map(|it| format!("{}.{}", it.module(), it.name())).collect();
    imports.sort();
    let ours =
        "ask call clear_timer collate finish log next set_timer take".split(' ').map(|it| format!("errand.{it}"));
    let wasi =
        "clock_time_get environ_get environ_sizes_get fd_close fd_fdstat_get fd_seek fd_write proc_exit random_get";
    assert_eq!(
        imports,
        ours.chain(wasi.split(' ').map(|it| format!("wasi_snapshot_preview1.{it}"))).collect::<Vec<_>>()
    );
}

struct NoServices;

impl Services for NoServices {
    fn ask(&mut self, _: &str, _: &str) -> Result<String, String> {
        Ok("answer".into())
    }

    fn collate(&self, _: u32, _: &[u8], _: &[u8]) -> Option<std::cmp::Ordering> {
        None
    }
}

/// Calls an import as a guest with one page of memory might.
fn hostile(module: &str, name: &str, arguments: &[i32], times: usize) -> Result<(), Stop> {
    let engine = Engine::default();
    let mut linker = Linker::new(&engine);
    imports::add(&mut linker)?;
    wasi::add(&mut linker)?;
    let portion = crate::capacity::Capacity::unshared().portion(&Arc::default());
    let bounds = Bounds { portion, cpu: Duration::MAX, memory_bytes: 0, request_bytes: 1 << 20, log_chars: 10 };
    let mut store = Store::new(&engine, State::new(bounds, [0; 32], Box::new(NoServices)));
    store.data_mut().memory = Some(wasmtime::Memory::new(&mut store, wasmtime::MemoryType::new(1, None))?);
    store.data_mut().held = "held".into();
    store.data_mut().events.push_back(Event { kind: EventKind::Timer, id: 0, payload: Bytes::new() });
    let import = linker.get(&mut store, module, name)?.into_func().unwrap();
    let mut results = vec![wasmtime::Val::I32(0); import.ty(&store).results().len()];
    let arguments: Vec<_> = arguments.iter().map(|&it| it.into()).collect();
    Ok((0..times).try_for_each(|_| import.call(&mut store, &arguments, &mut results))?)
}

#[test]
fn a_range_outside_the_guests_memory_ends_the_run() {
    const END: i32 = 1 << 16;
    let cases: [(&str, &[i32], &[i32]); 8] = [
        ("next", &[END - 12], &[END - 11]),
        ("take", &[END - 4], &[END - 3]),
        ("call", &[1, 0, 4, END - 2, 2], &[1, 0, 4, END - 2, 3]),
        ("call", &[1, 0, 4, 0, 2], &[1, -1, -1, 0, 2]),
        ("log", &[END, 0], &[END, 1]),
        ("finish", &[0, 0, END], &[0, 1, END]),
        ("finish", &[3, 0, 0], &[4, 0, 0]),
        ("ask", &[0, 1, 0, END], &[0, 1, 0, -1]),
    ];
    for (name, inside, outside) in cases {
        assert!(hostile("errand", name, inside, 1).is_ok(), "{name}");
        assert!(matches!(hostile("errand", name, outside, 1), Err(Stop::Fault(_))), "{name}");
    }
    assert!(matches!(hostile("errand", "collate", &[9, 0, 1, 0, 1], 1), Err(Stop::Fault(_))));
    assert!(matches!(hostile("wasi_snapshot_preview1", "random_get", &[1, END], 1), Err(Stop::Fault(_))));
}

#[test]
fn a_flood_of_requests_ends_the_run() {
    assert!(hostile("errand", "clear_timer", &[1], 1000).is_ok());
    assert!(matches!(hostile("errand", "clear_timer", &[1], 20_000), Err(Stop::Flood)));
    assert!(matches!(hostile("errand", "call", &[1, 0, 0, 0, 1 << 16], 16), Err(Stop::Flood)));
}
