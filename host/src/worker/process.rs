//! A worker as the operating system sees it: a child, a socket, and a pipe for its stderr.

use std::{
    io::{self, ErrorKind, PipeReader, Read, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    thread,
    time::{Duration, Instant},
};

use nix::{
    fcntl::{FcntlArg, OFlag, fcntl},
    poll::{PollFd, PollFlags},
    sys::{
        resource::{RLIM_INFINITY, Resource, getrlimit, setrlimit},
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    unistd::Pid,
};

use super::{
    abandoned,
    launch::launch,
    offspring::{self, Tether},
};

/// What one turn reads from one stream, so that a flood on it starves nothing else.
const TURN_BYTES: u64 = 1 << 20;
const READ_BYTES: usize = 64 << 10;
/// Enough of stderr's end to hold a dying library's last words.
const STDERR_TAIL_BYTES: usize = 4096;
const LAST_WORDS_CHARS: usize = 300;
/// What the runtimes of Rust and C++ say as they abort.
const OUT_OF_MEMORY: [&str; 2] = ["memory allocation of ", "std::bad_alloc"];
/// A library that runs out of descriptors says that devices are missing, or crashes.
const LEAST_OPEN_FILES: u64 = 64;
const USUAL_OPEN_FILES: u64 = 1024;
/// Of one part. A driver that holds every worker for good would otherwise get one more in each round of `serve`.
const MOST_HELD: usize = 2;

pub struct Process {
    id: Pid,
    part: abandoned::PartId,
    is_reaped: bool,
    _tether: Option<Tether>,
    socket: UnixStream,
    stderr: Option<PipeReader>,
    stderr_tail: Vec<u8>,
    /// Bytes that the worker has yet to take.
    pub outbox: Vec<u8>,
    /// Bytes from the worker that have yet to be decoded.
    pub inbox: Vec<u8>,
}

impl Process {
    pub fn spawn(source: &str, part: usize) -> io::Result<Self> {
        let own = (source.to_owned(), part);
        if abandoned::still_held(&own) >= MOST_HELD {
            return Err(io::Error::other(format!(
                "{MOST_HELD} earlier workers are still stuck in the kernel"
            )));
        }
        ensure_open_files()?;
        let ((socket, childs_socket), (stderr, childs_stderr)) = (UnixStream::pair()?, io::pipe()?);
        socket.set_nonblocking(true)?;
        fcntl(&stderr, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let id = launch(source, part, childs_socket.into(), childs_stderr.into())?;
        let (stderr_tail, outbox, inbox) = Default::default();
        // Without one, only the worker itself dies with the host.
        let _tether = Tether::to(id).ok();
        Ok(Self {
            id,
            part: own,
            is_reaped: false,
            _tether,
            socket,
            stderr: Some(stderr),
            stderr_tail,
            outbox,
            inbox,
        })
    }

    pub fn id(&self) -> Pid {
        self.id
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
        // Else each reply would be read in many small steps.
        self.inbox.reserve(READ_BYTES);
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

    /// Whether a dead worker may have been refused memory. Under a limit, a library seldom checks for that.
    pub fn was_short_of_memory(&self) -> bool {
        let is_limited =
            |resource| getrlimit(resource).is_ok_and(|(soft, _)| soft != RLIM_INFINITY);
        let tail = String::from_utf8_lossy(&self.stderr_tail);
        [Resource::RLIMIT_AS, Resource::RLIMIT_DATA].into_iter().any(is_limited)
            || OUT_OF_MEMORY.iter().any(|words| tail.contains(words))
    }

    /// Kills the worker and whatever it has started.
    pub fn kill(&self) {
        offspring::kill_with(self.id);
    }

    /// Collects a killed worker's status, unless the kernel holds on to it past `deadline`.
    pub fn reap(&mut self, deadline: Instant) -> Option<WaitStatus> {
        let start = Instant::now();
        loop {
            match waitpid(self.id, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::StillAlive) if Instant::now() >= deadline => return None,
                Ok(WaitStatus::StillAlive) => {
                    thread::sleep(start.elapsed() / 32 + Duration::from_micros(20));
                }
                ended => {
                    self.is_reaped = true;
                    // nix has no name for a real-time signal, and gives an error after reaping.
                    return Some(ended.unwrap_or(WaitStatus::Continued(self.id)));
                }
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Once it is reaped, its number may be another process's.
        if !self.is_reaped {
            self.kill();
            abandoned::add(self.id, std::mem::take(&mut self.part));
        }
    }
}

/// Raises a low limit, and gives the limit.
pub fn ensure_open_files() -> io::Result<u64> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    if hard < LEAST_OPEN_FILES {
        return Err(io::Error::other(format!(
            "only {hard} files may be open, and it needs {LEAST_OPEN_FILES}"
        )));
    }
    let soft = soft.max(USUAL_OPEN_FILES).min(hard);
    Ok(setrlimit(Resource::RLIMIT_NOFILE, soft, hard).map(|()| soft)?)
}

/// Appends what a non-blocking stream has ready. Returns false at its end.
fn read_available(stream: &mut impl Read, buffer: &mut Vec<u8>) -> bool {
    match stream.take(TURN_BYTES).read_to_end(buffer) {
        Ok(count) => count as u64 == TURN_BYTES,
        Err(error) => error.kind() == ErrorKind::WouldBlock,
    }
}
