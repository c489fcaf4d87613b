//! The kinds of kernel that the loaded files hold. DPC++ puts each target's images in a section
//! that is named for the target.

use std::fs::File;
use std::path::Path;

use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, ReadCache};
use urchin_hal::spirv;

use crate::core::process;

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
/// A larger section is not read: it holds more than those.
const SMALL_SECTION: u64 = 1 << 20;

/// The greatest among the files counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kernels {
    None,
    /// The main program has SPIR-V, but no kernel of its own.
    OnlyForCopies,
    Spirv,
    /// Code for the backend's own target.
    Native,
}

pub fn loaded_kernels(own_target: &str) -> Kernels {
    let in_program = in_file("/proc/self/exe".as_ref(), own_target, true);
    let libraries = process::libraries();
    let in_libraries = libraries.iter().map(|path| in_file(path, own_target, false));
    in_libraries.chain([in_program]).flatten().max().unwrap_or(Kernels::None)
}

/// Any SPIR-V in a library counts, since dpctl's comes before the libraries with its users' kernels.
fn in_file(path: &Path, own_target: &str, is_program: bool) -> Option<Kernels> {
    let file = &ReadCache::new(File::open(path).ok()?);
    let sections = FileHeader64::<LE>::parse(file).ok()?.sections(LE, file).ok()?;
    let kinds = sections.iter().filter_map(|section| {
        let name = str::from_utf8(sections.section_name(LE, section).ok()?).ok()?;
        match name.strip_prefix(SECTION)?.split('-').next()? {
            target if target == own_target => Some(Kernels::Native),
            "spir64" | "spirv64" if is_program && section.sh_size(LE) <= SMALL_SECTION => {
                Some(in_modules(section.data(LE, file).ok()?))
            }
            "spir64" | "spirv64" => Some(Kernels::Spirv),
            _ => None,
        }
    });
    kinds.max()
}

fn in_modules(section: &[u8]) -> Kernels {
    let modules = (0..section.len()).map(|start| &section[start..]);
    let modules = Vec::from_iter(modules.filter(|bytes| spirv::is_spirv(bytes)));
    let names = Vec::from_iter(modules.iter().flat_map(|module| spirv::entry_points(module)));
    let is_for_copies = |name: &String| COPY_KERNELS.iter().any(|kernel| name.contains(kernel));
    // With no module to be seen, they are compressed.
    if modules.is_empty() && !section.is_empty() || !names.iter().all(is_for_copies) {
        Kernels::Spirv
    } else if names.is_empty() {
        Kernels::None
    } else {
        Kernels::OnlyForCopies
    }
}
