//! The config files, and the files that root refuses.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, chown, symlink},
    path::Path,
};

use crate::support::{Run, capture, need_root, site::Site, tool, wasm::Report};

crate::cases![
    defaults_yield_to_the_user_and_to_flags,
    a_mistake_in_a_config_is_named_with_its_line,
    signed_only_admits_builtins_and_what_the_system_trusts,
    a_denied_source_is_never_started,
    a_denial_holds_for_every_command,
    list_names_a_denial_that_denies_nothing,
    a_pinned_library_cannot_be_replaced,
    limits_can_be_lowered_but_not_raised,
    root_refuses_a_plugin_that_another_user_can_write,
    root_refuses_a_config_key_bundle_or_cache_that_another_user_can_write,
    root_refuses_a_library_before_any_of_it_runs,
    only_the_systems_config_can_allow_a_folder,
];

const SYSTEM: &str = "in /etc/probe-host/config.toml";
const OTHER_USER: u32 = 4321;

fn defaults_yield_to_the_user_and_to_flags() {
    let site = Site::default();
    site.system_config("[defaults]\nformat = 'json'\nexclude = ['no-such-nic']");
    site.run("run nic-report").says("no-such-nic matches no").prints("\"report\": \"nic-report\"");
    site.user_config("\u{feff}\r\n[defaults]\r\nformat = 'YAML'\r\n");
    site.run("list").succeeds_quietly().prints("report: ");
    site.run("list --format text").succeeds_quietly().prints("NAME ");
}

fn a_mistake_in_a_config_is_named_with_its_line() {
    let site = Site::default();
    for (text, cause) in [
        ("[policy]\nsigned_only = true", "line 2: unknown field `signed_only`"),
        ("[polcy]", "line 1: unknown field `polcy`"),
        ("[policy.deny]\n\ndemo = ['hsa', 'rocm']", "line 3: the sources are system,"),
        ("[policy.libraries]\nhsa = 'lib.so'", "line 2: expected a path that starts with /"),
        ("[policy.libraries]\nsystem = '/lib.so'", "line 2: the sources with a library are"),
        ("[policy.limits]\nseconds = -1", "line 2: expected seconds"),
    ] {
        site.system_config(text);
        assert_eq!(site.run("list").exits(1).says("config.toml").says(cause).stdout, "");
    }
}

fn signed_only_admits_builtins_and_what_the_system_trusts() {
    let site = Site::default();
    site.system_config("policy.signed-only = true");
    site.user_config("policy.signed-only = false");
    let rule = &format!("policy.signed-only {SYSTEM}");
    let dropped = site.drop_in(Report::default());
    site.run("run demo").exits(1).says(rule);
    site.run(&format!("run demo --plugin-dir {}", dropped.parent().unwrap().display()))
        .exits(1)
        .says(rule);
    site.run("run nic-report --format json").exits(0);
    fs::remove_file(dropped).unwrap();

    site.pack("1", Report::default(), "--unsigned");
    site.run("bundle install 1.bundle --allow-unsigned").exits(1).says(rule);
    site.key("acme");
    let signed = site.pack("2", Report::default(), "--key acme");
    site.run("bundle trust acme acme.pub").exits(0);
    site.run("bundle install 2.bundle").exits(1).says(rule);
    site.tree.bytes("home/.local/share/probe-host/bundles/tools.bundle", fs::read(signed).unwrap());
    site.run("run demo").exits(1).says(rule);
    site.run("bundle trust acme acme.pub --system").exits(0);
    site.run("run demo").succeeds_quietly();
}

