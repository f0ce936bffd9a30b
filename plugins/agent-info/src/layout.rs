//! The report as text: the labels and order of ATMI's agent listing, then whatever else rocminfo prints.

use probe_host_sdk::{
    Key, Object, Value,
    catalogue::hsa::{hsa_agent as agent, hsa_isa as isa, hsa_pool as pool, hsa_system as system},
    text::Outline,
    value::{Numbers, Unsigned},
};

use crate::{Agent, Report};

pub fn text(report: &Report) -> String {
    let mut out = Outline::new(2).aligned_at(48);
    if let Some(object) = report.system {
        system(&mut Fields { out: &mut out, object });
    }
    for it in &report.agents {
        out.line("");
        out.line(&format!("Agent #{}:", it.own.get(agent::NUMBER).unwrap_or_default()));
        agent(&mut out, it);
    }
    out.finish()
}

fn system(f: &mut Fields) {
    f.out.line("HSA System Attributes:");
    f.plain("Runtime Version", system::VERSION);
    f.plain("Runtime Ext Version", system::EXTENSION_VERSION);
    let frequency = f.object.get(system::TIMESTAMP_FREQUENCY);
    f.out.field(
        "System Timestamp Freq.",
        frequency.map(|hertz| format!("{}MHz", hertz as f64 / 1e6)),
    );
    f.plain("Sig. Max Wait Duration", system::SIGNAL_MAX_WAIT);
    f.plain("Machine Model", system::MACHINE_MODEL);
    f.plain("System Endianness", system::ENDIANNESS);
    f.plain("Mwaitx", system::MWAITX_ENABLED);
    f.plain("XNACK Enabled", system::XNACK_ENABLED);
    f.plain("DMAbuf Support", system::DMABUF_SUPPORTED);
    f.plain("VMM Support", system::VIRTUAL_MEMORY_SUPPORTED);
}

fn agent(out: &mut Outline, Agent { own, isas, pools }: &Agent) {
    let f = &mut Fields { out, object: own };
    let runs_kernels = own.get(agent::WAVEFRONT_SIZE).is_some();
    f.plain("Agent Name", agent::NAME);
    f.plain("Agent Vendor Name", agent::VENDOR_NAME);
    f.joined("Agent Feature", agent::FEATURES, " & ");
    f.plain("Agent Profile", agent::PROFILE);
    f.plain("Agent Floating Rounding Mode", agent::ROUNDING_MODE);
    f.plain("Agent Max Queue Number", agent::MAX_QUEUES);
    f.plain("Agent Queue Min Size", agent::QUEUE_MIN_SIZE);
    f.plain("Agent Queue Max Size", agent::QUEUE_MAX_SIZE);
    f.plain("Agent Queue Type", agent::QUEUE_TYPE);
    f.plain("Agent Node", agent::NODE);
    f.plain("Agent Device Type", agent::DEVICE_TYPE);
    f.out.section("Agent Cache Info:", |out| {
        let sizes = (1..).zip(own.get(agent::CACHE_SIZES).unwrap_or_default());
        sizes
            .filter(|(_, size)| **size > 0)
            .for_each(|(level, size)| out.field(&format!("$L{level}"), Some(kilobytes(*size))));
    });
    f.plain("Agent Chip ID", agent::CHIP_ID);
    f.plain("Agent Cacheline Size", agent::CACHELINE_SIZE);
    f.out.field(
        "Agent Max Clock Frequency",
        own.get(agent::MAX_CLOCK).map(|clock| format!("{clock}MHz")),
    );
    f.plain("Agent Compute Unit", agent::COMPUTE_UNITS);
    if runs_kernels {
        f.plain("Agent Fast F16 Operation", agent::FAST_F16);
        f.plain("Agent Wavefront Size", agent::WAVEFRONT_SIZE);
        f.plain("Agent Workgroup Max Size", agent::WORKGROUP_MAX_SIZE);
        f.dimensions("Agent Workgroup Max Size Per Dimension:", agent::WORKGROUP_MAX_DIMENSIONS);
        f.plain("Agent Grid Max Size", agent::GRID_MAX_SIZE);
        f.dimensions("Agent Grid Max Size per Dimension:", agent::GRID_MAX_DIMENSIONS);
        f.plain("Agent Max number Of fbarriers Per Workgroup", agent::MAX_FBARRIERS);
    }
    f.list("Agent Memory Pools:", "Memory Pool", pools, pool);

    f.plain("Agent Uuid", agent::UUID);
    f.plain("Agent Marketing Name", agent::MARKETING_NAME);
    f.plain("Agent ASIC Revision", agent::ASIC_REVISION);
    f.plain("Agent BDFID", agent::BDF_ID);
    f.plain("Agent Internal Node ID", agent::DRIVER_NODE);
    f.plain("Agent SIMDs per CU", agent::SIMDS_PER_CU);
    f.plain("Agent Shader Engines", agent::SHADER_ENGINES);
    f.plain("Agent Shader Arrs. per Eng.", agent::SHADER_ARRAYS_PER_ENGINE);
    f.plain("Agent WatchPts on Addr. Ranges", agent::WATCH_POINTS);
    if runs_kernels {
        let waves = own.get(agent::MAX_WAVES_PER_CU).zip(own.get(agent::WAVEFRONT_SIZE));
        f.plain("Agent PCI Address", agent::PCI_ADDRESS);
        f.plain("Agent Coherent Host Access", agent::COHERENT_HOST_ACCESS);
        f.plain("Agent Is APU", agent::IS_APU);
        f.plain("Agent Max Waves Per CU", agent::MAX_WAVES_PER_CU);
        f.out.field("Agent Max Work-item Per CU", waves.map(|(waves, size)| waves * size));
        f.plain("Agent Packet Processor uCode", agent::PACKET_PROCESSOR_FIRMWARE);
        f.plain("Agent SDMA engine uCode", agent::SDMA_FIRMWARE);
        f.plain("Agent IOMMU Support", agent::IOMMU_SUPPORT);
    }
    f.list("Agent ISAs:", "ISA", isas, isa);
}

