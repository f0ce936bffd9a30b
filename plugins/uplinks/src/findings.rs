//! What is found of a cluster's cables.

use std::collections::{BTreeSet, HashMap};

use probe_host_sdk::{
    folder,
    output::{Finding, Status},
    repeats,
};

use crate::node::{Node, Port};

pub struct Member {
    pub name: String,
    pub node: Node,
}

pub struct Found {
    pub finding: Finding,
    /// The nodes, by their places in the cluster, each with the port's name or none.
    pub about: Vec<(usize, String)>,
}

/// A cable that is not where it belongs.
pub struct Stray<'a> {
    pub member: usize,
    pub port: &'a Port,
    /// Each as a key to pair strays by, and in words.
    pub is: (String, String),
    pub belongs: (String, String),
    pub status: Status,
    pub code: &'static str,
}

impl Found {
    /// `texts` are what was observed, what was expected, and the advice.
    pub fn new(check: &str, code: &str, status: Status, subject: String, texts: [&str; 3]) -> Self {
        let [observed, expected, advice] = texts.map(Into::into);
        let finding =
            Finding { subject, observed, expected, advice, ..Finding::new(check, code, status) };
        Self { finding, about: Vec::new() }
    }

    pub fn of_port(mut self, member: usize, port: &Port) -> Self {
        self.finding.pci_addresses.extend(port.pci_address.clone());
        self.about.push((member, port.port.clone()));
        self
    }

    /// One for each cause, with all the nodes that have it.
    pub fn unknown(
        check: &str,
        cluster: &[Member],
        causes: Vec<(usize, String)>,
        expected: &str,
        advice: &str,
    ) -> Vec<Self> {
        let found = |alike: Vec<(usize, String)>| {
            let members = BTreeSet::from_iter(alike.iter().map(|it| it.0));
            let names = folder::names_as_a_list(members.iter().map(|&it| &*cluster[it].name));
            let about = members.into_iter().map(|it| (it, String::new())).collect();
            Self {
                about,
                ..Self::new(
                    check,
                    "no-evidence",
                    Status::Unknown,
                    names,
                    [&alike[0].1, expected, advice],
                )
            }
        };
        repeats::group(causes, |it| it.1.clone()).into_iter().map(found).collect()
    }
}

pub fn subject(cluster: &[Member], member: usize, port: &Port) -> String {
    format!("{} {}", cluster[member].name, port.port).trim().into()
}

/// Two that have each other's place are one finding. Two of one node are paired first.
pub fn of_strays(check: &str, cluster: &[Member], strays: &[Stray]) -> Vec<Found> {
    let mut partners = vec![None; strays.len()];
    for is_within_a_node in [true, false] {
        let mut waiting = HashMap::<_, Vec<usize>>::new();
        for (index, it) in strays.iter().enumerate() {
            let within = is_within_a_node.then_some(it.member);
            if partners[index].is_some() {
                continue;
            }
            match waiting.get_mut(&(within, &it.belongs.0, &it.is.0)).and_then(Vec::pop) {
                Some(other) => (partners[index], partners[other]) = (Some(other), Some(index)),
                None => waiting.entry((within, &it.is.0, &it.belongs.0)).or_default().push(index),
            }
        }
    }
    let name = |it: &Stray| subject(cluster, it.member, it.port);
    let found = |(index, one): (usize, &Stray)| match partners[index] {
        None => {
            let texts = [&*one.is.1, &one.belongs.1, "move the cable"];
            Some(
                Found::new(check, one.code, one.status, name(one), texts)
                    .of_port(one.member, one.port),
            )
        }
        Some(other) if other < index => None,
        Some(other) => {
            let other = &strays[other];
            let both = |own: &str, its: &str| {
                format!("{} on {own}, and {} on {its}", name(one), name(other))
            };
            let texts = [
                &*both(&one.is.1, &other.is.1),
                &both(&one.belongs.1, &other.belongs.1),
                "exchange the two cables",
            ];
            let found = Found::new(
                check,
                "exchanged",
                one.status.max(other.status),
                format!("{} and {}", name(one), name(other)),
                texts,
            );
            Some(found.of_port(one.member, one.port).of_port(other.member, other.port))
        }
    };
    strays.iter().enumerate().filter_map(found).collect()
}

/// What needs neither a plan nor another node.
pub fn of_each_port(cluster: &[Member]) -> Vec<Found> {
    let (mut found, mut causes) = (Vec::new(), Vec::new());
    for (member, Member { node, .. }) in cluster.iter().enumerate() {
        causes.extend(node.gap.clone().map(|it| (member, it)));
        for port in &node.ports {
            causes.extend(port.silence.clone().filter(|_| port.is_unread).map(|it| (member, it)));
            let Some((end, observed)) =
                port.end.as_ref().and_then(|it| Some((it, it.unusual_errors.as_ref()?)))
            else {
                continue;
            };
            let subject = format!("{} (to {})", subject(cluster, member, port), end.place());
            let texts = [
                &**observed,
                "few errors",
                "clean and reseat both ends of the cable; if that does not help, replace it",
            ];
            found.push(
                Found::new("switch-errors", "many-errors", Status::Warn, subject, texts)
                    .of_port(member, port),
            );
        }
    }
    found.extend(Found::unknown(
        "cabling",
        cluster,
        causes,
        "a reading of each port's switch",
        "read the uplinks again, as root",
    ));
    found
}
