//! Our C structs, held against the real headers by the C compiler.

use std::{fmt::Write, path::Path, process::Command};

use probe_host::sources::{amdsmi, c_abi::Layout, hip, system::ethtool};
use rig::Tree;

use crate::support::{Outcome, Run, need};

crate::cases![
    amdsmi_nic_structs_match_the_header,
    amdsmi_gpu_structs_match_the_oldest_and_newest_headers,
    hip_structs_match_the_headers,
    ethtool_structs_match_the_header,
    a_wrong_offset_is_noticed
];

fn amdsmi_nic_structs_match_the_header() {
    let include = need(rig::lab("sid")).join("usr/include");
    compile_assertions("amd_smi/amdsmi.h", &include, amdsmi::abi::NIC_LAYOUTS).exits(0);
}

fn amdsmi_gpu_structs_match_the_oldest_and_newest_headers() {
    use amdsmi::abi::*;
    for (suite, own) in [("trixie", OLDEST_GPU_LAYOUTS), ("sid", NEWEST_GPU_LAYOUTS)] {
        let include = need(rig::lab(suite)).join("usr/include");
        for layouts in [own, GPU_LAYOUTS] {
            compile_assertions("amd_smi/amdsmi.h", &include, layouts).exits(0);
        }
    }
}

fn hip_structs_match_the_headers() {
    let header = "hip/hip_runtime_api.h";
    need(rig::file(&format!("/usr/include/{header}")));
    compile_assertions(header, Path::new("."), &[hip::abi::PropertiesR0000::LAYOUT]).exits(0);
    compile_assertions(
        header,
        &need(rig::lab("sid")).join("usr/include"),
        &[hip::abi::PropertiesR0600::LAYOUT],
    )
    .exits(0);
}

fn ethtool_structs_match_the_header() {
    compile_assertions("linux/ethtool.h", Path::new("."), ethtool::ffi::LAYOUTS).exits(0);
}

fn a_wrong_offset_is_noticed() {
    let wrong = Layout { c_name: "struct ethtool_stats", size: 8, fields: &[("n_stats", 0, 4)] };
    compile_assertions("linux/ethtool.h", Path::new("."), &[wrong]).exits(1).says("n_stats");
}

fn compile_assertions(header: &str, include: &Path, layouts: &[Layout]) -> Outcome {
    let mut code = format!("#include <stddef.h>\n#include <{header}>\n");
    let mut assert = |condition: String| {
        writeln!(code, "_Static_assert({condition}, \"{condition}\");").unwrap()
    };
    for Layout { c_name, size, fields } in layouts {
        assert(format!("sizeof({c_name}) == {size}"));
        for (field, offset, size) in fields.iter().filter(|(field, ..)| !field.starts_with('_')) {
            let field = field.trim_start_matches("r#");
            assert(format!("offsetof({c_name}, {field}) == {offset}"));
            assert(format!("sizeof((({c_name} *)0)->{field}) == {size}"));
        }
    }
    let scratch = Tree::default();
    Command::new("cc")
        .args(["-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-I"])
        .arg(include)
        .arg(scratch.bytes("check.c", code))
        .outcome()
}
