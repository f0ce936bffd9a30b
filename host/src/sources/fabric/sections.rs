//! The structs of an entry, a kind for each. One table serves both to read an entry and to write a hint.

use super::{
    names::{self, *},
    record::Record,
};
use crate::{
    model::{Attribute, BitSet, Choice, Kind, Reading, Reason, Value, ValueType, table},
    sources::system::known,
};
use Field::*;

#[derive(Clone, Copy)]
pub enum Field {
    Number,
    /// A mask, which passes 2^53 and so is text.
    Hexadecimal,
    /// Major and minor, in 16 bits each.
    Version,
    Text,
    Enum(&'static Table),
    Bits(&'static Table),
}

impl Field {
    const fn type_name(self) -> &'static str {
        match self {
            Number => u64::NAME,
            Hexadecimal | Version | Text => String::NAME,
            Enum(_) => Choice::NAME,
            Bits(_) => BitSet::NAME,
        }
    }

    pub fn read(self, record: Option<Record>, name: &str, major: u32) -> Reading<Value> {
        let record = record.ok_or_else(|| Reason::Unknown.because("the provider leaves it out"))?;
        let number = record
            .integer(name)
            .ok_or_else(|| Reason::Unsupported.because("this libfabric is too old for it"))?;
        Ok(match self {
            Number => number.into(),
            Hexadecimal => format!("{number:#018x}").into(),
            Version => {
                known(number, &[0]).map(|_| format!("{}.{}", number >> 16, number & 0xffff))?.into()
            }
            Text => record
                .text(name)
                .ok_or_else(|| Reason::Unknown.because("the provider leaves it out"))?
                .into(),
            Enum(table) => Choice::of(number, &names::in_version(table, major)).into(),
            Bits(table) => BitSet::of(number, &names::in_version(table, major)).into(),
        })
    }
}

pub struct Section {
    /// What stands before a key in a hint.
    pub prefix: Option<&'static str>,
    /// The pointers that lead to it from the entry.
    pub path: &'static [&'static str],
    pub kind: &'static Kind,
    pub fields: &'static [Field],
}

impl Section {
    pub fn attributes(&self, record: Record, major: u32) -> Vec<Attribute> {
        self.kind
            .rows
            .iter()
            .zip(self.fields)
            .map(|(row, field)| row.attribute(field.read(Some(record), row.key, major)))
            .collect()
    }
}

pub static SECTIONS: [Section; 8] = [
    Section { prefix: Some(""), path: &[], kind: &INFO, fields: INFO_FIELDS },
    Section { prefix: Some("tx."), path: &["tx_attr"], kind: &TX, fields: TX_FIELDS },
    Section { prefix: Some("rx."), path: &["rx_attr"], kind: &RX, fields: RX_FIELDS },
    Section { prefix: Some("ep."), path: &["ep_attr"], kind: &ENDPOINT, fields: ENDPOINT_FIELDS },
    Section {
        prefix: Some("domain."),
        path: &["domain_attr"],
        kind: &DOMAIN,
        fields: DOMAIN_FIELDS,
    },
    Section {
        prefix: Some("fabric."),
        path: &["fabric_attr"],
        kind: &FABRIC,
        fields: FABRIC_FIELDS,
    },
    Section { prefix: None, path: &["nic", "device_attr"], kind: &DEVICE, fields: DEVICE_FIELDS },
    Section { prefix: None, path: &["nic", "link_attr"], kind: &LINK, fields: LINK_FIELDS },
];

table! {
    /// The `fi_info` of a `fabric-entry`, as in fi_getinfo(3). Each key is also a hint.
    INFO = "fabric-info", const INFO_FIELDS: Field {
        "caps", Configuration = Bits(CAPABILITIES);
        "mode", Configuration = Bits(MODES);
        "addr_format", Configuration = Enum(ADDRESS_FORMATS);
    }
}

table! {
    /// Its `fi_tx_attr`, as in fi_endpoint(3). After `tx.`, each key is also a hint.
    TX = "fabric-tx", const TX_FIELDS: Field {
        "caps", Configuration = Bits(CAPABILITIES);
        "mode", Configuration = Bits(MODES);
        "op_flags", Configuration = Bits(OPERATION_FLAGS);
        "msg_order", Configuration = Bits(ORDERS);
        "comp_order", Configuration = Bits(ORDERS);
        "inject_size" ["bytes"], Configuration = Number;
        "size", Configuration = Number;
        "iov_limit", Configuration = Number;
        "rma_iov_limit", Configuration = Number;
        "tclass", Configuration = Number;
    }
}

