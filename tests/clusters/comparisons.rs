//! `diff` and `fleet`, and the clusters' own ways to gather snapshots.

use std::{collections::BTreeSet, os::unix::fs::symlink};

use rig::{
    Tree, gpus,
    machines::{self, CX6_DX, CX7_INFINIBAND, CX7_ROCE, H100},
    nics, server,
};

use crate::support::{BINARY, Outcome, Run, capture, guide, probe_host, read, slurm, tool};

crate::cases![
    an_unchanged_node_has_no_differences,
    devices_that_came_and_went_and_changed_attributes_are_shown,
    a_moved_card_and_a_swapped_one_read_as_that,
    counters_are_changes_and_only_when_asked_for,
    what_a_source_could_not_see_is_not_missing,
    an_excluded_device_has_not_been_removed,
    a_read_that_stalled_is_no_change,
    errors_that_recur_after_a_boot_are_shown,
    a_models_name_in_another_release_is_no_difference,
    snapshots_of_two_keys_are_compared_without_identities,
    the_odd_nodes_are_named_field_by_field,
    identities_counters_and_passing_interfaces_make_no_noise,
    interfaces_that_each_node_names_itself_are_summed_up,
    a_file_that_is_named_twice_is_one_node,
    kinds_of_node_are_compared_apart,
    nodes_that_lack_devices_are_odd_unless_that_is_meant,
    a_missing_card_renumbers_the_others_and_that_is_no_difference,
    slurm_accepts_every_host_list,
    broken_files_and_silent_nodes_are_named,
    every_formatter_serves_diff_and_fleet,
    what_the_same_nodes_share_is_folded_and_the_gravest_comes_first,
    srun_gathers_three_nodes_and_fleet_names_the_odd_one,
    clush_gathers_with_and_without_a_shared_folder,
];

fn diff(old: &str, new: &str, flags: &str) -> Outcome {
    let scratch = Tree::default();
    let files = [scratch.bytes("old", old), scratch.bytes("new", new)];
    probe_host(&format!("diff {flags}")).args(files).outcome()
}

/// What `diff` prints after a change to a server.
fn after(flags: &str, change: impl FnOnce(&Tree)) -> String {
    let tree = server::with_rails(2);
    let old = capture(&tree, "");
    change(&tree);
    let outcome = diff(&old, &capture(&tree, ""), flags);
    let status = i32::from(!outcome.stdout.is_empty());
    outcome.exits(status).stdout
}

fn remove_nic(tree: &Tree, index: u8) {
    let function = format!("sys/bus/pci/devices/{}", server::rail(index).nic);
    std::fs::remove_dir_all(tree.path(&function).canonicalize().unwrap()).unwrap();
    for link in [
        function,
        format!("sys/class/net/ens{index}"),
        format!("sys/class/infiniband/mlx5_{index}"),
    ] {
        tree.remove(&link);
    }
}

fn an_unchanged_node_has_no_differences() {
    let live = || probe_host("capture --output -").outcome().exits(0).stdout;
    assert_eq!(diff(&live(), &live(), "").succeeds_quietly().stdout, "");
    diff("", &live(), "").exits(2).says("old: it is empty");
}

fn devices_that_came_and_went_and_changed_attributes_are_shown() {
    let shown = after("", |tree| {
        remove_nic(tree, 1);
        nics::netdev(tree, "sys/devices/virtual", "bond0", 5);
        tree.value("sys/class/net/ens0/mtu", 1500);
        tree.pci_value(&server::rail(0).gpu, "current_link_speed", "2.5 GT/s PCIe");
    });
    assert_eq!(
        shown,
        "removed   0000:24:00.0 (MT2910 Family [ConnectX-7], MT2232X00017)
removed   ens1 (netdev)
removed   mlx5_1 (rdma-device)
added     bond0 (netdev)
changed   mtu of ens0: 9000 -> 1500
changed   speed of 0000:13:00.0: 32 -> 2.5
"
    );
}

