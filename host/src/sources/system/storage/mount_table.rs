//! The mounts that process 1 sees. A unit or a pod has its own, which say nothing of the node.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    fs,
    io::ErrorKind,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

use super::fstab::{self, Entry};
use crate::{
    input,
    model::{Cause, Fault},
    sources::system::sysfs::Dir,
};

/// The kernel allows 100,000 mounts.
const MAX_BYTES: u64 = 64 << 20;
/// Of mounts on mounts. A longer chain is a loop in a saved tree.
const MAX_DEPTH: usize = 256;
const ROOT: &str = "/proc/1/root";
pub const AUTOFS: &str = "autofs";
/// Any other type may wait for a server or a daemon.
const LOCAL_TYPES: &str = "autofs bcachefs binfmt_misc bpf btrfs cgroup cgroup2 configfs cramfs debugfs devpts devtmpfs \
    efivarfs erofs exfat ext2 ext3 ext4 f2fs fuseblk fusectl hugetlbfs iso9660 jfs mqueue nfsd nsfs ntfs3 overlay proc pstore \
    ramfs rootfs rpc_pipefs securityfs selinuxfs squashfs sysfs tmpfs tracefs udf vfat xfs zfs";
/// What is mounted below these belongs to the kernel, a session, a container or a package.
const OTHERS_PLACES: &str = "/proc /sys /run /media /snap /var/snap /var/lib/snapd /var/lib/kubelet /var/lib/docker \
    /var/lib/containerd /var/lib/containers /var/lib/lxd /var/lib/rancher";

pub struct Mount {
    id: u64,
    parent: u64,
    /// As in `259:1`.
    pub device: String,
    pub path: PathBuf,
    pub fs_type: String,
    pub source: String,
    pub options: Vec<String>,
    /// Those of the file system, which all its mounts share.
    pub shared_options: Vec<String>,
}

pub struct Table {
    /// Without those that others cover.
    pub mounts: Vec<Mount>,
    pub fstab: Result<Vec<Entry>, Fault>,
    /// Where their paths start for this process.
    pub root: PathBuf,
    /// If that is its own root, the device of each mount that it has there.
    own_mounts: Option<HashMap<PathBuf, String>>,
    automounts: HashSet<PathBuf>,
}

impl Table {
    pub fn read(top: &Dir) -> Result<Self, Fault> {
        let file = top.path().join("proc/1/mountinfo");
        let text = input::read_regular(&file, MAX_BYTES).map_err(|error| {
            let is_closed = error.downcast_ref::<std::io::Error>().is_some_and(|it| {
                matches!(it.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied)
            });
            match (is_closed, top.is_live()) {
                (true, false) => {
                    Cause::Off.because("off under --sysroot: the tree has no proc/1/mountinfo")
                }
                (true, true) => {
                    Cause::Denied.because("process 1's mounts are hidden").advising("run as root")
                }
                _ => Cause::Failed.because(format!("cannot read {}: {error}", file.display())),
            }
        })?;
        let all = parse(&text)
            .ok_or_else(|| Cause::Failed.because(format!("{} is garbled", file.display())))?;
        // Only root may follow process 1's root. Another user mostly has the same mounts.
        let is_open = top.is_live() && fs::read_link(ROOT).is_ok();
        let own_mounts = (top.is_live() && !is_open).then(|| {
            let own =
                fs::read("/proc/self/mountinfo").ok().and_then(|it| parse(&it)).unwrap_or_default();
            visible(own).into_iter().map(|it| (it.path, it.device)).collect()
        });
        let root = if is_open { ROOT.into() } else { top.path().into() };
        let automounts =
            all.iter().filter(|it| it.fs_type == AUTOFS).map(|it| it.path.clone()).collect();
        let mut table =
            Self { mounts: visible(all), fstab: Ok(Vec::new()), root, own_mounts, automounts };
        table.fstab = fstab::read(&table);
        Ok(table)
    }

    /// Whether its path leads this process to it.
    pub fn reaches(&self, mount: &Mount) -> bool {
        self.own_mounts.as_ref().is_none_or(|it| it.get(&mount.path) == Some(&mount.device))
    }

