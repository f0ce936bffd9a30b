//! The ports that a test can send through, with a worker for each.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use anyhow::{Result, ensure};
use probe_host_model::actions::{Device, Measurement, Outcome, Readiness};

use super::{
    meeting::Meeting,
    operator::{Operator, patience, wait_for},
};
use crate::{
    model::Fault,
    sources::{
        Settings,
        actions::{Address, Order, Runtime},
    },
};

const MAX_PORTS: usize = 64;
const MAX_NAME_BYTES: usize = 64;
/// For a flow in which nothing arrives.
const PATIENCE: Duration = Duration::from_secs(5);
/// For libfabric to start, or to make an endpoint. PSM2 can stall for 15 s.
const START: Duration = Duration::from_secs(30);

/// Its source and its target: each a node's place, and a port's name.
pub type Flow = [(usize, String); 2];

#[derive(Default)]
pub struct Ports {
    settings: Settings,
    all: BTreeMap<String, Device>,
    operators: BTreeMap<String, Operator>,
}

impl Ports {
    pub fn open(&mut self, names: &[String], settings: &Settings) -> Result<Vec<Device>> {
        ensure!(
            self.all.len() + names.len() <= MAX_PORTS,
            "it exceeded its limit of {MAX_PORTS} ports"
        );
        ensure!(
            names.iter().all(|it| it.len() <= MAX_NAME_BYTES),
            "a port's name is longer than {MAX_NAME_BYTES} bytes"
        );
        self.settings = settings.clone();
        let new = Vec::from_iter(names.iter().filter(|it| !self.all.contains_key(*it)));
        for (name, port) in self.start(&new) {
            let port =
                port.unwrap_or_else(|fault| Device::new(&name).unready(Readiness::Unusable, fault));
            self.operators.retain(|own, _| *own != name || port.is_ready());
            self.all.insert(name, port);
        }
        Ok(names.iter().map(|it| self.all[it].clone()).collect())
    }

    fn start(&mut self, names: &[&String]) -> BTreeMap<String, Result<Device, Fault>> {
        for &name in names {
            let mut operator = Operator::start(Runtime::Fabric, &self.settings);
            operator
                .order(&Order::Describe { port: name.clone() }, START.max(self.settings.timeout));
            self.operators.insert(name.clone(), operator);
        }
        self.replies(names.iter().copied())
    }

    fn replies<'a, T: serde::de::DeserializeOwned>(
        &mut self,
        names: impl Iterator<Item = &'a String>,
    ) -> BTreeMap<String, Result<T, Fault>> {
        wait_for(self.operators.values_mut());
        names.filter_map(|it| Some((it.clone(), self.operators.get_mut(it)?.reply()))).collect()
    }

    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.all.values()
    }

    pub fn check(&self, flows: &[Flow], meeting: &Meeting) -> Result<()> {
        let mut seen = HashSet::new();
        for end @ (node, name) in flows.iter().flatten() {
            ensure!(
                *node < meeting.nodes.len(),
                "it has named node {node}, and the party has {}",
                meeting.nodes.len()
            );
            ensure!(seen.insert(end), "it has put {name:.64} in two flows at once");
            let is_ready = name.len() <= MAX_NAME_BYTES
                && (*node != meeting.own || self.all.get(name).is_some_and(Device::is_ready));
            ensure!(is_ready, "it has named {name:.64}, which is no port that is ready for a test");
        }
        Ok(())
    }

    /// The nodes swap their endpoints' addresses, and afterwards what each end has seen.
    pub fn transfer(
        &mut self,
        flows: &[Flow],
        bytes: usize,
        time: Duration,
        meeting: &mut Meeting,
    ) -> Result<Vec<Measurement>> {
        let own = meeting.own;
        let both_ways = flows
            .iter()
            .flat_map(|[source, target]| [(source, target, true), (target, source, false)]);
        let ends = Vec::from_iter(
            both_ways
                .filter(|it| it.0.0 == own)
                .map(|(here, there, is_source)| (&here.1, there, is_source)),
        );
        let names = || ends.iter().map(|it| it.0);
        let (start, patience) =
            (START.max(self.settings.timeout), patience(&self.settings, PATIENCE));

        self.start(&Vec::from_iter(names().filter(|it| !self.operators.contains_key(*it))));
        names().for_each(|it| {
            self.operators.get_mut(it).into_iter().for_each(|it| it.order(&Order::Listen, start))
        });
        let listening = self
            .replies::<Address>(names())
            .into_iter()
            .map(|(name, it)| (name, it.map_err(|it| it.to_string())));
        let addresses = meeting.exchange(&BTreeMap::from_iter(listening))?;
        let address_of =
            |(node, name): &(usize, String)| match addresses[*node].as_ref().map(|it| it.get(name))
            {
                Some(Some(Ok(address))) => Ok(address.bytes.clone()),
                Some(Some(Err(why))) => Err((Outcome::NotRun, &**why)),
                Some(None) => Err((Outcome::NotRun, "the nodes do not run the same test")),
                None => Err((Outcome::Absent, "a node has gone")),
            };

        let mut running = Vec::new();
        for &(name, there, is_source) in &ends {
            if let (Ok(_), Ok(peer), Some(operator)) =
                (address_of(&(own, name.clone())), address_of(there), self.operators.get_mut(name))
            {
                operator.order(
                    &Order::Stream { peer, is_source, bytes, time, patience },
                    time + 3 * patience + start,
                );
                running.push(name);
            }
        }
        let not_run = |fault: Fault| Measurement::ended(Outcome::NotRun, fault.symptom);
        let seen = self
            .replies::<Measurement>(running.into_iter())
            .into_iter()
            .map(|(name, it)| (name, it.unwrap_or_else(not_run)));
        let seen = BTreeMap::from_iter(seen);
        // A worker whose flow has broken off still holds its memory and its connection.
        let is_sound =
            |name: &String| seen.get(name).is_some_and(|it| it.outcome <= Outcome::OffTheWire);
        self.operators.retain(|name, _| is_sound(name) || names().all(|it| it != name));
        let seen = meeting.exchange(&seen)?;

        let measurement = |flow @ [source, target]: &Flow| {
            let seen_at = |end: &(usize, String)| match (address_of(end), &seen[end.0]) {
                (_, None) => Measurement::ended(Outcome::Absent, "a node has gone"),
                (Err((outcome, why)), _) => Measurement::ended(outcome, why),
                (_, Some(seen)) => seen.get(&end.1).cloned().unwrap_or_default(),
            };
            let [sent, received] = flow.each_ref().map(seen_at);
            let [source_node, target_node] =
                flow.each_ref().map(|it| Some(meeting.nodes[it.0].clone()));
            let worse = if received.outcome > sent.outcome { received } else { sent };
            Measurement {
                source: source.1.clone(),
                target: target.1.clone(),
                source_node,
                target_node,
                ..worse
            }
        };
        Ok(flows.iter().map(measurement).collect())
    }
}
