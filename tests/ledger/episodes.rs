//! An episode ends only on evidence.

use rig::{
    life::{HOUR, MINUTE},
    nvidia::NvidiaNode,
    server,
};

use crate::support::{
    Run,
    ledger::{Watched, problems_in},
    need, nvidia, probe_host_in,
    verdicts::profile,
    wasm::{FINDING, Report, checks, finding},
};

crate::cases![
    a_logged_fault_outlasts_the_log_and_ends_with_a_reboot_that_the_device_passes,
    a_later_record_ends_a_logged_fault,
    a_device_that_gets_worse_stays_failed,
    a_failed_gpu_stays_failed_when_its_library_goes,
    a_flap_stands_for_one_window_after_it_was_last_seen_reboot_or_not,
    a_gap_and_a_clock_that_is_set_back_lose_no_flap,
    the_first_round_soon_after_a_boot_judges_the_totals,
    a_card_that_dies_in_two_steps_is_missed,
    only_a_run_with_its_profile_ends_an_episode,
    a_rule_that_the_profile_drops_ends_its_episodes,
    what_the_user_leaves_out_does_not_count_and_does_not_end,
    a_warning_keeps_a_node_out_only_if_it_has_failed,
    a_plugins_check_is_remembered_with_no_work_of_its_own,
    health_writes_nothing,
    a_check_has_one_deadline_and_running_out_of_it_fails_nothing,
];

fn a_logged_fault_outlasts_the_log_and_ends_with_a_reboot_that_the_device_passes() {
    let node = Watched::new(2);
    node.log_xid_79(0);
    node.is("fail kernel-log");
    node.wrap_log();
    node.is("fail kernel-log");
    node.run("check").prints("Xid 79").prints("last seen").prints("ends with a reboot");
    node.reboot();
    node.set_width(0, "8");
    node.is("fail pcie-link, fail kernel-log");
    node.set_width(0, "16");
    node.is("");
    assert_eq!(node.episodes(), ["xid-79 rebooted", "narrow passed"]);
}

fn a_later_record_ends_a_logged_fault() {
    let (node, gpu) = (Watched::new(1), server::rail(0).gpu);
    node.log(&format!("amdgpu {gpu}: amdgpu: GPU reset(1) failed"));
    node.is("fail kernel-log");
    node.log(&format!("amdgpu {gpu}: amdgpu: GPU reset(2) succeeded!"));
    node.is("warn kernel-log");
    assert_eq!(node.episodes()[0], "amdgpu-reset-failed recovered");
    node.run("check --brief --skip-warnings").exits(0).prints("ok");
}

fn a_device_that_gets_worse_stays_failed() {
    let node = Watched::new(2);
    node.set_width(0, "8");
    node.is("fail pcie-link");
    node.set_width(0, "junk");
    node.is("unknown pcie-link, fail pcie-link");
    node.drop_off_the_bus(0);
    node.is("fail pcie-errors");
    node.set_present(0, false);
    assert!(node.problems("check").ends_with("fail pcie-link, fail pcie-errors"));
    assert!(node.episodes().iter().all(|it| it.ends_with("open")));
}

fn a_failed_gpu_stays_failed_when_its_library_goes() {
    let (mut node, state) = (NvidiaNode::hgx_h100(), rig::Tree::default());
    let check = format!(
        "check --format json --skip {} --state-dir {}",
        nvidia::NOT_SIMULATED,
        state.root().display()
    );
    assert_eq!(problems_in(&nvidia::run(&node, &check).json()), "");
    node.set(3, "remapped", "0 0 0 1");
    assert_eq!(problems_in(&nvidia::run(&node, &check).json()), "fail gpu-memory");
    let without = probe_host_in(&need(node.without_library()), &check).outcome().exits(2).json();
    assert!(problems_in(&without).ends_with("fail gpu-memory"));
    node.set(3, "remapped", "0 0 0 0");
    assert_eq!(problems_in(&nvidia::run(&node, &check).json()), "");
}

fn a_flap_stands_for_one_window_after_it_was_last_seen_reboot_or_not() {
    for has_a_reboot in [false, true] {
        let node = Watched::new(2);
        node.flap(1);
        node.is("fail rdma-errors");
        node.wait(30 * MINUTE);
        node.flap(1);
        node.is("fail rdma-errors");
        has_a_reboot.then(|| node.reboot());
        for _ in 0..2 {
            node.wait(29 * MINUTE);
            node.is("fail rdma-errors");
        }
        node.wait(3 * MINUTE);
        node.is("");
        assert_eq!(node.episodes(), ["link-downs quiet"]);
    }
}

fn a_gap_and_a_clock_that_is_set_back_lose_no_flap() {
    let node = Watched::new(2);
    node.wait(4 * HOUR);
    node.flap(0);
    node.is("fail rdma-errors");
    node.wait(-30 * HOUR);
    node.is("fail rdma-errors");
    // The uptime counts while the clock is behind.
    node.tree.value("proc/uptime", "11000.00 1.00");
    node.is("");
}

fn the_first_round_soon_after_a_boot_judges_the_totals() {
    let after_a_boot = |uptime, counter, count| {
        let node = Watched::unseen(2);
        node.tree.value("proc/uptime", uptime);
        (0..2).for_each(|rail| node.set_count(rail, "link_downed", 2));
        node.set_count(1, counter, count);
        node.problems("check")
    };
    assert_eq!(after_a_boot(600, "symbol_error", 900), "");
    assert_eq!(after_a_boot(600, "link_downed", 3), "warn rdma-errors");
    assert_eq!(after_a_boot(600, "link_downed", 6), "fail rdma-errors");
    assert_eq!(after_a_boot(600, "symbol_error", 20_000), "fail rdma-errors");
    assert_eq!(after_a_boot(4000, "symbol_error", 20_000), "warn rdma-errors");
}

