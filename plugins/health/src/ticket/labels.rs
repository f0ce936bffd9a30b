//! The device that a ticket is for, even if it has left the bus or stopped answering.

use probe_host_sdk::{
    catalogue::system::declared_card,
    ledger::{Card, Nameplate},
};
use serde::{Deserialize, Serialize};

use crate::{ledger, nameplate::Nameplates, prelude::*};

#[derive(Default, Serialize, Deserialize)]
pub struct Label {
    #[serde(flatten)]
    pub nameplate: Nameplate,
    pub has_left_the_bus: bool,
    /// Whether some of this is from the snapshot of `--since`, or from the ledger.
    is_from_earlier: bool,
}

/// The node's cards as they were.
#[derive(Default)]
pub struct Past {
    cards: Vec<Card>,
    is_the_same_boot: bool,
}

impl Past {
    pub fn in_snapshot(node: &Node, earlier: &Earlier) -> Self {
        let cards = ledger::cards_of(node, earlier, &earlier.all(pci_function::KIND).objects, true);
        Self { cards, is_the_same_boot: node.is_in_the_boot_of(earlier) }
    }

    pub fn in_ledger(node: &Node) -> Self {
        let ledger = &node.facts.ledger;
        let cards = node.cards.get().cloned().unwrap_or_default();
        let is_the_same_boot =
            cards.iter().all(|it| Some(it.boot) == ledger.head.as_ref().map(|it| it.boot));
        Self { cards, is_the_same_boot }
    }

    /// A device that has stopped answering gives no serial, and the past may have it.
    pub fn label(&self, address: PciAddress, nameplates: &Nameplates) -> Label {
        let (now, function) = (nameplates.of(address), nameplates.tree.get(address));
        let is_it = |it: &&Card| {
            it.nameplate.pci_address == now.pci_address
                && function.is_none_or(|now| join::ids(now).as_ref() == Some(&it.ids))
        };
        let then =
            self.cards.iter().filter(is_it).max_by_key(|it| it.boot).map(|it| it.nameplate.clone());
        match then {
            Some(then) if function.is_none() => gone(then),
            Some(then)
                if now.serial_number.is_none()
                    && then.identity().is_some()
                    && now.may_be(&then) =>
            {
                let is_from_earlier = then.serial_number.is_some() || now.unique_id.is_none();
                Label { nameplate: now.or(then), has_left_the_bus: false, is_from_earlier }
            }
            _ => Label {
                nameplate: now,
                has_left_the_bus: function.is_none(),
                is_from_earlier: false,
            },
        }
    }

    /// A boot without a card can move the others, so they go by their serials where all have one.
    pub fn gone(&self, now: &Nameplates, is_one: impl Fn(&Card) -> bool) -> Vec<Label> {
        let there = now
            .read_into(ledger::cards_in(now.tree, [].iter()).into_iter().filter(&is_one).collect());
        let had = Vec::from_iter(
            self.cards.iter().filter(|it| is_one(it)).map(|it| it.nameplate.clone()),
        );
        let has = Vec::from_iter(there.into_iter().map(|it| it.nameplate));
        let lost = had.len().saturating_sub(has.len());
        let all_have_one = had.iter().chain(&has).all(|it| it.identity().is_some());
        let has_moved = |then: &Nameplate| {
            let is_it =
                |now: &&Nameplate| then.identity().is_some() && now.identity() == then.identity();
            has.iter().any(|now| is_it(&now))
                && !has.iter().filter(is_it).any(|now| now.pci_address == then.pci_address)
        };
        if !all_have_one && (!self.is_the_same_boot || had.iter().any(has_moved)) {
            return Vec::new();
        }
        let is_still_there = |then: &Nameplate| {
            has.iter().any(|now| {
                if all_have_one { now.may_be(then) } else { now.pci_address == then.pci_address }
            })
        };
        let mut missing = Vec::from_iter(had.into_iter().filter(|it| !is_still_there(it)));
        // No ticket is better than one for a good card.
        if missing.len() != lost {
            return Vec::new();
        }
        missing.dedup_by(|it, last| {
            it.serial_number.is_some() && it.serial_number == last.serial_number
        });
        missing.into_iter().map(gone).collect()
    }
}

fn gone(nameplate: Nameplate) -> Label {
    Label { nameplate, has_left_the_bus: true, is_from_earlier: true }
}

impl Label {
    /// Of a `declared-card` that has no address.
    pub fn off_pci(card: &Object) -> Self {
        let text = |key| card.get(key).map(Into::into);
        let nameplate = Nameplate {
            model: Some(format!(
                "{} {}",
                shown(card.get(declared_card::DECLARED_KIND)),
                shown(card.get(declared_card::NAME))
            )),
            part_number: text(declared_card::PART_NUMBER),
            serial_number: text(declared_card::SERIAL_NUMBER),
            firmware_version: text(declared_card::FIRMWARE_VERSION),
            ..Nameplate::default()
        };
        Self { nameplate, ..Self::default() }
    }

    /// Its address, or with none its name.
    pub fn place(&self) -> &str {
        let it = &self.nameplate;
        it.model.as_ref().filter(|_| it.pci_address.is_empty()).unwrap_or(&it.pci_address)
    }

    pub fn fields(&self) -> Vec<(&'static str, Option<String>)> {
        let it = self.nameplate.clone();
        let driver = it
            .driver
            .map(|name| it.driver_version.map_or(name.clone(), |it| format!("{name} {it}")));
        let note = match (self.has_left_the_bus, self.is_from_earlier) {
            (true, true) => Some("it has left the bus, so these facts are from an earlier reading"),
            (true, false) => Some(
                "it has left the bus; --since with an earlier snapshot gives its serial and part numbers",
            ),
            (false, true) => Some(
                "it does not report its serial and part numbers now, so they are from an earlier reading",
            ),
            (false, false) => None,
        };
        let place = [
            ("Device", it.model),
            ("PCI address", Some(it.pci_address).filter(|it| !it.is_empty())),
            ("Slot", it.slot),
        ];
        let numbers = [
            ("Part number", it.part_number),
            ("Serial number", it.serial_number),
            ("Unique id", it.unique_id),
            ("Firmware", it.firmware_version),
            ("Driver", driver),
        ];
        let if_any = |name, value: Option<String>| value.map(|it| (name, Some(it)));
        (place
            .into_iter()
            .chain(if_any("Module", it.module_number.map(|it| it.to_string())))
            .chain(numbers))
        .chain(if_any("Repairs", it.repairs))
        .chain(if_any("Note", note.map(Into::into)))
        .collect()
    }
}
