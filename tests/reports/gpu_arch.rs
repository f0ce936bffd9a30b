//! `gpu-arch`: the real HIP runtimes, the built-in table beside LLVM, and rocRoller's files.

use std::{collections::BTreeSet, path::Path};

use rig::{
    Tree,
    gpus::{self, FUTURE, MI210, MI300X_IN_FOUR, RADEON_6900},
};
use serde_json::{Value, json};

use crate::support::{
    Outcome, Run, assert_layout, need, probe_host, read, report_on,
    rocm::{BOTH, Rocm},
    tool,
};

crate::cases![
    every_device_is_listed_through_both_hip_layouts,
    hip_7_lists_the_same_devices,
    every_captured_device_is_listed,
    partitions_are_devices_with_one_target,
    an_unknown_gpu_loses_no_other,
    without_hip_the_devices_are_kfds,
    targets_are_looked_up_with_no_gpu,
    the_builtin_table_agrees_with_llvm,
    real_rocroller_files_are_read_whole,
    a_file_is_named_by_flag_or_variable_and_may_be_saved_on_windows,
    message_pack_shows_ordinals_and_says_so,
    a_bad_file_is_an_error_that_names_the_place,
];

const YAML: &str = "\
Architectures:
  gfx90a:sramecc+:
    Capabilities:
      HasMFMA: 0
      MaxLdsSize: 65536
    InstructionInfos:
      ds_read_b32:
        Instruction: ds_read_b32
        WaitCount: 1
        WaitQueues: [DSQueue]
        Latency: 4
        ImplicitAccess: false
        IsBranch: true
        MaxLiteral: 65535
";

fn with_file(file: &Path, arguments: &str) -> Outcome {
    probe_host(&format!("run gpu-arch {arguments} --arch-file")).arg(file).outcome()
}

fn every_device_is_listed_through_both_hip_layouts() {
    let tree = gpus::node(&[MI210, RADEON_6900, MI210]);
    for rocm in BOTH {
        assert_layout("gpu-arch.txt", &rocm.run(&tree, "gpu-arch").succeeds_quietly().stdout);
        assert_eq!(
            rocm.run(&tree, "gpu-arch --offload-arch").stdout,
            "gfx90a:sramecc+:xnack-\ngfx1030\n"
        );
        assert_eq!(rocm.run(&tree, "gpu-arch --device 1").values_of("Family"), ["RDNA 2"]);
        rocm.run(&tree, "gpu-arch --device 3").exits(1).says("there is no device 3");
    }
}

fn hip_7_lists_the_same_devices() {
    let tree = gpus::node(&[MI210, RADEON_6900, MI210]);
    assert_layout("gpu-arch.txt", &Rocm::Seven.run(&tree, "gpu-arch").succeeds_quietly().stdout);
    let sources = &Rocm::Seven.run(&tree, "gpu-arch --format json").json()["sources"];
    assert!(sources["hip"]["version"].as_str().unwrap().starts_with("7."), "{sources}");
}

fn every_captured_device_is_listed() {
    for (name, target, counts) in [
        ("topology-parsing", "gfx900:xnack-", [2, 2]),
        ("topo-mi210-xgmi-pcie", "gfx90a:sramecc+:xnack-", [8, 8]),
        ("topology-parsing-mi308", "gfx942:sramecc+:xnack-", [0, 32]),
    ] {
        let tree = need(gpus::captured(name));
        for (rocm, count) in BOTH.into_iter().zip(counts) {
            assert_eq!(
                rocm.run(&tree, "gpu-arch").exits(0).values_of("Target"),
                vec![target; count]
            );
        }
    }
}

fn partitions_are_devices_with_one_target() {
    let data = &Rocm::Six
        .run(&gpus::node(&[MI300X_IN_FOUR]), "gpu-arch --format json")
        .succeeds_quietly()
        .json()["data"];
    assert_eq!(data["offload_archs"], json!(["gfx942:sramecc+:xnack-"]));
    let last = &data["devices"][3];
    assert_eq!(
        json!([last["pci_address"], last["is_default"], last["sramecc"], last["xnack"]]),
        json!(["0000:e3:00.3", false, true, false])
    );
}

