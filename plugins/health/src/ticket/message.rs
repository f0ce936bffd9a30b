//! A logged message as a vendor may see it: without the user's process.

use probe_host_sdk::{
    Object,
    catalogue::kmsg::{kernel_event as event, kernel_event::event_type::*},
};

/// A process's name has 15 bytes.
const NAME_BYTES: usize = 15;

/// `None` if the message may name a process in a way that is not known here.
pub fn impersonal(event: &Object) -> Option<String> {
    let message = event.get(event::MESSAGE)?;
    match (event.get(event::EVENT_TYPE)?, event.get(event::SEVERITY)?) {
        (XID, _) => Some(without_process(message)),
        (_, event::severity::APPLICATION) => None,
        (SXID | NVIDIA | AMDGPU | NIC | AER | HOTPLUG | IOMMU | MCE | EDAC, _) => {
            Some(message.into())
        }
        _ => None,
    }
}

/// From `Xid (…): 48, pid=4711, name=job, Ch 00000008`. Older drivers have no name.
fn without_process(xid: &str) -> String {
    let Some((start, rest)) = xid.split_once(", pid=") else { return xid.into() };
    let rest = rest.split_once(", ").map_or("", |(_pid, rest)| rest);
    let details = rest.strip_prefix("name=").map_or(rest, after_name);
    if details.is_empty() { start.into() } else { format!("{start}, {details}") }
}

/// The user chooses the name, commas and all. So the details begin after the last comma that could end it.
fn after_name(text: &str) -> &str {
    // The log has `\xNN` for a byte that is not printable.
    let bytes_before = |end: usize| end.saturating_sub(3 * text[..end].matches("\\x").count());
    let mut commas = text.match_indices(", ").map(|(place, _)| place);
    let first = commas.next();
    let last = commas.take_while(|&place| bytes_before(place) <= NAME_BYTES).last().or(first);
    last.map_or("", |place| &text[place + 2..])
}

#[test]
fn no_part_of_a_name_is_left_whatever_the_user_has_put_in_it() {
    let xid = |rest: &str| without_process(&format!("NVRM: Xid (PCI:0000:13:00): 48{rest}"));
    for process in [
        ", pid=4711, name=secret",
        ", pid=4711, name=a, secret, b",
        ", pid=1, name=, pid=2, secret",
        r", pid=1, name=\xc3\xa9\xc3\xa9\xc3\xa9, secret",
        ", pid=1, name=a_longer_name_than_linux_gives",
        ", pid='<unknown>', name=<unknown>",
        ", pid=7194",
        "",
    ] {
        assert_eq!(
            xid(&format!("{process}, Channel 00000008")),
            "NVRM: Xid (PCI:0000:13:00): 48, Channel 00000008"
        );
    }
    assert_eq!(xid(", pid=1, name=secret"), "NVRM: Xid (PCI:0000:13:00): 48");
}
