//! `ONEAPI_DEVICE_SELECTOR`, by its documented grammar:
//!
//! ```text
//! selector = term { ";" term }            those with "!" discard, and come last
//! term     = [ "!" ] backend ":" device { "," device }
//! device   = ( "*" | "cpu" | "gpu" | "fpga" | number ) up to twice [ "." ( "*" | number ) ]
//! ```

const BACKENDS: [&str; 7] = ["*", "level_zero", "opencl", "cuda", "hip", "native_cpu", "offload"];
const TYPES: [&str; 3] = ["cpu", "gpu", "fpga"];

#[derive(Debug, Default)]
pub struct Selector(Vec<Filter>);

#[derive(Debug)]
struct Filter {
    discards: bool,
    backend: String,
    device: Device,
    names_sub_devices: bool,
}

#[derive(Debug)]
enum Device {
    Any,
    OfType(String),
    /// Counted across the platforms of a backend.
    Numbered(u32),
}

impl Selector {
    /// The error points at the bad term.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut filters, mut column) = (Vec::<Filter>::new(), 0);
        for term in text.split(';') {
            let parsed = parse_term(&term.trim().to_lowercase()).and_then(|parsed| {
                let is_late = filters.iter().any(|filter| filter.discards)
                    && parsed.iter().any(|filter| !filter.discards);
                if is_late {
                    Err("terms that discard must come after all others".into())
                } else {
                    Ok(parsed)
                }
            });
            let width = term.chars().count();
            filters.extend(parsed.map_err(|why| {
                let marks = " ".repeat(column) + &"^".repeat(width.max(1));
                format!(
                    "ONEAPI_DEVICE_SELECTOR has a bad term {term:?}: {why}\n  {text}\n  {marks}"
                )
            })?);
            column += width + 1;
        }
        Ok(Self(filters))
    }

    /// To discard a sub-device leaves its device, and with no term that accepts, all are accepted.
    pub fn selects(&self, backend: &str, device_type: &str, number: usize) -> bool {
        let matches = |filter: &&Filter| {
            let is_device = match &filter.device {
                Device::Any => true,
                Device::OfType(wanted) => wanted == device_type,
                Device::Numbered(wanted) => *wanted as usize == number,
            };
            is_device && ["*", backend].contains(&&*filter.backend)
        };
        let accepting = || self.0.iter().filter(|filter| !filter.discards);
        let is_accepted =
            accepting().next().is_none() || accepting().any(|filter| matches(&filter));
        is_accepted
            && !self
                .0
                .iter()
                .filter(matches)
                .any(|filter| filter.discards && !filter.names_sub_devices)
    }

    pub fn names_sub_devices(&self) -> bool {
        self.0.iter().any(|filter| filter.names_sub_devices)
    }
}

fn parse_term(term: &str) -> Result<Vec<Filter>, String> {
    // An empty selector, or a semicolon at its end.
    if term.is_empty() {
        return Ok(Vec::new());
    }
    let (discards, term) = term.strip_prefix('!').map_or((false, term), |rest| (true, rest));
    let (backend, devices) =
        term.split_once(':').ok_or("it must be BACKEND:DEVICES, as in opencl:gpu")?;
    if !BACKENDS.contains(&backend) {
        return Err(format!("the backend {backend:?} is not one of {}", BACKENDS.join(", ")));
    }
    let filter = |text: &str| {
        let bad = || {
            format!(
                "the device {text:?} is not *, {} or a number below 2^32, with at most two sub-devices",
                TYPES.join(", ")
            )
        };
        let number = |text: &str| text.parse::<u32>().ok().filter(|_| !text.starts_with('+'));
        let mut parts = text.trim().split('.');
        let device = match parts.next().unwrap_or_default() {
            "*" => Device::Any,
            name if TYPES.contains(&name) => Device::OfType(name.into()),
            digits => Device::Numbered(number(digits).ok_or_else(bad)?),
        };
        let below: Vec<_> = parts.collect();
        if below.len() > 2 || below.iter().any(|&part| part != "*" && number(part).is_none()) {
            return Err(bad());
        }
        Ok(Filter {
            discards,
            backend: backend.into(),
            device,
            names_sub_devices: !below.is_empty(),
        })
    };
    devices.split(',').map(filter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_accept_and_discard_across_backends() {
        let devices = [
            ("level_zero", "gpu", 0),
            ("level_zero", "gpu", 1),
            ("opencl", "cpu", 0),
            ("opencl", "gpu", 1),
        ];
        for (text, expected) in [
            ("*:gpu;!opencl:*", [true, true, false, false]),
            ("*:0", [true, false, true, false]),
            ("level_zero:1.*; opencl:cpu;", [false, true, true, false]),
            ("!level_zero:0.1", [true; 4]),
            ("!*:gpu", [false, false, true, false]),
        ] {
            let selector = Selector::parse(text).unwrap();
            assert_eq!(
                devices.map(|(backend, kind, number)| selector.selects(backend, kind, number)),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn a_term_that_discards_removes_just_what_it_would_accept() {
        let pieces =
            ["*", "opencl", "HIP", ":", ":", "gpu", "0", "1", ",", ";", "!", ".", " ", "é"];
        let (mut random, mut parsed) = (fastrand::Rng::with_seed(9), 0);
        for _ in 0..20_000 {
            let tail =
                String::from_iter((0..random.u8(1..6)).filter_map(|_| random.choice(pieces)));
            let term = format!("{}:{tail}", random.choice(&pieces[..3]).unwrap());
            let Ok(accepting) = Selector::parse(&term) else { continue };
            if !term.contains([';', '.']) {
                let discarding = Selector::parse(&format!("!{term}")).unwrap();
                for (backend, kind, number) in [("opencl", "cpu", 0), ("hip", "gpu", 1)] {
                    let [accepted, kept] =
                        [&accepting, &discarding].map(|it| it.selects(backend, kind, number));
                    assert_ne!(accepted, kept, "{term}");
                }
                parsed += 1;
            }
        }
        assert!(parsed > 1000);
    }

    #[test]
    fn the_message_points_at_the_bad_term() {
        let message = Selector::parse("cuda:0;!hip:*;opencl:1").unwrap_err();
        assert!(
            message.ends_with("all others\n  cuda:0;!hip:*;opencl:1\n                ^^^^^^^^"),
            "{message}"
        );
        for bad in [
            "opencl",
            "opencl:",
            "opencl:0,",
            "opencl:0.1.2.3",
            "opencl:0.gpu",
            "opencl:+1",
            "a:b:c",
        ] {
            assert!(Selector::parse(bad).is_err(), "{bad}");
        }
    }
}