fn a_card_that_dies_in_two_steps_is_missed() {
    let (node, nic) = (Watched::new(1), server::rail(0).nic);
    node.tree.remove(&format!("sys/bus/pci/devices/{nic}/infiniband"));
    node.tree.remove("sys/class/infiniband/mlx5_0");
    node.wait(HOUR);
    node.run("check");
    node.tree.remove("sys/class/net/ens0");
    node.tree.remove(&format!("sys/bus/pci/devices/{nic}"));
    node.tree.value("proc/sys/kernel/random/boot_id", "another");
    node.run("check --brief").exits(2).prints("fail device-count");
}

fn only_a_run_with_its_profile_ends_an_episode() {
    let node = Watched::new(2);
    node.is_with(&profile(&node.tree, "gpus = 3"), "fail device-count");
    node.is("fail device-count");
    node.run("health").prints("with the profile site.toml");
    node.is_with(&profile(&node.tree, "gpus = 2"), "");
    node.is("");
}

fn a_rule_that_the_profile_drops_ends_its_episodes() {
    let node = Watched::new(2);
    for (rule, problem) in [
        ("expect = [{ kind = 'netdev', key = 'mtu', value = 4000 }]", "fail expect"),
        ("rate = 200", "fail port-state"),
        ("mtu = 4000", "mtu"),
        ("firmware = '1.0'", "firmware"),
        ("fabric-nics = 3", "fail device-count"),
        ("purposes = { mlx5_9 = 'compute' }", "fail device-count"),
        ("purposes = { '0000:99:00.0' = 'compute' }", "fail device-count"),
    ] {
        assert!(
            node.problems(&format!("check {}", profile(&node.tree, rule))).contains(problem),
            "{rule}"
        );
        node.is_with(&profile(&node.tree, "version = 1"), "");
    }
}

fn what_the_user_leaves_out_does_not_count_and_does_not_end() {
    let (node, gpu) = (Watched::new(2), server::rail(0).gpu);
    node.log_xid_79(0);
    node.is("fail kernel-log");
    node.wrap_log();
    for text in [format!("ignore = ['{gpu}']"), "severity = { kernel-log = 'skip' }".into()] {
        node.is_with(&profile(&node.tree, &text), "");
    }
    node.is_with(&profile(&node.tree, "severity = { kernel-log = 'warn' }"), "warn kernel-log");
    node.is_with("--skip kernel-log", "");
    node.is_with(&format!("--exclude {gpu}"), "");
    node.is("fail kernel-log");
}

fn a_warning_keeps_a_node_out_only_if_it_has_failed() {
    let node = Watched::new(2);
    node.tree.value("proc/sys/kernel/numa_balancing", 1);
    node.run("check --brief").exits(1);
    node.run("check --brief --skip-warnings").exits(0).prints("ok");
    node.set_width(0, "junk");
    node.run("check --brief --skip-warnings").exits(3).prints("unknown pcie-link");
    node.set_width(0, "16");
    node.set_count(0, "link_downed", 4);
    node.tree.value("sys/class/net/ens0/carrier", 0);
    node.run("check --brief --skip-warnings").exits(2);
    node.tree.value("sys/class/net/ens0/carrier", 1);
    node.run("check --brief --skip-warnings").exits(1).prints("warn rdma-errors");
}

fn a_plugins_check_is_remembered_with_no_work_of_its_own() {
    let (node, plugins) = (Watched::new(1), rig::Tree::default());
    let flags = format!("--plugin-dir {}", plugins.root().display());
    let install = |body: &str| {
        let report =
            Report { manifest: &checks(&["own"]), imports: &[FINDING], body, ..Report::default() };
        plugins.bytes("demo.wasm", report.build());
    };
    let saying = |status| finding("own", status, Some(&server::rail(0).gpu), "STRING");
    install(&saying("fail"));
    node.is_with(&flags, "fail own");
    install("unreachable");
    node.is_with(&flags, "unknown own, fail own");
    node.is("");
    for (status, problems) in
        [("ok", ""), ("fail", "fail own"), ("ok", ""), ("fail", "fail recurring, fail own")]
    {
        install(&saying(status));
        node.is_with(&flags, problems);
    }
}

fn health_writes_nothing() {
    let node = Watched::unseen(1);
    node.set_width(0, "8");
    node.run("health").exits(2);
    assert_eq!(node.state.root().read_dir().unwrap().count(), 0);
    node.run("check").exits(2);
    let stored = std::fs::read(node.file()).unwrap();
    node.set_width(0, "16");
    node.run("health").exits(0);
    assert!(std::fs::read(node.file()).unwrap() == stored);
}

fn a_check_has_one_deadline_and_running_out_of_it_fails_nothing() {
    let check = |flags: &str| {
        let state = rig::Tree::default();
        let arguments = format!(
            "check --only sources --format json {flags} --state-dir {}",
            state.root().display()
        );
        let found =
            crate::sources::faults::with_fault("hang", &arguments).outcome().json()["findings"]
                .take();
        ["status", "code"].map(|key| found[0][key].as_str().unwrap()).join(" ")
    };
    assert_eq!(check("--timeout 60 --deadline 4"), "unknown overdue");
    assert_eq!(check("--timeout 2 --deadline 60"), "fail timed-out");
}
