//! The flags and the config together, which decide how a command runs.

use std::{
    cell::OnceCell,
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{HostFlags, ListingFlags, flags::StateFlags};
use crate::{
    config::Config,
    discovery::Search,
    exit::UsageError,
    input,
    inventory::Target,
    model::RuleSet,
    output::Audience,
    redaction,
    runner::Runner,
    scope::Scope,
    snapshot::{Snapshot, folder},
    sources::{self, Settings, ledger::Place, system},
};

pub struct Invocation {
    pub flags: HostFlags,
    pub config: Config,
    pub state_dir: Option<PathBuf>,
    /// For all sources together.
    pub deadline: Option<Instant>,
    /// Made when it is first needed, by which time all flags are known.
    runner: OnceCell<Runner>,
}

impl Invocation {
    pub fn new(flags: HostFlags, config: Config) -> Self {
        Self { flags, config, state_dir: None, deadline: None, runner: OnceCell::new() }
    }

    /// Adds flags from further along the command line.
    pub fn with(self, later: HostFlags) -> Self {
        Self { flags: self.flags.followed_by(later), runner: OnceCell::new(), ..self }
    }

    pub fn with_state(self, state: &StateFlags) -> Self {
        Self { state_dir: state.state_dir.clone(), ..self }
    }

    pub fn format(&self) -> Option<&str> {
        self.flags.format.as_deref().or(self.config.format.as_deref())
    }

    pub fn search(&self) -> Search<'_> {
        Search::new(&self.flags.plugin_dir, &self.config)
    }

    pub fn runner(&self) -> Result<&Runner> {
        if let Some(runner) = self.runner.get() {
            return Ok(runner);
        }
        let key = self.redacts().then(|| redaction::key(self.flags.redact_key.as_deref()));
        let is_on_stdout = crate::output::is_stdout(self.flags.output.as_deref());
        let runner =
            Runner::new(self.config.clone(), self.timeout(), key.transpose()?, is_on_stdout);
        Ok(self.runner.get_or_init(|| runner))
    }

    /// Slurm's name for this node, else its host name.
    pub fn node_name(&self) -> Option<String> {
        slurm_name().or_else(|| self.host_name())
    }

    /// `None` for a tree, and for a user with no home, unless a folder is named.
    pub fn ledger_place(&self) -> Option<Place> {
        let scope = if nix::unistd::geteuid().is_root() { Scope::System } else { Scope::User };
        let default = || scope.state().filter(|_| self.flags.sysroot.is_none());
        Some(Place {
            state: self.state_dir.clone().or_else(default)?.into(),
            is_named: self.state_dir.is_some(),
            host_name: self.host_name().unwrap_or_default(),
            slurm_name: slurm_name(),
            root: self.flags.sysroot.clone().unwrap_or("/".into()).into(),
        })
    }

    /// For a command that writes the ledger.
    pub fn refuse_a_snapshot(&self) -> Result<()> {
        ensure!(
            self.flags.from.is_none(),
            UsageError(
                "a snapshot's ledger cannot be changed; use `probe-host health --from`".into()
            )
        );
        Ok(())
    }

    /// A captured tree speaks for itself.
    pub fn host_name(&self) -> Option<String> {
        match &self.flags.sysroot {
            Some(root) => system::captured_host_name(root),
            None => nix::unistd::gethostname().ok()?.into_string().ok(),
        }
    }

    /// The file or folder of `--from`.
    pub fn from(&self) -> Result<Option<&Path>> {
        ensure!(
            self.flags.nodes.is_empty() || self.flags.from.as_ref().is_some_and(|it| it.is_dir()),
            UsageError("--nodes needs --from with a folder".into())
        );
        let HostFlags { from: Some(file), sysroot, lib, exclude, .. } = &self.flags else {
            return Ok(None);
        };
        ensure!(
            sysroot.is_none() && lib.is_empty() && exclude.is_empty() && self.state_dir.is_none(),
            UsageError(
                "--from reads no device, so it takes no --sysroot, --lib or --exclude, and no --state-dir".into()
            )
        );
        Ok(Some(file))
    }

    /// The snapshots in a folder, of the nodes that the user has chosen.
    pub fn files_in(&self, path: &Path) -> Result<Vec<PathBuf>> {
        folder::of_nodes(folder::files_in(path)?, &self.flags.chosen_nodes())
    }

    /// The snapshot of `--from`.
    pub fn snapshot(&self) -> Result<Option<Snapshot>> {
        self.from()?.map(Snapshot::read).transpose()
    }

    /// The node of `--from`, or else this one.
    pub fn node(&self) -> Result<Target> {
        self.snapshot()?.map_or_else(|| self.this_node(), |it| Ok(Target::Replayed(it.into())))
    }

    pub fn this_node(&self) -> Result<Target> {
        Ok(Target::Live {
            name: self.node_name(),
            host_name: self.host_name(),
            settings: self.source_settings()?.into(),
        })
    }

    /// A node of which only this saved log is known.
    pub fn node_of_a_log(&self, path: &Path, rules: &[RuleSet]) -> Result<Target> {
        let HostFlags { from, sysroot, lib, exclude, .. } = &self.flags;
        ensure!(
            from.is_none() && sysroot.is_none() && lib.is_empty() && exclude.is_empty(),
            UsageError(
                "a saved log is read alone, with no --from, --sysroot, --lib or --exclude".into()
            )
        );
        let snapshot = Snapshot::of_a_log(input::or_stdin(path), rules);
        Ok(Target::Replayed(
            snapshot.with_context(|| format!("cannot use {}", path.display()))?.into(),
        ))
    }

    fn redacts(&self) -> bool {
        self.flags.redact || self.flags.redact_key.is_some()
    }

    /// Who may read a file with the facts that this command reads. `were_redacted` is about its input.
    pub fn audience(&self, were_redacted: bool) -> Audience {
        // Root may have read what is in a snapshot or a tree.
        let is_a_copy = self.flags.from.is_some() || self.flags.sysroot.is_some();
        if were_redacted || self.redacts() || !is_a_copy && is_an_ordinary_user() {
            Audience::Anyone
        } else {
            Audience::OwnerAndGroup
        }
    }

    /// Like [`Self::with`], for a command that asks no source. Ignoring `--redact` would leak what it was to hide.
    pub fn for_listing(self, later: ListingFlags) -> Result<Self> {
        let invocation = self.with(later.all);
        let HostFlags { from, sysroot, lib, exclude, .. } = &invocation.flags;
        ensure!(
            !invocation.redacts()
                && from.is_none()
                && sysroot.is_none()
                && lib.is_empty()
                && exclude.is_empty(),
            UsageError(
                "--from, --redact, --sysroot, --lib and --exclude are only for the commands that read a node"
                    .into()
            )
        );
        Ok(invocation)
    }

    pub fn source_settings(&self) -> Result<Settings> {
        let Self { flags, config, .. } = self;
        if let Some(root) = &flags.sysroot {
            ensure!(
                root.join("sys").is_dir(),
                UsageError(format!(
                    "{} has no folder named sys; --sysroot takes the folder above it",
                    root.display()
                ))
            );
        }
        // The config names this machine's devices.
        let configured = config.exclude.iter().filter(|_| flags.sysroot.is_none());
        Ok(Settings {
            sysroot: flags.sysroot.clone().map(Into::into),
            exclude: configured.chain(&flags.exclude).cloned().collect(),
            libraries: self.libraries()?,
            timeout: self.timeout().unwrap_or(sources::DEFAULT_TIME),
            is_timeout_stated: self.timeout().is_some(),
            guard: config.guard.clone(),
            ledger: self.ledger_place(),
            deadline: self.deadline,
            ..Settings::default()
        })
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.flags.timeout.or(self.config.timeout)
    }

    /// The libraries that are named, and so need no search.
    fn libraries(&self) -> Result<BTreeMap<String, OsString>> {
        let mut named = BTreeMap::from_iter(sources::library_names().filter_map(|name| {
            let variable = format!("PROBE_HOST_LIB_{}", name.to_uppercase());
            Some((name.to_owned(), input::path_in(&variable)?))
        }));
        named.extend(self.flags.lib.iter().cloned());
        for (source, (pinned, rule)) in &self.config.pinned_libraries {
            let chosen = named.entry(source.clone()).or_insert(pinned.clone());
            ensure!(
                chosen == pinned,
                "cannot load {}: {rule} pins {}",
                chosen.display(),
                pinned.display()
            );
        }
        let all = self.config.libraries.clone().into_iter().chain(named);
        Ok(all.map(|(source, path)| (source, path.into())).collect())
    }
}

fn slurm_name() -> Option<String> {
    env::var("SLURMD_NODENAME").ok().filter(|name| !name.is_empty())
}

/// Not root, and with no capability such as `CAP_SYSLOG`.
fn is_an_ordinary_user() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let capabilities = status.lines().find_map(|line| line.strip_prefix("CapEff:"));
    !nix::unistd::geteuid().is_root()
        && capabilities.is_some_and(|bits| u64::from_str_radix(bits.trim(), 16) == Ok(0))
}
