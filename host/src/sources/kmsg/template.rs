//! Matches a message from its start. A regular expression with captures would take ten times as long over a log full of Xids.
//!
//! | In a template | Matches |
//! |---|---|
//! | `{?text}` | That text, or nothing |
//! | `*` | Anything, up to the first place where the text after it stands |
//! | `{words}` | The same, but only what plain words are made of |
//! | `{number}`, `{digits}`, `{spaces}` | One digit or more; any number of digits; any number of spaces |
//! | `{driver}` | One word |
//! | `{event}` | A number in braces, or nothing |
//! | `{pci}` | The device's address, with or without its function |
//! | `{code}`, `{count}`, `{place}` | The event's code; how many errors it stands for; one word that says where |

use crate::model::PciAddress;
use memchr::memmem::Finder;

pub struct Template(Vec<Piece>);

enum Piece {
    Text(&'static [u8]),
    Optional(&'static [u8]),
    SkipTo { text: Box<Finder<'static>>, only_words: bool },
    Number,
    Digits,
    Spaces,
    Driver,
    Event,
    Pci,
    Code,
    Count,
    Place,
}

#[derive(Default)]
pub struct Captures<'a> {
    pub address: Option<PciAddress>,
    pub code: Option<u32>,
    pub count: Option<u64>,
    pub place: &'a [u8],
}

impl Template {
    /// Panics on a template that is wrong, which a test finds.
    pub fn new(mut rest: &'static str) -> Self {
        let mut pieces = Vec::new();
        let text_at =
            |rest: &'static str| rest.split_at(rest.find(['{', '*']).unwrap_or(rest.len()));
        while !rest.is_empty() {
            let (name, after) = match rest.strip_prefix('{') {
                Some(inside) => inside.split_once('}').expect("a brace is closed"),
                None => rest.strip_prefix('*').map_or(("", rest), |after| ("*", after)),
            };
            rest = after;
            pieces.push(match name {
                "" | "*" | "words" => {
                    let text;
                    (text, rest) = text_at(after);
                    assert!(!text.is_empty(), "text follows a gap");
                    match name {
                        "" => Piece::Text(text.as_bytes()),
                        _ => Piece::SkipTo {
                            text: Finder::new(text).into(),
                            only_words: name == "words",
                        },
                    }
                }
                "number" => Piece::Number,
                "digits" => Piece::Digits,
                "spaces" => Piece::Spaces,
                "driver" => Piece::Driver,
                "event" => Piece::Event,
                "pci" => Piece::Pci,
                "code" => Piece::Code,
                "count" => Piece::Count,
                "place" => Piece::Place,
                _ => {
                    Piece::Optional(name.strip_prefix('?').expect("a known placeholder").as_bytes())
                }
            });
        }
        Self(pieces)
    }

    /// Whether a message that starts with this byte can match.
    pub fn may_start_with(&self, byte: u8) -> bool {
        match &self.0[..] {
            [Piece::Text(text), ..] => text[0] == byte,
            [Piece::Event, Piece::Text(text), ..] => text[0] == byte || byte == b'{',
            _ => true,
        }
    }

    pub fn matches<'a>(&self, mut rest: &'a [u8]) -> Option<Captures<'a>> {
        let mut found = Captures::default();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => rest = rest.strip_prefix(*text)?,
                Piece::Optional(text) => rest = rest.strip_prefix(*text).unwrap_or(rest),
                Piece::SkipTo { text, only_words } => {
                    let (skipped, after) = rest.split_at(text.find(rest)?);
                    if *only_words
                        && !skipped.iter().all(|&it| is_of_a_word(it) || b" .:/,".contains(&it))
                    {
                        return None;
                    }
                    rest = &after[text.needle().len()..];
                }
                Piece::Number => _ = number(&mut rest)?,
                Piece::Digits => _ = take(&mut rest, |it| it.is_ascii_digit()),
                Piece::Spaces => _ = take(&mut rest, |it| it == b' '),
                Piece::Driver => _ = take(&mut rest, is_of_a_word).first()?,
                Piece::Event => {
                    if let Some(mut inside) = rest.strip_prefix(b"{") {
                        number(&mut inside)?;
                        rest = inside.strip_prefix(b"}")?;
                    }
                }
                Piece::Pci => found.address = Some(address(&mut rest)?),
                Piece::Code => found.code = Some(number(&mut rest)?.try_into().ok()?),
                Piece::Count => found.count = Some(number(&mut rest)?),
                Piece::Place => found.place = take(&mut rest, |it| it != b' '),
            }
        }
        Some(found)
    }
}

fn is_of_a_word(byte: u8) -> bool {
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
fn address(rest: &mut &[u8]) -> Option<PciAddress> {
    let after = |rest: &mut &[u8], mark: &[u8], width, limit| {
        *rest = rest.strip_prefix(mark)?;
        let before = rest.len();
        digits(rest, 16).filter(|&it| it <= limit && before - rest.len() >= width)
    };
    let domain = after(rest, b"", 4, u32::MAX.into())?;
    let (bus, device) = (after(rest, b":", 2, 0xff)?, after(rest, b":", 2, 0x1f)?);
    let function = if rest.starts_with(b".") { after(rest, b".", 1, 7)? } else { 0 };
    Some(PciAddress::new(domain as u32, (bus << 8 | device << 3 | function) as u16))
}
