//! The second platform of CUDA, HIP and the host, and who gets to see it.
//!
//! libsycl gives SPIR-V only to a platform that reports the OpenCL or Level Zero backend. So each
//! device that runs translated SPIR-V appears again, on a platform that reports OpenCL. The two
//! share the backend's objects. The second has no native handles, which would pass for OpenCL's.

mod offload;
pub mod queries;

use std::env;
use std::sync::LazyLock;

use urchin_abi::*;
use urchin_hal::Error;

use self::offload::Kernels;
use super::backends::Backend;
use super::{process, selector};
use crate::diagnostics;

const VARIABLE: &str = "URCHIN_SPIRV_PLATFORM";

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Setting {
    Auto,
    /// As `Auto`, also where the platform is offered on request.
    On,
    Always(Listing),
}

static SETTING: LazyLock<Setting> = LazyLock::new(|| {
    let text = env::var_os(VARIABLE).unwrap_or_default();
    parse(&text.to_string_lossy()).unwrap_or_else(|reason| {
        diagnostics::explain_refusal(&format!("{VARIABLE} is ignored: {reason}"));
        Setting::Auto
    })
});

fn parse(text: &str) -> Result<Setting, String> {
    Ok(match text.trim().to_lowercase().as_str() {
        "" | "auto" => Setting::Auto,
        "on" | "1" | "true" | "yes" => Setting::On,
        "off" | "0" | "false" | "no" => Setting::Always(Listing::Native),
        "only" => Setting::Always(Listing::Second),
        "both" => Setting::Always(Listing::Both),
        _ => return Err(format!("\"{text}\" is not one of auto, on, off, only and both")),
    })
}

/// The platforms that a caller should see, if the second has a compiler.
pub fn listing(backend: &Backend, caller: Caller) -> Listing {
    match (backend.spirv_platform, *SETTING) {
        (Offer::Never, _) | (Offer::OnRequest, Setting::Auto) => Listing::Native,
        (_, Setting::Always(listing)) => listing,
        _ if caller == Caller::Direct || !process::has_sycl() => Listing::Native,
        _ => match offload::loaded_kernels(backend.own_target) {
            Kernels::Native | Kernels::OnlyForCopies => Listing::Native,
            Kernels::Spirv if !selector::names(backend) => Listing::Second,
            // A library that is loaded later may bring either kind.
            Kernels::Spirv | Kernels::None => Listing::Both,
        },
    }
}

pub fn no_native_handles() -> Error {
    let message = format!(
        "this device runs SPIR-V through Urchin's translator and has no OpenCL handles, which \
         oneMKL's BLAS, LAPACK and FFT and all OpenCL interop need. Use a CPU device for those, or \
         set {VARIABLE}=off to hide this one. Restart the program first: oneMKL keeps a lock \
         after this error, and hangs if it is called again"
    );
    with_cause_for_sycl(Error::new(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, message))
}

/// libsycl puts an adapter's message into its exception for this one code only.
pub fn with_cause_for_sycl(error: Error) -> Error {
    if process::has_sycl() { error.with_code(UR_RESULT_ERROR_ADAPTER_SPECIFIC) } else { error }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_is_read_as_people_type_it() {
        assert_eq!(parse(" OFF\r"), Ok(Setting::Always(Listing::Native)));
        assert_eq!([parse("1"), parse("")], [Ok(Setting::On), Ok(Setting::Auto)]);
        assert!(parse("cuda").unwrap_err().contains("only and both"));
    }
}
