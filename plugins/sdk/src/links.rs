//! The PCI Express links between a device and its root port.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use crate::{
    Children, Fault, Object, Reason,
    catalogue::system::{
        pci_config::{self, port_type::*},
        pci_link,
    },
    class::{ids_of, is_bridge},
    join::{PciAddress, PciTree},
    output::Status,
};

/// In GT/s. An idle GPU falls to the first or the second generation, and no real one stops at the first.
const FIRST_GENERATION: f64 = 2.5;
const SECOND_GENERATION: f64 = 5.0;

/// The speed of a PCIe generation, in GT/s.
pub fn speed_of_generation(generation: u64) -> Option<f64> {
    let speeds = [FIRST_GENERATION, SECOND_GENERATION, 8.0, 16.0, 32.0, 64.0, 128.0];
    speeds.get(usize::try_from(generation).ok()?.checked_sub(1)?).copied()
}

/// How fast a link is, as far as that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Rate {
    /// In GT/s.
    pub speed: Option<f64>,
    /// In lanes.
    pub width: Option<u64>,
}

/// The link between a port and the device or switch below it.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// `None` for a device on a root bus, as in many virtual machines.
    pub upper: Option<PciAddress>,
    /// The first function at its lower end.
    pub lower: PciAddress,
    /// What it runs at.
    pub current: Rate,
    /// The most that its upper end can do.
    pub upper_max: Rate,
    /// The most that its lower end can do.
    pub lower_max: Rate,
    /// Why it is not held to those maxima.
    #[serde(skip)]
    pub excuse: Option<Excuse>,
}

/// Why a link that looks slow is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Excuse {
    /// Its GPU is idle, and has lowered it.
    Idle,
    /// There is no such link: the device is virtual, or is joined to the CPU in another way.
    Placeholder,
}

/// What has been read of some devices, and of the bridges above them.
pub struct Links<'a> {
    tree: &'a PciTree<'a>,
    ends: Children,
    configs: Children,
}

impl<'a> Links<'a> {
    /// Reads nothing of any other device, since a read can wake one.
    pub fn ask(
        tree: &'a PciTree<'a>,
        devices: impl IntoIterator<Item = PciAddress>,
        fault: &mut Option<Fault>,
    ) -> Self {
        let paths = devices.into_iter().flat_map(|device| tree.path_from(device));
        let functions = BTreeMap::from_iter(paths).into_values();
        let functions = Vec::from_iter(functions);
        let bridges = functions.iter().copied().filter(|function| is_bridge(function));
        Self {
            tree,
            ends: pci_link::KIND.children_of(functions.iter().copied()).keeping_fault(fault).into(),
            configs: pci_config::KIND.children_of(bridges).keeping_fault(fault).into(),
        }
    }

    /// The `pci-link` of a function that was asked about.
    pub fn end(&self, function: PciAddress) -> Option<&Object> {
        self.ends.one_of(self.tree.get(function))
    }

    /// The `pci-config` of each bridge above those.
    pub fn configs(&self) -> impl Iterator<Item = &Object> {
        self.configs.iter()
    }

    /// Nearest first. The ports of one switch have no link between them.
    pub fn above(&self, device: PciAddress) -> Vec<Link> {
        let mut path = Vec::from_iter(self.tree.path_from(device));
        path.reverse();
        let (card, mut links, mut port) = (self.tree.card_end(device), Vec::new(), None);
        for (address, function) in path {
            let is_lower_end = port.is_some() || address == card && links.is_empty();
            if is_lower_end {
                links.push(self.link(port, (address, function)));
            }
            let port_type =
                self.configs.one_of(Some(function)).and_then(|it| it.get(pci_config::PORT_TYPE));
            // Only root can read a port's type. Below a root port, the two sides of switches take turns.
            let faces_down = port_type.map_or(!is_lower_end, |port_type| {
                matches!(port_type.name.as_deref(), Some(ROOT_PORT | DOWNSTREAM_PORT))
            });
            port = (faces_down && is_bridge(function)).then_some((address, function));
        }
        links.reverse();
        if let Some(slot) = links.iter_mut().find(|link| link.lower == card.first_function()) {
            slot.excuse = self.excuse(device, slot);
        }
        links
    }

    /// The same without those inside the device's card. The first is its slot's.
    pub fn outside(&self, device: PciAddress) -> Vec<Link> {
        let card = self.tree.card_end(device);
        let is_inner = |link: &Link| {
            link.upper.is_some_and(|port| self.tree.path_from(port).any(|(it, _)| it == card))
        };
        self.above(device).into_iter().filter(|link| !is_inner(link)).collect()
    }

