//! The switch's end of a cable, beside the real OpenSM, `smpquery`, `perfquery` and lldpd. ibsim simulates the fabric.

use std::os::unix::fs::symlink;

use rig::{Tree, fabric};
use serde_json::{Value, json};

use crate::support::{
    BINARY, Outcome, Run, capture, isolated_shell, need, need_root, probe_host, read, tool,
    verdicts::Alarms,
};

crate::cases![
    infiniband_agrees_with_the_real_tools_and_sends_only_gets,
    a_finding_names_the_switch_after_the_link_has_gone_down,
    lldp_agrees_with_the_real_daemon_and_sends_nothing,
    a_file_that_is_no_umad_device_is_not_written_to,
];

fn in_scratch(scratch: &Tree, mut shell: std::process::Command, script: &str) -> Outcome {
    symlink(BINARY, scratch.folder("bin").join("probe-host")).unwrap();
    shell
        .arg(format!("PATH=$PWD/bin:$PATH HOME=$PWD\n{script}"))
        .current_dir(scratch.root())
        .outcome()
        .exits(0)
}

/// Four nodes of three rails. n3 has two of them exchanged.
fn on_a_fabric(node: &Tree, script: &str) -> Tree {
    let scratch = Tree::default();
    scratch.bytes(
        "net",
        fabric::net(4, 3, |node, rail| if node == 3 { [0, 2, 1][rail] } else { rail }),
    );
    let start = need(fabric::start(&scratch, node));
    in_scratch(&scratch, isolated_shell(&["pkill"]), &(start + script));
    scratch
}

fn json_in(scratch: &Tree, file: &str) -> Value {
    serde_json::from_str(&read(scratch.path(file))).unwrap()
}

fn infiniband_agrees_with_the_real_tools_and_sends_only_gets() {
    let node = fabric::node(3);
    let scratch = on_a_fabric(
        &node.tree,
        r#"for it in SymbolErrorCounter=4321 LinkErrorRecoveryCounter=5 LinkDownedCounter=7 PortRcvErrors=300 PortXmitDiscards=260; do
            tell "PerformanceSet \"leaf2\"[3] PortCounters.$it"
        done
        plug n3; mkdir nodes
        for it in health 'capture --output -' 'capture --cables --output -' sources labels; do as_plugged probe-host $it >/dev/null || :; done
        cp sent.log unasked.log
        as_plugged probe-host uplinks --format json >ours.json || :; cp sent.log asked.log
        as_plugged probe-host uplinks --redact --format json >redacted.json || :
        as_plugged probe-host health --only uplinks --format json >health.json || :
        for it in nodeinfo nodedesc 'portinfo'; do on 'n3 mlx5_1' smpquery -D $it 0,1; done >theirs.txt
        on 'n3 mlx5_1' perfquery $(sed -n 's/^Lid:\.*//p' theirs.txt) 3 >>theirs.txt
        for node in n1 n2 n3 n4; do plug $node; as_plugged probe-host capture --uplinks --node $node --output nodes/%h.json; done
        on 'n1 mlx5_0' ibnetdiscover >long.txt; on 'n1 mlx5_0' ibnetdiscover -p >short.txt
        tell 'Error "leaf0" 100'; : >sent.log; as_plugged probe-host uplinks --format json >silent.json"#,
    );
    assert_eq!(read(scratch.path("unasked.log")), "");
    assert_eq!(read(scratch.path("asked.log")), "method 1 retries 0\n".repeat(12));
    assert_eq!(read(scratch.path("sent.log")).lines().count(), 9);
    assert_eq!(
        json_in(&scratch, "silent.json")["data"]["ports"][0]["silence"],
        "the switch does not answer"
    );
    assert!(!read(scratch.path("redacted.json")).contains("leaf"));

    let (ours, theirs) = (
        json_in(&scratch, "ours.json")["data"]["ports"][1].take(),
        read(scratch.path("theirs.txt")),
    );
    for (own, other) in [
        ("switch_id", "Guid"),
        ("switch_description", "Node Description"),
        ("switch_port", "LocalPort"),
        ("symbol_errors", "SymbolErrorCounter"),
        ("link_recoveries", "LinkErrorRecoveryCounter"),
        ("link_downs", "LinkDownedCounter"),
        ("receive_errors", "PortRcvErrors"),
        ("transmit_discards", "PortXmitDiscards"),
    ] {
        let value = theirs
            .lines()
            .find_map(|it| it.strip_prefix(&format!("{other}:")))
            .expect(other)
            .trim_start_matches('.');
        assert_eq!(ours[own].to_string().trim_matches('"'), value, "{own}");
    }
    let run = |line: &str| probe_host(line).current_dir(scratch.root()).outcome();
    let health = Outcome {
        status: Some(1),
        stdout: read(scratch.path("health.json")),
        stderr: String::new(),
    };
    Alarms::of(&health).are("warn uplinks", "mlx5_1/1 (to leaf2 port 3)");
    Alarms::of(&run("uplinks --from nodes --format json"))
        .are("fail cabling, warn switch-errors", "n3 mlx5_1/1 and n3 mlx5_2/1");
    for plan in ["long.txt", "short.txt"] {
        Alarms::of(&run(&format!("uplinks --from nodes --plan {plan} --format json")))
            .are("warn switch-errors", "4321 symbol errors");
    }
}

