//! The three formats. Each is made by its own tool, with the time of the last commit.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::{Contents, GLIBC, VERSION};

const SUMMARY: &str = env!("CARGO_PKG_DESCRIPTION");
const DESCRIPTION: [&str; 2] = [
    "probe-host reads the kernel and whichever vendors' libraries are installed,",
    "and hands the facts to sandboxed WebAssembly plugins, which make the reports.",
];

pub fn tarball(sh: &Shell, contents: &Contents, out: &Path) -> Result<()> {
    let (scratch, time) = (sh.create_temp_dir()?, commit_time(sh)?);
    let (above, name) =
        (scratch.path(), format!("probe-host-{VERSION}-{}-linux", contents.architecture.name));
    contents.fill(sh, &above.join(&name), "site-functions")?;
    Ok(cmd!(sh, "tar --sort=name --owner=0 --group=0 --mtime=@{time} -C {above} -czf {out}/{name}.tar.gz {name}").run()?)
}

pub fn deb(sh: &Shell, contents: &Contents, out: &Path) -> Result<()> {
    let scratch = sh.create_temp_dir()?;
    let (root, [major, minor]) = (scratch.path(), GLIBC);
    let (architecture, description) = (contents.architecture.in_debian, DESCRIPTION.join("\n "));
    let control = format!(
        "Package: probe-host
Version: {VERSION}
Architecture: {architecture}
Section: admin
Priority: optional
Maintainer: The probe-host developers
Depends: libc6 (>= {major}.{minor})
Description: {SUMMARY}
 {description}
"
    );
    contents.fill(sh, &root.join("usr"), "vendor-completions")?;
    sh.write_file(root.join("DEBIAN/control"), control)?;
    cmd!(sh, "chmod -R u=rwX,go=rX {root}").quiet().run()?;
    let build = cmd!(sh, "dpkg-deb --root-owner-group -Zxz --build {root} {out}");
    Ok(build.env("SOURCE_DATE_EPOCH", commit_time(sh)?).run()?)
}

pub fn rpm(sh: &Shell, contents: &Contents, out: &Path) -> Result<PathBuf> {
    let scratch = sh.create_temp_dir()?;
    let (top, architecture) = (scratch.path(), contents.architecture.name);
    contents.fill(sh, &top.join("usr"), "site-functions")?;
    sh.write_file(top.join("probe-host.spec"), spec())?;
    let folders = [format!("_topdir {}", top.display()), format!("_rpmdir {}", out.display())];
    let folders = folders.iter().flat_map(|folder| ["--define", folder]);
    cmd!(
        sh,
        "rpmbuild --quiet -bb --target {architecture}-linux {folders...} {top}/probe-host.spec"
    )
    .env("SOURCE_DATE_EPOCH", commit_time(sh)?)
    .run()?;
    Ok(out.join(format!("probe-host-{VERSION}-1.{architecture}.rpm")))
}

fn spec() -> String {
    let ([major, minor], description) = (GLIBC, DESCRIPTION.join("\n"));
    format!(
        "%global __os_install_post %{{nil}}
%global _build_id_links none
%global _buildhost localhost
%global _binary_payload w6.xzdio
%global _rpmfilename %%{{NAME}}-%%{{VERSION}}-%%{{RELEASE}}.%%{{ARCH}}.rpm
%global clamp_mtime_to_source_date_epoch 1
%global use_source_date_epoch_as_buildtime 1

Name: probe-host
Version: {VERSION}
Release: 1
Summary: {SUMMARY}
License: Unspecified
AutoReqProv: no
Requires: libc.so.6(GLIBC_{major}.{minor})(64bit)

%description
{description}

%install
mkdir -p %{{buildroot}}
cp -a %{{_topdir}}/usr %{{buildroot}}

%files
/usr/bin/probe-host
/usr/lib/systemd/system/probe-host.service
/usr/share/bash-completion/completions/probe-host
/usr/share/fish/vendor_completions.d/probe-host.fish
/usr/share/zsh/site-functions/_probe-host
/usr/share/probe-host
%doc /usr/share/doc/probe-host
%doc /usr/share/man/man1/*
"
    )
}

fn commit_time(sh: &Shell) -> Result<String> {
    Ok(cmd!(sh, "git log -1 --format=%ct").read()?)
}
