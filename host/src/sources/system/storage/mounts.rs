//! Each mount, with its room and its errors.

use std::{
    collections::{HashMap, HashSet},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};

use nix::{
    errno::Errno,
    fcntl::{self, OFlag},
    libc,
    sys::{
        stat::{Mode, fstat},
        statfs::fstatfs,
    },
};

use super::{
    block, fstab,
    mount_table::{self, AUTOFS, Mount, Table},
};
use crate::{
    model::{Object, Reading, Reason, kind},
    sources::system::{
        patience::{self, Silence},
        sysfs::{Dir, errno_absence, known, require_live},
    },
    stopwatch::Stopwatch,
};

const ALWAYS_READ_ONLY: [&str; 5] = ["cramfs", "erofs", "iso9660", "squashfs", "udf"];
/// What ext4 shows from Linux 6.15 on, in place of `ro`.
const STOPPED: [&str; 2] = ["emergency_ro", "shutdown"];

kind! {
    /// A mount of process 1. Those of users, containers and automounters are read only by name.
    MOUNT = "mount", since "1.2", named ["mount {path}"], fn rows(mount: &Mount, volume: &Volume, reply: &Reading<Reply>, room: &Reading<Room>) {
        /// Where it is mounted.
        path: String, Configuration = Ok(mount.path.to_string_lossy().into());
        /// Such as `ext4` or `nfs4`. An automount that is not in use has `autofs`.
        fs_type: String, Configuration = Ok(mount.fs_type.clone());
        /// Its device, or its server and export.
        source: String, Identity + Drifts = Ok(mount.source.clone());
        /// The mount's own flags, such as `rw` and `noexec`.
        options: Vec<String>, Configuration = Ok(mount.options.clone());
        /// Whether a server or a daemon answers for it.
        is_remote: bool, Configuration + Redundant = Ok(!mount_table::is_local(&mount.fs_type));
        /// Whether it takes writes, by its own options and the file system's.
        is_writable: bool, State = Ok(mount.options.iter().any(|it| it == "rw") && !refuses_writes(mount));
        /// Whether the file system refuses writes, though nobody has asked for that.
        has_gone_read_only: bool, State + Redundant = Ok(refuses_writes(mount) && !volume.is_meant_to_be_read_only);
        /// Whether it answered in time.
        responds: bool, State + Drifts = reply.clone().map(|it| it.is_some());
        /// The error that it answered with, such as `Stale file handle`.
        error: String, State + Drifts = match reply { Ok(Some(Err(errno))) => Ok(errno.desc().into()), _ => Err(Reason::Unsupported.because("it gave none")) };
        /// Its size.
        size: u64 ["bytes"], State + Drifts = room.clone().map(|it| it.size);
        /// What its files take.
        used: u64 ["bytes"], State + Drifts = room.clone().map(|it| it.used);
        /// What an ordinary user can still write.
        available: u64 ["bytes"], State + Drifts = room.clone().map(|it| it.available);
        /// How many files it has room for, in all. Some types set no limit.
        inodes: u64, State + Drifts = room.clone().and_then(|it| known(it.inodes, &[0]));
        /// How many more.
        free_inodes: u64, State + Drifts = room.clone().and_then(|it| known(it.inodes, &[0]).and(Ok(it.free_inodes)));
        /// The errors that ext4 has counted since its last `fsck`.
        errors: u64, Counter = volume.errors.clone();
        /// When the last of them was, since 1970.
        last_error_time: u64 ["s"], State + Drifts = volume.last_error_time.clone();
        /// The block devices without which it cannot work. The members of a redundant array are not among them.
        devices: Vec<String>, State + Drifts = Ok(volume.devices.clone());
        /// Whether its block device has gone.
        has_lost_its_device: bool, State + Drifts = Ok(volume.has_lost_its_device);
    }
}

#[derive(Clone, Copy)]
struct Room {
    size: u64,
    used: u64,
    available: u64,
    inodes: u64,
    free_inodes: u64,
}

/// `None` for silence.
type Reply = Option<Result<Room, Errno>>;

/// What all mounts of one file system share.
struct Volume {
    is_meant_to_be_read_only: bool,
    errors: Reading<u64>,
    last_error_time: Reading<u64>,
    devices: Vec<String>,
    has_lost_its_device: bool,
}

pub struct Reader {
    patience: Duration,
    replies: HashMap<PathBuf, Reading<Reply>>,
    /// How long silent mounts have kept it waiting, in all.
    waited: Duration,
}

impl Reader {
    pub fn within(patience: Duration) -> Self {
        Self { patience, replies: HashMap::new(), waited: Duration::ZERO }
    }

    /// The one with this path, or else all of the node's own.
    pub fn objects(&mut self, table: &Table, path: Option<&str>, sys: &Dir) -> Vec<Object> {
        let entries =
            HashMap::<_, _>::from_iter(table.fstab.iter().flatten().map(|it| (&it.path, it)));
        let is_wanted = |it: &&Mount| match path {
            Some(path) => it.path == Path::new(path),
            None => table.is_the_nodes(it, entries.get(&it.path).copied()),
        };
        let wanted = Vec::from_iter(table.mounts.iter().filter(is_wanted));
        self.ask(&wanted, table, sys);
        let read_only = table.mounts.iter().filter(|it| it.options.iter().any(|it| it == "ro"));
        let (read_only, mut volumes) =
            (HashSet::<_>::from_iter(read_only.map(|it| &it.device)), HashMap::new());
        let mut object = |mount: &Mount| {
            let volume = volumes
                .entry(mount.device.clone())
                .or_insert_with(|| Volume::of(mount, read_only.contains(&mount.device), sys));
            let reply = &self.replies[&mount.path];
            MOUNT.object(
                fstab::id_of("mount", &mount.path),
                None,
                rows(mount, volume, reply, &room_in(reply, mount)),
            )
        };
        wanted.into_iter().map(&mut object).collect()
    }

