//! `nic-report` on generated trees, through `--sysroot`.

use std::{fs, os::unix::fs::PermissionsExt};

use probe_host::{
    model::{Question, Value},
    sources::{Message, Settings, Sink, system},
};
use rig::{
    Tree,
    namespace::Wrapper,
    nics::{self, ETHERNET_CLASS},
};

use crate::support::{BINARY, Run, assert_layout, report_on, tool_in};

crate::cases![
    the_json_is_as_reviewed,
    cards_are_numbered_through_and_keep_their_numbers_when_filtered,
    a_filter_that_matches_nothing_is_an_error_that_loses_no_match,
    virtual_functions_stand_under_their_card,
    virtual_interfaces_appear_only_when_asked_for,
    a_usb_adapter_is_not_taken_for_its_controller,
    a_card_with_no_driver_is_shown,
    no_nics_is_a_complete_report,
    a_garbled_empty_or_unreadable_file_costs_one_field,
    a_file_that_hangs_costs_one_field,
    a_port_that_hangs_costs_no_other_port,
    a_held_network_lock_costs_only_what_needs_it,
    an_interface_can_have_any_bytes_in_its_name,
    an_unprivileged_user_is_told_what_root_would_see,
    a_garbled_vpd_gives_no_values,
    an_excluded_device_is_never_read,
    a_mistyped_exclusion_is_pointed_out,
    device_strings_stay_text,
    only_gids_in_use_are_listed,
];

const ROOT_BUS: &str = "sys/devices/pci0000:00";

/// A two-port ConnectX with a virtual function on its second port.
fn connectx() -> Tree {
    let tree = nics::empty();
    for (function, device_id, name) in
        [(0, 0x1021, "eth0"), (1, 0x1021, "eth1"), (2, 0x101e, "eth1v0")]
    {
        // The virtual function is on another bus, as happens when there are many.
        let address = format!("0000:0{}:00.{function}", 3 + function / 2);
        let folder = tree.pci_function(ROOT_BUS, &address, [0x15b3, device_id], ETHERNET_CLASS, 1);
        tree.bind_driver(&folder, "mlx5_core");
        nics::netdev(&tree, &folder, name, 10 + function);
        nics::rdma_device(&tree, &folder, &format!("mlx5_{function}"), function + 1);
    }
    tree.link(&format!("{ROOT_BUS}/0000:04:00.2/physfn"), &format!("{ROOT_BUS}/0000:03:00.1"));
    tree.value("sys/class/net/eth0/phys_port_name", "p0");
    tree.values(
        "sys/class/infiniband/mlx5_0/ports/1",
        &[
            ("rate", &"2.5 Gb/sec (1X SDR)"),
            ("link_layer", &"Ethernet"),
            ("counters/port_rcv_data", &7),
        ],
    );
    tree.values(
        "sys/class/infiniband/mlx5_1/ports/1",
        &[("rate", &"10 Gb/sec (4X)"), ("state", &"1: DOWN")],
    );
    tree.value("proc/sys/kernel/hostname", "n001");
    tree
}

fn the_json_is_as_reviewed() {
    assert_layout(
        "nic-report.json",
        &report_on(&connectx(), "nic-report --stats --format json").succeeds_quietly().stdout,
    );
}

fn cards_are_numbered_through_and_keep_their_numbers_when_filtered() {
    let tree = nics::twelve_pensando_cards();
    let numbers = Vec::from_iter((0..12).map(|number| number.to_string()));
    assert_eq!(report_on(&tree, "nic-report").succeeds_quietly().values_of("NIC"), numbers);
    for name in ["enp163s0", "rocep163s0", "0000:a1:00.0", "A3:00.0"] {
        assert_eq!(
            report_on(&tree, &format!("nic-report {name}")).succeeds_quietly().values_of("NIC"),
            ["9"],
            "{name}"
        );
    }
}

