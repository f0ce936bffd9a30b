//! The check `recurring`, and how the ledger tells cards apart.

use rig::{
    life::{DAY, HOUR},
    server,
};

use crate::support::{ledger::Watched, verdicts::profile};

crate::cases![
    a_lemon_stays_out_until_a_person_lets_it_back,
    a_new_card_starts_clean_and_the_old_one_brings_its_past_to_any_slot,
    cards_that_trade_places_keep_their_pasts,
    a_serial_that_cannot_be_read_is_no_replacement,
    two_gpus_with_one_serial_are_two_devices,
    a_slot_whose_cards_keep_failing_is_named,
    a_profile_sets_the_count_and_the_days,
    flaps_rules_and_overlapping_faults_make_no_lemon,
    redaction_changes_no_card,
];

fn with_a_lemon() -> Watched {
    let node = Watched::new(2);
    for _ in 0..2 {
        node.fall_and_return(0);
        node.is("");
        node.wait(4 * DAY);
    }
    node.fall_and_return(0);
    node.is("fail recurring");
    node
}

fn a_lemon_stays_out_until_a_person_lets_it_back() {
    let node = with_a_lemon();
    node.run("check").prints("3 failures: xid-79 on ").prints(&server::rail(0).gpu);
    node.wait(90 * DAY);
    node.reboot();
    node.is("fail recurring");
    node.run("acknowledge --check recurring").exits(0).prints("Ended: fail recurring");
    node.is("");
    node.fall_and_return(0);
    node.is("");
}

fn a_new_card_starts_clean_and_the_old_one_brings_its_past_to_any_slot() {
    let node = with_a_lemon();
    node.give_serial(0, "SERIAL-NEW");
    node.reboot();
    node.is("");
    node.run("history").prints("replaced  0000:13:00.0").prints("SERIAL-0 -> SERIAL-NEW");
    node.fall_and_return(0);
    node.is("");
    node.give_serial(1, "SERIAL-0");
    node.reboot();
    node.is("fail recurring");
    node.run("check --brief").prints(&server::rail(1).gpu);
}

fn cards_that_trade_places_keep_their_pasts() {
    let node = with_a_lemon();
    node.give_serial(0, "SERIAL-1");
    node.give_serial(1, "SERIAL-0");
    node.reboot();
    node.run("check --brief").exits(2).prints(&format!("recurring: GPU {}", server::rail(1).gpu));
    assert!(!node.run("history").stdout.contains("replaced"));
}

fn a_serial_that_cannot_be_read_is_no_replacement() {
    let node = with_a_lemon();
    node.tree.remove(&format!("{}/vpd", node.gpu_folder(0)));
    node.reboot();
    node.is("fail recurring");
    node.run("health --ticket").prints("SERIAL-0");
}

fn two_gpus_with_one_serial_are_two_devices() {
    let node = Watched::unseen(2);
    node.give_serial(1, "SERIAL-0");
    node.is("");
    [0, 1, 0, 1].into_iter().for_each(|gpu| node.fall_and_return(gpu));
    node.is("");
}

fn a_slot_whose_cards_keep_failing_is_named() {
    let node = Watched::new(2);
    node.tree.value("sys/bus/pci/slots/28/address", "0000:13:00");
    for (serial, problems) in [("SERIAL-A", ""), ("SERIAL-B", ""), ("SERIAL-C", "warn recurring")] {
        node.fall_and_return(0);
        node.give_serial(0, serial);
        node.reboot();
        node.is(problems);
    }
    node.run("health").prints("slot 28 of GPU 0000:13:00.0").prints("3 cards have failed in it");
    node.run("acknowledge --check recurring").exits(0);
    node.is("");
}

fn a_profile_sets_the_count_and_the_days() {
    let node = Watched::new(1);
    for _ in 0..3 {
        node.fall_and_return(0);
        node.wait(20 * DAY);
    }
    let with = |text| node.problems(&format!("health {}", profile(&node.tree, text)));
    let found = [
        "",
        "[recurring]\ncount = 2",
        "[recurring]\ndays = 41",
        "recurring = { count = 2, days = 19 }",
    ]
    .map(with);
    assert_eq!(found, ["", "fail recurring", "fail recurring", ""]);
    node.run(&format!("health {}", profile(&node.tree, "recurring.count = 0")))
        .exits(3)
        .says("nonzero");
}

fn flaps_rules_and_overlapping_faults_make_no_lemon() {
    let node = Watched::new(2);
    node.set_width(0, "8");
    for _ in 0..3 {
        node.flap(1);
        node.log_xid_79(0);
        node.run(&format!("check {}", profile(&node.tree, "rate = 200"))).exits(2);
        node.run("acknowledge").exits(0).prints("Still there: fail pcie-link");
        node.wait(2 * HOUR);
        node.is_with(&profile(&node.tree, "rate = 400"), "fail pcie-link");
    }
}

fn redaction_changes_no_card() {
    let node = with_a_lemon();
    node.reboot();
    node.log_xid_79(1);
    let shown = node.run("check --redact --format json").exits(2).stdout;
    assert!(!shown.contains("SERIAL-") && !shown.contains("node1"), "{shown}");
    node.is("fail kernel-log, fail recurring");
    let history = node.run("history").prints("serial SERIAL-1").stdout;
    assert!(!history.contains("replaced"), "{history}");
}
