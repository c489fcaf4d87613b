//! Copies of Urchin under the loader's names, in someone else's installation.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::backend::Backend;

/// The start of the name of a copy that is still being written. No loader opens such a name.
const PARTIAL: &str = ".urchin-partial-";

/// The library's bytes, with the soname changed to another of the same length. With the original
/// soname, a program that links `liburchin.so.1` could be given an adapter that is already loaded,
/// which serves only one backend.
pub fn as_adapter(library: &Path) -> io::Result<Vec<u8>> {
    let (soname, other) = (b"liburchin.so.1\0", b"liburchin.copy\0");
    let mut bytes = fs::read(library)?;
    if let Some(at) = bytes.windows(soname.len()).position(|window| window == soname) {
        bytes[at..][..other.len()].copy_from_slice(other);
    }
    Ok(bytes)
}

/// What lies under a backend's file name.
pub enum Occupant {
    Nothing,
    /// A copy of Urchin, with its bytes.
    Urchin(Vec<u8>),
    /// Any other file, and any link: Urchin makes none.
    Other,
}

pub fn occupant(path: &Path) -> io::Result<Occupant> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Occupant::Nothing),
        Err(error) => Err(error),
        Ok(file) if !file.is_file() => Ok(Occupant::Other),
        Ok(_) => {
            let bytes = fs::read(path)?;
            // An export and a symbol version that no other adapter has.
            let holds = |mark: &[u8]| bytes.windows(mark.len()).any(|window| window == mark);
            let is_urchin = bytes.starts_with(b"\x7fELF")
                && holds(b"urchinBackendStatus\0")
                && holds(b"URCHIN_1\0");
            Ok(if is_urchin { Occupant::Urchin(bytes) } else { Occupant::Other })
        }
    }
}

/// A runtime's `lib`, which no other `urchin` changes while this lives.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Also clears away what an interrupted run left.
    pub fn open(path: &Path) -> io::Result<Self> {
        let lock = File::open(path)?;
        // Some network file systems have no locks. Each change is still atomic there.
        let _ = lock.lock();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with(PARTIAL) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    pub fn file(&self, backend: Backend) -> PathBuf {
        self.path.join(backend.adapter_file())
    }

    /// Whether the runtime brings this backend itself, under whatever name.
    pub fn has_its_own(&self, backend: Backend) -> io::Result<bool> {
        Ok(matches!(occupant(&self.file(backend))?, Occupant::Other)
            // Every release has an OpenCL adapter. From 2026.2 on, it is not a separate file.
            || backend == Backend::Opencl
            || backend == Backend::LevelZero && self.path.join("libur_adapter_level_zero_v2.so.0").exists())
    }

    /// Makes the file appear whole or not at all. It is a copy, since links to one file are one
    /// library to the loader, and a library serves one backend.
    pub fn put(&self, backend: Backend, library: &[u8], replace: bool) -> io::Result<()> {
        let mut copy = tempfile::Builder::new().prefix(PARTIAL).tempfile_in(&self.path)?;
        copy.write_all(library)?;
        copy.as_file().set_permissions(Permissions::from_mode(0o755))?;
        copy.as_file().sync_all()?;
        let path = self.file(backend);
        if replace { copy.persist(path) } else { copy.persist_noclobber(path) }?;
        Ok(())
    }
}
