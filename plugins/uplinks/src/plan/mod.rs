//! Holds a cluster's cables against a plan.

mod discovered;
mod names;
mod sheet;

use std::collections::{HashMap, HashSet};

use probe_host_sdk::output::{self, Status};

use self::names::plain;
use crate::{
    findings::{self, Found, Member, Stray},
    node::{End, Port},
};

const CHECK: &str = "cabling";

/// One end of a planned cable.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plug {
    pub name: String,
    pub port: String,
    /// In 16 hexadecimal digits.
    pub guid: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Cable {
    pub line: usize,
    pub ends: [Plug; 2],
}

pub fn read(bytes: &[u8]) -> Result<Vec<Cable>, String> {
    if bytes.starts_with(b"PK\x03\x04") {
        return Err("it is a workbook; save its sheet as CSV".into());
    }
    let text = str::from_utf8(bytes).ok().filter(|it| !it.contains('\0'));
    let text = text.ok_or("it is not UTF-8; save it as CSV UTF-8")?.trim_start_matches('\u{feff}');
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let cables = sheet::read(text).transpose()?.unwrap_or_else(|| discovered::read(text));
    if cables.is_empty() {
        return Err("it has no cables. A plan has the columns A-Node, A-Port, Z-Node and Z-Port, or is the output of ibnetdiscover".into());
    }
    Ok(cables)
}

/// Finds what a plan means by a plug.
struct Index<'a> {
    cluster: &'a [Member],
    by_name: HashMap<String, usize>,
    by_guid: HashMap<(&'a str, u64), (usize, &'a Port)>,
}

impl<'a> Index<'a> {
    fn of(cluster: &'a [Member]) -> Self {
        let (mut by_name, mut by_guid) = (HashMap::new(), HashMap::new());
        for (member, Member { name, node }) in cluster.iter().enumerate() {
            by_name.insert(plain(name), member);
            by_name.entry(names::short(name)).or_insert(member);
            by_guid.extend(
                node.ports
                    .iter()
                    .filter_map(|it| Some(((it.guid.as_deref()?, it.port_number), (member, it)))),
            );
        }
        Self { cluster, by_name, by_guid }
    }

    /// `None` if it is on none of the nodes. The error is a port that its node does not have.
    fn find(&self, plug: &Plug) -> Option<(usize, Result<&'a Port, String>)> {
        let by_guid =
            plug.guid.as_deref().zip(plug.port.parse().ok()).and_then(|it| self.by_guid.get(&it));
        if let Some(&(member, port)) = by_guid {
            return Some((member, Ok(port)));
        }
        // An adapter describes itself as `n1 mlx5_0`.
        let (host, adapter) =
            plug.name.split_once(' ').map_or((&*plug.name, None), |it| (it.0, Some(it.1)));
        let member =
            *self.by_name.get(&plain(host)).or_else(|| self.by_name.get(&names::short(host)))?;
        let label = adapter.map_or(plug.port.clone(), |it| format!("{}/{}", it.trim(), plug.port));
        let ports = Vec::from_iter(
            self.cluster[member].node.ports.iter().filter(|it| names::is_called(it, &label)),
        );
        Some((member, if let [port] = ports[..] { Ok(port) } else { Err(label) }))
    }
}

