//! The node as every check sees it: its GPUs and NICs, without those that the profile ignores.

use std::cell::OnceCell;

use probe_host_sdk::{
    gaps::{Gap, Lack},
    gpus::{Layer, Layers},
    ledger::Card,
    links::Links,
    nics::{Evidence, Port, Purpose},
};

use crate::{
    config_space::ConfigSpaces,
    counts::Counts,
    exclusions::{self, Exclusions},
    ledger::Ledger,
    prelude::*,
    profile::Board,
    reading::{
        VENDORS,
        declared::{self, Declared},
    },
    storage::Storage,
};

const VGA_CLASS: u64 = 0x0300;
const SOUND_CLASS: u64 = 0x0403;

/// What all checks need. It comes from the kernel alone, and reaches no firmware.
pub struct Basics {
    pub functions: Vec<Object>,
    pub kfd: Vec<Object>,
    pub numa_nodes: Vec<Object>,
    pub kernel: Option<Object>,
    pub caller: Option<Object>,
    pub exclusions: Exclusions,
    pub network: nics::Facts,
    pub ledger: Ledger,
    /// With one, devices may be missing from all of these.
    pub fault: Option<Fault>,
}

impl Basics {
    pub fn ask() -> Self {
        let mut fault = None;
        Self {
            functions: pci_function::KIND.all().keeping_fault(&mut fault),
            kfd: kfd_node::KIND.all().keeping_fault(&mut fault),
            numa_nodes: numa_node::KIND.all().keeping_fault(&mut fault),
            kernel: kernel::KIND.all().keeping_fault(&mut fault).pop(),
            caller: caller::KIND.all().keeping_fault(&mut fault).pop(),
            exclusions: Exclusions(excluded_device::KIND.all().keeping_fault(&mut fault)),
            network: nics::Facts::ask(&mut fault),
            fault,
            ledger: Ledger::read(),
        }
    }

    /// Whether this is a tree under `--sysroot`, or a snapshot of one. Only a tree has no caller's variables.
    pub fn is_a_saved_tree(&self) -> bool {
        self.caller.as_ref().is_some_and(|it| it.absence(caller::GFX_OVERRIDES).is_some())
    }

    /// Whether the user has named this source's library.
    pub fn names_library(&self, source: &str) -> bool {
        let named = self.caller.as_ref().and_then(|it| it.get(caller::NAMED_LIBRARIES));
        named.is_some_and(|named| named.iter().any(|it| it == source))
    }

    pub fn layers(&self) -> Layers<'_> {
        Layers::on_pci(&self.functions).with(Layer::Kfd, &self.kfd)
    }
}

pub struct Node<'a> {
    pub facts: &'a Basics,
    pub tree: &'a PciTree<'a>,
    pub profile: &'a Profile,
    pub gpus: Vec<GpuCard<'a>>,
    /// Accelerators that are not counted as GPUs.
    pub accelerators: Vec<PciAddress>,
    /// NVSwitches and their like.
    pub switches: Vec<PciAddress>,
    /// The compute fabric, and the other NICs that are fast or made for a fabric.
    pub nics: Vec<Nic<'a>>,
    /// Onboard NICs that happen to have RDMA. Only plain errors count against them.
    pub minor_nics: Vec<Nic<'a>>,
    /// The rest, which count only for lacking the RDMA device of a card like them.
    pub plain_nics: Vec<Nic<'a>>,
    /// The NICs that the profile calls `compute`, and that are not there.
    pub absent_rails: Vec<&'a str>,
    /// The profile's `ignore` entries that name something.
    pub ignored: Vec<&'a String>,
    /// The NICs that they name.
    pub ignored_nics: Vec<Nic<'a>>,
    pub counts: Counts,
    pub gaps: Vec<Gap>,
    pub config_spaces: ConfigSpaces,
    pub storage: Storage<'a>,
    /// The cards in service, once the ledger's have been held against the node.
    pub cards: OnceCell<Vec<Card>>,
    links: OnceCell<(Links<'a>, Option<Fault>)>,
    /// For each vendor.
    libraries: [OnceCell<Box<dyn Library>>; VENDORS.len()],
    declared: OnceCell<Declared>,
}

/// A NIC's RDMA port.
pub struct Rail<'a> {
    pub nic: &'a Nic<'a>,
    pub port: &'a Port<'a>,
    /// Its NIC's type of board.
    pub board: String,
    pub name: Subject,
}

