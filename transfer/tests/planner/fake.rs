//! A backend over the interpreter. It runs steps late, and fails where a test says so.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use urchin_abi::*;
use urchin_hal::backend::*;
use urchin_hal::limits::Limits;
use urchin_hal::memory::MemoryKind;
use urchin_hal::{Error, Result, ensure};
use urchin_transfer::executor::Executor;

use crate::interpreter::{Machine, Timing};

/// The device, its context and its one stream.
#[derive(Clone)]
pub struct Fake {
    state: Arc<Mutex<State>>,
    /// A load of the kernels lasts while a test holds this.
    pub compiler: Arc<Mutex<()>>,
}

pub struct State {
    pub machine: Machine,
    /// The bytes that the executor holds.
    pub allocated: usize,
    pub refused_memory: Vec<UsmKind>,
    /// Calls on the stream so far, and those that fail.
    pub calls: usize,
    pub failing_calls: std::ops::Range<usize>,
    pub loading: KernelLoading,
    /// Loads of the kernels that have ended, and the code that each fails with.
    pub loads: usize,
    pub load_failure: Option<ur_result_t>,
}

struct FakeMarker(Fake, usize);

impl Fake {
    pub fn new(limits: Limits) -> Self {
        let mut machine = Machine::new(limits, Timing::WhenWaitedFor);
        machine.trusts_the_heap = true;
        let refused_memory = Vec::new();
        let state = State {
            machine,
            allocated: 0,
            refused_memory,
            calls: 0,
            failing_calls: 0..0,
            loading: KernelLoading::AtOnce,
            loads: 0,
            load_failure: None,
        };
        Self { state: Arc::new(Mutex::new(state)), compiler: Arc::default() }
    }

    pub fn executor(&self) -> Executor {
        Executor::new(Arc::new(self.clone()), Arc::new(self.clone()))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    fn call(&self) -> Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        let fails = state.failing_calls.contains(&state.calls);
        state.calls += 1;
        ensure!(!fails, UR_RESULT_ERROR_OUT_OF_RESOURCES, "an injected fault");
        Ok(state)
    }
}

impl Device for Fake {
    fn query(&self, _query: ur_device_info_t) -> Result<Option<DeviceValue>> {
        Ok(None)
    }

    fn limits(&self) -> Limits {
        self.state().machine.limits
    }

    fn binary_targets(&self) -> &[&str] {
        &[]
    }
}

impl Context for Fake {
    fn allocate(&self, request: AllocationRequest<'_>) -> Result<usize> {
        let mut state = self.state();
        let is_host = request.kind == UsmKind::Host;
        assert!(!is_host || state.machine.limits.has_host_memory, "this device has no host USM");
        let refused = state.refused_memory.contains(&request.kind);
        ensure!(!refused, UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "no memory is left");
        state.allocated += request.size;
        let kind = if is_host { MemoryKind::Host } else { MemoryKind::Device };
        Ok(state.machine.allocate(kind, request.size).address)
    }

    fn alignment(&self) -> usize {
        16
    }

    unsafe fn free(&self, address: usize, request: AllocationRequest<'_>) -> Result<()> {
        let mut state = self.state();
        state.allocated -= request.size;
        state.machine.free(address);
        Ok(())
    }

    fn find(&self, _address: usize) -> Result<Option<Allocation>> {
        Ok(None)
    }

    fn own_kernel_loading(&self) -> KernelLoading {
        self.state().loading
    }

    fn load_own_kernels(&self, _device: &dyn Device) -> Result<()> {
        drop(self.compiler.lock());
        let mut state = self.state();
        state.loads += 1;
        state.load_failure.map_or(Ok(()), |code| Err(Error::new(code, "an injected fault")))
    }

    fn create_stream(&self, _: &dyn Device, _: StreamOptions) -> Result<Box<dyn Stream>> {
        Ok(Box::new(self.clone()))
    }
}

impl Stream for Fake {
    unsafe fn submit(&self, work: &Work<'_>) -> Result<()> {
        let Work::Step(step) = work else { return Err(Error::unsupported("this work")) };
        self.call()?.machine.submit(step, true).unwrap();
        Ok(())
    }

    fn record(&self, _timed: bool) -> Result<Box<dyn Marker>> {
        Ok(Box::new(FakeMarker(self.clone(), self.call()?.machine.steps)))
    }

    fn wait_for(&self, _marker: &dyn Marker) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        let machine = &mut self.call()?.machine;
        machine.run_until(machine.steps).unwrap();
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(self.call()?.machine.is_idle())
    }
}

impl Marker for FakeMarker {
    fn is_reached(&self) -> Result<bool> {
        self.wait().map(|()| true)
    }

    fn wait(&self) -> Result<()> {
        self.0.call()?.machine.run_until(self.1).unwrap();
        Ok(())
    }

    fn time(&self) -> Result<u64> {
        Err(Error::unsupported("times"))
    }
}
