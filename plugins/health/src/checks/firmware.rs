//! **Fails** if a firmware version is not among those that the profile allows.
//!
//! **Warns** if a NIC or a GPU has a different firmware version from identical boards.
//!
//! **Ignores** differences between boards of different types, and between the two GPUs of one board. It also ignores
//! drivers that report no version, such as EFA's.
//!
//! **Codes:** `wrong-version`.

use probe_host_sdk::versions;

use crate::{prelude::*, wanted::Wanted};

pub const CHECK: Check =
    Check::new("firmware", "the same firmware version on identical boards", judge);

pub struct Firmware {
    device: Subject,
    pub board: String,
    pub version: Option<String>,
    /// Which of how many GPUs on its board it is. Each place has a VBIOS of its own.
    place: (usize, usize),
}

const ALONE: (usize, usize) = (0, 1);

/// The chip's ids and the card's, since makers of one chip have their own firmware.
pub fn gpu_board(gpu: &GpuCard) -> String {
    board_of(gpu.pci)
}

fn board_of(function: Option<&Object>) -> String {
    let id = |key| function.and_then(|pci| pci.get(key)).unwrap_or_default();
    let card = [pci_function::SUBSYSTEM_VENDOR_ID, pci_function::SUBSYSTEM_ID].map(id);
    format!("{}:{:04x}:{:04x}", function.and_then(join::ids).unwrap_or_default(), card[0], card[1])
}

/// Of the cards that plugins describe. One with no address has its kind for a board.
pub fn of_declared(node: &Node) -> impl Iterator<Item = Firmware> {
    node.declared().gpus().iter().filter_map(|it| {
        let board = it.address.map(|it| board_of(node.tree.get(it))).or(it.identity.ids.clone())?;
        let (device, version) = (it.name.clone(), Some(it.identity.firmware.get()?.into()));
        Some(Firmware { device, board, version, place: ALONE })
    })
}

/// Of the GPUs whose driver shows it.
pub fn gpu_firmware(node: &Node) -> (Vec<Firmware>, Option<Fault>) {
    // Where no library gives it, the kernel driver does.
    let is_in_sysfs =
        |gpu: &&GpuCard| Vendor::driving(gpu).is_some_and(|it| !it.tells(Topic::Firmware));
    let gpus = node.gpus.iter().filter(is_in_sysfs);
    let answer = gpu_firmware::KIND.children_of(gpus.clone().filter_map(|gpu| gpu.pci));
    let versions = Children::from(answer.objects);
    let firmware = |gpu: &GpuCard| {
        let version = versions.one_of(gpu.pci).and_then(|it| it.get(gpu_firmware::VBIOS_VERSION));
        Firmware {
            device: Subject::gpu(gpu.address),
            board: gpu_board(gpu),
            version: version.map(Into::into),
            place: ALONE,
        }
    };
    let in_library = |gpu: &GpuCard| {
        let own = &node.reading_at(Topic::Firmware, gpu.address?)?.1.identity;
        let (device, version) = (Subject::gpu(gpu.address), Some(own.firmware.get()?.into()));
        Some(Firmware { device, board: gpu_board(gpu), version, place: own.place_on_board })
    };
    let ours = gpus.map(firmware).chain(node.gpus.iter().filter_map(in_library));
    (ours.chain(of_declared(node)).collect(), answer.fault)
}

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("no two boards are identical, and no profile gives a version");
    note_unknown_boards(node, verdict);
    for gpu in &node.gpus {
        let keys = [pci_function::SUBSYSTEM_VENDOR_ID.name, pci_function::SUBSYSTEM_ID.name];
        verdict.could_read(&Subject::gpu(gpu.address), gpu.pci, &keys);
    }
    let (gpus, fault) = gpu_firmware(node);
    fault.iter().for_each(|fault| verdict.lost("node", fault));
    if !node.facts.is_a_saved_tree() {
        for gpu in node.judged(Topic::Firmware, verdict).into_iter().map(|it| it.1) {
            gpu.needs(&[&gpu.identity.firmware], verdict);
        }
    }
    node.declared().gpus().iter().for_each(|it| _ = it.needs(&[&it.identity.firmware], verdict));
    let keys = [rdma_device::FIRMWARE_VERSION.name, rdma_device::BOARD_ID.name];
    let nics = node.nics.iter().filter(|&nic| verdict.could_read(&nic.into(), nic.rdma, &keys));
    let gpus = gpus.into_iter().map(|it| (node.profile.board(&it.board).firmware, it));
    let nics = nics.filter_map(|nic| {
        let version = nic.rdma?.get(rdma_device::FIRMWARE_VERSION).map(Into::into);
        Some((
            node.expected_of(nic).firmware,
            Firmware { device: nic.into(), board: nic.board(), version, place: ALONE },
        ))
    });
    let all = Vec::from_iter(gpus.chain(nics));

    for (stated, Firmware { device, board, version, place }) in &all {
        let like = Vec::from_iter(
            all.iter().map(|(_, it)| it).filter(|it| it.board == *board && it.place == *place),
        );
        let mut versions = Vec::from_iter(like.iter().filter_map(|it| it.version.as_ref()));
        // In a tie the newer wins.
        versions.sort_by(|a, b| versions::compare(a, b).then(a.cmp(b)));
        let usual = versions.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
        let usual = usual.map(|run| Wanted::exactly(run[0].clone()));
        match (version, stated.as_ref().map(|it| &it.0).or(usual.as_ref())) {
            _ if stated.is_none() && like.len() < 2 => {}
            (Some(version), Some(expected)) => match expected.has_text(version) {
                Some(true) => verdict.ok(device, version),
                Some(false) => verdict
                    .problem(
                        "wrong-version",
                        fail_if(stated.is_some()),
                        Subject {
                            words: format!("{} (board {board})", device.words),
                            ..device.clone()
                        },
                    )
                    .saw(version, expected)
                    .advise("install the expected firmware version"),
                None => {
                    verdict.unknown(device, format!("{version} cannot be compared with {expected}"))
                }
            },
            (_, None) => {
                verdict.skip_part("the driver gives no firmware version for any identical board")
            }
            (None, _) => verdict.missing(device, "its driver gives no firmware version"),
        }
    }
}

#[test]
fn an_odd_version_warns() {
    h100().with(nvml_gpu::KIND, nvml_gpu::VBIOS_VERSION, "1.0").gives(&CHECK, "warn wrong-version");
}
