//! `serve` for 10,000 rounds on the eight-GPU tree, with a source that crashes and hangs now and then.

use std::{
    fs,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rig::{Tree, server};

use super::binary;

pub const NAME: &str = "serve for 10,000 rounds";
const ROUNDS: f64 = 10_000.0;
/// Of so many rounds, one has a crash and one a hang.
const ROUNDS_TO_A_FAULT: f64 = 250.0;
const CLIENTS: usize = 200;

struct Server {
    process: Child,
    address: String,
}

impl Server {
    /// `command` is given the address to listen on.
    fn start(command: impl FnOnce(&str) -> Command) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let mut server =
            Self { process: command(&address).stderr(Stdio::null()).spawn()?, address };
        while server.scrape().is_err() {
            ensure!(server.process.try_wait()?.is_none(), "a server did not start");
            thread::sleep(Duration::from_millis(50));
        }
        Ok(server)
    }

    fn scrape(&self) -> Result<String> {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address)?, String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        stream.read_to_string(&mut answer)?;
        ensure!(answer.get(9..12) == Some("200"), "a scrape failed");
        Ok(answer)
    }

    fn rounds(&self) -> Result<f64> {
        let metrics = self.scrape()?;
        Ok(metrics
            .lines()
            .find_map(|it| it.strip_prefix("probe_host_serve_runs_total "))
            .context("no count of rounds")?
            .parse()?)
    }

    fn await_round(&self, round: f64) -> Result<()> {
        while self.rounds()? < round {
            thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    /// `VmRSS` is the size now, and `VmHWM` its peak.
    fn megabytes(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let kibibytes =
            status.lines().find_map(|it| it.strip_prefix(field)?.split_whitespace().nth(1));
        Ok(kibibytes.context("no size")?.parse::<f64>()? * 1024.0 / 1e6)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

/// Gives lines to print.
pub fn measure() -> Result<String> {
    let (tree, state) = (server::with_rails(8), Tree::default());
    let ours = Server::start(|address| {
        let mut serve = Command::new(binary());
        serve.args([
            "serve",
            "--interval",
            "0",
            "--window",
            "20",
            "--timeout",
            "1",
            "--listen",
            address,
        ]);
        serve.arg("--sysroot").arg(tree.root()).arg("--state-dir").arg(state.root());
        serve
    })?;
    let (mut sizes, mut crashes) = (Vec::new(), 0);
    for step in 1..=(ROUNDS / ROUNDS_TO_A_FAULT) as u32 {
        crashes += usize::from(kill_a_worker(&ours));
        tree.hang("sys/class/net/ens0/mtu");
        ours.await_round(ours.rounds()? + 2.0)?;
        tree.remove("sys/class/net/ens0/mtu");
        tree.value("sys/class/net/ens0/mtu", 9000);
        ours.await_round(f64::from(step) * ROUNDS_TO_A_FAULT)?;
        sizes.push(ours.megabytes("VmRSS")?);
    }
    let mean = |sizes: &[f64]| sizes.iter().sum::<f64>() / sizes.len() as f64;
    let (early, late) = (mean(&sizes[4..12]), mean(&sizes[sizes.len() - 8..]));
    let (ours_took, theirs_took) = scrape_times(&ours, &tree)?;
    let (rounds, scrapes) = under_load(&ours)?;
    Ok(format!(
        "{NAME}, with {crashes} crashes and {} hangs: {early:.1} MB in rounds 1,000 to 3,000, {late:.1} MB in the last 2,000, and {:.1} MB at the peak (limit 48)
A scrape: {ours_took:.2} ms beside node_exporter's {theirs_took:.2} ms, a ratio of {:.2} (limit 0.5)
In 10 s under {CLIENTS} clients, half of them slow: {rounds} rounds and {scrapes} scrapes",
        sizes.len(),
        ours.megabytes("VmHWM")?,
        ours_took / theirs_took,
    ))
}

fn kill_a_worker(server: &Server) -> bool {
    let kill = || {
        Command::new("pkill").args(["-SEGV", "--parent", &server.process.id().to_string()]).status()
    };
    (0..100).any(|_| kill().is_ok_and(|status| status.success()))
}

/// Medians, in milliseconds. The two take turns.
fn scrape_times(ours: &Server, tree: &Tree) -> Result<(f64, f64)> {
    let exporter = rig::lab("bookworm")?.join("usr/bin/prometheus-node-exporter");
    let theirs = Server::start(|address| {
        let mut command = Command::new(exporter);
        command.args(["--web.listen-address", address, "--collector.disable-defaults"]);
        command
            .args(["--collector.infiniband", "--collector.netclass"])
            .arg("--path.sysfs")
            .arg(tree.path("sys"));
        command
    })?;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..200 {
        for (server, times) in [ours, &theirs].into_iter().zip(&mut times) {
            let start = Instant::now();
            server.scrape()?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    Ok(times.map(super::median).into())
}

fn under_load(server: &Server) -> Result<(f64, usize)> {
    let (before, is_over, scrapes) =
        (server.rounds()?, AtomicBool::new(false), AtomicUsize::new(0));
    let client = |is_slow: bool| {
        while !is_over.load(Relaxed) {
            if !is_slow {
                scrapes.fetch_add(server.scrape().is_ok().into(), Relaxed);
            } else if let Ok(mut stream) = TcpStream::connect(&server.address) {
                while !is_over.load(Relaxed) && stream.write_all(b"G").is_ok() {
                    thread::sleep(Duration::from_millis(500));
                }
            }
        }
    };
    thread::scope(|scope| {
        (0..CLIENTS).for_each(|number| drop(scope.spawn(move || client(number % 2 == 0))));
        thread::sleep(Duration::from_secs(10));
        is_over.store(true, Relaxed);
    });
    Ok((server.rounds()? - before, scrapes.into_inner()))
}
