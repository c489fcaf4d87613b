//! What devices, contexts and queues say of themselves, and how long they live.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use urchin_client::abi::*;
use urchin_client::{Handle, Kind, Object, Transfer};

use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, Stop, same, same_bytes};
use crate::rig::Rig;
use crate::script::{noise, repeated};

pub fn add(catalog: &mut Catalog) {
    catalog.code(
        "object/device-queries",
        Spec,
        "Each device query that is not optional is answered, with its type's size.",
        device_queries,
    );
    catalog.code(
        "object/device-limits",
        Spec,
        "A device's limits agree with each other.",
        device_limits,
    );
    catalog.code(
        "object/relations",
        Spec,
        "Each object names those that it was made from.",
        relations,
    );
    catalog.code(
        "object/short-list",
        Spec,
        "A list of handles is cut to the room that is given.",
        short_list,
    );
    catalog.code(
        "object/reference-counts",
        Spec,
        "A retain adds one reference, and a release takes one.",
        reference_counts,
    );
    catalog.code(
        "object/queue-flags",
        Spec,
        "A queue with any of the hints works, and tells its flags.",
        queue_flags,
    );
    catalog.code(
        "object/context-deleter",
        Spec,
        "A context calls its deleter once, at its end.",
        context_deleter,
    );
    catalog.code(
        "object/release-order",
        Urchin,
        "An object keeps those alive that it was made from.",
        release_order,
    );
    catalog.code("object/threads", Spec, "Threads may share a context and a queue.", threads);
}

fn device_queries(rig: &Rig) -> Outcome {
    // Later queries are missing from some releases, or have different numbers in them.
    for query in (0..=UR_DEVICE_INFO_USE_NATIVE_ASSERT.0).map(ur_device_info_t) {
        let Some(shape) = query.shape() else { continue };
        let bytes = match rig.device.list::<u8>(query) {
            Err(error) if error.is_unsupported() && query.is_optional() => continue,
            answer => answer.map_err(|error| {
                Stop::failed("no answer", format!("query {}: {error}", query.0))
            })?,
        };
        let fits = match shape {
            Shape::Scalar(size) => bytes.len() == size,
            Shape::List(size) => bytes.len().is_multiple_of(size),
            Shape::Text => bytes.last() == Some(&0),
        };
        require!(fits, "query {} is a {shape:?}, but its answer is {bytes:?}", query.0);
    }
    Ok(())
}

fn device_limits(rig: &Rig) -> Outcome {
    let device = &rig.device;
    let (largest, all): (u64, u64) = (
        device.info(UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE)?,
        device.info(UR_DEVICE_INFO_GLOBAL_MEM_SIZE)?,
    );
    require!(
        (1..=all).contains(&largest),
        "an allocation may have {largest} bytes, of {all} in all"
    );
    let sizes = device.list::<usize>(UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES)?;
    same(
        "the number of dimensions",
        device.info::<u32>(UR_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS)? as usize,
        sizes.len(),
    )?;
    let group: usize = device.info(UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE)?;
    require!(
        sizes.iter().all(|size| (1..=group).contains(size)),
        "a group of {group} items may be {sizes:?} long"
    );
    require!(
        device.info::<u32>(UR_DEVICE_INFO_MAX_COMPUTE_UNITS)? > 0,
        "the device has no compute unit"
    );
    require!(device.flag(UR_DEVICE_INFO_AVAILABLE)?, "the device is not available");
    Ok(())
}

fn relations(rig: &Rig) -> Outcome {
    let (platform, device) = (rig.device.platform()?, rig.device.raw());
    same("the platform's adapter", platform.info(UR_PLATFORM_INFO_ADAPTER)?, rig.adapter().raw())?;
    // libsycl gives SPIR-V only to a platform that reports OpenCL or Level Zero.
    let backend = if rig.device.is_on_spirv_platform()? { UR_BACKEND_OPENCL } else { rig.backend };
    same("the platform's backend", rig.device.reported_backend()?, backend)?;
    require!(platform.devices()?.contains(&rig.device), "the device is not among its platform's");
    same("the context's devices", rig.context.list(UR_CONTEXT_INFO_DEVICES)?, vec![device])?;
    same("their number", rig.context.info(UR_CONTEXT_INFO_NUM_DEVICES)?, 1u32)?;
    same("the queue's context", rig.queue.info(UR_QUEUE_INFO_CONTEXT)?, rig.context.raw())?;
    same("the queue's device", rig.queue.info(UR_QUEUE_INFO_DEVICE)?, device)
}

