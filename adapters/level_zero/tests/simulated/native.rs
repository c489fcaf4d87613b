//! Native handles, used with the driver's own API as an application would.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Buffer, Context, Event, Kernel, Kind, Program, Queue, Result, Transfer, call};
use urchin_hal::driver;
use urchin_level_zero::sys::*;

use crate::launches::linear;
use crate::{ARC, CURRENT, Rig, VERSIONS, on, refusal};

/// Calls a function of Level Zero's, and gives what it writes through its last parameter.
macro_rules! ze {
    ($function:ident($($argument:expr),*)) => {{
        let mut output = Default::default();
        assert_eq!(unsafe { (api().$function)($($argument,)* &raw mut output) }, 0);
        output
    }};
}

macro_rules! native {
    ($function:ident($object:expr $(, $argument:expr)*)) => {{
        let (adapter, raw, mut handle) = ($object.adapter(), $object.raw(), 0);
        unsafe { call!(adapter, $function(raw, $($argument,)* &mut handle)) }.unwrap();
        handle
    }};
}

/// Wraps a handle that Urchin is to own.
macro_rules! hand_over {
    ($rig:expr, $object:ident, $function:ident($($argument:expr),*), $properties:ident, $stype:ident) => {{
        let adapter = $rig.queue.adapter();
        let owned = $properties { stype: $stype, pNext: null_mut(), isNativeHandleOwned: true };
        unsafe { $object::create(adapter, |out| call!(adapter, $function($($argument,)* &owned, out))) }
    }};
}

fn api() -> Api {
    let loader = driver::open(&["libze_loader.so.1"]).unwrap();
    unsafe { Api::load(|name| driver::symbol(loader, name)) }.unwrap()
}

fn context_and_device(rig: &Rig) -> (Handle, Handle) {
    (native!(urContextGetNativeHandle(rig.context)), native!(urDeviceGetNativeHandle(rig.device())))
}

fn own_list(rig: &Rig, ordinal: u32) -> Handle {
    let (context, device) = context_and_device(rig);
    let desc = ze_command_queue_desc_t { ordinal, ..Default::default() };
    ze!(zeCommandListCreateImmediate(context, device, &desc))
}

fn queue_of(rig: &Rig, list: Handle) -> Result<Queue> {
    let (context, device) = (rig.context.raw(), rig.device().raw());
    hand_over!(
        rig,
        Queue,
        urQueueCreateWithNativeHandle(list, context, device),
        ur_queue_native_properties_t,
        UR_STRUCTURE_TYPE_QUEUE_NATIVE_PROPERTIES
    )
}

fn append_copy(list: Handle, dst: *mut u8, src: *const u8, size: usize, signal: Handle) {
    let (append, none) = (api().zeCommandListAppendMemoryCopy, null_mut());
    assert_eq!(unsafe { append(list, dst.cast(), src.cast(), size, signal, 0, none) }, 0);
}

/// Passes a byte through a chain of copies that alternate between Urchin and the application.
fn relay(rig: &Rig, queue: &Queue, mut copy_natively: impl FnMut(*mut u8, *mut u8)) {
    let memory = rig.allocate(Kind::Device, 41);
    unsafe { queue.submit(&Transfer::Fill { dst: memory.start(), pattern: &[9], size: 1 }) }
        .unwrap();
    for n in (0..40).step_by(2) {
        copy_natively(memory.at(n + 1), memory.at(n));
        let copy = Transfer::Copy { dst: memory.at(n + 2), src: memory.at(n + 1), size: 1 };
        unsafe { queue.submit(&copy) }.unwrap();
    }
    while !queue.flag(UR_QUEUE_INFO_EMPTY).unwrap() {}
    assert_eq!(queue.read(&memory, 0, 41).unwrap(), [9; 41]);
}

#[test]
fn a_queues_list_keeps_the_applications_commands_in_order() {
    on(&VERSIONS, |rig| {
        relay(rig, &rig.queue, |dst, src| {
            let mut is_immediate = 0;
            let list =
                native!(urQueueGetNativeHandle(rig.queue, &mut native_desc(&mut is_immediate)));
            assert_eq!(is_immediate, 1);
            append_copy(list, dst, src, 1, 0);
        });
    });
}

#[test]
fn the_applications_unordered_list_becomes_an_ordered_queue() {
    on(&VERSIONS, |rig| {
        let list = own_list(rig, 1);
        relay(rig, &queue_of(rig, list).unwrap(), |dst, src| append_copy(list, dst, src, 1, 0));
    });
}

