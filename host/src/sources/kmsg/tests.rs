//! What each sort of message is taken for, and what a damaged log costs.

use super::{
    record,
    rules::{BUILT_IN, Classifier},
    summary::{Event, Key, Summary},
    template::Template,
    validation,
};
use crate::{input, model::RuleSet};

const GPU: &str = "0000:38:00.0";

/// Each message with its event. Another test holds them against the drivers' format strings.
fn messages() -> impl Iterator<Item = (String, String)> {
    let lines = include_str!("../../../../tests/sources/kernel_messages.txt").lines();
    lines.filter(|it| !it.is_empty() && !it.starts_with('#')).map(|line| {
        let [event, _, text] = Vec::from_iter(line.splitn(3, " | "))[..] else { panic!("{line}") };
        let event = match event.strip_prefix("- ") {
            Some(event) => event.into(),
            None if event == "none" => String::new(),
            None => format!("{GPU} {event}"),
        };
        (text.replace('¦', ""), event)
    })
}

fn events_under(declared: &[RuleSet], log: impl AsRef<[u8]>) -> Vec<String> {
    let (classifier, mut summary) = (Classifier::new(declared).unwrap(), Summary::default());
    assert!(record::read_all(log.as_ref(), || false, |it| summary.add(&classifier, it)).unwrap());
    let words = |(key, event): (Key, Event)| {
        let address = key.address.map(|it| format!("{it} ")).unwrap_or_default();
        let marks = [(event.is_over, " over"), (key.is_of_an_earlier_boot, " earlier")];
        let marks = String::from_iter(marks.iter().filter(|it| it.0).map(|it| it.1));
        format!("{address}{} {} {}{marks}", key.event_type, key.code.text(), key.severity.name())
    };
    summary.take_events().into_iter().map(words).collect()
}

fn events(log: impl AsRef<[u8]>) -> Vec<String> {
    events_under(&[], log)
}

fn line(sequence: usize, text: &str) -> String {
    format!("4,{sequence},{},-;{text}\n", sequence * 1000)
}

fn log(texts: &[impl AsRef<str>]) -> String {
    texts.iter().enumerate().map(|(sequence, text)| line(sequence, text.as_ref())).collect()
}

fn set(keys: &str, is_the_sites: bool) -> RuleSet {
    let text = format!("[[events]]\ncode = 'mine'\nmeaning = 'm'\n{}", keys.replace("; ", "\n"));
    let set = RuleSet { is_the_sites, ..input::toml(text.as_bytes()).unwrap() };
    validation::check(&set.events).unwrap();
    set
}

/// The kernel's lines that hold this text because a user has named a process or a file so.
fn forgeries(text: &str) -> String {
    let mut log = format!("12,0,0,-;{text}\n6,1,0,-;an innocent line\n DEVICE={text}\n");
    log += &line(2, &format!("oom_reaper: reaped process 7 ({text}), now anon-rss:0kB"));
    log += &line(3, &format!("audit: type=1400 name=\"\\x0a4,9,9,-;{text}\""));
    for (name, rest) in (0..=15).map(|length| text.split_at(length.min(text.len()))) {
        for after in [
            format!("[77]: segfault at 0 ip 1 sp 2 error 4 in {rest}[1+2] likely on CPU 3"),
            " invoked oom-killer: gfp_mask=0x140cca(GFP_HIGHUSER), order=0".into(),
            " (77): drop_caches: 3".into(),
        ] {
            log += &line(4, &format!("{name}{after}"));
        }
        log += &line(5, &format!("amdgpu 0000:e3:00.0: amdgpu:  for process {name} pid 77"));
    }
    let indent = " ".repeat(20);
    log += &format!("[    9.000000] a[77]: segfault at 0 in b\n{indent}[    9.000001] {text}\n");
    log + &format!(
        "Feb 23 16:24:18 n1 app[7]: kernel: {text}\n{indent}{text}\n{indent}Feb 23 16:24:18 n1 kernel: {text}\n"
    )
}

