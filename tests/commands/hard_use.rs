//! Crowds, few rights, full disks and signals.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Stdio};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use rig::{
    Tree,
    namespace::{self, Wrapper},
};

use crate::support::{
    BINARY, Run, eventually, need, need_root, probe_host, probe_host_in, read, tool, wasm::Report,
};

crate::cases![
    two_hundred_runs_on_one_cold_cache_are_all_right,
    a_user_with_no_rights_and_no_home_gets_every_report,
    a_full_disk_leaves_the_old_file_and_no_draft,
    a_signal_leaves_no_worker_and_no_file,
    completions_and_man_pages_know_every_report,
];

fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn two_hundred_runs_on_one_cold_cache_are_all_right() {
    let (home, mut command) = Report::default().install();
    command.env("HOME", home.root()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let runs = Vec::from_iter((0..200).map(|_| command.spawn().unwrap()));
    for output in runs.into_iter().map(|run| run.wait_with_output().unwrap()) {
        assert_eq!(
            (output.status.code(), &*output.stdout, &*output.stderr),
            (Some(0), &b"hello\n"[..], &b""[..])
        );
    }
    assert_eq!(names_in(home.path(".cache/probe-host")).len(), 1);
}

fn a_user_with_no_rights_and_no_home_gets_every_report() {
    need_root();
    let folder = Tree::default();
    fs::set_permissions(folder.root(), fs::Permissions::from_mode(0o755)).unwrap();
    folder.bytes("demo.wasm", Report::default().build());
    let binary = folder.path("probe-host");
    assert!(std::process::Command::new("cp").arg(BINARY).arg(&binary).status().unwrap().success());
    let run = |arguments: &str| {
        let mut nobody = tool("setpriv", "--reuid 4321 --regid 4321 --clear-groups");
        nobody.arg(&binary).args(arguments.split(' ')).current_dir(folder.root()).outcome()
    };
    run("run nic-report lo").exits(0).prints("NETDEV: lo");
    run("run topology --all").exits(0);
    run("run health --only sources,device-count").succeeds_quietly();
    run("run demo --plugin-dir .").succeeds_quietly().prints("hello");
    assert_eq!(run("capture --output -").exits(0).json()["sources"]["system"]["state"], "ok");
    run("capture --output node.json").exits(1).says("Permission denied");
    run("bundle list").succeeds_quietly();
}

fn a_full_disk_leaves_the_old_file_and_no_draft() {
    let (scratch, _) = Report::default().install();
    let setup = r#"mount -t tmpfs -o size=8k none "$1"; cd "$1"; echo old > node.json; head -c 4096 /dev/zero > filler"#;
    let mut disk = need(namespace::after(setup, &[&scratch.folder("disk")]));
    let script = r#"HOME=$PWD "$@"; status=$?; find . -type f | sort; cat node.json; exit $status"#;
    disk.0.extend(["sh", "-c", script, "sh"].map(Into::into));
    let left = "./filler\n./node.json\nold\n";
    assert_eq!(
        probe_host_in(&disk, "capture --output node.json")
            .outcome()
            .exits(1)
            .says("No space left")
            .stdout,
        left
    );
    assert_eq!(
        probe_host_in(&disk, "run demo --plugin-dir ..").outcome().succeeds_quietly().stdout,
        format!("hello\n{left}")
    );
}

fn a_signal_leaves_no_worker_and_no_file() {
    // A shell makes its background jobs ignore SIGINT, and these tests may be one.
    let in_the_foreground = Wrapper(vec!["env".into(), "--default-signal=INT".into()]);
    // `capture` forks its workers, and `health` starts its own late, as new programs.
    for arguments in ["capture", "run health"] {
        for signal in [Signal::SIGINT, Signal::SIGKILL] {
            let scratch = Tree::default();
            let mut command = probe_host_in(
                &in_the_foreground,
                &format!("{arguments} --timeout 600 --output result"),
            );
            command
                .env("PROBE_HOST_LIB_AMDSMI", rig::c_library("faulty_amdsmi", &[]))
                .env("FAULT", "hang");
            command.env("PID_FILE", scratch.path("pid")).current_dir(scratch.folder("out"));
            let mut host = command.spawn().unwrap();
            eventually("a worker hangs", || scratch.path("pid").exists().then_some(()));
            let workers = read(format!("/proc/{0}/task/{0}/children", host.id()));
            assert_ne!(workers, "");

            kill(Pid::from_raw(host.id() as i32), signal).unwrap();
            assert!(!host.wait().unwrap().success());
            // A zombie has no executable.
            let has_gone = |worker: &str| !Path::new(&format!("/proc/{worker}/exe")).exists();
            eventually("the workers have gone", || {
                workers.split_whitespace().all(has_gone).then_some(())
            });
            assert_eq!(names_in(scratch.path("out")), [] as [&str; 0]);
        }
    }
}

fn completions_and_man_pages_know_every_report() {
    let manifest = "options = [{ name = 'own', type = 'text', help = '$(touch ran)', choices = ['$(touch ran)'] }]";
    let (folder, _) = Report { manifest, summary: "$(touch ran)", ..Report::default() }.install();
    let script = probe_host("completions bash")
        .env("PROBE_HOST_PLUGIN_PATH", folder.root())
        .outcome()
        .succeeds_quietly()
        .stdout;
    assert!(!script.contains("touch"));
    let complete = |words: &str| {
        let call = r#". ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _probe-host "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
        let function = script.split_once('(').unwrap().0;
        folder.bytes("script", &script);
        let mut bash = tool("bash", "-c");
        bash.args([&call.replace("_probe-host", function), "bash"]).args(words.split(' '));
        bash.current_dir(folder.root()).outcome().succeeds_quietly().stdout
    };
    assert_eq!(complete("probe-host run top"), "topology\n");
    assert_eq!(complete("probe-host run health --bri"), "--brief\n");
    assert_eq!(complete("probe-host run nic-report --st"), "--stats\n");
    assert_eq!(complete("probe-host run demo --ow"), "--own\n");

    probe_host("man").arg(folder.path("man1")).outcome().succeeds_quietly();
    let page = tool("man", "--warnings --local-file")
        .arg(folder.path("man1/probe-host-run-health.1"))
        .outcome();
    page.succeeds_quietly().prints("--write-profile");
    assert!(names_in(folder.path("man1")).iter().all(|page| !page.contains("help")));
}
