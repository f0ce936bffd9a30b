//! Who can read the files that `--output` writes.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink},
};

use rig::{Tree, server};

use crate::support::{BINARY, Outcome, Run, need, need_root, read, tool};

crate::cases![
    what_only_root_could_read_is_closed_to_others_unless_redacted,
    files_for_other_programs_stay_open,
    an_ordinary_users_own_reading_stays_open,
    the_umask_and_a_groups_folder_decide_a_new_file,
    a_replaced_report_keeps_its_owner_group_and_mode,
    a_replaced_snapshot_keeps_neither_another_owner_nor_the_worlds_bits,
    a_replaced_file_keeps_its_acl_and_gains_none,
    a_group_that_cannot_be_kept_passes_its_rights_to_no_other,
    what_another_user_planted_decides_nothing,
    a_named_draft_is_never_more_open_than_its_file,
];

const USER: u32 = 4321;
const GROUP: u32 = 4322;
const AS_USER: &str = "setpriv --reuid 4321 --regid 4321 --clear-groups";
/// Each command that copies what root has read, and a file that it writes.
const COPIES: [(&str, &str); 6] = [
    ("capture --output out.json", "out.json"),
    ("export --output out.db", "out.db"),
    ("export --output tables", "tables/kernel_event.jsonl"),
    ("query 'select message from kernel_event' --output rows.txt", "rows.txt"),
    ("query 'select message from kernel_event' --format csv --output rows.csv", "rows.csv"),
    ("events --format json --output events.json", "events.json"),
];

