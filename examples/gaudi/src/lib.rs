//! Checks Intel's Gaudi cards. `plugin.toml` declares the files, their roles and the log's messages.

use probe_host_sdk::{
    Failure, Key, Kind, Rises, options,
    output::{self, Outcome, Status},
    reads, text,
    value::{Text, Unsigned},
};

probe_host_sdk::report!(run);

const CARD: Kind = reads::kind("gaudi-card");
const STATUS: Key<Text> = Key::new("status");
const HARD_RESETS: Key<Unsigned> = Key::new("hard_resets");

const FINE: Outcome = (Status::Ok, "ok", "");
const UNREAD: Outcome = (Status::Unknown, "no-evidence", "check the kernel log");

fn run() -> Result<(), Failure> {
    let (rises, allowed) = (Rises::since("since", CARD), options::limit("gaudi-hard-resets")?);
    for card in &CARD.all().required()? {
        let status = card.get(STATUS);
        output::judged(card, "gaudi-state", outcome_of(status), text::shown(status), "Operational");

        let resets = rises.of(card, HARD_RESETS);
        let outcome = match resets {
            Some(count) if count as f64 > allowed => {
                (Status::Warn, "hard-resets", "see `probe-host events`")
            }
            Some(_) => FINE,
            None => UNREAD,
        };
        let observed = format!("{} hard resets", text::shown(resets));
        output::judged(card, "gaudi-resets", outcome, observed, &format!("at most {allowed}"));
    }
    Ok(())
}

fn outcome_of(status: Option<&str>) -> Outcome {
    match status {
        // The driver resets a card after each job.
        Some("Operational" | "In reset after device release") => FINE,
        Some("Disabled") => {
            (Status::Fail, "disabled", "power-cycle the node, and replace the card if this recurs")
        }
        Some("Needs reset") => (Status::Fail, "needs-reset", "reset the card"),
        Some(_) => (Status::Unknown, "no-evidence", "look again when the card has started"),
        None => UNREAD,
    }
}

#[test]
fn a_card_is_judged_by_its_state_and_its_new_resets() {
    use probe_host_sdk::testing::Host;
    let card = |status: &str, resets: u64| {
        CARD.made_up("accel0").with(STATUS, status).with(HARD_RESETS, resets)
    };
    let codes = |now| {
        let host = Host::default().with_earlier("since", 60, vec![card("Operational", 2)]);
        Vec::from_iter(host.with_objects([now]).run(run).findings.into_iter().map(|it| it.code))
    };
    assert_eq!(codes(card("In reset after device release", 2)), ["ok", "ok"]);
    assert_eq!(codes(card("Needs reset", 3)), ["needs-reset", "hard-resets"]);
    assert_eq!(codes(CARD.made_up("accel0")), ["no-evidence"; 2]);
}
