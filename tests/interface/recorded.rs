//! Events and native commands inside a command buffer, on every backend.

#![allow(clippy::undocumented_unsafe_blocks, reason = "tests of a C interface")]

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{
    Allocation, Context, Device, Event, Graph, GraphOptions, Kind, Transfer, WaitList, call,
};
use urchin_hal::driver;
use urchin_testkit::Target;

use crate::corners::on_every_backend;

type Command = ur_exp_command_buffer_command_handle_t;

/// Records a fill of one byte, and gives its event.
#[rustfmt::skip]
fn set_byte(graph: &Graph, at: *mut u8, byte: u8, after: &[&Event], command: *mut Command) -> Event {
    let (adapter, waits) = (graph.adapter(), WaitList::new(after));
    unsafe {
        Event::create(adapter, |event| call!(adapter, urCommandBufferAppendUSMFillExp(
            graph.raw(), at.cast(), (&raw const byte).cast(), 1, 1, 0, null(),
            waits.count(), waits.events(), null_mut(), event, command,
        )))
    }.unwrap()
}

fn is_complete(event: &Event) -> bool {
    event.status().unwrap() == UR_EVENT_STATUS_COMPLETE
}

#[test]
fn a_command_signals_its_event_while_a_later_one_still_waits() {
    on_every_backend(|_, device, context, queue| {
        let [gated, reader] = [(); 2].map(|()| context.queue(device, 0).unwrap());
        let memory = context.allocate(device, Kind::Device, 2).unwrap();
        queue.write(&memory, 0, &[0, 0]).unwrap();
        let (gate, graph) =
            (gated.gate().unwrap(), context.graph(device, Default::default()).unwrap());
        let first = set_byte(&graph, memory.at(0), 1, &[], null_mut());
        let second = set_byte(&graph, memory.at(1), 2, &[gate.event(), &first], null_mut());
        graph.finalize().unwrap();
        assert!(is_complete(&second), "nothing has been submitted");

        let replay = queue.replay(&graph, &[]).unwrap();
        first.wait().unwrap();
        assert_eq!(reader.read(&memory, 0, 2).unwrap(), [1, 0]);
        assert!(!is_complete(&second) && !is_complete(&replay));
        assert!(gate.open());
        reader.marker(&[&second]).unwrap();
        assert_eq!(reader.read(&memory, 0, 2).unwrap(), [1, 2]);

        let gate = queue.gate().unwrap();
        let replay = queue.replay(&graph, &[]).unwrap();
        assert!(!is_complete(&first), "a replay resets it");
        assert!(gate.open());
        replay.wait().unwrap();
        assert!(is_complete(&first) && is_complete(&second));
    });
}

#[test]
fn an_update_changes_the_events_of_later_replays_alone() {
    on_every_backend(|_, device, context, queue| {
        let graph = context.graph(device, GraphOptions { updatable: true, ..Default::default() });
        let graph = graph.unwrap();
        let (adapter, gated, mut command) =
            (graph.adapter(), context.queue(device, 0).unwrap(), null_mut());
        let memory = context.allocate(device, Kind::Device, 1).unwrap();
        let old = set_byte(&graph, memory.start(), 7, &[&queue.marker(&[]).unwrap()], &mut command);
        graph.finalize().unwrap();
        queue.replay(&graph, &[]).unwrap().wait().unwrap();

        let gate = gated.gate().unwrap();
        let wait_for = |events: WaitList| unsafe {
            call!(
                adapter,
                urCommandBufferUpdateWaitEventsExp(command, events.count(), events.events())
            )
        };
        let refused = wait_for(WaitList::new(&[gate.event(), &old])).unwrap_err();
        assert_eq!(refused.code, UR_RESULT_ERROR_INVALID_EVENT_WAIT_LIST);
        wait_for(WaitList::new(&[gate.event()])).unwrap();
        let renew =
            |out| unsafe { call!(adapter, urCommandBufferUpdateSignalEventExp(command, out)) };
        let new = unsafe { Event::create(adapter, renew) }.unwrap();
        queue.replay(&graph, &[]).unwrap();
        assert!(is_complete(&old) && !is_complete(&new));
        assert!(gate.open());
        new.wait().unwrap();
    });
}

/// Calls a driver function whose parameters are all words. Extra arguments are harmless.
fn call_driver(library: &str, name: &CStr, given: &[usize]) -> usize {
    call_at(driver::symbol(driver::open(&[library]).unwrap(), name) as usize, given)
}

