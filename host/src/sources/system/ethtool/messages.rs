//! What ethtool's netlink has and its ioctl lacks, getters only (linux/ethtool_netlink.h).

use nix::errno::Errno;

use crate::sources::{
    c_abi,
    system::netlink::{self, Attribute, Family, Reply},
};

macro_rules! numbers {
    ($($name:ident: $type:ty = $value:literal;)*) => {
        $(const $name: $type = $value;)*
        /// For the tests to hold against the header.
        pub const CONSTANTS: &[(&str, u64)] = &[$((concat!("ETHTOOL_", stringify!($name)), $value),)*];
    };
}

numbers! {
    MSG_LINKSTATE_GET: u8 = 6;
    MSG_FEC_GET: u8 = 29;
    MSG_MODULE_EEPROM_GET: u8 = 31;
    // Every request has its header under this number.
    A_FEC_HEADER: u16 = 1;
    A_HEADER_DEV_NAME: u16 = 2;
    A_HEADER_FLAGS: u16 = 3;
    FLAG_COMPACT_BITSETS: u32 = 1;
    FLAG_STATS: u32 = 4;
    A_LINKSTATE_EXT_STATE: u16 = 5;
    A_LINKSTATE_EXT_SUBSTATE: u16 = 6;
    A_FEC_STATS: u16 = 5;
    A_FEC_STAT_CORRECTED: u16 = 2;
    A_FEC_STAT_UNCORR: u16 = 3;
    A_FEC_STAT_CORR_BITS: u16 = 4;
    A_MODULE_EEPROM_OFFSET: u16 = 2;
    A_MODULE_EEPROM_LENGTH: u16 = 3;
    A_MODULE_EEPROM_PAGE: u16 = 4;
    A_MODULE_EEPROM_I2C_ADDRESS: u16 = 6;
    A_MODULE_EEPROM_DATA: u16 = 7;
}

static ETHTOOL: Family = Family::named("ethtool");

/// The reason that the link is down, and its detail.
pub fn link_state(interface: &str) -> nix::Result<[Option<u64>; 2]> {
    let reply = ask(interface, MSG_LINKSTATE_GET, 0, &[])?;
    Ok([A_LINKSTATE_EXT_STATE, A_LINKSTATE_EXT_SUBSTATE]
        .map(|it| netlink::find(&reply, it).and_then(first_number)))
}

/// Corrected blocks, uncorrectable blocks and corrected bits. The driver may count each or not.
pub fn fec_totals(interface: &str) -> nix::Result<[Option<u64>; 3]> {
    let reply = ask(interface, MSG_FEC_GET, FLAG_STATS | FLAG_COMPACT_BITSETS, &[])?;
    let counts = netlink::find(&reply, A_FEC_STATS).and_then(|it| it.get_attr_handle::<u16>().ok());
    let total = |number| counts.as_ref()?.get_attribute(number).and_then(first_number);
    Ok([A_FEC_STAT_CORRECTED, A_FEC_STAT_UNCORR, A_FEC_STAT_CORR_BITS].map(total))
}

pub fn module_bytes(
    interface: &str,
    i2c_address: u8,
    page: u8,
    offset: u32,
    length: u32,
) -> nix::Result<Vec<u8>> {
    let place = [
        (A_MODULE_EEPROM_OFFSET, &offset.to_ne_bytes()[..]),
        (A_MODULE_EEPROM_LENGTH, &length.to_ne_bytes()),
        (A_MODULE_EEPROM_PAGE, &[page]),
        (A_MODULE_EEPROM_I2C_ADDRESS, &[i2c_address]),
    ];
    let reply = ask(interface, MSG_MODULE_EEPROM_GET, 0, &place)?;
    Ok(netlink::find(&reply, A_MODULE_EEPROM_DATA)
        .ok_or(Errno::EPROTO)?
        .nla_payload()
        .as_ref()
        .into())
}

/// A kernel that is too old for a message says the same as a driver that lacks it.
fn ask(interface: &str, command: u8, flags: u32, values: &[(u16, &[u8])]) -> nix::Result<Reply> {
    let ask = || {
        let header = [
            netlink::text(A_HEADER_DEV_NAME, interface)?,
            netlink::bytes(A_HEADER_FLAGS, &flags.to_ne_bytes())?,
        ];
        let values = values.iter().map(|(number, value)| netlink::bytes(*number, value));
        ETHTOOL.ask(
            command,
            [netlink::nested(A_FEC_HEADER, &header)]
                .into_iter()
                .chain(values)
                .collect::<Result<_, _>>()?,
        )
    };
    ask().map_err(|error: anyhow::Error| match error.downcast() {
        Ok(Errno::ENOENT) => Errno::EOPNOTSUPP,
        errno => errno.unwrap_or(Errno::EPROTO),
    })
}

/// A count's total comes before those of its lanes.
fn first_number(attribute: &Attribute) -> Option<u64> {
    Some(attribute.nla_payload().as_ref()).filter(|bytes| !bytes.is_empty()).map(c_abi::integer)
}
