//! NUMA nodes.

use super::{devices::Device, sysfs::Dir};
use crate::model::{Attribute, Reading, kind};

kind! {
    /// A NUMA node. Numbers can skip, and a node of GPU memory has no CPUs.
    NODE = "numa-node", named ["NUMA node {number}"], fn rows(device: &Device) {
        /// Its number.
        number: u64, Configuration = device.number();
        /// Its CPUs, as in `0-15,32-47`.
        cpus: String, Configuration = device.dir.cpu_list("cpulist");
        /// The memory that the kernel manages on it, which varies a little from boot to boot.
        memory: u64 ["bytes"], State = memory(&device.dir);
        /// Its distance to each node, in the order of their numbers.
        distances: Vec<u64>, Configuration = device.dir.parse("distance", |text| text.split(' ').map(|n| n.parse().ok()).collect());
    }
}

pub fn node(device: &Device) -> Vec<Attribute> {
    rows(device)
}

fn memory(dir: &Dir) -> Reading<u64> {
    dir.parse("meminfo", |text| {
        let (_, rest) = text.split_once("MemTotal:")?;
        rest.split_once("kB")?.0.trim().parse::<u64>().ok()?.checked_mul(1024)
    })
}
