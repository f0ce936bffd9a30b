//! The kernel's log, as events about hardware. No plugin sees the rest of it.

mod patterns;
mod record;
mod summary;
mod template;
#[cfg(test)]
mod tests;

use std::{
    fs::File,
    io::{self, ErrorKind},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use nix::libc;

use self::{
    record::Moment,
    summary::{Classifier, Code, Event, Key, Summary},
};
use super::{Access, Opened, Part, Session, Settings, Sink, Source, system};
use crate::{
    model::{Cause, Fault, Object, Question, Reading, Reason, kind},
    stopwatch::Stopwatch,
};

pub static SOURCE: Source = Source {
    name: "kmsg",
    library: None,
    takes_hints: false,
    access: Access::Privileged,
    parts: &[Part { kinds: || vec![&LOG, &EVENT], open }],
};

const EVENT_TYPES: &[&str] = &["xid", "sxid", "nvidia", "amdgpu", "nic", "aer", "mce", "edac"];
/// In the order of the cases of `Severity`.
const SEVERITIES: &[&str] = &["fault", "warning", "application", "note"];

kind! {
    /// How much of this boot the kernel's log covers.
    LOG = "kernel-log", since "1.1", fn log_rows(log: &Summary, is_whole: bool) {
        /// Its records.
        records: u64, State + Drifts = Ok(log.records);
        /// Whether earlier records have been overwritten.
        has_wrapped: bool, State + Drifts = Ok(log.has_gap || log.first.is_some_and(|it| it.sequence > 0));
        /// Whether every record that it has was read and summed up.
        is_whole: bool, State + Drifts = Ok(is_whole && log.left_out == 0);
        /// Lines that are no records.
        garbled_lines: u64, State + Drifts = Ok(log.garbled);
        /// When its first record was written, counted from the boot.
        first_time: f64 ["s"], State + Drifts = some(log.first).map(seconds);
        /// The same for its last.
        last_time: f64 ["s"], State + Drifts = some(log.last).map(seconds);
        /// The kernel's number for its last record.
        last_sequence: u64, State + Drifts = some(log.last).map(|it| it.sequence);
        /// When NVIDIA's driver was last loaded, counted from the boot.
        nvidia_load_time: f64 ["s"], State + Drifts = log.nvidia_load.map(seconds).ok_or_else(|| Reason::Unsupported.because("the log does not say"));
    }
}

kind! {
    /// The kernel's own messages of one sort about one device.
    EVENT = "kernel-event", since "1.1", fn event_rows(key: &Key, event: &Event) {
        /// `xid`, `sxid`, `nvidia`, `amdgpu`, `nic`, `aer`, `mce` or `edac`.
        event_type: String as EVENT_TYPES, State + Drifts = Ok(key.event_type.into());
        /// The number of an Xid or SXid, or a word such as `reset-failed`.
        code: String, State + Drifts = Ok(code(key));
        /// `fault` of the hardware, `warning`, `application` or `note`.
        severity: String as SEVERITIES, State + Drifts = Ok(severity(key).into());
        /// The address of the device that it is about.
        pci_address: String, State + Drifts = key.address.map(|it| it.to_string()).ok_or_else(|| Reason::Unsupported.because("it names no device"));
        /// The memory module that it is about.
        place: String, State + Drifts = text(&key.place);
        /// How often it happened.
        count: u64, Counter + Drifts = Ok(event.count);
        /// When it first did, counted from the boot.
        first_time: f64 ["s"], State + Drifts = Ok(seconds(event.first));
        /// When it last did.
        last_time: f64 ["s"], State + Drifts = Ok(seconds(event.last));
        /// The kernel's number for its last record.
        last_sequence: u64, State + Drifts = Ok(event.last.sequence);
        /// Whether the driver has said since then that it has recovered.
        is_over: bool, State + Drifts = Ok(event.is_over);
        /// What it means.
        meaning: String, State + Drifts + ModelName = Ok(event.meaning.words.into());
        /// What to do about it.
        advice: String, State + Drifts + ModelName = Ok(event.meaning.advice.into());
        /// The start of its last message. This can hold a process's name, which any user can choose.
        message: String, Identity + Drifts + Personal = text(&event.message);
    }
}

struct Log {
    file: Option<File>,
    settings: Settings,
    objects: Result<Vec<Object>, Fault>,
}

fn open(settings: &Settings, _: &mut Sink) -> Opened {
    let root = settings.sysroot.as_ref().map_or(Path::new("/"), Path::new);
    let path = root.join("dev/kmsg");
    let shown = path.display();
    // In a tree, a link or a device could lead to this machine's own log.
    let is_its_own =
        || Some(path.canonicalize().ok()?.starts_with(root.canonicalize().ok()?) && path.is_file());
    if settings.sysroot.is_some() && is_its_own() != Some(true) {
        return Err(
            Cause::Off.because("off under --sysroot: the tree has no regular file dev/kmsg")
        );
    }
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&path);
    let file = file.map_err(|error| match error.kind() {
        ErrorKind::NotFound => (Cause::NoDriver.because(format!("there is no {shown}")))
            .advising("in a container, pass it in with --device /dev/kmsg and --cap-add SYSLOG"),
        ErrorKind::PermissionDenied => (Cause::Denied
            .because(format!("no permission to read {shown}")))
        .advising("run as root, or with CAP_SYSLOG"),
        _ => unreadable(&error),
    })?;
    Ok(Box::new(Log { file: Some(file), settings: settings.clone(), objects: Ok(Vec::new()) }))
}

