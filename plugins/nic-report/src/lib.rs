//! Network cards of every vendor, with their ports and RDMA devices.
//!
//! `facts` asks the sources, `cards` sorts their objects into cards, `merge` makes the `report` of
//! those, and `layout` or `brief` prints it.

mod brief;
mod cards;
mod facts;
mod layout;
mod merge;
mod metrics;
mod report;
#[cfg(test)]
mod tests;
mod view;

use probe_host_sdk::{Failure, options, output};

use self::{
    cards::Cards,
    facts::{Details, Devices},
};

probe_host_sdk::report!(run);

fn run() -> Result<(), Failure> {
    let (is_brief, wants_counters) = (options::flag("brief"), options::flag("stats"));
    if is_brief && wants_counters {
        return Err(Failure::Usage(
            "--brief has no room for counters, so leave out --stats".into(),
        ));
    }
    let mut kernel_fault = None;
    let devices = Devices::ask(&mut kernel_fault);
    let mut node = Cards::of(&devices);

    let names = options::texts("device");
    let unmatched = node.select(&names, options::flag("all"));
    let details = Details::ask(&node, wants_counters, &mut kernel_fault);

    let report = merge::report(&node, &devices, &details);
    report.problems.tell_user();
    output::document(&report, if is_brief { brief::text } else { layout::text });
    if !output::wants_text() {
        metrics::add(&report);
        if is_brief {
            output::table(&brief::table(&report));
        }
    }

    if let Some(fault) = kernel_fault {
        return Err(fault.into());
    }
    if !unmatched.is_empty() {
        return Err(Failure::Incomplete(format!("no NIC matches {}", unmatched.join(", "))));
    }
    if node.cards.is_empty() && names.is_empty() {
        let hint = if options::flag("all") { "" } else { "; --all shows virtual interfaces" };
        output::note(&format!("no NICs found{hint}"));
    }
    Ok(())
}
