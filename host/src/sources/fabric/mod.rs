//! What libfabric's providers offer.

pub mod abi;
mod ffi;
mod hints;
pub mod names;
mod sections;

use std::{env, fs, ops::Range};

use self::{
    ffi::{Fabric, Record},
    sections::SECTIONS,
};
use super::{
    Message, Opened, Part, Session, Settings, Sink, Source,
    library::LibrarySpec,
    system::{self, PciAddress, if_set},
};
use crate::inventory::{
    Attribute, Cause, Choice, Fault, Kind, Names, Question, Reading, Reason, kind,
};

pub static SOURCE: Source = Source {
    name: "fabric",
    library: Some(LIBRARY),
    takes_hints: true,
    parts: &[Part { kinds, open }],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "fabric",
    title: "libfabric",
    sonames: &["libfabric.so.1", "libfabric.so"],
    anchor: "fi_getinfo",
    folders: || vec!["/opt/amazon/efa/lib64".into(), "/opt/amazon/efa/lib".into()],
};

/// 1.9 brought the last field that every struct is taken to have.
const VERSIONS: Range<(u32, u32)> = (1, 9)..(3, 0);
const PROVIDER_FILTER: &str = "FI_PROVIDER";
const NO_DATA: u32 = 61;
const PCI_BUS: u64 = 1;
const PARAMETER_TYPES: &Names = &[(0, "string"), (1, "integer"), (2, "boolean"), (3, "size")];

kind! {
    /// The library. Asking for this runs no provider.
    LIBRARY_KIND = "fabric-library", fn library_rows(session: &Libfabric) {
        /// Its release.
        version: String, Configuration = given(session.fabric.release());
        /// The version of the interface that it is asked with, which is its newest.
        api_version: String, Configuration = Ok(format!("{}.{}", session.fabric.version.0, session.fabric.version.1));
        /// The caller's `FI_PROVIDER`.
        provider_filter: String, State = if_set(session.filter.clone());
        /// Whether the kernel has an RDMA device for it.
        has_rdma_device: bool, Configuration = Ok(session.has_rdma_device);
    }
}

kind! {
    /// The hints that this release takes. Each key gives `number` (in decimal), `version` or `text`; or `one` or `any`, and
    /// then the names to choose from, which `any` joins with `|`. There are also `node`, `service`, and the flags `source` and
    /// `providers_only`, whose values do not count.
    HINTS = "fabric-hints";
}

kind! {
    /// A variable that libfabric or a provider reads. On a node with no RDMA device, those of verbs are listed only if
    /// this is asked for before any entry.
    VARIABLE = "fabric-variable", fn variable_rows(variable: Record) {
        /// Its name.
        name: String, Configuration = given(variable.text("name"));
        /// `string`, `integer`, `boolean` or `size`.
        value_type: Choice, Configuration = given(variable.integer("type")).map(|number| Choice::of(number, PARAMETER_TYPES));
        /// What it does.
        help: String, Configuration = given(variable.text("help_string"));
        /// Its value, if it is set.
        value: String, Identity = if_set(variable.text("value"));
    }
}

kind! {
    /// Why `fi_getinfo` gave no entry. There is none of these if it gave any.
    REFUSAL = "fabric-refusal", fn refusal_rows(fabric: &Fabric, number: u32) {
        /// The positive error number, which is 61 when nothing matches.
        error: u64, State = Ok(number.into());
        /// Its meaning.
        message: String, State = given(fabric.error_text(number));
    }
}

kind! {
    /// An answer of `fi_getinfo`, as `fi_info` sums it up. The kinds below are its children, for the same hints.
    ENTRY = "fabric-entry", fn entry_rows(fabric: &Fabric, entry: Record, own: Option<Record>, endpoint: Option<Record>) {
        /// Its provider, or the layers of them: `tcp;ofi_rxm`.
        provider: String, Configuration = given(own.and_then(|own| own.text("prov_name")));
        /// Its fabric, which is often a subnet's address.
        fabric: String, Identity = given(own.and_then(|own| own.text("name")));
        /// Its domain, which is often an interface or a device.
        domain: String, Configuration = given(entry.child("domain_attr").and_then(|domain| domain.text("name")));
        /// Its provider's version.
        version: String, Configuration = given(own.and_then(|own| own.integer("prov_version"))).map(|it| format!("{}.{}", it >> 16, it & 0xffff));
        /// Its type of endpoint.
        endpoint_type: Choice, Configuration = given(endpoint.and_then(|it| it.integer("type")))
            .map(|number| Choice::of(number, &names::in_version(names::ENDPOINT_TYPES, fabric.version.0)));
        /// Its protocol, in the library's words.
        protocol: String, Configuration = given(endpoint.and_then(|it| fabric.protocol_name(it.integer("protocol")? as u32)));
        /// The PCI address of its NIC.
        pci_address: String, Configuration = given(pci_address(entry));
    }
}

