//! How nodes find each other and keep in step, through a shared folder.
//!
//! Each node keeps rewriting a file of its own. Only a file that is seen to change counts, so neither clocks nor an
//! earlier run's files matter. The first node that is alive gathers each step into one file, which all then read.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        mpsc::{self, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::operator::patience;
use crate::{input, scope::Scope, sources::Settings, threads::locked};

const MAX_NODES: usize = 4096;
/// Since the last node came.
const ARRIVAL: Duration = Duration::from_secs(30);
/// After this a node counts as dead.
const SILENCE: Duration = Duration::from_secs(10);
/// For a node that is alive, and does not finish a step.
const STEP: Duration = Duration::from_secs(600);
const MAX_FILE_BYTES: u64 = 256 << 20;
const ROSTER: &str = "roster";

/// What the user and Slurm say of the party.
pub struct Invitation {
    pub folder: Option<PathBuf>,
    pub nodes: Vec<String>,
    /// This node's name, and its place if the list has it.
    pub name: String,
    pub own: Option<usize>,
}

impl Invitation {
    pub fn is_first(&self) -> bool {
        self.own == Some(0)
    }

    /// Where the result of this test stays, but for its ending.
    pub fn result_of(folder: &Path, test: &str) -> PathBuf {
        folder.join(format!("{test}-result"))
    }
}

/// A node's sign of life.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Pulse {
    /// New in each process.
    token: u64,
    /// A digest of the list of nodes.
    party: String,
    beat: u64,
    has_joined: bool,
}

/// Those who take part, by their tokens.
#[derive(Serialize, Deserialize)]
struct Roster {
    run: u64,
    tokens: Vec<Option<u64>>,
}

/// What has been seen of another node's pulse.
struct Watch {
    pulse: Option<Pulse>,
    since: Instant,
    has_changed: bool,
}

pub struct Meeting {
    pub nodes: Vec<String>,
    pub own: usize,
    present: Vec<bool>,
    /// `None` for a node that is alone.
    room: Option<Room>,
}

struct Room {
    folder: PathBuf,
    /// This run's own folder, once there is a roster.
    run: PathBuf,
    step: usize,
    pulse: Arc<Mutex<Pulse>>,
    heart: Option<(Sender<()>, JoinHandle<()>)>,
    /// Between two beats, and between two looks. More nodes take longer, to spare the file server.
    beat: Duration,
    silence: Duration,
    watches: Vec<Option<Watch>>,
}

impl Meeting {
    pub fn join(invitation: &Invitation, test: &str, settings: &Settings) -> Result<Self> {
        let Invitation { folder, nodes, name, own } = invitation;
        let own = own.with_context(|| {
            format!("this node, {name}, is not among the nodes; say which it is with --node")
        })?;
        ensure!(nodes.len() <= MAX_NODES, "it can test at most {MAX_NODES} nodes at once");
        let mut meeting =
            Self { nodes: nodes.clone(), own, present: vec![true; nodes.len()], room: None };
        let Some(folder) = folder else {
            ensure!(
                nodes.len() == 1,
                "several nodes need a shared folder to meet in; name one with --folder"
            );
            return Ok(meeting);
        };
        let unusable = || format!("cannot use {}", folder.display());
        let mut room = Room::enter(folder, test, nodes, own, settings).with_context(unusable)?;
        let roster = room.await_roster(
            own,
            patience(settings, ARRIVAL),
            &Invitation::result_of(folder, test),
        )?;
        (room.run, meeting.present) = (
            room.folder.join(format!("run-{:x}", roster.run)),
            roster.tokens.iter().map(Option::is_some).collect(),
        );
        locked(&room.pulse).has_joined = true;
        meeting.room = Some(room);
        Ok(meeting)
    }

    pub fn is_led_from_here(&self) -> bool {
        !self.present[..self.own].contains(&true)
    }

