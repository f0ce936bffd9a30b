//! The rules for NVIDIA's GPUs: each fault is pinned on its GPU, and what only looks like one is left alone.

use rig::{
    machines::{self, CX7_INFINIBAND, H100},
    nvidia::{DRIVER, NvidiaNode, TO_GPU},
};

use crate::support::{
    Run, need,
    nvidia::{NOT_SIMULATED, alarms, data, run, snapshot},
    probe_host_in,
    verdicts::{Alarms, profile},
};

crate::cases![
    each_fault_is_pinned_on_its_gpu_with_the_next_step,
    what_only_looks_like_a_fault_is_none,
    a_mismatch_fails_unless_only_this_process_has_the_wrong_library,
    persistence_mode_counts_only_if_the_profile_asks,
    links_are_compared_with_like_gpus,
    pcie_cards_need_no_bridge_and_may_use_only_some_links,
    links_and_the_fabric_get_time_after_a_boot,
    gpus_that_were_not_checked_are_one_unknown_finding,
    a_contained_error_only_warns_unless_it_needs_a_reset,
    a_translating_iommu_warns_only_between_pcie_peers,
    each_gpu_of_a_board_has_its_own_vbios,
    link_errors_count_only_since_a_snapshot,
    a_grace_gpu_is_judged_by_c2c_and_needs_no_service,
    a_guest_is_not_blamed_for_its_hosts_slots,
    peer_memory_is_missed_only_without_dma_buf,
    another_vbios_warns,
    an_ignored_gpu_is_left_alone,
];

type Values = &'static [(&'static str, &'static str)];

fn with(values: Values) -> NvidiaNode {
    let mut node = NvidiaNode::hgx_h100();
    values.iter().for_each(|(key, value)| node.set(3, key, value));
    node
}

fn each_fault_is_pinned_on_its_gpu_with_the_next_step() {
    let (reset, give_back) = ("nvidia-smi -r", "field diagnostics");
    let faults: &[(Values, &str, &str)] = &[
        (&[("volatile.dram_uncorrectable", "2")], "fail gpu-memory", reset),
        (&[("volatile.sram_uncorrectable", "1")], "fail gpu-memory", "1 uncorrectable"),
        (
            &[("remapped", "0 1 1 1"), ("volatile.dram_uncorrectable", "2")],
            "fail gpu-memory",
            give_back,
        ),
        (&[("unrepairable", "1")], "fail gpu-memory", give_back),
        (&[("sram_threshold", "1")], "fail gpu-memory", give_back),
        (&[("retired_single", "60"), ("retired_double", "3")], "fail gpu-memory", give_back),
        (&[("remapped", "0 1 1 0")], "warn gpu-memory", reset),
        (&[("remapped", "0 512 0 0")], "warn gpu-memory", "512 rows"),
        (&[("retirement_pending", "1")], "warn gpu-memory", reset),
        (&[("repairs", "1 0")], "warn gpu-memory", reset),
        (&[("volatile.dram_correctable", "20000001")], "warn gpu-memory", "corrected"),
        (&[("volatile.sram_correctable", "10001")], "warn gpu-memory", "SRAM"),
        (&[("handle", "!15")], "fail gpu-state", "reboot"),
        (&[("handle", "!999")], "fail gpu-state", "it is broken"),
        (&[("memory", "!15")], "fail gpu-state", "it is lost"),
        (&[("temperature", "!16")], "fail gpu-state", reset),
        (&[("GET_GPU_RECOVERY_ACTION.0", "1")], "fail gpu-state", reset),
        (&[("GET_GPU_RECOVERY_ACTION.0", "2")], "fail gpu-state", "reboot"),
        (&[("GET_GPU_RECOVERY_ACTION.0", "3")], "warn gpu-state", "drain peers"),
        (&[("GET_GPU_RECOVERY_ACTION.0", "4")], "fail gpu-state", reset),
        (&[("GET_GPU_RECOVERY_ACTION.0", "99")], "warn gpu-state", "nvidia-smi -q"),
        (&[("GET_GPU_RECOVERY_ACTION.0", "!2"), ("RESET_STATUS.0", "1")], "fail gpu-state", reset),
        (&[("inforom_check", "!14")], "warn gpu-state", "InfoROM"),
        (&[("NVLINK_GET_STATE.5", "0")], "fail gpu-links", "down: link 5"),
        (&[("NVLINK_GET_STATE.5", "3")], "fail gpu-links", "17 NVLinks"),
        (
            &[("NVLINK_GET_STATE.5", "!2"), ("link_is_active.5", "0")],
            "fail gpu-links",
            "down: link 5",
        ),
        (
            &[("fabric", "1 0 0 00000000000000000000000000000000")],
            "fail gpu-fabric",
            "nvidia-fabricmanager",
        ),
        (
            &[("fabric", "2 0 0 00000000000000000000000000000000")],
            "fail gpu-fabric",
            "long after the driver started",
        ),
        (&[("fabric", "0 0 0 00000000000000000000000000000000")], "fail gpu-fabric", "no fabric"),
        (
            &[("temperature", "!999"), ("power", "!999"), ("event_reasons", "!999")],
            "fail gpu-state",
            "every reading is an error",
        ),
        (&[("fabric", "3 10 0 00000000000000000000000000000000")], "fail gpu-fabric", "timed out"),
        (
            &[("fabric", "3 0 0 00000000000000000000000000000000 0x9a")],
            "fail gpu-fabric",
            "unhealthy route",
        ),
        (
            &[("fabric", "3 0 0 00000000000000000000000000000000 0x4aa")],
            "fail gpu-fabric",
            "wrong configuration",
        ),
        (
            &[("fabric", "3 0 0 00000000000000000000000000000000 0x1a9")],
            "warn gpu-fabric",
            "degraded bandwidth",
        ),
        (&[("event_reasons", "0x8")], "warn gpu-slowdown", "hardware slowdown"),
        (&[("event_reasons", "0x20")], "warn gpu-slowdown", "fans"),
        (&[("event_reasons", "0x48"), ("margin", "-3")], "warn gpu-slowdown", "3 C above"),
        (&[("event_reasons", "0x88")], "warn gpu-slowdown", "power supplies"),
        (
            &[("margin", "!13"), ("limit.gpu", "85"), ("temperature", "86")],
            "warn gpu-slowdown",
            "86 C",
        ),
        (&[("limit.memory", "95"), ("MEMORY_TEMP.0", "96")], "warn gpu-slowdown", "its memory"),
        (&[("width", "8")], "fail pcie-link", "x8"),
    ];
    let healthy = NvidiaNode::hgx_h100();
    for (values, expected, words) in faults {
        let node = with(values);
        alarms(&node, "").are(expected, words).are_all_about(&node.addresses[3]);
        // A ledger must let the GPU back once it is well.
        let state = rig::Tree::default();
        let check =
            format!("check --brief --skip {NOT_SIMULATED} --state-dir {}", state.root().display());
        run(&node, &check).prints(expected);
        run(&healthy, &check).exits(0);
    }
}

