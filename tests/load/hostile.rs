//! Test plugins that try to go beyond what they may do.

use rig::Tree;

use crate::support::{
    Outcome, Run, probe_host,
    site::Site,
    wasm::{self, Report, text_at},
};

crate::cases![
    actions_are_only_for_the_command_test,
    installing_shows_the_permission_and_policy_can_deny_it,
    sizes_times_and_names_are_held_to_their_limits,
    a_plugin_cannot_send_to_an_address_or_through_a_port_that_is_not_open,
    a_result_needs_a_measurement_and_a_snapshot_has_no_devices,
];

const ACTIONS: &[&str] = &[r#"
    (import "probe-host:api/actions@1.0.0" "start-copy" (func $copy (param i32 i32 i32 i32 i32 i32 i64 i32)))
    (import "probe-host:api/actions@1.0.0" "finish-copy" (func $finish (param i32)))
    (import "probe-host:api/actions@1.0.0" "ports" (func $ports (param i32 i32 i32)))
    (import "probe-host:api/actions@1.0.0" "meet" (func $meet (param i32)))
    (import "probe-host:api/actions@1.0.0" "share" (func $share (param i32 i32 i32)))
    (import "probe-host:api/actions@1.0.0" "transfer" (func $transfer (param i32 i32 i64 i32 i32)))
    (import "probe-host:api/actions@1.0.0" "conclude" (func $conclude (param i32)))"#];
const MEET: &str = "(call $meet (i32.const 512))";

fn plugin(body: &str) -> Report<'_> {
    Report { imports: ACTIONS, body, ..Report::default() }
}

fn tested(body: &str, flags: &str) -> Outcome {
    let (folder, mut command) = wasm::install(&plugin(body).build(), &format!("test demo {flags}"));
    command.current_dir(folder.root()).env("XDG_STATE_HOME", folder.root()).outcome()
}

fn copy(bytes: u64, milliseconds: u32) -> String {
    format!(
        "(call $copy (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 1) STRING (i64.const {bytes}) (i32.const {milliseconds}))"
    )
}

fn actions_are_only_for_the_command_test() {
    for verb in ["run demo", "demo", "watch demo"] {
        let (_folder, mut command) = wasm::install(&plugin(MEET).build(), verb);
        command.outcome().exits(3).says("runs only as `probe-host test demo`");
    }
    probe_host("rails").outcome().exits(3).says("probe-host test rails");
    probe_host("test health").outcome().exits(3).says("is no test");

    let manifest = &wasm::checks(&["burn"]);
    let as_a_check = Report { manifest, ..plugin(MEET) }.build();
    let (_folder, mut command) = wasm::install(&as_a_check, "health --only burn");
    command.outcome().exits(3).prints("can have no [[checks]]");

    // One that takes the name of a report that `serve` or `check` runs.
    let folder = Tree::default();
    folder.bytes("health.wasm", Report { name: "health", ..plugin(MEET) }.build());
    probe_host("check --state-dir state --plugin-dir .")
        .current_dir(folder.root())
        .outcome()
        .exits(3)
        .says("no [serve]");
}

fn installing_shows_the_permission_and_policy_can_deny_it() {
    let site = Site::default();
    site.pack("1", plugin(MEET), "--unsigned");
    site.run("bundle install 1.bundle --allow-unsigned")
        .exits(0)
        .prints("actions")
        .prints("can fail the node: tests");
    site.run("test demo").succeeds_quietly();
    site.system_config("policy.deny.'*' = ['actions']");
    site.run("test demo").exits(3).says("may not put devices under load");
    site.run("test copies").exits(3).says("policy.deny.*");
}

fn sizes_times_and_names_are_held_to_their_limits() {
    let sixty_five_ports = "(call $ports (i32.const 8192) (i32.const 65) (i32.const 512))";
    for (body, cause) in [
        (&*copy((64 << 20) + 1, 1), "the limits are 4 KiB and 64 MiB"),
        (&copy(0, 1), "the limits are 4 KiB"),
        (&copy(4096, 10_001), "limit of 10000 ms"),
        (&copy(4096, 1), "which is no GPU that is ready"),
        ("(call $finish (i32.const 512))", "has started no copy"),
        (sixty_five_ports, "limit of 64 ports"),
        ("(call $share (i32.const 8192) (i32.const 16385) (i32.const 512))", "limit of 16 KiB"),
        (&format!("(loop $again {MEET} (br $again))"), "limit of 5000 actions"),
        (
            &format!("{MEET} (loop $again {} (br $again))", transfer(0, 10_000)),
            "limit of 1800 s of load",
        ),
    ] {
        tested(body, "").exits(3).says(cause);
    }
}

/// Of the flows at address 4096.
fn transfer(flows: usize, milliseconds: u32) -> String {
    format!(
        "(call $transfer (i32.const 4096) (i32.const {flows}) (i64.const 4096) (i32.const {milliseconds}) (i32.const 512))"
    )
}

fn a_plugin_cannot_send_to_an_address_or_through_a_port_that_is_not_open() {
    let store =
        |at: usize, value: usize| format!("(i32.store (i32.const {at}) (i32.const {value}))");
    let flow = |node: usize, name: &str| {
        let text = format!("{} (drop) (drop)", text_at(2048, name));
        let words = [node, 2048, name.len(), 0, 2048, name.len() - 1];
        text + &String::from_iter(
            words.iter().enumerate().map(|(place, it)| store(4096 + 4 * place, *it)),
        )
    };
    let open = "(call $ports (i32.const 4100) (i32.const 1) (i32.const 512))";
    for (body, cause) in [
        (flow(0, "lo") + &transfer(1, 1), "before it has met"),
        (flow(7, "lo") + MEET + &transfer(1, 1), "the party has 1"),
        (flow(0, "lo") + MEET + &transfer(1, 1), "no port that is ready"),
        (flow(0, "127.0.0.1") + open + MEET + &transfer(1, 1), "no port that is ready"),
        (flow(0, "../../net/lo") + open + MEET + &transfer(1, 1), "no port that is ready"),
    ] {
        tested(&body, "").exits(3).says(cause);
    }
}

fn a_result_needs_a_measurement_and_a_snapshot_has_no_devices() {
    tested("(call $conclude (i32.const 8192))", "").exits(3).says("which it has not measured");
    let snapshot = rig::root().join("tests/frozen/1.1.0/node.json.zst");
    tested(MEET, &format!("--from {}", snapshot.display()))
        .exits(3)
        .says("a snapshot has no devices");
    tested(MEET, "--redact").exits(3).says("takes no --sysroot or --redact");
}
