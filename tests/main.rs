//! End-to-end tests: the binary, run as a user would.
//!
//! They have a harness of their own, so that a test that cannot run here says why and counts as
//! ignored, not as passed. Under `PROBE_HOST_TEST_STRICT`, as in CI, it fails instead.

mod clusters;
mod commands;
mod health;
mod monitoring;
mod plugins;
mod project;
mod reports;
mod sources;
mod support;

use std::{collections::BTreeSet, env, panic, sync::Mutex};

use libtest_mimic::{Arguments, Completion, Trial};
use rig::Missing;

/// What the tests that could not run need.
static NEEDS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

type Case = (&'static str, fn());

/// Lists a module's tests. One that is left out shows as dead code.
macro_rules! cases {
    ($($test:ident),* $(,)?) => {
        pub const CASES: &[crate::Case] = &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}
use cases;

fn main() -> std::process::ExitCode {
    // The runner's tests start workers and compilers, as this program.
    if let Some(status) = probe_host::serve_as_child() {
        return status;
    }
    // The slowest first, here and in each area.
    let areas = [
        monitoring::MODULES,
        health::MODULES,
        plugins::MODULES,
        clusters::MODULES,
        sources::MODULES,
        reports::MODULES,
        commands::MODULES,
        project::MODULES,
    ];
    let cases = areas.concat().concat();
    let run = libtest_mimic::run(&Arguments::from_args(), cases.into_iter().map(trial).collect());
    if run.num_ignored > 0 {
        let needs = Vec::from_iter(NEEDS.lock().unwrap().clone()).join(", ");
        eprintln!("{} of these tests could not run without: {needs}.", run.num_ignored);
        eprintln!("To fetch the tools, run `cargo xtask test` as root on Debian, with micromamba.");
    }
    run.exit_code()
}

fn trial((path, test): Case) -> Trial {
    let name = path.split_once("::").map_or(path, |(_crate, name)| name);
    Trial::ignorable_test(name, move || {
        match panic::catch_unwind(test).map_err(|cause| cause.downcast::<Missing>()) {
            Ok(()) => Ok(Completion::Completed),
            Err(Ok(missing))
                if missing.is_excused || env::var_os("PROBE_HOST_TEST_STRICT").is_none() =>
            {
                NEEDS.lock().unwrap().extend(missing.what.split(", ").next().map(Into::into));
                Ok(Completion::ignored_with(missing))
            }
            Err(Ok(missing)) => Err(missing.into()),
            Err(Err(failure)) => panic::resume_unwind(failure),
        }
    })
}
