//! Puts every program into a folder, to be run on a machine with a GPU.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use urchin_sycl::*;
use urchin_testkit::Sycl;

fn main() -> ExitCode {
    let Some(folder) = env::args_os().nth(1).map(PathBuf::from).filter(|path| path.is_dir()) else {
        eprintln!("usage: urchin-sycl FOLDER, which must exist");
        return ExitCode::from(2);
    };
    let put = |program: PathBuf, name: &str| fs::copy(program, folder.join(name)).unwrap();
    put(clients(), "clients");
    put(bindless(), "bindless");
    put(bindless_for_2026(), "bindless-2026");
    put(stencil(), "stencil");
    put(use_after_free(), "use_after_free");
    put(stock("clients"), "clients-spir64");
    put(stock("stencil"), "stencil-spir64");
    put(stock("kernel_speed"), "kernel_speed");
    put(whole_spirv(), "whole_spirv");
    put(whole_native(), "whole_native");
    extract_images(&folder);
    for release in Sycl::ALL {
        put(copy_example(release), &format!("sycl_copy-{}", release.0));
        put(interop_task(release), &format!("interop_task-{}", release.0));
        put(memory_features(release), &format!("memory_features-{}", release.0));
        put(launch(release), &format!("launch-{}", release.0));
    }
    ExitCode::SUCCESS
}
