//! Kernels that sample, read and write bindless images.

use std::ffi::CStr;
use std::ptr::{from_mut, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Bindless, Kernel, Kind, Launch, Layout, PixelSide};

use super::bindless::{CUBEMAP, GATHER, Image, allocate_pitched, holds, write};
use super::model::in_bytes;
use super::{NEAREST, RGBA8, SHAPES};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::kernels::bytes_of;
use crate::outcome::{Outcome, Stop};
use crate::rig::{Rig, open};

const FLOAT: ur_image_format_t = ur_image_format_t {
    channelOrder: UR_IMAGE_CHANNEL_ORDER_R,
    channelType: UR_IMAGE_CHANNEL_TYPE_FLOAT,
};
const EDGE: ur_sampler_addressing_mode_t = UR_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE;
const BORDER: ur_sampler_addressing_mode_t = UR_SAMPLER_ADDRESSING_MODE_CLAMP;
const REPEAT: ur_sampler_addressing_mode_t = UR_SAMPLER_ADDRESSING_MODE_REPEAT;
const MIRROR: ur_sampler_addressing_mode_t = UR_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT;

/// The instructions of `kernels/images.ptx`.
#[derive(Clone, Copy)]
enum Form {
    Line,
    Plane,
    Volume,
    LineArray,
    PlaneArray,
    Cubemap,
    Mipmap,
    Gather,
    Fetch,
}

#[derive(Clone, Copy)]
struct Sampler {
    is_linear: bool,
    is_normalized: bool,
    addressing: [ur_sampler_addressing_mode_t; 3],
    is_seamless: bool,
    /// Whether levels are blended, and the last that is used.
    levels: (bool, f32),
}

const POINT: Sampler = Sampler {
    is_linear: false,
    is_normalized: false,
    addressing: [EDGE; 3],
    is_seamless: false,
    levels: (false, 0.),
};
const LINEAR: Sampler = Sampler { is_linear: true, ..POINT };
const SCALED: Sampler = Sampler { is_normalized: true, ..POINT };
const SCALED_LINEAR: Sampler = Sampler { is_linear: true, ..SCALED };

