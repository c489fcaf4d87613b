//! The user's folder of compiled kernels, which any number of processes share.
//!
//! An entry is named for its key, holds a checksum and then the binary, and appears by a rename.
//! So a reader takes no lock. Writers lock a tally of the entries' bytes, and the one that would
//! pass the cap first removes the entries that were used longest ago.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fmt};

use blake3::{Hash, OUT_LEN};
use urchin_hal::settings::CACHE_SIZE;

use crate::compiler::path_setting;

const FOLDER_VARIABLE: &str = "URCHIN_CACHE_DIR";
/// Only files with this ending are ever removed, so the folder may hold others.
const SUFFIX: &str = ".urchin-kernel";
const TALLY: &str = "urchin-tally";

pub struct Cache {
    folder: PathBuf,
    /// In bytes. With 0, nothing is read or written.
    cap: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub kernels: usize,
    pub bytes: u64,
}

/// The tally's file, locked.
struct Tally(File);

impl Cache {
    /// The one that the environment names. An error is a message about the setting at fault.
    pub fn of_user() -> Result<Self, String> {
        let chosen_base = path_setting("XDG_CACHE_HOME").filter(|base| base.is_absolute());
        let base = chosen_base.or_else(|| Some(env::home_dir()?.join(".cache")));
        let folder = path_setting(FOLDER_VARIABLE)
            .or_else(|| Some(base?.join("urchin/kernels")))
            .ok_or_else(|| format!("there is no home folder: set {FOLDER_VARIABLE}"))?;
        Ok(Self { folder, cap: CACHE_SIZE.read() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn cap(&self) -> u64 {
        self.cap
    }

    pub(crate) fn key(parts: &[&str]) -> Hash {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&part.len().to_le_bytes()).update(part.as_bytes());
        }
        hasher.finalize()
    }

    /// `None` also for an entry that is damaged, or that someone else could have written.
    pub(crate) fn get(&self, key: &Hash) -> Option<Vec<u8>> {
        self.check_private().ok()?;
        let mut file = File::open(self.path(key)).ok()?;
        file.metadata().ok().filter(|entry| entry.len() <= self.cap && is_private(entry))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (sum, binary) = bytes.split_first_chunk::<OUT_LEN>()?;
        (checksum(key, binary) == *sum).then(|| {
            // Marks it as used. In a read-only cache nothing is removed anyway.
            let _ = file.set_modified(SystemTime::now());
            binary.to_vec()
        })
    }

    pub(crate) fn put(&self, key: &Hash, binary: &[u8]) -> io::Result<()> {
        let size = (OUT_LEN + binary.len()) as u64;
        if size > self.cap {
            return Err(refusal(format_args!("it is larger than {}", CACHE_SIZE.name)));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        self.check_private()?;
        let tally = Tally::lock(&self.folder)?;
        let used = match tally.read().filter(|&used| used <= self.cap - size) {
            Some(used) => used,
            // Frees a quarter, so that the folder is seldom listed.
            None => self.shrink_to((self.cap - size).min(self.cap / 4 * 3))?,
        };
        tally.write(used + size)?;
        // What a killed process leaves of this file has the suffix too, and goes like an entry.
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(checksum(key, binary).as_bytes())?;
        file.write_all(binary)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    pub fn usage(&self) -> io::Result<Usage> {
        let entries = self.entries()?;
        Ok(Usage { kernels: entries.len(), bytes: entries.iter().map(|(_, it)| it.len()).sum() })
    }

    /// Gives what it removed.
    pub fn clear(&self) -> io::Result<Usage> {
        let usage = self.usage()?;
        if usage.kernels > 0 {
            let tally = Tally::lock(&self.folder)?;
            self.entries()?.iter().try_for_each(|(path, _)| fs::remove_file(path))?;
            tally.write(0)?;
        }
        Ok(usage)
    }

    /// Entries are code that this process will run, so nobody else may be able to put one there.
    pub fn check_private(&self) -> io::Result<()> {
        match fs::metadata(&self.folder) {
            Ok(folder) if !is_private(&folder) => Err(refusal(format_args!(
                "{} is another user's, or others may write to it",
                self.folder.display()
            ))),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn path(&self, key: &Hash) -> PathBuf {
        self.folder.join(format!("{key}{SUFFIX}"))
    }

    fn entries(&self) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?.flatten(),
        };
        let own = listing.filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX));
        Ok(own.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect())
    }

    /// Removes the entries that were used longest ago. Gives the bytes that are left.
    fn shrink_to(&self, goal: u64) -> io::Result<u64> {
        let mut entries = self.entries()?;
        entries.sort_by_key(|(_, entry)| (entry.mtime(), entry.mtime_nsec()));
        let mut used = entries.iter().map(|(_, entry)| entry.len()).sum();
        for (path, entry) in entries {
            if used > goal && fs::remove_file(path).is_ok() {
                used -= entry.len();
            }
        }
        Ok(used)
    }
}

impl Tally {
    fn lock(folder: &Path) -> io::Result<Self> {
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(folder.join(TALLY))?;
        // Some network file systems have no locks. There the tally may fall short for a while.
        let _ = file.lock();
        Ok(Self(file))
    }

