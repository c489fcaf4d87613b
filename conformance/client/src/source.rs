//! Where the functions come from.

use std::collections::HashMap;
use std::env;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};
use std::sync::OnceLock;

use libloading::Library;
use parking_lot::Mutex;
use urchin_abi::releases::{RELEASES, Release};
use urchin_abi::*;

use crate::api::Lookup;
use crate::{Api, Error, Result};

#[derive(Clone, Debug, Default)]
pub enum Source {
    /// The exports of [`own_library`].
    #[default]
    Urchin,
    /// The exports of a released loader, or of a copy of Urchin.
    Exports(PathBuf),
    /// Any adapter's tables, asked for as the loader of `release` would.
    Adapter { path: PathBuf, release: &'static Release },
}

/// Shows a leak checker that these are kept on purpose.
static OPENED: Mutex<Vec<&Api>> = Mutex::new(Vec::new());
static OWN_LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// Sets the path that [`own_library`] returns, for a command that keeps its library somewhere else.
pub fn set_own_library(path: PathBuf) {
    OWN_LIBRARY.get_or_init(|| path);
}

/// The `liburchin.so` that belongs to the running command: beside it in a build tree, else in the
/// `lib` of its prefix.
pub fn own_library() -> Result<PathBuf> {
    if let Some(path) = OWN_LIBRARY.get() {
        return Ok(path.clone());
    }
    let command = env::current_exe().map_err(cannot_open)?;
    let places = ["liburchin.so", "../lib/liburchin.so"].map(|place| command.with_file_name(place));
    let found = places.iter().find_map(|place| place.canonicalize().ok());
    found.ok_or_else(|| cannot_open(format!("liburchin.so is not beside {}", command.display())))
}

impl Source {
    /// Loads and initializes the library. It stays loaded until the process ends.
    pub fn open(&self) -> Result<&'static Api> {
        let (lookup, release) = match self {
            Self::Urchin => exports(&own_library()?)?,
            Self::Exports(path) => exports(path)?,
            Self::Adapter { path, release } => (tables(path, release)?, *release),
        };
        // SAFETY: the library stays loaded, and UR's names and the release fix the signatures.
        let api = &*Box::leak(Box::new(unsafe { Api::bind(lookup, release) }));
        OPENED.lock().push(api);
        if api.has("urLoaderInit") {
            // SAFETY: the configuration is optional.
            let code = unsafe { (api.urLoaderInit)(0, ptr::null_mut()) };
            if code != UR_RESULT_SUCCESS {
                return Err(Error::new("urLoaderInit", code, ""));
            }
        }
        Ok(api)
    }
}

fn cannot_open(reason: impl ToString) -> Error {
    Error::new("opening the library", UR_RESULT_ERROR_UNINITIALIZED, reason.to_string())
}

/// Loads a library, and checks that it is a `what` by looking for the export `telltale`.
fn load(path: &Path, what: &str, telltale: &str) -> Result<ManuallyDrop<Library>> {
    // SAFETY: running the library's initializers is what the user asked for.
    let library = ManuallyDrop::new(unsafe { Library::new(path) }.map_err(cannot_open)?);
    match symbol(&library, telltale) {
        Some(_) => Ok(library),
        None => {
            Err(cannot_open(format!("{} is no UR {what}: it lacks {telltale}", path.display())))
        }
    }
}

fn symbol(library: &Library, name: &str) -> Option<NonNull<c_void>> {
    // SAFETY: only the address is taken.
    NonNull::new(*unsafe { library.get::<*mut c_void>(name.as_bytes()) }.ok()?)
}

/// Takes the loader for the release of which it lacks the fewest functions. The newest wins a tie.
fn exports(path: &Path) -> Result<(Lookup, &'static Release)> {
    let library = load(path, "loader", "urLoaderInit")?;
    let lacks = |release: &&Release| {
        let absent = |name: &&str| name.starts_with("ur") && symbol(&library, name).is_none();
        release.layout().functions().filter(absent).count()
    };
    let release = RELEASES.iter().rev().min_by_key(lacks).unwrap_or(Release::latest());
    Ok((Box::new(move |name| symbol(&library, name)), release))
}

fn tables(path: &Path, release: &Release) -> Result<Lookup> {
    type Getter = unsafe extern "C" fn(ur_api_version_t, *mut usize) -> ur_result_t;
    let library = load(path, "adapter", "urGetAdapterProcAddrTable")?;
    let layout = release.layout();
    // Twice the size, so that an adapter of another release cannot write out of bounds.
    let mut slots = vec![0; 2 * layout.slot_count()];
    // A real loader asks for the tables in alphabetical order, and Urchin relies on that to
    // identify the release.
    let mut tables: Vec<_> = layout.tables().iter().collect();
    tables.sort_by_key(|table| table.name);
    for table in tables {
        let name = format!("urGet{}ProcAddrTable", table.name);
        // SAFETY: UR fixes the getter's signature, and the table lies inside `slots`.
        let code = unsafe {
            let Ok(getter) = library.get::<Getter>(name.as_bytes()) else { continue };
            getter(UR_API_VERSION_CURRENT, slots.as_mut_ptr().add(table.offset))
        };
        if ![UR_RESULT_SUCCESS, UR_RESULT_ERROR_UNSUPPORTED_FEATURE].contains(&code) {
            return Err(cannot_open(format!("{name} gave {code}")));
        }
    }
    let addresses: HashMap<_, _> = layout.functions().zip(slots).collect();
    Ok(Box::new(move |name| NonNull::new(*addresses.get(name)? as *mut c_void)))
}