table! {
    /// Its `fi_rx_attr`, as in fi_endpoint(3). After `rx.`, each key is also a hint.
    RX = "fabric-rx", const RX_FIELDS: Field {
        "caps", Configuration = Bits(CAPABILITIES);
        "mode", Configuration = Bits(MODES);
        "op_flags", Configuration = Bits(OPERATION_FLAGS);
        "msg_order", Configuration = Bits(ORDERS);
        "comp_order", Configuration = Bits(ORDERS);
        "total_buffered_recv" ["bytes"], Configuration = Number;
        "size", Configuration = Number;
        "iov_limit", Configuration = Number;
    }
}

table! {
    /// Its `fi_ep_attr`, as in fi_endpoint(3). After `ep.`, each key is also a hint.
    ENDPOINT = "fabric-endpoint", const ENDPOINT_FIELDS: Field {
        "type", Configuration = Enum(ENDPOINT_TYPES);
        "protocol", Configuration = Enum(PROTOCOLS);
        "protocol_version", Configuration = Number;
        "max_msg_size" ["bytes"], Configuration = Number;
        "msg_prefix_size" ["bytes"], Configuration = Number;
        "max_order_raw_size" ["bytes"], Configuration = Number;
        "max_order_war_size" ["bytes"], Configuration = Number;
        "max_order_waw_size" ["bytes"], Configuration = Number;
        "mem_tag_format", Configuration = Hexadecimal;
        "tx_ctx_cnt", Configuration = Number;
        "rx_ctx_cnt", Configuration = Number;
        /// Not a hint, since it is the length of a key that no hint gives.
        "auth_key_size" ["bytes"], Configuration = Number;
    }
}

table! {
    /// Its `fi_domain_attr`, as in fi_domain(3). After `domain.`, each key is also a hint.
    DOMAIN = "fabric-domain", const DOMAIN_FIELDS: Field {
        "name", Configuration = Text;
        "threading", Configuration = Enum(THREADING);
        "control_progress", Configuration = Enum(PROGRESS);
        /// 2.x calls it `progress`.
        "data_progress", Configuration = Enum(PROGRESS);
        "resource_mgmt", Configuration = Enum(RESOURCE_MANAGEMENT);
        "av_type", Configuration = Enum(ADDRESS_VECTORS);
        "mr_mode", Configuration = Bits(REGISTRATION_MODES);
        "mr_key_size" ["bytes"], Configuration = Number;
        "cq_data_size" ["bytes"], Configuration = Number;
        "cq_cnt", Configuration = Number;
        "ep_cnt", Configuration = Number;
        "tx_ctx_cnt", Configuration = Number;
        "rx_ctx_cnt", Configuration = Number;
        "max_ep_tx_ctx", Configuration = Number;
        "max_ep_rx_ctx", Configuration = Number;
        "max_ep_stx_ctx", Configuration = Number;
        "max_ep_srx_ctx", Configuration = Number;
        "cntr_cnt", Configuration = Number;
        "mr_iov_limit", Configuration = Number;
        "caps", Configuration = Bits(CAPABILITIES);
        "mode", Configuration = Bits(MODES);
        /// Not a hint, since it is the length of a key that no hint gives.
        "auth_key_size" ["bytes"], Configuration = Number;
        "max_err_data" ["bytes"], Configuration = Number;
        "mr_cnt", Configuration = Number;
        "tclass", Configuration = Number;
        /// From 1.20.
        "max_ep_auth_key", Configuration = Number;
        /// From 2.0.
        "max_group_id", Configuration + Hexadecimal = Number;
        /// From 2.5.
        "max_cntr_value", Configuration = Number;
        /// From 2.5.
        "max_err_cntr_value", Configuration = Number;
    }
}

table! {
    /// Its `fi_fabric_attr`, as in fi_fabric(3). After `fabric.`, each key is also a hint.
    FABRIC = "fabric-fabric", const FABRIC_FIELDS: Field {
        "name", Identity = Text;
        "prov_name", Configuration = Text;
        "prov_version", Configuration = Version;
        "api_version", Configuration = Version;
    }
}

table! {
    /// The `fi_device_attr` of its NIC, as in fi_nic(3). Software providers have none.
    DEVICE = "fabric-nic-device", const DEVICE_FIELDS: Field {
        "name", Configuration = Text;
        "device_id", Configuration = Text;
        "device_version", Configuration = Text;
        "vendor_id", Configuration = Text;
        "driver", Configuration = Text;
        "firmware", Configuration = Text;
    }
}

table! {
    /// The `fi_link_attr` of its NIC, as in fi_nic(3).
    LINK = "fabric-nic-link", const LINK_FIELDS: Field {
        "address", Identity = Text;
        "mtu" ["bytes"], Configuration = Number;
        "speed" ["b/s"], State = Number;
        "state", State = Enum(LINK_STATES);
        "network_type", Configuration = Text;
    }
}
