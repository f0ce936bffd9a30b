//! The manual's links lead somewhere, and the README's steps work.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::{
    guide::{self, Reader},
    read,
};

crate::cases![
    every_link_has_its_file_and_heading,
    the_readme_lists_every_page,
    the_readmes_sample_prints_what_it_shows,
    the_readmes_plugin_runs
];

fn pages() -> Vec<PathBuf> {
    let files = rig::root().join("docs").read_dir().unwrap().map(|it| it.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|end| end == "md")).collect()
}

/// As GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    read(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

fn every_link_has_its_file_and_heading() {
    let link = Regex::new(r"\]\(([^)#: ]*)(?:#([^)]+))?\)").unwrap();
    let others = ["README.md", "CHANGELOG.md", "dev/architecture.md", "dev/testing.md"];
    let (mut broken, mut count) = (Vec::new(), 0);
    for page in pages().into_iter().chain(others.map(|it| rig::root().join(it))) {
        for found in link.captures_iter(&read(&page)) {
            let file =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has = |anchor: &str| anchors(&file).iter().any(|it| it == anchor);
            if !file.exists() || found.get(2).is_some_and(|anchor| !has(anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
            count += 1;
        }
    }
    assert!(count > 100 && broken.is_empty(), "{broken:#?}");
}

fn the_readme_lists_every_page() {
    let readme = read(rig::root().join("README.md"));
    for page in pages() {
        assert!(
            readme.contains(&format!("(docs/{})", page.file_name().unwrap().display())),
            "{page:?}"
        );
    }
}

fn the_readmes_sample_prints_what_it_shows() {
    let [steps, shown] =
        ["sh", "text"].map(|it| guide::block("../README.md", "Find what is wrong", it));
    let outcome = Reader::with("/usr/bin:/bin").types(&format!("cd \"$CHECKOUT\"; {steps}"));
    assert_eq!(outcome.exits(2).stdout, shown);
}

fn the_readmes_plugin_runs() {
    let steps = guide::steps("../README.md", "Drop in a plugin");
    Reader::with_toolchains().types(&steps).exits(0).prints("MTU\n").prints("\nlo ");
}
