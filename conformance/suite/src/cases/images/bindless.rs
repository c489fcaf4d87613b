//! Bindless images: their memory, and copies of their pixels.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Bindless, Kind, Layout, PixelSide, Queue};

use super::model::{Place, copy_box, in_bytes, inner_box};
use super::{RGBA_FLOAT, RGBA8, SHAPES, Shape};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::cases::devices::{Pair, two_devices};
use crate::cases::usm::ask;
use crate::outcome::{Outcome, same, same_bytes};
use crate::rig::{Rig, open};
use crate::script::noise;

pub const CUBEMAP: Shape = ("cubemap", UR_MEM_TYPE_IMAGE_CUBEMAP_EXP, [8, 8, 6]);
pub const GATHER: Shape = ("gather", UR_MEM_TYPE_IMAGE_GATHER_EXP, [12, 7, 1]);
const R8: ur_image_format_t = ur_image_format_t { channelOrder: UR_IMAGE_CHANNEL_ORDER_R, ..RGBA8 };

pub fn add(catalog: &mut Catalog) {
    let rule = "A box goes between images and any memory at any pitch, and no other byte changes.";
    for shape in SHAPES.into_iter().chain([CUBEMAP, GATHER]) {
        for memory in Kind::ALL {
            let name = format!("bindless/copies/{}/{memory}", shape.0);
            catalog.code(name, Urchin, rule, move |rig| {
                copies(rig, shape, (R8, 1), (memory, 3))?;
                copies(rig, shape, (RGBA8, 4), (memory, 8))?;
                copies(rig, shape, (RGBA_FLOAT, 16), (memory, 5))
            });
        }
    }
    let mut add = |name: &str, demand, rule, code: fn(&Rig) -> Outcome| {
        catalog.code(name, demand, rule, code);
    };
    add(
        "bindless/formats",
        Spec,
        "An image of each format keeps its pixels, and tells its shape.",
        formats,
    );
    add("bindless/support", Urchin, "The queries of support agree with what can be made.", support);
    add(
        "bindless/mipmap-levels",
        Spec,
        "Each level of a mipmap has its own size and pixels.",
        levels,
    );
    add("bindless/slice", Urchin, "A 2D image is copied into a slice of a 3D one.", slice);
    add(
        "bindless/other-device/memory",
        Urchin,
        "Pixels go to and from another device's memory.",
        peer,
    );
    add(
        "bindless/partly-pinned",
        Urchin,
        "Pixels go to and from memory of which a hint pins a part.",
        partly_pinned,
    );
    add(
        "bindless/released-early",
        Urchin,
        "Copies keep their order, and outlive their freed images.",
        released_early,
    );
    add(
        "pitched/allocation",
        Spec,
        "Each row of a pitched allocation is aligned for an image.",
        pitched,
    );
    add(
        "pitched/copies",
        Urchin,
        "A box of pixels goes between any two kinds of memory.",
        between_memories,
    );
}

/// Image memory of the rig's context.
pub struct Image {
    pub memory: Bindless,
    pub layout: Layout,
}

impl Image {
    pub fn new(rig: &Rig, layout: Layout) -> Outcome<Self> {
        rig.needs(UR_DEVICE_INFO_BINDLESS_IMAGES_SUPPORT_EXP, "bindless images")?;
        Ok(Self { memory: rig.context.allocate_image(&rig.device, layout)?, layout })
    }

    pub fn side(&self) -> PixelSide {
        PixelSide::image(self.memory.handle, self.layout)
    }

    /// The handle and the layout, as a sampled or unsampled handle is made from them.
    pub fn source(&self) -> (usize, Layout) {
        (self.memory.handle, self.layout)
    }
}

/// `whole` counts bytes along the first axis.
pub fn write(queue: &Queue, image: PixelSide, whole: [usize; 3], bytes: &[u8]) -> Outcome {
    trusting!(queue.copy_pixels(image, PixelSide::memory(bytes.as_ptr(), image.layout), whole))?;
    Ok(queue.finish()?)
}

