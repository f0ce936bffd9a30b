//! What users type, and what formatters are given.

#[path = "../../plugins/urinfo/src/selector.rs"]
#[expect(dead_code)]
mod selector;
#[path = "../../plugins/gpu-arch/src/target.rs"]
mod target;

use probe_host::{
    hostlist,
    model::{Answer, Attribute, Class, Object},
    redaction::Redactor,
    sanitiser,
};
use probe_host_sdk::{document::Document, join, locality, versions};

use crate::{Named, Target};

pub const TARGETS: &[Named] = &[
    ("host-list", host_list),
    ("redaction", redaction),
    ("short-texts", short_texts),
    ("document", document),
    ("versions", versions),
];

fn host_list() -> Target {
    Target::of_text(&["n[001-003,340],login1 r[1-2]n[8-11]-ib"], |list| {
        let Ok(hosts) = hostlist::expand(list) else { return };
        hostlist::fold(hosts.iter().take(1000).map(String::as_str));
    })
}

/// The lines are a host's name, an identity, and text that may hold them.
fn redaction() -> Target {
    let seed =
        "n1.lab\n0c:42:a1:00:00:01\nn1 has 0C-42-A1-00-00-01, 10.0.0.1 and fe80::e42:a1ff:fe00:1";
    Target::of_text(&[seed], |text| {
        let mut lines = text.splitn(3, '\n');
        let mut redactor = Redactor::new(b"key", lines.next());
        let attribute = |(class, line): (Class, &str)| {
            Attribute::uncatalogued("key".into(), class, Ok(line.to_owned()))
        };
        let attributes = [Class::Identity, Class::State].into_iter().zip(lines).map(attribute);
        let (id, kind) = (text.into(), "kind".into());
        let object = Object { id, kind, parent: None, attributes: attributes.collect() };
        let fault = Some(probe_host::model::Cause::Failed.because(text));
        let mut answer = Answer { objects: vec![object], fault };
        redactor.learn(&answer);
        redactor.redact(&mut answer);
    })
}

fn short_texts() -> Target {
    let seeds = ["0000:0c:00.1", "0-7,16-23 4-20", "opencl:gpu.0;!*:1", "gfx942:sramecc+:xnack-"];
    Target::of_text(&seeds, |text| {
        let _ = join::PciAddress::parse(text);
        let _ = selector::Selector::parse(text).map(|it| it.selects("opencl", "gpu", 0));
        let _ = target::Target::parse(text).map(|it| it.to_string());
        target::Target::of_device(text, Some(1));
        let (one, other) = text.split_once(' ').unwrap_or_default();
        locality::shared_cpus(one, other);
        assert_eq!(sanitiser::escaped_len(text), sanitiser::block(text).len());
    })
}

fn document() -> Target {
    Target::of_text(&[include_str!("../../tests/expected/nic-report.json")], |json| {
        let _ = Document::parse(json).map(|it| (it.title(), it.outline()));
    })
}

/// The lines are a range and two versions. Their order must be one that a sort can rely on.
fn versions() -> Target {
    Target::of_text(&[">=6.2, <7 !=6.9\n6.8.0-45-generic\nv6.10-rc1"], |text| {
        let mut lines = text.splitn(3, '\n');
        let [range, one, other] = [(); 3].map(|()| lines.next().unwrap_or_default());
        let _ = versions::Range::parse(range).map(|it| it.contains(one));
        assert_eq!(versions::compare(one, other), versions::compare(other, one).reverse());
    })
}