#[test]
fn each_message_is_its_event_and_each_wording_has_one() {
    validation::check(&BUILT_IN.events).unwrap();
    for (text, event) in messages() {
        assert_eq!(events(line(0, &text)).concat(), event, "{text}");
    }
    for rule in &BUILT_IN.events {
        let is_its_drivers =
            |text: &str| rule.driver.as_ref().is_none_or(|it| it == "*" || text.starts_with(it));
        for wording in rule.wordings() {
            let template = Template::new(wording).unwrap();
            let is_matched = |text: &str| {
                (0..text.len()).any(|start| template.matches(&text.as_bytes()[start..]).is_some())
            };
            assert!(
                messages().any(|(text, _)| is_its_drivers(&text) && is_matched(&text)),
                "{wording}"
            );
        }
    }
}

#[test]
fn every_xid_has_a_case() {
    /// In nverror.h of driver 595.45.04. NVIDIA's catalogue has each number up to 172.
    const LAST_XID: u32 = 176;
    let cases = BUILT_IN.events[0].cases.iter().filter(|it| it.message.is_none());
    let mut codes = Vec::from_iter(cases.flat_map(|it| it.codes.clone()));
    codes.sort();
    assert_eq!(codes, Vec::from_iter(1..=LAST_XID));
}

#[test]
fn no_user_can_write_an_event() {
    let log = String::from_iter(messages().map(|(text, _)| forgeries(&text)));
    assert_eq!(events(log), [""; 0]);
}

#[test]
fn nor_under_a_rule_that_asks_for_little() {
    for (keys, text, real) in [
        ("message = '*Device is NOT usable'", "Device is NOT usable", "hl0: Device is NOT usable"),
        ("message = 'LustreError'", "LustreError: 11-0", "LustreError: 11-0: an error"),
        (
            "driver = 'amdgpu'; message = '*on fire'",
            "on fire",
            "amdgpu 0000:e3:00.0: it is on fire",
        ),
    ] {
        let declared = [set(&format!("severity = 'fault'; {keys}"), false)];
        assert_eq!(events_under(&declared, forgeries(text)), [""; 0], "{keys}");
        assert_eq!(events_under(&declared, line(0, real)).len(), 1, "{keys}");
    }
}

#[test]
fn a_drivers_rule_sees_only_that_driver() {
    let declared = [set(
        "severity = 'fault'; driver = 'Acme'; type = 'acme'; message = 'it has*stopped working at last'",
        false,
    )];
    let seen = |start: &str| {
        events_under(&declared, line(0, &format!("{start}it has now stopped working at last")))
            .concat()
    };
    for start in ["acme 0000:38:00.0: ", "acme 0000:38:00.0: acme: ", "acme 0000:38:00.0 eth0: "] {
        assert_eq!(seen(start), format!("{GPU} acme mine fault"));
    }
    for start in ["acme2 0000:38:00.0: ", "acme: ", "", "acme 0000:38:00.0: so ", "acme 0:1:0: "] {
        assert_eq!(seen(start), "");
    }
}

#[test]
fn a_site_overrules_us_and_a_plugin_can_only_be_stricter() {
    let reset = log(&[format!("amdgpu {GPU}: GPU reset begin!")]);
    let under = |severity: &str, is_the_sites| {
        let keys =
            format!("severity = '{severity}'; driver = 'amdgpu'; message = 'GPU reset begin'");
        events_under(&[set(&keys, is_the_sites)], &reset).concat()
    };
    assert_eq!(under("note", true), format!("{GPU} amdgpu mine note"));
    assert_eq!(under("note", false), format!("{GPU} amdgpu reset warning"));
    assert_eq!(under("fault", false), format!("{GPU} amdgpu mine fault"));

    let ender =
        set("severity = 'note'; driver = 'amdgpu'; message = 'hello'; ends = ['reset']", false);
    let found = events_under(&[ender], reset + &line(1, &format!("amdgpu {GPU}: hello")));
    assert_eq!(found[1], format!("{GPU} amdgpu reset warning"));
}

#[test]
fn a_rule_that_cannot_work_is_refused_with_the_cause() {
    for (keys, cause) in [
        ("code = 'a'", "no `message`"),
        ("message = 'a'", "no `code`"),
        ("message = ''; code = 'a'", "one line of 1 to 256 bytes"),
        ("message = \"a\\nb\"; code = 'a'", "one line"),
        ("message = 'a\u{a0}b'; code = 'a'", "not ASCII"),
        ("message = '{nubmer}'; code = 'a'", "no placeholder {nubmer}"),
        ("message = '*{number}'; code = 'a'", "plain text must follow"),
        ("message = 'a'; code = 'a b'", "letters, digits"),
        ("message = 'a'; code = 'a'; codes = [1]", "only a case"),
    ] {
        let text =
            format!("[[events]]\nseverity = 'note'\nmeaning = 'm'\n{}", keys.replace("; ", "\n"));
        let error = validation::check(&input::toml::<RuleSet>(text.as_bytes()).unwrap().events)
            .unwrap_err();
        assert!(format!("{error:#}").contains(cause), "{keys}: {error:#}");
    }
}

