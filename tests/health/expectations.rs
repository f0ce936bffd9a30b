//! A profile's `[[expect]]`, ranges of firmware, and several profiles together.

use rig::{Tree, server};

use crate::support::{
    guide,
    site::Site,
    verdicts::{Alarms, alarms, health, profile},
};

crate::cases![
    a_value_is_exact_a_list_or_a_range,
    objects_are_selected_and_counted,
    what_is_not_known_does_not_fail,
    a_mistake_is_named_with_its_line_and_a_suggestion,
    firmware_takes_lists_and_ranges,
    profiles_merge_key_by_key_and_their_lists_add_up,
    the_config_names_profiles_for_health_and_topology,
    the_manuals_expectations_are_accepted_and_written_back,
];

fn expecting(tree: &Tree, terms: &str) -> Alarms {
    alarms(tree, &format!("--skip mtu {}", profile(tree, &format!("expect = [{{ {terms} }}]"))))
}

fn a_value_is_exact_a_list_or_a_range() {
    let tree = server::with_rails(2);
    tree.value("proc/sys/kernel/osrelease", "6.10.0-45-generic");
    for (kind, key, met, unmet) in [
        ("kernel", "release", "'>=6.8'", "'<6.8'"),
        ("kernel", "release", "'>=6.2, <=6.10'", "'>=6.2, <6.10'"),
        ("Kernel", "RELEASE", "['5.15', '6.10.0-45-generic']", "['5.15', '6.10']"),
        ("netdev", "mtu", "9000", "1500"),
        ("netdev", "mtu", "'>=4200'", "'>9000'"),
        ("netdev", "is_virtual", "false", "true"),
        ("pci_link", "max-width", "[8, 16]", "8"),
        ("rdma-port", "state", "'active'", "'down'"),
        ("rdma-port", "rate", "400", "'<=200.5'"),
        ("rdma-port-counters", "link_downed", "'<4'", "0"),
    ] {
        let with =
            |value| expecting(&tree, &format!("kind = '{kind}', key = '{key}', value = {value}"));
        with(met).none();
        with(unmet).are("fail expect", "");
    }
    expecting(&tree, "kind = 'kernel', key = 'release', value = '>=7', severity = 'warn', advice = 'boot the new image'")
        .are("warn expect", "boot the new image");
}

fn objects_are_selected_and_counted() {
    let tree = server::with_rails(4);
    tree.value("sys/class/net/ens3/mtu", 1500);
    let mtu = "kind = 'netdev', key = 'mtu', value = 9000";
    expecting(&tree, mtu).are("fail expect", "ens3").are_all_about(&server::rail(3).nic);
    expecting(&tree, &format!("{mtu}, where.name = ['ens0', 'ens1']")).none();
    expecting(&tree, &format!("{mtu}, count = 3")).none();
    expecting(&tree, &format!("{mtu}, count = '>=4'"))
        .are("fail expect", "3 with mtu 9000; netdev ens3: mtu 1500");
    let gpus = "kind = 'pci-function', where = { vendor_id = 0x10de, driver = 'nvidia' }";
    expecting(&tree, &format!("{gpus}, count = 4")).none();
    expecting(&tree, &format!("{gpus}, count = 8")).are("fail expect", "driver is nvidia");
    expecting(&tree, "kind = 'pci-function', where.driver = 'nouveau', count = 0").none();
    alarms(
        &tree,
        &format!(
            "--only expect {}",
            profile(&tree, &format!("ignore = ['ens3']\nexpect = [{{ {mtu} }}]"))
        ),
    )
    .none();
}

fn what_is_not_known_does_not_fail() {
    let tree = server::with_rails(2);
    let only = |flags: &str, terms: &str| {
        alarms(
            &tree,
            &format!(
                "--only expect {flags} {}",
                profile(&tree, &format!("expect = [{{ {terms} }}]"))
            ),
        )
    };
    let excluding = format!("--exclude {}", server::rail(0).nic);
    only(&excluding, "kind = 'rdma-device', count = 2").are("unknown expect", "--exclude");
    only("", "kind = 'nvml-gpu', count = 8").none();
    only("", "kind = 'netdev', where.name = 'eth9', key = 'mtu', value = 9000")
        .are("fail expect", "there is none");
    tree.value("sys/class/net/ens1/mtu", "garbled");
    for terms in [
        "key = 'mtu', value = 9000",
        "key = 'mtu', value = 9000, count = 2",
        "where.mtu = 9000, count = 2",
    ] {
        only("", &format!("kind = 'netdev', {terms}")).are("unknown expect", "garbled");
    }
}

