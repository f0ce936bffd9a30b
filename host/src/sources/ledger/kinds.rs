//! The ledger's tables, as kinds. Nearly all keys drift, since no two nodes share a past.

use self::Column::*;
use crate::model::table;

#[derive(Clone, Copy)]
pub enum Column {
    Text,
    Unsigned,
    Real,
    Flag,
}

impl Column {
    const fn type_name(self) -> &'static str {
        ["Text", "Unsigned", "Real", "Flag"][self as usize]
    }
}

table! {
    /// The node's ledger, if it has one. Its children are the episodes that are open, and the strikes.
    LEDGER = "ledger", since "1.2", const LEDGER_COLUMNS: Column {
        /// Where it is kept.
        "folder", State + Drifts = Text;
        /// Whether that folder is in memory, and so will not outlast a reboot.
        "is_volatile", State + Drifts = Flag;
        /// When it was read. All dates are in UTC, in RFC 3339's form.
        "date", State + Drifts = Text;
        /// The same by the ledger's own clock, which is never set back.
        "tick" ["s"], State + Drifts = Real;
        /// The number of the present `ledger-boot`.
        "boot", State + Drifts = Unsigned;
        /// The file of a broken ledger that this one has replaced, until that is settled.
        "set_aside", State + Drifts = Text;
        /// Whether failures were lost with that file, so that only a person can settle it.
        "awaits_acknowledgement", State + Drifts = Flag;
        /// The most memory that the node has had, since a loss of it was last acknowledged.
        "memory" ["bytes"], State + Drifts = Unsigned;
        /// Likewise its CPUs.
        "cpus", State + Drifts = Unsigned;
        /// Likewise its cores.
        "cores", State + Drifts = Unsigned;
        /// The last `bmc-event` that has been judged.
        "bmc_record", State + Drifts + ModelName = Text;
        /// The digest of the last `kernel-panic` that has been.
        "panic", State + Drifts + ModelName = Text;
        /// The number of the last `ledger-test-result` that has been.
        "test_result", State + Drifts = Unsigned;
    }
}

table! {
    /// One problem of one device, from its first sight to its end.
    EPISODE = "ledger-episode", since "1.2", const EPISODE_COLUMNS: Column {
        /// It rises with each episode.
        "number", State + Drifts = Unsigned;
        /// The check that found it.
        "check_name", State + Drifts + ModelName = Text;
        /// The finding's code.
        "code", State + Drifts + ModelName = Text;
        /// `warn` or `fail`, as it was last seen.
        "status", State + Drifts + ModelName = Text;
        /// The finding's subject.
        "subject", State + Drifts = Text;
        /// What was seen.
        "observed", State + Drifts + Personal = Text;
        /// What should have been.
        "expected", State + Drifts + Personal = Text;
        /// The next step.
        "advice", State + Drifts = Text;
        /// Its device's address. With none, it is the node's own problem.
        "pci_address", State + Drifts = Text;
        /// The port's number on that device.
        "port", State + Drifts = Unsigned;
        /// Its device's `ledger-card`.
        "card", State + Drifts = Text;
        /// Its device's serial number.
        "serial_number", Identity + Drifts = Text;
        /// When it began.
        "first_seen", State + Drifts = Text;
        /// When it was last seen. For a flap or a logged fault, that is when it last happened.
        "last_seen", State + Drifts = Text;
        /// When it ended. An open episode has none.
        "ended", State + Drifts = Text;
        /// `passed`, `recovered`, `rebooted`, `quiet`, `replaced`, `removed` or `acknowledged`.
        "ended_by", State + Drifts + ModelName = Text;
        /// What the person who acknowledged it wrote.
        "reason", State + Drifts + Personal = Text;
        /// Whether its status was ever `fail`.
        "has_failed", State + Drifts = Flag;
        /// Whether it counts towards `recurring`: a failure of the device's own hardware, which nobody has forgiven.
        "is_strike", State + Drifts = Flag;
        /// What can end it: `present`, `counted`, `logged`, `rate`, `remembered` or `tested`.
        "lifetime", State + Drifts + ModelName = Text;
        /// Whether an acknowledgement of something else has put it out of its check's sight.
        "is_held", State + Drifts = Flag;
        /// A count, or a record's number, that rises when it happens again.
        "evidence", State + Drifts = Unsigned;
        /// The names of the profiles that a run needs to end it, joined by `/`.
        "profiles", State + Drifts = Text;
        /// The boot in which it was last seen.
        "boot", State + Drifts = Unsigned;
        /// `first_seen`, by the ledger's clock.
        "first_tick" ["s"], State + Drifts = Real;
        /// `last_seen`, likewise.
        "last_tick" ["s"], State + Drifts = Real;
        /// When it last began, got worse or happened again, likewise.
        "news_tick" ["s"], State + Drifts = Real;
        /// `ended`, likewise.
        "end_tick" ["s"], State + Drifts = Real;
        /// How often it has been rewritten.
        "revision", State + Drifts = Unsigned;
    }
}