fn a_denied_source_is_never_started() {
    let site = Site::default();
    site.system_config("[policy.deny]\nnic-report = ['amdsmi']\n'*' = ['fabric']");
    site.user_config("[policy.deny]\nnic-report = []");
    let mut report = site.command("run nic-report --format json");
    report.env("PROBE_HOST_LIB_AMDSMI", rig::c_library("faulty_amdsmi", &[]));
    report.env("FAULT", "hang").env("PID_FILE", site.tree.path("mark"));
    let outcome = report.outcome().exits(0).says(&format!("policy.deny.nic-report {SYSTEM}"));
    assert_eq!(outcome.json()["sources"]["amdsmi"]["state"], "denied");
    assert!(!site.tree.path("mark").exists());
    assert_eq!(site.run("capture --output -").json()["sources"]["fabric"]["state"], "denied");
    site.run("run fabric-info").exits(1).says(&format!("policy.deny.* {SYSTEM} denies it"));
}

fn a_denial_holds_for_every_command() {
    let (site, tree) = (Site::default(), rig::server::with_rails(1));
    let snapshot = capture(&tree, "--node a");
    site.tree.bytes("a.json", &snapshot);
    site.tree.bytes(
        "b.json",
        snapshot
            .replace("\"mtu\":9000", "\"mtu\":1500")
            .replace("\"node\":\"a\"", "\"node\":\"b\""),
    );
    let commands =
        ["capture --from b.json --output -", "diff a.json b.json", "fleet a.json b.json"];
    let shows_the_mtu = |command| site.run(command).stdout.contains("1500");
    let loads_the_library = || {
        let mut sources = site.command("sources --format json");
        sources.env("PROBE_HOST_LIB_AMDSMI", rig::c_library("faulty_amdsmi", &[]));
        sources.env("FAULT", "crash-on-load").outcome().json()["sources"]["amdsmi"]["state"]
            != "denied"
    };
    assert_eq!((commands.map(shows_the_mtu), loads_the_library()), ([true; 3], true));
    site.system_config("policy.deny.'*' = ['system', 'amdsmi']");
    assert_eq!((commands.map(shows_the_mtu), loads_the_library()), ([false; 3], false));
}

fn list_names_a_denial_that_denies_nothing() {
    let site = Site::default();
    site.system_config("[policy.deny]\nnic-report = ['ur']\ncapture = ['ur']\n'*' = ['hsa']");
    site.run("list").succeeds_quietly();
    site.system_config("[policy.deny]\nnic-reprot = ['ur']");
    site.run("list").exits(0).says(&format!("policy.deny.nic-reprot {SYSTEM} has no effect"));
}

fn a_pinned_library_cannot_be_replaced() {
    let site = Site::default();
    site.system_config("policy.libraries.hsa = '/pinned/hsa.so'");
    site.user_config("policy.libraries.hsa = '/own.so'\ndefaults.libraries.hsa = '/own.so'");
    site.run("run agent-info").exits(1).says("/pinned/hsa.so: cannot open");
    let rule = &format!("policy.libraries.hsa {SYSTEM} pins /pinned/hsa.so");
    site.run("run agent-info --lib hsa=/own.so").exits(1).says(rule);
    site.command("run agent-info")
        .env("PROBE_HOST_LIB_HSA", "/own.so")
        .outcome()
        .exits(1)
        .says(rule);
}

fn limits_can_be_lowered_but_not_raised() {
    let site = Site::default();
    site.system_config("[policy.limits]\nseconds = 0.3\nmemory-mib = 16\noutput-mib = 2");
    site.user_config("[policy.limits]\nseconds = 600\nmemory-mib = 1024\noutput-mib = 1");
    let string = &"flood ".repeat(5000);
    for (body, denial) in [
        ("(loop (br 0))", format!("0.3 s, set by policy.limits.seconds {SYSTEM}")),
        (
            "(drop (memory.grow (i32.const 500)))",
            format!("16 MiB of memory, set by policy.limits.memory-mib {SYSTEM}"),
        ),
        (
            "(loop (call $text STRING) (br 0))",
            "1 MiB of output, set by policy.limits.output".into(),
        ),
    ] {
        site.drop_in(Report { body, string, ..Report::default() });
        site.run("run demo --timeout 600").exits(1).says(&denial);
    }
    site.system_config("");
    site.drop_in(Report { body: "(drop (memory.grow (i32.const 9000)))", ..Report::default() });
    site.run("run demo").exits(1).says("512 MiB of memory");
}

