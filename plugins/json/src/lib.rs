//! Prints the document as it is, indented.

use serde_json::{Deserializer, Serializer};

probe_host_sdk::formatter!(render);

fn render(document: &str) -> Result<String, serde_json::Error> {
    let mut json = Vec::new();
    serde_transcode::transcode(
        &mut Deserializer::from_str(document),
        &mut Serializer::pretty(&mut json),
    )?;
    Ok(String::from_utf8_lossy(&json).into_owned() + "\n")
}

#[test]
fn keys_keep_their_order_and_counters_every_digit() {
    assert_eq!(
        render(r#"{"b":18446744073709551614,"a":2.5}"#).unwrap(),
        "{\n  \"b\": 18446744073709551614,\n  \"a\": 2.5\n}\n"
    );
}
