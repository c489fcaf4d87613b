//! Finding the runtime. ROCm's packages leave it off the loader's path.

use std::env;
use std::ffi::CString;
use std::path::PathBuf;

use urchin_hal::Result;
use urchin_hal::driver::{self, Library};

const NAMES: [&str; 4] =
    ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"];

/// Takes the one that the process has loaded, since two would not know each other's memory. Else
/// it looks on the loader's path, in `$ROCM_PATH/lib` and in `/opt/rocm/lib`.
pub fn open() -> Result<&'static Library> {
    if let Some(loaded) = NAMES.into_iter().find(|name| is_loaded(name)) {
        return driver::open(&[loaded]);
    }
    let chosen = env::var_os("ROCM_PATH").map(PathBuf::from).filter(|root| root.is_absolute());
    let folders = chosen.into_iter().chain(["/opt/rocm".into()]).map(|root| root.join("lib"));
    let files: Vec<_> = folders.flat_map(|folder| NAMES.map(|name| folder.join(name))).collect();
    let installed = files.iter().filter_map(|file| file.to_str());
    driver::open(&NAMES.into_iter().chain(installed).collect::<Vec<_>>())
}

fn is_loaded(name: &str) -> bool {
    let name = CString::new(name).unwrap_or_default();
    // SAFETY: the name is a C string, and with this flag no code is loaded or run. The reference
    // that it gives is kept, as that of the library that is then opened is.
    !unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_null()
}
