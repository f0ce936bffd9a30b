//! The BMC, and its event log.

pub mod ffi;
mod log;
mod record;

use std::{fs::File, io::ErrorKind, path::Path, time::Duration};

use self::{
    ffi::{Get, Interface},
    log::{Extent, Log},
    record::{Clock, EVENT},
};
use super::{Access, Opened, Part, Session, Settings, Sink, Source, c_abi, system};
use crate::{
    model::{Cause, Fault, Question, Reading, Reason, kind, lookups},
    stopwatch::Stopwatch,
};

const DEVICE: &str = "/dev/ipmi0";
/// The completion code for a record that is not there.
const NOT_PRESENT: u8 = 0xcb;
const INVALID_COMMAND: u8 = 0xc1;
const HAS_OVERFLOWED: u64 = 0x80;

pub static SOURCE: Source = Source {
    name: "bmc",
    library: None,
    takes_hints: false,
    access: Access::Privileged,
    parts: &[Part { kinds: || vec![&BMC, &EVENT], open }],
};

kind! {
    /// The baseboard management controller. Only root can ask it.
    BMC = "bmc", since "1.2", named ["the BMC"], fn rows(identity: &Option<Vec<u8>>, log: &Option<Vec<u8>>) {
        /// Its firmware, as `ipmitool mc info` gives it.
        firmware_version: String, Configuration = number(identity, 2, 2).map(|it| format!("{}.{:02x}", it & 0x7f, it >> 8));
        /// Its maker's number at IANA.
        manufacturer_id: u64, Configuration = number(identity, 6, 3).map(|it| it & 0xf_ffff);
        /// The records in its event log.
        records: u64, State + Drifts = number(log, 1, 2);
        /// Whether that log has no room, and has dropped an event.
        is_full: bool, State = number(log, 3, 2).and_then(|room| Ok(room < 16 && number(log, 13, 1)? & HAS_OVERFLOWED != 0));
    }
}

struct Bmc {
    interface: Interface,
    log: Log,
    /// For walking the log.
    time: Duration,
    /// Once it has not answered, it is asked no more.
    fault: Option<Fault>,
}

fn open(settings: &Settings, _: &mut Sink) -> Opened {
    let file = File::options().read(true).write(true).open(DEVICE).map_err(|error| match error
        .kind()
    {
        ErrorKind::NotFound => (Cause::NoDriver.because(format!("there is no {DEVICE}"))).advising(
            "if the node has a BMC, load ipmi_devintf, and pass the file into a container",
        ),
        ErrorKind::PermissionDenied => {
            Cause::Denied.because(format!("no permission to open {DEVICE}")).advising("run as root")
        }
        _ => Cause::Failed.because(format!("cannot open {DEVICE}: {error}")),
    })?;
    let interface = Interface { file, patience: settings.timeout / 4 };
    Ok(Box::new(Bmc { interface, log: Log::default(), time: settings.timeout / 2, fault: None }))
}

impl Session for Bmc {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        sink.activity("while asking the BMC");
        let Self { interface, log, time, fault } = self;
        let mut ask = |command| match fault {
            Some(fault) => Err(fault.clone()),
            None => ask(interface, command).inspect_err(|it| *fault = Some(it.clone())),
        };
        if question.kind == BMC.name {
            let rows = rows(&ask(Get::DeviceId)?, &ask(Get::LogInfo)?);
            sink.object(BMC.object(BMC.name.into(), None, rows));
            return Ok(());
        }
        let now = number(&ask(Get::LogTime)?, 0, 4).ok();
        let clock = Clock { now, uptime: system::uptime(Path::new("/")) };
        let extent = match question.name() {
            None => Extent::Latest,
            Some(lookups::SINCE_THE_BOOT) => Extent::ThisBoot(clock),
            Some(record) => Extent::From(record),
        };
        let mut watch = Stopwatch::start();
        let (records, outcome) = log.read(extent, &mut |id| {
            if watch.elapsed() > *time {
                return Err(Cause::Failed
                    .because("the BMC's log has more new records than can be read in time")
                    .advising("allow more with --timeout"));
            }
            ask(Get::LogEntry(id))
        });
        records.iter().for_each(|it| sink.object(it.object(clock)));
        outcome
    }
}

/// `None` if the BMC has no such thing.
fn ask(interface: &Interface, command: Get) -> Result<Option<Vec<u8>>, Fault> {
    let trouble = match interface.ask(command).as_deref() {
        Ok([0, data @ ..]) => return Ok(Some(data.into())),
        Ok([NOT_PRESENT | INVALID_COMMAND, ..]) => return Ok(None),
        Ok(reply) => {
            format!("it gives the completion code {:#04x}", reply.first().unwrap_or(&0xff))
        }
        Err(errno) => errno.desc().into(),
    };
    Err(Cause::Failed
        .because(format!("the BMC does not answer: {trouble}"))
        .advising("try `ipmitool mc reset cold`"))
}

fn number(reply: &Option<Vec<u8>>, start: usize, length: usize) -> Reading<u64> {
    let reply =
        reply.as_ref().ok_or_else(|| Reason::Unsupported.because("the BMC does not have it"))?;
    let bytes = reply.get(start..start + length);
    bytes
        .map(c_abi::integer)
        .ok_or_else(|| Reason::Malformed.because("the BMC's reply is cut short"))
}
