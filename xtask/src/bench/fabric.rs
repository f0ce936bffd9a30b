//! Nodes with cables.

use std::process::Command;

use anyhow::Result;
use rig::{Tree, fabric};

use super::binary;

/// A folder of snapshots, each with eight rails.
pub fn cluster(nodes: usize) -> Result<Tree> {
    let (node, folder) = (fabric::node(8), Tree::default());
    let mut capture = Command::new(binary());
    let captured = capture
        .args(["capture", "--uplinks", "--output", "-", "--sysroot"])
        .arg(node.tree.root())
        .output()?;
    let silent = serde_json::from_slice(&captured.stdout)?;
    for node in 1..=nodes {
        let snapshot = fabric::cabled(&silent, &format!("n{node:05}"), |rail| {
            Some(fabric::usual_end(node, rail))
        });
        folder.bytes(
            &format!("n{node:05}.json.zst"),
            zstd::bulk::compress(snapshot.to_string().as_bytes(), 3)?,
        );
    }
    Ok(folder)
}

/// The script that starts a fabric in the folder, with a node of eight rails. `ours` and `theirs` then ask its switches.
pub fn simulated() -> Result<(String, [Tree; 2])> {
    let (node, scratch) = (fabric::node(8).board.tree, Tree::default());
    scratch.bytes("net", fabric::net(2, 8, |_, rail| rail));
    let start = fabric::start(&scratch, &node)?;
    let tools = r#"for rail in 0 1 2 3 4 5 6 7; do
        for it in nodeinfo nodedesc; do on "n2 mlx5_$rail" smpquery -D $it 0,1; done
        lid=$(on "n2 mlx5_$rail" smpquery -D portinfo 0,1 | sed -n 's/^Lid:\.*//p'); on "n2 mlx5_$rail" perfquery $lid 2
    done"#;
    let functions = String::from_iter(
        start
            .lines()
            .map(str::trim)
            .filter(|it| {
                it.starts_with("on()")
                    || it.starts_with("as_plugged()")
                    || it.starts_with("export ")
            })
            .map(|it| format!("{it}\n")),
    );
    let head = format!("set -e; cd {}\n{functions}", scratch.root().display());
    scratch.script("ours", &format!("{head}as_plugged \"$@\""));
    scratch.script("theirs", &format!("{head}{tools}"));
    Ok((
        format!(
            "cd {}; ip link set lo up; {{ {start} plug n2; }} >/dev/null",
            scratch.root().display()
        ),
        [scratch, node],
    ))
}
