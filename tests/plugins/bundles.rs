//! Packing, trusting and installing bundles, and every reason to refuse one.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio, thread, time::Duration};

use probe_host::bundles::Bundle;
use tar::{Builder, EntryType, Header};

use crate::support::{
    Run, read,
    site::Site,
    tool,
    wasm::{Report, TEXT},
};

crate::cases![
    packing_is_reproducible_and_ssh_keygen_accepts_the_signature,
    a_draft_with_a_mistake_is_not_packed,
    the_signed_vendor_overrides_the_manifests,
    an_installed_plugin_is_compiled_already,
    an_untrusted_key_and_another_vendors_are_refused,
    trust_is_listed_and_withdrawing_it_stops_a_bundle,
    a_system_bundle_needs_the_systems_trust_and_is_for_all_to_read,
    no_byte_can_be_changed,
    unlisted_duplicate_linked_and_climbing_files_are_refused,
    an_archive_past_the_limit_is_refused_unread,
    an_unsigned_bundle_needs_its_flag,
    more_permissions_and_a_downgrade_need_their_flags,
    shadowing_needs_its_flag,
    one_vendor_cannot_replace_anothers_bundle,
    a_change_after_installation_is_noticed_before_it_runs,
    a_killed_installation_leaves_the_old_version_or_the_new,
    two_installations_at_once_leave_the_higher_version,
];

const SIGNED: &str = "--key acme";
const INSTALLED: &str = "home/.local/share/probe-host/bundles/tools.bundle";

/// With acme's key trusted, and `1.bundle` packed.
fn site() -> Site {
    let site = Site::default();
    site.key("acme");
    site.run("bundle trust acme acme.pub").succeeds_quietly();
    site.pack("1", Report::default(), SIGNED);
    site
}

fn saying(string: &str) -> Report<'_> {
    Report { string, ..Report::default() }
}

#[track_caller]
fn assert_refused(site: &Site, arguments: &str, reason: &str) {
    let before = site.written();
    site.run(&format!("bundle install {arguments}")).exits(1).says(reason);
    assert_eq!(site.written(), before);
}

fn packing_is_reproducible_and_ssh_keygen_accepts_the_signature() {
    let site = site();
    let first = fs::read(site.tree.path("1.bundle")).unwrap();
    site.tree
        .bytes("draft/bundle.toml", "\u{feff}vendor='acme'\r\n\r\nname='tools'\r\nversion='1'");
    fs::rename(site.tree.path("draft/any.wasm"), site.tree.path("draft/other.WASM")).unwrap();
    site.run("bundle pack draft --key acme --output again").succeeds_quietly();
    assert!(fs::read(site.tree.path("again")).unwrap() == first);

    tool("tar", "-xf 1.bundle").current_dir(site.tree.root()).outcome().succeeds_quietly();
    site.tree.bytes("signers", format!("acme {}", read(site.tree.path("acme.pub"))));
    tool("ssh-keygen", "-Y verify -f signers -I acme -n probe-host-bundle -s bundle.toml.sig")
        .current_dir(site.tree.root())
        .stdin(fs::File::open(site.tree.path("bundle.toml")).unwrap())
        .outcome()
        .exits(0)
        .prints("Good \"probe-host-bundle\" signature");
    let digest = tool("sha256sum", "demo.wasm").current_dir(site.tree.root()).outcome().stdout;
    assert!(read(site.tree.path("bundle.toml")).contains(&format!("demo = \"{}\"", &digest[..64])));
}

