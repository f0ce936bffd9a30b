//! The cards as wholes: their firmware and their memory.

use probe_host_sdk::{
    Answer, Children, Fault,
    catalogue::{
        amdsmi::{gpu, gpu_status},
        system::{gpu_firmware, pci_function, rdma_device},
    },
    gpus::{AMD, GpuCard},
    join::{self, PciAddress},
    output::Status,
};

use super::{NO_GPU, fail_if, usual};
use crate::{
    counters::{self, Baseline},
    node::Node,
    subject::Subject,
    verdict::Verdict,
};

pub struct Firmware {
    device: Subject,
    pub board: String,
    pub version: Option<String>,
}

/// The chip's ids and the card's, since makers of one chip have their own firmware.
pub fn gpu_board(gpu: &GpuCard) -> String {
    let id = |key| gpu.pci.and_then(|pci| pci.get(key)).unwrap_or_default();
    let card = [pci_function::SUBSYSTEM_VENDOR_ID, pci_function::SUBSYSTEM_ID].map(id);
    format!("{}:{:04x}:{:04x}", gpu.pci.and_then(join::ids).unwrap_or_default(), card[0], card[1])
}

/// Of the GPUs whose driver shows it.
pub fn gpu_firmware(node: &Node) -> (Vec<Firmware>, Option<Fault>) {
    let is_amdgpu =
        |gpu: &&GpuCard| gpu.pci.and_then(|it| it.get(pci_function::DRIVER)) == Some("amdgpu");
    let gpus = node.gpus.iter().filter(is_amdgpu);
    let answer = gpu_firmware::KIND.children_of(gpus.clone().filter_map(|gpu| gpu.pci));
    let versions = Children::from(answer.objects);
    let firmware = |gpu: &GpuCard| {
        let version = versions.one_of(gpu.pci).and_then(|it| it.get(gpu_firmware::VBIOS_VERSION));
        Firmware {
            device: Subject::gpu(gpu.address),
            board: gpu_board(gpu),
            version: version.map(Into::into),
        }
    };
    (gpus.map(firmware).collect(), answer.fault)
}

pub fn firmware(node: &Node, verdict: &mut Verdict) {
    verdict.skip("no two boards are alike, and no profile gives a version");
    super::note_unknown_boards(node, verdict);
    let (gpus, fault) = gpu_firmware(node);
    fault.iter().for_each(|fault| verdict.unknown("node", &fault.message));
    let gpus = gpus.into_iter().map(|it| (node.profile.board(&it.board).firmware, it));
    let nics = node.nics.iter().filter_map(|nic| {
        let version = nic.rdma?.get(rdma_device::FIRMWARE_VERSION).map(Into::into);
        Some((
            node.expected_of(nic).firmware,
            Firmware { device: nic.into(), board: nic.board(), version },
        ))
    });
    let all = Vec::from_iter(gpus.chain(nics));

    for (stated, Firmware { device, board, version }) in &all {
        let like = Vec::from_iter(all.iter().map(|(_, it)| it).filter(|it| it.board == *board));
        // In a tie the newer wins, and 28.41 is newer than 28.9.
        let numbers = |text: &str| {
            Vec::from_iter(
                text.split(|c: char| !c.is_ascii_digit()).map(|it| it.parse::<u64>().ok()),
            )
        };
        let versions = Vec::from_iter(
            like.iter().filter_map(|it| it.version.as_ref()).map(|it| (numbers(it), it)),
        );
        let usual = usual(&Vec::from_iter(&versions)).map(|((_, version), _)| *version);
        match (version, stated.as_ref().or(usual)) {
            _ if stated.is_none() && like.len() < 2 => {}
            (Some(version), Some(expected)) if version != expected => verdict.problem(
                fail_if(stated.is_some()),
                Subject { words: format!("{} (board {board})", device.words), ..device.clone() },
                version,
                expected,
                "bring its firmware to that version",
            ),
            (Some(version), _) => verdict.ok(device, version),
            (None, None) => {
                verdict.skip_part("the driver gives no firmware version for any like board")
            }
            (None, _) => verdict.unknown(device, "its driver gives no firmware version"),
        }
    }
}

/// Correctable errors are routine, and the counts are those since the driver loaded.
pub fn memory(node: &Node, verdict: &mut Verdict) {
    let cards = Vec::from_iter(node.gpus.iter().filter(|gpu| gpu.is_of(AMD)));
    if cards.is_empty() {
        return verdict.skip(if node.gpus.is_empty() { NO_GPU } else { "it is for AMD's GPUs" });
    }
    let Answer { objects: gpus, fault } = gpu::KIND.all();
    if let Some(fault) = fault {
        return verdict.unknown("AMD SMI", fault.message);
    }
    let statuses = Children::from(verdict.take(gpu_status::KIND.children_of(&gpus)));
    let baseline = Baseline::of(gpu_status::KIND, node, verdict);

    for card in cards {
        // A card's first partition speaks for it.
        let own = gpus.iter().find(|it| PciAddress::of(it, gpu::PCI_ADDRESS) == card.address);
        let (status, subject) = (statuses.one_of(own), Subject::gpu(card.address));
        let key = gpu_status::ECC_UNCORRECTABLE;
        match status.and_then(|it| counters::new_errors(baseline.as_ref(), it, key.name)) {
            Some((0, since)) => verdict.ok(subject, format!("none {since}")),
            Some((count, since)) => verdict.problem(
                Status::Fail,
                subject,
                format!("{count} uncorrectable ECC errors {since}"),
                "none",
                "reset the GPU, see `amd-smi bad-pages`, and replace it if this recurs",
            ),
            None if own.is_none() => verdict.unknown(subject, "AMD SMI does not see it"),
            None => verdict.lacks(subject, status, key),
        }
    }
}