#[test]
fn a_list_on_a_copy_engine_is_refused_and_stays_the_applications() {
    on(&VERSIONS[..3], |rig| {
        let list = own_list(rig, 0);
        assert_eq!(refusal(queue_of(rig, list)), UR_RESULT_ERROR_INVALID_QUEUE);
        assert_eq!(unsafe { (api().zeCommandListDestroy)(list) }, 0);
    });
}

/// A function of the loader's that the backend has no use for.
fn unused<F: Copy>(name: &std::ffi::CStr) -> F {
    let address = driver::symbol(driver::open(&["libze_loader.so.1"]).unwrap(), name);
    unsafe { std::mem::transmute_copy(&address) }
}

fn own_queue(rig: &Rig, ordinal: u32) -> Handle {
    type Create = extern "C" fn(Handle, Handle, &ze_command_queue_desc_t, &mut Handle) -> u32;
    let ((context, device), mut queue) = (context_and_device(rig), 0);
    let desc = ze_command_queue_desc_t { ordinal, ..Default::default() };
    assert_eq!(unused::<Create>(c"zeCommandQueueCreate")(context, device, &desc, &mut queue), 0);
    queue
}

/// libsycl tells a command queue from an immediate list by this number.
fn native_desc(is_immediate: &mut i32) -> ur_queue_native_desc_t {
    let (stype, data) = (UR_STRUCTURE_TYPE_QUEUE_NATIVE_DESC, std::ptr::from_mut(is_immediate));
    ur_queue_native_desc_t { stype, pNext: null(), pNativeData: data.cast() }
}

fn queue_of_command_queue(rig: &Rig, queue: Handle) -> Result<Queue> {
    import_queue(rig, queue, 0, true)
}

fn import_queue(rig: &Rig, queue: Handle, mut is_immediate: i32, is_owned: bool) -> Result<Queue> {
    let (adapter, context, device) = (rig.queue.adapter(), rig.context.raw(), rig.device().raw());
    let mut desc = native_desc(&mut is_immediate);
    let owned = ur_queue_native_properties_t {
        stype: UR_STRUCTURE_TYPE_QUEUE_NATIVE_PROPERTIES,
        pNext: (&raw mut desc).cast(),
        isNativeHandleOwned: is_owned,
    };
    unsafe {
        Queue::create(adapter, |out| {
            call!(adapter, urQueueCreateWithNativeHandle(queue, context, device, &owned, out))
        })
    }
}

#[test]
fn the_applications_command_queue_runs_both_sides_commands_in_order() {
    type Execute = extern "C" fn(Handle, u32, &mut Handle, Handle) -> u32;
    on(&VERSIONS, |rig| {
        let ((context, device), theirs) = (context_and_device(rig), own_queue(rig, 1));
        let (queue, mut lists) = (queue_of_command_queue(rig, theirs).unwrap(), Vec::new());
        let mut is_immediate = 1;
        let handle = native!(urQueueGetNativeHandle(queue, &mut native_desc(&mut is_immediate)));
        assert_eq!((handle, is_immediate), (theirs, 0));
        relay(rig, &queue, |dst, src| {
            let desc = ze_command_list_desc_t { commandQueueGroupOrdinal: 1, ..Default::default() };
            let list = lists.push_mut(ze!(zeCommandListCreate(context, device, &desc)));
            append_copy(*list, dst, src, 1, 0);
            assert_eq!(unsafe { (api().zeCommandListClose)(*list) }, 0);
            let execute = unused::<Execute>(c"zeCommandQueueExecuteCommandLists");
            assert_eq!(execute(theirs, 1, list, 0), 0);
        });
        for list in lists {
            assert_eq!(unsafe { (api().zeCommandListDestroy)(list) }, 0);
        }
    });
}

#[test]
fn a_command_queue_takes_every_kind_of_work_with_few_lists() {
    const SIZE: usize = 3 << 20;
    on(&VERSIONS, |rig| {
        let queue = queue_of_command_queue(rig, own_queue(rig, 1)).unwrap();
        let [device, host] = [Kind::Device, Kind::Host].map(|kind| rig.allocate(kind, SIZE));
        let graph = rig.context.graph(rig.device(), Default::default()).unwrap();
        let fill = Transfer::Fill { dst: device.start(), pattern: &[1, 2, 3], size: SIZE };
        unsafe { graph.append(&fill, &[]) }.unwrap();
        graph.finalize().unwrap();
        let kernel = rig.kernel(c"fixed");
        let elsewhere = rig.queue.marker(&[]).unwrap();
        queue.replay(&graph, &[&elsewhere]).unwrap();
        for _ in 0..2000 {
            unsafe { queue.launch(&linear(&kernel, &[8, 2], &[]), &[]) }.unwrap();
        }
        assert!(rig.simulator.live_objects() < 1500, "{}", rig.simulator.live_objects());
        let copy = Transfer::Copy { dst: host.start(), src: device.start(), size: SIZE };
        unsafe { queue.enqueue(&copy, &[]) }.unwrap().wait().unwrap();
        assert!(rig.simulator.commands() > 2000);
        assert_eq!(rig.queue.read(&host, SIZE - 3, 3).unwrap(), [1, 2, 3]);
    });
}

