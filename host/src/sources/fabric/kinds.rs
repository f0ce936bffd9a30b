//! The attributes of the library and of each entry as a whole. Those of an entry's structs are in `sections`.

use super::{Libfabric, PROVIDER_FILTER, ffi::Fabric, names, record::Record};
use crate::{
    model::{Attribute, Choice, Names, PciAddress, Reading, Reason, kind},
    sources::system::if_set,
};

const PCI_BUS: u64 = 1;
const PARAMETER_TYPES: &Names = &[(0, "string"), (1, "integer"), (2, "boolean"), (3, "size")];

kind! {
    /// The library. Asking for this runs no provider.
    LIBRARY_KIND = "fabric-library", fn library(session: &Libfabric) {
        /// Its release.
        version: String, Configuration = given(session.fabric.release());
        /// The version of the interface that it is asked with, which is its newest.
        api_version: String, Configuration = Ok(format!("{}.{}", session.fabric.version().0, session.fabric.version().1));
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
    VARIABLE = "fabric-variable", named ["{name}"], fn variable(session: &Libfabric, variable: Record) {
        /// Its name.
        name: String, Configuration = given(variable.text("name"));
        /// `string`, `integer`, `boolean` or `size`.
        value_type: Choice, Configuration = given(variable.integer("type")).map(|number| Choice::of(number, PARAMETER_TYPES));
        /// What it does.
        help: String, Configuration = given(variable.text("help_string"));
        /// Its value, if it is set.
        value: String, Identity = if_set(callers_value(session, variable));
    }
}

kind! {
    /// Why `fi_getinfo` gave no entry. There is none of these if it gave any.
    REFUSAL = "fabric-refusal", fn refusal(fabric: &Fabric, number: u32) {
        /// The positive error number, which is 61 when nothing matches.
        error: u64, State = Ok(number.into());
        /// Its meaning.
        message: String, State = given(fabric.error_text(number));
    }
}

kind! {
    /// An answer of `fi_getinfo`, as `fi_info` sums it up. The kinds below are its children, for the same hints.
    ENTRY = "fabric-entry", named ["provider {provider} on {domain} ({endpoint_type})"], fn entry(fabric: &Fabric, entry: Record, own: Option<Record>, endpoint: Option<Record>) {
        /// Its provider, or the layers of them: `tcp;ofi_rxm`.
        provider: String, Configuration = given(own.and_then(|own| own.text("prov_name")));
        /// Its fabric, which is often a subnet's address.
        fabric: String, Identity = given(own.and_then(|own| own.text("name")));
        /// Its domain, which is often an interface or a device.
        domain: String, Configuration + Numbered = given(entry.child("domain_attr").and_then(|domain| domain.text("name")));
        /// Its provider's version.
        version: String, Configuration = given(own.and_then(|own| own.integer("prov_version"))).map(|it| format!("{}.{}", it >> 16, it & 0xffff));
        /// Its type of endpoint.
        endpoint_type: Choice, Configuration = given(endpoint.and_then(|it| it.integer("type")))
            .map(|number| Choice::of(number, &names::in_version(names::ENDPOINT_TYPES, fabric.version().0)));
        /// Its protocol, in the library's words.
        protocol: String, Configuration = given(endpoint.and_then(|it| fabric.protocol_name(it.integer("protocol")? as u32)));
        /// The PCI address of its NIC.
        pci_address: String, Configuration + Function = given(pci_address(entry));
    }
}

kind! {
    /// What only the library can put into words.
    TEXTS = "fabric-texts", fn text_rows(dump: &Reading<String>) {
        /// The entry's own address.
        src_addr: String, Identity + Transient = dump.clone().and_then(|dump| address_in(&dump, "src_addr: "));
        /// Its peer's.
        dest_addr: String, Identity + Transient = dump.clone().and_then(|dump| address_in(&dump, "dest_addr: "));
        /// The whole entry, as `fi_info -v` prints it, but for pointers.
        dump: String, Identity + Redundant + FabricDump = dump.clone();
    }
}

pub fn texts(fabric: &Fabric, entry: Record) -> Vec<Attribute> {
    text_rows(&given(fabric.dump(entry)).map(|dump| without_pointers(&dump)))
}

/// The worker may have set the provider filter itself.
fn callers_value(session: &Libfabric, variable: Record) -> Option<String> {
    let is_filter = variable.text("name").is_some_and(|name| name == PROVIDER_FILTER);
    if is_filter { session.filter.clone() } else { variable.text("value") }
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
    let mut text = String::with_capacity(dump.len());
    for line in dump.lines() {
        match line.split_once(':') {
            Some((label, address))
                if address.starts_with(" 0x")
                    && address != " 0x0"
                    && ["handle", "domain", "nic"].contains(&label.trim()) =>
            {
                text.extend([label, ": (present)\n"])
            }
            _ => text.extend([line, "\n"]),
        }
    }
    text
}

fn given<T>(value: Option<T>) -> Reading<T> {
    value.ok_or_else(|| Reason::Unknown.because("libfabric gives none"))
}
