//! What a switch announces in an LLDP frame (IEEE 802.1AB).

use std::net::{Ipv4Addr, Ipv6Addr};

use super::{End, text};

const CHASSIS: u8 = 1;
const PORT: u8 = 2;
const LIFETIME: u8 = 3;
const PORT_DESCRIPTION: u8 = 4;
const NAME: u8 = 5;
const DESCRIPTION: u8 = 6;
const ORGANISATIONS_OWN: u8 = 127;
/// IEEE 802.1, and its number for the PFC settings.
pub const PFC: [u8; 4] = [0x00, 0x80, 0xc2, 11];

/// `payload` follows the Ethernet header. `None` if it is no announcement, or takes one back.
pub fn parse(mut payload: &[u8]) -> Option<End> {
    let mut fields = Vec::new();
    while let [high, low, rest @ ..] = payload
        && high >> 1 != 0
    {
        let (value, after) =
            rest.split_at_checked(usize::from(high & 1) << 8 | usize::from(*low))?;
        fields.push((high >> 1, value));
        payload = after;
    }
    let [(CHASSIS, chassis), (PORT, port), (LIFETIME, lifetime), ..] = fields[..] else {
        return None;
    };
    let text_of = |wanted: u8| text(fields.iter().find(|it| it.0 == wanted)?.1);
    let pfc = fields
        .iter()
        .filter(|it| it.0 == ORGANISATIONS_OWN)
        .find_map(|it| it.1.strip_prefix(&PFC)?.get(1));
    lifetime.iter().any(|it| *it != 0).then_some(End {
        id: id(chassis, 4)?,
        name: text_of(NAME),
        description: text_of(DESCRIPTION),
        port: id(port, 3)?,
        port_description: text_of(PORT_DESCRIPTION),
        pfc: pfc.copied(),
        ..End::default()
    })
}

/// `mac` is the subtype of a MAC address. That of a network address is the next.
fn id(field: &[u8], mac: u8) -> Option<String> {
    let (&subtype, value) = field.split_first()?;
    let address = match value.split_first().filter(|_| subtype == mac + 1) {
        Some((1, bytes)) => {
            <[u8; 4]>::try_from(bytes).ok().map(|it| Ipv4Addr::from(it).to_string())
        }
        Some((2, bytes)) => {
            <[u8; 16]>::try_from(bytes).ok().map(|it| Ipv6Addr::from(it).to_string())
        }
        _ => None,
    };
    let is_text = subtype != mac
        && str::from_utf8(value).is_ok_and(|it| !it.trim_end_matches('\0').contains('\0'));
    address.or_else(|| if is_text { text(value) } else { text(hexadecimal(value).as_bytes()) })
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    Vec::from_iter(bytes.iter().map(|it| format!("{it:02x}"))).join(":")
}

#[test]
fn a_damaged_frame_gives_nothing_or_plain_words() {
    let frame = b"\x02\x07\x04\x02\0\0\0\0\x01\x04\x05\x05swp3\x06\x02\0\x78\x0a\x05le\x1bf1\xfe\x06\0\x80\xc2\x0b\x08\x08\0\0";
    let End { id, name, port, pfc, .. } = parse(frame).unwrap();
    assert_eq!(
        (&*id, name.as_deref(), &*port, pfc),
        ("02:00:00:00:00:01", Some("le f1"), "swp3", Some(8))
    );
    let mut random = fastrand::Rng::with_seed(30);
    for _ in 0..20_000 {
        let mut bytes = frame[..random.usize(1..=frame.len())].to_vec();
        let place = random.usize(..bytes.len());
        bytes[place] = random.u8(..);
        let Some(End { id, name, port, .. }) = parse(&bytes) else { continue };
        assert!(
            !id.is_empty()
                && ![id, port, name.unwrap_or_default()].concat().contains(char::is_control)
        );
    }
}
