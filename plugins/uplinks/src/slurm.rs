//! A `topology.conf`.

use std::collections::{BTreeMap, HashMap, HashSet};

use probe_host_sdk::{folder, options, output, repeats};

use crate::{findings::Member, node::End, units::Unit};

pub fn topology(cluster: &[Member], units: &[Unit], leaves: &HashMap<&str, &End>) -> String {
    // Any other name could stand for other nodes, or end the line.
    let is_plain = |name: &str| {
        name.starts_with(|it: char| it.is_ascii_alphanumeric())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it))
    };
    let (members, odd): (Vec<_>, Vec<_>) =
        (0..cluster.len()).partition(|&it| is_plain(&cluster[it].name));
    for member in odd {
        output::note(&format!(
            "the topology leaves out {:.64?}, which is not a valid host name",
            cluster[member].name
        ));
    }
    let list = |members: &[usize]| {
        folder::names_as_a_list(
            members.iter().map(|&it| cluster[it].name.split('.').next().unwrap_or_default()),
        )
    };

    let groups = leaf_groups(units);
    let (mut taken, mut names, mut tree) =
        (HashSet::from(["top".to_owned()]), Vec::new(), String::new());
    for own in repeats::group(members.iter().copied(), |it| groups.get(it)) {
        let leaf = groups.get(&own[0]).map(|it| leaves[it].switch());
        if leaf.is_none() {
            output::note(&format!(
                "no switch of {} is known, so they stand under a switch of their own",
                list(&own)
            ));
        }
        names.push(name_for(leaf.unwrap_or("unknown"), &mut taken));
        tree += &format!("SwitchName={} Nodes={}\n", names[names.len() - 1], list(&own));
    }
    // One hop shows no spine, and with no root Slurm refuses a job across two leaves.
    tree += &format!("SwitchName=top Switches={}\n", names.join(","));

    let domain = |member: &usize| {
        if let [one] = &cluster[*member].node.nvlink_domains[..] { Some(one) } else { None }
    };
    let blocks = repeats::group(members, domain);
    let Some(size) = blocks
        .iter()
        .filter(|it| domain(&it[0]).is_some())
        .map(Vec::len)
        .max()
        .filter(|_| !options::flag("no-blocks"))
    else {
        return format!("# For TopologyPlugin=topology/tree\n{tree}");
    };
    let block = |own: &Vec<usize>| match domain(&own[0]) {
        Some(name) => format!(
            "BlockName={} Nodes={}\n",
            name_for(&format!("nvl-{name}"), &mut taken),
            list(own)
        ),
        None => format!("# In no NVLink domain: {}\n", list(own)),
    };
    let (blocks, tree) =
        (String::from_iter(blocks.iter().map(block)), tree.replace("SwitchName", "# SwitchName"));
    format!(
        "# For TopologyPlugin=topology/block\n{blocks}BlockSizes={size}\n\n# Slurm takes no switches beside blocks. --no-blocks gives these:\n{tree}"
    )
}

/// Slurm wants a node under one switch, so units that share a leaf are one. Gives each node's lowest leaf.
fn leaf_groups<'a>(units: &[Unit<'a>]) -> HashMap<usize, &'a str> {
    let mut lower = BTreeMap::<&str, &str>::new();
    let lowest = |lower: &BTreeMap<&'a str, &'a str>, mut leaf: &'a str| {
        while let Some(next) = lower.get(leaf) {
            leaf = next;
        }
        leaf
    };
    for unit in units {
        let roots = Vec::from_iter(unit.leaves.values().map(|it| lowest(&lower, it)));
        let Some(&first) = roots.iter().min() else { continue };
        lower.extend(roots.into_iter().filter(|it| *it != first).map(|it| (it, first)));
    }
    let of_unit = |unit: &Unit<'a>| {
        let leaf = unit.leaves.values().next().map(|it| lowest(&lower, it));
        Vec::from_iter(unit.members.iter().chain(&unit.strays).filter_map(|it| Some((*it, leaf?))))
    };
    units.iter().flat_map(of_unit).collect()
}

/// A switch chooses its own name. Slurm reads a long number at a name's end as one of a range, which can overflow.
fn name_for(words: &str, taken: &mut HashSet<String>) -> String {
    const MAX_CHARS: usize = 60;
    const MAX_DIGITS: usize = 6;
    let words = words
        .split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
        .filter(|it| !it.is_empty());
    let mut name = String::from_iter(Vec::from_iter(words).join("-").chars().take(MAX_CHARS));
    if !name.starts_with(|it: char| it.is_ascii_alphabetic()) {
        name.insert(0, 's');
    }
    if name.len() - name.trim_end_matches(|it: char| it.is_ascii_digit()).len() > MAX_DIGITS {
        name.push('_');
    }
    let mut names =
        [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
    names.find(|it| taken.insert(it.to_lowercase())).unwrap_or_default()
}
