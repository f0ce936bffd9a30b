//! `probe-host fleet PATH...`

use std::{collections::HashMap, path::PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use super::{DIFFERENT, Invocation, SUCCESS, TROUBLE, flags::Hosts, present::Presenter};
use crate::{
    comparison::{
        digest::Digest,
        fleet::Fleet,
        outliers::{self, Group},
        summary::{self, Line},
    },
    hostlist,
    model::document::Table,
    output, sanitiser,
    snapshot::{
        ages,
        folder::{self, Origins, spellings},
    },
};

#[derive(Args)]
pub struct FleetLine {
    /// Snapshots, and folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The nodes that should have a snapshot, such as n[001-512]. Missing nodes are reported
    #[arg(long, value_name = "HOSTLIST", value_parser = |list: &str| hostlist::expand(list).map(Hosts))]
    expect: Vec<Hosts>,
    /// Compare these nodes only with each other, because they have fewer devices by design
    #[arg(long, value_name = "HOSTLIST", value_parser = |list: &str| hostlist::expand(list).map(Hosts))]
    own_kind: Vec<Hosts>,
    /// Print every difference on its own line, without grouping
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Survey {
    count: usize,
    groups: Vec<Group>,
    /// The expected nodes that sent nothing, as a host list, which is empty if all did.
    missing: String,
    broken: Vec<Broken>,
}

#[derive(Serialize)]
struct Broken {
    file: String,
    cause: String,
}

pub fn execute(line: &FleetLine, invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let files = folder::of_nodes(folder::files_of(&line.paths)?, &invocation.flags.chosen_nodes())?;
    ensure!(!files.is_empty() || !line.expect.is_empty(), "there are no files to compare");

    let denied = Vec::from_iter(invocation.config.denied_sources("fleet"));
    let (fleet, broken) = read_all(&files, &line.own_kind, &denied)?;
    let doubts = fleet.nodes.iter().zip(ages::doubts(&fleet.times));
    ages::warn_of(doubts.filter_map(|(node, doubt)| Some((node.clone(), doubt?))));
    let without_snapshot = |lists: &[Hosts]| {
        let hosts = lists.iter().flat_map(|hosts| &hosts.0);
        hostlist::fold(folder::not_among(hosts, fleet.nodes.iter().map(String::as_str)))
    };
    let unknown = without_snapshot(&line.own_kind);
    if !unknown.is_empty() {
        output::warn(format_args!(
            "--own-kind names {}, with no snapshot",
            sanitiser::line(&unknown)
        ));
    }
    let missing = without_snapshot(&line.expect);

    let survey =
        Survey { count: fleet.nodes.len(), groups: outliers::groups(&fleet), missing, broken };
    let lines =
        Vec::from_iter(survey.groups.iter().map(|it| summary::lines(&it.outliers, line.all)));
    let presenter = presenter.about(None).showing(tables(&survey, &lines));
    presenter.listing("fleet", layout(&survey, &lines), &survey)?;
    Ok(if !survey.broken.is_empty() {
        TROUBLE
    } else if !survey.missing.is_empty() || survey.groups.iter().any(|it| !it.outliers.is_empty()) {
        DIFFERENT
    } else {
        SUCCESS
    })
}

fn read_all(
    files: &[PathBuf],
    own_kinds: &[Hosts],
    denied_sources: &[&str],
) -> Result<(Fleet, Vec<Broken>)> {
    let own_kinds = own_kinds.iter().enumerate();
    let own_kinds = HashMap::<_, _>::from_iter(
        own_kinds.flat_map(|(kind, hosts)| hosts.0.iter().map(move |it| (it.to_lowercase(), kind))),
    );
    let (mut fleet, mut broken, mut origins) = (Fleet::default(), Vec::new(), Origins::default());
    let read = |file: &_| Digest::read(file, denied_sources);
    folder::read_each(files, folder::READING_THREADS, read, |file, digest| {
        match digest.and_then(|digest| origins.admit(&digest.node, file).map(|()| digest)) {
            Ok(digest) => {
                let own_kind = spellings(&digest.node).iter().find_map(|it| own_kinds.get(it));
                fleet.add(digest, own_kind.copied())
            }
            Err(error) => {
                folder::warn_of(file, &error);
                broken
                    .push(Broken { file: file.display().to_string(), cause: format!("{error:#}") })
            }
        }
        Ok(())
    })?;
    Ok((fleet, broken))
}

fn heading(Group { hardware, count, .. }: &Group) -> String {
    format!("{count} node{} with {hardware}", if *count == 1 { "" } else { "s" })
}

/// `differences` has each group's.
fn layout(survey: &Survey, differences: &[Vec<Line>]) -> String {
    let mut lines = Vec::new();
    for (group, differences) in survey.groups.iter().zip(differences) {
        lines.push(heading(group));
        // Listed only to tell groups apart, so that otherwise every name in sight is an odd one.
        lines.extend((survey.groups.len() > 1).then(|| format!("  nodes: {}", group.nodes)));
        lines.extend(differences.iter().map(|line| format!("  {line}")));
        lines.extend((differences.is_empty() && group.count > 1).then(|| "  all alike".into()));
    }
    lines.extend(
        (!survey.missing.is_empty()).then(|| format!("no snapshot from {}", survey.missing)),
    );
    lines.iter().map(|line| format!("{}\n", sanitiser::line(line))).collect()
}

fn tables(survey: &Survey, differences: &[Vec<Line>]) -> Vec<Table> {
    let of_group = |(group, lines): (&Group, &Vec<Line>)| {
        let rows = lines.iter().map(|line| line.cells().map(Into::into).into());
        Table::new(&heading(group), &Line::COLUMNS, rows.collect())
    };
    let missing = (!survey.missing.is_empty()).then(|| vec![survey.missing.clone().into()]);
    let broken =
        survey.broken.iter().map(|it| vec![it.file.clone().into(), it.cause.clone().into()]);
    let groups = survey.groups.iter().map(|it| {
        vec![
            it.count.into(),
            it.hardware.clone().into(),
            it.nodes.clone().into(),
            it.outliers.len().into(),
        ]
    });
    let others = [
        Table::new("No snapshot", &["nodes"], Vec::from_iter(missing)),
        Table::new("Broken files", &["file", "cause"], broken.collect()),
        Table::new(
            "Kinds of node",
            &["count", "hardware", "nodes", "differences"],
            groups.collect(),
        ),
    ];
    let all = survey.groups.iter().zip(differences).map(of_group).chain(others);
    all.filter(|table| !table.rows.is_empty()).collect()
}
