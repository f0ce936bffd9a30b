//! What the kernel and the devices give.

use std::{
    fs,
    path::{Path, PathBuf},
};

use probe_host::{
    model::{Question, RuleSet},
    plugins::Manifest,
    sources::{
        DEFAULT_TIME, Settings, Sink, Source, kmsg, reads,
        system::{
            self,
            cables::{self, Page},
            uplinks,
        },
    },
};
use rig::{Tree, gpus, machines, modules::Image, nvidia, server};

use crate::{Named, Target};

pub const TARGETS: &[Named] = &[
    ("kernel-log", kernel_log),
    ("event-rules", event_rules),
    ("cable-module", cable_module),
    ("lldp", lldp),
    ("switch-replies", switch_replies),
    ("vpd", || one_file("vpd", "pci-vpd")),
    ("config-space", || one_file("config", "pci-config")),
    ("declared-reads", declared_reads),
    ("sysfs-of-a-server", || any_file(server::with_rails(1))),
    ("sysfs-of-amdgpu", || any_file(gpus::node(&[gpus::MI210]))),
    ("sysfs-of-nvidia", || {
        let machine = machines::without_switches(machines::H100, 1, machines::CX7_INFINIBAND, 1);
        any_file(nvidia::NvidiaNode::of(machine).machine.board.tree)
    }),
];

/// As a frame, and as lldpd's answer.
fn lldp() -> Target {
    let frame = b"\x02\x07\x04\x02\0\0\0\0\x01\x04\x05\x05swp3\x06\x02\0\x78\x0a\x04leaf\xfe\x06\0\x80\xc2\x0b\x08\x08\0\0";
    let json = br#"{"lldp":[{"interface":[{"name":"a","chassis":[{"id":[{"value":"b"}]}],"port":[{"id":[{"value":"c"}]}],
"unknown-tlvs":[{"unknown-tlv":[{"oui":"00,80,C2","subtype":"11","value":"08,08"}]}]}]}]}"#;
    Target::new([frame.to_vec(), json.to_vec()], |bytes| {
        let ends = uplinks::lldpd::parse(bytes).into_iter().flat_map(|it| it.into_values());
        ends.chain(uplinks::lldp::parse(bytes)).for_each(assert_plain);
    })
}

/// The input has each reply's difference from its request.
fn switch_replies() -> Target {
    let mut reply = [0; uplinks::mad::BYTES];
    (reply[3], reply[66], reply[81]) = (0x80, 2, 7);
    Target::new([reply.repeat(4)], |bytes| {
        let mut changes = bytes.iter().chain(std::iter::repeat(&0));
        let end = uplinks::mad::neighbour(1, |get| {
            Ok(get.request().map(|it| it ^ changes.next().unwrap()))
        });
        end.into_iter().for_each(assert_plain);
    })
}

fn assert_plain(end: uplinks::End) {
    let texts = [Some(end.id), Some(end.port), end.name, end.description, end.port_description];
    assert!(texts.iter().flatten().all(|it| !it.is_empty() && !it.contains(char::is_control)));
}

/// Reads one kind, or all, as a worker does.
fn read(source: &Source, tree: &Tree, kind: Option<&str>) {
    let kinds = source.kinds().filter(|it| kind.is_none_or(|kind| kind == it.name));
    ask(source, tree, kinds.map(|it| Question::all(it.name)));
}

fn ask(source: &Source, tree: &Tree, questions: impl Iterator<Item = Question>) {
    let settings = Settings {
        sysroot: Some(tree.root().into()),
        timeout: DEFAULT_TIME,
        is_timeout_stated: true,
        ..Settings::default()
    };
    let mut discard = drop;
    let sink = &mut Sink::new(&mut discard);
    let mut session = (source.parts[0].open)(&settings, sink).unwrap();
    questions.for_each(|question| drop(session.answer(&question, sink)));
}

/// An input is a manifest's `[[reads]]`, and after a zero byte what one file holds.
fn declared_reads() -> Target {
    let tree = server::with_rails(1);
    let seeds = ["text", "flag", "unsigned", "hex", "signed", "real"].map(|it| {
        format!("[[reads]]\nkind='a'\nfolders='/sys/class/*/ens*'\nkeys.a={{file='device/it',type='{it}',class='state'}}\x001")
    });
    Target::new(seeds, move |input| {
        let mut parts = input.splitn(2, |&byte| byte == 0);
        let head = b"name='a'\nversion='1'\nvendor='v'\nsummary='s'\nkind='report'\n";
        let Ok(manifest) = Manifest::parse(&[&head[..], parts.next().unwrap()].concat()) else {
            return;
        };
        tree.bytes("sys/class/net/ens0/device/it", parts.next().unwrap_or_default());
        ask(&reads::SOURCE, &tree, manifest.reads.iter().map(Question::of_read));
    })
}

