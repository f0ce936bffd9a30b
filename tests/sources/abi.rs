//! Our C structs, held against the real headers by the C compiler.

use std::{path::Path, process::Command};

use probe_host::sources::{
    amdsmi, bmc,
    c_abi::Layout,
    cuda, fabric, hip, hsa, nvml,
    system::{ethtool, storage::nvme},
};
use rig::Tree;

use crate::support::{Outcome, Run, need};

crate::cases![
    amdsmi_nic_structs_match_the_header,
    amdsmi_gpu_structs_match_the_oldest_and_newest_headers,
    hip_structs_match_the_headers,
    nvml_structs_and_numbers_match_the_header,
    fabric_structs_and_names_match_the_header,
    ethtool_structs_match_the_header,
    the_kernels_other_structs_match_their_headers,
    the_calls_that_put_devices_under_load_match_their_headers,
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
    compile(
        "amd_smi/amdsmi.h",
        &need(rig::lab("sid")).join("usr/include"),
        equalities(GPU_CONSTANTS),
    )
    .exits(0);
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

fn nvml_structs_and_numbers_match_the_header() {
    let include = need(rig::nvidia::include_folder());
    compile_assertions("nvml.h", &include, nvml::abi::LAYOUTS).exits(0);
    compile("nvml.h", &include, equalities(nvml::abi::CONSTANTS)).exits(0);
    compile("nvml.h", &include, equalities(&[("NVML_FI_DEV_MEMORY_TEMP", 83)])).exits(1);
}

/// Debian's header is of 1.17. What 2.x adds is held against that library's own dump in `fabric_info`.
fn fabric_structs_and_names_match_the_header() {
    let (header, here) = ("rdma/fabric.h", Path::new("."));
    let text = crate::support::read(need(rig::file(&format!("/usr/include/{header}"))));
    compile_assertions(header, here, fabric::abi::LAYOUTS).exits(0);

    let size = fabric::abi::Domain::size_in((1, 17));
    let whole @ Layout { fields, .. } = fabric::abi::Domain::LAYOUT;
    let fields = &fields[..fields.partition_point(|(_, offset, _)| *offset < size)];
    compile_assertions(header, here, &[Layout { size, fields, ..whole }]).exits(0);

    let names = fabric::names::ALL.iter().flat_map(|table| fabric::names::in_version(table, 1));
    let conditions = Vec::from_iter(
        names
            .filter(|(_, name)| text.contains(name))
            .map(|(value, name)| format!("{name} == {value}ULL")),
    );
    assert!(conditions.len() > 140, "{}", conditions.len());
    compile(header, here, conditions).exits(0);
}

fn ethtool_structs_match_the_header() {
    compile_assertions("linux/ethtool.h", Path::new("."), ethtool::ffi::LAYOUTS).exits(0);
    compile("linux/ethtool_netlink.h", Path::new("."), equalities(ethtool::messages::CONSTANTS))
        .exits(0);
}

fn the_kernels_other_structs_match_their_headers() {
    for (header, layouts, constants) in [
        ("linux/nvme_ioctl.h", nvme::LAYOUTS, nvme::CONSTANTS),
        ("linux/ipmi.h", bmc::ffi::LAYOUTS, bmc::ffi::CONSTANTS),
        (
            "rdma/ib_user_mad.h",
            probe_host::sources::system::uplinks::umad::LAYOUTS,
            probe_host::sources::system::uplinks::umad::CONSTANTS,
        ),
        ("linux/dcbnl.h", &[], probe_host::sources::system::qos::CONSTANTS),
    ] {
        let header = &format!("sys/ioctl.h>\n#include <{header}");
        compile_assertions(header, Path::new("."), layouts).exits(0);
        compile(header, Path::new("."), equalities(constants)).exits(0);
    }
}

fn the_calls_that_put_devices_under_load_match_their_headers() {
    let signature = |(name, types): &(&str, &[&str])| {
        let types = Vec::from_iter(types.iter().map(|it| in_c(it))).join(", ");
        format!(
            "__builtin_types_compatible_p(__typeof__(&{name}), CUresult (*)({}))",
            if types.is_empty() { "void" } else { &types }
        )
    };
    let include = need(rig::lab("cuda-headers")).join("targets/x86_64-linux/include");
    compile(
        "cuda.h",
        &include,
        cuda::SIGNATURES.iter().map(signature).chain(equalities(cuda::CONSTANTS)).collect(),
    )
    .exits(0);
    compile(
        "cuda.h",
        &include,
        vec![signature(&("cuMemAlloc_v2", &["*mut CUdeviceptr", "c_uint"]))],
    )
    .exits(1);

    let (header, here) = ("stdbool.h>\n#include <hsa/hsa_ext_amd.h", Path::new("."));
    compile(header, here, equalities(hsa::copies::CONSTANTS)).exits(0);
    // These structs are only the starts of libfabric's.
    let header = "rdma/fi_endpoint.h>\n#include <rdma/fi_cm.h>\n#include <rdma/fi_errno.h";
    let places = conditions_of(fabric::operations::LAYOUTS)
        .into_iter()
        .filter(|it| !it.starts_with("sizeof(struct"));
    compile(header, here, places.chain(equalities(fabric::operations::CONSTANTS)).collect())
        .exits(0);
}

fn in_c(rust: &str) -> String {
    match (rust.strip_prefix("*mut "), rust.strip_prefix("*const ")) {
        (Some(inner), _) => in_c(inner) + " *",
        (_, Some(inner)) => in_c(inner) + " const *",
        _ => rust.replace("c_uint", "unsigned").replace("usize", "size_t").replace("c_", ""),
    }
}

fn a_wrong_offset_is_noticed() {
    let fields = &[("n_stats", 0, 4)];
    let wrong = Layout { c_name: "struct ethtool_stats", size: 8, fields, pointers: &[false] };
    compile_assertions("linux/ethtool.h", Path::new("."), &[wrong]).exits(1).says("n_stats");
}

fn equalities(constants: &[(&str, u64)]) -> Vec<String> {
    constants.iter().map(|(name, value)| format!("({name}) == {value}ULL")).collect()
}

fn compile_assertions(header: &str, include: &Path, layouts: &[Layout]) -> Outcome {
    compile(header, include, conditions_of(layouts))
}

fn conditions_of(layouts: &[Layout]) -> Vec<String> {
    let mut conditions = Vec::new();
    let mut assert = |condition| conditions.push(condition);
    for Layout { c_name, size, fields, .. } in layouts {
        assert(format!("sizeof({c_name}) == {size}"));
        for (field, offset, size) in fields.iter().filter(|(field, ..)| !field.starts_with('_')) {
            let field = field.trim_start_matches("r#");
            assert(format!("offsetof({c_name}, {field}) == {offset}"));
            assert(format!("sizeof((({c_name} *)0)->{field}) == {size}"));
        }
    }
    conditions
}

fn compile(header: &str, include: &Path, conditions: Vec<String>) -> Outcome {
    let assertions = conditions
        .iter()
        .map(|condition| format!("_Static_assert({condition}, \"{condition}\");\n"));
    let code =
        format!("#include <stddef.h>\n#include <{header}>\n{}", String::from_iter(assertions));
    let scratch = Tree::default();
    Command::new("cc")
        .args(["-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-I"])
        .arg(include)
        .arg(scratch.bytes("check.c", code))
        .outcome()
}
