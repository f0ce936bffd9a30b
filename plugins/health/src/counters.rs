//! How far counters have risen since an earlier snapshot.

use std::cell::RefCell;

use probe_host_sdk::Value;

use crate::prelude::*;

const SETTINGS_AT_START: u64 = 3;

pub struct Baseline<'a> {
    /// `None` for the boot, at which every counter was 0.
    earlier: Option<Earlier>,
    seconds: u64,
    profile: &'a Profile,
    /// By kind, and then by id. A kind is read when it is first needed.
    objects: RefCell<BTreeMap<String, BTreeMap<String, Object>>>,
    has_rebooted: bool,
}

pub enum Change {
    Rose(u64),
    /// It began again, and has counted this much since.
    Reset(u64),
    /// The snapshot lacks it.
    Unknown,
}

/// A counter that has risen by more than its limit.
pub struct Excess {
    pub code: &'static str,
    pub status: Status,
    pub rise: u64,
    pub total: u64,
    pub observed: String,
    pub expected: String,
}

/// What an earlier snapshot is for. `--since` serves all three, and two have an option of their own that wins.
#[derive(Clone, Copy)]
pub enum Since {
    /// Errors and events that someone has seen already.
    Faults,
    Rates,
    Devices,
}

impl Since {
    /// The error says why it is missing.
    pub fn earlier(self) -> Option<Result<Earlier, String>> {
        let own = match self {
            Self::Faults => None,
            Self::Rates => Earlier::named_by("rates-since"),
            Self::Devices => Earlier::named_by("devices-since"),
        };
        let earlier = own.or_else(|| Earlier::named_by("since"))?;
        let missing = earlier.all(kernel::KIND).fault.filter(|it| it.cause == Cause::NotCaptured);
        Some(missing.map_or(Ok(earlier), |fault| Err(fault.message)))
    }
}

impl<'a> Baseline<'a> {
    /// `None` without a snapshot.
    pub fn since(since: Since, node: &Node<'a>) -> Option<Self> {
        let (earlier, seconds) = match since.earlier() {
            Some(earlier) => {
                earlier.ok().map(|it| (it.seconds_ago, it)).map(|it| (Some(it.1), it.0))?
            }
            None if matches!(since, Since::Rates) => (None, recent_boot(node)?),
            None => return None,
        };
        let then = earlier.as_ref().and_then(|it| it.all(kernel::KIND).objects.pop());
        let boots = [&then, &node.facts.kernel].map(|it| it.as_ref()?.get(kernel::BOOT_ID));
        let has_rebooted = matches!(boots, [Some(then), Some(now)] if then != now);
        Some(Self {
            earlier,
            seconds,
            profile: node.profile,
            objects: RefCell::default(),
            has_rebooted,
        })
    }

    /// For a counter whose total over a long time still means something. With no snapshot it goes by the boot.
    pub fn since_then_or_the_boot(node: &Node<'a>) -> Option<Self> {
        Self::since(Since::Rates, node).or_else(|| {
            let (earlier, objects, has_rebooted) = Default::default();
            Some(Self {
                earlier,
                seconds: node.uptime()?,
                profile: node.profile,
                objects,
                has_rebooted,
            })
        })
    }

    pub fn is_the_boot(&self) -> bool {
        self.earlier.is_none()
    }

    /// The same for a check that is unknown if the snapshot lacks some of this kind.
    pub fn with(kind: Kind, since: Since, node: &Node<'a>, verdict: &mut Verdict) -> Option<Self> {
        let baseline = Self::since(since, node)?;
        let objects =
            by_id(baseline.earlier.iter().flat_map(|it| verdict.take(it.all(kind))).collect());
        baseline.objects.borrow_mut().insert(kind.name.into(), objects);
        Some(baseline)
    }

    /// By how much a counter may have risen.
    pub fn allowed(&self, limit: &Limit) -> u64 {
        (self.profile.hourly(limit) * (self.seconds as f64 / 3600.0).max(limit.least_hours)) as u64
    }