fn a_filter_that_matches_nothing_is_an_error_that_loses_no_match() {
    let report = report_on(&nics::two_pensando_cards(), "nic-report eth9 enp163s0");
    assert_eq!(report.exits(1).says("no NIC matches eth9").values_of("NIC"), ["1"]);
}

fn virtual_functions_stand_under_their_card() {
    let report = report_on(&connectx(), "nic-report eth1v0").succeeds_quietly();
    assert_eq!(report.values_of("NIC"), ["0"]);
    let fields = report.outline();
    assert_eq!(fields["NIC: 0/PORTS/PORT_1/NETDEV"], "eth1");
    assert_eq!(fields["NIC: 0/VIRTUAL_FUNCTIONS/VIRTUAL_FUNCTION_0/PORTS/PORT_0/NETDEV"], "eth1v0");
    assert_eq!(report.values_of("NODE_GUID").len(), 3);
}

fn virtual_interfaces_appear_only_when_asked_for() {
    let tree = nics::two_pensando_cards();
    nics::netdev(&tree, "sys/devices/virtual", "bond0", 200);
    tree.value("sys/class/net/bonding_masters", "bond0");
    assert!(!report_on(&tree, "nic-report").succeeds_quietly().stdout.contains("bond"));
    for arguments in ["nic-report --all", "nic-report bond0"] {
        let fields = report_on(&tree, arguments).succeeds_quietly().outline();
        assert_eq!(fields["VIRTUAL_INTERFACES:/PORT_0/NETDEV"], "bond0");
    }
}

fn a_usb_adapter_is_not_taken_for_its_controller() {
    let tree = nics::empty();
    let controller = tree.pci_function(ROOT_BUS, "0000:00:14.0", [0x8086, 0xa0ed], 0x0c_03_30, 0);
    let adapter = format!("{controller}/usb2/2-1/2-1:1.0");
    tree.link(&format!("{adapter}/driver"), "sys/bus/usb/drivers/r8152");
    nics::netdev(&tree, &adapter, "enx0", 3);
    let report = report_on(&tree, "nic-report").succeeds_quietly();
    let values = ["VENDOR_ID", "BDF", "NAME", "NETDEV"].map(|label| report.values_of(label)[0]);
    assert_eq!(values, ["N/A", "N/A", "r8152", "enx0"]);
}

fn a_card_with_no_driver_is_shown() {
    let tree = nics::empty();
    tree.pci_function("sys/devices/pci10000:00", "10000:00:04.0", [0x15b3, 0x1021], 0x02_07_00, -1);
    let report = report_on(&tree, "nic-report").succeeds_quietly();
    let values =
        ["BDF", "PRODUCT_NAME", "NAME", "NODE", "PORTS"].map(|label| report.values_of(label)[0]);
    assert_eq!(values, ["10000:00:04.0", "MT2910 Family [ConnectX-7]", "N/A", "N/A", "none"]);
}

fn no_nics_is_a_complete_report() {
    assert_eq!(report_on(&nics::empty(), "nic-report").exits(0).says("no NICs found").stdout, "");
}

fn a_garbled_empty_or_unreadable_file_costs_one_field() {
    let intact = report_on(&nics::two_pensando_cards(), "nic-report").outline();
    for (file, field) in [
        ("sys/class/net/enp163s0/mtu", "PORTS/PORT_0/MTU"),
        ("sys/class/net/enp163s0/address", "PORTS/PORT_0/MAC_ADDRESS"),
        ("sys/class/net/enp163s0/operstate", "PORTS/PORT_0/LINK_STATE"),
        ("sys/class/infiniband/rocep163s0/node_guid", "RDMA_DEVICES/RDMA_DEVICE_0/NODE_GUID"),
        ("sys/bus/pci/devices/0000:a1:00.0/revision", "ASIC/REVISION"),
        ("sys/bus/pci/devices/0000:a1:00.0/max_link_speed", "BUS/MAX_PCIE_SPEED"),
    ] {
        let tree = nics::two_pensando_cards();
        let name = file.rsplit('/').next().unwrap();
        let mut expected = intact.clone();
        expected.insert(format!("NIC: 1/{field}"), "N/A".into());
        let check = |message: &str| {
            assert_eq!(
                report_on(&tree, "nic-report").exits(0).says(&format!("{name}{message}")).outline(),
                expected
            );
        };
        tree.bytes(file, b"12\xff\x00junk");
        check(" is garbled");
        tree.bytes(file, "");
        check(" is empty");
        tree.remove(file);
        tree.folder(file);
        check(": Is a directory");
    }
}