fn a_moved_card_and_a_swapped_one_read_as_that() {
    let moved = after("", |tree| {
        remove_nic(tree, 0);
        let ids = server::CONNECTX_7;
        let function = tree.pci_function(
            "sys/devices/pci0000:70",
            "0000:70:00.0",
            ids,
            nics::ETHERNET_CLASS,
            0,
        );
        server::roce_nic(tree, &function, 0);
    });
    assert!(moved.starts_with(
        "moved     MT2910 Family [ConnectX-7], MT2232X00016: 0000:14:00.0 -> 0000:70:00.0\n"
    ));
    assert!(
        moved
            .lines()
            .skip(1)
            .all(|line| line.starts_with("changed") && line.contains("of 0000:70")),
        "{moved}"
    );

    let swapped = after("", |tree| {
        tree.bytes(
            "sys/class/net/ens0/device/vpd",
            nics::vpd("Simulated ConnectX", "MCX-1", "SPARE00001"),
        );
        tree.value("sys/class/net/ens0/address", "02:00:00:00:00:99");
        tree.value("sys/class/infiniband/mlx5_0/fw_ver", "1.0.0");
    });
    let card = "MT2910 Family [ConnectX-7]";
    assert_eq!(
        swapped,
        format!(
            "replaced  0000:14:00.0: {card}, MT2232X00016 -> {card}, SPARE00001
changed   firmware_version of mlx5_0: 1.2.3-rdma -> 1.0.0\n"
        )
    );
}

fn counters_are_changes_and_only_when_asked_for() {
    let count = |tree: &Tree| {
        tree.value("sys/class/infiniband/mlx5_0/ports/1/counters/link_downed", 5);
        tree.value("sys/class/infiniband/mlx5_1/ports/1/counters/link_downed", 1);
    };
    assert_eq!(after("", count), "");
    assert_eq!(
        after("--counters", count),
        "counted   link_downed of mlx5_0 port 1: +2\nreset     link_downed of mlx5_1 port 1: 1 since the reset, 3 before\n"
    );
}

fn what_a_source_could_not_see_is_not_missing() {
    let whole = capture(&server::with_rails(2), "");
    let mut cut: serde_json::Value = serde_json::from_str(&whole).unwrap();
    cut["sources"]["system"]["state"] = "crashed".into();
    for answer in cut["sources"]["system"]["parts"][0]["answers"].as_array_mut().unwrap() {
        answer["objects"].as_array_mut().unwrap().truncate(1);
        answer["fault"] = serde_json::json!({ "cause": "crashed", "message": "crashed" });
    }
    let cut = cut.to_string();
    assert_eq!(diff(&whole, &cut, "").stdout, "changed   state of source system: ok -> crashed\n");
    let folder = Tree::default();
    for (node, text) in [("n1", &whole), ("n2", &whole), ("n3", &cut)] {
        folder.bytes(&format!("{node}.json"), text);
    }
    assert_eq!(
        outliers(fleet(&folder, "")),
        ["state of source system: ok on 2 nodes; crashed on n3"]
    );
}

fn an_excluded_device_has_not_been_removed() {
    let (tree, switch) = (server::with_rails(2), server::rail(1).switch);
    let outcome = diff(&capture(&tree, ""), &capture(&tree, &format!("--exclude {switch}")), "");
    assert_eq!(
        outcome.exits(1).stdout,
        format!("added     --exclude {switch} (excluded-device)\n")
    );
}

fn a_read_that_stalled_is_no_change() {
    let tree = server::with_rails(2);
    let old = capture(&tree, "");
    tree.hang("sys/class/infiniband/mlx5_0/fw_ver");
    let new = probe_host("capture --output - --timeout 4 --sysroot").arg(tree.root()).outcome();
    let shown = diff(&old, &new.exits(1).stdout, "").stdout;
    assert_eq!(shown, "changed   state of source system: ok -> timed-out\n");
}

