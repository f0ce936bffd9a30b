//! Checks the GPUs of Intel's xe driver. Some of its files are for root alone, so its bundle must be signed.

use probe_host_sdk::{
    Failure, Key, Kind,
    output::{self, Outcome, Status},
    reads,
    value::{Flag, Text},
};

probe_host_sdk::report!(run);

const GPU: Kind = reads::kind("xe-gpu");
const THROTTLE: Kind = reads::kind("xe-throttle");
/// The file is there only in that mode.
const SURVIVABILITY: Key<Text> = Key::new("survivability");
const IS_DOWNGRADED: Key<Flag> = Key::new("is_downgraded");
const CAUSES: [Key<Flag>; 2] = [Key::new("by_heat"), Key::new("by_the_board")];

const FINE: Outcome = (Status::Ok, "ok", "");
const UNREAD: Outcome = (Status::Unknown, "no-evidence", "run it as root, from a signed bundle");

fn run() -> Result<(), Failure> {
    for gpu in &GPU.all().required()? {
        let (outcome, observed) = match (gpu.get(SURVIVABILITY), gpu.get(IS_DOWNGRADED)) {
            (Some(_), _) => (
                (Status::Fail, "survivability", "flash the firmware"),
                "it is in survivability mode",
            ),
            (_, Some(true)) => (
                (Status::Warn, "link-downgraded", "reseat the card"),
                "its firmware has slowed its link",
            ),
            _ if gpu.is_unreadable(SURVIVABILITY) || gpu.is_unreadable(IS_DOWNGRADED) => {
                (UNREAD, "its state cannot be read")
            }
            _ => (FINE, "it is at work"),
        };
        output::judged(gpu, "xe-state", outcome, observed.into(), "a GPU at work");
    }
    for part in &THROTTLE.all().required()? {
        let (outcome, observed) = match CAUSES.map(|it| part.get(it)) {
            causes if causes.contains(&Some(true)) => {
                ((Status::Warn, "throttled", "check the cooling"), "it is throttled")
            }
            _ if CAUSES.iter().any(|it| part.is_unreadable(*it)) => {
                (UNREAD, "its throttling cannot be read")
            }
            [None, None] => continue,
            _ => (FINE, "it is not throttled"),
        };
        output::judged(part, "xe-throttle", outcome, observed.into(), "no throttling by heat");
    }
    Ok(())
}

#[test]
fn survivability_fails_and_heat_warns() {
    use probe_host_sdk::{Object, testing::Host};
    let codes = |objects: [Object; 2]| {
        Vec::from_iter(
            Host::default().with_objects(objects).run(run).findings.into_iter().map(|it| it.code),
        )
    };
    let (gpu, part) =
        (|| GPU.made_up("a"), |is_hot: bool| THROTTLE.made_up("gt0").with(CAUSES[0], is_hot));
    assert_eq!(codes([gpu(), part(false)]), ["ok", "ok"]);
    assert_eq!(
        codes([gpu().with(SURVIVABILITY, "Boot"), part(true)]),
        ["survivability", "throttled"]
    );
}
