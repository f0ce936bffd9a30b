//! Finds missing GPUs, accelerators, NICs and NVMe drives.
//!
//! **Fails** if:
//!
//! - The node has fewer GPUs, accelerators, NVMe drives, fabric NICs or active ports than the profile says.
//! - The node has fewer GPUs, accelerators, NVSwitches or fabric NICs of some model than the [ledger](ledger.md) knows, or than
//!   the `--since` baseline had.
//! - A NIC that the profile's `[purposes]` calls `compute` is not there, and the profile has no `fabric-nics`.
//!
//! **Warns** if:
//!
//! - The node has more devices than the profile says.
//! - An NVMe drive has gone. If a file system was on it, [`file-systems`](#file-systems) fails.
//! - The node has too few of the RDMA NICs that are not fabric NICs.
//! - One PCIe switch is missing a NIC or a GPU that most identical switches have, or the PCIe port for an NVSwitch is
//!   empty. This is only a warning, because the node may be built that way. If it is, put the device count in a profile,
//!   or add the switch to the profile's `ignore` list.
//!
//! **Is unknown** if `--exclude` may hide the devices that the profile misses. An excluded NIC does not excuse a missing
//! GPU, and one excluded card does not excuse two missing cards.
//!
//! **Ignores** GPU partitions, virtual functions and a BMC's display, which do not count as GPUs. The kernel can assign
//! each RDMA device to a single network namespace. In that mode, a device that probe-host cannot see is not counted as
//! missing.
//!
//! **Codes:** `too-few-WHAT` and `too-many-WHAT` for a count of the profile, as in `too-few-gpus`; `lost-IDS` for a model
//! that the baseline had, as in `lost-10de:2330`; `absent-rail`, `empty-place`.

use probe_host_sdk::{
    device,
    gaps::{Gap, Lack},
    ledger::Card,
};

use crate::{counts::Count, ledger, prelude::*};

pub const CHECK: Check = Check::new(
    "device-count",
    "as many devices as the profile, the --since snapshot and identical switches have",
    judge,
)
.lasting(|code| if code.starts_with(LOST) { Lifetime::Remembered } else { Lifetime::Present })
.of_hardware(|code| code.starts_with(LOST));

const LOST: &str = "lost-";
const ADVICE: &str =
    "see which is missing with `probe-host run topology`, and check the kernel log";

const REWRITE: &str = "if the profile counts frontend NICs too, as release 1.0 did, count only the fabric: run `probe-host health --write-profile` on a good node. Otherwise see which NIC is missing with `probe-host topology`";

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("neither a profile nor --since gives a count");
    // A list that was cut short proves nothing missing.
    if node.facts.fault.is_some() {
        return;
    }
    let (counts, profile) = (&node.counts, node.profile);
    let stated = [
        ("gpus", "GPUs", true, counts.gpus(profile)),
        ("accelerators", "accelerators", true, counts.accelerators(profile)),
        ("drives", "NVMe drives", true, counts.drives(profile)),
        ("fabric-nics", "fabric NICs", true, counts.fabric_nics(profile)),
        ("active-ports", "active ports", true, counts.active_ports(profile)),
        ("other-nics", "other NICs", false, counts.other_nics(profile)),
        ("other-active-ports", "other active ports", false, counts.other_active_ports(profile)),
    ];
    let stated = stated.into_iter().filter_map(|(name, what, can_fail, it)| {
        Some((name, format!("too-few-{name}"), devices(what, can_fail), it?))
    });
    let since = since_then(node, verdict).into_iter();
    let counts =
        Vec::from_iter(stated.chain(since.map(|(lack, what, count)| ("", lack, what, count))));
    let unidentified = node.facts.functions.iter().filter_map(class::why_unidentified).count();
    for (name, lack, what, count @ Count { found, expected, .. }) in counts {
        if found == expected {
            verdict.ok(&what, format!("{found} {}", what.words));
        } else if found > expected {
            verdict
                .problem(&format!("too-many-{name}"), Warn, what)
                .saw(found, expected)
                .advise("check that the profile is meant for this node");
        } else if found + count.out_of_sight >= expected {
            verdict.skip_part("some RDMA devices may be in other network namespaces");
        } else if count.shortfall() == 0 {
            verdict.blocked(what, hidden_by_exclude());
        } else if count.shortfall() <= unidentified {
            let cause =
                format!("{found} of {expected}, and some PCI functions cannot be identified");
            verdict.unknown(what, cause);
        } else {
            let advice = if count.takes_in_others { REWRITE } else { ADVICE };
            let places = emptied(node, name, &what.addresses);
            verdict
                .problem(&lack, Fail, what)
                .saw(format!("{found}{places}"), expected)
                .advise(advice);
        }
    }
    if verdict.has_problems() || unidentified > 0 {
        return;
    }
    absent_rails(node, verdict);
    verdict.covers("node");

    // A count that someone has given says more than the node's symmetry.
    let is_stated = |gap: &&Gap| match gap.lack {
        Lack::Gpu => profile.gpus.is_some(),
        Lack::FabricNic => profile.fabric_nics.is_some() && node.counts.are_of_rails(),
        Lack::Switch => false,
    };
    if !verdict.has_problems() {
        node.gaps.iter().filter(|gap| !is_stated(gap)).for_each(|gap| report(gap, verdict));
    }
}

