//! Checks the mounts of process 1, and so the node's own even from a unit or a pod.
//!
//! **Fails** if:
//!
//! - A local file system has gone read-only, has lost its drive, or answers with an error.
//! - An ext4 file system has had errors in this boot. It may then refuse writes while `/proc/mounts` still says `rw`.
//! - A local file system is read-only, and `/etc/fstab` has it writable.
//! - A mount that `/etc/fstab` promises is missing.
//! - The file system of `/`, `/run`, `/var`, `/var/lib`, `/var/log` or `/var/spool` has no space or no inodes left.
//!
//! **Warns** if:
//!
//! - Any other file system is full, such as `/tmp`.
//! - A network mount does not answer within a quarter of `--timeout`, or answers with an error. One file server must
//!   not drain a cluster.
//! - An ext4 file system has errors from an earlier boot.
//!
//! A full or silent mount fails too if an [`[[expect]]` rule](profiles.md#expecting-any-fact) names it.
//!
//! **Ignores** mounts that are read-only by design, those of users and containers, and `fstab` lines with `noauto`,
//! `nofail` or `user`. It mounts nothing, and leaves an automount alone unless a rule names it and it is in use.
//!
//! **Is unknown** if a network mount of `fstab` is missing in the first 5 minutes after a boot.
//!
//! **Codes:** `read-only`, `errors`, `old-errors`, `lost-device`, `no-answer`, `refuses`, `missing`, `full`, `no-inodes`.

use probe_host_sdk::{
    catalogue::{
        kmsg::kernel_event as event,
        storage::{fstab_entry, mount},
    },
    sizes,
};

use super::expect;
use crate::{logged_faults, prelude::*};

pub const CHECK: Check =
    Check::new("file-systems", "every file system mounted, sound and with room", judge);

/// Jobs and the daemons that start them write here.
const NEEDED_FOLDERS: [&str; 6] = ["/", "/run", "/var", "/var/lib", "/var/log", "/var/spool"];
/// A file system refuses writes before its last block is gone. A small one may have less than these in all.
const LAST_BYTES: u64 = 16 << 20;
const LAST_INODES: u64 = 16;
/// In seconds.
const TIME_TO_MOUNT: u64 = 300;
const FSCK: &str = "drain the node, check the drive and `probe-host events`, and run fsck";

/// Its code, its status, what was observed, and the advice.
type Trouble = (&'static str, Status, String, &'static str);

fn judge(node: &Node, verdict: &mut Verdict) {
    let mounts = verdict.share(node.storage.mounts());
    let promises = verdict.all_later(fstab_entry::KIND);
    let named = BTreeMap::from_iter(BTreeSet::from_iter(node.storage.named_mounts()));
    let needed = NEEDED_FOLDERS.map(|folder| holder_of(folder, mounts));
    let writable = promises.iter().filter(|it| it.get(fstab_entry::IS_WRITABLE) == Some(true));
    let writable = BTreeSet::from_iter(writable.filter_map(|it| it.get(fstab_entry::PATH)));

    let mut troubles = BTreeMap::<Trouble, Vec<&Object>>::new();
    for it in mounts {
        let (path, is_local) =
            (it.get(mount::PATH).unwrap_or_default(), it.get(mount::IS_REMOTE) == Some(false));
        let is_named = named.get(path) == Some(&true);
        let is_needed = is_named || is_local && needed.contains(&Some(path));
        let damage = is_local.then(|| damage(it, writable.contains(path), node)).flatten();
        let all = [damage, silence(it, is_named || is_local), lack_of_room(it, is_needed)];
        match all.into_iter().flatten().rev().max_by_key(|it| it.1) {
            Some(trouble) => troubles.entry(trouble).or_default().push(it),
            None => note_unread(
                it,
                is_needed || it.get(mount::DEVICES).is_some_and(|it| !it.is_empty()),
                verdict,
            ),
        }
    }
    for ((code, status, observed, advice), mounts) in troubles {
        let names = Vec::from_iter(mounts.iter().map(|it| shown(it.get(mount::PATH))));
        verdict
            .problem(code, status, &*some_of(&names))
            .saw(observed, "a file system that jobs can use")
            .advise(advice);
        let in_rules =
            mounts.iter().filter(|it| it.get(mount::PATH).is_some_and(|it| named.contains_key(it)));
        in_rules.flat_map(|it| expect::obstacles_in(it)).for_each(|it| verdict.explains(it));
    }
    // `expect` tells of those that a rule names.
    let is_watched = |it: &&Object| {
        it.get(fstab_entry::PATH)
            .is_some_and(|it| !named.contains_key(it) && !node.profile.ignores_name(it))
    };
    promises.iter().filter(is_watched).for_each(|it| missing(it, node, verdict));
    if mounts.iter().any(|it| it.get(mount::RESPONDS).is_some()) {
        verdict.ok("mounts", format!("{}, all sound", counted(mounts.len() as u64, "mount")));
    } else if !mounts.is_empty() {
        verdict.missing("mounts", "their room has not been read");
    }
}

fn holder_of<'a>(folder: &str, mounts: &'a [Object]) -> Option<&'a str> {
    let paths = mounts.iter().filter_map(|it| it.get(mount::PATH));
    paths.filter(|it| std::path::Path::new(folder).starts_with(it)).max_by_key(|it| it.len())
}

