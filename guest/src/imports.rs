//! The host's imports, behind safe functions. `src/sandbox/imports.rs` is the other side.

mod raw {
    #[link(wasm_import_module = "errand")]
    unsafe extern "C" {
        /// Writes the next event's kind, id and length, and holds its payload for `take`. Gives 0 if there is none.
        pub fn next(header: *mut [u32; 3]) -> u32;
        /// Copies the bytes that `next` or `ask` holds.
        pub fn take(buffer: *mut u8);
        pub fn call(id: u32, name: *const u8, name_len: usize, arguments: *const u8, arguments_len: usize);
        pub safe fn set_timer(id: u32, delay_ms: f64);
        pub safe fn clear_timer(id: u32);
        pub fn log(text: *const u8, len: usize) -> u32;
        pub fn finish(kind: u32, text: *const u8, len: usize);
        /// Holds the answer for `take` and gives its length; for a refusal, the bitwise complement of its length.
        pub fn ask(topic: *const u8, topic_len: usize, question: *const u8, question_len: usize) -> isize;
        pub fn collate(collator: u32, a: *const u8, a_len: usize, b: *const u8, b_len: usize) -> i32;
    }

    #[link(wasm_import_module = "wasi_snapshot_preview1")]
    unsafe extern "C" {
        pub fn random_get(buffer: *mut u8, len: usize) -> u32;
    }
}

pub use raw::{clear_timer, set_timer};

#[path = "../../src/sandbox/event_kind.rs"]
mod event_kind;
pub use event_kind::EventKind;

pub struct Event {
    pub kind: EventKind,
    pub id: u32,
    pub payload: Vec<u8>,
}

pub fn next_event() -> Option<Event> {
    let mut header = [0; 3];
    // SAFETY: the host writes three words.
    if unsafe { raw::next(&mut header) } == 0 {
        return None;
    }
    let [kind, id, len] = header;
    Some(Event { kind: EventKind::ALL[kind as usize], id, payload: take(len as usize) })
}

fn take(len: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(len);
    // SAFETY: the host writes the `len` bytes that it announced.
    unsafe {
        raw::take(bytes.as_mut_ptr());
        bytes.set_len(len);
    }
    bytes
}

pub fn ask(topic: &[u8], question: &[u8]) -> Result<Vec<u8>, Vec<u8>> {
    // SAFETY: the host only reads the two slices.
    match unsafe { raw::ask(topic.as_ptr(), topic.len(), question.as_ptr(), question.len()) } {
        len @ 0.. => Ok(take(len as usize)),
        refused => Err(take(!refused as usize)),
    }
}

pub fn call(id: u32, name: &[u8], arguments: &[u8]) {
    // SAFETY: the host only reads the two slices.
    unsafe { raw::call(id, name.as_ptr(), name.len(), arguments.as_ptr(), arguments.len()) }
}

/// Gives whether there is room for more.
pub fn log(text: &[u8]) -> bool {
    // SAFETY: the host only reads the slice.
    unsafe { raw::log(text.as_ptr(), text.len()) != 0 }
}

pub fn finish(kind: u32, text: &[u8]) {
    // SAFETY: the host only reads the slice.
    unsafe { raw::finish(kind, text.as_ptr(), text.len()) }
}

pub fn collate(collator: u32, a: &[u8], b: &[u8]) -> i32 {
    // SAFETY: the host only reads the two slices.
    unsafe { raw::collate(collator, a.as_ptr(), a.len(), b.as_ptr(), b.len()) }
}

pub fn random_bytes(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    // SAFETY: the host writes `len` bytes.
    unsafe { raw::random_get(bytes.as_mut_ptr(), len) };
    bytes
}

pub fn random_seed() -> u64 {
    random_bytes(8).into_iter().fold(0, |seed, byte| seed << 8 | u64::from(byte))
}
