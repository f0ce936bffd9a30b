//! **Warns** if pstore has the record of a kernel panic. It looks in `/sys/fs/pstore` and `/var/lib/systemd/pstore`, and
//! deletes nothing.
//!
//! With a [ledger](ledger.md) a record counts once, and stands until the next boot or an acknowledgement. With `--since`,
//! it counts if the baseline lacks it. With neither, it counts if it was written in the day before this boot.
//!
//! **Codes:** `panic`.

use crate::prelude::*;

pub const CHECK: Check = Check::new("last-boot", "no panic in the boot before this one", judge)
    .lasting(|_| Lifetime::Logged);

const DAY: u64 = 86_400;
/// The ledger's mark for a node that has had no record.
const NONE: &str = "none";

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("pstore has no record of a panic");
    let (answer, ledger) = (kernel_panic::KIND.all(), &node.facts.ledger);
    let record = verdict.share(&answer).last();
    let Some(digest) = digest_in(&answer) else {
        verdict.could_read(&"pstore".into(), record, &[kernel_panic::DIGEST.name]);
        return;
    };
    let named = node.named_baseline().and_then(|it| digest_in(&it.all(kernel_panic::KIND)));
    let seen = named.or_else(|| ledger.marks()?.panic.clone());
    ledger.mark(|it| &mut it.panic, Some(digest.clone()));

    let Some(record) = record else { return };
    let time = record.get(kernel_panic::TIME).unwrap_or_default();
    let is_recent = || node.boot_time().is_none_or(|boot| time.saturating_add(DAY) >= boot);
    if seen.map_or_else(is_recent, |it| it != digest) {
        verdict
            .problem("panic", Warn, "the kernel")
            .saw("an earlier boot ended in a panic", "a clean shutdown")
            .advise(format!("read {}, and the BMC's log", shown(record.get(kernel_panic::FILE))));
        verdict.rests_on(time);
    } else {
        verdict.ok("pstore", "no new record of a panic");
    }
}

/// `None` if that is not known.
fn digest_in(answer: &Answer) -> Option<String> {
    let digest = answer.objects.last().map_or(Some(NONE), |it| it.get(kernel_panic::DIGEST));
    digest.filter(|_| answer.fault.is_none()).map(Into::into)
}

#[test]
fn a_record_that_the_baseline_lacks_warns() {
    let machine = h100().with(kernel_panic::KIND, kernel_panic::DIGEST, "a").with(
        kernel_panic::KIND,
        kernel_panic::TIME,
        1 << 40,
    );
    machine.gives(&CHECK, "warn panic");
}