fn short_list(rig: &Rig) -> Outcome {
    let (platform, mut found) = (rig.device.platform()?, [null_mut(); 2]);
    ur!(rig, urDeviceGet(platform.raw(), UR_DEVICE_TYPE_ALL, 1, found.as_mut_ptr(), null_mut()))?;
    same("the array with room for one", found, [platform.devices()?[0].raw(), null_mut()])
}

pub fn counts<H: Handle>(what: &str, object: &Object<H>, query: H::Query) -> Outcome {
    let before: u32 = object.info(query)?;
    let second = object.clone();
    same(&format!("the count of a retained {what}"), object.info(query)?, before + 1)?;
    drop(second);
    same(&format!("the count of a released {what}"), object.info(query)?, before)
}

fn reference_counts(rig: &Rig) -> Outcome {
    let event = rig.queue.marker(&[])?;
    rig.queue.finish()?;
    counts("adapter", &rig.adapter().object(), UR_ADAPTER_INFO_REFERENCE_COUNT)?;
    counts("context", &rig.context, UR_CONTEXT_INFO_REFERENCE_COUNT)?;
    counts("queue", &rig.queue, UR_QUEUE_INFO_REFERENCE_COUNT)?;
    counts("event", &event, UR_EVENT_INFO_REFERENCE_COUNT)?;
    counts("buffer", &rig.context.buffer(64)?, UR_MEM_INFO_REFERENCE_COUNT)
}

fn queue_flags(rig: &Rig) -> Outcome {
    for flags in [
        UR_QUEUE_FLAG_PROFILING_ENABLE,
        UR_QUEUE_FLAG_PRIORITY_LOW,
        UR_QUEUE_FLAG_PRIORITY_HIGH,
        UR_QUEUE_FLAG_SUBMISSION_BATCHED,
        UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE,
        UR_QUEUE_FLAG_DISCARD_EVENTS,
        UR_QUEUE_FLAG_USE_DEFAULT_STREAM,
        UR_QUEUE_FLAG_SYNC_WITH_DEFAULT_STREAM,
    ] {
        let (queue, buffer) = (rig.new_queue(flags)?, rig.context.buffer(64)?);
        queue.fill_buffer(&buffer, &[1, 2], 0, 64)?;
        same_bytes("the buffer", &queue.read_buffer(&buffer, 0, 64)?, &repeated(&[1, 2], 64))?;
        // A hint may be dropped.
        let told = queue.info::<u32>(UR_QUEUE_INFO_FLAGS)?;
        let is_true = told == flags || (told == 0 && flags != UR_QUEUE_FLAG_PROFILING_ENABLE);
        require!(is_true, "a queue with the flags {flags:#x} tells {told:#x}");
    }
    Ok(())
}

fn context_deleter(rig: &Rig) -> Outcome {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    unsafe extern "C" fn count(_: *mut c_void) {
        CALLS.fetch_add(1, SeqCst);
    }
    let (context, before) = (rig.device.context()?, CALLS.load(SeqCst));
    ur!(rig, urContextSetExtendedDeleter(context.raw(), Some(count), null_mut()))?;
    drop(context.clone());
    same("the calls while the context lives", CALLS.load(SeqCst) - before, 0)?;
    drop(context);
    same("the calls after its end", CALLS.load(SeqCst) - before, 1)
}

fn release_order(rig: &Rig) -> Outcome {
    let context = rig.device.context()?;
    let (queue, buffer) = (context.queue(&rig.device, 0)?, context.buffer(99)?);
    drop(context);
    queue.fill_buffer(&buffer, &[1, 2, 3], 0, 99)?;
    same_bytes("the buffer", &queue.read_buffer(&buffer, 0, 99)?, &repeated(&[1, 2, 3], 99))?;
    let event = queue.marker(&[])?;
    drop((queue, buffer));
    Ok(event.wait()?)
}

fn threads(rig: &Rig) -> Outcome {
    let (context, device, shared) = (&rig.context, &rig.device, &rig.queue);
    rig.allocate(Kind::Device, 1)?;
    let work = |thread: usize| {
        let own = context.queue(device, 0)?;
        (1..20).try_for_each(|round| {
            let pattern = &noise(thread, round * 7);
            let size = pattern.len() * 50;
            let memory = context.allocate(device, Kind::Device, size)?;
            let filled = trusting!(
                shared.enqueue(&Transfer::Fill { dst: memory.start(), pattern, size }, &[])
            )?;
            shared.flush()?;
            own.barrier(&[&filled])?;
            same_bytes("a thread's memory", &own.read(&memory, 0, size)?, &repeated(pattern, size))
        })
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..6).map(|thread| scope.spawn(move || work(thread))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a case does not panic"))
    })
}
