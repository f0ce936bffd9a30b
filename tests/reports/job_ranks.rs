//! `topology --local-rank`: the GPUs and CPUs of the caller's own job.

use std::os::unix::fs::symlink;

use rig::{
    gpus::{self, MI210},
    namespace::Wrapper,
    nvidia::NvidiaNode,
};

use crate::support::{Outcome, Run, guide, need, probe_host_in, rocm::Rocm, slurm};

crate::cases![
    under_srun_each_task_gets_a_nic_of_its_jobs_gpus,
    a_rank_goes_by_cudas_variable_and_wraps_round,
    the_device_rules_come_first_with_the_library_and_without,
    unlike_gpus_need_a_stated_order,
    a_rank_goes_by_rocms_variables,
    only_the_jobs_cpus_are_given,
];

fn rank(node: &Wrapper, variables: &[(&str, &str)], rank: usize) -> Outcome {
    let mut command = probe_host_in(node, &format!("run topology --env --local-rank {rank}"));
    command.envs(variables.iter().copied()).outcome()
}

fn value(outcome: Outcome, name: &str) -> String {
    let line = outcome.exits(0).stdout;
    line.split_whitespace().find_map(|it| it.strip_prefix(&format!("{name}="))).unwrap().into()
}

/// The GPUs of ranks 0 to 2.
fn gpus_of(node: &Wrapper, variables: &[(&str, &str)]) -> String {
    [0, 1, 2].map(|it| value(rank(node, variables, it), "GPU")).join(" ")
}

fn a_rank_goes_by_cudas_variable_and_wraps_round() {
    let mut node = NvidiaNode::hgx_h100();
    crate::sources::nvml::split(&mut node, 2);
    let (node, uuids) =
        (need(node.wrapper()), format!("{},{}", NvidiaNode::uuid(6), &NvidiaNode::uuid(1)[..8]));
    assert_eq!(gpus_of(&node, &[]), "0 1 2");
    for (list, gpus) in [
        ("4,5,6,7", "4 5 6"),
        ("7,3", "7 3 7"),
        ("5", "5 5 5"),
        (&uuids, "6 1 6"),
        ("MIG-b22c0de0", "2 2 2"),
    ] {
        assert_eq!(gpus_of(&node, &[("CUDA_VISIBLE_DEVICES", list)]), gpus, "{list}");
    }
    assert_eq!(
        rank(&node, &[("CUDA_VISIBLE_DEVICES", "")], 0).exits(1).says("this job has no GPU").stdout,
        ""
    );
    probe_host_in(&node, "run topology --gpu 0 --local-rank 0").outcome().exits(2).says("not both");
}

fn the_device_rules_come_first_with_the_library_and_without() {
    let node = NvidiaNode::hgx_h100();
    [0, 1, 2, 3, 5].into_iter().for_each(|gpu| node.machine.tree.remove(&node.device_file(gpu)));
    for wrapper in [
        node.wrapper(),
        node.without_library().map(|it| it.with_variable("PROBE_HOST_LIB_NVML", "/proc/none")),
    ]
    .map(need)
    {
        assert_eq!(gpus_of(&wrapper, &[]), "4 6 7");
        assert_eq!(gpus_of(&wrapper, &[("CUDA_VISIBLE_DEVICES", "1,0")]), "6 4 6");
        assert_eq!(gpus_of(&wrapper, &[("CUDA_VISIBLE_DEVICES", &NvidiaNode::uuid(7))]), "7 7 7");
    }
}

fn unlike_gpus_need_a_stated_order() {
    let node = NvidiaNode::hgx_h100();
    node.machine.tree.pci_value(&node.addresses[0], "device", "0x1eb8");
    let node = need(node.wrapper());
    rank(&node, &[], 0).exits(1).says("CUDA_DEVICE_ORDER=PCI_BUS_ID");
    assert_eq!(gpus_of(&node, &[("CUDA_DEVICE_ORDER", "PCI_BUS_ID")]), "0 1 2");
    assert_eq!(gpus_of(&node, &[("CUDA_VISIBLE_DEVICES", &NvidiaNode::uuid(3))]), "3 3 3");
}

