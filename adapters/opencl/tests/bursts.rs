//! Long runs of commands with no event. Each of PoCL's events counts as a reference to its queue.

#![allow(clippy::undocumented_unsafe_blocks, reason = "tests of a C interface")]

use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use urchin_client::{Argument, Kind, Launch, Source, call};
use urchin_hal::driver;
use urchin_opencl::sys::*;
use urchin_testkit::{Target, library, root};

const LAUNCHES: u32 = 5000;
const CL_EVENT_COMMAND_QUEUE: u32 = 0x11d0;
const CL_QUEUE_REFERENCE_COUNT: u32 = 0x1092;

/// The driver's worker lets go of a command a little after its end.
fn settles(holds: impl Fn() -> bool) -> bool {
    let patience = Instant::now() + Duration::from_secs(60);
    while !holds() && Instant::now() < patience {
        std::thread::sleep(Duration::from_millis(1));
    }
    holds()
}

#[test]
fn a_burst_holds_a_bounded_number_of_events_and_a_wait_lets_go_of_them() {
    Target::Pocl.in_child(|| unsafe {
        let device = Source::Exports(library()).open().unwrap().devices().unwrap().remove(0);
        let context = device.context().unwrap();
        let (queue, adapter) = (context.queue(&device, 0).unwrap(), context.adapter());
        let spirv = std::fs::read(root().join("conformance/suite/kernels/kernels.spv")).unwrap();
        let program = context.program_of_il(&spirv).unwrap();
        program.build().unwrap();
        let kernel = program.kernel(c"conform_add").unwrap();
        let memory = context.allocate(&device, Kind::Host, 4).unwrap();
        let (sum, one) = (memory.start().cast::<u32>(), 1u32.to_ne_bytes());
        let arguments = [Argument::Pointer(memory.start()), Argument::Value(&one)];

        let loader = driver::open(&["libOpenCL.so.1"]).unwrap();
        let api = Api::load(|name| driver::symbol(loader, name)).unwrap();
        // Asking Urchin for the queue's handle would end its bursts.
        let launch = Launch::new(&kernel, &arguments, &[1]);
        let (first, mut event, mut native) = (queue.launch(&launch, &[]).unwrap(), 0, 0usize);
        call!(adapter, urEventGetNativeHandle(first.raw(), &mut event)).unwrap();
        let (name, out) = (CL_EVENT_COMMAND_QUEUE, (&raw mut native).cast());
        assert_eq!((api.clGetEventInfo)(cl_event(event), name, 8, out, null_mut()), 0);
        first.wait().unwrap();
        let references = || {
            let (name, mut count) = (CL_QUEUE_REFERENCE_COUNT, 0u32);
            let out = (&raw mut count).cast();
            assert_eq!(
                (api.clGetCommandQueueInfo)(cl_command_queue(native), name, 4, out, null_mut()),
                0
            );
            count
        };
        let idle = references();
        let finish = || queue.finish().unwrap();
        let wait_for_an_event = || queue.launch(&launch, &[]).unwrap().wait().unwrap();
        let expose =
            || call!(adapter, urQueueGetNativeHandle(queue.raw(), null_mut(), &mut 0)).unwrap();
        let burst = || {
            sum.write(0);
            for _ in 0..LAUNCHES {
                queue.command_raw(&launch.into(), false, 0, null(), null_mut()).unwrap();
            }
            queue.flush().unwrap();
            assert!(settles(|| sum.read_volatile() == LAUNCHES), "{}", sum.read_volatile());
        };
        for wait in [&finish as &dyn Fn(), &wait_for_an_event, &expose] {
            burst();
            assert!(settles(|| references() < idle + LAUNCHES / 4), "{}", references());
            assert!(references() > idle + 100, "{} from {idle}", references());
            wait();
            // The stream keeps the event of its last command.
            assert!(settles(|| references() <= idle + 2), "{} from {idle}", references());
        }
        burst();
        assert!(settles(|| references() <= idle + 2), "an exposed queue has {}", references());
    });
}
