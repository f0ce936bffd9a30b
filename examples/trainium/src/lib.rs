//! Checks AWS's Trainium chips. The built-in checks judge their uncorrected errors, by the roles in `plugin.toml`.

use probe_host_sdk::{
    Failure, Key, Kind, Rises, options,
    output::{self, Outcome, Status},
    reads, text,
    value::Unsigned,
};

probe_host_sdk::report!(run);

const CHIP: Kind = reads::kind("trainium-chip");
const CORE: Kind = reads::kind("trainium-core");
const REPAIRABLE_ERRORS: Key<Unsigned> = Key::new("repairable_errors");
const HARDWARE_ERRORS: Key<Unsigned> = Key::new("hardware_errors");

const FINE: Outcome = (Status::Ok, "ok", "");
const UNREAD: Outcome = (Status::Unknown, "no-evidence", "check the kernel log");

fn run() -> Result<(), Failure> {
    for chip in &CHIP.all().required()? {
        let count = chip.get(REPAIRABLE_ERRORS);
        let outcome = match count {
            Some(0) => FINE,
            Some(_) => (
                Status::Fail,
                "repair-pending",
                "reload the driver or reboot, which starts the repair",
            ),
            None if chip.is_unreadable(REPAIRABLE_ERRORS) => UNREAD,
            // Older drivers have no such count.
            None => continue,
        };
        output::judged(
            chip,
            "trainium-repairs",
            outcome,
            format!("{} repairable errors", text::shown(count)),
            "none",
        );
    }
    let (rises, allowed) =
        (Rises::since("since", CORE), options::limit("trainium-hardware-errors")?);
    for core in &CORE.all().required()? {
        let count = rises.of(core, HARDWARE_ERRORS);
        let outcome = match count {
            Some(count) if count as f64 > allowed => {
                (Status::Warn, "hardware-errors", "replace the instance if this recurs")
            }
            Some(_) => FINE,
            None => UNREAD,
        };
        let observed = format!("{} hardware errors", text::shown(count));
        output::judged(core, "trainium-cores", outcome, observed, &format!("at most {allowed}"));
    }
    Ok(())
}

#[test]
fn a_pending_repair_fails_and_a_cores_errors_warn_past_their_limit() {
    use probe_host_sdk::testing::Host;
    let codes = |host: Host, count: u64| {
        let objects = [
            CHIP.made_up("neuron0").with(REPAIRABLE_ERRORS, count),
            CORE.made_up("core").with(HARDWARE_ERRORS, count),
        ];
        Vec::from_iter(host.with_objects(objects).run(run).findings.into_iter().map(|it| it.code))
    };
    assert_eq!(codes(Host::default(), 0), ["ok", "ok"]);
    assert_eq!(codes(Host::default(), 1), ["repair-pending", "hardware-errors"]);
    assert_eq!(
        codes(Host::default().with_limit("trainium-hardware-errors", 1.0), 1),
        ["repair-pending", "ok"]
    );
}
