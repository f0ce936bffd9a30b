//! The forms that a kernel's message takes in `/dev/kmsg`, `dmesg`, `journalctl`, syslog files and NVIDIA's bug report.

use super::{
    forgery,
    template::{number, take},
};

/// User space cannot write a priority below this, which is facility 0.
const FIRST_USER_PRIORITY: u64 = 8;
/// `dmesg` and `journalctl` indent the later lines of a message by more than this.
const CONTINUATION_INDENT: usize = 8;
/// A syslog's date, time and host take no more words than this.
const HEADER_WORDS: usize = 7;
/// In RFC 5424's form, these follow the tag.
const NO_FIELDS: &[u8] = b"- - - ";

pub enum Entry<'a> {
    Record(Record<'a>),
    /// It is the kernel's only if a rule knows it.
    Unmarked(Record<'a>),
    /// A program's, in the kernel's log.
    Foreign(Moment),
    Garbled,
    /// The kernel has overwritten records that had not been read yet.
    Gap,
    /// All before this is of an earlier boot.
    Boot,
    /// A bug report starts another log, which may tell of the same events again.
    Section {
        is_of_an_earlier_boot: bool,
    },
}

#[derive(Clone, Copy, Default)]
pub struct Record<'a> {
    pub moment: Moment,
    /// The date and time, as the log writes them.
    pub stamp: &'a [u8],
    pub host: &'a [u8],
    pub text: &'a [u8],
    /// Only in a saved log can one boot follow another.
    pub is_raw: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The kernel's number for it, or else its place in the file.
    pub sequence: u64,
    pub microseconds: Option<u64>,
}

enum Line<'a> {
    Kernels(Record<'a>),
    /// It has a time, and does not say that it is the kernel's.
    Others(Record<'a>),
    /// Its facility is not the kernel's.
    Users(Moment),
    Bare,
}

/// What the lines so far tell of the next.
#[derive(Default)]
pub struct Forms {
    lines: u64,
    /// Of the latest line that had a time.
    indent: usize,
    was_raw: bool,
    /// Whether a user may have written what follows it.
    is_open_to_users: bool,
    /// As from `dmesg -t`.
    has_no_times: bool,
}

impl Forms {
    pub fn entry<'a>(&mut self, whole: &'a [u8]) -> Option<Entry<'a>> {
        let whole = whole.strip_prefix("\u{feff}".as_bytes()).unwrap_or(whole).trim_ascii_end();
        let text = Some(whole.trim_ascii_start()).filter(|it| !it.is_empty())?;
        let indent = whole.len() - text.len();
        let continues = self.lines > 0 && indent > self.indent + CONTINUATION_INDENT;
        if continues && self.is_open_to_users {
            return None;
        }
        let moment = Moment { sequence: self.lines, microseconds: None };
        self.lines += 1;
        let (entry, is_open_to_users) =
            match parse_after_any_label(Record { moment, text, ..Record::default() }) {
                Line::Kernels(it) => {
                    (Entry::Record(it), !it.is_raw && forgery::may_hold_lines(it.text))
                }
                Line::Others(it) => (Entry::Unmarked(it), true),
                Line::Users(moment) => (Entry::Foreign(moment), true),
                // A key of the record before it.
                Line::Bare if self.was_raw && indent > self.indent => return None,
                Line::Bare => {
                    return self.bare(Record { moment, text, ..Record::default() }, continues);
                }
            };
        self.was_raw =
            matches!(entry, Entry::Record(Record { is_raw: true, .. }) | Entry::Foreign(_));
        (self.indent, self.is_open_to_users) = (indent, is_open_to_users);
        Some(entry)
    }

    fn bare<'a>(&mut self, record: Record<'a>, continues: bool) -> Option<Entry<'a>> {
        let text = record.text;
        let is_a_heading = |start: &[u8]| text.starts_with(start) && text.ends_with(b":");
        self.has_no_times |= record.moment.sequence < 3 && starts_a_boot(text);
        Some(match text {
            _ if text.starts_with(b"-- Boot ") || text == b"-- Reboot --" => Entry::Boot,
            [b'-', b'-', b' ', .., b' ', b'-', b'-'] => return None,
            _ if is_a_heading(b"journalctl -b") => {
                Entry::Section { is_of_an_earlier_boot: !text.ends_with(b"0:") }
            }
            _ if is_a_heading(b"/var/log/")
                || text == b"dmesg:"
                || text.starts_with(&[b'_'; 40]) =>
            {
                Entry::Section { is_of_an_earlier_boot: false }
            }
            _ if self.is_open_to_users || self.was_raw => Entry::Garbled,
            _ if self.has_no_times || continues => Entry::Record(record),
            _ => Entry::Unmarked(record),
        })
    }
}

