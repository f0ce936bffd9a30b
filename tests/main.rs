//! End-to-end tests: the binary, run as a user would.
//!
//! They have a harness of their own, so that a test that cannot run here says why and counts as
//! ignored, not as passed. Under `PROBE_HOST_TEST_STRICT`, as in CI, it fails instead.

mod clusters;
mod commands;
mod health;
mod ledger;
mod load;
mod monitoring;
mod plugins;
mod project;
mod reports;
mod sources;
mod support;

use std::{collections::BTreeMap, env, panic, sync::Mutex};

use libtest_mimic::{Arguments, Completion, Trial};
use rig::Missing;

/// How many tests could not run without each thing.
static NEEDS: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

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
    // probe-host trusts no cache below a folder that a group can write to.
    nix::sys::stat::umask(nix::sys::stat::Mode::from_bits_truncate(0o022));
    // The slowest first, here and in each area.
    let areas = [
        monitoring::MODULES,
        load::MODULES,
        ledger::MODULES,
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
        let mut needs = Vec::from_iter(NEEDS.lock().unwrap().clone());
        needs.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let most = Vec::from_iter(needs.iter().take(5).map(|(what, n)| format!("{what} ({n})")));
        let (count, most) = (run.num_ignored, most.join(", "));
        eprintln!("{count} of the tests could not run. The most common needs: {most}.");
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
                let what = missing.what.split(", ").next().unwrap();
                *NEEDS.lock().unwrap().entry(what.into()).or_default() += 1;
                Ok(Completion::ignored_with(missing))
            }
            Err(Ok(missing)) => Err(missing.into()),
            Err(Err(failure)) => panic::resume_unwind(failure),
        }
    })
}
