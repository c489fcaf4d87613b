//! The adapter beside an application's own calls to the driver.

mod capture;

use std::sync::{Arc, mpsc};
use std::thread;

use urchin_client::abi::*;
use urchin_client::{Device, Gate, Kind, Queue, Transfer};

use super::devices::two_devices;
use super::{KIB, MIB};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::driver::{Driver, address};
use crate::outcome::{Outcome, Stop, same, same_bytes};
use crate::rig::Rig;
use crate::script::noise;
use crate::stall::release_once_stalled;
use crate::stream::NativeStream;

pub fn add(catalog: &mut Catalog) {
    let rule =
        "An upload reads its source only when a host function of the driver's has written it.";
    catalog.code("interop/report/llvm-13706", Urchin, rule, |rig| after_host_function(rig, false));
    catalog.code("interop/host-function", Urchin, rule, |rig| after_host_function(rig, true));
    let rule = "A barrier is on a stream that the application holds when its call returns.";
    catalog.code("native/barrier-on-the-stream", Urchin, rule, barrier_on_an_exposed_stream);
    let rule = "A native command and a host task find their queue's device current.";
    catalog
        .code("interop/current/new-thread", Urchin, rule, |rig| current(rig, &rig.device, false));
    catalog.code("interop/current/other-device/thread", Urchin, rule, |rig| {
        current(rig, &two_devices(rig)?[1], true)
    });
    let rule = "A hint that memory will be copied succeeds, and changes no byte.";
    catalog.code("usm/import", Spec, rule, import_hint);
    capture::add(catalog);
}

/// What a host function of the driver's does: it waits, and then sets these bytes to 2.
struct LateWrite {
    go: mpsc::Receiver<()>,
    start: *mut u8,
    size: usize,
}

unsafe extern "C" fn write_late(write: *mut LateWrite) {
    // SAFETY: it is the box made below, and the memory outlives the stream's work.
    unsafe {
        let write = Box::from_raw(write);
        let _ = write.go.recv_timeout(Gate::TIMEOUT);
        write.start.write_bytes(2, write.size);
    }
}

fn after_host_function(rig: &Rig, is_same_queue: bool) -> Outcome {
    let driver = Driver::cuda_like(rig)?;
    let (writer, other) = (rig.new_queue(0)?, rig.new_queue(0)?);
    let reader = if is_same_queue { &writer } else { &other };
    // The sizes of each route: through a ring, staged, and the driver's own.
    for (width, height) in
        [(64, 1), (16, 4), (48 * KIB, 1), (200 * KIB, 1), (KIB, 300), (9 * MIB, 1)]
    {
        let size = width * height;
        let (source, target) =
            (rig.holding(Kind::Pageable, &vec![1; size])?, rig.allocate(Kind::Device, 2 * size)?);
        let (go, may_go) = mpsc::channel();
        let write = Box::into_raw(Box::new(LateWrite { go: may_go, start: source.start(), size }));
        let arguments = [writer.native_handle()?, write_late as *const () as usize, write.addr()];
        driver.call(driver.either("cuLaunchHostFunc", "hipLaunchHostFunc"), &arguments)?;
        let written = (!is_same_queue).then(|| writer.barrier(&[])).transpose()?;
        let (dst, src) = (target.start(), source.start().cast_const());
        let copy = match height {
            1 => Transfer::Copy { dst, src, size },
            _ => {
                Transfer::Copy2D { dst, dst_pitch: 2 * width, src, src_pitch: width, width, height }
            }
        };
        let enqueue = || trusting!(reader.enqueue(&copy, &Vec::from_iter(&written)));
        let (copied, _) = release_once_stalled(enqueue, move || go.send(()));
        let finished = [&writer, reader].map(Queue::finish);
        copied?;
        finished.into_iter().try_for_each(|outcome| outcome)?;
        let found = rig.queue.read(&target, (height - 1) * 2 * width, width)?;
        same_bytes(&format!("an upload of {width} x {height} bytes"), &found, &vec![2; width])?;
    }
    Ok(())
}

