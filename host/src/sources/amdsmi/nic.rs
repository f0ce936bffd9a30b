//! AMD Pensando NICs.
//!
//! Two things that the library reports have no key, because they are wrong: the interface index
//! wraps at 256, and autonegotiation always reads as off.

use std::collections::HashMap;

use super::{
    Started, abi, address,
    ffi::{self, Processor},
    no_value, number, text,
};
use crate::{
    model::{Attribute, BitSet, Cause, Class, Fault, Kind, Object, Question, Reading, kind},
    sources::{
        Opened, Session, Settings, Sink,
        c_abi::{self, Out, field},
        system::{self, ethtool::fec_modes},
    },
};

kind! {
    /// A card. Its address and ids are those of its PCIe bridge, not of a port.
    NIC = "nic", named ["AMD SMI NIC {pci_address}"], fn nic_rows(
        socket: Reading<String>,
        asic: &Reading<Out<abi::NicAsic>>,
        bus: &Reading<Out<abi::NicBus>>,
        driver: &Reading<Out<abi::NicDriver>>,
        numa: &Reading<Out<abi::NicNuma>>
    ) {
        /// The name of its socket.
        socket: String, Configuration = socket;
        /// Its PCI address.
        pci_address: String, Configuration + Function = field(bus, |bus| address(bus.bdf));
        /// The vendor's id.
        vendor_id: u64, Configuration + Hexadecimal = field(asic, |asic| number(asic.vendor_id, u16::MAX));
        /// The vendor's id for the chip.
        device_id: u64, Configuration + Hexadecimal = field(asic, |asic| number(asic.device_id, u16::MAX));
        /// The id of the card's vendor.
        subsystem_vendor_id: u64, Configuration + Hexadecimal = field(asic, |asic| number(asic.subvendor_id, u16::MAX));
        /// That vendor's id for the card.
        subsystem_id: u64, Configuration + Hexadecimal = field(asic, |asic| number(asic.subsystem_id, u16::MAX));
        /// The chip's revision.
        revision: u64, Configuration = field(asic, |asic| number(asic.revision, u8::MAX));
        /// The address that its first port came with.
        permanent_address: String, Identity = field(asic, |asic| text(&asic.permanent_address));
        /// The vendor's name.
        vendor_name: String, Configuration + ModelName = field(asic, |asic| text(&asic.vendor_name));
        /// The product's name as the library finds it in the VPD, which can be with a stray length byte
        /// at either end. `pci-vpd` has it right.
        product_name: String, Configuration = field(asic, |asic| text(&asic.product_name));
        /// Its part number, from its VPD.
        part_number: String, Configuration = field(asic, |asic| text(&asic.part_number));
        /// Its serial number, from its VPD.
        serial_number: String, Identity = field(asic, |asic| text(&asic.serial_number));
        /// The lanes of its PCIe link.
        max_link_width: u64 ["lanes"], Configuration = field(bus, |bus| positive(number(bus.max_pcie_width, u8::MAX)));
        /// The highest speed of that link.
        max_link_speed: f64 ["GT/s"], Configuration = field(bus, |bus| link_speed(bus.max_pcie_speed));
        /// Its PCIe version, which no release so far fills in.
        pcie_interface_version: String, Configuration = field(bus, |bus| text(&bus.pcie_interface_version));
        /// Its kind of slot, which no release so far fills in.
        slot_type: String, Configuration = field(bus, |bus| text(&bus.slot_type));
        /// The driver's name.
        driver: String, Configuration = field(driver, |driver| text(&driver.name));
        /// The driver's version.
        driver_version: String, Configuration = field(driver, |driver| text(&driver.version));
        /// Its NUMA node.
        numa_node: u64, Configuration = field(numa, |numa| number(numa.node, u8::MAX));
        /// That node's CPUs.
        numa_cpus: String, Configuration = field(numa, |numa| text(&numa.affinity));
    }
}

