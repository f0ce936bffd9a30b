//! Finds identities inside other text: those that have been seen as attributes, and those whose shape gives them away.

use std::{collections::BTreeSet, net::IpAddr, ops::Range, sync::LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex_lite::Regex;

use super::pseudonym::{NAME_PREFIXES, hex_digits};

/// A shorter identity, or one with no digit, such as the fabric `shm`, could be an ordinary word.
const MIN_KNOWN_BYTES: usize = 6;
/// So many hexadecimal digits are no accident, whatever stands beside them.
const MIN_UNBOUNDED_DIGITS: usize = 12;

static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        &format!("(?:{}|GPU-)X{{12,16}}", NAME_PREFIXES.join("|")),
        "X{2}(?::X{2}){5,}",
        "X{2}(?:-X{2}){5,}",
        "X{4}(?::X{4}){3,}",
        "X{8}(?:-X{4}){3}-X{12}",
    ];
    pattern(&format!(r"\b(?:{})\b", shapes.join("|")))
});
static IP_ADDRESSES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\d+(?:\.\d+){3}|\bX+(?::X*){2,}"));

fn pattern(text: &str) -> Regex {
    Regex::new(&text.replace('X', "[0-9a-fA-F]")).expect("the pattern is sound")
}

#[derive(Default)]
pub struct Finder {
    known: BTreeSet<String>,
    /// Built when it is first needed after `known` has grown.
    automaton: Option<AhoCorasick>,
}

impl Finder {
    pub fn add(&mut self, identity: &str) {
        if identity.len() >= MIN_KNOWN_BYTES && identity.contains(|c: char| c.is_ascii_digit()) {
            self.add_word(identity);
            hex_digits(identity).into_iter().for_each(|digits| self.add_word(&digits));
        }
    }

    pub fn add_word(&mut self, word: &str) {
        if self.known.insert(word.to_ascii_lowercase()) {
            self.automaton = None;
        }
    }

    /// In order, and apart. A version can look like an IP address, so those are looked for only in prose.
    pub fn find(&mut self, text: &str, is_prose: bool) -> Vec<Range<usize>> {
        let automaton = self.automaton.get_or_insert_with(|| {
            let mut builder = AhoCorasick::builder();
            builder.ascii_case_insensitive(true).match_kind(MatchKind::Standard);
            builder.build(&self.known).expect("answers are far smaller than an automaton may be")
        });
        let stands_alone = |range: &Range<usize>| {
            let is_word = |c: char| c.is_ascii_alphanumeric();
            let found = text[range.clone()].as_bytes();
            // A node may be called c1, and so may a bus.
            if found.len() <= 2 && text[..range.start].ends_with(':') {
                return false;
            }
            (found.len() >= MIN_UNBOUNDED_DIGITS && found.iter().all(u8::is_ascii_hexdigit))
                || !(text[..range.start].ends_with(is_word)
                    || text[range.end..].starts_with(is_word))
        };
        let known = automaton.find_overlapping_iter(text).map(|it| it.range()).filter(stands_alone);
        let addresses = is_prose.then(|| IP_ADDRESSES.find_iter(text)).into_iter().flatten();
        // A colon after one is taken with it.
        let addresses = addresses.filter_map(|it| {
            let mut ranges = [it.range(), it.start()..it.end() - 1].into_iter();
            ranges.find(|it| text[it.clone()].parse::<IpAddr>().is_ok() && stands_alone(it))
        });
        let shaped = SHAPES.find_iter(text).map(|it| it.range()).chain(addresses);

        let mut ranges = Vec::from_iter(known.chain(shaped));
        ranges.sort_by_key(|range| (range.start, usize::MAX - range.end));
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        ranges
    }
}

#[test]
fn an_address_is_found_whatever_punctuation_touches_it() {
    for (text, address) in
        [("connect fd00:12::17: refused", "fd00:12::17"), ("on ib_10.1.2.9.", "10.1.2.9")]
    {
        let found = Finder::default().find(text, true).into_iter().map(|range| &text[range]);
        assert_eq!(Vec::from_iter(found), [address]);
    }
}

#[test]
fn a_mac_is_found_with_colons_or_dashes() {
    for mac in ["0c:42:a1:b2:c3:d4", "0C-42-A1-B2-C3-D4"] {
        let text = format!("lease of {mac} on 2024-01-02");
        let found = Finder::default().find(&text, false).into_iter().map(|range| &text[range]);
        assert_eq!(Vec::from_iter(found), [mac]);
    }
}
