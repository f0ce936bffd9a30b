//! Fetches the vendors' real libraries and tools, which the tests and benchmarks compare against.
//!
//! A step that fails is only a warning here: the tests that need it then say so by name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

const SYSTEM_PACKAGES: &[&str] = &[
    "acl",
    "binutils",
    "buildah",
    "busybox-static",
    "bzip2",
    "chromium",
    "clang",
    "clinfo",
    "clpeak",
    "clustershell",
    "cmark-gfm",
    "curl",
    "debian-archive-keyring",
    "e2fsprogs",
    "ethtool",
    "hyperfine",
    "iperf3",
    "ipmitool",
    "iproute2",
    "jq",
    "kmod",
    "libamdhip64-5",
    "libamdhip64-dev",
    "libclang-rt-dev-wasm32",
    "libdrm-dev",
    "libfabric-bin",
    "libfabric-dev",
    "libhsa-runtime-dev",
    "libhsa-runtime64-1",
    "libhwloc15",
    "lld",
    "llvm-22",
    "man-db",
    "mdadm",
    "miller",
    "munge",
    "nftables",
    "nvme-cli",
    "openssh-client",
    "pciutils",
    "pocl-opencl-icd",
    "python3",
    "python3-jsonschema",
    "python3-pip",
    "python3-venv",
    "rocminfo",
    "runc",
    "seabios",
    "shellcheck",
    "slurm-client",
    "slurmctld",
    "slurmd",
    "strace",
    "time",
    "umoci",
    "wasi-libc",
    "xfsprogs",
    "yq",
    "zstd",
];

/// AMD SMI 27 and its tool, with the newer C and C++ libraries that they need.
const SID_PACKAGES: &[&str] = &[
    "libamd-smi27",
    "libamd-smi-dev",
    // For the header of the newer HIP properties.
    "libamdhip64-dev",
    "amd-smi",
    // It knows more of CMIS than Debian 12's.
    "ethtool",
    "libe-smi64-1",
    "libc6",
    "libgcc-s1",
    "libstdc++6",
    "libdrm2",
    "libdrm-amdgpu1",
    "libmnl0",
    "libnl-3-200",
    "libnl-genl-3-200",
];

/// AMD SMI 24, which has no NIC calls.
const TRIXIE_PACKAGES: &[&str] = &["libamd-smi0", "libamd-smi-dev"];

/// ROCm 7. It runs on the C library of [`SID_PACKAGES`], and on the system's LLVM 22.
const EXPERIMENTAL_PACKAGES: &[&str] = &["libhsa-runtime64-1", "libamdhip64-7", "libamd-comgr3"];

/// A simulated InfiniBand fabric with its real manager and tools, and a daemon that speaks LLDP.
#[rustfmt::skip]
const SWITCH_PACKAGES: &[&str] = &[
    "ibsim-utils", "libumad2sim0", "opensm", "libopensm9", "libosmcomp5", "libosmvendor5", "infiniband-diags", "libibmad5",
    "libibnetdisc5", "lldpd",
];

/// QEMU 10, which has a NIC with SR-IOV.
const QEMU_PACKAGES: &[&str] = &["qemu-system-x86", "qemu-system-common", "qemu-system-data"];
#[rustfmt::skip]
const QEMU_LIBRARIES: &[&str] = &[
    "libaio1", "libbpf1", "libcapstone4", "libfdt1", "libfuse3-3", "libglib2.0-0", "libibverbs1", "libjpeg62-turbo",
    "libnuma1", "libpixman-1-0", "libpmem1", "libpng16-16", "librdmacm1", "libsasl2-2", "libslirp0", "liburing2",
    "libvdeplug2",
];

/// It stands for the packages of a suite's newest kernel, whose names have its version.
const KERNEL: &str = "linux-image-amd64";

/// NVIDIA's header and its Python bindings. Its library is licensed only for its hardware, and is never fetched.
const NVML_WHEELS: &[&str] = &["nvidia-nvml-dev==13.4.92", "nvidia-ml-py==13.615.71"];

