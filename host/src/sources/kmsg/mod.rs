//! The kernel's log, as events about hardware. No plugin sees the rest of it.

mod forgery;
mod forms;
mod kinds;
mod record;
mod rules;
mod stored;
mod summary;
mod template;
#[cfg(test)]
mod tests;
mod validation;

use std::{
    fs::File,
    io::{self, BufRead, BufReader, ErrorKind, Read},
    os::unix::fs::{FileTypeExt, OpenOptionsExt},
    path::Path,
};

use flate2::bufread::MultiGzDecoder;
use nix::libc;

#[cfg(test)]
pub use self::rules::BUILT_IN;
use self::{rules::Classifier, summary::Summary};
pub use self::{stored::judge_again, validation::check as check_rules};
use super::{Access, Opened, Part, Session, Settings, Sink, Source, system};
use crate::{
    model::{Cause, Fault, Object, PciAddress, Question, RuleSet},
    stopwatch::Stopwatch,
};

pub static SOURCE: Source = Source {
    name: "kmsg",
    library: None,
    takes_hints: false,
    access: Access::Privileged,
    parts: &[Part { kinds: || vec![&kinds::LOG, &kinds::EVENT], open }],
};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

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
        _ => unreadable(error),
    })?;
    Ok(Box::new(Log { file: Some(file), settings: settings.clone(), objects: Ok(Vec::new()) }))
}

impl Session for Log {
    fn answer(&mut self, _: &Question, sink: &mut Sink) -> Result<(), Fault> {
        if let Some(file) = self.file.take() {
            sink.activity("while reading the log");
            let (settings, mut watch) = (&self.settings, Stopwatch::start());
            // A driver can flood the log as fast as it is read.
            let should_stop = || watch.elapsed() > settings.timeout / 2;
            self.objects =
                read(file, &settings.event_rules, should_stop, system::exclusion_test(settings));
        }
        self.objects.clone()?.into_iter().for_each(|object| sink.object(object));
        Ok(())
    }
}

/// The objects of a log that the user has named, in any form.
pub fn read_saved(file: File, declared: &[RuleSet]) -> Result<Vec<Object>, Fault> {
    read(file, declared, || false, |_| false)
}

fn read(
    file: File,
    declared: &[RuleSet],
    should_stop: impl FnMut() -> bool,
    is_excluded: impl Fn(PciAddress) -> bool,
) -> Result<Vec<Object>, Fault> {
    let classifier =
        Classifier::new(declared).map_err(|it| Cause::Failed.because(it.to_string()))?;
    let is_the_kernels_own = file.metadata().map_err(unreadable)?.file_type().is_char_device();
    let text =
        if is_the_kernels_own { Box::new(file) } else { unpacked(file).map_err(unreadable)? };
    let mut log = Summary::default();
    let is_whole =
        record::read_all(text, should_stop, |it| log.add(&classifier, it)).map_err(unreadable)?;
    // Only a kernel that is read itself can have had nothing to say.
    if log.records == 0 && !is_the_kernels_own {
        return Err(Cause::Failed.because("the log has no record of the kernel's").advising(
            "save the output of `dmesg` or `journalctl -k` as UTF-8 text, plain or with gzip",
        ));
    }
    let events = log.take_events();
    let events = events.iter().filter(|(key, _)| !key.address.is_some_and(&is_excluded));
    Ok([kinds::log(&log, is_whole)]
        .into_iter()
        .chain(events.map(|(key, it)| kinds::event(key, it)))
        .collect())
}

fn unpacked(file: File) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::new(file);
    Ok(match file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        true => Box::new(MultiGzDecoder::new(file)),
        false => Box::new(file),
    })
}

fn unreadable(error: io::Error) -> Fault {
    Cause::Failed.because(format!("cannot read the kernel's log: {error}"))
}
