//! Urchin's environment variables. The library and the command both read them through this module.
//!
//! Letter case and surrounding spaces do not matter, and an empty variable is the same as none.

pub mod log;
mod values;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Once;

use self::log::LogSettings;
pub use self::values::{SpirvPlatform, backend, size};

pub static BACKEND: Setting<Option<&str>> =
    Setting::new("URCHIN_BACKEND", None, |text| backend(text).map(Some));
pub static CACHE_MEMORY: Setting<bool> = Setting::new("URCHIN_CACHE_MEMORY", true, values::switch);
pub static CACHE_SIZE: Setting<u64> =
    Setting::new("URCHIN_CACHE_SIZE", 1 << 30, values::size_or_off);
/// 64 shows how a program would behave on AMD's waves.
pub static HOST_SUB_GROUP_SIZE: Setting<u32> =
    Setting::new("URCHIN_HOST_SUB_GROUP_SIZE", 32, values::sub_group_size);
pub static SPIRV_PLATFORM: Setting<SpirvPlatform> =
    Setting::new("URCHIN_SPIRV_PLATFORM", SpirvPlatform::Auto, values::spirv_platform);
/// Makes a transfer wait for Urchin's own kernels, so that every run takes the same routes.
pub static WAIT_FOR_KERNELS: Setting<bool> =
    Setting::new("URCHIN_WAIT_FOR_KERNELS", false, values::switch);

/// See [`examined_files`].
pub const EXAMINED_FILES: &str = "URCHIN_EXAMINED_FILES";
/// The variables that hold a path, and those of Urchin's own build and tests.
const OTHER_NAMES: [&str; 7] = [
    "URCHIN_CACHE_DIR",
    "URCHIN_CXX",
    "URCHIN_NVRTC",
    EXAMINED_FILES,
    "URCHIN_BUILD_",
    "URCHIN_SIM_",
    "URCHIN_TEST_",
];

pub struct Setting<T> {
    pub name: &'static str,
    default: T,
    parse: fn(&str) -> Result<T, String>,
    complaint: Once,
}

impl<T: Copy> Setting<T> {
    const fn new(name: &'static str, default: T, parse: fn(&str) -> Result<T, String>) -> Self {
        Self { name, default, parse, complaint: Once::new() }
    }

    /// The value, or a message that names the variable and what it may hold.
    pub fn try_read(&self) -> Result<T, String> {
        let parsed = text(self.name).map_or(Ok(self.default), |text| (self.parse)(&text));
        parsed.map_err(|cause| format!("{}: {cause}", self.name))
    }

    /// The value. One that cannot be read gives the default, and a line on stderr the first time.
    pub fn read(&self) -> T {
        self.try_read().unwrap_or_else(|mistake| {
            self.complaint.call_once(|| ignore(&mistake));
            self.default
        })
    }

    fn check(&self) -> (&'static str, Option<String>) {
        (self.name, self.try_read().err())
    }
}

fn text(name: &str) -> Option<String> {
    let text = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}

fn checks() -> [(&'static str, Option<String>); 7] {
    [
        BACKEND.check(),
        CACHE_MEMORY.check(),
        CACHE_SIZE.check(),
        HOST_SUB_GROUP_SIZE.check(),
        SPIRV_PLATFORM.check(),
        WAIT_FOR_KERNELS.check(),
        (log::VARIABLES[0], LogSettings::from_environment().err()),
    ]
}

/// A message for each setting whose value cannot be read.
pub fn mistakes() -> Vec<String> {
    checks().into_iter().filter_map(|(_, mistake)| mistake).collect()
}

/// The variables that look like Urchin's but mean nothing to it, as misspelt ones do.
pub fn unknown_variables() -> Vec<String> {
    let known = [&checks().map(|(name, _)| name)[..], &OTHER_NAMES].concat();
    let is_known = |name: &str| {
        known.iter().any(|known| name == *known || known.ends_with('_') && name.starts_with(known))
    };
    let names = env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    names.filter(|name| name.to_uppercase().starts_with("URCHIN_") && !is_known(name)).collect()
}

/// How `urchin doctor PROGRAM` learns what a program would see without running it: the library
/// takes these files for the process's own. They are the executable, which may be empty, and then
/// its libraries, one to a line.
pub fn examined_files() -> Option<(PathBuf, Vec<PathBuf>)> {
    let files = env::var(EXAMINED_FILES).ok()?;
    let mut files = files.lines().map(PathBuf::from);
    Some((files.next()?, files.collect()))
}

/// The end of the line that reports a setting which cannot be read.
pub const IGNORED: &str = "; the setting is ignored";

pub fn ignore(mistake: &str) {
    tell_user(&format!("{mistake}{IGNORED}"));
}

/// Writes to stderr with the log off. It is only for what a SYCL runtime would hide from its user:
/// `docs/reference/settings.md` lists the cases.
pub fn tell_user(message: &str) {
    // A closed stderr is no reason to fail.
    let _ = writeln!(io::stderr(), "urchin: {message}");
}