/// A process's name has room for `Linux version 6`, and not for the dot.
pub fn starts_a_boot(text: &[u8]) -> bool {
    text.strip_prefix(b"Linux version ")
        .is_some_and(|mut it| number(&mut it).is_some() && it.starts_with(b"."))
}

/// `pdsh` puts a host and a colon before each line, and `grep` a file or a line's number.
fn parse_after_any_label(record: Record) -> Line {
    let (line, mut rest) = (parse(record), record.text);
    if !matches!(line, Line::Bare) {
        return line;
    }
    let label = take(&mut rest, |it| it != b':' && it != b' ');
    match rest {
        [b':', b' ', text @ ..] => parse(Record { host: label, text, ..record }),
        [b':', text @ ..] => parse(Record { text, ..record }),
        _ => Line::Bare,
    }
}

fn parse(mut record: Record) -> Line {
    if let Some(line) = raw(record.text) {
        return line;
    }
    let says_it_is_the_kernels = facility(&mut record.text);
    if says_it_is_the_kernels == Some(false) {
        return Line::Users(record.moment);
    }
    if time_in_brackets(&mut record) {
        // `journalctl -o short-monotonic` has a host and a program after it.
        let mut rest = record.text;
        let (host, tag) = (word(&mut rest), word(&mut rest));
        return match tag {
            _ if host.ends_with(b":") => Line::Kernels(record),
            b"kernel:" => Line::Kernels(Record { host, text: rest, ..record }),
            [.., b']', b':'] => Line::Others(record),
            _ => Line::Kernels(record),
        };
    }
    match dated(record) {
        Some(Line::Others(it)) if says_it_is_the_kernels.is_some() => Line::Kernels(it),
        Some(line) => line,
        None if says_it_is_the_kernels.is_some() => Line::Kernels(record),
        None => Line::Bare,
    }
}

/// `priority,sequence,microseconds,flags;text`
fn raw(mut rest: &[u8]) -> Option<Line<'_>> {
    let mut field = || {
        let value = number(&mut rest)?;
        rest = rest.strip_prefix(b",")?;
        Some(value)
    };
    let (priority, sequence, microseconds) = (field()?, field()?, Some(field()?));
    let text = &rest[rest.iter().position(|&it| it == b';')? + 1..];
    let moment = Moment { sequence, microseconds };
    Some(match priority {
        ..FIRST_USER_PRIORITY => {
            Line::Kernels(Record { moment, text, is_raw: true, ..Record::default() })
        }
        _ => Line::Users(moment),
    })
}

/// Takes off `<4>` or `kern  :warn  : `, and gives whether that is the kernel's facility.
fn facility(text: &mut &[u8]) -> Option<bool> {
    if let Some(mut rest) = text.strip_prefix(b"<") {
        let priority = number(&mut rest)?;
        *text = rest.strip_prefix(b">")?;
        return Some(priority < FIRST_USER_PRIORITY);
    }
    let (&[name @ .., b':'], rest) = text.split_first_chunk::<7>()? else { return None };
    let (&[level @ .., b':', b' '], rest) = rest.split_first_chunk::<8>()? else { return None };
    let levels: [&[u8]; 8] =
        [b"emerg", b"alert", b"crit", b"err", b"warn", b"notice", b"info", b"debug"];
    levels.contains(&level.trim_ascii_end()).then(|| {
        *text = rest;
        name == *b"kern  "
    })
}

