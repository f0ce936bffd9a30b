//! The attributes of HSA's objects. Each row has the attribute's number in hsa.h or hsa_ext_amd.h.

use super::ffi::{self, Agent, Runtime, Subject};
use crate::{
    model::{BitSet, Choice, Names, PciAddress, Reading, Reason, kind},
    sources::system::known,
};

pub const CPU: u32 = 0;
pub const GPU: u32 = 1;
pub const DEVICE_TYPE: u32 = 17;
const AGENT_CACHE_SIZES: u32 = 18;
const CACHE_LEVEL: u32 = 2;
const CACHE_SIZE: u32 = 3;

/// The header writes it as a mask, but the runtime takes it for the number of a bit.
const IS_APU_BIT: u8 = 1;

const DEVICE_TYPES: &Names = &[(0, "CPU"), (1, "GPU"), (2, "DSP"), (3, "AIE")];
const ENDIANNESS: &Names = &[(0, "LITTLE"), (1, "BIG")];
const MACHINE_MODELS: &Names = &[(0, "SMALL"), (1, "LARGE")];
const FEATURES: &Names = &[(1, "KERNEL_DISPATCH"), (2, "AGENT_DISPATCH")];
const PROFILES: &Names = &[(0, "BASE_PROFILE"), (1, "FULL_PROFILE")];
const ROUNDING_MODES: &Names = &[(0, "DEFAULT"), (1, "ZERO"), (2, "NEAR")];
const QUEUE_TYPES: &Names = &[(0, "MULTI"), (1, "SINGLE"), (2, "COOPERATIVE")];
const IOMMU_VERSIONS: &Names = &[(0, "NONE"), (1, "V2")];
const SEGMENTS: &Names = &[(0, "GLOBAL"), (1, "READONLY"), (2, "PRIVATE"), (3, "GROUP")];
const POOL_FLAGS: &Names = &[
    (1, "KERNARG INIT"),
    (2, "FINE GRAINED"),
    (4, "COARSE GRAINED"),
    (8, "EXTENDED FINE GRAINED"),
];
const LOCATIONS: &Names = &[(0, "CPU"), (1, "GPU")];

kind! {
    /// The runtime as a whole.
    SYSTEM = "hsa-system", fn system(runtime: &Runtime, system: &Subject) {
        /// The version of the HSA specification that it implements.
        version: String, Configuration = version(system, 0, 1);
        /// The version of AMD's extensions to that.
        extension_version: String, Configuration = version(system, 0x207, 0x208);
        /// The name of its build.
        build_version: String, Configuration = runtime.build_version();
        /// The rate of its timestamps.
        timestamp_frequency: u64 ["Hz"], Configuration = system.get(3);
        /// The longest wait for a signal.
        signal_max_wait: u64 ["timestamp ticks"], Configuration = system.get(4);
        /// `LITTLE` or `BIG`.
        endianness: Choice, Configuration = system.choice(5, ENDIANNESS);
        /// `SMALL` for 32-bit addresses, or `LARGE`.
        machine_model: Choice, Configuration = system.choice(6, MACHINE_MODELS);
        /// Whether it has shared virtual memory.
        svm_supported: bool, Configuration = system.flag(0x201);
        /// Whether it waits with the `mwaitx` instruction.
        mwaitx_enabled: bool, Configuration = system.flag(0x203);
        /// Whether it can export memory as a DMA-BUF.
        dmabuf_supported: bool, Configuration = system.flag(0x204);
        /// Whether it has the virtual memory API.
        virtual_memory_supported: bool, Configuration = system.flag(0x205);
        /// Whether GPUs retry on a page fault.
        xnack_enabled: bool, Configuration = system.flag(0x206);
    }
}

