//! State that a child of `fork` must not inherit, such as a count of threads that it does not have.
//!
//! Threads that sleep for long on such state use `std`'s locks. `parking_lot` links its sleepers
//! into one global table, which a child would inherit with pointers into dead threads.

use std::sync::Once;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32};

static GENERATION: AtomicU32 = AtomicU32::new(1);

/// Never 0. It differs in a child of `fork`, once any [`PerProcess`] has been used.
#[inline]
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// A static value that each process makes for itself. A parent's is left as it is, locked or not.
pub struct PerProcess<T>(AtomicPtr<(u32, T)>);

impl<T: Default + Send + Sync> PerProcess<T> {
    #[expect(clippy::new_without_default, reason = "it is only ever a static")]
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    #[inline]
    pub fn get(&'static self) -> &'static T {
        let known = self.0.load(Acquire);
        // SAFETY: the pointer is null or to a value that is never freed.
        match unsafe { known.as_ref() } {
            Some((made_in, value)) if *made_in == generation() => value,
            _ => self.replace(known),
        }
    }

    #[cold]
    fn replace(&'static self, known: *mut (u32, T)) -> &'static T {
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Relaxed);
        }
        static AT_FORK: Once = Once::new();
        // SAFETY: the library is never unloaded.
        AT_FORK.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
        let fresh = Box::into_raw(Box::new((generation(), T::default())));
        if self.0.compare_exchange(known, fresh, AcqRel, Acquire).is_err() {
            // SAFETY: another thread was first, so none has seen this value.
            drop(unsafe { Box::from_raw(fresh) });
        }
        self.get()
    }
}
