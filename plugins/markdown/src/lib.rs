//! The document as headings and tables, in GitHub's dialect.

use probe_host_sdk::{
    document::{Block, Document, Table},
    text::{UNKNOWN, one_line},
};

probe_host_sdk::formatter!(render);

const DEEPEST_HEADING: usize = 6;

fn render(document: &str) -> serde_json::Result<String> {
    let document = Document::parse(document)?;
    let mut page = format!("# {}\n", escaped(&document.title()));
    page.extend(document.date.iter().map(|date| format!("\n{}\n", escaped(date))));
    let tables = document.tables.iter().filter(|it| !it.is_map).map(Table::block);
    write(&mut page, &Vec::from_iter(tables.chain(document.outline())), 2);
    Ok(page)
}

fn write(page: &mut String, blocks: &[Block], level: usize) {
    for block in blocks {
        page.push('\n');
        match block {
            Block::Section(title, blocks) => {
                *page +=
                    &format!("{} {}\n", "#".repeat(level.min(DEEPEST_HEADING)), escaped(title));
                write(page, blocks, level + 1);
            }
            Block::Fields(fields) => {
                let rows =
                    fields.iter().map(|(name, value)| vec![Some(name.clone()), value.clone()]);
                table(page, &["field".into(), "value".into()], &Vec::from_iter(rows));
            }
            Block::Table { header, rows } => table(page, header, rows),
        }
    }
}

fn table(page: &mut String, header: &[String], rows: &[Vec<Option<String>>]) {
    let line = |cells: Vec<&str>| {
        format!("| {} |\n", Vec::from_iter(cells.into_iter().map(escaped)).join(" | "))
    };
    *page += &line(header.iter().map(String::as_str).collect());
    *page += &format!("|{}\n", "---|".repeat(header.len()));
    page.extend(
        rows.iter()
            .map(|row| line(row.iter().map(|cell| cell.as_deref().unwrap_or(UNKNOWN)).collect())),
    );
}

/// Text that could be markup, a mention, a link or an emoji's name goes in a code span, where nothing is any of those.
fn escaped(text: &str) -> String {
    let text = one_line(text);
    let is_inner_underscore = |index: usize| {
        text[..index].ends_with(char::is_alphanumeric)
            && text[index + 1..].starts_with(char::is_alphanumeric)
    };
    let is_plain = |(index, c): (usize, char)| {
        c.is_alphanumeric()
            || " .,-/()+%;'\"".contains(c)
            || (c == '_' && is_inner_underscore(index))
    };
    if text.char_indices().all(is_plain) && !text.contains("www.") {
        return text.into();
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    // A table is cut into cells before its code spans are found.
    format!("{fence}{gap}{}{gap}{fence}", text.replace('|', "\\|"))
}