kind! {
    /// A network port of a `nic`.
    PORT = "nic-port", named ["{netdev}"], fn port_rows(port: &abi::NicPort) {
        /// The address of its PCI function.
        pci_address: String, Configuration + Function = address(port.bdf);
        /// Its interface's name.
        netdev: String, Configuration = text(&port.netdev);
        /// Which of its function's ports it is, from 0.
        port_index: u64, Configuration = number(port.port_num, u32::MAX);
        /// Its kind of link layer.
        link_type: String, Configuration = text(&port.r#type);
        /// Its devlink flavour, which no release so far fills in.
        flavour: String, Configuration = text(&port.flavour);
        /// Its link-layer address.
        address: String, Identity = text(&port.mac_address);
        /// Whether it has a signal.
        carrier: bool, State = number(port.carrier, u8::MAX).map(|carrier| carrier != 0);
        /// Its MTU.
        mtu: u64 ["bytes"], Configuration = positive(number(port.mtu, u16::MAX));
        /// Its operational state.
        link_state: String, State = text(&port.link_state);
        /// The speed of its link.
        speed: u64 ["Mb/s"], State = system::known_speed(port.link_speed);
        /// The forward error correction in use. The bits are the kernel's, whatever AMD's header says.
        active_fec: BitSet, State = fec_modes(port.active_fec);
        /// Whether pause frames are negotiated.
        pause_autoneg: bool, Configuration = switch(&port.pause_autoneg);
        /// Whether it obeys pause frames.
        pause_rx: bool, Configuration = switch(&port.pause_rx);
        /// Whether it sends them.
        pause_tx: bool, Configuration = switch(&port.pause_tx);
    }
}

kind! {
    /// An RDMA device of a `nic`.
    RDMA_DEVICE = "nic-rdma-device", named ["{name}"], fn rdma_device_rows(device: &abi::RdmaDevice) {
        /// Its name.
        name: String, Configuration = text(&device.rdma_dev);
        /// Its GUID.
        node_guid: String, Identity = text(&device.node_guid);
        /// The GUID that the devices of one card share.
        sys_image_guid: String, Identity = text(&device.sys_image_guid);
        /// `CA`, `RNIC` and so on.
        node_type: String, Configuration = text(&device.node_type);
        /// Its firmware's version.
        firmware_version: String, Configuration = text(&device.fw_ver);
    }
}

kind! {
    /// A port of a `nic-rdma-device`.
    RDMA_PORT = "nic-rdma-port", named ["{} port {number}"], fn rdma_port_rows(port: &abi::RdmaPort) {
        /// Its number, from 1.
        number: u64, Configuration = number(port.rdma_port, u8::MAX);
        /// Its interface's name.
        netdev: String, Configuration = text(&port.netdev);
        /// `DOWN`, `INIT`, `ARMED` or `ACTIVE`.
        state: String, State = text(&port.state);
        /// Its largest MTU.
        max_mtu: u64 ["bytes"], Configuration = positive(number(port.max_mtu, u16::MAX));
        /// The MTU in use.
        active_mtu: u64 ["bytes"], Configuration = positive(number(port.active_mtu, u16::MAX));
    }
}

kind! {
    /// The driver's counters for a `nic-rdma-port`. The library has them only for a card's first RDMA device.
    RDMA_COUNTERS = "nic-rdma-counters";
}

pub fn kinds() -> Vec<&'static Kind> {
    vec![&NIC, &PORT, &RDMA_DEVICE, &RDMA_PORT, &RDMA_COUNTERS]
}

pub fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    if system::excludes_a_device(settings) {
        return Err(system::off_under_exclude("AMD SMI reads every NIC as it starts"));
    }
    let smi = super::load(settings, sink)?;
    // An older library accepts the flag for NICs, and then finds none.
    if !smi.has(ffi::NIC_ASIC) {
        if let Ok([generation, minor, release]) = smi.version() {
            sink.version(format!("{generation}.{minor}.{release}"));
        }
        return Err(
            Cause::Unsupported.because("this AMD SMI is too old to report NICs; 26.3 and later do")
        );
    }
    Ok(Box::new(Nics { started: super::start(smi, ffi::NICS, sink)?, rdma: HashMap::new() }))
}

struct Nics {
    started: Started,
    /// Each NIC's RDMA devices and ports, which come from one slow call.
    rdma: HashMap<String, Reading<Vec<Object>>>,
}

