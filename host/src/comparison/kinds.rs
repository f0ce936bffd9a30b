//! Sorts a fleet into kinds of node. A broken node must stay with its fellows, or nothing would be odd about it.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    digest::{Hardware, ModelIds},
    fleet::Fleet,
};

/// A kind of node with less than this share of a like kind's nodes is taken for broken ones of that kind.
const RARE: f64 = 0.01;
/// So is one with at most this share, if it has nothing that the other lacks.
const SMALL: f64 = 0.5;
/// The share of their PCI functions that two kinds must have in common to be alike.
const ALIKE: f64 = 0.5;

/// By their models of GPU and NIC, whatever their numbers. The largest first, each with its commonest hardware.
pub(super) fn kinds_of_node(fleet: &Fleet) -> Vec<(&Hardware, Vec<u32>)> {
    let largest_first = |(_, nodes): &(_, Vec<u32>)| (Reverse(nodes.len()), nodes[0]);
    let mut variants = Vec::from_iter(fleet.hardware.iter().map(|(it, nodes)| (it, nodes.clone())));
    variants.sort_by_key(largest_first);

    let mut kinds = merged(variants, |(kind, _), (other, _)| {
        let has_same_models = kind.cards.keys().eq(other.cards.keys());
        kind.own_kind == other.own_kind && has_same_models && are_alike(kind, other, usize::min)
    });
    kinds.sort_by_key(largest_first);
    merged(kinds, |(kind, nodes), (other, others)| {
        let share = others.len() as f64 / nodes.len() as f64;
        let is_rare = others.len() == 1 || share < RARE;
        let is_broken = other.is_cut_short
            || is_rare && are_alike(kind, other, usize::max)
            || share <= SMALL && is_part_of(other, kind);
        kind.own_kind == other.own_kind && is_broken
    })
}

/// Joins each part to the first whole that it belongs to.
pub(super) fn merged<T>(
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

/// Whether `part` is `whole` less some devices. Addresses shift when devices go, so it goes by models.
fn is_part_of(part: &Hardware, whole: &Hardware) -> bool {
    let counts = |hardware: &Hardware| {
        let mut counts = BTreeMap::<ModelIds, usize>::new();
        hardware.functions.iter().for_each(|(_, ids)| *counts.entry(*ids).or_default() += 1);
        counts
    };
    let has_same_cpu = part.cpu_model.is_none() || part.cpu_model == whole.cpu_model;
    let (own, all) = (counts(part), counts(whole));
    let is_within = |ids: &ModelIds| own.get(ids) <= all.get(ids);
    // A node that is alike by its addresses may still have had a disk replaced by another model.
    let has_only_its_devices = own.keys().all(is_within)
        || part.cards.keys().all(is_within) && are_alike(whole, part, usize::max);
    has_same_cpu && has_only_its_devices
}
