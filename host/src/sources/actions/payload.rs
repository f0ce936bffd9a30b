//! What is sent. Each transfer starts at another place in one pattern, so that the last one's bytes do not pass for its own.

const PAGE: usize = 4096;
const STARTS: usize = 17;
/// How much longer than a payload its pattern is.
pub const SLACK: usize = STARTS * PAGE;

pub fn fill(pattern: &mut [u8]) {
    for (index, word) in (1u64..).zip(pattern.as_chunks_mut().0) {
        *word = index.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes();
    }
}

pub fn start_of(transfer: usize) -> usize {
    transfer % STARTS * PAGE
}

/// What is wrong with it, if anything is.
pub fn verify(received: &[u8], sent: &[u8]) -> Result<(), String> {
    if received == sent {
        return Ok(());
    }
    let wrong = received.iter().zip(sent).filter(|(own, other)| own != other).count();
    Err(format!("{wrong} of {} bytes arrived wrong", sent.len()))
}