fn errors_that_recur_after_a_boot_are_shown() {
    let tree = server::with_rails(1);
    let [old, new] = [1, 2].map(|boot| {
        tree.value(
            "proc/sys/kernel/random/boot_id",
            format!("0000000{boot}-0000-4000-8000-000000000000"),
        );
        capture(&tree, "")
    });
    diff(&old, &new, "--counters")
        .exits(1)
        .prints("reset     link_downed of mlx5_0 port 1: 3 since");
}

fn a_models_name_in_another_release_is_no_difference() {
    let (folder, tree) = (Tree::default(), server::with_rails(1));
    add(&folder, &tree, ["n1", "n2", "n3"]);
    tree.value("sys/class/net/ens0/mtu", 1500);
    for node in ["n4", "n5"] {
        folder.bytes(node, capture(&tree, &format!("--node {node}")).replace("GH100", "Hopper"));
    }
    assert_eq!(outliers(fleet(&folder, "")), ["mtu of ens0: 9000 on 3 nodes; 1500 on n[4-5]"]);
}

fn snapshots_of_two_keys_are_compared_without_identities() {
    let tree = server::with_rails(2);
    nics::netdev(&tree, "sys/devices/platform/usb", "enx0c42a1b2c3d4", 9);
    let outcome = diff(&capture(&tree, "--redact"), &capture(&tree, "--redact"), "");
    assert_eq!(outcome.exits(0).says("not redacted with the same key").stdout, "");
}

fn fleet(folder: &Tree, flags: &str) -> Outcome {
    probe_host(&format!("fleet {flags}")).arg(folder.root()).outcome()
}

fn outliers(outcome: Outcome) -> Vec<String> {
    outcome.exits(1).stdout.lines().skip(1).map(|line| line.trim().into()).collect()
}

/// Adds nodes that are all as `tree` is.
fn add(folder: &Tree, tree: &Tree, nodes: impl IntoIterator<Item = impl AsRef<str>>) {
    let snapshot = capture(tree, "--node NODE");
    for node in nodes {
        folder.bytes(&format!("{}.json", node.as_ref()), snapshot.replace("NODE", node.as_ref()));
    }
}

fn the_odd_nodes_are_named_field_by_field() {
    let (folder, tree) = (Tree::default(), server::with_rails(2));
    add(&folder, &tree, (1..=100).map(|number| format!("n{number:03}")));
    assert!(fleet(&folder, "").succeeds_quietly().stdout.ends_with("all alike\n"));
    tree.value("sys/class/net/ens1/mtu", 1500);
    add(&folder, &tree, ["n012", "n040", "n041"]);
    remove_nic(&tree, 1);
    add(&folder, &tree, ["n077"]);
    assert_eq!(
        outliers(fleet(&folder, "")),
        [
            "0000:24:00.0, ens1, mlx5_1: present on 99 nodes; missing on n077",
            "mtu of ens1: 9000 on 96 nodes; 1500 on n[012,040-041]",
        ]
    );
}

fn identities_counters_and_passing_interfaces_make_no_noise() {
    let folder = Tree::default();
    let node = |number: u8, kibibytes: u64| {
        let tree = server::with_rails(2);
        nics::netdev(&tree, "sys/devices/platform/usb", &format!("enx0c42a1b2c3d{number}"), number);
        nics::netdev(&tree, "sys/devices/virtual", &format!("veth{number}"), number);
        tree.value("sys/class/net/ens0/statistics/rx_bytes", number);
        tree.value(
            "sys/devices/system/node/node0/meminfo",
            format!("Node 0 MemTotal: {kibibytes} kB"),
        );
        // Its own key gives each node its own identities.
        folder.bytes(&format!("{number}"), capture(&tree, &format!("--redact --node n{number}")));
    };
    (1..=3).for_each(|number| node(number, (1 << 30) + u64::from(number) * 4000));
    fleet(&folder, "").succeeds_quietly();
    // One module of sixteen.
    node(4, 15 << 26);
    let odd = outliers(fleet(&folder, ""));
    assert!(odd.len() == 1 && odd[0].starts_with("memory of NUMA node 0"), "{odd:?}");
}

