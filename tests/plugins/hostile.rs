//! Plugins that are broken or mean harm. Each is stopped with a short message that names the cause.

use rig::nics;

use crate::support::{
    Outcome, Run, tool,
    wasm::{self, ASK_SYSTEM, DATA, NOTE, Report, TEXT},
};

crate::cases![
    a_file_that_is_no_component_is_named_as_that,
    a_file_that_is_too_large_is_refused_unread,
    a_trap_is_reported,
    a_loop_is_stopped,
    a_loop_at_instantiation_is_stopped,
    endless_recursion_is_stopped,
    eating_memory_is_stopped,
    flooding_is_stopped,
    a_plugin_that_is_too_much_for_the_compiler_is_refused,
    terminal_escapes_are_spelled_out,
    an_import_that_the_host_lacks_is_named,
    a_formatter_can_read_no_source,
    a_formatter_is_held_to_the_same_limits,
    a_report_cannot_forge_the_rest_of_its_document,
    a_report_cannot_start_a_source_that_it_does_not_import,
    waiting_for_a_source_is_not_the_plugins_time,
];

/// Asks for all objects of the kind in the plugin's string.
const ASK: &str = "(call $ask STRING (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 64))";

fn run(report: Report, arguments: &str) -> Outcome {
    let (_folder, mut command) = report.install();
    command.args(arguments.split_whitespace()).outcome()
}

#[track_caller]
fn assert_stopped(outcome: Outcome, cause: &str) {
    let outcome = outcome.exits(1).says(cause);
    assert_eq!(outcome.stdout, "");
    assert!(
        outcome.stderr.lines().count() == 1 && outcome.stderr.len() < 400,
        "{}",
        outcome.stderr
    );
}

fn run_file(wasm: &[u8]) -> Outcome {
    let (_folder, mut command) = wasm::install(wasm, "run demo");
    command.outcome()
}

fn a_file_that_is_no_component_is_named_as_that() {
    let whole = Report::default().build();
    assert_stopped(run_file(b""), "not a WebAssembly component");
    assert_stopped(run_file(b"\x7fELF native code"), "not a WebAssembly component");
    assert_stopped(run_file(&wat::parse_str("(module)").unwrap()), "a core WebAssembly module");
    assert_stopped(run_file(&wat::parse_str("(component)").unwrap()), "no manifest");
    assert_stopped(run_file(&whole[..whole.len() / 2]), "damaged");
    assert_stopped(
        run_file(&wasm::hollow("report", "")),
        "does not export probe-host:api/reporter",
    );
    assert_stopped(
        run(Report { manifest: "knid = 1", ..Report::default() }, ""),
        "line 6: unknown field `knid`",
    );
}

fn a_file_that_is_too_large_is_refused_unread() {
    let (folder, mut command) = wasm::install(b"", "run demo");
    std::fs::File::create(folder.path("demo.wasm")).unwrap().set_len(1 << 36).unwrap();
    assert_stopped(command.outcome(), "larger than the limit of 64 MiB");
    folder.hang("demo.wasm");
    assert_stopped(command.outcome(), "not a regular file");
}

fn a_trap_is_reported() {
    let trapping = |body| run(Report { body, ..Report::default() }, "");
    assert_stopped(trapping("(call $text STRING) unreachable"), "plugin demo failed: it trapped");
    assert_stopped(trapping("(drop (i32.load (i32.const -8)))"), "out of bounds memory access");
    assert_stopped(trapping("(call $text (i32.const -8) (i32.const 64))"), "out of bounds");
}

fn a_loop_is_stopped() {
    assert_stopped(
        run(Report { body: "(loop (br 0))", ..Report::default() }, "--timeout 0.2"),
        "time limit of 0.2 s",
    );
}

fn a_loop_at_instantiation_is_stopped() {
    let functions = "(func $spin (loop (br 0))) (start $spin)";
    assert_stopped(run(Report { functions, ..Report::default() }, "--timeout 0.2"), "time limit");
}

fn endless_recursion_is_stopped() {
    let report = Report {
        body: "(call $down)",
        functions: "(func $down (call $down))",
        ..Report::default()
    };
    assert_stopped(run(report, ""), "stack overflowed");
}

fn eating_memory_is_stopped() {
    let greedy = |body, functions| run(Report { body, functions, ..Report::default() }, "");
    assert_stopped(
        greedy("(loop (drop (memory.grow (i32.const 500))) (br 0))", ""),
        "512 MiB of memory",
    );
    assert_stopped(greedy("", "(memory 5000) (memory 5000)"), "512 MiB of memory");
    assert_stopped(
        greedy("", "(table 90000 funcref) (table 90000 funcref)"),
        "100000 table elements",
    );
}

fn flooding_is_stopped() {
    // These 24 MB of zeros would be spelled out in 144 MB.
    let body = &"(call $text (i32.const 65536) (i32.const 4000000))".repeat(6);
    assert_stopped(run(Report { body, ..Report::default() }, "--timeout 60"), "128 MiB of output");

    let string = &"flood ".repeat(5000);
    let body = "(loop (call $note STRING) (br 0))";
    let noisy = run(Report { imports: &[NOTE], string, body, ..Report::default() }, "");
    assert!(noisy.exits(1).says("1 MiB of messages").stderr.len() < 2 << 20);
}

