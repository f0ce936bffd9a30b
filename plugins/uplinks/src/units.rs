//! With no plan, like nodes are each other's plan. A unit is the like nodes whose rails lead to the same leaves.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use probe_host_sdk::{output::Status, repeats};

use crate::{
    findings::{Member, Stray},
    node::End,
};

/// By a rail's PCI position, the id of its leaf.
type Pattern<'a> = BTreeMap<(&'a str, u64), &'a str>;

/// So many like nodes make a rail's leaf sure.
const SURE: usize = 3;

pub struct Unit<'a> {
    pub leaves: Pattern<'a>,
    /// Those that follow `leaves`, and those that nearly do.
    pub members: Vec<usize>,
    pub strays: Vec<usize>,
}

pub fn all(cluster: &[Member]) -> Vec<Unit<'_>> {
    like_nodes(cluster).into_iter().flat_map(|like| among(cluster, like)).collect()
}

/// A node that has lost one NIC of several still belongs with those that have it.
fn like_nodes(cluster: &[Member]) -> Vec<Vec<usize>> {
    let mut kinds = repeats::group(0..cluster.len(), |&it| &cluster[it].node.nics);
    kinds.sort_by_key(|it| Reverse(it.len()));
    let (mut groups, mut less_one) =
        (Vec::<Vec<usize>>::new(), HashMap::<Vec<&String>, usize>::new());
    for members in kinds {
        let nics = Vec::from_iter(&cluster[members[0]].node.nics);
        if let Some(&whole) = less_one.get(&nics).filter(|_| nics.len() > 2) {
            groups[whole].extend(members);
            continue;
        }
        for lost in 0..nics.len() {
            less_one.entry([&nics[..lost], &nics[lost + 1..]].concat()).or_insert(groups.len());
        }
        groups.push(members);
    }
    groups
}

fn pattern_of(member: &Member) -> Pattern<'_> {
    member.node.rails().map(|(port, end)| (port.position(), &*end.switch_id)).collect()
}

fn among(cluster: &[Member], like: Vec<usize>) -> Vec<Unit<'_>> {
    let mut alike = repeats::group(like, |&it| pattern_of(&cluster[it]));
    alike.sort_by_key(|it| Reverse(it.len()));
    let (mut units, mut by_leaf) = (Vec::<Unit>::new(), HashMap::<&str, BTreeSet<usize>>::new());
    for members in alike {
        let own = pattern_of(&cluster[members[0]]);
        let near =
            BTreeSet::from_iter(own.values().filter_map(|it| by_leaf.get(it)).flatten().copied());
        let agrees = |unit: &Unit| {
            let mut shared = own
                .iter()
                .filter_map(|(position, leaf)| Some(unit.leaves.get(position)? == leaf))
                .peekable();
            shared.peek().is_some() && shared.all(|it| it)
        };
        let is_nearly = |unit: &Unit| {
            let on_its_leaves =
                own.values().filter(|leaf| unit.leaves.values().any(|it| it == *leaf)).count();
            let is_far_commoner =
                unit.members.len() >= if members.len() == 1 { 2 } else { SURE * members.len() };
            is_far_commoner && 2 * on_its_leaves > own.len()
        };
        let find =
            |is_it: &dyn Fn(&Unit) -> bool| near.iter().copied().find(|&it| is_it(&units[it]));
        let place = match (find(&agrees), find(&is_nearly)) {
            _ if own.is_empty() => continue,
            (None, Some(place)) => {
                units[place].strays.extend(members);
                continue;
            }
            (place, _) => place.unwrap_or(units.len()),
        };
        units.extend((place == units.len()).then(|| Unit {
            leaves: Pattern::new(),
            members: Vec::new(),
            strays: Vec::new(),
        }));
        own.values().for_each(|leaf| _ = by_leaf.entry(leaf).or_default().insert(place));
        units[place].leaves.extend(own);
        units[place].members.extend(members);
    }
    units
}

/// `leaves` has an end on each leaf, by its id.
pub fn strays<'a>(
    cluster: &'a [Member],
    units: &[Unit],
    leaves: &HashMap<&str, &End>,
) -> Vec<Stray<'a>> {
    let mut strays = Vec::new();
    for (unit, &member) in
        units.iter().flat_map(|unit| unit.strays.iter().map(move |it| (unit, it)))
    {
        for (port, end) in cluster[member].node.rails() {
            let Some(&usual) = unit.leaves.get(&port.position()).filter(|it| **it != end.switch_id)
            else {
                continue;
            };
            let count = unit.members.len();
            strays.push(Stray {
                member,
                port,
                is: (end.switch_id.clone(), end.place()),
                belongs: (
                    usual.into(),
                    format!("{}, like {count} other nodes", leaves[usual].switch()),
                ),
                status: if count >= SURE { Status::Fail } else { Status::Warn },
                code: "wrong-leaf",
            });
        }
    }
    strays.sort_by_key(|it| it.member);
    strays
}
