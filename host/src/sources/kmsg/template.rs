//! Matches a message from its start, in one pass and with no going back. `docs/kernel-log.md` has the syntax.
//!
//! A regular expression with captures would take ten times as long over a log full of Xids.

use anyhow::{Result, bail, ensure};
use memchr::memmem::Finder;

use crate::model::PciAddress;

pub struct Template {
    pieces: Vec<Piece>,
    /// These two turn most messages away at once.
    may_start_with: [bool; 256],
    fewest_bytes: usize,
}

enum Piece {
    Text(Box<[u8]>),
    Optional(Box<[u8]>),
    SkipTo {
        text: Box<Finder<'static>>,
        only_words: bool,
    },
    Number,
    Spaces,
    Event,
    End,
    Pci {
        needs_a_domain: bool,
    },
    Code,
    Count,
    /// It ends at a space, or at this.
    Place(u8),
}

#[derive(Default)]
pub struct Captures<'a> {
    pub address: Option<PciAddress>,
    pub code: Option<u32>,
    pub count: Option<u64>,
    pub place: &'a [u8],
}

/// A line's end within one record, as `/dev/kmsg` and syslog write it.
const ESCAPED_LINE_ENDS: [&[u8]; 2] = [br"\x0a", b"#012"];

impl Template {
    pub fn new(mut rest: &str) -> Result<Self> {
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let Some((name, after)) = placeholder_at(rest) else {
                pieces.push(Piece::Text(text_at(&mut rest).into()));
                continue;
            };
            rest = after;
            pieces.push(match name {
                // A message need not be matched to its end.
                "*" | "words" if rest.is_empty() || rest.starts_with('*') => continue,
                "*" | "words" => {
                    let text = text_at(&mut rest);
                    ensure!(!text.is_empty(), "plain text must follow `*` and `{{words}}`");
                    let text = Finder::new(text).into_owned().into();
                    Piece::SkipTo { text, only_words: name == "words" }
                }
                "number" => Piece::Number,
                "spaces" => Piece::Spaces,
                "event" => Piece::Event,
                "end" => Piece::End,
                "pci" => Piece::Pci { needs_a_domain: true },
                "short-pci" => Piece::Pci { needs_a_domain: false },
                "code" => Piece::Code,
                "count" => Piece::Count,
                "place" => Piece::Place(
                    rest.bytes().next().filter(|it| b",:)".contains(it)).unwrap_or(b' '),
                ),
                _ if let Some(text) = name.strip_prefix('?') => {
                    Piece::Optional(text.as_bytes().into())
                }
                _ => bail!("there is no placeholder {{{name}}}"),
            });
        }
        let fewest_bytes = pieces.iter().map(Piece::fewest_bytes).sum();
        Ok(Self { may_start_with: first_bytes(&pieces), fewest_bytes, pieces })
    }

    pub fn has_a_code(&self) -> bool {
        self.pieces.iter().any(|it| matches!(it, Piece::Code))
    }

    /// Whether a message that starts with this byte can match.
    pub fn may_start_with(&self, byte: u8) -> bool {
        self.may_start_with[usize::from(byte)]
    }

    /// The fewest bytes that match before the first `*`, and from there on if it has one.
    pub fn fixed_bytes(&self) -> (usize, Option<usize>) {
        let fewest = |pieces: &[Piece]| pieces.iter().map(Piece::fewest_bytes).sum();
        match self
            .pieces
            .iter()
            .position(|it| matches!(it, Piece::SkipTo { only_words: false, .. }))
        {
            Some(gap) => (fewest(&self.pieces[..gap]), Some(fewest(&self.pieces[gap..]))),
            None => (fewest(&self.pieces), None),
        }
    }

    #[inline]
    pub fn matches<'a>(&self, text: &'a [u8]) -> Option<Captures<'a>> {
        let may_match = text.len() >= self.fewest_bytes && self.may_start_with(*text.first()?);
        if may_match { self.captures(text) } else { None }
    }

    fn captures<'a>(&self, mut rest: &'a [u8]) -> Option<Captures<'a>> {
        let mut found = Captures::default();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => rest = rest.strip_prefix(&**text)?,
                Piece::Optional(text) => rest = rest.strip_prefix(&**text).unwrap_or(rest),
                Piece::SkipTo { text, only_words } => {
                    let (skipped, after) = rest.split_at(text.find(rest)?);
                    let is_plain = |it: &u8| is_of_a_word(*it) || b" .:/,".contains(it);
                    if *only_words && !skipped.iter().all(is_plain) {
                        return None;
                    }
                    rest = &after[text.needle().len()..];
                }
                Piece::Number => _ = number(&mut rest)?,
                Piece::Spaces => _ = take(&mut rest, |it| it == b' '),
                Piece::Event => {
                    if let Some(mut inside) = rest.strip_prefix(b"{") {
                        number(&mut inside)?;
                        rest = inside.strip_prefix(b"}")?;
                    }
                }
                Piece::End if rest.is_empty() => {}
                Piece::End => {
                    rest = ESCAPED_LINE_ENDS.iter().find_map(|it| rest.strip_prefix(*it))?
                }
                Piece::Pci { needs_a_domain } => {
                    let has_none = !needs_a_domain && rest.get(2) == Some(&b':');
                    let found_here =
                        if has_none { address_in(0, &mut rest) } else { address(&mut rest) };
                    found.address = Some(found_here?);
                }
                Piece::Code => found.code = Some(number(&mut rest)?.try_into().ok()?),
                Piece::Count => found.count = Some(number(&mut rest)?),
                Piece::Place(end) => found.place = take(&mut rest, |it| it != b' ' && it != *end),
            }
        }
        Some(found)
    }
}

