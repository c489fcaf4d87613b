//! The driver's own handles, in both directions.

/// `native!(object, urQueueGetNativeHandle, more arguments…)`.
macro_rules! native {
    ($object:expr, $function:ident $(, $argument:expr)*) => {{
        let mut native = 0;
        ur!($object, $function($object.raw(), $($argument,)* &mut native)).map(|()| native)
    }};
}

mod import;
mod ownership;

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Context, Device, Kind, Platform, Queue, Transfer};

use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::driver::{Driver, address};
use crate::kernels::{apply, words};
use crate::outcome::{Outcome, Stop, same, same_bytes};
use crate::rig::{Rig, open};
use crate::script::noise;
use crate::stall::release_once_stalled;

const HIP_DEVICE_TO_HOST: usize = 2;

pub fn add(catalog: &mut Catalog) {
    let rule = "An object made from another's native handle works, and its release leaves the other whole.";
    type Code = fn(&Rig) -> Outcome;
    let round_trips: [(&str, Code); 9] = [
        ("platform", platform),
        ("device", device),
        ("context", context),
        ("queue", queue),
        ("event", event),
        ("complete-event", complete_event),
        ("buffer", buffer),
        ("program", program),
        ("kernel", kernel),
    ];
    for (name, code) in round_trips {
        catalog.code(format!("native/{name}"), Spec, rule, code);
    }
    let rule = "The driver reads a buffer's bytes through its native handle, used or not.";
    catalog.code("native/report/llvm-5881", Spec, rule, |rig| driver_reads(rig, rig.device.raw()));
    let rule = "A buffer gives its native handle for the null device that libsycl passes.";
    catalog.code("native/buffer-without-device", Urchin, rule, |rig| driver_reads(rig, null_mut()));
    ownership::add(catalog);
    let rule = "A native command runs in its queue's order.";
    catalog.code("native/command", Spec, rule, |rig| native_command(rig, false));
    catalog.code("native/command-held-up", Spec, rule, |rig| native_command(rig, true));
}

fn platform(rig: &Rig) -> Outcome {
    let own = rig.device.platform()?;
    let native = native!(own, urPlatformGetNativeHandle)?;
    let twin: Platform = rig.create(|out| {
        ur!(rig, urPlatformCreateWithNativeHandle(native, rig.adapter().raw(), null(), out))
    })?;
    same("the platform's name", twin.text(UR_PLATFORM_INFO_NAME)?, own.text(UR_PLATFORM_INFO_NAME)?)
}

fn device(rig: &Rig) -> Outcome {
    let native = native!(rig.device, urDeviceGetNativeHandle)?;
    let twin: Device = rig.create(|out| {
        ur!(rig, urDeviceCreateWithNativeHandle(native, rig.adapter().raw(), null(), out))
    })?;
    same("the device's name", twin.name()?, rig.device.name()?)?;
    same("its native handle", native!(twin, urDeviceGetNativeHandle)?, native)
}

fn works(context: &Context, queue: &Queue) -> Outcome {
    let buffer = context.buffer(64)?;
    queue.fill_buffer(&buffer, &[6], 0, 64)?;
    same_bytes("a buffer", &queue.read_buffer(&buffer, 0, 64)?, &[6; 64])
}

fn context(rig: &Rig) -> Outcome {
    let native = native!(rig.context, urContextGetNativeHandle)?;
    let twin = import::context(rig, native, false)?;
    same("its native handle", native!(twin, urContextGetNativeHandle)?, native)?;
    works(&twin, &twin.queue(&rig.device, 0)?)
}

fn queue(rig: &Rig) -> Outcome {
    let own = rig.new_queue(UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE)?;
    let native = native!(own, urQueueGetNativeHandle, null_mut())?;
    let twin = import::queue(rig, native, false)?;
    same("its native handle", native!(twin, urQueueGetNativeHandle, null_mut())?, native)?;
    works(&rig.context, &twin)?;
    drop(twin);
    works(&rig.context, &own)
}

fn event(rig: &Rig) -> Outcome {
    let (memory, other) = (rig.holding(Kind::Device, &[0; 4096])?, rig.new_queue(0)?);
    let own = trusting!(
        rig.queue.enqueue(&Transfer::Fill { dst: memory.start(), pattern: &[4], size: 4096 }, &[])
    )?;
    rig.queue.flush()?;
    let twin = import::event(rig, native!(own, urEventGetNativeHandle)?, false)?;
    other.barrier(&[&twin])?;
    same_bytes("the memory after the event", &other.read(&memory, 0, 4096)?, &[4; 4096])?;
    twin.wait()?;
    same("its status", twin.status()?, UR_EVENT_STATUS_COMPLETE)?;
    drop(twin);
    Ok(own.wait()?)
}

/// Small work on an idle queue may be done without the driver.
fn complete_event(rig: &Rig) -> Outcome {
    let (memory, queue) = (rig.holding(Kind::Host, &[0; 64])?, rig.new_queue(0)?);
    let fill = Transfer::Fill { dst: memory.start(), pattern: &[4], size: 64 };
    let own = trusting!(queue.enqueue(&fill, &[]))?;
    own.wait()?;
    let twin = import::event(rig, native!(own, urEventGetNativeHandle)?, false)?;
    same("its status", twin.status()?, UR_EVENT_STATUS_COMPLETE)?;
    queue.barrier(&[&twin])?;
    Ok(queue.finish()?)
}

fn buffer(rig: &Rig) -> Outcome {
    let mut expected = noise(0, 4096);
    let own = rig.buffer_of(&expected)?;
    let twin = import::buffer(rig, native!(own, urMemGetNativeHandle, rig.device.raw())?, false)?;
    rig.buffer_holds("the new buffer", &twin, &expected)?;
    rig.queue.write_buffer(&twin, 100, &[1; 50])?;
    expected[100..150].fill(1);
    drop(twin);
    rig.buffer_holds("the first buffer", &own, &expected)
}

