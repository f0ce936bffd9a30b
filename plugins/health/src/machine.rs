//! Healthy machines for the checks' own cases. Each is a released snapshot, which a case then edits.

use std::sync::LazyLock;

use probe_host_sdk::{Choice, Key, Kind, Object, facts, output::Status, value::Type};
pub use probe_host_sdk::{catalogue::nvml::*, testing::Host};

use crate::checks::Check;

#[derive(Clone, Default)]
pub struct Machine {
    healthy: &'static [Object],
    objects: Vec<Object>,
    /// Edits go to the first object of a kind whose id has this.
    place: &'static str,
    profile: &'static str,
    has_baseline: bool,
}

/// Eight H100 GPUs on NVSwitches, with InfiniBand rails.
pub fn h100() -> Machine {
    static OBJECTS: LazyLock<Vec<Object>> = LazyLock::new(|| read("nvidia"));
    Machine { healthy: &OBJECTS, objects: OBJECTS.clone(), ..Machine::default() }
}

/// A saved tree with RoCE rails.
pub fn roce() -> Machine {
    static OBJECTS: LazyLock<Vec<Object>> = LazyLock::new(|| read("roce"));
    Machine { healthy: &OBJECTS, objects: OBJECTS.clone(), ..Machine::default() }
}

pub fn choice(name: &str) -> Choice {
    Choice { number: 0, name: Some(name.into()) }
}

fn read(name: &str) -> Vec<Object> {
    let file = format!("{}/../../tests/frozen/1.1.0/{name}.json.zst", env!("CARGO_MANIFEST_DIR"));
    let mut objects = Vec::new();
    Host::default().with_snapshot(file).run(|| {
        objects.extend(facts::kinds().iter().flat_map(|kind| facts::all(kind).objects));
        Ok(())
    });
    objects
}

impl Machine {
    pub fn at(self, place: &'static str) -> Self {
        Self { place, ..self }
    }

    /// If the machine has no such object, it gets one.
    pub fn with<T: Type>(mut self, kind: Kind, key: Key<T>, value: T::Of<'_>) -> Self {
        let is_it = |it: &Object| it.kind == kind.name && it.id.contains(self.place);
        match self.objects.iter_mut().find(|it| is_it(it)) {
            Some(object) => *object = object.clone().with(key, value),
            None => self.objects.push(kind.made_up(self.place).with(key, value)),
        }
        self
    }

    pub fn with_profile(self, profile: &'static str) -> Self {
        Self { profile, ..self }
    }

    /// The healthy machine is the baseline, of an hour ago.
    pub fn since_it_was_healthy(self) -> Self {
        Self { has_baseline: true, ..self }
    }

    /// The check's problems are these, as in `fail narrow, warn slow`, and the healthy machine has none.
    #[track_caller]
    pub fn gives(self, check: &Check, expected: &str) {
        let healthy = Self { objects: self.healthy.into(), profile: "", ..self.clone() };
        assert_eq!(healthy.problems(check, Host::default()), "", "with no fault");
        assert_eq!(self.problems(check, Host::default()), expected);
    }

    pub fn problems(self, check: &Check, mut host: Host) -> String {
        if self.has_baseline {
            host = host.with_earlier("since", 3600, self.healthy.into());
        }
        let host = host.with_file("profile", "site.toml", self.profile.as_bytes());
        let outcome =
            host.with_objects(self.objects).with_option("only", check.name).run(crate::run);
        assert_eq!(outcome.failure, None);
        let problems = outcome.findings.iter().filter(|it| it.status > Status::Ok);
        Vec::from_iter(problems.map(|it| format!("{} {}", it.status, it.code))).join(", ")
    }
}
