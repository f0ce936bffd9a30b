//! Asks what is one hop from each InfiniBand port.

use std::{
    io::{self, ErrorKind},
    thread,
    time::Duration,
};

use super::{End, PROTOCOLS, Port, mad, no_link, umad::Umad};
use crate::{
    model::{Absence, Reading, Reason},
    sources::system::{
        devices::{self, Device},
        pci,
        sysfs::Dir,
    },
};

/// A busy switch can take a good part of this.
const PATIENCE: Duration = Duration::from_secs(1);

/// Side by side, so that silent switches cost one wait.
pub fn ask_all(ports: &[Device], sys: &Dir, most_patience: Duration) -> Vec<(Port, Reading<End>)> {
    let files = &devices::members(sys, &["class/infiniband_mad"]);
    let ask = |port: &Device| {
        port.dir.text("link_layer").ok().filter(|it| it == "InfiniBand")?;
        let (device, number) = (port.dir.follow("../..")?, port.name.parse::<u8>().ok()?);
        let is_its = |it: &&Dir| {
            it.name().starts_with("umad")
                && it.text("ibdev") == Ok(device.name())
                && it.decimal("port") == Ok(number)
        };
        let has_link = port.dir.text("phys_state").is_ok_and(|it| it.ends_with("LinkUp"));
        let end = match files.iter().find(is_its) {
            _ if !has_link => Err(no_link()),
            None => {
                Err(Reason::Unsupported.because("it has no umad device; load the module ib_umad"))
            }
            Some(file) => {
                let path = sys.top().path().join("dev/infiniband").join(file.name());
                let umad = Umad::open(&path, PATIENCE.min(most_patience)).map_err(absence);
                umad.and_then(|mut umad| {
                    mad::neighbour(number, |get| umad.ask(get).map_err(absence))
                })
            }
        };
        let (name, address) = (format!("{}/{number}", device.name()), pci::address_behind(&device));
        Some((Port { name, address, number: number.into(), protocol: PROTOCOLS[0], has_link }, end))
    };
    thread::scope(|scope| {
        let start =
            |port| thread::Builder::new().spawn_scoped(scope, move || ask(port)).map_err(|_| port);
        let started = Vec::from_iter(ports.iter().map(start));
        started.into_iter().filter_map(|it| it.map_or_else(ask, |it| it.join().ok()?)).collect()
    })
}

fn absence(error: io::Error) -> Absence {
    match error.kind() {
        ErrorKind::PermissionDenied => Reason::Denied.because("only root can ask a switch"),
        ErrorKind::TimedOut => Reason::Unknown.because("the switch does not answer"),
        _ => Reason::Unsupported.because(format!("this port cannot ask a switch: {error}")),
    }
}
