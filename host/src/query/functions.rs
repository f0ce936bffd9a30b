//! What we add to SQL.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use probe_host_model::versions::{self, Range};
use rusqlite::{
    Connection, Error, Result,
    functions::{Aggregate, Context, FunctionFlags},
};

use super::rows::json;
use crate::hostlist::{self, MAX_HOSTS};

pub const NAMES: [&str; 3] = ["hostlist", "version_compare", "version_in"];
const MAX_TEXT_BYTES: usize = 1024;
/// For all the host lists that a query gathers at one time. The longest list fits, with names of 64 bytes.
pub const MAX_HOST_BYTES: usize = 128 << 20;
/// What a host adds to its name in memory.
const BYTES_OF_A_HOST: usize = 64;

pub fn add_to(connection: &Connection) -> Result<()> {
    let ([hostlist, compare, is_in], flags) =
        (NAMES, FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC);
    connection.create_aggregate_function(hostlist, 1, flags, HostList::default())?;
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

#[derive(Default)]
struct HostList {
    /// Of all the lists that are not finished.
    bytes: AtomicUsize,
}

type Hosts = BTreeSet<String>;

fn size_in_memory(host: &str) -> usize {
    host.len() + BYTES_OF_A_HOST
}

impl Aggregate<Hosts, Option<String>> for HostList {
    fn init(&self, _: &mut Context) -> Result<Hosts> {
        Ok(Hosts::new())
    }

    fn step(&self, call: &mut Context, hosts: &mut Hosts) -> Result<()> {
        let Some(host) = text(call, 0)? else { return Ok(()) };
        let size = size_in_memory(&host);
        if hosts.insert(host) && self.bytes.fetch_add(size, Relaxed) + size > MAX_HOST_BYTES {
            return Err(refusal(format!(
                "the query's host lists exceed the limit of {} MiB of memory",
                MAX_HOST_BYTES >> 20
            )));
        }
        let too_many =
            || refusal(format!("a host list has more than the limit of {MAX_HOSTS} hosts"));
        (hosts.len() <= MAX_HOSTS).then_some(()).ok_or_else(too_many)
    }

    fn finalize(&self, _: &mut Context, hosts: Option<Hosts>) -> Result<Option<String>> {
        let Some(hosts) = hosts.filter(|it| !it.is_empty()) else { return Ok(None) };
        let names = || hosts.iter().map(String::as_str);
        self.bytes.fetch_sub(names().map(size_in_memory).sum(), Relaxed);
        Ok(Some(hostlist::fold(names())))
    }
}
