//! The part of `layers` that is the kernel's: whether each device has a driver that jobs can use.

use crate::prelude::*;

/// A device that is bound to one of these is a virtual machine's.
pub const PASSTHROUGH_DRIVERS: [&str; 2] = ["vfio-pci", "pci-stub"];
/// Linux's own drivers for NVIDIA's GPUs. They drive a screen, and CUDA cannot use them.
const DISPLAY_DRIVERS: [&str; 5] = ["nouveau", "NovaCore", "nova_core", "nova-core", "nvidiafb"];
const VGA_CLASS: u64 = 0x03_00_00;

/// A function that should have a driver.
struct Function<'a> {
    name: Subject,
    pci: &'a Object,
    /// Its ids, its number on its card, and for a NIC whether it is of the fabric.
    model: (Option<String>, Option<u8>, Option<bool>),
    driver: Option<&'a str>,
    nic: Option<&'a Nic<'a>>,
}

impl<'a> Function<'a> {
    fn new(name: Subject, pci: &'a Object, nic: Option<&'a Nic<'a>>) -> Self {
        let number = PciAddress::of(pci, pci_function::ADDRESS).map(|it| it.function);
        let model = (join::ids(pci), number, nic.map(|nic| nic.is_fabric()));
        Self { name, pci, model, driver: pci.get(pci_function::DRIVER), nic }
    }

    fn has_display_driver(&self) -> bool {
        self.driver.is_some_and(|driver| DISPLAY_DRIVERS.contains(&driver))
    }
}

/// Every running machine has some PCI driver, so a saved tree that has none has left them out.
pub fn are_left_out(node: &Node) -> bool {
    let mut functions = node.facts.functions.iter();
    node.facts.is_a_saved_tree() && functions.all(|it| it.get(pci_function::DRIVER).is_none())
}

pub fn judge(node: &Node, verdict: &mut Verdict) {
    let functions = functions(node);
    for function in &functions {
        let mut like = functions.iter().filter(|other| other.model == function.model);
        let name = &function.name;
        match function.driver {
            Some(driver) if PASSTHROUGH_DRIVERS.contains(&driver) => {}
            Some(driver) if function.has_display_driver() => {
                let is_vga = function.pci.get(pci_function::CLASS) == Some(VGA_CLASS);
                let is_the_console = is_vga && like.clone().count() == 1;
                if !is_the_console {
                    verdict.problem("display-driver", fail_if(!is_vga || like.any(|other| !other.has_display_driver())), name).saw(format!("it is bound to {driver}, which jobs cannot use"), "its vendor's driver").advise(format!("blacklist {driver} and reboot, or if it only drives a screen, ignore it in a profile"));
                }
            }
            None if function.pci.is_unreadable(pci_function::DRIVER) => {
                verdict.lacks(name, Some(function.pci), pci_function::DRIVER)
            }
            None if are_left_out(node) => verdict.out_of_reach(name, "the tree names no drivers"),
            // It may be a BMC's display, which needs none.
            None if function.model.0.is_none() => {
                verdict.missing(name, "it has no driver, and its PCI ids cannot be read")
            }
            // A capture can lose the link to a driver that is plainly at work.
            None if function.nic.is_none_or(|nic| nic.rdma.is_none()) => {
                let is_odd = like.any(|other| other.driver.is_some());
                // Nothing says that jobs use an accelerator that we do not know.
                if is_odd || function.nic.is_some() || gpus::is_gpu(function.pci) {
                    verdict
                        .problem("no-driver", fail_if(is_odd), name)
                        .saw("it is on PCI, with no driver", "a driver bound")
                        .advise("load its driver, and check the kernel log");
                }
            }
            _ => verdict.ok(name, "all agree"),
        }
    }
}

/// AMD's GPUs are left to KFD, which knows more.
fn functions<'a>(node: &'a Node) -> Vec<Function<'a>> {
    let gpus = node.gpus.iter().filter(|gpu| !gpu.is_of(gpus::AMD));
    let gpus =
        gpus.filter_map(|gpu| Some(Function::new(Subject::gpu(gpu.address), gpu.pci?, None)));
    let others = node.accelerators.iter().map(|&it| Device::named("accelerator", it));
    let others = others.chain(node.switches.iter().map(|&it| Device::named("NVSwitch", it)));
    let others =
        others.filter_map(|it| Some(Function::new(it.name, node.tree.get(it.address)?, None)));
    let nics = node.nics.iter().filter_map(|nic| {
        let name = Subject::of_nic(format!("NIC {}", shown(nic.address)), nic);
        Some(Function::new(name, nic.pci?, Some(nic)))
    });
    gpus.chain(others).chain(nics).collect()
}