#[test]
fn a_cut_or_garbled_record_costs_only_its_own_event() {
    let (mut random, texts) = (fastrand::Rng::with_seed(16), Vec::from_iter(messages()));
    let [before, after] =
        [1, 2].map(|bus| line(bus, &format!("NVRM: Xid (PCI:0000:f{bus}:00): 79, gone")));
    for _ in 0..400 {
        let mut damaged = line(9, &texts[random.usize(..texts.len())].0).into_bytes();
        match random.u8(..4) {
            0 => damaged.truncate(random.usize(..damaged.len())),
            1 => _ = damaged.drain(..random.usize(..damaged.len())),
            2 => {
                let at = random.usize(..damaged.len());
                damaged.splice(at..at, vec![b'9'; 1 << random.u8(..20)]);
            }
            _ => (0..4).for_each(|_| {
                let at = random.usize(..damaged.len());
                damaged[at] = random.u8(..);
            }),
        }
        let found = events([before.as_bytes(), &damaged, b"\n", after.as_bytes()].concat());
        let intact = ["0000:f1:00.0 xid 79 fault", "0000:f2:00.0 xid 79 fault"];
        assert!(
            found.len() <= 3 && intact.iter().all(|it| found.contains(&(*it).into())),
            "{}",
            damaged.escape_ascii()
        );
    }
}

#[test]
fn a_flood_hides_nothing_and_takes_no_more_room() {
    let mut texts = Vec::from_iter((0..4000).map(|it| format!("EDAC MC0: 1 CE on DIMM_{it} (a)")));
    texts.extend((200..4000).map(|code| format!("NVRM: Xid (PCI:0000:01:00): {code}, new")));
    texts.extend([79, 109].map(|code| format!("NVRM: Xid (PCI:0000:02:00): {code}, gone")));
    let found = events(log(&texts));
    assert!(found.len() < 2100);
    assert_eq!(
        found[found.len() - 2..],
        ["0000:02:00.0 xid 79 fault", "0000:02:00.0 xid other warning"]
    );
}

#[test]
fn a_recovery_ends_only_its_own_devices_earlier_events() {
    let [first, second, done] = [(1, " begin!"), (2, " begin!"), (1, "(1) succeeded!")]
        .map(|(bus, end)| format!("amdgpu 0000:0{bus}:00.0: GPU reset{end}"));
    let are_over = |texts: &[&String]| {
        Vec::from_iter(events(log(texts)).iter().map(|it| it.ends_with("over")))
    };
    assert_eq!(are_over(&[&first, &second, &done]), [true, false, false]);
    assert_eq!(are_over(&[&first, &second, &done, &first]), [false; 3]);
}

#[test]
fn a_ports_recovery_is_of_the_error_before_it() {
    let error = |bus, severity| {
        format!("nvme 0000:{bus}:00.0: PCIe Bus Error: severity=Uncorrected ({severity}), type=A")
    };
    let outcome = |word| format!("pcieport 0000:20:01.0: AER: device recovery {word}");
    assert_eq!(
        events(log(&[error(31, "Fatal"), error(21, "Fatal"), outcome("successful")])),
        [
            "0000:20:01.0 aer recovered note",
            "0000:21:00.0 aer fatal fault over",
            "0000:31:00.0 aer fatal fault"
        ]
    );
    let second_function = error(21, "Fatal").replace(":00.0", ":00.1");
    let of_a_card = events(log(&[error(21, "Fatal"), second_function, outcome("successful")]));
    assert_eq!(
        of_a_card[1..],
        ["0000:21:00.0 aer fatal fault over", "0000:21:00.1 aer fatal fault over"]
    );
    let unrelated = outcome("successful").replace(":20:", ":00:");
    assert_eq!(
        events(log(&[error(21, "Fatal"), outcome("failed"), unrelated]))[2],
        "0000:21:00.0 aer fatal fault"
    );
    assert_eq!(
        events(log(&[error(21, "Non-Fatal"), outcome("failed")]))[0],
        "0000:20:01.0 aer no-recovery warning"
    );
    assert_eq!(
        events(log(&[error(21, "Fatal"), outcome("failed")]))[0],
        "0000:20:01.0 aer recovery-failed fault"
    );
}