    /// Whether an automounter decides what is at this path. Looking there would mount it, or keep it from expiring.
    pub fn is_automounted(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.automounts.contains(it))
    }

    /// Whether it is neither a user's own nor a container's, and stays mounted.
    pub fn is_the_nodes(&self, mount: &Mount, entry: Option<&Entry>) -> bool {
        let is_below = |place| mount.path.parent().is_some_and(|it| it.starts_with(place));
        let is_a_users_daemon = mount
            .shared_options
            .iter()
            .any(|it| it.strip_prefix("user_id=").is_some_and(|it| it != "0"));
        match entry {
            _ if mount.fs_type != AUTOFS && self.is_automounted(&mount.path) => false,
            Some(entry) => !entry.is_a_users(),
            None => {
                !(is_a_users_daemon
                    || mount.fs_type == "nsfs"
                    || OTHERS_PLACES.split_whitespace().any(is_below))
            }
        }
    }
}

pub fn is_local(fs_type: &str) -> bool {
    LOCAL_TYPES.split_whitespace().any(|it| it == fs_type)
}

fn parse(mountinfo: &[u8]) -> Option<Vec<Mount>> {
    let mount = |line: &[u8]| {
        let fields = Vec::from_iter(line.trim_ascii().split(|&it| it == b' '));
        let text = |field: &[u8]| String::from_utf8_lossy(&unescaped(field)).into_owned();
        let list = |field: &[u8]| field.split(|&it| it == b',').map(text).collect();
        let [id, parent, device, _, path, options, rest @ ..] = &fields[..] else { return None };
        let [_, fs_type, source, shared, ..] = rest[rest.iter().position(|it| *it == b"-")?..]
        else {
            return None;
        };
        Some(Mount {
            id: text(id).parse().ok()?,
            parent: text(parent).parse().ok()?,
            device: text(device),
            path: path_of(path),
            fs_type: text(fs_type),
            source: text(source),
            options: list(options),
            shared_options: list(shared),
        })
    };
    mountinfo.split(|&it| it == b'\n').filter(|it| !it.trim_ascii().is_empty()).map(mount).collect()
}

/// A mount is covered by one on its own root, or on a folder above it in the same file system.
fn visible(all: Vec<Mount>) -> Vec<Mount> {
    let places = HashSet::<_>::from_iter(
        all.iter().filter(|it| it.id != it.parent).map(|it| (it.parent, &*it.path)),
    );
    let by_id = HashMap::<_, _>::from_iter(all.iter().map(|it| (it.id, it)));
    let is_visible = |mount: &Mount| {
        let parent_of =
            |it: &&Mount| by_id.get(&it.parent).copied().filter(|parent| parent.id != it.id);
        let mut chain = std::iter::successors(Some(mount), parent_of).take(MAX_DEPTH);
        !places.contains(&(mount.id, &mount.path))
            && !chain.any(|it| {
                it.path.ancestors().skip(1).any(|above| places.contains(&(it.parent, above)))
            })
    };
    let are_visible = Vec::from_iter(all.iter().map(is_visible));
    all.into_iter().zip(are_visible).filter(|it| it.1).map(|it| it.0).collect()
}

/// With no `/` at its end, and none doubled.
pub fn path_of(field: &[u8]) -> PathBuf {
    PathBuf::from(OsString::from_vec(unescaped(field))).components().collect()
}

/// The kernel and fstab write a space as `\040`.
fn unescaped(mut rest: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(rest.len());
    while let [first, after @ ..] = rest {
        let digits = after.get(..3).filter(|_| *first == b'\\');
        let escaped = digits.and_then(|it| u8::from_str_radix(str::from_utf8(it).ok()?, 8).ok());
        bytes.push(escaped.unwrap_or(*first));
        rest = &after[if escaped.is_some() { 3 } else { 0 }..];
    }
    bytes
}

#[test]
fn a_covered_mount_is_left_out() {
    let table = b"1 1 0:1 / / rw - rootfs rootfs rw
2 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw
3 2 0:3 / /a/b rw - tmpfs under-a rw
4 3 0:4 / /a/b/c rw - tmpfs on-that rw
5 2 0:5 / /a rw - tmpfs covered rw
6 5 0:6 / /a rw - tmpfs top rw
7 6 0:7 / /a/my\\040files rw - tmpfs  rw
";
    let seen = visible(parse(table).unwrap())
        .into_iter()
        .map(|it| format!("{} {}", it.id, it.path.display()));
    assert_eq!(Vec::from_iter(seen), ["2 /", "6 /a", "7 /a/my files"]);
    assert!(parse(b"2 1 8:1 / / rw - ext4").is_none());
}
