//! The switch at the other end of each port, and whether a cluster is cabled as it should be.

mod cliques;
mod findings;
mod layout;
mod node;
mod plan;
mod slurm;
mod units;

use std::{cmp::Reverse, collections::HashMap, mem::ManuallyDrop};

use probe_host_sdk::{
    Failure, facts,
    folder::{self, NodeResult},
    options,
    output::{self, Status, Table},
};
use serde::Serialize;

use self::{
    findings::{Found, Member},
    node::{Node, Port},
};

probe_host_sdk::report!(run);

#[derive(Serialize)]
struct Cabling<'a> {
    status: Status,
    brief: String,
    /// Of one node.
    #[serde(skip_serializing_if = "Option::is_none")]
    ports: Option<&'a [Port]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    topology: Option<String>,
}

fn run() -> Result<u8, Failure> {
    if folder::is_one_of_many() {
        output::data(&Node::read()?);
        return Ok(0);
    }
    // Before any switch is asked.
    let plan = options::file("plan").map(|file| (plan::read(&file.contents), file.path));
    let unusable = |path: &str, why: &str| Failure::Usage(format!("cannot use {path}: {why}"));
    let plan = plan
        .map(|(cables, path)| cables.map_err(|why| unusable(&path, &why)).map(|it| (it, path)))
        .transpose()?;
    let (is_a_folder, cluster) = match folder::results() {
        Some(results) => (true, results.nodes.into_iter().map(member_of).collect()),
        None => (
            false,
            vec![Member { name: facts::node_name().unwrap_or_default(), node: Node::read()? }],
        ),
    };
    // The instance ends with this run, so freeing a cluster would be wasted time.
    let cluster: &Vec<_> = &ManuallyDrop::new(cluster);
    let ends = || cluster.iter().flat_map(|it| &it.node.ports).filter_map(|it| it.end.as_ref());
    let (leaves, units) =
        (HashMap::from_iter(ends().map(|it| (&*it.switch_id, it))), units::all(cluster));

    let mut found = match &plan {
        Some((cables, path)) => plan::judge(cluster, cables).map_err(|why| unusable(path, &why))?,
        None => findings::of_strays("cabling", cluster, &units::strays(cluster, &units, &leaves)),
    };
    found.extend(cliques::judge(cluster));
    found.extend(findings::of_each_port(cluster));
    found.sort_by_key(|it| Reverse(it.finding.status));
    let compared = units
        .iter()
        .filter(|it| it.members.len() > 1)
        .flat_map(|it| [&it.members, &it.strays])
        .flatten();
    let compared = if plan.is_some() { cluster.len() } else { compared.count() };
    let mildest = if compared > 0 || !is_a_folder && ends().next().is_some() {
        Status::Ok
    } else {
        Status::Skip
    };
    let status = found.first().map_or(mildest, |it| it.finding.status);
    let brief = brief(cluster, ends().count(), leaves.len(), cluster.len() - compared, status);

    let topology = options::flag("slurm").then(|| slurm::topology(cluster, &units, &leaves));
    let own = cluster.first().filter(|_| !is_a_folder).map(|it| &it.node);
    found.iter().for_each(|it| output::finding(&it.finding));
    if !output::wants_text() {
        output::table(&Table::new(
            "verdict",
            [("status", ""), ("summary", "")],
            [[status.name().into(), brief.as_str().into()]],
        ));
        output::table(&own.map_or_else(|| layout::map(cluster, &found), layout::table_of_ports));
    }
    output::document(&Cabling { status, brief, ports: own.map(|it| &*it.ports), topology }, |it| {
        text(it, own, &found)
    });
    Ok(if options::flag("slurm") { 0 } else { status.exit_status() })
}

fn member_of(run: NodeResult) -> Member {
    let unread = || Node {
        gap: run.trouble.clone().or(Some("its run gave nothing".into())),
        ..Node::default()
    };
    Member { node: run.read().unwrap_or_else(unread), name: run.name }
}

fn brief(
    cluster: &[Member],
    cables: usize,
    switches: usize,
    uncompared: usize,
    status: Status,
) -> String {
    let silent = cluster
        .iter()
        .flat_map(|it| &it.node.ports)
        .filter(|it| it.has_link && it.end.is_none())
        .count();
    let mut brief =
        format!("{status}: nodes {}, cables {cables}, switches {switches}", cluster.len());
    for (count, words) in
        [(silent, "silent ports"), (uncompared, "nodes with no like to compare with")]
    {
        brief.extend((count > 0).then(|| format!(", {words} {count}")));
    }
    brief
}

fn text(cabling: &Cabling, own: Option<&Node>, found: &[Found]) -> String {
    match (&cabling.topology, own) {
        (Some(topology), _) => {
            if !found.is_empty() {
                output::note("the cabling has findings, which a run without --slurm shows");
            }
            topology.clone()
        }
        (None, Some(node)) => layout::ports(node) + &layout::findings(found),
        (None, None) => format!("{}{}\n", layout::findings(found), cabling.brief),
    }
}
