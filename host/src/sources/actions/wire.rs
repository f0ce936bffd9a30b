//! The port that a name stands for, and its counters.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::model::PciAddress;

const RDMA: &str = "/sys/class/infiniband";
const INTERFACES: &str = "/sys/class/net";

#[derive(Default)]
pub struct Wire {
    /// What a hardware provider calls it.
    pub device: Option<String>,
    pub interface: Option<String>,
    /// Whether it was named as an interface, and so may be tested over TCP.
    pub may_use_tcp: bool,
    pub pci_address: Option<String>,
    /// The first active port of an RDMA device that has hardware.
    pub port: Option<(u64, PathBuf)>,
}

impl Wire {
    pub fn named(name: &str) -> Result<Self, String> {
        let is_rdma = names_in(RDMA.as_ref()).iter().any(|it| it == name);
        if !is_rdma && interface_counts(name).is_none() {
            return Err("this node has no such interface or RDMA device".into());
        }
        let hardware = Path::new(if is_rdma { RDMA } else { INTERFACES }).join(name).join("device");
        let parent_of = |device: &str| line_in(&Path::new(RDMA).join(device).join("parent"));
        let (device, interface) = match is_rdma {
            true => (Some(name.into()), parent_of(name)),
            false => {
                let own =
                    ["infiniband", "cxi"].into_iter().flat_map(|it| names_in(&hardware.join(it)));
                let on_top = names_in(RDMA.as_ref())
                    .into_iter()
                    .filter(|it| parent_of(it).as_deref() == Some(name));
                (own.chain(on_top).next(), Some(name.into()))
            }
        };
        let real = hardware.canonicalize().unwrap_or_default();
        let pci_address = real
            .iter()
            .rev()
            .find_map(|it| PciAddress::parse(it.to_str()?))
            .map(|it| it.to_string());
        let ports = device
            .iter()
            .filter(|it| parent_of(it).is_none())
            .map(|it| Path::new(RDMA).join(it).join("ports"));
        let mut ports = ports.flat_map(|folder| {
            names_in(&folder)
                .into_iter()
                .filter_map(move |it| Some((it.parse().ok()?, folder.join(it))))
        });
        let port = ports.find(|(_, folder)| {
            line_in(&folder.join("state")).is_some_and(|it| it.contains("ACTIVE"))
        });
        Ok(Self { device, interface, may_use_tcp: !is_rdma, pci_address, port })
    }

    /// The bytes that it has sent, and received. RDMA passes by an interface's counters.
    pub fn counts(&self, is_tcp: bool) -> Option<[u64; 2]> {
        let Some((_, port)) = self.port.as_ref().filter(|_| !is_tcp) else {
            let is_the_kernels =
                is_tcp || self.device.as_ref().is_none_or(|it| Path::new(RDMA).join(it).exists());
            return interface_counts(self.interface.as_ref().filter(|_| is_the_kernels)?);
        };
        let read = |files: [&str; 2], unit: u64| {
            let [sent, received] = files.map(|it| line_in(&port.join(it))?.parse::<u64>().ok());
            Some([sent?, received?].map(|it| it.wrapping_mul(unit)))
        };
        read(["counters/port_xmit_data", "counters/port_rcv_data"], 4)
            .or_else(|| read(["hw_counters/tx_bytes", "hw_counters/rx_bytes"], 1))
    }
}

/// Unlike sysfs, this file is always of the reader's own network namespace.
fn interface_counts(name: &str) -> Option<[u64; 2]> {
    let table = fs::read_to_string("/proc/self/net/dev").ok()?;
    let (_, numbers) =
        table.lines().filter_map(|it| it.rsplit_once(':')).find(|it| it.0.trim() == name)?;
    let column = |place| numbers.split_whitespace().nth(place)?.parse().ok();
    Some([column(8)?, column(0)?])
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.filter_map(|it| it.file_name().into_string().ok()));
    names.sort();
    names
}

fn line_in(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().into())
}
