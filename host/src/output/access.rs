//! Who may read a file that probe-host writes.

use std::{
    fs::{File, Metadata, Permissions},
    io::{self, ErrorKind},
    os::unix::fs::{MetadataExt, PermissionsExt, fchown},
    path::Path,
};

use nix::unistd::geteuid;
use rustix::{
    fs::{XattrFlags, fremovexattr, fsetxattr, getxattr},
    io::Errno,
};

const OWNER: u32 = 0o700;
const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;
const OTHERS_WRITE: u32 = 0o002;
const ACL: &str = "system.posix_acl_access";
/// The kernel's limit for any extended attribute.
const MAX_ACL_BYTES: usize = 64 << 10;

/// Whom a file's contents are fit for.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Anyone,
    /// For what only root could read.
    OwnerAndGroup,
}

/// The permissions that a draft gets.
pub(super) enum Access {
    /// As the umask, or the folder's default ACL, leaves this mode.
    New(u32),
    Exactly(Permissions),
    Kept(Kept),
}

/// What a file takes over from the file that it replaces.
pub(super) struct Kept {
    owner: Option<u32>,
    group: u32,
    mode: u32,
    acl: Option<Vec<u8>>,
}

impl Access {
    /// For new contents of `file`, which is no link.
    pub(super) fn of(file: &Path, audience: Audience) -> io::Result<Self> {
        let new = Self::New(if audience == Audience::Anyone { 0o666 } else { 0o640 });
        let old = match file.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(new),
            old => old?,
        };
        let (group, mode, mut acl) =
            (old.gid(), old.mode() & (OWNER | GROUP | OTHERS), acl_of(file)?);
        if audience == Audience::Anyone {
            return Ok(Self::Kept(Kept { owner: Some(old.uid()), group, mode, acl }));
        }
        // Another user must not choose who reads root's data.
        if could_be_planted(file, &old) || acl.is_some() && is_another_users(&old) {
            return Ok(new);
        }
        // An ACL's last entry is for others: a tag, their rights, and an unused id.
        if let Some([_, _, rights, ..]) = acl.as_mut().and_then(|acl| acl.last_chunk_mut::<8>()) {
            *rights = 0;
        }
        Ok(Self::Kept(Kept { owner: None, group, mode: mode & !OTHERS, acl }))
    }

    /// Whoever opens a draft can read all that is written later, so it is never more open than it will be.
    pub(super) fn first_mode(&self) -> u32 {
        if let Self::New(mode) = self { *mode } else { 0o600 }
    }

    /// `file` is the name that the draft will have.
    pub(super) fn give_to(&self, draft: &File, file: &Path) -> io::Result<()> {
        match self {
            Self::New(_) => Ok(()),
            Self::Exactly(permissions) => draft.set_permissions(permissions.clone()),
            Self::Kept(kept) => kept.give_to(draft, file),
        }
    }
}

impl Kept {
    fn give_to(&self, draft: &File, file: &Path) -> io::Result<()> {
        let Self { owner, group, mut mode, ref acl } = *self;
        let mut acl = acl.as_deref();
        if draft.metadata()?.gid() != group && fchown(draft, None, Some(group)).is_err() {
            // The draft's own group gets only what everyone had.
            let narrowed = mode & (OWNER | ((mode & OTHERS) << 3) | OTHERS);
            if narrowed != mode || acl.is_some() {
                super::warn(format_args!(
                    "{} cannot keep its group {group}, so its mode is now {narrowed:04o}; write it as a member of that group",
                    file.display()
                ));
            }
            (mode, acl) = (narrowed, None);
        }
        match acl {
            Some(acl) => fsetxattr(draft, ACL, acl, XattrFlags::empty())?,
            // The draft may have one from its folder.
            None => drop(unless_absent(fremovexattr(draft, ACL))?),
        }
        draft.set_permissions(Permissions::from_mode(mode))?;
        // Only root may give a file away.
        let _ = fchown(draft, owner, None);
        Ok(())
    }
}

/// Whether it is another user's, in a folder such as `/tmp` where anyone can take a name.
pub(super) fn could_be_planted(file: &Path, metadata: &Metadata) -> bool {
    let is_open = |folder: &Path| folder.metadata().is_ok_and(|it| it.mode() & OTHERS_WRITE != 0);
    is_another_users(metadata) && file.parent().is_some_and(is_open)
}

fn is_another_users(file: &Metadata) -> bool {
    ![0, geteuid().as_raw()].contains(&file.uid())
}

fn acl_of(file: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut acl = vec![0; MAX_ACL_BYTES];
    Ok(unless_absent(getxattr(file, ACL, &mut acl[..]))?.map(|length| acl[..length].into()))
}

/// `None` if the file has no ACL, or its file system has none at all.
fn unless_absent<T>(outcome: Result<T, Errno>) -> io::Result<Option<T>> {
    match outcome {
        Err(Errno::NODATA | Errno::NOTSUP) => Ok(None),
        outcome => Ok(Some(outcome?)),
    }
}