    fn excuse(&self, device: PciAddress, slot: &Link) -> Option<Excuse> {
        let function = self.tree.get(device)?;
        let (end, ids) = (self.ends.one_of(Some(function))?, ids_of(function));
        let is_gpu = ids.is_gpu() || ids.is_other_accelerator();
        let has_no_link = slot.lower_max == Rate::default()
            && end.absence(pci_link::MAX_WIDTH).is_some_and(|it| {
                it.reason == Reason::Unknown || slot.upper.is_none() && !it.is_trouble()
            });
        if has_no_link || is_gpu && slot.lower_max.speed == Some(FIRST_GENERATION) {
            return Some(Excuse::Placeholder);
        }
        let chosen = match end.absence(pci_link::POWER_SAVING_SPEED) {
            Some(absence) if absence.reason == Reason::Unknown => return None,
            _ => Rate {
                speed: end.get(pci_link::POWER_SAVING_SPEED),
                width: end.get(pci_link::POWER_SAVING_WIDTH),
            },
        };
        let (now, expected) = (slot.current, slot.expected());
        let is_idle = match chosen.speed {
            Some(_) => !now.is_below(chosen.or_less(expected)),
            None => {
                now.speed.is_some_and(|speed| speed <= SECOND_GENERATION)
                    && now.width.is_some()
                    && !now.is_below(Rate { speed: None, ..expected })
            }
        };
        (is_gpu && is_idle && now.is_below(expected)).then_some(Excuse::Idle)
    }

    fn link(&self, upper: Option<(PciAddress, &Object)>, lower: (PciAddress, &Object)) -> Link {
        let rate = |function: Option<&Object>, speed, width| {
            let end = self.ends.one_of(function);
            Rate {
                speed: end.and_then(|it| it.get(speed)),
                width: end.and_then(|it| it.get(width)),
            }
        };
        let ends = [upper.map(|(_, function)| function), Some(lower.1)];
        let [upper_now, lower_now] = ends.map(|it| rate(it, pci_link::SPEED, pci_link::WIDTH));
        let [upper_max, lower_max] =
            ends.map(|it| rate(it, pci_link::MAX_SPEED, pci_link::MAX_WIDTH));
        Link {
            upper: upper.map(|(address, _)| address),
            lower: lower.0.first_function(),
            current: upper_now.or_less(lower_now),
            upper_max,
            lower_max,
            excuse: None,
        }
    }
}

impl Link {
    /// The lower of its ends' maxima, so a Gen5 port above a Gen4 card expects Gen4.
    pub fn expected(&self) -> Rate {
        self.upper_max.or_less(self.lower_max)
    }

    /// Lost lanes fail, and a lower speed warns. An idle GPU's link is fine, and a placeholder is skipped.
    pub fn status(&self) -> Status {
        match self.excuse {
            Some(Excuse::Idle) => return Status::Ok,
            Some(Excuse::Placeholder) => return Status::Skip,
            None => {}
        }
        let (now, expected) = (self.current, self.expected());
        // Where one end's maximum is not known, that may be what holds the link back.
        let [upper, lower] = [self.upper_max, self.lower_max];
        let is_narrow = now.width.zip(expected.width).map(|(now, expected)| now < expected);
        let is_slow = now.speed.zip(expected.speed).map(|(now, expected)| now < expected);
        match (is_narrow, is_slow) {
            (Some(true), _) if upper.width.and(lower.width).is_some() => Status::Fail,
            (_, Some(true)) if upper.speed.and(lower.speed).is_some() => Status::Warn,
            (Some(false), Some(false)) => Status::Ok,
            _ => Status::Unknown,
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.upper {
            Some(upper) => write!(f, "link from {upper} to {}", self.lower),
            None => write!(f, "link to {}", self.lower),
        }
    }
}

impl Rate {
    /// The lower of what is known of the two.
    pub fn or_less(self, other: Self) -> Self {
        Self {
            speed: self.speed.into_iter().chain(other.speed).reduce(f64::min),
            width: self.width.into_iter().chain(other.width).min(),
        }
    }

    /// What it can carry one way, in Gb/s, less its line code.
    pub fn gigabits(self) -> Option<f64> {
        let (speed, width) = self.speed.zip(self.width)?;
        Some(
            speed
                * width as f64
                * if speed <= SECOND_GENERATION { 8.0 / 10.0 } else { 128.0 / 130.0 },
        )
    }

    /// Whether it is known to be slower or narrower.
    pub fn is_below(self, other: Self) -> bool {
        self.speed.zip(other.speed).is_some_and(|(own, other)| own < other)
            || self.width.zip(other.width).is_some_and(|(own, other)| own < other)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.speed, self.width) {
            (Some(speed), Some(width)) => write!(f, "{speed} GT/s x{width}"),
            (Some(speed), None) => write!(f, "{speed} GT/s"),
            (None, Some(width)) => write!(f, "x{width}"),
            (None, None) => f.write_str(crate::text::UNKNOWN),
        }
    }
}