pub fn judge(cluster: &[Member], cables: &[Cable]) -> Result<Vec<Found>, String> {
    let index = Index::of(cluster);
    let (mut planned, mut causes, mut others) = (HashMap::new(), Vec::new(), 0);
    for cable in cables {
        let [a, z] = &cable.ends;
        let own = Vec::from_iter(
            [(a, z), (z, a)].into_iter().filter_map(|(near, far)| Some((index.find(near)?, far))),
        );
        others += usize::from(own.is_empty());
        for ((member, port), far) in own {
            match port {
                Ok(port) => {
                    let (line, first) =
                        *planned.entry((member, &port.port)).or_insert((cable.line, far));
                    if (plain(&first.name), plain(&first.port))
                        != (plain(&far.name), plain(&far.port))
                    {
                        let subject = findings::subject(cluster, member, port);
                        return Err(format!(
                            "lines {line} and {} give {subject} different places",
                            cable.line
                        ));
                    }
                }
                Err(_) if cluster[member].node.gap.is_some() => {}
                Err(label) => causes.push((
                    member,
                    format!(
                        "the plan has a port {label}, and the node has no one port of that name"
                    ),
                )),
            }
        }
    }
    if others == cables.len() {
        return Err("it names none of these nodes".into());
    }
    if others > 0 {
        output::note(&format!(
            "{others} of the plan's {} cables end at none of these nodes, and are not judged",
            cables.len()
        ));
    }

    let ends = cluster.iter().flat_map(|it| &it.node.ports).filter_map(|it| it.end.as_ref());
    let switches = HashMap::<_, _>::from_iter(
        ends.flat_map(|end| names::of_switch(end).map(move |it| (it, end))),
    );
    let switch_of = |plug: &Plug| names::of_plug(plug).find_map(|it| switches.get(&it).copied());
    let are_planned = HashSet::<_>::from_iter(
        planned.values().filter_map(|it| Some(&switch_of(it.1)?.switch_id)),
    );
    let has_rows =
        HashSet::<_>::from_iter(planned.keys().map(|it| it.0).chain(causes.iter().map(|it| it.0)));
    // A row that fits no port may be meant for the one that seems to have none.
    let has_odd_rows = HashSet::<_>::from_iter(causes.iter().map(|it| it.0));
    let (mut found, mut strays) = (Vec::new(), Vec::new());
    for (member, Member { node, .. }) in cluster.iter().enumerate() {
        if !has_rows.contains(&member) {
            causes
                .extend(node.gap.is_none().then(|| (member, "the plan has no cable of it".into())));
            continue;
        }
        for port in &node.ports {
            let mut add = |code, status, texts| {
                let subject = findings::subject(cluster, member, port);
                found.push(Found::new(CHECK, code, status, subject, texts).of_port(member, port));
            };
            let far = planned.get(&(member, &port.port)).map(|it| it.1);
            let planned_place =
                &far.map(|it| format!("{} port {}", names::shown(it), it.port)).unwrap_or_default();
            let place = &port.end.as_ref().map(End::place).unwrap_or_default();
            match (far, &port.end) {
                (None, Some(_)) if port.is_fabric && !has_odd_rows.contains(&member) => add(
                    "unplanned",
                    Status::Warn,
                    [place, "no cable, since the plan has none", "correct the plan"],
                ),
                (None, _) => {}
                (Some(_), None) if !port.has_link => {
                    add("no-link", Status::Fail, ["no link", planned_place, "check the cable"])
                }
                (Some(_), None) => causes.extend(
                    port.silence.clone().filter(|_| !port.is_unread).map(|it| (member, it)),
                ),
                (Some(far), Some(end)) => {
                    let its_switch = switch_of(far);
                    let is_the_switch =
                        names::of_plug(far).any(|it| names::of_switch(end).any(|own| own == it));
                    let Some(wanted) = names::port_key(&far.port, port.is_infiniband) else {
                        causes.push((
                            member,
                            format!(
                                "the plan's {planned_place} is no number of an InfiniBand port"
                            ),
                        ));
                        continue;
                    };
                    let is_the_port =
                        names::ports_of(end, port.is_infiniband).any(|it| it == wanted);
                    if !is_the_switch
                        && its_switch.is_none()
                        && !are_planned.contains(&end.switch_id)
                    {
                        causes.push((
                            member,
                            format!(
                                "the plan has {}, and the switch calls itself {}",
                                names::shown(far),
                                end.switch()
                            ),
                        ));
                    } else if !(is_the_switch && is_the_port) {
                        let own_port =
                            names::ports_of(end, port.is_infiniband).next().unwrap_or_default();
                        strays.push(Stray {
                            member,
                            port,
                            is: (format!("{}/{own_port}", end.switch_id), place.clone()),
                            belongs: (
                                format!(
                                    "{}/{wanted}",
                                    its_switch.map_or(&far.name, |it| &it.switch_id)
                                ),
                                planned_place.clone(),
                            ),
                            status: if is_the_switch { Status::Warn } else { Status::Fail },
                            code: if is_the_switch { "wrong-port" } else { "wrong-leaf" },
                        });
                    }
                }
            }
        }
    }
    found.extend(findings::of_strays(CHECK, cluster, &strays));
    found.extend(Found::unknown(
        CHECK,
        cluster,
        causes,
        "each cable where the plan has it",
        "correct the plan, or look at the cables",
    ));
    Ok(found)
}
