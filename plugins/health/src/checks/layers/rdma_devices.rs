//! The part of `layers` that is the RDMA stack's: whether each NIC has an RDMA device that jobs can open.

use probe_host_sdk::{catalogue::system::rdma_device_files as files, value::Texts};

use super::drivers::PASSTHROUGH_DRIVERS;
use crate::prelude::*;

const LOAD: &str = "load the RDMA driver, such as mlx5_ib, and check the kernel log";

pub fn judge(node: &Node, verdict: &mut Verdict) {
    if node.facts.fault.is_none() {
        devices(node, verdict);
        device_files(node, verdict);
    }
}

fn driver_of<'a>(nic: &Nic<'a>) -> Option<&'a str> {
    nic.pci?.get(pci_function::DRIVER).filter(|it| !PASSTHROUGH_DRIVERS.contains(it))
}

fn devices(node: &Node, verdict: &mut Verdict) {
    let all = || node.nics.iter().chain(&node.minor_nics).chain(&node.plain_nics);
    // A bond's RDMA device stands on its card's first function. InfiniBand has no bonds.
    let card = |nic: &Nic| nic.address.map(PciAddress::first_function);
    let is_infiniband = |nic: &Nic| nic.pci.is_some_and(class::is_infiniband);
    let with_rdma = Vec::from_iter(all().chain(&node.ignored_nics).filter(|it| it.rdma.is_some()));
    let has_one = |nic: &Nic| {
        nic.rdma.is_some()
            || !is_infiniband(nic) && with_rdma.iter().any(|it| card(it) == card(nic))
    };
    let model = |nic: &Nic| (nic.chip(), nic.address.map(|it| it.function), nic.is_fabric());

    let mut without_like = Vec::new();
    for nic in all().filter(|nic| driver_of(nic).is_some() && !has_one(nic)) {
        let name = Subject::of_nic(format!("NIC {}", shown(nic.address)), nic);
        let is_odd = all().any(|other| model(other) == model(nic) && has_one(other));
        if !is_odd && !is_infiniband(nic) && !nic.is_fabric() {
            continue;
        } else if node.facts.network.may_be_elsewhere() {
            verdict.skip_part("the RDMA devices may be in other network namespaces");
        } else if is_odd {
            let advice = "check the kernel log, and that RDMA is on in its firmware";
            let expected = "one, as identical cards have";
            verdict
                .problem("no-rdma-device", Fail, name)
                .saw("it has no RDMA device", expected)
                .advise(advice);
        } else if !with_rdma.iter().any(|it| card(it) == card(nic) || it.address.is_none()) {
            // A device with no address may be its own.
            without_like.push((nic, name));
        }
    }

    // Ethernet may be meant for plain TCP, unless GPUs have no RDMA at all. Slingshot has a stack of its own.
    let are_gpus_cut_off = !node.gpus.is_empty() && node.fabric().all(|nic| nic.rdma.is_none());
    let is_slingshot = |nic: &Nic| driver_of(nic).is_some_and(|it| it.starts_with("cxi"));
    without_like.retain(|(nic, _)| is_infiniband(nic) || are_gpus_cut_off && !is_slingshot(nic));
    if node.facts.is_a_saved_tree()
        && without_like.iter().any(|(nic, _)| !nic.netdevs.is_empty() && is_infiniband(nic))
    {
        return verdict.out_of_reach(
            "RDMA",
            "the tree has the interface of an RDMA device, and not the device",
        );
    }
    let names = Vec::from_iter(without_like.into_iter().map(|(_, name)| name));
    if !names.is_empty() {
        let observed =
            if names.len() == 1 { "it has no RDMA device" } else { "none has an RDMA device" };
        verdict
            .problem("no-rdma-device", Warn, Subject::of_many(&names))
            .saw(observed, "one for each NIC")
            .advise(LOAD);
    }
}

fn device_files(node: &Node, verdict: &mut Verdict) {
    let rails = Vec::from_iter(node.fabric().filter_map(|nic| Some((nic, nic.job_device()?))));
    if rails.len() < 2 {
        return;
    }
    let all = files::KIND.children_of(rails.iter().map(|(_, device)| *device));
    let all = Children::from(verdict.take_later(all));
    for &(nic, device) in &rails {
        let has = |device, key: Key<Texts>, sort: &str| {
            Some(all.one_of(Some(device))?.get(key)?.iter().any(|it| it == sort))
        };
        let like =
            Vec::from_iter(rails.iter().filter(|it| it.0.board() == nic.board()).map(|it| it.1));
        let having = |key, sort| like.iter().filter(|it| has(it, key, sort) == Some(true)).count();
        let lack =
            |sort| match [files::REGISTERED, files::PRESENT].map(|key| has(device, key, sort)) {
                [Some(false), _] if having(files::REGISTERED, sort) > 0 => Some((sort, true)),
                // A container is often given only its own few.
                [Some(true), Some(false)] if 2 * having(files::PRESENT, sort) >= like.len() => {
                    Some((sort, 2 * having(files::PRESENT, sort) > like.len()))
                }
                _ => None,
            };
        if let Some((sort, is_sure)) = lack("uverbs").or_else(|| lack("umad")) {
            verdict.problem("no-device-file", fail_if(is_sure && sort == "uverbs"), nic).saw(format!("it has no {sort} file in /dev/infiniband"), "one, as identical cards have").advise("check the kernel log, and reload its driver or reboot; in a container, pass the file in");
        }
    }
}