/// Coordinates, and the first channels of what a kernel gets there.
type Probe = ([f32; 3], &'static [f32]);

/// Each image has 4 pixels along each axis, and holds `1 + x + 10 y + 100 z`.
#[rustfmt::skip]
const SAMPLES: &[(&str, Form, Sampler, &[Probe])] = &[
    ("1d", Form::Line, LINEAR, &[([2.5, 0., 0.], &[3.]), ([1.25, 0., 0.], &[1.75]), ([9., 0., 0.], &[4.])]),
    ("1d-border", Form::Line, Sampler { addressing: [BORDER; 3], ..SCALED_LINEAR }, &[([0.625, 0., 0.], &[3.]), ([1., 0., 0.], &[2.])]),
    ("2d", Form::Plane, POINT, &[([1.9, 2.1, 0.], &[22.]), ([-3., 7., 0.], &[31.])]),
    ("2d-linear", Form::Plane, LINEAR, &[([2., 1., 0.], &[7.5])]),
    ("2d-repeat", Form::Plane, Sampler { addressing: [REPEAT; 3], ..SCALED }, &[([1.375, -0.125, 0.], &[32.])]),
    ("2d-each-axis", Form::Plane, Sampler { addressing: [MIRROR, BORDER, EDGE], ..SCALED }, &[([1.375, 0.375, 0.], &[13.]), ([0.375, 1.375, 0.], &[0.])]),
    ("3d", Form::Volume, LINEAR, &[([0.5, 1.5, 2.5], &[211.]), ([3.5, 3.5, 1.], &[84.])]),
    ("1d-array", Form::LineArray, LINEAR, &[([2., 0., 3.], &[302.5])]),
    ("2d-array", Form::PlaneArray, POINT, &[([3.5, 1.5, 2.], &[214.])]),
    ("cubemap", Form::Cubemap, SCALED, &[([1., 0.75, 0.25], &[2.]), ([0.25, -1., 0.75], &[303.]), ([0.75, -0.25, -1.], &[521.])]),
    ("cubemap-disjointed", Form::Cubemap, SCALED_LINEAR, &[([1., -0.25, 0.999], &[21.])]),
    ("cubemap-seamless", Form::Cubemap, Sampler { is_seamless: true, ..SCALED_LINEAR }, &[([1., -0.25, 1.], &[222.5])]),
    ("gather", Form::Gather, LINEAR, &[([2., 1., 0.], &[12., 13., 3., 2.])]),
];

pub fn add(catalog: &mut Catalog) {
    let rule = "A kernel samples the pixels that the coordinates and the sampler lead to.";
    for &(name, form, sampler, probes) in SAMPLES {
        catalog.code(format!("bindless/kernel/sample/{name}"), Spec, rule, move |rig| {
            let image = numbered(rig, form)?;
            probe(rig, &sampled(rig, image.source(), sampler)?, form, probes)
        });
    }
    catalog.code("bindless/kernel/sample/mipmap", Spec, rule, mipmap);
    catalog.code("bindless/kernel/sample/normalized", Spec, rule, normalized);
    catalog.code("bindless/kernel/sample/pitched", Spec, rule, pitched);
    for kind in Kind::USM {
        let name = format!("bindless/kernel/sample/{kind}");
        catalog.code(name, Spec, rule, move |rig| over_usm(rig, kind));
    }
    let rule = "A kernel reads and writes each pixel through an unsampled handle.";
    let forms = [
        Form::Line,
        Form::Plane,
        Form::Volume,
        Form::LineArray,
        Form::PlaneArray,
        Form::PlaneArray,
        Form::Plane,
    ];
    for ((name, kind, extent), form) in SHAPES.into_iter().chain([CUBEMAP, GATHER]).zip(forms) {
        catalog.code(format!("bindless/kernel/write/{name}"), Spec, rule, move |rig| {
            let image = Image::new(rig, Layout::new(kind, RGBA8, extent))?;
            increments(rig, image.source(), extent, form)
        });
    }
    catalog.code("bindless/kernel/write/mipmap-level", Spec, rule, |rig| {
        let layout = |extent| Layout::new(UR_MEM_TYPE_IMAGE2D, RGBA8, extent);
        let mipmap = Image::new(rig, layout([16, 8, 1]).with_levels(3))?;
        let level = rig.context.mipmap_level(&rig.device, mipmap.memory.handle, 1)?;
        increments(rig, (level, layout([8, 4, 1])), [8, 4, 1], Form::Plane)
    });
    let rule = "A kernel in flight outlives its destroyed handle and its freed image.";
    catalog.code("bindless/kernel/released-early", Urchin, rule, released_early);
}

fn kernel(rig: &Rig, name: &CStr) -> Outcome<Kernel> {
    if rig.backend != UR_BACKEND_CUDA {
        return Err(Stop::NotRun("the suite has kernels for NVIDIA's images alone".to_owned()));
    }
    let code = include_bytes!("../../../kernels/images.ptx");
    let program = rig.context.program_of_binary(&rig.device, code)?;
    program.build()?;
    Ok(program.kernel(name)?)
}

fn float_bytes(floats: impl IntoIterator<Item = f32>) -> Vec<u8> {
    floats.into_iter().flat_map(f32::to_le_bytes).collect()
}

fn numbers([width, height, depth]: [usize; 3], first: usize) -> Vec<u8> {
    let number = |n| first + n % width + 10 * (n / width % height) + 100 * (n / width / height);
    float_bytes((0..width * height * depth).map(|n| number(n) as f32))
}

fn numbered(rig: &Rig, form: Form) -> Outcome<Image> {
    let (kind, extent) = match form {
        Form::Line | Form::Fetch => (UR_MEM_TYPE_IMAGE1D, [4, 1, 1]),
        Form::Plane | Form::Mipmap => (UR_MEM_TYPE_IMAGE2D, [4, 4, 1]),
        Form::Volume => (UR_MEM_TYPE_IMAGE3D, [4; 3]),
        Form::LineArray => (UR_MEM_TYPE_IMAGE1D_ARRAY, [4, 1, 4]),
        Form::PlaneArray => (UR_MEM_TYPE_IMAGE2D_ARRAY, [4; 3]),
        Form::Cubemap => (UR_MEM_TYPE_IMAGE_CUBEMAP_EXP, [4, 4, 6]),
        Form::Gather => (UR_MEM_TYPE_IMAGE_GATHER_EXP, [4, 4, 1]),
    };
    let image = Image::new(rig, Layout::new(kind, FLOAT, extent))?;
    write(&rig.queue, image.side(), in_bytes(extent, 4), &numbers(extent, 1)).map(|()| image)
}

/// With the whole chain, as libsycl gives it.
fn sampled(rig: &Rig, source: (usize, Layout), sampler: Sampler) -> Outcome<Bindless> {
    let mut levels = ur_exp_sampler_mip_properties_t {
        stype: UR_STRUCTURE_TYPE_EXP_SAMPLER_MIP_PROPERTIES,
        pNext: null_mut(),
        minMipmapLevelClamp: 0.,
        maxMipmapLevelClamp: sampler.levels.1,
        maxAnisotropy: 0.,
        mipFilterMode: ur_sampler_filter_mode_t(sampler.levels.0.into()),
    };
    let mut modes = ur_exp_sampler_addr_modes_t {
        stype: UR_STRUCTURE_TYPE_EXP_SAMPLER_ADDR_MODES,
        pNext: from_mut(&mut levels).cast(),
        addrModes: sampler.addressing,
    };
    let mut cube = ur_exp_sampler_cubemap_properties_t {
        stype: UR_STRUCTURE_TYPE_EXP_SAMPLER_CUBEMAP_PROPERTIES,
        pNext: from_mut(&mut modes).cast(),
        cubemapFilterMode: ur_exp_sampler_cubemap_filter_mode_t(sampler.is_seamless.into()),
    };
    let given = ur_sampler_desc_t {
        pNext: from_mut(&mut cube).cast(),
        normalizedCoords: sampler.is_normalized,
        filterMode: ur_sampler_filter_mode_t(sampler.is_linear.into()),
        ..NEAREST
    };
    Ok(trusting!(rig.context.sampled_image(&rig.device, source, &given))?)
}

/// Launches the kernel, lets `meanwhile` run, and checks what the kernel got.
fn probe_around(
    rig: &Rig,
    (handle, form): (usize, Form),
    probes: &[Probe],
    meanwhile: impl FnOnce(&dyn Fn() -> Outcome) -> Outcome,
) -> Outcome {
    let kernel = kernel(rig, c"conform_sample")?;
    let coordinates = probes.iter().flat_map(|&([x, y, z], _)| [x, y, z, 0.]);
    let places = rig.holding(Kind::Host, &float_bytes(coordinates))?;
    let (handle, form) = (handle.to_le_bytes(), (form as u32).to_le_bytes());
    let arguments =
        [Argument::Value(&handle), Argument::Value(&form), Argument::Pointer(places.start())];
    meanwhile(&|| {
        trusting!(rig.queue.launch(&Launch::new(&kernel, &arguments, &[probes.len()]), &[]))?;
        Ok(())
    })?;
    rig.queue.finish()?;
    for (bytes, (place, expected)) in rig.contents(&places)?.chunks(16).zip(probes) {
        let found: Vec<_> = bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)).collect();
        // A filter's weights have 8 bits.
        let is_near = found.iter().zip(*expected).all(|(a, b)| (a - b).abs() <= b / 256.);
        require!(is_near, "the sample at {place:?} is {found:?}, not {expected:?}");
    }
    Ok(())
}

