//! The result codes whose numbers CUDA and HIP share.

use std::ffi::CStr;

use urchin_sim_engine::{Error, Result};

pub const NOT_INITIALIZED: Error = Error::Code(3);
pub const DEINITIALIZED: Error = Error::Code(4);
pub const NO_DEVICE: Error = Error::Code(100);
pub const INVALID_DEVICE: Error = Error::Code(101);
pub const INVALID_IMAGE: Error = Error::Code(200);
pub const INVALID_CONTEXT: Error = Error::Code(201);
pub const NO_BINARY_FOR_GPU: Error = Error::Code(209);
pub const INVALID_PTX: Error = Error::Code(218);
pub const ILLEGAL_STATE: Error = Error::Code(401);
pub const NOT_FOUND: Error = Error::Code(500);
pub const NOT_READY: Error = Error::Code(600);
pub const PEER_ALREADY_ENABLED: Error = Error::Code(704);
pub const PEER_NOT_ENABLED: Error = Error::Code(705);
pub const ALREADY_REGISTERED: Error = Error::Code(712);
pub const COOPERATIVE_TOO_LARGE: Error = Error::Code(720);
pub const CAPTURE_UNSUPPORTED: Error = Error::Code(900);
pub const CAPTURE_INVALIDATED: Error = Error::Code(901);
pub const CAPTURE_ISOLATION: Error = Error::Code(905);
pub const CAPTURE_IMPLICIT: Error = Error::Code(906);
pub const CAPTURED_EVENT: Error = Error::Code(907);

pub fn number(outcome: Result) -> i32 {
    let Err(error) = outcome else { return 0 };
    match error {
        Error::InvalidValue => 1,
        Error::OutOfDeviceMemory | Error::OutOfHostMemory => 2,
        Error::InvalidHandle => 400,
        Error::IllegalAddress => 700,
        Error::MisalignedAddress => 716,
        Error::Lost => 719,
        Error::Unknown => 999,
        Error::Code(number) => number,
    }
}

/// A status, with CUDA's and HIP's names for it.
pub const NAMES: &[(i32, &CStr, &CStr)] = &[
    (0, c"CUDA_SUCCESS", c"hipSuccess"),
    (1, c"CUDA_ERROR_INVALID_VALUE", c"hipErrorInvalidValue"),
    (2, c"CUDA_ERROR_OUT_OF_MEMORY", c"hipErrorOutOfMemory"),
    (3, c"CUDA_ERROR_NOT_INITIALIZED", c"hipErrorNotInitialized"),
    (4, c"CUDA_ERROR_DEINITIALIZED", c"hipErrorDeinitialized"),
    (100, c"CUDA_ERROR_NO_DEVICE", c"hipErrorNoDevice"),
    (101, c"CUDA_ERROR_INVALID_DEVICE", c"hipErrorInvalidDevice"),
    (200, c"CUDA_ERROR_INVALID_IMAGE", c"hipErrorInvalidImage"),
    (201, c"CUDA_ERROR_INVALID_CONTEXT", c"hipErrorInvalidContext"),
    (209, c"CUDA_ERROR_NO_BINARY_FOR_GPU", c"hipErrorNoBinaryForGpu"),
    (218, c"CUDA_ERROR_INVALID_PTX", c"hipErrorInvalidKernelFile"),
    (400, c"CUDA_ERROR_INVALID_HANDLE", c"hipErrorInvalidHandle"),
    (500, c"CUDA_ERROR_NOT_FOUND", c"hipErrorNotFound"),
    (600, c"CUDA_ERROR_NOT_READY", c"hipErrorNotReady"),
    (700, c"CUDA_ERROR_ILLEGAL_ADDRESS", c"hipErrorIllegalAddress"),
    (704, c"CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED", c"hipErrorPeerAccessAlreadyEnabled"),
    (705, c"CUDA_ERROR_PEER_ACCESS_NOT_ENABLED", c"hipErrorPeerAccessNotEnabled"),
    (712, c"CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", c"hipErrorHostMemoryAlreadyRegistered"),
    (716, c"CUDA_ERROR_MISALIGNED_ADDRESS", c"hipErrorUnknown"),
    (719, c"CUDA_ERROR_LAUNCH_FAILED", c"hipErrorLaunchFailure"),
    (720, c"CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", c"hipErrorCooperativeLaunchTooLarge"),
    (900, c"CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", c"hipErrorStreamCaptureUnsupported"),
    (901, c"CUDA_ERROR_STREAM_CAPTURE_INVALIDATED", c"hipErrorStreamCaptureInvalidated"),
    (905, c"CUDA_ERROR_STREAM_CAPTURE_ISOLATION", c"hipErrorStreamCaptureIsolation"),
    (906, c"CUDA_ERROR_STREAM_CAPTURE_IMPLICIT", c"hipErrorStreamCaptureImplicit"),
    (907, c"CUDA_ERROR_CAPTURED_EVENT", c"hipErrorCapturedEvent"),
    (999, c"CUDA_ERROR_UNKNOWN", c"hipErrorUnknown"),
];

/// The description that the simulator gives for every status.
pub const TEXT: &CStr = c"reported by the simulated driver";
