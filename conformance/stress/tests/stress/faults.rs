//! Every driver call of a representative program fails in turn, in each way.

use std::ptr::null_mut;
use std::time::Duration;
use std::{env, process};

use urchin_abi::*;
use urchin_client::{Api, Error, Kind, Transfer, call};
use urchin_testkit::{Fault, Finished, Run, Simulator, Target, this_test};

use crate::rig::{self, Rig, fill};
use crate::{kernels, on_simulations, tour};

/// The exit status of a run that ended before the call that was to fail.
const NOT_REACHED: i32 = 3;
const HANG: Duration = Duration::from_secs(120);

on_simulations!(any_call_may_fail, hip_5 = SimHip("5.6.0"));
fn any_call_may_fail(target: Target) {
    fail_each_call(target, Fault::Unknown);
}

on_simulations!(any_call_may_run_out_of_memory);
fn any_call_may_run_out_of_memory(target: Target) {
    fail_each_call(target, Fault::OutOfMemory);
}

on_simulations!(any_call_may_lose_the_device);
fn any_call_may_lose_the_device(target: Target) {
    fail_each_call(target, Fault::Lost);
}

/// Each run is a new process, from device discovery to the driver's checks at exit. A fork would
/// not do: there LeakSanitizer reports all that the harness's threads hold as leaked.
fn fail_each_call(target: Target, fault: Fault) {
    const FAILING_CALL: &str = "URCHIN_TEST_FAILING_CALL";
    target.in_child(|| {
        let image = kernels::image(target);
        if let Ok(n) = env::var(FAILING_CALL) {
            let (api, simulator) = (rig::api(), Simulator::of(target).unwrap());
            simulator.fail_call(n.parse().unwrap(), fault);
            process::exit(judge(api, image.as_deref(), &simulator, fault));
        }
        let mut failures = 0;
        let is_past_the_end = |n: &u64| {
            let Finished { status, stderr, .. } =
                this_test().env(FAILING_CALL, n.to_string()).finish_within(HANG);
            if !matches!(status.code(), Some(0 | NOT_REACHED)) {
                eprintln!("call {n} with {fault:?}: {status}\n{stderr}");
                failures += 1;
            }
            status.code() == Some(NOT_REACHED) || failures == 20
        };
        let end = (1..).find(is_past_the_end).unwrap();
        assert!(failures == 0 && end > 100, "{failures} failures in {end} runs");
        println!("{target}: {} calls failed in turn with {fault:?}", end - 1);
    });
}

fn judge(api: &'static Api, image: Option<&[u8]>, simulator: &Simulator, fault: Fault) -> i32 {
    let Some(device) = api.devices().unwrap().pop() else {
        let reason = api.adapters().unwrap()[0].last_error();
        assert!(simulator.failed_call().is_some() && reason.contains("no device"), "{reason}");
        return 0;
    };
    let (errors, outcome) = tour::run(&device, image);
    let Some(call) = simulator.failed_call() else {
        assert_eq!((errors, outcome), (vec![], Ok(())));
        return NOT_REACHED;
    };
    let wrong = errors.iter().find(|error| !is_right(error, fault));
    assert!(wrong.is_none(), "{call} failed, and {}", wrong.unwrap());
    if fault != Fault::Lost {
        assert!(outcome.is_ok(), "{call} failed once, and these followed: {errors:#?}");
    } else if outcome.is_ok() {
        // The device was lost as the program ended, so no further work on it may succeed.
        let work =
            device.context().and_then(|context| context.queue(&device, 0)?.marker(&[])?.wait());
        assert_eq!(work.map_err(|error| error.code), Err(UR_RESULT_ERROR_DEVICE_LOST), "{call}");
    }
    0
}

pub fn is_right(error: &Error, fault: Fault) -> bool {
    let codes: &[ur_result_t] = match fault {
        Fault::Unknown => &[
            UR_RESULT_ERROR_ADAPTER_SPECIFIC,
            UR_RESULT_ERROR_UNKNOWN,
            UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE,
        ],
        Fault::OutOfMemory => {
            &[UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, UR_RESULT_ERROR_OUT_OF_HOST_MEMORY]
        }
        Fault::Lost => &[UR_RESULT_ERROR_DEVICE_LOST],
    };
    (codes.contains(&error.code) || error.code == UR_RESULT_ERROR_IN_EVENT_LIST_EXEC_STATUS)
        && error.message.contains(" failed")
        && !error.message.contains("a fault inside Urchin")
}

