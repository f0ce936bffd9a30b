//! The devices that a profile counts. These include the ignored ones, so that ignoring one leaves a profile true.

use crate::{exclusions::Card, node::Basics, prelude::*};

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub nics: usize,
    pub active_ports: usize,
    /// The NICs whose RDMA device may be in a container's namespace.
    out_of_sight: usize,
}

/// What a profile or a baseline expects, beside what is there.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub found: usize,
    pub expected: usize,
    /// So many more may be in other namespaces.
    pub out_of_sight: usize,
    /// And so many more behind `--exclude`.
    pub excluded: usize,
    /// Whether a profile with no version seems to count the other NICs too.
    pub takes_in_others: bool,
}

impl Count {
    /// How many are missing, even if all that may be hidden are there.
    pub fn shortfall(self) -> usize {
        self.expected.saturating_sub(self.found + self.out_of_sight).saturating_sub(self.excluded)
    }
}

pub struct Counts {
    pub gpus: usize,
    pub accelerators: usize,
    /// Those that are NVMe.
    pub drives: usize,
    pub fabric: Tally,
    /// The NICs that are judged, and are not of the compute fabric.
    pub other: Tally,
    /// Both together, as a profile with no version may count them.
    major: Tally,
    /// The rails and the other NICs that the profile counts as one, if release 1.0 wrote it.
    migrated: Option<Tally>,
    excluded_gpus: usize,
    excluded: Tally,
}

impl Counts {
    /// `are_major` has, for each NIC, whether it is judged even if it is no rail.
    pub fn of(
        gpus: usize,
        nics: &[Nic],
        are_major: &[bool],
        facts: &Basics,
        profile: &Profile,
    ) -> Self {
        let may_be_elsewhere = |nic: &&&Nic| facts.network.may_be_elsewhere() && nic.rdma.is_none();
        let tally = |nics: &[&Nic], active_ports: &dyn Fn(&Nic) -> usize| Tally {
            nics: nics.len(),
            active_ports: nics.iter().map(|nic| active_ports(nic)).sum(),
            out_of_sight: nics.iter().filter(may_be_elsewhere).count(),
        };
        let active_cables = |nic: &Nic| nic.ports.iter().filter(|port| port.is_active()).count();
        // A profile that release 1.0 wrote counts every port of a NIC's first RDMA device.
        let all_active = |nic: &Nic| {
            let ports = nic.rdma_devices.iter().take(1).flat_map(|it| facts.network.ports.of(it));
            ports
                .filter_map(|it| it.state(rdma_port::STATE))
                .filter(|it| nics::is_active(it))
                .count()
        };
        let fabric = Vec::from_iter(nics.iter().filter(|nic| nic.is_fabric()));
        let major = Vec::from_iter(nics.iter().zip(are_major).filter(|it| *it.1).map(|it| it.0));
        let other = Vec::from_iter(major.iter().copied().filter(|nic| !nic.is_fabric()));

        let is_listed = |nic: &&Nic| profile.lists_without_version(&nic.board());
        let listed = Vec::from_iter(other.iter().copied().filter(is_listed));
        let is_no_rails_board = |nic: &&Nic| fabric.iter().all(|it| it.board() != nic.board());
        let together = tally(&[&fabric[..], &listed].concat(), &all_active);
        let is_migrated = listed.iter().any(is_no_rails_board)
            && profile
                .fabric_nics
                .is_none_or(|stated| counts_all(stated, together.nics, fabric.len(), gpus));

        let excluded_nics = facts.exclusions.most(Card::Nic);
        let most_ports = nics.iter().map(|nic| nic.ports.len()).fold(1, usize::max);
        Self {
            gpus,
            accelerators: 0,
            drives: 0,
            fabric: tally(&fabric, &active_cables),
            other: tally(&other, &active_cables),
            major: tally(&major, &all_active),
            migrated: is_migrated.then_some(together),
            excluded_gpus: facts.exclusions.most(Card::Gpu),
            excluded: Tally {
                nics: excluded_nics,
                active_ports: excluded_nics.saturating_mul(most_ports),
                out_of_sight: 0,
            },
        }
    }