    /// Waits until each node that is alive has given its note. All get the same answer.
    pub fn exchange<T: Serialize + DeserializeOwned>(
        &mut self,
        note: &T,
    ) -> Result<Vec<Option<T>>> {
        let note = serde_json::to_value(note)?;
        let mut notes = match &mut self.room {
            Some(room) => room
                .gather(note, self.own, &self.present)
                .with_context(|| format!("cannot use {}", room.folder.display()))?,
            None => vec![Some(note)],
        };
        notes.resize(self.nodes.len(), None);
        self.present = notes.iter().map(Option::is_some).collect();
        ensure!(
            self.present[self.own],
            "this node was silent for too long, and the others have gone on without it"
        );
        let parse = |it: Option<Value>| {
            it.map(serde_json::from_value).transpose().context("the nodes do not run the same test")
        };
        notes.into_iter().map(parse).collect()
    }
}

impl Room {
    fn enter(
        shared: &Path,
        test: &str,
        nodes: &[String],
        own: usize,
        settings: &Settings,
    ) -> Result<Self> {
        let folder = shared.join(format!("{test}-meeting"));
        for folder in [shared, &folder] {
            settings
                .guard
                .check_for_anyone(folder)
                .context("its files say where traffic goes, so only you may be able to write it")?;
            Scope::User.create(folder)?;
            // A sticky folder passes that, and yet another user could be first with a name.
            ensure!(
                folder.metadata()?.mode() & 0o022 == 0,
                "its files say where traffic goes, and another user can write to it"
            );
        }
        let (mut token, party) = ([0; 8], blake3::hash(nodes.join(",").as_bytes()).to_string());
        getrandom::getrandom(&mut token)?;
        let pulse = Arc::new(Mutex::new(Pulse {
            token: u64::from_le_bytes(token),
            party,
            beat: 0,
            has_joined: false,
        }));
        let beat = (Duration::from_millis(2) * nodes.len() as u32)
            .clamp(Duration::from_millis(100), Duration::from_secs(2));
        let (file, shared_pulse, (stop, stopped)) =
            (pulse_of(&folder, own), pulse.clone(), mpsc::channel());
        replace(&file, &*locked(&pulse))?;
        let heart = thread::Builder::new().spawn(move || {
            while stopped.recv_timeout(beat) == Err(RecvTimeoutError::Timeout) {
                locked(&shared_pulse).beat += 1;
                let pulse = locked(&shared_pulse).clone();
                // The others then take this node for dead, which it finds out in its next step.
                let _ = replace(&file, &pulse);
            }
            let _ = fs::remove_file(&file);
        })?;
        let (silence, watches) =
            (patience(settings, SILENCE).max(10 * beat), nodes.iter().map(|_| None).collect());
        Ok(Self {
            run: PathBuf::new(),
            folder,
            step: 0,
            pulse,
            heart: Some((stop, heart)),
            beat,
            silence,
            watches,
        })
    }

    fn look_at(&mut self, node: usize) -> &Watch {
        let party = locked(&self.pulse).party.clone();
        let pulse = read::<Pulse>(&pulse_of(&self.folder, node)).filter(|it| it.party == party);
        let watch = self.watches[node].get_or_insert(Watch {
            pulse: pulse.clone(),
            since: Instant::now(),
            has_changed: false,
        });
        if watch.pulse != pulse {
            *watch = Watch { pulse, since: Instant::now(), has_changed: true };
        }
        watch
    }

    /// Its pulse, if that is known to be of a process that is running.
    fn living(&mut self, node: usize) -> Option<Pulse> {
        let (silence, watch) = (self.silence, self.look_at(node));
        watch.pulse.clone().filter(|_| watch.has_changed && watch.since.elapsed() < silence)
    }

    fn is_dead(&mut self, node: usize) -> bool {
        let (silence, watch) = (self.silence, self.look_at(node));
        watch.pulse.is_none() && watch.has_changed || watch.since.elapsed() >= silence
    }

