//! The document as one page, with no script and nothing fetched.

use html_escape::{encode_double_quoted_attribute, encode_text};
use probe_host_sdk::{
    document::{Block, Branch, Document, Table},
    text::UNKNOWN,
};

probe_host_sdk::formatter!(render);

const STYLE: &str = include_str!("style.css");

/// The unit of a column whose texts are drawn as colours.
const GROUP: &str = "group";
/// The unit of a first column that makes its table a timeline.
const DATE: &str = "date";

fn render(document: &str) -> serde_json::Result<String> {
    let document = Document::parse(document)?;
    let title = document.title();
    let title = encode_text(&title);
    let date = String::from_iter(
        document.date.iter().map(|it| format!("<p><time>{}</time></p>\n", encode_text(it))),
    );
    let mut page = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
{STYLE}</style>
<h1>{title}</h1>
{date}<main>
"#
    );
    // The verdict and its maps, then what is wrong, and then the details.
    let summary = 1 + document.tables.iter().skip(1).take_while(|it| it.is_map).count();
    document.tables.iter().take(summary).for_each(|table| show(&mut page, table));
    write(&mut page, document.problems().as_slice());
    document.tables.iter().skip(summary).for_each(|table| show(&mut page, table));
    if !document.tree.is_empty() {
        page += "<figure class=\"tree\">\n";
        draw(&mut page, &document.tree);
        page += "</figure>\n";
    }
    write(&mut page, &document.rest());
    Ok(page + "</main>\n</html>\n")
}

fn show(page: &mut String, table: &Table) {
    match table.is_map {
        true if table.columns.iter().any(|it| it.unit == GROUP) => draw_groups(page, table),
        true => draw_map(page, table),
        false if table.columns.first().is_some_and(|it| it.unit == DATE) => {
            draw_timeline(page, table)
        }
        false => write(page, &[table.block()]),
    }
}

fn open(page: &mut String, title: &str, class: &str) {
    *page += &format!(
        "<details open><summary>{}</summary><div class=\"body {class}\">\n",
        encode_text(title)
    );
}

fn text_at(row: &[serde_json::Value], place: usize) -> &str {
    row.get(place).and_then(|it| it.as_str()).unwrap_or_default()
}

/// The latest first. A row is a date, a word that may be a status, what happened, and details.
fn draw_timeline(page: &mut String, table: &Table) {
    open(page, &table.title, "timeline");
    for row in table.rows.iter().rev() {
        let [date, word, what, details] = [0, 1, 2, 3].map(|it| encode_text(text_at(row, it)));
        let class = match &*word {
            "fail" => "bad",
            "warn" => "doubtful",
            _ => "absent",
        };
        *page += &format!(
            "<div><i class=\"{class}\"></i><time>{date}</time> <b class=\"{class}\">{word}</b> {what}<small>{details}</small></div>\n"
        );
    }
    page.extend(table.rows.is_empty().then_some("<div>Nothing has happened.</div>\n"));
    *page += "</div></details>\n";
}

/// A tile for each row. Only one that is not well shows its name, and each shows all its cells when it is pointed at.
fn draw_map(page: &mut String, table: &Table) {
    open(page, &table.title, "map");
    for row in &table.rows {
        let text = |place| text_at(row, place);
        let (class, label) = match text(1) {
            "ok" | "skip" => ("ok", ""),
            status @ ("fail" | "warn") => (status, text(0)),
            _ => ("unknown", text(0)),
        };
        let all = Vec::from_iter((0..row.len()).map(text)).join("\n");
        *page += &format!(
            "<span class=\"{class}\" title=\"{}\">{}</span>\n",
            encode_double_quoted_attribute(all.trim_end()),
            encode_text(label)
        );
    }
    *page += "</div></details>\n";
}