pub fn holds(
    queue: &Queue,
    what: &str,
    image: PixelSide,
    whole: [usize; 3],
    expected: &[u8],
) -> Outcome {
    let mut found = vec![0; expected.len()];
    trusting!(queue.copy_pixels(
        PixelSide::memory(found.as_mut_ptr(), image.layout),
        image,
        whole
    ))?;
    queue.finish()?;
    same_bytes(what, &found, expected)
}

/// `gap` is the number of bytes between the rows of the memory, and before its first.
fn copies(
    rig: &Rig,
    (_, kind, extent): Shape,
    (format, pixel): (ur_image_format_t, usize),
    (memory, gap): (Kind, usize),
) -> Outcome {
    let (layout, queue) = (Layout::new(kind, format, extent), &rig.queue);
    let (first, second) = (Image::new(rig, layout)?, Image::new(rig, layout)?);
    let (whole, (origin, part)) = (in_bytes(extent, pixel), inner_box(extent));
    let mut models = [0, 1].map(|seed| noise(seed, whole.iter().product()));
    write(queue, first.side(), whole, &models[0])?;
    write(queue, second.side(), whole, &models[1])?;

    // The memory has the image's rows and slices, with the box at the same place.
    let (origin, part, row) = (in_bytes(origin, pixel), in_bytes(part, pixel), whole[0] + gap);
    let (loose, inner) = (Place::within([row, whole[1], 0], origin), Place::within(whole, origin));
    let loose = Place { offset: loose.offset + gap, ..loose };
    let [given, mut read] = [2, 3].map(|seed| noise(seed, gap + loose.slice * whole[2]));
    let (src, dst) = (rig.holding(memory, &given)?, rig.holding(memory, &read)?);
    let [from, to] =
        [&src, &dst].map(|it| PixelSide::memory(it.at(gap), layout.with_pitch(row)).at(origin));
    trusting!(queue.copy_pixels(first.side().at(origin), from, part))?;
    trusting!(queue.copy_pixels(second.side(), first.side().at(origin), part))?;
    trusting!(queue.copy_pixels(to, second.side().at(origin), part))?;
    queue.finish()?;

    copy_box(&mut models[0], inner, &given, loose, part);
    copy_box(&mut models[1], Place::within(whole, [0; 3]), &given, loose, part);
    copy_box(&mut read, loose, &models[1], inner, part);
    holds(queue, "the written image", first.side(), whole, &models[0])?;
    holds(queue, "the copy", second.side(), whole, &models[1])?;
    rig.holds("the box that was read", &dst, &read)
}

fn info<T: Default>(rig: &Rig, memory: usize, query: ur_image_info_t) -> Outcome<T> {
    let (mut answer, mut size, context) = (T::default(), 0, rig.context.raw());
    let out = (&raw mut answer).cast();
    ur!(rig, urBindlessImagesImageGetInfoExp(context, memory, query, out, &mut size))?;
    same("the answer's size", size, size_of::<T>()).map(|()| answer)
}

fn extent_of(rig: &Rig, memory: usize) -> Outcome<[usize; 3]> {
    let size = |query| info(rig, memory, query);
    Ok([size(UR_IMAGE_INFO_WIDTH)?, size(UR_IMAGE_INFO_HEIGHT)?, size(UR_IMAGE_INFO_DEPTH)?])
}

