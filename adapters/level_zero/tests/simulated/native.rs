//! Native handles, used with the driver's own API as an application would.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Buffer, Context, Event, Kernel, Kind, Program, Queue, Result, Transfer, call};
use urchin_hal::driver;
use urchin_level_zero::sys::*;

use crate::launches::linear;
use crate::{CURRENT, Rig, VERSIONS, on, refusal};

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

/// Passes a byte along, by turns with Urchin's commands and with the application's.
fn relay(rig: &Rig, queue: &Queue, list: impl Fn() -> Handle) {
    let memory = rig.allocate(Kind::Device, 41);
    unsafe { queue.submit(&Transfer::Fill { dst: memory.start(), pattern: &[9], size: 1 }) }
        .unwrap();
    for n in (0..40).step_by(2) {
        append_copy(list(), memory.at(n + 1), memory.at(n), 1, 0);
        let copy = Transfer::Copy { dst: memory.at(n + 2), src: memory.at(n + 1), size: 1 };
        unsafe { queue.submit(&copy) }.unwrap();
    }
    while !queue.flag(UR_QUEUE_INFO_EMPTY).unwrap() {}
    assert_eq!(queue.read(&memory, 0, 41).unwrap(), [9; 41]);
}

#[test]
fn a_queues_list_keeps_the_applications_commands_in_order() {
    on(&VERSIONS, |rig| {
        relay(rig, &rig.queue, || {
            let mut is_immediate = 0i32;
            let mut desc = ur_queue_native_desc_t {
                stype: UR_STRUCTURE_TYPE_QUEUE_NATIVE_DESC,
                pNext: null(),
                pNativeData: (&raw mut is_immediate).cast(),
            };
            let list = native!(urQueueGetNativeHandle(rig.queue, &mut desc));
            assert_eq!(is_immediate, 1);
            list
        });
    });
}

#[test]
fn the_applications_unordered_list_becomes_an_ordered_queue() {
    on(&VERSIONS, |rig| {
        let list = own_list(rig, 1);
        relay(rig, &queue_of(rig, list).unwrap(), || list);
    });
}

#[test]
fn a_list_on_a_copy_engine_is_refused_and_stays_the_applications() {
    on(&[CURRENT], |rig| {
        let list = own_list(rig, 0);
        assert_eq!(refusal(queue_of(rig, list)), UR_RESULT_ERROR_INVALID_QUEUE);
        assert_eq!(unsafe { (api().zeCommandListDestroy)(list) }, 0);
    });
}

#[test]
fn events_order_work_both_ways() {
    on(&VERSIONS, |rig| {
        let (api, (context, _), list) = (api(), context_and_device(rig), own_list(rig, 0));
        let (flags, signal) = (ZE_EVENT_POOL_FLAG_HOST_VISIBLE, ZE_EVENT_SCOPE_FLAG_HOST);
        let desc = ze_event_pool_desc_t { flags, count: 1, ..Default::default() };
        let pool = ze!(zeEventPoolCreate(context, &desc, 0, null_mut()));
        let theirs = ze!(zeEventCreate(pool, &ze_event_desc_t { signal, ..Default::default() }));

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