/// A device on PCI.
pub struct Device<'a> {
    pub address: PciAddress,
    pub nic: Option<&'a Nic<'a>>,
    pub name: Subject,
}

impl<'a> Node<'a> {
    pub fn new(facts: &'a Basics, tree: &'a PciTree<'a>, profile: &'a Profile) -> Self {
        let mut gpus = GpuCard::all(facts.layers());
        let (mut accelerators, mut switches) =
            (gpus::other_accelerators(tree), gpus::switches(tree));
        let mut all_nics = facts.network.nics(tree);
        let are_major = Vec::from_iter(all_nics.iter().map(|nic| is_major(nic, &all_nics)));
        profile.purposes.overrule(&mut all_nics);
        profile.purposes.note_unknown(&all_nics);
        let absent_rails = profile.purposes.absent_rails(&all_nics);
        let counts = Counts::of(gpus.len(), &all_nics, &are_major, facts, profile)
            .with_others(accelerators.len(), tree);
        let processors =
            gpus.iter().filter_map(|gpu| gpu.address).chain(accelerators.iter().copied());
        let mut gaps = gaps::find(tree, &Vec::from_iter(processors), &all_nics, &switches);

        let mut ignored = Vec::new();
        let mut is_kept = |answers_to: &dyn Fn(&str) -> bool| {
            let before = ignored.len();
            ignored.extend(profile.ignore.iter().filter(|entry| answers_to(entry)));
            ignored.len() == before
        };
        let at = |address| move |entry: &str| PciAddress::parse(entry.trim()) == Some(address);
        gpus.retain(|gpu| gpu.address.is_none_or(|address| is_kept(&at(address))));
        accelerators.retain(|&address| is_kept(&at(address)));
        switches.retain(|&address| is_kept(&at(address)));
        gaps.retain(|gap| is_kept(&at(gap.switch)));
        gaps.retain(|gap| {
            let card = if gap.lack == Lack::FabricNic {
                exclusions::Card::Nic
            } else {
                exclusions::Card::Gpu
            };
            !facts.exclusions.may_hide_below(gap.switch, card)
        });
        let [mut nics, mut minor_nics, mut plain_nics, mut ignored_nics]: [Vec<_>; _] =
            Default::default();
        for (nic, is_major) in all_nics.into_iter().zip(are_major) {
            match is_kept(&|entry| nic.answers_to(entry)) {
                true if nic.is_fabric() || is_major => nics.push(nic),
                true if nic.rdma.is_some() => minor_nics.push(nic),
                true => plain_nics.push(nic),
                false => ignored_nics.push(nic),
            }
        }
        Self {
            facts,
            tree,
            profile,
            gpus,
            accelerators,
            switches,
            nics,
            minor_nics,
            plain_nics,
            absent_rails,
            ignored,
            ignored_nics,
            counts,
            gaps,
            config_spaces: ConfigSpaces::default(),
            storage: Storage::under(profile),
            cards: OnceCell::new(),
            links: OnceCell::new(),
            libraries: Default::default(),
            declared: OnceCell::new(),
        }
    }

    /// Whether the profile names the device, by its address or by a name of its NIC's.
    pub fn ignores(&self, address: Option<PciAddress>) -> bool {
        self.profile.ignores(address)
            || address.is_some() && self.ignored_nics.iter().any(|nic| nic.address == address)
    }