fn probe(rig: &Rig, image: &Bindless, form: Form, probes: &[Probe]) -> Outcome {
    probe_around(rig, (image.handle, form), probes, |launch| launch())
}

fn mipmap(rig: &Rig) -> Outcome {
    let layout = |side| Layout::new(UR_MEM_TYPE_IMAGE2D, FLOAT, [side, side, 1]);
    let mipmap = Image::new(rig, layout(4).with_levels(3))?;
    for (level, side) in (0..).zip([4, 2, 1]) {
        let handle = rig.context.mipmap_level(&rig.device, mipmap.memory.handle, level)?;
        let pixels = numbers([side, side, 1], 1000 * (level as usize + 1));
        write(&rig.queue, PixelSide::image(handle, layout(side)), [4 * side, side, 1], &pixels)?;
    }
    let with = |levels| sampled(rig, mipmap.source(), Sampler { levels, ..SCALED });
    let each: &[Probe] =
        &[([0.9, 0.9, 0.], &[1033.]), ([0.9, 0.9, 1.], &[2011.]), ([0.9, 0.9, 1.75], &[3000.])];
    probe(rig, &with((false, 2.))?, Form::Mipmap, each)?;
    let blended: &[Probe] = &[([0.1, 0.1, 0.5], &[1500.]), ([0.1, 0.1, 2.], &[2000.])];
    probe(rig, &with((true, 1.))?, Form::Mipmap, blended)
}