fn a_draft_with_a_mistake_is_not_packed() {
    let site = site();
    let pack = |key: &str| site.run(&format!("bundle pack draft --key {key} --output x")).exits(1);
    pack("acme.pub").says("it is a public key, and SSH_AUTH_SOCK names no ssh-agent");
    pack("draft/bundle.toml").says("not an OpenSSH Ed25519 private key");
    site.run("bundle trust acme acme").exits(1).says("it is a private key");
    site.run("bundle trust ../acme acme.pub").exits(2).says("a vendor's name is");
    site.tree.bytes("draft/twin.wasm", Report::default().build());
    pack("acme").says("two plugins named demo");
    site.tree.bytes("draft/twin.wasm", "junk");
    pack("acme").says("twin.wasm: it is not a WebAssembly component");
    site.tree.bytes("draft/bundle.toml", "name = 'a'\nversion = 'new'\nvendor = 'v'");
    pack("acme").says("line 2: \"new\" is not a version");
    site.tree.bytes("draft/bundle.toml", "name = 'a'\nversion = '1'\nvender = 'v'");
    pack("acme").says("line 3: unknown field `vender`");
    assert!(!site.tree.path("x").exists());
}

fn the_signed_vendor_overrides_the_manifests() {
    let site = site();
    site.run("bundle install 1.bundle").succeeds_quietly().prints("tools 1 from acme, signed");
    let listed = site.run("list --format json").json();
    let demo = listed["data"]["plugins"].as_array().unwrap().iter().find(|it| it["name"] == "demo");
    assert_eq!(
        (&demo.unwrap()["vendor"], &demo.unwrap()["signed"]),
        (&"acme".into(), &true.into())
    );
}

fn an_installed_plugin_is_compiled_already() {
    // In another user's namespace, `/` has an unknown owner, so no cache is trusted.
    crate::support::need_root();
    for scope in ["", "--system"] {
        let site = site();
        site.run(&format!("bundle trust acme acme.pub {scope}")).exits(0);
        site.run(&format!("bundle install 1.bundle {scope}")).exits(0);
        let installed = site.written();
        assert_eq!(site.run("run demo").succeeds_quietly().stdout, "hello\n");
        assert_eq!(site.written(), installed);

        site.run(&format!("bundle remove tools {scope}")).succeeds_quietly();
        // The archive and its compiled plugin.
        assert_eq!(site.written().len(), installed.len() - 2);
        site.run("run demo").exits(2);
        site.run(&format!("bundle remove tools {scope}")).exits(1).says("no bundle named tools");
    }
}

fn an_untrusted_key_and_another_vendors_are_refused() {
    let site = site();
    site.key("rival");
    site.pack("2", Report::default(), "--key rival");
    assert_refused(&site, "2.bundle --allow-unsigned", "is not trusted");
    site.run("bundle trust Rival rival.pub").exits(0);
    assert_refused(&site, "2.bundle", "is trusted for rival, not for acme");
    site.run("bundle verify 2.bundle").exits(1).says("not for acme");
    site.run("bundle verify 1.bundle").succeeds_quietly().prints("verified tools 1");
}

fn trust_is_listed_and_withdrawing_it_stops_a_bundle() {
    let site = site();
    let shown = tool("ssh-keygen", "-lf acme.pub").current_dir(site.tree.root()).outcome().stdout;
    site.run("bundle trust --list").succeeds_quietly().prints(shown.split(' ').nth(1).unwrap());
    site.run("bundle install 1.bundle").exits(0);
    site.run("bundle trust --remove ACME").succeeds_quietly();
    assert_eq!(
        site.run("bundle trust --format json").json()["data"]["keys"],
        serde_json::json!([])
    );
    assert_eq!(site.run("run demo").exits(1).says("is not trusted").stdout, "");
    site.run("bundle trust --remove acme").exits(1).says("has not trusted that key");

    let saved_on_windows = format!("\u{feff}{}\r\n\r\n", read(site.tree.path("acme.pub")).trim());
    site.tree.bytes("acme.pub", saved_on_windows);
    site.run("bundle trust acme acme.pub").exits(0);
    site.run("run demo").succeeds_quietly();
}

fn a_system_bundle_needs_the_systems_trust_and_is_for_all_to_read() {
    let site = site();
    assert_refused(&site, "1.bundle --system", "bundle trust --system");
    let before = site.written();
    site.run("bundle trust acme acme.pub --system").exits(0);
    site.run("bundle install 1.bundle --system").exits(0);
    site.run("bundle list").succeeds_quietly().prints("system");
    for (path, _) in site.written().iter().filter(|entry| !before.contains(entry)) {
        assert!(!path.starts_with(site.tree.path("home")), "{path:?}");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o046, 0o044, "{path:?}");
    }
}

