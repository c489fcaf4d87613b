//! Bindless images and imports on the simulated drivers, where a file plays the exporter's object.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};
use std::os::unix::fs::FileExt;
use std::ptr::null;

use urchin_abi::*;
use urchin_client::{ExternalMemory, Kind, Layout, PixelSide, Result, Semaphore, Transfer};
use urchin_testkit::{Fault, Simulator, Target};

use crate::faults::is_right;
use crate::on_targets;
use crate::rig::{Rig, in_child_with, noise};

const SIZE: usize = 8192;
const WHOLE: [usize; 3] = [32, 8, 1];
const RGBA8: ur_image_format_t = ur_image_format_t {
    channelOrder: UR_IMAGE_CHANNEL_ORDER_RGBA,
    channelType: UR_IMAGE_CHANNEL_TYPE_UNORM_INT8,
};
const SAMPLER: ur_sampler_desc_t = ur_sampler_desc_t {
    stype: UR_STRUCTURE_TYPE_SAMPLER_DESC,
    pNext: null(),
    normalizedCoords: true,
    addressingMode: UR_SAMPLER_ADDRESSING_MODE_NONE,
    filterMode: UR_SAMPLER_FILTER_MODE_LINEAR,
};
const BINARY: ur_exp_external_semaphore_type_t = UR_EXP_EXTERNAL_SEMAPHORE_TYPE_OPAQUE_FD;
const TIMELINE: ur_exp_external_semaphore_type_t = UR_EXP_EXTERNAL_SEMAPHORE_TYPE_TIMELINE_FD;

fn plane(side: usize) -> Layout {
    Layout::new(UR_MEM_TYPE_IMAGE2D, RGBA8, [side, side, 1])
}

fn exported(bytes: &[u8]) -> File {
    // SAFETY: the name is a C string, and the new descriptor is ours.
    let file = unsafe { File::from_raw_fd(libc::memfd_create(c"exported".as_ptr(), 0)) };
    file.write_all_at(bytes, 0).unwrap();
    file
}

fn contents<const N: usize>(file: &File) -> [u8; N] {
    let mut bytes = [0; N];
    file.read_exact_at(&mut bytes, 0).unwrap();
    bytes
}

/// Gives `import` a descriptor of its own, which a driver may close.
fn with_copy<T>(file: &File, import: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    let copy = file.try_clone().unwrap();
    let imported = import(copy.as_raw_fd())?;
    let _ = copy.into_raw_fd();
    Ok(imported)
}

fn memory(rig: &Rig, file: &File, size: usize) -> Result<ExternalMemory> {
    let kind = UR_EXP_EXTERNAL_MEM_TYPE_OPAQUE_FD;
    with_copy(file, |descriptor| rig.context.import_memory(&rig.device, kind, descriptor, size))
}

fn semaphore(rig: &Rig, file: &File, kind: ur_exp_external_semaphore_type_t) -> Result<Semaphore> {
    with_copy(file, |descriptor| rig.context.import_semaphore(&rig.device, kind, descriptor))
}

fn code<T>(result: Result<T>) -> ur_result_t {
    result.err().map_or(UR_RESULT_SUCCESS, |error| error.code)
}