    pub fn excess(&self, object: &Object, key: &str, limit: &Limit) -> Option<Excess> {
        let total = count(object, key)?;
        let Change::Rose(mut rise) = self.change(object, key, total) else { return None };
        let (hourly, span) = (self.profile.hourly(limit), span(self.seconds));
        let mut observed = format!("{key} rose by {rise} in {span}");
        if self.is_the_boot() {
            // An interface also loses its carrier for each setting that the node's start gives it.
            let settings =
                if key == netdev::CARRIER_DOWN_COUNT.name { SETTINGS_AT_START } else { 0 };
            rise = rise.saturating_sub(limit.at_start? + settings);
            observed += " since the boot";
        }
        (rise > self.allowed(limit)).then(|| Excess {
            code: limit.name,
            status: limit.status,
            rise,
            total,
            observed,
            expected: if hourly == 0.0 {
                "no rise".into()
            } else {
                format!("at most {hourly} an hour")
            },
        })
    }

    /// A switch that reboots, or a new setting, takes a link down once. Such a loss only warns, if the link is back.
    pub fn link_losses(&self, object: &Object, key: &str, is_back: bool) -> Option<Excess> {
        let mut losses = self.excess(object, key, limits::LINK_DOWNS)?;
        if is_back && losses.rise <= (self.seconds / window()).max(1) {
            losses.status = Status::Warn;
        }
        Some(losses)
    }

    pub fn change(&self, object: &Object, key: &str, now: u64) -> Change {
        let Some(earlier) = &self.earlier else { return Change::Rose(now) };
        let mut kinds = self.objects.borrow_mut();
        let objects = kinds
            .entry(object.kind.to_string())
            .or_insert_with(|| by_id(earlier.all_named(&object.kind).objects));
        match objects.get(&object.id).and_then(|then| count(then, key)) {
            Some(then) if then <= now && !self.has_rebooted => Change::Rose(now - then),
            Some(_) => Change::Reset(now),
            None => Change::Unknown,
        }
    }
}

/// In seconds.
pub fn window() -> u64 {
    options::integer("window").unwrap_or_default().max(1)
}

/// The uptime, if the ledger has no baseline of this boot, and the boot is within a window.
fn recent_boot(node: &Node) -> Option<u64> {
    node.facts.ledger.terms.as_ref()?;
    node.uptime().filter(|it| *it <= window())
}

fn by_id(objects: Vec<Object>) -> BTreeMap<String, Object> {
    objects.into_iter().map(|it| (it.id.clone(), it)).collect()
}

/// One bad cable moves several counters, and is one finding.
pub fn report(excesses: &[Excess], subject: &Subject, advice: &str, verdict: &mut Verdict) {
    let Some(worst) = excesses.iter().rev().max_by_key(|it| it.status) else { return };
    let joined = |text: fn(&Excess) -> &str| Vec::from_iter(excesses.iter().map(text)).join("; ");
    verdict
        .problem(worst.code, worst.status, subject)
        .saw(joined(|it| &it.observed), joined(|it| &it.expected))
        .advise(advice);
    verdict.rests_on(excesses.iter().map(|it| it.total).fold(0, u64::saturating_add));
}

/// As in `1 fatal error` and `2 fatal errors`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn span(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        _ => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

pub fn count(object: &Object, key: &str) -> Option<u64> {
    if let Value::Unsigned(count) = object.value(key)? { Some(*count) } else { None }
}

/// For errors that are never excusable: the new ones if there is a baseline, else all, and which it is.
pub fn new_errors(
    baseline: Option<&Baseline>,
    object: &Object,
    key: &str,
) -> Option<(u64, &'static str)> {
    let total = count(object, key)?;
    Some(match baseline.map(|baseline| baseline.change(object, key, total)) {
        Some(Change::Rose(rise)) => (rise, "since the snapshot"),
        _ => (total, "since the driver loaded"),
    })
}
