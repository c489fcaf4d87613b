//! A stand-in for a device's OpenCL handle, which only oneMKL gets.
//!
//! oneMKL asks for that handle, and then for four facts about it, while it holds a lock. If either
//! step throws, it keeps the lock, and its next call hangs on any GPU. With the stand-in it releases
//! the lock. Routines that need no other handle then run, and the rest throw each time.

use std::ffi::{OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use urchin_abi::*;
use urchin_hal::{Result, driver, offload};
use urchin_opencl::sys::{
    CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_PARENT_DEVICE,
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_INVALID_DEVICE, CL_INVALID_VALUE, CL_SUCCESS,
};

use crate::core::device::Device;
use crate::core::process;

const OPENCL: &str = "libOpenCL.so.1";

/// `cl_icd_dispatch`, through which OpenCL's loader calls an object, as far as `clReleaseDevice`.
#[repr(C)]
struct Dispatch {
    platform_calls: [usize; 3],
    get_device_info:
        unsafe extern "C" fn(&OpenClDevice, u32, usize, *mut c_void, *mut usize) -> i32,
    create_context: extern "C" fn(usize, u32, usize, usize, usize, Option<&mut i32>) -> usize,
    /// Those that a device can reach all return a status.
    other_calls: [extern "C" fn() -> i32; 89],
    retain_device: extern "C" fn(&OpenClDevice) -> i32,
    release_device: extern "C" fn(&OpenClDevice) -> i32,
}

static DISPATCH: Dispatch = Dispatch {
    platform_calls: [0; 3],
    get_device_info,
    create_context,
    other_calls: [refuse; 89],
    retain_device: leave_uncounted,
    release_device: leave_uncounted,
};

#[repr(C)]
pub struct OpenClDevice {
    dispatch: &'static Dispatch,
    compute_units: u32,
    max_group_size: usize,
}

/// Loads OpenCL's loader, as a SYCL runtime does unless it is given Urchin alone. This has to come
/// before oneMKL's first call: oneMKL looks for the loader once, and without it exits on a handle.
pub fn load_opencl() {
    // No lock: a library's constructor may come here while it holds the dynamic linker's.
    static HAS_TRIED: AtomicBool = AtomicBool::new(false);
    if HAS_TRIED.load(Acquire) || !process::has_sycl() || has_opencl() {
        return;
    }
    // Intel's build needs the first four, and has no search path to find them by.
    let files = ["libintlc.so.5", "libsvml.so", "libirng.so", "libimf.so", OPENCL];
    if !files.into_iter().all(open_beside_sycl) {
        let _ = driver::open(&[OPENCL]);
    }
    HAS_TRIED.store(true, Release);
}

/// The handle to give out in place of a refusal, if oneMKL is the one that asks.
pub fn device_handle(device: &Device) -> Result<Option<ur_native_handle_t>> {
    if !(device.platform.is_second && is_caller() && has_opencl()) {
        return Ok(None);
    }
    let stand_in = OpenClDevice {
        dispatch: &DISPATCH,
        compute_units: device.number(UR_DEVICE_INFO_MAX_COMPUTE_UNITS)? as u32,
        max_group_size: device.number(UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE)? as usize,
    };
    let kept = *device.stand_in.get_or_init(|| {
        // libsycl retains the handle.
        urchin_opencl::alias::load();
        // oneMKL may use the handle until the process ends.
        driver::keep(stand_in)
    });
    Ok(Some(ptr::from_ref(kept).expose_provenance()))
}

fn is_caller() -> bool {
    any_starts_with(process::callers(), "libmkl_sycl")
}

fn has_opencl() -> bool {
    any_starts_with(process::libraries(), "libOpenCL.so")
}

fn any_starts_with(files: impl IntoIterator<Item = PathBuf>, start: &str) -> bool {
    let starts = |name: &OsStr| name.as_bytes().starts_with(start.as_bytes());
    files.into_iter().any(|file| file.file_name().is_some_and(starts))
}

fn open_beside_sycl(name: &str) -> bool {
    let sycl = process::libraries().into_iter().find(|file| offload::is_libsycl(file));
    sycl.is_some_and(|sycl| driver::open(&[&sycl.with_file_name(name).to_string_lossy()]).is_ok())
}

/// # Safety
/// As for `clGetDeviceInfo`: `answer` is null or has `room` bytes, and `size` is null or writable.
unsafe extern "C" fn get_device_info(
    device: &OpenClDevice,
    query: u32,
    room: usize,
    answer: *mut c_void,
    size: *mut usize,
) -> i32 {
    let bytes: &[u8] = match query {
        CL_DEVICE_MAX_COMPUTE_UNITS => &device.compute_units.to_ne_bytes(),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => &device.max_group_size.to_ne_bytes(),
        CL_DEVICE_PARENT_DEVICE => &0usize.to_ne_bytes(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => &0u32.to_ne_bytes(),
        _ => return CL_INVALID_VALUE,
    };
    if !answer.is_null() {
        if room < bytes.len() {
            return CL_INVALID_VALUE;
        }
        // SAFETY: the answer has room for these bytes.
        unsafe { answer.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
    }
    if !size.is_null() {
        // SAFETY: the caller vouches for it.
        unsafe { size.write(bytes.len()) };
    }
    CL_SUCCESS
}

extern "C" fn create_context(
    _: usize,
    _: u32,
    _: usize,
    _: usize,
    _: usize,
    status: Option<&mut i32>,
) -> usize {
    if let Some(status) = status {
        *status = CL_INVALID_DEVICE;
    }
    0
}

extern "C" fn refuse() -> i32 {
    CL_INVALID_DEVICE
}

/// OpenCL keeps no count for a device that is no sub-device.
extern "C" fn leave_uncounted(_: &OpenClDevice) -> i32 {
    CL_SUCCESS
}