fn formats(rig: &Rig) -> Outcome {
    let orders = [UR_IMAGE_CHANNEL_ORDER_R, UR_IMAGE_CHANNEL_ORDER_RG, UR_IMAGE_CHANNEL_ORDER_RGBA];
    // By the number of each channel type. Three are packed.
    let sizes = [1, 2, 1, 2, 0, 0, 0, 1, 2, 4, 1, 2, 4, 2, 4];
    for (order, channels) in orders.into_iter().zip([1, 2, 4]) {
        for (number, size) in (0..).zip(sizes).filter(|&(_, size)| size > 0) {
            let format = ur_image_format_t {
                channelOrder: order,
                channelType: ur_image_channel_type_t(number),
            };
            let image = Image::new(rig, Layout::new(UR_MEM_TYPE_IMAGE2D, format, [5, 3, 1]))?;
            let (whole, handle) = ([5 * channels * size, 3, 1], image.memory.handle);
            let pixels = noise(number as usize, whole[0] * 3);
            write(&rig.queue, image.side(), whole, &pixels)?;
            holds(&rig.queue, &format!("an image of {format:?}"), image.side(), whole, &pixels)?;
            same("the extent", extent_of(rig, handle)?, [5, 3, 0])?;
            same("the format", info(rig, handle, UR_IMAGE_INFO_FORMAT)?, [order.0, number])?;
            rig.context.unsampled_image(&rig.device, image.source())?;
            trusting!(rig.context.sampled_image(&rig.device, image.source(), &super::NEAREST))?;
        }
    }
    Ok(())
}

fn support(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_BINDLESS_IMAGES_SUPPORT_EXP, "bindless images")?;
    let (api, context, device) = (rig.context.api(), &rig.context, &rig.device);
    let plane = |format, width| Layout::new(UR_MEM_TYPE_IMAGE2D, format, [width, 2, 1]);
    let widest: usize = device.info(UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH)?;
    let rgb = ur_image_format_t { channelOrder: UR_IMAGE_CHANNEL_ORDER_RGB, ..RGBA8 };
    let shapes = SHAPES.into_iter().chain([CUBEMAP, GATHER]);
    let layouts = shapes.map(|(_, kind, extent)| Layout::new(kind, RGBA8, extent)).chain([
        plane(R8, widest),
        plane(R8, 1 << 30),
        plane(rgb, 8),
        plane(R8, 8).with_levels(3),
        Layout::new(UR_MEM_TYPE_IMAGE1D, R8, [100_000, 1, 1]),
    ]);
    for (index, layout) in layouts.enumerate() {
        let memory = context.allocate_image(device, layout).ok();
        let source = memory.as_ref().map(|memory| (memory.handle, layout));
        let sampler = ur_sampler_desc_t { normalizedCoords: true, ..super::NEAREST };
        let sampled = source.map(|it| trusting!(context.sampled_image(device, it, &sampler)));
        let unsampled = source.map(|source| context.unsampled_image(device, source));
        for (what, query, is_made) in [
            ("memory", api.urBindlessImagesGetImageMemoryHandleTypeSupportExp, memory.is_some()),
            (
                "a sampled handle",
                api.urBindlessImagesGetImageSampledHandleSupportExp,
                sampled.is_some_and(|it| it.is_ok()),
            ),
            (
                "an unsampled handle",
                api.urBindlessImagesGetImageUnsampledHandleSupportExp,
                unsampled.is_some_and(|it| it.is_ok()),
            ),
        ] {
            let (Layout { format, description }, mut answer) = (&layout, 2);
            let kind = UR_EXP_IMAGE_MEM_TYPE_OPAQUE_HANDLE;
            let code = trusting!(query(
                context.raw(),
                device.raw(),
                description,
                format,
                kind,
                &mut answer
            ));
            rig.adapter().check("a query of support", code)?;
            same(&format!("the support of {what} for image {index}"), answer, is_made.into())?;
        }
    }
    Image::new(rig, plane(R8, widest)).map(drop)
}