table! {
    /// One stay in the node of a GPU, an accelerator, an NVSwitch, an NVMe drive or a NIC's function.
    CARD = "ledger-card", since "1.2", const CARD_COLUMNS: Column {
        /// The ledger's name for the card. It stays when the card moves.
        "card", State + Drifts = Text;
        /// How often the card has left the node before.
        "stay", State + Drifts = Unsigned;
        /// Its PCI ids.
        "ids", State + Drifts + ModelName = Text;
        /// The name of those ids.
        "chip", State + Drifts + ModelName = Text;
        /// Whether its loss is a finding.
        "is_needed", State + Drifts = Flag;
        /// Whether it has been of the compute fabric.
        "is_rail", State + Drifts = Flag;
        /// Whether it is a NIC.
        "is_nic", State + Drifts = Flag;
        /// Whether it is a drive.
        "is_drive", State + Drifts = Flag;
        /// The boot in which it was last there.
        "boot", State + Drifts = Unsigned;
        /// Whether it has given its serial number or its unique id in that boot.
        "is_confirmed", State + Drifts = Flag;
        /// When this stay began.
        "first_seen", State + Drifts = Text;
        /// When it ended.
        "ended", State + Drifts = Text;
        /// `replaced`, or `removed` for a loss that a person has acknowledged.
        "ended_by", State + Drifts + ModelName = Text;
        /// The serial number of the card that replaced it.
        "successor_serial_number", Identity + Drifts = Text;
        /// Where it was last.
        "pci_address", State + Drifts = Text;
        /// The name that it is sold under.
        "model", State + Drifts + ModelName = Text;
        /// Its slot's name.
        "slot", State + Drifts = Text;
        /// Its socket on a baseboard.
        "module_number", State + Drifts = Unsigned;
        /// Its part number.
        "part_number", State + Drifts = Text;
        /// Its serial number.
        "serial_number", Identity + Drifts = Text;
        /// Its UUID or GUID.
        "unique_id", Identity + Drifts = Text;
        /// Its firmware.
        "firmware_version", State + Drifts = Text;
        /// Its driver.
        "driver", State + Drifts + ModelName = Text;
        /// That driver's version.
        "driver_version", State + Drifts = Text;
        /// How much of its memory spares have replaced.
        "repairs", State + Drifts = Text;
    }
}

table! {
    /// A boot that the ledger has seen.
    BOOT = "ledger-boot", since "1.2", const BOOT_COLUMNS: Column {
        /// It rises with each boot.
        "number", State + Drifts = Unsigned;
        /// When the node booted.
        "started", State + Drifts = Text;
        /// When its first round was.
        "first_seen", State + Drifts = Text;
        /// When it was last known to be up. This can be an eighth of a window early.
        "last_seen", State + Drifts = Text;
    }
}

table! {
    /// Where a port's cable has led, from one `uplink` reading until another found it elsewhere.
    UPLINK = "ledger-uplink", since "1.2", const UPLINK_COLUMNS: Column {
        /// The port's name.
        "port", State + Drifts = Text;
        /// The address of its PCI function.
        "pci_address", State + Drifts = Text;
        /// Its number there, from 1.
        "port_number", State + Drifts = Unsigned;
        /// The switch's GUID, or its chassis id.
        "switch_id", Identity + Drifts = Text;
        /// The switch's name.
        "switch_name", Identity + Drifts + HostName = Text;
        /// The switch's port.
        "switch_port", Identity + Drifts = Text;
        /// When it was first seen there.
        "first_seen", State + Drifts = Text;
        /// When it was found elsewhere.
        "ended", State + Drifts = Text;
    }
}

table! {
    /// A copy or a flow of a [test](tests.md)'s latest run, with at least one end on this node.
    MEASUREMENT = "ledger-measurement", since "1.2", const MEASUREMENT_COLUMNS: Column {
        /// The test's name.
        "test", State + Drifts + ModelName = Text;
        /// When it ended.
        "date", State + Drifts = Text;
        /// The GPU or the port that has sent, or `host`.
        "source", State + Drifts = Text;
        /// The one that has received.
        "target", State + Drifts = Text;
        /// For a flow, the node that has sent.
        "source_node", Identity + Drifts + HostName = Text;
        /// The node that has received.
        "target_node", Identity + Drifts + HostName = Text;
        /// `done`, `wrong-data`, `hung`, `no-answer`, `off-the-wire`, `no-path`, `not-run` or `absent`.
        "outcome", State + Drifts + ModelName = Text;
        /// What went wrong.
        "detail", State + Drifts = Text;
        /// How much was moved and verified.
        "bytes" ["bytes"], State + Drifts = Unsigned;
        /// For a copy its best pass, and for a flow its average after the warm-up.
        "rate" ["bytes/s"], State + Drifts = Real;
    }
}

table! {
    /// A test's latest result for one device.
    TEST_RESULT = "ledger-test-result", since "1.2", named ["test {test} of {device}"], const TEST_RESULT_COLUMNS: Column {
        /// It rises with each result.
        "number", State + Drifts = Unsigned;
        /// The test's name.
        "test", State + Drifts + ModelName = Text;
        /// When it ran.
        "date", State + Drifts = Text;
        /// The GPU or the port.
        "device", State + Drifts = Text;
        /// Its address.
        "pci_address", State + Drifts = Text;
        /// The port's number on that device.
        "port", State + Drifts = Unsigned;
        /// `ok`, `warn` or `fail`.
        "status", State + ModelName = Text;
        /// The finding's code.
        "code", State + Drifts + ModelName = Text;
        /// What was seen.
        "observed", State + Drifts + Personal = Text;
        /// What should have been.
        "expected", State + Drifts + Personal = Text;
        /// The next step.
        "advice", State + Drifts + Personal = Text;
    }
}
