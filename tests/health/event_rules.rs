//! `[[events]]` in a manifest and in a profile, and today's rules on an older snapshot.

use rig::{Tree, server};
use serde_json::Value;

use super::kernel_log::{alarms, write_log, xid};
use crate::support::{
    Run, capture, probe_host, report_on,
    site::Site,
    verdicts::{self, Alarms},
    wasm::Report,
};

crate::cases![
    a_plugins_rule_joins_the_verdict_the_report_and_the_snapshot,
    policy_holds_for_a_plugins_rules,
    a_profiles_rule_is_applied_kept_and_checked,
    a_wide_rule_is_a_permission,
    an_old_snapshot_is_judged_by_todays_rules,
];

const RULE: &str = "[[events]]
    driver = 'habanalabs'
    message = '*Failed to reset! Device is NOT usable'
    code = 'reset-failed'
    severity = 'fault'
    meaning = 'the card could not be reset'
    advice = 'power-cycle the node'\n";
const CARD: &str = "0000:b3:00.0";

fn broken_node() -> Tree {
    let tree = server::with_rails(1);
    write_log(&tree, 0, &[format!("habanalabs {CARD}: hl0 Failed to reset! Device is NOT usable")]);
    tree
}

fn site_with_the_rule() -> Site {
    let site = Site::default();
    site.drop_in(Report { manifest: RULE, ..Report::default() });
    site
}

fn alarms_at(site: &Site, words: &str) -> Alarms {
    Alarms::of(&site.run(&format!("{words} --only kernel-log --format json")))
}

fn a_plugins_rule_joins_the_verdict_the_report_and_the_snapshot() {
    let (site, node) = (site_with_the_rule(), broken_node());
    let on_it = format!("--sysroot {}", node.root().display());
    alarms(&node, "").none();
    for command in ["health", "check"] {
        alarms_at(&site, &format!("{command} {on_it}"))
            .are("fail kernel-log", "could not be reset")
            .are_all_about(CARD);
    }
    site.run(&format!("events --log {}", node.path("dev/kmsg").display()))
        .prints("power-cycle the node");
    site.run(&format!("capture {on_it} --output node.json")).exits(0);
    let elsewhere = format!("health --from {}", site.tree.path("node.json").display());
    alarms_at(&Site::default(), &elsewhere).are("fail kernel-log", "habanalabs reset-failed");
}

fn policy_holds_for_a_plugins_rules() {
    let (site, node) = (site_with_the_rule(), broken_node());
    let health = format!("health --sysroot {}", node.root().display());
    site.system_config("policy.warn-only = ['demo']");
    alarms_at(&site, &health).are("warn kernel-log", "");
    site.system_config("policy.deny.demo = ['kmsg']");
    alarms_at(&site, &health).none();
}

fn a_profiles_rule_is_applied_kept_and_checked() {
    let node = broken_node();
    let profile = verdicts::profile(&node, &format!("\u{feff}{}", RULE.replace('\n', "\r\n")));
    alarms(&node, &profile).are("fail kernel-log", "could not be reset");
    report_on(&node, &format!("events {profile}")).prints("FAULT habanalabs reset-failed");
    let written = report_on(&node, &format!("health --write-profile {profile}")).stdout;
    alarms(&node, &verdicts::profile(&node, &written)).are("fail kernel-log", "");

    let site = Site::default();
    site.system_config(&format!(
        "defaults.profiles = ['{}']",
        site.tree.bytes("site.toml", RULE).display()
    ));
    site.run(&format!("capture --output - --sysroot {}", node.root().display()))
        .prints("reset-failed");

    for (from, to, cause) in [
        ("'fault'", "'fatal'", "line 5: unknown variant `fatal`"),
        ("[[events]]", "```\n[[events]]", "line 1: "),
        ("code", "# code", "rule 1 of [[events]]: it has no `code`"),
    ] {
        let wrong = verdicts::profile(&node, &RULE.replace(from, to));
        report_on(&node, &format!("health {wrong}")).exits(3).says(cause);
    }
}

fn a_wide_rule_is_a_permission() {
    let site = Site::default();
    site.key("acme");
    site.run("bundle trust acme acme.pub").exits(0);
    let (narrow, wide) = (RULE.replace("'fault'", "'warning'"), RULE.replace("driver", "# driver"));
    site.pack("1", Report { manifest: &narrow, ..Report::default() }, "--key acme");
    site.pack("2", Report { manifest: &wide, ..Report::default() }, "--key acme");
    let permission = "any line of the kernel's log like \"*Failed to reset!";
    site.run("plugin inspect draft/any.wasm")
        .prints(permission)
        .prints("can fail the node: kernel-log");
    assert!(!site.run("bundle install 1.bundle").exits(0).stdout.contains("kernel"));
    site.run("bundle install 2.bundle").exits(1).says("more permissions").says(permission);
}

/// Release 1.1 put Xid 169 down to the application, and failed a node for its previous boot.
fn an_old_snapshot_is_judged_by_todays_rules() {
    let (tree, gpu) = (server::with_rails(1), server::rail(0).gpu);
    write_log(&tree, 0, &[xid(&gpu, 169), "[Hardware Error]: event severity: fatal".into()]);
    let judged = |flags: &str| {
        let as_then = capture(&tree, flags).replace("\"fault\"", "\"application\"");
        let as_then =
            as_then.replace("\"previous-boot\"", "\"fatal\"").replace("\"note\"", "\"fault\"");
        assert!(
            serde_json::from_str::<Value>(&as_then).is_ok() && as_then.contains("\"application\"")
        );
        let mut health = probe_host("health --only kernel-log --format json --from");
        Alarms::of(&health.arg(tree.bytes("then.json", as_then)).outcome())
    };
    judged("").are("fail kernel-log", "Xid 169").are_all_about(&gpu);
    write_log(&tree, 0, &[xid(&gpu, 169)]);
    judged("--redact").are("fail kernel-log", "Xid 169");
}