fn levels(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_MIPMAP_SUPPORT_EXP, "mipmaps")?;
    for (_, kind, extent) in &SHAPES[..3] {
        let mipmap = Image::new(rig, Layout::new(*kind, RGBA8, *extent).with_levels(4))?;
        let level = |level: u32| -> Outcome<_> {
            let sides = extent.map(|side| (side >> level).max(1));
            let handle = rig.context.mipmap_level(&rig.device, mipmap.memory.handle, level)?;
            same("a level's extent", extent_of(rig, handle)?.map(|side| side.max(1)), sides)?;
            let (side, whole) =
                (PixelSide::image(handle, Layout::new(*kind, RGBA8, sides)), in_bytes(sides, 4));
            Ok((side, whole, noise(level as usize, whole.iter().product())))
        };
        let levels = (0..4).map(level).collect::<Outcome<Vec<_>>>()?;
        levels
            .iter()
            .try_for_each(|(side, whole, pixels)| write(&rig.queue, *side, *whole, pixels))?;
        for (side, whole, pixels) in levels {
            holds(&rig.queue, "a level", side, whole, &pixels)?;
        }
    }
    Ok(())
}

fn slice(rig: &Rig) -> Outcome {
    let plane = Image::new(rig, Layout::new(UR_MEM_TYPE_IMAGE2D, RGBA8, [4, 4, 1]))?;
    let volume = Image::new(rig, Layout::new(UR_MEM_TYPE_IMAGE3D, RGBA8, [4, 4, 3]))?;
    let (pixels, mut model) = (noise(0, 64), noise(1, 192));
    write(&rig.queue, plane.side(), [16, 4, 1], &pixels)?;
    write(&rig.queue, volume.side(), [16, 4, 3], &model)?;
    trusting!(rig.queue.copy_pixels(volume.side().at([0, 0, 1]), plane.side(), [16, 4, 1]))?;
    model[64..128].copy_from_slice(&pixels);
    holds(&rig.queue, "the 3D image", volume.side(), [16, 4, 3], &model)
}

fn peer(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_BINDLESS_IMAGES_SUPPORT_EXP, "bindless images")?;
    let Pair { queues, context, devices } = Pair::new(two_devices(rig)?)?;
    let (layout, whole) = (Layout::new(UR_MEM_TYPE_IMAGE3D, RGBA8, [4, 4, 4]), [16, 4, 4]);
    let memory = context.allocate_image(&devices[0], layout)?;
    let (image, far) = (
        PixelSide::image(memory.handle, layout),
        context.allocate(&devices[1], Kind::Device, 512)?,
    );
    queues[1].write(&far, 0, &noise(0, 256))?;
    trusting!(queues[0].copy_pixels(image, PixelSide::memory(far.start(), layout), whole))?;
    trusting!(queues[0].copy_pixels(PixelSide::memory(far.at(256), layout), image, whole))?;
    queues[0].finish()?;
    same_bytes("the pixels", &queues[1].read(&far, 256, 256)?, &noise(0, 256))?;
    let refused =
        trusting!(queues[1].copy_pixels(image, PixelSide::memory(far.start(), layout), whole));
    same(
        "a copy on the other device",
        refused.map_err(|it| it.code),
        Err(UR_RESULT_ERROR_INVALID_DEVICE),
    )
}

fn partly_pinned(rig: &Rig) -> Outcome {
    let (layout, whole) = (Layout::new(UR_MEM_TYPE_IMAGE2D, RGBA8, [64, 64, 1]), [256, 64, 1]);
    let (image, pixels, context) = (Image::new(rig, layout)?, noise(0, 16_384), rig.context.raw());
    let memory = rig.context.allocate_with(&rig.device, Kind::Pageable, 16_384, 4096, None)?;
    let (start, side) = (memory.start(), PixelSide::memory(memory.start(), layout));
    write(&rig.queue, image.side(), whole, &pixels)?;
    ur!(rig, urUSMImportExp(context, start.cast(), 4096))?;
    let copied = trusting!(rig.queue.copy_pixels(side, image.side(), whole));
    let finished = rig.queue.finish();
    ur!(rig, urUSMReleaseExp(context, start.cast()))?;
    copied.and(finished)?;
    rig.holds("the pixels", &memory, &pixels)
}

