//! Which counter says what. Each driver has its own names: here are those of mlx5, bnxt, ionic, irdma and efa.

use probe_host_sdk::{Object, Value};

/// The first list that a driver has any of is added up.
pub type Names = &'static [&'static [&'static str]];

/// Of ethtool: all that passes the cable, RDMA included.
pub const WIRE_BYTES: [Names; 2] =
    [&[&["rx_bytes_phy"], &["octets_rx_ok"]], &[&["tx_bytes_phy"], &["octets_tx_ok"]]];
/// Of an interface, and of some RDMA drivers.
pub const BYTES: [Names; 2] = [
    &[&["rx_bytes"], &["rx_rdma_ucast_bytes", "rx_rdma_mcast_bytes"]],
    &[&["tx_bytes"], &["tx_rdma_ucast_bytes", "tx_rdma_mcast_bytes"]],
];
/// Of an RDMA port, which counts in words of four bytes.
pub const WORDS: [Names; 2] = [&[&["port_rcv_data"]], &[&["port_xmit_data"]]];
pub const PAUSES: [Names; 2] = [
    &[
        &[
            "rx_prio0_pause",
            "rx_prio1_pause",
            "rx_prio2_pause",
            "rx_prio3_pause",
            "rx_prio4_pause",
            "rx_prio5_pause",
            "rx_prio6_pause",
            "rx_prio7_pause",
        ],
        &["rx_pause_ctrl_phy"],
        &["rx_pause_frames", "rx_pfc_frames"],
        &["frames_rx_pause", "frames_rx_pripause"],
    ],
    &[
        &[
            "tx_prio0_pause",
            "tx_prio1_pause",
            "tx_prio2_pause",
            "tx_prio3_pause",
            "tx_prio4_pause",
            "tx_prio5_pause",
            "tx_prio6_pause",
            "tx_prio7_pause",
        ],
        &["tx_pause_ctrl_phy"],
        &["tx_pause_frames", "tx_pfc_frames"],
        &["frames_tx_pause", "frames_tx_pripause"],
    ],
];
pub const MARKS: Names =
    &[&["np_ecn_marked_roce_packets"], &["rx_ecn_marked_pkts"], &["rx_rdma_ecn_pkts"]];
/// mlx5 and bnxt count the causes of a retransmission, and not its packets.
pub const RETRANSMITS: Names = &[
    &["tx_rdma_retx_pkts"],
    &["retrans_pkts"],
    &["RetransSegs"],
    &["packet_seq_err", "local_ack_timeout_err"],
    &["seq_err_naks_rcvd", "to_retransmits"],
];
/// Ticks in which an InfiniBand port had data to send, and no credit for it.
pub const WAITS: Names = &[&["port_xmit_wait"]];
pub const PORT_DISCARDS: Names = &[&["port_xmit_discards"]];
pub const WIRE_DISCARDS: Names = &[&["rx_discards_phy", "tx_discards_phy"]];
/// Of an `uplink`.
pub const SWITCH_ERRORS: Names = &[&["symbol_errors", "receive_errors"]];
pub const INTERFACE_ERRORS: Names = &[&["rx_errors", "tx_errors"]];
pub const PORT_ERRORS: Names = &[&["port_rcv_errors", "symbol_error"]];

/// InfiniBand's narrow counters stop at these.
const CEILINGS: [u64; 2] = [u16::MAX as u64, u32::MAX as u64];

/// One object of counters, then and now.
#[derive(Clone, Copy, Default)]
pub struct Readings<'a>(pub Option<(&'a Object, &'a Object)>);

impl Readings<'_> {
    /// `None` if the driver has no such counter, or it was reset or has stopped.
    pub fn rise(self, names: Names) -> Option<f64> {
        let (then, now) = self.0?;
        let count = |object: &Object, name: &str| {
            if let Value::Unsigned(count) = object.value(name)? { Some(*count) } else { None }
        };
        let names =
            names.iter().find(|names| names.iter().any(|name| count(now, name).is_some()))?;
        let present = names.iter().filter_map(|name| Some((count(then, name), count(now, name)?)));
        present
            .map(|(then, now)| {
                Some(now.checked_sub(then?).filter(|_| !CEILINGS.contains(&now))? as f64)
            })
            .sum()
    }
}
