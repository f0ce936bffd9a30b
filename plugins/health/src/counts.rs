//! The devices that a profile counts. These include the ignored ones, so that ignoring one leaves a profile true.

use std::collections::BTreeSet;

use probe_host_sdk::nics::{self, Nic};

use crate::{first_release, profile::Profile};

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub nics: usize,
    pub active_ports: usize,
    /// The NICs whose RDMA device may be in a container's namespace.
    out_of_sight: usize,
}

/// What a profile states, beside what is there.
#[derive(Clone, Copy)]
pub struct Count {
    pub found: usize,
    pub expected: usize,
    /// So many more may be there.
    pub out_of_sight: usize,
}

impl Count {
    pub fn is_short(self) -> bool {
        self.found + self.out_of_sight < self.expected
    }
}

pub struct Counts {
    pub gpus: usize,
    pub fabric: Tally,
    /// The NICs that are judged, and are not of the compute fabric.
    pub other: Tally,
    fabric_cards: usize,
    /// As release 1.0 counted: nearly every RDMA NIC, and every port of its first RDMA device.
    first_release: Tally,
    /// Whether the profile lists a board of the other NICs, as one that release 1.0 wrote does.
    has_other_boards: bool,
}

impl Counts {
    /// `were_fabric` has, for each NIC, whether release 1.0 took it for a fabric NIC.
    pub fn of(
        gpus: usize,
        nics: &[Nic],
        were_fabric: &[bool],
        facts: &nics::Facts,
        profile: &Profile,
    ) -> Self {
        let tally = |nics: &[&Nic], active_ports: &dyn Fn(&Nic) -> usize| Tally {
            nics: nics.len(),
            active_ports: nics.iter().map(|nic| active_ports(nic)).sum(),
            out_of_sight: nics
                .iter()
                .filter(|it| facts.may_be_elsewhere() && it.rdma.is_none())
                .count(),
        };
        let active_cables = |nic: &Nic| nic.ports.iter().filter(|port| port.is_active()).count();
        let fabric = Vec::from_iter(nics.iter().filter(|nic| nic.is_fabric));
        let former = Vec::from_iter(nics.iter().zip(were_fabric).filter(|it| *it.1).map(|it| it.0));
        let other = Vec::from_iter(former.iter().copied().filter(|nic| !nic.is_fabric));
        let cards =
            fabric.iter().map(|nic| nic.address.map(|it| it.first_function()).ok_or(nic.name()));
        let is_listed = |nic: &&Nic| {
            profile.has_board(&nic.board()) && (fabric.iter().all(|it| it.board() != nic.board()))
        };
        Self {
            gpus,
            fabric: tally(&fabric, &active_cables),
            other: tally(&other, &active_cables),
            fabric_cards: BTreeSet::from_iter(cards).len(),
            first_release: tally(&former, &|nic| first_release::active_ports(nic, facts)),
            has_other_boards: other.iter().any(is_listed),
        }
    }

    pub fn fabric_nics(&self, profile: &Profile) -> Option<Count> {
        let expected = profile.fabric_nics?;
        let found =
            if self.counts_other_nics(profile) { self.first_release } else { self.fabric }.nics;
        Some(Count { found, expected, out_of_sight: 0 })
    }

    pub fn active_ports(&self, profile: &Profile) -> Option<Count> {
        let expected = profile.active_ports?;
        let is_of_first_release = profile.other_active_ports.is_none()
            && expected != self.fabric.active_ports
            && (self.counts_other_nics(profile)
                || self.has_other_boards
                || expected > self.fabric_cards && expected >= self.first_release.active_ports);
        let tally = if is_of_first_release { self.first_release } else { self.fabric };
        Some(Count { found: tally.active_ports, expected, out_of_sight: tally.out_of_sight })
    }

    pub fn other_nics(&self, profile: &Profile) -> Option<Count> {
        Some(Count { found: self.other.nics, expected: profile.other_nics?, out_of_sight: 0 })
    }

    pub fn other_active_ports(&self, profile: &Profile) -> Option<Count> {
        let Tally { active_ports: found, out_of_sight, .. } = self.other;
        Some(Count { found, expected: profile.other_active_ports?, out_of_sight })
    }

    /// Whether a port that is down is one too few, or a spare. `None` if the profile does not say.
    pub fn lacks_ports(&self, nic: &Nic, profile: &Profile) -> Option<bool> {
        let own = (!nic.is_fabric).then(|| self.other_active_ports(profile)).flatten();
        let count = own.or(self.active_ports(profile))?;
        let is_counted = nic.is_fabric || own.is_some() || count.found != self.fabric.active_ports;
        Some(is_counted && count.is_short())
    }

    /// Whether `fabric-nics` is meant as release 1.0 counted. That must not let a frontend NIC stand in for a lost rail.
    fn counts_other_nics(&self, profile: &Profile) -> bool {
        let Some(expected) = profile.fabric_nics else { return false };
        let fits = |count| self.gpus > 0 && nics::fits(count, self.gpus);
        let seems_a_lost_rail = fits(expected) && !fits(self.fabric.nics);
        profile.other_nics.is_none()
            && expected != self.fabric.nics
            && (self.has_other_boards
                || expected >= self.first_release.nics && !seems_a_lost_rail
                || expected == self.first_release.nics && profile.seems_written())
    }
}
