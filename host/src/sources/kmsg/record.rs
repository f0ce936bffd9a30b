//! Reads a log line by line, in a buffer of one size.

use std::io::{self, ErrorKind, Read};

use super::forms::{Entry, Forms};

/// The kernel gives a record only whole, and none is longer than 8 KiB.
const LONGEST_LINE: usize = 16 << 10;
const BUFFER_BYTES: usize = 256 << 10;
const ESCAPE: u8 = 0x1b;
/// A chat or a web page puts these into what is copied from it.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

/// Reads to the end, or until `should_stop`. Gives whether it got to the end.
pub fn read_all(
    mut log: impl Read,
    mut should_stop: impl FnMut() -> bool,
    mut take: impl FnMut(Entry),
) -> io::Result<bool> {
    let (mut buffer, mut kept, mut is_in_a_long_line) = (vec![0; BUFFER_BYTES], 0, false);
    let (mut forms, mut plain) = (Forms::default(), Vec::new());
    while !should_stop() {
        let (filled, is_the_end) = match log.read(&mut buffer[kept..]) {
            Ok(count @ 1..) => (kept + count, false),
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                take(Entry::Gap);
                continue;
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => (kept, true),
        };
        let is_dressed = memchr::memchr2(ESCAPE, NO_BREAK_SPACE[0], &buffer[..filled]).is_some();
        let mut start = 0;
        // A crash leaves zeros in a syslog, and the next boot's first line follows them.
        let ends = memchr::memchr3_iter(b'\n', b'\r', 0, &buffer[..filled]);
        for end in ends.chain(is_the_end.then_some(filled)) {
            let line = &buffer[std::mem::replace(&mut start, end + 1)..end];
            if std::mem::take(&mut is_in_a_long_line) || line.is_empty() {
                continue;
            }
            let entry = match line.len() {
                ..=LONGEST_LINE if is_dressed => forms.entry(undressed(line, &mut plain)),
                ..=LONGEST_LINE => forms.entry(line),
                _ => Some(Entry::Garbled),
            };
            entry.map(&mut take);
        }
        if is_the_end {
            return Ok(true);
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

/// With plain spaces and no colour codes, each of which is `ESC [`, some numbers and a letter.
fn undressed<'a>(mut line: &[u8], plain: &'a mut Vec<u8>) -> &'a [u8] {
    plain.clear();
    while let [byte, rest @ ..] = line {
        line = if *byte == ESCAPE {
            rest.iter().position(u8::is_ascii_alphabetic).map_or(&[], |it| &rest[it + 1..])
        } else if let Some(rest) = line.strip_prefix(NO_BREAK_SPACE) {
            plain.push(b' ');
            rest
        } else {
            plain.push(*byte);
            rest
        };
    }
    plain
}