/// Where the missing devices were, going by what the node had at these addresses, or else by its shape.
fn emptied(node: &Node, count: &str, gone: &[PciAddress]) -> String {
    let slots = pci_slot::KIND.all().objects;
    let remembered = gone.iter().map(|&address| {
        let known = node.facts.ledger.in_service().find(|it| address_of(it) == Some(address));
        let slot = known.and_then(|it| it.nameplate.slot.as_deref());
        let slot = slot.or_else(|| node.tree.slot_name(address, &slots));
        slot.map_or(address.to_string(), |slot| format!("slot {slot} ({address})"))
    });
    let lack = match count {
        "gpus" | "accelerators" => Some(Lack::Gpu),
        "fabric-nics" => Some(Lack::FabricNic),
        _ => None,
    };
    let of_gaps =
        node.gaps.iter().filter(|it| Some(it.lack) == lack).flat_map(|it| &it.empty_ports);
    let places = Vec::from_iter(remembered.chain(of_gaps.map(|&it| gaps::place(it, &slots))));
    // With no like switches to go by, it was in any of the slots that are empty.
    let named =
        |port| Some(gaps::place(port, &slots)).filter(|_| gaps::slot_of(port, &slots).is_some());
    let empty = node
        .tree
        .iter()
        .filter(|(port, it)| class::is_bridge(it) && node.tree.children(*port).is_empty());
    let any = empty.filter(|_| places.is_empty() && lack.is_some()).filter_map(|it| named(it.0));
    nothing_in(&[Vec::from_iter(any), places].concat())
}

fn nothing_in(places: &[String]) -> String {
    if places.is_empty() { String::new() } else { format!(", and nothing in {}", some_of(places)) }
}

pub fn hidden_by_exclude() -> Obstacle {
    Obstacle::new("--exclude hides some devices")
        .advising("leave the excluded devices out of the profile's count")
}

/// A count of the fabric NICs says more than their names, which change when a card is moved.
fn absent_rails(node: &Node, verdict: &mut Verdict) {
    let is_watched = |name: &&&str| {
        node.profile.fabric_nics.is_none()
            && !node.facts.exclusions.may_hide(name)
            && !node.profile.ignores_name(name)
    };
    for name in node.absent_rails.iter().filter(is_watched) {
        let address = PciAddress::parse(name);
        if address.is_none() && node.facts.network.may_be_elsewhere() {
            verdict.skip_part("some RDMA devices may be in other network namespaces");
            continue;
        }
        verdict.problem("absent-rail", Fail, Subject::at(format!("fabric NIC {name}"), address)).saw("it is not there", "present, since the profile's [purposes] calls it compute").advise("check the kernel log, and reseat the card; if this node has no such NIC, take it out of the profile");
    }
}

fn devices(words: &str, can_fail: bool) -> Subject {
    Subject::from(words).failing_if(can_fail)
}

/// A node may be built so, and so this only warns.
fn report(gap: &Gap, verdict: &mut Verdict) {
    let (Gap { switch, empty_ports, gpus, found, expected, .. }, devices) = (gap, gap.lack.words());
    let list = |addresses: &[PciAddress]| {
        some_of(&Vec::from_iter(addresses.iter().map(ToString::to_string)))
    };
    let beside =
        if gpus.is_empty() { String::new() } else { format!(", beside GPU {}", list(gpus)) };
    let slots = pci_slot::KIND.all().objects;
    let empty = nothing_in(&Vec::from_iter(empty_ports.iter().map(|&it| gaps::place(it, &slots))));
    verdict.problem("empty-place", Warn, Subject::at(format!("{devices} of switch {switch}{beside}"), empty_ports.iter().copied().chain([*switch]))).saw(format!("{found}{empty}"), format!("{expected}, as on identical switches")).advise(format!("check the kernel log, and reseat the card; if the node is designed that way, ignore {switch} in a profile"));
}

