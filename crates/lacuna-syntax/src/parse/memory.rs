//! A limit on the bytes that one parse holds, counted in tree-sitter's allocator.
//!
//! tree-sitter can be cancelled only between steps, and one step can take all memory: if a text
//! ends inside `a<a<a<`, it copies its stack for each reading. An allocation may neither fail nor
//! unwind. So a parse runs on a helper thread, which at the limit frees what it holds and never
//! goes on.

#![expect(unsafe_code, reason = "tree-sitter takes its allocator as C functions")]

use std::alloc::{Layout, handle_alloc_error};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::{Once, mpsc};
use std::thread;

use rustc_hash::FxHashMap;

/// As large as a main thread's. Only what is used is backed by memory.
const STACK_BYTES: usize = 8 << 20;
/// Enough for a short file, whose table then never has to grow.
const USUAL_BLOCKS: usize = 3000;

thread_local! {
    static ACCOUNT: RefCell<Option<Account>> = const { RefCell::new(None) };
    /// Kept between parses, since starting a thread costs a third as much as a small file.
    static HELPER: Cell<Option<mpsc::Sender<Job>>> = const { Cell::new(None) };
}

type Job = Box<dyn FnOnce() + Send>;

struct Account {
    sizes: FxHashMap<*mut c_void, usize>,
    held: usize,
    limit: usize,
    give_up: Box<dyn Fn()>,
}

/// `None` if `work` would hold over `limit` bytes. It must keep what it allocates to itself until
/// it returns.
pub(super) fn within<T: Send + 'static>(
    limit: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    install();
    let (sender, receiver) = mpsc::channel();
    let run = move || {
        let quitter = sender.clone();
        let give_up = Box::new(move || _ = quitter.send(None));
        let sizes = FxHashMap::with_capacity_and_hasher(USUAL_BLOCKS, Default::default());
        ACCOUNT.set(Some(Account { sizes, held: 0, limit, give_up }));
        let result = work();
        ACCOUNT.set(None);
        _ = sender.send(Some(result));
    };
    let helper = HELPER.take().unwrap_or_else(start_helper);
    helper.send(Box::new(run)).expect("a helper waits for work");
    let result = receiver.recv().expect("the parser does not panic");
    HELPER.set(result.is_some().then_some(helper));
    result
}

fn start_helper() -> mpsc::Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    let serve = move || jobs.into_iter().for_each(|job| job());
    thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).expect("a thread for the parser");
    sender
}

/// Whether the work is near its limit. If it stops now, its thread is not lost.
pub(super) fn is_short() -> bool {
    ACCOUNT.with_borrow(|account| account.as_ref().is_some_and(|it| it.held > it.limit / 4 * 3))
}

pub(super) fn install() {
    static INSTALLED: Once = Once::new();
    let allocator = tree_sitter::Allocator { malloc, calloc, realloc, free };
    // SAFETY: These wrap the C library's functions and never return null for a size above zero.
    // Every use of tree-sitter starts with a parse, and every parse waits here.
    INSTALLED.call_once(|| unsafe { tree_sitter::set_allocator(Some(allocator)) });
}

mod c {
    use std::ffi::c_void;

    unsafe extern "C" {
        pub(super) safe fn calloc(count: usize, size: usize) -> *mut c_void;
        pub(super) safe fn malloc(size: usize) -> *mut c_void;
        pub(super) fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
        pub(super) fn free(block: *mut c_void);
    }
}

extern "C" fn malloc(size: usize) -> *mut c_void {
    enter(c::malloc(size), size)
}

extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    enter(c::calloc(count, size), count.saturating_mul(size))
}

unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
    strike(block);
    // SAFETY: The caller passes null, or a live block of this allocator.
    enter(unsafe { c::realloc(block, size) }, size)
}

unsafe extern "C" fn free(block: *mut c_void) {
    strike(block);
    // SAFETY: As for `realloc`.
    unsafe { c::free(block) }
}

fn enter(block: *mut c_void, size: usize) -> *mut c_void {
    if block.is_null() && size > 0 {
        handle_alloc_error(Layout::array::<u8>(size).unwrap_or(Layout::new::<u8>()));
    }
    let overdrawn = ACCOUNT.try_with(|account| {
        account.borrow_mut().take_if(|account| {
            account.sizes.insert(block, size);
            account.held += size;
            account.held > account.limit
        })
    });
    let Ok(Some(Account { sizes, give_up, .. })) = overdrawn else { return block };
    // SAFETY: Only this thread knows of these blocks, and it never returns to the code that does.
    sizes.into_keys().for_each(|block| unsafe { c::free(block) });
    give_up();
    loop {
        thread::park();
    }
}

fn strike(block: *mut c_void) {
    _ = ACCOUNT.try_with(|account| {
        if let Some(account) = &mut *account.borrow_mut() {
            account.held -= account.sizes.remove(&block).unwrap_or(0);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_what_is_held_and_not_what_was_freed() {
        // SAFETY: Each block is freed once.
        let churn = || (0..100).for_each(|_| unsafe { free(realloc(calloc(10, 50), 900)) });
        assert_eq!(within(1000, churn), Some(()));
        assert_eq!(within(1000, || (0..100).for_each(|_| _ = malloc(11))), None);
        assert_eq!(within(1000, churn), Some(()));
    }
}
