//! Checks that each software layer sees every device: the kernel driver, the RDMA stack and AMD's runtimes.
//!
//! **Fails** if:
//!
//! - A device has no driver or no RDMA device, while identical devices have one.
//! - A fabric NIC has no `uverbs` file in `/dev/infiniband`, while most identical NICs have one.
//! - KFD (the kernel's compute driver for AMD GPUs), AMD SMI, HSA or HIP does not see a GPU.
//! - A GPU is bound to nouveau or another display driver, which jobs cannot use.
//!
//! **Warns** if:
//!
//! - No card of a model has a driver.
//! - An InfiniBand card has a driver and no RDMA device.
//! - A node has GPUs, and none of its fabric NICs has an RDMA device.
//! - A fabric NIC has no `umad` file, while identical NICs have one.
//! - All identical GPUs are bound to a display driver, and they are cards that can drive a screen.
//!
//! **Is unknown** if a runtime does not see a GPU while a variable such as `ROCR_VISIBLE_DEVICES` is set, and the
//! variable's value does not explain the missing GPU.
//!
//! **Ignores** a runtime that is not installed, and a single display card. It also ignores
//! devices that are hidden by a job, an environment variable, vfio or another network namespace.
//!
//! **Codes:** `no-driver`, `display-driver`, `no-rdma-device`, `no-device-file`, `unseen`.

mod drivers;
mod rdma_devices;
mod rocm;

use crate::prelude::*;

pub const CHECK: Check = Check::new("layers", "drivers and runtimes that see every device", judge);

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_DEVICE);
    note_unidentified(node, verdict);
    drivers::judge(node, verdict);
    rdma_devices::judge(node, verdict);
    rocm::judge(node, verdict);
}

#[test]
fn a_display_driver_fails() {
    let machine = h100().at("04:00.0").with(pci_function::KIND, pci_function::DRIVER, "nouveau");
    machine.gives(&CHECK, "fail display-driver");
}
