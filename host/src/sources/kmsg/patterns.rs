//! The kernel's messages that are events. A new one is a row in `PATTERNS`, and a new Xid a row in `XIDS`.
//!
//! A user chooses a process's name, which has 15 bytes and starts some of the kernel's messages. So a
//! template matches from a message's start, says more than 15 bytes can, and has no `*` where such a name can stand.
//! The benchmark compiles this file too, so it uses nothing else.

use self::Severity::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The hardware has failed.
    Fault,
    Warning,
    /// A program has gone wrong, or may have.
    Application,
    Note,
}

#[derive(Clone, Copy)]
pub struct Meaning {
    pub severity: Severity,
    pub words: &'static str,
    pub advice: &'static str,
}

pub struct Pattern {
    /// `template.rs` has the syntax.
    pub template: &'static str,
    pub event_type: &'static str,
    /// Empty if the template has a `{code}`.
    pub code: &'static str,
    /// `None` for an Xid, whose code tells.
    pub meaning: Option<Meaning>,
    /// The codes of the same type and device that this message shows to be over.
    pub ends: &'static [&'static str],
}

const fn meaning(severity: Severity, words: &'static str, advice: &'static str) -> Meaning {
    Meaning { severity, words, advice }
}

const fn row(
    event_type: &'static str,
    code: &'static str,
    template: &'static str,
    meaning: Meaning,
) -> Pattern {
    Pattern { template, event_type, code, meaning: Some(meaning), ends: &[] }
}

const fn xid(template: &'static str) -> Pattern {
    Pattern { template, event_type: "xid", code: "", meaning: None, ends: &[] }
}

impl Pattern {
    const fn ending(self, ends: &'static [&'static str]) -> Self {
        Self { ends, ..self }
    }
}

const NOTHING: &str = "nothing";
const RERUN: &str =
    "run the program again; if every program does this on one GPU, have the card tested";
const RESET: &str = "drain the node and reset the GPU; return the card if this recurs";
const RETURN: &str =
    "drain the node, reset the GPU, run the maker's field diagnostics, and return the card";
const RESEAT: &str =
    "drain and reboot the node; check the card's power and seating, and return it if this recurs";
const SWITCH: &str = "drain the node, and reset its GPUs and NVSwitches or reboot it";
const NIC: &str =
    "drain and reboot the node; update the card's firmware, and replace it if this recurs";
const DIMM: &str = "drain the node, find the memory module in the BMC's log, and replace it";
const BMC: &str = "look in the BMC's log, and in `ras-mc-ctl --errors`";
const WATCH: &str = "nothing, unless it keeps rising";