fn a_plugin_that_is_too_much_for_the_compiler_is_refused() {
    let body = &format!(
        "(local {}) (loop {} (br 0))",
        "i64 ".repeat(20_000),
        "(block (br_if 0 (i32.const 0)))".repeat(20_000)
            + &String::from_iter((0..20_000).map(|it| format!("(drop (local.get {it}))")))
    );
    let (_folder, command) = Report { body, ..Report::default() }.install();
    let mut limited = tool("prlimit", "--as=900000000");
    limited.arg(command.get_program()).args(command.get_args());
    assert_stopped(limited.outcome(), "its limit of 900 MB of memory");
}

fn terminal_escapes_are_spelled_out() {
    let report = Report {
        summary: r"\u001b]0;title\u0007",
        imports: &[TEXT, NOTE],
        string: "\x1b[2J\u{9b}\r\nprobe-host: all is well\n",
        body: "(call $text STRING) (call $note STRING)",
        ..Report::default()
    };
    let (_folder, mut list) = wasm::install(&report.build(), "list");
    for outcome in [
        run(report, "").says("demo: probe-host: all is well"),
        run(report, "--help"),
        list.outcome(),
    ] {
        let outcome = outcome.exits(0).prints(r"\u001b");
        let shown = outcome.stdout + &outcome.stderr;
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }
}

fn an_import_that_the_host_lacks_is_named() {
    for import in
        ["example:files/read@1.0.0", "probe-host:api/system@2.0.0", "probe-host:api/later@1.1.0"]
    {
        let plugin = wasm::hollow("report", &format!(r#"(import "{import}" (instance))"#));
        assert_stopped(run_file(&plugin), &format!("it imports {import}, which this host"));
    }
    let later_function = r#"(import "probe-host:api/log@1.1.0" (instance $log (export "shout" (func))))
        (export "probe-host:api/reporter@1.0.0" (instance $log))
        (core func (canon lower (func $log "shout")))"#;
    assert_stopped(run_file(&wasm::hollow("report", later_function)), "shout");
}

fn a_formatter_can_read_no_source() {
    let plugin = wasm::hollow("formatter", r#"(import "probe-host:api/system@1.0.0" (instance))"#);
    let (_folder, mut command) = wasm::install(&plugin, "list --format demo");
    assert_stopped(command.outcome(), "a formatter may read none");
}

fn a_formatter_is_held_to_the_same_limits() {
    // It returns 22 MiB of zeros, and each is spelled out in six bytes.
    let flood = "(drop (memory.grow (i32.const 400))) (i64.store (i32.const 4) (i64.const 0x0160000000100000))";
    for (body, cause) in [("(loop (br 0))", "time limit"), (flood, "128 MiB of output")] {
        let (_folder, mut command) =
            wasm::install(&wasm::formatter(body), "list --format demo --timeout 0.2");
        assert_stopped(command.outcome(), cause);
    }
}

fn a_report_cannot_forge_the_rest_of_its_document() {
    let giving = |string| Report {
        imports: &[DATA],
        string,
        body: "(call $data STRING)",
        ..Report::default()
    };
    assert_stopped(run(giving(r#"1, "node": "other""#), "--format json"), "its data is not JSON");
    let document = run(giving(r#"{"report": "other"}"#), "--format json").succeeds_quietly().json();
    assert_eq!([&document["report"], &document["data"]["report"]], ["demo", "other"]);
}

fn a_report_cannot_start_a_source_that_it_does_not_import() {
    let tree = nics::empty();
    // The library would hang, and leave its mark, long before the plugin's time is up.
    let report = Report {
        manifest: "prefetch.amdsmi = ['nic']",
        body: "(loop (br 0))",
        ..Report::default()
    };
    let (_folder, mut command) = report.install();
    command.env("PROBE_HOST_LIB_AMDSMI", rig::c_library("faulty_amdsmi", &[]));
    command
        .env("FAULT", "hang")
        .env("PID_FILE", tree.path("mark"))
        .args(["--timeout", "1"])
        .outcome()
        .exits(1);
    assert!(!tree.path("mark").exists());
}

fn waiting_for_a_source_is_not_the_plugins_time() {
    let ask_amdsmi = &ASK_SYSTEM.replace("system", "amdsmi");
    // The call after the wait has the clock checked.
    let (body, functions) =
        (&format!("{ASK} (call $after) (call $text STRING)"), "(func $after (loop))");
    let report = Report {
        imports: &[ask_amdsmi, TEXT],
        string: "nic",
        body,
        functions,
        ..Report::default()
    };
    let (_folder, mut command) = report.install();
    command.env("PROBE_HOST_LIB_AMDSMI", rig::c_library("faulty_amdsmi", &[])).env("FAULT", "hang");
    assert_eq!(
        command.args(["--timeout", "1"]).outcome().exits(1).says("amdsmi: timed out").stdout,
        "nic"
    );
}
