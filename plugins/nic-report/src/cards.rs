//! Sorts PCI functions, interfaces and RDMA devices into cards.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Object,
    catalogue::{
        amdsmi::{nic, nic_port, nic_rdma_device, nic_rdma_port},
        system::{netdev, rdma_device, rdma_port},
    },
    class,
    join::{self, PciAddress, PciTree},
};

use crate::{
    facts::Devices,
    view::{View, pair},
};

pub struct Cards<'a> {
    pub cards: Vec<Card<'a>>,
    /// What has no hardware of its own.
    pub software: Function<'a>,
}

#[derive(Default)]
pub struct Card<'a> {
    /// Its place among all the node's cards, whichever of them are shown.
    pub number: usize,
    pub address: Option<PciAddress>,
    /// What stands for the whole card: its bridge, or else its first function.
    pub identity: View<'a>,
    pub is_bridged: bool,
    pub functions: Vec<Function<'a>>,
    pub virtual_functions: Vec<Function<'a>>,
}

#[derive(Default)]
pub struct Function<'a> {
    pub address: Option<PciAddress>,
    pub pci: Option<&'a Object>,
    pub ports: Vec<View<'a>>,
    pub rdma: Vec<Rdma<'a>>,
}

pub struct Rdma<'a> {
    pub device: View<'a>,
    pub ports: Vec<View<'a>>,
}

/// Where a function or a card is. The order is that of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    Pci(PciAddress),
    /// On another bus, or on one that a capture does not tell.
    Named(&'a str),
    Software,
}

impl<'a> Cards<'a> {
    pub fn of(devices: &'a Devices) -> Self {
        let tree = PciTree::new(&devices.functions);
        let mut functions = Functions::seen_by_kernel(devices, &tree);
        let mut cards = BTreeMap::<Place, Card>::new();

        // AMD SMI says which functions make up each of its cards.
        let mut claimed = BTreeMap::new();
        for nic in &devices.smi_nics {
            let places = functions.add_smi_view(devices, nic);
            let card = match (PciAddress::of(nic, nic::PCI_ADDRESS), places.first()) {
                (Some(bridge), _) => Place::Pci(bridge),
                (None, Some(&Place::Pci(port))) => Place::Pci(tree.card(port)),
                _ => Place::Named(&nic.id),
            };
            cards.entry(card).or_default().identity.smi = Some(nic);
            claimed.extend(places.into_iter().map(|place| (place, card)));
        }

        let software = functions.by_place.remove(&Place::Software).unwrap_or_default();
        for (place, mut function) in functions.by_place {
            function.ports.sort_by_key(|port| {
                (!port.kernel.is_none_or(join::is_own_port), port.kernel(netdev::PORT_INDEX))
            });
            if let Place::Pci(address) = place {
                (function.address, function.pci) = (Some(address), tree.get(address));
            }
            let physical = function.address.and_then(|address| tree.physical_function(address));
            let owner = physical.map_or(place, Place::Pci);
            let card = claimed.get(&owner).copied().unwrap_or(match owner {
                Place::Pci(address) => Place::Pci(tree.card(address)),
                elsewhere => elsewhere,
            });
            let card = cards.entry(card).or_default();
            if physical.is_some() { &mut card.virtual_functions } else { &mut card.functions }
                .push(function);
        }

        let finish = |(number, (place, mut card)): (usize, (Place, Card<'a>))| {
            if let Place::Pci(address) = place {
                let first = card.functions.first().and_then(|function| function.address);
                card.is_bridged = first.is_some_and(|first| first.first_function() != address);
                card.address = first.filter(|_| !card.is_bridged).or(Some(address));
                card.identity.kernel = card.address.and_then(|address| tree.get(address));
            }
            Card { number, ..card }
        };
        Self { cards: cards.into_iter().enumerate().map(finish).collect(), software }
    }

    /// Keeps what the user asked for, and gives the names that match nothing.
    pub fn select<'n>(&mut self, names: &'n [String], all: bool) -> Vec<&'n str> {
        let matches = |name: &str| {
            self.software.answers_to(name) || self.cards.iter().any(|card| card.answers_to(name))
        };
        let unmatched = names.iter().map(String::as_str).filter(|name| !matches(name)).collect();

        let is_chosen = |own: Option<&str>| {
            if names.is_empty() { all } else { names.iter().any(|name| is_named(own, name)) }
        };
        self.software.ports.retain(|port| is_chosen(netdev_name(*port)));
        self.software.rdma.retain(|rdma| is_chosen(rdma.name()));
        self.cards
            .retain(|card| names.is_empty() || names.iter().any(|name| card.answers_to(name)));
        unmatched
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function<'a>> {
        self.cards.iter().flat_map(Card::all_functions).chain([&self.software])
    }
}

impl<'a> Card<'a> {
    /// The function that is asked about the whole card.
    pub fn main_function(&self) -> Option<&'a Object> {
        self.functions.first()?.pci
    }

    fn all_functions(&self) -> impl Iterator<Item = &Function<'a>> {
        self.functions.iter().chain(&self.virtual_functions)
    }

    fn answers_to(&self, name: &str) -> bool {
        is_at(self.address, name) || self.all_functions().any(|function| function.answers_to(name))
    }
}