#[test]
fn a_command_queue_on_a_copy_engine_is_refused_and_stays_the_applications() {
    on(&VERSIONS[..3], |rig| {
        let queue = own_queue(rig, 0);
        assert_eq!(refusal(queue_of_command_queue(rig, queue)), UR_RESULT_ERROR_INVALID_QUEUE);
        assert_eq!(unused::<extern "C" fn(Handle) -> u32>(c"zeCommandQueueDestroy")(queue), 0);
    });
}

#[test]
fn what_the_application_lent_may_be_destroyed_as_soon_as_its_queue_is_released() {
    on(&VERSIONS, |rig| {
        for (handle, is_immediate, destroy) in [
            (own_list(rig, 1), 1, c"zeCommandListDestroy"),
            (own_queue(rig, 1), 0, c"zeCommandQueueDestroy"),
        ] {
            let queue = import_queue(rig, handle, is_immediate, false).unwrap();
            let kernel = rig.kernel(c"fixed");
            let launch = || unsafe { queue.launch(&linear(&kernel, &[8, 2], &[]), &[]) }.unwrap();
            launch();
            queue.finish().unwrap();
            launch();
            // What waits to release this may keep the stream for a while.
            drop(kernel);
            drop(queue);
            assert_eq!(unused::<extern "C" fn(Handle) -> u32>(destroy)(handle), 0);
        }
    });
}

/// A pool of one event, and that event.
fn own_event(rig: &Rig) -> (Handle, Handle) {
    let (flags, signal) = (ZE_EVENT_POOL_FLAG_HOST_VISIBLE, ZE_EVENT_SCOPE_FLAG_HOST);
    let desc = ze_event_pool_desc_t { flags, count: 1, ..Default::default() };
    let pool = ze!(zeEventPoolCreate(context_and_device(rig).0, &desc, 0, null_mut()));
    (pool, ze!(zeEventCreate(pool, &ze_event_desc_t { signal, ..Default::default() })))
}

/// A wait for a list can be one for its whole engine, where the other list stands at a gate.
#[test]
fn neither_a_poll_nor_a_wait_stands_behind_another_list_on_the_engine() {
    on(&[&VERSIONS[..], &[ARC]].concat(), |rig| {
        let (api, (pool, mut gate), other) = (api(), own_event(rig), own_list(rig, 1));
        let (memory, pageable) = (rig.allocate(Kind::Device, 2000), vec![0u8; 1000]);
        assert_eq!(unsafe { (api.zeCommandListAppendWaitOnEvents)(other, 1, &mut gate) }, 0);
        append_copy(other, memory.at(1000), pageable.as_ptr(), 1000, 0);

        let kernel = rig.kernel(c"fixed");
        let launch = || unsafe { rig.queue.launch(&linear(&kernel, &[8, 2], &[]), &[]) }.unwrap();
        let polled = launch();
        while polled.status().unwrap() != UR_EVENT_STATUS_COMPLETE {}
        launch().wait().unwrap();
        launch();
        rig.queue.finish().unwrap();
        native!(urQueueGetNativeHandle(rig.queue, null_mut()));
        launch();
        rig.queue.flag(UR_QUEUE_INFO_EMPTY).unwrap();
        rig.queue.finish().unwrap();

        assert_eq!(unused::<extern "C" fn(Handle) -> u32>(c"zeEventHostSignal")(gate), 0);
        queue_of(rig, other).unwrap().finish().unwrap();
        assert_eq!(unsafe { (api.zeEventDestroy)(gate) | (api.zeEventPoolDestroy)(pool) }, 0);
    });
}

#[test]
fn events_order_work_both_ways() {
    on(&VERSIONS, |rig| {
        let (api, (pool, theirs), list) = (api(), own_event(rig), own_list(rig, 0));

        let memory = rig.allocate(Kind::Device, 3);
        let fill = Transfer::Fill { dst: memory.start(), pattern: &[5], size: 1 };
        let filled = unsafe { rig.queue.enqueue(&fill, &[]) }.unwrap();
        let mut ours = native!(urEventGetNativeHandle(filled));
        assert_eq!(unsafe { (api.zeCommandListAppendWaitOnEvents)(list, 1, &mut ours) }, 0);
        append_copy(list, memory.at(1), memory.start(), 1, theirs);
        let copied = hand_over!(
            rig,
            Event,
            urEventCreateWithNativeHandle(theirs, rig.context.raw()),
            ur_event_native_properties_t,
            UR_STRUCTURE_TYPE_EVENT_NATIVE_PROPERTIES
        );
        let copy = Transfer::Copy { dst: memory.at(2), src: memory.at(1), size: 1 };
        unsafe { rig.queue.enqueue(&copy, &[&copied.unwrap()]) }.unwrap();
        assert_eq!(rig.queue.read(&memory, 0, 3).unwrap(), [5; 3]);
        rig.queue.finish().unwrap();
        // This would be a violation if the event had not been destroyed.
        assert_eq!(unsafe { (api.zeEventPoolDestroy)(pool) | (api.zeCommandListDestroy)(list) }, 0);
    });
}