    pub fn all_nics(&self) -> impl Iterator<Item = &Nic<'a>> + Clone {
        self.nics.iter().chain(&self.minor_nics).chain(&self.plain_nics).chain(&self.ignored_nics)
    }

    pub fn fabric(&self) -> impl Iterator<Item = &Nic<'a>> + Clone {
        self.nics.iter().filter(|nic| nic.is_fabric())
    }

    /// What the profile expects of a NIC. A rail's rate and MTU are not for a like card that does other work.
    pub fn expected_of(&self, nic: &Nic) -> Board {
        let board = nic.board();
        if nic.is_fabric() {
            self.profile.fabric_board(&board)
        } else if self.fabric().any(|it| it.board() == board) {
            Board { rate: None, mtu: None, ..self.profile.board(&board) }
        } else {
            self.profile.board(&board)
        }
    }

    pub fn gpu_addresses(&self) -> Vec<PciAddress> {
        self.gpus.iter().filter(|gpu| gpu.pci.is_some()).filter_map(|gpu| gpu.address).collect()
    }

    /// Whether it has outputs for screens, and no other card is like it. A sound function shows those outputs.
    pub fn may_only_drive_a_display(&self, card: &GpuCard) -> bool {
        let (Some(pci), Some(address)) = (card.pci, card.address) else { return false };
        let is_of =
            |it: &Object, class| it.get(pci_function::CLASS).map(|it| it >> 8) == Some(class);
        let sound = self.tree.get(PciAddress { function: address.function + 1, ..address });
        let like = self.gpus.iter().filter(|it| it.pci.and_then(join::ids) == join::ids(pci));
        (is_of(pci, VGA_CLASS) || sound.is_some_and(|it| is_of(it, SOUND_CLASS)))
            && like.count() == 1
    }

    pub fn fabric_addresses(&self) -> Vec<PciAddress> {
        self.fabric().filter(|nic| nic.pci.is_some()).filter_map(|nic| nic.address).collect()
    }

    /// Those that jobs move data through, so that their links matter.
    pub fn devices(&self) -> Vec<Device<'_>> {
        let gpu = |address| Device { address, nic: None, name: Subject::gpu(Some(address)) };
        let nics = self.nics.iter().filter(|nic| nic.purpose() != Purpose::Management);
        (self.gpu_addresses().into_iter().map(gpu))
            .chain(self.accelerators.iter().map(|&it| Device::named("accelerator", it)))
            .chain(nics.filter_map(Device::of_nic))
            .collect()
    }

    /// Those, and the ones that are often wired narrow.
    pub fn all_devices(&self) -> Vec<Device<'_>> {
        let management = self.nics.iter().filter(|nic| nic.purpose() == Purpose::Management);
        let minor = self.minor_nics.iter().filter_map(Device::of_nic);
        (self.devices().into_iter().chain(management.filter_map(Device::of_nic)))
            .chain(minor)
            .chain(self.switches.iter().map(|&it| Device::named("NVSwitch", it)))
            .collect()
    }

    /// The GPUs and NICs that a capture has without their PCI functions.
    pub fn devices_off_pci(&self) -> Vec<Subject> {
        let gpus = self.gpus.iter().filter(|gpu| gpu.pci.is_none());
        let nics = self.nics.iter().filter(|nic| nic.pci.is_none()).map(Subject::from);
        gpus.map(|gpu| Subject::gpu(gpu.address)).chain(nics).collect()
    }

    pub fn links(&self) -> &(Links<'a>, Option<Fault>) {
        self.links.get_or_init(|| {
            let mut fault = None;
            let devices = self.devices().into_iter().map(|device| device.address);
            let links = Links::ask(self.tree, devices, &mut fault);
            // With a fault, each check must meet it for itself.
            self.config_spaces.keep(links.configs().filter(|_| fault.is_none()).cloned());
            (links, fault)
        })
    }

    /// Those that tell of the topic. Each is started now, if the node has its vendor's GPUs.
    pub fn libraries(&self, topic: Topic) -> impl Iterator<Item = &dyn Library> {
        let declared = declared::TOPICS.contains(&topic).then(|| self.declared() as &dyn Library);
        VENDORS
            .iter()
            .filter(move |it| it.tells(topic))
            .filter_map(|it| self.library(it.id))
            .chain(declared)
    }

    /// So that they work while the checks before theirs read the kernel.
    pub fn start_libraries(&self) {
        let mut vendors = Vec::from_iter(self.gpus.iter().filter_map(Vendor::driving));
        vendors.dedup_by_key(|it| it.id);
        let kinds = vendors.into_iter().flat_map(|it| it.first_kinds);
        kinds.copied().for_each(probe_host_sdk::facts::prefetch);
    }

    pub fn declared(&self) -> &Declared {
        self.declared.get_or_init(|| Declared::ask(self))
    }

    pub fn library_of(&self, card: &GpuCard) -> Option<&dyn Library> {
        self.library(Vendor::driving(card)?.id)
    }

    fn library(&self, id: u64) -> Option<&dyn Library> {
        let (vendor, cell) = VENDORS.iter().zip(&self.libraries).find(|it| it.0.id == id)?;
        Some(&**cell.get_or_init(|| (vendor.read)(self)))
    }

    /// Whether reading more of a device would start its vendor's library.
    pub fn would_start_a_library(&self, device: PciAddress) -> bool {
        let ids = self.tree.get(device).map(class::ids_of).filter(|ids| ids.is_gpu());
        let mut unread = VENDORS.iter().zip(&self.libraries).filter(|it| it.1.get().is_none());
        unread.any(|(vendor, _)| ids.is_some_and(|it| it.vendor == vendor.id))
    }

    /// The GPUs that can be judged on the topic. The verdict hears of the others.
    pub fn judged(&self, topic: Topic, verdict: &mut Verdict) -> Vec<(&dyn Library, &Gpu)> {
        let libraries = self.libraries(topic);
        libraries.flat_map(|it| it.judged(verdict).into_iter().map(move |gpu| (it, gpu))).collect()
    }

    pub fn reading_at(&self, topic: Topic, at: PciAddress) -> Option<(&dyn Library, &Gpu)> {
        self.libraries(topic)
            .find_map(|it| Some((it, it.gpus().iter().find(|it| it.address == Some(at))?)))
    }

    /// The ports that have cables.
    pub fn rails(&self) -> Vec<Rail<'_>> {
        self.nics.iter().flat_map(|nic| nic.ports.iter().map(|port| Rail::new(nic, port))).collect()
    }

    /// The ports that jobs use, which may be a subfunction's.
    pub fn job_rails(&self) -> Vec<Rail<'_>> {
        self.nics
            .iter()
            .flat_map(|nic| nic.job_ports.iter().map(|port| Rail::new(nic, port)))
            .collect()
    }

    /// So it is taken to be if neither has an id for its boot.
    pub fn is_in_the_boot_of(&self, earlier: &Earlier) -> bool {
        let kernels = [&earlier.all(kernel::KIND).objects.pop(), &self.facts.kernel];
        let [then, now] = kernels.map(|it| it.as_ref()?.get(kernel::BOOT_ID));
        then == now
    }

    /// In seconds.
    pub fn uptime(&self) -> Option<u64> {
        self.facts.kernel.as_ref()?.get(kernel::UPTIME)
    }

    /// Since 1970. A saved tree does not tell.
    pub fn boot_time(&self) -> Option<u64> {
        let now = clock::KIND
            .all()
            .objects
            .pop()?
            .get(clock::TIME)
            .filter(|_| !self.facts.is_a_saved_tree())?;
        (now as u64).checked_sub(self.uptime()?)
    }

    /// The snapshot that the user has named with `--since`. The ledger keeps marks instead of what outlasts a boot.
    pub fn named_baseline(&self) -> Option<Earlier> {
        Since::Faults.earlier().filter(|_| self.facts.ledger.terms.is_none())?.ok()
    }

    /// Whether it is a virtual machine, or the read that would tell has gone wrong.
    pub fn may_be_a_guest(&self) -> bool {
        let (kernel, key) = (self.facts.kernel.as_ref(), kernel::IS_VIRTUAL_MACHINE);
        kernel.is_some_and(|it| it.get(key) == Some(true) || it.is_unreadable(key))
    }

    /// Whether NVIDIA's own CPU is above the device, as in GH200 and GB200.
    pub fn is_below_grace(&self, device: PciAddress) -> bool {
        let root = self.tree.root_port(device).and_then(|it| self.tree.get(it));
        root.and_then(|it| it.get(pci_function::VENDOR_ID)) == Some(gpus::NVIDIA)
    }
}

