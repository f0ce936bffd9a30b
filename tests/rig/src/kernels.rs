//! Debian's kernels and NVIDIA's open driver, as `cargo xtask test` has unpacked them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Missing, lab, program};

/// Debian 12's kernel, or that of its unstable suite.
pub struct Kernel(pub PathBuf);

impl Kernel {
    pub fn old() -> Result<Self, Missing> {
        lab("kernel-old").map(Self)
    }

    pub fn newest() -> Result<Self, Missing> {
        lab("kernel-new").map(Self)
    }

    pub fn image(&self) -> PathBuf {
        file_in(&self.0, "vmlinuz*")
    }

    /// The texts in a module, or in `vmlinux` itself.
    pub fn strings(&self, module: &str) -> Result<Vec<String>, Missing> {
        if module != "vmlinux" {
            return strings(&file_in(&self.0, &format!("{module}.ko*")));
        }
        // The fields of the x86 boot protocol that say where the packed kernel is. Its size follows it.
        let image = fs::read(self.image()).unwrap();
        let field = |at: usize| u32::from_le_bytes(image[at..at + 4].try_into().unwrap()) as usize;
        let start = (usize::from(image[0x1f1]) + 1) * 512 + field(0x248);
        let packed = tempfile::NamedTempFile::new().unwrap();
        fs::write(&packed, &image[start..start + field(0x24c) - 4]).unwrap();
        strings(packed.path())
    }
}

/// The texts in the core of NVIDIA's open driver, which is only read.
pub fn nvidia_strings() -> Result<Vec<String>, Missing> {
    strings(&file_in(&lab("nvidia-open")?, "nv-kernel.o_binary"))
}

fn file_in(folder: &Path, pattern: &str) -> PathBuf {
    let found = Command::new("find").arg(folder).args(["-type", "f", "-name", pattern]).output();
    let found = String::from_utf8(found.unwrap().stdout).unwrap();
    found.lines().next().unwrap_or_else(|| panic!("no {pattern} in {}", folder.display())).into()
}

fn strings(file: &Path) -> Result<Vec<String>, Missing> {
    program("zstd").and(program("strings"))?;
    let script = r#"zstd -dcf "$0" | strings --all --include-all-whitespace -n 2 -s '\end' "#;
    let output = Command::new("sh").args(["-c", script]).arg(file).output().unwrap();
    let all = String::from_utf8(output.stdout).unwrap();
    // The rest is code that happens to look like text.
    let texts = all
        .split(r"\end")
        .filter(|it| it.len() >= 4 || it.bytes().all(|it| it.is_ascii_alphabetic()));
    Ok(texts.map(String::from).collect())
}
