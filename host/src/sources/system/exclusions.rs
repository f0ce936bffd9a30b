//! What `--exclude` hides. It is told from the links to a device, since nothing of the device may be read.

use super::{
    devices::{self, Device, NETDEVS, PCI_FUNCTIONS, RDMA_DEVICES},
    sysfs::Dir,
};
use crate::model::{Attribute, PciAddress, kind};

kind! {
    /// A device that the caller left out with `--exclude`, with all behind it.
    EXCLUDED = "excluded-device", named ["--exclude {name}"], fn rows(device: &Device, hidden: Hidden) {
        /// Its PCI address, or with none its name.
        name: String, Configuration = Ok(device.name.clone());
        /// The addresses of the bridges above it.
        bridges_above: Vec<String>, State + Drifts = Ok(device.dir.lineage().skip(1).filter(|it| it.parse::<PciAddress>().is_ok()).map(Into::into).collect());
        /// The PCI addresses, interfaces and RDMA devices that it hides.
        hides: Vec<String>, State + Drifts = Ok(hidden.names);
        /// How many of those PCI functions may be NICs.
        possible_nics: u64, State + Drifts = Ok(hidden.possible_nics);
        /// How many may be GPUs or other cards.
        possible_gpus: u64, State + Drifts = Ok(hidden.possible_gpus);
    }
}

#[derive(Default)]
struct Hidden {
    names: Vec<String>,
    possible_nics: u64,
    possible_gpus: u64,
}

pub fn read(excluded: &Device) -> Vec<Attribute> {
    let hidden = excluded.dir.top().follow("sys").map(|sys| Hidden::behind(&excluded.dir, &sys));
    rows(excluded, hidden.unwrap_or_default())
}

impl Hidden {
    fn behind(excluded: &Dir, sys: &Dir) -> Self {
        let is_hidden = |dir: &Dir| dir.path().starts_with(excluded.path());
        let driver = |function: &Dir| function.link_name("driver").ok();
        let members = devices::members(sys, &[NETDEVS, RDMA_DEVICES]);
        let nics = Vec::from_iter(members.iter().filter_map(devices::function_of));
        let nic_drivers = Vec::from_iter(nics.iter().filter_map(driver));
        let mut functions = devices::members(sys, &[PCI_FUNCTIONS]);
        functions.retain(is_hidden);

        let names =
            functions.iter().chain(members.iter().filter(|it| is_hidden(it))).map(Dir::name);
        let mut hidden = Self { names: names.collect(), ..Self::default() };
        hidden.names.sort();
        let is_a_bridge =
            |it: &Dir| functions.iter().any(|other| other.path().parent() == Some(it.path()));
        for function in functions.iter().filter(|it| !is_a_bridge(it)) {
            let driver = driver(function);
            let is_a_nic = nics.iter().any(|nic| nic.path() == function.path())
                || driver.as_ref().is_some_and(|it| nic_drivers.contains(it));
            hidden.possible_nics += u64::from(is_a_nic || driver.is_none());
            hidden.possible_gpus += u64::from(!is_a_nic);
        }
        hidden
    }
}