fn an_unknown_gpu_loses_no_other() {
    let tree = gpus::node(&[RADEON_6900, MI210]);
    let file = tree.bytes("only-gfx90a.yaml", YAML);
    let report = Rocm::Six
        .run(&tree, &format!("gpu-arch --arch-file {}", file.display()))
        .succeeds_quietly();
    assert_eq!(
        [report.values_of("Architecture"), report.values_of("Entry")],
        [["unknown"], ["gfx90a:sramecc+"]]
    );
}

fn without_hip_the_devices_are_kfds() {
    let report =
        report_on(&gpus::node(&[FUTURE, MI210]), "gpu-arch").exits(0).says("these are KFD's GPUs");
    assert_eq!(report.values_of("Target"), ["gfx1900", "gfx90a"]);
    assert_eq!(
        [report.values_of("Architecture"), report.values_of("Family")],
        [["unknown"], ["CDNA 2"]]
    );
    report_on(&rig::nics::empty(), "gpu-arch").exits(1).says("KFD shows no topology");
}

fn targets_are_looked_up_with_no_gpu() {
    let run = |arguments: &str| probe_host(&format!("run gpu-arch {arguments}")).outcome();
    assert_layout("gpu-arch-list.txt", &run("--list").succeeds_quietly().stdout);
    let document = run("--target GFX942:sramecc+:xnack+ --format json").succeeds_quietly().json();
    assert_eq!(document["data"]["targets"][0]["architecture"]["family"], "CDNA 3");
    assert_eq!(document["sources"], json!({}));
    run("--target gfx1100:xnack+").exits(0).says("has no xnack setting");
    run("--target gfx9999 --target gfx908")
        .exits(1)
        .says("gfx9999 is not in the built-in table")
        .prints("CDNA 1");
    run("--target sm_90").exits(2).says("is not a target");
    run("--list --device 0").exits(2).says("only one of");
    run("--list --instruction s_nop").exits(2).says("needs --arch-file");
}

/// An instruction for each thing that the table can claim.
const WITNESSES: &[(&str, &[&str])] = &[
    ("v_mfma_f64_16x16x4f64", &["MFMA", "f64"]),
    ("v_mfma_f32_16x16x4f32", &["MFMA", "f32"]),
    ("v_mfma_f32_16x16x8_xf32", &["xf32"]),
    ("v_mfma_f32_16x16x16f16", &["f16"]),
    ("v_mfma_f32_16x16x8bf16", &["bf16"]),
    ("v_mfma_f32_16x16x16_bf16", &["bf16"]),
    ("v_mfma_i32_4x4x4i8", &["i8"]),
    ("v_mfma_f32_16x16x32_fp8_bf8", &["fp8", "bf8"]),
    ("v_mfma_f32_16x16x128_f8f6f4", &["fp8", "bf8", "fp6", "bf6", "fp4"]),
    ("v_smfmac_f32_16x16x32_f16", &["sparse"]),
    ("v_wmma_f32_16x16x16_f16", &["WMMA", "f16"]),
    ("v_wmma_f32_16x16x16_bf16", &["bf16"]),
    ("v_wmma_i32_16x16x16_iu8", &["i8"]),
    ("v_wmma_i32_16x16x16_iu4", &["i4"]),
    ("v_wmma_f32_16x16x16_fp8_bf8", &["fp8", "bf8"]),
    ("v_swmmac_f32_16x16x32_f16", &["sparse"]),
    ("v_wmma_f32_16x16x4_f32", &["WMMA", "f32"]),
    ("v_wmma_f32_16x16x32_f16", &["f16"]),
    ("v_wmma_f32_16x16x32_bf16", &["bf16"]),
    ("v_wmma_i32_16x16x64_iu8", &["i8"]),
    ("v_wmma_f32_16x16x128_f8f6f4", &["fp8", "bf8", "fp6", "bf6", "fp4"]),
    ("v_swmmac_f32_16x16x64_f16", &["sparse"]),
    ("v_dot2_f32_f16", &["dot"]),
];

