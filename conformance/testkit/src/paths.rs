//! Where things are.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The prefix of a package that `scripts/deps.py` installs.
pub fn dependency(name: &str) -> PathBuf {
    let is_quick = env::var_os("URCHIN_TEST_NO_DOWNLOADS").is_some();
    assert!(!is_quick, "this test needs {name}: leave it out of `scripts/test --quick`");
    let prefix = root().join(".deps").join(name).canonicalize();
    prefix.unwrap_or_else(|_| panic!(".deps/{name} is missing: run `scripts/deps.py {name}`"))
}

/// The library that the wheel's `nvidia` extra installs.
pub fn nvrtc() -> PathBuf {
    dependency("nvrtc-12").join("nvidia/cuda_nvrtc/lib/libnvrtc.so.12")
}

/// The folder of the profile that the running test was built with, such as `target/debug`.
pub(crate) fn profile_folder() -> PathBuf {
    let test = env::current_exe().unwrap();
    test.ancestors().find(|folder| folder.join(".fingerprint").is_dir()).unwrap().to_owned()
}

/// A folder in the build tree that lasts from one test run to the next.
pub(crate) fn cache(name: &str) -> PathBuf {
    let folder = profile_folder().join("testkit").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// An empty folder in the build tree. Each test names its own; it stays for inspection.
pub fn scratch(name: &str) -> PathBuf {
    let name = format!("scratch/{name}");
    fs::remove_dir_all(cache(&name)).unwrap();
    cache(&name)
}

/// Keeps other threads and processes out of a folder until the result is dropped.
pub(crate) fn lock(folder: &Path) -> File {
    let file = File::create(folder.join(".lock")).unwrap();
    file.lock().unwrap();
    file
}
