//! `--write-profile`: a profile that expects what this node has.

use probe_host_sdk::value::agreed;
use serde::Serialize;

use crate::{
    checks::{firmware, memory_and_cpus, mtu, port_state},
    layout,
    prelude::*,
    profile::{Board, Positive, Versions},
    roster::CHECKS,
    units::Size,
    wanted::Wanted,
};

/// The checks whose expectations a profile would take from this node.
const DESCRIBED: [&str; 3] = [port_state::CHECK.name, mtu::CHECK.name, firmware::CHECK.name];

#[derive(Serialize)]
struct Written {
    profile: Profile,
}

pub fn write_profile(node: &Node) -> Result<(), Failure> {
    if let Some(fault) = &node.facts.fault {
        return Err(fault.clone().into());
    }
    if let Some(why) = node.profile.unapplied.first() {
        return Err(Failure::Usage(why.clone()));
    }
    // Under its own profile a dead port would pass for a spare, so the node is judged without.
    let described = CHECKS.iter().filter(|check| DESCRIBED.contains(&&*check.name));
    let findings = Vec::from_iter(
        described.filter_map(|check| check.run(node, false)).flat_map(|it| it.findings),
    );
    if let worst @ (Status::Warn | Status::Fail) = verdict::worst_of(&findings) {
        let brief = layout::brief(&findings, worst);
        output::note(&format!("this node may be a poor model for a profile: {brief}"));
    }
    if !node.facts.exclusions.is_empty() {
        output::note("the counts leave out the excluded devices");
    }
    let mut profile = Profile::read_typed()?.expecting(&node.counts, boards(node));
    let modes = node
        .libraries(Topic::Driver)
        .flat_map(|it| it.gpus())
        .map(|it| it.identity.is_persistent.get());
    profile.persistence_mode = agreed(modes).flatten().filter(|is_on| *is_on);
    let size = memory_and_cpus::present(node).0;
    (profile.memory, profile.cpus) = (size.memory.map(Size), size.cpus);
    output::document(&Written { profile }, |written| written.profile.text());
    Ok(())
}

/// Where like cards disagree, that is left open.
fn boards(node: &Node) -> BTreeMap<String, Board> {
    let rails = node.rails();
    let active = Vec::from_iter(rails.iter().filter(|rail| rail.port.is_active()));
    let mut boards = BTreeMap::new();
    for name in node.nics.iter().map(|nic| nic.board()).filter(|name| !name.is_empty()) {
        // Where rails and other NICs have one board, its table is the rails'.
        let is_fabric = node.fabric().any(|nic| nic.board() == name);
        let like =
            || active.iter().filter(|it| it.board == name && it.nic.is_fabric() == is_fabric);
        let ports = || like().map(|it| it.port);
        let devices = node.nics.iter().filter(|it| it.board() == name).filter_map(|it| it.rdma);
        let job_ports = like().flat_map(|it| &it.nic.job_ports).filter(|port| port.is_active());
        let interfaces = job_ports.filter(|port| port.is_ethernet()).filter_map(|port| port.netdev);
        let board = Board {
            rate: agreed(ports().filter_map(|port| port.rate())).map(Positive),
            mtu: agreed(interfaces.filter_map(|it| it.get(netdev::MTU))),
            firmware: agreed(devices.filter_map(|it| it.get(rdma_device::FIRMWARE_VERSION)))
                .map(exactly),
        };
        boards.insert(name, board);
    }
    let versions = firmware::gpu_firmware(node).0;
    for gpu in versions.iter().filter(|gpu| gpu.version.is_some()) {
        let like = versions.iter().filter(|it| it.board == gpu.board);
        let firmware = agreed(like.filter_map(|it| it.version.as_deref())).map(exactly);
        boards.insert(gpu.board.clone(), Board { firmware, ..Board::default() });
    }
    boards
}

fn exactly(version: &str) -> Versions {
    Versions(Wanted::exactly(version.into()))
}