fn a_file_that_hangs_costs_one_field() {
    let tree = nics::two_pensando_cards();
    let mut expected = report_on(&tree, "nic-report").outline();
    expected.insert("NIC: 0/PORTS/PORT_0/LINK_SPEED".into(), "N/A".into());
    tree.hang("sys/class/net/enp35s0/speed");
    let report = report_on(&tree, "nic-report --timeout 5").exits(1);
    assert_eq!(report.says("timed out reading").says("enp35s0/speed").outline(), expected);
}

fn a_port_that_hangs_costs_no_other_port() {
    let tree = rig::server::with_rails(3);
    for file in ["state", "phys_state", "rate"] {
        tree.hang(&format!("sys/class/infiniband/mlx5_0/ports/1/{file}"));
    }
    let report = report_on(&tree, "nic-report --timeout 5").exits(1).says("seems to hang");
    assert_eq!(report.values_of("STATE"), ["N/A", "ACTIVE", "ACTIVE"]);
}

fn a_held_network_lock_costs_only_what_needs_it() {
    let tree = nics::twelve_pensando_cards();
    for bus in (1..=12).map(|slot| slot * 16 + 3) {
        tree.hang(&format!("sys/class/net/enp{bus}s0/carrier"));
        tree.hang(&format!("sys/class/net/enp{bus}s0/speed"));
        tree.hang(&format!("sys/class/infiniband/rocep{bus}s0/ports/1/state"));
    }
    let report = report_on(&tree, "nic-report --timeout 5").exits(1).says("network lock");
    assert_eq!(report.values_of("MTU"), ["9000B"; 12]);
    assert_eq!(report.values_of("NODE_TYPE"), ["CA"; 12]);
    assert_eq!(report.values_of("PART_NUMBER"), ["PART-400"; 12]);
}

fn an_interface_can_have_any_bytes_in_its_name() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let tree = nics::two_pensando_cards();
    let class = tree.path("sys/class/net");
    fs::rename(class.join("enp163s0"), class.join(OsStr::from_bytes(b"a\xffb"))).unwrap();
    report_on(&tree, "nic-report").succeeds_quietly().prints("NETDEV: a\u{fffd}b");
}

fn an_unprivileged_user_is_told_what_root_would_see() {
    use std::os::unix::process::CommandExt;

    let tree = nics::two_pensando_cards();
    let permit = |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    permit(tree.root().to_owned(), 0o755);
    ["enp35s0", "enp163s0"]
        .iter()
        .for_each(|name| permit(tree.path(&format!("sys/class/net/{name}/device/vpd")), 0));
    // The build folder may be out of that user's reach. Another process copies, so that no test
    // that is forking meanwhile holds the copy open for writing.
    std::process::Command::new("cp").arg(BINARY).arg(tree.path("probe-host")).outcome().exits(0);
    let mut command =
        tool_in(&Wrapper::default(), tree.path("probe-host"), "run nic-report --sysroot");
    if nix::unistd::geteuid().is_root() {
        command.uid(65534).gid(65534);
    }
    let report = command
        .arg(tree.root())
        .outcome()
        .exits(0)
        .says("Permission denied (and 1 more); run as root");
    assert_eq!(report.values_of("SERIAL_NUMBER"), ["N/A"; 2]);
    assert_eq!(report.values_of("MTU"), ["9000B"; 3]);
}

