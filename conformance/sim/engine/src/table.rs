//! Handles. They are never reused and cannot be dereferenced, so a stale or foreign one is always
//! caught.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::{Error, Result, violation};

static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(0x0051_0000_0000_0000);
static CENSUS: Mutex<BTreeMap<&str, usize>> = Mutex::new(BTreeMap::new());

/// The live objects of one kind.
pub struct Table<T> {
    kind: &'static str,
    can_leak: bool,
    objects: Mutex<BTreeMap<usize, Arc<T>>>,
}

impl<T> Table<T> {
    /// For objects that the caller must destroy.
    pub const fn new(kind: &'static str) -> Self {
        Self { kind, can_leak: true, objects: Mutex::new(BTreeMap::new()) }
    }

    /// For objects that the driver, or another object, owns.
    pub const fn uncounted(kind: &'static str) -> Self {
        Self { kind, can_leak: false, objects: Mutex::new(BTreeMap::new()) }
    }

    pub fn insert(&self, object: T) -> usize {
        let handle = NEXT_HANDLE.fetch_add(16, Relaxed);
        self.objects.lock().insert(handle, Arc::new(object));
        self.count(1);
        handle
    }

    /// A handle that is not live is a violation.
    pub fn get(&self, handle: usize) -> Result<Arc<T>> {
        self.find(handle).ok_or_else(|| self.refuse(handle))
    }

    pub fn find(&self, handle: usize) -> Option<Arc<T>> {
        self.objects.lock().get(&handle).cloned()
    }

    pub fn remove(&self, handle: usize) -> Result<Arc<T>> {
        let object = self.objects.lock().remove(&handle).ok_or_else(|| self.refuse(handle))?;
        self.count(-1);
        Ok(object)
    }

    /// Every live handle with its object, oldest first.
    pub fn all(&self) -> Vec<(usize, Arc<T>)> {
        self.objects.lock().iter().map(|(handle, object)| (*handle, object.clone())).collect()
    }

    fn refuse(&self, handle: usize) -> Error {
        violation!(Error::InvalidHandle, "{handle:#x} is not a live {}", self.kind)
    }

    fn count(&self, change: isize) {
        if self.can_leak {
            let mut census = CENSUS.lock();
            let count = census.entry(self.kind).or_default();
            *count = count.wrapping_add_signed(change);
        }
    }
}

pub(crate) fn census() -> Vec<(&'static str, usize)> {
    CENSUS.lock().iter().map(|(kind, count)| (*kind, *count)).collect()
}
