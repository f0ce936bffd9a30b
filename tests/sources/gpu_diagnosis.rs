//! Each reason for which ROCm finds no GPU, told apart, on the real runtimes.

use std::{fs, os::unix::fs::PermissionsExt};

use rig::{
    Tree,
    gpus::{self, FUTURE, MI210},
};

use crate::support::{
    Outcome, Run, probe_host_in,
    rocm::{BOTH, Rocm},
};

crate::cases![
    no_library,
    no_driver,
    no_kfd_in_a_container,
    no_permission,
    a_render_node_missing_in_a_container,
    a_gpu_newer_than_the_runtime,
    variables_that_hide_gpus,
    a_malformed_override,
    an_active_override,
    an_address_space_limit,
    a_runtime_that_aborts,
    a_topology_that_the_runtime_cannot_read,
    an_excluded_gpu_keeps_the_runtimes_off,
];

/// Checks that both runtimes fail, in both releases, with this state and message.
fn assert_refused(tree: &Tree, variables: &[(&str, &str)], state: &str, message: &str) {
    for rocm in BOTH {
        for (report, source) in [("agent-info", "hsa"), ("gpu-arch", "hip")] {
            let outcome = rocm
                .run_with(tree, variables, &format!("{report} --format json"))
                .exits(1)
                .says(message);
            assert_eq!(outcome.json()["sources"][source]["state"], state, "{rocm:?} {report}");
            assert_eq!(outcome.stderr.matches(message).count(), 1, "{}", outcome.stderr);
        }
    }
}

fn gpu_count(report: &Outcome) -> usize {
    report.values_of("Agent PCI Address").len() + report.values_of("Target").len()
}

fn no_library() {
    let outcome = Rocm::Six.run(&gpus::node(&[MI210]), "agent-info --lib hsa=/proc/missing.so");
    assert_eq!(
        outcome.exits(1).says("cannot load the HSA runtime").says("--lib hsa=PATH").stdout,
        ""
    );
}

fn no_driver() {
    let tree = gpus::node(&[MI210]);
    ["dev/kfd", "sys/devices/virtual/kfd"].iter().for_each(|path| tree.remove(path));
    assert_refused(&tree, &[], "no-driver", "the amdgpu driver is not loaded");
}

fn no_kfd_in_a_container() {
    let tree = gpus::node(&[MI210]);
    tree.remove("dev/kfd");
    assert_refused(&tree, &[], "no-driver", "pass it in with --device /dev/kfd");
}

fn no_permission() {
    for file in ["/dev/kfd", "/dev/dri/renderD129"] {
        let tree = gpus::node(&[MI210; 2]);
        fs::set_permissions(tree.path(&file[1..]), fs::Permissions::from_mode(0o000)).unwrap();
        let message = format!(
            "no permission to open {file}; its mode is 0000, so have udev let group render"
        );
        assert_refused(&tree, &[], "denied", &message);
    }
}

fn a_render_node_missing_in_a_container() {
    let tree = gpus::node(&[MI210; 3]);
    tree.remove("dev/dri/renderD129");
    for (rocm, report) in
        BOTH.into_iter().flat_map(|rocm| [(rocm, "agent-info"), (rocm, "gpu-arch")])
    {
        let report = rocm
            .run(&tree, report)
            .exits(0)
            .says("does not see 0000:d3:00.0: /dev/dri/renderD129 is missing");
        assert_eq!(gpu_count(&report), 2);
    }
}

fn a_gpu_newer_than_the_runtime() {
    let tree = gpus::node(&[FUTURE, MI210]);
    for (rocm, report) in
        BOTH.into_iter().flat_map(|rocm| [(rocm, "agent-info"), (rocm, "gpu-arch")])
    {
        let report = rocm
            .run(&tree, report)
            .exits(0)
            .says("0000:e3:00.0: nothing hides it, so gfx1900 seems to be newer");
        assert_eq!(gpu_count(&report), 1);
    }
}

