//! The nodes' ports, and the rail that each is on.

use probe_host_sdk::{
    Failure,
    actions::{self, Readiness},
    catalogue::system::{netdev, pci_function, rdma_device},
    join::{PciAddress, PciTree},
    nics::{self, Nic},
    options, repeats, uplinks,
};
use serde::{Deserialize, Serialize};

/// In Gb/s. One TCP stream is bound by its CPU, and any server's reaches this.
const TCP_RATE: f64 = 10.0;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Port {
    #[serde(skip)]
    pub node: usize,
    pub name: String,
    pub address: Option<String>,
    pub provider: String,
    /// In Gb/s. A virtual interface has none.
    pub link_rate: Option<f64>,
    pub switch: Option<String>,
    pub state: Readiness,
    pub remark: Option<String>,
}

impl Port {
    /// In bytes a second.
    pub fn most(&self) -> Option<f64> {
        self.link_rate
            .map(|it| if self.provider == "tcp" { it.min(TCP_RATE) } else { it } * 1e9 / 8.0)
    }
}

/// Those that the user has named, or else the fabric NICs.
pub fn own(ignored: &[String]) -> Result<Vec<Port>, Failure> {
    let mut fault = None;
    let (functions, network) =
        (pci_function::KIND.all().keeping_fault(&mut fault), nics::Facts::ask(&mut fault));
    let tree = PciTree::new(&functions);
    let mut nics = network.nics(&tree);
    site_profile::read_purposes()?.overrule(&mut nics);
    let mut names = Vec::from_iter(
        options::texts("interface")
            .iter()
            .flat_map(|it| it.split(','))
            .map(|it| it.trim().to_owned()),
    );
    if names.is_empty() {
        fault.map_or(Ok(()), Err)?;
        let name = |it: &Nic| {
            it.job_device().and_then(|it| it.get(rdma_device::NAME)).map_or(it.name(), Into::into)
        };
        names.extend(nics.iter().filter(|it| it.is_fabric()).map(name));
    }
    if let Some((_, twice)) =
        names.iter().enumerate().find(|(place, it)| names[..*place].contains(it))
    {
        return Err(Failure::Usage(format!("--interface names {twice} twice")));
    }
    let uplinks = uplinks::remembered();
    let port = |device: actions::Device| {
        let (address, nic) = (
            device.pci_address.as_deref().and_then(PciAddress::parse),
            nics.iter().find(|it| it.answers_to(&device.name)),
        );
        let speed = |it: &Nic| {
            it.netdevs.iter().find_map(|it| it.get(netdev::SPEED)).map(|it| it as f64 / 1e3)
        };
        let uplink = uplinks
            .iter()
            .find(|it| address.map_or(it.port == device.name, |at| it.is_at(at, device.port)));
        let is_ignored = ignored
            .iter()
            .any(|it| it.trim() == device.name || nic.is_some_and(|nic| nic.answers_to(it)));
        Port {
            node: 0,
            link_rate: nic.filter(|_| address.is_some()).and_then(|it| it.rate().or(speed(it))),
            switch: uplink.map(|it| it.switch().into()),
            state: if is_ignored { Readiness::InUse } else { device.state },
            remark: if is_ignored { Some("the profile ignores it".into()) } else { device.remark },
            name: device.name,
            address: device.pci_address,
            provider: device.model,
        }
    };
    Ok(actions::ports(&names)?.into_iter().map(port).collect())
}

pub struct Cluster {
    pub nodes: Vec<String>,
    pub has_come: Vec<bool>,
    pub ports: Vec<Port>,
    /// Each has the ports that are tested against each other, in the order of their nodes.
    pub rails: Vec<Vec<usize>>,
}

impl Cluster {
    pub fn of(nodes: Vec<String>, notes: Vec<Option<Vec<Port>>>) -> Self {
        let has_come = notes.iter().map(Option::is_some).collect();
        let of_each_count = repeats::group(notes.iter().flatten(), |it| it.len());
        let usual = of_each_count
            .iter()
            .max_by_key(|it| (it.len(), it[0].len()))
            .map_or(&[][..], |it| it[0]);
        let (mut ports, mut rails) = (Vec::new(), Vec::new());
        for (node, own) in notes.iter().enumerate() {
            for (place, port) in own.iter().flatten().enumerate() {
                // On a node that has lost a NIC, the later ones have moved up.
                let is_it = |it: &Port| {
                    if port.address.is_some() {
                        it.address == port.address
                    } else {
                        it.name == port.name
                    }
                };
                let rail = if own.as_ref().map(Vec::len) == Some(usual.len()) {
                    Some(place)
                } else {
                    usual.iter().position(is_it)
                };
                let rail = if nodes.len() == 1 { Some(0) } else { rail };
                rails.extend(
                    rail.filter(|_| port.state == Readiness::Ready)
                        .map(|it| ((it, &port.provider), ports.len())),
                );
                ports.push(Port { node, ..port.clone() });
            }
        }
        let rails = repeats::group(rails, |it| it.0)
            .into_iter()
            .map(|it| it.into_iter().map(|it| it.1).collect())
            .collect();
        Self { nodes, has_come, ports, rails }
    }
}