fn a_finding_names_the_switch_after_the_link_has_gone_down() {
    let node = fabric::node(3);
    let script = "for it in n2 n3 n3; do plug $it; as_plugged probe-host uplinks --state-dir state >/dev/null; done";
    let scratch = on_a_fabric(&node.tree, script);
    node.pull_cable(&node.rails[1]);
    let run = |line: &str| {
        probe_host(&format!("{line} --state-dir state --sysroot node"))
            .current_dir(scratch.root())
            .outcome()
    };
    run("check --only port-state --brief").exits(2).prints("mlx5_1 port 1 (to leaf2 port 3)");
    assert_eq!(run("health --only port-state --ticket").values_of("Cabled to"), ["leaf2 port 3"]);
    assert!(!run("health --only port-state --redact").exits(2).stdout.contains("leaf"));
    let history = run("history").prints("the cable of mlx5_1/1: leaf1 port 2 -> leaf2 port 3");
    assert_eq!(history.stdout.matches("moved").count(), 3);
    run("uplinks")
        .exits(0)
        .prints("mlx5_1/1: the port has no link, so this is where it was last seen");
    run("labels").prints("fabric.leaf-group=leaf");
}

fn lldp_agrees_with_the_real_daemon_and_sends_nothing() {
    need_root();
    let scratch = Tree::default();
    let settings = [
        "system hostname leaf-r0",
        "lldp portidsubtype ifname",
        "lldp tx-interval 1",
        "lldp custom-tlv oui 00,80,c2 subtype 11 oui-info 08,08",
    ];
    scratch.bytes("leaf.conf", settings.map(|it| format!("configure {it}\n")).concat());
    let script = r#"mount -t tmpfs -o mode=755 none /run; mkdir /run/lldpd; mount -t sysfs none /sys; cp leaf.conf /run
        for it in passwd group; do cp /etc/$it $it; mount --bind $it /etc/$it; done
        echo _lldpd:x:990:990::/run/lldpd:/bin/false >>passwd; echo _lldpd:x:990: >>group
        echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6 || :
        ip netns add leaf; ip link add br0 type bridge
        for it in 0 1; do ip link add rail$it type veth peer swp$((it + 3)) netns leaf; ip link set rail$it up; ip -n leaf link set swp$((it + 3)) up; done
        ip netns exec leaf lldpd -d -L $(command -v lldpcli) -u /run/leaf.socket -O /run/leaf.conf >leaf.log 2>&1 &
        await 'lldpcli -u /run/leaf.socket show configuration 2>&1 | grep -q "Transmit delay: 1$"'; sleep 1
        ours() { probe-host capture --uplinks --state-dir state --output $1; }
        ours heard.json; cat /sys/class/net/rail?/statistics/tx_packets >sent.txt
        ip link set rail1 master br0; ip link set br0 up; ours bridged.json
        setpriv --bounding-set -net_raw --inh-caps -net_raw probe-host uplinks --state-dir state >denied.txt || echo $? >>denied.txt
        lldpd -d -r -L $(command -v lldpcli) >node.log 2>&1 &
        await '[ "$(lldpcli -f keyvalue show neighbors 2>&1 | grep -c chassis.name)" = 2 ]'
        lldpcli -f keyvalue show neighbors details >theirs.txt
        setpriv --bounding-set -net_raw --inh-caps -net_raw probe-host capture --uplinks --state-dir state --output asked.json"#;
    let shell = tool("unshare", "--net --pid --fork --kill-child --mount-proc sh -ec");
    in_scratch(&scratch, shell, &(need(fabric::tools()) + script));

    assert_eq!(read(scratch.path("sent.txt")), "0\n0\n");
    let denied = read(scratch.path("denied.txt"));
    assert!(denied.ends_with("\n3\n"), "{denied}");
    let theirs = read(scratch.path("theirs.txt"));
    for file in ["heard.json", "bridged.json", "asked.json"] {
        let objects =
            json_in(&scratch, file)["sources"]["uplinks"]["parts"][0]["answers"][0]["objects"]
                .take();
        assert_eq!(objects.as_array().unwrap().len(), 2, "{file}");
        for ours in objects.as_array().unwrap().iter().map(|it| &it["values"]) {
            for (own, other) in [
                ("switch_id", "chassis.mac"),
                ("switch_name", "chassis.name"),
                ("switch_description", "chassis.descr"),
                ("switch_port", "port.ifname"),
                ("switch_port_description", "port.descr"),
            ] {
                let line = format!(
                    "lldp.{}.{other}={}",
                    ours["port"].as_str().unwrap(),
                    ours[own].as_str().unwrap()
                );
                assert!(theirs.lines().any(|it| it.trim() == line), "{file}: {line}\n{theirs}");
            }
            assert_eq!(ours["switch_pfc"], json!([3]), "{file}");
        }
    }
}

fn a_file_that_is_no_umad_device_is_not_written_to() {
    let node = fabric::node(1);
    let file = node.tree.bytes("dev/infiniband/umad0", "kept");
    assert!(capture(&node.tree, "--uplinks").contains("this port cannot ask a switch"));
    assert_eq!(read(file), "kept");
}
