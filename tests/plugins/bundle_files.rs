//! A bundle's data and profiles, signing through ssh-agent, and installing from a pipe.

use std::{fs, os::unix::fs::symlink, process::Stdio};

use rig::server;

use crate::support::{
    Run, at_the_limit, eventually, read,
    site::Site,
    tool,
    wasm::{Report, TEXT, checks},
    within_2_gb,
};

crate::cases![
    only_its_own_plugins_read_a_bundles_data,
    data_is_signed_and_makes_it_format_2,
    nothing_is_dropped_in_silence_and_no_key_is_packed,
    a_bundles_profile_counts_only_where_it_is_named,
    a_bundle_that_is_gone_costs_only_its_own_checks,
    ssh_agent_signs_as_the_key_file_would,
    a_bundle_is_installed_from_a_pipe,
    its_size_and_its_files_are_bounded,
];

/// It prints the data file that its string names, or traps.
fn reader(string: &str) -> Report<'_> {
    const FILE: &str =
        r#"(import "probe-host:api/bundle@1.0.0" "file" (func $file (param i32 i32 i32)))"#;
    let body = "(call $file STRING (i32.const 64))
        (if (i32.eqz (i32.load8_u (i32.const 64))) (then unreachable))
        (call $text (i32.load (i32.const 68)) (i32.load (i32.const 72)))";
    Report { imports: &[FILE, TEXT], string, body, ..Report::default() }
}

/// With acme's key trusted, and data and a profile in the draft.
fn site() -> Site {
    let site = Site::default();
    site.key("acme");
    site.run("bundle trust acme acme.pub").succeeds_quietly();
    site.tree.bytes("draft/data/tables/firmware.txt", "supported: 2.4");
    site.tree.bytes("draft/profiles/eight.toml", "gpus = 8");
    site
}

fn only_its_own_plugins_read_a_bundles_data() {
    let site = site();
    site.pack("1", reader("tables/firmware.txt"), "--key acme");
    site.run("bundle install 1.bundle").exits(0).prints("data/tables/firmware.txt");
    assert_eq!(site.run("run demo").succeeds_quietly().stdout, "supported: 2.4");
    site.run("run demo --plugin-dir draft").exits(0).prints("supported: 2.4");
    site.tree.remove("draft/bundle.toml");
    site.run("run demo --plugin-dir draft").exits(1).says("trapped");
    for name in ["../bundle.toml", "../profiles/eight.toml", "/etc/passwd"] {
        site.pack("2", reader(name), "--key acme");
        site.run("bundle install 2.bundle --allow-replace").exits(0);
        site.run("run demo").exits(1).says("trapped");
    }
}

fn data_is_signed_and_makes_it_format_2() {
    let site = site();
    let packed = |version| fs::read(site.pack(version, Report::default(), "--key acme")).unwrap();
    let place =
        |bytes: &[u8], text: &str| bytes.windows(text.len()).position(|it| it == text.as_bytes());
    let mut bytes = packed("1");
    assert!(place(&bytes, "format = 2\n").is_some());
    let start = place(&bytes, "supported").unwrap();
    bytes[start] = b'S';
    site.tree.bytes("changed", bytes);
    site.run("bundle install changed").exits(1).says("data/tables/firmware.txt has been changed");

    site.tree.remove("draft/data");
    site.tree.remove("draft/profiles");
    let plain = packed("2");
    assert!(place(&plain, "format = 1\n").is_some() && place(&plain, "[files]").is_none());
}

fn nothing_is_dropped_in_silence_and_no_key_is_packed() {
    let site = site();
    site.pack("1", Report::default(), "--key acme");
    let pack = || site.run("bundle pack draft --key acme --output 2.bundle");
    site.tree.bytes("draft/firmware.txt", "");
    site.tree.bytes("draft/Docs/a.md", "");
    pack().exits(0).says("leaving out draft/firmware.txt").says("leaving out draft/Docs");
    let key = read(site.tree.path("acme"));
    for (file, contents, cause) in [
        ("data/key", &*key, "it holds a private key"),
        ("data/a\"b", "", "ASCII letters"),
        ("profiles/notes.txt", "", "ends in .toml"),
        ("profiles/bad.toml", "\ngpus =", "line 2"),
    ] {
        site.tree.bytes(&format!("draft/{file}"), contents);
        pack().exits(1).says(cause);
        site.tree.remove(&format!("draft/{file}"));
    }
    symlink("../../acme.pub", site.tree.path("draft/data/link")).unwrap();
    pack().exits(1).says("it is a symbolic link");
}