    fn await_roster(&mut self, own: usize, patience: Duration, result: &Path) -> Result<Roster> {
        let (token, count, file) =
            (locked(&self.pulse).token, self.watches.len(), self.folder.join(ROSTER));
        let (start, mut last_arrival, mut arrived) = (Instant::now(), Instant::now(), 0);
        loop {
            // While the first node may still come, the others watch only it.
            let is_late = start.elapsed() > patience;
            let watched = if own == 0 || is_late { count } else { 1 };
            let mut pulses = Vec::new();
            while pulses.len() < watched && !pulses.iter().take(own).any(Option::is_some) {
                pulses.push(self.living(pulses.len()));
            }
            if let Some(roster) = read::<Roster>(&file)
                .filter(|it| it.tokens.len() == count && it.tokens[own] == Some(token))
            {
                return Ok(roster);
            }
            ensure!(
                !pulses.iter().flatten().any(|it| it.has_joined),
                "a test in this folder has begun without this node; start all nodes at once"
            );
            let mut tokens = Vec::from_iter(pulses.iter().map(|it| it.as_ref().map(|it| it.token)));
            if tokens.len() == count && tokens[..own].iter().all(Option::is_none) {
                tokens[own] = Some(token);
                if tokens.iter().flatten().count() > arrived {
                    (arrived, last_arrival) = (tokens.iter().flatten().count(), Instant::now());
                }
                if arrived == count
                    || last_arrival.elapsed() > if own == 0 { patience } else { 10 * self.beat }
                {
                    let roster = Roster { run: token, tokens };
                    self.clear_for(&roster, result)
                        .and_then(|()| replace(&file, &roster))
                        .context("cannot begin the test")?;
                    return Ok(roster);
                }
            }
            thread::sleep(self.beat / 2);
        }
    }

    /// Removes what earlier runs have left.
    fn clear_for(&self, roster: &Roster, result: &Path) -> Result<()> {
        let entries = |folder: &Path| {
            fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path())
        };
        entries(&self.folder).filter(|it| it.is_dir()).for_each(|it| drop(fs::remove_dir_all(it)));
        entries(result.parent().unwrap_or(result))
            .filter(|it| it.with_extension("") == result)
            .try_for_each(fs::remove_file)?;
        Ok(Scope::User.create(&self.folder.join(format!("run-{:x}", roster.run)))?)
    }

    fn gather(&mut self, note: Value, own: usize, present: &[bool]) -> Result<Vec<Option<Value>>> {
        self.step += 1;
        let (run, step, start) = (self.run.clone(), self.step, Instant::now());
        let (note_of, whole) =
            (|node: usize| run.join(format!("{step}-{node}")), run.join(step.to_string()));
        replace(&note_of(own), &note)?;
        let mut notes = vec![None::<Value>; present.len()];
        loop {
            if let Some(all) = read(&whole) {
                return Ok(all);
            }
            let is_overdue = start.elapsed() > STEP;
            if is_overdue || (0..own).all(|it| !present[it] || self.is_dead(it)) {
                let mut is_complete = true;
                for (node, note) in
                    notes.iter_mut().enumerate().filter(|(node, it)| present[*node] && it.is_none())
                {
                    let is_dead = self.is_dead(node);
                    *note = read(&note_of(node));
                    is_complete &= note.is_some() || is_dead || is_overdue;
                }
                // If two nodes gather at once, the first one's word stands.
                match is_complete
                    .then(|| draft(&whole, &notes))
                    .transpose()?
                    .map(|it| it.persist_noclobber(&whole))
                {
                    Some(Ok(_)) => return Ok(notes),
                    Some(Err(it)) if it.error.kind() != ErrorKind::AlreadyExists || is_overdue => {
                        bail!(it.error)
                    }
                    _ => {}
                }
            }
            thread::sleep(self.beat / 5);
        }
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        if let Some((stop, heart)) = self.heart.take() {
            drop(stop);
            drop(heart.join());
        }
    }
}

fn pulse_of(folder: &Path, node: usize) -> PathBuf {
    folder.join(format!("node-{node}"))
}

fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    // NFS remembers that a file is missing, until its folder is opened.
    drop(File::open(file.parent()?));
    serde_json::from_slice(&input::read_regular(file, MAX_FILE_BYTES).ok()?).ok()
}

fn draft(file: &Path, contents: &impl Serialize) -> Result<NamedTempFile> {
    let mut draft = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(&serde_json::to_vec(contents)?)?;
    Ok(draft)
}

/// With no sync, since nothing here need outlast a crash.
fn replace(file: &Path, contents: &impl Serialize) -> Result<()> {
    Ok(draft(file, contents)?.persist(file).map(drop)?)
}
