//! Images and samplers that a kernel takes as arguments.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Buffer, Kind, Object, Queue, Result};

use super::model::{Place, copy_box, in_bytes, inner_box};
use super::{NEAREST, RGBA_FLOAT, RGBA8, SHAPES, Shape, describe, offset, region};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, same, same_bytes};
use crate::rig::{Rig, open};
use crate::script::noise;

pub fn add(catalog: &mut Catalog) {
    let rule = "A box is written, copied and read with any pitches, and no other byte changes.";
    for shape in SHAPES {
        catalog.code(format!("images/copies/{}", shape.0), Spec, rule, move |rig| {
            copies(rig, shape, (RGBA8, 4), Kind::Pageable)?;
            copies(rig, shape, (RGBA_FLOAT, 16), Kind::Host)
        });
    }
    let rule = "An image starts as the host's pixels, and tells its shape.";
    catalog.code("images/initial-pixels", Spec, rule, initial_pixels);
    let rule = "A sampler tells how it samples, also after a trip through its native handle.";
    catalog.code("images/sampler", Spec, rule, sampler);
    let rule = "An image that is made from another's native handle has the same pixels.";
    catalog.code("images/native", Spec, rule, native);
    let rule = "Copies keep their order behind a host task, and outlive their released images.";
    catalog.code("images/released-early", Urchin, rule, released_early);
}

pub struct Image {
    pub memory: Buffer,
    kind: ur_mem_type_t,
}

impl Image {
    pub fn new(rig: &Rig, format: ur_image_format_t, given: ur_image_desc_t) -> Outcome<Self> {
        rig.needs(UR_DEVICE_INFO_IMAGE_SUPPORT, "images")?;
        Ok(Self::create(rig, UR_MEM_FLAG_READ_WRITE, format, given, null())?)
    }

