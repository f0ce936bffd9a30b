//! Says a message once, however many devices it is about.

use std::collections::BTreeMap;

/// A number after one of these names a device.
const NOUNS: [&str; 3] = ["GPU", "NIC", "agent"];
/// How many of the other devices a folded message names.
const NAMED_DEVICES: usize = 3;

/// Replaces messages that differ only in their device with the first of them and a count.
pub fn fold<'a>(messages: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let groups = group(messages, |message| pattern(message));
    groups.iter().map(|messages| with_count(messages)).collect()
}

/// Sorts items by their keys, in the order in which each key first comes.
pub fn group<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (BTreeMap::new(), Vec::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// A message's words and folders, without those that name a device.
pub fn pattern(message: &str) -> Vec<&str> {
    words(message).filter(|(_, is_device)| !is_device).map(|(word, _)| word).collect()
}

/// Each with whether it names a device, as `ens0`, `0000:1a:00.0` and the 3 of `NIC 3` do.
fn words(message: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut previous = "";
    message.split([' ', '/']).map(move |word| {
        let word = word.trim_end_matches([':', ',']);
        let is_named = word.starts_with(char::is_alphabetic) || word.contains(':');
        let is_device =
            word.contains(|c: char| c.is_ascii_digit()) && (is_named || NOUNS.contains(&previous));
        previous = word;
        (word, is_device)
    })
}

fn with_count(messages: &[&str]) -> String {
    let devices = |message| words(message).filter(|(_, is_device)| *is_device).map(|it| it.0);
    let (first, of_first) = (messages[0], Vec::from_iter(devices(messages[0])));
    let others = messages.iter().filter(|&&it| it != first).map(|message| {
        // In a path, the device itself stands after the bridges above it.
        devices(message).filter(|it| !of_first.contains(it)).last().unwrap_or(message)
    });
    let others = Vec::from_iter(others);
    let (named, rest) = others.split_at(others.len().min(NAMED_DEVICES));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    match others.len() {
        0 => first.into(),
        count => format!("{first} ({} times: also {}{more})", count + 1, named.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_fault_on_many_devices_is_one_message() {
        let path = |n| format!("/sys/devices/pci0000:{n}0/0000:{n}1:00.0/net/ens{n}/mtu");
        let messages = Vec::from_iter((1..=6).map(|n| format!("{} is empty", path(n))));
        assert_eq!(
            fold(messages.iter().map(String::as_str)),
            [format!("{} is empty (6 times: also ens2, ens3, ens4 and 2 more)", path(1))]
        );
        assert_eq!(fold(["NIC 0: busy", "NIC 1: busy"]), ["NIC 0: busy (2 times: also 1)"]);
    }

    #[test]
    fn another_file_cause_or_value_is_another_message() {
        let messages = [
            "/sys/class/net/ens0/mtu is empty",
            "/sys/class/net/ens1/speed is empty",
            "/sys/class/net/ens2/mtu is garbled: \"x1\"",
            "/sys/class/net/ens3/mtu is garbled: \"x2\"",
            "NIC 0: error 5",
            "NIC 1: error 7",
        ];
        assert_eq!(fold(messages), messages);
    }
}
