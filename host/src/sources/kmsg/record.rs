//! The records of `/dev/kmsg`: `priority,sequence,microseconds,flags;text`.

use std::io::{self, ErrorKind, Read};

use super::template::number;

/// The kernel gives a record only whole, and none is longer than 8 KiB.
const LONGEST_LINE: usize = 16 << 10;
const BUFFER_BYTES: usize = 256 << 10;
/// User space cannot write a priority below this, which is facility 0.
const FIRST_USER_PRIORITY: u64 = 8;

pub struct Record<'a> {
    pub is_the_kernels: bool,
    pub moment: Moment,
    pub text: &'a [u8],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub sequence: u64,
    pub microseconds: u64,
}

pub enum Entry<'a> {
    Record(Record<'a>),
    Garbled,
    /// The kernel has overwritten records that had not been read yet.
    Gap,
}

impl<'a> Record<'a> {
    fn parse(mut line: &'a [u8]) -> Option<Self> {
        let mut field = || {
            let value = number(&mut line)?;
            line = line.strip_prefix(b",")?;
            Some(value)
        };
        let (priority, sequence, microseconds) = (field()?, field()?, field()?);
        let text = &line[line.iter().position(|&it| it == b';')? + 1..];
        Some(Self {
            is_the_kernels: priority < FIRST_USER_PRIORITY,
            moment: Moment { sequence, microseconds },
            text,
        })
    }
}

/// Reads to the end, or until `should_stop`, in a buffer of one size. Gives whether it got to the end.
pub fn read_all(
    mut log: impl Read,
    mut should_stop: impl FnMut() -> bool,
    mut take: impl FnMut(Entry),
) -> io::Result<bool> {
    let (mut buffer, mut kept, mut is_in_a_long_line) = (vec![0; BUFFER_BYTES], 0, false);
    while !should_stop() {
        let filled = match log.read(&mut buffer[kept..]) {
            Ok(count @ 1..) => kept + count,
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                take(Entry::Gap);
                continue;
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => {
                entry(&buffer[..kept]).filter(|_| !is_in_a_long_line).map(&mut take);
                return Ok(true);
            }
        };
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &buffer[..filled]) {
            if !std::mem::take(&mut is_in_a_long_line) {
                entry(&buffer[start..end]).map(&mut take);
            }
            start = end + 1;
        }
        if filled - start > LONGEST_LINE {
            if !std::mem::replace(&mut is_in_a_long_line, true) {
                take(Entry::Garbled);
            }
            start = filled;
        }
        buffer.copy_within(start..filled, 0);
        kept = filled - start;
    }
    Ok(false)
}

/// A line that starts with a space holds a key of the record before it.
fn entry(line: &[u8]) -> Option<Entry<'_>> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end();
    line.first().filter(|&&first| first != b' ')?;
    Some(
        Record::parse(line)
            .filter(|_| line.len() <= LONGEST_LINE)
            .map_or(Entry::Garbled, Entry::Record),
    )
}