kind! {
    /// A CPU socket, a GPU or a partition of one, or another processor.
    AGENT = "hsa-agent", named ["HSA agent {pci_address}"], fn agent(agent: &Subject, number: u64, gpu: Reading<&Subject>, cache_sizes: Reading<Vec<u64>>) {
        /// Its place among the agents that the caller sees, from 1, as rocminfo counts.
        number: u64, Configuration = Ok(number);
        /// Its name, which for a GPU is its processor.
        name: String, Configuration = agent.text(0);
        /// The name that it is sold under.
        marketing_name: String, Configuration = agent.text(0xa009);
        /// Its vendor.
        vendor_name: String, Configuration + ModelName = agent.text(1);
        /// Its UUID, which the partitions of a card share.
        uuid: String, Identity = uuid(agent);
        /// `CPU`, `GPU`, `DSP` or `AIE`.
        device_type: Choice as DEVICE_TYPES, Configuration = agent.choice(DEVICE_TYPE, DEVICE_TYPES);
        /// A GPU's PCI address, with the number of the partition in place of the function.
        pci_address: String, Configuration + Function = gpu.clone().and_then(pci_address);
        /// The same, without the domain, as one number.
        bdf_id: u64, Configuration + Hexadecimal = agent.number::<u32>(0xa006);
        /// Its node, among those that the runtime can use.
        node: u64, Configuration = agent.number::<u32>(16);
        /// Its node, as the runtime's driver layer counts.
        driver_node: u64, Configuration = agent.number::<u32>(0xa004);
        /// `KERNEL_DISPATCH`, `AGENT_DISPATCH`, both or neither.
        features: BitSet, Configuration = agent.bits(2, FEATURES);
        /// `BASE_PROFILE` or `FULL_PROFILE`.
        profile: Choice, Configuration = agent.choice(4, PROFILES);
        /// `DEFAULT`, `ZERO` or `NEAR`.
        rounding_mode: Choice, Configuration = agent.choice(5, ROUNDING_MODES);
        /// How many queues it can have.
        max_queues: u64, Configuration = agent.number::<u32>(12);
        /// The smallest queue.
        queue_min_size: u64 ["packets"], Configuration = agent.number::<u32>(13);
        /// The largest queue.
        queue_max_size: u64 ["packets"], Configuration = agent.number::<u32>(14);
        /// `MULTI`, `SINGLE` or `COOPERATIVE`.
        queue_type: Choice, Configuration = agent.choice(15, QUEUE_TYPES);
        /// Its data caches from level 1 to 4, with 0 where it reports none.
        cache_sizes: Vec<u64> ["bytes"], Configuration = cache_sizes;
        /// Its cache line.
        cacheline_size: u64 ["bytes"], Configuration = agent.number::<u32>(0xa001);
        /// The chip's PCI id.
        chip_id: u64, Configuration + Hexadecimal = agent.number::<u32>(0xa000);
        /// The chip's revision, as compilers count it.
        asic_revision: u64, Configuration = agent.number::<u32>(0xa012);
        /// Its highest clock.
        max_clock: u64 ["MHz"], Configuration = agent.number::<u32>(0xa003);
        /// Its compute units, or a CPU's hardware threads.
        compute_units: u64, Configuration = agent.number::<u32>(0xa002);
        /// The SIMD units in each of them.
        simds_per_cu: u64, Configuration = agent.number::<u32>(0xa00b);
        /// Its shader engines.
        shader_engines: u64, Configuration = agent.number::<u32>(0xa00c);
        /// The shader arrays in each of them.
        shader_arrays_per_engine: u64, Configuration = agent.number::<u32>(0xa00d);
        /// Its compute dies.
        xcc_count: u64, Configuration = gpu.clone().and_then(|gpu| gpu.number::<u32>(0xa111));
        /// How many address ranges a debugger can watch.
        watch_points: u64, Configuration = agent.number::<u32>(0xa005);
        /// Whether the host reaches its memory without migration.
        coherent_host_access: bool, Configuration = gpu.clone().and_then(|gpu| gpu.flag(0xa013));
        /// Whether it shares the host's memory.
        is_apu: bool, Configuration = gpu.clone().and_then(|gpu| Ok(gpu.get::<u8>(0xa114)? & 1 << IS_APU_BIT != 0));
        /// Its memory bus.
        memory_width: u64 ["bits"], Configuration = agent.number::<u32>(0xa007);
        /// Its memory's highest clock.
        memory_max_clock: u64 ["MHz"], Configuration = agent.number::<u32>(0xa008);
        /// Whether 16-bit floats are at least as fast as 32-bit ones.
        fast_f16: bool, Configuration = gpu.clone().and_then(|gpu| gpu.flag(24));
        /// The work-items in a wavefront.
        wavefront_size: u64, Configuration = dispatching(agent).and_then(|it| it.number::<u32>(6));
        /// The wavefronts that a compute unit can hold.
        max_waves_per_cu: u64, Configuration = dispatching(agent).and_then(|it| it.number::<u32>(0xa00a));
        /// The work-items that a workgroup can have.
        workgroup_max_size: u64, Configuration = dispatching(agent).and_then(|it| it.number::<u32>(8));
        /// The same in each dimension.
        workgroup_max_dimensions: Vec<u64>, Configuration = dispatching(agent).and_then(|it| it.dimensions::<u16>(7));
        /// The work-items that a grid can have, as far as 32 bits can say. `hsa-isa` has 64.
        grid_max_size: u64, Configuration = dispatching(agent).and_then(|it| it.number::<u32>(10));
        /// The same in each dimension.
        grid_max_dimensions: Vec<u64>, Configuration = dispatching(agent).and_then(|it| it.dimensions::<u32>(9));
        /// The fine-grained barriers that a workgroup can have.
        max_fbarriers: u64, Configuration = dispatching(agent).and_then(|it| it.number::<u32>(11));
        /// The version of its packet processor's firmware.
        packet_processor_firmware: u64, Configuration = gpu.clone().and_then(|gpu| gpu.number::<u32>(0xa108));
        /// The version of its SDMA engines' firmware.
        sdma_firmware: u64, Configuration = gpu.clone().and_then(|gpu| gpu.number::<u32>(0xa109));
        /// Its SDMA engines.
        sdma_engines: u64, Configuration = gpu.clone().and_then(|gpu| gpu.number::<u32>(0xa10a));
        /// Its SDMA engines for xGMI.
        sdma_xgmi_engines: u64, Configuration = gpu.clone().and_then(|gpu| gpu.number::<u32>(0xa10b));
        /// `NONE` or `V2`.
        iommu_support: Choice, Configuration = gpu.clone().and_then(|gpu| gpu.choice(0xa110, IOMMU_VERSIONS));
    }
}

