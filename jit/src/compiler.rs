//! What the three compilers have in common.

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use urchin_hal::Result;
use urchin_spirv::Target;

use crate::Cache;

/// A C++ compiler, set up for one kind of device. Threads call it at once.
pub trait Compiler: Send + Sync {
    fn target(&self) -> Target;

    /// The compiler's file and the architecture, for people to read.
    fn name(&self) -> String;

    /// Differs whenever the same source would give another binary. It is known without loading
    /// the compiler, so a process whose kernels are all cached never does.
    fn identity(&self) -> &str;

    fn compile(&self, source: &str) -> Result<Vec<u8>>;
}

/// The source's binary, from the user's cache if it is there.
pub(crate) fn binary_of(compiler: &dyn Compiler, kernel: &str, source: &str) -> Result<Vec<u8>> {
    let start = Instant::now();
    let options = compiler.target().compiler_options().join(" ");
    // Urchin's version stands for the options that each compiler adds by itself.
    let key = Cache::key(&[env!("CARGO_PKG_VERSION"), compiler.identity(), &options, source]);
    let cache = Cache::of_user().inspect_err(|reason| log::info!("{reason}")).ok();
    if let Some(binary) = cache.as_ref().and_then(|cache| cache.get(&key)) {
        log::debug!("found in the cache in {:.1?}: kernel {kernel}", start.elapsed());
        return Ok(binary);
    }
    let binary = compiler.compile(source)?;
    log::info!("compiled in {:.1?}: kernel {kernel}", start.elapsed());
    if let Some(Err(error)) = cache.map(|cache| cache.put(&key, &binary)) {
        log::info!("the kernel was not cached: {error}");
    }
    Ok(binary)
}

/// Changes when the file is replaced, as by an upgrade that keeps the version in its name.
pub fn file_identity(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let facts = fs::metadata(&path).map(|file| (file.len(), file.mtime(), file.mtime_nsec()));
    format!("{path:?} {:?}", facts.ok())
}

/// The loaded library that an address lies in.
pub fn file_at(address: usize) -> Option<PathBuf> {
    // SAFETY: all zeros is a valid `Dl_info`, and on success its name is the linker's C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(address as *const c_void, &mut info) != 0;
        found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

/// A path from the environment. An empty variable is as good as none.
pub(crate) fn path_setting(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|text| !text.as_bytes().trim_ascii().is_empty()).map(PathBuf::from)
}

/// The absolute folders of a variable such as `PATH`. Others would depend on the current folder.
pub(crate) fn folders_in(name: &str) -> Vec<PathBuf> {
    let listed = env::var_os(name).unwrap_or_default();
    env::split_paths(&listed).filter(|folder| folder.is_absolute()).collect()
}