    fn read(&self) -> Option<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact_at(&mut bytes, 0).ok().map(|()| u64::from_le_bytes(bytes))
    }

    fn write(&self, used: u64) -> io::Result<()> {
        self.0.write_all_at(&used.to_le_bytes(), 0)
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        // Closing the file would leave it locked while a child of `fork` has it open.
        let _ = self.0.unlock();
    }
}

/// Covers the key, so that an entry under another's name counts as damaged.
fn checksum(key: &Hash, binary: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), binary)
}

fn is_private(file: &Metadata) -> bool {
    // SAFETY: it has no preconditions.
    file.uid() == unsafe { libc::geteuid() } && file.mode() & 0o022 == 0
}

fn refusal(reason: fmt::Arguments<'_>) -> io::Error {
    io::Error::other(reason.to_string())
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;
    use std::thread;
    use std::time::Duration;

    use urchin_testkit::scratch;

    use super::*;

    fn cache(name: &str, cap: u64) -> Cache {
        Cache { folder: scratch(name).join("kernels"), cap }
    }

    fn key(number: usize) -> Hash {
        Cache::key(&[&number.to_string()])
    }

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss_and_is_replaced() {
        let cache = cache("cache-damage", 1 << 20);
        cache.put(&key(1), b"binary").unwrap();
        let whole = fs::read(cache.path(&key(1))).unwrap();
        fs::copy(cache.path(&key(1)), cache.path(&key(2))).unwrap();
        assert_eq!(cache.get(&key(2)), None);
        for index in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[index] ^= 1;
            for damaged in [&whole[..index], &flipped] {
                fs::write(cache.path(&key(1)), damaged).unwrap();
                assert_eq!(cache.get(&key(1)), None);
            }
        }
        cache.put(&key(1), b"binary").unwrap();
        assert_eq!(cache.get(&key(1)).unwrap(), b"binary");
    }

    #[test]
    fn writers_at_once_keep_within_the_cap_and_leave_other_files() {
        let cache = cache("cache-cap", 20_000);
        cache.put(&key(0), b"first").unwrap();
        fs::write(cache.folder.join("notes"), "mine").unwrap();
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for number in 1..100 {
                        let binary = [number as u8; 1000];
                        cache.put(&key(number), &binary).unwrap();
                        assert!(cache.get(&key(number)).is_none_or(|found| found == binary));
                    }
                });
            }
        });
        let usage = cache.usage().unwrap();
        assert!((1..=20_000).contains(&usage.bytes), "{usage:?}");
        assert!(cache.put(&key(0), &[0; 20_000]).is_err());
        assert_eq!(cache.clear().unwrap(), usage);
        assert_eq!(cache.usage().unwrap(), Usage::default());
        assert!(cache.folder.join("notes").exists());
    }

    #[test]
    fn the_entry_used_longest_ago_goes_first() {
        let cache = cache("cache-order", 4 * 1032);
        for number in 0..4 {
            cache.put(&key(number), &[0; 1000]).unwrap();
            let written = SystemTime::UNIX_EPOCH + Duration::from_secs(number as u64);
            File::open(cache.path(&key(number))).unwrap().set_modified(written).unwrap();
        }
        cache.get(&key(0)).unwrap();
        cache.put(&key(4), &[0; 1000]).unwrap();
        let kept = [0, 1, 2, 3, 4].map(|number| cache.get(&key(number)).is_some());
        assert_eq!(kept, [true, false, true, true, true]);
    }

    #[test]
    fn a_folder_that_others_may_write_to_is_not_used() {
        let cache = cache("cache-shared", 1 << 20);
        cache.put(&key(1), b"binary").unwrap();
        assert_eq!(fs::metadata(&cache.folder).unwrap().mode() & 0o777, 0o700);
        fs::set_permissions(&cache.folder, Permissions::from_mode(0o777)).unwrap();
        assert_eq!(cache.get(&key(1)), None);
        assert!(cache.put(&key(2), b"binary").unwrap_err().to_string().contains("others"));
    }
}
