//! When an episode that this run has not found is over. Only evidence ends one.

use probe_host_sdk::ledger::{Ending, Episode, Head, Lifetime};

use super::roll::Roll;
use crate::{checks, devices, lost::Lost, prelude::*};

/// What this run has seen.
pub struct Evidence<'a, 'node> {
    pub node: &'a Node<'node>,
    pub head: &'a Head,
    pub roll: &'a Roll,
    pub lost: &'a Lost<'a>,
    pub outcomes: &'a [Outcome],
    pub findings: &'a [Finding],
}

impl Evidence<'_, '_> {
    pub fn ending(&self, episode: &Episode) -> Option<Ending> {
        let own = self.outcomes.iter().find(|it| it.check == episode.check_name);
        let is_it = |(code, address): &(String, Option<PciAddress>)| {
            *code == episode.code
                && address.map(|it| it.first_function())
                    == address_of(episode).map(|it| it.first_function())
        };
        if episode.lifetime == Lifetime::Tested {
            let has_passed = own.is_some_and(|it| {
                it.recoveries.contains(&(episode.code.clone(), address_of(episode)))
            });
            return has_passed.then_some(Ending::Passed);
        }
        let is_a_later_boot = episode.boot != self.head.boot;
        if !is_a_later_boot && own.is_some_and(|it| it.recoveries.iter().any(is_it)) {
            return Some(Ending::Recovered);
        }
        if episode.lifetime == Lifetime::Rate {
            return (self.head.tick - episode.last_tick >= counters::window() as f64)
                .then_some(Ending::Quiet);
        }
        let has_passed = self.is_there(episode)
            && episode
                .profiles
                .split('/')
                .all(|it| it.is_empty() || self.node.profile.names.contains(it))
            && match own {
                Some(outcome) => self.has_passed(outcome, episode),
                None => self.has_passed_a_plugins(episode),
            };
        match episode.lifetime {
            _ if !has_passed => None,
            Lifetime::Logged => {
                (is_a_later_boot && !self.is_failing(episode)).then_some(Ending::Rebooted)
            }
            _ if episode.is_held && !is_a_later_boot => None,
            _ => Some(Ending::Passed),
        }
    }

    fn is_there(&self, episode: &Episode) -> bool {
        let is_listed = |name: &String| self.roll.present.iter().any(|it| it.card == *name);
        let is_hidden = |it: &String| self.node.facts.exclusions.may_hide(it);
        self.node.facts.fault.is_none()
            && episode.card.as_ref().is_none_or(is_listed)
            && !episode.pci_address.as_ref().is_some_and(is_hidden)
            && address_of(episode).is_none_or(|it| self.lost.cause_at(it).is_none())
    }

    fn has_passed(&self, outcome: &Outcome, episode: &Episode) -> bool {
        let names_it = |subject: &Subject| {
            let mut all = subject
                .addresses
                .iter()
                .copied()
                .chain(devices::at_fault(&subject.addresses, self.node.tree));
            all.any(|it| Some(it) == address_of(episode))
                && subject.port.zip(episode.port).is_none_or(|(own, its)| own == its)
        };
        let covers =
            |it: &Subject| it.addresses.is_empty() || episode.pci_address.is_none() || names_it(it);
        let mut unjudged = outcome.obstacles.iter().flat_map(|it| &it.1);
        if !outcome.has_run || unjudged.any(covers) || outcome.out_of_reach.iter().any(names_it) {
            return false;
        }
        // A rule that no longer applies says nothing. That must not end what a silent library could be hiding.
        let is_hardware =
            checks::named(outcome.check).is_some_and(|it| (it.is_hardware)(&episode.code));
        let may_lapse = !is_hardware
            && (episode.pci_address.is_none() || !episode.has_failed && !self.is_failing(episode));
        self.other_problem(episode)
            .map_or(may_lapse || outcome.judged.iter().any(covers), |it| it < episode.status)
    }

    /// A plugin need say nothing of a device that is well.
    fn has_passed_a_plugins(&self, episode: &Episode) -> bool {
        let mut own = self.findings.iter().filter(|it| it.check == episode.check_name).peekable();
        let hides_it = |it: &Finding| {
            let covers = it.pci_addresses.is_empty()
                || address_of(episode).is_none_or(|own| devices::addresses_of(it).contains(&own));
            covers
                && (it.status == Status::Unknown
                    || it.status == Status::Skip && it.code != "not-applicable")
        };
        own.peek().is_some()
            && !own.any(hides_it)
            && address_of(episode).is_none_or(|it| self.node.tree.get(it).is_some())
            && self.other_problem(episode).is_none_or(|it| it < episode.status)
    }

    /// The worst that its check finds on its device now. A fault that is as bad may be hiding it.
    pub fn other_problem(&self, episode: &Episode) -> Option<Status> {
        let own = self.problems_of(episode).filter(|it| it.check == episode.check_name);
        own.map(|it| it.status).max()
    }

    fn is_failing(&self, episode: &Episode) -> bool {
        self.problems_of(episode)
            .any(|it| it.status == Fail && it.check != checks::recurring::CHECK.name)
    }

    fn problems_of(&self, episode: &Episode) -> impl Iterator<Item = &Finding> {
        let (address, port) = (address_of(episode), episode.port);
        self.findings.iter().filter(move |it| {
            it.status >= Warn
                && devices::of(it, self.node.tree).iter().any(|it| {
                    address.is_some()
                        && devices::address_of(it) == address
                        && it.port.zip(port).is_none_or(|(a, b)| a == b)
                })
        })
    }
}

pub fn address_of(episode: &Episode) -> Option<PciAddress> {
    PciAddress::parse(episode.pci_address.as_ref()?)
}