fn interfaces_that_each_node_names_itself_are_summed_up() {
    let (folder, tree) = (Tree::default(), server::with_rails(1));
    tree.value("sys/devices/virtual/net/podNODE/mtu", 1500);
    tree.link("sys/class/net/podNODE", "sys/devices/virtual/net/podNODE");
    add(&folder, &tree, (1..=130).map(|number| format!("n{number:03}")));
    let lines = outliers(fleet(&folder, ""));
    assert_eq!(lines.len(), 101, "{lines:?}");
    assert_eq!(lines[0], "podn001: missing on 129 nodes; present on n001");
    assert_eq!(lines[100], "30 more objects that few nodes have: present on n[101-130]");
}

fn a_file_that_is_named_twice_is_one_node() {
    let folder = Tree::default();
    add(&folder, &server::with_rails(1), ["n1"]);
    symlink("n1.json", folder.path("latest.json")).unwrap();
    let again = folder.folder("below").join("../n1.json");
    fleet(&folder, again.to_str().unwrap()).succeeds_quietly().prints("1 node with");
}

fn kinds_of_node_are_compared_apart() {
    let folder = Tree::default();
    add(&folder, &server::with_rails(2), ["nv1", "nv2", "nv3"]);
    add(&folder, &gpus::node(&[gpus::MI210; 2]), ["amd1", "amd2"]);
    add(&folder, &nics::two_pensando_cards(), ["login"]);
    let groups = fleet(&folder, "--format json").succeeds_quietly().json()["data"]["groups"].take();
    assert_eq!(
        Vec::from_iter(groups.as_array().unwrap().iter().map(|it| &it["nodes"])),
        ["nv[1-3]", "amd[1-2]", "login"]
    );
}

fn nodes_that_lack_devices_are_odd_unless_that_is_meant() {
    let (folder, machine) = (Tree::default(), machines::with_switches(H100, CX7_INFINIBAND, 4));
    add(&folder, &machine.tree, (1..=8).map(|number| format!("n{number}")));
    machine.rails.iter().for_each(|nic| machine.take_out(&nic.part));
    add(&folder, &machine.tree, ["n9", "n10.site"]);
    fleet(&folder, "--all").exits(1).prints("mlx5_3: present on 8 nodes; missing on n9,n10.site");
    fleet(&folder, "--own-kind N[9-10]").succeeds_quietly().prints("2 nodes with 4 x GH100");
    fleet(&folder, "--own-kind n[9-11]").exits(0).says("names n11, with no snapshot");

    // Its NICs are at other addresses, since the GPUs' switches have gone with them.
    let bare = machines::without_switches(H100, 0, CX7_INFINIBAND, 2);
    add(&folder, &bare.tree, ["odd1", "odd2"]);
    fleet(&folder, "--own-kind n[9-10]").exits(1).prints("missing on odd[1-2]");
    bare.tree.value("proc/cpuinfo", "model name\t: Another CPU");
    add(&folder, &bare.tree, ["odd1", "odd2"]);
    fleet(&folder, "--own-kind n[9-10]").succeeds_quietly();
    add(&folder, &machines::without_switches(H100, 0, CX6_DX, 2).tree, ["odd1", "odd2"]);
    fleet(&folder, "--own-kind n[9-10]").succeeds_quietly();
}

