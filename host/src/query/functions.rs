//! What we add to SQL.

#[expect(dead_code, reason = "the SDK uses the rest")]
#[path = "../../sdk-source/versions.rs"]
mod versions;

use rusqlite::{
    Connection, Error, Result,
    functions::{Aggregate, Context, FunctionFlags},
};

use self::versions::Range;
use super::rows::json;
use crate::hostlist::{self, MAX_HOSTS};

pub const NAMES: [&str; 3] = ["hostlist", "version_compare", "version_in"];
const MAX_TEXT_BYTES: usize = 1024;

pub fn add_to(connection: &Connection) -> Result<()> {
    let ([hostlist, compare, is_in], flags) =
        (NAMES, FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC);
    connection.create_aggregate_function(hostlist, 1, flags, HostList)?;
    connection.create_scalar_function(compare, 2, flags, |call| {
        let both = version(call, 0)?.zip(version(call, 1)?);
        Ok(both.map(|(one, other)| versions::compare(&one, &other) as i8))
    })?;
    connection.create_scalar_function(is_in, 2, flags, |call| {
        let range = Range::parse(&text(call, 1)?.unwrap_or_default()).map_err(refusal)?;
        Ok(version(call, 0)?.and_then(|version| range.contains(&version)))
    })?;
    connection.create_collation("version", |one, other| {
        let [one, other] = [one, other].map(|it| &it[..it.floor_char_boundary(MAX_TEXT_BYTES)]);
        versions::compare(one, other)
    })
}

/// Text with no digit is no version.
fn version(call: &Context, place: usize) -> Result<Option<String>> {
    Ok(text(call, place)?.filter(|it| it.contains(|c: char| c.is_ascii_digit())))
}

fn text(call: &Context, place: usize) -> Result<Option<String>> {
    match json(call.get_raw(place)) {
        serde_json::Value::Null => Ok(None),
        serde_json::Value::String(text) if text.len() > MAX_TEXT_BYTES => Err(refusal(format!(
            "a name or a version is longer than the limit of {MAX_TEXT_BYTES} bytes"
        ))),
        serde_json::Value::String(text) => Ok(Some(text)),
        // SQL has made 6.1 of 6.10 already.
        number if number.is_f64() => {
            Err(refusal(format!("put the version {number} in single quotes")))
        }
        number => Ok(Some(number.to_string())),
    }
}

fn refusal(message: String) -> Error {
    Error::UserFunctionError(message.into())
}

struct HostList;

type Hosts = std::collections::BTreeSet<String>;

impl Aggregate<Hosts, Option<String>> for HostList {
    fn init(&self, _: &mut Context) -> Result<Hosts> {
        Ok(Hosts::new())
    }

    fn step(&self, call: &mut Context, hosts: &mut Hosts) -> Result<()> {
        hosts.extend(text(call, 0)?);
        let too_many =
            || refusal(format!("a host list has more than the limit of {MAX_HOSTS} hosts"));
        (hosts.len() <= MAX_HOSTS).then_some(()).ok_or_else(too_many)
    }

    fn finalize(&self, _: &mut Context, hosts: Option<Hosts>) -> Result<Option<String>> {
        Ok(hosts
            .filter(|it| !it.is_empty())
            .map(|hosts| hostlist::fold(hosts.iter().map(String::as_str))))
    }
}
