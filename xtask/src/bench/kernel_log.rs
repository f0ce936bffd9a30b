//! A large kernel log, and the `kmsg` source's rules for grep.

use std::fs;

use rig::Tree;

/// The shapes of the lines in gpud's logs. One in eight is an event.
const MESSAGES: [&str; 8] = [
    "NVRM: Xid (PCI:0000:38:00): 13, pid='<unknown>', name=<unknown>, Graphics SM Warp Exception on (GPC 8, TPC 5, SM 0): Out Of Range Address",
    "pci 0000:5d:00.0: BAR 13: failed to assign [io  size 0x1000]",
    "nvidia-nvswitch2: open (major=510)",
    "mlx5_core 0000:0c:00.0: E-Switch: Disable: mode(LEGACY), nvfs(0), necvfs(0), active vports(0)",
    "IPv6: ADDRCONF(NETDEV_CHANGE): eth0: link becomes ready",
    "nvidia-peermem nv_get_p2p_free_callback:127 ERROR detected invalid context, skipping further processing",
    "audit: type=1400 audit(1737128175.345:7): apparmor=\"STATUS\" operation=\"profile_load\" profile=\"unconfined\" pid=1803",
    "amdgpu 0000:e3:00.0: amdgpu: ring comp_1.0.0 uses VM inv eng 1 on hub 0",
];

/// It has `dev/kmsg`, and `patterns` for `grep -E -f`.
pub fn tree(kilobytes: u32) -> Tree {
    let (tree, mut log) = (rig::nics::empty(), String::new());
    for (number, message) in MESSAGES.iter().cycle().enumerate() {
        if log.len() >= kilobytes as usize * 1000 {
            break;
        }
        log += &format!("4,{number},{number}000,-;{message}\n");
    }
    tree.bytes("dev/kmsg", log);
    tree.bytes("patterns", expressions());
    tree
}

/// One for each wording of each rule.
fn expressions() -> String {
    let mut expressions = String::new();
    for file in rig::root().join("host/src/sources/kmsg/rules").read_dir().unwrap() {
        let rules: toml::Table = fs::read_to_string(file.unwrap().path()).unwrap().parse().unwrap();
        for rule in rules["events"].as_array().unwrap() {
            let start = match rule.get("driver").and_then(|it| it.as_str()) {
                Some("*") => "{place} {pci}: ".into(),
                Some(driver) => format!("{driver} {{pci}}{{interface}}: {{?{driver}: }}"),
                None => String::new(),
            };
            let others = rule.get("also").and_then(|it| it.as_array()).into_iter().flatten();
            for wording in others.chain([&rule["message"]]) {
                expressions += &expression(&format!("{start}{}", wording.as_str().unwrap()));
            }
        }
    }
    expressions
}

fn expression(template: &str) -> String {
    let plain = |text: &str| {
        let escaped = |c| match c {
            '*' => ".*".into(),
            '(' | ')' | '[' | '.' => format!("\\{c}"),
            _ => c.to_string(),
        };
        String::from_iter(text.chars().map(escaped))
    };
    let piece = |piece: &str| {
        let Some((name, text)) = piece.split_once('}') else { return plain(piece) };
        let placeholder = match name {
            "number" | "code" | "count" => "[0-9]+".into(),
            "spaces" => " *".into(),
            "end" => "$".into(),
            "interface" => "( [^:]+)?".into(),
            "pci" | "short-pci" => "[0-9a-f:.]+".into(),
            "event" => "(\\{[0-9]+})?".into(),
            "place" => "[^ ]+".into(),
            "words" => ".*".into(),
            _ => format!("({})?", plain(&name[1..])),
        };
        placeholder + &plain(text)
    };
    format!(
        ";{}\n",
        String::from_iter(template.replace("{{number}}", "{event}").split('{').map(piece))
    )
}
