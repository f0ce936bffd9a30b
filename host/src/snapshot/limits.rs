//! What a snapshot may hold. Within these, reading one takes less than 2 GB.

use anyhow::{Result, ensure};

use super::format::{Answer, File};

/// Compressed or not. A node with 500 PCI functions and every stack has about 2 MiB.
pub const MAX_BYTES: u64 = 64 << 20;
/// The format itself has 12 levels.
const MAX_DEPTH: usize = 64;
/// Of any sort. One of two bytes takes over a hundred in memory.
const MAX_VALUES: usize = 3_000_000;
const MAX_OBJECTS: usize = 250_000;
/// A source's name, a kind, a unit or a template, each of which many objects share.
const MAX_WORD_BYTES: usize = 128;
/// A kind's templates, or a key's traits.
const MAX_WORDS: usize = 32;

/// It comes before parsing, since serde_json passes over what it is not asked for at any depth.
pub fn check_text(json: &str) -> Result<()> {
    ensure!(
        json.len() as u64 <= MAX_BYTES,
        "it is larger than the limit of {} MiB",
        MAX_BYTES >> 20
    );
    let (mut depth, mut values, mut bytes) = (0usize, 1, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'[' | b'{' => {
                depth += 1;
                ensure!(
                    depth <= MAX_DEPTH,
                    "it is nested deeper than the limit of {MAX_DEPTH} levels"
                );
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') {
                    bytes.next();
                }
            }
            _ => {}
        }
    }
    ensure!(values <= MAX_VALUES, "it has more than the limit of {MAX_VALUES} values");
    Ok(())
}

pub fn check_file<V>(file: &File<V>) -> Result<()> {
    let parts = file.sources.values().flat_map(|source| &source.parts);
    let mut answers = parts.flat_map(|part| &part.answers);
    let objects: usize = answers.clone().map(|answer| answer.objects.len()).sum();
    ensure!(objects <= MAX_OBJECTS, "it has more than the limit of {MAX_OBJECTS} objects");
    file.sources.keys().try_for_each(|name| check_word("source's name", name))?;
    answers.try_for_each(check_answer)
}

fn check_answer<V>(answer: &Answer<V>) -> Result<()> {
    check_word("kind", &answer.kind.0)?;
    ensure!(answer.names.len() <= MAX_WORDS, "a kind has more than the limit of {MAX_WORDS} names");
    answer.names.iter().try_for_each(|name| check_word("kind's name", &name.0))?;
    for key in answer.keys.values() {
        ensure!(
            key.traits.len() <= MAX_WORDS,
            "a key has more than the limit of {MAX_WORDS} traits"
        );
        key.unit.iter().try_for_each(|unit| check_word("unit", &unit.0))?;
    }
    Ok(())
}

fn check_word(what: &str, word: &str) -> Result<()> {
    ensure!(
        word.len() <= MAX_WORD_BYTES,
        "a {what} is longer than the limit of {MAX_WORD_BYTES} bytes"
    );
    Ok(())
}