fn variables_that_hide_gpus() {
    let tree = gpus::node(&[MI210; 3]);
    for rocm in BOTH {
        for (name, list, hidden, hides_from_hsa) in [
            ("ROCR_VISIBLE_DEVICES", "2,0", "0000:d3:00.0", true),
            ("ROCR_VISIBLE_DEVICES", "GPU-c0de000000000001,0", "0000:c3:00.0", true),
            ("ROCR_VISIBLE_DEVICES", "0,junk,1", "0000:c3:00.0, 0000:d3:00.0", true),
            ("HIP_VISIBLE_DEVICES", "0,1", "0000:c3:00.0", false),
            ("CUDA_VISIBLE_DEVICES", "-1", "0000:c3:00.0, 0000:d3:00.0, 0000:e3:00.0", false),
        ] {
            let message = format!("does not see {hidden}: hidden by {name}=\"{list}\"");
            rocm.run_with(&tree, &[(name, list)], "gpu-arch")
                .exits(0)
                .says(&format!("HIP {message}"));
            let agents = rocm.run_with(&tree, &[(name, list)], "agent-info").exits(0);
            assert_eq!(
                agents.stderr.contains(&message),
                hides_from_hsa,
                "{name}={list}: {}",
                agents.stderr
            );
        }
    }
    Rocm::Six
        .run_with(&tree, &[("HIP_VISIBLE_DEVICES", "0, 1,2")], "gpu-arch")
        .says("unset HIP_VISIBLE_DEVICES=");
    let shared_uuid = &[("ROCR_VISIBLE_DEVICES", "GPU-c0de000000000000")];
    Rocm::Six
        .run_with(&gpus::node(&[gpus::MI300X_IN_FOUR]), shared_uuid, "agent-info")
        .says("00.0, 0000:e3:00.1, 0000:e3:00.2, 0000:e3:00.3: hidden by");
    // The releases differ on an empty list.
    Rocm::Five.run_with(&tree, &[("HIP_VISIBLE_DEVICES", "")], "gpu-arch").succeeds_quietly();
    Rocm::Six
        .run_with(&tree, &[("HIP_VISIBLE_DEVICES", "")], "gpu-arch")
        .says("hidden by HIP_VISIBLE_DEVICES=\"\"");
}

fn a_malformed_override() {
    let tree = gpus::node(&[MI210]);
    for value in ["gfx1030", "10.3", ""] {
        let message = format!("HSA_OVERRIDE_GFX_VERSION=\"{value}\" is malformed");
        assert_refused(&tree, &[("HSA_OVERRIDE_GFX_VERSION", value)], "failed", &message);
    }
}

fn an_active_override() {
    let tree = gpus::node(&[MI210]);
    let run = |value, report| {
        Rocm::Six.run_with(&tree, &[("HSA_OVERRIDE_GFX_VERSION", value)], report).exits(0)
    };
    for report in ["agent-info", "gpu-arch"] {
        run("10.3.0", report).says("HSA_OVERRIDE_GFX_VERSION=10.3.0 is set").prints("gfx1030");
        run("9.0.99", report)
            .says("does not know the target that HSA_OVERRIDE_GFX_VERSION=9.0.99 names");
    }
    run("10.3.0", "gpu-report").says("is set").prints("gfx90a");
}

fn an_address_space_limit() {
    let tree = gpus::node(&[MI210; 2]);
    let mut limited = Rocm::Five.on(&tree);
    limited.0.extend(["sh", "-c", r#"ulimit -v 1000000 && exec "$@""#, "sh"].map(Into::into));
    probe_host_in(&limited, "run agent-info")
        .outcome()
        .exits(1)
        .says("limited to 976 MiB")
        .says("ulimit -v unlimited");
}

fn a_runtime_that_aborts() {
    let (tree, no_events) = (gpus::node(&[MI210]), &[("GPU_DRIVER_REFUSE", "08")]);
    Rocm::Five
        .run_with(&tree, no_events, "agent-info")
        .exits(1)
        .says("hsa: crashed with SIGABRT in hsa_init")
        .says("Assertion");
    Rocm::Five
        .run_with(&tree, no_events, "gpu-report")
        .exits(1)
        .prints("/dev/dri/renderD128")
        .prints("HIP: crashed");
}

fn a_topology_that_the_runtime_cannot_read() {
    let tree = gpus::node(&[MI210]);
    tree.remove(&format!("{}/1/mem_banks/0", gpus::NODES));
    for rocm in BOTH {
        assert_eq!(rocm.run(&tree, "agent-info").exits(1).says("check the kernel log").stdout, "");
    }
}

fn an_excluded_gpu_keeps_the_runtimes_off() {
    let tree = gpus::node(&[MI210; 2]);
    let document = Rocm::Six
        .run(&tree, "gpu-report --exclude e3:00.0 --format json")
        .succeeds_quietly()
        .json();
    assert_eq!(
        ["amdsmi", "hsa", "hip"].map(|source| &document["sources"][source]["state"]),
        ["off"; 3]
    );
    assert_eq!(document["data"]["gpus"].as_array().unwrap().len(), 1);
}
