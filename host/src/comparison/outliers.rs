//! Groups a fleet by kind of hardware, and finds where the nodes of a group disagree.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    fmt,
};

use serde::Serialize;

use super::{
    digest::{Hardware, Model, SubjectKey},
    fleet::{Fleet, Subject},
    hostlist,
    objects::Field,
    state::State,
    value::FieldValue,
};

/// A kind of node with less than this share of a like kind's nodes is taken for broken ones of that kind.
const RARE: f64 = 0.01;
/// The share of their PCI functions that two kinds must have in common to be alike.
const ALIKE: f64 = 0.5;
/// In a line of text. The data has them all.
const SHOWN_VALUES: usize = 8;

#[derive(Serialize)]
pub struct Group {
    pub hardware: String,
    pub count: usize,
    pub nodes: String,
    pub outliers: Vec<Outlier>,
}

#[derive(Serialize)]
pub struct Outlier {
    pub source: String,
    pub kind: String,
    pub subject: String,
    /// `None` if the nodes disagree on whether the subject is there at all.
    pub field: Option<String>,
    /// The commonest first.
    pub values: Vec<Share>,
}

#[derive(Serialize)]
pub struct Share {
    pub value: FieldValue,
    pub count: usize,
    pub nodes: String,
}

pub fn groups(fleet: &Fleet) -> Vec<Group> {
    let kinds = kinds_of_node(fleet);
    let mut group_of = vec![0; fleet.nodes.len()];
    for (group, (_, nodes)) in kinds.iter().enumerate() {
        nodes.iter().for_each(|&node| group_of[node as usize] = group);
    }
    let mut groups = Vec::from_iter(kinds.iter().map(|(hardware, nodes)| {
        let cards = Vec::from_iter(
            BTreeSet::from_iter(hardware.cards.values())
                .iter()
                .map(|Model { name, functions }| format!("{functions} x {name}")),
        );
        Group {
            hardware: if cards.is_empty() { "no GPU or NIC".into() } else { cards.join(", ") },
            count: nodes.len(),
            nodes: fold(fleet, nodes),
            outliers: Vec::new(),
        }
    }));

    let mut said = HashSet::new();
    for subject in &fleet.subjects {
        let mut by_group = HashMap::<usize, HashMap<&State, Vec<u32>>>::new();
        for (state, nodes) in &subject.states {
            for run in nodes.chunk_by(|&a, &b| group_of[a as usize] == group_of[b as usize]) {
                let states = by_group.entry(group_of[run[0] as usize]).or_default();
                states.entry(state).or_default().extend(run);
            }
        }
        for (group, states) in by_group {
            let absences = absences(fleet, subject, &states, &kinds[group].1);
            for (field, values) in absences.into_iter().chain(disagreements(&states)) {
                let outlier = Outlier::new(fleet, subject, field, values);
                // Several sources can see one difference.
                if said.insert((group, outlier.to_string())) {
                    groups[group].outliers.push(outlier);
                }
            }
        }
    }
    groups
}

/// By their models of GPU and NIC, whatever their numbers, so that a node that lost a card stays
/// with its fellows. The largest first, each with its commonest hardware.
fn kinds_of_node(fleet: &Fleet) -> Vec<(&Hardware, Vec<u32>)> {
    let largest_first = |(_, nodes): &(_, Vec<u32>)| (Reverse(nodes.len()), nodes[0]);
    let mut variants = Vec::from_iter(fleet.hardware.iter().map(|(it, nodes)| (it, nodes.clone())));
    variants.sort_by_key(largest_first);

    let mut kinds = merged(variants, |(kind, _), (other, _)| {
        kind.cards.keys().eq(other.cards.keys()) && are_alike(kind, other, usize::min)
    });
    kinds.sort_by_key(largest_first);
    merged(kinds, |(kind, nodes), (other, others)| {
        let is_rare = others.len() == 1 || (others.len() as f64) < nodes.len() as f64 * RARE;
        is_rare && are_alike(kind, other, usize::max) || other.is_cut_short
    })
}

fn merged<T>(
    parts: Vec<(T, Vec<u32>)>,
    belongs: impl Fn(&(T, Vec<u32>), &(T, Vec<u32>)) -> bool,
) -> Vec<(T, Vec<u32>)> {
    let mut wholes = Vec::<(T, Vec<u32>)>::new();
    for part in parts {
        match wholes.iter_mut().find(|whole| belongs(whole, &part)) {
            Some(whole) => whole.1.extend(part.1),
            None => wholes.push(part),
        }
    }
    wholes
}

