//! The `platform` report, and the checks of the node's memory and sensors.

use rig::{Tree, server};
use serde_json::{Value, json};

use crate::support::{
    Run, assert_layout, capture, probe_host, read, report_on, tool,
    verdicts::{alarms, since_now},
};

crate::cases![
    this_machine_agrees_with_lscpu_and_its_files,
    the_layout_is_as_reviewed,
    no_secret_of_the_command_line_reaches_a_plugin_or_a_snapshot,
    fleet_finds_the_odd_bios_and_boot_parameter_and_nothing_else,
    an_uncorrectable_memory_error_fails_and_names_the_module,
    a_sensor_past_its_critical_limit_warns_and_a_meaningless_one_does_not,
];

const CONTROLLER: &str = "sys/devices/system/edac/mc/mc0";
const CHIP: &str = "sys/devices/platform/coretemp.0/hwmon/hwmon1";

/// The model and the BIOS are those of the Dell in gpud's log of an Xid 119, and the rest is simulated.
fn server(number: u8) -> Tree {
    let tree = server::with_rails(1);
    tree.values(
        "sys/class/dmi/id",
        &[
            ("sys_vendor", &"Dell Inc."),
            ("product_name", &"PowerEdge XE9680"),
            ("product_serial", &format!("SVCTAG{number}")),
            ("chassis_vendor", &"Dell Inc."),
            ("chassis_version", &"Not Specified"),
            ("chassis_serial", &format!("SVCTAG{number}")),
            ("board_vendor", &"Dell Inc."),
            ("board_name", &"0KK0RG"),
            ("board_serial", &format!(".SVCTAG{number}.CN0000{number}.")),
            ("bios_vendor", &"Dell Inc."),
            ("bios_version", &"2.3.5"),
            ("bios_date", &"09/10/2024"),
        ],
    );
    tree.value(
        "proc/cpuinfo",
        "model name\t: Simulated CPU\nmicrocode\t: 0x2b000603\nflags\t\t: fpu",
    );
    tree.value(
        "proc/meminfo",
        format!("MemTotal:       {} kB", 2_113_460_000 + 40 * u64::from(number)),
    );
    tree.value("proc/cmdline", format!("root=UUID=000{number} ro ip=10.0.0.{number} iommu=pt console=tty0 console=ttyS0 site.id=rack{number}"));
    for cpu in 0..8 {
        let folder = format!("sys/devices/system/cpu/cpu{cpu}/topology");
        tree.values(
            &folder,
            &[
                ("physical_package_id", &(cpu % 4 / 2)),
                ("thread_siblings_list", &format!("{},{}", cpu % 4, cpu % 4 + 4)),
            ],
        );
    }
    tree.values(
        CONTROLLER,
        &[
            ("mc_name", &"Intel_10nm Socket#0 IMC#0"),
            ("size_mb", &131_072),
            ("ce_count", &number),
            ("ue_count", &0),
        ],
    );
    for (slot, label) in ["A1", "A2"].iter().enumerate() {
        let values: &[(_, &dyn std::fmt::Display)] = &[
            ("dimm_label", label),
            ("dimm_mem_type", &"Registered-DDR5"),
            ("size", &65_536),
            ("dimm_ce_count", &0),
            ("dimm_ue_count", &0),
        ];
        tree.values(&format!("{CONTROLLER}/dimm{slot}"), values);
    }
    tree.link("sys/class/hwmon/hwmon1", CHIP);
    tree.link(&format!("{CHIP}/device"), "sys/devices/platform/coretemp.0");
    tree.value(&format!("{CHIP}/name"), "coretemp");
    // Each processor has other cores fused off.
    for (channel, label) in [(1, "Package id 0".into()), (10 + number, format!("Core {number}"))] {
        for (end, value) in [
            ("label", label),
            ("input", "45000".into()),
            ("max", "88000".into()),
            ("crit", "98000".into()),
        ] {
            tree.value(&format!("{CHIP}/temp{channel}_{end}"), value);
        }
    }
    tree
}

fn this_machine_agrees_with_lscpu_and_its_files() {
    let (ours, lscpu) = (
        probe_host("run platform --format json").outcome().exits(0).json()["data"].take(),
        tool("lscpu", "").outcome(),
    );
    let number = |label| lscpu.values_of(label)[0].parse::<u64>().unwrap();
    let cores = number("Socket(s)") * number("Core(s) per socket");
    let counts = ["sockets", "cores", "cpus"].map(|key| ours["cpu"][key].as_u64().unwrap());
    assert_eq!(counts, [number("Socket(s)"), cores, cores * number("Thread(s) per core")]);
    assert_eq!(ours["cpu"]["model"], lscpu.values_of("Model name")[0]);

    let field = |file, label| {
        read(file)
            .lines()
            .find_map(|line| Some(line.strip_prefix(label)?.split_once(':')?.1.trim().to_owned()))
    };
    assert_eq!(ours["cpu"]["microcode"], json!(field("/proc/cpuinfo", "microcode")));
    assert_eq!(
        Some(format!("{} kB", ours["memory_bytes"].as_u64().unwrap() >> 10)),
        field("/proc/meminfo", "MemTotal")
    );
    assert_eq!(ours["kernel"], read("/proc/sys/kernel/osrelease").trim());
    let version = std::fs::read_to_string("/sys/class/dmi/id/bios_version").ok();
    assert_eq!(ours["bios"]["version"].as_str(), version.as_deref().map(str::trim));
    let line = read("/proc/cmdline");
    let mut names = line
        .split_whitespace()
        .take_while(|it| *it != "--")
        .map(|it| it.split('=').next().unwrap().replace('-', "_"));
    assert!(
        names.all(|name| ours["kernel_parameters"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["name"] == name)),
        "{ours}"
    );
}

