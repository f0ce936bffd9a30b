//! Debian's kernel under QEMU's software emulation. It sees this machine's `/usr` and the repository, read-only.
//! Its NICs end at a hub that leads nowhere.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    os::unix::{fs::PermissionsExt, net::UnixStream},
    path::Path,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use crate::{Missing, Tree, c_program, file, kernels::Kernel, lab, program};

const MODULES: &str = "virtio_pci 9pnet_virtio 9p crc32_generic rdma_rxe rdma_ucm veth igb igbvf nvme crc32c_generic ext4 xfs raid1 ipmi_si ipmi_devintf fuse autofs4";
const PATIENCE: Duration = Duration::from_secs(300);
/// It cannot write the first block of its file system's journal.
pub const FAILING_DRIVE: usize = 1;
const DONE: &str = "@@ ";

const INIT: &str = r#"#!/busybox sh
/busybox mkdir -p /proc /sys /dev /tmp /usr /run /shared /mnt
/busybox mount -t proc none /proc; /busybox mount -t sysfs none /sys; /busybox mount -t devtmpfs none /dev
for module in /modules/*; do /busybox insmod $module; done
for share in usr shared; do /busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 $share /$share; done
for folder in bin sbin lib lib64; do /busybox ln -s usr/$folder /$folder; done
export PATH=/usr/sbin:/usr/bin:/shared:/helpers HOME=/tmp
exec </dev/ttyS1 >/dev/ttyS1 2>&1; /busybox stty raw -echo
echo '@@ 0'
while read -r line; do /busybox sh -c "$line" </dev/null; echo "@@ $?"; done
"#;

/// An `igb` below a root port of its own. QEMU calls them `nicN` and `portN`.
pub struct Nic {
    pub address: String,
    pub port: String,
}

pub fn nic(number: usize) -> Nic {
    let (address, port) =
        (format!("0000:{:02x}:00.0", 1 + number), format!("0000:00:{:02x}.0", 16 + number));
    Nic { address, port }
}

/// It ends with this process.
pub struct Guest {
    shell: UnixStream,
    monitor: UnixStream,
    console: fs::File,
}

impl Guest {
    /// The programs in `shared` are on its path. It has a BMC, and a pstore that outlasts a reset.
    pub fn boot(
        kernel: &Kernel,
        nics: usize,
        drives: usize,
        shared: &Path,
    ) -> Result<Self, Missing> {
        let (qemu, scratch) = (lab("qemu")?.join("usr"), Tree::default());
        file("/usr/share/seabios")?;
        let mut command = Command::new(program("setpriv")?);
        command.args(["--pdeathsig", "KILL"]).arg(qemu.join("bin/qemu-system-x86_64"));
        command.env("QEMU_MODULE_DIR", qemu.join("lib/x86_64-linux-gnu/qemu"));
        command.arg("-L").arg(qemu.join("share/qemu")).arg("-kernel").arg(kernel.image());
        let mut words = String::from(
            "-L /usr/share/seabios -accel tcg -cpu max -smp 2 -m 2G -machine q35 -nodefaults -display none
            -device ipmi-bmc-sim,id=bmc -device isa-ipmi-kcs,bmc=bmc -object memory-backend-ram,id=erst,size=256K -device acpi-erst,memdev=erst
            -global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off -initrd initrd -serial file:console
            -serial unix:shell,server=on,wait=on -monitor unix:monitor,server=on,wait=off",
        );
        for it in 0..nics {
            words += &format!(
                " -device pcie-root-port,id=port{it},slot={},addr={:x} -netdev hubport,id=wire{it},hubid={it}
                -device igb,id=nic{it},bus=port{it},netdev=wire{it},romfile=",
                1 + it,
                16 + it
            );
        }
        for it in 0..drives {
            words += &format!(
                " -device pcie-root-port,id=bay{it},slot={},addr={:x} -drive if=none,id=disk{it},format=raw,file={}
                  -device nvme,id=drive{it},bus=bay{it},drive=disk{it},serial=SN{it}",
                32 + it,
                24 + it,
                write_disk(it, &scratch)?
            );
        }
        command.args(words.split_whitespace());
        for (tag, path) in [("usr", Path::new("/usr")), ("shared", shared)] {
            let path = path.display().to_string().replace(',', ",,");
            command.arg("-virtfs").arg(format!(
                "local,path={path},mount_tag={tag},security_model=none,readonly=on,multidevs=remap"
            ));
        }
        command.args(["-append", "console=ttyS0 quiet panic=1 mitigations=off pcie_ports=native"]);
        write_initrd(kernel, &scratch)?;

        // The signal comes when the thread that started it ends, so that thread waits for it.
        let (sender, ended) = mpsc::channel();
        command.current_dir(scratch.root()).stdin(Stdio::null());
        thread::spawn(move || sender.send(command.output().unwrap()));
        let connect = |name: &str| {
            let start = Instant::now();
            loop {
                let end = ended.try_recv();
                assert!(end.is_err(), "QEMU has ended: {end:?}");
                match UnixStream::connect(scratch.path(name)) {
                    Ok(socket) => {
                        break socket.set_read_timeout(Some(PATIENCE)).map(|()| socket).unwrap();
                    }
                    Err(error) => assert!(start.elapsed() < PATIENCE, "{name}: {error}"),
                }
                thread::sleep(Duration::from_millis(50));
            }
        };
        let (shell, monitor) = (connect("shell"), connect("monitor"));
        let mut guest =
            Self { shell, monitor, console: fs::File::open(scratch.path("console")).unwrap() };
        guest.prompt();
        guest.reply();
        Ok(guest)
    }

    /// Gives its exit status and all its output.
    pub fn run(&mut self, script: &str) -> (u8, String) {
        writeln!(self.shell, "{}", script.replace('\n', "; ")).unwrap();
        self.reply()
    }

    /// For a script that ends the boot. It returns once the next has begun.
    pub fn reboot_by(&mut self, script: &str) {
        self.run(&format!("{script}; sleep 999"));
    }

    /// A command of QEMU's monitor.
    pub fn inject(&mut self, command: &str) {
        writeln!(self.monitor, "{command}").unwrap();
        let answer = self.prompt();
        assert!(!answer.to_lowercase().contains("error:"), "{command}: {answer}");
    }

    fn reply(&mut self) -> (u8, String) {
        let mut output = String::new();
        for line in BufReader::new(&self.shell).lines().map_while(Result::ok) {
            match line.rsplit_once(DONE) {
                Some((rest, status)) => return (status.trim().parse().unwrap(), output + rest),
                None => output += &format!("{line}\n"),
            }
        }
        self.console.read_to_string(&mut output).unwrap();
        panic!("the guest does not answer: {output}");
    }

    fn prompt(&mut self) -> String {
        let (mut answer, mut piece) = (Vec::new(), [0; 4096]);
        while !answer.ends_with(b"(qemu) ") {
            let count = self.monitor.read(&mut piece).unwrap();
            assert!(count > 0, "QEMU has ended");
            answer.extend(&piece[..count]);
        }
        String::from_utf8_lossy(&answer).into()
    }
}

/// It has an empty ext4. Gives QEMU's name for it.
fn write_disk(number: usize, scratch: &Tree) -> Result<String, Missing> {
    let (name, [mkfs, debugfs]) = (format!("disk{number}"), ["mkfs.ext4", "debugfs"].map(program));
    let run = |command: &mut Command| {
        let output = command.current_dir(scratch.root()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    run(Command::new(mkfs?).args(["-q", "-b", "4096", &name, "320M"]));
    if number != FAILING_DRIVE {
        return Ok(name);
    }
    let block: u64 =
        run(Command::new(debugfs?).args(["-R", "bmap <8> 1", &name])).trim().parse().unwrap();
    scratch.bytes(
        "errors",
        format!(
            "[inject-error]\nevent = \"write_aio\"\nerrno = \"5\"\nsector = \"{}\"\n",
            8 * block
        ),
    );
    Ok(format!("blkdebug:errors:{name}"))
}

fn write_initrd(kernel: &Kernel, scratch: &Tree) -> Result<(), Missing> {
    let [busybox, depmod, modprobe] = ["busybox", "depmod", "modprobe"].map(program);
    let (busybox, depmod, modprobe) = (busybox?, depmod?, modprobe?);
    fs::set_permissions(scratch.bytes("root/init", INIT), fs::Permissions::from_mode(0o755))
        .unwrap();
    fs::copy(c_program("hung_fuse", &[]), scratch.folder("root/helpers").join("hung-fuse"))
        .unwrap();
    // The lab may be read-only, so the list of the modules is made beside links to them.
    let script = r#"set -e
        tree=$(echo "$KERNEL"/lib/modules/* "$KERNEL"/usr/lib/modules/* | xargs -n 1 | grep -v '[*]')
        version=${tree##*/}; mkdir -p lib/modules/$version root/modules root/etc
        ln -s "$tree"/kernel lib/modules/$version/; cp "$tree"/modules.* lib/modules/$version/ || true
        "$DEPMOD" -b . $version
        "$MODPROBE" -d . -S $version --show-depends -a $MODULES | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >list
        number=100; while read -r file; do number=$((number + 1)); zstd -dcf "$file" >root/modules/$number.ko; done <list
        cp "$BUSYBOX" root/busybox; cp /etc/ld.so.cache root/etc
        cd root; find . | ./busybox cpio -o -H newc >../initrd"#;
    let mut shell = Command::new("bash");
    shell.args(["-c", script]).current_dir(scratch.root()).env("MODULES", MODULES);
    shell.envs([
        ("KERNEL", &kernel.0),
        ("BUSYBOX", &busybox),
        ("DEPMOD", &depmod),
        ("MODPROBE", &modprobe),
    ]);
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
