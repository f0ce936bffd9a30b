//! The frames on a worker's socket: a 32-bit length, then a postcard value.
//!
//! The host sends its `Settings`, then `Question`s. The worker sends `Message`s, and ends its
//! reply to each frame with `Message::Done`. Both ends are one executable, so nothing is versioned.

use std::io::{self, Read};

use serde::{Serialize, de::DeserializeOwned};

/// Far above any one object. A longer frame means that vendor code has written to the socket.
const MAX_FRAME: usize = 16 << 20;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut frame = postcard::to_extend(value, vec![0; 4]).expect("plain data always serialises");
    let length = (frame.len() - 4) as u32;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    frame
}

/// Takes one frame off the front of `bytes`, if all of it is there.
pub fn decode<T: DeserializeOwned>(bytes: &mut &[u8]) -> io::Result<Option<T>> {
    let Some((header, rest)) = bytes.split_first_chunk() else {
        return Ok(None);
    };
    let Some((body, rest)) = rest.split_at_checked(length(*header)?) else {
        return Ok(None);
    };
    *bytes = rest;
    postcard::from_bytes(body).map(Some).map_err(io::Error::other)
}

/// Waits for one frame.
pub fn read<T: DeserializeOwned>(reader: &mut impl Read) -> io::Result<T> {
    let mut header = [0; 4];
    reader.read_exact(&mut header)?;
    let mut body = vec![0; length(header)?];
    reader.read_exact(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}

fn length(header: [u8; 4]) -> io::Result<usize> {
    match u32::from_le_bytes(header) as usize {
        length @ ..=MAX_FRAME => Ok(length),
        _ => Err(io::Error::other("a frame is too long")),
    }
}
