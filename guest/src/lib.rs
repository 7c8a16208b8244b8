//! The guest: QuickJS, and the glue between its prelude (`guest/js`) and the host's imports.
//!
//! It does nothing on its own. The host calls `step` with a batch of events, and the guest runs until it is idle.

mod bindings;
mod collate;
mod heap;
mod hot;
mod imports;
mod json;
mod loader;
mod sort;

use std::cell::OnceCell;

use javy::{
    Config, Runtime,
    quickjs::{Ctx, Function, Module, Object, Persistent, Result, Value, qjs},
};

use imports::EventKind;

/// Reference counts free most garbage at once. Cycles wait for the heap to reach this size, since a collection
/// touches, and so copies, every page of the snapshot.
const FIRST_COLLECTION_BYTES: usize = 6 << 20;

/// Left free in the snapshot, because growing the memory costs the host two `mprotect` calls for each run that does.
const SPARE_HEAP_BYTES: usize = 1 << 20;

struct Guest {
    runtime: Runtime,
    /// The exports of `main.js`.
    handlers: Persistent<Object<'static>>,
    /// Those of them that take events, by kind.
    receivers: [Persistent<Function<'static>>; EventKind::ALL.len()],
}

thread_local! {
    static GUEST: OnceCell<Guest> = const { OnceCell::new() };
}

/// Runs once, when the snapshot is made.
#[unsafe(no_mangle)]
extern "C" fn initialize() {
    let mut config = Config::default();
    config.weak_ref(true).gc_threshold(FIRST_COLLECTION_BYTES);
    let runtime = Runtime::new(config).expect("QuickJS starts");
    runtime.context().runtime().set_loader(loader::Prelude, loader::Prelude);
    let (receivers, handlers, on_rejection) = runtime.context().with(|ctx| {
        let handlers = load_prelude(&ctx).unwrap_or_else(|_| panic!("the prelude failed: {:?}", ctx.catch()));
        let on_rejection: Function = handlers.get("rejection").expect("main.js exports `rejection`");
        let receiver =
            |kind| Persistent::save(&ctx, handlers.get::<_, Function>(receiver_of(kind)).expect("it is exported"));
        (EventKind::ALL.map(receiver), Persistent::save(&ctx, handlers), Persistent::save(&ctx, on_rejection))
    });
    runtime.context().runtime().set_host_promise_rejection_tracker(Some(Box::new(
        move |ctx, promise, reason, handled| {
            let noted = on_rejection.clone().restore(&ctx).and_then(|it| it.call::<_, ()>((promise, reason, handled)));
            noted.expect("noting a rejection does not throw");
        },
    )));
    GUEST.with(|guest| guest.set(Guest { runtime, handlers, receivers }).ok());
    heap::start_afresh();
    drop(std::hint::black_box(Vec::<u8>::with_capacity(SPARE_HEAP_BYTES)));
}

fn load_prelude<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
    // SAFETY: the context is live, and these only add globals to it.
    unsafe {
        qjs::JS_AddIntrinsicDOMException(ctx.as_raw().as_ptr());
        qjs::JS_AddIntrinsicAToB(ctx.as_raw().as_ptr());
    }
    ctx.globals().set("__host", bindings::host(ctx)?)?;
    Module::import(ctx, "main.js")?.finish()
}

#[unsafe(no_mangle)]
extern "C" fn step() {
    GUEST.with(|guest| {
        let guest = guest.get().expect("the snapshot is initialized");
        guest.runtime.context().with(|ctx| {
            let handlers = guest.handlers.clone().restore(&ctx).expect("there is one runtime");
            while let Some(event) = imports::next_event() {
                let receiver = guest.receivers[event.kind as usize].clone().restore(&ctx);
                settle(&ctx, &handlers, receiver.and_then(|it| it.call((event.id, payload(&ctx, event)?))));
            }
            settle(&ctx, &handlers, handlers.get("idle").and_then(|idle: Function| idle.call(())));
        });
    });
}

fn receiver_of(kind: EventKind) -> &'static str {
    match kind {
        EventKind::Start => "start",
        EventKind::Json | EventKind::Text => "reply",
        EventKind::Headers => "headers",
        EventKind::Failure => "failure",
        EventKind::Timer => "timer",
    }
}

fn payload<'js>(ctx: &Ctx<'js>, event: imports::Event) -> Result<Value<'js>> {
    if event.kind == EventKind::Start {
        fastrand::seed(imports::random_seed());
    }
    // A reply that calls itself JSON and is not still reaches the program, as text.
    let parsed = (event.kind == EventKind::Json).then(|| bindings::parse_json(ctx, &event.payload)).flatten();
    parsed.map_or_else(|| bindings::string(ctx, &event.payload), Ok)
}

/// Runs the microtasks that a handler left. Whatever is thrown and not caught goes to `uncaught`.
fn settle<'js>(ctx: &Ctx<'js>, handlers: &Object<'js>, handled: Result<()>) {
    let uncaught = || {
        let thrown = ctx.catch();
        let reported = handlers.get("uncaught").and_then(|uncaught: Function| uncaught.call::<_, ()>((thrown,)));
        reported.expect("reporting an error does not throw");
    };
    if handled.is_err() {
        uncaught();
    }
    let mut job_context = std::ptr::null_mut();
    // SAFETY: the runtime is live. rquickjs's own wrapper does not say whether the job threw.
    let mut run_job =
        || unsafe { qjs::JS_ExecutePendingJob(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), &mut job_context) };
    loop {
        match run_job() {
            0 => return,
            ..0 => uncaught(),
            _ => {}
        }
    }
}