fn no_byte_can_be_changed() {
    let site = site();
    let whole = fs::read(site.tree.path("1.bundle")).unwrap();
    let parse = |bytes: &[u8]| {
        Bundle::parse(probe_host::plugins::Blob::holding(bytes.to_vec()), "x".as_ref())
    };
    assert!(parse(&whole).is_ok());
    let mut random = fastrand::Rng::with_seed(5);
    for index in (0..whole.len()).filter(|_| fastrand::Rng::u8(&mut random, ..8) == 0) {
        let mut changed = whole.clone();
        changed[index] ^= 1 << (index % 8);
        assert!(parse(&changed).is_err(), "byte {index}");
        assert!(parse(&whole[..index]).is_err(), "the first {index} bytes");
    }

    let place = |text: &[u8]| whole.windows(text.len()).position(|it| it == text).unwrap();
    for (index, reason) in [
        (place(b"hello"), "demo.wasm has been changed"),
        (place(b"tools"), "signature does not match"),
        (whole.len() - 1, "changed since it was packed"),
    ] {
        let mut changed = whole.clone();
        changed[index] += 1;
        site.tree.bytes("changed", changed);
        assert_refused(&site, "changed --allow-unsigned", reason);
    }
}

fn unlisted_duplicate_linked_and_climbing_files_are_refused() {
    let site = site();
    let whole = fs::read(site.tree.path("1.bundle")).unwrap();
    let outside = site.tree.path("home/planted").display().to_string();
    for (name, kind, reason) in [
        ("extra.wasm", EntryType::Regular, "does not list"),
        ("demo.cwasm", EntryType::Regular, "does not list"),
        ("demo.wasm", EntryType::Regular, "twice"),
        ("link.wasm", EntryType::Symlink, "is a link"),
        ("link.wasm", EntryType::Link, "is a link"),
        ("../planted", EntryType::Regular, "points outside"),
        (&outside, EntryType::Regular, "points outside"),
        ("pipe", EntryType::Fifo, "not a regular file"),
    ] {
        let mut header = Header::new_ustar();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(0);
        header.set_cksum();
        // Without the two empty blocks that end an archive.
        let mut archive = Builder::new(whole[..whole.len() - 1024].to_vec());
        archive.append(&header, &[][..]).unwrap();
        site.tree.bytes("bad", archive.into_inner().unwrap());
        assert_refused(&site, "bad", reason);
    }
    assert_refused(&site, "acme.pub", "not a bundle");
}

fn an_archive_past_the_limit_is_refused_unread() {
    let site = site();
    fs::File::create(site.tree.path("huge")).unwrap().set_len(1 << 36).unwrap();
    assert_refused(&site, "huge", "larger than the limit of 256 MiB");
}

fn an_unsigned_bundle_needs_its_flag() {
    let site = site();
    site.pack("2", Report::default(), "--unsigned");
    site.run("bundle verify 2.bundle").exits(1).says("it is not signed");
    assert_refused(&site, "2.bundle", "--allow-unsigned");
    site.run("bundle install 2.bundle --allow-unsigned").exits(0).prints("unsigned");
    site.run("run demo").succeeds_quietly();
}

