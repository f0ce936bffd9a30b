//! Each rule of `health`: a planted fault, its healthy twin, missing data, and the known false alarms.

use std::fs;

use rig::{
    Tree, gpus, lspci,
    namespace::{self, Wrapper},
    nics,
    pcie::{self, Function},
    server::{self, rail},
};

use crate::support::{
    Outcome, Run, capture, need, probe_host, probe_host_in, read, report_on, rocm::Rocm,
};

crate::cases![
    device_count,
    pcie_link,
    pcie_slot,
    a_real_h100_server_raises_no_alarm_until_a_link_is_narrowed,
    pcie_errors,
    acs,
    iommu,
    numa_balancing,
    locked_memory,
    port_state,
    spare_ports_are_no_alarm,
    cards_without_rdma_are_judged_by_their_interfaces,
    a_real_infiniband_node_warns_only_of_its_full_counters,
    mtu,
    roce_gid,
    firmware,
    affinity,
    rdma_errors,
    gpu_memory,
    layers,
    fabric_provider,
    sources,
];

/// The findings have these statuses, and the first these words.
#[track_caller]
pub fn assert_finds(outcome: Outcome, statuses: &str, words: &str) {
    let findings = outcome.json()["findings"].take();
    let found = findings.as_array().unwrap().iter().map(|it| it["status"].as_str().unwrap());
    assert_eq!(Vec::from_iter(found).join(" "), statuses, "{findings:#}");
    assert!(findings[0].to_string().contains(words), "{words:?} is not in {findings:#}");
}

/// One check, with any flags after its name.
#[derive(Clone, Copy)]
struct Check<'a>(&'a str);

impl Check<'_> {
    fn arguments(self) -> String {
        format!("health --format json --only {}", self.0)
    }

    #[track_caller]
    fn on(self, tree: &Tree, statuses: &str, words: &str) {
        assert_finds(report_on(tree, &self.arguments()), statuses, words);
    }

    /// On a live server with four rails, after a change. There a file that is not there is no gap in a copy.
    #[track_caller]
    fn live_after(self, change: impl FnOnce(&Tree), statuses: &str, words: &str) {
        let tree = server::with_rails(4);
        change(&tree);
        self.live(&with_sysfs(&tree), statuses, words);
    }

    /// On a healthy server with four rails, after a change.
    #[track_caller]
    fn after(self, change: impl FnOnce(&Tree), statuses: &str, words: &str) {
        let tree = server::with_rails(4);
        change(&tree);
        self.on(&tree, statuses, words);
    }

    #[track_caller]
    fn live(self, node: &Wrapper, statuses: &str, words: &str) {
        assert_finds(
            probe_host_in(node, &format!("run {}", self.arguments())).outcome(),
            statuses,
            words,
        );
    }
}

fn port(tree: &Tree, index: u8, file: &str, value: &str) {
    tree.value(&format!("sys/class/infiniband/mlx5_{index}/ports/1/{file}"), value);
}

fn take_down(tree: &Tree, index: u8) {
    for (file, value) in
        [("state", "1: DOWN"), ("phys_state", "2: Polling"), ("rate", "10 Gb/sec (4X SDR)")]
    {
        port(tree, index, file, value);
    }
}

fn in_a_virtual_machine(tree: &Tree) {
    tree.value("proc/cpuinfo", "flags\t\t: fpu hypervisor");
}

fn without_root(tree: &Tree, address: &str) {
    let file = format!("sys/bus/pci/devices/{address}/config");
    tree.bytes(&file, &fs::read(tree.path(&file)).unwrap()[..64]);
}

/// A narrow onboard NIC that offers RDMA as `mlx5_9`, with the interface `ens9`.
fn add_management_nic(tree: &Tree) {
    let function = Function {
        address: "0000:01:00.0".into(),
        ids: [0x15b3, 0x101f],
        class: nics::ETHERNET_CLASS,
        port_type: Some(pcie::ENDPOINT),
        link: Some([(16.0, 8), (8.0, 2)]),
        ..Function::default()
    };
    server::roce_nic(tree, &function.add_to(tree, "sys/devices/pci0000:00"), 9);
    port(tree, 9, "rate", "25 Gb/sec (1X EDR)");
    tree.value("sys/class/net/ens9/mtu", 1500);
}

/// With the tree's processor too, since the tests may run in a virtual machine.
fn with_sysfs(tree: &Tree) -> Wrapper {
    need(namespace::with_sysfs(&tree.path("sys")))
        .with_file(&tree.path("proc/cpuinfo"), "/proc/cpuinfo")
}

