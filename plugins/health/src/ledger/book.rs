//! Holds this run's findings against the open episodes.

use probe_host_sdk::{
    ledger::{self, Changes, Ending, Episode, Head, Lifetime},
    output::DeviceId,
};

use super::{
    evidence::{Evidence, address_of},
    roll::Roll,
};
use crate::{
    checks::{self, device_count, expect},
    devices,
    lost::Lost,
    prelude::*,
    roster::Listed,
};

/// Of each text that is stored.
const MAX_CHARS: usize = 500;

pub struct Book<'a> {
    pub(super) node: &'a Node<'a>,
    pub(super) head: &'a Head,
    pub(super) roll: Roll,
    /// The episodes as they were read.
    stored: Vec<Episode>,
    /// The places of the open episodes that this run has found.
    pub(super) sighted: BTreeSet<usize>,
    /// The places of those that a finding of this run stands for.
    masked: BTreeSet<usize>,
    has_a_new_rise: bool,
}

impl<'a> Book<'a> {
    /// `None` if there is no ledger.
    pub fn open(node: &'a Node<'a>, findings: &[Finding]) -> Option<Self> {
        let ledger = &node.facts.ledger;
        let (head, stored) = (ledger.head.as_ref()?, ledger.episodes.borrow().clone());
        let ill = findings
            .iter()
            .filter(|it| it.status >= Warn)
            .flat_map(|it| devices::of(it, node.tree));
        let suspects =
            ill.map(|it| it.pci_address).chain(stored.iter().map(|it| it.pci_address.clone()));
        // A list that was cut short proves nothing missing.
        let roll = match node.facts.fault {
            None => Roll::call(node, head, &suspects.flatten().collect()),
            Some(_) => Roll { missing: ledger.in_service().cloned().collect(), ..Roll::default() },
        };
        let (sighted, masked) = Default::default();
        let book = Self { node, head, roll, stored, sighted, masked, has_a_new_rise: false };
        book.follow_the_cards();
        Some(book)
    }

    fn follow_the_cards(&self) {
        for episode in
            self.node.facts.ledger.episodes.borrow_mut().iter_mut().filter(|it| it.is_open())
        {
            let Some(name) = &episode.card else { continue };
            if let Some(card) = self.roll.named(name) {
                episode.pci_address = Some(card.nameplate.pci_address.clone());
                episode.serial_number = card.nameplate.serial_number.clone();
            } else if self.roll.left.iter().any(|it| it.card == *name) {
                end(episode, Ending::Replaced, self.head);
            }
        }
    }

    pub fn cards(&self) -> impl Iterator<Item = &ledger::Card> {
        self.roll.present.iter().chain(&self.roll.missing)
    }

    /// Opens, renews and ends the episodes of the checks that `is_entered` accepts.
    pub fn enter(
        &mut self,
        findings: &[Finding],
        outcomes: &[Outcome],
        is_entered: impl Fn(&str) -> bool,
    ) {
        let ledger = &self.node.facts.ledger;
        let lost = &Lost::among(findings, self.node.tree);
        let episodes = &mut *ledger.episodes.borrow_mut();
        let mut problems =
            Vec::from_iter(findings.iter().filter(|it| it.status >= Warn && is_entered(&it.check)));
        // Of several that make one episode, the worst gives its words.
        problems.sort_by_key(|it| std::cmp::Reverse(it.status));
        for finding in problems {
            // What follows from a lost device is no fault of its own, but its last words are.
            let is_its_own =
                |it: &Episode| lost.cause_of(finding).is_none() || it.lifetime == Lifetime::Logged;
            for sight in self.sights(finding, outcomes).into_iter().filter(is_its_own) {
                self.note(sight, episodes);
            }
        }
        let evidence = Evidence {
            node: self.node,
            head: self.head,
            roll: &self.roll,
            lost,
            outcomes,
            findings,
        };
        for (place, episode) in episodes.iter_mut().enumerate() {
            if episode.is_open()
                && is_entered(&episode.check_name)
                && !self.sighted.contains(&place)
            {
                // A person's reason belongs to what the person has mended.
                match evidence.ending(episode).filter(|_| !ledger.is_acknowledged_now()) {
                    Some(ending) => end(episode, ending, self.head),
                    None if episode.lifetime != Lifetime::Tested
                        && evidence.other_problem(episode) >= Some(episode.status) =>
                    {
                        _ = self.masked.insert(place)
                    }
                    None => {}
                }
            }
        }
    }

