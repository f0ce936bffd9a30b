//! The `cables` report and check, with the real `ethtool -m` as the judge of what a module says.

use std::{collections::BTreeMap, fs, path::Path};

use rig::{
    Tree, machines,
    modules::{self, Image, at},
    namespace::Wrapper,
    server,
};
use serde_json::{Value, json};

use crate::support::{
    Outcome, Run, assert_layout, need, probe_host, probe_host_in, read, tool_in,
    verdicts::{Alarms, profile},
};

crate::cases![
    generated_modules_agree_with_ethtool_over_netlink_and_the_ioctl,
    a_scaled_bias_agrees_with_the_newest_ethtool,
    real_modules_agree_with_ethtool,
    no_latched_byte_is_read,
    the_layout_is_as_reviewed,
    a_module_is_read_only_when_the_user_asks,
    a_reading_outside_its_thresholds_names_the_cable,
    a_page_that_the_driver_lacks_costs_only_that_page,
    an_infiniband_port_says_why_it_is_not_read,
    unused_lanes_copper_and_empty_cages_are_no_finding,
    a_rise_in_uncorrectable_blocks_names_the_cable,
    without_the_privilege_the_rest_is_still_shown,
    a_snapshot_has_the_cables_only_if_told_and_redacts_their_serials,
];

/// Its interfaces are `ens0` and so on.
fn server_with(images: &[Image]) -> Tree {
    let tree = server::with_rails(images.len() as u8);
    images
        .iter()
        .enumerate()
        .for_each(|(index, it)| modules::plug(&tree, &format!("ens{index}"), it));
    tree
}

fn run(tree: &Tree, arguments: &str) -> Outcome {
    probe_host_in(&need(modules::with_cages(tree)), arguments).outcome()
}

fn alarms(tree: &Tree, flags: &str) -> Alarms {
    Alarms::of(&run(tree, &format!("run health --only cables --format json {flags}")))
}

/// What ethtool's labels for a module's fields would have, if it printed ours.
fn in_ethtools_words(module: &Value) -> Vec<(String, Value)> {
    let texts = [
        ("vendor name", "vendor"),
        ("vendor pn", "part_number"),
        ("vendor rev", "revision"),
        ("vendor sn", "serial_number"),
    ];
    let others = [
        ("date code", "date_code"),
        ("laser wavelength", "wavelength"),
        ("module temperature", "temperature"),
        ("module voltage", "voltage"),
    ];
    let mut fields = Vec::from_iter(
        texts.iter().chain(&others).map(|(label, key)| (label.to_string(), module[key].clone())),
    );
    for (label, key) in [
        ("module temperature", "temperature"),
        ("module voltage", "voltage"),
        ("laser bias current", "bias"),
        ("laser output power", "tx_power"),
        ("laser rx power", "rx_power"),
    ] {
        for level in ["high_alarm", "low_alarm", "high_warning", "low_warning"] {
            fields.push((
                format!("{label} {} threshold", level.replace('_', " ")),
                module["thresholds"][key][level].clone(),
            ));
        }
    }
    for lane in module["lanes"].as_array().unwrap() {
        let number = &lane["number"];
        let labels = match module["standard"].as_str() {
            Some("SFF-8472") => [
                "laser bias current",
                "laser output power",
                "receiver signal average optical power",
            ]
            .map(String::from),
            _ => [
                "laser tx bias current",
                "transmit avg optical power",
                "rcvr signal avg optical power",
            ]
            .map(|it| format!("{it}(channel {number})")),
        };
        fields.extend(
            labels.into_iter().zip(["bias", "tx_power", "rx_power"].map(|key| lane[key].clone())),
        );
    }
    fields
}

/// Gives how many fields both have.
#[track_caller]
fn assert_agrees_with_ethtool(node: &Wrapper, interface: &str) -> usize {
    assert_agrees_with(&need(rig::program("ethtool")), node, interface)
}