/// The real HIP is the judge. KFD's order is the reverse of the addresses' here.
fn a_rank_goes_by_rocms_variables() {
    let tree = gpus::node(&[MI210; 4]);
    tree.remove("dev/dri/renderD129");
    let node = Rocm::Six.on(&tree);
    for variables in [
        &[][..],
        &[("ROCR_VISIBLE_DEVICES", "2,0")],
        &[("ROCR_VISIBLE_DEVICES", "2,0,1"), ("HIP_VISIBLE_DEVICES", "1,2")],
        &[("ROCR_VISIBLE_DEVICES", "GPU-c0de000000000002")],
        &[("CUDA_VISIBLE_DEVICES", "1")],
    ] {
        let report = Rocm::Six.run_with(&tree, variables, "gpu-report --format json").json();
        let gpus = report["data"]["gpus"].as_array().unwrap();
        let first = gpus.iter().find(|gpu| gpu["partitions"][0]["hip_index"] == 0).unwrap();
        assert_eq!(
            first["pci_address"],
            value(rank(&node, variables, 0), "GPU_ADDRESS"),
            "{variables:?}"
        );
    }
    let as_slurm_sets_them = [("ROCR_VISIBLE_DEVICES", "1,2"), ("CUDA_VISIBLE_DEVICES", "1,2")];
    assert_eq!(gpus_of(&node, &as_slurm_sets_them), gpus_of(&node, &as_slurm_sets_them[..1]));
}

fn only_the_jobs_cpus_are_given() {
    let node = NvidiaNode::hgx_h100();
    let allowed = crate::support::read("/proc/self/status");
    let allowed =
        allowed.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap().trim();
    let cpu = allowed.split(['-', ',']).next().unwrap();
    node.machine.tree.pci_value(&node.addresses[0], "local_cpulist", format!("{cpu},4000-4007"));
    node.machine.tree.pci_value(&node.addresses[1], "local_cpulist", "4000-4007");
    let node = need(node.wrapper());
    assert_eq!(value(rank(&node, &[], 0), "GPU_CPUS"), cpu);
    assert_eq!(value(rank(&node, &[], 1), "GPU_CPUS"), allowed);
}

/// Another job holds GPUs 0 to 3. The manual's recipe runs in each task.
fn under_srun_each_task_gets_a_nic_of_its_jobs_gpus() {
    let node = NvidiaNode::hgx_h100();
    let tree = &node.machine.tree;
    let words = need(node.wrapper()).0.into_iter().map(|word| format!("'{}'", word.display()));
    let recipe = tree.script("pin", &guide::steps("reports.md", "Pinning a job's tasks"));
    let show = r#"sh -c 'echo "$SLURM_LOCALID$NCCL_IB_HCA"'"#;
    tree.script(
        "task",
        &format!("exec {} {} {show}", Vec::from_iter(words).join(" "), recipe.display()),
    );
    // Slurm takes only devices for GPUs.
    let folder = tree.folder("gres");
    (0..8).for_each(|it| symlink("/dev/null", folder.join(format!("nvidia{it}"))).unwrap());
    tree.value(
        "gres.conf",
        format!("Name=gpu File={}[0-7] Flags=nvidia_gpu_env", tree.path("gres/nvidia").display()),
    );
    let settings = "GresTypes=gpu\nSelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\n\
        SlurmdParameters=config_overrides\nNodeName=DEFAULT CPUs=8 Gres=gpu:8";
    let script = "srun -w n1 --gres=gpu:4 sh -c 'echo $CUDA_VISIBLE_DEVICES >held; sleep 600' >/dev/null 2>&1 &
        await '[ -s held ]'
        cat held
        srun -w n1 -n 4 --gres=gpu:4 ./task | sort | xargs
        srun -w n1 -n 2 --gpus-per-task=1 ./task | sort | xargs";
    assert_eq!(
        slurm::run(tree, settings, script).exits(0).stdout,
        "0,1,2,3\n0=mlx5_4 1=mlx5_5 2=mlx5_6 3=mlx5_7\n0=mlx5_4 1=mlx5_5\n"
    );
}
