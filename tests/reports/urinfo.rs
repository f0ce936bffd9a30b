//! `urinfo` on the real loaders of both ABIs, over PoCL.

use std::{path::PathBuf, process::Command};

use rig::Tree;
use serde_json::json;

use crate::support::{Outcome, Run, need, probe_host, read, tool};

crate::cases![
    verbose_output_matches_the_real_tools_samples,
    devices_agree_with_clinfo,
    both_id_styles_name_every_device,
    selectors_give_what_they_should,
    a_selector_is_announced_and_can_be_ignored,
    an_adapter_that_does_not_load_is_named_with_its_missing_dependency,
    no_platform_is_a_complete_report,
    the_version_is_the_loaders,
    a_loader_of_unknown_abi_is_refused,
];

/// With five arguments to `urPlatformGet`, and with four.
const LOADERS: [&str; 2] = ["ur2025", "ur2026"];
const TWO_DEVICES: (&str, &str) = ("POCL_DEVICES", "pthread basic");

fn loader(name: &str) -> PathBuf {
    need(rig::file("/etc/OpenCL/vendors/pocl.icd"));
    need(rig::lab(name)).join("lib/libur_loader.so.0")
}

fn with_pocl(mut command: Command, variables: &[(&str, &str)]) -> Outcome {
    let cache = Tree::default();
    command.env("POCL_CACHE_DIR", cache.root()).envs(variables.iter().copied()).outcome()
}

fn urinfo(name: &str, variables: &[(&str, &str)], arguments: &str) -> Outcome {
    with_pocl(
        probe_host(&format!("run urinfo {arguments} --lib ur={}", loader(name).display())),
        variables,
    )
}

/// The samples are from another machine. These depend on its processor or its memory.
const OF_THE_MACHINE: [&str; 13] = [
    "NAME",
    "VENDOR",
    "VERSION",
    "VECTOR_WIDTH",
    "COMPUTE_UNITS",
    "CLOCK_FREQUENCY",
    "MEM_ALLOC_SIZE",
    "GLOBAL_MEM_",
    "LOCAL_MEM_SIZE",
    "CONSTANT_BUFFER_SIZE",
    "IMAGE2D_MAX",
    "IMAGE_MAX_BUFFER",
    "PARTITION_MAX",
];

fn verbose_output_matches_the_real_tools_samples() {
    for (name, release) in LOADERS.into_iter().zip(["2025.2.1", "2026.2.1"]) {
        let sample = read(need(rig::capture(&format!("samples/urinfo-verbose-{release}.txt"))));
        let ours = urinfo(name, &[TWO_DEVICES], "-v").exits(0).stdout;
        assert_eq!(ours.lines().count(), sample.lines().count(), "{name}");
        for (own, theirs) in ours.lines().zip(sample.lines()).skip(2) {
            let (label, value) = theirs.split_once(": ").unwrap_or((theirs, ""));
            let own_value = own
                .strip_prefix(label)
                .unwrap_or_else(|| panic!("{name}: {own} is not {theirs}"))
                .trim_start_matches(": ");
            match value {
                // A raw pointer.
                _ if value.starts_with("0x") => assert!(own_value.starts_with("adapter("), "{own}"),
                // How the real tool fails on an empty array.
                "UR_RESULT_ERROR_INVALID_NULL_POINTER" => assert_eq!(own_value, "{  }"),
                _ if label.starts_with("      ")
                    && !value.starts_with("UR_")
                    && OF_THE_MACHINE.iter().any(|it| label.contains(it)) =>
                {
                    assert_eq!(
                        own_value.parse::<u64>().is_ok(),
                        value.parse::<u64>().is_ok(),
                        "{own}"
                    );
                }
                _ => assert_eq!(own, theirs, "{name}"),
            }
        }
    }
}