#[track_caller]
fn assert_agrees_with(ethtool: &Path, node: &Wrapper, interface: &str) -> usize {
    let theirs = tool_in(node, ethtool, &format!("-m {interface}")).outcome().exits(0).stdout;
    let pairs = theirs.lines().filter_map(|line| line.split_once(": "));
    let theirs = BTreeMap::from_iter(
        pairs.map(|(label, value)| (label.trim().to_lowercase().replace(" (", "("), value.trim())),
    );
    let report = probe_host_in(node, &format!("run cables {interface} --format json"))
        .outcome()
        .exits(0)
        .json();
    let (module, mut compared) = (&report["data"]["ports"][0]["module"], 0);
    let lanes = theirs
        .iter()
        .filter(|(label, value)| label.contains("signal av") && !value.starts_with("0.0000"));
    assert!(module["lanes"].as_array().unwrap().len() >= lanes.count(), "{module:#}");
    for (label, ours) in in_ethtools_words(module) {
        let other = theirs.get(&label).copied().unwrap_or_default();
        let digits =
            other.split(|c: char| !c.is_ascii_digit() && !"-.".contains(c)).next().unwrap();
        let decimals = digits.split_once('.').map_or(0, |it| it.1.len());
        let agrees = match &ours {
            Value::String(text) => text == other.trim_end_matches('_'),
            // ethtool rounds, and prints a zero for what a module does not measure.
            Value::Number(number) => digits.parse::<f64>().is_ok_and(|it| {
                (it - number.as_f64().unwrap()).abs() < 1.1 * 0.1f64.powi(decimals as i32)
            }),
            _ => other.is_empty() || digits.parse() == Ok(0.0),
        };
        let is_only_ours =
            other.is_empty() && label.ends_with("threshold") && module["lanes"] == json!([]);
        assert!(agrees || is_only_ours, "{label}: {ours} is not {other:?}");
        compared += usize::from(!ours.is_null() && agrees);
    }
    compared
}

fn generated_modules_agree_with_ethtool_over_netlink_and_the_ioctl() {
    let eight_lanes = Image::cmis().bytes(210, &[0]).bytes(0, &[0x19]);
    let tree = server_with(&[
        Image::cmis(),
        eight_lanes,
        Image::copper(),
        Image::qsfp28(),
        Image::sfp_calibrated_outside(),
    ]);
    let node = need(modules::with_cages(&tree));
    let compared = |interfaces: std::ops::Range<u8>| {
        Vec::from_iter(interfaces.map(|it| assert_agrees_with_ethtool(&node, &format!("ens{it}"))))
    };
    assert_eq!(compared(0..5), [40, 52, 5, 40, 31]);
    tree.bytes("cages/no-netlink", "");
    assert_eq!(compared(3..5), [40, 31]);
    let module =
        &run(&tree, "run cables ens0 --format json").exits(0).json()["data"]["ports"][0]["module"];
    assert_eq!([&module["part_number"], &module["lanes"]], [&json!("QDD-400G-DR4"), &json!([])]);
}

/// ethtool 6.1 divides by the scale, where CMIS multiplies.
fn a_scaled_bias_agrees_with_the_newest_ethtool() {
    let scaled = |bits: u8| Image::cmis().bytes(0, &[0x1e]).bytes(at(1, 160), &[bits << 3 | 7]);
    let small = |it: Image| {
        it.words(at(2, 184), &[15_000, 2500, 14_000, 3000]).words(at(0x11, 170), &[9000; 4])
    };
    let tree = server_with(&[1, 2].map(scaled).map(small));
    let (ethtool, node) =
        (need(rig::lab("sid")).join("usr/sbin/ethtool"), need(modules::with_cages(&tree)));
    assert_eq!(["ens0", "ens1"].map(|it| assert_agrees_with(&ethtool, &node, it)), [40, 40]);
}

fn real_modules_agree_with_ethtool() {
    let tree = server::with_rails(1);
    let node = need(modules::with_cages(&tree));
    let folders = ["go-sff", "oom"].map(|it| need(rig::capture(&format!("optics/{it}"))));
    let mut modules = 0;
    for file in folders.iter().flat_map(|it| fs::read_dir(it).unwrap()).map(|it| it.unwrap().path())
    {
        let mut bytes = match file.extension().and_then(|it| it.to_str()) {
            Some("bin") => fs::read(&file).unwrap(),
            Some("txt") => {
                let text = read(&file);
                let rows = text
                    .lines()
                    .filter_map(|line| line.split_once(": "))
                    .filter(|(at, _)| u16::from_str_radix(at, 16).is_ok());
                rows.flat_map(|(_, row)| row.split_whitespace())
                    .map(|it| u8::from_str_radix(it, 16).unwrap())
                    .collect()
            }
            _ => continue,
        };
        // ethtool gives up on a module that lacks a page.
        bytes.resize(bytes.len().max(640), 0);
        modules::plug(&tree, "ens0", &Image(bytes));
        let over_netlink = assert_agrees_with_ethtool(&node, "ens0");
        tree.bytes("cages/no-netlink", "");
        let over_ioctl = assert_agrees_with_ethtool(&node, "ens0");
        tree.remove("cages/no-netlink");
        assert!(over_netlink.min(over_ioctl) >= 5, "{}", file.display());
        modules += 1;
    }
    assert!(modules >= 6, "{modules}");
}

/// Each interface's reads, as ranges in its image.
fn trace(tree: &Tree) -> Vec<(String, std::ops::Range<usize>)> {
    let text = fs::read_to_string(tree.path("cages/trace")).unwrap_or_default();
    let read = |line: &str| {
        let words = Vec::from_iter(line.split(' '));
        (words[0].into(), words[1].parse().unwrap()..words[2].parse().unwrap())
    };
    text.lines().map(read).collect()
}

