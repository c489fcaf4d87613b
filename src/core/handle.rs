//! What makes an object a UR handle: one header, one check, and reference counts.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use urchin_abi::{UR_RESULT_ERROR_INVALID_NULL_HANDLE, ur_result_t};
use urchin_hal::{Error, Result};

/// The dispatch table in the loader's layout, to which every handle's first word points. Its
/// address also tells this copy of the library's handles from all others.
pub static DISPATCH: [AtomicUsize; 512] = [const { AtomicUsize::new(0) }; 512];

#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum Tag {
    Adapter = 0x5552_4301,
    Platform,
    Device,
    Context,
    Queue,
    Event,
    UsmPool,
    Buffer,
    Program,
    Kernel,
    CommandBuffer,
    RecordedCommand,
    LoaderConfig,
    PhysicalMemory,
    Image,
    Sampler,
    ExternalMemory,
    ExternalSemaphore,
}

#[repr(C)]
pub struct Header {
    dispatch: &'static [AtomicUsize; 512],
    tag: AtomicU32,
    /// The number of references that the application holds. The `Arc` counts those as well as
    /// Urchin's own.
    references: AtomicU32,
}

impl Header {
    pub fn new<T: Handle>() -> Self {
        let (tag, references) = (AtomicU32::new(T::TAG as u32), AtomicU32::new(0));
        Self { dispatch: &DISPATCH, tag, references }
    }
}

impl Drop for Header {
    fn drop(&mut self) {
        // Clearing the tag makes Urchin refuse a stale handle, until its memory is reused.
        self.tag.store(0, Relaxed);
    }
}

/// An object that lives in an `Arc` and is known to C by its address.
///
/// # Safety
/// The type is `repr(C)` and starts with its [`Header`]. Use [`handle!`].
pub unsafe trait Handle: Sized + Send + Sync + 'static {
    type Raw;
    const TAG: Tag;
    const NAME: &str;
    /// The error code for a handle that is not null but is of another kind.
    const INVALID: ur_result_t;

    fn header(&self) -> &Header;

    /// The handle, with no new reference.
    fn raw(&self) -> *mut Self::Raw {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// The handle, with one reference for the application.
    fn into_raw(self: Arc<Self>) -> *mut Self::Raw {
        self.header().references.fetch_add(1, Relaxed);
        Arc::into_raw(self).cast_mut().cast()
    }

    fn reference_count(&self) -> u32 {
        self.header().references.load(Relaxed)
    }

    /// Refuses a null, foreign or wrong-kind handle.
    ///
    /// # Safety
    /// `raw` is null or some adapter's handle, and stays alive for `'a`.
    #[inline]
    unsafe fn from_raw<'a>(raw: *mut Self::Raw) -> Result<Borrowed<'a, Self>> {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::recognize(raw) }
            .ok_or_else(|| refusal(raw as usize, Self::NAME, Self::INVALID))
    }

    /// # Safety
    /// As for [`Self::from_raw`].
    #[inline]
    unsafe fn recognize<'a>(raw: *mut Self::Raw) -> Option<Borrowed<'a, Self>> {
        let header = raw.cast::<Header>();
        // SAFETY: any adapter's handle has a first word. Only Urchin's have this one, and so a
        // whole header.
        let is_valid = unsafe {
            !raw.is_null()
                && header.is_aligned()
                && header.cast::<usize>().read() == DISPATCH.as_ptr() as usize
                && (*header).tag.load(Relaxed) == Self::TAG as u32
        };
        if !is_valid {
            return None;
        }
        // SAFETY: the tag shows a `Self` in an `Arc`, and the borrowed count is never dropped.
        Some(Borrowed(ManuallyDrop::new(unsafe { Arc::from_raw(raw.cast()) }), PhantomData))
    }

    /// # Safety
    /// As for [`Self::from_raw`].
    unsafe fn from_optional<'a>(raw: *mut Self::Raw) -> Result<Option<Borrowed<'a, Self>>> {
        // SAFETY: the caller's promise is the same.
        (!raw.is_null()).then(|| unsafe { Self::from_raw(raw) }).transpose()
    }
}

#[cold]
fn refusal(address: usize, name: &str, invalid: ur_result_t) -> Error {
    if address == 0 {
        return Error::new(UR_RESULT_ERROR_INVALID_NULL_HANDLE, format!("the {name} is null"));
    }
    let cause = "it is of another kind, from another adapter, or released";
    Error::new(invalid, format!("{address:#x} is no {name} of Urchin's: {cause}"))
}

/// A checked handle, for the length of a call.
pub struct Borrowed<'a, T>(ManuallyDrop<Arc<T>>, PhantomData<&'a T>);

impl<T: Handle> Borrowed<'_, T> {
    pub fn share(&self) -> Arc<T> {
        Arc::clone(&self.0)
    }

    pub fn retain(self) -> Result<()> {
        self.share().into_raw();
        Ok(())
    }

    pub fn release(self) -> Result<()> {
        let references = &self.header().references;
        if references.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_err() {
            let message = format!("the {} was released more often than retained", T::NAME);
            return Err(Error::new(T::INVALID, message));
        }
        drop(ManuallyDrop::into_inner(self.0));
        Ok(())
    }
}

impl<T> Deref for Borrowed<'_, T> {
    type Target = Arc<T>;

    fn deref(&self) -> &Arc<T> {
        &self.0
    }
}

/// Makes a struct with a first field `header` the object behind a C handle type.
macro_rules! handle {
    ($object:ident, $raw:ty, $name:literal, $invalid:expr) => {
        const _: () = assert!(std::mem::offset_of!($object, header) == 0);

        // SAFETY: the header's place is asserted above.
        unsafe impl $crate::core::handle::Handle for $object {
            type Raw = $raw;
            const TAG: $crate::core::handle::Tag = $crate::core::handle::Tag::$object;
            const NAME: &str = $name;
            const INVALID: urchin_abi::ur_result_t = $invalid;

            fn header(&self) -> &$crate::core::handle::Header {
                &self.header
            }
        }
    };
}
pub(crate) use handle;