fn damage(it: &Object, must_be_writable: bool, node: &Node) -> Option<Trouble> {
    let (is_set, errors) =
        (|key| it.get(key) == Some(true), it.get(mount::ERRORS).unwrap_or_default());
    let are_old = || {
        it.get(mount::LAST_ERROR_TIME).zip(node.boot_time()).is_some_and(|(last, boot)| last < boot)
    };
    let trouble =
        |code, status, observed: &str, advice| Some((code, status, observed.into(), advice));
    if is_set(mount::HAS_LOST_ITS_DEVICE) {
        trouble(
            "lost-device",
            Fail,
            "its drive has gone",
            "drain the node, see `probe-host events`, and reseat or replace the drive",
        )
    } else if is_set(mount::HAS_GONE_READ_ONLY)
        || errors > 0 && !are_old() && is_read_only_by_the_log(it)
    {
        trouble("read-only", Fail, "it has gone read-only after an error", FSCK)
    } else if errors > 0 && !are_old() {
        trouble(
            "errors",
            Fail,
            &format!("{}, and it may refuse writes", counted(errors, "error")),
            FSCK,
        )
    } else if must_be_writable && it.get(mount::IS_WRITABLE) == Some(false) {
        trouble(
            "read-only",
            Fail,
            "it is read-only, and fstab has it writable",
            "see `probe-host events`; remount it, or correct fstab",
        )
    } else if errors > 0 {
        trouble(
            "old-errors",
            Warn,
            &format!("{} from before this boot", counted(errors, "error")),
            "run fsck on it",
        )
    } else {
        None
    }
}

fn is_read_only_by_the_log(mount: &Object) -> bool {
    let device = mount.get(mount::DEVICES).and_then(<[_]>::first).map(|it| &**it);
    logged_faults::of_this_boot().objects.iter().any(|it| {
        [event::EVENT_TYPE, event::CODE, event::PLACE].map(|key| it.get(key))
            == [Some(event::event_type::VOLUME), Some("read-only"), device]
    })
}

fn silence(it: &Object, can_fail: bool) -> Option<Trouble> {
    let advice = match it.get(mount::IS_REMOTE) {
        Some(true) => "check its server, and the network to it; then mount it again",
        _ => FSCK,
    };
    match it.get(mount::ERROR) {
        Some(error) => Some(("refuses", fail_if(can_fail), error.into(), advice)),
        None if it.get(mount::RESPONDS)? => None,
        None => Some(("no-answer", fail_if(can_fail), "no answer".into(), advice)),
    }
}

fn lack_of_room(it: &Object, is_needed: bool) -> Option<Trouble> {
    // Huge pages are meant to be used up.
    let is_judged = it.get(mount::IS_WRITABLE)? && it.get(mount::FS_TYPE)? != "hugetlbfs";
    let size = it.get(mount::SIZE).filter(|&size| is_judged && size > 0)?;
    let (available, advice) =
        (it.get(mount::AVAILABLE)?, "delete what is not needed, or make it larger");
    if available <= LAST_BYTES.min(size / 100) {
        return Some((
            "full",
            fail_if(is_needed),
            format!("no space left of {}", sizes::shown(size as f64)),
            advice,
        ));
    }
    let inodes = it.get(mount::INODES)?;
    (it.get(mount::FREE_INODES)? <= LAST_INODES.min(inodes / 1000))
        .then(|| ("no-inodes", fail_if(is_needed), format!("no inodes left of {inodes}"), advice))
}

/// A server that turns root away has answered, and a unit may have its own `/tmp` in front of the node's.
fn note_unread(it: &Object, can_fail: bool, verdict: &mut Verdict) {
    match it.absence(mount::RESPONDS).filter(|it| it.is_trouble()) {
        Some(why) if why.reason != Reason::Denied => verdict.unknown("mounts", &why.detail),
        Some(_) if can_fail => {
            verdict.blocked("mounts", Obstacle::denial("only root can reach some mounts"))
        }
        _ => _ = verdict.could_read(&"mounts".into(), Some(it), &[mount::ERRORS.name]),
    }
}

fn missing(promise: &Object, node: &Node, verdict: &mut Verdict) {
    let path = promise.get(fstab_entry::PATH).unwrap_or_default();
    let may_come = promise.get(fstab_entry::IS_REMOTE) == Some(true)
        && node.uptime().is_some_and(|it| it < TIME_TO_MOUNT);
    match promise.get(fstab_entry::IS_MOUNTED) {
        Some(false) if may_come => verdict.blocked(
            path,
            Obstacle::new("it may still be being mounted").advising("look again in a few minutes"),
        ),
        Some(false) => verdict
            .problem("missing", Fail, path)
            .saw("it is not mounted", "mounted, as fstab promises")
            .advise("run `mount -a`; if the node can do without it, give its line `nofail`"),
        _ => {}
    }
}

#[test]
fn a_full_file_system_fails_only_if_jobs_need_it() {
    let full = |path| {
        let machine =
            h100().with(mount::KIND, mount::PATH, path).with(mount::KIND, mount::FS_TYPE, "xfs");
        let machine = machine.with(mount::KIND, mount::IS_REMOTE, false).with(
            mount::KIND,
            mount::IS_WRITABLE,
            true,
        );
        machine
            .with(mount::KIND, mount::RESPONDS, true)
            .with(mount::KIND, mount::SIZE, 1 << 40)
            .with(mount::KIND, mount::AVAILABLE, 20 << 10)
    };
    full("/var").gives(&CHECK, "fail full");
    full("/tmp").gives(&CHECK, "warn full");
}