fn no_latched_byte_is_read() {
    let tree = server_with(&[Image::cmis(), Image::qsfp28(), Image::sfp_calibrated_outside()]);
    let latched = [
        ("ens0", 8..12),
        ("ens0", at(0x11, 134)..at(0x11, 154)),
        ("ens1", 3..22),
        ("ens2", 256 + 112..256 + 118),
    ];
    let touched = || {
        let reads = trace(&tree);
        latched.clone().map(|(port, flags)| {
            reads
                .iter()
                .any(|(name, it)| name == port && it.start < flags.end && flags.start < it.end)
        })
    };
    run(&tree, "run cables").succeeds_quietly();
    let reads = trace(&tree);
    assert!(
        reads.len() >= 15
            && reads.iter().all(|read| reads.iter().filter(|it| *it == read).count() == 1),
        "{reads:?}"
    );
    tree.bytes("cages/old-kernel", "");
    run(&tree, "run cables").exits(0);
    assert_eq!(touched(), [false; 4]);

    // The trace does show such a read.
    tree.remove("cages/old-kernel");
    let (node, ethtool) = (need(modules::with_cages(&tree)), need(rig::program("ethtool")));
    for port in ["ens0", "ens1", "ens2"] {
        tool_in(&node, &ethtool, &format!("-m {port}")).outcome().exits(0);
    }
    assert_eq!(touched(), [true; 4]);
}

fn the_layout_is_as_reviewed() {
    let dim = Image::cmis().words(at(0x11, 190), &[800]);
    let tree =
        server_with(&[dim, Image::copper(), Image(Vec::new()), Image::sfp_calibrated_outside()]);
    tree.value("cages/ens0.fec", "123456 7");
    tree.value("sys/class/net/ens2/carrier", 0);
    assert_layout("cables.txt", &run(&tree, "run cables").succeeds_quietly().stdout);
    run(&tree, "run cables --format prometheus")
        .exits(0)
        .prints("probe_host_cables_rx_power_watts{");
    run(&tree, "run cables ens9").exits(1).says("there is no port \"ens9\"");
}

fn a_module_is_read_only_when_the_user_asks() {
    let tree = server_with(&[Image::cmis(), Image::cmis()]);
    for command in [
        "run health",
        "run nic-report --stats",
        "capture --output -",
        "sources",
        "run health --skip mtu",
    ] {
        run(&tree, command);
        assert_eq!(trace(&tree), [], "{command}");
    }
    let in_profile = format!("run health {}", profile(&tree, "[severity]\ncables = 'fail'"));
    for command in
        ["run cables", "capture --cables --output -", "run health --only cables", &in_profile]
    {
        run(&tree, command);
        assert_ne!(trace(&tree), [], "{command}");
        tree.remove("cages/trace");
    }
    for command in ["run cables ens1", "run cables --exclude mlx5_0"] {
        run(&tree, command).exits(0);
        assert!(trace(&tree).iter().all(|(port, _)| port == "ens1"), "{command}");
    }
}

fn a_reading_outside_its_thresholds_names_the_cable() {
    for (image, expected, words) in [
        (
            Image::cmis().words(at(0x11, 190), &[800]),
            "fail cables",
            "lane 3 rx power: -10.97 dBm, below its alarm at -9.90 dBm",
        ),
        (Image::cmis().words(at(0x11, 190), &[2000]), "warn cables", "below its warning"),
        (Image::cmis().words(at(0x11, 186), &[1]), "fail cables", "lane 1 rx power: no light"),
        (
            Image::cmis().words(at(0x11, 156), &[0]).words(at(0x11, 172), &[0]),
            "fail cables",
            "lane 2 tx power",
        ),
        (Image::cmis().words(14, &[72 << 8]), "warn cables", "airflow"),
        (Image::cmis().bytes(3, &[5 << 1]), "fail cables", "reports a fault"),
        (Image::qsfp28().words(34, &[1; 4]), "fail cables", "lane 4 rx power"),
        (Image::sfp_calibrated_outside().words(256 + 104, &[900]), "fail cables", "rx power"),
    ] {
        let found = alarms(&server_with(&[Image::cmis(), image]), "").are(expected, words);
        assert!(found.0[0]["subject"].as_str().unwrap().starts_with("cable of ens1 (SIMULATED"));
        found.are(expected, "serial SN2501X00042").are_all_about(&server::rail(1).nic);
    }
}

