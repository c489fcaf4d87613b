//! Corners of the spec that clients lean on, on every backend.

#![allow(clippy::undocumented_unsafe_blocks, reason = "tests of a C interface")]

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Context, Device, Event, Queue, Source, call};
use urchin_testkit::{Target, library};

pub fn on_every_backend(body: impl Fn(Target, &Device, &Context, &Queue)) {
    for target in Target::BACKENDS {
        target.in_child(|| {
            let device = Source::Exports(library()).open().unwrap().devices().unwrap().remove(0);
            let context = device.context().unwrap();
            body(target, &device, &context, &context.queue(&device, 0).unwrap());
        });
    }
}

#[test]
fn lent_memory_is_read_no_earlier_than_its_buffer_is_used() {
    on_every_backend(|target, _, context, queue| {
        let mut bytes = vec![1u8; 4096];
        let host = bytes.as_mut_ptr();
        let buffer = unsafe { context.buffer_with(UR_MEM_FLAG_USE_HOST_POINTER, 4096, host) };
        let buffer = buffer.unwrap();
        unsafe { host.write_bytes(2, 4096) };
        queue.fill_buffer(&buffer, &[3], 1, 2).unwrap();
        assert_eq!(queue.read_buffer(&buffer, 0, 4).unwrap(), [2, 3, 3, 2]);
        // On a CPU, the buffer is the host's memory itself.
        assert_eq!(bytes[1] == 3, matches!(target, Target::Host | Target::IntelOpenCl));
    });
}

#[test]
fn a_null_native_event_is_complete_and_can_be_waited_for() {
    on_every_backend(|target, _, context, queue| {
        let (adapter, context) = (context.adapter(), context.raw());
        let wrap =
            |out| unsafe { call!(adapter, urEventCreateWithNativeHandle(0, context, null(), out)) };
        let event = unsafe { Event::create(adapter, wrap) }.unwrap();
        assert_eq!(event.status().unwrap(), UR_EVENT_STATUS_COMPLETE);
        queue.marker(&[&event]).unwrap().wait().unwrap();
        let mut native = 0;
        let exported = unsafe { call!(adapter, urEventGetNativeHandle(event.raw(), &mut native)) };
        assert_eq!(exported.is_ok() && native != 0, target != Target::Host);
    });
}

#[test]
fn a_cpu_maps_a_buffer_where_its_bytes_are() {
    on_every_backend(|target, _, context, queue| {
        let buffer = unsafe { context.buffer_with(UR_MEM_FLAG_READ_WRITE, 4096, null_mut()) };
        let (adapter, buffer) = (context.adapter(), buffer.unwrap());
        let (on, of, read) = (queue.raw(), buffer.raw(), UR_MAP_FLAG_READ);
        let [whole, rest] = [0, 1000].map(|offset| unsafe {
            let (size, mut at) = (4096 - offset, null_mut());
            #[rustfmt::skip]
            call!(adapter, urEnqueueMemBufferMap(on, of, true, read, offset, size, 0, null(), null_mut(), &mut at)).unwrap();
            at.addr()
        });
        assert_eq!(rest == whole + 1000, matches!(target, Target::Host | Target::IntelOpenCl));
    });
}

#[test]
fn an_unprofiled_event_says_so_whatever_the_outputs() {
    on_every_backend(|_, _, _, queue| {
        let (event, query) = (queue.marker(&[]).unwrap(), UR_PROFILING_INFO_COMMAND_QUEUED);
        let ask = queue.api().urEventGetProfilingInfo;
        let result = unsafe { ask(event.raw(), query, 8, null_mut(), null_mut()) };
        assert_eq!(result, UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE);
    });
}

#[test]
fn composite_devices_are_unsupported() {
    on_every_backend(|_, device, _, _| {
        for query in [UR_DEVICE_INFO_COMPONENT_DEVICES, UR_DEVICE_INFO_COMPOSITE_DEVICE] {
            assert_eq!(
                device.list::<usize>(query).unwrap_err().code,
                UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION
            );
        }
    });
}

#[test]
fn a_missing_feature_is_named_with_its_backend() {
    on_every_backend(|target, _, context, _| {
        let (adapter, backend) = (context.adapter(), target.backend());
        let refusal = |code, expected: String| {
            assert_eq!(
                (code, adapter.last_error()),
                (UR_RESULT_ERROR_UNSUPPORTED_FEATURE, expected)
            );
        };
        let exports = urchin_hal::driver::open(&[library().to_str().unwrap()]).unwrap();
        let read_pipe = urchin_hal::driver::symbol(exports, c"urEnqueueReadHostPipe");
        refusal(
            unsafe {
                std::mem::transmute::<*mut c_void, extern "C" fn() -> ur_result_t>(read_pipe)()
            },
            format!("urEnqueueReadHostPipe: the {backend} backend does not support host pipes"),
        );
        if ["host", "opencl"].contains(&backend) {
            let close = adapter.api().urIPCCloseMemHandleExp;
            refusal(
                unsafe { close(context.raw(), std::ptr::dangling_mut()) },
                format!(
                    "urIPCCloseMemHandleExp: the {backend} backend does not support IPC of memory"
                ),
            );
        }
    });
}

#[test]
fn an_event_keeps_its_queue_through_its_native_handle() {
    on_every_backend(|target, _, context, queue| {
        let (adapter, event, mut native) = (context.adapter(), queue.marker(&[]).unwrap(), 0);
        let exported = unsafe { call!(adapter, urEventGetNativeHandle(event.raw(), &mut native)) };
        assert_eq!(exported.is_ok(), target != Target::Host);
        let wrap = |out| unsafe {
            call!(adapter, urEventCreateWithNativeHandle(native, context.raw(), null(), out))
        };
        let again = unsafe { Event::create(adapter, wrap) }.unwrap();
        let own = if exported.is_ok() { queue.raw() } else { null_mut() };
        assert_eq!(again.info::<ur_queue_handle_t>(UR_EVENT_INFO_COMMAND_QUEUE).unwrap(), own);
        again.wait().unwrap();
    });
}
