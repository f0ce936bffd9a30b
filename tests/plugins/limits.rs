//! Each limit of a plugin, just under and just over, with 2 GB of address space.

use rig::{Tree, nics};
use serde_json::{Value, json};
use wasm_encoder::{ComponentSection, CustomSection, InstanceSection, ModuleArg};

use crate::support::{
    Outcome, at_the_limit, capture,
    wasm::{ASK_SYSTEM, NOTE, Report, TEXT},
    within_2_gb,
};

crate::cases![
    files,
    memory_tables_and_instances,
    output_and_messages,
    records_and_the_trees_depth,
    tables_and_host_lists,
    questions,
    answers,
    wasi,
    exit_status,
    the_hosts_work_for_a_plugin_is_the_plugins_time,
];

const MIB: usize = 1 << 20;

fn run_file(wasm: Vec<u8>, arguments: &str) -> Outcome {
    let folder = Tree::default();
    folder.bytes("demo.wasm", wasm);
    within_2_gb(&folder, &format!("run demo --plugin-dir . --timeout 120 {arguments}"))
}

fn run(imports: &[&str], body: &str) -> Outcome {
    run_file(Report { imports, string: "kernel", body, ..Report::default() }.build(), "")
}

fn repeated(count: usize, body: &str) -> String {
    format!(
        "(i32.store (i32.const 512) (i32.const {count}))
        (loop {body}
            (i32.store (i32.const 512) (i32.sub (i32.load (i32.const 512)) (i32.const 1)))
            (br_if 0 (i32.load (i32.const 512))))"
    )
}

/// Letters, from the second page on.
const FILL: &str = "(memory.fill (i32.const 65536) (i32.const 97) (i32.const 4000000))";

fn letters(count: usize) -> String {
    format!("(i32.const 65536) (i32.const {count})")
}

fn files() {
    at_the_limit(64 * MIB, "limit of 64 MiB", |size| {
        let mut wasm = Report::default().build();
        // The section's number, its length, and its name's.
        let data = vec![0; size - wasm.len() - 6].into();
        CustomSection { name: "".into(), data }.append_to_component(&mut wasm);
        assert_eq!(wasm.len(), size);
        run_file(wasm, "")
    });
    let head =
        probe_host::plugins::Outline::of(&Report::default().build()).unwrap().manifests[0].len();
    at_the_limit(64 << 10, "larger than 64 KiB", |size| {
        run_file(Report { manifest: &"#".repeat(size - head), ..Report::default() }.build(), "")
    });
    at_the_limit(32 * MIB, "limit of 32 MiB", |size| {
        let (folder, manifest) =
            (Tree::default(), "options = [{ name = 'notes', type = 'file', help = '' }]");
        let notes = folder.bytes("notes", vec![0; size]);
        let wasm = Report { manifest, ..Report::default() }.build();
        run_file(wasm, &format!("--notes {}", notes.display()))
    });
}

fn memory_tables_and_instances() {
    // With no import it is one instance, with one memory of 64 pages and no table.
    let with =
        |functions: &str| Report { imports: &[], body: "", functions, ..Report::default() }.build();
    at_the_limit(8192, "512 MiB of memory", |pages| {
        run(
            &[],
            &format!(
                "(if (i32.lt_s (memory.grow (i32.const {})) (i32.const 0)) (then unreachable))",
                pages - 64
            ),
        )
    });
    at_the_limit(8, "memory count too high at 9", |count| {
        run_file(with(&"(memory 1)".repeat(count - 1)), "")
    });
    at_the_limit(64, "table count too high at 65", |count| {
        run_file(with(&"(table 1 funcref)".repeat(count)), "")
    });
    at_the_limit(100_000, "100000 table elements", |count| {
        run_file(with(&format!("(table {count} funcref)")), "")
    });
    at_the_limit(200, "instance count too high at 201", |count| {
        let (mut wasm, mut instances) = (with(""), InstanceSection::new());
        wasm_encoder::ModuleSection(&wasm_encoder::Module::new()).append_to_component(&mut wasm);
        (1..count).for_each(|_| _ = instances.instantiate::<[(&str, ModuleArg); 0], _>(1, []));
        instances.append_to_component(&mut wasm);
        run_file(wasm, "")
    });
}

fn output_and_messages() {
    at_the_limit(128 * MIB, "128 MiB of output", |size| {
        let [whole, rest] = [MIB, size % MIB].map(|it| format!("(call $text {})", letters(it)));
        run(&[TEXT], &format!("{FILL} {} {rest}", repeated(size / MIB, &whole)))
    });
    at_the_limit(MIB, "1 MiB of messages", |size| {
        run(&[NOTE], &format!("{FILL} (call $note {})", letters(size - "demo".len())))
    });
}

fn records_and_the_trees_depth() {
    let add = r#"(import "probe-host:api/output@1.0.0" "add-branch" (func $add (param i32 i32 i32 i32 i32 i32 i32 i32 i32)))"#;
    let branch = |depth| format!("(call $add (i32.const {depth}) {})", "(i32.const 0)".repeat(8));
    let run = |body: String| run(&[add, TEXT], &(body + "(call $text STRING)"));
    at_the_limit(400_000, "400000 findings", |count| run(repeated(count, &branch(0))));
    at_the_limit(32, "deeper than 32", |depth| run((0..=depth).map(branch).collect()));
}