fn what_only_looks_like_a_fault_is_none() {
    let lookalikes: &[Values] = &[
        &[],
        // Repaired, and ordinary wear.
        &[("aggregate.dram_uncorrectable", "12"), ("remapped", "3 12 0 0")],
        &[("volatile.dram_correctable", "5000"), ("volatile.sram_correctable", "20")],
        &[("aggregate.sram_uncorrectable", "6")],
        &[("retired_single", "20"), ("retired_double", "2"), ("retirement_pending", "0")],
        // What a driver or a card does not have.
        &[
            ("sram_threshold", "!3"),
            ("inforom_check", "!3"),
            ("GET_GPU_RECOVERY_ACTION.0", "!2"),
            ("repairs", "!13"),
        ],
        &[("fabric", "3 0 0 00000000000000000000000000000000 0x1aa")],
        // Idle, application clocks and the power cap.
        &[("event_reasons", "0x7"), ("generation", "1")],
        // Hot, and within its own limits. A margin is no temperature.
        &[("temperature", "88"), ("margin", "0"), ("limit.gpu", "87")],
        &[("temperature", "84"), ("margin", "!13"), ("limit.gpu", "0"), ("limit.memory", "-2")],
        &[("NVLINK_GET_STATE.5", "2"), ("link_is_active.5", "0")],
        &[
            ("NVLINK_ERROR_DL_REPLAY.0", "900"),
            ("NVLINK_ERROR_DL_RECOVERY.0", "3"),
            ("NVLINK_ERROR_DL_CRC.0", "7000"),
        ],
        &[("persistence", "0")],
    ];
    for values in lookalikes {
        alarms(&with(values), "").none();
    }
    let mut node = NvidiaNode::hgx_h100();
    crate::sources::nvml::split(&mut node, 3);
    alarms(&node, "").none();
    // Under MIG, some drivers keep the links and show them as down.
    node.links(3, 18, []);
    alarms(&node, "").none();

    // The two ways in which a driver says that a model has no fabric.
    for fabric in
        ["0 0 0 00000000000000000000000000000000", "3 3 0 00000000000000000000000000000000"]
    {
        let mut node = NvidiaNode::hgx_h100();
        node.set_all("fabric", fabric);
        alarms(&node, "").none();
    }
}

