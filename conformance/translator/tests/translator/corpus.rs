//! The modules that dpctl and dpnp ship.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use object::{Object, ObjectSection};
use urchin_spirv::{Module, Options, Program, Target};
use urchin_testkit::dependency;

pub static MODULES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let mut modules = Vec::new();
    let python =
        fs::read_dir(dependency("dpnp").join("lib")).unwrap().map(|entry| entry.unwrap().path());
    for packages in
        python.map(|folder| folder.join("site-packages")).filter(|folder| folder.is_dir())
    {
        ["dpctl", "dpnp"].iter().for_each(|package| collect(&packages.join(package), &mut modules));
    }
    modules
});

fn collect(path: &Path, modules: &mut Vec<Vec<u8>>) {
    if path.is_dir() {
        let mut entries =
            Vec::from_iter(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        entries.sort();
        entries.iter().for_each(|entry| collect(entry, modules));
    } else if path.extension().is_some_and(|extension| extension == "so") {
        let bytes = fs::read(path).unwrap();
        let library = object::File::parse(&*bytes).unwrap();
        let Some(section) = library.section_by_name("__CLANG_OFFLOAD_BUNDLE__sycl-spir64") else {
            return;
        };
        // The images follow each other, padded with zeros.
        let words = section.data().unwrap().as_chunks::<4>().0;
        modules
            .extend(words.chunk_by(|_, next| !Module::is_spirv(next)).map(|image| image.concat()));
    }
}

/// The source of each of a module's kernels.
pub fn sources(module: &[u8], options: &Options) -> Vec<String> {
    let program = Program::link(&[Module::read(module).unwrap()]).unwrap();
    let source = |name| {
        program.translate(name, options).unwrap_or_else(|error| panic!("{name}: {error}")).source
    };
    program.kernel_names().map(source).collect()
}

#[test]
fn every_kernel_of_dpctl_and_dpnp_translates() {
    assert_eq!(MODULES.len(), 17_722);
    let targets = [(Target::Cuda, 32), (Target::Hip, 64), (Target::Host, 32)].into_iter().cycle();
    let counts = MODULES
        .iter()
        .zip(targets)
        .map(|(module, (target, wave))| sources(module, &Options::new(target, wave)).len());
    assert_eq!(counts.sum::<usize>(), 17_722);
}
