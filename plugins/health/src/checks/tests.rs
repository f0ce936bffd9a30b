//! Has the results of [`probe-host test`](tests.md). It puts nothing under load itself.
//!
//! **Fails** or **warns** for a device whose latest test did. That stands until the device passes the same test, is replaced,
//! or is acknowledged. A reboot does not end it.
//!
//! **Codes:** the test's name. For a second port, or a device with no PCI address, a `/` and the device's name follow.

use probe_host_sdk::{actions::TestResult, catalogue::ledger::ledger_test_result::*, ledger};

use crate::prelude::*;

pub const CHECK: Check = Check::new("tests", "no device that has failed its latest test", judge)
    .lasting(|_| Lifetime::Tested)
    // A rail's fault may be its switch's.
    .of_hardware(|code| code == "copies");

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("`probe-host test` has not run on this node");
    let Some(marks) = node.facts.ledger.marks() else { return };
    let results = Vec::from_iter(
        verdict.take_later(KIND.all()).iter().filter_map(|it| ledger::row::<TestResult>(it).ok()),
    );
    node.facts
        .ledger
        .mark(|it| &mut it.test_result, results.iter().filter_map(|it| it.number).max());
    for it in &results {
        let address = it.pci_address.as_deref().and_then(PciAddress::parse);
        let is_unique = address.is_some() && it.port.is_none_or(|it| it == 1);
        let code = if is_unique { it.test.clone() } else { format!("{}/{}", it.test, it.device) };
        let subject = Subject { port: it.port, ..Subject::at(&it.device, address) };
        if it.status == Status::Ok {
            verdict.has_recovered(code, address);
            verdict.ok(
                subject,
                format!("passed {} on {}", it.test, it.date.split('T').next().unwrap_or_default()),
            );
        // An older one is an episode by now, and may have ended.
        } else if it.number > marks.test_result
            && !node.ignores(address)
            && !node.profile.ignores_name(&it.device)
        {
            let [observed, expected, advice] = [&it.observed, &it.expected, &it.advice]
                .map(|text| text.as_ref().unwrap_or(&it.code));
            verdict
                .problem(&code, it.status, subject)
                .saw(format!("test {}: {observed}", it.test), expected)
                .advise(advice);
        } else {
            verdict.skip_part("no device has passed its latest test");
        }
    }
}

#[test]
fn a_new_result_counts_and_one_that_the_ledger_has_seen_does_not() {
    use probe_host_sdk::catalogue::ledger::ledger as head;
    let of_head = [(head::FOLDER, "state"), (head::DATE, "2026-01-01T00:00:00Z")];
    let node =
        of_head.into_iter().fold(h100(), |node, (key, text)| node.with(head::KIND, key, text));
    let node = node.with(head::KIND, head::IS_VOLATILE, false).with(
        head::KIND,
        head::AWAITS_ACKNOWLEDGEMENT,
        false,
    );
    let node = node
        .with(head::KIND, head::TICK, 1.0)
        .with(head::KIND, head::BOOT, 1)
        .with(KIND, NUMBER, 7);
    let texts =
        [(TEST, "rails"), (DATE, "2026-01-01"), (DEVICE, "eth1"), (STATUS, "fail"), (CODE, "slow")];
    let node = texts.into_iter().fold(node, |node, (key, text)| node.with(KIND, key, text));
    node.clone().gives(&CHECK, "fail rails/eth1");
    node.with(head::KIND, head::TEST_RESULT, 7).gives(&CHECK, "");
}
