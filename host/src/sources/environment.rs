//! Changes a worker's environment, which is how some libraries are configured.
//!
//! Any thread may call `getenv` at any time, so a change is safe only while no other thread runs.
#![expect(unsafe_code)]

use std::{cell::Cell, env, io, thread};

use crate::threads;

thread_local! {
    /// The threads that do nothing but wait for this one to end.
    static WAITING_THREADS: Cell<u64> = const { Cell::new(0) };
}

/// Runs `work` with a stack of this size, and waits for it.
pub fn on_thread_of_its_own<T: Send>(
    stack_bytes: usize,
    work: impl FnOnce() -> T + Send,
) -> io::Result<thread::Result<T>> {
    let waiting = WAITING_THREADS.get() + 1;
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, || {
            WAITING_THREADS.set(waiting);
            work()
        });
        Ok(thread?.join())
    })
}

/// Sets a variable or removes it. Gives false, and changes nothing, if another thread is running.
pub fn change(name: &str, value: Option<&str>) -> bool {
    let is_alone = threads::count() == Some(1 + WAITING_THREADS.get());
    if is_alone {
        // SAFETY: every other thread is waiting for this one, and so can neither read nor start another.
        unsafe { value.map_or_else(|| env::remove_var(name), |value| env::set_var(name, value)) };
    }
    is_alone
}

#[test]
fn nothing_is_changed_beside_a_running_thread() {
    let name = "PROBE_HOST_TEST_NEVER_SET";
    assert!(!thread::spawn(move || change(name, Some("1"))).join().unwrap());
    assert_eq!(env::var_os(name), None);
}
