//! The bytes that have been read of a module. Each standard lists what it reads, and leaves out the flags that a read would clear.

use std::ops::Range;

use crate::{
    model::{Reading, Reason},
    sources::c_abi,
};

/// Bytes below 128 are the same on every page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Page {
    Number(u8),
    /// An SFP's second I2C address.
    Diagnostics,
}

/// A page and an offset.
pub type Place = (Page, usize);
pub const BASE: Page = Page::Number(0);

/// Reads within one half of a page.
pub type Reader<'a> = &'a dyn Fn(Page, Range<usize>) -> Reading<Vec<u8>>;

pub struct Memory<'a> {
    reader: Reader<'a>,
    parts: Vec<(Page, Range<usize>, Reading<Vec<u8>>)>,
}

impl<'a> Memory<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        Self { reader, parts: Vec::new() }
    }

    pub fn fetch(&mut self, page: Page, range: Range<usize>) {
        self.parts.push((page, range.clone(), (self.reader)(page, range)));
    }

    pub fn bytes(&self, (page, start): Place, length: usize) -> Reading<&[u8]> {
        let mut parts =
            self.parts.iter().filter(|(own, range, _)| *own == page && range.contains(&start));
        let (_, range, bytes) = parts
            .next()
            .ok_or_else(|| Reason::Unsupported.because("the module has no such value"))?;
        let wanted = bytes
            .as_ref()
            .map_err(Clone::clone)?
            .get(start - range.start..start - range.start + length);
        wanted.ok_or_else(|| Reason::Malformed.because("the module's memory is cut short"))
    }

    pub fn array<const N: usize>(&self, place: Place) -> Reading<[u8; N]> {
        let bytes = self.bytes(place, N)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    pub fn byte(&self, place: Place) -> Reading<u8> {
        self.array(place).map(u8::from_be_bytes)
    }

    pub fn word(&self, place: Place) -> Reading<u16> {
        self.array(place).map(u16::from_be_bytes)
    }

    /// False if the byte has not been read.
    pub fn has(&self, place: Place, bits: u8) -> bool {
        self.byte(place).is_ok_and(|byte| byte & bits != 0)
    }

    pub fn text(&self, place: Place, length: usize) -> Reading<String> {
        let text = c_abi::text(self.bytes(place, length)?);
        if !text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
            return Err(Reason::Malformed.because("a text in the module's memory is garbled"));
        }
        Some(text.trim().to_owned())
            .filter(|it| !it.is_empty())
            .ok_or_else(|| Reason::Unknown.because("its maker has left it blank"))
    }
}
