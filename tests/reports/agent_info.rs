//! `agent-info` beside the real rocminfo, over the real runtimes and a simulated kernel.

use std::collections::BTreeMap;

use rig::{
    Tree,
    gpus::{self, MI210, MI300X_IN_FOUR, RADEON_6900},
};

use crate::support::{
    Run, assert_layout, need,
    rocm::{BOTH, Rocm},
    tool_in,
};

crate::cases![
    generated_nodes_agree_with_rocminfo,
    rocm_7_agrees_with_rocminfo,
    captured_nodes_agree_with_rocminfo,
    what_rocminfo_does_not_print_agrees_with_the_topology,
    an_attribute_that_an_old_runtime_refuses_is_absent,
    agents_are_selected_by_type_and_number,
    the_layout_is_as_reviewed,
];

/// rocminfo's labels that are not ours less our prefix.
const LABELS: [(&str, &str); 15] = [
    ("Float Round Mode", "Floating Rounding Mode"),
    ("Features", "Feature"),
    ("Max Clock Freq. (MHz)", "Max Clock Frequency"),
    ("Max fbarriers/Workgrp", "Max number Of fbarriers Per Workgroup"),
    ("Pool Info", "Memory Pools"),
    ("ISA Info", "ISAs"),
    ("L1", "$L1"),
    ("L2", "$L2"),
    ("L3", "$L3"),
    ("x", "Dim[0]"),
    ("y", "Dim[1]"),
    ("z", "Dim[2]"),
    ("Pool", "Memory Pool"),
    ("FLAGS", "Global Flag"),
    ("Default Rounding Mode 2", "Base Profile Rounding Mode"),
];

/// Fields by agent and path, in lower case and without the words that only repeat the section.
type Fields = BTreeMap<String, String>;