impl<'a> Function<'a> {
    pub fn netdevs(&self) -> impl Iterator<Item = &'a Object> {
        self.ports.iter().filter_map(|port| port.kernel)
    }

    fn answers_to(&self, name: &str) -> bool {
        is_at(self.address, name)
            || self.ports.iter().any(|port| is_named(netdev_name(*port), name))
            || self.rdma.iter().any(|rdma| is_named(rdma.name(), name))
    }
}

impl<'a> Rdma<'a> {
    pub fn name(&self) -> Option<&'a str> {
        self.device.either(rdma_device::NAME, nic_rdma_device::NAME)
    }
}

pub fn netdev_name<'a>(port: View<'a>) -> Option<&'a str> {
    port.either(netdev::NAME, nic_port::NETDEV)
}

fn is_named(own: Option<&str>, name: &str) -> bool {
    own.is_some_and(|own| own.eq_ignore_ascii_case(name))
}

fn is_at(address: Option<PciAddress>, name: &str) -> bool {
    address.is_some() && address == PciAddress::parse(name)
}

#[derive(Default)]
struct Functions<'a> {
    by_place: BTreeMap<Place<'a>, Function<'a>>,
    netdev_places: BTreeMap<&'a str, Place<'a>>,
    rdma_places: BTreeMap<&'a str, Place<'a>>,
}

impl<'a> Functions<'a> {
    fn seen_by_kernel(devices: &'a Devices, tree: &PciTree) -> Self {
        let mut functions = Self::default();
        // A card with no driver has no interface, and is the one most worth seeing.
        for (address, _) in tree.iter().filter(|(_, function)| class::is_network(function)) {
            functions.at(Place::Pci(address));
        }
        for interface in &devices.netdevs {
            let place = match PciAddress::of(interface, netdev::PCI_ADDRESS) {
                Some(address) => Place::Pci(address),
                None if interface.get(netdev::IS_VIRTUAL) == Some(true) => Place::Software,
                None => Place::Named(interface.get(netdev::HARDWARE).unwrap_or(&interface.id)),
            };
            functions.netdev_places.extend(interface.get(netdev::NAME).map(|name| (name, place)));
            functions.at(place).ports.push(View { kernel: Some(interface), smi: None });
        }
        for device in &devices.rdma_devices {
            let name = device.get(rdma_device::NAME).unwrap_or(&device.id);
            let on_netdev =
                || functions.netdev_places.get(device.get(rdma_device::PARENT_NETDEV)?).copied();
            let place =
                PciAddress::of(device, rdma_device::PCI_ADDRESS).map(Place::Pci).or_else(on_netdev);
            let place = place.unwrap_or(Place::Named(name));
            let view = |object| View { kernel: Some(object), smi: None };
            let ports = devices.rdma_ports.of(device).iter().map(view).collect();
            functions.rdma_places.insert(name, place);
            functions.at(place).rdma.push(Rdma { device: view(device), ports });
        }
        functions
    }

    /// Lays one of AMD SMI's cards beside the kernel's view, and gives the places of its functions.
    fn add_smi_view(&mut self, devices: &'a Devices, nic: &'a Object) -> Vec<Place<'a>> {
        let mut places = Vec::new();
        for port in devices.smi_ports.of(nic) {
            let name = port.get(nic_port::NETDEV);
            let place = PciAddress::of(port, nic_port::PCI_ADDRESS)
                .map_or(Place::Named(&nic.id), Place::Pci);
            let place = name.map_or(place, |name| *self.netdev_places.entry(name).or_insert(place));
            pair(&mut self.at(place).ports, port, |view| view.kernel(netdev::NAME) == name);
            places.push(place);
        }
        for device in devices.smi_rdma_devices.of(nic) {
            let (name, ports) =
                (device.get(nic_rdma_device::NAME), devices.smi_rdma_ports.of(device));
            let by_name = || self.rdma_places.get(name?);
            let by_netdev = || self.netdev_places.get(ports.first()?.get(nic_rdma_port::NETDEV)?);
            let place =
                *by_name().or_else(by_netdev).or(places.first()).unwrap_or(&Place::Named(&nic.id));
            places.push(place);

            let known = &mut self.at(place).rdma;
            let index = known.iter().position(|rdma| rdma.name() == name).unwrap_or_else(|| {
                known.push(Rdma { device: View::default(), ports: Vec::new() });
                known.len() - 1
            });
            known[index].device.smi = Some(device);
            for port in ports {
                let number = port.get(nic_rdma_port::NUMBER);
                pair(&mut known[index].ports, port, |view| {
                    view.kernel(rdma_port::NUMBER) == number
                });
            }
        }
        places
    }

    fn at(&mut self, place: Place<'a>) -> &mut Function<'a> {
        self.by_place.entry(place).or_default()
    }
}