fn call_at(function: usize, given: &[usize]) -> usize {
    type Words = extern "C" fn(
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
    ) -> usize;
    let [a, b, c, d, e, f, g, h, i, j, k, l] = std::array::from_fn(|n| *given.get(n).unwrap_or(&0));
    (unsafe { std::mem::transmute::<usize, Words>(function) })(a, b, c, d, e, f, g, h, i, j, k, l)
}

/// Adds a command that sets the second byte to 9, or on Level Zero and OpenCL copies the first.
fn record_natively(
    target: Target,
    graph: usize,
    memory: &Allocation,
    context: &Context,
    device: &Device,
) {
    let (adapter, src, dst, mut handle) =
        (context.adapter(), memory.at(0) as usize, memory.at(1) as usize, 0);
    let mut node = 0usize;
    let node = &raw mut node as usize;
    let status = match target {
        Target::SimCuda => {
            unsafe { call!(adapter, urContextGetNativeHandle(context.raw(), &mut handle)) }
                .unwrap();
            // The address, the pitch, the value with the element's size, the width and the height.
            let memset = [dst, 1, 9 | 1 << 32, 1, 1];
            let arguments = [node, graph, 0, 0, memset.as_ptr() as usize, handle];
            call_driver("libcuda.so.1", c"cuGraphAddMemsetNode", &arguments)
        }
        Target::SimHip(_) => {
            // The address, the element's size, the height, the pitch, the value and the width.
            let memset = [dst, 1, 1, 1, 9, 1];
            let arguments = [node, graph, 0, 0, memset.as_ptr() as usize];
            call_driver("libamdhip64.so.6", c"hipGraphAddMemsetNode", &arguments)
        }
        Target::SimLevelZero => call_driver(
            "libze_loader.so.1",
            c"zeCommandListAppendMemoryCopy",
            &[graph, dst, src, 1],
        ),
        _ => {
            let platform = device.platform().unwrap().raw();
            unsafe { call!(adapter, urPlatformGetNativeHandle(platform, &mut handle)) }.unwrap();
            let (find, name) =
                (c"clGetExtensionFunctionAddressForPlatform", c"clCommandSVMMemcpyKHR");
            let copy = call_driver("libOpenCL.so.1", find, &[handle, name.as_ptr() as usize]);
            call_at(copy, &[graph, 0, 0, dst, src, 1])
        }
    };
    assert_eq!(status as u32, 0);
}

#[test]
#[rustfmt::skip]
fn a_native_command_runs_between_its_neighbours() {
    unsafe extern "C" fn run(record: *mut c_void) {
        (unsafe { *record.cast::<&dyn Fn()>() })();
    }
    on_every_backend(|target, device, context, queue| {
        let memory = context.allocate(device, Kind::Shared, 3).unwrap();
        let [graph, child] = [(); 2].map(|()| context.graph(device, Default::default()).unwrap());
        let has_child = device.flag(UR_DEVICE_INFO_COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP).unwrap();
        let (adapter, child) = (graph.adapter(), has_child.then_some(child.raw()));
        let mut record: &dyn Fn() = &|| {
            let (open, mut native) = (child.unwrap_or(graph.raw()), 0);
            unsafe { call!(adapter, urCommandBufferGetNativeHandleExp(open, &mut native)) }.unwrap();
            record_natively(target, native, &memory, context, device);
        };
        let fill = Transfer::Fill { dst: memory.start(), pattern: &[9, 0, 0], size: 3 };
        let (filled, mut recorded) = (unsafe { graph.append(&fill, &[]) }.unwrap(), 0);
        let appended = unsafe {
            call!(adapter, urCommandBufferAppendNativeCommandExp(
                graph.raw(), Some(run), (&raw mut record).cast(), child.unwrap_or_default(),
                1, &filled, &mut recorded,
            ))
        };
        if target == Target::Host {
            return assert!(appended.unwrap_err().is_unsupported());
        }
        appended.unwrap();
        let copy = Transfer::Copy { dst: memory.at(2), src: memory.at(1), size: 1 };
        unsafe { graph.append(&copy, &[recorded]) }.unwrap();
        graph.finalize().unwrap();
        (0..5).for_each(|_| drop(queue.replay(&graph, &[]).unwrap()));
        assert_eq!(queue.read(&memory, 0, 3).unwrap(), [9; 3]);
    });
}
