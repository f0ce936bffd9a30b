//! `probe-host plugin`, and the authors' guide followed word for word.

use std::{os::unix::fs::symlink, process::Command};

use rig::Tree;

use crate::support::{
    Outcome, Run,
    guide::{self, Reader},
    probe_host, read, slurm,
    wasm::{self, Report},
};

crate::cases![
    the_guide_works_word_for_word_and_a_panic_shows_its_message,
    the_guide_leads_from_nothing_to_a_drained_node,
    a_new_formatter_works_and_survives_an_update_of_its_sdk,
    a_mistake_stops_a_build_and_only_warns_in_a_built_plugin,
    a_new_project_overwrites_nothing_and_needs_a_usable_name,
    a_missing_wasm_target_is_named_with_the_cure,
    another_languages_component_gets_its_manifest,
    inspect_shows_permissions_without_running_anything,
    inspect_says_why_this_host_cannot_run_a_plugin,
];

fn the_guide_works_word_for_word_and_a_panic_shows_its_message() {
    let reader = Reader::with_toolchains();
    let (home, shell) = (&reader.home, |script: &str| reader.types(script));
    let follow = |heading| shell(&guide::steps("plugins.md", heading)).exits(0);
    let shows_loopback = |outcome: Outcome| {
        let mtu = read("/sys/class/net/lo/mtu");
        outcome.stdout.lines().any(|line| line.starts_with("lo ") && line.ends_with(mtu.trim()))
    };

    let written = follow("A report in Rust").prints("test an_unknown_mtu_is_not_a_number ... ok");
    assert!(shows_loopback(written.prints("reads:     system\n")));
    let built = std::fs::read(home.path("mtus.wasm")).unwrap();
    let (built, real_home) = (String::from_utf8_lossy(&built), std::env::home_dir().unwrap());
    assert!(built.contains("crates/"), "it has no path of a dependency's to hide");
    for folder in [home.root(), rig::root(), &real_home.join(".cargo"), "registry/src".as_ref()] {
        assert!(!built.contains(folder.to_str().unwrap()), "{folder:?}");
    }
    follow("Shipping it");
    assert!(shows_loopback(follow("Accepting it").prints("mtus    report  system")));
    shell(&guide::steps("security.md", "The format")).exits(0).prints("Good");
    follow("Upgrading and removing it").prints("tools  1.1.0");
    shell("probe-host run mtus").exits(2);

    let source = read(home.path("mtus/src/lib.rs"));
    home.bytes("mtus/src/lib.rs", source.replace("    Ok(())", "    panic!(\"too few ports\")"));
    let rebuilt = shell(
        "probe-host plugin build mtus --output mtus.wasm; probe-host run mtus --plugin-dir .",
    );
    assert_eq!(rebuilt.exits(1).says("mtus: too few ports").says("src/lib.rs:").stdout, "");
}

fn the_guide_leads_from_nothing_to_a_drained_node() {
    let reader = Reader::with_toolchains();
    let (home, steps) = (&reader.home, |heading| guide::steps("write-a-check.md", heading));
    reader.types(&steps("Making the bundle")).exits(0).prints("test result: ok. 2 passed");

    let [program] = slurm::shipped(home, "", "", ["health-check"]);
    let settings = format!("HealthCheckProgram={program}\nHealthCheckInterval=2");
    let script = format!(
        r#"export HOME=$PWD
        mkdir etc; cp -a /etc/passwd /etc/group /etc/hosts /etc/nsswitch.conf /etc/alternatives /etc/ld.so.cache etc
        mount --bind etc /etc; mount -t tmpfs -o mode=755 none /usr/local/share; mount -t tmpfs -o mode=755 none /var/cache
        {}
        ({}) || echo "status $?"
        cp -r node n1; echo 2.10.0 > n1/sys/class/accel/accel0/fw_version; cp -r n1 n3; cp -r node n2
        await '[ -n "$(sinfo -h -R)" ]'; sinfo -h -N -o '%N %t %E'
        probe-host run health --sysroot n1 --only expect --profile acme:eight-cards --brief || true"#,
        steps("Installing it"),
        steps("Trying it with no card")
    );
    home.remove("bin/probe-host");
    let outcome = slurm::run(home, &settings, &script).exits(0).prints("acme can fail the node");
    let outcome = outcome
        .prints(&guide::block("write-a-check.md", "Trying it with no card", "text"))
        .prints("status 2");
    let outcome = outcome.prints(
        "n1 idle none\nn2 drain probe-host: fail acme-firmware: accel0: 2.3.7, expected >=2.4, !=2.9.1",
    );
    outcome.prints("n3 idle none\nfail expect: acme-card: 1, expected 8");
}

fn a_new_formatter_works_and_survives_an_update_of_its_sdk() {
    let reader = Reader::with_toolchains();
    let script = "probe-host plugin new my_lines --kind formatter
        echo 'not Rust' > my_lines/sdk/src/gpus.rs
        probe-host plugin update my_lines
        (cd my_lines && cargo test && cat target/sdk-*/old/src/gpus.rs)
        probe-host plugin build my_lines --output my_lines.wasm
        probe-host list --format my_lines --plugin-dir .
        probe-host plugin new my_check --kind check
        grep kind my_check/plugin.toml";
    let outcome =
        reader.types(script).exits(0).prints("not Rust").prints("data.plugins[0].kind=\"report\"");
    outcome.prints("kind = \"my-check-card\"");
    reader.types("probe-host plugin update .").exits(1).says("has no copy of the SDK");
}

