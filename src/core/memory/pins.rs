//! The application's own memory, pinned in place: as a hint, or as a registration that makes it
//! host USM.
//!
//! The application may unmap a range as soon as it has released it, and a driver would go on using
//! the old pages for that address. So a release waits for the work on the range, and unpins it
//! before it returns. Only where a copy of the range waits behind a gate does the pin *linger*: that
//! copy keeps the memory mapped, and the pin goes with the copy's end.
//!
//! SYCL lets a program free hinted memory with no release. So each hint has a [`PageWatch`], and a
//! command that meets an unmapped hint releases that first.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::{Mutex, RwLock};
use urchin_abi::*;
use urchin_hal::address_space::has_had_read_only;
use urchin_hal::backend::{self, Pin, PinUse, Pinning};
use urchin_hal::{Error, Result, bail, ensure};

use super::ContextMemory;
use super::heap::Found;
use super::page_watch::{PAGE, PageWatch};
use crate::schedule::{GatedUser, Reaper, finish_work_on};

/// By the driver's scope and the first address.
static PINS: RwLock<BTreeMap<(usize, usize), Arc<Pinned>>> = RwLock::new(BTreeMap::new());
/// Spares a program that pins nothing the lock.
static HAS_PINNED: AtomicBool = AtomicBool::new(false);
/// Held from the search for an overlap until the new pin is listed.
static PINNING: Mutex<()> = Mutex::new(());

/// Fields drop in order: the pin goes before its context.
pub(super) struct Pinned {
    pub range: Range<usize>,
    pub purpose: PinUse,
    scope: usize,
    /// Locked while the driver unpins.
    pin: Mutex<Option<Box<dyn Pin>>>,
    /// Only a hint has one, until it is unpinned.
    watch: Mutex<Option<PageWatch>>,
    is_released: AtomicBool,
    /// The copy that a released pin lingers for.
    awaited: Mutex<Option<GatedUser>>,
    reaper: Arc<Reaper>,
    _context: Arc<dyn backend::Context>,
}

impl Pinned {
    /// Whether it is host USM to the application.
    pub fn is_registration(&self) -> bool {
        self.purpose != PinUse::Transfers && !self.is_released.load(Acquire)
    }

    fn release(self: &Arc<Self>) {
        self.is_released.store(true, Release);
        if let Err(user) = finish_work_on(&self.reaper, self.range.clone()) {
            *self.awaited.lock() = Some(user.clone());
            let this = Arc::downgrade(self);
            return user.then(Box::new(move || this.upgrade().iter().for_each(Self::release)));
        }
        let mut pin = self.pin.lock();
        if let Some(pin) = pin.take() {
            drop((pin, self.watch.lock().take()));
            PINS.write().remove(&(self.scope, self.range.start));
        }
    }

    /// Whether the range is still pinned. The application may have seen a lingering pin's copy end
    /// before a worker has, and have mapped other memory there.
    fn stays(self: &Arc<Self>) -> bool {
        if !self.is_released.load(Acquire) {
            return true;
        }
        let awaited = self.awaited.lock().clone();
        if awaited.is_none_or(|user| user.is_over()) {
            self.release();
        }
        self.pin.lock().is_some()
    }
}

impl ContextMemory {
    /// The last pin that has a byte in the range.
    #[inline]
    pub(super) fn pin_meeting(&self, range: Range<usize>) -> Option<Arc<Pinned>> {
        if !HAS_PINNED.load(Acquire) {
            return None;
        }
        let scope = self.backend.pinning()?.scope();
        loop {
            let pins = PINS.read();
            let (_, last) = pins.range((scope, 0)..(scope, range.end)).next_back()?;
            let found = (range.start < last.range.end).then(|| Arc::clone(last))?;
            drop(pins);
            if found.stays() {
                return Some(found);
            }
        }
    }

    /// Releases the hints in the range whose memory has been unmapped.
    #[inline]
    pub fn end_unmapped_hints(&self, mut range: Range<usize>) {
        while !range.is_empty()
            && let Some(pinned) = self.pin_meeting(range.clone())
        {
            if pinned.watch.lock().as_ref().is_some_and(|watch| !watch.is_intact()) {
                log::debug!("hinted memory at {:#x} was unmapped unreleased", pinned.range.start);
                pinned.release();
            }
            range.end = pinned.range.start;
        }
    }

    fn pin_at(&self, start: usize) -> Option<Arc<Pinned>> {
        let found = self.pin_meeting(start..start.saturating_add(1))?;
        (found.range.start == start && !found.is_released.load(Acquire)).then_some(found)
    }

    fn pinning(&self) -> Result<&dyn Pinning> {
        self.backend.pinning().ok_or_else(|| Error::unsupported("registered host memory"))
    }

