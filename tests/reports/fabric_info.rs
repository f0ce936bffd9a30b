//! `fabric-info` beside the real fi_info, on libfabric 1.17 and 2.6, and with a provider of our own.

use std::{collections::BTreeSet, fs, process::Command};

use rig::{Tree, namespace};
use serde_json::{Value, json};

use crate::support::{
    BINARY, Outcome, Run, need, read, tool_in,
    wasm::{self, Report},
};

crate::cases![
    stdout_and_status_equal_fi_infos_on_1_17,
    stdout_and_status_equal_fi_infos_on_2_6,
    names_that_2_x_dropped_are_refused_there,
    domain_and_fabric_are_honoured,
    typed_attributes_agree_with_the_librarys_own_dump,
    the_summary_has_a_line_for_each_provider_and_domain,
    each_provider_has_its_reason_when_nothing_matches,
    a_provider_that_is_hidden_alone_or_deviceless_is_explained,
    each_rule_of_a_provider_is_explained,
    no_explanation_blames_what_would_match,
    capabilities_outside_the_endpoints_are_refused_before_asking,
    what_a_provider_lowered_stands_beside_what_was_asked,
    a_nic_record_is_read,
    a_provider_that_exits_hangs_or_crashes_is_survived,
    null_pointers_cost_only_their_fields,
    a_plugin_can_pass_only_the_node_and_service_that_the_user_gave,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Libfabric {
    One,
    Two,
}

use Libfabric::{One, Two};

impl Libfabric {
    /// On a node with only a loopback interface, so that nothing can be sent anywhere.
    fn command(self, program: &str, arguments: &str) -> Command {
        need(rig::program("fi_info"));
        need(rig::program("ip"));
        let node = need(namespace::after("ip link set lo up; mount -t sysfs none /sys", &[]));
        let mut command = tool_in(&node, program, arguments);
        if self == Two {
            command.env("LD_LIBRARY_PATH", need(rig::lab("fabric26")).join("lib"));
        }
        command
    }

    fn report(self, arguments: &str) -> Command {
        self.command(BINARY, &format!("run fabric-info {arguments}"))
    }

    fn run(self, arguments: &str) -> Outcome {
        self.report(arguments).outcome()
    }

    fn with_probe(self, variables: &[(&str, &str)], arguments: &str) -> Outcome {
        let folder = provider_folder();
        self.report(arguments)
            .env("FI_PROVIDER_PATH", folder.root())
            .envs(variables.iter().copied())
            .outcome()
    }
}

fn provider_folder() -> Tree {
    need(rig::file("/usr/include/rdma/providers/fi_prov.h"));
    let folder = Tree::default();
    folder.bytes(
        "libprobe-fi.so",
        fs::read(rig::c_library("fabric_provider", &["-lfabric"])).unwrap(),
    );
    folder
}

const MATRIX: &[&str] = &[
    "",
    "-v",
    "-l",
    "-e",
    "-g TCP",
    "-i sockaddr_in6",
    "-p tcp",
    "-p UDP -v",
    "-p ^tcp",
    "-p tcp;ofi_rxm",
    "--provider=ofi_rxm",
    "-p nope",
    "-c FI_MSG",
    "-c fi_rma|FI_TAGGED -v",
    "-c FI_MSG -c FI_ATOMIC",
    "--caps FI_COLLECTIVE|FI_HMEM|FI_MULTICAST",
    "-c FI_NOPE",
    "-m FI_CONTEXT",
    "--mode FI_CONTEXT|FI_MSG_PREFIX -p udp",
    "-t FI_EP_DGRAM",
    "--ep_type FI_EP_MSG -p udp",
    "-t FI_EP_RDM -c FI_TAGGED -a FI_SOCKADDR_IN -v",
    "-t nope",
    "--addr_format FI_ADDR_STR",
    "-a FI_ADDR_EFA",
    "-p tcp -n 127.0.0.1 -P 4000 -v",
    "-s 127.0.0.1 --port 4000 -p udp -v",
    "-l -p tcp",
    "-e -p nope",
];

/// 1.17 pays these no heed, and we do.
const NAMES: &[&str] = &["-d lo", "-d nope", "-p udp -f 127.0.0.1/32", "--fabric nope"];

fn assert_equals_fi_info(library: Libfabric) {
    // Addresses of shared memory hold a process id, and Debian's fi_info asks any library for version 1.17.
    let comparable = |outcome: &Outcome| {
        let varies = |line: &&str| {
            ["fi_shm://", "fi_sm2://", "addrlen"].iter().any(|it| line.contains(it))
                || (library == Two && line.contains("api_version"))
        };
        Vec::from_iter(
            outcome.stdout.lines().filter(|line| !varies(line)).map(|line| line.replace('\0', "")),
        )
    };
    for arguments in MATRIX.iter().chain(if library == Two { NAMES } else { &[] }) {
        let run = |mut command: Command| command.env("FI_TCP_TX_SIZE", "512").outcome();
        let (ours, theirs) =
            (run(library.report(arguments)), run(library.command("fi_info", arguments)));
        assert_eq!(ours.status, theirs.status, "{arguments}: {}", ours.stderr);
        let (ours, theirs) = (comparable(&ours), comparable(&theirs));
        assert_eq!(ours.iter().zip(&theirs).find(|(own, other)| own != other), None, "{arguments}");
        assert_eq!(ours.len(), theirs.len(), "{arguments}");
    }
}

fn stdout_and_status_equal_fi_infos_on_1_17() {
    assert_equals_fi_info(One);
}

fn stdout_and_status_equal_fi_infos_on_2_6() {
    assert_equals_fi_info(Two);
}

fn names_that_2_x_dropped_are_refused_there() {
    One.run("-m FI_LOCAL_MR").exits(0);
    for arguments in ["-m FI_LOCAL_MR", "-t FI_EP_SOCK_STREAM", "-a FI_ADDR_BGQ"] {
        Two.run(arguments).exits(22).says("is not a value of");
    }
}

fn domain_and_fabric_are_honoured() {
    for library in [One, Two] {
        library.run("-d nope").exits(61).says("tcp: has domain.name lo, not nope");
        assert_eq!(
            BTreeSet::from_iter(library.run("-f 127.0.0.1/32").exits(0).values_of("fabric")),
            ["127.0.0.1/32"].into()
        );
    }
}

fn typed_attributes_agree_with_the_librarys_own_dump() {
    for library in [One, Two] {
        let hints = "-p ^shm;^sm2";
        let (document, dumps) = (
            library.run(&format!("{hints} --format json")).json(),
            library.run(&format!("{hints} -v")).stdout,
        );
        let entries = document["data"]["entries"].as_array().unwrap();
        assert!(entries.len() > 10);
        for (entry, dump) in entries.iter().zip(dumps.split("---\n").skip(1)) {
            let (mut section, mut compared) = ("info", 0);
            for (key, printed) in dump.lines().filter_map(|line| line.trim().split_once(':')) {
                if let Some(name) = key.strip_prefix("fi_") {
                    section = name.trim_end_matches("_attr");
                    continue;
                }
                let Some(typed) = entry["attributes"][section].get(if key == "progress" {
                    "data_progress"
                } else {
                    key
                }) else {
                    assert!(
                        ["handle", "domain", "nic"].contains(&key) || key.contains("_addr"),
                        "{key} is missing"
                    );
                    continue;
                };
                assert_same(typed, printed.trim(), &format!("{library:?} {section} {key}"));
                compared += 1;
            }
            assert!(compared > 55, "{compared}");
            assert!(dump.contains(&format!(
                "src_addr: {}\n",
                entry["src_addr"].as_str().unwrap_or("(null)")
            )));
        }
    }
}

fn assert_same(typed: &Value, printed: &str, what: &str) {
    match typed {
        Value::Array(names) => {
            let words = printed.split([' ', ',', '[', ']']).filter(|word| !word.is_empty());
            // The dump has these shorthands, and drops a bit that it has no name for.
            let printed = BTreeSet::from_iter(
                words.filter(|word| !["FI_ORDER_NONE", "FI_ORDER_STRICT"].contains(word)),
            );
            let names = BTreeSet::from_iter(
                names.iter().filter_map(Value::as_str).filter(|name| !name.starts_with("0x")),
            );
            assert!(
                printed.is_subset(&names)
                    && (printed == names || what.ends_with("comp_order") || what.ends_with("caps")),
                "{what}: {names:?} {printed:?}"
            );
        }
        Value::Number(number) => {
            let printed = printed
                .strip_prefix("0x")
                .map_or(printed.parse(), |digits| u64::from_str_radix(digits, 16));
            assert_eq!(number.as_u64(), printed.ok(), "{what}");
        }
        _ => assert_eq!(typed, printed, "{what}"),
    }
}

fn the_summary_has_a_line_for_each_provider_and_domain() {
    let summary = Two.run("--summary -p udp -a FI_SOCKADDR_IN").succeeds_quietly().stdout;
    let expected = "\
        PROVIDER     DOMAIN  ENTRIES  TYPES        FABRICS\n\
        udp;ofi_rxd  lo      1        FI_EP_RDM    127.0.0.1/32\n\
        udp          lo      1        FI_EP_DGRAM  127.0.0.1/32\n";
    assert_eq!(summary, expected);
}

fn each_provider_has_its_reason_when_nothing_matches() {
    for library in [One, Two] {
        let text =
            library.run("-t FI_EP_MSG -c FI_HMEM|FI_MULTICAST").exits(61).says("fi_getinfo: -61");
        assert_eq!(
            text.says("udp: has FI_EP_DGRAM, not FI_EP_MSG")
                .says("tcp: lacks FI_HMEM|FI_MULTICAST in caps")
                .stdout,
            ""
        );

        let json = library.run("-p udp -t FI_EP_MSG --format json").exits(61);
        let expected = json!([{ "provider": "udp", "hint": "ep.type", "reason": "has FI_EP_DGRAM, not FI_EP_MSG" }]);
        assert_eq!((&json.json()["data"]["explanations"], &*json.stderr), (&expected, ""));
    }
}

fn a_provider_that_is_hidden_alone_or_deviceless_is_explained() {
    for library in [One, Two] {
        let with_filter = |filter, arguments| {
            library.report(arguments).env("FI_PROVIDER", filter).outcome().exits(61)
        };
        with_filter("udp", "-p tcp").says("tcp: is hidden by FI_PROVIDER=udp");
        with_filter("^tcp", "-p tcp").says("tcp: is hidden by FI_PROVIDER=^tcp");
        with_filter("ofi_rxm", "").says("ofi_rxm: is a utility provider");
        with_filter("^ofi_rxd", "-p udp -t FI_EP_RDM").says("ofi_rxd: is hidden by");
        with_filter("tcp", "-p ^tcp").says("tcp: is left out by -p");
        library.run("-p verbs").exits(61).says("verbs: needs an RDMA device");
        library.run("-p tpc").exits(61).says("has no provider tpc; it has");
    }
}

fn each_rule_of_a_provider_is_explained() {
    for (arguments, reason) in [
        ("-a FI_SOCKADDR_IN", "has FI_ADDR_STR, not FI_SOCKADDR_IN"),
        (
            "-c FI_MSG|FI_RMA --tx-caps FI_RMA",
            "lacks FI_RMA in caps, and has FI_MSG|FI_RECV|FI_SEND|FI_TAGGED\n",
        ),
        ("-m FI_CONTEXT2", "needs FI_CONTEXT in mode"),
        ("--hint domain.threading=fi_thread_safe", "has FI_THREAD_DOMAIN, not FI_THREAD_SAFE"),
        (
            "-t FI_EP_RDM --hint tx.inject_size=0x80",
            "has tx.inject_size of at most 64, not 128 (with ep.type=FI_EP_RDM)",
        ),
        ("-f other", "has fabric.name probe-fabric, not other"),
    ] {
        for library in [One, Two] {
            library
                .with_probe(&[], &format!("-p probe {arguments}"))
                .exits(61)
                .says(&format!("probe: {reason}"));
        }
    }
}

fn no_explanation_blames_what_would_match() {
    for library in [One, Two] {
        library
            .run("-p tcp -c FI_ATOMIC|FI_MULTICAST")
            .exits(61)
            .says("tcp: lacks FI_MULTICAST in caps");
        library.run("-p udp -c FI_MSG --tx-caps FI_MSG|FI_SEND").exits(0);

        let with_size = |size: u64| library.run(&format!("-p tcp --hint tx.size={size}"));
        let message = with_size(99_999_999).exits(61).stderr;
        let limit =
            message.split_once("at most ").unwrap().1.split_once(',').unwrap().0.parse().unwrap();
        with_size(limit).exits(0);
        with_size(limit + 1).exits(61);
    }
}

fn capabilities_outside_the_endpoints_are_refused_before_asking() {
    for side in ["tx", "rx"] {
        let outcome = Two
            .with_probe(&[("FAULT", "exit")], &format!("-c FI_MSG --{side}-caps FI_MSG|FI_TAGGED"));
        outcome
            .exits(2)
            .says(&format!("{side}.caps must lie within"))
            .says("add FI_TAGGED to --caps");
    }
    Two.run("--hint ep.auth_key_size=8").exits(2).says("has no hint");
    Two.run("--hint tx.size=big").exits(2).says("takes a number");
}

fn what_a_provider_lowered_stands_beside_what_was_asked() {
    let arguments = "-p probe -c FI_MSG|FI_SEND --tx-caps FI_SEND --rx-caps FI_MSG --tx-op-flags FI_COMPLETION|FI_INJECT \
        --rx-op-flags FI_COMPLETION --total-buffered-recv 2000 --max-msg-size 9000 --tx-ctx-cnt 8 --rx-ctx-cnt 2";
    for library in [One, Two] {
        library
            .with_probe(&[], arguments)
            .exits(0)
            .says("probe: asked for ep.max_msg_size 9000, granted 4096");
        let data = &library
            .with_probe(&[], &format!("{arguments} --format json"))
            .succeeds_quietly()
            .json()["data"];
        let lowered =
            data["lowered"].as_array().unwrap().iter().map(|it| json!([it["hint"], it["granted"]]));
        let expected = json!([
            ["tx.op_flags", "FI_COMPLETION"],
            ["rx.total_buffered_recv", "1000"],
            ["ep.max_msg_size", "4096"],
            ["ep.tx_ctx_cnt", "4"]
        ]);
        assert_eq!(Value::from_iter(lowered), expected);
        let granted = &data["entries"][0]["attributes"];
        assert_eq!(
            json!([granted["tx"]["caps"], granted["rx"]["caps"], granted["ep"]["rx_ctx_cnt"]]),
            json!([["FI_SEND"], ["FI_MSG"], 2])
        );
    }
}

fn a_nic_record_is_read() {
    for library in [One, Two] {
        let entry = &library.with_probe(&[], "-p probe --format json").succeeds_quietly().json()["data"]
            ["entries"][0];
        assert_eq!(entry["pci_address"], "0102:83:04.5");
        let [device, link] =
            ["nic_device", "nic_link"].map(|section| &entry["attributes"][section]);
        assert_eq!(
            json!([device["name"], device["firmware"], device["driver"]]),
            json!(["probe0", "1.2", null])
        );
        assert_eq!(
            json!([link["mtu"], link["speed"], link["state"]]),
            json!([9000, 400_000_000_000u64, "FI_LINK_UP"])
        );
        library.with_probe(&[], "-p probe -v").prints("nic: (present)");
    }
}

fn a_provider_that_exits_hangs_or_crashes_is_survived() {
    for library in [One, Two] {
        for (fault, message) in [
            (
                "exit",
                "exited with status 1 in fi_getinfo, saying \"this provider will not run here\"",
            ),
            ("hang", "timed out after 3 s in fi_getinfo"),
            ("crash", "crashed with SIGSEGV in fi_getinfo"),
        ] {
            library
                .with_probe(&[("FAULT", fault)], "--timeout 3")
                .exits(1)
                .says(message)
                .says("`-p ^NAME`");
        }
        // The advice works.
        library.with_probe(&[("FAULT", "exit")], "-l").succeeds_quietly().prints("probe:");
        library
            .with_probe(&[("FAULT", "exit")], "-p ^probe")
            .succeeds_quietly()
            .prints("provider: tcp");
        library
            .with_probe(&[("FAULT", "exit"), ("FI_PROVIDER", "^probe")], "")
            .succeeds_quietly()
            .prints("provider: tcp");
    }
}

fn null_pointers_cost_only_their_fields() {
    for library in [One, Two] {
        let run = |arguments: &str| {
            library
                .with_probe(&[("FAULT", "nulls")], &format!("-p probe {arguments}"))
                .succeeds_quietly()
        };
        run("").prints("fabric: probe-fabric\n    domain: (null)\n");
        let entry = &run("--format json").json()["data"]["entries"][0];
        assert_eq!(
            json!([entry["domain"], entry["src_addr"], entry["attributes"]["tx"]]),
            json!([null, null, null])
        );
        assert_eq!(entry["attributes"]["ep"]["max_msg_size"], 4096);
    }
}

fn a_plugin_can_pass_only_the_node_and_service_that_the_user_gave() {
    let query = r#"(import "probe-host:api/fabric@1.0.0" "query" (func $query (param i32 i32 i32 i32 i32)))"#;
    let (kind, providers) = ("fabric-entry", provider_folder());
    let run = |key: &str, value: &str, arguments: &str| {
        // The one hint is four words at address 128: the address and length of its key, and of its value.
        let key_at = wasm::STRING_AT + kind.len();
        let words = [key_at, key.len(), key_at + key.len(), value.len()];
        let stores = (128..)
            .step_by(4)
            .zip(words)
            .map(|(at, word)| format!("(i32.store (i32.const {at}) (i32.const {word}))"));
        let call = format!(
            "(call $query (i32.const {}) (i32.const {}) (i32.const 128) (i32.const 1) (i32.const 64))",
            wasm::STRING_AT,
            kind.len()
        );
        let report = Report {
            manifest: "options = [
                { name = 'host', type = 'node', help = '' },
                { name = 'port', type = 'service', help = '' },
                { name = 'word', type = 'text', default = '127.0.0.1', help = '' },
            ]",
            imports: &[query],
            string: &[kind, key, value].concat(),
            body: &(String::from_iter(stores) + &call),
            ..Report::default()
        };
        let (folder, _) = report.install();
        let mut command = Two.command(BINARY, &format!("run demo {arguments} --plugin-dir"));
        command
            .arg(folder.root())
            .env("FI_PROVIDER_PATH", providers.root())
            .env("NODE_FILE", providers.path("node"))
            .outcome()
    };

    for arguments in ["", "--word 127.0.0.1", "--port 127.0.0.1"] {
        run("node", "127.0.0.1", arguments)
            .exits(1)
            .says("it passed a node that the user did not give");
    }
    run("service", "4001", "--port 4000")
        .exits(1)
        .says("it passed a service that the user did not give");
    assert!(!providers.path("node").exists());
    run("service", "4000", "--port 4000").succeeds_quietly();
    run("node", "127.0.0.1", "--host 127.0.0.1").succeeds_quietly();
    assert_eq!(read(providers.path("node")), "127.0.0.1");
}