fn pool(f: &mut Fields) {
    f.plain("Memory Pool Segment", pool::SEGMENT);
    if f.object.get(pool::GLOBAL_FLAGS).is_some() {
        f.plain("Memory Pool Global Flag", pool::GLOBAL_FLAGS);
    }
    f.size("Memory Pool Size", pool::SIZE);
    f.plain("Memory Pool Allocatable", pool::ALLOCATABLE);
    if f.object.get(pool::ALLOCATABLE) == Some(true) {
        f.size("Memory Pool Alloc Granule", pool::ALLOC_GRANULE);
        f.size("Memory Pool Alloc Alignment", pool::ALLOC_ALIGNMENT);
        f.size("Memory Pool Alloc Recommended Granule", pool::ALLOC_RECOMMENDED_GRANULE);
    }
    f.plain("Memory Pool Accessible by all", pool::ACCESSIBLE_BY_ALL);
}

fn isa(f: &mut Fields) {
    f.plain("ISA Name", isa::NAME);
    f.plain("ISA Machine Models", isa::MACHINE_MODELS);
    f.plain("ISA Profiles", isa::PROFILES);
    f.plain("ISA Default Rounding Mode", isa::ROUNDING_MODES);
    f.plain("ISA Base Profile Rounding Mode", isa::BASE_ROUNDING_MODES);
    f.plain("ISA Fast f16", isa::FAST_F16);
    f.plain("ISA Workgroup Max Size", isa::WORKGROUP_MAX_SIZE);
    f.dimensions("ISA Workgroup Max Size per Dimension:", isa::WORKGROUP_MAX_DIMENSIONS);
    f.plain("ISA Grid Max Size", isa::GRID_MAX_SIZE);
    f.dimensions("ISA Grid Max Size per Dimension:", isa::GRID_MAX_DIMENSIONS);
    f.plain("ISA FBarrier Max Size", isa::MAX_FBARRIERS);
}

/// Prints one object's attributes.
struct Fields<'a> {
    out: &'a mut Outline,
    object: &'a Object,
}

impl Fields<'_> {
    fn plain<T>(&mut self, label: &str, key: Key<T>) {
        self.joined(label, key, ", ");
    }

    fn joined<T>(&mut self, label: &str, key: Key<T>, separator: &str) {
        let list =
            |names: &[String]| if names.is_empty() { "NONE".into() } else { names.join(separator) };
        let text = self.object.value(key.name).and_then(|value| match value {
            Value::Flag(flag) => Some(flag.to_string().to_uppercase()),
            Value::Unsigned(number) => Some(number.to_string()),
            Value::Text(text) => Some(text.clone()),
            Value::Choice(choice) => Some(choice.label()),
            Value::BitSet(set) => Some(list(&set.labels())),
            Value::Texts(texts) => Some(list(texts)),
            _ => None,
        });
        self.out.field(label, text);
    }

    fn size(&mut self, label: &str, key: Key<Unsigned>) {
        self.out.field(label, self.object.get(key).map(kilobytes));
    }

    fn dimensions(&mut self, heading: &str, key: Key<Numbers>) {
        let sizes = self.object.get(key).unwrap_or_default();
        self.out.section(heading, |out| {
            (0..3).for_each(|index| out.field(&format!("Dim[{index}]"), sizes.get(index)))
        });
    }

    fn list(&mut self, heading: &str, noun: &str, objects: &[Object], body: fn(&mut Fields)) {
        if objects.is_empty() {
            return;
        }
        self.out.section(heading, |out| {
            for (number, object) in (1..).zip(objects) {
                out.section(&format!("{noun} #{number}:"), |out| body(&mut Fields { out, object }));
            }
        });
    }
}

fn kilobytes(bytes: u64) -> String {
    format!("{}KB", bytes / 1024)
}
