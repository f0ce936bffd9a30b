//! Finds the rule for a message. Ours are in `rules/`, in the form that manifests and profiles use.

use std::sync::LazyLock;

use anyhow::Result;

use super::{
    forgery,
    template::{self, Captures, Template},
};
use crate::{
    input,
    model::{EventRule, PciAddress, RuleSet},
};

/// The type of an event whose rule names neither a type nor a driver.
const PLAIN_TYPE: &str = "log";

const OURS: [&str; 7] = [
    include_str!("rules/nvidia.toml"),
    include_str!("rules/amdgpu.toml"),
    include_str!("rules/nics.toml"),
    include_str!("rules/pcie.toml"),
    include_str!("rules/platform.toml"),
    include_str!("rules/storage.toml"),
    include_str!("rules/kernel.toml"),
];

pub static BUILT_IN: LazyLock<RuleSet> = LazyLock::new(|| {
    let parse =
        |it: &&str| input::toml::<RuleSet>(it.as_bytes()).expect("a test reads them").events;
    RuleSet { events: OURS.iter().flat_map(parse).collect(), is_the_sites: false }
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code<'r> {
    Number(u32),
    Word(&'r str),
}

impl<'r> Code<'r> {
    /// A rule's code is text, and must be the same as a number that a message has.
    pub fn of(text: &'r str) -> Self {
        text.parse().map_or(Self::Word(text), Self::Number)
    }

    pub fn text(self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Word(word) => word.into(),
        }
    }
}

/// What the rules make of a message.
#[derive(Clone, Copy)]
pub struct Ruling<'r> {
    pub rule: &'r EventRule,
    /// One of its cases, or the rule again.
    pub case: &'r EventRule,
    pub code: Code<'r>,
    /// Which set the rule is of. One set's rules cannot end or replace another's events.
    pub set: usize,
}

impl<'r> Ruling<'r> {
    pub fn event_type(&self) -> &'r str {
        let driver = self.rule.driver.as_deref().filter(|it| *it != EventRule::ANY_DRIVER);
        let named = self.case.event_type.as_deref().or(self.rule.event_type.as_deref());
        named.or(driver).unwrap_or(PLAIN_TYPE)
    }

    pub fn advice(&self) -> &'r str {
        let advice = self.case.advice.as_deref().or(self.rule.advice.as_deref());
        advice.unwrap_or("its rule gives no advice")
    }
}

/// A message, with what its place in the log tells.
#[derive(Clone, Copy)]
pub struct Message<'a, 'r> {
    pub text: &'a [u8],
    /// The code of the latest head.
    pub after: Option<Code<'r>>,
    /// Whether the log's form shows that it is the kernel's.
    pub is_certain: bool,
}

pub struct Classifier<'r>(Vec<Compiled<'r>>);

/// One set, with each wording where a message will look for it.
struct Compiled<'r> {
    is_the_sites: bool,
    wordings: Vec<Wording<'r>>,
    /// People type a driver's name in either case, and a set names few.
    of_drivers: Vec<(&'r str, Vec<usize>)>,
    of_any_driver: Vec<usize>,
    by_first_byte: Vec<Vec<usize>>,
}

struct Wording<'r> {
    rule: &'r EventRule,
    template: Template,
    is_open_to_forgery: bool,
    cases: Vec<(&'r EventRule, Option<Template>)>,
}

/// `DRIVER ADDRESS: TEXT`. A network interface's or an RDMA device's name can follow the address.
struct OfADevice<'a> {
    driver: &'a [u8],
    address: PciAddress,
    text: &'a [u8],
}

impl<'r> Classifier<'r> {
    pub fn new(declared: &'r [RuleSet]) -> Result<Self> {
        let sets = [&*BUILT_IN].into_iter().chain(declared);
        Ok(Self(sets.map(Compiled::new).collect::<Result<_>>()?))
    }

    pub fn classify<'a>(&self, message: Message<'a, '_>) -> Option<(Ruling<'r>, Captures<'a>)> {
        let device = OfADevice::parse(message.text);
        let mut best = None::<(Ruling, Captures)>;
        for (set, compiled) in self.0.iter().enumerate() {
            let Some((wording, found)) = compiled.first_match(message, device.as_ref()) else {
                continue;
            };
            let Some(ruling) = wording.ruling(set, message, &found) else { continue };
            // Of two profiles the later one counts, as it does for every other key.
            let is_overruled = best.as_ref().is_some_and(|(it, _)| {
                self.0[it.set].is_the_sites || it.case.severity <= ruling.case.severity
            });
            if compiled.is_the_sites || !is_overruled {
                best = Some((ruling, found));
            }
        }
        best
    }

    /// For an event whose message is not known: the one ruling that its type and code can have had.
    pub fn only_ruling(&self, event_type: &str, code: Code) -> Option<Ruling<'r>> {
        let mut possible = Vec::new();
        for (set, compiled) in self.0.iter().enumerate() {
            for Wording { rule, template, .. } in &compiled.wordings {
                let number = if let Code::Number(it) = code { Some(it) } else { None };
                for case in rule.cases.iter().chain([*rule]) {
                    let is_listed = number.is_some_and(|it| case.codes.contains(&it));
                    let own = code_of(rule, case, number.filter(|_| template.has_a_code()));
                    let Some(own) =
                        own.filter(|it| *it == code && (is_listed || case.codes.is_empty()))
                    else {
                        continue;
                    };
                    possible.push(Ruling { rule, case, code: own, set });
                    if is_listed && case.message.is_none() {
                        break;
                    }
                }
            }
        }
        possible.retain(|it| it.event_type() == event_type);
        let first = *possible.first()?;
        possible.iter().all(|it| it.case.severity == first.case.severity).then_some(first)
    }
}