fn barrier_on_an_exposed_stream(rig: &Rig) -> Outcome {
    let (exposed, uploader) = (rig.new_queue(0)?, rig.new_queue(0)?);
    let stream = NativeStream::of(rig, &exposed)?;
    for (salt, size) in [4 * KIB, 40 * MIB].into_iter().enumerate() {
        let (bytes, result) = (noise(salt, size), rig.holding(Kind::Host, &[0; 4096])?);
        let (source, target) =
            (rig.holding(Kind::Pageable, &bytes)?, rig.allocate(Kind::Device, size)?);
        let copy = Transfer::Copy { dst: target.start(), src: source.start(), size };
        let uploaded = trusting!(uploader.enqueue(&copy, &[]))?;
        uploader.flush()?;
        let copied = exposed.barrier(&[&uploaded]).map_err(Stop::from).and_then(|_| {
            stream.copy(result.start(), target.at(size - 4096), 4096)?;
            stream.finish()
        });
        uploader.finish()?;
        copied
            .and_then(|()| rig.holds("what the driver copied", &result, &bytes[size - 4096..]))?;
    }
    Ok(())
}

/// The thread's device, once it has shown that it can allocate there.
fn device_in_use(driver: &Driver) -> Outcome<usize> {
    let memory = driver.create(driver.either("cuMemAlloc_v2", "hipMalloc"), &[64])?;
    driver.call(driver.either("cuMemFree_v2", "hipFree"), &[memory])?;
    let mut device = 0i32;
    driver.call(driver.either("cuCtxGetDevice", "hipGetDevice"), &[address(&mut device)])?;
    Ok(device as usize)
}

/// With `has_own`, the enqueuing thread has the rig's device current, which it must get back.
fn current(rig: &Rig, device: &Device, has_own: bool) -> Outcome {
    let driver = Arc::new(Driver::cuda_like(rig)?.on_any_thread());
    let native = |device: &Device| {
        let mut handle = 0;
        ur!(rig, urDeviceGetNativeHandle(device.raw(), &mut handle)).map(|()| handle)
    };
    let (own, expected) = (native(&rig.device)?, native(device)?);
    let queue = device.context()?.queue(device, 0)?;
    let in_command = || queue.native_command(&[], || device_in_use(&driver));
    let found = if has_own {
        let _entered = Driver::under(rig)?;
        if rig.backend == UR_BACKEND_HIP {
            driver.call("hipSetDevice", &[own])?;
        }
        let found = in_command()?;
        same("the thread's device afterwards", device_in_use(&driver)?, own)?;
        found
    } else {
        thread::scope(|scope| scope.spawn(in_command).join()).expect("a case does not panic")?
    };
    same("the device in a native command", found.1.transpose()?, Some(expected))?;
    let (sender, seen) = mpsc::channel();
    queue.host_task(&[], move || drop(sender.send(device_in_use(&driver))))?.wait()?;
    same("the device in a host task", seen.try_recv().ok().transpose()?, Some(expected))
}

fn import_hint(rig: &Rig) -> Outcome {
    let bytes = noise(0, 100 * KIB);
    let (plain, device) =
        (rig.holding(Kind::Pageable, &bytes)?, rig.allocate(Kind::Device, bytes.len())?);
    ur!(rig, urUSMImportExp(rig.context.raw(), plain.start().cast(), plain.size()))?;
    let copy = Transfer::Copy { dst: device.start(), src: plain.start(), size: plain.size() };
    trusting!(rig.queue.enqueue(&copy, &[]))?.wait()?;
    ur!(rig, urUSMReleaseExp(rig.context.raw(), plain.start().cast()))?;
    rig.holds("the memory", &plain, &bytes).and_then(|()| rig.holds("its copy", &device, &bytes))
}
