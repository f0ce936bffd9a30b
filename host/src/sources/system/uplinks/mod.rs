//! The switch at the other end of each port. A query can raise a trap, so this is a source of its own.

mod infiniband;
mod listener;
pub mod lldp;
pub mod lldpd;
pub mod mad;
pub mod umad;

use std::time::Duration;

use super::{
    devices::{Device, Devices, Family},
    pci,
};
use crate::{
    model::{Absence, Fault, Object, Question, Reading, Reason, kind},
    sources::{Access, Message, Opened, Part, Session, Settings, Sink, Source},
};

pub static SOURCE: Source = Source {
    name: "uplinks",
    library: None,
    takes_hints: false,
    access: Access::OnRequest,
    parts: &[Part { kinds: || vec![&UPLINK], open }],
};

/// Switches announce themselves every 30 s.
const LISTENING_TIME: Duration = Duration::from_secs(32);

kind! {
    /// A port, and what is at the other end of its cable. If that is silent, `switch_id` is absent and says why.
    UPLINK = "uplink", since "1.2", named ["uplink of {port}"], fn rows(port: &Port, end: &Reading<End>) {
        /// Such as `mlx5_0/1` or `ens0`.
        port: String, Configuration + Numbered = Ok(port.name.clone());
        /// The address of its PCI function.
        pci_address: String, Configuration + Function = port.address.clone();
        /// Which of that function's ports it is, from 1.
        port_number: u64, Configuration = Ok(port.number);
        /// `infiniband` or `lldp`.
        protocol: String as PROTOCOLS, Configuration = Ok(port.protocol.into());
        /// Whether it has a link.
        has_link: bool, State + Redundant = Ok(port.has_link);
        /// The switch's GUID, or its chassis id.
        switch_id: String, Identity = told(end, |it| Some(it.id.clone()));
        /// The name that its site has given it.
        switch_name: String, Identity + HostName = told(end, |it| it.name.clone());
        /// How it describes itself.
        switch_description: String, Identity + Redundant = told(end, |it| it.description.clone());
        /// Its port.
        switch_port: String, Identity = told(end, |it| Some(it.port.clone()));
        /// How it describes that port.
        switch_port_description: String, Identity + Redundant = told(end, |it| it.port_description.clone());
        /// Its local identifier on an InfiniBand subnet.
        switch_lid: u64, Identity + Redundant = told(end, |it| it.lid);
        /// The priorities for which it says that it has PFC on.
        switch_pfc: Vec<u64>, Configuration = told(end, |it| it.pfc.map(super::qos::priorities));
        /// What the switch's port has counted of bad symbols. Like the next four, it stops at its maximum.
        symbol_errors: u64, Counter = counted(end, |it| it.symbol_errors);
        /// How often that port has retrained.
        link_recoveries: u64, Counter = counted(end, |it| it.link_recoveries);
        /// How often it has gone down.
        link_downs: u64, Counter = counted(end, |it| it.link_downs);
        /// The damaged packets that it has received.
        receive_errors: u64, Counter = counted(end, |it| it.receive_errors);
        /// The packets that it could not send to this node.
        transmit_discards: u64, Counter = counted(end, |it| it.transmit_discards);
    }
}

const PROTOCOLS: &[&str] = &["infiniband", "lldp"];

pub struct Port {
    name: String,
    address: Reading<String>,
    number: u64,
    protocol: &'static str,
    has_link: bool,
}

/// What a switch has said. All of it is untrusted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct End {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub port: String,
    pub port_description: Option<String>,
    pub lid: Option<u64>,
    pub pfc: Option<u8>,
    pub counters: Option<Reading<mad::Counters>>,
}

fn told<T>(end: &Reading<End>, part: impl Fn(&End) -> Option<T>) -> Reading<T> {
    part(end.as_ref().map_err(Clone::clone)?)
        .ok_or_else(|| Reason::Unsupported.because("the switch does not tell"))
}

fn counted(end: &Reading<End>, part: fn(mad::Counters) -> u64) -> Reading<u64> {
    told(end, |it| it.counters.clone())?.map(part)
}

/// Up to its first zero, on one line. `None` if it is blank.
fn text(bytes: &[u8]) -> Option<String> {
    const MAX_CHARS: usize = 255;
    let text = String::from_utf8_lossy(bytes.split(|it| *it == 0).next()?);
    let plain =
        text.trim().chars().take(MAX_CHARS).map(|it| if it.is_control() { ' ' } else { it });
    Some(String::from_iter(plain)).filter(|it| !it.trim().is_empty())
}

