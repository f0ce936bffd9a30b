//! A keyed hash in the shape of what it stands for, so that one identity in two spellings still joins.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256, Sha512};

/// What udev and rdma-core put before a MAC or a GUID to make a device's name.
pub const NAME_PREFIXES: [&str; 5] = ["enx", "wlx", "wwx", "ibx", "rocex"];
/// These say what sort of thing follows: a link-local GID, one made from an IPv4 address, and so on.
const OTHER_PREFIXES: [&str; 6] =
    ["fe80:0000:0000:0000:", "0000:0000:0000:0000:0000:ffff:", "GPU-", "MIG-", "IB-0x", "0x"];
/// Made from 169.254.0.0/16. Its pseudonym would pass for routable.
const SELF_ASSIGNED_GID: &str = "0000:0000:0000:0000:0000:ffff:a9fe:";
/// Fewer could be guessed from, or mistaken for, an ordinary number.
const MIN_HEX_DIGITS: usize = 8;

pub struct Pseudonyms(Hmac<Sha512>);

impl Pseudonyms {
    pub fn new(key: &[u8]) -> Self {
        Self(Hmac::new_from_slice(&Sha256::digest(key)).expect("HMAC takes a key of any length"))
    }

    pub fn of_text(&self, text: &str) -> String {
        (self.of_hexadecimal(text).or_else(|| self.of_ip_address(text)))
            .unwrap_or_else(|| format!("anon-{:.12}", self.hex(text)))
    }

    pub fn of_host(&self, name: &str) -> String {
        format!("node-{:.10}", self.hex(name))
    }

    pub fn of_number(&self, number: u64) -> u64 {
        u32::from_be_bytes(self.bytes(&number.to_string())).into()
    }

    /// Shows whether two files had one key, and nothing of the key.
    pub fn mark(&self) -> String {
        format!("{:.16}", self.hex("\0mark"))
    }

    fn of_hexadecimal(&self, text: &str) -> Option<String> {
        let digits = hex_digits(text)?;
        // Loopback's address, the broadcast address and a self-assigned one belong to nobody.
        if text.starts_with(SELF_ASSIGNED_GID)
            || digits.chars().all(|digit| digit == '0')
            || digits.chars().all(|digit| digit == 'f')
        {
            return Some(text.into());
        }
        let (prefix, rest) = split_prefix(text);
        let hash = self.hex(&digits);
        let mut hash = hash.chars().cycle();
        let replace = |c: char| if c.is_ascii_hexdigit() { hash.next() } else { Some(c) };
        let replaced = String::from_iter(rest.chars().filter_map(replace));
        let is_upper = rest.contains(|c: char| c.is_ascii_uppercase());
        Some(format!("{prefix}{}", if is_upper { replaced.to_uppercase() } else { replaced }))
    }

    /// In the ranges that are kept for future use and for documentation.
    fn of_ip_address(&self, text: &str) -> Option<String> {
        let (address, length) = text.split_at(text.find('/').unwrap_or(text.len()));
        let address: IpAddr = address.parse().ok()?;
        length.strip_prefix('/').map_or(Some(0), |bits| bits.parse::<u8>().ok())?;
        let hash = u128::from_be_bytes(self.bytes(&address.to_string()));
        let replaced: IpAddr = match address {
            _ if address.is_loopback() || address.is_unspecified() => address,
            IpAddr::V4(_) => Ipv4Addr::from_bits(hash as u32 | 0xf << 28).into(),
            IpAddr::V6(_) => Ipv6Addr::from_bits(hash >> 32 | 0x2001_0db8 << 96).into(),
        };
        Some(format!("{replaced}{length}"))
    }

    fn hash(&self, text: &str) -> hmac::digest::Output<Hmac<Sha512>> {
        self.0.clone().chain_update(text.to_lowercase()).finalize().into_bytes()
    }

    fn hex(&self, text: &str) -> String {
        format!("{:x}", self.hash(text))
    }

    fn bytes<const N: usize>(&self, text: &str) -> [u8; N] {
        let hash = self.hash(text);
        std::array::from_fn(|index| hash[index])
    }
}

/// The digits of a MAC, GUID, GID or UUID, however it is spelled.
pub fn hex_digits(text: &str) -> Option<String> {
    let digits = split_prefix(text).1.replace([':', '-'], "").to_ascii_lowercase();
    let is_hex = digits.len() >= MIN_HEX_DIGITS && digits.bytes().all(|it| it.is_ascii_hexdigit());
    (is_hex && !text.contains("::")).then_some(digits)
}

fn split_prefix(text: &str) -> (&str, &str) {
    let prefix = NAME_PREFIXES.iter().chain(&OTHER_PREFIXES).find(|it| text.starts_with(**it));
    text.split_at(prefix.map_or(0, |prefix| prefix.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_identity_has_one_pseudonym_in_every_spelling() {
        let pseudonyms = Pseudonyms::new(b"key");
        for spellings in [
            ["0c:42:a1:b2:c3:d4", "enx0c42a1b2c3d4", "0C-42-A1-B2-C3-D4"],
            ["c0de00000000abcd", "GPU-c0de00000000abcd", "0xC0DE00000000ABCD"],
            [
                "0c42:a103:00b2:c3d4",
                "fe80:0000:0000:0000:0c42:a103:00b2:c3d4",
                "ibx0c42a10300b2c3d4",
            ],
        ] {
            let replaced = spellings.map(|text| pseudonyms.of_text(text));
            let digits = replaced.each_ref().map(|text| hex_digits(text).unwrap());
            assert!(digits.iter().all(|it| *it == digits[0]), "{replaced:?}");
            assert_ne!(Some(&digits[0]), hex_digits(spellings[0]).as_ref());
            assert_eq!(replaced.map(|text| text.len()), spellings.map(str::len));
        }
    }

    #[test]
    fn another_key_gives_other_pseudonyms() {
        for text in ["MT2232X12345", "10.1.2.0/24", "fd00::17", "0c:42:a1:b2:c3:d4"] {
            let [one, other] = [b"a", b"b"].map(|key| Pseudonyms::new(key).of_text(text));
            assert!(one != other && one != text, "{text}");
        }
    }
}
