//! The descriptions of bindless images and their samplers.

use urchin_abi::*;
use urchin_hal::backend::ImageLimits;
use urchin_hal::image::{ArrayShape, ImageKind, LevelSampling, TextureSampling};
use urchin_hal::{Error, Result, ensure};

use super::image::{BAD_DESCRIPTOR, addressing, filter, sampling, shape};
use super::pointers::{chained, unknown};

/// The call's two descriptions, which must not be null.
pub unsafe fn array(
    pImageFormat: *const ur_image_format_t,
    pImageDesc: *const ur_image_desc_t,
) -> Result<ArrayShape> {
    // SAFETY: each pointer is null or readable.
    let (format, given) = unsafe { (input!(pImageFormat)?, input!(pImageDesc)?) };
    let (shape, levels) = (shape(format, given)?, given.numMipLevel.max(1));
    let longest = shape.extent[..shape.kind.dimensions()].iter().max();
    let most = longest.map_or(0, |side| side.ilog2()) + 1;
    ensure!(
        levels <= most,
        BAD_DESCRIPTOR,
        "an image of {:?} pixels has at most {most} levels, not {levels}",
        shape.extent
    );
    Ok(ArrayShape { shape, levels })
}

/// A sampler with its chain, less what does not concern this image.
pub unsafe fn texture_sampling(
    given: &ur_sampler_desc_t,
    array: &ArrayShape,
    limits: &ImageLimits,
) -> Result<TextureSampling> {
    // SAFETY: these are the spec's structures in a sampler's chain.
    let (modes, cube, levels) = unsafe {
        (
            chained::<ur_exp_sampler_addr_modes_t>(
                given.pNext,
                UR_STRUCTURE_TYPE_EXP_SAMPLER_ADDR_MODES,
            ),
            chained::<ur_exp_sampler_cubemap_properties_t>(
                given.pNext,
                UR_STRUCTURE_TYPE_EXP_SAMPLER_CUBEMAP_PROPERTIES,
            ),
            chained(given.pNext, UR_STRUCTURE_TYPE_EXP_SAMPLER_MIP_PROPERTIES),
        )
    };
    let (plain, kind) = (sampling(given)?, array.shape.kind);
    let modes = modes.map_or([plain.addressing; 3], |modes| modes.addrModes);
    let used = &modes[..kind.dimensions()];
    used.iter().try_for_each(|&mode| addressing(mode).map(drop))?;
    if !limits.addresses_each_axis && used.iter().any(|&mode| mode != modes[0]) {
        return Err(Error::unsupported("a different addressing mode for each axis"));
    }
    let is_seamless = match cube.map(|cube| cube.cubemapFilterMode).unwrap_or_default() {
        UR_EXP_SAMPLER_CUBEMAP_FILTER_MODE_DISJOINTED => false,
        UR_EXP_SAMPLER_CUBEMAP_FILTER_MODE_SEAMLESS => kind == ImageKind::Cubemap,
        other => return Err(unknown("filter of a cubemap", other.0)),
    };
    ensure!(
        array.levels == 1 || plain.is_normalized,
        UR_RESULT_ERROR_INVALID_VALUE,
        "a mipmap's sampler needs normalized coordinates"
    );
    let levels = levels.filter(|_| array.levels > 1).map(|given| level_sampling(given, limits));
    Ok(TextureSampling {
        is_normalized: plain.is_normalized,
        addressing: modes,
        filter: plain.filter,
        is_seamless,
        levels: levels.transpose()?,
    })
}

fn level_sampling(
    given: &ur_exp_sampler_mip_properties_t,
    limits: &ImageLimits,
) -> Result<LevelSampling> {
    let (first, last) = (given.minMipmapLevelClamp, given.maxMipmapLevelClamp);
    ensure!(
        (..=last).contains(&first),
        UR_RESULT_ERROR_INVALID_VALUE,
        "a sampler's levels cannot run from {first} to {last}"
    );
    Ok(LevelSampling {
        filter: filter(given.mipFilterMode)?,
        range: [first, last],
        anisotropy: (given.maxAnisotropy as u32).min(limits.max_anisotropy),
    })
}