    pub fn with_others(self, accelerators: usize, tree: &PciTree) -> Self {
        let drives = tree.iter().filter(|&(address, it)| {
            class::is_drive(it) && tree.physical_function(address).is_none()
        });
        Self { accelerators, drives: drives.count(), ..self }
    }

    pub fn gpus(&self, profile: &Profile) -> Option<Count> {
        Some(self.cards(self.gpus, profile.gpus?))
    }

    pub fn accelerators(&self, profile: &Profile) -> Option<Count> {
        Some(self.cards(self.accelerators, profile.accelerators?))
    }

    pub fn drives(&self, profile: &Profile) -> Option<Count> {
        Some(self.cards(self.drives, profile.drives?))
    }

    /// `--exclude` tells only NICs from other cards.
    fn cards(&self, found: usize, expected: usize) -> Count {
        Count { found, expected, excluded: self.excluded_gpus, ..Count::default() }
    }

    pub fn fabric_nics(&self, profile: &Profile) -> Option<Count> {
        let count = self.nics(self.migrated.unwrap_or(self.fabric), profile.fabric_nics?);
        let takes_in_others = !profile.has_version() && count.expected == self.major.nics;
        Some(Count { takes_in_others, ..count })
    }

    pub fn active_ports(&self, profile: &Profile) -> Option<Count> {
        let stated = profile.active_ports?;
        // With no count of NICs to go by, more ports than stated show that it counts only the rails.
        let migrated =
            self.migrated.filter(|it| profile.fabric_nics.is_some() || it.active_ports <= stated);
        let count = self.ports(migrated.unwrap_or(self.fabric), stated);
        let takes_in_others = !profile.has_version() && stated == self.major.active_ports;
        Some(Count { takes_in_others, ..count })
    }

    pub fn other_nics(&self, profile: &Profile) -> Option<Count> {
        Some(self.nics(self.other, profile.other_nics?))
    }

    pub fn other_active_ports(&self, profile: &Profile) -> Option<Count> {
        Some(self.ports(self.other, profile.other_active_ports?))
    }

    /// Whether the profile's counts are of the rails alone, and so say more than the node's symmetry.
    pub fn are_of_rails(&self) -> bool {
        self.migrated.is_none()
    }

    /// Whether a port that is down is one too few, or a spare. `None` if the profile cannot tell.
    pub fn lacks_ports(&self, nic: &Nic, profile: &Profile) -> Option<bool> {
        let own = (!nic.is_fabric()).then(|| self.other_active_ports(profile)).flatten();
        let count = own.or(self.active_ports(profile))?;
        match count.shortfall() {
            _ if !nic.is_fabric() && own.is_none() && self.are_of_rails() => Some(false),
            1.. => Some(true),
            // Another port may be making up for it.
            0 if !self.are_of_rails() || count.found < count.expected && count.excluded > 0 => None,
            0 => Some(false),
        }
    }

    fn nics(&self, tally: Tally, expected: usize) -> Count {
        Count { found: tally.nics, expected, excluded: self.excluded.nics, ..Count::default() }
    }

    fn ports(&self, tally: Tally, expected: usize) -> Count {
        let (Tally { active_ports: found, out_of_sight, .. }, excluded) =
            (tally, self.excluded.active_ports);
        Count { found, expected, out_of_sight, excluded, ..Count::default() }
    }
}

/// A person can list a frontend's board too, and count only the rails. Then the number is too small for all
/// the NICs, or it suits the GPUs where the rails that are left do not.
fn counts_all(stated: usize, all: usize, rails: usize, gpus: usize) -> bool {
    let suits = |count| gpus > 0 && nics::fits(count, gpus);
    stated >= all && (suits(rails) || !suits(stated))
}
