//! Reads no more of the event log than is wanted, since each record takes milliseconds. A record names only the next.

use std::collections::{HashMap, HashSet};

use super::record::{Clock, Record};
use crate::model::{Cause, Fault};

const FIRST: u16 = 0;
/// Also what the last record has for the next.
const LAST: u16 = 0xffff;
/// Those that a snapshot has.
const LATEST_RECORDS: usize = 128;

pub enum Extent<'a> {
    Latest,
    /// With the last one from before it.
    ThisBoot(Clock),
    /// This record and all after it. If the log has been cleared, all.
    From(&'a str),
}

/// Gets the BMC's reply for an id.
type Ask<'a> = &'a mut dyn FnMut(u16) -> Result<Option<Vec<u8>>, Fault>;

#[derive(Default)]
pub struct Log {
    /// By the id that was asked for: the record, and the next one's id.
    known: HashMap<u16, Option<(Record, u16)>>,
}

impl Log {
    /// The oldest comes first. With a fault, they are those that follow on from the start without a gap.
    pub fn read(&mut self, extent: Extent, ask: Ask) -> (Vec<Record>, Result<(), Fault>) {
        let mut records = Vec::new();
        let outcome = match extent {
            Extent::From(hex) => {
                self.start_at(hex, ask).and_then(|id| self.forwards(id, &mut records, ask))
            }
            Extent::Latest => self.latest(|all| all.len() >= LATEST_RECORDS, &mut records, ask),
            Extent::ThisBoot(clock) => self.latest(
                |all| all.last().is_some_and(|it| clock.is_of_this_boot(it) == Some(false)),
                &mut records,
                ask,
            ),
        };
        (records, outcome)
    }

    fn start_at(&mut self, hex: &str, ask: Ask) -> Result<u16, Fault> {
        let Some(id) = Record::id_in(hex) else { return Ok(FIRST) };
        Ok(if self.entry(id, ask)?.is_some_and(|it| it.0.hex() == hex) { id } else { FIRST })
    }

    fn forwards(&mut self, mut id: u16, records: &mut Vec<Record>, ask: Ask) -> Result<(), Fault> {
        let mut seen = HashSet::from([LAST]);
        while seen.insert(id)
            && let Some((record, next)) = self.entry(id, ask)?
        {
            records.push(record);
            id = next;
        }
        Ok(())
    }

    /// Most BMCs count their ids up by one, which lets this walk backwards. `is_enough` is given the latest first.
    fn latest(
        &mut self,
        is_enough: impl Fn(&[Record]) -> bool,
        records: &mut Vec<Record>,
        ask: Ask,
    ) -> Result<(), Fault> {
        let mut found = Vec::from_iter(self.entry(LAST, ask)?.map(|it| it.0));
        while let Some(&oldest) = found.last().filter(|_| !is_enough(&found)) {
            let before = match oldest.id().checked_sub(1).filter(|&it| it != FIRST) {
                Some(id) => {
                    self.entry(id, ask)?.filter(|(it, next)| it.id() == id && *next == oldest.id())
                }
                None => None,
            };
            match before {
                Some((record, _)) => found.push(record),
                None if self.entry(FIRST, ask)?.is_none_or(|it| it.0 == oldest) => break,
                None => {
                    let mut all = Vec::new();
                    self.forwards(FIRST, &mut all, ask)?;
                    all.reverse();
                    all.truncate(
                        (1..all.len()).find(|&it| is_enough(&all[..it])).unwrap_or(all.len()),
                    );
                    found = all;
                    break;
                }
            }
        }
        records.extend(found.into_iter().rev());
        Ok(())
    }

    fn entry(&mut self, id: u16, ask: Ask) -> Result<Option<(Record, u16)>, Fault> {
        if let Some(known) = self.known.get(&id) {
            return Ok(*known);
        }
        let parse = |reply: Vec<u8>| {
            let parts = reply.split_first_chunk().and_then(|(next, rest)| {
                Some((Record(*rest.first_chunk()?), u16::from_le_bytes(*next)))
            });
            parts.ok_or_else(|| Cause::Failed.because("the BMC gives a record that is cut short"))
        };
        let entry = ask(id)?.map(parse).transpose()?;
        self.known.extend([id].into_iter().chain(entry.map(|it| it.0.id())).map(|id| (id, entry)));
        Ok(entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u32 = 0x6000_0000;

    /// A record for each second, up to now.
    fn record(ids: &[u16], place: usize) -> Record {
        let time = NOW - (ids.len() - place) as u32;
        Record(
            [&ids[place].to_le_bytes()[..], &[2], &time.to_le_bytes(), &[0; 9]]
                .concat()
                .try_into()
                .unwrap(),
        )
    }

    /// The ids that it gives, and how many commands that took.
    fn read(ids: &[u16], extent: Extent) -> (Vec<u16>, usize) {
        let mut commands = 0;
        let (records, outcome) = Log::default().read(extent, &mut |id| {
            commands += 1;
            let place = match id {
                FIRST => Some(0).filter(|_| !ids.is_empty()),
                LAST => ids.len().checked_sub(1),
                _ => ids.iter().position(|&it| it == id),
            };
            Ok(place.map(|it| {
                [&ids.get(it + 1).unwrap_or(&LAST).to_le_bytes()[..], &record(ids, it).0].concat()
            }))
        });
        assert_eq!(outcome, Ok(()));
        (records.iter().map(Record::id).collect(), commands)
    }

    #[test]
    fn only_new_records_are_read() {
        let ids = Vec::from_iter(1..=3000);
        assert_eq!(
            read(&ids, Extent::From(&record(&ids, 2997).hex())),
            (vec![2998, 2999, 3000], 3)
        );
        let clock = Clock { now: Some(NOW.into()), uptime: Some(2.5) };
        assert_eq!(read(&ids, Extent::ThisBoot(clock)), (vec![2998, 2999, 3000], 3));
    }

    #[test]
    fn any_numbering_gives_the_same_records() {
        let mut random = fastrand::Rng::with_seed(28);
        for _ in 0..200 {
            let (mut id, step, length) =
                (random.u16(1..LAST), random.choice([1, 1, 4, 20]).unwrap(), random.usize(..300));
            let mut next = || {
                id = ((u32::from(id) + step + u32::from(random.u8(..) == 0) - 1) % 0xfffe + 1)
                    as u16;
                id
            };
            let ids = Vec::from_iter((0..length).map(|_| next()));
            assert_eq!(
                read(&ids, Extent::Latest).0,
                ids[ids.len().saturating_sub(LATEST_RECORDS)..]
            );
            assert_eq!(read(&ids, Extent::From(&"7".repeat(32))).0, ids, "a log that was cleared");
        }
    }
}
