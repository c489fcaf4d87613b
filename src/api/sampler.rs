//! Samplers that a kernel takes as arguments.

use std::ffi::c_void;

use urchin_abi::*;

use super::check::image::sampling;
use super::check::info::Info;
use super::check::pointers::unknown;
use crate::core::context::Context;
use crate::core::handle::Handle;
use crate::core::image::{Sampler, images_of};

/// Creates a sampler for the devices of the context that have `UR_DEVICE_INFO_IMAGE_SUPPORT`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urSamplerCreate(
    hContext: ur_context_handle_t,
    pDesc: *const ur_sampler_desc_t,
    phSampler: *mut ur_sampler_handle_t,
) -> ur_result_t {
    entry!(urSamplerCreate, {
        // SAFETY: `hContext` is null or live; the other pointers are null or valid.
        let (context, given, place) =
            unsafe { (Context::from_raw(hContext)?, input!(pDesc)?, output!(phSampler)?) };
        let sampling = sampling(given)?;
        let native = images_of(&context)?.create_sampler(sampling)?;
        place.write(Sampler::new(context.share(), native).into_raw());
        Ok(())
    })
}

/// Adds a reference to a sampler.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urSamplerRetain(hSampler: ur_sampler_handle_t) -> ur_result_t {
    // SAFETY: `hSampler` is null or live.
    entry!(urSamplerRetain, unsafe { Sampler::from_raw(hSampler) }?.retain())
}

/// Gives up a reference to a sampler. It lasts until the work in flight has ended.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urSamplerRelease(hSampler: ur_sampler_handle_t) -> ur_result_t {
    // SAFETY: `hSampler` is null or live.
    entry!(urSamplerRelease, unsafe { Sampler::from_raw(hSampler) }?.release())
}

/// Answers a query about a sampler.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urSamplerGetInfo(
    hSampler: ur_sampler_handle_t,
    propName: ur_sampler_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urSamplerGetInfo, {
        // SAFETY: `hSampler` is null or live; the answer has room for `propSize` bytes.
        let (sampler, info) = unsafe {
            (Sampler::from_raw(hSampler)?, Info::new(propSize, pPropValue, pPropSizeRet)?)
        };
        let sampling = sampler.native.sampling;
        match propName {
            UR_SAMPLER_INFO_REFERENCE_COUNT => info.value(sampler.reference_count()),
            UR_SAMPLER_INFO_CONTEXT => info.value(sampler.kept.context.raw()),
            UR_SAMPLER_INFO_NORMALIZED_COORDS => info.value(sampling.is_normalized),
            UR_SAMPLER_INFO_ADDRESSING_MODE => info.value(sampling.addressing),
            UR_SAMPLER_INFO_FILTER_MODE => info.value(sampling.filter),
            other => Err(unknown("sampler query", other.0)),
        }
    })
}

/// Gives a sampler's `cl_sampler`, which is not retained and lasts as long as the sampler.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urSamplerGetNativeHandle(
    hSampler: ur_sampler_handle_t,
    phNativeSampler: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urSamplerGetNativeHandle, {
        // SAFETY: `hSampler` is null or live; `phNativeSampler` is null or writable.
        let (sampler, place) = unsafe { (Sampler::from_raw(hSampler)?, output!(phNativeSampler)?) };
        place.write(sampler.native.object.handle());
        Ok(())
    })
}

/// Wraps a sampler of the application's.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urSamplerCreateWithNativeHandle(
    hNativeSampler: ur_native_handle_t,
    hContext: ur_context_handle_t,
    pProperties: *const ur_sampler_native_properties_t,
    phSampler: *mut ur_sampler_handle_t,
) -> ur_result_t {
    entry!(urSamplerCreateWithNativeHandle, {
        // SAFETY: `hContext` is null or live; `phSampler` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(phSampler)?) };
        let images = images_of(&context)?;
        // SAFETY: `pProperties` is null or readable; the native handle is a live sampler.
        let native =
            unsafe { images.import_sampler(imported!(nonzero hNativeSampler, pProperties)) }?;
        place.write(Sampler::new(context.share(), native).into_raw());
        Ok(())
    })
}