kind! {
    /// What only the library can put into words.
    TEXTS = "fabric-texts", fn text_rows(dump: &Reading<String>) {
        /// The entry's own address.
        src_addr: String, Identity = dump.clone().and_then(|dump| address_in(&dump, "src_addr: "));
        /// Its peer's.
        dest_addr: String, Identity = dump.clone().and_then(|dump| address_in(&dump, "dest_addr: "));
        /// The whole entry, as `fi_info -v` prints it, but for pointers.
        dump: String, Identity = dump.clone();
    }
}

fn kinds() -> Vec<&'static Kind> {
    let own = [&LIBRARY_KIND, &HINTS, &VARIABLE, &REFUSAL, &ENTRY, &TEXTS];
    own.into_iter().chain(SECTIONS.iter().map(|section| section.kind)).collect()
}

type Hints = Vec<(String, String)>;

pub fn providers_only() -> Hints {
    vec![("providers_only".into(), String::new())]
}

struct Libfabric {
    fabric: Fabric,
    filter: Option<String>,
    has_rdma_device: bool,
    /// A report asks for several kinds with the same hints, and must get the same entries for each.
    answers: Vec<(Hints, Result<Vec<Record>, u32>)>,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    if system::excludes_a_nic(settings) {
        return Err(Cause::Off.because("off under --exclude: its providers open every NIC"));
    }
    // Else these libraries catch signals, turn a crash into an exit, and leave a file in the current folder.
    ["IPATH_NO_BACKTRACE", "HFI_NO_BACKTRACE"]
        .iter()
        .for_each(|name| ffi::set_variable(name, Some("1")));
    let library = LIBRARY.open(settings, sink)?;
    let fabric = Fabric::bind(&library)
        .filter(|fabric| VERSIONS.contains(&fabric.version))
        .ok_or_else(|| {
            Cause::Unsupported
                .because("this libfabric has an unknown ABI; name one from 1.9 to 2.x with --lib")
        })?;
    fabric.release().into_iter().for_each(|release| sink.send(Message::Version(release)));
    sink.advise("leave out the provider at fault with `-p ^NAME` or FI_PROVIDER=^NAME; `probe-host run fabric-info -l` lists them".into());

    Ok(Box::new(Libfabric {
        fabric,
        filter: env::var(PROVIDER_FILTER).ok(),
        has_rdma_device: fs::read_dir("/sys/class/infiniband")
            .is_ok_and(|mut devices| devices.next().is_some()),
        answers: Vec::new(),
    }))
}

impl Session for Libfabric {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        let kind = question.kind.as_str();
        if kind == LIBRARY_KIND.name {
            sink.object(LIBRARY_KIND.object("library".into(), None, library_rows(self)));
        } else if kind == HINTS.name {
            sink.object(HINTS.object("hints".into(), None, hints::vocabulary(&self.fabric)));
        } else if kind == VARIABLE.name {
            // Providers declare some of them only when they are asked for entries.
            self.start_providers(false, sink);
            let _ = self.entries(&question.hints, sink)?;
            for (index, variable) in self.fabric.parameters().into_iter().enumerate() {
                sink.object(VARIABLE.object(
                    format!("variable/{index}"),
                    None,
                    variable_rows(variable),
                ));
            }
        } else {
            match self.entries(&question.hints, sink)? {
                Ok(entries) => entries
                    .into_iter()
                    .enumerate()
                    .for_each(|(index, entry)| self.send(kind, index, entry, sink)),
                Err(number) => sink.object(REFUSAL.object(
                    "refusal".into(),
                    None,
                    refusal_rows(&self.fabric, number),
                )),
            }
        }
        Ok(())
    }
}