/// Every kind of object, each released with work in flight.
fn tour(rig: &Rig, is_cuda: bool, seed: usize) -> Result {
    let (Rig { queue, context, device }, layout) = (rig, plane(8));
    let (file, word) = (exported(&noise(seed, SIZE)), exported(&[0; 8]));
    let (imported, out) = (memory(rig, &file, SIZE)?, context.allocate(device, Kind::Host, 512)?);
    let (mapped, image) = (imported.map(256, 512)?, context.allocate_image(device, layout)?);
    let side = PixelSide::image(image.handle, layout);
    // SAFETY: the sampler has no chain, and the copies name no pageable memory.
    unsafe {
        context.unsampled_image(device, (image.handle, layout))?;
        context.sampled_image(device, (image.handle, layout), &SAMPLER)?;
        // On HIP this odd address takes the pixels through a block on the device.
        queue.copy_pixels(
            side,
            PixelSide::memory(mapped.raw.cast::<u8>().add(1), layout),
            WHOLE,
        )?;
        queue.copy_pixels(PixelSide::memory(out.start(), layout), side, WHOLE)?;
        if is_cuda {
            context.allocate_image(device, layout.with_levels(2))?;
            let array = context.map_image(device, layout, imported.raw)?;
            let from = PixelSide::image(array.handle, layout);
            queue.copy_pixels(PixelSide::memory(out.at(256), layout), from, WHOLE)?;
            let timeline = semaphore(rig, &word, TIMELINE)?;
            queue.use_semaphore(&timeline, true, Some(3))?;
            queue.use_semaphore(&timeline, false, Some(3))?;
        }
    }
    drop((imported, mapped, image));
    queue.finish()?;
    let (found, given) = (queue.read(&out, 0, 512)?, noise(seed, SIZE));
    assert!(found[..256] == given[257..513], "wrong pixels and no error");
    assert!(!is_cuda || found[256..] == given[..256] && contents(&word) == 3u64.to_ne_bytes());
    Ok(())
}

on_targets!(each_call_may_fail_and_nothing_leaks: cuda = SimCuda, hip = SimHip("6.3.3"));
fn each_call_may_fail_and_nothing_leaks(target: Target) {
    target.in_child(|| {
        let (rig, simulator) = (Rig::new(), Simulator::of(target).unwrap());
        let tour = |seed| tour(&rig, target == Target::SimCuda, seed);
        tour(0).unwrap();
        for fault in [Fault::Unknown, Fault::OutOfMemory] {
            let is_past_the_end = |&n: &usize| {
                simulator.fail_call(n as u64, fault);
                let outcome = tour(n).and(rig.queue.finish());
                let call = simulator.failed_call();
                simulator.fail_call(0, fault);
                assert!(outcome.as_ref().err().is_none_or(|it| is_right(it, fault)), "{outcome:?}");
                tour(n + 1).unwrap_or_else(|error| panic!("after {call:?} failed: {error}"));
                call.is_none()
            };
            assert!((1..).find(is_past_the_end).unwrap() > 12);
        }
    });
}

on_targets!(a_lost_device_is_reported_and_nothing_leaks: cuda = SimCuda, hip = SimHip("6.3.3"));
fn a_lost_device_is_reported_and_nothing_leaks(target: Target) {
    target.in_child(|| {
        let (rig, is_cuda) = (Rig::new(), target == Target::SimCuda);
        tour(&rig, is_cuda, 0).unwrap();
        Simulator::of(target).unwrap().fail_call(9, Fault::Lost);
        assert_eq!(code(tour(&rig, is_cuda, 1)), UR_RESULT_ERROR_DEVICE_LOST);
    });
}

on_targets!(mappings_share_the_exporters_bytes: cuda = SimCuda, hip = SimHip("7.0.0"));
fn mappings_share_the_exporters_bytes(target: Target) {
    target.in_child(|| {
        let (rig, file) = (Rig::new(), exported(&[0; SIZE]));
        let imported = memory(&rig, &file, SIZE).unwrap();
        let [first, twin, far] = [3, 3, 8000].map(|offset| imported.map(offset, 4).unwrap());
        for (offset, size) in [(0, 0), (8000, 193), (u64::MAX, 2)] {
            assert_eq!(code(imported.map(offset, size)), UR_RESULT_ERROR_INVALID_SIZE);
        }
        drop((imported, twin));
        let fill = |dst: *mut _, size| {
            // SAFETY: the range is checked, and a mapping's end waits for the work.
            unsafe { rig.queue.submit(&Transfer::Fill { dst, pattern: &[7], size }) }
        };
        fill(first.raw.cast(), 2).unwrap();
        assert_eq!(code(fill(far.raw.cast(), 193)), UR_RESULT_ERROR_INVALID_SIZE);
        drop((first, far));
        rig.queue.finish().unwrap();
        assert_eq!(contents(&file), [0, 0, 0, 7, 7, 0]);
    });
}

