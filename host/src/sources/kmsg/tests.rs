//! What each sort of message is taken for, and what a damaged log costs.

use super::{
    patterns::PATTERNS,
    record,
    summary::{Classifier, Summary},
    template::Template,
};

/// Each as the kernel's or the driver's source prints it, and its event. An empty one is none.
#[rustfmt::skip]
const MESSAGES: &[(&str, &str)] = &[
    ("NVRM: Xid (PCI:0000:38:00): 43, pid=28, name=train, Ch 00000008", "0000:38:00.0 xid 43 application"),
    ("NVRM: Xid (0000:5D:00): 48, An uncorrectable double bit error", "0000:5d:00.0 xid 48 fault"),
    ("NVRM: Xid (PCI:0000:01:00 GPU-I:05): 94, pid=7194, Contained: CE User Channel", "0000:01:00.0 xid 94 application"),
    ("NVRM: Xid (PCI:0000:01:00 GPU-I:05 GPU-CI:00): 95, pid=7194, Uncontained", "0000:01:00.0 xid 95 fault"),
    ("NVRM: Xid (PCI:0009:01:00): 154, GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)", "0009:01:00.0 xid 154 fault"),
    ("NVRM: Xid (PCI:0009:01:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)", "0009:01:00.0 xid 154 note"),
    ("NVRM: Xid (PCI:0008:01:00): 149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 00 (0x026001c6 0x00000000)", "0008:01:00.0 xid 149 fault"),
    ("NVRM: Xid (PCI:0008:01:00): 145, pid=9, name= Fatal XC0 i0 L, RLW_RXPIPE Nonfatal XC0 i0 Link 00 (0x0)", "0008:01:00.0 xid 145 note"),
    ("NVRM: Xid (PCI:0000:38:00): 999, something new", "0000:38:00.0 xid 999 application"),
    ("NVRM: GPU 0000:18:00.0: GPU has fallen off the bus.", "0000:18:00.0 xid 79 fault"),
    ("NVRM: GPU at 0000:18:00.0 has fallen off the bus.", "0000:18:00.0 xid 79 fault"),
    ("NVRM: GPU 0000:18:00.0: RmInitAdapter failed! (0x23:0x65:1426)", "0000:18:00.0 nvidia start-failed fault"),
    ("NVRM: API mismatch: the client has the version 550.54.15, but", "nvidia mismatch application"),
    ("nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30 LTSSM Fault Up", "0000:05:00.0 sxid 20034 fault"),
    ("nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error", "0000:05:00.0 sxid 12028 warning"),
    ("nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 22013, Non-fatal, Link 57 Minion Link DLREQ interrupt", "0000:05:00.0 sxid 22013 note"),
    ("nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 20034, Severity 1 Engine instance 30", ""),
    ("amdgpu 0000:e3:00.0: amdgpu: GPU reset begin!", "0000:e3:00.0 amdgpu reset warning"),
    ("amdgpu 0000:e3:00.0: GPU reset(2) failed", "0000:e3:00.0 amdgpu reset-failed fault"),
    ("amdgpu 0000:e3:00.0: amdgpu: GPU Recovery Failed: -110", "0000:e3:00.0 amdgpu reset-failed fault"),
    ("amdgpu 0000:e3:00.0: amdgpu: GPU reset(1) succeeded!", "0000:e3:00.0 amdgpu reset-done note"),
    ("amdgpu 0000:e3:00.0: amdgpu: Fatal error during GPU init", "0000:e3:00.0 amdgpu start-failed fault"),
    ("amdgpu 0000:e3:00.0: amdgpu: {1}uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!", "0000:e3:00.0 amdgpu ras-uncorrectable fault"),
    ("amdgpu 0000:e3:00.0: amdgpu: 2 uncorrectable hardware errors detected in gfx block", "0000:e3:00.0 amdgpu ras-uncorrectable fault"),
    ("amdgpu 0000:e3:00.0: amdgpu: {7}socket: 4, die: 0, 1 new uncorrectable hardware errors detected in umc block", "0000:e3:00.0 amdgpu ras-uncorrectable fault"),
    ("amdgpu 0000:e3:00.0: amdgpu: 0 uncorrectable hardware errors detected in gfx block", ""),
    ("amdgpu 0000:e3:00.0: amdgpu: 3 correctable hardware errors detected in umc block", "0000:e3:00.0 amdgpu ras-correctable note"),
    ("amdgpu 0000:e3:00.0: amdgpu: socket: 4, die: 0, 1 new correctable hardware errors detected in umc block", "0000:e3:00.0 amdgpu ras-correctable note"),
    ("amdgpu 0000:e3:00.0: amdgpu: [gfxhub0] no-retry page fault (src_id:0 ring:0 vmid:0", "0000:e3:00.0 amdgpu page-fault application"),
    ("amdgpu 0000:e3:00.0: amdgpu: ring gfx_0.0.0 timeout, signaled seq=5, emitted seq=7", "0000:e3:00.0 amdgpu ring-timeout application"),
    ("mlx5_core 0000:0c:00.1: poll_health:835:(pid 0): device's health compromised - reached miss count", "0000:0c:00.1 nic health fault"),
    ("mlx5_core 0000:0c:00.0: poll_health:819:(pid 0): Fatal error 3 detected", "0000:0c:00.0 nic health fault"),
    ("mlx5_core 0000:0c:00.0: mlx5_health_try_recover:338:(pid 9): health recovery failed", "0000:0c:00.0 nic recovery-failed fault"),
    ("mlx5_core 0000:0c:00.0: mlx5_health_try_recover:342:(pid 9): health recovery succeeded", "0000:0c:00.0 nic recovered note"),
    ("mlx5_core 0000:0c:00.0: wait_func:1132:(pid 9): ACCESS_REG(0x805) timeout. Will cause a leak of a command resource", "0000:0c:00.0 nic command-timeout fault"),
    ("mlx5_core 0000:0c:00.0: mlx5_cmd_out_err:838:(pid 9): ACCESS_REG(0x805) op_mod(0x1) failed, status bad operation(0x2)", ""),
    ("mlx5_core 0000:0c:00.0: mlx5_port_module_event:1131:(pid 0): Port module event[error]: module 0, Cable error, High Temperature", "0000:0c:00.0 nic module-error warning"),
    ("mlx5_core 0000:0c:00.0: Port module event: module 0, Cable plugged", "0000:0c:00.0 nic module-plugged note"),
    ("mlx5_core 0000:0c:00.0: temp_warn:170:(pid 0): High temperature on sensors with bit set 0 8", "0000:0c:00.0 nic hot warning"),
    ("mlx5_core 0000:0c:00.0: mlx5_pcie_event:299:(pid 9): Detected insufficient power on the PCIe slot (27W).", "0000:0c:00.0 nic slot-power note"),
    ("mlx4_core 0000:0c:00.0: Internal error detected:", "0000:0c:00.0 nic health fault"),
    ("bnxt_en 0000:0c:00.0 eth0: Firmware fatal reset event received, data1: 0x201", "0000:0c:00.0 nic health fault"),
    ("bnxt_en 0000:0c:00.0 eth0: Chip temperature has crossed the critical thermal threshold", "0000:0c:00.0 nic hot warning"),
    ("ice 0000:0c:00.0: Firmware recovery mode detected. Limiting functionality.", "0000:0c:00.0 nic health fault"),
    ("i40e 0000:0c:00.0: Firmware recovery mode detected. Limiting functionality.", "0000:0c:00.0 nic health fault"),
    ("ionic 0000:0c:00.0: FW heartbeat stalled at 7", "0000:0c:00.0 nic health fault"),
    ("ionic 0000:0c:00.0: FW heartbeat restored at 8", "0000:0c:00.0 nic recovered note"),
    ("pcieport 0000:03:04.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer", "0000:03:04.0 aer fatal fault"),
    ("vfio-pci 10000:03:04.0: AER: PCIe Bus Error: severity=Uncorrected (Non-Fatal), type=Transaction Layer", "10000:03:04.0 aer nonfatal warning"),
    ("nvme 0000:03:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer", "0000:03:00.0 aer corrected note"),
    ("pcieport 0000:00:01.0: AER: Uncorrected (Fatal) error received from 0000:03:04.0", ""),
    ("acpi PNP0A08:00: _OSC: platform does not support [SHPCHotplug AER DPC]", ""),
    ("mce: [Hardware Error]: CPU 3: Machine Check Exception: 5 Bank 1: bd80000000100134", "mce exception fault"),
    ("mce: Uncorrected hardware memory error in user-access at 3710b3400", "mce memory fault"),
    ("mce: [Hardware Error]: Machine check events logged", "mce logged note"),
    ("[Hardware Error]: Uncorrected, software restartable error.", "mce uncorrected fault"),
    ("[Hardware Error]: System Fatal error.", "mce uncorrected fault"),
    ("[Hardware Error]: Deferred error, no action required.", "mce deferred warning"),
    ("[Hardware Error]: Corrected error, no action required.", "mce logged note"),
    ("{1}[Hardware Error]: event severity: fatal", "mce fatal fault"),
    ("[Hardware Error]: event severity: recoverable", "mce recoverable warning"),
    ("{12}[Hardware Error]: event severity: corrected", "mce logged note"),
    ("Memory failure: 0x3710b3: recovery action for dirty LRU page: Recovered", "mce poisoned-page warning"),
    ("EDAC MC0: 1 UE memory read error on CPU_SrcID#0_MC#0_Chan#0_DIMM#0 (channel:0 slot:0 page:0x1)", "edac uncorrectable fault"),
    ("EDAC MC1: 4 CE on mc#1csrow#0channel#2 (csrow:0 channel:2 page:0x1)", "edac correctable note"),
    ("mlx5_core 0:1:0[77]: segfault at 0 ip 1 sp 2 error 4 in device's health compromised[1+2]", ""),
    ("EDAC MC0: Giving out device to module i10nm_edac controller Intel_10nm", ""),
];