fn a_mismatch_fails_unless_only_this_process_has_the_wrong_library() {
    let mut node = NvidiaNode::hgx_h100();
    node.set("system", "init", "!18");
    node.set("system", "library", "12.550.54.15");
    assert_eq!(alarms(&node, "").are("fail gpu-driver", "reboot").addresses().len(), 8);
    node.machine.tree.bytes(&format!("lib/libnvidia-ml.so.{DRIVER}"), "");
    alarms(&node, "").are("unknown gpu-memory", "is a copy");
    run(&node, "run gpu-report").says("is a copy for driver 550.54.15");

    node.set("system", "init", "!4");
    alarms(&node, "").are("unknown gpu-memory", "no permission");
    node.set("system", "init", "!999");
    alarms(&node, "").are("warn gpu-driver", "unknown error");
}

fn persistence_mode_counts_only_if_the_profile_asks() {
    let mut node = NvidiaNode::hgx_h100();
    let written =
        run(&node, "run health --write-profile").exits(0).prints("persistence-mode = true").stdout;
    let flag = profile(&node.machine.tree, &written);
    // No daemon runs here: the mode can be on without it.
    alarms(&node, &flag).none();
    node.set(3, "persistence", 0);
    alarms(&node, &flag)
        .are("fail gpu-driver", "nvidia-smi -pm 1")
        .are_all_about(&node.addresses[3]);
    assert!(!run(&node, "run health --write-profile").stdout.contains("persistence"));
}

fn links_are_compared_with_like_gpus() {
    let mut node = NvidiaNode::hgx_h100();
    (0..8).for_each(|gpu| (0..4).for_each(|link| node.link_state(gpu, link, 0)));
    alarms(&node, "").are(&["warn gpu-links"; 8].join(", "), "SXid");
    (0..8).for_each(|gpu| node.links(gpu, 18, []));
    alarms(&node, "").are(&["fail gpu-links"; 8].join(", "), "no NVLink is up");

    // One GPU of a baseboard, in a virtual machine.
    let mut node = NvidiaNode::of(machines::with_switches(H100, CX7_INFINIBAND, 1));
    node.links(0, 18, []);
    alarms(&node, "").none();
}

/// Two pairs of H100 PCIe, whose bridges use 12 of 18 links, and a fifth card with none.
fn pcie_cards_need_no_bridge_and_may_use_only_some_links() {
    let mut node = NvidiaNode::of(machines::with_switches(H100, CX7_INFINIBAND, 5));
    for gpu in 0..5 {
        node.set(gpu, "name", "NVIDIA H100 PCIe");
        node.unset(gpu, "fabric");
        node.links(gpu, 18, []);
    }
    alarms(&node, "").none();
    (0..4).for_each(|gpu| node.links(gpu, 18, vec![(TO_GPU, node.addresses[gpu ^ 1].clone()); 12]));
    alarms(&node, "").none();
    let row = &data(&node, "topology")["matrix"][0];
    assert_eq!([&row["GPU1"], &row["GPU2"], &row["GPU4"]], ["NV12", "NODE", "SYS"]);

    [2, 3].into_iter().for_each(|gpu| node.link_state(gpu, 7, 0));
    let found =
        alarms(&node, "").are("fail gpu-links, fail gpu-links", "12 up, as identical GPUs have");
    assert_eq!(found.addresses(), [&*node.addresses[2], &*node.addresses[3]].into());
}

fn links_and_the_fabric_get_time_after_a_boot() {
    let node =
        with(&[("NVLINK_GET_STATE.5", "0"), ("fabric", "1 0 0 00000000000000000000000000000000")]);
    alarms(&node, "").are("fail gpu-links, fail gpu-fabric", "");
    node.machine.tree.value("proc/uptime", "45.10 90.00");
    alarms(&node, "").are("unknown gpu-links, warn gpu-fabric", "training");
    let node =
        with(&[("NVLINK_GET_STATE.5", "0"), ("fabric", "2 0 0 00000000000000000000000000000000")]);
    alarms(&node, "").are("fail gpu-links, fail gpu-fabric", "");
    // A day after the boot, the driver was loaded 5 minutes ago, and then 11.
    let banner = "NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  580.65.06";
    node.machine.tree.value("dev/kmsg", format!("4,1,86100000000,-;{banner}"));
    alarms(&node, "").are("unknown gpu-links, warn gpu-fabric", "training");
    node.machine.tree.value("dev/kmsg", format!("4,1,85740000000,-;{banner}"));
    alarms(&node, "").are("fail gpu-links, fail gpu-fabric", "");
}

