//! Starts a worker, with its socket as stdin, no stdout, and a process group of its own.
#![expect(unsafe_code)]

use std::{
    fs::{self, File},
    io,
    os::{
        fd::{OwnedFd, RawFd},
        unix::{fs::MetadataExt, process::CommandExt},
    },
    panic,
    process::{self, Command},
};

use nix::{
    libc,
    sys::signal::{SigHandler, Signal, signal},
    unistd::{self, ForkResult, Pid},
};

use super::{MARKER, child};

pub fn launch(source: &str, part: usize, socket: OwnedFd, stderr: OwnedFd) -> io::Result<Pid> {
    // A caller can pass on SIGCHLD as ignored, and then the kernel discards how a child ended.
    // SAFETY: the default action runs no code.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;

    // The folder has a link from each thread's, besides its own two.
    let is_only_thread = fs::metadata("/proc/self/task").is_ok_and(|tasks| tasks.nlink() == 3);
    if is_only_thread {
        fork(source, part, socket, stderr)
    } else {
        exec(source, part, socket, stderr)
    }
}

/// Saves loading and relocating the binary again, which takes longer than most reports do. Workers
/// that a manifest starts early come this way, before the sandbox has its threads and signal handlers.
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
    let child = Command::new("/proc/self/exe")
        .arg0("probe-host")
        .args([MARKER, source, &part.to_string(), &process::id().to_string()])
        .stdin(socket)
        .stdout(process::Stdio::null())
        .stderr(stderr)
        .process_group(0)
        .spawn()?;
    Ok(Pid::from_raw(child.id() as i32))
}