fn a_missing_card_renumbers_the_others_and_that_is_no_difference() {
    // The NICs go into these of four slots, in this order, and are numbered so.
    let node = |order: &[usize], mtu_in_last_slot: u32| {
        let machine = machines::with_switches(H100, CX7_INFINIBAND, 0);
        let slots = [(); 4].map(|()| machine.root_port(0, rig::board::GEN5));
        for &slot in order {
            let nic = machine.nic(&slots[slot], if slot == 3 { CX6_DX } else { CX7_ROCE });
            machine.interface_value(&nic, "mtu", if slot == 3 { mtu_in_last_slot } else { 9000 });
        }
        machine.board.tree
    };
    let folder = Tree::default();
    // The odd node comes first, and must not lend the devices its names.
    add(&folder, &node(&[0, 2, 3], 4200), ["n1"]);
    add(&folder, &node(&[0, 1, 2, 3], 1500), ["n2", "n3", "n4"]);
    assert_eq!(
        outliers(fleet(&folder, "")),
        [
            "0000:04:00.0, eth1, mlx5_1: present on 3 nodes; missing on n1",
            "mtu of eth3: 1500 on 3 nodes; 4200 on n1",
        ]
    );
    // With no card missing, other names are a difference: jobs go by them.
    add(&folder, &node(&[1, 0, 2, 3], 1500), ["n1"]);
    fleet(&folder, "").exits(1).prints("name of mlx5_0: mlx5_0 on 3 nodes; mlx5_1 on n1");
}

fn slurm_accepts_every_host_list() {
    let folder = Tree::default();
    let mut hosts = Vec::from_iter((0..70_000).map(|number| format!("big{number}")));
    let others = "n002.cluster.local n003.cluster.local n1-ib n2-ib r1n08 r1n09 r1n10 r1n9 r2n1 7 8 10.0.0.1 10.0.0.2 \
        x12345678901234567890 x12345678901234567891 login";
    hosts.extend(others.split_whitespace().map(String::from));
    let expected = format!("--format json --expect big[0-69999],{}", hosts[70_000..].join(","));
    let list = fleet(&folder, &expected).exits(1).json()["data"]["missing"].take();
    assert!(list.as_str().unwrap().contains("r1n[9,08-10]"), "{list}");
    let config = folder.bytes("slurm.conf", "ClusterName=test\nSlurmctldHost=localhost\n");
    let mut scontrol = tool("scontrol", "show hostnames");
    let shown =
        scontrol.arg(list.as_str().unwrap()).env("SLURM_CONF", config).outcome().succeeds_quietly();
    assert!(
        BTreeSet::from_iter(shown.stdout.lines()) == hosts.iter().map(String::as_str).collect()
    );
}

fn broken_files_and_silent_nodes_are_named() {
    let folder = Tree::default();
    add(&folder, &server::with_rails(1), ["n1", "n2.site.example"]);
    fleet(&folder, "--expect n[1-2]").succeeds_quietly();
    fleet(&folder, "--expect n[1-4],login").exits(1).prints("no snapshot from login,n[3-4]\n");
    fleet(&folder, "--expect n[1-").exits(2).says("lacks a ]");

    folder.bytes(
        "old",
        capture(&server::with_rails(1), "--node n9").replacen(
            r#""time":""#,
            r#""time":"2001-01-01T00:00:00Z","was":""#,
            1,
        ),
    );
    fleet(&folder, "").exits(0).says("the snapshots of n9 are over a day older");
    folder.remove("old");
    folder.bytes("rack2/n3.json.zst", "");
    folder.bytes("n4.json", &read(folder.path("n1.json"))[..500]);
    folder.bytes("twin.json", read(folder.path("n1.json")));
    folder.hang("pipe");
    let outcome = fleet(&folder, "").exits(2).prints("2 nodes with");
    outcome
        .says("n3.json.zst: it is empty")
        .says("n4.json: it is cut short")
        .says("node n1 is also in");
}

fn every_formatter_serves_diff_and_fleet() {
    let (folder, tree) = (Tree::default(), server::with_rails(1));
    add(&folder, &tree, ["n1", "n2"]);
    tree.value("sys/class/net/ens0/mtu", 1234);
    add(&folder, &tree, ["n3"]);
    for format in ["json", "yaml", "csv", "markdown", "html", "prometheus"] {
        let flag = &format!("--format {format}");
        fleet(&folder, flag).exits(1).prints("1234");
        diff(&read(folder.path("n1.json")), &read(folder.path("n3.json")), flag)
            .exits(1)
            .prints("1234");
    }
}

