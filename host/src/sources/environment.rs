//! Changes a worker's environment, which is how some libraries are configured.
//!
//! Any thread may call `getenv` at any time, so a change is safe only while no other thread runs.
#![expect(unsafe_code)]

use std::env;

use crate::threads;

/// Sets a variable or removes it. Gives false, and changes nothing, if another thread is running.
pub fn change(name: &str, value: Option<&str>) -> bool {
    let is_alone = threads::count() == Some(1);
    if is_alone {
        // SAFETY: there is no other thread to read it.
        unsafe { value.map_or_else(|| env::remove_var(name), |value| env::set_var(name, value)) };
    }
    is_alone
}

#[test]
fn nothing_is_changed_beside_a_running_thread() {
    let name = "PROBE_HOST_TEST_NEVER_SET";
    assert!(!std::thread::spawn(move || change(name, Some("1"))).join().unwrap());
    assert_eq!(env::var_os(name), None);
}