pub fn install(sh: &Shell) {
    let steps = [
        install_packages(sh, SYSTEM_PACKAGES),
        unpack_suite(sh, "sid", SID_PACKAGES),
        unpack_suite(sh, "trixie", TRIXIE_PACKAGES),
        unpack_suite(sh, "experimental", EXPERIMENTAL_PACKAGES),
        // Installing these packages would start servers.
        unpack_suite(sh, "bookworm", &["prometheus", "prometheus-node-exporter"]),
        unpack(sh, "registry", "bookworm", &["docker-registry"]),
        unpack(sh, "switches", "bookworm", SWITCH_PACKAGES),
        install_packages(sh, &["libevent-2.1-7", "libibumad-dev", "libsnmp40", "libwrap0"]),
        conda(sh, &rig::lab_dir(), "oras", &["oras=1.2.3"]).map(drop),
        install_packages(sh, QEMU_LIBRARIES),
        unpack(sh, "qemu", "bookworm-backports", QEMU_PACKAGES),
        unpack(sh, "kernel-old", "bookworm", &[KERNEL]),
        unpack(sh, "kernel-new", "sid", &[KERNEL]),
        // Only for the format strings of NVIDIA's open driver. It has none of NVIDIA's libraries.
        unpack(sh, "nvidia-open", "sid", &["nvidia-open-kernel-dkms"]),
        conda(sh, &rig::lab_dir(), "rocm63", &["rocr-runtime=6.3.3", "hip-runtime-amd=6.3.3"])
            .map(drop),
        // Only CUDA's headers. What the package depends on has NVIDIA's libraries.
        conda(
            sh,
            &rig::lab_dir(),
            "cuda-headers",
            &["--no-deps", "cuda-cudart-dev_linux-64=13.2.75"],
        )
        .map(drop),
        conda(sh, &rig::lab_dir(), "fabric26", &["libfabric1=2.6.0"]).map(drop),
        conda(
            sh,
            &rig::lab_dir(),
            "kubernetes",
            &["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"],
        )
        .map(drop),
        python_tools(sh, "lab/duckdb", &["duckdb-cli==2.0.1"]).map(drop),
        // Unified Runtime, before and after `urPlatformGet` changed.
        wheels(
            sh,
            "ur2025",
            &[
                "intel-cmplr-lib-ur==2025.2.1",
                "intel-cmplr-lib-rt==2025.3.2",
                "umf==0.11.0",
                "tcmlib==1.6.0",
            ],
        ),
        wheels(sh, "ur2026", &["intel-cmplr-lib-ur==2026.2.1", "intel-cmplr-lib-rt==2026.2.1"]),
        once(sh, &rig::lab_dir().join("nvml"), &NVML_WHEELS.join(" "), |folder| {
            Ok(cmd!(sh, "pip install --quiet --no-deps --target {folder} {NVML_WHEELS...}")
                .run()?)
        }),
    ];
    for error in steps.into_iter().filter_map(Result::err) {
        eprintln!("warning: {error:#}");
    }
}

/// Installs those of these Debian packages that are missing.
pub fn install_packages(sh: &Shell, packages: &[&str]) -> Result<()> {
    let is_installed = |package: &&str| {
        let query =
            cmd!(sh, "dpkg-query --show --showformat").args(["${db:Status-Status}", package]);
        query.ignore_stderr().read().is_ok_and(|status| status == "installed")
    };
    let missing =
        &Vec::from_iter(packages.iter().copied().filter(|package| !is_installed(package)));
    if missing.is_empty() {
        return Ok(());
    }
    let install = cmd!(sh, "apt-get install -qq --no-install-recommends {missing...}");
    (cmd!(sh, "apt-get update -qq").run())
        .and_then(|()| install.env("DEBIAN_FRONTEND", "noninteractive").ignore_stdout().run())
        .with_context(|| format!("cannot install {}", missing.join(" ")))
}

fn unpack_suite(sh: &Shell, suite: &str, packages: &[&str]) -> Result<()> {
    unpack(sh, suite, suite, packages)
}

