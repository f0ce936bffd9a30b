//! `serve`, `check` and `acknowledge`.

use std::{
    fs::{self, File},
    io::{Read, Write},
    net::TcpStream,
    process::{Child, Command},
    thread,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use rig::{
    Tree,
    machines::{self, CX7_INFINIBAND, H100},
    server,
};
use serde_json::Value;

use crate::support::{
    BINARY, Outcome, Run, eventually, isolated_shell,
    ledger::Watched,
    need, probe_host, read,
    site::Site,
    wasm::{FINDING, Report, checks, finding},
};

crate::cases![
    prometheus_fires_the_shipped_alert_and_clears_it_only_after_a_repair,
    promtool_passes_the_rules_tests,
    it_serves_three_pages_and_nothing_else,
    the_page_has_its_date_and_the_history,
    only_flaps_age_out_and_a_person_acknowledges_the_rest,
    a_restart_forgets_nothing_and_a_tree_leaves_no_file,
    our_own_trouble_drains_nothing_and_hides_nothing,
    an_alert_outlasts_a_device_that_stops_answering_and_a_restart,
    an_old_result_is_never_healthy,
    identities_are_judged_and_not_served,
    a_serial_of_any_form_is_hidden,
    a_plugin_stops_with_its_key_and_its_alert_goes,
    metrics_that_are_left_out_are_announced,
    it_follows_its_profile_and_plugins_and_a_mistake_changes_nothing,
    slow_and_greedy_clients_keep_nobody_out,
    workers_that_the_kernel_holds_do_not_pile_up,
];

const SKIP: &str = "--skip locked-memory,fabric-provider";
const FLAPS: &str = "sys/class/infiniband/mlx5_0/ports/1/counters/link_downed";

struct Server {
    process: Child,
    scratch: Tree,
    address: String,
}

fn on(tree: &Tree, arguments: &str) -> Command {
    let mut command = probe_host(&format!("{arguments} --sysroot"));
    command.arg(tree.root());
    command
}

impl Server {
    fn on(tree: &Tree, flags: &str) -> Self {
        Self::start(on(tree, &format!("serve --interval 0.1 {SKIP} {flags}")))
    }

    fn start(mut command: Command) -> Self {
        let scratch = Tree::default();
        let process = command
            .args(["--listen", "127.0.0.1:0"])
            .stderr(File::create(scratch.path("log")).unwrap())
            .spawn()
            .unwrap();
        let mut server = Self { process, scratch, address: String::new() };
        server.address = eventually("it listens", || {
            Some(server.log().split_once("http://")?.1.split_once('\n')?.0.into())
        });
        server
    }

    fn log(&self) -> String {
        read(self.scratch.path("log"))
    }

    /// The whole answer. It is empty if the server hangs up.
    fn send(&self, request: &str) -> String {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), Vec::new());
        drop(stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_end(&mut answer)));
        String::from_utf8(answer).unwrap()
    }

    fn get(&self, path: &str) -> (u16, String) {
        let answer = self.send(&format!("GET {path} HTTP/1.1\r\nHost: node\r\n\r\n"));
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn metric(&self, name: &str) -> Option<f64> {
        self.get("/metrics")
            .1
            .lines()
            .find_map(|line| line.strip_prefix(&format!("probe_host_{name} "))?.parse().ok())
    }

    /// From a round that began after this call.
    fn problems(&self) -> Vec<String> {
        let from = self.metric("serve_runs_total").unwrap();
        eventually("two rounds pass", || {
            (self.metric("serve_runs_total")? >= from + 2.0).then_some(())
        });
        self.problems_now()
    }

    fn problems_now(&self) -> Vec<String> {
        let document: Value = serde_json::from_str(&self.get("/health").1).unwrap();
        let problems = document["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["status"] != "ok" && it["status"] != "skip");
        problems
            .map(|it| {
                format!("{} {}", it["status"].as_str().unwrap(), it["check"].as_str().unwrap())
            })
            .collect()
    }

    fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.process.id() as i32), signal).unwrap();
    }

    fn logs(&self, words: &str) {
        eventually(words, || self.log().contains(words).then_some(()));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

fn narrow(tree: &Tree, width: u8) {
    let rail = server::rail(0);
    [rail.gpu, rail.gpu_port]
        .iter()
        .for_each(|end| tree.pci_value(end, "current_link_width", width));
}

fn prometheus_fires_the_shipped_alert_and_clears_it_only_after_a_repair() {
    let (scratch, tree, tools) =
        (Tree::default(), server::with_rails(2), need(rig::lab("bookworm")).join("usr/bin"));
    scratch.bytes(
        "prometheus.yml",
        format!(
            "global: {{ scrape_interval: 500ms, evaluation_interval: 500ms }}
rule_files: ['{}']
scrape_configs: [{{ job_name: probe-host, static_configs: [{{ targets: ['127.0.0.1:9747'] }}] }}]",
            rig::root().join("deploy/prometheus/alerts.yml").display()
        ),
    );
    let script = format!(
        r#"ip link set lo up; cd '{root}'
        '{BINARY}' serve --interval 0.2 --window 6 {SKIP} --sysroot . &
        '{tools}/prometheus' --config.file "$0/prometheus.yml" --storage.tsdb.path "$0/data" --web.listen-address 127.0.0.1:9090 2>"$0/log" &
        api() {{ curl --silent --noproxy '*' "http://127.0.0.1:9090/api/v1/$1"; }}
        firing() {{ api alerts | jq -r '[.data.alerts[] | select(.state == "firing") | .annotations.summary] | sort | join("; ")'; }}
        await() {{ for _ in $(seq 900); do eval "$1" && return; sleep 0.1; done; firing; exit 99; }}
        width() {{ for end in 0000:12:00.0 0000:13:00.0; do echo $1 >sys/bus/pci/devices/$end/current_link_width; done; }}
        await 'api "query?query=probe_host_health_status==0" | grep -q instance'
        width 8; echo 9 >{FLAPS}
        await 'firing | grep -q ";"'; firing
        await '! firing | grep -q rdma'; sleep 7; firing
        width 16
        await '[ -z "$(firing)" ]'
        curl --silent --noproxy '*' http://127.0.0.1:9747/metrics | '{tools}/promtool' check metrics"#,
        root = tree.root().display(),
        tools = tools.display(),
    );
    let mut alone = isolated_shell(&["curl", "jq"]);
    let link = "127.0.0.1:9747 fails pcie-link at 0000:13:00.0";
    assert_eq!(
        alone.arg(script).arg(scratch.root()).outcome().exits(0).stdout,
        format!("{link}; 127.0.0.1:9747 fails rdma-errors at 0000:14:00.0\n{link}\n")
    );
}

fn promtool_passes_the_rules_tests() {
    let mut promtool = Command::new(need(rig::lab("bookworm")).join("usr/bin/promtool"));
    promtool
        .args(["test", "rules", "alerts-test.yml"])
        .current_dir(rig::root().join("deploy/prometheus"))
        .outcome()
        .exits(0)
        .prints("SUCCESS");
}

fn the_page_has_its_date_and_the_history() {
    let node = Watched::new(2);
    node.set_width(0, "8");
    node.is("fail pcie-link");
    node.set_width(0, "16");
    let server = Server::start(node.command(&format!("serve --interval 0.1 {SKIP}")));
    assert_eq!(server.problems(), [""; 0]);
    let (page, document) = (server.get("/").1, server.get("/health").1);
    let timeline = page.split_once("class=\"body timeline\"").unwrap().1;
    assert!(timeline.contains(">fail</b> pcie-link") && timeline.contains("ended: 20"), "{page}");
    assert!(page.contains("</h1>\n<p><time>20"), "{page}");
    let date = serde_json::from_str::<Value>(&document).unwrap()["date"].take();
    assert!(humantime::parse_rfc3339(date.as_str().unwrap()).unwrap().elapsed().is_ok());
}

fn it_serves_three_pages_and_nothing_else() {
    let (tree, scratch) = (server::with_rails(2), Tree::default());
    let mut server = Server::on(&tree, &format!("--output {}", scratch.path("verdict").display()));
    assert_eq!((server.problems(), server.metric("health_status")), (vec![], Some(0.0)));
    narrow(&tree, 8);
    assert_eq!(server.problems(), ["fail pcie-link"]);
    let sample =
        r#"probe_host_health_problem{check="pcie-link",pci_address="0000:13:00.0",status="fail","#;
    let (metrics, page) = (server.get("/metrics").1, server.get("/"));
    for words in [
        sample,
        "probe_host_gpu_report_",
        "probe_host_nic_report_",
        "link_downed",
        "probe_host_serve_last_run_timestamp_seconds",
    ] {
        assert!(metrics.contains(words), "{words}");
    }
    assert!(page.0 == 200 && page.1.contains("reseat the card"));
    assert!(read(scratch.path("verdict")).starts_with("fail pcie-link"));
    on(&tree, "run health --format prometheus").outcome().prints(sample);
    assert_eq!(server.get("/../etc/passwd").0, 404);
    assert!(
        server
            .send("POST /health HTTP/1.1\r\nContent-Length: 0\r\n\r\n")
            .starts_with("HTTP/1.1 405")
    );

    narrow(&tree, 16);
    server.logs("gone: fail pcie-link");
    assert_eq!(server.log().matches("new: fail pcie-link").count(), 1);
    on(&tree, &format!("serve --listen {}", server.address))
        .outcome()
        .exits(1)
        .says("cannot listen on");
    server.signal(Signal::SIGTERM);
    assert_eq!(server.process.wait().unwrap().code(), Some(0));
}

fn only_flaps_age_out_and_a_person_acknowledges_the_rest() {
    let (machine, state) = (machines::with_switches(H100, CX7_INFINIBAND, 4), Tree::default());
    let (tree, flags) = (&machine.tree, format!("--state-dir {}", state.root().display()));
    // These two are there before it starts, and must not become its baseline.
    let xid = |number: u8| {
        format!(
            "4,{number},{number},-;NVRM: Xid (PCI:{}): 79, GPU has fallen off the bus.\n",
            &machine.gpus[0].address[..10]
        )
    };
    tree.bytes("dev/kmsg", xid(1));
    tree.values("sys/devices/system/edac/mc/mc0", &[("ue_count", &1), ("ce_count", &0)]);
    let server = Server::on(tree, &format!("--window 4 {flags}"));
    assert_eq!(server.problems(), ["fail kernel-log", "fail memory-errors"]);

    machine.take_out(&machine.gpus[3]);
    tree.value(FLAPS, 9);
    let sees = |problem: &str| server.problems_now().contains(&problem.into());
    eventually("the flap is seen", || sees("fail rdma-errors").then_some(()));
    eventually("the flap ages out", || (!sees("fail rdma-errors")).then_some(()));
    thread::sleep(Duration::from_secs(4));
    assert_eq!(server.problems(), ["fail device-count", "fail kernel-log", "fail memory-errors"]);
    let lost =
        format!("problem{{check=\"device-count\",pci_address=\"{}\"", machine.gpus[3].address);
    assert!(server.get("/metrics").1.contains(&lost));

    on(tree, &format!("acknowledge {flags}")).outcome().succeeds_quietly();
    assert!(server.problems().iter().all(|it| !it.starts_with("fail")));
    tree.bytes("dev/kmsg", xid(1) + &xid(2));
    assert!(server.problems().contains(&"fail kernel-log".into()));
}

fn check(tree: &Tree, state: &Tree, flags: &str) -> Outcome {
    on(tree, &format!("check --brief {SKIP} {flags} --state-dir {}", state.root().display()))
        .outcome()
}

fn a_restart_forgets_nothing_and_a_tree_leaves_no_file() {
    let (machine, state, home) =
        (machines::with_switches(H100, CX7_INFINIBAND, 2), Tree::default(), Tree::default());
    let (tree, flags) = (&machine.tree, format!("--state-dir {}", state.root().display()));
    assert!(Server::on(tree, &flags).problems().is_empty());
    tree.value(FLAPS, 9);
    machine.take_out(&machine.gpus[1]);
    assert_eq!(Server::on(tree, &flags).problems(), ["fail device-count", "fail rdma-errors"]);
    check(tree, &state, "").exits(2).prints("fail device-count").prints("more");
    // However short the window, the baseline of the devices does not move past the loss.
    (0..3).for_each(|_| {
        drop(check(tree, &state, "--window 0.001").exits(2).prints("fail device-count"))
    });

    let mut forgetful = on(tree, &format!("serve --interval 0.1 {SKIP}"));
    forgetful.env("HOME", home.root());
    assert!(Server::start(forgetful).problems().iter().all(|it| !it.starts_with("fail")));
    assert_eq!(home.root().read_dir().unwrap().count(), 0);
    on(tree, "acknowledge").outcome().exits(2).says("--state-dir");
}

fn our_own_trouble_drains_nothing_and_hides_nothing() {
    let (tree, state) = (server::with_rails(1), Tree::default());
    check(&tree, &state, "--no-such-flag").exits(3);
    on(&tree, "check --state-dir /proc/read-only").outcome().exits(3).prints("cannot make");
    narrow(&tree, 8);
    on(&tree, "check --state-dir /proc/read-only").outcome().exits(2).prints("cannot make");
}

fn an_alert_outlasts_a_device_that_stops_answering_and_a_restart() {
    let node = Watched::new(1);
    let start = || Server::start(node.command("serve --interval 0.1"));
    let alerts = |server: &Server| {
        (
            server.problems().join(", "),
            server.get("/metrics").1.contains("health_problem{check=\"pcie-link\""),
        )
    };
    let server = start();
    node.set_width(0, "8");
    assert_eq!(alerts(&server), ("fail pcie-link".into(), true));
    node.set_width(0, "junk");
    drop(server);
    let server = start();
    assert_eq!(alerts(&server), ("unknown pcie-link, fail pcie-link".into(), true));
    node.set_width(0, "16");
    assert_eq!(alerts(&server), ("".into(), false));
}

fn an_old_result_is_never_healthy() {
    for (width, status, problems) in [
        (16, 3.0, &["unknown fresh-result"][..]),
        (8, 2.0, &["fail pcie-link", "unknown fresh-result"]),
    ] {
        let tree = server::with_rails(1);
        narrow(&tree, width);
        let server = Server::on(&tree, "--interval 600 --max-age 1");
        eventually("a round ends", || (server.metric("serve_runs_total")? == 1.0).then_some(()));
        eventually("it grows old", || {
            (server.metric("serve_result_is_fresh")? == 0.0).then_some(())
        });
        assert_eq!(
            (server.get("/health").0, server.get("/").0, server.metric("health_status")),
            (503, 503, Some(status))
        );
        assert_eq!(server.problems_now(), problems);
        assert_eq!(server.get("/metrics").1.contains("health_problem{"), width == 8);
        assert_eq!(server.metric("serve_runs_total"), Some(1.0), "a request has started a round");
    }
}

fn identities_are_judged_and_not_served() {
    let tree = server::with_rails(2);
    rig::nics::netdev(&tree, "sys/devices/platform/usb", "enx0c42a1b2c3d4", 9);
    let profile = tree.bytes(
        "site.toml",
        "expect = [{ kind = 'pci-vpd', key = 'serial_number', value = 'MT2232X00016', where.part_number = 'MCX-1' }]",
    );
    let all_pages = |flags: &str| {
        let server = Server::on(&tree, &format!("--profile {} {flags}", profile.display()));
        assert_eq!(server.problems(), ["fail expect"]);
        ["/", "/health", "/metrics"].map(|path| server.get(path).1).concat()
    };
    let (hidden, shown) = (all_pages(""), all_pages("--show-identities"));
    assert!(shown.contains("MT2232X00017"));
    assert!(!hidden.contains("MT2232X") && !hidden.contains("0c42a1b2c3d4"));
}

fn it_follows_its_profile_and_plugins_and_a_mistake_changes_nothing() {
    let (tree, site) = (server::with_rails(2), Tree::default());
    let flags = format!(
        "--profile {} --plugin-dir {}",
        site.bytes("site.toml", "gpus = 2").display(),
        site.folder("plugins").display()
    );
    let server = Server::on(&tree, &flags);
    site.bytes("site.toml", "gpus = 3");
    site.bytes(
        "plugins/demo.wasm",
        Report { manifest: &checks(&["own"]), body: "unreachable", ..Report::default() }.build(),
    );
    assert_eq!(server.problems(), ["fail device-count", "unknown own"]);
    server.signal(Signal::SIGHUP);
    server.logs("reloaded");
    fs::rename(site.bytes("draft", "gpsu = 2"), site.path("site.toml")).unwrap();
    server.logs("cannot reload");
    assert_eq!(server.problems(), ["fail device-count", "unknown own"]);
    on(&tree, &format!("serve --listen 127.0.0.1:0 {flags}")).outcome().exits(2).says("gpsu");
}

fn a_serial_of_any_form_is_hidden() {
    for serial in ["1650000000002", "SVCTAGX", "ab cd-ef", "A/7\"x"] {
        let tree = server::with_rails(1);
        tree.value("sys/class/dmi/id/product_serial", serial);
        let rule = "expect = [{ kind = 'platform', key = 'serial_number', value = 'SWAPPED' }]";
        let flag = format!("--profile {}", tree.bytes("site.toml", rule).display());
        on(&tree, &format!("health {flag}")).outcome().exits(2).prints(serial);
        let server = Server::on(&tree, &flag);
        assert_eq!(server.problems(), ["fail expect"]);
        let pages = ["/", "/health", "/metrics"].map(|path| server.get(path).1).concat();
        assert!(!pages.contains(serial.split('"').next().unwrap()), "{pages}");
        assert!(!pages.contains("SWAPPED"), "{pages}");
    }
}

fn a_plugin_stops_with_its_key_and_its_alert_goes() {
    for removal in ["bundle trust --remove acme", "bundle remove tools"] {
        let (site, tree) = (Site::default(), server::with_rails(1));
        let (manifest, body) = (checks(&["own"]), finding("own", "fail", None, "STRING"));
        let report =
            Report { manifest: &manifest, imports: &[FINDING], body: &body, ..Report::default() };
        site.key("acme");
        site.run("bundle trust acme acme.pub").exits(0);
        site.pack("1", report, "--key acme");
        site.run("bundle install 1.bundle").exits(0);
        let mut command = on(&tree, "serve --interval 0.1");
        command.env("HOME", site.tree.path("home"));
        let server = Server::start(command);
        let has_an_alert = || server.get("/metrics").1.contains("health_problem{");
        assert_eq!((server.problems(), has_an_alert()), (vec!["fail own".into()], true));

        site.run(removal).exits(0);
        assert!(!server.problems().contains(&"fail own".into()) && !has_an_alert(), "{removal}");
    }
}

fn metrics_that_are_left_out_are_announced() {
    let (tree, plugins) = (server::with_rails(1), Tree::default());
    let broken = Report { name: "gpu-report", body: "unreachable", ..Report::default() };
    plugins.bytes("gpu-report.wasm", broken.build());
    let server = Server::on(&tree, &format!("--plugin-dir {}", plugins.root().display()));
    server.logs("the metrics of gpu-report are left out");
    let success = |name: &str| server.metric(&format!("serve_report_success{{report=\"{name}\"}}"));
    assert_eq!([success("gpu-report"), success("nic-report")], [Some(0.0), Some(1.0)]);
}

fn slow_and_greedy_clients_keep_nobody_out() {
    let tree = server::with_rails(1);
    let server = Server::on(&tree, "");
    let slow = |_| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        drop(stream.write_all(b"GET /metrics HTTP/1.1\r\nX-Slow: "));
        stream
    };
    let mut clients = Vec::from_iter((0..400).map(slow));
    narrow(&tree, 8);
    assert_eq!(server.problems(), ["fail pcie-link"]);
    assert!(fs::read_dir(format!("/proc/{}/fd", server.process.id())).unwrap().count() < 320);

    let with_head_of = |bytes: usize| {
        server.send(&format!("GET /health HTTP/1.1\r\nX: {}\r\n\r\n", "a".repeat(bytes - 30)))
    };
    assert!(with_head_of(16 << 10).starts_with("HTTP/1.1 200"));
    assert!(!with_head_of(40 << 10).starts_with("HTTP/1.1 200"));
    // The server hangs up by itself. The limit only keeps a failure from hanging.
    clients[399].set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    clients[399].read_to_end(&mut Vec::new()).unwrap();
}