fn a_mistake_is_named_with_its_line_and_a_suggestion() {
    let tree = server::with_rails(1);
    for (terms, cause) in [
        (
            "kind = 'kernal'\ncount = 1",
            "line 3: there is no kind \"kernal\"; did you mean \"kernel\"?",
        ),
        ("kind = 'kernel'\nkey = 'relase'\nvalue = '6'", "did you mean \"release\"?"),
        ("kind = 'netdev'\nwhere.nmae = 'x'\ncount = 1", "did you mean \"name\"?"),
        ("kind = 'kernel'\nkey = 'release'\nvalue = 6.10", "without them 6.10 is 6.1"),
        ("kind = 'kernel'\nkey = 'release'\nvalue = '=>6'", "line 5: \"=>6\" is not a range"),
        ("kind = 'kernel'\nkey = 'release'\nvalue = []", "empty list"),
        ("kind = 'kernel'\nkey = 'release'", "needs a key and a value"),
        ("kind = 'netdev'\nkey = 'mtu'\nvalue = 'jumbo'", "mtu of netdev is a number"),
        ("kind = 'netdev'\nkey = 'is_virtual'\nvalue = 'no'", "is true or false"),
        ("kind = 'netdev'\ncount = 'all'", "count is a number"),
        ("kind = 'netdev'\ncount = 1\nvaule = 2", "line 5: unknown field `vaule`"),
    ] {
        health(&tree, &profile(&tree, &format!("gpus = 1\n[[expect]]\n{terms}")))
            .exits(3)
            .says(cause);
    }
}

fn firmware_takes_lists_and_ranges() {
    let tree = server::with_rails(2);
    tree.value("sys/class/infiniband/mlx5_0/fw_ver", "28.41.1000");
    tree.value("sys/class/infiniband/mlx5_1/fw_ver", "28.39.1002");
    let with = |text: &str| alarms(&tree, &profile(&tree, text));
    with("firmware = '>=28.39'").none();
    with("boards.MT_0000000838.firmware = ['28.39.1002', '28.41.1000']").none();
    with("firmware = '>=28.40'")
        .are("fail firmware", "28.39.1002")
        .are_all_about(&server::rail(1).nic);
    health(&tree, &profile(&tree, "firmware = 28.39")).exits(3).says("in quotes");
}

fn profiles_merge_key_by_key_and_their_lists_add_up() {
    let tree = server::with_rails(2);
    let with = |first: &str, second: &str| {
        let [first, second] =
            [("a", first), ("b", second)].map(|(name, text)| tree.bytes(name, text));
        alarms(&tree, &format!("--profile {} --profile {}", first.display(), second.display()))
    };
    with("gpus = 8", "fabric-nics = 2").are("fail device-count", "8");
    with("gpus = 8", "gpus = 2").none();
    with("gpus = 8\nseverity.device_count = 'skip'", "severity.device-count = 'warn'")
        .are("warn device-count", "");
    let board = "boards.MT_0000000838 = { mtu = 1500, rate = 100 }";
    with(board, "boards.mt_0000000838.rate = 400").are("fail mtu, fail mtu", "1500");
    with(&format!("ignore = ['mlx5_0']\n{board}"), "ignore = ['mlx5_1']").none();
    let count = |kind| format!("expect = [{{ kind = '{kind}', count = 9 }}]");
    with(&count("netdev"), &count("rdma-port")).are("fail expect, fail expect", "netdev");
}

fn the_config_names_profiles_for_health_and_topology() {
    let (site, tree) = (Site::default(), server::with_rails(2));
    let file = site.tree.bytes("site.toml", "gpus = 8\npurposes.mlx5_1 = 'management'");
    site.system_config(&format!("defaults.profiles = ['{}']", file.display()));
    let run = |report: &str| site.run(&format!("run {report} --sysroot {}", tree.root().display()));
    run("health --only device-count").exits(2).prints("expected: 8");
    site.tree.bytes("small.toml", "gpus = 2");
    run("health --only device-count --profile small.toml").exits(0);
    run("topology --format json").prints("\"purpose\": \"management\"");
    site.tree.remove("site.toml");
    run("health").exits(3).says("site.toml");
    site.system_config("defaults.profiles = ['site.toml']");
    run("health").exits(3).says("starts with /");
}

fn the_manuals_expectations_are_accepted_and_written_back() {
    let tree = server::with_rails(8);
    let flag = profile(&tree, &guide::block("profiles.md", "Expecting any fact", "toml"));
    let written = health(&tree, &format!("{flag} --write-profile")).exits(0).stdout;
    assert_eq!(written.matches("[[expect]]").count(), 3);
    alarms(&tree, &profile(&tree, &written)).none();
}