fn devices_agree_with_clinfo() {
    let clinfo = with_pocl(tool("clinfo", "--raw"), &[]).stdout;
    let theirs = |name: &str| {
        clinfo
            .lines()
            .find_map(|line| Some(line.split_once(&format!(" {name} "))?.1.trim()))
            .unwrap()
    };
    for name in LOADERS {
        let document = urinfo(name, &[], "--format json").exits(0).json();
        let adapters = document["data"]["adapters"].as_array().unwrap();
        let platform = &adapters.iter().find(|adapter| adapter["backend"] == "opencl").unwrap()["platforms"]
            [0];
        let device = &platform["devices"][0];
        assert_eq!(platform["name"], theirs("CL_PLATFORM_NAME"));
        assert_eq!(device["driver_version"], theirs("CL_DRIVER_VERSION"));
        for key in ["name", "vendor", "version", "profile"] {
            assert_eq!(device[key], theirs(&format!("CL_DEVICE_{}", key.to_uppercase())), "{name}");
        }
        for key in [
            "max_compute_units",
            "max_work_group_size",
            "address_bits",
            "local_mem_size",
            "global_mem_cache_size",
            "native_vector_width_float",
            "max_samplers",
        ] {
            assert_eq!(
                device[key].to_string(),
                theirs(&format!("CL_DEVICE_{}", key.to_uppercase())),
                "{name} {key}"
            );
        }
        let mut flags = Vec::from_iter(
            theirs("CL_DEVICE_SINGLE_FP_CONFIG")
                .split(" | ")
                .map(|flag| flag.trim_start_matches("CL_FP_")),
        );
        let mut own = Vec::from_iter(
            device["single_fp_config"]
                .as_array()
                .unwrap()
                .iter()
                .map(|flag| flag.as_str().unwrap()),
        );
        flags.sort_unstable();
        own.sort_unstable();
        assert_eq!(own, flags);
        assert_eq!(
            json!([device["image_support"], device["uuid"], device["max_work_item_sizes"][0]]),
            json!([true, null, 4096])
        );
    }
}

fn ids(outcome: &Outcome) -> Vec<&str> {
    outcome
        .stdout
        .lines()
        .map(|line| line.split_once(" Portable Computing Language, ").unwrap().0)
        .collect()
}

fn both_id_styles_name_every_device() {
    for (name, adapter) in LOADERS.into_iter().zip([1, 0]) {
        assert_eq!(
            ids(&urinfo(name, &[TWO_DEVICES], "")),
            ["[opencl:cpu][opencl:0]", "[opencl:cpu][opencl:1]"]
        );
        let expected = [0, 1]
            .map(|device| format!("[adapter({adapter},opencl):platform(0):device({device},cpu)]"));
        assert_eq!(ids(&urinfo(name, &[TWO_DEVICES], "--no-linear-ids")), expected);
    }
}

fn selectors_give_what_they_should() {
    for name in LOADERS {
        let run = |selector| urinfo(name, &[("ONEAPI_DEVICE_SELECTOR", selector)], "");
        for selector in [
            "opencl:cpu",
            "opencl:0",
            "*:cpu",
            "opencl:gpu,cpu",
            "OpenCL:CPU",
            "!opencl:gpu",
            "!cuda:*",
            "opencl:gpu;opencl:cpu",
            "",
        ] {
            assert_eq!(ids(&run(selector).exits(0)).len(), 1, "{name} {selector}");
        }
        for selector in ["bogus:*", "opencl:bogus", ":cpu", "opencl:99999999999999999999"] {
            assert_eq!(run(selector).exits(1).says(&format!("bad term {selector:?}")).stdout, "");
        }
        let second =
            urinfo(name, &[TWO_DEVICES, ("ONEAPI_DEVICE_SELECTOR", "opencl:*;!opencl:0")], "");
        assert_eq!(ids(&second.prints("pthread")), ["[opencl:cpu]"]);
    }
}

fn a_selector_is_announced_and_can_be_ignored() {
    for name in LOADERS {
        let run = |arguments| {
            urinfo(name, &[("ONEAPI_DEVICE_SELECTOR", "level_zero:*")], arguments).exits(0)
        };
        assert_eq!(
            run("")
                .says("info: Output filtered by ONEAPI_DEVICE_SELECTOR")
                .says("hides them all")
                .stdout,
            ""
        );
        let ignored = run("--ignore-device-selector");
        assert_eq!(ids(&ignored), ["[opencl:cpu][opencl:0]"]);
        assert!(!ignored.stderr.contains("filtered"));
    }
}

/// The lab has this loader without the memory library that its Level Zero adapter needs.
fn an_adapter_that_does_not_load_is_named_with_its_missing_dependency() {
    urinfo("ur2026", &[], "")
        .exits(0)
        .says("the level_zero adapter does not load: libumf.so.1")
        .prints("[opencl:0]");
    urinfo("ur2025", &[], "").succeeds_quietly();
}

fn no_platform_is_a_complete_report() {
    let empty = Tree::default();
    let report = urinfo("ur2025", &[("OCL_ICD_VENDORS", empty.root().to_str().unwrap())], "");
    assert_eq!(report.exits(0).says("no devices").stdout, "");
}

fn the_version_is_the_loaders() {
    assert_eq!(urinfo("ur2026", &[], "--version").succeeds_quietly().stdout, "urinfo v0.12.0\n");
}

fn a_loader_of_unknown_abi_is_refused() {
    let library = rig::c_library("faulty_amdsmi", &["-Damdsmi_init=urLoaderInit"]);
    probe_host(&format!("run urinfo --lib ur={}", library.display()))
        .env("FAULT", "crash")
        .outcome()
        .exits(1)
        .says("unknown ABI");
}