/// The first that matches counts.
#[rustfmt::skip]
pub const PATTERNS: &[Pattern] = &[
    xid("NVRM: Xid ({?PCI:}{pci}): {code},"),
    xid("NVRM: Xid ({?PCI:}{pci} GPU-I:{number}{? GPU-CI:}{digits}): {code},"),
    row("xid", "79", "NVRM: GPU {?at }{pci}{?: GPU} has fallen off the bus", FALLEN_OFF),
    row("nvidia", "start-failed", "NVRM: GPU {pci}: RmInitAdapter failed!", meaning(Fault, "the GPU failed to start", RESEAT)),
    row("nvidia", "mismatch", "NVRM: API mismatch: the client ", meaning(Application, "a program's library does not match the driver", "see the check gpu-driver")),
    row("sxid", "", "nvidia-nvswitch{number}: SXid (PCI:{pci}): {code}, Fatal", meaning(Fault, "an NVSwitch had a fatal error", SWITCH)),
    row("sxid", "12028", "nvidia-nvswitch{number}: SXid (PCI:{pci}): 12028, Non-fatal", meaning(Warning, "an NVSwitch had an error that can stall its traffic", SWITCH)),
    row("sxid", "", "nvidia-nvswitch{number}: SXid (PCI:{pci}): {code}, Non-fatal", meaning(Note, "an NVSwitch had an error, and recovered", WATCH)),

    row("amdgpu", "reset", "amdgpu {pci}: {?amdgpu: }GPU reset begin!", meaning(Warning, "the driver began to reset the GPU", "see which program ran, and whether the GPU came back")),
    row("amdgpu", "reset-failed", "amdgpu {pci}: {?amdgpu: }GPU reset({number}) failed", meaning(Fault, "the GPU could not be reset", RESEAT)),
    row("amdgpu", "reset-failed", "amdgpu {pci}: {?amdgpu: }GPU Recovery Failed: ", meaning(Fault, "the GPU could not be reset", RESEAT)),
    row("amdgpu", "reset-done", "amdgpu {pci}: {?amdgpu: }GPU reset({number}) succeeded", meaning(Note, "the GPU was reset", NOTHING)).ending(&["reset", "reset-failed", "ras-uncorrectable"]),
    row("amdgpu", "start-failed", "amdgpu {pci}: {?amdgpu: }Fatal error during GPU init", meaning(Fault, "the GPU failed to start", RESEAT)),
    row("amdgpu", "ras-uncorrectable", "amdgpu {pci}: {?amdgpu: }{event}uncorrectable hardware error(", AMD_UNCORRECTABLE),
    row("amdgpu", "ras-uncorrectable", "amdgpu {pci}: {?amdgpu: }{event}{count} {?new }uncorrectable hardware errors detected in ", AMD_UNCORRECTABLE),
    row("amdgpu", "ras-uncorrectable", "amdgpu {pci}: {?amdgpu: }{event}socket: {number}, die: {number}, {count} new uncorrectable hardware errors detected in ", AMD_UNCORRECTABLE),
    row("amdgpu", "ras-correctable", "amdgpu {pci}: {?amdgpu: }{event}{count} {?new }correctable hardware errors detected in ", AMD_CORRECTABLE),
    row("amdgpu", "ras-correctable", "amdgpu {pci}: {?amdgpu: }{event}socket: {number}, die: {number}, {count} new correctable hardware errors detected in ", AMD_CORRECTABLE),
    row("amdgpu", "page-fault", "amdgpu {pci}: {?amdgpu: }[{words}] {?no-}{?retry }page fault (src_id", meaning(Application, "a program used a bad address", RERUN)),
    row("amdgpu", "ring-timeout", "amdgpu {pci}: {?amdgpu: }ring {words} timeout, signaled seq", meaning(Application, "a program's work did not end in time", RERUN)),

    row("nic", "health", "mlx5_core {pci}*device's health compromised", NIC_FIRMWARE),
    row("nic", "health", "mlx5_core {pci}*Fatal error {number} detected", NIC_FIRMWARE),
    row("nic", "recovery-failed", "mlx5_core {pci}*health recovery failed", NIC_FIRMWARE),
    row("nic", "recovered", "mlx5_core {pci}*health recovery succeeded", meaning(Note, "the driver has reset the NIC", NOTHING)).ending(&["health", "recovery-failed", "command-timeout"]),
    row("nic", "command-timeout", "mlx5_core {pci}*timeout. Will cause a leak of a command resource", meaning(Fault, "the NIC's firmware did not answer a command", NIC)),
    row("nic", "module-error", "mlx5_core {pci}*Port module event[error]: ", meaning(Warning, "a cable's module reported an error", "see `probe-host run cables`, and reseat or replace the cable")),
    row("nic", "module-plugged", "mlx5_core {pci}*Port module event: module {number}, Cable plugged", meaning(Note, "a cable was plugged in", NOTHING)).ending(&["module-error"]),
    row("nic", "hot", "mlx5_core {pci}*High temperature on sensors with bit set", NIC_HOT),
    row("nic", "slot-power", "mlx5_core {pci}*Detected insufficient power on the PCIe slot", meaning(Note, "the slot states less power than the NIC asks for, as on many healthy servers", NOTHING)),
    row("nic", "health", "mlx4_core {pci}*Internal error detected", NIC_FIRMWARE),
    row("nic", "health", "bnxt_en {pci}*Firmware fatal reset event received", NIC_FIRMWARE),
    row("nic", "hot", "bnxt_en {pci}*Chip temperature has crossed the {words} thermal threshold", NIC_HOT),
    row("nic", "health", "ice {pci}: Firmware recovery mode detected", NIC_FIRMWARE),
    row("nic", "health", "i40e {pci}: Firmware recovery mode detected", NIC_FIRMWARE),
    row("nic", "health", "ionic {pci}: FW heartbeat stalled", NIC_FIRMWARE),
    row("nic", "recovered", "ionic {pci}: FW heartbeat restored", meaning(Note, "the NIC's firmware answers again", NOTHING)).ending(&["health"]),

    row("aer", "fatal", "{driver} {pci}: {?AER: }PCIe Bus Error: severity=Uncorrect{?able}{?ed} (Fatal)", meaning(Fault, "a fatal PCIe error", RESEAT)),
    row("aer", "nonfatal", "{driver} {pci}: {?AER: }PCIe Bus Error: severity=Uncorrect{?able}{?ed} (Non-Fatal)", meaning(Warning, "a PCIe transaction failed", "see which device it was for; reseat the card if this recurs")),
    row("aer", "corrected", "{driver} {pci}: {?AER: }PCIe Bus Error: severity=Correct", meaning(Note, "a PCIe error was corrected", WATCH)),

    row("mce", "exception", "mce: [Hardware Error]: CPU {number}: Machine Check Exception", MACHINE_CHECK),
    row("mce", "memory", "mce: {?[Hardware Error]: }Uncorrected hardware memory error in user-access", BAD_MEMORY),
    row("mce", "logged", "mce: [Hardware Error]: Machine check events logged", CORRECTED_CHECK),
    row("mce", "uncorrected", "[Hardware Error]: Uncorrected, software ", MACHINE_CHECK),
    row("mce", "uncorrected", "[Hardware Error]: System Fatal error", MACHINE_CHECK),
    row("mce", "deferred", "[Hardware Error]: Deferred error, no action required", meaning(Warning, "data that has not been used yet is damaged", BMC)),
    row("mce", "logged", "[Hardware Error]: Corrected error, no action required", CORRECTED_CHECK),
    row("mce", "fatal", "{event}[Hardware Error]: event severity: fatal", meaning(Fault, "the firmware reported a fatal error", BMC)),
    row("mce", "recoverable", "{event}[Hardware Error]: event severity: recoverable", meaning(Warning, "the firmware reported an error that was not corrected", BMC)),
    row("mce", "logged", "{event}[Hardware Error]: event severity: corrected", CORRECTED_CHECK),
    row("mce", "poisoned-page", "Memory failure: 0x{words}: recovery action for ", meaning(Warning, "a page of memory was taken out of use", BMC)),
    row("edac", "uncorrectable", "EDAC MC{number}: {count} UE{words} on {place}", BAD_MEMORY),
    row("edac", "correctable", "EDAC MC{number}: {count} CE{words} on {place}", meaning(Note, "a memory error was corrected", WATCH)),
];