fn no_link() -> Absence {
    Reason::Unknown.because("the port has no link")
}

struct Uplinks {
    devices: Devices,
    settings: Settings,
    /// Nothing is asked twice.
    known: Option<Vec<Object>>,
}

fn open(settings: &Settings, _: &mut Sink) -> Opened {
    Ok(Box::new(Uplinks {
        devices: Devices::new(settings)?,
        settings: settings.clone(),
        known: None,
    }))
}

impl Session for Uplinks {
    fn answer(&mut self, _: &Question, sink: &mut Sink) -> Result<(), Fault> {
        if self.known.is_none() {
            sink.activity("asking the InfiniBand switches");
            let ports = self.devices.of(Family::RdmaPorts, sink)?.to_vec();
            let mut ends =
                infiniband::ask_all(&ports, self.devices.sys(), self.settings.timeout / 8);
            ends.extend(self.on_ethernet(sink)?);
            let object = |(port, end): &(Port, _)| {
                UPLINK.object(format!("uplink/{}", port.name), None, rows(port, end))
            };
            self.known = Some(ends.iter().map(object).collect());
        }
        self.known.iter().flatten().for_each(|it| sink.object(it.clone()));
        Ok(())
    }
}

impl Uplinks {
    /// A virtual interface, such as a veth, is listed only if it has heard a switch, or could not listen.
    fn on_ethernet(&mut self, sink: &mut Sink) -> Result<Vec<(Port, Reading<End>)>, Fault> {
        let (is_live, timeout) = (self.devices.sys().is_live(), self.settings.timeout);
        let interfaces = Vec::from_iter(
            self.devices.of(Family::Netdevs, sink)?.iter().filter_map(Interface::of),
        );
        let has_physical = interfaces.iter().any(|it| it.is_physical);
        let awaited =
            interfaces.iter().filter(|it| it.port.has_link && it.is_physical == has_physical);
        let awaited = Vec::from_iter(awaited.map(|it| it.index));
        let heard = match () {
            _ if !is_live => Err(Reason::Unknown.because("not read under --sysroot")),
            _ if awaited.is_empty() => Ok(Default::default()),
            _ => lldpd::neighbours(&self.settings.guard).map(Ok).unwrap_or_else(|| {
                let time = if self.settings.is_timeout_stated {
                    timeout.mul_f64(0.8)
                } else {
                    LISTENING_TIME
                };
                sink.send(Message::SlowStart(time.saturating_sub(timeout / 2)));
                sink.activity("listening for LLDP");
                listener::listen(&interfaces, &awaited, time)
            }),
        };
        let end = |it: Interface| {
            let own = heard.as_ref().map_err(Clone::clone).and_then(|all| {
                all.get(&it.port.name)
                    .cloned()
                    .ok_or_else(|| Reason::Unknown.because("no LLDP was heard"))
            });
            let end = if it.port.has_link { own } else { Err(no_link()) };
            let is_unread =
                awaited.contains(&it.index) && end.as_ref().is_err_and(|it| it.is_trouble());
            (it.is_physical || end.is_ok() || is_unread).then_some((it.port, end))
        };
        Ok(interfaces.into_iter().filter_map(end).collect())
    }
}

/// One on Ethernet that is stacked on no other.
struct Interface {
    port: Port,
    index: u32,
    mac: Option<String>,
    is_physical: bool,
}

impl Interface {
    fn of(Device { name, dir, .. }: &Device) -> Option<Self> {
        const ETHERNET: u16 = 1;
        let is_stacked =
            dir.entries().ok()?.iter().any(|it| it.as_encoded_bytes().starts_with(b"lower_"));
        // A port of a card's own switch has no cable.
        let has_no_cable = dir.text("phys_port_name").is_ok_and(|it| it.contains("pf"));
        (dir.decimal("type") == Ok(ETHERNET) && !is_stacked && !has_no_cable).then_some(())?;
        let (address, has_link) = (pci::address_behind(dir), dir.flag("carrier") == Ok(true));
        let (is_physical, number) =
            (address.is_ok(), dir.decimal::<u16>("dev_port").map_or(1, |it| u64::from(it) + 1));
        let port = Port { name: name.clone(), address, number, protocol: PROTOCOLS[1], has_link };
        Some(Self {
            port,
            index: dir.decimal("ifindex").ok()?,
            mac: dir.text("address").ok(),
            is_physical,
        })
    }
}
