//! What a running lldpd has heard. Its client starts no daemon, and has none send anything.

use std::{
    collections::HashMap,
    env,
    process::{Command, Stdio},
};

use serde_json::Value;

use super::{End, lldp, text};
use crate::ownership::Guard;

const USUAL_FOLDERS: [&str; 3] = ["/usr/sbin", "/usr/local/sbin", "/sbin"];

/// By interface. `None` if no lldpd answers.
pub fn neighbours(guard: &Guard) -> Option<HashMap<String, End>> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = USUAL_FOLDERS.map(Into::into).into_iter().chain(env::split_paths(&path));
    let client = folders
        .filter(|it| it.is_absolute())
        .map(|it| it.join("lldpcli"))
        .find(|it| it.is_file())?;
    guard.check(&client).ok()?;
    let mut command = Command::new(client);
    let output = command
        .args(["-f", "json0", "show", "neighbors", "details"])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| parse(&output.stdout))?
}

pub fn parse(json: &[u8]) -> Option<HashMap<String, End>> {
    let all: Value = serde_json::from_str(&String::from_utf8_lossy(json)).ok()?;
    let interfaces = all.get("lldp")?[0]["interface"].as_array().into_iter().flatten();
    // Of several on one port, the first counts.
    Some(interfaces.rev().filter_map(|it| Some((it["name"].as_str()?.into(), end(it)?))).collect())
}

fn end(interface: &Value) -> Option<End> {
    let word =
        |part: &str, key: &str| text(interface[part][0][key][0]["value"].as_str()?.as_bytes());
    let mut others = interface["unknown-tlvs"][0]["unknown-tlv"].as_array().into_iter().flatten();
    let pfc = others.find_map(|it| {
        let bytes = |key: &str| {
            it[key]
                .as_str()
                .unwrap_or_default()
                .split(',')
                .map(|it| u8::from_str_radix(it, 16).ok())
        };
        let is_it =
            bytes("oui").chain([it["subtype"].as_str()?.parse().ok()]).eq(lldp::PFC.map(Some));
        bytes("value").nth(1)?.filter(|_| is_it)
    });
    Some(End {
        id: word("chassis", "id")?,
        name: word("chassis", "name"),
        description: word("chassis", "descr"),
        port: word("port", "id")?,
        port_description: word("port", "descr"),
        pfc,
        ..End::default()
    })
}