/// Whether all checks judge a NIC even if it is no rail: it is not slow, and is made for a fabric or has a use for RDMA.
fn is_major(nic: &Nic, all: &[Nic]) -> bool {
    let has_rdma = || all.iter().any(|it| it.rdma.is_some() && it.chip() == nic.chip());
    let is_able = nic.pci.is_some_and(class::is_made_for_a_fabric)
        || nic.purpose() != Purpose::Unknown && has_rdma();
    nic.evidence != Evidence::Slow && is_able
}

impl<'a> Rail<'a> {
    pub fn new(nic: &'a Nic<'a>, port: &'a Port<'a>) -> Self {
        let (device, number) =
            (port.device.get(rdma_device::NAME), port.rdma.get(rdma_port::NUMBER));
        let name = Subject::of_nic(format!("{} port {}", shown(device), shown(number)), nic);
        Self { nic, port, board: nic.board(), name: Subject { port: number, ..name } }
    }
}

impl<'a> Device<'a> {
    fn of_nic(nic: &'a Nic<'a>) -> Option<Self> {
        let name = Subject::of_nic(format!("NIC {}", nic.name()), nic);
        Some(Self { address: nic.address.filter(|_| nic.pci.is_some())?, nic: Some(nic), name })
    }

    pub fn named(noun: &str, address: PciAddress) -> Self {
        Self { address, nic: None, name: Subject::at(format!("{noun} {address}"), [address]) }
    }
}
