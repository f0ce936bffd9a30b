//! The worker's side: open one part of a source, then answer questions until the host hangs up.

use std::{
    env,
    fs::File,
    io::{self, BufReader, BufWriter, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow, ensure};
use corosensei::stack::DefaultStack;
use nix::{
    sys::{
        prctl,
        resource::{Resource, setrlimit},
        signal::Signal,
    },
    unistd::{self, Pid},
};

use super::{MARKER, protocol};
use crate::{
    model::Question,
    output,
    sources::{self, Message, Part, Settings, Sink},
};

/// AMD SMI overruns 512 KiB, and `ulimit -s` decides the size of the main thread's stack.
const STACK_SIZE: usize = 16 << 20;

/// Waking the host for each object would cost more than reading it does.
const BATCH_BYTES: usize = 32 << 10;

pub fn is_this_process() -> bool {
    env::args_os().nth(1).is_some_and(|first| first == MARKER)
}

/// The whole life of a worker that was started as a program.
pub fn serve() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(2).filter_map(|a| a.into_string().ok()).collect();
    let outcome = match arguments.as_slice() {
        [source, part, host] => part
            .parse()
            .and_then(|part| Ok((part, host.parse()?)))
            .map_err(Into::into)
            .and_then(|(part, host)| work(source, part, Pid::from_raw(host))),
        _ => Err(anyhow!("{MARKER} is for probe-host's own use")),
    };
    status_of(outcome).into()
}

pub fn status_of(outcome: Result<()>) -> u8 {
    outcome.inspect_err(|error| output::warn(format_args!("{error:#}"))).is_err().into()
}

pub fn work(source: &str, part: usize, host: Pid) -> Result<()> {
    let source = sources::named(source).context("no such source")?;
    let part = source.parts.get(part).context("no such part")?;

    prctl::set_pdeathsig(Signal::SIGKILL)?;
    ensure!(unistd::getppid() == host, "the host has gone");
    // Started as /proc/self/exe, the process would be called "exe".
    prctl::set_name(c"probe-host")?;
    // So that the host can find a library's daemons. An emulator may lack this.
    let _ = prctl::set_child_subreaper(true);
    // A GPU runtime's core file can run to gigabytes.
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;

    // The socket arrives as stdin. Move it out of vendor code's way.
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    unistd::dup2_stdin(File::open("/dev/null")?)?;

    // Not on a second thread, which would slow every allocation and read of the library's.
    let stack = DefaultStack::new(STACK_SIZE).context("cannot allocate a worker's stack")?;
    corosensei::on_stack(stack, || converse(part, &socket))
}

fn converse(part: &Part, socket: &UnixStream) -> Result<()> {
    let mut requests = BufReader::new(socket);
    let mut replies = BufWriter::with_capacity(BATCH_BYTES, socket);
    let mut send = |message: Message| {
        // A failed write means that the host has gone, which the next read finds out.
        let _ = replies.write_all(&protocol::encode(&message));
        if !matches!(message, Message::Object(_)) {
            let _ = replies.flush();
        }
    };
    let sink = &mut Sink::new(&mut send);

    let settings: Settings = protocol::read(&mut requests)?;
    let mut session = (part.open)(&settings, sink);
    sink.send(Message::Done(session.as_ref().err().cloned()));

    while let Ok(question) = protocol::read::<Question>(&mut requests) {
        let outcome = match &mut session {
            Ok(session) => sink.answering(&question, |sink| session.answer(&question, sink)),
            Err(fault) => Err(fault.clone()),
        };
        sink.send(Message::Done(outcome.err()));
    }
    Ok(())
}
