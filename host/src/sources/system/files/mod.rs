//! Kernel modules, and the sysctls and files that a rule names. The worker gives up root before it reads any.

mod modules;
mod public;

use std::{path::Path, time::Duration};

use nix::{
    sys::{prctl, signal::Signal},
    unistd::{self, Gid, Uid},
};

use self::public::Facts;
use super::{patience, sysfs::Dir};
use crate::{
    model::{Cause, Fault, Object, Question, Reading, Reason, kind},
    sources::{Access, Opened, Part, Session, Settings, Sink, Source},
};

const NOBODY: u32 = 65534;

pub static SOURCE: Source = Source {
    name: "files",
    library: None,
    takes_hints: false,
    access: Access::Free,
    parts: &[Part { kinds: || vec![&modules::MODULE, &SYSCTL, &FILE], open }],
};

kind! {
    /// A setting in `/proc/sys` that every user may read. It is read only by name.
    SYSCTL = "sysctl", since "1.2", fn sysctl_rows(name: &str, text: Reading<String>) {
        /// As `sysctl` takes it, such as `vm.overcommit_memory`.
        name: String, Configuration + Drifts + ModelName = Ok(name.into());
        /// Its value, with one space between its words.
        value: String, Configuration + Drifts = text.map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
    }
}

kind! {
    /// A file or a folder that the site's own profile names, if it is there. Links are followed.
    FILE = "file", since "1.2", fn file_rows(path: &str, facts: &Reading<Facts>, text: &Reading<String>) {
        /// As the profile has it.
        path: String, Configuration + Drifts + ModelName = Ok(path.into());
        /// `file`, `folder`, `socket`, `device` or `pipe`.
        file_type: String, Configuration + Drifts = facts.clone().map(|it| it.file_type.into());
        /// Its permissions in four octal digits, such as `0644`.
        mode: String, Configuration + Drifts = facts.clone().map(|it| format!("{:04o}", it.mode));
        /// The number of its owner.
        uid: u64, Configuration + Drifts = facts.clone().map(|it| it.uid.into());
        /// Its size.
        size: u64 ["bytes"], State + Drifts = facts.clone().map(|it| it.size);
        /// Its text, if every user may read it.
        content: String, Configuration + Drifts + Personal = text.clone().map(|it| it.trim().into());
        /// The same, line by line.
        lines: Vec<String>, Configuration + Drifts + Personal = text.clone().map(|it| it.lines().map(Into::into).collect());
    }
}

struct Files {
    root: Dir,
    patience: Duration,
}

fn open(settings: &Settings, _: &mut Sink) -> Opened {
    let root = settings.sysroot.as_ref().map_or(Path::new("/"), Path::new);
    let root = Dir::root(root).map_err(|error| {
        Cause::Failed.because(format!("cannot open {}: {error}", root.display()))
    })?;
    if root.is_live() {
        become_nobody();
    }
    Ok(Box::new(Files { root, patience: settings.timeout / 4 }))
}

/// Files such as `/proc/kallsyms` let everyone read them, and tell root more. An ordinary user is refused each step.
fn become_nobody() {
    let (user, group) = (Uid::from_raw(NOBODY), Gid::from_raw(NOBODY));
    let _ = unistd::setgroups(&[]);
    let _ = unistd::setresgid(group, group, group);
    let _ = unistd::setresuid(user, user, user);
    // A change of user clears this.
    let _ = prctl::set_pdeathsig(Signal::SIGKILL);
}

impl Session for Files {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        let objects = match (&*question.kind, question.name()) {
            (kind, name) if kind == modules::MODULE.name => modules::objects(&self.root, name)?,
            (kind, Some(name)) if kind == SYSCTL.name => self.sysctl(name)?.into_iter().collect(),
            (_, Some(path)) => self.file(path)?.into_iter().collect(),
            (_, None) => Vec::new(),
        };
        objects.into_iter().for_each(|it| sink.object(it));
        Ok(())
    }
}

impl Files {
    /// As for `sysctl`, a name with dots has `/` for a dot in an interface's name.
    fn sysctl(&self, name: &str) -> Result<Option<Object>, Fault> {
        let swapped = |it| match it {
            '.' => '/',
            '/' => '.',
            other => other,
        };
        let has_dots = name.chars().find(|it| ['.', '/'].contains(it)) == Some('.');
        let below = if has_dots { name.chars().map(swapped).collect() } else { name.to_owned() };
        if below.split('/').any(|it| ["", ".", ".."].contains(&it)) {
            return Err(Cause::Failed.because(format!("{name:?} is not the name of a sysctl")));
        }
        let text = self.look(&format!("/proc/sys/{below}"))?.map(|it| it.and_then(|it| it.text));
        Ok(text.map(|it| SYSCTL.object(format!("sysctl/{name}"), None, sysctl_rows(name, it))))
    }

    fn file(&self, path: &str) -> Result<Option<Object>, Fault> {
        if !path.starts_with('/') {
            return Err(Cause::Failed.because(format!("the path {path:?} does not start with /")));
        }
        let rows =
            |facts: Reading<Facts>| file_rows(path, &facts, &facts.clone().and_then(|it| it.text));
        Ok(self.look(path)?.map(|it| FILE.object(format!("file/{path}"), None, rows(it))))
    }

    /// `None` if it is not there. A tree has only what someone chose to copy.
    fn look(&self, path: &str) -> Result<Option<Reading<Facts>>, Fault> {
        let job = (self.root.path().to_owned(), path.to_owned());
        let reply = patience::read_each(vec![(path.into(), job)], self.patience, |(root, path)| {
            public::look(root, path)
        })
        .remove(0);
        match reply
            .unwrap_or_else(|_| Some(Err(Reason::Failed.because(format!("no answer from {path}")))))
        {
            None if !self.root.is_live() => {
                Err(Cause::Off.because(format!("off under --sysroot: the tree has no {path}")))
            }
            found => Ok(found),
        }
    }
}
