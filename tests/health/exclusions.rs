//! `--exclude` excuses only the devices that it may be hiding.

use rig::machines::{self, CX7_INFINIBAND, H100};

use crate::support::{
    Run, capture, probe_host,
    verdicts::{alarms, profile, since_now},
};

crate::cases![
    an_excluded_nic_hides_no_lost_gpu,
    an_older_snapshots_exclusion_passes_no_lost_gpu,
    one_excluded_card_excuses_only_one,
];

fn an_excluded_nic_hides_no_lost_gpu() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 8);
    let (tree, since) = (&machine.tree, since_now(&machine.tree));
    let counted = "[[expect]]\nkind = 'pci-function'\nwhere.vendor_id = 0x10de\ncount = 8";
    let without_a_nic = |flags: &str| alarms(tree, &format!("--exclude mlx5_0 {flags}"));
    without_a_nic(&since).none();
    without_a_nic(&profile(tree, "gpus = 8")).none();

    machine.take_out(&machine.gpus[5]);
    without_a_nic("").are("warn device-count", "GPUs of switch");
    without_a_nic(&since).are("fail device-count", "H100");
    without_a_nic(&profile(tree, "gpus = 8")).are("fail device-count", "GPUs");
    without_a_nic(&format!("--only expect {}", profile(tree, counted))).are("fail expect", "");
}

fn one_excluded_card_excuses_only_one() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 8);
    let flags = format!("--exclude mlx5_0 {}", profile(&machine.tree, "fabric-nics = 8"));
    alarms(&machine.tree, &flags).are("unknown device-count", "--exclude hides");
    machine.take_out(&machine.rails[5].part);
    alarms(&machine.tree, &flags).are("fail device-count", "fabric NICs");
}

/// Release 1.1 saved what was excluded, and not what that hid.
fn an_older_snapshots_exclusion_passes_no_lost_gpu() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 8);
    let (tree, since) = (&machine.tree, since_now(&machine.tree));
    machine.take_out(&machine.gpus[5]);
    let older = capture(tree, "--exclude mlx5_0").replace("\"hides\"", "\"another_key\"");
    let mut health = probe_host(&format!("health --only device-count {since} --from"));
    // The empty slot warns as well.
    let outcome = health.arg(tree.bytes("older.json", older)).outcome().exits(1);
    outcome.prints("UNKNOWN  device-count     GH100").prints("--exclude hides");
}