const FALLEN_OFF: Meaning = meaning(Fault, "the GPU has fallen off the bus", RESEAT);
const AMD_UNCORRECTABLE: Meaning = meaning(Fault, "an uncorrectable error in the GPU", RESET);
const AMD_CORRECTABLE: Meaning = meaning(Note, "an error in the GPU was corrected", WATCH);
const NIC_FIRMWARE: Meaning = meaning(Fault, "the NIC's firmware has failed", NIC);
const NIC_HOT: Meaning = meaning(Warning, "the NIC is too hot", "check the fans and the airflow");
const MACHINE_CHECK: Meaning = meaning(Fault, "the processor had an uncorrected error", BMC);
const CORRECTED_CHECK: Meaning = meaning(Note, "the hardware corrected an error", WATCH);
const BAD_MEMORY: Meaning = meaning(Fault, "an uncorrectable memory error", DIMM);

/// With NVIDIA's immediate actions, from its catalogue of Xids.
#[rustfmt::skip]
pub const XIDS: &[(&[u32], Meaning)] = &[
    (&[13], meaning(Application, "a program caused an exception", RERUN)),
    (&[31], meaning(Application, "a program used a bad address", RERUN)),
    (&[11, 25, 32, 69, 80], meaning(Application, "a program sent the GPU bad commands", RERUN)),
    (&[43, 45], meaning(Application, "a program was stopped", "look at the events before it")),
    (&[8, 39, 40, 41, 68], meaning(Application, "one of the GPU's engines stopped", RERUN)),
    (&[94], meaning(Application, "a memory error was contained, and hit only the programs that used that memory", "run the programs again, and see the check gpu-memory")),
    (&[63], meaning(Note, "a row or page of memory was marked for repair", "see the check gpu-memory")),
    (&[92], meaning(Note, "many memory errors were corrected", WATCH)),
    (&[93, 121, 137], meaning(Note, "the driver noted an error that needs no action", NOTHING)),
    (&[109], meaning(Warning, "the GPU did not switch between programs in time", RESET)),
    (&[48, 171, 172], meaning(Fault, "an uncorrectable error in the GPU's memory", RESET)),
    (&[95], meaning(Fault, "a memory error could not be contained", RESET)),
    (&[64, 140], meaning(Fault, "the GPU's memory could not be repaired", RETURN)),
    (&[119, 120], meaning(Fault, "the GPU's system processor failed or did not answer", RESET)),
    (&[46, 62, 110, 136, 143, 155, 156, 158], meaning(Fault, "the GPU's hardware or firmware failed", RESET)),
    (&[54], meaning(Fault, "the GPU's power cable is not connected", RESEAT)),
    (&[79], FALLEN_OFF),
    (&[74], NVLINK_FATAL),
    (&[144, 145, 146, 147, 148, 149, 150], meaning(Note, "an NVLink had an error, and recovered", WATCH)),
    (&[154], meaning(Fault, "the driver asks for a reset or a reboot", "drain the node, and do as GPU Recovery Action in `nvidia-smi -q` says")),
];