fn fields(lines: impl Iterator<Item = (usize, String, String)>) -> Fields {
    let mut above = Vec::<(usize, String)>::new();
    let mut fields = Fields::new();
    for (indent, label, value) in lines {
        above.retain(|(outer, _)| *outer < indent);
        above.push((indent, label.to_lowercase()));
        if !value.is_empty() {
            fields.insert(
                Vec::from_iter(above.iter().map(|(_, label)| label.as_str())).join("/"),
                value,
            );
        }
    }
    fields
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn ours(text: &str) -> Fields {
    fields(text.lines().filter_map(|line| {
        let (label, value) = line.trim().split_once(':')?;
        let own =
            ["Agent ", "Memory Pool ", "ISA "].iter().find_map(|prefix| label.strip_prefix(prefix));
        Some(match own {
            Some(number) if number.starts_with('#') => {
                (indent_of(line) * 2, label.replace('#', ""), String::new())
            }
            Some(own) => (indent_of(line) * 2 + 1, own.into(), value.trim().into()),
            None => (indent_of(line) * 2, label.into(), value.trim().into()),
        })
    }))
}

fn theirs(text: &str) -> Fields {
    let text = text.replace("; FLAGS:", "\n      FLAGS:");
    let mut previous = String::new();
    fields(
        text.lines()
            .filter(|line| !line.starts_with(['=', '*', '\x1b']) && !line.trim().is_empty())
            .map(|line| {
                let is_dimension =
                    ["x ", "y ", "z "].iter().any(|name| line.trim_start().starts_with(name));
                let (label, value) = line
                    .trim()
                    .split_once(if is_dimension { ' ' } else { ':' })
                    .unwrap_or((line.trim(), ""));
                let mut label =
                    if label == previous { format!("{label} 2") } else { label.to_owned() };
                previous.clone_from(&label);
                for (their, our) in LABELS {
                    if label == their
                        || (their == "Pool" && label.starts_with("Pool ") && label != "Pool Info")
                    {
                        label = label.replacen(their, our, 1);
                    }
                }
                // Numbers are repeated in hexadecimal.
                (indent_of(line), label, value.split('(').next().unwrap().trim().into())
            }),
    )
}

/// What we should show where rocminfo shows `value`, or `None` for a field that we leave out.
fn expected(path: &str, value: &str, theirs: &Fields) -> Option<String> {
    let (section, label) = path.rsplit_once('/').unwrap_or(("", path));
    let agent = path.split('/').next().unwrap();
    let is_cpu = theirs.get(&format!("{agent}/device type")).is_some_and(|it| it == "CPU");
    let is_allocatable =
        theirs.get(&format!("{section}/allocatable")).is_some_and(|it| it == "TRUE");
    Some(match (label, value) {
        // rocminfo's faults: a CPU's caches are 1024 times too large, and an ISA's grid is cut to 32 bits.
        ("$l1" | "$l2" | "$l3", _) if is_cpu => {
            format!("{}KB", value.parse::<u64>().unwrap() / 1024)
        }
        ("grid max size", "4294967295") if section.contains("/isas/") => u64::MAX.to_string(),
        // Placeholders for no value.
        ("uuid", "CPU-XX" | "GPU-XX") => "N/A".into(),
        ("alloc granule" | "alloc alignment", _) if !is_allocatable => return None,
        // The same value in other words.
        ("$l1" | "$l2" | "$l3" | "size", _) => format!("{value}KB"),
        ("max clock frequency", _) => format!("{value}MHz"),
        ("system timestamp freq.", _) => value.replace(".000000", ""),
        ("feature", "None" | "None specified") => "NONE".into(),
        ("global flag", _) => value.replace("KERNARG", "KERNARG INIT"),
        ("machine models", _) => value.replace("HSA_MACHINE_MODEL_", ""),
        ("profiles", "HSA_PROFILE_BASE") => "BASE_PROFILE".into(),
        _ => value.into(),
    })
}

fn assert_agrees_with_rocminfo(tree: &Tree, rocm: Rocm, agent_count: usize) {
    let theirs = theirs(
        &tool_in(&rocm.on(tree), need(rig::program("rocminfo")), "").outcome().exits(0).stdout,
    );
    let ours = ours(&rocm.run(tree, "agent-info").exits(0).stdout);
    let count =
        |fields: &Fields, end: &str| fields.keys().filter(|path| path.ends_with(end)).count();
    assert_eq!(count(&theirs, "/device type"), agent_count, "{rocm:?}");
    for end in ["/device type", "/segment", "/fast f16", "/$l1", "/$l2", "/$l3"] {
        assert_eq!(count(&ours, end), count(&theirs, end), "{rocm:?} {end}");
    }
    for (path, value) in &theirs {
        assert_eq!(ours.get(path), expected(path, value, &theirs).as_ref(), "{rocm:?} {path}");
    }
}

fn generated_nodes_agree_with_rocminfo() {
    for rocm in BOTH {
        assert_agrees_with_rocminfo(&gpus::node(&[]), rocm, 1);
        assert_agrees_with_rocminfo(&gpus::node(&[MI210, RADEON_6900, MI210]), rocm, 4);
    }
    assert_agrees_with_rocminfo(&gpus::node(&[MI300X_IN_FOUR; 2]), Rocm::Six, 9);
}

fn rocm_7_agrees_with_rocminfo() {
    assert_agrees_with_rocminfo(&gpus::node(&[MI210, RADEON_6900, MI210]), Rocm::Seven, 4);
    assert_agrees_with_rocminfo(&gpus::node(&[MI300X_IN_FOUR; 2]), Rocm::Seven, 9);
}

fn captured_nodes_agree_with_rocminfo() {
    for (name, agent_counts) in [
        ("topology-parsing", [3, 3]),
        ("topo-mi210-xgmi-pcie", [10, 10]),
        ("topology-parsing-mi308", [2, 34]),
    ] {
        let tree = need(gpus::captured(name));
        for (rocm, agent_count) in BOTH.into_iter().zip(agent_counts) {
            assert_agrees_with_rocminfo(&tree, rocm, agent_count);
        }
    }
}

fn what_rocminfo_does_not_print_agrees_with_the_topology() {
    let document =
        Rocm::Six.run(&gpus::node(&[MI210]), "agent-info --format json").succeeds_quietly().json();
    let [cpu, gpu] = [0, 1].map(|index| &document["data"]["agents"][index]);
    assert_eq!(cpu["cache_sizes"][0], 48 << 10);
    assert_eq!(gpu["pci_address"], "0000:e3:00.0");
    assert_eq!(gpu["pools"][1]["global_flags"][0], "EXTENDED FINE GRAINED");
    for (key, value) in [
        ("asic_revision", 1),
        ("xcc_count", 1),
        ("packet_processor_firmware", 92),
        ("sdma_firmware", 9),
        ("sdma_engines", 2),
        ("sdma_xgmi_engines", 3),
        ("memory_width", 4096),
        ("memory_max_clock", 1600),
    ] {
        assert_eq!(gpu[key], value, "{key}");
    }
}

fn an_attribute_that_an_old_runtime_refuses_is_absent() {
    let report = Rocm::Five.run(&gpus::node(&[MI210]), "agent-info").succeeds_quietly();
    assert_eq!(
        ["XNACK Enabled", "Agent SDMA engine uCode"].map(|label| report.values_of(label)),
        [["N/A"]; 2]
    );
}

fn agents_are_selected_by_type_and_number() {
    let tree = gpus::node(&[MI210, RADEON_6900]);
    let run = |arguments: &str| Rocm::Six.run(&tree, &format!("agent-info {arguments}"));
    for (arguments, names) in [
        ("--type cpu", &["Simulated CPU"][..]),
        ("--type GPU", &["gfx90a", "gfx1030"]),
        ("--type gpu --agent 1", &["gfx1030"]),
        ("--agent 2", &["gfx90a"]),
    ] {
        assert_eq!(run(arguments).succeeds_quietly().values_of("Agent Name"), names);
    }
    run("--type gpu --agent 2").exits(1).says("there is no GPU 2: HSA has 2, numbered from 0");
}

fn the_layout_is_as_reviewed() {
    let report = Rocm::Six.run(&gpus::node(&[MI210]), "agent-info --type gpu").succeeds_quietly();
    assert_layout("agent-info.txt", &report.stdout);
}
