//! The files that are made from the checks. `cargo xtask plugins` rewrites them.

use expect_test::expect_file;

use super::{ALL, FILES};

const GENERATED: &str = "Generated from the checks' files by `cargo xtask plugins`.";

#[test]
fn the_manifest_lists_every_check() {
    let row =
        |it: &super::Check| format!("    {{ name = {:?}, rule = {:?} }},\n", it.name, it.rule);
    let list = format!("# {GENERATED}\nchecks = [\n");
    let (head, rest) = include_str!("../../plugin.toml").split_once(&list).unwrap();
    let (rows, (_, tail)) =
        (String::from_iter(ALL.iter().map(row)), rest.split_once("\n]").unwrap());
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/plugin.toml")]
        .assert_eq(&format!("{head}{list}{rows}]{tail}"));
}

#[test]
fn the_manual_describes_every_check() {
    let mut page = format!(
        "# The built-in checks\n\n<!-- {GENERATED} -->\n\n\
         These are the checks of [`probe-host health`](health.md). Each section ends with the\n\
         [codes](health.md#findings-as-data) of the check's warnings and failures.\n\n\
         | Check | Expects |\n|---|---|\n"
    );
    page.extend(ALL.iter().map(|it| format!("| [{0}](#{0}) | {1} |\n", it.name, it.rule)));
    for (check, file) in ALL.iter().zip(FILES) {
        assert!(file.contains("**Codes:**") && file.contains("#[test]"), "{}", check.name);
        page += &format!("\n## {}\n\n", check.name);
        let lines = file.lines().map_while(|line| line.strip_prefix("//!"));
        page.extend(lines.map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line))));
    }
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/health-checks.md")]
        .assert_eq(&page);
}