fn program(rig: &Rig) -> Outcome {
    let own = rig.program()?;
    let native = native!(own, urProgramGetNativeHandle)?;
    let twin = import::program(rig, native, false)?;
    rig.check_program(&twin)?;
    drop(twin);
    rig.check_program(own)
}

fn kernel(rig: &Rig) -> Outcome {
    let (own, data, program) = (rig.kernel(c"conform_add")?, rig.counting()?, rig.program()?);
    let native = native!(own, urKernelGetNativeHandle)?;
    let twin = import::kernel(rig, program, native, false)?;
    // The two may share the driver's arguments, so each sets its own in turn.
    let other = rig.counting()?;
    for (kernel, memory) in [(&own, &data), (&twin, &other), (&own, &data)] {
        apply(&rig.queue, kernel, Argument::Pointer(memory.start()), 2, &[])?.wait()?;
    }
    drop(twin);
    apply(&rig.queue, &own, Argument::Pointer(other.start()), 2, &[])?.wait()?;
    [data, other]
        .iter()
        .try_for_each(|memory| rig.holds("the kernels' output", memory, &words(|index| index + 4)))
}

fn driver_reads(rig: &Rig, device: ur_device_handle_t) -> Outcome {
    let (used, unused) = (rig.buffer_of(&42u32.to_le_bytes())?, rig.context.buffer(4)?);
    for (buffer, expected) in [(&used, Some(42)), (&unused, None)] {
        let (native, mut word) = (native!(buffer, urMemGetNativeHandle, device)?, 0u32);
        require!(native != 0, "the native handle is null");
        let out = address(&mut word);
        match rig.backend {
            UR_BACKEND_CUDA => Driver::under(rig)?.call("cuMemcpyDtoH_v2", &[out, native, 4])?,
            UR_BACKEND_HIP => {
                Driver::under(rig)?.call("hipMemcpy", &[out, native, 4, HIP_DEVICE_TO_HOST])?
            }
            UR_BACKEND_OPENCL => {
                let queue = native!(rig.queue, urQueueGetNativeHandle, null_mut())?;
                Driver::under(rig)?.call("clEnqueueReadBuffer", &[queue, native, 1, 0, 4, out])?
            }
            _ => ur!(
                rig,
                urEnqueueUSMMemcpy(
                    rig.queue.raw(),
                    true,
                    out as _,
                    native as _,
                    4,
                    0,
                    null(),
                    null_mut()
                )
            )?,
        }
        require!(expected.is_none_or(|value| value == word), "the driver reads {word}, not 42");
    }
    Ok(())
}

/// Has the driver set 16 bytes in the middle of a buffer to 2.
fn driver_fills(rig: &Rig, queue: ur_queue_handle_t, buffer: usize) -> Outcome {
    let (driver, mut stream, mut two) = (Driver::under(rig)?, 0, 2u8);
    ur!(rig, urQueueGetNativeHandle(queue, null_mut(), &mut stream))?;
    match rig.backend {
        UR_BACKEND_CUDA => driver.call("cuMemsetD8Async", &[buffer + 16, 2, 16, stream]),
        UR_BACKEND_HIP => driver.call("hipMemsetD8Async", &[buffer + 16, 2, 16, stream]),
        UR_BACKEND_OPENCL => {
            driver.call("clEnqueueFillBuffer", &[stream, buffer, address(&mut two), 1, 16, 16])
        }
        _ => {
            static TWO: u8 = 2;
            driver.call(
                "zeCommandListAppendMemoryFill",
                &[stream, buffer + 16, &raw const TWO as usize, 1, 16],
            )
        }
    }
}

fn native_command(rig: &Rig, is_held_up: bool) -> Outcome {
    type Work<'a> = &'a mut dyn FnMut(ur_queue_handle_t);
    unsafe extern "C" fn run(queue: ur_queue_handle_t, work: *mut c_void) {
        // SAFETY: the spec has this called before the enqueue returns, while `work` lives.
        unsafe { (*work.cast::<Work<'_>>())(queue) }
    }
    rig.needs(UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP, "native commands")?;
    Driver::under(rig)?;
    let (buffer, queue) = (rig.buffer_of(&[0; 64])?, rig.new_queue(0)?);
    let native = native!(buffer, urMemGetNativeHandle, rig.device.raw())?;
    let gate = is_held_up.then(|| rig.gate(&queue)).transpose()?;
    queue.fill_buffer(&buffer, &[1], 0, 32)?;
    let mut outcome = Err(Stop::failed("no call", "the native command was not called"));
    let mut work: Work<'_> = &mut |queue| outcome = driver_fills(rig, queue, native);
    let (data, list) = ((&raw mut work).cast(), &buffer.raw());
    let (raw, none) = (queue.raw(), null_mut());
    // An adapter may wait here for the host task, which a driver's queue cannot do for it.
    let (enqueued, opened) = release_once_stalled(
        || {
            ur!(
                rig,
                urEnqueueNativeCommandExp(raw, Some(run), data, 1, list, null(), 0, null(), none)
            )
        },
        || gate.as_ref().map_or(Ok(()), open),
    );
    enqueued?;
    opened?;
    outcome?;
    queue.fill_buffer(&buffer, &[3], 24, 24)?;
    let expected = [&[1; 16][..], &[2; 8], &[3; 24], &[0; 16]].concat();
    same_bytes("the buffer", &queue.read_buffer(&buffer, 0, 64)?, &expected)
}