impl Session for Nics {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        for (index, (socket, nic)) in self.started.processors.clone().iter().enumerate() {
            let id = format!("nic/{index}");
            sink.activity(format!("while reading {} objects of NIC {index}", question.kind));
            if question.kind == NIC.name {
                let (asic, bus) =
                    (self.started.get(ffi::NIC_ASIC, *nic), self.started.get(ffi::NIC_BUS, *nic));
                let (driver, numa) = (
                    self.started.get(ffi::NIC_DRIVER, *nic),
                    self.started.get(ffi::NIC_NUMA, *nic),
                );
                sink.object(NIC.object(
                    id,
                    None,
                    nic_rows(socket.clone(), &asic, &bus, &driver, &numa),
                ));
            } else if let Err(absence) = match question.kind == PORT.name {
                true => self.ports(*nic, &id, sink),
                false => self.rdma(*nic, &id, question, sink),
            } && absence.is_trouble()
            {
                sink.warn(format!("NIC {index}: {}", absence.detail));
            }
        }
        Ok(())
    }
}

impl Nics {
    fn ports(&self, nic: Processor, nic_id: &str, sink: &mut Sink) -> Reading<()> {
        let info = self.started.get(ffi::NIC_PORTS, nic)?;
        let mut ports: Vec<_> = info.ports.iter().take(info.num_ports as usize).collect();
        ports.sort_by_key(|port| (port.bdf, port.port_num));
        for (index, port) in ports.into_iter().enumerate() {
            sink.object(PORT.object(
                format!("{nic_id}/port/{index}"),
                Some(nic_id),
                port_rows(port),
            ));
        }
        Ok(())
    }

    fn rdma(
        &mut self,
        nic: Processor,
        nic_id: &str,
        question: &Question,
        sink: &mut Sink,
    ) -> Reading<()> {
        let Self { started, rdma } = self;
        let objects =
            rdma.entry(nic_id.into()).or_insert_with(|| rdma_objects(started, nic, nic_id));
        let objects = objects.as_ref().map_err(Clone::clone)?;
        objects.iter().for_each(|object| sink.object(object.clone()));
        if question.kind == RDMA_COUNTERS.name {
            // The library has counters only for the ports of a NIC's first device.
            let first = objects.first().map(|device| &device.id);
            let ports = (0..).zip(objects.iter().filter(|it| it.parent.as_ref() == first));
            for (index, port) in ports.filter(|(_, port)| question.covers(Some(&port.id))) {
                let counters = started.smi.rdma_counters(nic, index)?;
                sink.object(RDMA_COUNTERS.detail_of(&port.id, counter_attributes(&counters)));
            }
        }
        Ok(())
    }
}

/// Each device, followed by its ports.
fn rdma_objects(started: &Started, nic: Processor, nic_id: &str) -> Reading<Vec<Object>> {
    let (info, mut objects) = (started.get(ffi::NIC_RDMA_DEVICES, nic)?, Vec::new());
    for (index, device) in info.rdma_dev_info.iter().take(info.num_rdma_dev.into()).enumerate() {
        let id = format!("{nic_id}/rdma/{index}");
        objects.push(RDMA_DEVICE.object(id.clone(), Some(nic_id), rdma_device_rows(device)));
        let ports = device.rdma_port_info.iter().take(device.num_rdma_ports.into()).enumerate();
        objects.extend(ports.map(|(index, port)| {
            RDMA_PORT.object(format!("{id}/{index}"), Some(&id), rdma_port_rows(port))
        }));
    }
    Ok(objects)
}

fn counter_attributes(counters: &[abi::Statistic]) -> Vec<Attribute> {
    let attribute = |counter: &abi::Statistic| {
        Attribute::uncatalogued(
            c_abi::text(&counter.name),
            Class::Counter,
            number(counter.value, ffi::UNWRITTEN),
        )
    };
    // `lifespan` is a setting: how long the kernel caches the others.
    let mut attributes: Vec<_> =
        counters.iter().map(attribute).filter(|it| it.key != "lifespan").collect();
    attributes.sort_by(|a, b| a.key.cmp(&b.key));
    attributes
}

/// The library drops the fraction of 2.5.
fn link_speed(gigatransfers: u32) -> Reading<f64> {
    positive(number(gigatransfers, u32::MAX))
        .map(|speed| if speed == 2 { 2.5 } else { speed as f64 })
}

/// Zero is what a value that is unknown, or too large for its field, comes to.
fn positive(reading: Reading<u64>) -> Reading<u64> {
    reading.and_then(|value| number(value, 0))
}

fn switch(array: &abi::Text) -> Reading<bool> {
    match text(array)?.to_lowercase().as_str() {
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err(no_value()),
    }
}
