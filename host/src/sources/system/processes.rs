//! The names and users of processes. A command line can hold a password, and is never read.

use std::{collections::HashMap, fs};

use nix::unistd::{Uid, User};

use crate::{
    model::{Cause, Fault, Question, kind},
    sources::{Access, Opened, Part, Session, Settings, Sink, Source},
};

/// The kernel keeps no more of a program's name.
const NAME_BYTES: usize = 15;
const STATES: &[&str] = &["running", "sleeping", "blocked", "stopped", "zombie"];

pub static SOURCE: Source = Source {
    name: "processes",
    library: None,
    takes_hints: false,
    access: Access::Privileged,
    parts: &[Part { kinds: || vec![&PROCESS], open }],
};

kind! {
    /// A process. A snapshot has only those that a rule names. A zombie is not found by name.
    PROCESS = "process", since "1.2", fn rows(name: &str, user: &str, state: &str) {
        /// Its name, which its user can choose. The kernel keeps 15 bytes of it, and a longer name in a rule matches by those.
        name: String, State + Drifts + Personal = Ok(name.into());
        /// The name of its effective user, or that user's number.
        user: String, State + Drifts + Personal = Ok(user.into());
        /// `running`, `sleeping`, `blocked` (D in `ps`), `stopped` or `zombie`.
        state: String as STATES, State + Drifts = Ok(state.into());
    }
}

struct Process {
    id: u32,
    name: Vec<u8>,
    user: Uid,
    state: &'static str,
}

struct Processes {
    all: Vec<Process>,
    /// A name can come from a directory server, so only those that are wanted are looked up.
    users: HashMap<Uid, String>,
}

fn open(settings: &Settings, _: &mut Sink) -> Opened {
    if settings.sysroot.is_some() {
        return Err(Cause::Off.because("off under --sysroot: a tree has no processes"));
    }
    if read(1).is_none() {
        return Err(Cause::Denied
            .because("other users' processes are hidden")
            .advising("run as root"));
    }
    let entries = fs::read_dir("/proc")
        .map_err(|error| Cause::Failed.because(format!("cannot list /proc: {error}")))?;
    let ids = entries.flatten().filter_map(|it| it.file_name().to_str()?.parse().ok());
    Ok(Box::new(Processes { all: ids.filter_map(read).collect(), users: HashMap::new() }))
}

impl Session for Processes {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        sink.activity("while looking up users' names");
        sink.advise("check the directory service".into());
        let wanted = question.name();
        let is_wanted = |it: &&Process| {
            wanted.map(str::as_bytes).is_none_or(|name| {
                it.state != "zombie"
                    && [name, &name[..name.len().min(NAME_BYTES)]].contains(&&*it.name)
            })
        };
        for Process { id, name, user, state } in self.all.iter().filter(is_wanted) {
            let user = self.users.entry(*user).or_insert_with(|| {
                User::from_uid(*user).ok().flatten().map_or(user.to_string(), |it| it.name)
            });
            let name = wanted.map_or_else(|| String::from_utf8_lossy(name), Into::into);
            sink.object(PROCESS.object(format!("process/{id}"), None, rows(&name, user, state)));
        }
        Ok(())
    }
}

/// `None` for one that has ended. The kernel escapes a line's end in the name, so no name can pass for another field.
fn read(id: u32) -> Option<Process> {
    let status = fs::read(format!("/proc/{id}/status")).ok()?;
    let field = |label: &str| {
        status.split(|&it| it == b'\n').find_map(|it| it.strip_prefix(label.as_bytes()))
    };
    let effective = str::from_utf8(field("Uid:\t")?).ok()?.split('\t').nth(1)?.parse().ok()?;
    let state = match field("State:\t")?.first()? {
        b'R' => "running",
        b'D' => "blocked",
        b'T' | b't' => "stopped",
        b'Z' | b'X' => "zombie",
        _ => "sleeping",
    };
    Some(Process { id, name: field("Name:\t")?.into(), user: Uid::from_raw(effective), state })
}