fn what_the_same_nodes_share_is_folded_and_the_gravest_comes_first() {
    let (folder, tree) = (Tree::default(), server::with_rails(8));
    let memory = |gibibytes: u64| {
        tree.value(
            "sys/devices/system/node/node0/meminfo",
            format!("Node 0 MemTotal: {} kB", gibibytes << 20),
        )
    };
    memory(1024);
    add(&folder, &tree, ["n1", "n2", "n3"]);
    (0..8).for_each(|rail| tree.value(&format!("sys/class/net/ens{rail}/mtu"), 1500));
    add(&folder, &tree, ["n4"]);
    memory(960);
    (0..8).for_each(|rail| tree.value(&format!("sys/class/net/ens{rail}/mtu"), 9000));
    tree.value("sys/class/infiniband/mlx5_7/ports/1/state", "1: DOWN");
    add(&folder, &tree, ["n5"]);
    assert_eq!(
        outliers(fleet(&folder, "")),
        [
            "memory of NUMA node 0: 1 TiB on 4 nodes; 960 GiB on n5",
            "state of mlx5_7 port 1: ACTIVE on 4 nodes; DOWN on n5",
            "mtu of ens0, ens1, ens2, ens3 and 4 more: 9000 on 4 nodes; 1500 on n4",
        ]
    );
    assert_eq!(outliers(fleet(&folder, "--all")).len(), 10);
}

/// Three nodes' trees, of which n2's has another MTU, and a `probe-host` that sees its node's as `/sys`.
fn three_nodes() -> (Tree, [Tree; 3]) {
    let (cluster, nodes) = (Tree::default(), [(); 3].map(|()| server::with_rails(2)));
    nodes[1].value("sys/class/net/ens1/mtu", 1500);
    for (number, node) in (1..).zip(&nodes) {
        node.value("sys/class/net/ens0/address", format!("02:00:00:00:{number:02}:00"));
        node.value("sys/class/net/ens0/statistics/rx_bytes", number);
        symlink(node.root(), cluster.path(&format!("n{number}"))).unwrap();
    }
    cluster.script(
        "on-node/probe-host",
        &format!(
            r#"[ "$1" = capture ] || exec '{BINARY}' "$@"
            exec unshare --map-root-user --mount sh -c 'mount --bind $0/sys /sys && exec "$@"' "${{SLURMD_NODENAME:-$3}}" '{BINARY}' "$@""#
        ),
    );
    (cluster, nodes)
}

const ODD_ONE: &str = "mtu of ens1: 9000 on 2 nodes; 1500 on n2";

fn srun_gathers_three_nodes_and_fleet_names_the_odd_one() {
    let (cluster, _nodes) = three_nodes();
    let steps = guide::steps("clusters.md", "With Slurm");
    let outcome = slurm::run(&cluster, "", &format!("PATH=$PWD/on-node:$PATH\n{steps}"));
    assert_eq!(outliers(outcome), [ODD_ONE]);
}

fn clush_gathers_with_and_without_a_shared_folder() {
    for heading in ["With ClusterShell", "With no shared folder"] {
        let (cluster, _nodes) = three_nodes();
        crate::support::need(rig::program("clush"));
        // Its exec worker runs each node's command here.
        let script = format!(
            "PATH=$PWD/on-node:$PATH\nclush() {{ command clush --worker exec \"$@\" >&2; }}\n{}",
            guide::steps("clusters.md", heading).replace("capture", "capture --node %h")
        );
        let outcome = tool("sh", "-ec").arg(script).current_dir(cluster.root()).outcome();
        assert_eq!(outliers(outcome), [ODD_ONE], "{heading}");
    }
}
