//! Dropping plugins into folders, and the cache of their native code.

use std::{
    fs,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::PathBuf,
};

use probe_host::plugins::{BUILTINS, Builtin};
use rig::{Missing, Tree, nics};

use crate::support::{
    Run, need, probe_host, report_on,
    wasm::{self, Report, TEXT},
};

crate::cases![
    a_dropped_plugin_is_listed_and_runs,
    a_dropped_formatter_adds_a_format,
    flags_and_help_come_from_the_manifest,
    only_plugin_dir_can_shadow_a_builtin,
    a_builtin_newer_than_release_1_0_shadows_nobody,
    in_one_folder_the_file_named_after_the_plugin_wins,
    the_current_folder_is_never_searched,
    one_bad_file_is_a_warning,
    a_second_run_compiles_nothing,
    a_damaged_cache_entry_is_not_run,
    a_cache_that_others_can_write_is_not_used,
    the_embedded_plugins_are_fresh,
    the_builtins_rebuild_to_the_same_bytes_and_run_as_ordinary_plugins,
];

const USER_FOLDER: &str = ".local/share/probe-host/plugins";

fn home_with(report: Report) -> Tree {
    let home = Tree::default();
    home.bytes(&format!("{USER_FOLDER}/any_name.wasm"), report.build());
    home
}

fn a_dropped_plugin_is_listed_and_runs() {
    let home = home_with(Report::default());
    probe_host("list")
        .env("HOME", home.root())
        .outcome()
        .succeeds_quietly()
        .prints("A demonstration")
        .prints("any_name.wasm");
    assert_eq!(
        probe_host("run demo").env("HOME", home.root()).outcome().succeeds_quietly().stdout,
        "hello\n"
    );
    let by_variable =
        probe_host("run demo").env("PROBE_HOST_PLUGIN_PATH", home.path(USER_FOLDER)).outcome();
    assert_eq!(by_variable.succeeds_quietly().stdout, "hello\n");
}

fn a_dropped_formatter_adds_a_format() {
    let echo = "(i32.store (i32.const 4) (local.get 0)) (i32.store (i32.const 8) (local.get 1))";
    let (_folder, mut command) =
        wasm::install(&wasm::formatter(echo), "run nic-report lo --format demo");
    assert!(
        command
            .outcome()
            .succeeds_quietly()
            .stdout
            .starts_with(r#"{"report":"nic-report","node":"#)
    );
}

fn flags_and_help_come_from_the_manifest() {
    let values =
        r#"(import "probe-host:api/options@1.0.0" "values" (func $values (param i32 i32 i32)))"#;
    let report = Report {
        manifest: "options = [
            { name = 'colour', short = 'c', type = 'text', choices = ['red', 'blue'], default = 'red', help = 'Which' },
            { name = 'count', type = 'integer', help = 'How many' },
            { name = 'notes', type = 'file', help = 'A file' },
        ]",
        imports: &[values, TEXT],
        string: "colour",
        body: "(call $values STRING (i32.const 64))
            (call $text (i32.load (i32.load (i32.const 64))) (i32.load offset=4 (i32.load (i32.const 64))))",
        ..Report::default()
    };
    let run = |arguments: &str| {
        let (_folder, mut command) = report.install();
        command.args(arguments.split_whitespace()).outcome()
    };
    assert_eq!(run("").succeeds_quietly().stdout, "red");
    assert_eq!(run("-c BLUE --count 3").succeeds_quietly().stdout, "blue");
    run("--help")
        .succeeds_quietly()
        .prints("-c, --colour <COLOUR>")
        .prints("How many")
        .prints("--sysroot");
    run("-c green").exits(2).says("possible values: red, blue");
    run("--count many").exits(2).says("--count");
    run("--notes /proc/missing").exits(1).says("cannot read /proc/missing: No such file");
}

fn only_plugin_dir_can_shadow_a_builtin() {
    let home = home_with(Report { name: "nic-report", ..Report::default() });
    let run = |arguments: &str| {
        probe_host(arguments).env("HOME", home.root()).outcome().succeeds_quietly()
    };
    run("run nic-report lo").prints("NETDEV: lo");
    run("list").prints("(shadowed by built-in)");

    let flag = format!("--plugin-dir={}", home.path(USER_FOLDER).display());
    for arguments in [
        format!("run nic-report {flag}"),
        format!("run {flag} nic-report"),
        format!("{flag} run nic-report"),
    ] {
        assert_eq!(run(&arguments).stdout, "hello\n");
    }
    run(&format!("list {flag}")).prints("any_name.wasm)");
}