on_simulations!(any_call_of_an_importer_may_fail);
fn any_call_of_an_importer_may_fail(target: Target) {
    const HANDLE: &str = "URCHIN_TEST_IPC_HANDLE";
    rig::in_child_with(target, ("URCHIN_SIM_ZE_CARD", "arc"), || {
        let rig = Rig::new();
        if let Ok(handle) = env::var(HANDLE) {
            let handle = handle.split(',').map(|byte| byte.parse().unwrap());
            return import_under_faults(&rig, &Simulator::of(target).unwrap(), handle.collect());
        }
        let (memory, mut data, mut size) = (rig.allocate(Kind::Device, 64), null_mut(), 0);
        let (context, start) = (rig.context.raw(), memory.start().cast());
        // SAFETY: the outputs are writable, and the handle's bytes last as long as the context.
        let handle = unsafe {
            call!(
                rig.context.adapter(),
                urIPCGetMemHandleExp(context, start, &mut data, &mut size)
            )
            .unwrap();
            // Level Zero's importer takes a descriptor from this process. This admits its children.
            libc::prctl(libc::PR_SET_PTRACER, libc::c_ulong::from(process::id()));
            std::slice::from_raw_parts(data.cast::<u8>(), size)
        };
        let text = Vec::from_iter(handle.iter().map(u8::to_string)).join(",");
        this_test().env(HANDLE, text).succeeds();
        assert_eq!(rig.read(&memory), [7; 64]);
    });
}

/// The driver's verdict at exit tells whether a failed open has left a mapping behind.
fn import_under_faults(rig: &Rig, simulator: &Simulator, mut handle: Vec<u8>) {
    let (adapter, context, device) = (rig.context.adapter(), rig.context.raw(), rig.device.raw());
    let (data, size, mut memory) = (handle.as_mut_ptr().cast(), handle.len(), null_mut());
    let refusals = (1..).map_while(|n| {
        simulator.fail_call(n, Fault::Unknown);
        // SAFETY: the handles are live, the handle has that size, and the output is writable.
        unsafe { call!(adapter, urIPCOpenMemHandleExp(context, device, data, size, &mut memory)) }
            .err()
    });
    let refusals = Vec::from_iter(refusals);
    simulator.fail_call(0, Fault::Unknown);
    assert!(
        !refusals.is_empty() && refusals.iter().all(|it| is_right(it, Fault::Unknown)),
        "{refusals:?}"
    );
    let fill = Transfer::Fill { dst: memory.cast(), pattern: &[7], size: 64 };
    // SAFETY: the memory is open and has that size, and it is closed once.
    unsafe {
        rig.queue.submit(&fill).and(rig.queue.finish()).unwrap();
        call!(adapter, urIPCCloseMemHandleExp(context, memory)).unwrap();
    }
}

/// Runs `body` on a device that has no pages, so that every byte that Urchin keeps shows.
fn counting_bytes(target: Target, body: impl FnOnce()) {
    crate::rig::in_child_with(target, ("URCHIN_SIM_PAGE", "1"), body);
}

on_simulations!(the_program_runs_or_says_so_in_any_amount_of_memory);
fn the_program_runs_or_says_so_in_any_amount_of_memory(target: Target) {
    counting_bytes(target, || {
        let (device, image) = (rig::device(rig::api()), kernels::image(target));
        let simulator = Simulator::of(target).unwrap();
        let outcomes = (10..26).map(|bits| {
            simulator.set_memory(1 << bits);
            let (errors, outcome) = tour::run(&device, image.as_deref());
            assert!(errors.iter().all(|error| is_right(error, Fault::OutOfMemory)), "{errors:#?}");
            assert_eq!(simulator.allocated_bytes(), 0, "with 2^{bits} bytes");
            outcome.is_ok()
        });
        // The program itself holds 1.2 MB at most, or one granule of 2 MiB.
        // Caches and staging must not add to that.
        assert_eq!(outcomes.collect::<Vec<_>>(), Vec::from_iter((10..26).map(|bits| bits > 20)));
    });
}

on_simulations!(what_is_kept_for_speed_is_given_back_when_memory_is_short);
fn what_is_kept_for_speed_is_given_back_when_memory_is_short(target: Target) {
    counting_bytes(target, || {
        const MEMORY: usize = 48 << 20;
        let (rig, other) = (Rig::new(), Rig::new());
        Simulator::of(target).unwrap().set_memory(MEMORY);
        for kind in [Kind::Device, Kind::Host] {
            // Freed with work in flight, in another context, by a fill that takes pooled memory.
            for _ in 0..4 {
                let memory = other.allocate(kind, 1000 << 13);
                fill(&other.queue, &memory, &rig::noise(0, 1000), &[]).unwrap();
            }
            let all = rig.allocate(kind, MEMORY - (64 << 10));
            let refused = rig.context.allocate(&rig.device, kind, 1 << 20).unwrap_err();
            assert!(is_right(&refused, Fault::OutOfMemory), "{refused}");
            drop(all);
        }
    });
}
