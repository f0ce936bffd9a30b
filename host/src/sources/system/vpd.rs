//! Vital Product Data: tagged resources, one of which holds two-letter keywords (PCI 3.0, appendix I).

use super::devices::Device;
use crate::model::{Absence, Attribute, Reading, Reason, kind};

const MAX_BYTES: u64 = 32 << 10;
const IDENTIFIER_TAG: u8 = 0x82;
const READ_ONLY_TAG: u8 = 0x90;
const END_TAG: u8 = 0x78;

kind! {
    /// The Vital Product Data of a `pci-function`. Reading it is slow, and needs root.
    VPD = "pci-vpd", fn rows(raw: &Reading<Vec<u8>>, vpd: &Reading<Vpd>) {
        /// The product's name.
        product_name: String, Configuration = vpd.clone().and_then(|vpd| text(vpd.identifier));
        /// Keyword PN.
        part_number: String, Configuration = keyword(vpd, b"PN");
        /// Keyword EC: the board's revision.
        engineering_change: String, Configuration = keyword(vpd, b"EC");
        /// Keyword SN.
        serial_number: String, Identity + Serial(1) = keyword(vpd, b"SN");
        /// Keyword V3, in which NVIDIA gives all functions of one NIC the same UUID.
        keyword_v3: String, Identity = keyword(vpd, b"V3");
        /// Whether it says `SMDL=SW_MNG`: the function only manages the node's NVSwitches.
        manages_switches: bool, Configuration = vpd.clone().map(|vpd| vpd.manages_switches());
        /// Whether the read-only part adds up to its checksum. If not, its values are in doubt.
        checksum_matches: bool, Configuration = vpd.clone().and_then(|vpd| vpd.checksum_matches.ok_or_else(missing));
        /// All of it.
        raw: Vec<u8>, Identity + Redundant = raw.clone();
    }
}

pub fn read(device: &Device) -> Vec<Attribute> {
    let raw = device.dir.bytes("vpd", MAX_BYTES);
    let vpd = raw.as_ref().map_err(Clone::clone).and_then(|raw| {
        parse(raw).map_err(|mut absence| {
            absence.detail = format!("the VPD of {} {}", device.name, absence.detail);
            absence
        })
    });
    rows(&raw, &vpd)
}

#[derive(Clone, Debug, Default)]
struct Vpd<'a> {
    identifier: &'a [u8],
    keywords: Vec<(&'a [u8; 2], &'a [u8])>,
    checksum_matches: Option<bool>,
    /// A keyword that is not listed may have stood in the part that was lost.
    is_cut_short: bool,
}

impl Vpd<'_> {
    /// The mark is one of several in a vendor's keyword, between colons.
    fn manages_switches(&self) -> bool {
        let mut values = self.keywords.iter().filter_map(|(_, value)| text(value).ok());
        values.any(|value| value.split(':').any(|mark| mark.trim() == "SMDL=SW_MNG"))
    }
}

fn parse(raw: &[u8]) -> Reading<Vpd<'_>> {
    let (identifier, mut rest) = match resource(raw) {
        Some((IDENTIFIER_TAG, identifier, rest)) => (identifier, rest),
        _ if raw.is_empty() => return Err(Reason::Malformed.because("is empty")),
        // So reads an EEPROM that was never programmed.
        _ if matches!(raw[0], 0 | 0xff) => return Err(Reason::Unknown.because("is blank")),
        _ => return Err(Reason::Malformed.because("is garbled: it starts with no product name")),
    };
    let mut vpd = Vpd { identifier, ..Vpd::default() };

    while let Some((tag, _, after)) = resource(rest)
        && tag != READ_ONLY_TAG
    {
        rest = after;
    }
    let [READ_ONLY_TAG, low, high, body @ ..] = rest else {
        vpd.is_cut_short = rest.first().is_none_or(|&tag| tag != END_TAG);
        return Ok(vpd);
    };
    let start = raw.len() - body.len();
    let stated = usize::from(u16::from_le_bytes([*low, *high]));
    let mut offset = 0;
    while let Some((name, [length, after @ ..])) =
        body[offset..stated.min(body.len())].split_first_chunk()
        && let Some(value) = after.get(..usize::from(*length))
    {
        offset += 3;
        if name == b"RV" && !value.is_empty() {
            let sum = raw[..=start + offset].iter().fold(0u8, |sum, byte| sum.wrapping_add(*byte));
            vpd.checksum_matches = Some(sum == 0);
        }
        vpd.keywords.push((name, value));
        offset += value.len();
    }
    vpd.is_cut_short = offset < stated && vpd.checksum_matches.is_none();
    Ok(vpd)
}