#[test]
fn a_buffer_is_a_device_pointer_both_ways() {
    on(&[CURRENT], |rig| {
        let (context, device) = context_and_device(rig);
        let ours = rig.context.buffer(4).unwrap();
        rig.queue.write_buffer(&ours, 0, &[42, 0, 0, 1]).unwrap();
        let from = native!(urMemGetNativeHandle(ours, null_mut())) as *const u8;
        let to: *mut c_void = ze!(zeMemAllocDevice(context, &Default::default(), 64, 0, device));
        append_copy(native!(urQueueGetNativeHandle(rig.queue, null_mut())), to.cast(), from, 4, 0);
        let take_over = |offset: usize| {
            hand_over!(
                rig,
                Buffer,
                urMemBufferCreateWithNativeHandle(to as usize + offset, rig.context.raw()),
                ur_mem_native_properties_t,
                UR_STRUCTURE_TYPE_MEM_NATIVE_PROPERTIES
            )
        };
        assert_eq!(take_over(16).unwrap_err().code, UR_RESULT_ERROR_INVALID_MEM_OBJECT);
        let theirs = take_over(0).unwrap();
        assert_eq!(theirs.info::<usize>(UR_MEM_INFO_SIZE).unwrap(), 64);
        assert_eq!(rig.queue.read_buffer(&theirs, 0, 4).unwrap(), [42, 0, 0, 1]);
    });
}

#[test]
fn the_applications_context_module_and_kernel_are_used_and_destroyed() {
    on(&[CURRENT], |rig| {
        let driver = native!(urPlatformGetNativeHandle(rig.device().platform().unwrap()));
        let (_, device) = context_and_device(rig);
        let raw_context = ze!(zeContextCreate(driver, &Default::default()));
        let spirv = crate::spirv("kernels.cl");
        let desc = ze_module_desc_t {
            pInputModule: spirv.as_ptr(),
            inputSize: spirv.len(),
            ..Default::default()
        };
        let (create, mut module) = (api().zeModuleCreate, 0);
        assert_eq!(unsafe { create(raw_context, device, &desc, &mut module, null_mut()) }, 0);
        let desc = ze_kernel_desc_t { pKernelName: c"fixed".as_ptr(), ..Default::default() };
        let raw_kernel = ze!(zeKernelCreate(module, &desc));

        let context = hand_over!(
            rig,
            Context,
            urContextCreateWithNativeHandle(raw_context, rig.queue.adapter().raw(), 0, null()),
            ur_context_native_properties_t,
            UR_STRUCTURE_TYPE_CONTEXT_NATIVE_PROPERTIES
        )
        .unwrap();
        let program = hand_over!(
            rig,
            Program,
            urProgramCreateWithNativeHandle(module, context.raw()),
            ur_program_native_properties_t,
            UR_STRUCTURE_TYPE_PROGRAM_NATIVE_PROPERTIES
        )
        .unwrap();
        let kernel = hand_over!(
            rig,
            Kernel,
            urKernelCreateWithNativeHandle(raw_kernel, context.raw(), program.raw()),
            ur_kernel_native_properties_t,
            UR_STRUCTURE_TYPE_KERNEL_NATIVE_PROPERTIES
        )
        .unwrap();
        assert_eq!(native!(urProgramGetNativeHandle(program)), module);
        assert_eq!(native!(urKernelGetNativeHandle(kernel)), raw_kernel);
        let queue = context.queue(rig.device(), 0).unwrap();
        unsafe { queue.launch(&linear(&kernel, &[8, 2], &[]), &[]) }.unwrap().wait().unwrap();
        assert_eq!(rig.simulator.launches()[0].name, "fixed");
    });
}

#[test]
fn a_program_is_built_for_its_native_handle() {
    on(&[CURRENT], |rig| {
        let program = rig.program("helper.cl");
        let module = native!(urProgramGetNativeHandle(program));
        let properties: ze_module_properties_t = ze!(zeModuleGetProperties(module));
        assert_eq!(properties.flags, 0);
    });
}