/// No event, but the time from which a GPU's links and fabric come up.
pub const NVIDIA_LOADS: &str = "NVRM: loading NVIDIA UNIX ";

pub const NVLINK_FATAL: Meaning = meaning(Fault, "an NVLink failed", SWITCH);
pub const UNKNOWN_XID: Meaning = meaning(
    Application,
    "an Xid that probe-host does not know",
    "look it up in NVIDIA's catalogue of Xids",
);

/// Xids whose text changes what they mean. These templates match anywhere, and are longer than a process's name.
#[rustfmt::skip]
pub const XID_DETAILS: &[(&[u32], Pattern)] = &[
    (&[144, 145, 146, 147, 148, 149, 150], row("xid", "", "* Fatal {spaces}XC{number} i{number} Link ", NVLINK_FATAL)),
    (&[94], row("xid", "", "*. RST: Yes, D-RST: ", meaning(Fault, "a memory error was contained, and the GPU needs a reset", RESET))),
    (&[94], row("xid", "", "*. RST: No, D-RST: Yes", meaning(Warning, "a memory error was contained, and the GPU needs a reset once its jobs have ended", RESET))),
    (&[154], row("xid", "", "*GPU recovery action changed from *) to 0x0 (None)", meaning(Note, "the driver no longer asks for recovery", NOTHING)).ending(&["154"])),
    (&[154], row("xid", "", "*GPU recovery action changed from *) to 0x3 (", meaning(Warning, "the driver asks that the GPU's peers be drained", "stop the jobs that use its peers, and look again"))),
];
