//! The host compiles this file too, so that `diff`, `query` and the reports spell a bit set alike.

/// The whole number, to follow a set's names if some of its bits have none.
pub fn number_if_unnamed(bits: u64, names: usize) -> Option<String> {
    (bits.count_ones() as usize > names).then(|| format!("{bits:#x}"))
}