fn the_builtin_table_agrees_with_llvm() {
    let scratch = Tree::default();
    let empty = scratch.bytes("empty.ll", "define amdgpu_kernel void @k() { ret void }");
    let greedy = scratch.bytes(
        "greedy.ll",
        "@lds = addrspace(3) global [4000000 x i8] poison
        define amdgpu_kernel void @k() { store volatile i8 1, ptr addrspace(3) @lds\nret void }",
    );
    let mnemonics = scratch
        .bytes("all.s", String::from_iter(WITNESSES.iter().map(|(name, _)| format!("{name}\n"))));
    let document = probe_host("run gpu-arch --list --format json").outcome().json();
    let rows = document["data"]["targets"].as_array().unwrap();

    let help = tool("llc-22", "-mtriple=amdgcn -mcpu=help").outcome().stderr;
    let processors = help
        .lines()
        .filter(|line| line.contains("- Select the"))
        .filter_map(|line| line.split_whitespace().next());
    let current: BTreeSet<_> =
        processors.filter(|name| name.starts_with("gfx9") || name.starts_with("gfx1")).collect();
    assert_eq!(
        BTreeSet::from_iter(rows.iter().map(|row| row["target"].as_str().unwrap())),
        current
    );

    for row in rows {
        let (name, facts) = (row["target"].as_str().unwrap(), &row["architecture"]);
        let llc = |file| {
            tool(
                "llc-22",
                &format!("-mtriple=amdgcn-amd-amdhsa -mcpu={name} -mattr=+xnack,+sramecc -o -"),
            )
            .arg(file)
            .outcome()
        };
        let assembly = llc(&empty)
            .exits(0)
            .prints(&format!(".wavefront_size: {}\n", facts["wavefront_size"]))
            .stdout;
        assert_eq!(facts["supports_xnack"], assembly.contains(":xnack+"), "{name}");
        assert_eq!(facts["supports_sramecc"], assembly.contains(":sramecc+"), "{name}");
        llc(&greedy).says(&format!("exceeds limit ({})", facts["lds_size"]));

        // A bare mnemonic that the processor has is refused for its operands, and any other for itself.
        let errors = tool("llvm-mc-22", &format!("-triple=amdgcn-amd-amdhsa -mcpu={name}"))
            .arg(&mnemonics)
            .outcome()
            .stderr;
        let has =
            |line: usize| errors.contains(&format!("all.s:{line}:1: error: too few operands"));
        let mut witnessed: BTreeSet<&str> = (1..)
            .zip(WITNESSES)
            .filter(|(line, _)| has(*line))
            .flat_map(|(_, (_, claims))| claims.iter().copied())
            .collect();
        if name.starts_with("gfx125") {
            // The assembler takes all of gfx12's mnemonics for these, though they have shapes of their own, and none for i4.
            witnessed.remove("i4");
        }
        let flags = [("sparse_matrices", "sparse"), ("dot_products", "dot")]
            .into_iter()
            .filter(|(key, _)| facts[key] == true);
        let listed = facts["matrix_formats"]
            .as_array()
            .unwrap()
            .iter()
            .chain([&facts["matrix_instructions"]]);
        assert_eq!(
            BTreeSet::from_iter(
                listed.filter_map(Value::as_str).chain(flags.map(|(_, claim)| claim))
            ),
            witnessed,
            "{name}"
        );
    }
}

fn real_rocroller_files_are_read_whole() {
    for (name, target, wave) in
        [("gfx90a_sramecct", "gfx90a:sramecc+:xnack+", 64), ("gfx1201", "gfx1201", 32)]
    {
        let file = need(rig::capture(&format!("rocroller/GPUArchitecture_def_{name}.yaml")));
        let document =
            with_file(&file, &format!("--target {target} --instruction s_endpgm --format json"))
                .succeeds_quietly()
                .json();
        let (entry, text) = (&document["data"]["targets"][0]["architecture"], read(&file));
        let capabilities = text.lines().skip(3).take_while(|line| line.starts_with("      "));
        assert_eq!(entry["capabilities"].as_object().unwrap().len(), capabilities.count());
        assert_eq!(entry["capabilities"]["DefaultWavefrontSize"], wave);
        assert_eq!(entry["instruction_count"], text.matches(" Instruction: ").count());
        assert_eq!(entry["instructions"]["s_endpgm"]["wait_queues"], json!(["FinalInstruction"]));
    }
}

