//! The document as YAML.
//!
//! Every string is double-quoted. Readers disagree on which bare words are text (`no`, `0x1dd8`, `00:11:22`),
//! and only there do the host's escapes of control characters keep their meaning.

use serde_json::Value;

probe_host_sdk::formatter!(render);

const RESERVED_WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

fn render(document: &str) -> serde_json::Result<String> {
    let mut yaml = String::new();
    write(&mut yaml, &serde_json::from_str(document)?, "", true);
    Ok(yaml)
}

/// `is_in_place` says that the line so far already is the indent of the first item.
fn write(yaml: &mut String, value: &Value, indent: &str, is_in_place: bool) {
    let items: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().map(|item| ("-".into(), item)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (key(name) + ":", field)).collect()
        }
        _ => Vec::new(),
    };
    if items.is_empty() {
        return yaml.extend([if is_in_place { "" } else { " " }, &scalar(value), "\n"]);
    }
    for (index, (marker, item)) in items.into_iter().enumerate() {
        match (index, is_in_place) {
            (0, true) => {}
            (0, false) => yaml.extend(["\n", indent]),
            _ => yaml.push_str(indent),
        }
        yaml.extend([marker.as_str(), if value.is_array() { " " } else { "" }]);
        write(yaml, item, &format!("{indent}  "), value.is_array());
    }
}

fn key(name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    if is_word && !RESERVED_WORDS.contains(&name) { name.into() } else { scalar(&name.into()) }
}

fn scalar(value: &Value) -> String {
    match value.as_f64().filter(|_| value.is_f64()) {
        // YAML 1.1 takes `1e21` for text.
        Some(number) if number.fract() == 0.0 => format!("{number}.0"),
        Some(number) => number.to_string(),
        // JSON lets these two through, and YAML does not.
        None => value.to_string().replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff"),
    }
}

#[test]
fn lists_and_maps_nest_as_people_write_them() {
    let yaml = render(r#"{"a":[{"no":"0x1","b":[]},[1e3]],"c":{"d":null}}"#).unwrap();
    assert_eq!(yaml, "a:\n  - \"no\": \"0x1\"\n    b: []\n  - - 1000.0\nc:\n  d: null\n");
}