/// Of the finding that a model has fewer devices than it had.
pub fn code_of_lost(ids: &str) -> String {
    format!("{LOST}{ids}")
}

/// Whether the user has left out a card that the ledger knows.
pub fn is_left_out(node: &Node, card: &Card) -> bool {
    let address = &card.nameplate.pci_address;
    node.facts.exclusions.may_hide(address) || node.profile.ignores(PciAddress::parse(address))
}

/// The cards that the node had, each with whether its address still holds. A boot can change those.
fn cards_then(node: &Node, verdict: &mut Verdict) -> Vec<(Card, bool)> {
    let ledger = &node.facts.ledger;
    // With no cards yet, the ledger's own baseline for devices is one that release 1.1 kept.
    let earlier = match ledger.terms {
        Some(_) => Earlier::named_by("devices-since").filter(|_| ledger.cards.is_empty()).map(Ok),
        None => Since::Devices.earlier(),
    };
    let Some(earlier) = earlier else {
        let is_ignored = |it: &Card| {
            address_of(it)
                .is_some_and(|it| node.tree.get(it).is_none() && node.profile.ignores(Some(it)))
        };
        let boot = ledger.head.as_ref().map(|it| it.boot);
        return ledger
            .in_service()
            .filter(|it| !is_ignored(it))
            .map(|it| (it.clone(), Some(it.boot) == boot))
            .collect();
    };
    let Ok(earlier) = earlier.map_err(|why| verdict.unknown("node", why)) else {
        return Vec::new();
    };
    let [functions, _] =
        [pci_function::KIND, rdma_device::KIND].map(|it| verdict.take(earlier.all(it)));
    let is_the_same_boot = node.is_in_the_boot_of(&earlier);
    ledger::cards_of(node, &earlier, &functions, false)
        .into_iter()
        .map(|it| (it, is_the_same_boot))
        .collect()
}

fn address_of(card: &Card) -> Option<PciAddress> {
    PciAddress::parse(&card.nameplate.pci_address)
}

/// For each model that the node had: the code, and how many are left.
fn since_then(node: &Node, verdict: &mut Verdict) -> Vec<(String, Subject, Count)> {
    let (then, exclusions) = (cards_then(node, verdict), &node.facts.exclusions);
    let now = if then.is_empty() { BTreeMap::new() } else { device::census(node.tree) };
    let is_hidden = |it: &&Card| exclusions.may_hide(&it.nameplate.pci_address);
    let counted = |had: Vec<&(Card, bool)>| {
        let (first, cards) = (&had[0].0, had.iter().map(|it| &it.0));
        let (ids, has) = (&first.ids, now.get(&first.ids).map_or(0, Vec::len));
        let rails_then = cards.clone().filter(|it| it.is_rail && !is_hidden(it)).count();
        let rails_now = node.all_nics().filter(|nic| nic.is_fabric() && nic.chip() == *ids).count();
        let was_a_rail = has < had.len() && rails_now < rails_then;
        cards.clone().any(|it| it.is_needed).then_some(())?;
        let unseen = cards.filter(|it| address_of(it).is_none_or(|it| node.tree.get(it).is_none()));
        let (left_out, gone): (Vec<_>, Vec<_>) = unseen.partition(is_hidden);
        // A card that only may be hidden is still expected, or a lost one would pass.
        let excluded = if exclusions.say_what_they_hide() { 0 } else { left_out.len() };
        let expected = had.len().saturating_sub(left_out.len() - excluded);
        let found = has.min(expected);
        let model = devices(
            &first.chip,
            found == expected || !(first.is_nic || first.is_drive) || was_a_rail,
        );
        let addresses =
            gone.into_iter().filter(|_| had.iter().all(|it| it.1)).filter_map(address_of).collect();
        Some((
            code_of_lost(ids),
            Subject { addresses, ..model },
            Count { found, expected, excluded, ..Count::default() },
        ))
    };
    repeats::group(&then, |it| &it.0.ids).into_iter().filter_map(counted).collect()
}

#[test]
fn a_gpu_fewer_than_the_profile_says_fails() {
    h100().with_profile("gpus = 9").gives(&CHECK, "fail too-few-gpus");
}