fn a_mistake_stops_a_build_and_only_warns_in_a_built_plugin() {
    let scratch = Tree::default();
    let build = || in_folder(&scratch, "plugin build . --wasm demo.wasm --output out.bin");
    let flag = r#"(import "probe-host:api/options@1.0.0" "flag" (func $flag (param i32 i32) (result i32)))"#;
    let metric = r#"(import "probe-host:api/output@1.0.0" "add-metric" (func $metric (param i32 i32 i32 i32 i32 i32 i32 i64)))"#;
    let body = &format!(
        "(drop (call $flag STRING)) {}",
        format!("(call $metric STRING {} (i64.const 0))", "(i32.const 0)".repeat(5)).repeat(2)
    );
    let careless = Report {
        manifest: "prefetch.system = ['netdevs']",
        imports: &[flag, metric],
        string: "loud",
        body,
        ..Report::default()
    };
    scratch.bytes("demo.wasm", careless.build());
    build().exits(1).says("prefetches \"netdevs\"");
    let run =
        in_folder(&scratch, "run demo --plugin-dir .").exits(0).says("prefetches \"netdevs\"");
    run.says("the option loud, which its manifest does not declare").says("the metric loud twice");

    scratch.bytes("demo.wasm", Report::default().build());
    let same = "# The same, in other words.\r\nkind = 'report'\nname = 'demo'\nversion = '0.1'\nvendor = 'tests'\nsummary = 'A demonstration'";
    scratch.bytes("plugin.toml", same);
    build().succeeds_quietly();
    scratch.bytes("plugin.toml", same.replace("0.1", "0.2"));
    build().exits(1).says("plugin.toml differs from the manifest that is inside it");
}

fn in_folder(scratch: &Tree, arguments: &str) -> Outcome {
    probe_host(arguments).current_dir(scratch.root()).outcome()
}

fn a_new_project_overwrites_nothing_and_needs_a_usable_name() {
    let scratch = Tree::default();
    scratch.bytes("taken/plugin.toml", "mine");
    in_folder(&scratch, "plugin new taken").exits(1).says("is not an empty folder");
    assert_eq!(read(scratch.path("taken/plugin.toml")), "mine");
    for name in ["9lives", "a.b", "probe-host"] {
        in_folder(&scratch, &format!("plugin new {name}")).exits(2).says("is not a valid name");
        assert!(!scratch.path(name).exists());
    }
    scratch.folder("deep/My-Report");
    in_folder(&scratch, "plugin new deep/My-Report/").exits(0);
    assert!(read(scratch.path("deep/My-Report/plugin.toml")).starts_with("name = \"my-report\"\n"));
}

fn a_missing_wasm_target_is_named_with_the_cure() {
    let scratch = Tree::default();
    in_folder(&scratch, "plugin new demo").exits(0);
    // As `rustc`, this names a folder that is not there.
    symlink("/bin/echo", scratch.folder("bin").join("rustc")).unwrap();
    let mut build = probe_host("plugin build demo --output demo.wasm");
    build.current_dir(scratch.root()).env("PATH", scratch.path("bin"));
    build.outcome().exits(1).says("rustup target add wasm32-unknown-unknown");
    build.env("PATH", "/proc/missing").outcome().exits(1).says("cannot run rustc; install Rust");
}

fn another_languages_component_gets_its_manifest() {
    let scratch = Tree::default();
    let mut bare = Report::default().build();
    let section_name = bare.windows(19).position(|bytes| bytes == b"probe-host.manifest").unwrap();
    bare[section_name] = b'_';
    scratch.bytes("bare.bin", bare);
    let build = || in_folder(&scratch, "plugin build . --wasm bare.bin --output attached.wasm");

    let manifest =
        "name = 'attached'\nversion = '1'\nvendor = 'v'\nsummary = 's'\nkind = 'report'\n";
    scratch.bytes("plugin.toml", manifest.replace("vendor", "vender"));
    build().exits(1).says("line 3: unknown field `vender`");
    assert!(!scratch.path("attached.wasm").exists());
    scratch.bytes("plugin.toml", manifest);
    build().succeeds_quietly();
    assert_eq!(
        in_folder(&scratch, "run attached --plugin-dir .").succeeds_quietly().stdout,
        "hello\n"
    );
}

fn inspect_shows_permissions_without_running_anything() {
    let scratch = Tree::default();
    let ask =
        r#"(import "probe-host:api/hsa@1.0.0" "objects" (func (param i32 i32 i32 i32 i32 i32)))"#;
    let functions = "(func $trap unreachable) (start $trap)";
    let manifest = "options = [{ name = 'notes', type = 'file', help = '' }]";
    scratch.bytes(
        "a.wasm",
        Report { imports: &[ask], body: "", functions, manifest, ..Report::default() }.build(),
    );

    let shown = in_folder(&scratch, "plugin inspect a.wasm").succeeds_quietly();
    let values = ["name", "interface", "reads", "options", "runs here"]
        .map(|label| shown.values_of(label)[0]);
    assert_eq!(values, ["demo", "1.0.0", "hsa", "notes (file)", "yes"]);
    let digest = Command::new("sha256sum").arg(scratch.path("a.wasm")).outcome().stdout;
    assert_eq!(
        in_folder(&scratch, "plugin inspect a.wasm --format json").json()["data"]["sha256"],
        digest[..64]
    );
}

fn inspect_says_why_this_host_cannot_run_a_plugin() {
    let scratch = Tree::default();
    scratch.bytes(
        "a.wasm",
        wasm::hollow("report", r#"(import "probe-host:api/system@2.0.0" (instance))"#),
    );
    let shown = in_folder(&scratch, "plugin inspect a.wasm")
        .exits(1)
        .prints("no: it imports probe-host:api/system@2.0.0");
    assert_eq!(shown.values_of("interface"), ["2.0.0"]);
}