#[test]
fn the_firmwares_record_is_about_what_its_sections_name() {
    let record = |lines: &[&str]| {
        events(log(&Vec::from_iter(lines.iter().map(|it| format!("{{1}}[Hardware Error]: {it}")))))
    };
    let (device, memory) = ("  device_id: 0000:38:00.0", "  section_type: memory error");
    for (severity, event) in [
        ("fatal", "fatal fault"),
        ("recoverable", "nonfatal warning"),
        ("corrected", "corrected note"),
    ] {
        let head = format!("event severity: {severity}");
        assert_eq!(
            record(&[&head, "  section_type: PCIe error", device]),
            [format!("{GPU} aer {event}")]
        );
        let of_the_node = record(&[&head]).concat();
        for both in [[&head, memory, device], [&head, device, memory]] {
            assert_eq!(record(&both), [of_the_node.clone(), format!("{GPU} aer {event}")]);
        }
    }
}

#[test]
fn each_form_of_a_saved_log_gives_the_same_event() {
    let (xid, event) = ("NVRM: Xid (PCI:0000:38:00): 79, gone", [format!("{GPU} xid 79 fault")]);
    for start in [
        "",
        "[  812.345678] ",
        "[812.345678 <    0.000012>] ",
        "[  812.345678][ T1234] ",
        "<4>[  812.345678] ",
        "[Sun Feb 23 16:24:18 2025] ",
        "[Feb23 16:24] ",
        "[  +0.000123] ",
        "kern  :warn  : [  812.345678] ",
        "kern  :warn  : 2025-01-21T02:21:33,498559+00:00 ",
        "2024-11-15T05:39:15,491363+00:00 ",
        "Feb  3 16:24:18 node1 kernel: ",
        "Feb 23 16:24:18.123456 node1 kern.warn kernel: [  812.345678] ",
        "2025-02-23T16:24:18.123456+00:00 node1 kernel: [  812.345678] ",
        "Sun 2025-02-23 16:24:18 UTC node1 kernel: ",
        "1740327858.123456 node1 kernel: ",
        "<4>1 2025-02-23T16:24:18.1+00:00 node1 kernel - - - [  812.345678] ",
        "node17: [  812.345678] ",
        "kern.log.1:2025-02-23T16:24:18.123456+00:00 node1 kernel: ",
        "Feb\u{a0}23\u{a0}16:24:18\u{a0}node1\u{a0}kernel:\u{a0}",
        "[  812.345678] node1 kernel: ",
        "\u{feff}    \x1b[32m[  812.345678] \x1b[0m\x1b[33m",
        "\0\0\0Feb 23 16:24:18 node1 kernel: ",
    ] {
        assert_eq!(events(format!("A title\r\n\r\n{start}{xid}\r\n")), event, "{start}");
    }
    for start in [
        "<12>[  812.345678] ",
        "user  :warn  : [  812.345678] ",
        "Feb 23 16:24:18 node1 app: ",
        "[  812.345678] node1 app[7]: ",
    ] {
        assert_eq!(events(format!("{start}{xid}\n")), [""; 0], "{start}");
    }
}

#[test]
fn a_later_boot_makes_history_of_what_came_before() {
    let xid = |code| format!("Feb 23 16:24:18 n1 kernel: NVRM: Xid (PCI:0000:38:00): {code}, a\n");
    let both = [format!("{GPU} xid 13 application"), format!("{GPU} xid 79 fault earlier")];
    for boot in
        ["-- Boot 0a1b --\n", "-- Reboot --\n", "Feb 23 16:25:00 n1 kernel: Linux version 6.8.0\n"]
    {
        assert_eq!(events(xid(79) + boot + &xid(13)), both);
    }
    assert_eq!(
        events(format!("  journalctl -b -0:\n{}  journalctl -b -1:\n{}", xid(13), xid(79))),
        both
    );
    let forged = "Feb 23 16:25:00 n1 kernel: Linux version 6[77]: segfault at 0\n";
    assert_eq!(events(xid(79) + forged), [format!("{GPU} xid 79 fault")]);
}