kind! {
    /// A data cache of an `hsa-agent`. A GPU lists one for each group of compute units.
    CACHE = "hsa-cache", fn cache(cache: &Subject, is_gpu: bool) {
        /// Its level.
        level: u64, Configuration = cache.number::<u8>(CACHE_LEVEL);
        /// Its size. The runtime gives a GPU's in KiB, which is converted.
        size: u64 ["bytes"], Configuration = cache.number::<u32>(CACHE_SIZE).and_then(|size| known(size, &[0])).map(|size| if is_gpu { size << 10 } else { size });
    }
}

kind! {
    /// An instruction set of an `hsa-agent`. Its own comes before a generic one.
    ISA = "hsa-isa", fn isa(isa: &Subject) {
        /// Its name, as in `amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-`.
        name: String, Configuration = isa.text(1);
        /// The machine models that it has.
        machine_models: Vec<String>, Configuration = isa.choices(5, MACHINE_MODELS);
        /// The profiles that it has.
        profiles: Vec<String>, Configuration = isa.choices(6, PROFILES);
        /// The rounding modes that can be its default.
        rounding_modes: Vec<String>, Configuration = isa.choices(7, ROUNDING_MODES);
        /// The same in the base profile.
        base_rounding_modes: Vec<String>, Configuration = isa.choices(8, ROUNDING_MODES);
        /// Whether 16-bit floats are at least as fast as 32-bit ones.
        fast_f16: bool, Configuration = isa.flag(9);
        /// The work-items that a workgroup can have.
        workgroup_max_size: u64, Configuration = isa.number::<u32>(13);
        /// The same in each dimension.
        workgroup_max_dimensions: Vec<u64>, Configuration = isa.dimensions::<u16>(12);
        /// The work-items that a grid can have.
        grid_max_size: u64, Configuration = isa.get(16);
        /// The same in each dimension.
        grid_max_dimensions: Vec<u64>, Configuration = isa.dimensions::<u32>(14);
        /// The fine-grained barriers that a workgroup can have.
        max_fbarriers: u64, Configuration = isa.number::<u32>(17);
    }
}

