//! Starts a worker, with its socket as stdin, no stdout, and a process group of its own.
#![expect(unsafe_code)]

use std::{
    fs::{self, File},
    io,
    os::{
        fd::{OwnedFd, RawFd},
        unix::process::CommandExt,
    },
    panic,
    process::{self, Child, Command},
    sync::{
        Mutex,
        mpsc::{self, Sender},
    },
    thread,
};

use nix::{
    libc,
    sys::signal::{SigHandler, Signal, signal},
    unistd::{self, ForkResult, Pid},
};

use super::{MARKER, child};
use crate::threads;

pub fn launch(source: &str, part: usize, socket: OwnedFd, stderr: OwnedFd) -> io::Result<Pid> {
    // A caller can pass on SIGCHLD as ignored, and then the kernel discards how a child ended.
    // SAFETY: the default action runs no code.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;

    if threads::count() == Some(1) {
        fork(source, part, socket, stderr)
    } else {
        exec(source, part, socket, stderr)
    }
}

/// Saves loading and relocating the binary again, which takes longer than most reports do. Workers
/// that a manifest starts early come this way, before the sandbox has its threads.
fn fork(source: &str, part: usize, socket: OwnedFd, stderr: OwnedFd) -> io::Result<Pid> {
    let host = unistd::getpid();
    // SAFETY: there is no other thread, so no lock is held and the child may do anything.
    if let ForkResult::Parent { child } = unsafe { unistd::fork() }? {
        // Both do this, so that it is done before either goes on.
        let _ = unistd::setpgid(child, child);
        return Ok(child);
    }
    let become_worker = || -> anyhow::Result<()> {
        unistd::setpgid(Pid::from_raw(0), Pid::from_raw(0))?;
        unistd::dup2_stdin(&socket)?;
        unistd::dup2_stdout(File::options().write(true).open("/dev/null")?)?;
        unistd::dup2_stderr(&stderr)?;
        let names = fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
        let open = Vec::from_iter(names.filter_map(|name| name.to_str()?.parse::<RawFd>().ok()));
        for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
            // SAFETY: their owners are in frames to which this process never returns.
            unsafe { libc::close(descriptor) };
        }
        child::work(source, part, host)
    };
    let status = panic::catch_unwind(become_worker).map_or(1, child::status_of);
    process::exit(status.into())
}

fn exec(source: &str, part: usize, socket: OwnedFd, stderr: OwnedFd) -> io::Result<Pid> {
    // This path stays the running binary even while a package upgrade replaces the file.
    let mut command = Command::new("/proc/self/exe");
    command
        .arg0("probe-host")
        .args([MARKER, source, &part.to_string(), &process::id().to_string()])
        .stdin(socket)
        .stdout(process::Stdio::null())
        .stderr(stderr)
        .process_group(0);
    let is_main_thread = unistd::gettid() == unistd::getpid();
    let child = if is_main_thread { command.spawn() } else { spawn_from_lasting_thread(command) };
    Ok(Pid::from_raw(child?.id() as i32))
}

/// A worker asks the kernel to kill it when its parent dies, and to the kernel a parent is a thread.
fn spawn_from_lasting_thread(command: Command) -> io::Result<Child> {
    type Order = (Command, Sender<io::Result<Child>>);
    static LAUNCHER: Mutex<Option<Sender<Order>>> = Mutex::new(None);

    let mut launcher = threads::locked(&LAUNCHER);
    if launcher.is_none() {
        let (sender, orders) = mpsc::channel::<Order>();
        let serve = |(mut command, reply): Order| drop(reply.send(command.spawn()));
        thread::Builder::new().spawn(move || orders.into_iter().for_each(serve))?;
        *launcher = Some(sender);
    }
    let (reply, child) = mpsc::channel();
    // If it is not sent, `reply` is dropped and the wait fails.
    if let Some(launcher) = launcher.as_ref() {
        let _ = launcher.send((command, reply));
    }
    child.recv().map_err(io::Error::other)?
}