    fn ask(&mut self, mounts: &[&Mount], table: &Table, sys: &Dir) {
        let mut jobs = Vec::new();
        for &mount in
            mounts.iter().filter(|it| !self.replies.contains_key(&it.path)).collect::<Vec<_>>()
        {
            let may_ask = require_live(sys).and(match mount {
                it if it.fs_type == AUTOFS => {
                    Err(Reason::Unknown.because("it is an automount, and is not in use"))
                }
                it if !table.reaches(it) => {
                    Err(Reason::Denied.because("only root can reach some mounts"))
                }
                _ => Ok(()),
            });
            match may_ask {
                Ok(()) => jobs.push((mount, fstab::below(&table.root, &mount.path))),
                Err(why) => drop(self.replies.insert(mount.path.clone(), Err(why))),
            }
        }
        jobs.sort_by_key(|(it, _)| !mount_table::is_local(&it.fs_type));
        let named = jobs
            .iter()
            .map(|(it, place)| (format!("{} {}", it.device, it.path.display()), place.clone()));
        // Once the deadline has been spent, a mount that is asked for by name gets only a moment.
        let (mut watch, patience) =
            (Stopwatch::start(), self.patience.saturating_sub(self.waited).max(self.patience / 10));
        let replies = patience::read_each(named.collect(), patience, |it| measure(it));
        self.waited += watch.elapsed();
        for ((mount, _), reply) in jobs.iter().zip(replies) {
            let reply = match reply {
                Ok(Err(errno @ (Errno::EACCES | Errno::EPERM))) => {
                    Err(errno_absence(&mount.path.to_string_lossy(), errno))
                }
                Ok(Err(Errno::ENOENT)) => {
                    Err(Reason::Unknown.because("it has just been unmounted"))
                }
                Err(Silence::NotAsked) => Err(Reason::Failed.because("too many other mounts hang")),
                reply => Ok(reply.ok()),
            };
            self.replies.insert(mount.path.clone(), reply);
        }
    }
}

/// `O_PATH` triggers no automount, as `statfs` on a path would.
fn measure(path: &Path) -> Result<Room, Errno> {
    let place =
        fcntl::open(path, OFlag::O_PATH | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC, Mode::empty())?;
    // XFS, once it has shut down, still gives its room and no longer its root's mode.
    let room = fstat(&place).and_then(|_| fstatfs(&place))?;
    let bytes = |blocks: u64| blocks.saturating_mul(room.block_size().unsigned_abs());
    Ok(Room {
        size: bytes(room.blocks()),
        used: bytes(room.blocks().saturating_sub(room.blocks_free())),
        available: bytes(room.blocks_available()),
        inodes: room.files(),
        free_inodes: room.files_free(),
    })
}

fn room_in(reply: &Reading<Reply>, mount: &Mount) -> Reading<Room> {
    let path = mount.path.display();
    match reply.clone()? {
        Some(room) => {
            room.map_err(|errno| Reason::Failed.because(format!("{path}: {}", errno.desc())))
        }
        None => Err(Reason::Failed.because(format!("no answer from {path}"))),
    }
}

fn refuses_writes(mount: &Mount) -> bool {
    mount.shared_options.iter().any(|it| it == "ro" || STOPPED.contains(&&**it))
}

impl Volume {
    /// Remounting one mount read-only makes the file system so, and leaves `rw` on its other mounts.
    fn of(mount: &Mount, has_a_read_only_mount: bool, sys: &Dir) -> Self {
        let has_a_device = mount_table::is_local(&mount.fs_type) && !mount.device.starts_with("0:");
        let number =
            if has_a_device { Some(mount.device.clone()) } else { number_of(&mount.source, sys) };
        let device = number.and_then(|it| sys.follow(format!("dev/block/{it}")));
        // The folder outlasts the device.
        let name = device
            .as_ref()
            .map_or(mount.source.rsplit('/').next().unwrap_or_default().into(), Dir::name);
        let counts = (mount
            .fs_type
            .starts_with("ext")
            .then(|| sys.below(format!("fs/ext4/{name}")))
            .flatten())
        .ok_or_else(|| Reason::Unsupported.because("only ext4 counts its errors"));
        let is_stopped = mount.shared_options.iter().any(|it| STOPPED.contains(&&**it));
        Self {
            is_meant_to_be_read_only: !is_stopped
                && (has_a_read_only_mount || ALWAYS_READ_ONLY.contains(&&*mount.fs_type)),
            errors: counts.clone().and_then(|it| it.decimal("errors_count")),
            last_error_time: counts.and_then(|it| known(it.decimal("last_error_time")?, &[0])),
            devices: device.as_ref().map(block::needed_by).unwrap_or_default(),
            has_lost_its_device: has_a_device
                && device.is_none()
                && sys.is_live()
                && sys.below("dev/block").is_some()
                && number_of(&mount.source, sys).as_ref() != Some(&mount.device),
        }
    }
}

/// btrfs gives each mount a number that is no device's.
fn number_of(source: &str, sys: &Dir) -> Option<String> {
    let is_a_device = sys.is_live() && source.starts_with("/dev/") && !source.contains("..");
    let number = is_a_device.then(|| Path::new(source).metadata())?.ok()?.rdev();
    Some(format!("{}:{}", libc::major(number), libc::minor(number)))
}
