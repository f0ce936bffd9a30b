//! The release's files: a tarball, a Debian package and an RPM, for x86-64 and for aarch64.

mod binary;
mod contents;
mod packages;
mod trial;

use std::env;

use anyhow::{Context, Result};
use xshell::Shell;

use self::contents::Contents;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// That of RHEL 8.
const GLIBC: [u32; 2] = [2, 28];

#[derive(Clone, Copy, PartialEq)]
struct Architecture {
    /// As the kernel, Rust and RPM call it.
    name: &'static str,
    in_debian: &'static str,
    /// Its number in an ELF file's header.
    elf_machine: u8,
}

const ARCHITECTURES: [Architecture; 2] = [
    Architecture { name: "x86_64", in_debian: "amd64", elf_machine: 62 },
    Architecture { name: "aarch64", in_debian: "arm64", elf_machine: 183 },
];

impl Architecture {
    fn is_native(self) -> bool {
        self.name == env::consts::ARCH
    }

    fn target(self) -> String {
        format!("{}-unknown-linux-gnu", self.name)
    }
}

pub fn run(sh: &Shell) -> Result<()> {
    let native = ARCHITECTURES.into_iter().find(|it| it.is_native());
    let native = native.context("the packages are built on x86-64 or aarch64")?;
    let foreign = ARCHITECTURES.into_iter().find(|it| *it != native).unwrap_or(native);
    let c_library = format!("libc6-{0}-cross libgcc-s1-{0}-cross", foreign.in_debian);
    let tools = ["binutils", "qemu-user", "rpm"].into_iter().chain(c_library.split(' '));
    crate::lab::install_packages(sh, &Vec::from_iter(tools))?;

    let out = rig::root().join("target/dist");
    sh.remove_path(&out)?;
    sh.create_dir(&out)?;
    let runs_here = binary::build(sh, native)?;
    for (architecture, binary) in
        [(native, runs_here.clone()), (foreign, binary::build(sh, foreign)?)]
    {
        let contents = Contents { architecture, binary: &binary, runs_here: &runs_here };
        packages::tarball(sh, &contents, &out)?;
        packages::deb(sh, &contents, &out)?;
        trial::install_and_run(sh, &contents, &packages::rpm(sh, &contents, &out)?)?;
    }
    Ok(())
}
