//! Names from the PCI ID Repository, as the build script packed them.

/// Sorted rows of vendor id, device id and offset into `NAMES`: 2, 2 and 4 big-endian bytes.
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pci-index"));
static NAMES: &str = include_str!(concat!(env!("OUT_DIR"), "/pci-names"));

/// The device id under which a vendor's own name stands.
pub const VENDOR_ITSELF: u16 = u16::MAX;

pub fn find(vendor: u16, device: u16) -> Option<&'static str> {
    let key = u64::from(vendor) << 16 | u64::from(device);
    let (rows, _) = INDEX.as_chunks();
    let found = rows.binary_search_by_key(&key, |row| u64::from_be_bytes(*row) >> 32).ok()?;
    let offset = u64::from_be_bytes(rows[found]) as u32;
    NAMES[offset as usize..].lines().next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vendors_and_their_devices_have_names() {
        assert_eq!(find(0x15b3, VENDOR_ITSELF), Some("Mellanox Technologies"));
        assert_eq!(find(0x15b3, 0x1021), Some("MT2910 Family [ConnectX-7]"));
        assert_eq!(find(0x15b3, 0xfff0), None);
    }
}
