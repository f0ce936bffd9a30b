//! Finds and opens a vendor's library.
#![expect(unsafe_code)]

use std::{
    env,
    error::Error,
    ffi::{OsStr, c_void},
    fs,
    mem::ManuallyDrop,
    os::unix::ffi::OsStrExt,
    path::{self, Path, PathBuf},
    sync::LazyLock,
};

use nix::libc;

use super::{Message, Settings, Sink, c_abi, call::Statuses};
use crate::{
    input,
    model::{Cause, Fault},
    ownership::Guard,
};

pub struct LibrarySpec {
    pub source: &'static str,
    /// What people call it.
    pub title: &'static str,
    /// Newest first. The unversioned name comes last, since only development packages have it.
    pub sonames: &'static [&'static str],
    /// A function that every version exports.
    pub anchor: &'static str,
    /// Where its vendor installs it, out of the loader's sight.
    pub folders: fn() -> Vec<PathBuf>,
    /// Empty for a library that puts its statuses into words itself.
    pub statuses: &'static Statuses,
}

/// Never unloaded: vendor code leaves threads and signal handlers behind.
type Handle = ManuallyDrop<libloading::Library>;

pub struct Library {
    handle: Handle,
    pub statuses: &'static Statuses,
}

impl Library {
    /// The function of that name, if this version has it.
    ///
    /// # Safety
    ///
    /// `F` must be a function pointer with the signature that the library gives to `name`.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for the type, and the code stays mapped for good.
        unsafe { self.handle.get::<F>(name) }.ok().map(|symbol| *symbol)
    }

    pub fn has(&self, name: &str) -> bool {
        self.address_of(name).is_some()
    }

    fn address_of(&self, name: &str) -> Option<*const c_void> {
        // SAFETY: an untyped address is never called.
        unsafe { self.function(name) }
    }

    /// The file that the loader took `name` from.
    pub fn file_of(&self, name: &str) -> Option<String> {
        let address = self.address_of(name)?;
        // SAFETY: `Dl_info` is plain data, and on success `dli_fname` is null or the loader's C string.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address, &mut info) != 0).then(|| c_abi::text_at(info.dli_fname))?
        }
    }
}

impl LibrarySpec {
    pub fn open(&self, settings: &Settings, sink: &mut Sink) -> Result<Library, Fault> {
        sink.activity(format!("while loading {}", self.title));
        keep_freed_memory();
        let handle = match settings.libraries.get(self.source) {
            // Whoever names a file expects it to be used, so failing is never routine.
            Some(file) => {
                let file = path::absolute(file).unwrap_or(file.into());
                vet(&file, &settings.guard)?;
                load(&file).map_err(|error| self.unloadable(&error, sink))?
            }
            None => self.search(&settings.guard, sink)?,
        };
        let library = Library { handle, statuses: self.statuses };
        let file = library.file_of(self.anchor).ok_or_else(|| {
            let symptom =
                format!("the library is not {}, since it lacks {}", self.title, self.anchor);
            Cause::Unsupported.because(symptom).advising(self.how_to_name())
        })?;
        // In case the loader found it in a place that `vet` did not foresee.
        vet(file.as_ref(), &settings.guard)?;
        sink.send(Message::Library(file));
        Ok(library)
    }

    fn search(&self, guard: &Guard, sink: &mut Sink) -> Result<Handle, Fault> {
        let folders = (self.folders)();
        // Joined to the empty path, a soname is left for the loader to find.
        let places = [PathBuf::new()].into_iter().chain(folders.iter().cloned());
        let mut broken = None;
        for file in places.flat_map(|place| self.sonames.iter().map(move |name| place.join(name))) {
            vet(&file, guard)?;
            match load(&file) {
                Ok(handle) => return Ok(handle),
                Err(error)
                    if error.starts_with(&format!("{}: cannot open", file.display()))
                        && error.ends_with("No such file or directory") => {}
                Err(error) => broken = broken.or(Some(error)),
            }
        }
        Err(match broken {
            Some(error) => self.unloadable(&error, sink),
            None => Cause::NoLibrary
                .because(format!(
                    "{} was not found (tried {} on the loader's path{})",
                    self.title,
                    self.sonames.join(", "),
                    String::from_iter(
                        folders.iter().map(|folder| format!(", in {}", folder.display()))
                    ),
                ))
                .advising(format!("install it, or {}", self.how_to_name())),
        })
    }

