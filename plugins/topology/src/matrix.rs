//! Each GPU's distance to the other GPUs and to the NICs, and its nearest NIC.

use std::{cmp::Reverse, collections::BTreeMap};

use probe_host_sdk::{join::PciAddress, locality::Distance};
use serde::Serialize;

use crate::devices::{Device, Role};

#[derive(Serialize)]
pub struct Row<'a> {
    pub gpu: &'a str,
    /// By the other device's name. `None` if it is not known.
    #[serde(flatten, serialize_with = "probe_host_sdk::as_map")]
    pub cells: Vec<(&'a str, Option<String>)>,
}

#[derive(Serialize)]
pub struct Nearest<'a> {
    #[serde(skip)]
    pub number: usize,
    pub gpu: &'a str,
    pub pci_address: PciAddress,
    pub numa_node: Option<u64>,
    pub cpus: Option<String>,
    pub nic: Option<&'a str>,
    pub nic_pci_address: Option<PciAddress>,
    pub rdma_device: Option<&'a str>,
    pub netdev: Option<&'a str>,
    pub distance: Option<Distance>,
    /// The DMA function through which that NIC reaches the GPU, if there is one.
    pub data_direct_address: Option<PciAddress>,
}

/// The GPUs and the NICs that have names.
fn named<'d, 'a>(devices: &'d [Device<'a>]) -> (Vec<&'d Device<'a>>, Vec<&'d Device<'a>>) {
    devices.iter().filter(|it| it.name.is_some()).partition(|it| it.role == Role::Gpu)
}

fn distance(one: &Device, other: &Device) -> Option<Distance> {
    (one.is_on_pci && other.is_on_pci).then(|| one.place.distance_to(&other.place))?
}

pub fn rows<'a>(devices: &'a [Device]) -> Vec<Row<'a>> {
    let (gpus, nics) = named(devices);
    let name = |device: &'a Device| device.name.as_deref().unwrap_or_default();
    let row = |&gpu: &&'a Device| {
        let cell = |other: &Device| {
            let nvlinks = gpu
                .nvlinks
                .as_ref()
                .map(|it| it.shared_with(other.address, other.nvlinks.as_ref()));
            if other.address == gpu.address {
                Some("X".into())
            } else if let Some(count @ 1..) = nvlinks {
                Some(format!("NV{count}"))
            } else if other.kfd_nodes.iter().any(|it| gpu.xgmi_nodes.contains(it)) {
                Some("XGMI".into())
            } else {
                distance(gpu, other).map(|distance| distance.to_string())
            }
        };
        let cells = gpus.iter().chain(&nics).map(|&other| (name(other), cell(other)));
        Row { gpu: name(gpu), cells: cells.collect() }
    };
    gpus.iter().map(row).collect()
}

/// A NIC that is up comes before one that is nearer, and so does one with a direct path to the GPU.
/// Among equals the faster wins, and then GPUs take turns.
pub fn nearest<'a>(devices: &'a [Device]) -> Vec<Nearest<'a>> {
    let (gpus, mut nics) = named(devices);
    nics.retain(|nic| !nic.is_reserved);
    let mut uses = BTreeMap::<PciAddress, usize>::new();
    let nearest = |(number, gpu): (usize, &'a Device)| {
        let direct_path = |nic: &Device| nic.direct_path.filter(|path| path.gpu == gpu.address);
        let rank = |nic: &Device| {
            let rate = nic.rate.unwrap_or_default() as u64;
            let lanes =
                nic.pcie_speed.unwrap_or_default() * nic.pcie_width.unwrap_or_default() as f64;
            let turn = uses.get(&nic.address).copied();
            let distance = distance(gpu, nic);
            // One socket can have several NUMA nodes.
            let nearness = (distance.is_none(), distance, gpu.numa_distances.get(&nic.numa_node));
            let fitness =
                (nic.is_down, nic.is_standing_by, nic.rate.is_none(), direct_path(nic).is_none());
            (fitness, nearness, Reverse((rate, lanes as u64)), turn)
        };
        // With no distance known, any choice would be a guess.
        let is_placed =
            nics.iter().any(|nic| distance(gpu, nic).is_some() || direct_path(nic).is_some());
        let nic = nics.iter().copied().filter(|_| is_placed).min_by_key(|nic| rank(nic));
        nic.iter().for_each(|nic| *uses.entry(nic.address).or_default() += 1);
        Nearest {
            number,
            gpu: gpu.name.as_deref().unwrap_or_default(),
            pci_address: gpu.address,
            numa_node: gpu.numa_node,
            cpus: gpu.cpus.map(Into::into),
            nic: nic.and_then(|nic| nic.name.as_deref()),
            nic_pci_address: nic.map(|nic| nic.address),
            rdma_device: nic.and_then(|nic| nic.rdma_device),
            netdev: nic.and_then(|nic| nic.job_netdev),
            distance: nic.and_then(|nic| distance(gpu, nic)),
            data_direct_address: nic.and_then(direct_path).map(|path| path.dma),
        }
    };
    gpus.into_iter().enumerate().map(nearest).collect()
}
