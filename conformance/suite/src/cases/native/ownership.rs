//! Checks who releases a native handle. OpenCL exposes its reference counts. With other drivers, a
//! double release fails, and a simulated driver reports a leak at exit.

use std::ptr::null_mut;

use urchin_client::abi::*;
use urchin_client::{Argument, Queue};

use super::import;
use crate::Demand::Spec;
use crate::case::Catalog;
use crate::driver::{Driver, address};
use crate::kernels::{Image, apply, words};
use crate::outcome::{Outcome, same, same_bytes};
use crate::rig::Rig;

/// The functions that make and release a stream, memory, an event and a module.
const CUDA: [[&str; 2]; 4] = [
    ["cuStreamCreate", "cuStreamDestroy_v2"],
    ["cuMemAlloc_v2", "cuMemFree_v2"],
    ["cuEventCreate", "cuEventDestroy_v2"],
    ["cuModuleLoadData", "cuModuleUnload"],
];
const HIP: [[&str; 2]; 4] = [
    ["hipStreamCreateWithFlags", "hipStreamDestroy"],
    ["hipMalloc", "hipFree"],
    ["hipEventCreateWithFlags", "hipEventDestroy"],
    ["hipModuleLoadData", "hipModuleUnload"],
];

pub fn add(catalog: &mut Catalog) {
    let rule = "The adapter releases a native handle once if it owns it, and never if it does not.";
    catalog.code("native/ownership", Spec, rule, |rig| {
        let driver = Driver::under(rig)?;
        [false, true].into_iter().try_for_each(|owned| match rig.backend {
            UR_BACKEND_OPENCL => counted_by_opencl(rig, &driver, owned),
            UR_BACKEND_CUDA => made_by_gpu_driver(rig, &driver, owned, CUDA),
            UR_BACKEND_HIP => made_by_gpu_driver(rig, &driver, owned, HIP),
            _ => made_by_level_zero(rig, &driver, owned),
        })
    });
}

fn counted_by_opencl(rig: &Rig, driver: &Driver, owned: bool) -> Outcome {
    let (queue, buffer) = (rig.new_queue(0)?, rig.context.buffer(64)?);
    // `query` is the kind's `CL_…_REFERENCE_COUNT`.
    let check = |kind: &str, query, native, import_and_release: &dyn Fn(usize) -> Outcome| {
        let count = || {
            // An adapter may put a release off until its queues are idle.
            [&queue, &rig.queue].into_iter().try_for_each(Queue::finish)?;
            let mut count = 0u32;
            driver
                .call(&format!("clGet{kind}Info"), &[native, query, 4, address(&mut count)])
                .map(|()| count)
        };
        let before = count()?;
        if owned {
            driver.call(&format!("clRetain{kind}"), &[native])?;
        }
        import_and_release(native)?;
        let what = format!("the count of a {kind} that was imported with owned = {owned}");
        same(&what, count()?, before)
    };
    let native = native!(queue, urQueueGetNativeHandle, null_mut())?;
    check("CommandQueue", 0x1092, native, &|raw| import::queue(rig, raw, owned).map(drop))?;
    let native = native!(buffer, urMemGetNativeHandle, rig.device.raw())?;
    check("MemObject", 0x1105, native, &|raw| import::buffer(rig, raw, owned).map(drop))?;
    // No work touches these, so the driver's own references to them do not change.
    let context = rig.device.context()?;
    let native = native!(context, urContextGetNativeHandle)?;
    check("Context", 0x1080, native, &|raw| import::context(rig, raw, owned).map(drop))?;
    let native =
        driver.returned("clCreateUserEvent", &[native!(rig.context, urContextGetNativeHandle)?])?;
    driver.call("clSetUserEventStatus", &[native, 0])?;
    check("Event", 0x11d2, native, &|raw| import::event(rig, raw, owned).map(drop))?;
    driver.call("clReleaseEvent", &[native])?;
    let (program, kernel) = (rig.program()?, rig.kernel(c"conform_add")?);
    let native = native!(program, urProgramGetNativeHandle)?;
    check("Program", 0x1160, native, &|raw| import::program(rig, raw, owned).map(drop))?;
    let native = native!(kernel, urKernelGetNativeHandle)?;
    check("Kernel", 0x1192, native, &|raw| import::kernel(rig, program, raw, owned).map(drop))
}

