//! What `devlink dev info` shows, over generic netlink (linux/devlink.h).

use nix::errno::Errno;

use super::{
    devices::Device,
    netlink::{self, Family, Reply},
    sysfs::{errno_absence, filled, require_live},
    watchdog,
};
use crate::{
    model::{Attribute, Class, Reading, Reason, kind},
    sources::c_abi,
};

const INFO_GET: u8 = 51;
const BUS_NAME: u16 = 1;
const DEV_NAME: u16 = 2;
const DRIVER_NAME: u16 = 98;
const SERIAL_NUMBER: u16 = 99;
const VERSION_GROUPS: [(u16, &str); 3] = [(100, "fixed"), (101, "running"), (102, "stored")];
const VERSION_NAME: u16 = 103;
const VERSION_VALUE: u16 = 104;
const BOARD_SERIAL_NUMBER: u16 = 146;

static FAMILY: Family = Family::named("devlink");

kind! {
    /// What the driver of a `pci-function` tells devlink. Each version adds a text under the driver's
    /// name for it, after `fixed.`, `running.` or `stored.`.
    DEVLINK = "devlink", fn rows(info: &Reading<Reply>) {
        /// The driver's name.
        driver: String, Configuration = text(info, DRIVER_NAME);
        /// The chip's serial number.
        serial_number: String, Identity + Serial(3) = text(info, SERIAL_NUMBER);
        /// The board's serial number.
        board_serial_number: String, Identity + Serial(2) = text(info, BOARD_SERIAL_NUMBER);
    } and drivers {
        /// A count that the ionic driver lists among its versions.
        "running.fw.heartbeat": String, State + Drifts;
        /// The firmware's status, which the ionic driver lists there too.
        "running.fw.status": String, State;
    }
}

pub fn read(device: &Device) -> Vec<Attribute> {
    let what = format!("the devlink facts of {}", device.name);
    let info = require_live(&device.dir).and_then(|()| {
        watchdog::guard(&what, || {
            info(&device.name).map_err(|error| match error.downcast::<Errno>() {
                Ok(Errno::ENOENT | Errno::ENODEV) => {
                    Reason::Unsupported.because("its driver has no devlink")
                }
                Ok(errno) => errno_absence(&what, errno),
                Err(error) => Reason::Failed.because(format!("cannot read {what}: {error}")),
            })
        })
    });
    let mut attributes = rows(&info);
    attributes.extend(info.iter().flat_map(|info| info.attrs().iter()).filter_map(version));
    attributes
}

fn info(address: &str) -> anyhow::Result<Reply> {
    FAMILY.ask(INFO_GET, vec![netlink::text(BUS_NAME, "pci")?, netlink::text(DEV_NAME, address)?])
}

fn text(info: &Reading<Reply>, number: u16) -> Reading<String> {
    filled(
        netlink::find(info.as_ref().map_err(Clone::clone)?, number)
            .map(payload_text)
            .unwrap_or_default(),
    )
}

fn version(attribute: &netlink::Attribute) -> Option<Attribute> {
    let (_, group) =
        VERSION_GROUPS.iter().find(|(number, _)| number == attribute.nla_type().nla_type())?;
    let nested = attribute.get_attr_handle::<u16>().ok()?;
    let [name, value] =
        [VERSION_NAME, VERSION_VALUE].map(|number| nested.get_attribute(number).map(payload_text));
    let (name, value) = name.zip(value)?;
    let (key, value) = (format!("{group}.{name}"), filled(value));
    Some(match DEVLINK.row(&key) {
        Some(row) => row.attribute(value.map(Into::into)),
        None => Attribute::uncatalogued(key, Class::Configuration, value),
    })
}

fn payload_text(attribute: &netlink::Attribute) -> String {
    c_abi::text(attribute.nla_payload().as_ref())
}
