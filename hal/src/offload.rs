//! The kernels that a SYCL program's files hold. DPC++ puts each target's images in a section that
//! is named for the target.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, ReadCache};

use crate::spirv;

const SECTION: &str = "__CLANG_OFFLOAD_BUNDLE__sycl-";
/// Parts of the names of the kernels that SYCL's headers add to a program that fills or copies,
/// with and without `-fsycl-unnamed-lambda`. Urchin does that work without them.
const COPY_KERNELS: [&str; 5] = [
    "7handler4fillI",
    "9__usmfillI",
    "commonUSMCopy2DFallbackKernel",
    "13__usmmemcpy2dI",
    "16AssertInfoCopier",
];
/// A larger section must hold more than the copy kernels, so it is not read.
const SMALL_SECTION: u64 = 1 << 20;

/// In rising order: of several files, the one with the last kind decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kernels {
    None,
    /// The main program has SPIR-V, but no kernel of its own.
    OnlyForCopies,
    Spirv,
    /// Code for the backend's own target.
    Native,
}

pub fn is_libsycl(library: &Path) -> bool {
    let file = library.file_name().unwrap_or_default().as_bytes();
    file.starts_with(b"libsycl.") || file.starts_with(b"libsycl-preview.")
}

/// The targets that a file has kernels for, such as `spir64` and `nvptx64`.
pub fn targets(path: &Path) -> Vec<String> {
    map_sections(path, |target, _, _| Some(target.to_owned())).unwrap_or_default()
}

/// What a program has for the backend whose native platform runs `own_target`.
pub fn kernels(executable: &Path, libraries: &[PathBuf], own_target: &str) -> Kernels {
    let in_libraries = libraries.iter().map(|path| in_file(path, own_target, false));
    let kinds = in_libraries.chain([in_file(executable, own_target, true)]);
    kinds.flatten().max().unwrap_or(Kernels::None)
}

/// Any SPIR-V in a library counts, because dpctl's library is loaded before those that hold its
/// users' kernels.
fn in_file(path: &Path, own_target: &str, is_executable: bool) -> Option<Kernels> {
    let kinds = map_sections(path, |target, section, file| match target {
        _ if target == own_target => Some(Kernels::Native),
        "spir64" | "spirv64" if is_executable && section.sh_size(LE) <= SMALL_SECTION => {
            Some(in_modules(section.data(LE, file).ok()?))
        }
        "spir64" | "spirv64" => Some(Kernels::Spirv),
        _ => None,
    });
    kinds?.into_iter().max()
}

/// Calls `read` for each section of device images, with the name of its target.
fn map_sections<T>(
    path: &Path,
    read: impl Fn(&str, &SectionHeader64<LE>, &ReadCache<File>) -> Option<T>,
) -> Option<Vec<T>> {
    let file = &ReadCache::new(File::open(path).ok()?);
    let sections = FileHeader64::<LE>::parse(file).ok()?.sections(LE, file).ok()?;
    let results = sections.iter().filter_map(|section| {
        let name = str::from_utf8(sections.section_name(LE, section).ok()?).ok()?;
        read(name.strip_prefix(SECTION)?.split('-').next()?, section, file)
    });
    Some(results.collect())
}

fn in_modules(section: &[u8]) -> Kernels {
    let modules = (0..section.len()).map(|start| &section[start..]);
    let modules = Vec::from_iter(modules.filter(|bytes| spirv::is_spirv(bytes)));
    let names = Vec::from_iter(modules.iter().flat_map(|module| spirv::entry_points(module)));
    let is_for_copies = |name: &String| COPY_KERNELS.iter().any(|kernel| name.contains(kernel));
    // A section that has bytes but no visible module holds compressed ones.
    if modules.is_empty() && !section.is_empty() || !names.iter().all(is_for_copies) {
        Kernels::Spirv
    } else if names.is_empty() {
        Kernels::None
    } else {
        Kernels::OnlyForCopies
    }
}