#[test]
fn what_cannot_be_imported_is_refused() {
    Target::SimCuda.in_child(|| {
        let (rig, other, file) = (Rig::new(), Rig::new(), exported(&[0; SIZE]));
        assert_eq!(code(memory(&rig, &file, 0)), UR_RESULT_ERROR_INVALID_SIZE);
        let refused = memory(&rig, &File::open("/dev/null").unwrap(), SIZE).err().unwrap();
        assert!(refused.message.contains("importing memory failed"), "{refused}");
        let (dma, descriptor) = (UR_EXP_EXTERNAL_MEM_TYPE_DMA_BUF, file.as_raw_fd());
        let refused = rig.context.import_memory(&rig.device, dma, descriptor, SIZE);
        assert_eq!(code(refused), UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
        let imported = memory(&rig, &file, SIZE).unwrap();
        let map = |rig: &Rig, side| {
            // SAFETY: the memory is live.
            code(unsafe { rig.context.map_image(&rig.device, plane(side), imported.raw) })
        };
        assert_eq!(map(&rig, 46), UR_RESULT_ERROR_INVALID_IMAGE_SIZE);
        assert_eq!(map(&other, 8), UR_RESULT_ERROR_INVALID_CONTEXT);
        let timeline = semaphore(&rig, &file, TIMELINE).unwrap();
        assert_eq!(
            code(rig.queue.use_semaphore(&timeline, true, None)),
            UR_RESULT_ERROR_INVALID_VALUE
        );
        let elsewhere = other.queue.use_semaphore(&timeline, true, Some(1));
        assert_eq!(code(elsewhere), UR_RESULT_ERROR_INVALID_CONTEXT);
    });
}

/// Vulkan may be told to wait for a binary semaphore only after the driver has got its signal.
#[test]
fn a_binary_signal_has_left_the_backlog_on_return_unless_a_host_task_holds_it() {
    Target::SimCuda.in_child(|| {
        let (rig, file, size) = (Rig::new(), exported(&[0; 8]), 32 << 20);
        let (signal, device) =
            (semaphore(&rig, &file, BINARY).unwrap(), rig.allocate(Kind::Device, size));
        rig.queue.write(&device, 0, &vec![9; size]).unwrap();
        let mut host = vec![0; size];
        let download = Transfer::Copy { dst: host.as_mut_ptr(), src: device.start(), size };
        // SAFETY: the queue is waited for below.
        unsafe { rig.queue.submit(&download) }.unwrap();
        rig.queue.use_semaphore(&signal, true, None).unwrap();
        assert_eq!([host[0], host[size - 1]], [9; 2], "the copy ahead of it is still host work");
        rig.queue.use_semaphore(&signal, false, None).unwrap();
        rig.queue.finish().unwrap();

        let gate = rig.queue.gate().unwrap();
        rig.queue.use_semaphore(&signal, true, None).unwrap();
        drop(signal);
        assert_eq!(contents(&file), [0; 8]);
        assert!(gate.open());
        rig.queue.finish().unwrap();
        assert_eq!(contents(&file), 1u64.to_ne_bytes());
    });
}

#[test]
fn an_mi300_has_no_images_and_still_imports_memory() {
    in_child_with(Target::SimHip("7.0.0"), ("URCHIN_SIM_GFX", "gfx942"), || {
        let rig = Rig::new();
        assert_eq!(rig.device.flag(UR_DEVICE_INFO_BINDLESS_IMAGES_SUPPORT_EXP), Ok(false));
        let refused = rig.context.allocate_image(&rig.device, plane(8)).err().unwrap();
        assert!(
            refused.is_unsupported() && refused.message.contains("bindless images"),
            "{refused}"
        );
        memory(&rig, &exported(&[0; SIZE]), SIZE).unwrap().map(0, 8).unwrap();
    });
}