/// Takes off `[  812.345678]`, `[Sun Feb 23 16:24:18 2025]`, `[Feb23 16:24]` or `[  +0.000123]`.
fn time_in_brackets(record: &mut Record) -> bool {
    let Some((inside, mut rest)) = in_brackets(record.text) else { return false };
    // `dmesg -d` adds the time since the line before.
    let time = inside.split(|&it| it == b'<').next().unwrap_or_default().trim_ascii();
    if let Some(microseconds) = microseconds(time) {
        record.moment.microseconds = Some(microseconds);
    } else if ends_like(time, b" 00:00:00 0000") || time.len() <= 16 && ends_like(time, b"00 00:00")
    {
        record.stamp = time;
    } else if !ends_like(inside, b"0.000000") && !ends_like(inside, b"0.000000>") {
        return false;
    }
    // The thread or processor that wrote it.
    if let Some((caller, after)) = in_brackets(rest.strip_prefix(b" ").unwrap_or(rest))
        && let [b'T' | b'C', b'0'..=b'9', ..] = caller.trim_ascii_start()
    {
        rest = after;
    }
    record.text = rest.trim_ascii_start();
    true
}

fn in_brackets(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut rest = text.strip_prefix(b"[")?;
    Some((take(&mut rest, |it| it != b']'), rest.strip_prefix(b"]")?))
}

/// X's log has only three decimals.
fn microseconds(mut time: &[u8]) -> Option<u64> {
    let seconds = number(&mut time)?;
    let mut decimals = time.strip_prefix(b".").filter(|it| it.len() == 6)?;
    let fraction = number(&mut decimals).filter(|_| decimals.is_empty())?;
    seconds.checked_mul(1_000_000)?.checked_add(fraction)
}

/// A line that starts with a date: `dmesg --time-format iso`, or `DATE HOST PROGRAM: TEXT`.
fn dated(record: Record) -> Option<Line> {
    let mut rest = record.text;
    let words = std::iter::repeat_with(|| word(&mut rest)).take(HEADER_WORDS);
    let time = words.take_while(|it| !it.ends_with(b":")).find(|it| is_a_time(it))?;
    let stamp = record.text[..record.text.len() - rest.len()].trim_ascii_end();
    let record = Record { stamp, text: rest, ..record };
    // Only `dmesg` puts a comma before the decimals.
    if starts_like(time, b"0000-00-00T00:00:00,000000") {
        return Some(Line::Kernels(record));
    }
    // A zone, a year or a facility can stand beside the host. The first tag decides, since a program writes the rest.
    let mut host = &[][..];
    for _ in 0..4 {
        match word(&mut rest) {
            tag if tag == b"kernel:" || tag == b"kernel" && rest.starts_with(NO_FIELDS) => {
                let rest = rest.strip_prefix(NO_FIELDS).unwrap_or(rest);
                let mut record = Record { host, text: rest, ..record };
                time_in_brackets(&mut record);
                return Some(Line::Kernels(record));
            }
            [.., b':'] | b"-" => break,
            other if !other.starts_with(b"kern.") => host = other,
            _ => {}
        }
    }
    Some(Line::Others(record))
}

fn is_a_time(word: &[u8]) -> bool {
    let shapes: [&[u8]; 3] = [b"00:00:00", b"0000-00-00T00:00:00", b"0000000000.000000"];
    shapes.iter().any(|shape| starts_like(word, shape))
}

fn word<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let word = take(rest, |it| it != b' ');
    *rest = rest.trim_ascii_start();
    word
}

/// In `shape`, 0 stands for any digit.
fn starts_like(text: &[u8], shape: &[u8]) -> bool {
    let fits =
        |(byte, wanted): (&u8, &u8)| byte == wanted || *wanted == b'0' && byte.is_ascii_digit();
    text.len() >= shape.len() && text.iter().zip(shape).all(fits)
}

fn ends_like(text: &[u8], shape: &[u8]) -> bool {
    starts_like(&text[text.len().saturating_sub(shape.len())..], shape)
}