fn roots_site() -> Site {
    need_root();
    Site::default()
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn root_refuses_a_plugin_that_another_user_can_write() {
    type Opening = fn(&Path);
    let openings: [(Opening, &str); 6] = [
        (|file| chmod(file, 0o646), "anyone can write to"),
        (|file| chown(file, Some(OTHER_USER), None).unwrap(), "demo.wasm belongs to user"),
        (|file| chmod(file.ancestors().nth(3).unwrap(), 0o777), "anyone can write to"),
        (
            |file| {
                chown(file, None, Some(OTHER_USER)).unwrap();
                chmod(file, 0o664);
            },
            "can write to",
        ),
        (|file| drop(tool("setfacl", "-m u:4321:rw").arg(file).outcome().exits(0)), "an ACL"),
        (
            // A link of root's, to a link in an open folder, to a file of root's.
            |file| {
                let (real, open) = (file.with_extension("real"), file.with_file_name("open"));
                fs::rename(file, &real).and(fs::create_dir(&open)).unwrap();
                chmod(&open, 0o777);
                symlink(real, open.join("link")).and(symlink("open/link", file)).unwrap();
            },
            "plugins/open",
        ),
    ];
    for (open, cause) in openings {
        let site = roots_site();
        open(&site.drop_in(Report::default()));
        assert_eq!(site.run("run demo").exits(1).says("root refuses").says(cause).stdout, "");
    }

    let site = roots_site();
    chmod(site.drop_in(Report::default()).parent().unwrap(), 0o1777);
    site.run("run demo").succeeds_quietly();
}

fn root_refuses_a_config_key_bundle_or_cache_that_another_user_can_write() {
    let site = roots_site();
    site.system_config("");
    site.user_config("");
    site.key("acme");
    site.pack("1", Report::default(), "--key acme");
    site.run("bundle trust acme acme.pub").exits(0);
    site.run("bundle install 1.bundle").exits(0);
    // Root of the tests' namespace cannot enter another user's private folder.
    chmod(&site.tree.path("home/.config/probe-host/trust/acme"), 0o755);
    for (path, status) in [
        ("etc/probe-host/config.toml", 1),
        ("home/.config/probe-host/config.toml", 1),
        ("home/.config/probe-host/trust/acme", 1),
        ("home/.local/share/probe-host/bundles/tools.bundle", 1),
        // The plugin is compiled afresh.
        ("home/.cache", 0),
    ] {
        let path = &site.tree.path(path);
        chown(path, Some(OTHER_USER), None).unwrap();
        site.run("run demo").exits(status).says("root refuses").says("belongs to user");
        chown(path, Some(0), None).unwrap();
    }
    site.run("run demo").succeeds_quietly();
}

fn root_refuses_a_library_before_any_of_it_runs() {
    let site = roots_site();
    let planted = fs::read(rig::c_library("planted", &[])).unwrap();
    let library = site.tree.bytes("lib/libfabric.so.1", planted);
    let folder = library.parent().unwrap();
    for (variable, value) in [("PROBE_HOST_LIB_FABRIC", &*library), ("LD_LIBRARY_PATH", folder)] {
        let run = || site.command("run fabric-info").env(variable, value).outcome().exits(1);
        chmod(folder, 0o777);
        run().says("root refuses");
        assert!(!site.tree.path("planted-ran").exists());
        chmod(folder, 0o755);
        run();
        site.tree.remove("planted-ran");
    }
}

fn only_the_systems_config_can_allow_a_folder() {
    let site = roots_site();
    let plugin = site.drop_in(Report::default());
    chown(&plugin, Some(OTHER_USER), None).unwrap();
    let allowance = format!("policy.allowed-folders = [{:?}]", plugin.parent().unwrap());
    let own = site.user_config(&allowance);
    site.run("run demo").exits(1).says("only the system's config can allow");
    fs::remove_file(own).unwrap();
    site.system_config(&allowance);
    site.run("run demo").succeeds_quietly();
}
