//! What every package holds.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::Architecture;

pub struct Contents<'a> {
    pub architecture: Architecture,
    pub binary: &'a Path,
    /// The build for this machine, which writes the man pages and the completions.
    pub runs_here: &'a Path,
}

impl Contents<'_> {
    /// Lays out what goes under `/usr` or `/usr/local`. Distributions differ in where zsh looks.
    pub fn fill(&self, sh: &Shell, prefix: &Path, zsh_folder: &str) -> Result<()> {
        let (Self { binary, runs_here, .. }, share) = (self, prefix.join("share"));
        cmd!(sh, "install -D {binary} {prefix}/bin/probe-host").quiet().run()?;
        cmd!(sh, "{runs_here} man {share}/man/man1").quiet().run()?;
        cmd!(sh, "gzip -9 --no-name --recursive {share}/man").quiet().run()?;
        for (shell, file) in [
            ("bash", "bash-completion/completions/probe-host"),
            ("zsh", &format!("zsh/{zsh_folder}/_probe-host")),
            ("fish", "fish/vendor_completions.d/probe-host.fish"),
        ] {
            // With no home, so that the builder's own plugins stay out.
            let script = cmd!(
                sh,
                "env --ignore-environment HOME=/nonexistent {runs_here} completions {shell}"
            );
            sh.write_file(share.join(file), script.read()? + "\n")?;
        }
        let parts = sh.create_dir(share.join("probe-host/deploy"))?;
        let manual = sh.create_dir(share.join("doc/probe-host"))?;
        for command in [
            cmd!(
                sh,
                "cp --recursive deploy/slurm deploy/prometheus deploy/grafana deploy/kubernetes {parts}"
            ),
            cmd!(
                sh,
                "install -D --mode 644 --target-directory {prefix}/lib/systemd/system deploy/systemd/probe-host.service"
            ),
            cmd!(
                sh,
                "cp --recursive --dereference README.md CHANGELOG.md dev docs examples wit {manual}"
            ),
            cmd!(sh, "chmod -R u=rwX,go=rX {prefix}"),
        ] {
            command.quiet().run()?;
        }
        Ok(())
    }
}
