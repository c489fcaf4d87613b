//! C's pointers, lists and flags as Rust's values. The macros name the argument in the message.

use std::ffi::{CStr, c_char, c_void};
use std::iter::successors;
use std::mem::MaybeUninit;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::{Error, Result, ensure};

use crate::core::handle::Handle;

/// A pointer that must not be null, as `&T`.
macro_rules! input {
    ($pointer:expr) => {
        $pointer.as_ref().ok_or_else(|| $crate::api::check::pointers::null(stringify!($pointer)))
    };
}

/// A place for a result that must not be null, as `&mut MaybeUninit<T>`.
macro_rules! output {
    ($pointer:expr) => {
        $crate::api::check::pointers::optional_output($pointer)
            .ok_or_else(|| $crate::api::check::pointers::null(stringify!($pointer)))
    };
}

/// A pointer that must not be null, as an address.
macro_rules! address {
    ($pointer:expr) => {
        match $pointer as usize {
            0 => Err($crate::api::check::pointers::null(stringify!($pointer))),
            address => Ok(address),
        }
    };
}

/// A string that must not be null, as `&CStr`.
macro_rules! text {
    ($pointer:expr) => {
        address!($pointer).map(|_| std::ffi::CStr::from_ptr($pointer))
    };
}

/// An array that may be null only if it is empty, as `&[T]`.
macro_rules! list {
    ($pointer:expr, $count:expr) => {
        match $count as usize {
            0 => Ok(&[][..]),
            count => address!($pointer).map(|_| std::slice::from_raw_parts($pointer, count)),
        }
    };
}

/// An array that may be neither null nor empty.
macro_rules! filled_list {
    ($pointer:expr, $count:expr) => {
        address!($pointer).and_then(|_| match $count as usize {
            0 => Err($crate::api::check::pointers::zero(stringify!($count))),
            count => Ok(std::slice::from_raw_parts($pointer, count)),
        })
    };
}

#[cold]
pub fn null(name: &str) -> Error {
    Error::new(UR_RESULT_ERROR_INVALID_NULL_POINTER, format!("{name} is null"))
}

#[cold]
pub fn zero(name: &str) -> Error {
    Error::new(UR_RESULT_ERROR_INVALID_SIZE, format!("{name} is 0"))
}

#[cold]
pub fn unknown(what: &str, value: u32) -> Error {
    Error::new(UR_RESULT_ERROR_INVALID_ENUMERATION, format!("{value} is no {what}"))
}

#[inline]
pub unsafe fn optional_output<'a, T>(pointer: *mut T) -> Option<&'a mut MaybeUninit<T>> {
    // SAFETY: the pointer is null or writable.
    unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() }
}

/// Writes a result, if the caller asked for it.
#[inline]
pub unsafe fn offer<T>(pointer: *mut T, value: T) {
    // SAFETY: the pointer is null or writable.
    unsafe { optional_output(pointer) }.map(|place| place.write(value));
}

/// Refuses any flag in `undefined`, which is the spec's `…_FLAGS_MASK`.
#[inline]
pub fn known_flags(what: &str, flags: u32, undefined: u32) -> Result<u32> {
    let stray = flags & undefined;
    ensure!(stray == 0, UR_RESULT_ERROR_INVALID_ENUMERATION, "{stray:#x} is no {what} flag");
    Ok(flags)
}

/// Options that may be null.
pub unsafe fn options(text: *const c_char) -> String {
    // SAFETY: the pointer is null or a string.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

pub unsafe fn handles<T: Handle>(raw: &[*mut T::Raw]) -> Result<Vec<Arc<T>>> {
    // SAFETY: each is null or a live handle.
    raw.iter().map(|&raw| Ok(unsafe { T::from_raw(raw) }?.share())).collect()
}

/// The structure of type `stype`, which the spec says is a `T`, in a `pNext` chain.
#[inline]
pub unsafe fn chained<'a, T>(next: *const c_void, stype: ur_structure_type_t) -> Option<&'a T> {
    /// Longer than any valid chain, so this stops only a chain that loops.
    const LONGEST: usize = 64;
    // SAFETY: every link is null or starts like a `ur_base_desc_t`, and its type tells the rest.
    unsafe {
        let link =
            |next: *const c_void| next.cast::<ur_base_desc_t>().as_ref().map(|base| (next, base));
        let mut chain = successors(link(next), |(_, base)| link(base.pNext)).take(LONGEST);
        chain.find(|(_, base)| base.stype == stype).map(|(found, _)| &*found.cast())
    }
}

/// The arguments of a call that lists handles: it counts them, or writes as many as fit.
pub struct Listing<T> {
    room: u32,
    entries: *mut T,
    count: *mut u32,
}

impl<T> Listing<T> {
    pub unsafe fn new(room: u32, entries: *mut T, count: *mut u32) -> Result<Self> {
        if room == 0 && !entries.is_null() {
            return Err(zero("the number of entries"));
        }
        // The loader of 2025.3 asks for the count with room for one, and no array.
        Ok(Self { room: if entries.is_null() { 0 } else { room }, entries, count })
    }

    /// Only the items that are written are made into handles.
    pub fn write<I>(self, items: impl IntoIterator<Item = I>, handle: impl Fn(I) -> T) {
        let mut count = 0;
        for item in items {
            if count < self.room {
                // SAFETY: the array has room for that many.
                unsafe { self.entries.add(count as usize).write(handle(item)) };
            }
            count += 1;
        }
        // SAFETY: the pointer is null or writable.
        unsafe { offer(self.count, count) };
    }
}

/// A native handle, and whether the properties (which may be null) give Urchin ownership of it. A
/// handle of zero is valid only for a driver's first device and for its default stream.
macro_rules! imported {
    (nonzero $handle:ident, $properties:expr) => {{
        urchin_hal::ensure!(
            $handle != 0,
            urchin_abi::UR_RESULT_ERROR_INVALID_NULL_HANDLE,
            "{} is null",
            stringify!($handle)
        );
        imported!($handle, $properties)
    }};
    ($handle:expr, $properties:expr) => {
        urchin_hal::backend::Imported {
            handle: $handle,
            owned: $properties.as_ref().is_some_and(|properties| properties.isNativeHandleOwned),
        }
    };
}