fn the_layout_is_as_reviewed() {
    let tree = server(1);
    tree.value("sys/module/nvidia/version", "580.65.06");
    tree.link("sys/bus/pci/drivers/nvidia/module", "sys/module/nvidia");
    assert_layout("platform.txt", &report_on(&tree, "platform").succeeds_quietly().stdout);
    report_on(&tree, "platform --format prometheus")
        .exits(0)
        .prints("probe_host_platform_sensor_celsius{");
    assert!(!report_on(&tree, "platform --redact").exits(0).stdout.contains("SVCTAG"));
}

fn no_secret_of_the_command_line_reaches_a_plugin_or_a_snapshot() {
    let tree = server(1);
    let line = r#"BOOT_IMAGE=http://hidden1/vmlinuz rd.iscsi.password=hidden2 note="a iommu=hidden3 hidden4" "token=hidden5 hidden6"
        ip=10.99.88.77::gw netroot=iscsi:me:hidden7@host https://hidden8/ 10.99.88.76 pci=realloc hugepagesz=1G hugepages=4 amd-iommu=on -- hidden9"#;
    tree.value("proc/cmdline", line);
    let snapshot = capture(&tree, "");
    assert!(!snapshot.contains("hidden") && !snapshot.contains("10.99.88"));
    let shown =
        report_on(&tree, "platform --format json").json()["data"]["kernel_parameters"].take();
    let word = |it: &Value| {
        format!("{}={}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap_or("?"))
    };
    assert_eq!(
        Vec::from_iter(shown.as_array().unwrap().iter().map(word)).join(" "),
        "BOOT_IMAGE=? amd_iommu=on hugepages=4 hugepagesz=1G ip=? netroot=? note=? pci=realloc rd.iscsi.password=? token=?"
    );
}

fn fleet_finds_the_odd_bios_and_boot_parameter_and_nothing_else() {
    let (folder, servers) = (Tree::default(), [1, 2, 3, 4, 5].map(server));
    let fleet = || {
        for (index, tree) in servers.iter().enumerate() {
            folder.bytes(&format!("n{index}.json"), capture(tree, &format!("--node n{index}")));
        }
        probe_host("fleet").arg(folder.root()).outcome()
    };
    let change = |node: usize, old, new| {
        servers[node].value(
            "proc/cmdline",
            read(servers[node].path("proc/cmdline")).trim().replace(old, new),
        )
    };
    change(0, " ro ", " ro resume=/dev/sda2 ");
    fleet().exits(0);
    servers[1].value("sys/class/dmi/id/bios_version", "2.1.0");
    change(2, "console=ttyS0", "console=ttyS1");
    change(3, " ro ", " ro nosmt ");
    let found =
        fleet().exits(1).prints("2.1.0").prints("tty0 ttyS1").prints("boot parameter nosmt");
    assert!(!found.stdout.contains("n0") && !found.stdout.contains("SVCTAG"), "{}", found.stdout);
}

fn an_uncorrectable_memory_error_fails_and_names_the_module() {
    let tree = server(1);
    tree.value(&format!("{CONTROLLER}/ce_count"), 5000);
    alarms(&tree, "").none();
    tree.value(&format!("{CONTROLLER}/ue_count"), 2);
    alarms(&tree, "").are("fail memory-errors", "memory controller 0");
    tree.value(&format!("{CONTROLLER}/dimm1/dimm_ue_count"), 2);
    alarms(&tree, "").are("fail memory-errors", "memory module A2");
    alarms(&tree, &format!("{} --only memory-errors", since_now(&tree))).none();
}

fn a_sensor_past_its_critical_limit_warns_and_a_meaningless_one_does_not() {
    for (files, expected, words) in [
        (
            &[("temp1_input", 99_000), ("temp11_input", 101_000)][..],
            "warn sensors",
            "Package id 0 reads 99 C, above its critical 98 C, Core 1",
        ),
        (
            &[("in0_input", 10_200), ("in0_lcrit", 10_800)],
            "warn sensors",
            "below its critical 10.8 V",
        ),
        (&[("temp1_input", 98_000)], "", ""),
        (&[("temp1_input", 60_000), ("temp1_crit", 0)], "", ""),
        (&[("temp1_input", 127_000)], "", ""),
        (&[("temp1_input", 110_000), ("temp1_fault", 1)], "", ""),
        (&[("temp1_input", -128_000), ("temp1_lcrit", -40_000)], "", ""),
        (&[("fan1_input", 0), ("fan1_min", 600)], "", ""),
    ] {
        let tree = server(1);
        files.iter().for_each(|(file, value)| tree.value(&format!("{CHIP}/{file}"), value));
        alarms(&tree, "").are(expected, words);
    }
}
