//! Plugins in Python and C, and what WASI lets them reach.

use std::{
    fs,
    io::ErrorKind,
    net::{TcpListener, UdpSocket},
    os::unix::fs::MetadataExt,
};

use crate::support::{
    guide::{self, Reader},
    read,
};

crate::cases![
    the_python_example_runs_and_is_compiled_once,
    the_python_check_joins_the_verdict,
    the_c_example_runs_and_is_compiled_once,
    wasi_reaches_no_file_variable_listener_or_terminal_and_cannot_outsleep_its_time,
];

fn follow(heading: &str, name: &str) {
    let reader = Reader::with_toolchains();
    let loopback = format!("lo {}", read("/sys/class/net/lo/mtu"));
    reader.types(&guide::steps("plugins.md", heading)).exits(0).prints(&loopback);

    // Compiling again would put a new file in the entry's place.
    let cached = || {
        let entries = fs::read_dir(reader.home.path(".cache/probe-host")).unwrap();
        Vec::from_iter(entries.map(|entry| entry.unwrap().metadata().unwrap().ino()))
    };
    let first = cached();
    reader
        .types(&format!("probe-host run {name} --plugin-dir ."))
        .succeeds_quietly()
        .prints(&loopback);
    assert_eq!((first.len(), &first), (1, &cached()));
    reader.types(&format!("probe-host plugin inspect {name}.wasm")).prints("reads:     system\n");
}

fn the_python_example_runs_and_is_compiled_once() {
    follow("Python", "mtus-python");
}

fn the_python_check_joins_the_verdict() {
    let reader = Reader::with_toolchains();
    reader
        .types(&guide::steps("write-a-check.md", "A check in Python"))
        .exits(0)
        .prints("site-zswap");
    for (enabled, status, line) in [("N", 0, "ok"), ("Y", 1, "warn site-zswap: zswap: on")] {
        reader.home.value("node/sys/module/zswap/parameters/enabled", enabled);
        let health =
            "probe-host run health --only site-zswap --plugin-dir . --brief --sysroot node";
        reader.types(health).exits(status).prints(line);
    }
}

fn the_c_example_runs_and_is_compiled_once() {
    follow("C", "mtus-c");
}

fn wasi_reaches_no_file_variable_listener_or_terminal_and_cannot_outsleep_its_time() {
    let reader = Reader::with_toolchains();
    let build = r#"cp -rL "$CHECKOUT/tests/plugins/escape" .; cd escape
        componentize-py -d wit -w plugin componentize app -o app.wasm
        probe-host plugin build . --wasm app.wasm --output ../escape.wasm"#;
    reader.types(build).exits(0);
    let attempt = |words: &str| {
        reader.types(&format!(
            "echo typed | SECRET=hidden probe-host run escape --plugin-dir . {words}"
        ))
    };

    let secret = reader.home.bytes("secret", "hidden");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let receiver = UdpSocket::bind("127.0.0.1:0").unwrap();
    for words in [
        format!("read {}", secret.display()),
        "read secret".into(),
        format!("write {}", secret.display()),
        "list .".into(),
        format!("tcp {}", listener.local_addr().unwrap().port()),
        format!("udp {}", receiver.local_addr().unwrap().port()),
    ] {
        assert_eq!(attempt(&words).succeeds_quietly().stdout, "refused\n", "{words}");
    }
    assert_eq!(read(secret), "hidden");
    listener.set_nonblocking(true).and(receiver.set_nonblocking(true)).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(receiver.recv(&mut [0; 8]).unwrap_err().kind(), ErrorKind::WouldBlock);

    assert_eq!(attempt("variable SECRET").stdout, "got None\n");
    assert_eq!(attempt("stdin all").stdout, "got ''\n");
    assert_eq!(attempt("print hello").says("escape: \\u001b[2Jhello").stdout, "got None\n");
    attempt("raise nonsense").exits(1).says("escape: ValueError");

    assert_eq!(attempt("sleep 0.01").succeeds_quietly().stdout, "got None\n");
    assert_eq!(attempt("sleep 1e9 --timeout 1").exits(1).says("time limit of 1 s").stdout, "");
}