    /// A new episode for each of the finding's devices.
    fn sights(&self, finding: &Finding, outcomes: &[Outcome]) -> Vec<Episode> {
        let (check, Head { date, tick, boot, .. }) = (checks::named(&finding.check), self.head);
        let terms = self.node.facts.ledger.terms.as_ref();
        let lifetime = match check {
            Some(_) if limits::is_a_code(&finding.code) && finding.check != expect::CHECK.name => {
                Lifetime::Rate
            }
            Some(check) => (check.lifetime)(&finding.code),
            None if terms.is_some_and(|it| it.comparing_checks.contains(&finding.check)) => {
                Lifetime::Counted
            }
            None => Lifetime::Present,
        };
        let own =
            outcomes.iter().filter(|it| it.check == finding.check).flat_map(|it| &it.evidence);
        let evidence = own.filter(|it| it.0 == finding.subject).map(|it| it.1).max();
        let sight = |(device, card): (DeviceId, Option<&ledger::Card>)| {
            // A plugin's failure that names no device may be a setting's, or a file system's.
            let is_hardware =
                check.map_or(device != DeviceId::default(), |it| (it.is_hardware)(&finding.code));
            Episode {
                check_name: finding.check.clone(),
                code: short(&finding.code),
                status: finding.status,
                subject: short(&finding.subject),
                observed: Some(short(&finding.observed)),
                expected: Some(short(&finding.expected)),
                advice: short(&finding.advice),
                pci_address: device.pci_address.as_deref().map(short),
                port: device.port,
                card: card.map(|it| it.card.clone()),
                serial_number: card
                    .and_then(|it| it.nameplate.serial_number.clone())
                    .or(device.serial_number.as_deref().map(short)),
                first_seen: date.clone(),
                last_seen: date.clone(),
                has_failed: finding.status == Fail,
                is_strike: finding.status == Fail && is_hardware,
                lifetime,
                evidence,
                profiles: Vec::from_iter(self.node.profile.names.iter().cloned()).join("/"),
                boot: *boot,
                first_tick: *tick,
                last_tick: *tick,
                news_tick: *tick,
                ..Episode::default()
            }
        };
        self.devices_of(finding).into_iter().map(sight).collect()
    }

    fn devices_of(&self, finding: &Finding) -> Vec<(DeviceId, Option<&ledger::Card>)> {
        // After a boot, another card can have the address of one that is lost.
        let is_its = |it: &&ledger::Card| {
            finding.check == device_count::CHECK.name
                && finding.code == device_count::code_of_lost(&it.ids)
                && !device_count::is_left_out(self.node, it)
        };
        let at = |it: &ledger::Card| DeviceId {
            pci_address: Some(it.nameplate.pci_address.clone()),
            ..DeviceId::default()
        };
        let mut all =
            Vec::from_iter(self.roll.missing.iter().filter(is_its).map(|it| (at(it), Some(it))));
        if all.is_empty() {
            let with_card = |mut it: DeviceId| {
                it.pci_address = devices::address_of(&it).map(|it| it.to_string());
                let card = it.pci_address.as_ref().and_then(|it| self.roll.at(it));
                (it, card)
            };
            all.extend(devices::of(finding, self.node.tree).into_iter().map(with_card));
        }
        all.extend(all.is_empty().then(Default::default));
        all
    }

