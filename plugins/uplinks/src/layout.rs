//! The ports and the findings, as text and as tables.

use std::collections::{BTreeMap, HashMap, HashSet};

use probe_host_sdk::{
    output::{Cell, Column, Status, Table},
    text::{self, one_line, shown},
};

use crate::{
    findings::{Found, Member},
    node::{End, Node, Port},
};

const HEADER: [&str; 9] = [
    "PORT",
    "PCI",
    "SWITCH",
    "SWITCH PORT",
    "SYMBOL",
    "RECOVERIES",
    "DOWNS",
    "RECEIVE",
    "DISCARDS",
];

fn row(port: &Port) -> [String; 9] {
    let (end, last) = (port.end.as_ref(), port.last_seen.as_ref());
    let count = |of: fn(&End) -> Option<u64>| shown(end.and_then(of));
    [
        port.port.clone(),
        shown(port.pci_address.as_ref()),
        shown(end.map(End::switch).or(last.map(|it| it.switch()))),
        shown(end.map(|it| &it.switch_port).or(last.map(|it| &it.switch_port))),
        count(|it| it.symbol_errors),
        count(|it| it.link_recoveries),
        count(|it| it.link_downs),
        count(|it| it.receive_errors),
        count(|it| it.transmit_discards),
    ]
}

pub fn ports(node: &Node) -> String {
    if node.ports.is_empty() {
        return if node.gap.is_some() {
            ""
        } else {
            "This node has no InfiniBand or Ethernet port.\n"
        }
        .into();
    }
    // Only InfiniBand tells of its counters.
    let columns = if node.ports.iter().any(|it| it.is_infiniband) { HEADER.len() } else { 4 };
    let rows = [HEADER.map(String::from)].into_iter().chain(node.ports.iter().map(row));
    let silence = |it: &Port| {
        let remark =
            if it.last_seen.is_some() { ", so this is where it was last seen" } else { "" };
        Some(format!("{}: {}{remark}\n", one_line(&it.port), one_line(it.silence.as_ref()?)))
    };
    text::grid(rows.map(|it| it.into_iter().take(columns)), 2)
        + &String::from_iter(node.ports.iter().filter_map(silence))
}

pub fn table_of_ports(node: &Node) -> Table {
    Table::new(
        "uplinks",
        HEADER.map(|it| (it, "")),
        node.ports.iter().map(|it| row(it).map(Into::into)),
    )
}

pub fn findings(all: &[Found]) -> String {
    all.iter().map(|it| text::finding(&it.finding)).collect()
}

/// Nodes against rails. A rail is a column by its PCI position among its node's.
pub fn map(cluster: &[Member], found: &[Found]) -> Table {
    let (mut worst, mut marked) = (HashMap::<usize, Status>::new(), HashSet::new());
    for (status, (member, port)) in
        found.iter().flat_map(|own| own.about.iter().map(|it| (own.finding.status, it)))
    {
        worst.entry(*member).and_modify(|it| *it = status.max(*it)).or_insert(status);
        marked.extend((status >= Status::Warn).then_some((*member, port)));
    }
    let rails = |node: &Node| {
        let has_fabric = node.ports.iter().any(|it| it.is_fabric);
        let rails = node.ports.iter().enumerate().filter(|it| it.1.is_fabric || !has_fabric);
        Vec::from_iter(
            BTreeMap::from_iter(rails.map(|(place, it)| (it.position(), place))).into_values(),
        )
    };
    let count = cluster.iter().map(|it| rails(&it.node).len()).max().unwrap_or_default();
    let row = |(member, Member { name, node }): (usize, &Member)| {
        let leaves = rails(node).into_iter().map(|place| {
            let port = &node.ports[place];
            let mark = if marked.contains(&(member, &port.port)) { "!" } else { "" };
            Cell::Text(format!(
                "{mark}{}",
                port.end.as_ref().map_or("", |it| it.switch().trim_start_matches('!'))
            ))
        });
        let status = worst.get(&member).unwrap_or(&Status::Ok).name();
        let cells = [name.as_str().into(), status.into()].into_iter().chain(leaves);
        cells.chain(std::iter::repeat(Cell::Unknown)).take(2 + count).collect()
    };
    let column = |title: String, unit: &str| Column { title, unit: unit.into() };
    let columns = ["node", "status"].map(|it| column(it.into(), "")).into_iter();
    Table {
        title: "each node's rails, coloured by leaf".into(),
        columns: columns
            .chain((0..count).map(|it| column(format!("rail {it}"), "group")))
            .collect(),
        rows: cluster.iter().enumerate().map(row).collect(),
        is_map: true,
    }
}
