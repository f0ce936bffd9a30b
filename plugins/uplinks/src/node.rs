//! One node's ports, each with what is at its other end.

use probe_host_sdk::{
    Cause, Failure, Object,
    catalogue::{system::*, uplinks::uplink},
    class,
    join::{self, PciAddress, PciTree},
    nics,
    uplinks::{self, Uplink},
};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Node {
    pub ports: Vec<Port>,
    /// Why `ports` may lack some.
    pub gap: Option<String>,
    /// Each NIC's address and ids. Like nodes have the same.
    pub nics: Vec<String>,
    pub nvlink_domains: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Port {
    pub port: String,
    pub pci_address: Option<String>,
    pub port_number: u64,
    /// What else a plan may call it.
    pub other_names: Vec<String>,
    pub guid: Option<String>,
    pub is_fabric: bool,
    pub is_infiniband: bool,
    pub has_link: bool,
    #[serde(flatten)]
    pub end: Option<End>,
    /// Why there is no `end`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silence: Option<String>,
    /// Whether that is our own trouble, such as not being root.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unread: bool,
    /// Where the ledger has last seen a silent port's cable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<Uplink>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct End {
    pub switch_id: String,
    pub switch_name: Option<String>,
    pub switch_description: Option<String>,
    pub switch_port: String,
    pub switch_port_description: Option<String>,
    pub symbol_errors: Option<u64>,
    pub link_recoveries: Option<u64>,
    pub link_downs: Option<u64>,
    pub receive_errors: Option<u64>,
    pub transmit_discards: Option<u64>,
    pub unusual_errors: Option<String>,
}

impl Node {
    pub fn read() -> Result<Self, Failure> {
        let (purposes, mut fault) = (site_profile::read_purposes()?, None);
        let functions = pci_function::KIND.all().keeping_fault(&mut fault);
        let (tree, network) = (PciTree::new(&functions), nics::Facts::ask(&mut fault));
        let mut nics = network.nics(&tree);
        purposes.overrule(&mut nics);
        let all = uplink::KIND.all().keeping_fault(&mut fault);
        let is_silent = |it: &Object| it.get(uplink::SWITCH_ID).is_none();
        let remembered = if all.iter().any(is_silent) { uplinks::remembered() } else { Vec::new() };

        let port = |own: &Object| {
            let (address, port_number) =
                (PciAddress::of(own, uplink::PCI_ADDRESS), own.get(uplink::PORT_NUMBER)?);
            let nic = nics.iter().find(|it| address.is_some() && it.address == address);
            let name = own.get(uplink::PORT)?;
            let device = network
                .devices
                .iter()
                .find(|it| it.get(rdma_device::NAME) == name.split('/').next());
            let device = device.or(nic.and_then(|it| it.rdma));
            let interface = nic.and_then(|it| {
                it.netdevs
                    .iter()
                    .find(|it| it.get(netdev::PORT_INDEX).unwrap_or(0) + 1 == port_number)
            });
            // As in `n1 HCA-2`.
            let described = device
                .and_then(|it| Some(it.get(rdma_device::NODE_DESCRIPTION)?.split_once(' ')?.1));
            let names = [
                device.and_then(|it| it.get(rdma_device::NAME)),
                interface.and_then(|it| it.get(netdev::NAME)),
                described,
            ];
            let absence = own.absence(uplink::SWITCH_ID);
            let last_seen = remembered
                .iter()
                .find(|it| address.is_some_and(|at| it.is_at(at, Some(port_number))));
            Some(Port {
                port: name.into(),
                pci_address: address.map(|it| it.to_string()),
                port_number,
                other_names: names.into_iter().flatten().map(Into::into).collect(),
                guid: device
                    .and_then(|it| it.get(rdma_device::NODE_GUID))
                    .map(|it| it.replace(':', "")),
                is_fabric: nic.is_some_and(|it| it.is_fabric()),
                is_infiniband: own.get(uplink::PROTOCOL) == Some(uplink::protocol::INFINIBAND),
                has_link: own.get(uplink::HAS_LINK) != Some(false),
                end: End::of(own, &all),
                silence: absence.map(|it| it.detail.clone()),
                is_unread: absence.is_some_and(|it| it.is_trouble()),
                last_seen: last_seen.filter(|_| absence.is_some()).cloned(),
            })
        };
        let is_a_nic = |it: &(PciAddress, &Object)| {
            class::is_network(it.1) && tree.physical_function(it.0).is_none()
        };
        let gap = fault.map(|it| match it.cause {
            Cause::NotCaptured => {
                "its snapshot has no uplinks; take one with `capture --uplinks`".into()
            }
            _ => it.message,
        });
        Ok(Self {
            ports: all.iter().filter_map(port).collect(),
            gap,
            nics: tree
                .iter()
                .filter(is_a_nic)
                .filter_map(|(at, it)| Some(format!("{at} {}", join::ids(it)?)))
                .collect(),
            nvlink_domains: uplinks::nvlink_domains(&functions),
        })
    }

    /// Those of the fabric that have been heard. On a node with no fabric, all that have.
    pub fn rails(&self) -> impl Iterator<Item = (&Port, &End)> {
        let has_fabric = self.ports.iter().any(|it| it.is_fabric);
        self.ports
            .iter()
            .filter(move |it| it.is_fabric || !has_fabric)
            .filter_map(|it| Some((it, it.end.as_ref()?)))
    }
}

impl Port {
    /// The same on like nodes, whatever they call it.
    pub fn position(&self) -> (&str, u64) {
        (self.pci_address.as_ref().unwrap_or(&self.port), self.port_number)
    }
}

impl End {
    fn of(own: &Object, all: &[Object]) -> Option<Self> {
        let text = |key| own.get(key).map(String::from);
        Some(Self {
            switch_id: text(uplink::SWITCH_ID)?,
            switch_name: text(uplink::SWITCH_NAME),
            switch_description: text(uplink::SWITCH_DESCRIPTION),
            switch_port: text(uplink::SWITCH_PORT)?,
            switch_port_description: text(uplink::SWITCH_PORT_DESCRIPTION),
            symbol_errors: own.get(uplink::SYMBOL_ERRORS),
            link_recoveries: own.get(uplink::LINK_RECOVERIES),
            link_downs: own.get(uplink::LINK_DOWNS),
            receive_errors: own.get(uplink::RECEIVE_ERRORS),
            transmit_discards: own.get(uplink::TRANSMIT_DISCARDS),
            unusual_errors: uplinks::unusual_errors(own, all),
        })
    }

    pub fn switch(&self) -> &str {
        self.switch_name.as_ref().unwrap_or(&self.switch_id)
    }

    pub fn place(&self) -> String {
        format!("{} port {}", self.switch(), self.switch_port)
    }
}
