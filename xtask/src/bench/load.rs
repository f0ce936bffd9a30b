//! The rates that `probe-host test` reads, beside those of iperf3 and clpeak.

use anyhow::{Context, Result, ensure};
use rig::Tree;
use serde_json::Value;
use xshell::{Shell, cmd};

use super::{binary, median};

pub const NAME: &str = "Rates of the tests";
const ROUNDS: usize = 3;

/// Gives a table to print.
pub fn measure() -> Result<String> {
    let mut table = format!("| {NAME} | Ours | Peer | Ratio | Least |\n|---|---|---|---|---|\n");
    type Rates<'a> = &'a dyn Fn() -> Result<[f64; 2]>;
    let rows: [(_, _, _, Rates); 3] = [
        ("A rail shaped to 1 Gb/s, beside iperf3", "Gb/s", 0.95, &|| rail("1gbit")),
        ("An unshaped rail, beside iperf3", "Gb/s", 0.6, &|| rail("")),
        ("A copy to PoCL's device, beside clpeak", "GB/s", 0.9, &copy),
    ];
    for (name, unit, least, rates) in rows {
        let rounds = (0..ROUNDS).map(|_| rates()).collect::<Result<Vec<_>>>()?;
        let [ours, peer] = [0, 1].map(|side| median(rounds.iter().map(|it| it[side]).collect()));
        let ratio = ours / peer;
        table +=
            &format!("| {name} | {ours:.3} {unit} | {peer:.3} {unit} | {ratio:.2} | {least} |\n");
    }
    Ok(table)
}

/// Of a test's measurements that have this value, in bytes a second.
fn usual_rate(document: &str, key: &str, value: &str) -> Result<f64> {
    let document: Value = serde_json::from_str(document)?;
    let all = document["data"]["measurements"].as_array().into_iter().flatten();
    let rates =
        Vec::from_iter(all.filter(|it| it[key] == value).filter_map(|it| it["rate"].as_f64()));
    ensure!(!rates.is_empty(), "nothing was measured");
    Ok(median(rates))
}

fn rail(rate: &str) -> Result<[f64; 2]> {
    let (sh, scratch) = (Shell::new()?, Tree::default());
    let script = format!(
        "PATH={}:$PATH RATE={rate} FLAGS='--format json'\n{}
        run ours; ip netns exec n2 iperf3 --server --one-off >/dev/null & sleep 0.5
        ip netns exec n1 iperf3 --client 10.77.0.2 --omit 1 --time 2 --json >theirs",
        binary().with_file_name("").display(),
        rig::rails::start(2)
    );
    sh.change_dir(scratch.root());
    cmd!(sh, "unshare --net --pid --fork --kill-child --mount-proc sh -ec {script}")
        .quiet()
        .run()?;
    let theirs: Value = serde_json::from_str(&sh.read_file("theirs")?)?;
    let theirs = theirs["end"]["sum_received"]["bits_per_second"].as_f64();
    let ours = usual_rate(&sh.read_file("ours/n1")?, "source_node", "n1")?;
    Ok([ours * 8.0 / 1e9, theirs.context("iperf3 gave no rate")? / 1e9])
}

fn copy() -> Result<[f64; 2]> {
    let (sh, scratch, binary) = (Shell::new()?, Tree::default(), binary());
    sh.change_dir(scratch.root());
    sh.set_var("POCL_CACHE_DIR", scratch.root());
    sh.set_var("PROBE_HOST_LIB_UR", rig::lab("ur2026")?.join("lib/libur_loader.so.0"));
    let ours = cmd!(sh, "{binary} test copies --format json --state-dir state").read()?;
    let theirs = cmd!(sh, "clpeak --transfer-bandwidth").read()?;
    let written = theirs.lines().find(|it| it.contains("enqueueWriteBuffer"));
    let written = written.and_then(|it| it.rsplit(':').next()?.trim().parse().ok());
    Ok([usual_rate(&ours, "source", "host")? / 1e9, written.context("clpeak gave no rate")?])
}