    pub fn create(
        rig: &Rig,
        flags: ur_mem_flags_t,
        format: ur_image_format_t,
        given: ur_image_desc_t,
        host: *const u8,
    ) -> Result<Self> {
        let (context, host) = (rig.context.raw(), host.cast_mut().cast());
        let create = |out| ur!(rig, urMemImageCreate(context, flags, &format, &given, host, out));
        let memory = trusting!(Object::create(rig.adapter(), create))?;
        Ok(Self { memory, kind: given.r#type })
    }

    /// The layers of a 1D array count along the second axis.
    fn axes(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        if self.kind == UR_MEM_TYPE_IMAGE1D_ARRAY { [x, z, y] } else { [x, y, z] }
    }

    /// Enqueues a read or a write of the box at `origin`. `host` comes with its two pitches.
    pub fn transfer(
        &self,
        queue: &Queue,
        is_read: bool,
        (origin, extent): ([usize; 3], [usize; 3]),
        (host, row, slice): (*const u8, usize, usize),
    ) -> Result {
        let (api, image, host) = (queue.api(), self.memory.raw(), host.cast_mut().cast());
        let call = if is_read { api.urEnqueueMemImageRead } else { api.urEnqueueMemImageWrite };
        let (at, size) = (offset(self.axes(origin)), region(self.axes(extent)));
        let (raw, none) = (queue.raw(), null_mut());
        let code = trusting!(call(raw, image, false, at, size, row, slice, host, 0, null(), none));
        queue.adapter().check("urEnqueueMemImageRead or Write", code)
    }

    pub fn copy_from(&self, queue: &Queue, src: &Self, boxes: [[usize; 3]; 3]) -> Result {
        let [to, from, extent] = boxes.map(|sizes| self.axes(sizes));
        let (raw, src, dst) = (queue.raw(), src.memory.raw(), self.memory.raw());
        let (from, to, size) = (offset(from), offset(to), region(extent));
        ur!(queue, urEnqueueMemImageCopy(raw, src, dst, from, to, size, 0, null(), null_mut()))
    }

    fn holds(&self, rig: &Rig, what: &str, extent: [usize; 3], expected: &[u8]) -> Outcome {
        let mut found = vec![0; expected.len()];
        self.transfer(&rig.queue, true, ([0; 3], extent), (found.as_mut_ptr(), 0, 0))?;
        rig.queue.finish()?;
        same_bytes(what, &found, expected)
    }

    fn size(&self, rig: &Rig, query: ur_image_info_t) -> Result<usize> {
        let mut size = 0usize;
        let out = (&raw mut size).cast();
        ur!(rig, urMemImageGetInfo(self.memory.raw(), query, 8, out, null_mut())).map(|()| size)
    }
}

fn copies(
    rig: &Rig,
    (_, kind, extent): Shape,
    (format, pixel): (ur_image_format_t, usize),
    memory: Kind,
) -> Outcome {
    let image = || Image::new(rig, format, describe(kind, extent));
    let (first, second, queue) = (image()?, image()?, &rig.queue);
    let (whole, (origin, part)) = (in_bytes(extent, pixel), inner_box(extent));
    let mut models = [0, 1].map(|seed| noise(seed, whole.iter().product()));
    first.transfer(queue, false, ([0; 3], extent), (models[0].as_ptr(), 0, 0))?;
    second.transfer(queue, false, ([0; 3], extent), (models[1].as_ptr(), 0, 0))?;
    queue.finish()?;

    let (bytes, row) = (in_bytes(part, pixel), (part[0] + 3) * pixel);
    let (loose, inner) = (
        Place { offset: 0, row, slice: row * (part[1] + 1) },
        Place::within(whole, in_bytes(origin, pixel)),
    );
    let (given, mut read) = (noise(2, loose.slice * part[2]), noise(3, loose.slice * part[2]));
    let (src, dst) = (rig.holding(memory, &given)?, rig.holding(memory, &read)?);
    let slice = if extent[2] > 1 { loose.slice } else { 0 };
    first.transfer(queue, false, (origin, part), (src.start(), row, slice))?;
    second.copy_from(queue, &first, [[0; 3], origin, part])?;
    second.transfer(queue, true, (origin, part), (dst.start(), row, slice))?;
    queue.finish()?;

    copy_box(&mut models[0], inner, &given, loose, bytes);
    copy_box(&mut models[1], Place::within(whole, [0; 3]), &given, loose, bytes);
    copy_box(&mut read, loose, &models[1], inner, bytes);
    first.holds(rig, "the written image", extent, &models[0])?;
    second.holds(rig, "the copy", extent, &models[1])?;
    rig.holds("the box that was read", &dst, &read)
}

fn initial_pixels(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_IMAGE_SUPPORT, "images")?;
    let (extent, loose) = ([5, 4, 3], Place { offset: 0, row: 32, slice: 160 });
    let (given, mut packed) = (noise(0, 480), vec![0; 240]);
    copy_box(&mut packed, Place::within([20, 4, 3], [0; 3]), &given, loose, [20, 4, 3]);
    let volume = describe(UR_MEM_TYPE_IMAGE3D, extent);
    let volume = ur_image_desc_t { rowPitch: loose.row, slicePitch: loose.slice, ..volume };
    for flag in [UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, UR_MEM_FLAG_USE_HOST_POINTER] {
        let image = Image::create(rig, flag, RGBA8, volume, given.as_ptr())?;
        image.holds(rig, "the new image", extent, &packed)?;
        for (what, query, size) in [
            ("the width", UR_IMAGE_INFO_WIDTH, 5),
            ("the height", UR_IMAGE_INFO_HEIGHT, 4),
            ("the depth", UR_IMAGE_INFO_DEPTH, 3),
            ("the number of layers", UR_IMAGE_INFO_ARRAY_SIZE, 0),
            ("a pixel's size", UR_IMAGE_INFO_ELEMENT_SIZE, 4),
        ] {
            same(what, image.size(rig, query)?, size)?;
        }
        same("the context", image.memory.info(UR_MEM_INFO_CONTEXT)?, rig.context.raw())?;
        same("the count", image.memory.clone().info(UR_MEM_INFO_REFERENCE_COUNT)?, 2u32)?;
    }
    Ok(())
}

fn sampler(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_IMAGE_SUPPORT, "images")?;
    let (context, mode) = (rig.context.raw(), UR_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT);
    let (filter, mut handle) = (UR_SAMPLER_FILTER_MODE_LINEAR, 0);
    let given = ur_sampler_desc_t {
        normalizedCoords: true,
        addressingMode: mode,
        filterMode: filter,
        ..NEAREST
    };
    let made = rig.create(|out| ur!(rig, urSamplerCreate(context, &given, out)))?;
    ur!(rig, urSamplerGetNativeHandle(made.raw(), &mut handle))?;
    let wrapped =
        rig.create(|out| ur!(rig, urSamplerCreateWithNativeHandle(handle, context, null(), out)))?;
    for sampler in [wrapped, made] {
        same("the context", sampler.info(UR_SAMPLER_INFO_CONTEXT)?, context)?;
        same("the count", sampler.clone().info(UR_SAMPLER_INFO_REFERENCE_COUNT)?, 2u32)?;
        same("being normalized", sampler.flag(UR_SAMPLER_INFO_NORMALIZED_COORDS)?, true)?;
        same("the addressing", sampler.info(UR_SAMPLER_INFO_ADDRESSING_MODE)?, mode.0)?;
        same("the filter", sampler.info(UR_SAMPLER_INFO_FILTER_MODE)?, filter.0)?;
    }
    Ok(())
}

