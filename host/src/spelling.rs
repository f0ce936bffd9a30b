//! Guesses what a mistyped name was meant to be.

/// Jaro-Winkler similarity, below which a guess would mislead.
const LEAST_LIKENESS: f64 = 0.8;
/// For a name of which the user has typed a part.
const PART_BONUS: f64 = 0.2;

pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = typed.to_lowercase();
    let likeness = |name: &str| {
        strsim::jaro_winkler(name, &lower) + if name.contains(&lower) { PART_BONUS } else { 0.0 }
    };
    let near = names.into_iter().filter(|name| *name != typed && likeness(name) > LEAST_LIKENESS);
    near.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
