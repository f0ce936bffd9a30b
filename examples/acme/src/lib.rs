//! Two checks for a made-up accelerator. `plugin.toml` declares them, and the files that they need.

use probe_host_sdk::{
    Failure, Key, Kind, Object, Rises, bundle, options,
    output::{self, Finding, Status},
    reads, text,
    value::{Text, Unsigned},
    versions::Range,
};

probe_host_sdk::report!(run);

const CARD: Kind = reads::kind("acme-card");
const FIRMWARE: Key<Text> = Key::new("firmware");
const FATAL_ERRORS: Key<Unsigned> = Key::new("fatal_errors");

fn run() -> Result<(), Failure> {
    let supported = bundle::text("firmware.txt")?;
    let range = Range::parse(&supported).map_err(Failure::Incomplete)?;
    let (rises, allowed) = (Rises::since("since", CARD), options::limit("acme-fatal-errors")?);

    for card in &CARD.all().required()? {
        let version = card.get(FIRMWARE);
        report(Finding {
            observed: text::shown(version),
            expected: supported.trim().into(),
            advice: "update the card's firmware".into(),
            ..finding(card, "acme-firmware", version.and_then(|it| range.contains(it)))
        });

        let new = rises.of(card, FATAL_ERRORS);
        report(Finding {
            observed: format!("{} fatal errors", text::shown(new)),
            expected: if allowed == 0.0 { "none".into() } else { format!("at most {allowed}") },
            advice: "replace the card".into(),
            ..finding(card, "acme-errors", new.map(|count| count as f64 <= allowed))
        });
    }
    Ok(())
}

/// A value that could not be read says nothing against the card.
fn finding(card: &Object, check: &str, is_fine: Option<bool>) -> Finding {
    let status = is_fine.map_or(Status::Unknown, |it| if it { Status::Ok } else { Status::Fail });
    Finding::about(card, check, status)
}

/// `health` takes the finding. The text is for those who run this report by itself.
fn report(finding: Finding) {
    let Finding { status, check, subject, observed, .. } = &finding;
    output::text(&format!("{status:8} {check} {subject}: {}\n", text::one_line(observed)));
    output::finding(&finding);
}

#[cfg(test)]
mod tests {
    use probe_host_sdk::testing::Host;

    use super::*;

    fn card(firmware: &str, errors: u64) -> Object {
        CARD.made_up("accel0").with(FIRMWARE, firmware).with(FATAL_ERRORS, errors)
    }

    fn statuses(host: Host, card: Object) -> Vec<Status> {
        let host = host.with_data("firmware.txt", include_str!("../bundle/data/firmware.txt"));
        host.with_objects([card]).run(run).findings.iter().map(|it| it.status).collect()
    }

    #[test]
    fn old_firmware_fails_and_unread_firmware_does_not() {
        assert_eq!(statuses(Host::default(), card("2.10.0", 0)), [Status::Ok; 2]);
        assert_eq!(statuses(Host::default(), card("2.3.7", 0)), [Status::Fail, Status::Ok]);
        assert_eq!(statuses(Host::default(), CARD.made_up("accel0")), [Status::Unknown; 2]);
    }

    #[test]
    fn only_new_errors_count() {
        let since = || Host::default().with_earlier("since", 60, vec![card("2.4", 3)]);
        assert_eq!(statuses(since(), card("2.4", 3))[1], Status::Ok);
        assert_eq!(statuses(since(), card("2.4", 4))[1], Status::Fail);
        assert_eq!(statuses(since().after_a_reboot(), card("2.4", 3))[1], Status::Fail);
        assert_eq!(
            statuses(since().with_limit("acme-fatal-errors", 1.0), card("2.4", 4))[1],
            Status::Ok
        );
    }
}
