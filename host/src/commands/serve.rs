//! `probe-host serve`

use std::{
    net::{SocketAddr, TcpListener},
    panic::{self, AssertUnwindSafe},
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};

use super::{
    HostFlags, Invocation, SUCCESS, flags,
    judge::{self, JudgeFlags},
    rounds::Rounds,
};
use crate::agent::{Board, Journal, Publisher, http};

/// A round can wait for several sources in turn.
const LEAST_MAX_AGE: Duration = Duration::from_secs(60);
/// For a round to end by itself. Its workers die with the process in any case.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Args, Clone)]
#[command(mut_args = flags::hide_format_flags)]
#[command(mut_arg("output", |it| it.help("After each health run, replace this file with a one-line verdict")))]
pub struct ServeLine {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9747", value_parser = address)]
    listen: SocketAddr,
    /// Time between the starts of two health runs. It can be a fraction, or 0
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = flags::interval)]
    interval: Duration,
    /// Report a result as stale after this time [default: three intervals, and at least 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    max_age: Option<Duration>,
    /// Show real serial numbers, MAC addresses and other identities instead of pseudonyms
    #[arg(long)]
    show_identities: bool,
    #[command(flatten)]
    judge: JudgeFlags,
    #[command(flatten)]
    pub flags: HostFlags,
}

/// `:9747` is every address, as exporters have it.
fn address(text: &str) -> Result<SocketAddr, String> {
    let spelled_out = match text.rsplit_once(':') {
        Some(("", port)) => format!("0.0.0.0:{port}"),
        Some(("localhost", port)) => format!("127.0.0.1:{port}"),
        _ => text.into(),
    };
    spelled_out
        .parse()
        .map_err(|_| "expected an IP address and a port, such as 127.0.0.1:9747".into())
}

pub fn execute(line: ServeLine, invocation: Invocation) -> Result<u8> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let (board, max_age) =
        (Board::default(), line.max_age.unwrap_or(LEAST_MAX_AGE.max(3 * line.interval)));
    let node = invocation.runner()?.inventory(&invocation.node()?).node_name();
    let publisher =
        Publisher::new(board.clone(), max_age, node, judge::report(&invocation)?.0.manifest);
    let mut rounds =
        Rounds::new(line.judge, line.interval, line.show_identities, publisher, invocation)?;
    let listener = TcpListener::bind(line.listen)
        .with_context(|| format!("cannot listen on {}", line.listen))?;
    Journal::log(&format!("listening on http://{}", listener.local_addr()?));
    http::start(listener, board)?;

    let ((reload, reloads), (end, ended), handle) =
        (mpsc::channel(), mpsc::channel(), signals.handle());
    thread::Builder::new().spawn(move || {
        // With no rounds there is nothing to serve, and a service manager should start it anew.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| rounds.run(&reloads)));
        drop(end.send(
            outcome.unwrap_or_else(|_| Err(anyhow!("the thread that runs health has stopped"))),
        ));
        handle.close();
    })?;
    signals.forever().take_while(|signal| *signal == SIGHUP).for_each(|_| _ = reload.send(()));
    drop(reload);
    ended.recv_timeout(GRACE).unwrap_or(Ok(())).map(|()| SUCCESS)
}
