//! Finds where the nodes of one kind disagree.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    iter,
};

use serde::Serialize;

use super::{
    digest::{Hardware, Model, SubjectKey},
    fleet::{Fleet, Subject},
    kinds::{kinds_of_node, merged},
    objects::{Field, Meaning},
    state::State,
    value::FieldValue,
};
use crate::{hostlist, model::Trait};

/// A subject is rare if fewer than one node in so many has it.
const RARE: usize = 16;
/// In each group. Each lists nearly all nodes as lacking it, so if every node had its own, the result would grow with the square.
const LISTED_RARITIES: usize = 100;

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
    /// Of the field.
    #[serde(skip)]
    pub(super) meaning: Option<Meaning>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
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
    let mut groups =
        Vec::from_iter(kinds.iter().map(|(hardware, nodes)| Group::new(fleet, hardware, nodes)));

    let mut differences = Vec::new();
    let mut rarities = Vec::from_iter(kinds.iter().map(|_| Vec::new()));
    for subject in &fleet.subjects {
        for (group, states) in states_by_group(subject, &group_of) {
            let (members, present) =
                (&kinds[group].1, states.values().map(Vec::len).sum::<usize>());
            let parent = subject.parent.map(|it| &fleet.subjects[it]);
            let could_have = parent.map_or(members.len(), |it| it.count.min(members.len()));
            let is_rare = subject.is_object && present * RARE < could_have;
            if is_rare {
                rarities[group].push(subject);
            }
            let is_unlisted = is_rare && rarities[group].len() > LISTED_RARITIES;
            let absences =
                (subject.is_object && present < members.len() && !is_unlisted).then(|| {
                    absences(fleet, subject, &states, members, |node| {
                        group_of[node as usize] == group
                    })
                });
            let found = absences.flatten().into_iter().chain(disagreements(&states));
            differences.extend(found.map(|(field, values)| Difference {
                group,
                subject,
                field,
                values,
            }));
        }
    }
    excuse_renumbering(&mut differences);

    let mut said = HashSet::new();
    for difference in differences {
        let (group, name) = (difference.group, difference.subject_name(fleet, &group_of));
        let outlier = Outlier::new(fleet, name, difference);
        // Several sources can see one difference.
        if said.insert((
            group,
            outlier.subject.clone(),
            outlier.field.clone(),
            outlier.values.clone(),
        )) {
            groups[group].outliers.push(outlier);
        }
    }
    for (group, rarities) in rarities.iter().enumerate().filter(|it| it.1.len() > LISTED_RARITIES) {
        let is_in_group = |node: &u32| group_of[*node as usize] == group;
        groups[group].outliers.push(Outlier::of_unlisted(
            fleet,
            &rarities[LISTED_RARITIES..],
            is_in_group,
        ));
    }
    groups
}

impl Group {
    fn new(fleet: &Fleet, hardware: &Hardware, nodes: &[u32]) -> Self {
        let models = BTreeSet::from_iter(hardware.cards.values());
        let cards = Vec::from_iter(
            models.iter().map(|Model { name, functions }| format!("{functions} x {name}")),
        );
        Self {
            hardware: if cards.is_empty() { "no GPU or NIC".into() } else { cards.join(", ") },
            count: nodes.len(),
            nodes: fold(fleet, nodes),
            outliers: Vec::new(),
        }
    }
}

type States<'a> = HashMap<&'a State, Vec<u32>>;

fn states_by_group<'a>(subject: &'a Subject, group_of: &[usize]) -> HashMap<usize, States<'a>> {
    let mut by_group = HashMap::<usize, States>::new();
    for (state, nodes) in &subject.states {
        for run in nodes.chunk_by(|&a, &b| group_of[a as usize] == group_of[b as usize]) {
            let states = by_group.entry(group_of[run[0] as usize]).or_default();
            states.entry(state).or_default().extend(run);
        }
    }
    by_group
}

struct Difference<'a> {
    group: usize,
    subject: &'a Subject,
    /// `None` if it is about being there at all.
    field: Option<(&'a str, Meaning)>,
    values: Values,
}