impl Piece {
    fn fewest_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::SkipTo { text, .. } => text.needle().len(),
            Self::Number | Self::Code | Self::Count => 1,
            Self::Pci { needs_a_domain: true } => "0000:00:00".len(),
            Self::Pci { needs_a_domain: false } => "00:00".len(),
            Self::Optional(_) | Self::Spaces | Self::Event | Self::End | Self::Place(_) => 0,
        }
    }
}

fn first_bytes(pieces: &[Piece]) -> [bool; 256] {
    let mut set = [false; 256];
    for piece in pieces {
        let bytes = match piece {
            Piece::Text(text) | Piece::Optional(text) => &text[..text.len().min(1)],
            Piece::Number | Piece::Code | Piece::Count => b"0123456789",
            Piece::Spaces => b" ",
            Piece::Event => b"{",
            Piece::SkipTo { .. } | Piece::End | Piece::Pci { .. } | Piece::Place(_) => break,
        };
        bytes.iter().for_each(|&it| set[usize::from(it)] = true);
        if piece.fewest_bytes() > 0 {
            return set;
        }
    }
    [true; 256]
}

/// Its name, and what follows it. A brace that starts no name is plain text, as in `{4}`.
fn placeholder_at(text: &str) -> Option<(&str, &str)> {
    if let Some(after) = text.strip_prefix('*') {
        return Some(("*", after));
    }
    let (name, after) = text.strip_prefix('{')?.split_once('}')?;
    name.starts_with(|it: char| it == '?' || it.is_ascii_lowercase()).then_some((name, after))
}

fn text_at<'a>(rest: &mut &'a str) -> &'a [u8] {
    let mut marks = rest.match_indices(['{', '*']).map(|it| it.0);
    let end = marks.find(|&it| placeholder_at(&rest[it..]).is_some()).unwrap_or(rest.len());
    let text;
    (text, *rest) = rest.split_at(end);
    text.as_bytes()
}

pub fn is_of_a_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub fn take<'a>(rest: &mut &'a [u8], is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) =
        rest.split_at(rest.iter().position(|&it| !is_wanted(it)).unwrap_or(rest.len()));
    taken
}

pub fn number(rest: &mut &[u8]) -> Option<u64> {
    digits(rest, 10)
}

fn digits(rest: &mut &[u8], radix: u32) -> Option<u64> {
    let digit = |byte: u8| char::from(byte).to_digit(radix);
    let run = Some(take(rest, |it| digit(it).is_some())).filter(|it| !it.is_empty())?;
    run.iter()
        .try_fold(0u64, |sum, &it| sum.checked_mul(radix.into())?.checked_add(digit(it)?.into()))
}

/// An Xid's has no function. Each number has all its digits, or a process's name could hold a driver's and an address.
pub fn address(rest: &mut &[u8]) -> Option<PciAddress> {
    let domain = field(rest, b"", 4, u32::MAX)?;
    *rest = rest.strip_prefix(b":")?;
    address_in(domain, rest)
}

fn address_in(domain: u32, rest: &mut &[u8]) -> Option<PciAddress> {
    let (bus, device) = (field(rest, b"", 2, 0xff)?, field(rest, b":", 2, 0x1f)?);
    let function = if rest.starts_with(b".") { field(rest, b".", 1, 7)? } else { 0 };
    Some(PciAddress::new(domain, (bus << 8 | device << 3 | function) as u16))
}

fn field(rest: &mut &[u8], mark: &[u8], width: usize, limit: u32) -> Option<u32> {
    *rest = rest.strip_prefix(mark)?;
    let before = rest.len();
    let value = u32::try_from(digits(rest, 16)?).ok()?;
    (value <= limit && before - rest.len() >= width).then_some(value)
}
