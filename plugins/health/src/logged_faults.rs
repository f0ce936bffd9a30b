//! What a device's present state says of its faults in the kernel's log. No answer of the device ends one.

use probe_host_sdk::{Answer, catalogue::kmsg::kernel_event as event};

use crate::prelude::*;

/// The Xids after which NVIDIA's catalogue asks only for a reset of the GPU. The last is the driver's own request.
const CURED_BY_A_RESET: [u32; 18] =
    [46, 48, 62, 74, 94, 95, 109, 110, 119, 120, 136, 143, 155, 156, 158, 171, 172, 154];

const UNCORRECTABLE: [u32; 3] = [48, 171, 172];
const CONTAINED: u32 = 94;
const UNCONTAINED: [u32; 3] = [64, 95, 140];

/// A saved log can tell of earlier boots too.
pub fn of_this_boot() -> Answer {
    let mut events = event::KIND.all();
    events.objects.retain(|it| it.get(event::IS_OF_AN_EARLIER_BOOT) != Some(true));
    events
}

/// Why these faults of a device only warn, if they do.
pub fn extenuation(node: &Node, address: PciAddress, faults: &[&Object]) -> Option<&'static str> {
    if faults.iter().all(|it| xid_of(it).is_some_and(|xid| CURED_BY_A_RESET.contains(&xid))) {
        let it = &node.reading_at(Topic::Recovery, address)?.1.recovery;
        return (!it.is_troubled && it.action.get().is_some() && it.request.is_none())
            .then_some("its driver asks for no reset now");
    }
    let are_a_nics =
        faults.iter().all(|it| it.get(event::EVENT_TYPE) == Some(event::event_type::NIC));
    let mut nics = node.nics.iter().chain(&node.minor_nics);
    (are_a_nics && nics.any(|nic| nic.address == Some(address) && nic.is_up()))
        .then_some("its link is up now")
}

/// Whether the log shows that the driver has confined each of a GPU's uncorrectable errors to the programs that it hit.
pub fn are_errors_contained(address: PciAddress) -> bool {
    let mut events = of_this_boot().objects;
    events.retain(|it| PciAddress::of(it, event::PCI_ADDRESS) == Some(address));
    let latest = |xids: &[u32]| {
        let chosen = events.iter().filter(|it| xid_of(it).is_some_and(|xid| xids.contains(&xid)));
        chosen.filter_map(|it| it.get(event::LAST_SEQUENCE)).max()
    };
    let asks_for_a_reset = |it: &Object| {
        xid_of(it) == Some(CONTAINED) && it.get(event::SEVERITY) == Some(event::severity::FAULT)
    };
    // The driver logs the error first, and then what it could do about it.
    latest(&[CONTAINED]) > latest(&UNCORRECTABLE)
        && latest(&UNCONTAINED).is_none()
        && !events.iter().any(asks_for_a_reset)
}

/// How many fatal PCIe errors the log has of a function, if the kernel has recovered from the last.
pub fn fatal_errors_recovered_from(address: PciAddress) -> u64 {
    let is_one = |it: &&Object| {
        PciAddress::of(it, event::PCI_ADDRESS) == Some(address)
            && [event::EVENT_TYPE, event::CODE].map(|key| it.get(key))
                == [Some(event::event_type::AER), Some("fatal")]
            && it.get(event::IS_OVER) == Some(true)
    };
    of_this_boot().objects.iter().filter(is_one).filter_map(|it| it.get(event::COUNT)).sum()
}

pub fn xid_of(event: &Object) -> Option<u32> {
    event
        .get(event::CODE)
        .filter(|_| event.get(event::EVENT_TYPE) == Some(event::event_type::XID))?
        .parse()
        .ok()
}