impl Difference<'_> {
    /// A device goes by the name that most nodes of the group have for it.
    fn subject_name(&self, fleet: &Fleet, group_of: &[usize]) -> String {
        let SubjectKey { name, device, .. } = &self.subject.key;
        let lineage = iter::successors(Some(self.subject), |it| Some(&fleet.subjects[it.parent?]));
        let usual_name = |device: &Subject| {
            let states = states_by_group(device, group_of).remove(&self.group)?;
            let (usual, _) = states.into_iter().max_by_key(|(_, it)| (it.len(), Reverse(it[0])))?;
            let field = usual.fields().find(|it| it.meaning.traits.has(Trait::Numbered))?;
            Some(name.replacen("{}", &FieldValue::of(field.json, field.meaning)?.to_string(), 1))
        };
        device.as_ref().and(lineage.last()).and_then(usual_name).unwrap_or_else(|| name.clone())
    }
}

/// On a node with a device too few or too many, the later ones have other numbers. That is no difference of its own.
fn excuse_renumbering(differences: &mut Vec<Difference>) {
    let absences =
        differences.iter().filter(|it| it.field.is_none() && it.subject.key.device.is_some());
    let fewer = absences
        .filter_map(|it| it.values.iter().map(|(_, nodes)| nodes).rev().min_by_key(|it| it.len()));
    let renumbered = HashSet::<u32>::from_iter(fewer.flatten().copied());
    differences.retain_mut(|Difference { field, values, .. }| {
        if field.is_some_and(|(_, meaning)| meaning.traits.has(Trait::Numbered)) {
            values.retain_mut(|(_, nodes)| {
                nodes.retain(|node| !renumbered.contains(node));
                !nodes.is_empty()
            });
        }
        values.len() > 1
    });
}

type Values = Vec<(FieldValue, Vec<u32>)>;

/// A node lacks a subject only if it has the subject's parent, and its source could have seen it.
fn absences<'a>(
    fleet: &Fleet,
    subject: &Subject,
    states: &States,
    group: &[u32],
    is_in_group: impl Fn(u32) -> bool,
) -> Option<(Option<(&'a str, Meaning)>, Values)> {
    let present = Vec::from_iter(states.values().flatten().copied());
    let has = HashSet::<u32>::from_iter(present.iter().copied());
    let could_see = &fleet.subjects[subject.completeness?];
    let mut missing = match subject.parent {
        Some(parent) => fleet.subjects[parent].nodes().filter(|&node| is_in_group(node)).collect(),
        None => group.to_vec(),
    };
    missing.retain(|node| {
        !has.contains(node)
            && could_see.states.values().any(|nodes| nodes.binary_search(node).is_ok())
    });
    (!missing.is_empty())
        .then(|| (None, vec![("present".into(), present), ("missing".into(), missing)]))
}

fn disagreements<'a>(states: &States<'a>) -> Vec<(Option<(&'a str, Meaning)>, Values)> {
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
        (values.len() > 1).then_some((Some((key, meaning)), values))
    };
    order.into_iter().filter_map(values).collect()
}

fn fold(fleet: &Fleet, nodes: &[u32]) -> String {
    hostlist::fold(nodes.iter().map(|&node| fleet.nodes[node as usize].as_str()))
}

impl Outlier {
    fn new(fleet: &Fleet, name: String, difference: Difference) -> Self {
        let Difference { subject, field, mut values, .. } = difference;
        values.sort_by_cached_key(|(_, nodes)| (Reverse(nodes.len()), nodes.iter().min().copied()));
        let share = |(value, nodes): (FieldValue, Vec<u32>)| Share {
            value,
            count: nodes.len(),
            nodes: fold(fleet, &nodes),
        };
        let [source, kind] = [&subject.key.source, &subject.key.kind].map(|it| it.to_string());
        let values = values.into_iter().map(share).collect();
        let (field, meaning) = field.map(|(key, meaning)| (key.into(), meaning)).unzip();
        Self { source, kind, subject: name, field, values, meaning }
    }

    /// Stands for the rare subjects that there is no room to list.
    fn of_unlisted(
        fleet: &Fleet,
        subjects: &[&Subject],
        is_in_group: impl Fn(&u32) -> bool,
    ) -> Self {
        let having = subjects.iter().flat_map(|it| it.nodes()).filter(is_in_group);
        let nodes = Vec::from_iter(BTreeSet::from_iter(having));
        let [source, kind] =
            [&subjects[0].key.source, &subjects[0].key.kind].map(|it| it.to_string());
        Self {
            source,
            kind,
            subject: format!("{} more objects that few nodes have", subjects.len()),
            field: None,
            values: vec![Share {
                value: "present".into(),
                count: nodes.len(),
                nodes: fold(fleet, &nodes),
            }],
            meaning: None,
        }
    }
}
