//! End-to-end tests: the binary, run as a user would.
//!
//! They have a harness of their own, so that a test that cannot run here says why and counts as
//! ignored, not as passed. Under `PROBE_HOST_TEST_STRICT`, as in CI, it fails instead.

mod abi;
mod agent_info;
mod amd_health;
mod amdsmi;
mod authoring;
mod bundle_files;
mod bundles;
mod cables;
mod captures;
mod cards_and_links;
mod command_line;
mod comparisons;
mod exclusions;
mod expectations;
mod exports;
mod fabric_info;
mod first_minutes;
mod folders;
mod formatters;
mod gpu_arch;
mod gpu_diagnosis;
mod gpu_report;
mod hard_use;
mod health;
mod health_libraries;
mod health_rules;
mod hostile_plugins;
mod job_ranks;
mod kernel;
mod kernel_log;
mod kubernetes;
mod large_snapshots;
mod layers;
mod lost_evidence;
mod manual;
mod nic_purposes;
mod nic_report;
mod nvidia_health;
mod nvidia_machines;
mod nvml;
mod old_data;
mod other_languages;
mod own_trouble;
mod planted_faults;
mod platform;
mod plugin_checks;
mod plugin_folders;
mod plugin_limits;
mod plugin_reads;
mod promises;
mod public_machines;
mod queries;
mod rdma_health;
mod runner;
mod serve;
mod site_policy;
mod slurm_scripts;
mod snapshots;
mod source_faults;
mod support;
mod tickets;
mod topology;
mod traffic;
mod upgrades;
mod urinfo;
mod written_files;

use std::{env, panic};

use libtest_mimic::{Arguments, Completion, Trial};
use rig::Missing;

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
    let modules = [
        // The slowest first.
        public_machines::CASES,
        kubernetes::CASES,
        slurm_scripts::CASES,
        serve::CASES,
        traffic::CASES,
        runner::CASES,
        large_snapshots::CASES,
        plugin_limits::CASES,
        own_trouble::CASES,
        other_languages::CASES,
        nvml::CASES,
        nvidia_health::CASES,
        lost_evidence::CASES,
        nvidia_machines::CASES,
        job_ranks::CASES,
        amd_health::CASES,
        upgrades::CASES,
        bundles::CASES,
        bundle_files::CASES,
        plugin_checks::CASES,
        plugin_reads::CASES,
        expectations::CASES,
        site_policy::CASES,
        snapshots::CASES,
        comparisons::CASES,
        first_minutes::CASES,
        folders::CASES,
        old_data::CASES,
        queries::CASES,
        exports::CASES,
        written_files::CASES,
        tickets::CASES,
        health::CASES,
        health_libraries::CASES,
        health_rules::CASES,
        exclusions::CASES,
        rdma_health::CASES,
        topology::CASES,
        hard_use::CASES,
        promises::CASES,
        abi::CASES,
        agent_info::CASES,
        amdsmi::CASES,
        authoring::CASES,
        fabric_info::CASES,
        formatters::CASES,
        gpu_arch::CASES,
        gpu_diagnosis::CASES,
        gpu_report::CASES,
        captures::CASES,
        cards_and_links::CASES,
        command_line::CASES,
        hostile_plugins::CASES,
        kernel::CASES,
        kernel_log::CASES,
        cables::CASES,
        platform::CASES,
        layers::CASES,
        manual::CASES,
        nic_purposes::CASES,
        nic_report::CASES,
        planted_faults::CASES,
        plugin_folders::CASES,
        source_faults::CASES,
        urinfo::CASES,
    ];
    libtest_mimic::run(&Arguments::from_args(), modules.concat().into_iter().map(trial).collect())
        .exit_code()
}

fn trial((path, test): Case) -> Trial {
    let name = path.split_once("::").map_or(path, |(_crate, name)| name);
    Trial::ignorable_test(name, move || {
        match panic::catch_unwind(test).map_err(|cause| cause.downcast::<Missing>()) {
            Ok(()) => Ok(Completion::Completed),
            Err(Ok(missing))
                if missing.is_excused || env::var_os("PROBE_HOST_TEST_STRICT").is_none() =>
            {
                Ok(Completion::ignored_with(missing))
            }
            Err(Ok(missing)) => Err(missing.into()),
            Err(Err(failure)) => panic::resume_unwind(failure),
        }
    })
}