fn unused_lanes_copper_and_empty_cages_are_no_finding() {
    let (rx, dark) = (at(0x11, 186), [0; 4]);
    let tree = server_with(&[
        Image::cmis().bytes(210, &[0]),
        Image::cmis().words(rx + 4, &[1, 1]),
        Image::cmis().bytes(3, &[1 << 1]).words(rx, &dark),
        Image::cmis()
            .bytes(at(0x10, 130), &[0x08])
            .words(at(0x11, 160), &[0])
            .words(at(0x11, 176), &[0]),
        Image::copper(),
        Image(Vec::new()),
        Image::qsfp28().words(22, &dark).words(34, &dark),
        Image::qsfp28().words(at(3, 128), &[0; 36]),
        Image::qsfp28().words(34, &dark),
    ]);
    tree.value("sys/class/net/ens8/flags", "0x1002");
    alarms(&tree, "").none();

    // With no link, half of the lanes being dark is no breakout.
    tree.value("sys/class/net/ens1/carrier", 0);
    alarms(&tree, "").are("warn cables", "ens1");
    alarms(&tree, &profile(&tree, "ignore = ['mlx5_1']")).none();
}

fn a_rise_in_uncorrectable_blocks_names_the_cable() {
    let tree = server_with(&[Image::copper(), Image::copper()]);
    ["ens0", "ens1"].iter().for_each(|it| tree.value(&format!("cages/{it}.fec"), "1000 7"));
    let since = format!(
        "--since {}",
        tree.bytes("earlier.json", run(&tree, "capture --output -").stdout).display()
    );
    tree.value("cages/ens0.fec", "900000000 7");
    alarms(&tree, &since).none();
    tree.value("cages/ens1.fec", "1000 9");
    alarms(&tree, "").none();
    alarms(&tree, &since)
        .are("warn cables", "rose by 2")
        .are("warn cables", "OSFP-DAC-2M")
        .are_all_about(&server::rail(1).nic);
}

fn without_the_privilege_the_rest_is_still_shown() {
    let tree = server_with(&[Image::cmis()]);
    tree.bytes("cages/unprivileged", "");
    tree.value("cages/ens0.fec", "5 7");
    tree.bytes("cages/ens0.noisy", "");
    let port = &run(&tree, "run cables --format json").json()["data"]["ports"][0];
    let fec = json!({"corrected_blocks": 5, "uncorrectable_blocks": 7, "corrected_bits": null});
    assert_eq!(port["fec"], fec);
    assert_eq!(port["down_reason"], "bad signal integrity: many physical errors");
    run(&tree, "run cables").exits(0).says("run as root").prints("5 corrected");
    alarms(&tree, "").are("unknown cables", "run as root");
}

fn a_snapshot_has_the_cables_only_if_told_and_redacts_their_serials() {
    let tree = server_with(&[Image::cmis()]);
    let snapshot = |name: &str, flags| {
        tree.bytes(name, run(&tree, &format!("capture --output - {flags}")).stdout)
            .display()
            .to_string()
    };
    let [without, with, redacted] = [("a", ""), ("b", "--cables"), ("c", "--cables --redact")]
        .map(|(name, flags)| snapshot(name, flags));
    probe_host(&format!("run cables --from {without}")).outcome().exits(1).says("capture --cables");
    assert_eq!(
        probe_host(&format!("run cables --from {with}")).outcome().stdout,
        run(&tree, "run cables").stdout
    );
    assert!(read(&redacted).contains("QDD-400G-DR4") && !read(&redacted).contains("SN2501X00042"));
    probe_host(&format!("diff {without} {with}")).outcome().exits(0);

    modules::plug(&tree, "ens0", &Image::cmis().bytes(166, b"SN9").words(at(0x11, 186), &[9000]));
    let changes = probe_host(&format!("diff {with} {}", snapshot("d", "--cables")))
        .outcome()
        .exits(1)
        .prints("SN9501X00042");
    assert!(!changes.stdout.contains("rx_power"), "{}", changes.stdout);
}

/// Pensando's driver serves only some pages.
fn a_page_that_the_driver_lacks_costs_only_that_page() {
    let tree = server_with(&[Image::cmis()]);
    let module = || {
        run(&tree, "run cables --format json").exits(0).json()["data"]["ports"][0]["module"].take()
    };
    let whole = module();
    tree.bytes("cages/no-page-16", "");
    let rest = module();
    assert_eq!(rest["thresholds"], whole["thresholds"]);
    assert_eq!(rest["lanes"][3]["rx_power"], whole["lanes"][3]["rx_power"]);
    assert!(rest["lanes"][3]["rx_power"].is_number());
}

fn an_infiniband_port_says_why_it_is_not_read() {
    let machine = machines::with_switches(machines::H100, machines::CX7_INFINIBAND, 2);
    let why = "only through a network interface";
    run(&machine.tree, "run cables").exits(0).prints("mlx5_0").prints(why);
    assert!(
        !run(&machine.tree, "run cables mlx5_1").exits(0).prints(why).stdout.contains("mlx5_0")
    );
    run(&machine.tree, "run health --only cables --all").exits(0).prints(why);
}
