//! The values that have roles, gathered for each card.

use std::collections::BTreeMap;

use probe_host_model::finding::{FOLDER, PCI_ADDRESS};

use crate::{
    model::{Object, PciIds, Read, ReadKey, Reading, Reason, Role, Value, kind},
    sources::system::{devices::PCI_FUNCTIONS, sysfs::Dir},
};

kind! {
    /// A card that a plugin's [roles](write-a-check.md#roles) describe. A report gets these only if its manifest prefetches the kind.
    CARD = "declared-card", since "1.2", named ["card {pci_address}", "card {name}"], fn rows(card: &Card) {
        /// Its folder's name, such as `accel0`.
        name: String, Configuration + Drifts = Ok(card.name.into());
        /// Its address. Some drivers do not tell.
        pci_address: String, Configuration + Function = card.address.map(Into::into).ok_or(Reason::Unsupported.because("its driver does not tell"));
        /// The kind that the plugin has declared for it.
        declared_kind: String, Configuration + Redundant = Ok(card.kind.into());
        /// False if policy lets that plugin only warn.
        can_fail: bool, Configuration + Redundant = Ok(card.values(Role::UncorrectedErrors).0);
        /// Its serial number.
        serial_number: String, Identity + Serial(1) = card.text(Role::Serial);
        /// Its part number.
        part_number: String, Configuration + Redundant = card.text(Role::PartNumber);
        /// Its firmware.
        firmware_version: String, Configuration + Redundant = card.text(Role::Firmware);
        /// That of its hottest part.
        temperature: i64 ["°C"], State + Drifts = card.highest(Role::Temperature).map(|it| it.round() as i64);
        /// The highest at which it is meant to run.
        max_temperature: i64 ["°C"], Configuration + Redundant = card.highest(Role::MaxTemperature).map(|it| it.round() as i64);
        /// What it draws.
        power: f64 ["W"], State + Drifts = card.highest(Role::Power);
        /// The size of its memory.
        memory: u64 ["bytes"], Configuration + Redundant = card.highest(Role::MemorySize).map(|it| it as u64);
        /// Errors that it has corrected.
        corrected_errors: u64, Counter = card.sum(Role::CorrectedErrors);
        /// Errors that it could not correct.
        uncorrected_errors: u64, Counter = card.sum(Role::UncorrectedErrors);
    }
}

/// Of one value in a ticket or a label.
const MAX_CHARS: usize = 128;

pub struct Card<'a> {
    name: &'a str,
    address: Option<&'a str>,
    kind: &'a str,
    /// In the order of their reads.
    objects: Vec<(&'a Read, &'a Object)>,
}

/// `found` has each read with its objects.
pub fn among(found: &[(Read, Vec<Object>)], sys: &Dir) -> Vec<Object> {
    let mut cards = BTreeMap::<&str, Card>::new();
    for (read, object) in found.iter().flat_map(|(read, all)| all.iter().map(move |it| (read, it)))
    {
        let name = object.get(FOLDER).and_then(|it| it.split('/').next()).unwrap_or_default();
        let (address, kind) = (object.get(PCI_ADDRESS), &read.kind);
        let new = || Card { name, address, kind, objects: Vec::new() };
        cards.entry(address.unwrap_or(name)).or_insert_with(new).objects.push((read, object));
    }
    cards.retain(|_, card| card.address.is_none_or(|it| has_no_other_source(it, sys)));
    cards
        .iter()
        .map(|(place, card)| CARD.object(format!("card/{place}"), None, rows(card)))
        .collect()
}

/// No role may speak of a device that we read ourselves, even while its own source is silent.
fn has_no_other_source(address: &str, sys: &Dir) -> bool {
    use probe_host_model::pci_ids::{AMD, NVIDIA};
    let Some(function) = sys.follow(format!("{PCI_FUNCTIONS}/{address}")) else { return false };
    let [vendor, device, class] =
        ["vendor", "device", "class"].map(|it| function.hex(it, 24).unwrap_or_default());
    let ids = PciIds { vendor, device, class };
    !(ids.is_network() || ids.is_bridge() || ids.is_drive() || [AMD, NVIDIA].contains(&vendor))
}

impl Card<'_> {
    /// Those of the first read that has the role, and whether that read can fail the node.
    fn values(&self, role: Role) -> (bool, Vec<Reading<(&ReadKey, &Value)>>) {
        let has_it = |read: &&Read| read.keys.values().any(|it| it.role == Some(role));
        let Some(first) = self.objects.iter().map(|it| it.0).find(has_it) else {
            return (true, Vec::new());
        };
        let own = self
            .objects
            .iter()
            .filter(|it| it.0.kind == first.kind)
            .flat_map(|it| &it.1.attributes);
        let values = own.filter_map(|it| {
            let key = first.keys.get(&*it.key).filter(|it| it.role == Some(role))?;
            Some(it.value.as_ref().map(|value| (key, value)).map_err(Clone::clone))
        });
        (!first.warn_only, values.collect())
    }

    /// At least one. A read that went wrong says more than a file that is not there.
    fn known(&self, role: Role) -> Reading<Vec<(&ReadKey, &Value)>> {
        let all = self.values(role).1;
        let known = Vec::from_iter(all.iter().flatten().copied());
        let absence = all.into_iter().filter_map(Result::err).max_by_key(|it| it.is_trouble());
        // A count that could not be read must not pass for 0, nor hide another.
        let is_well = known.iter().all(|it| *it.1 == Value::Unsigned(0));
        match absence {
            Some(it) if known.is_empty() || it.is_trouble() && is_well => Err(it),
            None if known.is_empty() => Err(Reason::Unsupported.because("no read has that role")),
            _ => Ok(known),
        }
    }

    fn text(&self, role: Role) -> Reading<String> {
        let Value::Text(text) = self.known(role)?[0].1 else {
            return Err(Reason::Malformed.because("it is not text"));
        };
        Ok(text.lines().next().unwrap_or_default().chars().take(MAX_CHARS).collect())
    }

    fn highest(&self, role: Role) -> Reading<f64> {
        let in_our_unit = |(key, value): (&ReadKey, &Value)| {
            let (_, factor) = role.units().iter().find(|it| Some(it.0) == key.unit.as_deref())?;
            Some(
                factor
                    * match *value {
                        Value::Unsigned(it) => it as f64,
                        Value::Signed(it) => it as f64,
                        Value::Real(it) => it,
                        _ => return None,
                    },
            )
        };
        Ok(self.known(role)?.into_iter().filter_map(in_our_unit).fold(f64::MIN, f64::max))
    }

    fn sum(&self, role: Role) -> Reading<u64> {
        let count = |(_, value): (_, &Value)| if let Value::Unsigned(it) = value { *it } else { 0 };
        Ok(self.known(role)?.into_iter().map(count).fold(0, u64::saturating_add))
    }
}
