//! Builds the programs in `programs/`, once for each change to them.
//!
//! None has a path to its runtime built in, so each runs wherever `LD_LIBRARY_PATH` names one.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use urchin_testkit::{Program, Run, Sycl, dependency, root, scratch};

/// The release that the compiler's programs need.
pub const COMPILERS_RUNTIME: Sycl = Sycl::ALL[0];

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("programs/{name}.cpp"))
}

/// The CUDA toolkit in the one folder that DPC++ wants.
static CUDA: LazyLock<PathBuf> = LazyLock::new(|| {
    let (prefix, folder) = (dependency("dpcpp"), scratch("cuda-toolkit"));
    let target = prefix.join("targets/x86_64-linux");
    let parts = [
        ("bin", prefix.join("bin")),
        ("nvvm", prefix.join("nvvm")),
        ("include", target.join("include")),
        ("lib64", target.join("lib")),
    ];
    parts.iter().for_each(|(name, part)| symlink(part, folder.join(name)).unwrap());
    folder
});

fn for_spir64(name: &str) -> Program {
    Program::new(dependency("dpcpp").join("bin/compiler/clang++"), source(name)).args([
        "-fsycl",
        "-O2",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-Wno-deprecated-declarations",
    ])
}

/// A program that DPC++ builds for `spir64`, `sm_90` and any further targets.
fn with_kernels(name: &str, more_targets: &str) -> Program {
    for_spir64(name)
        .arg(format!("-fsycl-targets=spir64,nvidia_gpu_sm_90{more_targets}"))
        .arg(format!("--cuda-path={}", CUDA.display()))
        .include(&CUDA.join("include"))
}

const PER_KERNEL: &str = "-fsycl-device-code-split=per_kernel";

pub fn clients() -> PathBuf {
    with_kernels("clients", "").args([PER_KERNEL, "-pthread"]).build()
}

/// A program of `programs/` as plain `icpx -fsycl` builds it, but with a module for each kernel.
pub fn stock(name: &str) -> PathBuf {
    for_spir64(name).include(&CUDA.join("include")).args([PER_KERNEL, "-pthread"]).build()
}

/// The example that has no kernels of its own, with those that SYCL's headers add for copies.
pub fn stock_copy_example() -> PathBuf {
    for_spir64("../../../examples/sycl_copy").build()
}

pub fn vulkan_headers() -> PathBuf {
    dependency("vulkan").join("include")
}

/// Bindless images and imports, with kernels for `sm_90` alone.
pub fn bindless() -> PathBuf {
    for_spir64("bindless")
        .arg("-fsycl-targets=nvidia_gpu_sm_90")
        .arg(format!("--cuda-path={}", CUDA.display()))
        .include(&vulkan_headers())
        .build()
}

/// The same with no kernels. It runs under each release of 2026.
pub fn bindless_for_2026() -> PathBuf {
    for_release(source("bindless"), Sycl::ALL[1], "sycl")
        .args(["-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING", "-Wno-pedantic"])
        .include(&vulkan_headers())
        .build()
}

pub fn stencil() -> PathBuf {
    with_kernels("stencil", "").build()
}

/// The applications of `programs/whole`, as stock SPIR-V.
pub fn whole_spirv() -> PathBuf {
    for_spir64("whole/sycl").build()
}

/// The same with code for the card.
pub fn whole_native() -> PathBuf {
    with_kernels("whole/sycl", "").build()
}

pub fn use_after_free() -> PathBuf {
    with_kernels("use_after_free", "").build()
}

pub fn spir64_only() -> PathBuf {
    for_spir64("one_target").build()
}

/// Built with NVIDIA's target first, which is the one whose image libsycl looks in.
pub fn image_global() -> PathBuf {
    for_spir64("image_global")
        .arg("-fsycl-targets=nvidia_gpu_sm_90,spir64")
        .arg(format!("--cuda-path={}", CUDA.display()))
        .build()
}

/// Its kernels keep every argument, so that other programs can launch them.
pub fn launch_kernels() -> PathBuf {
    with_kernels("launch_kernels", ",amd_gpu_gfx90a")
        .args(["-nogpulib", "-fno-sycl-dead-args-optimization", "-fsycl-device-code-split=off"])
        .build()
}

/// Writes the device images of [`launch_kernels`] into `folder`, each named for its target.
pub fn extract_images(folder: &Path) {
    let extract = dependency("dpcpp").join("bin/compiler/clang-offload-extract");
    let stem = format!("--stem={}", folder.join("image").display());
    Command::new(extract).arg(stem).arg(launch_kernels()).succeeds();
    for (index, target) in ["spir64", "nvptx64", "amdgcn"].into_iter().enumerate() {
        fs::rename(folder.join(format!("image.{index}")), folder.join(target)).unwrap();
    }
}

/// A program that the system's compiler builds against one of a release's libraries.
fn for_release(source: PathBuf, release: Sycl, library: &str) -> Program {
    Program::cpp(source)
        .include(&release.prefix().join("include"))
        .args([format!("-L{}", release.lib().display()), format!("-l{library}")])
        .arg(format!("-Wl,-rpath-link,{}", release.lib().display()))
}

fn without_kernels(source: PathBuf, release: Sycl) -> PathBuf {
    for_release(source, release, "sycl").arg("-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING").build()
}

pub fn copy_example(release: Sycl) -> PathBuf {
    without_kernels(root().join("examples/sycl_copy.cpp"), release)
}

pub fn interop_task(release: Sycl) -> PathBuf {
    without_kernels(source("interop_task"), release)
}

pub fn memory_features(release: Sycl) -> PathBuf {
    for_release(source("memory_features"), release, "sycl")
        .args(["-O0", "-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING", "-Wno-deprecated-declarations"])
        .build()
}

pub fn launch(release: Sycl) -> PathBuf {
    let number: String = release.0.split('.').take(2).collect();
    for_release(source("launch"), release, "ur_loader")
        .include(release.ur_header("ur_api.h").parent().unwrap())
        .arg(format!("-DRELEASE={number}"))
        .build()
}
