//! The files that users name.

use std::{fs, path::PathBuf};

use probe_host::{
    bundles::Bundle,
    comparison::{diff, digest::Digest, fleet::Fleet, outliers, summary},
    plugins::{Arguments, Manifest},
    query::{Database, NodeRows, Schema, Shape},
    redaction::Redactor,
    snapshot::{Snapshot, format},
};
use rig::Tree;

use crate::{Named, Target};

pub const TARGETS: &[Named] = &[("snapshot", snapshot), ("manifest", manifest), ("bundle", bundle)];

fn frozen(name: &str) -> PathBuf {
    rig::root().join("tests/frozen/1.0.0").join(name)
}

/// All that the host does with one. What it writes again must open.
fn snapshot() -> Target {
    let (scratch, clean) = (Tree::default(), format::read_text(&frozen("login.json.zst")).unwrap());
    let clean_file = scratch.bytes("clean.json", &clean);
    Target::new([clean.clone()], move |input| {
        let Ok(text) = format::text_of(input.into()) else { return };
        let Ok(file) = format::parse(&text) else { return };
        let changes = diff::changes(&format::parse(&clean).unwrap(), &file, true);
        changes.iter().for_each(|change| drop(change.to_string()));

        let (path, mut fleet) = (scratch.bytes("fuzzed.json", input), Fleet::default());
        for (node, path) in [("a", &clean_file), ("b", &clean_file), ("c", &path)] {
            let mut digest = Digest::read(path, &[]).unwrap();
            digest.node = node.into();
            fleet.add(digest, None);
        }
        for group in outliers::groups(&fleet) {
            summary::lines(&group.outliers, false)
                .iter()
                .for_each(|line| drop((line.to_string(), line.cells())));
        }

        let Ok(mut snapshot) = Snapshot::read(&path) else { return };
        let mut schema = Schema::new(&[], true);
        schema.learn(Shape::all_in(&text).unwrap());
        let mut database = Database::temporary(&schema.tables).unwrap();
        database.add(NodeRows::of(&snapshot, None, &schema.tables)).unwrap();
        Redactor::new(b"key", snapshot.node.clone().as_deref()).redact_snapshot(&mut snapshot);
        let Ok((again, _)) = snapshot.text_that_opens() else { return };
        Snapshot::read(&scratch.bytes("again.json", again)).unwrap();
    })
}

/// One that is accepted must make a command line.
fn manifest() -> Target {
    let folders = ["plugins", "examples"].map(|it| rig::root().join(it).read_dir().unwrap());
    let manifests = folders.into_iter().flatten().map(|it| it.unwrap().path().join("plugin.toml"));
    Target::new(manifests.filter_map(|file| fs::read(file).ok()), |text| {
        let Ok(manifest) = Manifest::parse(text) else { return };
        let mut command = clap::Command::new("run").args(Arguments::declared_by(&manifest));
        command.render_help();
        let _ = command.try_get_matches_from(["run", "word"]);
    })
}

fn bundle() -> Target {
    Target::new([fs::read(frozen("tools.bundle")).unwrap()], |archive| {
        let _ = Bundle::parse(
            probe_host::plugins::Blob::holding(archive.to_vec()),
            "fuzzed.bundle".as_ref(),
        );
    })
}
