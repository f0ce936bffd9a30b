//! `--ticket`: what a hardware vendor asks for, for each failed device.

mod labels;
mod message;

use probe_host_sdk::{
    catalogue::kmsg::kernel_event as event,
    facts,
    ledger::{Card, Episode},
    output::Table,
    text::Outline,
};
use serde::{Deserialize, Serialize};

use self::labels::{Label, Past};
use crate::{checks::device_count, devices::address_of, nameplate::Nameplates, prelude::*};

const SHOWN_EPISODES: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    node: Option<String>,
    /// When the node was read.
    date: String,
    #[serde(flatten)]
    machine: Machine,
    /// `None` for failures that name no device.
    device: Option<Label>,
    /// The switch and the port at the other end of each of its cables.
    uplinks: Vec<String>,
    findings: Vec<String>,
    events: Vec<String>,
    /// The device's episodes in the ledger, the latest last.
    episodes: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Machine {
    model: Option<String>,
    serial_number: Option<String>,
    chassis_model: Option<String>,
    chassis_serial_number: Option<String>,
    bios_version: Option<String>,
}

pub fn write(node: &Node, findings: &[Finding]) -> Vec<Ticket> {
    let failures = Vec::from_iter(findings.iter().filter(|it| it.status == Status::Fail));
    if failures.is_empty() {
        return Vec::new();
    }
    let ledger = &node.facts.ledger;
    let earlier = Since::Devices.earlier().and_then(Result::ok).filter(|_| ledger.terms.is_none());
    let then =
        earlier.as_ref().map_or_else(|| Past::in_ledger(node), |it| Past::in_snapshot(node, it));
    let now = Nameplates::now(node);

    // By address, and by whether it has gone: another card can have taken its address since.
    let mut devices = BTreeMap::<_, (Option<Label>, Vec<String>)>::new();
    for failure in failures {
        let mut labels: Vec<_> = if failure.check == device_count::CHECK.name {
            let is_of_the_model = |it: &Card| device_count::code_of_lost(&it.ids) == failure.code;
            then.gone(&now, is_of_the_model).into_iter().map(Some).collect()
        } else {
            failure
                .devices
                .iter()
                .filter_map(address_of)
                .map(|it| Some(then.label(it, &now)))
                .collect()
        };
        labels.extend(
            labels
                .is_empty()
                .then(|| node.declared().off_pci(&failure.subject).map(Label::off_pci)),
        );
        let Finding { check, subject, observed, expected, .. } = failure;
        for label in labels {
            let place = label.as_ref().map(|it| (it.place().to_owned(), it.has_left_the_bus));
            let (_, findings) =
                devices.entry((place.is_none(), place)).or_insert((label, Vec::new()));
            findings.push(format!("{check}: {subject}: {observed}, expected {expected}"));
        }
    }

    let (machine, events) = (Machine::ask(), event::KIND.all().objects);
    let (episodes, date) = (ledger.all_episodes(), facts::date());
    // A card that went with a boot has left its last words in the earlier log.
    let events_then = earlier.as_ref().map_or(Vec::new(), |it| it.all(event::KIND).objects);
    let uplinks = probe_host_sdk::uplinks::known();
    let ticket = |(device, findings): (Option<Label>, _)| {
        let gone = device.as_ref().filter(|it| it.has_left_the_bus);
        let is_taken = gone
            .and_then(|it| node.tree.get(PciAddress::parse(&it.nameplate.pci_address)?))
            .is_some();
        let mut events = events_of(device.as_ref(), &events, "");
        if gone.is_some() && (events.is_empty() || is_taken) {
            events = events_of(device.as_ref(), &events_then, ", in the earlier snapshot");
        }
        let episodes = episodes_of(device.as_ref(), node, &episodes);
        let address = device.as_ref().and_then(|it| PciAddress::parse(&it.nameplate.pci_address));
        let its_own = uplinks.iter().filter(|it| address.is_some_and(|at| it.is_at(at, None)));
        Ticket {
            uplinks: its_own.map(ToString::to_string).collect(),
            node: facts::node_name(),
            date: date.clone(),
            machine: machine.clone(),
            device,
            findings,
            events,
            episodes,
        }
    };
    devices.into_values().map(ticket).collect()
}

