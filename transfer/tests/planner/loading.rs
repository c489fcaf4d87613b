//! Transfers while Urchin's kernels are being compiled.

use std::thread;
use std::time::Duration;

use urchin_abi::{UR_RESULT_ERROR_OUT_OF_HOST_MEMORY, UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE};
use urchin_hal::backend::KernelLoading::{self, AtOnce, CompiledEarly, CompiledOnDemand};
use urchin_hal::limits::Limits;
use urchin_hal::memory::MemoryKind::Device;
use urchin_transfer::executor::{Executor, Ring};
use urchin_transfer::plan::crossover::COMMANDS_WORTH_A_COMPILE;
use urchin_transfer::plan::{Plan, Runs, StreamState};

use crate::arbitrary::{Request, Side};
use crate::drivers::{HIP, OPENCL_GPU_WITHOUT_HOST_USM};
use crate::fake::Fake;

fn fake(limits: Limits, loading: KernelLoading) -> Fake {
    let fake = Fake::new(limits);
    fake.state().loading = loading;
    fake
}

fn plan(executor: &Executor, fake: &Fake, request: Request) -> Plan {
    executor.plan(&request.made_up().transfer(), StreamState::Busy, fake, &Ring::default())
}

fn fill_route(executor: &Executor, fake: &Fake, period: usize) -> &'static str {
    let fill = Request::fill(Side::dense(Device), period, period << 20, 1);
    plan(executor, fake, fill).route().name()
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..60_000).any(|_| {
        thread::sleep(Duration::from_millis(1));
        holds()
    })
}

#[test]
fn kernels_whose_load_waits_for_the_device_are_loaded_before_any_transfer() {
    for (loading, loads) in [(AtOnce, 1), (CompiledEarly, 1), (CompiledOnDemand, 0)] {
        let fake = fake(HIP, loading);
        let executor = fake.executor();
        assert_eq!(fill_route(&executor, &fake, 4), "native-fill");
        drop(executor);
        assert_eq!(fake.state().loads, loads, "{loading:?}");
    }
}

#[test]
fn a_transfer_goes_without_kernels_until_the_compiler_has_ended() {
    let fake = fake(HIP, CompiledOnDemand);
    let executor = fake.executor();
    let compiler = fake.compiler.lock();
    assert!((0..3).all(|_| fill_route(&executor, &fake, 3) == "doubling-fill"));
    drop(compiler);
    assert!(eventually(|| fill_route(&executor, &fake, 3) == "kernel-fill"));
    assert_eq!(fake.state().loads, 1);
}

#[test]
fn a_transfer_of_very_many_commands_waits_for_the_compiler_when_it_is_prepared() {
    let fake = fake(OPENCL_GPU_WITHOUT_HOST_USM, CompiledOnDemand);
    let executor = fake.executor();
    let copy = |rows| Request::copy(Side::gapped(Device, 4), Side::dense(Device), 4, rows);
    let (few, many) = (copy(COMMANDS_WORTH_A_COMPILE), copy(COMMANDS_WORTH_A_COMPILE + 1));
    let compiler = fake.compiler.lock();
    assert_eq!(plan(&executor, &fake, few).route().name(), "native-copy");
    let waiting = plan(&executor, &fake, many);
    assert_eq!(waiting.runs(), Runs::Prepared);
    drop(compiler);
    let prepared = executor.prepare(&many.made_up().transfer(), Some(waiting)).unwrap();
    assert!(prepared.to_string().starts_with("kernel-copy") && fake.state().loads == 1);
}

#[test]
fn a_load_is_tried_again_after_a_lack_of_memory_but_not_after_a_refusal() {
    let rows = Request::copy(Side::gapped(Device, 4), Side::dense(Device), 4, 1 << 20);
    for (failure, loads) in
        [(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, 1), (UR_RESULT_ERROR_OUT_OF_HOST_MEMORY, 3)]
    {
        let fake = fake(OPENCL_GPU_WITHOUT_HOST_USM, CompiledOnDemand);
        fake.state().load_failure = Some(failure);
        let prepared = fake.executor().prepare(&rows.made_up().transfer(), None).unwrap();
        assert!(prepared.to_string().starts_with("native-copy"));
        assert_eq!(fake.state().loads, loads);
    }
}