fn more_permissions_and_a_downgrade_need_their_flags() {
    let site = site();
    let ask =
        r#"(import "probe-host:api/hsa@1.0.0" "objects" (func (param i32 i32 i32 i32 i32 i32)))"#;
    site.pack("2", Report { imports: &[ask, TEXT], ..saying("two") }, SIGNED);
    site.run("bundle install 1.bundle").exits(0).prints("nothing");
    assert_refused(&site, "2.bundle", "demo asks for more permissions: hsa (--allow-permissions");
    site.run("bundle install 2.bundle --allow-permissions").exits(0).prints("demo    report  hsa");
    assert_eq!(site.run("run demo").stdout, "two");
    assert_refused(&site, "1.bundle", "a downgrade from 2 to 1 (--allow-downgrade");
    let installed = site.run("list --format json").json()["data"]["plugins"].take();
    let demo = installed.as_array().unwrap().iter().find(|it| it["name"] == "demo").unwrap();
    let file = demo["origin"].as_str().unwrap();
    let cut = std::fs::File::options().write(true).open(file).unwrap();
    cut.set_len(2048).unwrap();
    site.run("bundle install 1.bundle").exits(1).says("damaged").says("a downgrade from 2 to 1");
    site.run("bundle install 1.bundle --allow-downgrade").exits(0);
    assert_eq!(site.run("run demo").stdout, "hello\n");
}

fn shadowing_needs_its_flag() {
    let site = site();
    site.drop_in(saying("dropped"));
    assert_refused(&site, "1.bundle", "already a report named demo");
    site.run("bundle install 1.bundle --allow-shadow").exits(0);
    assert_eq!(site.run("run demo").stdout, "hello\n");

    site.pack("2", Report { name: "nic-report", ..Report::default() }, SIGNED);
    assert_refused(&site, "2.bundle", "from built-in");
    site.run("bundle install 2.bundle --allow-shadow").exits(0);
    site.run("run nic-report --help").prints("--stats");

    // Release 1.0 has no such built-in, and installed this bundle.
    site.pack("3", Report { name: "cables", ..Report::default() }, SIGNED);
    site.run("bundle install 3.bundle").exits(0);
    assert_eq!(site.run("run cables").stdout, "hello\n");
}

fn one_vendor_cannot_replace_anothers_bundle() {
    let site = site();
    site.run("bundle install 1.bundle").exits(0);
    site.key("rival");
    site.run("bundle trust rival rival.pub").exits(0);
    site.tree.bytes("draft/bundle.toml", "name = 'tools'\nversion = '9'\nvendor = 'rival'");
    site.run("bundle pack draft --key rival --output 9.bundle").exits(0);
    assert_refused(&site, "9.bundle --allow-shadow", "acme's bundle of that name is installed");
}

fn a_change_after_installation_is_noticed_before_it_runs() {
    let site = site();
    site.run("bundle install 1.bundle").exits(0);
    let mut archive = fs::read(site.tree.path(INSTALLED)).unwrap();
    let greeting = archive.windows(5).position(|bytes| bytes == b"hello").unwrap();
    archive[greeting] = b'j';
    site.tree.bytes(INSTALLED, archive);
    assert_eq!(site.run("run demo").exits(1).says("demo.wasm has been changed").stdout, "");
    site.run("bundle list").exits(1).says("demo.wasm has been changed");
    site.run("bundle install 1.bundle").exits(0).says("the installed bundle is damaged");
    site.run("run demo").succeeds_quietly();
}

fn a_killed_installation_leaves_the_old_version_or_the_new() {
    let site = site();
    site.pack("2", saying("two"), SIGNED);
    // Ever later, until the kill comes too late.
    for delay in (0..).map(|step| Duration::from_millis(2).mul_f64(1.2f64.powi(step))) {
        site.run("bundle install 1.bundle --allow-downgrade").succeeds_quietly();
        let mut install =
            site.command("bundle install 2.bundle").stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(delay);
        install.kill().unwrap();
        let has_finished = install.wait().unwrap().success();
        let said = site.run("run demo").succeeds_quietly().stdout;
        assert!(said == "two" || (said == "hello\n" && !has_finished), "{said}");
        if has_finished {
            break;
        }
    }
}

fn two_installations_at_once_leave_the_higher_version() {
    let site = site();
    site.pack("2", saying("two"), SIGNED);
    for _ in 0..5 {
        thread::scope(|both| {
            both.spawn(|| site.run("bundle install 1.bundle"));
            both.spawn(|| site.run("bundle install 2.bundle").exits(0));
        });
        assert_eq!(site.run("run demo").succeeds_quietly().stdout, "two");
        site.run("bundle remove tools").exits(0);
    }
}