    fn note(&mut self, sight: Episode, episodes: &mut Vec<Episode>) {
        // `acknowledge` may lack the site's profile. It records only what its new baseline would hide.
        let only_records = self.node.facts.ledger.is_acknowledged_now();
        let known = episodes.iter().position(|it| it.is_open() && identity(it) == identity(&sight));
        if let Some(place) = known {
            if !self.sighted.insert(place) || only_records {
                return;
            }
            let was = &mut episodes[place];
            let has_recurred = was.boot != sight.boot && was.lifetime != Lifetime::Present
                || sight.evidence > was.evidence;
            if !(has_recurred && was.is_strike && was.status == Warn && sight.status == Fail) {
                self.has_a_new_rise |= has_recurred && was.lifetime == Lifetime::Rate;
                return renew(was, sight, has_recurred);
            }
            // It was well enough for jobs in between, so this is a failure of its own.
            end(was, Ending::Recovered, self.head);
        }
        if !only_records || sight.lifetime != Lifetime::Present {
            self.has_a_new_rise |= sight.lifetime == Lifetime::Rate;
            self.sighted.insert(episodes.len());
            episodes.push(sight);
        }
    }

    /// The open episodes that this run has not found, as findings.
    pub fn standing(&self, chosen: &[&'static Listed]) -> Vec<Finding> {
        let (node, episodes) = (self.node, self.node.facts.ledger.episodes.borrow());
        let refused = node.facts.ledger.terms.iter().flat_map(|it| &it.refused_checks);
        let is_left_out = |it: &Episode| {
            node.profile.severity(&it.check_name) == Some(Status::Skip)
                || refused.clone().any(|name| *name == it.check_name)
                || it.lifetime == Lifetime::Rate && node.profile.has_no_limit(&it.code)
                || node.ignores(address_of(it))
                || it.lifetime == Lifetime::Tested && node.profile.ignores_name(&it.subject)
                || it.pci_address.as_ref().is_some_and(|it| node.facts.exclusions.may_hide(it))
        };
        let unseen = episodes.iter().enumerate().filter(|(place, it)| {
            it.is_open()
                && !self.sighted.contains(place)
                && !self.masked.contains(place)
                && !is_left_out(it)
        });
        let alike = repeats::group(unseen.map(|it| it.1), |it| {
            (&it.check_name, &it.code, &it.subject, it.status)
        });
        let finding = |alike: Vec<&Episode>| {
            let check = chosen.iter().find(|it| it.name == alike[0].check_name)?;
            let mut finding = finding_of(&alike, check);
            check.weigh(&mut finding, node);
            Some(finding)
        };
        alike.into_iter().filter_map(finding).collect()
    }

    /// Whether a warning is of a problem that has failed, and has not ended.
    pub fn has_failed(&self, finding: &Finding) -> bool {
        let (episodes, named) =
            (self.node.facts.ledger.episodes.borrow(), devices::addresses_of(finding));
        episodes.iter().any(|it| {
            it.is_open()
                && it.has_failed
                && self.node.profile.severity(&it.check_name).is_none()
                && (&it.check_name, &it.code) == (&finding.check, &finding.code)
                && address_of(it).is_none_or(|it| named.contains(&it))
        })
    }

    /// Stores what has changed, if this run may.
    pub fn close(&self, settles_loss: bool) -> Result<(), String> {
        let ledger = &self.node.facts.ledger;
        if !ledger.is_kept() {
            return Ok(());
        }
        let (all, Roll { present, missing, left }) = (ledger.episodes.borrow(), &self.roll);
        let changed =
            all.iter().enumerate().filter(|(place, it)| self.stored.get(*place) != Some(it));
        let is_news = |(place, is): (usize, &Episode)| {
            self.stored.get(place).is_none_or(|was| gist(was) != gist(is))
        };
        let cards = Vec::from_iter(
            left.iter()
                .chain(present)
                .chain(missing)
                .filter(|it| !ledger.cards.contains(it))
                .cloned(),
        );
        let settles_loss =
            self.head.set_aside.is_some() && (settles_loss || !self.head.awaits_acknowledgement);
        let is_needed =
            |it: &ledger::Card| it.is_needed && !device_count::is_left_out(self.node, it);
        let marks = ledger.new_marks.take();
        ledger::keep(Some(&Changes {
            is_news: changed.clone().any(is_news)
                || !cards.is_empty()
                || settles_loss
                || marks != Default::default(),
            marks,
            episodes: changed.map(|it| it.1.clone()).collect(),
            cards,
            wants_baseline: self.has_a_new_rise,
            has_all_cards: self.node.facts.fault.is_none() && !missing.iter().any(is_needed),
            has_failures: all.iter().any(|it| it.is_open() && it.has_failed)
                || self.head.awaits_acknowledgement && !settles_loss,
            settles_loss,
        }))
    }
}

fn identity(it: &Episode) -> impl PartialEq {
    (
        &it.check_name,
        &it.code,
        it.card.as_ref().or(it.pci_address.as_ref()).or(it.serial_number.as_ref()),
        it.port.unwrap_or_default(),
    )
}

/// All but its words, and the date of a sight that was like the last.
fn gist(it: &Episode) -> impl PartialEq {
    let device = (&it.pci_address, &it.serial_number);
    (it.status, it.news_tick, it.end_tick, it.is_strike, it.is_held, it.boot, &it.profiles, device)
}

fn renew(was: &mut Episode, sight: Episode, has_recurred: bool) {
    let is_news = has_recurred || sight.status > was.status;
    // The log and a window keep showing what has happened once.
    let is_a_sight = has_recurred || ![Lifetime::Logged, Lifetime::Rate].contains(&was.lifetime);
    let is_in_both = |name: &&str| sight.profiles.split('/').any(|it| it == *name);
    let latest = if is_a_sight { &sight } else { &*was };
    *was = Episode {
        number: was.number,
        first_seen: was.first_seen.clone(),
        last_seen: latest.last_seen.clone(),
        has_failed: was.has_failed || sight.has_failed,
        is_strike: was.is_strike || sight.is_strike && !was.has_failed,
        evidence: latest.evidence,
        profiles: Vec::from_iter(was.profiles.split('/').filter(is_in_both)).join("/"),
        first_tick: was.first_tick,
        last_tick: latest.last_tick,
        news_tick: if is_news { sight.news_tick } else { was.news_tick },
        revision: was.revision,
        ..sight
    };
}

pub(super) fn end(episode: &mut Episode, ending: Ending, head: &Head) {
    (episode.ended, episode.end_tick) = (Some(head.date.clone()), Some(head.tick));
    episode.ended_by = Some(ending);
}

/// One finding made all of these.
fn finding_of(alike: &[&Episode], check: &Listed) -> Finding {
    let it = alike[0];
    // Those words can quote any fact, and `serve` can hide only the identities that it has read.
    let is_plain = check.is_ours() && check.name != expect::CHECK.name;
    let expected = it.expected.as_ref().filter(|_| is_plain).unwrap_or(&check.rule);
    let way_out = match it.lifetime {
        Lifetime::Rate => "it ends one window after it was last seen",
        Lifetime::Logged => {
            "it ends with a reboot after which the device passes, or with `probe-host acknowledge`"
        }
        Lifetime::Tested => {
            "it ends when the device passes that test, or with `probe-host acknowledge`"
        }
        _ if it.profiles.is_empty() => {
            "it ends when the check passes, or with `probe-host acknowledge`"
        }
        _ => &format!(
            "it ends when the check passes with the profile {}, or with `probe-host acknowledge`",
            it.profiles.replace('/', " and ")
        ),
    };
    let device = |it: &&Episode| DeviceId {
        pci_address: it.pci_address.clone(),
        serial_number: None,
        port: it.port,
    };
    Finding {
        subject: it.subject.clone(),
        pci_addresses: alike.iter().filter_map(|it| it.pci_address.clone()).collect(),
        devices: alike.iter().filter(|it| it.pci_address.is_some()).map(device).collect(),
        observed: format!(
            "{} (last seen {})",
            if is_plain { it.what() } else { &it.code },
            it.last_seen
        ),
        expected: expected.clone(),
        advice: [&*it.advice, way_out].join(if it.advice.is_empty() { "" } else { "; " }),
        ..Finding::new(&it.check_name, &it.code, if check.can_fail { it.status } else { Warn })
    }
}

pub(super) fn short(text: &str) -> String {
    text.chars().take(MAX_CHARS).collect()
}
