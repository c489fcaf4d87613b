//! What surrounds every entry point: counting, injected faults and the lost device.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;

use crate::{Error, Result, require, settings, verdict};

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    /// One call fails with the vendor's unknown error.
    Unknown,
    /// One call runs out of memory.
    OutOfMemory,
    /// The call and all later ones find the device lost.
    Lost,
}

impl Fault {
    pub(crate) fn from_kind(kind: u32) -> Self {
        match kind {
            0 => Self::Unknown,
            1 => Self::OutOfMemory,
            2 => Self::Lost,
            _ => crate::violation!(Self::Unknown, "there is no fault of kind {kind}"),
        }
    }
}

static CALLS: AtomicU64 = AtomicU64::new(0);
static POISON: OnceLock<Error> = OnceLock::new();
/// The number of the call that is to fail, from 1.
static PLANNED: LazyLock<Mutex<Option<(u64, Fault)>>> = LazyLock::new(|| {
    let fault = Fault::from_kind(settings::variable("URCHIN_SIM_FAIL_KIND").unwrap_or(0));
    Mutex::new(settings::variable("URCHIN_SIM_FAIL_CALL").map(|number| (number, fault)))
});
static FAILED_CALL: Mutex<&str> = Mutex::new("");

thread_local! {
    static CURRENT: Cell<&'static str> = const { Cell::new("the driver") };
    pub(crate) static IN_HOST_FUNCTION: Cell<bool> = const { Cell::new(false) };
}

/// Runs an entry point, unless it is due to fail or the device is lost.
pub fn call<T>(name: &'static str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    name_call(name, || admit(name).and_then(|()| body()))
}

/// Runs an entry point that gives something back to the driver. It takes effect even where it
/// reports a failure, since no caller could otherwise avoid a leak.
pub fn release(name: &'static str, body: impl FnOnce() -> Result) -> Result {
    name_call(name, || admit(name).and(body()))
}

/// Runs an entry point that needs no device, such as one that sets a thread's state. It is not
/// counted, and no fault is injected into it.
pub fn infallible<T>(name: &'static str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    name_call(name, body)
}

/// The error that the device has died of, if it has.
pub fn device_state() -> Result {
    POISON.get().map_or(Ok(()), |error| Err(*error))
}

/// From now on no work runs, and every call fails with `cause`.
pub fn lose_device(cause: Error) {
    let _ = POISON.set(cause);
}

fn admit(name: &'static str) -> Result {
    let number = CALLS.fetch_add(1, Relaxed) + 1;
    if settings::get().trace {
        verdict::print(format_args!("call {number}: {name}"));
    }
    require!(!IN_HOST_FUNCTION.get(), Error::InvalidValue, "a host function called the driver");
    let Some((_, fault)) = PLANNED.lock().take_if(|(due, _)| *due <= number) else {
        return device_state();
    };
    *FAILED_CALL.lock() = name;
    match fault {
        Fault::Unknown => Err(Error::Unknown),
        Fault::OutOfMemory => Err(Error::OutOfDeviceMemory),
        Fault::Lost => {
            lose_device(Error::Lost);
            device_state()
        }
    }
}

pub(crate) fn name_call<T>(name: &'static str, body: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(name);
    let result = body();
    CURRENT.set(outer);
    result
}

pub(crate) fn current() -> &'static str {
    CURRENT.get()
}

fn count() -> u64 {
    CALLS.load(Relaxed)
}

/// Makes the `n`-th call from now fail. With 0, no call fails.
pub(crate) fn plan_fault(n: u64, fault: Fault) {
    *PLANNED.lock() = (n > 0).then(|| (count() + n, fault));
    *FAILED_CALL.lock() = "";
}

/// The entry point that the injected fault hit, or an empty string.
pub(crate) fn failed_call() -> &'static str {
    *FAILED_CALL.lock()
}