    /// Another file of the library's, in the folder given or wherever the library is looked for.
    pub fn find(&self, name: &str, beside: Option<&Path>) -> Option<PathBuf> {
        let usual = ["/usr/lib64", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"];
        let folders = beside
            .into_iter()
            .map(PathBuf::from)
            .chain(usual.map(Into::into))
            .chain((self.folders)());
        let mut files =
            loaders_choice(name.as_ref()).into_iter().chain(folders.map(|it| it.join(name)));
        files.find_map(|file| file.canonicalize().ok())
    }

    fn unloadable(&self, error: &str, sink: &mut Sink) -> Fault {
        let fault = (Cause::NoLibrary.because(format!("cannot load {}: {error}", self.title)))
            .advising(format!("repair it, or {}", self.how_to_name()));
        sink.warn(fault.to_string());
        fault
    }

    fn how_to_name(&self) -> String {
        format!("name the right file with --lib {}=PATH", self.source)
    }
}

/// Loading runs a library's constructors, so root must know beforehand who could have written it.
fn vet(name: &Path, guard: &Guard) -> Result<(), Fault> {
    let file = match name.parent() {
        _ if !guard.is_root() => None,
        Some(folder) if folder.as_os_str().is_empty() => loaders_choice(name),
        _ => name.exists().then(|| name.into()),
    };
    file.map_or(Ok(()), |file| {
        let refusal = |why| Cause::Denied.because(format!("cannot load {}: {why}", file.display()));
        guard.check(&file).map_err(refusal)
    })
}

/// The file that the dynamic loader will take for a soname.
fn loaders_choice(soname: &Path) -> Option<PathBuf> {
    // Whatever its version, it holds each library's path as a C string.
    static CACHE: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let cache = fs::read("/etc/ld.so.cache").unwrap_or_default();
        let paths = cache.split(|&byte| byte == 0).filter(|text| text.starts_with(b"/"));
        paths.map(|text| OsStr::from_bytes(text).into()).collect()
    });
    let variable = input::path_in("LD_LIBRARY_PATH");
    let named = variable.iter().flat_map(env::split_paths).map(|folder| folder.join(soname));
    let is_its =
        |file: &&PathBuf| file.as_os_str().as_bytes().ends_with(soname.as_os_str().as_bytes());
    let cached = std::iter::once_with(|| CACHE.iter().filter(is_its).cloned()).flatten();
    named.chain(cached).find(|file| file.exists())
}

/// Vendor code allocates and frees large structs in turn. By default each would be mapped and
/// faulted in anew, which is a sixth of the time that AMD SMI takes.
fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    for (setting, value) in [(libc::M_TOP_PAD, 8 << 20), (libc::M_MMAP_THRESHOLD, 8 << 20)] {
        // SAFETY: these only tune the allocator.
        unsafe { libc::mallopt(setting, value) };
    }
}

/// The error is the dynamic loader's.
pub fn load(file: &Path) -> Result<Handle, String> {
    // SAFETY: this runs the library's constructors, which is what a worker process is for.
    match unsafe { libloading::Library::new(file) } {
        Ok(library) => Ok(ManuallyDrop::new(library)),
        Err(error) => Err(error.source().unwrap_or(&error).to_string()),
    }
}

/// `ROCM_PATH`, then `/opt/rocm`, then the versioned folders beside it, newest first.
pub fn rocm_folders() -> Vec<PathBuf> {
    let mut versioned: Vec<(Vec<u32>, PathBuf)> =
        (fs::read_dir("/opt").into_iter().flatten().flatten())
            .filter_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                let version = name.strip_prefix("rocm-")?.split('.').map_while(|n| n.parse().ok());
                Some((version.collect(), entry.path()))
            })
            .collect();
    versioned.sort();
    input::path_in("ROCM_PATH")
        .into_iter()
        .chain(["/opt/rocm".into()])
        .chain(versioned.into_iter().rev().map(|(_, root)| root))
        .map(|root| root.join("lib"))
        .collect()
}
