//! Checks the settings that a fabric's ports must share: on InfiniBand the subnet prefix and the partition keys, and on
//! RoCE the priorities with PFC, the trust mode and the priorities with ECN.
//!
//! **Fails** if an active rail's setting differs from the profile's [`[fabric]`](profiles.md#keys) table.
//!
//! **Warns** if it differs from what most of three or more identical rails have.
//!
//! **Ignores** PFC that is off on every rail, since a fabric can be lossy by design. It also ignores rails that each have a
//! subnet of their own.
//!
//! **Codes:** `subnet-prefix`, `pkeys`, `pfc`, `trust`, `ecn`.

use probe_host_sdk::Value;
use serde::{Deserialize, Serialize};

use crate::prelude::*;

pub const CHECK: Check = Check::new(
    "fabric-settings",
    "the same subnet, partitions and flow control on identical rails",
    judge,
);

const MANAGER: &str =
    "check the subnet manager's configuration, and which switch the rail is cabled to";
const QOS: &str = "run the node's QoS configuration again";

/// A profile's `[fabric]`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Stated {
    subnet_prefix: Option<String>,
    pkeys: Option<BTreeSet<u16>>,
    pfc: Option<BTreeSet<u8>>,
    trust: Option<String>,
    ecn: Option<BTreeSet<u8>>,
}

impl Stated {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn or(self, earlier: Self) -> Self {
        Self {
            subnet_prefix: self.subnet_prefix.or(earlier.subnet_prefix),
            pkeys: self.pkeys.or(earlier.pkeys),
            pfc: self.pfc.or(earlier.pfc),
            trust: self.trust.or(earlier.trust),
            ecn: self.ecn.or(earlier.ecn),
        }
    }

    /// Each setting's code, its key, its advice, and what is stated of it.
    fn settings(&self) -> [(&'static str, &'static str, &'static str, Option<String>); 5] {
        let numbers = |it: &Option<BTreeSet<u8>>| it.as_ref().map(listed);
        let pkeys =
            self.pkeys.as_ref().map(|all| listed(all.iter().map(|it| format!("{it:#06x}"))));
        [
            (
                "subnet-prefix",
                rdma_port_subnet::PREFIX.name,
                MANAGER,
                self.subnet_prefix.as_deref().map(as_a_prefix),
            ),
            ("pkeys", rdma_port_subnet::PKEYS.name, MANAGER, pkeys),
            ("pfc", netdev_qos::PFC.name, QOS, numbers(&self.pfc)),
            (
                "trust",
                netdev_qos::TRUST.name,
                QOS,
                self.trust.as_ref().map(|it| it.trim().to_lowercase()),
            ),
            ("ecn", netdev_qos::ECN.name, QOS, numbers(&self.ecn)),
        ]
    }
}

/// From `fe80::`, or from OpenSM's `0xfe80000000000000`.
fn as_a_prefix(typed: &str) -> String {
    let typed = typed.trim().to_lowercase();
    let as_an_address =
        typed.parse::<std::net::Ipv6Addr>().ok().map(|it| (it.to_bits() >> 64) as u64);
    let number = as_an_address
        .or_else(|| u64::from_str_radix(&typed.trim_start_matches("0x").replace(':', ""), 16).ok());
    number.map_or(typed, |it| {
        [48, 32, 16, 0].map(|shift| format!("{:04x}", it >> shift & 0xffff)).join(":")
    })
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items
        .into_iter()
        .map(|it| it.to_string())
        .reduce(|all, it| format!("{all}, {it}"))
        .unwrap_or("none".into())
}

fn words(object: Option<&Object>, key: &str) -> Option<String> {
    match object?.value(key)? {
        Value::Text(text) => Some(text.clone()),
        Value::Texts(all) => Some(listed(all)),
        Value::Numbers(all) => Some(listed(all)),
        _ => None,
    }
}

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(
        "no three active rails are identical and tell their settings, and no profile gives any",
    );
    let mut rails = node.rails();
    rails.retain(|it| it.port.is_active());
    let (roce, infiniband): (Vec<_>, Vec<_>) = rails.iter().partition(|it| it.port.is_ethernet());
    // A bond has no settings of its own.
    let interface = |rail: &Rail| {
        rail.nic
            .netdevs
            .iter()
            .position(|it| rail.port.netdev.is_some_and(|own| own.id == it.id))
            .unwrap_or_default()
    };
    let interfaces = roce.iter().filter_map(|it| it.nic.netdevs.get(interface(it)).copied());
    let qos = Children::from(verdict.take_later(netdev_qos::KIND.children_of(interfaces)));
    let subnets = rdma_port_subnet::KIND.children_of(infiniband.iter().map(|it| it.port.rdma));
    let subnets = Children::from(verdict.take_later(subnets));
    let object_of = |rail: &Rail| match rail.port.is_ethernet() {
        true => qos.one_of(rail.nic.netdevs.get(interface(rail)).copied()),
        false => subnets.one_of(Some(rail.port.rdma)),
    };
    for (code, key, advice, stated) in node.profile.fabric.settings() {
        for rail in rails.iter().filter(|it| {
            object_of(it).is_some_and(|it| it.attributes.iter().any(|it| it.key == key))
        }) {
            let (object, stated) =
                (object_of(rail), stated.as_ref().filter(|_| rail.nic.is_fabric()));
            let all = Vec::from_iter(like(&rails, rail).filter_map(|it| words(object_of(it), key)));
            let usual =
                usual(&Vec::from_iter(&all)).filter(|it| it.1 && all.len() > 2).map(|it| it.0);
            match (words(object, key), stated.or(usual)) {
                (Some(own), Some(expected)) if own != *expected => verdict
                    .problem(code, fail_if(stated.is_some()), &rail.name)
                    .saw(format!("{code} {own}"), format!("{code} {expected}"))
                    .advise(advice),
                (Some(own), Some(_)) => verdict.ok(&rail.name, format!("{code} {own}")),
                (None, _) if stated.is_some() => {
                    verdict.lacks(&rail.name, object, Key::<()>::new(key))
                }
                _ => _ = verdict.could_read(&rail.name, object, &[key]),
            }
        }
    }
}

#[test]
fn a_prefix_is_the_same_however_it_is_typed() {
    for typed in ["fe80::", "0xFE80000000000000", "fe80:0000:0000:0000"] {
        assert_eq!(as_a_prefix(typed), "fe80:0000:0000:0000");
    }
}
