//! Why a ROCm runtime would not start. It says "out of resources" whatever the cause, so the kernel is asked.

use nix::errno::Errno;

use super::{
    caller,
    device_file::DeviceFile,
    devices::{self, Devices},
    kfd,
};
use crate::{
    model::{Cause, Fault},
    sources::{Settings, Sink},
};

pub const DRIVER: &str = "amdgpu";

/// Call before a runtime is loaded.
pub fn prepare(settings: &Settings, sink: &mut Sink) -> Result<(), Fault> {
    super::refuse_exclusions(settings, &[DRIVER])?;
    if let Some(advice) = address_space_advice() {
        sink.advise(advice);
    }
    Ok(())
}

/// What stands in the way of any ROCm program, if anything does. Call only after a runtime has failed.
pub fn obstacle(settings: &Settings) -> Option<Fault> {
    let nodes =
        Devices::new(settings).map(|devices| devices::kfd_nodes(devices.sys())).unwrap_or_default();
    let kfd = DeviceFile::try_open(kfd::DEVICE_FILE.into()).ok()?;
    if kfd.error == Some(Errno::ENOENT) && nodes.is_empty() {
        return Some(
            Cause::NoDriver
                .because("there is no /dev/kfd, so the amdgpu driver is not loaded")
                .advising(
                    "if this node has an AMD GPU, run `modprobe amdgpu` and check the kernel log",
                ),
        );
    }
    // A runtime skips a render node that is missing or kept from it, and fails on any other error.
    let render_nodes = nodes.iter().filter_map(|node| kfd::render_node_of(&node.dir).ok());
    let mut fatal =
        render_nodes.filter(|file| !matches!(file.error, Some(Errno::ENOENT | Errno::EPERM)));
    kfd.obstacle().or_else(|| fatal.find_map(|file| file.obstacle())).or_else(malformed_override)
}

pub fn address_space_advice() -> Option<String> {
    caller::address_space_limit().map(|limit| {
        format!(
            "the address space is limited to {} MiB, and the runtime reserves about 4 GiB for each GPU; lift that with `ulimit -v unlimited`",
            limit >> 20
        )
    })
}

fn malformed_override() -> Option<Fault> {
    let (name, value) =
        caller::gfx_overrides().into_iter().find(|(_, value)| !is_gfx_version(value))?;
    Some(
        Cause::Failed.because(format!("{name}={value:?} is malformed")).advising(
            "unset it, or give major.minor.stepping in decimal, such as 10.3.0 for gfx1030",
        ),
    )
}

/// The limits are those of the bit fields that the runtime keeps the version in.
fn is_gfx_version(text: &str) -> bool {
    let numbers: Option<Vec<u8>> =
        text.split('.').map(|number| number.trim_start().parse().ok()).collect();
    matches!(numbers.as_deref(), Some([..=63, _, _]))
}

#[test]
fn only_three_small_numbers_make_a_gfx_version() {
    assert!(["10.3.0", " 9.0.10"].into_iter().all(is_gfx_version));
    assert!(
        !["", "10.3", "gfx1030", "99.0.0", "9.0.a", "9.0.10.1"].into_iter().any(is_gfx_version)
    );
}