/// A strip for each row, with a square for each group. Neighbouring groups get colours that are far apart.
fn draw_groups(page: &mut String, table: &Table) {
    const GOLDEN_ANGLE: usize = 137;
    let mut hues = std::collections::BTreeMap::new();
    open(page, &table.title, "groups");
    for row in &table.rows {
        let text = |place| text_at(row, place);
        let is_marked = matches!(text(1), "fail" | "warn");
        *page += if is_marked { "<div class=\"marked\">" } else { "<div>" };
        for (place, column) in table.columns.iter().enumerate().filter(|it| it.1.unit == GROUP) {
            let (group, next) =
                (text(place).trim_start_matches('!'), hues.len() * GOLDEN_ANGLE % 360);
            let look = match text(place) {
                "" => String::new(),
                own if own != group => " class=\"odd\"".into(),
                _ => format!(" style=\"--hue:{}\"", hues.entry(group).or_insert(next)),
            };
            let title = format!("{} {}: {group}", text(0), column.title);
            *page += &format!("<i{look} title=\"{}\"></i>", encode_double_quoted_attribute(&title));
        }
        page.extend(is_marked.then(|| format!("<b>{}</b>", encode_text(text(0)))));
        *page += "</div>\n";
    }
    *page += "</div></details>\n";
}

/// Nested lists, which the style sheet joins with lines.
fn draw(page: &mut String, branches: &[Branch]) {
    *page += "<ul>\n";
    for branch in branches {
        let edge = match &*branch.edge_status {
            "fail" => "edge bad",
            "warn" => "edge doubtful",
            _ => "edge",
        };
        *page += &format!(
            r#"<li><span class="{edge}">{}</span><span class="box{}"><b>{}</b><small>{}</small></span>"#,
            encode_text(&branch.edge),
            if branch.is_prominent { " prominent" } else { "" },
            encode_text(&branch.label),
            encode_text(&branch.detail),
        );
        if !branch.children.is_empty() {
            draw(page, &branch.children);
        }
        *page += "</li>\n";
    }
    *page += "</ul>\n";
}

fn write(page: &mut String, blocks: &[Block]) {
    for block in blocks {
        match block {
            Block::Section(title, blocks) => {
                page.extend([
                    "<details open><summary>",
                    &encode_text(title),
                    "</summary><div class=\"body\">\n",
                ]);
                write(page, blocks);
                *page += "</div></details>\n";
            }
            Block::Fields(fields) => {
                *page += "<table>\n";
                page.extend(fields.iter().map(|(name, value)| {
                    format!("<tr>{}{}</tr>\n", heading(name), cell(name, value))
                }));
                *page += "</table>\n";
            }
            Block::Table { header, rows } => {
                // On a phone, the cells of a finding stand below each other.
                let class =
                    if header.iter().any(|it| it == "advice") { " class=\"prose\"" } else { "" };
                *page += &format!(
                    "<table{class}>\n<thead><tr>{}</tr></thead>\n",
                    String::from_iter(header.iter().map(|name| heading(name)))
                );
                for row in rows {
                    // A table with no name for its first column has the fields' names there.
                    let cells = header.iter().zip(row).map(|(name, value)| match value {
                        Some(field) if name.is_empty() => heading(field),
                        _ => cell(name, value),
                    });
                    *page += &format!("<tr>{}</tr>\n", String::from_iter(cells));
                }
                *page += "</table>\n";
            }
        }
    }
}

fn heading(name: &str) -> String {
    format!("<th>{}</th>", encode_text(name))
}

fn cell(name: &str, value: &Option<String>) -> String {
    let class = match (name, value.as_deref()) {
        (_, None) => " class=\"absent\"",
        ("status" | "state", Some("ok")) => " class=\"good\"",
        ("status", Some("warn" | "unknown")) => " class=\"doubtful\"",
        ("status" | "state", Some("fail" | "failed" | "crashed" | "timed-out" | "denied")) => {
            " class=\"bad\""
        }
        _ => "",
    };
    format!("<td{class}>{}</td>", encode_text(value.as_deref().unwrap_or(UNKNOWN)))
}