    /// # Safety
    /// The range is mapped, and a registration stays so until it is released.
    unsafe fn pin(&self, start: usize, size: usize, purpose: PinUse) -> Result<()> {
        const CODE: ur_result_t = UR_RESULT_ERROR_INVALID_VALUE;
        let Some(end) = start.checked_add(size).filter(|_| size > 0) else {
            bail!(CODE, "{size} bytes at {start:#x} are no range of memory");
        };
        let driver = self.pinning()?;
        // A page's lock would hide that a neighbour in that page is gone.
        self.end_unmapped_hints(start.saturating_sub(PAGE)..end.saturating_add(PAGE));
        let _pinning = PINNING.lock();
        if let Some(other) = self.pin_meeting(start..end) {
            let (other_start, other_size) = (other.range.start, other.range.len());
            bail!(CODE, "the range meets the {other_size} bytes pinned at {other_start:#x}");
        }
        for address in [start, end - 1] {
            let is_own =
                self.heap.find(address, |found| matches!(found, Found::Live(_) | Found::Freed));
            let is_usm = is_own || self.backend.find(address)?.is_some();
            ensure!(!is_usm, CODE, "{address:#x} is already memory of the driver's");
        }
        let watch = (purpose == PinUse::Transfers).then(|| PageWatch::new(&(start..end)));
        let watch = watch.transpose().map_err(|error| {
            Error::new(
                UR_RESULT_ERROR_OUT_OF_RESOURCES,
                format!("its pages cannot be locked: {error}"),
            )
        })?;
        // SAFETY: it meets no other pin, and the caller keeps it mapped.
        let pin = unsafe { driver.pin(start..end, purpose) }?;
        let pinned = Pinned {
            range: start..end,
            purpose,
            scope: driver.scope(),
            pin: Mutex::new(Some(pin)),
            watch: Mutex::new(watch),
            is_released: AtomicBool::new(false),
            awaited: Mutex::default(),
            reaper: Arc::clone(&self.reaper),
            _context: Arc::clone(&self.backend),
        };
        PINS.write().insert((pinned.scope, start), Arc::new(pinned));
        HAS_PINNED.store(true, Release);
        Ok(())
    }

    /// Pins the range if it can be. Copies work either way.
    ///
    /// # Safety
    /// The range is mapped.
    pub unsafe fn hint_at_copies(&self, start: usize, size: usize) {
        // SAFETY: the caller's promise is the same.
        if let Err(error) = unsafe { self.pin(start, size, PinUse::Transfers) } {
            log::debug!("{size} bytes at {start:#x} stay pageable: {error}");
        }
    }

    /// Hints are not counted: a pin that outlived its memory would do harm, and a lost one does none.
    pub fn end_hint(&self, start: usize) {
        let hint = self.pin_at(start).filter(|pinned| pinned.purpose == PinUse::Transfers);
        hint.inspect(|hint| hint.release());
    }

    /// # Safety
    /// The range stays mapped until [`Self::unregister`].
    pub unsafe fn register(&self, start: usize, size: usize, is_read_only: bool) -> Result<()> {
        ensure!(
            (start | size).is_multiple_of(PAGE),
            UR_RESULT_ERROR_INVALID_VALUE,
            "{size} bytes at {start:#x} are not whole pages of {PAGE} bytes"
        );
        let purpose = if is_read_only { PinUse::ReadOnly } else { PinUse::ReadWrite };
        // SAFETY: the caller's promise is the same.
        unsafe { self.pin(start, size, purpose) }
    }

    pub fn unregister(&self, start: usize) -> Result<()> {
        self.pinning()?;
        let is_own =
            |it: &Arc<Pinned>| it.is_registration() && Arc::ptr_eq(&it.reaper, &self.reaper);
        let Some(pinned) = self.pin_at(start).filter(is_own) else {
            bail!(
                UR_RESULT_ERROR_INVALID_VALUE,
                "no range of this context is registered at {start:#x}"
            );
        };
        pinned.release();
        Ok(())
    }

    pub fn meets_a_pin(&self, range: Range<usize>) -> bool {
        self.pin_meeting(range).is_some()
    }

    /// Whether only a hint pins the address, so that a later replay cannot count on it.
    pub fn is_hinted(&self, address: usize) -> bool {
        self.pin_meeting(address..address + 1).is_some_and(|pinned| !pinned.is_registration())
    }

    /// Refuses a fill or copy into a range that was registered or mapped as read-only.
    #[inline(never)]
    pub fn check_writable(&self, address: usize, size: usize) -> Result<()> {
        if let Some(driver) = self.backend.virtual_memory().filter(|_| has_had_read_only()) {
            driver.space().check_writable(address..address + size)?;
        }
        let pinned = self.pin_meeting(address..address + 1);
        ensure!(
            pinned.is_none_or(|pinned| pinned.purpose != PinUse::ReadOnly),
            UR_RESULT_ERROR_INVALID_OPERATION,
            "the destination at {address:#x} is registered as read-only"
        );
        Ok(())
    }

    /// For the end of the context.
    pub(super) fn release_pins(&self) {
        if HAS_PINNED.load(Acquire) {
            let is_own = |pinned: &&Arc<Pinned>| Arc::ptr_eq(&pinned.reaper, &self.reaper);
            let own: Vec<_> = PINS.read().values().filter(is_own).cloned().collect();
            own.iter().for_each(Pinned::release);
        }
    }
}