/// With no device, the node's own failures.
fn episodes_of(device: Option<&Label>, node: &Node, all: &[Episode]) -> Vec<String> {
    let (nameplate, cards) =
        (device.map(|it| &it.nameplate), node.cards.get().into_iter().flatten());
    let mut here = cards.filter(|it| {
        nameplate.is_some_and(|own| {
            own.pci_address == it.nameplate.pci_address && own.may_be(&it.nameplate)
        })
    });
    let card =
        if device.is_some_and(|it| it.has_left_the_bus) { here.next_back() } else { here.next() };
    let is_its = |it: &&Episode| match card {
        Some(card) => it.card.as_ref() == Some(&card.card),
        None if nameplate.is_some_and(|it| it.pci_address.is_empty()) => {
            it.serial_number.is_some()
                && nameplate.is_some_and(|own| own.serial_number == it.serial_number)
        }
        None => it.pci_address.as_ref() == nameplate.map(|it| &it.pci_address) && it.has_failed,
    };
    let line = |it: &Episode| {
        let end = it
            .ended
            .as_ref()
            .zip(it.ended_by)
            .map_or("open".into(), |(date, how)| format!("until {date} ({})", how.words()));
        format!("{}, {end}: {}: {}", it.first_seen, it.check_name, it.what())
    };
    let lines = Vec::from_iter(all.iter().filter(is_its).map(line));
    let left_out = lines.len().saturating_sub(SHOWN_EPISODES);
    let more = (left_out > 0)
        .then(|| format!("{left_out} earlier ones, which `probe-host history` lists"));
    more.into_iter().chain(lines.into_iter().skip(left_out)).collect()
}

/// With no device, the faults that name none.
fn events_of(device: Option<&Label>, events: &[Object], when: &str) -> Vec<String> {
    let address = device
        .and_then(|it| PciAddress::parse(&it.nameplate.pci_address))
        .map(PciAddress::first_function);
    let is_its = |it: &&Object| {
        PciAddress::of(it, event::PCI_ADDRESS).map(PciAddress::first_function) == address
            && (device.is_some() || it.get(event::SEVERITY) == Some(event::severity::FAULT))
    };
    let line = |it: &Object| {
        let name = [event::EVENT_TYPE, event::CODE, event::PLACE].map(|key| it.get(key));
        let name = Vec::from_iter(name.into_iter().flatten()).join(" ");
        let since_the_boot =
            it.get(event::LAST_TIME).map(|seconds| format!("{seconds:.0} s after the boot"));
        let time = since_the_boot.or(it.get(event::LAST_STAMP).map(Into::into));
        let time = time.map_or(String::new(), |it| format!(", last {it}"));
        let when = if it.get(event::IS_OF_AN_EARLIER_BOOT) == Some(true) {
            ", in an earlier boot"
        } else {
            when
        };
        let words = message::impersonal(it).or(it.get(event::MEANING).map(Into::into));
        format!("{name}, {}x{time}{when}: {}", shown(it.get(event::COUNT)), shown(words))
    };
    events.iter().filter(is_its).map(line).collect()
}

impl Machine {
    fn ask() -> Self {
        let Some(platform) = platform::KIND.all().objects.pop() else { return Self::default() };
        let text = |key| platform.get(key).map(String::from);
        let model = |vendor, model| {
            text(model)
                .map(|model| text(vendor).map_or(model.clone(), |it| format!("{it} {model}")))
        };
        Self {
            model: model(platform::VENDOR, platform::MODEL),
            serial_number: text(platform::SERIAL_NUMBER),
            chassis_model: model(platform::CHASSIS_VENDOR, platform::CHASSIS_MODEL),
            chassis_serial_number: text(platform::CHASSIS_SERIAL_NUMBER),
            bios_version: text(platform::BIOS_VERSION),
        }
    }
}

impl Ticket {
    fn fields(&self) -> Vec<(&'static str, Option<String>)> {
        let Machine { model, serial_number, chassis_model, chassis_serial_number, bios_version } =
            self.machine.clone();
        let of_node = [
            ("Node", self.node.clone()),
            ("System model", model),
            ("System serial", serial_number),
            ("Chassis model", chassis_model),
            ("Chassis serial", chassis_serial_number),
            ("BIOS", bios_version),
        ];
        let findings = self.findings.iter().map(|it| ("Finding", Some(it.clone())));
        let events = self.events.iter().map(|it| ("Log event", Some(it.clone())));
        let episodes = self.episodes.iter().map(|it| ("Episode", Some(it.clone())));
        [("Date", Some(self.date.clone()))]
            .into_iter()
            .chain(of_node)
            .chain(self.device.iter().flat_map(Label::fields))
            .chain(self.uplinks.iter().map(|it| ("Cabled to", Some(it.clone()))))
            .chain(findings)
            .chain(events)
            .chain(episodes)
            .collect()
    }

    pub fn table(&self) -> Table {
        let about = self.device.as_ref().map_or("the node", Label::place);
        let rows = self.fields().into_iter().map(|(name, value)| [name.into(), value.into()]);
        Table::new(
            &format!("ticket for {about} of {}", shown(self.node.as_ref())),
            [("field", ""), ("value", "")],
            rows,
        )
    }
}

pub fn lay_out(tickets: &[Ticket]) -> String {
    let text = |ticket: &Ticket| {
        let mut outline = Outline::new(0).aligned_at(16);
        ticket.fields().into_iter().for_each(|(label, value)| outline.field(label, value));
        outline.finish()
    };
    if tickets.is_empty() {
        "No device has failed.\n".into()
    } else {
        Vec::from_iter(tickets.iter().map(text)).join("\n")
    }
}