fn normalized(rig: &Rig) -> Outcome {
    const AS_INTEGER: &[f32] = &[f32::from_bits(51)];
    for (channel, expected) in [
        (UR_IMAGE_CHANNEL_TYPE_UNORM_INT8, &[0.2][..]),
        (UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8, AS_INTEGER),
    ] {
        let format = ur_image_format_t { channelType: channel, ..FLOAT };
        let image = Image::new(rig, Layout::new(UR_MEM_TYPE_IMAGE2D, format, [2, 2, 1]))?;
        write(&rig.queue, image.side(), [2, 2, 1], &[0, 51, 102, 255])?;
        probe(
            rig,
            &sampled(rig, image.source(), POINT)?,
            Form::Plane,
            &[([1.5, 0.5, 0.], expected)],
        )?;
    }
    Ok(())
}

fn pitched(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_BINDLESS_IMAGES_2D_USM_SUPPORT_EXP, "images over USM")?;
    let ((memory, pitch), pixels) = (allocate_pitched(rig, 16, 4)?, numbers([4, 4, 1], 1));
    let packed = Layout::new(UR_MEM_TYPE_IMAGE2D, FLOAT, [4, 4, 1]);
    let (layout, from) = (packed.with_pitch(pitch), PixelSide::memory(pixels.as_ptr(), packed));
    let check = || {
        trusting!(rig.queue.copy_pixels(PixelSide::memory(memory, layout), from, [16, 4, 1]))?;
        rig.queue.finish()?;
        let image = sampled(rig, (memory.addr(), layout), LINEAR)?;
        probe(rig, &image, Form::Plane, &[([3.5, 3., 0.], &[29.])])
    };
    let outcome = check();
    ur!(rig, urUSMFree(rig.context.raw(), memory.cast()))?;
    outcome
}

fn over_usm(rig: &Rig, kind: Kind) -> Outcome {
    rig.needs(UR_DEVICE_INFO_BINDLESS_IMAGES_SHARED_USM_SUPPORT_EXP, "images over USM")?;
    let memory = rig.context.allocate_with(&rig.device, kind, 1024, 512, None)?;
    rig.queue.write(&memory, 0, &numbers([64, 4, 1], 1))?;
    let over = |kind, extent| {
        sampled(rig, (memory.start().addr(), Layout::new(kind, FLOAT, extent)), POINT)
    };
    let (line, plane) =
        (over(UR_MEM_TYPE_IMAGE1D, [256, 1, 1])?, over(UR_MEM_TYPE_IMAGE2D, [64, 4, 1])?);
    probe(rig, &line, Form::Fetch, &[([255., 0., 0.], &[94.])])?;
    probe(rig, &plane, Form::Plane, &[([5.5, 2.5, 0.], &[26.])])
}

fn increments(rig: &Rig, source: (usize, Layout), extent: [usize; 3], form: Form) -> Outcome {
    let (side, whole) = (PixelSide::image(source.0, source.1), in_bytes(extent, 4));
    let count = extent.iter().product::<usize>() as u32;
    let words = |term| bytes_of(&Vec::from_iter((0..count).map(|index| 7 * index + term)));
    write(&rig.queue, side, whole, &words(0))?;
    let image = rig.context.unsampled_image(&rig.device, source)?;
    let (kernel, handle, form) = (
        kernel(rig, c"conform_increment")?,
        image.handle.to_le_bytes(),
        (form as u32).to_le_bytes(),
    );
    let arguments = [Argument::Value(&handle), Argument::Value(&form)];
    let launch = Launch { group: &[1; 3], ..Launch::new(&kernel, &arguments, &extent) };
    trusting!(rig.queue.launch(&launch, &[]))?;
    holds(&rig.queue, "the image", side, whole, &words(1))
}

fn released_early(rig: &Rig) -> Outcome {
    let image = numbered(rig, Form::Plane)?;
    let handle = sampled(rig, image.source(), POINT)?;
    probe_around(rig, (handle.handle, Form::Plane), &[([1.5, 2.5, 0.], &[22.])], |launch| {
        let gate = rig.gate(&rig.queue)?;
        launch()?;
        drop((image, handle));
        open(&gate)
    })
}