impl<'r> Compiled<'r> {
    fn new(set: &'r RuleSet) -> Result<Self> {
        let mut compiled = Self {
            is_the_sites: set.is_the_sites,
            wordings: Vec::new(),
            of_drivers: Vec::new(),
            of_any_driver: Vec::new(),
            by_first_byte: vec![Vec::new(); 256],
        };
        for (rule, text) in
            set.events.iter().flat_map(|rule| rule.wordings().map(move |it| (rule, it)))
        {
            let (template, place) = (Template::new(text)?, compiled.wordings.len());
            match rule.driver.as_deref() {
                Some(EventRule::ANY_DRIVER) => compiled.of_any_driver.push(place),
                Some(driver) => match compiled
                    .of_drivers
                    .iter_mut()
                    .find(|it| it.0.eq_ignore_ascii_case(driver))
                {
                    Some((_, places)) => places.push(place),
                    None => compiled.of_drivers.push((driver, vec![place])),
                },
                None => (0..=u8::MAX)
                    .filter(|&byte| template.may_start_with(byte))
                    .for_each(|byte| compiled.by_first_byte[usize::from(byte)].push(place)),
            }
            let case =
                |it: &'r EventRule| Ok((it, it.message.as_deref().map(Template::new).transpose()?));
            compiled.wordings.push(Wording {
                rule,
                is_open_to_forgery: forgery::is_open_to_it(&template, rule.driver.is_some()),
                template,
                cases: rule.cases.iter().map(case).collect::<Result<_>>()?,
            });
        }
        Ok(compiled)
    }

    /// The driver's own rules come first, then those for any driver, then the rest.
    fn first_match<'a>(
        &self,
        message: Message<'a, '_>,
        device: Option<&OfADevice<'a>>,
    ) -> Option<(&Wording<'r>, Captures<'a>)> {
        let attempt = |&place: &usize, text: &'a [u8]| {
            let wording = &self.wordings[place];
            let found = wording.template.matches(text)?;
            let may_be_forged = wording.is_open_to_forgery
                && (!message.is_certain || forgery::may_hold_a_name(message.text));
            (!may_be_forged).then_some((wording, found))
        };
        let of_its_driver = device.and_then(|&OfADevice { driver, address, text }| {
            // Some drivers start each message with their name again, in some kernels.
            let bare = text.strip_prefix(driver).and_then(|it| it.strip_prefix(b": "));
            let own =
                self.of_drivers.iter().find(|it| it.0.as_bytes().eq_ignore_ascii_case(driver));
            let mut places = own.into_iter().flat_map(|it| &it.1).chain(&self.of_any_driver);
            let (wording, found) =
                places.find_map(|it| attempt(it, text).or_else(|| attempt(it, bare?)))?;
            Some((wording, Captures { address: found.address.or(Some(address)), ..found }))
        });
        let places = &self.by_first_byte[usize::from(*message.text.first()?)];
        of_its_driver.or_else(|| places.iter().find_map(|it| attempt(it, message.text)))
    }
}

impl<'r> Wording<'r> {
    fn ruling(&self, set: usize, message: Message, found: &Captures) -> Option<Ruling<'r>> {
        let applies = |(case, detail): &&(&EventRule, Option<Template>)| {
            // A stored event has lost its head, and stands for it with its own code.
            let mut heads = case.after.iter().chain(&case.code).map(|it| Code::of(it));
            (case.codes.is_empty() || found.code.is_some_and(|it| case.codes.contains(&it)))
                && (case.after.is_empty() || heads.any(|it| Some(it) == message.after))
                && detail.as_ref().is_none_or(|it| it.matches(message.text).is_some())
        };
        let case = self.cases.iter().find(applies).map_or(self.rule, |it| it.0);
        Some(Ruling { rule: self.rule, case, code: code_of(self.rule, case, found.code)?, set })
    }
}

fn code_of<'r>(
    rule: &'r EventRule,
    case: &'r EventRule,
    in_the_message: Option<u32>,
) -> Option<Code<'r>> {
    let declared = || case.code.as_deref().or(rule.code.as_deref()).map(Code::of);
    in_the_message.map(Code::Number).or_else(declared)
}

impl<'a> OfADevice<'a> {
    fn parse(mut rest: &'a [u8]) -> Option<Self> {
        let driver =
            Some(template::take(&mut rest, template::is_of_a_word)).filter(|it| !it.is_empty())?;
        rest = rest.strip_prefix(b" ")?;
        let address = template::address(&mut rest)?;
        if rest.starts_with(b" ") {
            template::take(&mut rest, |it| it != b':');
        }
        Some(Self { driver, address, text: rest.strip_prefix(b": ")? })
    }
}
