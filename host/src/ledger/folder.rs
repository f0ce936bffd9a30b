//! A node's folder: whose it is, and that it has a sound ledger.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::takeover;
use crate::{
    hostlist::short_name,
    output,
    scope::Scope,
    sources::ledger::{Place, database, date},
};

/// It stands beside a ledger that has an open failure, and so outlasts damage to that ledger.
const FAILING: &str = "failing";

pub fn holds_state(folder: &Path) -> bool {
    folder.join(database::FILE).exists() || !takeover::files_in(folder).is_empty()
}

pub fn has_other_nodes(place: &Place) -> bool {
    fs::read_dir(&place.state).into_iter().flatten().flatten().any(|it| holds_state(&it.path()))
}

/// Makes the node's folder, and lets the commands that do not know Slurm's name for the node find it.
pub fn claim(place: &Place) -> Result<PathBuf> {
    let folder = match place.slurm_name {
        Some(_) => own_folder(place, &place.full_name())?,
        None => own_folder(place, &place.host_name).map(|_| place.folder())?,
    };
    let is_shared = ["", "localhost"].contains(&short_name(&place.host_name));
    if place.slurm_name.is_none() || is_shared {
        return Ok(folder);
    }
    let hosts = own_folder(place, &place.host_name)?;
    let (pointer, name) = (hosts.join(Place::POINTER), folder.file_name().unwrap_or_default());
    let pointed = fs::read(&pointer).ok();
    if hosts == folder {
        pointed.map(|_| fs::remove_file(&pointer)).transpose()?;
    } else if pointed.as_deref() != Some(name.as_encoded_bytes()) {
        if pointed.is_none() && !holds_state(&folder) {
            move_state(&hosts, &folder)?;
        }
        output::swap_in(&pointer, name.as_encoded_bytes(), None)
            .with_context(|| unwritable(&hosts))?;
    }
    Ok(folder)
}

fn own_folder(place: &Place, name: &str) -> Result<PathBuf> {
    let make = |folder: &Path| {
        // It holds serial numbers, and words from the kernel's log.
        Scope::User.create(folder).with_context(|| format!("cannot make {}", folder.display()))
    };
    let short = place.folder_named(short_name(name));
    make(&short)?;
    let owner = short.join(Place::OWNER);
    if name.contains('.') && !owner.exists() {
        let first = takeover::owner_of(&short).filter(|it| it.contains('.'));
        let draft = || {
            let mut draft = NamedTempFile::new_in(&short)?;
            draft.write_all(first.as_deref().unwrap_or(name).as_bytes())?;
            draft.as_file().sync_all().map(|()| draft)
        };
        draft()
            .map_err(Into::into)
            .and_then(|it| name_unless_taken(it, &owner))
            .with_context(|| unwritable(&short))?;
    }
    let folder = place.folder_named(name);
    make(&folder).map(|()| folder)
}

fn move_state(from: &Path, to: &Path) -> Result<()> {
    let own =
        [journal_of(database::FILE), FAILING.into(), database::FILE.into()].map(|it| from.join(it));
    for file in takeover::files_in(from).into_iter().chain(own).filter(|it| it.exists()) {
        fs::rename(&file, to.join(file.file_name().unwrap_or_default()))
            .with_context(|| unwritable(to))?;
    }
    Ok(())
}

pub fn provide_ledger(folder: &Path, place: &Place) -> Result<()> {
    if !place.has_ledger(folder)? {
        let (draft, taken) =
            draft_ledger(folder, place, None).with_context(|| unwritable(folder))?;
        if name_unless_taken(draft, &folder.join(database::FILE))? {
            File::open(folder)?.sync_all()?;
            taken.iter().try_for_each(fs::remove_file)?;
        }
    }
    Ok(())
}

/// With the files of release 1.1 that it has taken in. `set_aside` is the ledger that it replaces.
fn draft_ledger(
    folder: &Path,
    place: &Place,
    set_aside: Option<&Path>,
) -> Result<(NamedTempFile, Vec<PathBuf>)> {
    let draft = NamedTempFile::with_prefix_in(".draft-", folder)?;
    let database = database::create(draft.path())?;
    let (taken, broken) = takeover::take_over(&database, folder, place)?;
    let has_lost_failures = broken.is_some() || folder.join(FAILING).exists();
    let lost = set_aside.or(broken.as_deref()).map(Path::to_string_lossy);
    let values = (&lost, lost.is_some() && has_lost_failures);
    database.execute("UPDATE node SET set_aside = ?1, awaits_acknowledgement = ?2", values)?;
    Ok((draft, taken))
}

/// Gives whether no other process came first.
fn name_unless_taken(draft: NamedTempFile, file: &Path) -> Result<bool> {
    match draft.persist_noclobber(file) {
        Err(error) if error.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        other => Ok(other.map(|_| true)?),
    }
}

/// Goes by the error, or with none by a test of every page. Gives whether there is a new ledger now.
pub fn set_aside_if_broken(
    folder: &Path,
    place: &Place,
    error: Option<&anyhow::Error>,
) -> Result<bool> {
    let file = folder.join(database::FILE);
    let Ok(seen) = file.metadata().map(|it| it.ino()) else { return Ok(false) };
    if error.is_some_and(|it| !database::shows_damage(it)) {
        return Ok(false);
    }
    // This also keeps a second process from setting aside the first one's new ledger.
    if !examine(folder, place).is_err_and(|it| database::shows_damage(&it)) {
        return Ok(false);
    }
    let name = format!("{}.broken-{}-{seen}", database::FILE, date(SystemTime::now()));
    let kept = folder.join(&name);
    let replace = || {
        let (draft, _) = draft_ledger(folder, place, Some(&kept))?;
        if file.metadata()?.ino() == seen {
            // With a link, the node is at no moment without a ledger.
            fs::hard_link(&file, &kept)?;
            drop(fs::rename(
                folder.join(journal_of(database::FILE)),
                folder.join(journal_of(&name)),
            ));
            draft.persist(&file)?;
        }
        anyhow::Ok(true)
    };
    replace().with_context(|| format!("{} is broken, and cannot be set aside", file.display()))
}

fn examine(folder: &Path, place: &Place) -> Result<()> {
    let database = database::open(folder)?;
    let verdict: String = database.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", database::Broken("its pages are damaged"));
    crate::sources::ledger::read_all(&database, place, folder)?;
    super::baselines::read_all(&database)
}

pub fn mark_failures(folder: &Path, has_failures: bool) -> Result<()> {
    let file = folder.join(FAILING);
    match (has_failures, file.exists()) {
        (true, false) => drop(File::create(file)?),
        (false, true) => fs::remove_file(file)?,
        _ => {}
    }
    Ok(())
}

fn journal_of(name: &str) -> String {
    format!("{name}-journal")
}

fn unwritable(folder: &Path) -> String {
    format!("cannot write to {}", folder.display())
}
