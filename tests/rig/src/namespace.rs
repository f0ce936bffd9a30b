//! Runs a command on a simulated node, in mount and network namespaces of its own.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Missing, Tree, c_library, lab, program};

const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";

/// The words to put before a command.
#[derive(Clone, Default)]
pub struct Wrapper(pub Vec<OsString>);

impl Wrapper {
    pub fn command(&self, program: impl Into<OsString>) -> Command {
        let mut words = self.0.iter().cloned().chain([program.into()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        command
    }

    pub fn with_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.0.extend(["env".into(), [name.into(), value.into()].join("=".as_ref())]);
        self
    }

    /// The command sees `file` in place of one of this machine's.
    pub fn with_file(mut self, file: &Path, place: &str) -> Self {
        let script = format!(r#"mount --bind "$0" {place} && exec "$@""#);
        self.0.extend(["sh".into(), "-c".into(), script.into(), file.into()]);
        self
    }

    /// So that the modes of files count.
    pub fn without_capabilities(mut self) -> Result<Self, Missing> {
        let setpriv = program("setpriv")?.into();
        self.0.extend([setpriv, "--bounding-set=-all".into(), "--inh-caps=-all".into()]);
        Ok(self)
    }

    /// Adds to the libraries that are preloaded already.
    pub fn with_preloaded(mut self, library: &Path) -> Self {
        let script = r#"LD_PRELOAD="$LD_PRELOAD $0" exec "$@""#;
        self.0.extend(["sh".into(), "-c".into(), script.into(), library.into()]);
        self
    }
}

/// Runs `setup`, a shell script that finds `arguments` as `$1` and so on, and then the command.
pub fn after(setup: &str, arguments: &[&Path]) -> Result<Wrapper, Missing> {
    let unshare =
        [program("unshare")?.into(), "--map-root-user".into(), "--mount".into(), "--net".into()];
    let mut wrapper = Wrapper(unshare.into());
    if !wrapper.command("true").output().is_ok_and(|output| output.status.success()) {
        return Err(Missing::new("the right to make namespaces"));
    }
    let script = format!("set -e\n{setup}\nshift {}\nexec \"$@\"", arguments.len());
    wrapper.0.extend(["sh", "-c", &script, "sh"].map(OsString::from));
    wrapper.0.extend(arguments.iter().map(OsString::from));
    Ok(wrapper)
}

/// The command sees `sys` as `/sys`, and its `enp*` interfaces answer ethtool and devlink.
pub fn with_sysfs(sys: &Path) -> Result<Wrapper, Missing> {
    Ok(after(r#"mount --bind "$1" /sys"#, &[sys])?.with_preloaded(&nic_driver()))
}

/// Likewise, with AMD SMI 27 as a system library. It needs a newer C library, so its whole suite's
/// libraries are laid over the system's.
pub fn with_amdsmi(sys: &Path) -> Result<Wrapper, Missing> {
    let setup = format!(
        r#"mount --bind "$1" /sys
        mount -t tmpfs none /dev/shm
        mount -t overlay overlay -o "lowerdir=$2:/{LIBRARIES}" /{LIBRARIES}"#
    );
    let suite = lab("sid")?;
    Ok(after(&setup, &[sys, &suite.join(LIBRARIES)])?
        .with_preloaded(&nic_driver())
        .with_variable("PYTHONPATH", suite.join("usr/share/amd_smi")))
}

/// Adds the GPUs of a tree to what a command sees: its `/sys`, `/dev` and CPUs, and a driver behind the device files.
///
/// The command has no capabilities, so the modes of those files count.
pub fn with_gpus(tree: &Tree, outer: Wrapper) -> Result<Wrapper, Missing> {
    crate::file("/usr/include/libdrm/amdgpu_drm.h")?;
    tree.bytes("etc/group", "render:x:0:\n");
    // Debian's rocminfo asks lsmod for the driver.
    tree.script("bin/lsmod", "echo amdgpu");
    let setup = r#"mkdir -p "$1/dev/shm"
        for file in null zero urandom; do touch "$1/dev/$file"; mount --bind /dev/$file "$1/dev/$file"; done
        mount --rbind "$1/dev" /dev
        mount -t tmpfs none /dev/shm
        mount --bind "$1/sys" /sys
        mount --bind "$1/proc/cpuinfo" /proc/cpuinfo
        mount --bind "$1/etc/group" /etc/group
        PATH="$1/bin:$PATH""#;
    let mut wrapper = after(setup, &[tree.root()])?;
    wrapper.0.splice(..0, outer.0);
    let driver = c_library("gpu_driver", &["-U_FORTIFY_SOURCE", "-ldl"]);
    Ok(wrapper.without_capabilities()?.with_preloaded(&driver))
}

/// The words that run AMD's `amd-smi` under [`with_amdsmi`].
pub fn amd_smi_tool() -> Result<[PathBuf; 2], Missing> {
    // Debian's own, since a version manager's shim would be timed too.
    let python = crate::file("/usr/bin/python3")?;
    let script = lab("sid")?.join("usr/libexec/amdsmi_cli/amdsmi_cli.py");
    Ok([python, script])
}

/// A C program that reads the NICs through AMD SMI, under [`with_amdsmi`].
pub fn amd_smi_caller() -> Result<PathBuf, Missing> {
    let suite = lab("sid")?;
    let [headers, library] = ["usr/include", &format!("{LIBRARIES}/libamd_smi.so.27")]
        .map(|path| suite.join(path).display().to_string());
    // The library needs its suite's C library, which is there only when it runs.
    Ok(crate::c_program("amdsmi_nics", &["-I", &headers, &library, "-Wl,--allow-shlib-undefined"]))
}

/// AMD SMI 24, which also loads only under [`with_amdsmi`].
pub fn old_amdsmi() -> Result<PathBuf, Missing> {
    Ok(lab("trixie")?.join(LIBRARIES).join("libamd_smi.so.0"))
}

fn nic_driver() -> PathBuf {
    c_library("nic_driver", &["-ldl"])
}
