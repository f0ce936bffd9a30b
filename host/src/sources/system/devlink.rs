//! What `devlink dev info` shows, over generic netlink (linux/devlink.h).

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use neli::{
    consts::{
        genl::{CtrlAttr, CtrlCmd},
        nl::{GenlId, NlmF},
        socket::NlFamily,
    },
    genl::{AttrTypeBuilder, Genlmsghdr, GenlmsghdrBuilder, Nlattr, NlattrBuilder},
    nl::{NlPayload, NlmsghdrBuilder},
    socket::synchronous::NlSocketHandle,
    types::Buffer,
    utils::Groups,
};
use nix::errno::Errno;

use super::{
    devices::Device,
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

type Reply = Genlmsghdr<u8, u16>;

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
    // Each search for a family that is not there has the kernel run modprobe.
    static LACKS_DEVLINK: AtomicBool = AtomicBool::new(false);
    anyhow::ensure!(!LACKS_DEVLINK.load(Relaxed), Errno::ENOENT);

    let socket = NlSocketHandle::connect(NlFamily::Generic, None, Groups::empty())?;
    let name = [(CtrlAttr::FamilyName.into(), "devlink")];
    let family = exchange(&socket, GenlId::Ctrl.into(), CtrlCmd::Getfamily.into(), &name)
        .inspect_err(|error| {
            LACKS_DEVLINK.store(error.downcast_ref() == Some(&Errno::ENOENT), Relaxed)
        })?;
    let family = family.attrs().get_attr_handle().get_attr_payload_as(CtrlAttr::FamilyId.into())?;
    exchange(&socket, family, INFO_GET, &[(BUS_NAME, "pci"), (DEV_NAME, address)])
}

/// Sends one request. If the kernel refuses it, the error is an `Errno`.
fn exchange(
    socket: &NlSocketHandle,
    family: u16,
    command: u8,
    texts: &[(u16, &str)],
) -> anyhow::Result<Reply> {
    let attribute = |&(number, text): &(u16, &str)| {
        let number = AttrTypeBuilder::default().nla_type(number).build()?;
        anyhow::Ok(NlattrBuilder::default().nla_type(number).nla_payload(text).build()?)
    };
    let attributes = texts.iter().map(attribute).collect::<Result<_, _>>()?;
    let request: Reply =
        GenlmsghdrBuilder::default().cmd(command).version(1).attrs(attributes).build()?;
    let request = NlmsghdrBuilder::default()
        .nl_type(family)
        .nl_flags(NlmF::REQUEST)
        .nl_payload(NlPayload::Payload(request))
        .build()?;
    socket.send(&request)?;

    let (mut replies, _) = socket.recv::<u16, Reply>()?;
    match replies.next().ok_or(Errno::EPROTO)??.nl_payload() {
        NlPayload::Payload(reply) => Ok(reply.clone()),
        NlPayload::Err(error) => Err(Errno::from_raw(error.error().saturating_neg()).into()),
        _ => Err(Errno::EPROTO.into()),
    }
}

fn text(info: &Reading<Reply>, number: u16) -> Reading<String> {
    let attributes = info.as_ref().map_err(Clone::clone)?.attrs().get_attr_handle();
    filled(attributes.get_attribute(number).map(payload_text).unwrap_or_default())
}

fn version(attribute: &Nlattr<u16, Buffer>) -> Option<Attribute> {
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

fn payload_text(attribute: &Nlattr<u16, Buffer>) -> String {
    c_abi::text(attribute.nla_payload().as_ref())
}
