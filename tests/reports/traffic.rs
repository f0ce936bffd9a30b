//! `traffic` and `watch`.

use rig::{Tree, server};
use serde_json::{Value, json};

use crate::support::{
    BINARY, Run, assert_layout, capture,
    cluster::{Cluster, taken_at},
    isolated_shell, report_on, tool,
};

crate::cases![
    it_agrees_with_a_known_load_over_veth,
    two_snapshots_show_which_rail_is_slow,
    what_cannot_be_known_is_no_zero,
    watch_redraws_a_terminal_and_gives_a_pipe_documents,
];

/// Sends frames of 1,000 bytes at 16 Mb/s by the clock, and catches up after any delay.
const SENDER: &str = "
import socket, time
out = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
out.bind(('left', 0))
frame, start, sent = bytes(12) + b'\\x88\\xb5' + bytes(986), time.monotonic(), 0
open('sending', 'w')
while True:
    while sent < (time.monotonic() - start) * 2000:
        out.send(frame)
        sent += 1
    time.sleep(0.001)";

fn it_agrees_with_a_known_load_over_veth() {
    let scratch = Tree::default();
    let script = format!(
        "mount -t sysfs sysfs /sys; ip link add left type veth peer right; ip link set left up; ip link set right up
        python3 -c \"$0\" & until [ -e sending ]; do sleep 0.1; done
        '{BINARY}' watch traffic --interval 10 --count 2 --format json | jq --slurp last"
    );
    let mut alone = isolated_shell(&["python3", "jq"]);
    let ports = alone.args([&script, SENDER]).current_dir(scratch.root()).outcome().exits(0).json()
        ["data"]["ports"]
        .take();
    for (name, busy, idle) in [("left", "out_gbps", "in_gbps"), ("right", "in_gbps", "out_gbps")] {
        let port = ports.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        let share = |key: &str| port[key].as_f64().unwrap() / 0.016;
        assert!((share(busy) - 1.0).abs() < 0.05 && share(idle) < 0.01, "{port}");
    }
}

/// Two snapshots, ten seconds apart. `counters` are each one's file, and its values then and now.
fn between(counters: &[(&str, u64, u64)], flags: &str) -> crate::support::Outcome {
    let (cluster, tree) = (Cluster::default(), server::with_rails(2));
    for (name, second) in [("then", 0), ("now", 10)] {
        for (file, then, now) in counters {
            tree.value(
                &format!("sys/class/infiniband/{file}"),
                if second == 0 { then } else { now },
            );
        }
        cluster
            .0
            .bytes(name, taken_at(&format!("2026-11-01T00:00:{second:02}Z"), &capture(&tree, "")));
    }
    cluster.run(&format!("run traffic --from now --since then {flags}"))
}

fn two_snapshots_show_which_rail_is_slow() {
    // A word is 4 bytes, so in 10 s each Gb/s is 312,500,000 of them.
    let words = |gigabits: u64| 7 + gigabits * 312_500_000;
    let counters = [
        ("mlx5_0/ports/1/counters/port_rcv_data", 7, words(380)),
        ("mlx5_0/ports/1/counters/port_xmit_data", 7, words(376)),
        ("mlx5_1/ports/1/counters/port_rcv_data", 7, words(96)),
        ("mlx5_1/ports/1/counters/port_xmit_data", 7, words(92)),
        ("mlx5_1/ports/1/counters/symbol_error", 3, 8),
        ("mlx5_1/ports/1/hw_counters/np_ecn_marked_roce_packets", 0, 20_000),
        ("mlx5_1/ports/1/hw_counters/packet_seq_err", 0, 100),
        ("mlx5_1/ports/1/hw_counters/local_ack_timeout_err", 5, 25),
    ];
    assert_layout("traffic.txt", &between(&counters, "").exits(0).stdout);
    let slow = between(&counters, "--format json").json()["data"]["ports"][1].take();
    let keys = [
        "rate_gbps",
        "in_gbps",
        "out_gbps",
        "marks_per_second",
        "retransmits_per_second",
        "errors_per_second",
    ];
    assert_eq!(json!(keys.map(|key| &slow[key])), json!([400.0, 96.0, 92.0, 2000.0, 12.0, 0.5]));
}

fn what_cannot_be_known_is_no_zero() {
    let (stuck, data) = (u64::from(u32::MAX), "mlx5_0/ports/1/counters/port_rcv_data");
    for (then, now) in [(stuck, stuck), (900, 5)] {
        let port = between(&[(data, then, now)], "--format json").json()["data"]["ports"][0].take();
        assert_eq!([&port["in_gbps"], &port["pauses_in_per_second"]], [&Value::Null; 2]);
    }
    let (cluster, tree) = (Cluster::default(), server::with_rails(1));
    for boot in ["first", "second"] {
        tree.value("proc/sys/kernel/random/boot_id", boot);
        cluster.0.bytes(boot, capture(&tree, ""));
    }
    cluster.run("run traffic --from second --since first").exits(1).says("has booted since");
    cluster.run("run traffic --from second").exits(2).says("needs two readings");
    report_on(&tree, "traffic").exits(0).prints("mlx5_0/1");
}

fn watch_redraws_a_terminal_and_gives_a_pipe_documents() {
    let (cluster, tree) = (Cluster::default(), server::with_rails(1));
    let watch = |flags: &str| {
        format!("watch --interval 0 topology --sysroot {} {flags}", tree.root().display())
    };
    let once = report_on(&tree, "topology").stdout;
    assert_eq!(cluster.run(&watch("--count 2")).exits(0).stdout, format!("{once}\n{once}"));
    let documents = cluster.run(&watch("--count 3 --format json")).exits(0).stdout;
    assert_eq!(
        serde_json::Deserializer::from_str(&documents)
            .into_iter::<Value>()
            .map(Result::unwrap)
            .count(),
        3
    );
    assert_eq!(
        cluster
            .on_a_terminal(&watch("--count 2"))
            .exits(0)
            .stdout
            .matches("\x1b[H\x1b[Jtopology, every 0 s")
            .count(),
        2
    );
    tool("sh", "-c")
        .arg(format!("'{BINARY}' {} | head -n 1", watch("")))
        .outcome()
        .succeeds_quietly();
    cluster.run("watch health --only nothing").exits(3).says("nothing");
}
