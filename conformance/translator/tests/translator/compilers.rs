//! The GPUs' real compilers take what the translator writes. They need no device.

use std::env;

use fastrand::Rng;
use libloading::Library;
use urchin_differential::Family;
use urchin_jit::{Compiler, Nvrtc, Rtc};
use urchin_spirv::{Options, Target};
use urchin_testkit::dependency;

use crate::corpus::{MODULES, sources};

/// The kernels of these families, and a sample of dpnp's. `URCHIN_TEST_SEED` picks another.
fn kernels(families: &[&str], sample: usize, options: &Options) -> Vec<String> {
    let seed = env::var("URCHIN_TEST_SEED").map_or(1, |text| text.parse().unwrap());
    let sample = Rng::with_seed(seed + u64::from(options.wave_size))
        .choose_multiple(MODULES.iter().cloned(), sample);
    let own = families.iter().map(|name| Family::named(name).tested());
    own.chain(sample).flat_map(|module| sources(&module, options)).collect()
}

const FAMILIES: [&str; 8] =
    ["char", "long", "half", "double", "memory", "groups", "lanes_8", "lanes_32"];

#[test]
fn nvrtc_compiles_each_family_and_a_sample_of_dpnp() {
    let nvrtc = Nvrtc::at(dependency("nvrtc-12").join("nvidia/cuda_nvrtc/lib/libnvrtc.so.12"), 90);
    let plain = Options::new(Target::Cuda, 32);
    let folded =
        Options { folded_grid: true, padded_range: true, launch_bound: Some(1024), ..plain };
    for source in [kernels(&FAMILIES, 40, &plain), kernels(&[], 5, &folded)].concat() {
        let cubin = nvrtc.compile(&source).unwrap_or_else(|error| panic!("{error}"));
        assert!(cubin.starts_with(b"\x7fELF"));
    }
}

#[test]
fn hiprtc_compiles_each_family_and_a_sample_of_dpnp() {
    // SAFETY: the library stays loaded, and `Rtc` has hiprtc's signatures.
    let hiprtc = unsafe {
        let library = Box::leak(Box::new(
            Library::new(dependency("hip-6.3.3").join("lib/libhiprtc.so")).unwrap(),
        ));
        macro_rules! function {
            ($name:literal) => {
                *library.get(concat!("hiprtc", $name).as_bytes()).unwrap()
            };
        }
        Rtc {
            create: function!("CreateProgram"),
            compile: function!("CompileProgram"),
            destroy: function!("DestroyProgram"),
            explain: function!("GetErrorString"),
            log: (function!("GetProgramLogSize"), function!("GetProgramLog")),
            code: (function!("GetCodeSize"), function!("GetCode")),
        }
    };
    let wide = ["short", "half", "memory", "groups", "lanes_64"];
    for (chip, wave, families) in [("gfx90a", 64, &wide[..]), ("gfx1100", 32, &["lanes_8"])] {
        let architecture = format!("--offload-arch={chip}");
        let options = [Target::Hip.compiler_options(), &[&architecture]].concat();
        for source in kernels(families, 6, &Options::new(Target::Hip, wave)) {
            // SAFETY: the functions are one hiprtc's.
            let code = unsafe { hiprtc.build(c"urchin.hip", &source, &options) };
            assert!(code.unwrap_or_else(|error| panic!("{error}")).starts_with(b"\x7fELF"));
        }
    }
}