/// Splits off a large resource: its tag, its contents, and what follows it.
fn resource(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let [tag @ 0x80..=0xff, low, high, rest @ ..] = bytes else { return None };
    let (contents, rest) = rest.split_at_checked(u16::from_le_bytes([*low, *high]).into())?;
    Some((*tag, contents, rest))
}

fn keyword(vpd: &Reading<Vpd>, wanted: &[u8; 2]) -> Reading<String> {
    let vpd = vpd.as_ref().map_err(Clone::clone)?;
    match vpd.keywords.iter().find(|(name, _)| *name == wanted) {
        Some((_, value)) => text(value),
        None if vpd.is_cut_short => Err(Reason::Malformed.because("the VPD is cut short")),
        None => Err(missing()),
    }
}

fn missing() -> Absence {
    Reason::Unsupported.because("the VPD does not hold it")
}

/// Fields are padded with spaces, NULs or erased bytes.
fn text(field: &[u8]) -> Reading<String> {
    let end = field.iter().rposition(|byte| !matches!(byte, 0 | 0xff)).map_or(0, |last| last + 1);
    match str::from_utf8(&field[..end]).map(str::trim) {
        Ok("") => Err(missing()),
        Ok(text) if !text.contains('\0') => Ok(text.into()),
        _ => Err(Reason::Malformed.because("a field of the VPD is not text")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn image(name: &str, keywords: &[(&str, &str)]) -> Vec<u8> {
        let mut fields = Vec::new();
        for (keyword, value) in keywords {
            fields.extend([keyword.as_bytes(), &[value.len() as u8], value.as_bytes()].concat());
        }
        let mut image = vec![0x82, name.len() as u8, 0];
        image.extend(
            [name.as_bytes(), &[0x90, fields.len() as u8 + 4, 0], &fields, b"RV\x01"].concat(),
        );
        image.push(image.iter().fold(0u8, |sum, byte| sum.wrapping_sub(*byte)));
        image.push(0x78);
        image
    }

    #[test]
    fn lengths_are_not_taken_for_text_nor_text_for_keywords() {
        let name = "A card with SN and PN in its name, 44 chars.";
        let image = image(name, &[("V0", "SN\x03bad"), ("PN", "0123456789"), ("SN", "S1  \0\0")]);
        let vpd = parse(&image);
        assert_eq!(text(vpd.clone().unwrap().identifier).unwrap(), name);
        assert_eq!(keyword(&vpd, b"PN").unwrap(), "0123456789");
        assert_eq!(keyword(&vpd, b"SN").unwrap(), "S1");
        assert_eq!(keyword(&vpd, b"EC").unwrap_err().reason, Reason::Unsupported);
        assert_eq!(vpd.unwrap().checksum_matches, Some(true));
    }

    #[test]
    fn a_cut_image_gives_whole_fields_or_none() {
        let image = image("Card", &[("PN", "PART"), ("SN", "SERIAL")]);
        for length in 0..image.len() {
            match keyword(&parse(&image[..length]), b"SN") {
                Ok(serial) => assert_eq!(serial, "SERIAL"),
                Err(absence) => assert_eq!(absence.reason, Reason::Malformed, "at {length}"),
            }
        }
    }

    #[test]
    fn a_changed_byte_never_passes_the_checksum_with_another_serial() {
        let intact = image("Card", &[("PN", "PART"), ("SN", "SERIAL")]);
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let mut image = intact.clone();
            image[random.usize(..intact.len())] = random.u8(..);
            let vpd = parse(&image);
            if vpd.as_ref().is_ok_and(|vpd| vpd.checksum_matches == Some(true)) {
                assert_eq!(keyword(&vpd, b"SN").unwrap(), "SERIAL");
            }
        }
    }
}
