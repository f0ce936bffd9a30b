//! Checks PCIe Access Control Services (ACS). An ACS redirect sends peer-to-peer traffic between two devices up through the
//! CPU.
//!
//! **Fails** if a redirect is on in a switch that a GPU shares with a fabric NIC or with another GPU.
//!
//! **Warns** if a redirect is on elsewhere on the path between those devices.
//!
//! **Ignores** all other bridges. It also ignores virtual machines, which need ACS.
//!
//! A node with Data Direct, such as GB300, needs redirects. On such a node the check only warns, and only if the redirects
//! differ from those that rdma-core's `rdma_topo` sets.
//!
//! **Codes:** `redirect`, `data-direct`.

use probe_host_sdk::gpus::DirectPath;

use crate::prelude::*;

pub const CHECK: Check = Check::new("acs", "no ACS redirect between a GPU and its peers", judge);

const REQUESTS: &str = pci_config::acs_control::REQREDIR;
const COMPLETIONS: &str = pci_config::acs_control::CMPLTREDIR;

/// A redirect in a switch that two peers share sends their traffic up to the CPU, and fails. Elsewhere
/// above them, it goes that way in any case.
fn judge(node: &Node, verdict: &mut Verdict) {
    note_unknown_hypervisor(node, verdict);
    if node.may_be_a_guest() {
        return verdict.skip("a virtual machine needs ACS");
    }
    verdict.skip("no bridge is between a GPU and a peer");
    if !node.gpus.is_empty() {
        note_devices_off_pci(node, verdict);
    }
    let (gpus, nics) = (node.gpu_addresses(), node.fabric_addresses());
    let direct = gpus::direct_paths(node.tree);
    if !direct.is_empty() {
        // On such a node, all other bridges are meant to keep the kernel's redirects.
        let watched = direct.into_iter().filter(|path| gpus.contains(&path.gpu));
        return watched.for_each(|path| direct_path(node, path, verdict));
    }
    let [gpus, nics] = [gpus, nics]
        .map(|all| Vec::from_iter(all.into_iter().map(|it| (it, bridges_down_to(node, it)))));
    let mut between = BTreeMap::<PciAddress, (bool, [PciAddress; 2])>::new();
    for (index, (gpu, own)) in gpus.iter().enumerate() {
        for (peer, others) in gpus[index + 1..].iter().chain(&nics) {
            let shared = shared_bridges(own, others);
            for &bridge in own[shared..].iter().chain(&others[shared..]) {
                let pair = (shared > 0, [*gpu, *peer]);
                let kept = between.entry(bridge).or_insert(pair);
                *kept = if pair.0 && !kept.0 { pair } else { *kept };
            }
        }
    }

    let bridges = between.keys().filter_map(|&bridge| node.tree.get(bridge));
    node.config_spaces.read(bridges, verdict);
    for (bridge, (is_in_shared_switch, [gpu, peer])) in between {
        let config = node.config_spaces.of(node.tree.get(bridge));
        let config = config.as_deref();
        let found = redirects(config);
        if let Some(redirects @ [_, ..]) = found.as_deref() {
            verdict
                .problem(
                    "redirect",
                    fail_if(is_in_shared_switch),
                    Subject::at(
                        format!("bridge {bridge}, between {gpu} and {peer}"),
                        [bridge, gpu, peer],
                    ),
                )
                .saw(format!("{} on", redirects.join(" and ")), "no redirect")
                .advise(format!(
                    "turn ACS off in the firmware, or run: setpci -s {bridge} ECAP_ACS+6.w=0"
                ));
        } else if found.is_some() || lacks_capability(config, pci_config::ACS_CONTROL) {
            verdict.ok(bridge, "no redirect");
        } else {
            verdict.lacks(bridge, config, pci_config::ACS_CONTROL);
        }
    }
}

/// Data Direct needs redirects, and these exactly. They are those of rdma-core's `rdma_topo`.
fn direct_path(node: &Node, path: DirectPath, verdict: &mut Verdict) {
    let [to_dma, to_gpu] = [path.dma, path.gpu].map(|it| bridges_down_to(node, it));
    let shared = shared_bridges(&to_dma, &to_gpu);
    let needs: [(_, &[&str]); 3] = [
        (to_dma.first(), &[REQUESTS, COMPLETIONS]),
        (to_dma.get(shared), &[COMPLETIONS]),
        (to_gpu.get(shared), &[REQUESTS]),
    ];
    let needs =
        Vec::from_iter(needs.into_iter().filter_map(|(bridge, needed)| Some((*bridge?, needed))));
    let bridges = needs.iter().filter_map(|&(bridge, _)| node.tree.get(bridge));
    node.config_spaces.read(bridges, verdict);
    let described = |bridge, redirects: &[&str]| match redirects {
        [] => format!("no redirect on {bridge}"),
        _ => format!("{} on {bridge}", redirects.join(" and ")),
    };
    let (mut wrong, mut observed, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    for (bridge, needed) in needs {
        let config = node.config_spaces.of(node.tree.get(bridge));
        let config = config.as_deref();
        match redirects(config) {
            Some(found) if found == needed => {
                verdict.ok(bridge, "the redirects that Data Direct needs")
            }
            Some(found) => {
                wrong.push(bridge);
                observed.push(described(bridge, &found));
                expected.push(described(bridge, needed));
            }
            None if lacks_capability(config, pci_config::ACS_CONTROL) => {}
            None => verdict.lacks(bridge, config, pci_config::ACS_CONTROL),
        }
    }
    if !wrong.is_empty() {
        verdict
            .problem(
                "data-direct",
                Warn,
                Subject::at(
                    format!("Data Direct to GPU {}", path.gpu),
                    wrong.into_iter().chain([path.gpu]),
                ),
            )
            .saw(observed.join(", "), expected.join(", "))
            .advise("leave ACS on; run `rdma_topo write-grub-acs` from rdma-core, and reboot");
    }
}

/// From the root port down. A card's own bridges are on the way too.
fn bridges_down_to(node: &Node, device: PciAddress) -> Vec<PciAddress> {
    let mut bridges = Vec::from_iter(node.tree.bridges_above(device).map(|(it, _)| it));
    bridges.reverse();
    bridges
}

fn shared_bridges(one: &[PciAddress], other: &[PciAddress]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}

/// Those that are on. `None` if the bridge's ACS was not read.
fn redirects(config: Option<&Object>) -> Option<Vec<&str>> {
    let names = config?.get(pci_config::ACS_CONTROL)?.names.iter().map(String::as_str);
    Some(names.filter(|name| [REQUESTS, COMPLETIONS].contains(name)).collect())
}

#[test]
fn a_redirect_in_a_shared_switch_fails() {
    let control = probe_host_sdk::BitSet { bits: 4, names: vec![REQUESTS.into()] };
    let machine = h100().at("03:00.0").with(pci_config::KIND, pci_config::ACS_CONTROL, &control);
    machine.gives(&CHECK, "fail redirect");
}