/// `whole` chooses which of the two the share is taken of.
fn are_alike(one: &Hardware, other: &Hardware, whole: fn(usize, usize) -> usize) -> bool {
    let shared = one.functions.intersection(&other.functions).count();
    shared as f64 >= whole(one.functions.len(), other.functions.len()) as f64 * ALIKE
}

type Values = Vec<(FieldValue, Vec<u32>)>;

/// A node lacks a subject only if it has the subject's parent, and its source could have seen it.
fn absences<'a>(
    fleet: &Fleet,
    subject: &Subject,
    states: &HashMap<&State, Vec<u32>>,
    group: &[u32],
) -> Option<(Option<&'a str>, Values)> {
    let present = Vec::from_iter(states.values().flatten().copied());
    if !subject.is_object || present.len() == group.len() {
        return None;
    }
    let having = |subject: &Subject| {
        let mut has = vec![false; fleet.nodes.len()];
        subject.states.values().flatten().for_each(|&node| has[node as usize] = true);
        has
    };
    let (has, could_see) = (having(subject), having(&fleet.subjects[subject.completeness?]));
    let has_parent = subject.parent.map(|parent| having(&fleet.subjects[parent]));
    let lacks = |node: usize| {
        !has[node] && could_see[node] && has_parent.as_ref().is_none_or(|has| has[node])
    };
    let missing = Vec::from_iter(group.iter().copied().filter(|&node| lacks(node as usize)));
    (!missing.is_empty())
        .then(|| (None, vec![("present".into(), present), ("missing".into(), missing)]))
}

fn disagreements<'a>(states: &HashMap<&'a State, Vec<u32>>) -> Vec<(Option<&'a str>, Values)> {
    if states.len() == 1 {
        return Vec::new();
    }
    let mut states = Vec::from_iter(states);
    states.sort_by_key(|(_, nodes)| (Reverse(nodes.len()), nodes[0]));
    let mut order = Vec::new();
    let mut fields = HashMap::<&str, HashMap<&str, Vec<u32>>>::new();
    for (state, nodes) in states {
        for Field { key, json, meaning } in state.fields() {
            let field = fields.entry(key).or_insert_with(|| {
                order.push((key, meaning));
                HashMap::new()
            });
            field.entry(json).or_default().extend(nodes);
        }
    }
    let values = |(key, meaning): (&'a str, _)| {
        let mut values = HashMap::<FieldValue, Vec<u32>>::new();
        for (json, nodes) in fields.remove(key)? {
            FieldValue::of(json, meaning)
                .into_iter()
                .for_each(|it| values.entry(it).or_default().extend(&nodes));
        }
        let mut values = Values::from_iter(values);
        if meaning.is_size {
            values.sort_by_key(|(value, nodes)| (Reverse(nodes.len()), value.0.as_u64()));
            values = merged(values, |(kept, _), (other, _)| kept.is_like(other, true));
        }
        (values.len() > 1).then_some((Some(key), values))
    };
    order.into_iter().filter_map(values).collect()
}

fn fold(fleet: &Fleet, nodes: &[u32]) -> String {
    hostlist::fold(nodes.iter().map(|&node| fleet.nodes[node as usize].as_str()))
}

impl Outlier {
    fn new(fleet: &Fleet, subject: &Subject, field: Option<&str>, mut values: Values) -> Self {
        values.sort_by_cached_key(|(_, nodes)| (Reverse(nodes.len()), nodes.iter().min().copied()));
        let share = |(value, nodes): (FieldValue, Vec<u32>)| Share {
            value,
            count: nodes.len(),
            nodes: fold(fleet, &nodes),
        };
        let SubjectKey { source, kind, name, .. } = &subject.key;
        let [source, kind, subject] = [&**source, kind, name].map(String::from);
        let values = values.into_iter().map(share).collect();
        Self { source, kind, subject, field: field.map(Into::into), values }
    }
}

impl fmt::Display for Outlier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.field {
            Some(field) => write!(f, "{field} of {}:", self.subject)?,
            None => write!(f, "{}:", self.subject)?,
        }
        for (index, Share { value, count, nodes }) in self.values.iter().enumerate() {
            match index {
                // With no majority, no node is the odd one.
                0 if *count > self.values[1].count => write!(f, " {value} on {count} nodes")?,
                0 => write!(f, " {value} on {nodes}")?,
                SHOWN_VALUES => {
                    return write!(f, "; and {} more values", self.values.len() - index);
                }
                _ => write!(f, "; {value} on {nodes}")?,
            }
        }
        Ok(())
    }
}