/// Each known message, in one of the forms of a log.
fn kernel_log() -> Target {
    let starts = [
        "4,1,2,-;",
        "<4>[  812.345678][ T1] ",
        "kern  :warn  : 2025-01-21T02:21:33,498559+00:00 ",
        "\x1b[32m[Sun Feb 23 16:24:18 2025] \x1b[0m",
        "-- Boot 1 --\nFeb 23 16:24:18 node1 kernel: [  812.345678] ",
        "  journalctl -b -1:\n",
    ];
    let lines = include_str!("../../tests/sources/kernel_messages.txt").lines();
    let messages = lines.filter_map(|it| it.splitn(3, " | ").nth(2));
    let seeds = messages
        .zip(starts.iter().cycle())
        .map(|(it, start)| format!("{start}{}\n", it.replace('¦', "")));
    let tree = rig::nics::empty();
    Target::new(seeds, move |log| {
        tree.bytes("dev/kmsg", log);
        read(&kmsg::SOURCE, &tree, None);
    })
}

/// An input is a profile's `[[events]]`, and after a zero byte a log.
fn event_rules() -> Target {
    let seeds = ["*it is on fire", "{event}{count} on {place}", "a {words}: {code} at {short-pci}{end}"].map(|it| {
        format!("[[events]]\ndriver='a'\nmessage='{it}'\ncode='c'\nseverity='fault'\nmeaning='m'\nends=['c']\npart='head'\n\x004,1,2,-;a 0000:38:00.0: {it}")
    });
    let tree = Tree::default();
    Target::new(seeds, move |input| {
        let mut parts = input.splitn(2, |&byte| byte == 0);
        let head = b"name='a'\nversion='1'\nvendor='v'\nsummary='s'\nkind='report'\n";
        let Ok(Manifest { events, .. }) =
            Manifest::parse(&[&head[..], parts.next().unwrap()].concat())
        else {
            return;
        };
        let log = fs::File::open(tree.bytes("log", parts.next().unwrap_or_default())).unwrap();
        drop(kmsg::read_saved(log, &[RuleSet { events, is_the_sites: true }]));
    })
}

fn cable_module() -> Target {
    let images = [Image::cmis, Image::copper, Image::qsfp28, Image::sfp_calibrated_outside];
    Target::new(images.map(|make| make().0), |image| {
        let _ = cables::decode(&|page, range| {
            let shift = match page {
                Page::Number(number) => 128 * usize::from(number),
                Page::Diagnostics => 256,
            };
            Ok(image.iter().skip(shift + range.start).take(range.len()).copied().collect())
        });
    })
}

fn one_file(name: &str, kind: &'static str) -> Target {
    let tree = server::with_rails(1);
    let mut files = files_below(tree.root());
    files.retain(|file| file.ends_with(name));
    let seeds = Vec::from_iter(files.iter().map(|file| fs::read(file).unwrap()));
    Target::new(seeds, move |contents| {
        fs::write(&files[0], contents).unwrap();
        read(&system::SOURCE, &tree, Some(kind));
    })
}

/// An input's first two bytes choose a file, and the rest replace it.
fn any_file(tree: Tree) -> Target {
    let files = files_below(tree.root());
    let own = Vec::from_iter(files.iter().map(|file| fs::read(file).unwrap()));
    let seeds = (0u16..).zip(&own).map(|(number, it)| [&number.to_le_bytes(), &it[..]].concat());
    Target::new(Vec::from_iter(seeds), move |input| {
        let Some((number, contents)) = input.split_first_chunk() else { return };
        let index = usize::from(u16::from_le_bytes(*number)) % files.len();
        fs::write(&files[index], contents).unwrap();
        read(&system::SOURCE, &tree, None);
        fs::write(&files[index], &own[index]).unwrap();
    })
}

/// In order, and without following links.
fn files_below(path: &Path) -> Vec<PathBuf> {
    match path.symlink_metadata().unwrap() {
        it if it.is_file() => vec![path.into()],
        it if it.is_dir() => {
            let mut entries = Vec::from_iter(path.read_dir().unwrap().map(|it| it.unwrap().path()));
            entries.sort();
            entries.iter().flat_map(|entry| files_below(entry)).collect()
        }
        _ => Vec::new(),
    }
}