fn summary(log: &[u8]) -> Summary {
    let (classifier, mut summary) = (Classifier::default(), Summary::default());
    assert!(record::read_all(log, || false, |it| summary.add(&classifier, it)).unwrap());
    summary
}

fn events(summary: &Summary) -> Vec<String> {
    let words = |key: &super::Key| {
        let address = key.address.map(|it| it.to_string()).unwrap_or_default();
        format!("{address} {} {} {}", key.event_type, super::code(key), super::severity(key))
            .trim()
            .into()
    };
    summary.events.keys().map(words).collect()
}

fn line(sequence: usize, text: &str) -> String {
    format!("4,{sequence},{},-;{text}\n", sequence * 1000)
}

#[test]
fn each_message_is_its_event_and_each_pattern_has_one() {
    for (text, event) in MESSAGES {
        assert_eq!(events(&summary(line(0, text).as_bytes())).concat(), *event, "{text}");
    }
    for pattern in PATTERNS {
        let template = Template::new(pattern.template);
        assert!(
            MESSAGES.iter().any(|it| template.matches(it.0.as_bytes()).is_some()),
            "{}",
            pattern.template
        );
    }
}

#[test]
fn no_user_can_write_an_event() {
    for (text, _) in MESSAGES {
        let mut log = format!("12,0,0,-;{text}\n6,1,0,-;an innocent line\n DEVICE={text}\n");
        log += &line(2, &format!("Out of memory: Killed process 7 ({text})"));
        log += &line(3, &format!("audit: type=1400 name=\"\\x0a4,9,9,-;{text}\""));
        // A name starts these messages, and the user chooses the file's too.
        for (name, rest) in (0..=15).map(|length| text.split_at(length)) {
            for after in [
                format!("[77]: segfault at 0 ip 1 sp 2 error 4 in {rest}[1+2] likely on CPU 3"),
                " invoked oom-killer: gfp_mask=0x140cca(GFP_HIGHUSER), order=0".into(),
                " (77): drop_caches: 3".into(),
            ] {
                log += &line(4, &format!("{name}{after}"));
            }
            log += &line(5, &format!("amdgpu 0000:e3:00.0: amdgpu:  for process {name} pid 77"));
        }
        assert_eq!(events(&summary(log.as_bytes())), [] as [&str; 0], "{text}");
    }
}