impl Session for Log {
    fn answer(&mut self, _: &Question, sink: &mut Sink) -> Result<(), Fault> {
        if let Some(file) = self.file.take() {
            sink.activity("while reading the log");
            self.objects = read(file, &self.settings);
        }
        self.objects.clone()?.into_iter().for_each(|object| sink.object(object));
        Ok(())
    }
}

fn read(file: File, settings: &Settings) -> Result<Vec<Object>, Fault> {
    let (classifier, mut log, mut watch) =
        (Classifier::default(), Summary::default(), Stopwatch::start());
    // A driver can flood the log as fast as it is read.
    let should_stop = || watch.elapsed() > settings.timeout / 2;
    let is_whole = record::read_all(file, should_stop, |it| log.add(&classifier, it))
        .map_err(|it| unreadable(&it))?;
    if log.records == 0 && log.garbled > 0 {
        return Err(Cause::Failed
            .because("the log has no line of the form `priority,sequence,microseconds,flags;text`")
            .advising("save it from /dev/kmsg itself, and not with dmesg"));
    }
    let is_excluded = system::exclusion_test(settings);
    let events = log.events.iter().filter(|(key, _)| !key.address.is_some_and(&is_excluded));
    let event = |(key, event): (&Key, &Event)| {
        let device = key.address.map_or(key.place.escape_ascii().to_string(), |it| it.to_string());
        let id = format!("event/{device}/{}/{}/{}", key.event_type, code(key), severity(key));
        EVENT.object(id, None, event_rows(key, event))
    };
    Ok([LOG.object("log".into(), None, log_rows(&log, is_whole))]
        .into_iter()
        .chain(events.map(event))
        .collect())
}

fn unreadable(error: &io::Error) -> Fault {
    Cause::Failed.because(format!("cannot read the kernel's log: {error}"))
}

fn code(key: &Key) -> String {
    match key.code {
        Code::Number(number) => number.to_string(),
        Code::Word(word) => word.into(),
    }
}

fn severity(key: &Key) -> &'static str {
    SEVERITIES[key.severity as usize]
}

fn some(moment: Option<Moment>) -> Reading<Moment> {
    moment.ok_or_else(|| Reason::Unknown.because("the log is empty"))
}

fn seconds(moment: Moment) -> f64 {
    moment.microseconds as f64 / 1e6
}

fn text(bytes: &[u8]) -> Reading<String> {
    let text = Some(String::from_utf8_lossy(bytes).into_owned()).filter(|it| !it.is_empty());
    text.ok_or_else(|| Reason::Unsupported.because("it names none"))
}