fn native(rig: &Rig) -> Outcome {
    let (kind, extent, pixels) = (UR_MEM_TYPE_IMAGE2D, [6, 5, 1], noise(0, 120));
    let (given, context, mut handle) = (describe(kind, extent), rig.context.raw(), 0);
    let image = Image::new(rig, RGBA8, given)?;
    image.transfer(&rig.queue, false, ([0; 3], extent), (pixels.as_ptr(), 0, 0))?;
    ur!(rig, urMemGetNativeHandle(image.memory.raw(), rig.device.raw(), &mut handle))?;
    let memory = rig.create(|out| {
        ur!(rig, urMemImageCreateWithNativeHandle(handle, context, &RGBA8, &given, null(), out))
    })?;
    let wrapped = Image { memory, kind };
    wrapped.holds(rig, "the wrapped image", extent, &pixels)?;
    same("its height", wrapped.size(rig, UR_IMAGE_INFO_HEIGHT)?, 5)?;
    drop(wrapped);
    image.holds(rig, "the image that was lent", extent, &pixels)
}

fn released_early(rig: &Rig) -> Outcome {
    let (extent, pixels) = ([8, 8, 1], noise(0, 256));
    let image = || Image::new(rig, RGBA8, describe(UR_MEM_TYPE_IMAGE2D, extent));
    let (first, second, queue) = (image()?, image()?, rig.new_queue(0)?);
    let (src, dst) = (rig.holding(Kind::Pageable, &[0; 256])?, rig.holding(Kind::Host, &[0; 256])?);
    let gate = rig.gate(&queue)?;
    first.transfer(&queue, false, ([0; 3], extent), (src.start(), 0, 0))?;
    second.copy_from(&queue, &first, [[0; 3], [0; 3], extent])?;
    second.transfer(&queue, true, ([0; 3], extent), (dst.start(), 0, 0))?;
    drop((first, second));
    trusting!(src.start().copy_from_nonoverlapping(pixels.as_ptr(), pixels.len()));
    rig.holds("the destination behind the gate", &dst, &[0; 256])?;
    open(&gate)?;
    queue.finish()?;
    rig.holds("the destination", &dst, &pixels)
}