#[test]
fn a_cut_or_garbled_record_costs_only_its_own_event() {
    let mut random = fastrand::Rng::with_seed(16);
    let [before, after] =
        [1, 2].map(|bus| line(bus, &format!("NVRM: Xid (PCI:0000:f{bus}:00): 79, gone")));
    for _ in 0..1500 {
        let mut damaged = line(9, MESSAGES[random.usize(..MESSAGES.len())].0).into_bytes();
        match random.u8(..4) {
            0 => damaged.truncate(random.usize(..damaged.len())),
            1 => _ = damaged.drain(..random.usize(..damaged.len())),
            2 => {
                let at = random.usize(..damaged.len());
                damaged.splice(at..at, vec![b'9'; 1 << random.u8(..20)]);
            }
            _ => (0..4).for_each(|_| {
                let at = random.usize(..damaged.len());
                damaged[at] = random.u8(..);
            }),
        }
        let found =
            events(&summary(&[before.as_bytes(), &damaged, b"\n", after.as_bytes()].concat()));
        let intact = ["0000:f1:00.0 xid 79 fault", "0000:f2:00.0 xid 79 fault"];
        assert!(
            found.len() <= 3 && intact.iter().all(|it| found.contains(&(*it).into())),
            "{}",
            damaged.escape_ascii()
        );
    }
}

#[test]
fn a_flood_of_lesser_events_leaves_room_for_a_fault() {
    let flood =
        (200..5000).map(|code| line(code, &format!("NVRM: Xid (PCI:0000:01:00): {code}, new")));
    let log = summary(
        (String::from_iter(flood) + &line(5000, "NVRM: Xid (PCI:0000:02:00): 79, gone")).as_bytes(),
    );
    assert!(log.events.len() < 1100 && log.left_out > 3000);
    assert_eq!(events(&log).last().unwrap(), "0000:02:00.0 xid 79 fault");
}

#[test]
fn a_recovery_ends_only_its_own_devices_earlier_events() {
    let texts = [
        "0000:01:00.0: GPU reset begin!",
        "0000:02:00.0: GPU reset begin!",
        "0000:01:00.0: GPU reset(1) succeeded!",
    ];
    let log = String::from_iter(texts.iter().map(|text| line(1, &format!("amdgpu {text}"))));
    let are_over =
        |log: &str| Vec::from_iter(summary(log.as_bytes()).events.values().map(|it| it.is_over));
    assert_eq!(are_over(&log), [true, false, false]);
    assert_eq!(are_over(&(log + &line(2, &format!("amdgpu {}", texts[0])))), [false; 3]);
}
