//! Pinning the application's memory, for which both drivers have the same calls.

use std::collections::BTreeMap;
use std::ops::Range;

use parking_lot::RwLock;
use urchin_abi::{UR_RESULT_ERROR_INVALID_VALUE, UR_RESULT_ERROR_OUT_OF_HOST_MEMORY};
use urchin_hal::address_space::cut_at_seams;
use urchin_hal::backend::{Pin, PinUse, Pinning};
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::step::Step;
use urchin_hal::{Error, Result, driver_constants, ensure};

use super::Driver;
use super::on_device::OnDevice;
use super::status::{self, Status};

driver_constants! {
    CONSTANTS;
    REGISTER_PORTABLE: u32 = 1;
    REGISTER_MAPPED: u32 = 2;
    ALREADY_REGISTERED: Status = 712;
}

/// What a driver that pins memory gives.
pub struct PinCalls {
    pub register: unsafe extern "C" fn(usize, usize, u32) -> Status,
    pub unregister: unsafe extern "C" fn(usize) -> Status,
    pub device_address: unsafe extern "C" fn(*mut usize, usize, u32) -> Status,
    /// The flag for pages that the host cannot write, or 0.
    pub read_only_flag: u32,
    pub pinned: PinnedRanges,
}

/// The end of each range that Urchin has pinned, by its start.
#[derive(Default)]
pub struct PinnedRanges(RwLock<BTreeMap<usize, usize>>);

impl PinnedRanges {
    /// Both drivers refuse a copy that starts in a pinned range and leaves it. So this passes
    /// `issue` pieces of a copy of pageable memory that each lie inside a range or outside all.
    pub(super) fn in_pieces(
        &self,
        step: Step<'_>,
        mut issue: impl FnMut(Step<'_>) -> Result<()>,
    ) -> Result<()> {
        if self.0.read().is_empty() {
            return issue(step);
        }
        let room = |Location { address, kind }| {
            let ranges = self.0.read();
            let around = ranges.range(..=address).next_back().filter(|(_, end)| address < **end);
            let next = || ranges.range(address..).next().map(|(start, _)| start);
            let seam = around.map(|(_, end)| end).or_else(next);
            seam.filter(|_| kind == MemoryKind::Pageable).map_or(usize::MAX, |seam| seam - address)
        };
        cut_at_seams(step, &room, &mut issue)
    }
}

pub(super) struct GpuPinning<D: Driver> {
    on_device: OnDevice<D>,
    calls: &'static PinCalls,
}

impl<D: Driver> GpuPinning<D> {
    pub fn new(on_device: OnDevice<D>) -> Option<Self> {
        on_device.driver.pin_calls().map(|calls| Self { on_device, calls })
    }
}

impl<D: Driver> Pinning for GpuPinning<D> {
    fn scope(&self) -> usize {
        std::ptr::from_ref(self.calls).addr()
    }

    unsafe fn pin(&self, range: Range<usize>, purpose: PinUse) -> Result<Box<dyn Pin>> {
        let (&Self { on_device, calls }, start) = (self, range.start);
        ensure!(
            !on_device.with(|driver| driver.has_foreign_pin(&range))?,
            UR_RESULT_ERROR_INVALID_VALUE,
            "the driver already knows memory in the {} bytes at {start:#x}",
            range.len()
        );
        let access = if purpose == PinUse::ReadOnly { calls.read_only_flag } else { 0 };
        // SAFETY: the caller vouches for the range.
        let register = |access| unsafe {
            (calls.register)(start, range.len(), REGISTER_PORTABLE | REGISTER_MAPPED | access)
        };
        let pinned = on_device.call("pinning host memory", |_| match register(access) {
            // Not every GPU takes the flag, and pages that the host can write do not need it.
            status::NOT_SUPPORTED if access != 0 => register(0),
            status => status,
        });
        pinned.map_err(|error| match error.driver_code() {
            ALREADY_REGISTERED => error.with_code(UR_RESULT_ERROR_INVALID_VALUE),
            status::OUT_OF_MEMORY => error.with_code(UR_RESULT_ERROR_OUT_OF_HOST_MEMORY),
            _ => error,
        })?;
        calls.pinned.0.write().insert(start, range.end);
        let pin = GpuPin { on_device, calls, start };
        // SAFETY: the output is writable, and the address is only looked up.
        let mapped_at: usize = on_device.get("finding pinned memory", |_, address| unsafe {
            (calls.device_address)(address, start, 0)
        })?;
        if mapped_at != start {
            return Err(Error::unsupported("pinned memory at its own address on this system"));
        }
        Ok(Box::new(pin))
    }
}

struct GpuPin<D: Driver> {
    on_device: OnDevice<D>,
    calls: &'static PinCalls,
    start: usize,
}

impl<D: Driver> Pin for GpuPin<D> {}

impl<D: Driver> Drop for GpuPin<D> {
    fn drop(&mut self) {
        // SAFETY: the registration is ours, and no work in flight uses it.
        self.on_device
            .release("unpinning host memory", |_| unsafe { (self.calls.unregister)(self.start) });
        self.calls.pinned.0.write().remove(&self.start);
    }
}
