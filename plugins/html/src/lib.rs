//! The document as one page, with no script and nothing fetched.

use html_escape::encode_text;
use probe_host_sdk::{
    document::{Block, Branch, Document},
    text::UNKNOWN,
};

probe_host_sdk::formatter!(render);

const STYLE: &str = include_str!("style.css");

fn render(document: &str) -> serde_json::Result<String> {
    let document = Document::parse(document)?;
    let title = document.title();
    let title = encode_text(&title);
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
<main>
"#
    );
    if !document.tree.is_empty() {
        page += "<figure class=\"tree\">\n";
        draw(&mut page, &document.tree);
        page += "</figure>\n";
    }
    write(&mut page, &document.outline());
    Ok(page + "</main>\n</html>\n")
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
                *page += &format!(
                    "<table>\n<thead><tr>{}</tr></thead>\n",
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