fn workers_that_the_kernel_holds_do_not_pile_up() {
    let state = Tree::default();
    let mut command = probe_host(&format!(
        "serve --interval 0 --only sources --timeout 2 --state-dir {}",
        state.root().display()
    ));
    command
        .env("PROBE_HOST_LIB_AMDSMI", rig::c_library("faulty_amdsmi", &[]))
        .env("FAULT", "stuck")
        .env("RELEASE_FILE", state.path("release"));
    let server = Server::start(command);
    server.logs("2 earlier workers are still stuck in the kernel");
    let problems = [server.problems(), server.problems()].concat();
    // The hang stands, since a library that is not asked has not answered.
    assert_eq!(problems.iter().filter(|it| it.starts_with("fail")).count(), 2, "{problems:?}");
    let tasks = fs::read_dir(format!("/proc/{}/task", server.process.id())).unwrap();
    let children = String::from_iter(
        tasks.filter_map(|it| fs::read_to_string(it.ok()?.path().join("children")).ok()),
    );
    let is_held = |id: &&str| {
        fs::read_to_string(format!("/proc/{id}/status"))
            .is_ok_and(|it| !it.contains("TracerPid:\t0"))
    };
    // AMD SMI has two parts.
    assert!((2..=4).contains(&children.split_whitespace().filter(is_held).count()));
    state.bytes("release", "");
}