/// A folder with the binary, and `node`, a tree whose log names a process.
struct Desk(Tree, #[expect(dead_code, reason = "`node` links to it")] Tree);

impl Desk {
    fn new() -> Self {
        let (folder, node) = (Tree::default(), server::with_rails(1));
        let xid = "NVRM: Xid (PCI:0000:04:00): 79, pid=7, name=secret, GPU has fallen off the bus.";
        node.bytes("dev/kmsg", format!("4,1,1,-;{xid}\n"));
        symlink(node.root(), folder.path("node")).unwrap();
        symlink(BINARY, folder.path("probe-host")).unwrap();
        Self(folder, node)
    }

    fn of_root() -> Self {
        need_root();
        Self::new()
    }

    /// Lets another user run the binary here, and write to `own`.
    fn open_to_the_user(&self) {
        need(rig::program("setpriv"));
        self.shell(&format!(
            "rm probe-host; cp '{BINARY}' .; chmod 755 .; mkdir own; chown {USER} own"
        ))
        .exits(0);
    }

    fn shell(&self, script: &str) -> Outcome {
        let mut sh = tool("sh", "-ec");
        sh.arg(format!("umask 022; {script}")).env("HOME", "/proc/no-home");
        sh.current_dir(self.0.root()).outcome()
    }

    fn run(&self, arguments: &str) {
        self.shell(&format!("./probe-host {arguments}")).exits(0);
    }

    fn set(&self, file: &str, (owner, group, mode): (u32, u32, u32)) {
        chown(self.0.path(file), Some(owner), Some(group)).unwrap();
        fs::set_permissions(self.0.path(file), Permissions::from_mode(mode)).unwrap();
    }

    fn plant(&self, file: &str, access: (u32, u32, u32)) {
        self.0.bytes(file, "");
        self.set(file, access);
    }

    fn access(&self, file: &str) -> (u32, u32, u32) {
        let metadata = self.0.path(file).metadata().unwrap();
        assert_ne!(metadata.len(), 0, "{file}");
        (metadata.uid(), metadata.gid(), metadata.mode() & 0o7777)
    }

    fn mode(&self, file: &str) -> u32 {
        self.access(file).2
    }

    fn acl(&self, file: &str) -> String {
        let acl = tool("getfacl", "--omit-header --numeric").arg(self.0.path(file)).outcome();
        Vec::from_iter(acl.exits(0).stdout.split_whitespace()).join(" ")
    }
}

fn what_only_root_could_read_is_closed_to_others_unless_redacted() {
    let desk = Desk::new();
    desk.0.folder("all");
    desk.run("capture --sysroot node --output all/n1.json");
    desk.run("capture --sysroot node --redact --output redacted.json");
    for (command, file) in COPIES {
        desk.run(&format!("{command} --sysroot node --redact"));
        assert_eq!(desk.mode(file), 0o644, "{command}");
        // The first replaces a file that was open.
        for input in ["--sysroot node", "--from all/n1.json"] {
            desk.run(&format!("{command} {input}"));
            let contents = fs::read(desk.0.path(file)).unwrap();
            assert!(String::from_utf8_lossy(&contents).contains("secret"), "{command}");
            assert_eq!(desk.mode(file), 0o640, "{command} {input}");
            desk.0.remove(file);
        }
    }
    for (command, file) in &COPIES[..4] {
        desk.run(&format!("{command} --from redacted.json"));
        assert_eq!(desk.mode(file), 0o644, "{command}");
    }
    desk.run("events --from all --format json --output all.json");
    desk.run("diff all/n1.json all/n1.json --format json --output plain.diff");
    desk.run("diff redacted.json redacted.json --format json --output redacted.diff");
    let modes = ["all.json", "plain.diff", "redacted.diff"].map(|file| desk.mode(file));
    assert_eq!(modes, [0o640, 0o640, 0o644]);
}

fn files_for_other_programs_stay_open() {
    let desk = Desk::new();
    for command in [
        "health --fail-on never --format prometheus",
        "health --fail-on never --brief",
        "events --format prometheus",
        "query 'select count(*) from gpus' --format prometheus",
        "labels",
    ] {
        desk.run(&format!("{command} --sysroot node --output out"));
        assert_eq!(desk.mode("out"), 0o644, "{command}");
    }
}

fn an_ordinary_users_own_reading_stays_open() {
    let desk = Desk::of_root();
    desk.open_to_the_user();
    let query = "./probe-host query 'select release from kernel' --output";
    desk.shell(&format!("{AS_USER} {query} own/users; {query} own/roots")).exits(0);
    desk.run("capture --sysroot node --output roots.json");
    desk.set("roots.json", (0, USER, 0o640));
    desk.shell(&format!("{AS_USER} ./probe-host capture --from roots.json --output own/copy"))
        .exits(0);
    assert_eq!(
        ["own/users", "own/roots", "own/copy"].map(|it| desk.mode(it)),
        [0o644, 0o640, 0o640]
    );
}

fn the_umask_and_a_groups_folder_decide_a_new_file() {
    for (command, file) in COPIES {
        let desk = Desk::of_root();
        desk.set("", (0, GROUP, 0o2775));
        for (umask, mode) in [("000", 0o640), ("077", 0o600)] {
            desk.shell(&format!("umask {umask}; ./probe-host {command} --sysroot node")).exits(0);
            assert_eq!(desk.access(file), (0, GROUP, mode), "{command}");
            desk.0.remove(file);
        }
    }
}

fn a_replaced_report_keeps_its_owner_group_and_mode() {
    let desk = Desk::of_root();
    symlink("report", desk.0.path("link")).unwrap();
    for (name, mode) in [("report", 0o640), ("link", 0o664)] {
        desk.plant("report", (USER, GROUP, mode));
        desk.run(&format!("nic-report --sysroot node --output {name}"));
        assert_eq!(desk.access("report"), (USER, GROUP, mode));
    }
}

fn a_replaced_snapshot_keeps_neither_another_owner_nor_the_worlds_bits() {
    let desk = Desk::of_root();
    for (command, file) in COPIES {
        for (old, new) in [(0o666, 0o660), (0o600, 0o600)] {
            desk.plant(file, (USER, GROUP, old));
            desk.run(&format!("{command} --sysroot node"));
            assert_eq!(desk.access(file), (0, GROUP, new), "{command}");
        }
    }
}

fn a_replaced_file_keeps_its_acl_and_gains_none() {
    let desk = Desk::of_root();
    need(rig::program("setfacl"));
    desk.plant("with", (0, GROUP, 0o604));
    desk.plant("without", (0, GROUP, 0o640));
    desk.plant("anothers", (USER, GROUP, 0o600));
    desk.shell("setfacl -m u:77:r with anothers; setfacl -d -m g:88:r,o::r .").exits(0);
    for file in ["with", "without", "anothers", "new"] {
        desk.run(&format!("capture --sysroot node --output {file}"));
    }
    assert_eq!(desk.acl("with"), "user::rw- user:77:r-- group::--- mask::r-- other::---");
    assert_eq!(desk.acl("without"), "user::rw- group::r-- other::---");
    assert!(desk.acl("new").ends_with("group:88:r-- mask::r-- other::---"));
    assert_eq!(desk.acl("anothers"), desk.acl("new"));
}

fn a_group_that_cannot_be_kept_passes_its_rights_to_no_other() {
    let desk = Desk::of_root();
    desk.open_to_the_user();
    let replace = |mode| {
        desk.plant("own/list", (USER, GROUP, mode));
        desk.shell(&format!("{AS_USER} ./probe-host list --output own/list")).exits(0)
    };
    replace(0o640).says("cannot keep its group 4322");
    assert_eq!(desk.access("own/list"), (USER, USER, 0o600));
    replace(0o644).succeeds_quietly();
    assert_eq!(desk.access("own/list"), (USER, USER, 0o644));
}

fn what_another_user_planted_decides_nothing() {
    let desk = Desk::of_root();
    desk.set("", (0, 0, 0o1777));
    desk.plant("file", (USER, USER, 0o660));
    desk.run("capture --sysroot node --output file");
    assert_eq!(desk.access("file"), (0, 0, 0o640));

    desk.0.bytes("target", "old");
    desk.shell(&format!("ln -s target link; mkfifo pipe; chown -h {USER} link pipe")).exits(0);
    for name in ["link", "pipe"] {
        desk.shell(&format!("timeout 30 ./probe-host capture --sysroot node --output {name}"))
            .exits(1)
            .says("another user's link or special file");
    }
    assert_eq!(read(desk.0.path("target")), "old");
}

fn a_named_draft_is_never_more_open_than_its_file() {
    let desk = Desk::new();
    need(rig::program("strace"));
    desk.run("capture --sysroot node --output in.json");
    // The first open of the folder is for a file with no name. It fails here as on NFS.
    let trace =
        "strace -o log -e trace=open,openat -e inject=open,openat:error=EOPNOTSUPP -P \"$PWD/out\"";
    let capture = "./probe-host capture --from in.json --output out/n1.json";
    desk.shell(&format!("mkdir out; {trace} {capture}")).exits(0);
    assert!(read(desk.0.path("log")).contains("INJECTED"));
    assert_eq!(desk.mode("out/n1.json"), 0o640);
    // Killed before the draft gets the old file's permissions.
    let killed = format!("chmod 644 out/n1.json; ulimit -f 1; {trace} {capture}");
    assert_ne!(desk.shell(&killed).status, Some(0));
    assert_eq!(desk.shell("stat -c %a out/.probe-host-*").exits(0).stdout, "600\n");
}
