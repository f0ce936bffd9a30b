//! What a metric or a label may be called.

pub fn check(name: &str) -> Result<(), String> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    if name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_allowed) {
        return Ok(());
    }
    Err(format!(
        "\"{name:.64}\" cannot name a metric or a label: use lower-case letters, digits and _"
    ))
}
