//! The pointers that a C caller passes.
//!
//! A value of these types comes only through an entry point, whose caller vouches that it is null
//! or good for what the vendor's header says of it. That makes their methods sound.

use std::ffi::{CStr, c_char};

use crate::{Error, Result, require, write_text};

/// Where a result goes.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn set(&self, value: T) -> Result {
        self.set_with(|| Ok(value))
    }

    /// Makes the value only if there is a place for it.
    pub fn set_with(&self, make: impl FnOnce() -> Result<T>) -> Result {
        require!(!self.0.is_null(), Error::InvalidValue, "an output is null");
        // SAFETY: see the module.
        make().map(|value| unsafe { self.0.write(value) })
    }

    pub fn set_if_asked(&self, value: T) -> Result {
        if self.0.is_null() { Ok(()) } else { self.set(value) }
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// For what the driver reads before it writes, such as a count or a struct's header.
    pub fn update(&self, change: impl FnOnce(&mut T) -> Result) -> Result {
        require!(!self.is_null(), Error::InvalidValue, "an output is null");
        // SAFETY: see the module.
        change(unsafe { &mut *self.0 })
    }

    /// # Safety
    /// The caller's array has this element.
    pub unsafe fn at(&self, index: usize) -> Self {
        Self(if self.0.is_null() { self.0 } else { self.0.wrapping_add(index) })
    }

    /// # Safety
    /// The caller has room for a `U`.
    pub unsafe fn cast<U>(&self) -> Out<U> {
        Out(self.0.cast())
    }
}

impl Out<c_char> {
    /// `capacity` is the size that the caller gave with the buffer.
    pub fn set_text(&self, text: &str, capacity: i32) -> Result {
        require!(!self.0.is_null() && capacity > 0, Error::InvalidValue, "a buffer has no room");
        // SAFETY: see the module.
        unsafe { write_text(text, self.0, capacity as usize) };
        Ok(())
    }
}

/// What the driver reads during the call.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<T> In<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn get(&self) -> Result<&T> {
        self.first(1).map(|one| &one[0])
    }

    /// `count` is the length that the caller gave, or that the data itself declares.
    pub fn first(&self, count: usize) -> Result<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        require!(!self.is_null(), Error::InvalidValue, "an input is null");
        // SAFETY: see the module.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

impl In<u8> {
    /// Call this only for an image that is known not to be binary.
    pub fn as_text(&self) -> Text {
        Text(self.0.cast())
    }
}

/// A C string.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> Result<String> {
        require!(!self.0.is_null(), Error::InvalidValue, "a string is null");
        // SAFETY: see the module.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned())
    }
}

/// Memory that work reads or writes when it runs. If pageable, it stays valid until then.
pub type Address = usize;
