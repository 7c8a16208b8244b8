//! QuickJS's allocator. Small blocks come from a free list for each size, which is several times cheaper than `malloc`.
//!
//! The word before a block is its size. Memory that has joined a list stays in it, so past a total the lists get no
//! more, and `malloc` serves small blocks too.

use std::ptr::null_mut;

const WORD: usize = size_of::<usize>();
/// With its size before it, a listed block is a multiple of 8 long. One from `malloc` is itself such a multiple.
const LARGEST_LISTED: usize = 512 - WORD;
const MOST_LISTED_BYTES: usize = 16 << 20;
const SMALLEST_CHUNK: usize = 32 << 10;

unsafe extern "C" {
    fn malloc(size: usize) -> *mut u8;
    fn realloc(block: *mut u8, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

struct Lists {
    heads: [*mut u8; LARGEST_LISTED / 8 + 1],
    /// What is left of the last chunk.
    next: *mut u8,
    left: usize,
    total: usize,
}

const EMPTY: Lists = Lists { heads: [null_mut(); _], next: null_mut(), left: 0, total: 0 };

// SAFETY, for every use: the guest has one thread, and nothing here is re-entered.
static mut LISTS: Lists = EMPTY;

/// Before the snapshot, so that a run's blocks lie together and it copies few of the snapshot's pages.
pub fn start_afresh() {
    // SAFETY: blocks that are in use stay valid, and the free ones are only forgotten.
    unsafe { LISTS = EMPTY }
}

unsafe fn size_of_block(block: *mut u8) -> *mut usize {
    block.wrapping_sub(WORD).cast()
}

/// The host ends a run that is out of memory, so this never gives null.
#[unsafe(no_mangle)]
unsafe extern "C" fn errand_alloc(size: usize) -> *mut u8 {
    if size > LARGEST_LISTED {
        // SAFETY: null is no block.
        return unsafe { unlisted(null_mut(), size) };
    }
    let class = (size + WORD - 1) / 8;
    // SAFETY: a free block starts with the next, and a chunk has room for what `left` says.
    unsafe {
        let head = LISTS.heads[class];
        if !head.is_null() {
            LISTS.heads[class] = head.cast::<*mut u8>().read();
            return head;
        }
        let whole = (class + 1) * 8;
        if LISTS.left < whole && !add_chunk() {
            return unlisted(null_mut(), size);
        }
        let block = LISTS.next;
        (LISTS.next, LISTS.left) = (block.add(whole), LISTS.left - whole);
        size_of_block(block).write(whole - WORD);
        block
    }
}

/// Chunks grow, since each growth of the memory costs the host a system call.
#[cold]
unsafe fn add_chunk() -> bool {
    // SAFETY: the first block starts 8 bytes in, where it is aligned and has room for its size.
    unsafe {
        let size = SMALLEST_CHUNK.max(LISTS.total / 4);
        let has_room = LISTS.total < MOST_LISTED_BYTES;
        if has_room {
            (LISTS.next, LISTS.left, LISTS.total) = (present(malloc(size + 8)).add(8), size, LISTS.total + size);
        }
        has_room
    }
}

fn present(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        // `malloc` refuses the largest sizes without asking the host, which would end the run for the right reason.
        core::arch::wasm32::memory_grow(0, 1 << 15);
        std::process::abort();
    }
    memory
}

/// Resizes a block from `malloc`, or makes one in place of null.
#[inline(never)]
unsafe fn unlisted(block: *mut u8, size: usize) -> *mut u8 {
    let size = size.saturating_add(7) & !7;
    // SAFETY: such a block starts 8 bytes into what `malloc` gave.
    unsafe {
        let whole = size.saturating_add(8);
        let block = present(if block.is_null() { malloc(whole) } else { realloc(block.sub(8), whole) }).add(8);
        size_of_block(block).write(size);
        block
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn errand_free(block: *mut u8) {
    // SAFETY: the block came from here, so its size says from which part. Every block has room for a pointer.
    unsafe {
        let size = size_of_block(block).read();
        if size.is_multiple_of(8) {
            return free(block.sub(8));
        }
        let head = (&raw mut LISTS.heads).cast::<*mut u8>().add(size / 8);
        block.cast::<*mut u8>().write(head.replace(block));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn errand_realloc(block: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: as for `errand_free`. The copy is no longer than either block.
    unsafe {
        let had = size_of_block(block).read();
        if had.is_multiple_of(8) {
            return unlisted(block, size);
        }
        if size <= had && had - size < 64 {
            return block;
        }
        let moved = errand_alloc(size);
        moved.copy_from_nonoverlapping(block, had.min(size));
        errand_free(block);
        moved
    }
}