fn made_by_gpu_driver(rig: &Rig, driver: &Driver, owned: bool, calls: [[&str; 2]; 4]) -> Outcome {
    rig.program()?;
    let image = [Image::of(&rig.device)?.bytes, &[0]].concat();
    let made = calls.iter().zip([0, 64, 0, image.as_ptr() as usize]);
    let made = made.map(|([create, _], argument)| driver.create(create, &[argument]));
    let made = made.collect::<Outcome<Vec<_>>>()?;
    use_and_release(rig, made[0], made[1], made[2], owned)?;
    rig.check_program(&import::program(rig, made[3], owned)?)?;
    rig.queue.finish()?;
    let mut left = calls.iter().zip(made).filter(|_| !owned);
    left.try_for_each(|([_, release], handle)| driver.call(release, &[handle]))
}

fn made_by_level_zero(rig: &Rig, driver: &Driver, owned: bool) -> Outcome {
    let context = native!(rig.context, urContextGetNativeHandle)?;
    let device = native!(rig.device, urDeviceGetNativeHandle)?;
    // A call takes its owner, a descriptor, more arguments and the place of the new handle.
    let make = |name, owner: &[usize], descriptor: &[usize], more: &[usize]| {
        let (descriptor, mut handle) = (descriptor.as_ptr() as usize, 0usize);
        let arguments = [owner, &[descriptor], more, &[address(&mut handle)]].concat();
        driver.call(name, &arguments).map(|()| handle)
    };
    let (in_order_and_asynchronous, one_host_visible) = (2 | 2 << 32, 1 | 1 << 32);
    let (spirv, name) = (Image::of(&rig.device)?.bytes, c"conform_add".as_ptr() as usize);
    let (both, signals_the_host) = ([context, device], 4 << 32);
    let (own_queue, mut group) = (rig.new_queue(UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE)?, 0usize);
    let own_list = native!(own_queue, urQueueGetNativeHandle, null_mut())?;
    driver.call("zeCommandListGetOrdinal", &[own_list, address(&mut group)])?;
    let list = [0xe, 0, group, in_order_and_asynchronous, 0];
    let list = make("zeCommandListCreateImmediate", &both, &list, &[])?;
    let memory = make("zeMemAllocDevice", &[context], &[0x15, 0, 0], &[64, 64, device])?;
    let pool = make("zeEventPoolCreate", &[context], &[0x10, 0, one_host_visible], &[0, 0])?;
    let event = make("zeEventCreate", &[pool], &[0x11, 0, signals_the_host, 0], &[])?;
    let module = [0x1b, 0, 0, spirv.len(), spirv.as_ptr() as usize, 0, 0];
    let module = make("zeModuleCreate", &both, &module, &[])?;
    let kernel = make("zeKernelCreate", &[module], &[0x1d, 0, 0, name], &[])?;
    driver.call("zeEventHostSignal", &[event])?;

    use_and_release(rig, list, memory, event, owned)?;
    let (program, data) = (import::program(rig, module, owned)?, rig.counting()?);
    let add = import::kernel(rig, &program, kernel, owned)?;
    apply(&rig.queue, &add, Argument::Pointer(data.start()), 2, &[])?;
    drop((add, program));
    rig.holds("the kernel's output", &data, &words(|index| index + 2))?;
    rig.queue.finish()?;
    if !owned {
        driver.call("zeKernelDestroy", &[kernel])?;
        driver.call("zeModuleDestroy", &[module])?;
        driver.call("zeEventDestroy", &[event])?;
        driver.call("zeMemFree", &[context, memory])?;
        driver.call("zeCommandListDestroy", &[list])?;
    }
    driver.call("zeEventPoolDestroy", &[pool])
}

fn use_and_release(rig: &Rig, queue: usize, memory: usize, event: usize, owned: bool) -> Outcome {
    let (queue, buffer) = (import::queue(rig, queue, owned)?, import::buffer(rig, memory, owned)?);
    import::event(rig, event, owned)?.wait()?;
    queue.fill_buffer(&buffer, &[8], 0, 64)?;
    same_bytes("the driver's memory", &queue.read_buffer(&buffer, 0, 64)?, &[8; 64])
}
