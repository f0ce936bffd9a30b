//! The report as text.

use probe_host_sdk::{
    output::{Branch, Status},
    text::{self, one_line, shown},
};

use crate::Report;

const LEGEND: &str = "\
X     itself                                PXB   through several PCIe switches
NV#   that many NVLinks                     PHB   through one host bridge
XGMI  a direct xGMI link                    NODE  between host bridges of one NUMA node
PIX   through one PCIe switch at most       SYS   between NUMA nodes
";

pub fn whole(report: &Report, branches: &[Branch]) -> String {
    if report.matrix.is_empty() && report.nearest.is_empty() {
        return tree(branches);
    }
    let rows = report.nearest.iter().map(|it| {
        [
            it.gpu.into(),
            it.pci_address.to_string(),
            shown(it.numa_node),
            shown(it.cpus.as_ref()),
            shown(it.nic_pci_address),
            shown(it.rdma_device),
            shown(it.netdev),
            shown(it.distance),
        ]
    });
    let header = ["GPU", "ADDRESS", "NUMA", "CPUS", "NEAREST NIC", "RDMA", "NETDEV", "DISTANCE"];
    [tree(branches), matrix(report), text::table(header, rows)].join("\n")
}

fn tree(branches: &[Branch]) -> String {
    // From the bottom up, to know at each depth whether a sibling follows.
    let mut has_more = [false; 256];
    let line = |branch: &Branch| {
        let depth = usize::from(branch.depth);
        let mut line =
            String::from_iter((1..=depth).map(|level| match (level == depth, has_more[level]) {
                (true, true) => "├─ ",
                (true, false) => "└─ ",
                (false, true) => "│  ",
                (false, false) => "   ",
            }));
        has_more[depth] = true;
        has_more[depth + 1..].fill(false);

        line += &one_line(format!("{}  {}", branch.label, branch.detail).trim_end());
        match branch.edge_status {
            _ if branch.edge.is_empty() => line + "\n",
            Status::Fail | Status::Warn => line + &format!("  [DEGRADED: {}]\n", branch.edge),
            _ => line + &format!("  [{}]\n", branch.edge),
        }
    };
    Vec::from_iter(branches.iter().rev().map(line)).into_iter().rev().collect()
}

pub fn matrix(report: &Report) -> String {
    let Some(first) = report.matrix.first() else { return String::new() };
    let names = || first.cells.iter().map(|(name, _)| *name);
    let rows = report.matrix.iter().map(|row| {
        let cells = row.cells.iter().map(|(_, cell)| cell.as_deref().unwrap_or(text::UNKNOWN));
        Vec::from_iter([row.gpu].into_iter().chain(cells))
    });
    let header = Vec::from_iter([""].into_iter().chain(names()));
    text::grid([header].into_iter().chain(rows), names().map(str::len).fold(4, usize::max))
        + "\n"
        + LEGEND
}

/// A line for each GPU. What is not known is empty.
pub fn variables(report: &Report) -> String {
    let line = |it: &crate::matrix::Nearest| {
        let values = [
            ("GPU", Some(it.number.to_string())),
            ("GPU_ADDRESS", Some(it.pci_address.to_string())),
            ("GPU_NUMA_NODE", it.numa_node.map(|node| node.to_string())),
            ("GPU_CPUS", it.cpus.clone()),
            ("GPU_NIC_ADDRESS", it.nic_pci_address.map(|nic| nic.to_string())),
            ("GPU_RDMA_DEVICE", it.rdma_device.map(Into::into)),
            ("GPU_NETDEV", it.netdev.map(Into::into)),
        ];
        let words =
            values.map(|(name, value)| format!("{name}={}", quoted(&value.unwrap_or_default())));
        words.join(" ") + "\n"
    };
    report.nearest.iter().map(line).collect()
}

/// An interface's name can hold almost anything, and this is for `eval`.
fn quoted(value: &str) -> String {
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:".contains(c));
    if is_plain { value.into() } else { format!("'{}'", one_line(value).replace('\'', r"'\''")) }
}
