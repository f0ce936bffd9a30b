//! A group's outliers as a person reads them: together if the same nodes share them, and the gravest first.

use std::{collections::HashMap, fmt};

use super::outliers::{Outlier, Share};
use crate::model::{Class, sizes};

/// In one line. The data has them all.
const SHOWN_VALUES: usize = 8;
const NAMED_SUBJECTS: usize = 4;
/// A smaller size, such as an MTU, is known by its bytes.
const LARGE_BYTES: f64 = (1 << 20) as f64;
/// For one set of odd nodes.
const SHOWN_LINES: usize = 6;

pub enum Line<'a> {
    /// Outliers that differ only in their subjects.
    Alike(Vec<&'a Outlier>),
    /// So many more on the same nodes as this one.
    More(usize, &'a Outlier),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Gravity {
    Missing,
    State,
    Configuration,
    Extra,
}

/// With `lists_all`, nothing is folded.
pub fn lines(outliers: &[Outlier], lists_all: bool) -> Vec<Line<'_>> {
    let mut sorted = Vec::from_iter(outliers);
    sorted.sort_by_cached_key(|it| it.gravity());
    let mut lines = Vec::new();
    for on_the_same_nodes in gathered(sorted, Outlier::odd_nodes) {
        if lists_all {
            lines.extend(on_the_same_nodes.into_iter().map(|it| Line::Alike(vec![it])));
            continue;
        }
        let mut alike = gathered(on_the_same_nodes, |it| (&it.field, &it.values));
        let hidden = if alike.len() > SHOWN_LINES + 1 {
            alike.split_off(SHOWN_LINES).concat()
        } else {
            Vec::new()
        };
        lines.extend(alike.into_iter().map(Line::Alike));
        lines.extend(hidden.first().map(|first| Line::More(hidden.len(), first)));
    }
    lines
}

/// Those with one key stand together, where the first of them stood.
fn gathered<'a, K: Eq + std::hash::Hash>(
    outliers: Vec<&'a Outlier>,
    key: impl Fn(&'a Outlier) -> K,
) -> Vec<Vec<&'a Outlier>> {
    let (mut places, mut sets) = (HashMap::new(), Vec::<Vec<_>>::new());
    for outlier in outliers {
        let place = *places.entry(key(outlier)).or_insert(sets.len());
        sets.resize_with(sets.len().max(place + 1), Vec::new);
        sets[place].push(outlier);
    }
    sets
}

impl Outlier {
    /// What most nodes have, and the rest. With no majority, every value is odd.
    fn usual_and_odd(&self) -> (Option<&Share>, &[Share]) {
        match &self.values[..] {
            [first, rest @ ..] if rest.first().is_some_and(|next| first.count > next.count) => {
                (Some(first), rest)
            }
            all => (None, all),
        }
    }

    fn odd_nodes(&self) -> Vec<&str> {
        self.usual_and_odd().1.iter().map(|share| &*share.nodes).collect()
    }

    fn gravity(&self) -> Gravity {
        match self.meaning {
            Some(meaning) if meaning.class == Class::State => Gravity::State,
            Some(_) => Gravity::Configuration,
            None if self.usual_and_odd().1.iter().any(|it| it.value.0 == "missing") => {
                Gravity::Missing
            }
            None => Gravity::Extra,
        }
    }

    /// Sizes that would look alike stay in bytes.
    fn shown(&self, share: &Share) -> String {
        let size = |share: &Share| {
            share.value.0.as_f64().filter(|it| *it >= LARGE_BYTES).map(sizes::shown)
        };
        let is_clear = |own: &String| {
            self.values
                .iter()
                .take(SHOWN_VALUES)
                .all(|it| it == share || size(it).as_ref() != Some(own))
        };
        let is_size = self.meaning.is_some_and(|it| it.is_size);
        size(share).filter(|it| is_size && is_clear(it)).unwrap_or_else(|| share.value.to_string())
    }

    fn usual(&self) -> Option<String> {
        self.usual_and_odd()
            .0
            .map(|share| format!("{} on {} nodes", self.shown(share), share.count))
    }

    fn odd(&self) -> Vec<String> {
        let odd = self.usual_and_odd().1;
        let shown =
            odd.iter().take(SHOWN_VALUES).map(|it| format!("{} on {}", self.shown(it), it.nodes));
        let more = (odd.len() > SHOWN_VALUES)
            .then(|| format!("and {} more values", odd.len() - SHOWN_VALUES));
        shown.chain(more).collect()
    }
}

impl Line<'_> {
    pub const COLUMNS: [&'static str; 4] = ["nodes", "what", "they have", "the others have"];

    pub fn cells(&self) -> [String; 4] {
        match self {
            Self::Alike(all) => {
                let has = match all[0].usual_and_odd().1 {
                    [only] => all[0].shown(only),
                    _ => all[0].odd().join("; "),
                };
                [nodes(all[0]), what(all), has, all[0].usual().unwrap_or_default()]
            }
            Self::More(count, first) => [
                nodes(first),
                format!("{count} more differences"),
                "see --all".into(),
                String::new(),
            ],
        }
    }
}

fn nodes(outlier: &Outlier) -> String {
    let all = outlier.odd_nodes();
    all[..all.len().min(SHOWN_VALUES)].join(",")
        + if all.len() > SHOWN_VALUES { " and more" } else { "" }
}

fn what(alike: &[&Outlier]) -> String {
    let named = if alike.len() > NAMED_SUBJECTS + 1 { NAMED_SUBJECTS } else { alike.len() };
    let field = alike[0].field.as_ref().map_or(String::new(), |field| format!("{field} of "));
    let subjects = Vec::from_iter(alike[..named].iter().map(|it| &*it.subject)).join(", ");
    match alike.len() - named {
        0 => format!("{field}{subjects}"),
        more => format!("{field}{subjects} and {more} more"),
    }
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Alike(all) => {
                let values = Vec::from_iter(all[0].usual().into_iter().chain(all[0].odd()));
                write!(f, "{}: {}", what(all), values.join("; "))
            }
            Self::More(count, first) => {
                write!(f, "and {count} more differences on {}, which --all lists", nodes(first))
            }
        }
    }
}