impl Libfabric {
    /// In 2.x, verbs spends most of a run reading `/proc/kallsyms`, even with no device to offer. So it is filtered
    /// out while the library starts, which is the only time that the filter is read.
    fn start_providers(&mut self, may_hide_verbs: bool, sink: &mut Sink) {
        if !self.answers.is_empty() {
            return;
        }
        sink.activity("while starting its providers");
        let hides_verbs = may_hide_verbs
            && self.fabric.version.0 >= 2
            && !self.has_rdma_device
            && env::var_os(PROVIDER_FILTER).is_none();
        if hides_verbs {
            ffi::set_variable(PROVIDER_FILTER, Some("^verbs"));
        }
        let providers = self
            .fabric
            .entries(&ffi::Request { flags: ffi::PROVIDERS_ONLY_FLAG, ..Default::default() });
        self.answers.push((providers_only(), providers));
        if hides_verbs {
            ffi::set_variable(PROVIDER_FILTER, None);
        }
    }

    fn entries(
        &mut self,
        hints: &Hints,
        sink: &mut Sink,
    ) -> Result<Result<Vec<Record>, u32>, Fault> {
        self.start_providers(true, sink);
        if let Some((_, entries)) = self.answers.iter().find(|(asked, _)| asked == hints) {
            return Ok(entries.clone());
        }
        let request = hints::request(&self.fabric, hints)
            .map_err(|message| Cause::Failed.because(message))?;
        sink.activity("in fi_getinfo");
        let mut entries = self.fabric.entries(&request);
        if let (Ok(found), Some(wanted), 0) =
            (&mut entries, request.hints, request.flags & ffi::PROVIDERS_ONLY_FLAG)
        {
            // Many providers pay these hints no heed.
            for section in ["domain_attr", "fabric_attr"] {
                let name = |entry: Record| {
                    entry.child(section)?.text("name").map(|name| name.to_lowercase())
                };
                found.retain(|&entry| name(wanted).is_none() || name(entry) == name(wanted));
            }
        }
        let entries =
            entries.and_then(|found| if found.is_empty() { Err(NO_DATA) } else { Ok(found) });
        self.answers.push((hints.clone(), entries.clone()));
        Ok(entries)
    }

    fn send(&self, kind: &str, index: usize, entry: Record, sink: &mut Sink) {
        let id = format!("entry/{index}");
        let mut detail =
            |kind: &Kind, attributes: Vec<Attribute>| sink.object(kind.detail_of(&id, attributes));
        if kind == TEXTS.name {
            detail(
                &TEXTS,
                text_rows(&given(self.fabric.dump(entry)).map(|dump| without_pointers(&dump))),
            );
        } else if let Some(section) = SECTIONS.iter().find(|section| section.kind.name == kind) {
            section.within(entry).into_iter().for_each(|record| {
                detail(section.kind, section.attributes(record, self.fabric.version.0))
            });
        } else {
            sink.object(ENTRY.object(
                id,
                None,
                entry_rows(&self.fabric, entry, entry.child("fabric_attr"), entry.child("ep_attr")),
            ));
        }
    }
}

fn pci_address(entry: Record) -> Option<String> {
    let bus = entry
        .child("nic")?
        .child("bus_attr")
        .filter(|bus| bus.integer("bus_type") == Some(PCI_BUS))?;
    let [low, high, number, device, function, ..] = bus.integer("attr")?.to_le_bytes();
    let routing_id = u16::from_be_bytes([number, (device & 0x1f) << 3 | function & 7]);
    Some(PciAddress::new(u16::from_le_bytes([low, high]), routing_id).to_string())
}

fn address_in(dump: &str, label: &str) -> Reading<String> {
    let address = dump.lines().find_map(|line| line.trim_start().strip_prefix(label));
    given(address.filter(|&address| address != "(null)").map(Into::into))
}

/// The library prints the address of a handle that it cannot describe.
fn without_pointers(dump: &str) -> String {
    let line = |line: &str| match line.split_once(": 0x") {
        Some((label, address))
            if ["handle", "domain", "nic"].contains(&label.trim()) && address != "0" =>
        {
            format!("{label}: (present)\n")
        }
        _ => format!("{line}\n"),
    };
    dump.lines().map(line).collect()
}

fn given<T>(value: Option<T>) -> Reading<T> {
    value.ok_or_else(|| Reason::Unknown.because("libfabric gives none"))
}
