//! An InfiniBand fabric under the real ibsim and OpenSM, and snapshots of nodes with cables.

use std::{fmt::Write, os::unix::fs::symlink};

use serde_json::Value;

use crate::{Missing, Tree, machines};

/// A node with this many InfiniBand rails, each with a umad device.
pub fn node(rails: usize) -> machines::Machine {
    let machine = machines::with_switches(machines::H100, machines::CX7_INFINIBAND, rails);
    for (number, nic) in machine.rails.iter().enumerate() {
        let folder = format!("sys/class/infiniband_mad/umad{number}");
        machine.tree.values(&folder, &[("ibdev", &nic.rdma_device), ("port", &1)]);
    }
    machine
}

/// ibsim's file for the nodes `n1` and up. Each rail has a leaf, and `leaf_of` gives a node's rail's.
pub fn net(nodes: usize, rails: usize, leaf_of: impl Fn(usize, usize) -> usize) -> String {
    let (mut text, mut leaves) = (String::new(), vec![String::new(); rails]);
    for (node, rail) in (1..=nodes).flat_map(|node| (0..rails).map(move |rail| (node, rail))) {
        let (adapter, leaf) = (format!("n{node} mlx5_{rail}"), leaf_of(node, rail));
        writeln!(text, "Hca 1 \"{adapter}\"\n[1] \"leaf{leaf}\"[{node}]\n").unwrap();
        writeln!(leaves[leaf], "[{node}] \"{adapter}\"[1]").unwrap();
    }
    text += "Switch 64 \"spine\"\n";
    (0..rails).for_each(|leaf| writeln!(text, "[{}] \"leaf{leaf}\"[64]", leaf + 1).unwrap());
    for (leaf, ports) in leaves.iter().enumerate() {
        write!(text, "\nSwitch 64 \"leaf{leaf}\"\n{ports}[64] \"spine\"[{}]\n", leaf + 1).unwrap();
    }
    text
}

/// Sets the variables for the tools of the packages that are only unpacked.
pub fn tools() -> Result<String, Missing> {
    let root = crate::lab("switches")?.display().to_string();
    Ok(format!(
        r#"export PATH={root}/usr/bin:{root}/usr/sbin:$PATH LD_LIBRARY_PATH={root}/usr/lib/x86_64-linux-gnu:{root}/usr/lib
        await() {{ for _ in $(seq 600); do eval "$1" && return; sleep 0.05; done; tail ./*.log >&2; exit 99; }}
        "#
    ))
}

/// Starts the fabric of `scratch`'s file `net`, in a shell with a network of its own. That shell can then:
/// `tell 'COMMAND'` to ibsim, run a tool `on ADAPTER`, `plug NODE` into the tree, and run a command `as_plugged`.
pub fn start(scratch: &Tree, node: &Tree) -> Result<String, Missing> {
    crate::file("/usr/include/infiniband/umad.h")?;
    let simulator =
        crate::lab("switches")?.join("usr/lib/x86_64-linux-gnu/umad2sim/libumad2sim.so");
    let (shim, relay) =
        (crate::c_library("umad", &[]), crate::c_program("umad", &["-DRELAY", "-libumad"]));
    symlink(node.root(), scratch.path("node")).unwrap();
    node.folder("dev/infiniband");
    Ok(format!(
        r#"{}mkfifo console; ibsim -s net <console >ibsim.log 2>&1 & exec 9>console
        await 'grep -q "simulator ready" ibsim.log || grep -q sim:ctl /proc/net/unix'
        tell() {{ echo "$1" >&9; sleep 0.3; }}
        on() {{ adapter=$1; shift; SIM_HOST=$adapter LD_PRELOAD={} "$@" 2>>tools.log; }}
        OSM_CACHE_DIR=$PWD OSM_TMP_DIR=$PWD on 'n1 mlx5_0' timeout 60 opensm --once -f $PWD/opensm.log >/dev/null
        plug() {{
            pkill -f ' node/dev/infiniband/umad' && sleep 0.2; rm -f node/dev/infiniband/*
            for it in $(ls node/sys/class/infiniband_mad); do
                on "$1 mlx5_${{it#umad}}" {} node/dev/infiniband/$it >>sent.log &
                await "[ -e node/dev/infiniband/$it ]"
            done
        }}
        as_plugged() {{ LD_PRELOAD={} "$@" --sysroot node; }}
        "#,
        tools()?,
        simulator.display(),
        relay.display(),
        shim.display()
    ))
}

/// The snapshot of a node with these cables. `silent` is of `capture --uplinks` on a tree.
/// `end_of` gives a rail's switch id, name and port, by its number.
pub fn cabled(silent: &Value, name: &str, end_of: impl Fn(usize) -> Option<[String; 3]>) -> Value {
    const KEYS: [&str; 3] = ["switch_id", "switch_name", "switch_port"];
    let mut snapshot = silent.clone();
    snapshot["node"] = name.into();
    let answer = &mut snapshot["sources"]["uplinks"]["parts"][0]["answers"][0];
    KEYS.iter().for_each(|key| answer["keys"][key]["type"] = "text".into());
    for (rail, object) in answer["objects"].as_array_mut().unwrap().iter_mut().enumerate() {
        for (key, value) in KEYS.iter().zip(end_of(rail).into_iter().flatten()) {
            object["values"][key] = value.into();
        }
    }
    snapshot
}

/// In a cluster with a leaf for each rail of each 32 nodes.
pub fn usual_end(node: usize, rail: usize) -> [String; 3] {
    let unit = (node - 1) / 32;
    [
        format!("{:#018x}", unit << 8 | rail),
        format!("leaf-u{unit}-r{rail}"),
        ((node - 1) % 32 + 1).to_string(),
    ]
}
