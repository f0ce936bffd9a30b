//! What holds for all of the node's interfaces and RDMA devices together.

use super::{devices::Device, sysfs::Dir};
use crate::model::{Attribute, Reading, Reason, kind};

/// Some thousands of routes. The kernel lists a default route among the first.
const TABLE_BYTES: u64 = 256 << 10;
/// `RTF_UP` and `RTF_REJECT`, from linux/route.h.
const IS_UP: u64 = 0x1;
const REJECTS: u64 = 0x200;

kind! {
    /// The network as the caller's namespace has it.
    NETWORK = "network", since "1.1", named ["the network"], fn rows(sys: &Dir) {
        /// The interfaces of the default route with the lowest metric: IPv4's, or with none IPv6's.
        default_interfaces: Vec<String>, Configuration + Numbered = default_interfaces(sys);
        /// Whether an RDMA device is seen only in the network namespace that it was given to.
        rdma_is_exclusive: bool, Configuration = (sys.below("module/ib_core/parameters"))
            .ok_or_else(|| Reason::Unsupported.because("ib_core is not loaded"))
            .and_then(|module| module.parse("netns_mode", |mode| match mode {
                "N" => Some(true),
                "Y" => Some(false),
                _ => None,
            }));
    }
}

pub fn read(machine: &Device) -> Vec<Attribute> {
    rows(&machine.dir)
}

struct DefaultRoute<'a> {
    interface: &'a str,
    metric: u64,
    flags: u64,
}

fn default_interfaces(sys: &Dir) -> Reading<Vec<String>> {
    let tables = sys
        .follow("../proc/net")
        .ok_or_else(|| Reason::Unknown.because("there is no /proc/net"))?;
    let best_in = |name, parse| {
        tables.bytes(name, TABLE_BYTES).map(|it| best(&String::from_utf8_lossy(&it), parse))
    };
    match best_in("route", ipv4_route)? {
        none if none.is_empty() => Ok(best_in("ipv6_route", ipv6_route).unwrap_or(none)),
        interfaces => Ok(interfaces),
    }
}

type Parse = for<'a> fn(&[&'a str]) -> Option<DefaultRoute<'a>>;

fn best(table: &str, parse: Parse) -> Vec<String> {
    let routes = table.lines().filter_map(|line| parse(&Vec::from_iter(line.split_whitespace())));
    let routes = Vec::from_iter(routes.filter(|it| it.flags & (IS_UP | REJECTS) == IS_UP));
    let lowest = routes.iter().map(|route| route.metric).min();
    let best = routes.iter().filter(|route| Some(route.metric) == lowest);
    let mut interfaces = Vec::from_iter(best.map(|route| route.interface.to_owned()));
    interfaces.sort();
    interfaces.dedup();
    interfaces
}

fn ipv4_route<'a>(fields: &[&'a str]) -> Option<DefaultRoute<'a>> {
    let [interface, "00000000", _, flags, _, _, metric, "00000000", ..] = fields else {
        return None;
    };
    Some(DefaultRoute { interface, metric: metric.parse().ok()?, flags: hexadecimal(flags)? })
}

fn ipv6_route<'a>(fields: &[&'a str]) -> Option<DefaultRoute<'a>> {
    let [_, "00", _, _, _, metric, _, _, flags, interface] = fields else { return None };
    Some(DefaultRoute { interface, metric: hexadecimal(metric)?, flags: hexadecimal(flags)? })
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}
