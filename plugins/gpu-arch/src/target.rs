//! Target ids: `processor[revN][:feature±]...`

use std::fmt;

use serde::Serialize;

/// The only processor whose revisions differ to a compiler.
const REVISED_PROCESSOR: &str = "gfx1250";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Target {
    pub processor: String,
    pub revision: Option<u64>,
    /// `None` if the target does not say, which to a compiler means either.
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

impl Target {
    /// Takes any letter case, an ISA's full name, and features with no colon between them, as rocRoller prints them.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let id = lower.rsplit_once("--").map_or(&*lower, |(_triple, id)| id);
        let (name, features) = id.split_once(':').unwrap_or((id, ""));
        let (processor, revision) = match name.split_once("rev") {
            Some((processor, number)) => (
                processor,
                Some(
                    number
                        .parse()
                        .map_err(|_| format!("the revision in {text:?} is not a number"))?,
                ),
            ),
            None => (name, None),
        };
        let is_name = |rest: &str| {
            !rest.is_empty() && rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        if !processor.strip_prefix("gfx").is_some_and(is_name) {
            return Err(format!(
                "{text:?} is not a target; those look like gfx90a or gfx942:sramecc+:xnack-"
            ));
        }

        let mut target = Self { processor: processor.into(), revision, sramecc: None, xnack: None };
        for feature in features.split(':').flat_map(|run| run.split_inclusive(['+', '-'])) {
            let setting = match feature {
                "sramecc+" | "sramecc-" => &mut target.sramecc,
                "xnack+" | "xnack-" => &mut target.xnack,
                _ => {
                    return Err(format!(
                        "{feature:?} in {text:?} is not one of sramecc+, sramecc-, xnack+ and xnack-"
                    ));
                }
            };
            if setting.replace(feature.ends_with('+')).is_some() {
                return Err(format!("{text:?} has a feature twice"));
            }
        }
        Ok(target)
    }

    /// A device's target. A feature that is newer than this program does not hide its processor.
    pub fn of_device(text: &str, asic_revision: Option<u64>) -> Option<Self> {
        let mut target = Self::parse(text)
            .or_else(|_| Self::parse(text.split(':').next().unwrap_or(text)))
            .ok()?;
        if target.processor == REVISED_PROCESSOR {
            target.revision = target.revision.or(asic_revision);
        }
        Some(target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.processor)?;
        if let Some(revision) = self.revision {
            write!(f, "rev{revision}")?;
        }
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(is_on) = setting {
                write!(f, ":{name}{}", if is_on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_canonical_target() {
        for (typed, canonical) in [
            ("GFX90A:xnack-:SRAMECC+", "gfx90a:sramecc+:xnack-"),
            ("gfx950:sramecc+xnack+", "gfx950:sramecc+:xnack+"),
            ("amdgcn-amd-amdhsa--gfx9-4-generic:xnack-", "gfx9-4-generic:xnack-"),
            (" gfx1250rev1 ", "gfx1250rev1"),
        ] {
            assert_eq!(Target::parse(typed).unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn whatever_parses_prints_as_a_target_that_parses_to_the_same() {
        let pieces = [
            "gfx", "GFX", "90a", "11", "-generic", "rev", "1", ":", "xnack", "sramecc", "+", "-",
            "--", "é", " ",
        ];
        let (mut random, mut parsed) = (fastrand::Rng::with_seed(8), 0);
        for _ in 0..20_000 {
            let tail = String::from_iter((0..random.u8(..7)).filter_map(|_| random.choice(pieces)));
            if let Ok(target) = Target::parse(&format!("gfx{tail}")) {
                assert_eq!(Target::parse(&target.to_string()), Ok(target), "gfx{tail}");
                parsed += 1;
            }
        }
        assert!(parsed > 1000);
    }

    #[test]
    fn a_mistake_is_named() {
        for (typed, cause) in [
            ("sm_90", "is not a target"),
            ("gfx", "is not a target"),
            ("gfx90a:xnack", "\"xnack\" in"),
            ("gfx90a:xnack+:xnack-", "twice"),
            ("gfx1250revx", "not a number"),
        ] {
            assert!(Target::parse(typed).unwrap_err().contains(cause), "{typed}");
        }
    }

    #[test]
    fn only_gfx1250_takes_its_revision_from_the_device() {
        let of_device = |text| Target::of_device(text, Some(1)).unwrap().to_string();
        assert_eq!(
            ["gfx1250", "gfx1250rev0", "gfx942:later+"].map(of_device),
            ["gfx1250rev1", "gfx1250rev0", "gfx942"]
        );
    }
}
