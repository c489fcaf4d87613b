//! Queues on the device, which Intel's CPU runtime has and PoCL lacks.

use std::ffi::c_void;
use std::ptr::null_mut;

use urchin_client::abi::*;
use urchin_client::{Device, Source, call};
use urchin_hal::driver;
use urchin_opencl::sys::*;
use urchin_testkit::{Target, library};

const ON_DEVICE: ur_queue_flags_t =
    UR_QUEUE_FLAG_ON_DEVICE | UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;

fn device() -> Device {
    Source::Exports(library()).open().unwrap().devices().unwrap().remove(0)
}

fn drivers_answer(queue: ur_native_handle_t, name: u32) -> u64 {
    let (loader, mut value) = (driver::open(&["libOpenCL.so.1"]).unwrap(), 0u64);
    let out: *mut c_void = (&raw mut value).cast();
    // SAFETY: these are OpenCL's functions, the queue is live, and the value has the room stated.
    let status = unsafe {
        let api = Api::load(|name| driver::symbol(loader, name)).unwrap();
        (api.clGetCommandQueueInfo)(cl_command_queue(queue), name, 8, out, null_mut())
    };
    assert_eq!(status, CL_SUCCESS);
    value
}

#[test]
fn one_is_the_drivers_own() {
    Target::IntelOpenCl.in_child(|| {
        let (device, mut native) = (device(), 0);
        let offered = device.info::<u32>(UR_DEVICE_INFO_QUEUE_ON_DEVICE_PROPERTIES).unwrap();
        assert_ne!(offered & UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
        let context = device.context().unwrap();
        let queue = context.queue(&device, ON_DEVICE | UR_QUEUE_FLAG_ON_DEVICE_DEFAULT).unwrap();
        // SAFETY: the queue is live, and the output is writable.
        unsafe {
            call!(queue.adapter(), urQueueGetNativeHandle(queue.raw(), null_mut(), &mut native))
        }
        .unwrap();
        let bits = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
        assert_eq!(drivers_answer(native, CL_QUEUE_PROPERTIES) & bits, bits);
        let size = queue.info::<u32>(UR_QUEUE_INFO_SIZE).unwrap();
        assert!(size > 0 && u64::from(size) == drivers_answer(native, CL_QUEUE_SIZE));
        assert_eq!(queue.info::<usize>(UR_QUEUE_INFO_DEVICE_DEFAULT), Ok(queue.raw() as usize));

        for flags in [UR_QUEUE_FLAG_ON_DEVICE, UR_QUEUE_FLAG_ON_DEVICE_DEFAULT] {
            let refused = context.queue(&device, flags).unwrap_err();
            assert_eq!(refused.code, UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES);
        }
    });
}

#[test]
fn a_driver_without_them_offers_none() {
    Target::Pocl.in_child(|| {
        let device = device();
        assert_eq!(device.info::<u32>(UR_DEVICE_INFO_QUEUE_ON_DEVICE_PROPERTIES), Ok(0));
        let refused = device.context().unwrap().queue(&device, ON_DEVICE).unwrap_err();
        assert_eq!(refused.code, UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES);
    });
}