fn gpus_that_were_not_checked_are_one_unknown_finding() {
    let mut node = with(&[("volatile.dram_uncorrectable", "2")]);
    let lost = "not checked: firmware, gpu-memory, gpu-state, gpu-links, gpu-fabric, gpu-slowdown";
    let arguments = format!("run health --format json --skip {NOT_SIMULATED}");
    let without_nvml = probe_host_in(&need(node.without_library()), &arguments).outcome().exits(3);
    Alarms::of(&without_nvml).are("unknown gpu-memory", lost);
    let excluded = alarms(&node, &format!("--exclude {}", node.addresses[0]));
    assert!(
        excluded.are("unknown gpu-memory", lost).0[0]["advice"].to_string().contains("`ignore`")
    );

    // With no GPU that answers, the trouble may be the library's.
    node.set(3, "volatile.dram_uncorrectable", 0);
    ["temperature", "power", "event_reasons"].iter().for_each(|key| node.set_all(key, "!999"));
    alarms(&node, "").are("unknown gpu-memory", "every reading is an error");
}

fn a_contained_error_only_warns_unless_it_needs_a_reset() {
    let node = with(&[("volatile.dram_uncorrectable", "1")]);
    let after = |resets: &str| {
        let start = format!("NVRM: Xid (PCI:{})", &node.addresses[3][..10]);
        let text = format!("{start}: 94, pid=7194, name=job, Contained: SM (0x1). {resets}");
        node.machine.tree.value("dev/kmsg", format!("4,1,9000000,-;{text}"));
        alarms(&node, "--only gpu-memory")
    };
    after("RST: No, D-RST: No").are("warn gpu-memory", "contained");
    after("RST: Yes, D-RST: No").are("fail gpu-memory", "1 uncorrectable ECC error ");
}

fn a_translating_iommu_warns_only_between_pcie_peers() {
    let mut node = NvidiaNode::of(machines::with_switches(H100, CX7_INFINIBAND, 2));
    for gpu in 0..2 {
        node.set(gpu, "name", "NVIDIA H100 PCIe");
        node.unset(gpu, "fabric");
        node.links(gpu, 18, []);
    }
    let with_domains = |node: &NvidiaNode, domain_type: &str| {
        let tree = &node.machine.tree;
        tree.value("sys/kernel/iommu_groups/7/type", domain_type);
        for link in node.machine.gpus.iter().map(|it| format!("{}/iommu_group", it.folder)) {
            (!tree.path(&link).exists()).then(|| tree.link(&link, "sys/kernel/iommu_groups/7"));
        }
        alarms(node, "")
    };
    with_domains(&node, "identity").none();
    with_domains(&node, "DMA-FQ").are("warn iommu", "iommu=pt");
    with_domains(&NvidiaNode::hgx_h100(), "DMA-FQ").none();

    (0..2).for_each(|gpu| node.links(gpu, 18, vec![(TO_GPU, node.addresses[gpu ^ 1].clone()); 12]));
    with_domains(&node, "DMA").none();
    // Linux before 5.11 does not say how a group is treated, which matters only between PCIe peers.
    node.machine.tree.remove("sys/kernel/iommu_groups/7/type");
    node.machine.tree.value("proc/cmdline", "intel_iommu=on");
    let on_an_old_kernel = |node: &NvidiaNode| {
        let wrapper = need(node.wrapper())
            .with_file(&node.machine.tree.path("proc/cmdline"), "/proc/cmdline");
        probe_host_in(&wrapper, "health --only iommu").outcome()
    };
    on_an_old_kernel(&node).exits(0);
    (0..2).for_each(|gpu| node.links(gpu, 18, []));
    on_an_old_kernel(&node).exits(3);
    node.machine.tree.value("proc/cpuinfo", "flags\t\t: fpu hypervisor");
    with_domains(&node, "DMA").none();
}

/// As on a Tesla M60 or a K80, whose two GPUs share a serial.
fn each_gpu_of_a_board_has_its_own_vbios() {
    let mut node = NvidiaNode::of(machines::with_switches(H100, CX7_INFINIBAND, 6));
    for gpu in 0..6 {
        node.set(gpu, "serial", 320_000_000_000 + gpu / 2);
        node.set(gpu, "vbios", ["84.04.9F.00.13", "84.04.9F.00.14"][gpu % 2]);
    }
    alarms(&node, "--only firmware").none();
    node.set(3, "vbios", "84.04.85.00.04");
    alarms(&node, "--only firmware").are("warn firmware", &node.addresses[3]);
}