fn a_garbled_vpd_gives_no_values() {
    let tree = nics::two_pensando_cards();
    tree.bytes("sys/class/net/enp35s0/device/vpd", "PN\x04fakeSN\x04fake");
    let mut flipped = nics::vpd("Card", "PART", "SERIAL");
    flipped[3] ^= 1;
    tree.bytes("sys/class/net/enp163s0/device/vpd", flipped);
    let report = report_on(&tree, "nic-report").exits(0);
    let report =
        report.says("the VPD of 0000:23:00.0 is garbled").says("0000:a1:00.0 fails its checksum");
    assert_eq!(report.values_of("SERIAL_NUMBER"), ["N/A", "SERIAL"]);
}

fn an_excluded_device_is_never_read() {
    let tree = nics::two_pensando_cards();
    for file in [
        "mtu",
        "statistics/rx_bytes",
        "device/vendor",
        "device/vpd",
        "device/infiniband/rocep163s0/fw_ver",
    ] {
        tree.hang(&format!("sys/class/net/enp163s0/{file}"));
    }
    for device in ["enp163s0", "rocep163s0", "0000:a3:00.0", "A1:00.0"] {
        let report =
            report_on(&tree, &format!("nic-report --stats --exclude {device}")).succeeds_quietly();
        assert_eq!(report.values_of("SERIAL_NUMBER"), ["SERIAL0000000033"], "{device}");
    }
}

fn a_mistyped_exclusion_is_pointed_out() {
    report_on(&nics::two_pensando_cards(), "nic-report --exclude enp9")
        .exits(0)
        .says("--exclude enp9 matches no");
}

fn device_strings_stay_text() {
    let tree = nics::two_pensando_cards();
    let name = "\x1b[2J\u{202e}\nSERIAL_NUMBER: forged";
    tree.bytes("sys/class/net/enp163s0/device/vpd", nics::vpd(name, "PART", "SERIAL"));
    let report = report_on(&tree, "nic-report enp163s0").succeeds_quietly();
    assert_eq!(report.values_of("PRODUCT_NAME"), [r"\u001b[2J\u202e\u000aSERIAL_NUMBER: forged"]);
    let document = report_on(&tree, "nic-report enp163s0 --format json").succeeds_quietly();
    assert!(document.stdout.is_ascii());
    assert_eq!(document.json()["data"]["nics"][0]["asic"]["product_name"], name);
}

/// No built-in report shows GIDs, so this asks the source itself.
fn only_gids_in_use_are_listed() {
    let tree = connectx();
    let routable = "0000:0000:0000:0000:0000:ffff:c000:0201";
    tree.values(
        "sys/class/infiniband/mlx5_0/ports/1",
        &[
            ("gids/0", &"0000:0000:0000:0000:0000:0000:0000:0000"),
            ("gids/1", &"fe80:0000:0000:0000:0000:0000:0000:0000"),
            ("gids/10", &routable),
            ("gid_attrs/types/10", &"RoCE v2"),
            ("gid_attrs/ndevs/10", &"eth0"),
        ],
    );
    let timeout = probe_host::sources::DEFAULT_TIME;
    let settings = Settings {
        is_timeout_stated: true,
        sysroot: Some(tree.root().into()),
        timeout,
        ..Settings::default()
    };
    let mut values = Vec::new();
    let mut collect = |message| {
        if let Message::Object(gid) = message {
            values.extend(gid.attributes.into_iter().map(|attribute| attribute.value.unwrap()));
        }
    };
    let (sink, question) = (&mut Sink::new(&mut collect), &Question::all("rdma-gid"));
    let mut session = (system::SOURCE.parts[0].open)(&settings, sink).unwrap();
    sink.answering(question, |sink| session.answer(question, sink)).unwrap();
    let text = |text: &str| Value::Text(text.into());
    assert_eq!(values, [Value::Unsigned(10), text(routable), text("RoCE v2"), text("eth0")]);
}
