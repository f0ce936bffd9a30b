//! InfiniBand's management datagrams. The same device file could reconfigure a fabric, so only a [`Get`] can be made.

use super::{End, text};
use crate::model::{Reading, Reason};

pub const BYTES: usize = 256;
pub type Mad = [u8; BYTES];

const DIRECTED_CLASS: u8 = 0x81;
const PERFORMANCE_CLASS: u8 = 0x04;
const GET: u8 = 0x01;
const GET_RESPONSE: u8 = 0x81;
const PERMISSIVE_LID: u16 = 0xffff;
/// Above it are multicast addresses.
const LAST_UNICAST_LID: u16 = 0xbfff;
const SWITCH: u8 = 2;
const DATA: usize = 64;
const PATH: usize = 128;

#[derive(Clone, Copy, Debug)]
pub enum Get {
    /// Each of these three goes one hop, through this port of ours.
    NodeInfo(u8),
    NodeDescription(u8),
    /// Of the switch's port 0, which has its LID.
    PortInfo(u8),
    Counters {
        lid: u16,
        port: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counters {
    pub symbol_errors: u64,
    pub link_recoveries: u64,
    pub link_downs: u64,
    pub receive_errors: u64,
    pub transmit_discards: u64,
}

impl Get {
    /// Its queue pair, its class, and where it is sent.
    pub fn route(self) -> (u8, u8, u16) {
        match self {
            Self::Counters { lid, .. } => (1, PERFORMANCE_CLASS, lid),
            _ => (0, DIRECTED_CLASS, PERMISSIVE_LID),
        }
    }

    fn attribute(self) -> u16 {
        match self {
            Self::NodeDescription(_) => 0x10,
            Self::NodeInfo(_) => 0x11,
            Self::Counters { .. } => 0x12,
            Self::PortInfo(_) => 0x15,
        }
    }

    pub fn request(self) -> Mad {
        let mut mad = [0; BYTES];
        mad[..4].copy_from_slice(&[1, self.route().1, 1, GET]);
        // The attribute serves as the transaction's id too. The kernel sets that id's upper half.
        for place in [14, 16] {
            mad[place..][..2].copy_from_slice(&self.attribute().to_be_bytes());
        }
        match self {
            Self::Counters { port, .. } => mad[DATA + 1] = port,
            Self::NodeInfo(port) | Self::NodeDescription(port) | Self::PortInfo(port) => {
                (mad[7], mad[PATH + 1]) = (1, port);
                mad[32..36].fill(0xff);
            }
        }
        mad
    }

    /// The attribute's bytes, or why there are none.
    pub fn data_in(self, reply: &Mad) -> Result<&[u8], String> {
        if (reply[1], reply[3], &reply[12..18])
            != (self.route().1, GET_RESPONSE, &self.request()[12..18])
        {
            return Err("its answer is to another question".into());
        }
        // The top bit is a directed datagram's direction.
        match number(&reply[4..6]) & 0x7fff {
            0 => Ok(&reply[DATA..][..64]),
            status => Err(format!("it answers with the status {status:#x}")),
        }
    }
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

/// The first question that gets no answer is the last, since each may have raised a trap.
pub fn neighbour(own_port: u8, mut ask: impl FnMut(Get) -> Reading<Mad>) -> Reading<End> {
    let mut data = |get: Get| {
        let reply = ask(get)?;
        get.data_in(&reply).map(Vec::from).map_err(|why| Reason::Unknown.because(why))
    };
    let info = data(Get::NodeInfo(own_port))?;
    let port = info[36];
    let mut end = End {
        id: format!("{:#018x}", number(&info[12..20])),
        port: port.to_string(),
        ..End::default()
    };
    let mut rest = || {
        end.description = text(&data(Get::NodeDescription(own_port))?);
        end.name = end.description.as_deref().and_then(name_in);
        if info[2] != SWITCH {
            return Err(Reason::Unsupported.because("the other end is no switch"));
        }
        let lid = number(&data(Get::PortInfo(own_port))?[16..18]) as u16;
        if !(1..=LAST_UNICAST_LID).contains(&lid) {
            return Err(
                Reason::Unknown.because("no subnet manager has given the switch an address")
            );
        }
        end.lid = Some(lid.into());
        let it = data(Get::Counters { lid, port })?;
        let [symbol_errors, link_recoveries, link_downs, receive_errors, transmit_discards] =
            [4..6, 6..7, 7..8, 8..10, 14..16].map(|place| number(&it[place]));
        Ok(Counters {
            symbol_errors,
            link_recoveries,
            link_downs,
            receive_errors,
            transmit_discards,
        })
    };
    let counters = Some(rest());
    Ok(End { counters, ..end })
}

/// A managed switch says `MF0;NAME:MODEL/U1`. All those that nobody has named say their maker's name.
fn name_in(description: &str) -> Option<String> {
    let own = description.strip_prefix("MF0;").and_then(|it| Some(it.rsplit_once(':')?.0));
    Some(own.unwrap_or(description).trim().to_owned())
        .filter(|it| !it.is_empty() && !it.contains("Mellanox Technologies"))
}

#[test]
fn whatever_a_switch_answers_only_four_gets_are_sent_and_its_words_are_one_line() {
    let mut random = fastrand::Rng::with_seed(30);
    let mut whole = 0;
    for _ in 0..5000 {
        let mut sent = Vec::new();
        let end = neighbour(1, |get| {
            let mut reply = get.request();
            sent.push(reply[3]);
            random.fill(&mut reply[DATA..]);
            (reply[3], reply[DATA + 2]) = (GET_RESPONSE, SWITCH);
            reply[random.usize(..BYTES)] = random.u8(..);
            Ok(reply)
        });
        assert!(sent.len() <= 4 && sent.iter().all(|it| *it == GET));
        let Ok(End { description, counters, .. }) = end else { continue };
        assert!(!description.unwrap_or_default().contains(char::is_control));
        whole += usize::from(counters.unwrap().is_ok());
    }
    assert!(whole > 1000);
}
