//! Reads what `nvidia-smi` prints: `-q`, `-q -x`, `-L` and `nvlink -s`.

use std::collections::BTreeMap;

/// Values by their paths, as in `ecc_errors/volatile/dram_correctable`. A label of `-q` is in lower case, with `_` between its words.
#[derive(Default)]
pub struct Values(BTreeMap<String, String>);

#[derive(Default)]
pub struct Gpu {
    pub values: Values,
    pub instances: Vec<Values>,
}

#[derive(Default)]
pub struct Query {
    pub system: Values,
    pub gpus: Vec<Gpu>,
}

impl Values {
    /// The first value whose path ends in one of these, which `|` separates. `N/A` and its like are none.
    pub fn text(&self, ends: &str) -> Option<&str> {
        let found = ends.split('|').find_map(|end| {
            let matches = self.0.iter().filter(|(path, _)| path.ends_with(&format!("/{end}")));
            matches.min_by_key(|(path, _)| path.len())
        });
        let is_none = |text: &str| {
            ["N/A", "", "Insufficient Permissions"].contains(&text) || text.contains("deprecated")
        };
        found.map(|(_, text)| &**text).filter(|text| !is_none(text))
    }

    /// Without its unit.
    pub fn number(&self, ends: &str) -> Option<f64> {
        self.text(ends)?.split([' ', 'x']).next()?.parse().ok()
    }

    pub fn flag(&self, ends: &str) -> Option<bool> {
        Some(["Yes", "Enabled", "Active", "True"].contains(&self.text(ends)?))
    }
}

impl Gpu {
    /// As the kernel writes it.
    pub fn address(&self) -> String {
        self.values.text("pci_bus_id|bus_id").unwrap()[4..].to_lowercase()
    }
}

impl Query {
    /// The first query in a text.
    pub fn of(text: &str) -> Self {
        let mut query = Self::default();
        if text.contains("<nvidia_smi_log>") {
            query.read_xml(text)
        } else {
            query.read_outline(text)
        }
        query
    }

    fn read_xml(&mut self, text: &str) {
        let mut path = Vec::new();
        for (tag, value) in text.split('<').filter_map(|piece| piece.split_once('>')) {
            if tag.starts_with('/') {
                path.pop();
            } else if !tag.starts_with(['?', '!']) && !tag.ends_with('/') {
                path.push(tag.split(' ').next().unwrap().to_lowercase());
                self.add(&path[1..], value.trim());
            }
        }
    }

    fn read_outline(&mut self, text: &str) {
        let lines = text.lines().skip_while(|line| !line.contains("NVSMI LOG")).skip(1);
        let mut path = Vec::new();
        for line in
            lines.take_while(|line| !line.starts_with('#')).filter(|line| !line.trim().is_empty())
        {
            let (label, value) = line.split_once(" : ").unwrap_or((line, ""));
            path.truncate((line.len() - line.trim_start().len()) / 4);
            let label = if line.starts_with("GPU 0") { "gpu" } else { label.trim() };
            path.push(label.to_lowercase().replace([' ', '-'], "_"));
            self.add(&path, value.trim());
        }
    }

    fn add(&mut self, path: &[String], value: &str) {
        if path == ["gpu"] {
            self.gpus.push(Gpu::default());
        }
        let values = match self.gpus.last_mut() {
            Some(gpu) if path.iter().any(|it| it == "mig_device") => {
                if path.ends_with(&["mig_device".into()]) {
                    gpu.instances.push(Values::default());
                }
                gpu.instances.last_mut().unwrap()
            }
            Some(gpu) => &mut gpu.values,
            None => &mut self.system,
        };
        values.0.entry(format!("/{}", path.join("/"))).or_insert(value.into());
    }
}

/// From `-L`: each MIG instance's profile and UUID.
pub fn instances(text: &str) -> Vec<(String, String)> {
    let instance = |line: &str| {
        let (profile, rest) = line.strip_prefix("  MIG ")?.split_once(' ')?;
        Some((profile.into(), rest.split_once("UUID: ")?.1.trim_end_matches(')').into()))
    };
    text.lines().filter_map(instance).collect()
}

/// From `nvlink -s`, by the GPU's number: each link's MB/s, or `None` if it is inactive. If all are, there are none.
pub fn links(text: &str) -> BTreeMap<usize, Vec<Option<u64>>> {
    let (mut gpus, mut gpu) = (BTreeMap::<_, Vec<_>>::new(), 0);
    for line in text.lines().map(str::trim) {
        let Some((label, value)) = line.split_once(": ") else { continue };
        if let Some(number) = label.strip_prefix("GPU ").and_then(|it| it.parse().ok()) {
            gpu = number;
        } else if label.strip_prefix("Link ").is_some_and(|it| it.parse::<u8>().is_ok()) {
            let speed = value.strip_suffix(" GB/s").and_then(|it| it.parse::<f64>().ok());
            gpus.entry(gpu).or_default().push(speed.map(|it| (it * 1000.0).round() as u64));
        } else if value.to_lowercase().ends_with("all links are inactive") {
            gpus.insert(gpu, Vec::new());
        }
    }
    gpus
}