fn link_errors_count_only_since_a_snapshot() {
    let mut node = with(&[
        ("NVLINK_ERROR_DL_REPLAY.4", "900"),
        ("NVLINK_ERROR_DL_CRC.4", "10"),
        ("NVLINK_ERROR_DL_RECOVERY.9", "!3"),
        ("NVLINK_COUNT_LINK_RECOVERY_EVENTS.9", "1"),
    ]);
    let since = format!("--since {}", snapshot(&node, "earlier.json", ""));
    alarms(&node, &since).none();
    for (key, before, after, expected, words) in [
        ("NVLINK_ERROR_DL_CRC.4", 10, 11, "warn gpu-links", "link 4"),
        ("NVLINK_ERROR_DL_CRC.4", 10, 70_000, "fail gpu-links", "receive_errors rose"),
        ("NVLINK_ERROR_DL_REPLAY.4", 900, 901, "fail gpu-links", "replays rose by 1"),
        ("NVLINK_COUNT_LINK_RECOVERY_EVENTS.9", 1, 2, "fail gpu-links", "link 9"),
        ("replays", 67, 167, "warn pcie-errors", "link_replays rose by 100"),
    ] {
        node.set(3, key, after);
        alarms(&node, &since).are(expected, words).are_all_about(&node.addresses[3]);
        node.set(3, key, before);
    }
}

/// Neither Fabric Manager nor IMEX runs here.
fn a_grace_gpu_is_judged_by_c2c_and_needs_no_service() {
    let mut node = NvidiaNode::of(machines::with_switches(H100, CX7_INFINIBAND, 2));
    for (key, value) in [
        ("c2c", 1),
        ("C2C_LINK_COUNT.0", 2),
        ("C2C_LINK_GET_STATUS.0", 1),
        ("C2C_LINK_GET_STATUS.1", 1),
        ("width", 1),
    ] {
        node.set_all(key, value);
    }
    node.machine.gpu_slots.iter().for_each(|slot| node.machine.train(slot, (16.0, 1)));
    alarms(&node, "").none();
    node.set(1, "C2C_LINK_GET_STATUS.1", 0);
    node.set(1, "fabric", "1 0 0 00000000000000000000000000000000");
    let found = alarms(&node, "").are("fail gpu-links, fail gpu-fabric", "links to the CPU");
    assert!(found.0[1]["advice"].as_str().unwrap().contains("switch trays"));
    found.are_all_about(&node.addresses[1]);
}

fn a_guest_is_not_blamed_for_its_hosts_slots() {
    let mut node = NvidiaNode::of(machines::with_switches(H100, CX7_INFINIBAND, 2));
    node.set_all("width", 8);
    node.machine.gpu_slots.iter().for_each(|slot| node.machine.train(slot, (32.0, 8)));
    alarms(&node, "").are("fail pcie-link, fail pcie-link", "x8");
    node.set_all("virtualization", 1);
    alarms(&node, "").none();
    node.machine.gpu_slots.iter().for_each(|slot| node.machine.train(slot, (32.0, 16)));
    node.set(0, "width", 16);
    alarms(&node, "")
        .are("warn pcie-link", "as identical GPUs have")
        .are_all_about(&node.addresses[1]);
}

fn peer_memory_is_missed_only_without_dma_buf() {
    let node = NvidiaNode::hgx_h100();
    let tree = &node.machine.tree;
    let check =
        |flags| crate::support::report_on(tree, &format!("health --only gpu-driver {flags}"));
    check("--fail-on warn").exits(0);
    tree.value("proc/sys/kernel/osrelease", "5.4.0-150-generic");
    check("").exits(1).prints("modprobe nvidia_peermem");
    tree.value("proc/sys/kernel/osrelease", "6.8.0");
    tree.value(
        "proc/driver/nvidia/version",
        format!("NVRM version: NVIDIA UNIX x86_64 Kernel Module  {DRIVER}  Sun Jul 27"),
    );
    check("").exits(1);
    tree.value("sys/module/nvidia_peermem/version", DRIVER);
    check("--fail-on warn").exits(0);
}

fn another_vbios_warns() {
    let node = with(&[("vbios", "96.00.61.00.01")]);
    alarms(&node, "").are("warn firmware", "96.00.74.00.0D").are_all_about(&node.addresses[3]);
}

fn an_ignored_gpu_is_left_alone() {
    for values in [&[("volatile.dram_uncorrectable", "2")], &[("handle", "!15")]] {
        let node = with(values);
        alarms(&node, &profile(&node.machine.tree, &format!("ignore = [{:?}]", node.addresses[3])))
            .none();
    }
}
