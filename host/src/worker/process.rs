//! A worker as the operating system sees it: a child, a socket, and a pipe for its stderr.

use std::{
    io::{self, ErrorKind, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::CommandExt},
    },
    process::{self, Child, ChildStderr, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use nix::{
    fcntl::{FcntlArg, OFlag, fcntl},
    poll::{PollFd, PollFlags},
    sys::signal::{SigHandler, Signal, killpg, signal},
    unistd::Pid,
};

use super::MARKER;

/// What one turn reads from one stream, so that a flood on it starves nothing else.
const TURN_BYTES: u64 = 1 << 20;
/// Enough of stderr's end to hold a dying library's last words.
const STDERR_TAIL_BYTES: usize = 4096;
const LAST_WORDS_CHARS: usize = 300;

pub struct Process {
    child: Child,
    socket: UnixStream,
    stderr: Option<ChildStderr>,
    stderr_tail: Vec<u8>,
    /// Bytes that the worker has yet to take.
    pub outbox: Vec<u8>,
    /// Bytes from the worker that have yet to be decoded.
    pub inbox: Vec<u8>,
}

impl Process {
    pub fn spawn(source: &str, part: usize) -> io::Result<Self> {
        keep_exit_statuses()?;
        let (socket, childs_socket) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        // This path stays the running binary even while a package upgrade replaces the file.
        let mut child = Command::new("/proc/self/exe")
            .arg0("probe-host")
            .args([MARKER, source, &part.to_string(), &process::id().to_string()])
            .stdin(OwnedFd::from(childs_socket))
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()?;
        let stderr = child.stderr.take();
        if let Some(stderr) = &stderr {
            fcntl(stderr, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        }
        let (stderr_tail, outbox, inbox) = Default::default();
        Ok(Self { child, socket, stderr, stderr_tail, outbox, inbox })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What to wait for before [`Self::exchange`] has something to do.
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let mut socket_events = PollFlags::POLLIN;
        socket_events.set(PollFlags::POLLOUT, !self.outbox.is_empty());
        let stderr = self.stderr.iter().map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN));
        stderr.chain([PollFd::new(self.socket.as_fd(), socket_events)])
    }

    pub fn flush(&mut self) {
        // A worker that has gone shows as a hang-up in `exchange`.
        if !self.outbox.is_empty()
            && let Ok(written) = self.socket.write(&self.outbox)
        {
            self.outbox.drain(..written);
        }
    }

    /// Moves what bytes it can without waiting. Returns false once the worker has hung up.
    pub fn exchange(&mut self) -> bool {
        self.flush();
        self.read_stderr();
        read_available(&mut self.socket, &mut self.inbox)
    }

    fn read_stderr(&mut self) {
        self.stderr.take_if(|stderr| !read_available(stderr, &mut self.stderr_tail));
        let excess = self.stderr_tail.len().saturating_sub(STDERR_TAIL_BYTES);
        self.stderr_tail.drain(..excess);
    }

    /// The last line that the worker wrote to stderr.
    pub fn last_words(&mut self) -> Option<String> {
        self.read_stderr();
        let tail = String::from_utf8_lossy(&self.stderr_tail);
        let line = tail.lines().map(str::trim).rfind(|line| !line.is_empty())?;
        Some(line.chars().take(LAST_WORDS_CHARS).collect())
    }

    /// Kills the worker and whatever it has started.
    pub fn kill(&self) {
        // This fails only if all of them have gone already.
        let _ = killpg(Pid::from_raw(self.id() as i32), Signal::SIGKILL);
    }

    /// Collects a killed worker's status, unless the kernel holds on to it past `deadline`.
    pub fn reap(&mut self, deadline: Instant) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(Some(status)) => return Some(status),
                Ok(None) if Instant::now() < deadline => {
                    thread::sleep(start.elapsed() / 8 + Duration::from_micros(20));
                }
                _ => return None,
            }
        }
    }
}

/// Appends what a non-blocking stream has ready. Returns false at its end.
fn read_available(stream: &mut impl Read, buffer: &mut Vec<u8>) -> bool {
    match stream.take(TURN_BYTES).read_to_end(buffer) {
        Ok(count) => count as u64 == TURN_BYTES,
        Err(error) => error.kind() == ErrorKind::WouldBlock,
    }
}

/// A caller can pass on SIGCHLD as ignored, and then the kernel discards how a child ended.
#[expect(unsafe_code)]
fn keep_exit_statuses() -> nix::Result<()> {
    // SAFETY: the default action runs no code.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }.map(drop)
}