fn tables_and_host_lists() {
    // Zeros read as columns with no title, as unknown cells, and as empty names.
    const ZEROS: &str = "(i32.const 65536)";
    let add = r#"(import "probe-host:api/output@1.0.0" "add-table" (func $add (param i32 i32 i32 i32 i32 i32 i32)))"#;
    let table = |columns, rows| {
        format!(
            "(call $add STRING {ZEROS} (i32.const {columns}) {ZEROS} (i32.const {rows}) (i32.const 0))"
        )
    };
    let with_text = |body: String| run(&[add, TEXT], &(body + "(call $text STRING)"));
    at_the_limit(2_000_000, "2000000 cells", |count| {
        with_text(repeated(19, &table(100_000, 0)) + &table(count - 1_900_000, 0))
    });
    with_text(table(2, 1)).exits(1).says("a cell for each of them in every row");

    let fold =
        r#"(import "probe-host:api/folder@1.0.0" "host-list" (func $fold (param i32 i32 i32)))"#;
    let list = |names| format!("(call $fold {ZEROS} (i32.const {names}) (i32.const 600))");
    at_the_limit(4_000_000, "4000000 names", |count| {
        run(&[fold], &(repeated(15, &list(250_000)) + &list(count - 3_750_000)))
    });
}

fn questions() {
    at_the_limit(10_000, "10000 requests", |count| run(&[ASK_SYSTEM], &repeated(count, ASK_AGAIN)));
    at_the_limit(8 * MIB, "8 MiB of requests", |size| {
        let ask = |length| {
            let parent = length - 2 * size_of::<String>() - "kernel".len();
            format!(
                "(i32.store (i32.const 128) (i32.const 65536)) (i32.store (i32.const 132) (i32.const {parent}))
                (call $ask STRING (i32.const 1) (i32.const 128) (i32.const 1) (i32.const 64))"
            )
        };
        run(&[ASK_SYSTEM], &format!("{FILL} {} {}", ask(2 * MIB).repeat(3), ask(size - 6 * MIB)))
    });
}

/// Each answer lands where the last one did.
const ASK_AGAIN: &str = "(global.set $heap (i32.const 65536))
    (call $ask STRING (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 64))";

/// Runs a report on a snapshot in which `kernel` has 5 MB.
fn on_a_long_answer(body: &str, arguments: &str) -> Outcome {
    let tree = nics::empty();
    let mut snapshot: Value = serde_json::from_str(&capture(&tree, "")).unwrap();
    let answers = snapshot["sources"]["system"]["parts"][0]["answers"].as_array_mut().unwrap();
    let kernel = answers.iter_mut().find(|it| it["kind"] == "kernel").unwrap();
    kernel["objects"] = json!([{ "id": "k".repeat(5_000_000), "parent": "kernel", "values": {} }]);
    let file = tree.bytes("long.json", snapshot.to_string());
    let body = &format!("(drop (memory.grow (i32.const 100))) {body}");
    let report = Report { imports: &[ASK_SYSTEM], string: "kernel", body, ..Report::default() };
    run_file(report.build(), &format!("--from {} {arguments}", file.display()))
}

fn answers() {
    // The parents are "kernel" and a text that grows, so each question is new.
    let ask = "(global.set $heap (i32.const 65536))
        (i64.store (i32.const 128) (i64.const 0x0000000600000400))
        (i32.store (i32.const 136) (i32.const 2048))
        (i32.store (i32.const 140) (i32.add (i32.load (i32.const 140)) (i32.const 1)))
        (call $ask STRING (i32.const 1) (i32.const 128) (i32.const 2) (i32.const 64))";
    at_the_limit(256 * MIB / 5_000_000, "256 MiB of answers", |count| {
        on_a_long_answer(&repeated(count, ask), "")
    });
}

fn the_hosts_work_for_a_plugin_is_the_plugins_time() {
    on_a_long_answer(&format!("(loop {ASK_AGAIN} (br 0))"), "--timeout 0.2")
        .exits(1)
        .says("time limit");
}

fn wasi() {
    let timer = r#"(import "wasi:clocks/monotonic-clock@0.2.0" "subscribe-duration" (func $timer (param i64) (result i32)))"#;
    at_the_limit(10_000, "10000 WASI handles", |count| {
        run(&[timer], &repeated(count, "(drop (call $timer (i64.const 0)))"))
    });
    let random =
        r#"(import "wasi:random/random@0.2.0" "get-random-bytes" (func $random (param i64 i32)))"#;
    at_the_limit(MIB, "1048576", |size| {
        run(&[random], &format!("(call $random (i64.const {size}) (i32.const 64))"))
    });
}

fn exit_status() {
    let returning = |status| run(&[], &format!("(i32.store8 (i32.const 4) (i32.const {status}))"));
    returning(125).exits(125);
    returning(126).exits(1).says("exit status 126 is above 125");
}
