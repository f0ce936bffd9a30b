use super::Host;
use crate::{
    Cause, Failure,
    catalogue::{
        kmsg::kernel_log,
        system::{rdma_device, rdma_port},
    },
    metrics::Labels,
    options, output, reads,
};

const MANIFEST: &str = "error-status = 3
    options = [{ name = 'level', type = 'text', choices = ['low', 'high'], default = 'low' }]
    checks = [{ name = 'own', rule = '' }]";

fn host() -> Host {
    Host::default().with_manifest(MANIFEST).wanting_data()
}

fn doing(host: Host, work: impl FnOnce()) {
    host.run(|| {
        work();
        Ok(())
    });
}

#[test]
fn options_are_completed_and_checked_as_on_the_command_line() {
    let level = |host: Host| {
        let outcome = host.run(|| {
            output::text(&options::texts("level").concat());
            Ok(())
        });
        (outcome.status, outcome.text)
    };
    assert_eq!(level(host()), (0, "low".into()));
    assert_eq!(
        level(host().with_option("level", "low").with_option("level", "HIGH")),
        (0, "high".into())
    );
    assert_eq!(level(host().with_option("level", "middle")), (3, String::new()));
    assert_eq!(host().run(|| Err::<(), _>(Failure::Incomplete("no".into()))).status, 3);
}

#[test]
#[should_panic = "asks for the option \"levl\""]
fn an_option_that_the_report_misspells() {
    doing(host(), || drop(options::text("levl")));
}

#[test]
#[should_panic = "gives the option \"levl\""]
fn an_option_that_the_test_misspells() {
    doing(host().with_option("levl", "high"), || drop(options::text("level")));
}

#[test]
#[should_panic = "twice"]
fn a_metric_that_is_given_twice() {
    doing(host(), || (0..2).for_each(|it| Labels::default().counter("runs_total", "", Some(it))));
}

#[test]
#[should_panic = "cannot name a metric"]
fn a_metric_with_a_bad_name() {
    doing(host(), || Labels::default().gauge("Link-Speed", "", Some(1.0)));
}

#[test]
#[should_panic = "declares no check \"other\""]
fn a_finding_of_no_check() {
    let object = rdma_port::KIND.made_up("port");
    doing(host(), || {
        output::finding(&output::Finding::about(&object, "other", output::Status::Ok))
    });
}

#[test]
#[should_panic = "no [[reads]] of the kind \"card\""]
fn a_kind_that_is_not_declared() {
    doing(host(), || drop(reads::kind("card").all()));
}

#[test]
fn a_snapshot_of_the_first_release_gives_its_values_and_its_faults() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/frozen/1.0.0/roce.json.zst");
    doing(host().with_snapshot(file), || {
        let devices = rdma_device::KIND.all().required().unwrap();
        assert_eq!(devices[0].get(rdma_device::BOARD_ID), Some("MT_0000000838"));
        let ports = rdma_port::KIND.children_of(&devices[..1]).objects;
        assert_eq!((ports.len(), ports[0].get(rdma_port::NUMBER)), (1, Some(1)));
        assert!(ports[0].attributes.iter().any(|it| it.class == crate::Class::State));
        let cause = |kind: crate::Kind| kind.all().fault.unwrap().cause;
        assert_eq!(cause(crate::catalogue::hsa::hsa_agent::KIND), Cause::Off);
        assert_eq!(cause(kernel_log::KIND), Cause::NotCaptured);
    });
}
