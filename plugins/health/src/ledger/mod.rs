//! What the node remembers, and what this run adds to that.

mod acknowledge;
mod book;
mod evidence;
mod roll;

use std::cell::RefCell;

use probe_host_sdk::{
    catalogue::ledger::{ledger as head, ledger_card, ledger_episode},
    ledger::{self, Card, Episode, Head, LedgerUse, Marks, RoundTerms},
};

pub use self::{
    acknowledge::acknowledge,
    book::Book,
    roll::{cards_in, cards_of},
};
use crate::prelude::*;

/// The name under which the ledger's own trouble is a finding.
pub const NAME: &str = "ledger";

#[derive(Default)]
pub struct Ledger {
    /// `None` if the node has no ledger, or it cannot be read.
    pub head: Option<Head>,
    /// `Some` if this run's baselines are the ledger's.
    pub terms: Option<RoundTerms>,
    /// With those that have left.
    pub cards: Vec<Card>,
    /// Those that are open, and the strikes. The [`Book`] keeps them up to date.
    pub episodes: RefCell<Vec<Episode>>,
    /// Those that this run has moved.
    pub new_marks: RefCell<Marks>,
    trouble: Option<String>,
}

impl Ledger {
    pub fn read() -> Self {
        let terms = match ledger::in_use() {
            LedgerUse::Absent => return Self::default(),
            LedgerUse::Failed(why) => return Self { trouble: Some(why), ..Self::default() },
            LedgerUse::FactsOnly => None,
            LedgerUse::Whole(terms) => Some(terms),
        };
        match Self::ask() {
            Ok(read) => Self { terms, ..read },
            Err(fault) => {
                let why = ledger::keep(None).err().unwrap_or(fault.message);
                Self { trouble: Some(why), ..Self::default() }
            }
        }
    }

    fn ask() -> Result<Self, Fault> {
        let heads = head::KIND.all();
        let current = ledger_episode::KIND.children_of(&heads.objects);
        let Some(head) = ledger::rows(heads)?.pop() else { return Ok(Self::default()) };
        let (cards, episodes) =
            (ledger::rows(ledger_card::KIND.all())?, ledger::rows(current)?.into());
        Ok(Self { head: Some(head), cards, episodes, ..Self::default() })
    }

    pub fn marks(&self) -> Option<&Marks> {
        Some(&self.head.as_ref()?.marks)
    }

    /// Has a mark stored, if it has moved.
    pub fn mark<T: PartialEq>(&self, which: fn(&mut Marks) -> &mut Option<T>, value: Option<T>) {
        if self.marks().is_some_and(|it| *which(&mut it.clone()) != value) {
            *which(&mut self.new_marks.borrow_mut()) = value;
        }
    }

    pub fn in_service(&self) -> impl Iterator<Item = &Card> {
        self.cards.iter().filter(|it| it.ended.is_none())
    }

    pub fn is_kept(&self) -> bool {
        self.terms.as_ref().is_some_and(|it| it.is_kept)
    }

    pub fn is_acknowledged_now(&self) -> bool {
        self.terms.as_ref().is_some_and(|it| it.acknowledgement.is_some())
    }

    /// With the open ones as they are after this run.
    pub fn all_episodes(&self) -> Vec<Episode> {
        let stored =
            self.head.iter().flat_map(|_| ledger::rows::<Episode>(ledger_episode::KIND.all()));
        let (current, mut all) = (self.episodes.borrow(), Vec::from_iter(stored.flatten()));
        // This run's own may have been stored meanwhile.
        let is_same = |one: &Episode, other: &Episode| {
            (one.first_tick, &one.check_name, &one.code, &one.pci_address, one.port)
                == (
                    other.first_tick,
                    &other.check_name,
                    &other.code,
                    &other.pci_address,
                    other.port,
                )
        };
        all.retain(|it| !current.iter().any(|now| now.number == it.number || is_same(now, it)));
        all.extend(current.iter().cloned());
        all.sort_by(|one, other| one.first_tick.total_cmp(&other.first_tick));
        all
    }

    /// `unwritten` is why this run could not be stored.
    pub fn own_finding(&self, unwritten: Option<String>) -> Option<Finding> {
        let unusable = self.trouble.clone().or(unwritten).map(|why| {
            ("unusable", why, "give the state folder room, or name another with --state-dir")
        });
        let head = self.head.as_ref();
        let set_aside = head.and_then(|it| {
            let advice = if it.awaits_acknowledgement {
                "it had an open failure: look into that, and then run `probe-host acknowledge --check ledger`"
            } else {
                "check the file system of the state folder"
            };
            Some(("set-aside", format!("it was broken, and is set aside as {}", it.set_aside.as_ref()?), advice))
        });
        let (code, observed, advice) = unusable.or(set_aside)?;
        let texts = [observed, "a ledger that can be read and written".into(), advice.into()];
        Some(verdict::finding(NAME, code, Status::Unknown, "the ledger".into(), texts))
    }
}
