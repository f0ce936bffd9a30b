//! The engine's configuration. The build script shares this file, since precompiled code loads
//! only into an engine that is configured like the one that made it.

use wasmtime::Config;

/// wasmtime's default of 4 GiB for each memory fails under the `ulimit -v` of a login node.
/// A memory that outgrows this moves.
const MEMORY_RESERVATION: u64 = 32 << 20;
const MEMORY_GUARD: u64 = 64 << 10;

pub fn config(target: &str) -> wasmtime::Result<Config> {
    let mut config = Config::new();
    config
        // Naming the target selects its baseline CPU. The binary and the cache move between machines.
        .target(target)?
        .epoch_interruption(true)
        .memory_reservation(MEMORY_RESERVATION)
        .memory_reservation_for_growth(MEMORY_RESERVATION)
        .memory_guard_size(MEMORY_GUARD)
        // These pay off only with many instances or a debugger, and cost time at every start.
        .memory_init_cow(false)
        .native_unwind_info(false)
        .generate_address_map(false)
        .wasm_backtrace_max_frames(None);
    Ok(config)
}