/// Unpacks packages of another Debian suite into a folder of the lab. The system's own sources stay as they are.
fn unpack(sh: &Shell, name: &str, suite: &str, packages: &[&str]) -> Result<()> {
    // Tells the tests that the suite no longer has a package, which is nobody's fault.
    let withdrawn = rig::lab_dir().join(format!("{name}.withdrawn"));
    once(sh, &rig::lab_dir().join(name), &packages.join(" "), |destination| {
        let apt = sh.create_temp_dir()?;
        let options = &private_apt(sh, apt.path(), suite)?;
        cmd!(sh, "apt-get {options...} update --error-on=any").quiet().run()?;

        let offered = cmd!(sh, "apt-cache {options...} pkgnames").read()?;
        let gone = Vec::from_iter(
            packages.iter().copied().filter(|name| !offered.lines().any(|line| line == *name)),
        );
        sh.remove_path(&withdrawn)?;
        if !gone.is_empty() {
            sh.write_file(&withdrawn, gone.join(", "))?;
        }
        ensure!(gone.is_empty(), "it no longer has {}", gone.join(", "));

        let mut packages = packages.to_vec();
        let all_that_it_needs;
        if packages == [KERNEL] {
            all_that_it_needs =
                cmd!(sh, "apt-cache {options...} depends --recurse --important {KERNEL}").read()?;
            let parts = ["linux-image-", "linux-binary-", "linux-modules-"];
            packages = Vec::from_iter(all_that_it_needs.lines().filter(|it| {
                parts.iter().any(|part| it.starts_with(part)) && it.ends_with("-amd64")
            }));
        }
        let _in_apt = sh.push_dir(apt.path());
        cmd!(sh, "apt-get {options...} download {packages...}").quiet().run()?;
        for deb in
            sh.read_dir(".")?.iter().filter(|file| file.extension().is_some_and(|end| end == "deb"))
        {
            cmd!(sh, "dpkg --extract {deb} {destination}").quiet().run()?;
        }
        Ok(())
    })
    .with_context(|| format!("cannot fetch packages from Debian {suite}"))
}

/// Sets up apt's state in `folder`, on the mirror that the system uses, and gives the options that select it.
fn private_apt(sh: &Shell, folder: &Path, suite: &str) -> Result<Vec<String>> {
    let mirror = || {
        let mirrors =
            cmd!(sh, "apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'").read().ok()?;
        mirrors.lines().next().map(str::to_owned)
    };
    // A new machine has no package lists to learn it from.
    let mirror =
        mirror().or_else(|| cmd!(sh, "apt-get update -qq").run().ok().and_then(|()| mirror()));
    let mirror = mirror.context("this system has no Debian mirror")?;
    let keyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
    sh.write_file(
        folder.join("sources.list"),
        format!("deb [signed-by={keyring}] {mirror} {suite} main contrib\n"),
    )?;
    sh.write_file(folder.join("status"), "")?;
    for empty in ["lists/partial", "cache/archives/partial", "none"] {
        sh.create_dir(folder.join(empty))?;
    }
    let places = [
        ("Etc::SourceList", "sources.list"),
        ("Etc::SourceParts", "none"),
        ("State::Lists", "lists"),
        ("State::status", "status"),
        ("Cache", "cache"),
    ];
    let places =
        places.map(|(option, name)| format!("-oDir::{option}={}", folder.join(name).display()));
    let others =
        ["-qq", "-oAcquire::Languages=none", "-oAPT::Sandbox::User=root"].map(String::from);
    Ok([&places[..], &others].concat())
}

/// Installs conda-forge packages in a folder of their own, and gives that folder.
pub fn conda(sh: &Shell, parent: &Path, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = parent.join(name);
    once(sh, &prefix, &packages.join(" "), |prefix| {
        Ok(cmd!(
            sh,
            "micromamba create --yes --quiet --prefix {prefix} --channel conda-forge {packages...}"
        )
        .run()?)
    })?;
    Ok(prefix)
}

fn wheels(sh: &Shell, name: &str, packages: &[&str]) -> Result<()> {
    once(sh, &rig::lab_dir().join(name), &packages.join(" "), |prefix| {
        let install = cmd!(
            sh,
            "pip install --quiet --no-deps --ignore-installed --prefix {prefix} {packages...}"
        );
        // Debian's pip would put it under `local`.
        Ok(install.env("DEB_PYTHON_INSTALL_LAYOUT", "deb").run()?)
    })
}

/// Installs programs from PyPI in an environment of their own, and gives their folder.
pub fn python_tools(sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = rig::tools_dir().join(name);
    once(sh, &prefix, &packages.join(" "), |prefix| {
        install_packages(sh, SYSTEM_PACKAGES)?;
        cmd!(sh, "/usr/bin/python3 -m venv {prefix}").run()?;
        Ok(cmd!(sh, "{prefix}/bin/pip install --quiet {packages...}").run()?)
    })?;
    Ok(prefix.join("bin"))
}

/// Fills a folder, unless an earlier run finished filling it with the same `contents`.
pub fn once(
    sh: &Shell,
    folder: &Path,
    contents: &str,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let receipt = folder.join(".contents");
    if sh.read_file(&receipt).is_ok_and(|recorded| recorded == contents) {
        return Ok(());
    }
    eprintln!("fetching {contents}");
    sh.remove_path(folder)?;
    sh.create_dir(folder.parent().context("a tool's folder has a parent")?)?;
    fill(folder).inspect_err(|_| drop(sh.remove_path(folder)))?;
    Ok(sh.write_file(receipt, contents)?)
}
