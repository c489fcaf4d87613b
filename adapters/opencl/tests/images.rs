//! Images and samplers as a kernel's arguments, and drivers that fail over them.

#![allow(clippy::undocumented_unsafe_blocks, reason = "tests of a C interface")]

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Buffer, Context, Device, GraphOptions, Kernel, Kind, Object};
use urchin_client::{Queue, Result, Source, call};
use urchin_hal::driver;
use urchin_opencl::sys::{Api, cl_context};
use urchin_testkit::{Fault, Simulator, Target, library};

const PIXELS: [f32; 8] = [1.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0];

fn device() -> (Device, Context, Queue) {
    let device = Source::Exports(library()).open().unwrap().devices().unwrap().remove(0);
    let context = device.context().unwrap();
    let queue = context.queue(&device, 0).unwrap();
    (device, context, queue)
}

/// A line of two pixels, and a sampler that blends them.
fn image_and_sampler(context: &Context) -> Result<(Buffer, Object<ur_sampler_handle_t>)> {
    let (adapter, raw) = (context.adapter(), context.raw());
    let format = ur_image_format_t {
        channelOrder: UR_IMAGE_CHANNEL_ORDER_RGBA,
        channelType: UR_IMAGE_CHANNEL_TYPE_FLOAT,
    };
    unsafe {
        let (stype, r#type) = (UR_STRUCTURE_TYPE_IMAGE_DESC, UR_MEM_TYPE_IMAGE1D);
        let line = ur_image_desc_t { stype, r#type, width: 2, ..std::mem::zeroed() };
        let linear = ur_sampler_desc_t {
            addressingMode: UR_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE,
            filterMode: UR_SAMPLER_FILTER_MODE_LINEAR,
            ..std::mem::zeroed()
        };
        let (flags, host) = (UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, PIXELS.as_ptr() as *mut _);
        let image = Object::create(adapter, |out| {
            call!(adapter, urMemImageCreate(raw, flags, &format, &line, host, out))
        })?;
        Ok((
            image,
            Object::create(adapter, |out| call!(adapter, urSamplerCreate(raw, &linear, out)))?,
        ))
    }
}

fn blend(context: &Context) -> Kernel {
    let text =
        c"kernel void blend(read_only image1d_t image, sampler_t sampler, global float *out) {
        *out = read_imagef(image, sampler, 1.0f).x;
    }";
    let (adapter, loader) = (context.adapter(), driver::open(&["libOpenCL.so.1"]).unwrap());
    unsafe {
        let (api, mut native) = (Api::load(|name| driver::symbol(loader, name)).unwrap(), 0);
        call!(adapter, urContextGetNativeHandle(context.raw(), &mut native)).unwrap();
        let program =
            (api.clCreateProgramWithSource)(cl_context(native), 1, &text.as_ptr(), null(), &mut 0);
        assert_eq!((api.clBuildProgram)(program, 0, null(), null(), null(), null_mut()), 0);
        let kernel = (api.clCreateKernel)(program, c"blend".as_ptr(), &mut 0).0;
        let (raw, none) = (context.raw(), null_mut());
        let wrap =
            |out| call!(adapter, urKernelCreateWithNativeHandle(kernel, raw, none, null(), out));
        Object::create(adapter, wrap).unwrap()
    }
}

#[test]
fn launches_keep_a_released_image_and_sampler_on_a_queue_and_in_a_command_buffer() {
    Target::IntelOpenCl.in_child(|| unsafe {
        let (device, context, queue) = device();
        let (adapter, kernel) = (context.adapter(), blend(&context));
        let out = context.allocate(&device, Kind::Host, 8).unwrap();
        let graph = context.graph(&device, GraphOptions::default()).unwrap();
        let gate = queue.gate().unwrap();
        for is_recorded in [false, true] {
            let (image, sampler) = image_and_sampler(&context).unwrap();
            let mut given = [
                Argument::Buffer(&image).at(0),
                Argument::Pointer(sampler.raw().cast()).at(1),
                Argument::Pointer(out.at(4 * usize::from(is_recorded))).at(2),
            ];
            given[1].r#type = UR_EXP_KERNEL_ARG_TYPE_SAMPLER;
            let (kernel, given) = (kernel.raw(), given.as_ptr());
            #[rustfmt::skip]
            let launched = match is_recorded {
                false => call!(adapter, urEnqueueKernelLaunchWithArgsExp(
                    queue.raw(), kernel, 1, null(), &1, null(), 3, given, null(), 0, null(), null_mut())),
                true => call!(adapter, urCommandBufferAppendKernelLaunchWithArgsExp(
                    graph.raw(), kernel, 1, null(), &1, null(), 3, given, 0, null_mut(), 0, null(), 0,
                    null(), null_mut(), null_mut(), null_mut())),
            };
            launched.unwrap();
        }
        assert!(gate.open());
        queue.finish().unwrap();
        graph.finalize().unwrap();
        queue.replay(&graph, &[]).unwrap().wait().unwrap();
        assert_eq!(out.start().cast::<[f32; 2]>().read(), [2.5; 2]);
    });
}

#[test]
fn each_driver_call_may_fail_and_leaks_nothing() {
    Target::SimOpenClGpu.in_child(|| {
        let ((_, context, queue), simulator) =
            (device(), Simulator::of(Target::SimOpenClGpu).unwrap());
        let round_trip = || -> Result<[f32; 8]> {
            let ((image, _sampler), mut read) = (image_and_sampler(&context)?, [0.0; 8]);
            let (at, host) = (ur_rect_offset_t { x: 0, y: 0, z: 0 }, read.as_mut_ptr().cast());
            let (size, none) = (ur_rect_region_t { width: 2, height: 1, depth: 1 }, null_mut());
            let (adapter, queue, image) = (queue.adapter(), queue.raw(), image.raw());
            unsafe {
                call!(
                    adapter,
                    urEnqueueMemImageRead(
                        queue,
                        image,
                        true,
                        at,
                        size,
                        0,
                        0,
                        host,
                        0,
                        null(),
                        none
                    )
                )
            }
            .map(|()| read)
        };
        assert_eq!(round_trip(), Ok(PIXELS));
        let objects = simulator.live_objects();
        let failed = Vec::from_iter((1..=5).map(|number| {
            simulator.fail_call(number, Fault::Unknown);
            let (error, name) = (round_trip().unwrap_err(), simulator.failed_call().unwrap());
            assert!(error.message.contains(&name), "{name}: {error}");
            let _ = queue.finish();
            assert_eq!(round_trip(), Ok(PIXELS));
            queue.finish().unwrap();
            assert_eq!(simulator.live_objects(), objects, "{name}");
            name
        }));
        assert_eq!(
            failed,
            ["clCreateImage", "clCreateSampler", "clFinish", "clEnqueueReadImage", "clFinish"]
        );
    });
}
