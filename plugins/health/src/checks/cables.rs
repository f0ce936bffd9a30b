//! Checks the module in each port. [Reading a module](reports.md#cables) can stall a NIC, so this check runs only if you
//! name it in `--only` or in the profile's `[severity]` table.
//!
//! **Fails** if a fabric NIC's module reports a fault, or is past one of its own alarm thresholds.
//!
//! **Warns** if:
//!
//! - A module is past one of its own warning thresholds.
//! - A module is past an alarm threshold, but its port is down. A down port may be a spare, which `port-state` decides.
//! - With `--since`: the port has new blocks that forward error correction (FEC) could not correct.
//!
//! **Ignores** unused lanes, passive copper cables and empty cages. An InfiniBand port is skipped, because Linux gives no
//! access to its module.
//!
//! **Codes:** `module-fault`, `past-threshold`, `fec-uncorrectable`.

use probe_host_sdk::{
    cables::{Cable, IPOIB_HAS_NO_MODULE, NEEDS_AN_INTERFACE, Quantity},
    catalogue::cables::{cable_lane, cable_module},
};

use crate::prelude::*;

pub const CHECK: Check = Check::new(
    "cables",
    "every cable's module within its own thresholds, and no block lost to FEC",
    judge,
)
.on_request(|_| false);

const CLEAN: &str =
    "clean and reseat both ends of the cable; if that does not help, replace the cable";
const REPLACE: &str = "reseat the module, and replace it if the fault remains";
const COOL: &str = "check the airflow over the NIC; if its neighbours are cool, replace the module";
/// A module has 24 readings, and the first few tell the story.
const NAMED_BREACHES: usize = 4;

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("no port has a module that can be read");
    let is_ignored = |it: &Object| {
        node.ignores(PciAddress::of(it, netdev::PCI_ADDRESS))
            || it.get(netdev::NAME).is_some_and(|name| node.profile.ignores_name(name))
    };
    let ports = Vec::from_iter(
        node.facts.network.netdevs.iter().filter(|it| join::is_own_port(it) && !is_ignored(it)),
    );
    let [modules, lanes, qualities] = [cable_module::KIND, cable_lane::KIND, link_quality::KIND]
        .map(|kind| Children::from(verdict.take(kind.children_of(ports.iter().copied()))));
    let baseline = Baseline::since(Since::Rates, node);

    for nic in node.fabric().filter(|nic| nic.netdevs.iter().all(|it| nics::is_ipoib(it))) {
        let why = if nic.netdevs.is_empty() { NEEDS_AN_INTERFACE } else { IPOIB_HAS_NO_MODULE };
        verdict.out_of_reach(nic, why);
    }
    for port in ports {
        let (cage, mut symptoms) = (modules.one_of(Some(port)), Symptoms::default());
        let cable = Cable::of(port, cage, lanes.of(port));
        let name = name_of(node, port, cable);
        cable.iter().for_each(|cable| add_readings(cable, &mut symptoms));
        let lost = link_quality::FEC_UNCORRECTABLE_BLOCKS.name;
        if let Some(excess) = baseline.as_ref().and_then(|it| {
            it.excess(qualities.one_of(Some(port))?, lost, limits::FEC_UNCORRECTABLE)
        }) {
            symptoms.add(excess.code, excess.status, excess.observed, CLEAN);
        }
        match cage {
            _ if symptoms.report(
                &name,
                "within the module's own thresholds, and no lost block",
                verdict,
            ) => {}
            Some(cage) if cage.is_unreadable(cable_module::IDENTIFIER) => {
                verdict.lacks(&name, Some(cage), cable_module::IDENTIFIER)
            }
            Some(cage) if cable.is_some() => {
                for part in lanes.of(port).iter().chain([cage]) {
                    let readings = part.attributes.iter().filter(|it| it.unit.is_some());
                    verdict.could_read(
                        &name,
                        Some(part),
                        &Vec::from_iter(readings.map(|it| &*it.key)),
                    );
                }
                verdict.ok(&name, "within their thresholds")
            }
            _ => {}
        }
    }
}

fn add_readings(cable: &Cable, symptoms: &mut Symptoms) {
    let has_failed =
        cable.module.state(cable_module::STATE).map(|it| it == cable_module::state::FAULT);
    symptoms.add_if(has_failed, "module-fault", Fail, "the module reports a fault", REPLACE);
    // `port-state` knows whether a port that is down is a spare.
    let is_down = nics::has_link(cable.interface) == Some(false);
    let mut breaches = cable.breaches();
    breaches.sort_by_key(|it| !it.is_alarm);
    for breach in breaches.iter().take(NAMED_BREACHES) {
        let advice = match breach.quantity {
            Quantity::RxPower => CLEAN,
            Quantity::Temperature => COOL,
            _ => REPLACE,
        };
        symptoms.add(
            "past-threshold",
            if is_down { Warn } else { breach.status() },
            breach.to_string(),
            advice,
        );
    }
}

fn name_of(node: &Node, port: &Object, cable: Option<Cable>) -> Subject {
    let label = cable.map(|it| format!(" ({})", it.name())).unwrap_or_default();
    let can_fail = node.fabric().any(|nic| nic.netdevs.iter().any(|it| it.id == port.id));
    Subject::at(
        format!("cable of {}{label}", shown(port.get(netdev::NAME))),
        PciAddress::of(port, netdev::PCI_ADDRESS),
    )
    .failing_if(can_fail)
}

#[test]
fn a_fault_beside_the_fabric_only_warns() {
    use cable_module::{KIND, STATE, state::FAULT};
    h100().with(KIND, STATE, &choice(FAULT)).gives(&CHECK, "warn module-fault");
}
