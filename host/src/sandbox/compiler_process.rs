//! Compiles in a child process. Nothing can interrupt the compiler, and a small plugin can make it want gigabytes.

use std::{
    env,
    io::{self, Read, Write},
    os::unix::process::CommandExt,
    process::{Command, ExitCode, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use nix::sys::{
    prctl,
    resource::{Resource, getrlimit, setrlimit},
    signal::Signal,
};

use super::{
    compile::new_engine,
    limits::{COMPILE_BYTES, COMPILE_TIME, NATIVE_CODE_BYTES},
};
use crate::{stopwatch::Stopwatch, threads};

/// The first argument of such a process.
const MARKER: &str = "--host-compiler";
/// Each thread takes address space, and more gain little.
const MAX_THREADS: usize = 4;

/// The native code, or why there is none.
type Reply = Result<Vec<u8>, String>;

pub fn compile(wasm: &[u8], deadline: Option<Instant>) -> Result<Vec<u8>> {
    let left =
        deadline.map(|it| it.saturating_duration_since(Instant::now()).as_millis().to_string());
    let mut command = Command::new("/proc/self/exe");
    command.arg0("probe-host").arg(MARKER).args(left);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().context("cannot start the compiler")?;
    // However the child has ended, its reply tells: it is whole or it is not.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(wasm));
    let mut reply = Vec::new();
    let _ = child.stdout.take().map(|mut stdout| stdout.read_to_end(&mut reply));
    let _ = child.wait();
    match postcard::from_bytes::<Result<&[u8], &str>>(&reply) {
        Ok(reply) => reply.map(Into::into).map_err(|why| anyhow!("{why}")),
        Err(_) => bail!(
            "the compiler stopped, probably at its limit of {} MB of memory",
            address_space()? / 1_000_000
        ),
    }
}

fn address_space() -> Result<u64> {
    Ok(getrlimit(Resource::RLIMIT_AS)?.0.min(COMPILE_BYTES))
}

pub fn is_this_process() -> bool {
    env::args_os().nth(1).is_some_and(|first| first == MARKER)
}

/// The child's whole life.
pub fn serve() -> ExitCode {
    let reply: Reply = compile_stdin().map_err(|error| format!("{error:#}"));
    let mut stdout = io::stdout().lock();
    let is_sent = postcard::to_stdvec(&reply)
        .is_ok_and(|bytes| stdout.write_all(&bytes).and_then(|()| stdout.flush()).is_ok());
    u8::from(!is_sent).into()
}

fn compile_stdin() -> Result<Vec<u8>> {
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    prctl::set_name(c"probe-host")?;
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    setrlimit(Resource::RLIMIT_AS, address_space()?, address_space()?)?;
    let (engine, mut wasm) = (new_engine()?, Vec::new());
    io::stdin().read_to_end(&mut wasm)?;

    let pool = threads::pool(MAX_THREADS).panic_handler(drop).build();
    let (pool, (sender, receiver)) =
        (pool.context("cannot start the compiler's threads")?, mpsc::channel());
    pool.spawn(move || drop(sender.send(engine.precompile_component(&wasm))));
    let left = env::args().nth(2).and_then(|it| it.parse().ok()).map(Duration::from_millis);
    let time = left.map_or(COMPILE_TIME, |it| it.min(COMPILE_TIME));
    let code = match Stopwatch::start().receive(&receiver, time) {
        Ok(compiled) => {
            compiled.map_err(|error| anyhow!("it is not valid WebAssembly: {error:#}"))?
        }
        Err(RecvTimeoutError::Timeout) if time < COMPILE_TIME => {
            bail!(
                "the deadline came while it was being compiled; run `probe-host health` once, which keeps the compiled code"
            )
        }
        Err(RecvTimeoutError::Timeout) => {
            bail!("compiling it takes over {} s", COMPILE_TIME.as_secs())
        }
        Err(RecvTimeoutError::Disconnected) => bail!("the compiler failed on it"),
    };
    ensure!(
        code.len() <= NATIVE_CODE_BYTES,
        "its native code is larger than the limit of {} MiB",
        NATIVE_CODE_BYTES >> 20
    );
    Ok(code)
}
