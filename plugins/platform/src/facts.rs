//! What the report shows. The field names are JSON keys, and so are promises.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Children, Object, Problems, Reason,
    catalogue::system::{
        kernel, kernel_parameter, memory_controller, memory_module, pci_function, platform, sensor,
    },
    class, gpus,
};
use serde::Serialize;

use crate::{bmc::Bmc, storage::Storage};

#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(flatten)]
    pub machine: Machine<'a>,
    pub kernel_parameters: Vec<Parameter<'a>>,
    pub drivers: Vec<Driver<'a>>,
    pub memory_controllers: Vec<Controller<'a>>,
    pub sensors: Vec<Sensor<'a>>,
    #[serde(flatten)]
    pub storage: Storage,
    pub bmc: Option<Bmc>,
    pub problems: Problems,
}

#[derive(Serialize)]
pub struct Machine<'a> {
    pub system: Product<'a>,
    pub uuid: Option<&'a str>,
    pub chassis: Product<'a>,
    pub board: Product<'a>,
    pub bios: Bios<'a>,
    pub cpu: Cpu<'a>,
    pub memory_bytes: Option<u64>,
    pub kernel: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Product<'a> {
    pub vendor: Option<&'a str>,
    pub model: Option<&'a str>,
    pub serial_number: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Bios<'a> {
    pub vendor: Option<&'a str>,
    pub version: Option<&'a str>,
    pub date: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Cpu<'a> {
    pub model: Option<&'a str>,
    pub microcode: Option<&'a str>,
    pub sockets: Option<u64>,
    pub cores: Option<u64>,
    pub cpus: Option<u64>,
}

#[derive(Serialize)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub value: Option<&'a str>,
    /// Whether it may have a value that is not shown.
    pub is_withheld: bool,
}

#[derive(Serialize)]
pub struct Driver<'a> {
    pub name: &'a str,
    /// One that comes with the kernel has none of its own.
    pub version: Option<&'a str>,
    /// Its GPUs' and NICs' PCI functions.
    pub functions: usize,
}

#[derive(Serialize)]
pub struct Controller<'a> {
    pub number: Option<u64>,
    pub name: Option<&'a str>,
    pub bytes: Option<u64>,
    pub correctable: Option<u64>,
    pub uncorrectable: Option<u64>,
    pub modules: Vec<Module<'a>>,
}

#[derive(Serialize)]
pub struct Module<'a> {
    pub label: Option<&'a str>,
    #[serde(rename = "type")]
    pub memory_type: Option<&'a str>,
    pub bytes: Option<u64>,
    pub correctable: Option<u64>,
    pub uncorrectable: Option<u64>,
}

#[derive(Serialize)]
pub struct Sensor<'a> {
    /// As in `hwmon2/temp1`.
    pub id: &'a str,
    pub chip: Option<&'a str>,
    pub device: Option<&'a str>,
    pub pci_address: Option<&'a str>,
    pub label: Option<&'a str>,
    pub quantity: Option<&'a str>,
    pub unit: Option<&'a str>,
    pub value: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub critical_min: Option<f64>,
    pub critical_max: Option<f64>,
}

impl<'a> Machine<'a> {
    pub fn of(it: Option<&'a Object>, kernel: Option<&'a Object>) -> Self {
        let (text, number) = (|key| it?.get(key), |key| it?.get(key));
        let product = |vendor, model, serial| Product {
            vendor: text(vendor),
            model: text(model),
            serial_number: text(serial),
        };
        Self {
            system: product(platform::VENDOR, platform::MODEL, platform::SERIAL_NUMBER),
            uuid: text(platform::UUID),
            chassis: product(
                platform::CHASSIS_VENDOR,
                platform::CHASSIS_MODEL,
                platform::CHASSIS_SERIAL_NUMBER,
            ),
            board: product(
                platform::BOARD_VENDOR,
                platform::BOARD_MODEL,
                platform::BOARD_SERIAL_NUMBER,
            ),
            bios: Bios {
                vendor: text(platform::BIOS_VENDOR),
                version: text(platform::BIOS_VERSION),
                date: text(platform::BIOS_DATE),
            },
            cpu: Cpu {
                model: kernel.and_then(|it| it.get(kernel::CPU_MODEL)),
                microcode: text(platform::MICROCODE),
                sockets: number(platform::SOCKETS),
                cores: number(platform::CORES),
                cpus: number(platform::CPUS),
            },
            memory_bytes: number(platform::MEMORY),
            kernel: kernel.and_then(|it| it.get(kernel::RELEASE)),
        }
    }
}

impl<'a> Parameter<'a> {
    pub fn all(objects: &'a [Object], platform: Option<&'a Object>) -> Vec<Self> {
        let shared = objects.iter().filter_map(|it| {
            let is_withheld = it
                .absence(kernel_parameter::VALUE)
                .is_some_and(|it| it.reason != Reason::Unsupported);
            Some(Self {
                name: it.get(kernel_parameter::NAME)?,
                value: it.get(kernel_parameter::VALUE),
                is_withheld,
            })
        });
        let per_node =
            platform.and_then(|it| it.get(platform::PER_NODE_PARAMETERS)).unwrap_or_default();
        let mut all = Vec::from_iter(shared.chain(per_node.iter().map(|name| Self {
            name,
            value: None,
            is_withheld: true,
        })));
        all.sort_by_key(|it| it.name);
        all
    }
}

impl<'a> Driver<'a> {
    pub fn all(functions: &'a [Object]) -> Vec<Self> {
        let mut counts = BTreeMap::<_, usize>::new();
        for it in functions
            .iter()
            .filter(|it| gpus::is_gpu(it) || class::is_accelerator(it) || class::is_network(it))
        {
            if let Some(name) = it.get(pci_function::DRIVER) {
                *counts.entry((name, it.get(pci_function::DRIVER_VERSION))).or_default() += 1;
            }
        }
        counts
            .into_iter()
            .map(|((name, version), functions)| Self { name, version, functions })
            .collect()
    }
}

impl<'a> Controller<'a> {
    pub fn of(it: &'a Object, modules: &'a Children) -> Self {
        let module = |it: &'a Object| Module {
            label: it.get(memory_module::LABEL),
            memory_type: it.get(memory_module::MEMORY_TYPE),
            bytes: it.get(memory_module::SIZE),
            correctable: it.get(memory_module::CORRECTABLE),
            uncorrectable: it.get(memory_module::UNCORRECTABLE),
        };
        Self {
            number: it.get(memory_controller::NUMBER),
            name: it.get(memory_controller::NAME),
            bytes: it.get(memory_controller::SIZE),
            correctable: it.get(memory_controller::CORRECTABLE),
            uncorrectable: it.get(memory_controller::UNCORRECTABLE),
            modules: modules.of(it).iter().map(module).collect(),
        }
    }
}

impl<'a> Sensor<'a> {
    pub fn of(it: &'a Object) -> Self {
        Self {
            id: it.id.trim_start_matches("sensor/"),
            chip: it.get(sensor::CHIP),
            device: it.get(sensor::DEVICE),
            pci_address: it.get(sensor::PCI_ADDRESS),
            label: it.get(sensor::LABEL),
            quantity: it.get(sensor::QUANTITY),
            unit: it.get(sensor::UNIT),
            value: it.get(sensor::VALUE),
            min: it.get(sensor::MIN),
            max: it.get(sensor::MAX),
            critical_min: it.get(sensor::CRITICAL_MIN),
            critical_max: it.get(sensor::CRITICAL_MAX),
        }
    }
}
