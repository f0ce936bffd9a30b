//! The tarball and the Debian package, whose binary runs on RHEL 8.

use std::{env, path::Path};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

const TARGET: &str = "x86_64-unknown-linux-gnu";
const GLIBC: [u32; 2] = [2, 28];
const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/probe-host"),
    ("zsh", "zsh/vendor-completions/_probe-host"),
    ("fish", "fish/vendor_completions.d/probe-host.fish"),
];

pub fn run(sh: &Shell) -> Result<()> {
    let (out, name) =
        (rig::root().join("target/dist"), format!("probe-host-{VERSION}-x86_64-linux"));
    let (prefix, package) = (out.join(&name), out.join("package"));
    sh.remove_path(&out)?;
    fill(sh, &prefix, &build(sh)?)?;
    let time = cmd!(sh, "git log -1 --format=%ct").read()?;
    cmd!(sh, "tar --sort=name --owner=0 --group=0 --mtime=@{time} -C {out} -czf {out}/{name}.tar.gz {name}").run()?;

    sh.write_file(package.join("DEBIAN/control"), control())?;
    cmd!(sh, "mv {prefix} {package}/usr").run()?;
    cmd!(sh, "chmod -R u=rwX,go=rX {package}").run()?;
    let deb = cmd!(sh, "dpkg-deb --root-owner-group -Zxz --build {package} {out}");
    deb.env("SOURCE_DATE_EPOCH", &time).run()?;
    Ok(sh.remove_path(package)?)
}

/// zig links against an old C library's symbols. No flag names a processor, so it is for baseline x86-64.
fn build(sh: &Shell) -> Result<std::path::PathBuf> {
    let tools =
        crate::lab::python_tools(sh, "zig", &["cargo-zigbuild==0.24.1", "ziglang==0.17.1"])?;
    let path = env::var_os("PATH").unwrap_or_default();
    let [major, minor] = GLIBC.map(|number| number.to_string());
    // The registry's folder must be there before its name can be kept out of the binary.
    cmd!(sh, "cargo fetch --quiet --locked").run()?;
    let checkout = format!("--remap-path-prefix={}=.", rig::root().display());
    let flags = [crate::toolchain::flags_that_hide_folders(sh), checkout].join("\x1f");
    cmd!(sh, "cargo zigbuild --locked --release --target {TARGET}.{major}.{minor}")
        .env("PATH", env::join_paths([tools].into_iter().chain(env::split_paths(&path)))?)
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .run()?;

    let binary = rig::root().join("target").join(TARGET).join("release/probe-host");
    let symbols = cmd!(sh, "objdump --dynamic-syms {binary}").read()?;
    let version = |text: &str| {
        Vec::from_iter(text.split(['.', ')', ' ']).map_while(|it| it.parse::<u32>().ok()))
    };
    let newest = symbols.split("GLIBC_").skip(1).map(version).max().context("it uses no glibc")?;
    ensure!(newest[..] <= GLIBC[..], "the binary needs glibc {newest:?}");
    Ok(binary)
}

/// Lays out what goes under `/usr` or `/usr/local`.
fn fill(sh: &Shell, prefix: &Path, binary: &Path) -> Result<()> {
    let share = prefix.join("share");
    cmd!(sh, "install -D {binary} {prefix}/bin/probe-host").run()?;
    cmd!(sh, "{binary} man {share}/man/man1").run()?;
    cmd!(sh, "gzip -9 --no-name --recursive {share}/man").run()?;
    for (shell, file) in COMPLETIONS {
        // With no home, so that the builder's own plugins stay out.
        let script =
            cmd!(sh, "env --ignore-environment HOME=/nonexistent {binary} completions {shell}")
                .read()?;
        sh.write_file(share.join(file), script + "\n")?;
    }
    let parts = sh.create_dir(share.join("probe-host/deploy"))?;
    cmd!(sh, "cp --recursive deploy/slurm deploy/prometheus deploy/kubernetes {parts}").run()?;
    cmd!(sh, "install -D --mode 644 --target-directory {prefix}/lib/systemd/system deploy/systemd/probe-host.service").run()?;
    let manual = sh.create_dir(share.join("doc/probe-host"))?;
    cmd!(sh, "cp --recursive --dereference README.md docs examples wit {manual}").run()?;
    Ok(cmd!(sh, "chmod -R u=rwX,go=rX {prefix}").run()?)
}

fn control() -> String {
    let [major, minor] = GLIBC;
    format!(
        "Package: probe-host
Version: {VERSION}
Architecture: amd64
Section: admin
Priority: optional
Maintainer: The probe-host developers
Depends: libc6 (>= {major}.{minor})
Description: tells what a GPU or HPC node holds and what is wrong with it
 It reads the kernel and whichever vendors' libraries are installed, and
 hands the facts to sandboxed WebAssembly plugins, which make the reports.
"
    )
}
