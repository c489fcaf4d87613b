//! The second platform of CUDA, HIP and the host, and who gets to see it.
//!
//! libsycl gives SPIR-V only to a platform that reports the OpenCL or Level Zero backend. So each
//! device that runs translated SPIR-V appears again, on a platform that reports OpenCL. The two
//! share the backend's objects. The second has no native handles, which would pass for OpenCL's.
//! [`onemkl`] makes the one exception.

pub mod onemkl;
pub mod queries;

use std::sync::LazyLock;

use urchin_abi::*;
use urchin_hal::Error;
use urchin_hal::offload::{self, Kernels};
use urchin_hal::settings::{SPIRV_PLATFORM, SpirvPlatform};

use super::backends::Backend;
use super::{process, selector};

/// Whether a backend has a second platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    /// Its driver takes SPIR-V itself.
    Never,
    OnRequest,
    ByDefault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Direct,
    Loader,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Native,
    Second,
    Both,
}

static SETTING: LazyLock<SpirvPlatform> = LazyLock::new(|| SPIRV_PLATFORM.read());

/// The platforms that a caller should see, if the second has a compiler.
pub fn listing(backend: &Backend, caller: Caller) -> Listing {
    match (backend.spirv_platform, *SETTING) {
        (Offer::Never, _) | (Offer::OnRequest, SpirvPlatform::Auto) => Listing::Native,
        (_, SpirvPlatform::Off) => Listing::Native,
        (_, SpirvPlatform::Only) => Listing::Second,
        (_, SpirvPlatform::Both) => Listing::Both,
        _ if caller == Caller::Direct || !process::has_sycl() => Listing::Native,
        _ => match loaded_kernels(backend) {
            Kernels::Native | Kernels::OnlyForCopies => Listing::Native,
            Kernels::Spirv if !selector::names(backend) => Listing::Second,
            // A library that is loaded later may bring either kind.
            Kernels::Spirv | Kernels::None => Listing::Both,
        },
    }
}

fn loaded_kernels(backend: &Backend) -> Kernels {
    let (executable, libraries) = process::files();
    offload::kernels(&executable, &libraries, backend.own_target)
}

pub fn no_native_handles() -> Error {
    let variable = SPIRV_PLATFORM.name;
    let message = format!(
        "this device runs SPIR-V through Urchin's translator and has no OpenCL handles, which \
         most of oneMKL's BLAS, LAPACK and FFT and all OpenCL interop need. Use a CPU device for \
         those, or set {variable}=off to hide this one"
    );
    with_cause_for_sycl(Error::new(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, message))
}

/// libsycl puts an adapter's message into its exception for this one code only.
pub fn with_cause_for_sycl(error: Error) -> Error {
    if process::has_sycl() { error.with_code(UR_RESULT_ERROR_ADAPTER_SPECIFIC) } else { error }
}