fn released_early(rig: &Rig) -> Outcome {
    let (layout, whole) = (Layout::new(UR_MEM_TYPE_IMAGE2D, RGBA8, [8, 8, 1]), [32, 8, 1]);
    let (first, second, queue) =
        (Image::new(rig, layout)?, Image::new(rig, layout)?, rig.new_queue(0)?);
    let (src, dst) = (rig.holding(Kind::Pageable, &[0; 256])?, rig.holding(Kind::Host, &[0; 256])?);
    let (gate, pixels) = (rig.gate(&queue)?, noise(0, 256));
    trusting!(queue.copy_pixels(first.side(), PixelSide::memory(src.start(), layout), whole))?;
    trusting!(queue.copy_pixels(second.side(), first.side(), whole))?;
    trusting!(queue.copy_pixels(PixelSide::memory(dst.start(), layout), second.side(), whole))?;
    drop((first, second));
    trusting!(src.start().copy_from_nonoverlapping(pixels.as_ptr(), pixels.len()));
    rig.holds("the destination behind the gate", &dst, &[0; 256])?;
    open(&gate)?;
    queue.finish()?;
    rig.holds("the destination", &dst, &pixels)
}

/// Gives the memory and its pitch.
pub fn allocate_pitched(
    rig: &Rig,
    width: usize,
    height: usize,
) -> urchin_client::Result<(*mut u8, usize)> {
    let (context, device, mut memory, mut pitch) =
        (rig.context.raw(), rig.device.raw(), null_mut(), 0);
    let pool = null_mut();
    ur!(
        rig,
        urUSMPitchedAllocExp(
            context,
            device,
            null(),
            pool,
            width,
            height,
            4,
            &mut memory,
            &mut pitch
        )
    )?;
    Ok((memory.cast(), pitch))
}

fn pitched(rig: &Rig) -> Outcome {
    let alignment =
        rig.device.info::<u32>(UR_DEVICE_INFO_IMAGE_PITCH_ALIGN_EXP).unwrap_or(0).max(4);
    for width in [4, 100, 4096] {
        let (memory, pitch) = allocate_pitched(rig, width, 5)?;
        let size: usize = ask(&rig.context, memory, UR_USM_ALLOC_INFO_SIZE)?;
        ur!(rig, urUSMFree(rig.context.raw(), memory.cast()))?;
        require!(
            pitch >= width
                && size >= 5 * pitch
                && (memory.addr() | pitch).is_multiple_of(alignment as usize),
            "5 rows of {width} bytes get a pitch of {pitch} in {size} bytes at {memory:?}"
        );
    }
    Ok(())
}

fn between_memories(rig: &Rig) -> Outcome {
    let layout = |extent| Layout::new(UR_MEM_TYPE_IMAGE3D, RGBA8, extent);
    let (to, from, part) = ([4, 2, 1], [8, 1, 0], [20, 3, 2]);
    let (given, mut model) = (noise(0, 50 * 5 * 2), noise(1, 28 * 6 * 3));
    let before = model.clone();
    copy_box(
        &mut model,
        Place::within([28, 6, 3], to),
        &given,
        Place::within([50, 5, 2], from),
        part,
    );
    for (dst_kind, src_kind) in Kind::ALL.into_iter().flat_map(|a| Kind::ALL.map(|b| (a, b))) {
        let (dst, src) = (rig.holding(dst_kind, &before)?, rig.holding(src_kind, &given)?);
        let into = PixelSide::memory(dst.start(), layout([7, 6, 3])).at(to);
        let out_of = PixelSide::memory(src.start(), layout([9, 5, 2]).with_pitch(50)).at(from);
        trusting!(rig.queue.copy_pixels(into, out_of, part))?;
        rig.queue.finish()?;
        rig.holds(&format!("{dst_kind} memory from {src_kind}"), &dst, &model)?;
    }
    Ok(())
}
