//! What a device's present state says of its faults in the kernel's log. No answer of the device ends one.

use probe_host_sdk::{Object, catalogue::kmsg::kernel_event as event, join::PciAddress, nics};

use crate::node::Node;

/// The Xids after which NVIDIA's catalogue asks only for a reset of the GPU. The last is the driver's own request.
const CURED_BY_A_RESET: [u32; 18] =
    [46, 48, 62, 74, 94, 95, 109, 110, 119, 120, 136, 143, 155, 156, 158, 171, 172, 154];

const UNCORRECTABLE: [u32; 3] = [48, 171, 172];
const CONTAINED: u32 = 94;
const UNCONTAINED: [u32; 3] = [64, 95, 140];

/// Why these faults of a device only warn, if they do.
pub fn extenuation(node: &Node, address: PciAddress, faults: &[&Object]) -> Option<&'static str> {
    if faults.iter().all(|it| xid_of(it).is_some_and(|xid| CURED_BY_A_RESET.contains(&xid))) {
        let gpu = node.nvidia().at(address).filter(|gpu| gpu.trouble().is_none())?;
        return (!gpu.asks_for_recovery()?).then_some("its driver asks for no reset now");
    }
    let are_a_nics = faults.iter().all(|it| it.get(event::EVENT_TYPE) == Some("nic"));
    (are_a_nics && has_a_link(node, address)).then_some("its link is up now")
}

/// Whether the log shows that the driver has confined each of a GPU's uncorrectable errors to the programs that it hit.
pub fn are_errors_contained(address: PciAddress) -> bool {
    let mut events = event::KIND.all().objects;
    events.retain(|it| PciAddress::of(it, event::PCI_ADDRESS) == Some(address));
    let latest = |xids: &[u32]| {
        let chosen = events.iter().filter(|it| xid_of(it).is_some_and(|xid| xids.contains(&xid)));
        chosen.filter_map(|it| it.get(event::LAST_SEQUENCE)).max()
    };
    let asks_for_a_reset =
        |it: &Object| xid_of(it) == Some(CONTAINED) && it.get(event::SEVERITY) == Some("fault");
    // The driver logs the error first, and then what it could do about it.
    latest(&[CONTAINED]) > latest(&UNCORRECTABLE)
        && latest(&UNCONTAINED).is_none()
        && !events.iter().any(asks_for_a_reset)
}

pub fn xid_of(event: &Object) -> Option<u32> {
    event.get(event::CODE).filter(|_| event.get(event::EVENT_TYPE) == Some("xid"))?.parse().ok()
}

fn has_a_link(node: &Node, address: PciAddress) -> bool {
    let mut nics =
        node.nics.iter().chain(&node.minor_nics).filter(|nic| nic.address == Some(address));
    nics.any(|nic| {
        nic.ports.iter().any(|port| port.is_active())
            || nic.rdma.is_none() && nic.netdevs.iter().any(|it| nics::has_link(it) == Some(true))
    })
}