fn a_bundles_profile_counts_only_where_it_is_named() {
    let (site, tree) = (site(), server::with_rails(2));
    let health = |flags: &str| {
        site.run(&format!(
            "run health --only device-count {flags} --sysroot {}",
            tree.root().display()
        ))
    };
    health("--profile tools:eight").exits(3).says("no bundle named tools is installed");
    site.pack("1", Report::default(), "--key acme");
    site.run("bundle install 1.bundle").exits(0);
    health("").exits(0);
    health("--profile tools:eight").exits(2);
    health("--profile tools:nine").exits(3).says("try one of eight");
    site.user_config("defaults.profiles = ['tools:eight']");
    health("").exits(2);
    site.run("bundle trust --remove acme").exits(0);
    health("").exits(3).says("is not trusted");
}

fn a_bundle_that_is_gone_costs_only_its_own_checks() {
    for removal in ["bundle remove tools", "bundle trust --remove acme"] {
        let (site, tree) = (site(), server::with_rails(2));
        let run = |report: &str| site.run(&format!("{report} --sysroot {}", tree.root().display()));
        site.pack("1", Report { manifest: &checks(&["own"]), ..Report::default() }, "--key acme");
        site.run("bundle install 1.bundle").exits(0);
        let own = site.tree.bytes("site.toml", "severity.own = 'warn'");
        site.user_config(&format!("defaults.profiles = ['tools:eight', '{}']", own.display()));
        run("health").exits(2);

        site.run(removal).exits(0);
        run("health --skip own --all")
            .exits(3)
            .prints("cannot use tools:eight")
            .prints("ok       pcie-link");
        run("topology").exits(0).prints("GPU1").says("cannot use tools:eight");
        tree.pci_value(&server::rail(0).gpu, "current_link_width", 8);
        run("health").exits(2).prints("FAIL     pcie-link");
    }
}

fn ssh_agent_signs_as_the_key_file_would() {
    let site = site();
    let by_file = fs::read(site.pack("1", Report::default(), "--key acme")).unwrap();
    let socket = site.tree.path("agent");
    let pack = || site.command("bundle pack draft --key acme.pub --output 2.bundle");
    pack().outcome().exits(1).says("SSH_AUTH_SOCK");

    let mut agent = tool("ssh-agent", "-D -a").arg(&socket).stdout(Stdio::null()).spawn().unwrap();
    eventually("the agent listens", || {
        tool("ssh-add", "-l").env("SSH_AUTH_SOCK", &socket).outcome().status.filter(|&it| it == 1)
    });
    let without_the_key = pack().env("SSH_AUTH_SOCK", &socket).outcome();
    tool("ssh-add", "").arg(site.tree.path("acme")).env("SSH_AUTH_SOCK", &socket).outcome();
    site.tree.remove("acme");
    let with_the_key = pack().env("SSH_AUTH_SOCK", &socket).outcome();
    agent.kill().and_then(|()| agent.wait()).unwrap();

    without_the_key.exits(1).says("ssh-add -l");
    with_the_key.succeeds_quietly();
    assert_eq!(fs::read(site.tree.path("2.bundle")).unwrap(), by_file);
}

fn a_bundle_is_installed_from_a_pipe() {
    let site = site();
    let file = site.pack("1", Report::default(), "--key acme");
    let mut cat = tool("cat", "").arg(file).stdout(Stdio::piped()).spawn().unwrap();
    site.command("bundle install -").stdin(cat.stdout.take().unwrap()).outcome().exits(0);
    cat.wait().unwrap();
    site.run("run demo").succeeds_quietly().prints("hello");
}

fn its_size_and_its_files_are_bounded() {
    let site = site();
    site.pack("1", Report::default(), "--unsigned");
    let pack_and_install = || {
        let packed = within_2_gb(&site.tree, "bundle pack draft --unsigned --output 2.bundle");
        if packed.status != Some(0) {
            return packed;
        }
        site.run("bundle install 2.bundle --allow-unsigned --allow-replace")
    };
    at_the_limit(255, "256 MiB", |mebibytes| {
        fs::File::create(site.tree.path("draft/data/large"))
            .unwrap()
            .set_len((mebibytes as u64) << 20)
            .unwrap();
        pack_and_install()
    });
    site.tree.remove("draft/data/large");
    // The listing, its signature, the plugin and two files are there already.
    at_the_limit(1000, "1000 files", |count| {
        (5..count).for_each(|it| _ = site.tree.bytes(&format!("draft/data/{it}"), ""));
        pack_and_install()
    });
}
