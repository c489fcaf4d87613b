//! Loading and unloading the library, and ending the process at a bad moment.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::mpsc::channel;

use libloading::Library;
use urchin_abi::*;
use urchin_client::{Allocation, Event, Kind};
use urchin_testkit::{Simulator, Target, library};

use crate::on_simulations;
use crate::rig::{Rig, fill, in_child_with, noise, process_status, resident_bytes};

on_simulations!(memory_stays_flat_over_1000_loads_and_unloads, host = Host);
fn memory_stays_flat_over_1000_loads_and_unloads(target: Target) {
    target.in_child(|| {
        let descriptors = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        (0..100).for_each(|_| load_work_and_unload());
        let before = (resident_bytes(), descriptors());
        (100..1000).for_each(|_| load_work_and_unload());
        let after = (resident_bytes(), descriptors());
        assert!(after.0 < before.0 + (2 << 20) && after.1 == before.1, "{before:?} to {after:?}");
        assert!(process_status("Threads") < 32);
        assert_eq!(Simulator::of(target).map_or(0, |simulator| simulator.allocated_bytes()), 0);
    });
}

/// The client never unloads a library, so this calls the exports by itself.
fn load_work_and_unload() {
    // SAFETY: it is Urchin, which has no initializer.
    let urchin = unsafe { Library::new(library()) }.unwrap();
    macro_rules! ur {
        ($name:ident($($argument:expr),*)) => {{
            let name = stringify!($name);
            let function = urchin.get::<unsafe extern "C" fn($(ur!(@any $argument)),*) -> ur_result_t>(name.as_bytes());
            assert_eq!(function.unwrap()($($argument),*), UR_RESULT_SUCCESS, "{name}");
        }};
        (@any $argument:expr) => { _ };
    }
    unsafe extern "C" fn copy_out(bytes: *mut c_void) {
        // SAFETY: it is given the nine bytes that the fill before it wrote, and nine more.
        unsafe { bytes.byte_add(9).copy_from(bytes, 9) };
    }
    let (none, nowhere) = (null::<c_void>(), null_mut::<c_void>());
    let [mut adapter, mut platform, mut device, mut context, mut queue, mut memory] = [nowhere; 6];
    // SAFETY: each call has the arguments that the header declares, as words of the same sizes.
    unsafe {
        ur!(urLoaderInit(0u32, none));
        ur!(urAdapterGet(1u32, &raw mut adapter, nowhere));
        ur!(urPlatformGet(adapter, 1u32, &raw mut platform, nowhere));
        ur!(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, 1u32, &raw mut device, nowhere));
        ur!(urContextCreate(1u32, &raw const device, none, &raw mut context));
        ur!(urQueueCreate(context, device, none, &raw mut queue));
        ur!(urUSMSharedAlloc(context, device, none, none, 18usize, &raw mut memory));
        ur!(urEnqueueUSMFill(queue, memory, 3usize, c"abc".as_ptr(), 9usize, 0u32, none, nowhere));
        ur!(urEnqueueHostTaskExp(queue, copy_out as *const (), memory, none, 0u32, none, nowhere));
        ur!(urQueueFinish(queue));
        assert_eq!(std::slice::from_raw_parts(memory.cast::<u8>(), 18), b"abc".repeat(6));
        ur!(urUSMFree(context, memory));
        ur!(urQueueRelease(queue));
        ur!(urContextRelease(context));
        ur!(urAdapterRelease(adapter));
        ur!(urLoaderTearDown());
    }
    urchin.close().unwrap();
}

/// Fills that nothing has waited for, with all that they use.
fn work_in_flight() -> (Rig, Allocation, Vec<Event>) {
    let rig = Rig::new();
    let memory = rig.allocate(Kind::Device, 600 << 10);
    let fills = [1, 3, 200].map(|size| fill(&rig.queue, &memory, &noise(0, size), &[]).unwrap());
    (rig, memory, fills.into())
}

on_simulations!(the_process_exits_with_work_in_flight, host = Host, opencl = IntelOpenCl);
fn the_process_exits_with_work_in_flight(target: Target) {
    static HELD: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());
    in_child_with(target, ("URCHIN_SIM_ALLOW_LEAKS", "1"), || {
        let (rig, memory, fills) = work_in_flight();
        // A host task that never returns, with work behind it and work that waits for it.
        let ((has_started, started), (open, shut)) = (channel(), channel::<()>());
        let task = move || _ = (has_started.send(()), shut.recv());
        let (task, other) = (rig.queue.host_task(&[], task).unwrap(), rig.another_queue());
        fill(&rig.queue, &memory, &[1], &[]).and(fill(&other, &memory, &[2], &[&task])).unwrap();
        started.recv().unwrap();
        HELD.lock().unwrap().push(Box::new((rig, memory, fills, other, open, work_in_flight())));
    });
}

on_simulations!(handles_are_released_after_the_driver_shuts_down, host = Host);
fn handles_are_released_after_the_driver_shuts_down(target: Target) {
    static HELD: Mutex<Option<(Rig, Allocation, Vec<Event>)>> = Mutex::new(None);
    extern "C" fn static_destructor() {
        assert!(HELD.lock().unwrap().take().is_some());
    }
    in_child_with(target, ("URCHIN_SIM_SHUT_DOWN_EARLY", "1"), || {
        // SAFETY: the handler is a function of this program. It runs after those registered later.
        unsafe { libc::atexit(static_destructor) };
        *HELD.lock().unwrap() = Some(work_in_flight());
    });
}