fn a_file_is_named_by_flag_or_variable_and_may_be_saved_on_windows() {
    let scratch = Tree::default();
    let arguments = "--list --instruction DS_READ_B32";
    let clean = with_file(&scratch.bytes("a.YML", YAML), arguments).succeeds_quietly();
    assert_eq!(
        ["Latency", "WaitQueues", "MaxLdsSize"].map(|label| clean.values_of(label)[0]),
        ["4", "DSQueue", "65536"]
    );

    let saved = scratch.bytes("a.YML", format!("\u{feff}\r\n{}\r\n", YAML.replace('\n', "\r\n")));
    let with_variable = |value: &Path, arguments| {
        probe_host(&format!("run gpu-arch {arguments}"))
            .env("ROCROLLER_ARCHITECTURE_FILE", value)
            .outcome()
    };
    assert_eq!(with_variable(&saved, arguments).succeeds_quietly().stdout, clean.stdout);
    with_variable(Path::new(""), "--list").succeeds_quietly().prints("CDNA 1");
    with_variable(&scratch.path("gone.yaml"), "--list").exits(1).says("gone.yaml: No such file");
    with_file(&saved, "--list --instruction v_nope")
        .exits(1)
        .says("has the instruction v_nope")
        .prints("not listed");
}

/// `{["gfx942"]: ["gfx942", {[7]: 64}, {"s_nop": ["s_nop", -1, [[4]], 2, false, true, 9]}]}`
const MESSAGE_PACK: &[u8] = b"\x81\x91\xa6gfx942\x93\xa6gfx942\x81\x91\x07\x40\x81\xa5s_nop\x97\xa5s_nop\xff\x91\x91\x04\x02\xc2\xc3\x09";

fn message_pack_shows_ordinals_and_says_so() {
    let scratch = Tree::default();
    let report = with_file(
        &scratch.bytes("a.msgpack", MESSAGE_PACK),
        "--target gfx942:xnack- --instruction s_nop",
    );
    let report = report.succeeds_quietly().prints("holds only ordinals");
    let labels =
        ["#7", "WaitCount", "WaitQueues", "Latency", "ImplicitAccess", "IsBranch", "MaxLiteral"];
    assert_eq!(
        labels.map(|label| report.values_of(label)[0]),
        ["64", "-1", "#4", "2", "false", "true", "9"]
    );
}

fn a_bad_file_is_an_error_that_names_the_place() {
    let scratch = Tree::default();
    for (name, contents, place) in [
        ("value.yaml", YAML.replace("Latency: 4", "Latency: four").into_bytes(), "line 11"),
        ("syntax.yaml", YAML.replace("[DSQueue]", "[DSQueue").into(), "line 1"),
        (
            "cut.yaml",
            YAML[..YAML.find("        Latency").unwrap()].into(),
            "missing field `Latency`",
        ),
        ("key.yaml", YAML.replace("gfx90a", "mi210").into(), "under Architectures"),
        ("none.yaml", "Architectures: {}".into(), "no architecture"),
        ("deep.yaml", "[".repeat(100_000).into(), "line 1"),
        ("cut.msgpack", MESSAGE_PACK[..20].into(), "at byte 20"),
        ("long.msgpack", [MESSAGE_PACK, b"\0"].concat(), "more after its end"),
        ("huge.msgpack", b"\xdf\xff\xff\xff\xff".into(), "at byte 5"),
        ("other.json", YAML.into(), "must end in .yaml"),
    ] {
        assert_eq!(
            with_file(&scratch.bytes(name, contents), "--list")
                .exits(1)
                .says(name)
                .says(place)
                .stdout,
            ""
        );
    }
}