kind! {
    /// A memory pool of an `hsa-agent`. Its global pools are views of the same memory, so never add them up.
    POOL = "hsa-pool", fn pool(pool: &Subject) {
        /// `GLOBAL`, `READONLY`, `PRIVATE` or `GROUP`.
        segment: Choice, Configuration = pool.choice(0, SEGMENTS);
        /// For a global pool: `KERNARG INIT`, `FINE GRAINED`, `COARSE GRAINED`, `EXTENDED FINE GRAINED`.
        global_flags: BitSet, Configuration = only_if(pool.get::<u32>(0) == Ok(0), "it is not global").and_then(|()| pool.bits(1, POOL_FLAGS));
        /// `CPU` or `GPU`.
        location: Choice, Configuration = pool.choice(17, LOCATIONS);
        /// Its size.
        size: u64 ["bytes"], Configuration = pool.get(2);
        /// Whether programs can allocate from it.
        allocatable: bool, Configuration = pool.flag(5);
        /// What allocations are a multiple of.
        alloc_granule: u64 ["bytes"], Configuration = allocatable(pool).and_then(|()| pool.get(6));
        /// What they had best be a multiple of.
        alloc_recommended_granule: u64 ["bytes"], Configuration = allocatable(pool).and_then(|()| pool.get(18));
        /// What they are aligned to.
        alloc_alignment: u64 ["bytes"], Configuration = allocatable(pool).and_then(|()| pool.get(7));
        /// The largest of them.
        alloc_max_size: u64 ["bytes"], Configuration = allocatable(pool).and_then(|()| pool.get(16));
        /// Whether every agent can be given access to it.
        accessible_by_all: bool, Configuration = pool.flag(15);
    }
}

pub fn only_if(applies: bool, otherwise: &str) -> Reading<()> {
    applies.then_some(()).ok_or_else(|| Reason::Unsupported.because(otherwise))
}

/// The specification leaves several attributes undefined for an agent that runs no kernels.
fn dispatching(agent: &Subject) -> Reading<&Subject> {
    only_if(agent.get::<u32>(2)? & 1 != 0, "it runs no kernels").map(|()| agent)
}

fn allocatable(pool: &Subject) -> Reading<()> {
    only_if(pool.flag(5)?, "nothing can be allocated from it")
}

pub fn version(system: &Subject, major: u32, minor: u32) -> Reading<String> {
    Ok(format!("{}.{}", system.get::<u16>(major)?, system.get::<u16>(minor)?))
}

/// The runtime writes `CPU-XX` or `GPU-XX` for an agent that has none.
fn uuid(agent: &Subject) -> Reading<String> {
    let uuid = agent.text(0xa011)?;
    only_if(!uuid.ends_with("-XX"), "it has none").map(|()| uuid)
}

pub fn pci_address(gpu: &Subject) -> Reading<String> {
    Ok(PciAddress::new(gpu.get::<u32>(0xa00f)?, gpu.get::<u32>(0xa006)? as u16).to_string())
}

/// A CPU agent's own figures are 1024 times too large, so its caches are asked instead.
pub fn cache_sizes(runtime: &Runtime, agent: &Agent) -> Reading<Vec<u64>> {
    if agent.get::<u32>(DEVICE_TYPE)? != CPU {
        return Ok(agent.get::<[u32; 4]>(AGENT_CACHE_SIZES)?.map(Into::into).into());
    }
    let caches = runtime.of_agent(agent, ffi::CACHES)?;
    let size = |level: u8| {
        let cache = caches.iter().find(|cache| cache.get(CACHE_LEVEL) == Ok(level));
        cache.map_or(Ok(0), |cache| cache.number::<u32>(CACHE_SIZE))
    };
    (1..=4).map(size).collect()
}