fn a_builtin_newer_than_release_1_0_shadows_nobody() {
    let home = home_with(Report { name: "events", ..Report::default() });
    let outcome = probe_host("run events").env("HOME", home.root()).outcome();
    assert_eq!(outcome.succeeds_quietly().stdout, "hello\n");
}

fn in_one_folder_the_file_named_after_the_plugin_wins() {
    let home = home_with(Report::default());
    home.bytes(
        &format!("{USER_FOLDER}/demo.wasm"),
        Report { string: "named\n", ..Report::default() }.build(),
    );
    let run = |arguments: &str| probe_host(arguments).env("HOME", home.root()).outcome();
    assert_eq!(run("run demo").succeeds_quietly().stdout, "named\n");
    run("list").prints("demo.wasm)");
}

fn the_current_folder_is_never_searched() {
    let home = home_with(Report::default());
    let mut command = probe_host("run demo");
    command.current_dir(home.path(USER_FOLDER)).env("PROBE_HOST_PLUGIN_PATH", ":");
    command.outcome().exits(2).says("no report named \"demo\"");
}

fn one_bad_file_is_a_warning() {
    let home = home_with(Report::default());
    home.bytes(&format!("{USER_FOLDER}/a_bad_one.wasm"), "junk");
    for (arguments, output) in [("list", "A demonstration"), ("run demo", "hello")] {
        probe_host(arguments)
            .env("HOME", home.root())
            .outcome()
            .exits(0)
            .says("a_bad_one.wasm: it is not")
            .prints(output);
    }
}

fn run_demo_and_list_cache(home: &Tree) -> Vec<PathBuf> {
    assert_eq!(
        probe_host("run demo").env("HOME", home.root()).outcome().exits(0).stdout,
        "hello\n"
    );
    fs::read_dir(home.path(".cache/probe-host"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

fn a_second_run_compiles_nothing() {
    let home = home_with(Report::default());
    // Compiling again would put a new file in the entry's place.
    let entry_inode = || run_demo_and_list_cache(&home)[0].metadata().unwrap().ino();
    assert_eq!(entry_inode(), entry_inode());
    assert_eq!(home.path(".cache/probe-host").metadata().unwrap().mode() & 0o777, 0o700);
}

fn a_damaged_cache_entry_is_not_run() {
    let home = home_with(Report::default());
    let entry = run_demo_and_list_cache(&home).remove(0);
    let mut code = fs::read(&entry).unwrap();
    let greeting = code.windows(5).position(|bytes| bytes == b"hello").unwrap();
    code[greeting] = b'j';
    fs::write(&entry, code).unwrap();
    assert_eq!(run_demo_and_list_cache(&home), [entry]);
}

fn a_cache_that_others_can_write_is_not_used() {
    for open_folder in [".cache/probe-host", ".cache"] {
        let home = home_with(Report::default());
        home.folder(".cache/probe-host");
        fs::set_permissions(home.path(open_folder), fs::Permissions::from_mode(0o777)).unwrap();
        assert_eq!(run_demo_and_list_cache(&home), [] as [PathBuf; 0]);
    }
}

fn the_embedded_plugins_are_fresh() {
    let sources = fingerprint::Sources::of(rig::root()).unwrap();
    assert!(sources.are_built().unwrap(), "run `cargo xtask plugins`");
}

fn the_builtins_rebuild_to_the_same_bytes_and_run_as_ordinary_plugins() {
    let missing =
        Missing { what: "the plugins that `cargo xtask test` builds".into(), is_excused: false };
    let folder =
        need(Some(rig::fresh_plugins_dir()).filter(|folder| folder.exists()).ok_or(missing));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), BUILTINS.len());
    for Builtin { name, wasm, .. } in BUILTINS {
        let rebuilt = fs::read(folder.join(name).with_extension("wasm")).unwrap();
        assert!(rebuilt == *wasm, "{name} differs; run `cargo xtask plugins`");
    }
    let tree = nics::two_pensando_cards();
    let dropped =
        report_on(&tree, &format!("nic-report --format json --plugin-dir {}", folder.display()));
    assert_eq!(
        dropped.succeeds_quietly().stdout,
        report_on(&tree, "nic-report --format json").stdout
    );
}