fn device_count() {
    let scratch = Tree::default();
    let flags =
        |text| format!("device-count --profile {}", scratch.bytes("profile", text).display());
    Check("device-count").after(|_| (), "skip", "neither a profile");
    Check(&flags("gpus = 4\nfabric-nics = 4")).after(|_| (), "ok", "4 GPUs");
    Check(&flags("gpus = 8")).after(|_| (), "fail", r#""observed":"4""#);
    Check(&flags("gpus = 4")).after(
        |tree| tree.value("sys/bus/pci/devices", ""),
        "unknown",
        "cannot list",
    );

    // A folder that cannot be reached is not an empty one.
    Check(&flags("gpus = 4")).after(
        |tree| {
            tree.remove("sys/bus/pci");
            tree.value("sys/bus/pci", "");
        },
        "unknown",
        "cannot list",
    );
    let garbled = |tree: &Tree| tree.pci_value(&rail(1).gpu, "class", "junk");
    Check(&flags("gpus = 4")).after(garbled, "unknown", "3 of 4");
    Check(&flags("gpus = 5")).after(garbled, "fail", "");
    Check(&flags("fabric-nics = 4\nignore = ['mlx5_3']")).after(|_| (), "ok", "");
    Check(&(flags("fabric-nics = 4") + " --exclude mlx5_3")).after(|_| (), "unknown", "--exclude");
    let tree = server::with_rails(2);
    let since =
        format!("device-count --since {}", tree.bytes("then", capture(&tree, "")).display());
    Check(&since).on(&tree, "ok", "");
    tree.remove(&format!("sys/bus/pci/devices/{}", rail(1).gpu));
    Check(&since).on(&tree, "fail", "H100");

    let tree = gpus::node(&[gpus::MI300X_IN_FOUR; 2]);
    tree.pci_function("sys/devices/pci0000:00", "0000:00:02.0", [0x1a03, 0x2000], 0x03_00_00, 0);
    let card = "sys/devices/pci0000:e0/0000:e1:00.0/0000:e2:00.0";
    let virtual_function = tree.pci_function(card, "0000:e3:02.0", [0x1002, 0x74b5], 0x12_00_00, 0);
    tree.link(&format!("{virtual_function}/physfn"), &format!("{card}/0000:e3:00.0"));
    Check(&flags("gpus = 2")).on(&tree, "ok", "2 GPUs");
}

fn pcie_link() {
    let (check, gpu) = (Check("pcie-link"), &rail(1).gpu);
    let both_ends = &format!("from {} to {gpu}", rail(1).gpu_port);
    check.after(|_| (), "ok", "32 GT/s x16");
    check.after(|tree| tree.pci_value(gpu, "current_link_width", 8), "fail", both_ends);
    check.after(|tree| tree.pci_value(gpu, "current_link_speed", "2.5 GT/s PCIe"), "ok", "idle");
    check.after(
        |tree| tree.pci_value(gpu, "current_link_speed", "16.0 GT/s PCIe"),
        "warn",
        "under load",
    );
    // One link serves a GPU and a NIC, and is one finding.
    check.after(
        |tree| tree.pci_value(&rail(2).switch, "current_link_width", 4),
        "fail",
        "NIC mlx5_2",
    );

    let gen4_card = |tree: &Tree| {
        for (address, file) in [
            (gpu, "max_link_speed"),
            (gpu, "current_link_speed"),
            (&rail(1).gpu_port, "current_link_speed"),
        ] {
            tree.pci_value(address, file, "16.0 GT/s PCIe");
        }
    };
    check.after(gen4_card, "ok", "");
    check.after(add_management_nic, "ok", "");
    for (file, nothing) in [
        ("current_link_speed", "Unknown"),
        ("current_link_width", "0"),
        ("current_link_width", "255"),
    ] {
        let forget = |tree: &Tree| {
            [gpu, &rail(1).gpu_port].iter().for_each(|it| tree.pci_value(it, file, nothing))
        };
        check.after(forget, "unknown", both_ends);
    }
}

fn pcie_slot() {
    let (check, slot) = (Check("pcie-slot"), &rail(0).gpu_port);
    let narrow = |tree: &Tree| {
        ["max_link_width", "current_link_width"].iter().for_each(|it| tree.pci_value(slot, it, 8))
    };
    check.after(|_| (), "ok", "");
    check.after(narrow, "warn", "it allows 32 GT/s x8");
    Check("pcie-link").after(narrow, "ok", "");
    check.after(|tree| tree.pci_value(slot, "max_link_speed", "Unknown"), "ok skip", "");
    check.after(|tree| tree.pci_value(slot, "max_link_speed", "junk"), "unknown", "garbled");
    let flat = nics::empty();
    flat.pci_function("sys/devices/pci0000:00", "0000:00:04.0", server::H100, 0x03_02_00, 0);
    check.on(&flat, "skip", "is in a slot");
}

fn a_real_h100_server_raises_no_alarm_until_a_link_is_narrowed() {
    let tree = need(lspci::h100_server(1));
    let check = Check("pcie-link,pcie-slot,pcie-errors,acs,affinity");
    check.on(&tree, "ok ok ok ok ok", "");
    tree.pci_value("0000:4c:00.0", "current_link_width", 8);
    check.on(&tree, "fail ok ok ok ok", "link from 0000:4a:01.0 to 0000:4c:00.0");
}

fn pcie_errors() {
    let (check, gpu) = (Check("pcie-errors"), &rail(0).gpu);
    let set = |tree: &Tree, at, bits: u32| tree.set_config(gpu, at, &bits.to_le_bytes());
    let count = |tree: &Tree, total| {
        tree.pci_value(
            &rail(0).root_port,
            "aer_dev_fatal",
            format!("DLP {total}\nTOTAL_ERR_FATAL {total}"),
        )
    };
    check.after(|_| (), "ok", "");
    check.after(|tree| set(tree, pcie::UNCORRECTABLE_STATUS, 1 << 18), "fail", "MalfTLP");
    check.after(|tree| count(tree, 2), "fail", "2 fatal errors");
    check.after(|tree| tree.set_config(gpu, 0, &[0xff; 4096]), "fail", "dropped off the bus");
    check.live_after(|tree| without_root(tree, gpu), "unknown", "run as root");
    check.after(|tree| without_root(tree, gpu), "ok skip", "");
    // Where the firmware handles errors, the kernel's count stays 0.
    let only_the_count = |tree: &Tree| {
        count(tree, 0);
        without_root(tree, &rail(0).root_port);
    };
    check.live_after(only_the_count, "unknown", "run as root");

    check.after(|tree| tree.set_config(gpu, pcie::DEVICE_CONTROL, &[0x0f]), "ok", "");
    let harmless = |tree: &Tree| {
        tree.set_config(gpu, pcie::DEVICE_STATUS, &[0b1001]);
        set(tree, pcie::CORRECTABLE_STATUS, 1 << 13);
        // One that is not fatal, and one that is masked.
        set(tree, pcie::UNCORRECTABLE_STATUS, 1 << 20 | 1 << 5);
        set(tree, pcie::UNCORRECTABLE_MASK, 1 << 5);
    };
    check.after(harmless, "ok", "");

    let tree = server::with_rails(1);
    count(&tree, 2);
    let since = format!("pcie-errors --since {}", tree.bytes("then", capture(&tree, "")).display());
    Check(&since).on(&tree, "ok", "");
    count(&tree, 3);
    Check(&since).on(&tree, "fail", "1 fatal error since the snapshot");
}

fn acs() {
    let check = Check("acs");
    let redirect =
        |tree: &Tree, bridge: &str| tree.set_config(bridge, pcie::ACS_CONTROL, &[0b1_1101]);
    check.after(|_| (), "ok", "");
    check.after(|tree| tree.set_config(&rail(0).gpu_port, pcie::ACS_CONTROL, &[1]), "ok", "");
    check.after(|tree| redirect(tree, &rail(0).nic_port), "fail", &rail(0).nic_port);
    check.after(|tree| redirect(tree, &rail(0).root_port), "warn", "ReqRedir and CmpltRedir");
    check.live_after(|tree| without_root(tree, &rail(0).gpu_port), "unknown", "only root");
    let virtual_machine = |tree: &Tree| {
        redirect(tree, &rail(0).gpu_port);
        in_a_virtual_machine(tree);
    };
    check.after(virtual_machine, "skip", "virtual machine");

    // With one rail, nothing is beyond the root port.
    let tree = server::with_rails(1);
    redirect(&tree, &rail(0).root_port);
    check.on(&tree, "ok", "");
}

fn iommu() {
    let case = |device_id: u16, group: Option<&str>, cmdline: Option<&str>, statuses, words| {
        let tree = gpus::node(&[gpus::Model { device_id, ..gpus::MI210 }]);
        cmdline.iter().for_each(|line| tree.value("proc/cmdline", line));
        if let Some(domain_type) = group {
            tree.link(
                "sys/devices/pci0000:e0/0000:e1:00.0/0000:e2:00.0/0000:e3:00.0/iommu_group",
                "sys/kernel/iommu_groups/7",
            );
            (!domain_type.is_empty())
                .then(|| tree.value("sys/kernel/iommu_groups/7/type", domain_type));
        }
        Check("iommu").on(&tree, statuses, words);
    };
    let (mi300x, mi300a) = (0x74a1, 0x74a0);
    case(mi300x, Some("DMA-FQ"), Some("quiet"), "fail", "iommu=pt");
    case(mi300x, Some("identity"), Some("quiet"), "ok", "passthrough");
    case(mi300x, Some(""), Some("iommu=pt"), "ok", "passthrough");
    case(mi300x, Some(""), Some("quiet"), "skip", "domain_type");
    case(mi300x, None, None, "skip", "");
    case(mi300a, None, Some("amd_iommu=off"), "ok", "off");
    case(mi300a, Some("identity"), Some("iommu=pt"), "warn", "amd_iommu=off");
    case(0x740f, Some("DMA"), Some("quiet"), "skip", "");
}

fn numa_balancing() {
    let (check, setting) = (Check("numa-balancing"), "proc/sys/kernel/numa_balancing");
    check.after(|_| (), "ok", "off");
    check.after(|tree| tree.value(setting, 1), "warn", "sysctl");
    check.after(|tree| tree.remove("proc"), "skip", "/proc");
    check.after(|tree| tree.value(setting, "junk"), "unknown", "garbled");
    let no_gpu = nics::two_pensando_cards();
    no_gpu.value(setting, 1);
    check.on(&no_gpu, "skip", "no GPU");
}

fn locked_memory() {
    let (check, tree) = (Check("locked-memory"), server::with_rails(1));
    // With its own processes, so that no scheduler of this machine's is seen.
    let limited = |tree: &Tree, daemons: &str| {
        let script = r#"for name in $1; do
                cp /bin/sleep "$0/$name"
                prlimit --memlock=32768 "$0/$name" 60 &
                until [ "$(cat /proc/$!/comm)" = "$name" ]; do :; done
            done
            shift
            exec prlimit --memlock=65536 "$@""#;
        let mut node = with_sysfs(tree);
        node.0.extend("unshare --pid --fork --mount-proc sh -c".split(' ').map(Into::into));
        node.0.extend([script.into(), tree.root().into(), daemons.into()]);
        node
    };
    let in_a_job = |tree: &Tree| limited(tree, "slurmd").with_variable("SLURM_JOB_ID", "7");
    check.live(&in_a_job(&tree), "warn", "ulimit -l is 64");
    check.live(&limited(&tree, "slurmd"), "warn", "ulimit -l is 32");
    check.live(&limited(&tree, "kubelet containerd"), "warn", "the jobs of containerd");
    check.live(&limited(&tree, "containerd"), "skip", "no scheduler");
    check.live(&in_a_job(&server::with_rails(0)), "skip", "no fabric NIC");
    check.on(&tree, "skip", "");
    assert!(!read(rig::root().join("deploy/systemd/probe-host.service")).contains("MEMLOCK"));

    // Raising a limit takes a right that a container may lack, so this twin is replayed.
    let snapshot = probe_host_in(&in_a_job(&tree), "capture --output -").outcome().stdout;
    let unlimited = r#""locked_memory":{"absent":"unsupported","detail":"there is no limit"}"#;
    let file = tree.bytes("node.json", snapshot.replace(r#""locked_memory":65536"#, unlimited));
    assert_finds(
        probe_host(&format!("run {} --from", check.arguments())).arg(file).outcome(),
        "ok",
        "unlimited",
    );
}

fn port_state() {
    let check = Check("port-state");
    check.after(|_| (), "ok", "400 Gb/s");
    // Its placeholder rate is no second finding.
    check.after(|tree| take_down(tree, 2), "fail", "DOWN, Polling");
    check.after(|tree| (0..4).for_each(|it| take_down(tree, it)), "fail fail fail fail", "");
    check.after(|tree| port(tree, 2, "state", "2: INIT"), "warn", "subnet manager");
    check.after(
        |tree| port(tree, 2, "rate", "200 Gb/sec (2X NDR)"),
        "fail",
        "400 Gb/s, as identical ports",
    );
    check.after(|tree| port(tree, 2, "state", ""), "unknown", "is empty");
    check.after(add_management_nic, "ok", "");
    check.after(|tree| (0..3).for_each(|it| take_down(tree, it)), "fail fail fail", "");
    let all_down_with = |file: fn(u8) -> String, value| {
        move |tree: &Tree| {
            for index in 0..4 {
                take_down(tree, index);
                tree.value(&file(index), value);
            }
        }
    };
    let broadcom = all_down_with(|it| format!("sys/class/net/ens{it}/device/vendor"), "0x14e4");
    check.after(broadcom, "fail fail fail fail", "");
    check.after(
        all_down_with(|it| format!("sys/class/net/ens{it}/flags"), "0x1002"),
        "warn warn warn warn",
        "",
    );
    let half_a_bond = |tree: &Tree| {
        tree.link("sys/class/net/ens1/master", "sys/devices/virtual/net/bond0");
        tree.value("sys/class/net/ens1/carrier", 0);
    };
    check.after(half_a_bond, "warn", "ens1 in bond0");
    let one_slow_survivor = |tree: &Tree| {
        (0..3).for_each(|it| take_down(tree, it));
        port(tree, 3, "rate", "10 Gb/sec (1X QDR)");
    };
    check.after(one_slow_survivor, "fail fail fail", "DOWN");
    check.live_after(
        |tree| tree.value("sys/class/infiniband/mlx5_1/board_id", ""),
        "unknown",
        "board_id",
    );

    let efa = |tree: &Tree| (0..4).for_each(|it| port(tree, it, "link_layer", "Unknown"));
    Check("port-state,mtu,roce-gid").after(efa, "ok skip skip", "");
}

fn cards_without_rdma_are_judged_by_their_interfaces() {
    let (check, tree) = (Check("port-state"), server::with_rails(3));
    tree.remove("sys/class/infiniband");
    check.on(&tree, "ok", "a link");
    tree.value("sys/class/net/ens1/carrier", 0);
    check.on(&tree, "fail", "ens1");
    tree.remove("sys/class/net/ens1/carrier");
    check.live(&with_sysfs(&tree), "unknown", "carrier");
    tree.value("sys/class/net/ens1/flags", "0x1002");
    check.on(&tree, "warn", "set down");
    (0..3).for_each(|index| tree.value(&format!("sys/class/net/ens{index}/speed"), 10_000));
    check.on(&tree, "skip", "no fabric NIC");
}

fn spare_ports_are_no_alarm() {
    let second_ports = |tree: &Tree| {
        for index in 0..4 {
            tree.value(&format!("sys/class/infiniband/mlx5_{index}/ports/2/state"), "1: DOWN");
        }
    };
    Check("port-state").after(second_ports, "ok", "");
    let cabled_the_other_way = |tree: &Tree| {
        second_ports(tree);
        take_down(tree, 0);
        tree.value("sys/class/infiniband/mlx5_0/ports/2/state", "4: ACTIVE");
    };
    Check("port-state").after(cabled_the_other_way, "ok", "");
    let unused_card = |tree: &Tree| {
        take_down(tree, 3);
        tree.value("sys/class/infiniband/mlx5_3/board_id", "ANOTHER");
        tree.value("sys/class/net/ens3/flags", "0x1002");
    };
    Check("port-state").after(unused_card, "ok", "");
    let slow_cards_beside_a_fabric = |tree: &Tree| {
        (1..4).for_each(|it| tree.pci_value(&rail(it).nic, "device", "0x1015"));
        (1..4)
            .for_each(|it| tree.value(&format!("sys/class/infiniband/mlx5_{it}/board_id"), "SLOW"));
        port(tree, 1, "rate", "10 Gb/sec (1X QDR)");
        (2..4).for_each(|it| take_down(tree, it));
    };
    Check("port-state").after(slow_cards_beside_a_fabric, "ok", "400 Gb/s");

    let scratch = Tree::default();
    let flags = |text| format!("port-state --profile {}", scratch.bytes("profile", text).display());
    Check(&flags("active-ports = 3")).after(|tree| take_down(tree, 3), "ok", "");
    Check(&flags("ignore = ['mlx5_3']")).after(|tree| take_down(tree, 3), "ok", "");
    Check(&flags("active-ports = 4")).after(unused_card, "fail", "mlx5_3");
}

fn a_real_infiniband_node_warns_only_of_its_full_counters() {
    let capture = Tree::unpack(&need(rig::capture("gpud/sys-class-infiniband-h100.0.tar.gz")));
    let tree = nics::empty();
    fs::rename(capture.root(), tree.folder("sys/class/infiniband")).unwrap();
    Check("port-state,firmware").on(&tree, "ok ok", "");
    Check("rdma-errors").on(&tree, &["warn"; 9].join(" "), "stuck at its maximum");
}

fn mtu() {
    let (check, file) = (Check("mtu"), "sys/class/net/ens1/mtu");
    check.after(|_| (), "ok", "9000 (RoCE 4096)");
    check.after(|tree| tree.value(file, 1500), "fail", "1500 (RoCE 1024)");
    check.after(|tree| tree.value(file, 4200), "warn", "4200 (RoCE 4096)");
    check.live_after(|tree| tree.remove(file), "unknown", "ens1");
    check.after(|tree| tree.remove(file), "ok skip", "");
    let most_too_low =
        |tree: &Tree| (0..3).for_each(|it| tree.value(&format!("sys/class/net/ens{it}/mtu"), 1500));
    check.after(most_too_low, "warn warn warn", "set its MTU to 9000");
    check.after(add_management_nic, "ok", "");
    let ipoib = |tree: &Tree| {
        port(tree, 1, "link_layer", "InfiniBand");
        tree.value(file, 2044);
    };
    check.after(ipoib, "ok", "");
}

fn roce_gid() {
    let (check, unused) = (Check("roce-gid"), "0000:0000:0000:0000:0000:0000:0000:0000");
    check.after(|_| (), "ok", "index 3");
    check.after(|tree| port(tree, 1, "gids/3", unused), "fail", "mlx5_1 port 1");
    let no_lease = "0000:0000:0000:0000:0000:ffff:a9fe:0001";
    for check in [check, Check("roce-gid --redact")] {
        check.after(|tree| port(tree, 1, "gids/3", no_lease), "fail", "mlx5_1 port 1");
    }
    check.live_after(
        |tree| tree.remove("sys/class/infiniband/mlx5_1/ports/1/gid_attrs"),
        "unknown",
        "gid_type",
    );

    let tree = server::with_rails(2);
    port(&tree, 1, "gids/3", unused);
    port(&tree, 1, "gids/5", "fd00:0000:0000:0000:0000:0000:0000:0001");
    port(&tree, 1, "gid_attrs/types/5", "RoCE v2");
    check.on(&tree, "ok", "index 5");
    let with_index = |index| with_sysfs(&tree).with_variable("NCCL_IB_GID_INDEX", index);
    check.live(&with_index("3"), "fail", "NCCL_IB_GID_INDEX=3");
    check.live(&with_index("-1"), "ok", "");
}

fn firmware() {
    let (check, file) = (Check("firmware"), "sys/class/infiniband/mlx5_1/fw_ver");
    check.after(|_| (), "ok", "1.2.3-rdma");
    check.after(|tree| tree.value(file, "1.0"), "warn", "mlx5_1");
    check.after(|tree| tree.remove(file), "ok skip", "");
    check.after(|tree| tree.value(file, "1\0"), "unknown", "mlx5_1");
    let tie = |tree: &Tree| {
        for (index, version) in ["28.9", "28.9", "28.41", "28.41"].into_iter().enumerate() {
            tree.value(&format!("sys/class/infiniband/mlx5_{index}/fw_ver"), version);
        }
    };
    check.after(tie, "warn warn", r#""expected":"28.41""#);
    let another_board = |tree: &Tree| {
        tree.value(file, "1.0");
        tree.value("sys/class/infiniband/mlx5_1/board_id", "ANOTHER");
    };
    check.after(another_board, "ok", "");

    let tree = gpus::node(&[gpus::MI210; 3]);
    for (bus, version) in [("c3", "113-A"), ("d3", "113-B"), ("e3", "113-A")] {
        tree.pci_value(&format!("0000:{bus}:00.0"), "vbios_version", version);
    }
    check.on(&tree, "warn", "GPU 0000:d3:00.0");
}

fn affinity() {
    let check = Check("affinity");
    let without_far_nics = |tree: &Tree| {
        for index in [2, 3] {
            tree.remove(&format!("sys/bus/pci/devices/{}", rail(index).nic));
            [format!("net/ens{index}"), format!("infiniband/mlx5_{index}")]
                .iter()
                .for_each(|it| tree.remove(&format!("sys/class/{it}")));
        }
    };
    check.after(|_| (), "ok", "PIX");
    check.after(without_far_nics, "warn warn", "no fabric NIC on NUMA node 1");
    let no_numa_nodes = |tree: &Tree| {
        for address in (0..4).flat_map(|index| [rail(index).gpu, rail(index).nic]) {
            tree.pci_value(&address, "numa_node", -1);
            tree.pci_value(&address, "local_cpulist", "0-31");
        }
    };
    check.after(no_numa_nodes, "ok", "PIX");
    check.after(
        |tree| [no_numa_nodes as fn(&Tree), without_far_nics].iter().for_each(|it| it(tree)),
        "ok skip",
        "",
    );

    let flat = nics::empty();
    flat.pci_function("sys/devices/pci0000:00", "0000:00:04.0", server::H100, 0x03_02_00, 0);
    flat.pci_function("sys/devices/pci0000:00", "0000:00:05.0", server::CONNECTX_7, 0x02_07_00, 1);
    check.on(&flat, "skip", "flat");
}

fn rdma_errors() {
    let case = |counter: &str, [then, now]: [&str; 2], statuses, words| {
        let tree = server::with_rails(2);
        port(&tree, 1, &format!("counters/{counter}"), then);
        let earlier = tree.bytes("then.json", capture(&tree, ""));
        port(&tree, 1, &format!("counters/{counter}"), now);
        Check(&format!("rdma-errors --since {}", earlier.display())).on(&tree, statuses, words);
    };
    Check("rdma-errors").after(|_| (), "ok", "identical ports");
    Check("rdma-errors").on(&server::with_rails(1), "skip", "--since");
    case("link_downed", ["40", "40"], "ok", "");
    case("link_downed", ["3", "4"], "warn", "rose by 1");
    case("link_downed", ["3", "5"], "fail", "rose by 2");
    for counter in ["excessive_buffer_overrun_errors", "local_link_integrity_errors"] {
        case(counter, ["3", "4"], "fail", "rose by 1");
    }
    case("symbol_error", ["900", "1020"], "ok", "");
    case("symbol_error", ["900", "1021"], "fail", "at most 120 an hour");
    case("link_downed", ["40", "0"], "ok", "");
    case("link_downed", ["40", "1"], "unknown", "was reset");
    case("link_downed", ["255", "255"], "warn", "stuck at its maximum");
    case("link_downed", ["7", "garbled"], "unknown", "link_downed");
    case("link_downed", ["N/A (no PMA)", "7"], "unknown", "the snapshot lacks");

    // Both ends are snapshots, so the hours between them are known.
    let tree = server::with_rails(1);
    let at = |name: &str, time: &str| {
        let mut snapshot: serde_json::Value = serde_json::from_str(&capture(&tree, "")).unwrap();
        snapshot["time"] = time.into();
        tree.bytes(name, snapshot.to_string()).display().to_string()
    };
    let then = at("then", "2026-01-01T00:00:00Z");
    port(&tree, 0, "counters/symbol_error", "1003");
    for (time, status) in [("2026-01-01T08:00:00Z", "fail"), ("2026-01-01T09:00:00Z", "ok")] {
        let arguments = format!(
            "run {} --since {then} --from {}",
            Check("rdma-errors").arguments(),
            at("now", time)
        );
        assert_finds(probe_host(&arguments).outcome(), status, "");
    }
}

fn gpu_memory() {
    // The rig's second card has one uncorrectable error, and both have correctable ones.
    let (check, tree) = (Check("gpu-memory"), gpus::node(&[gpus::MI210; 2]));
    let node = need(namespace::with_gpus(&tree, need(namespace::with_amdsmi(&tree.path("sys")))));
    check.live(&node, "fail", "GPU 0000:d3:00.0");
    let earlier = tree.bytes("then", probe_host_in(&node, "capture --output -").outcome().stdout);
    Check(&format!("gpu-memory --since {}", earlier.display())).live(
        &node,
        "ok",
        "none since the snapshot",
    );
    tree.pci_value("0000:d3:00.0", "ras/umc_err_count", "ue: 0\nce: 9\nde: 0");
    check.live(&node, "ok", "none since the driver loaded");
    // The library's own total would then be zero.
    tree.remove("sys/bus/pci/devices/0000:d3:00.0/ras/umc_err_count");
    check.live(&node, "unknown", "GPU 0000:d3:00.0");
    check.on(&tree, "skip", "--sysroot");
    check.after(|_| (), "skip", "--sysroot");
}

fn layers() {
    let check = Check("layers");
    let healthy = gpus::node(&[gpus::MI210; 2]);
    check.live(&Rocm::Six.on(&healthy), "ok", "HSA");
    check.live(&Rocm::Six.on(&healthy).with_variable("ROCR_VISIBLE_DEVICES", "0"), "ok", "");
    let too_new = gpus::node(&[gpus::MI210, gpus::FUTURE]);
    check.live(&Rocm::Six.on(&too_new), "fail fail", "HSA does not see it");
    let in_a_job = Rocm::Six.on(&too_new).with_variable("ROCR_VISIBLE_DEVICES", "0,1");
    check.live(&in_a_job, "unknown unknown", "HSA does not see it");
    let broken = gpus::node(&[gpus::MI210; 2]);
    // To open a folder for writing is an error that is no refusal.
    broken.remove("dev/dri/renderD129");
    broken.folder("dev/dri/renderD129");
    let outcome = probe_host_in(&Rocm::Six.on(&broken), "capture --output -").outcome();
    assert_eq!(outcome.stdout.matches(r#""is_broken":true"#).count(), 1);
    check.on(&healthy, "ok skip", "KFD");
    healthy.remove(&format!("{}/2", gpus::NODES));
    check.on(&healthy, "fail skip", "KFD does not see it");

    check.after(|_| (), "ok", "");
    check.after(|tree| tree.remove("sys/class/infiniband"), "warn", "none has an RDMA device");
    check.after(|tree| tree.remove("sys/class/infiniband/mlx5_2"), "fail", "no RDMA device");
    check.after(
        |tree| tree.remove(&format!("sys/bus/pci/devices/{}/driver", rail(1).gpu)),
        "fail",
        "no driver",
    );
    let without_drivers = |tree: &Tree| {
        for it in (0..4).map(rail).flat_map(|it| [it.gpu, it.nic]) {
            tree.remove(&format!("sys/bus/pci/devices/{it}/driver"));
        }
    };
    check.after(without_drivers, "skip", "names no drivers");
    let dead_second_function = |tree: &Tree| {
        let port = tree.path(&format!("sys/bus/pci/devices/{}", rail(0).nic_port)).canonicalize();
        let port = port.as_ref().unwrap().strip_prefix(tree.root()).unwrap().to_str().unwrap();
        tree.pci_function(port, "0000:14:00.1", server::CONNECTX_7, nics::ETHERNET_CLASS, 0);
    };
    check.after(dead_second_function, "warn", "NIC 0000:14:00.1");
    check.after(|tree| tree.pci_value(&rail(1).gpu, "class", "junk"), "unknown", &rail(1).gpu);
}

fn fabric_provider() {
    let (check, tree) = (Check("fabric-provider"), server::with_rails(1));
    need(rig::program("fi_info"));
    // The real libfabric finds no verbs device behind this sysfs.
    check.live(&with_sysfs(&tree), "warn", "no hardware provider");
    check.on(&tree, "skip", "--sysroot");
    check.live(&with_sysfs(&server::with_rails(0)), "skip", "no fabric port");

    // No hardware is here, so the twin is the real library's answer with one entry renamed.
    let mut node = with_sysfs(&tree);
    node.0.extend(["sh", "-c", "ip link set lo up; exec \"$@\"", "sh"].map(Into::into));
    let snapshot = probe_host_in(&node, "capture --output -").outcome().stdout;
    for (provider, status) in [("verbs;ofi_rxm", "ok"), ("tcp;ofi_rxm", "warn")] {
        let renamed = snapshot.replace(
            r#""provider":"shm","fabric":"shm","domain":"shm""#,
            &format!(r#""provider":"{provider}","fabric":"f","domain":"mlx5_0-xrc""#),
        );
        assert_ne!(renamed, snapshot);
        let mut replay = probe_host(&format!("run {} --from", check.arguments()));
        assert_finds(replay.arg(tree.bytes("node.json", renamed)).outcome(), status, "mlx5_0");
    }
}

fn sources() {
    let faulty = |fault| {
        let library = rig::c_library("faulty_amdsmi", &[]);
        Wrapper::default()
            .with_variable("PROBE_HOST_LIB_AMDSMI", library)
            .with_variable("FAULT", fault)
    };
    Check("sources").live(&Wrapper::default(), "ok", "system");
    Check("sources").live(&faulty("crash"), "fail", "SIGSEGV");
    // The library's own words are no advice, whatever their punctuation.
    let apart = r#""advice":"check the kernel log, and that the library matches the driver""#;
    Check("sources").live(&faulty("abort"), "fail", apart);
    let scratch = Tree::default();
    let stored = probe_host_in(&faulty("abort"), "capture --output -").outcome().stdout;
    let mut replay = probe_host(&format!("run {} --from", Check("sources").arguments()));
    assert_finds(replay.arg(scratch.bytes("node.json", stored)).outcome(), "fail", apart);
    Check("sources --timeout 3").live(&faulty("hang"), "fail", "timed out");

    let tree = server::with_rails(1);
    let named = capture(&tree, "--lib hip=/opt/libamdhip64.so");
    let mut snapshot: serde_json::Value = serde_json::from_str(&named).unwrap();
    snapshot["sources"].as_object_mut().unwrap().remove("hip");
    let mut replay = probe_host(&format!("run {} --from", Check("sources").arguments()));
    assert_finds(
        replay.arg(tree.bytes("node.json", snapshot.to_string())).outcome(),
        "unknown",
        "not captured",
    );
}
