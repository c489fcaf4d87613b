//! The answer to an info query. Writing the answer consumes this value, so a query cannot answer
//! twice.

use std::ffi::c_void;

use urchin_abi::*;
use urchin_hal::{Error, Result, ensure};

use super::pointers::{null, offer, zero};

pub struct Info {
    room: usize,
    value: *mut c_void,
    size: *mut usize,
}

impl Info {
    pub unsafe fn new(room: usize, value: *mut c_void, size: *mut usize) -> Result<Self> {
        match (room, value.is_null()) {
            (0, false) => Err(zero("propSize")),
            (1.., true) => Err(null("pPropValue")),
            (0, true) if size.is_null() => Err(null("pPropValue, like pPropSizeRet,")),
            _ => Ok(Self { room, value, size }),
        }
    }

    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.list(&[value])
    }

    pub fn text(self, text: &str) -> Result<()> {
        self.list(&[text.as_bytes(), &[0]].concat())
    }

    pub fn list<T: Copy>(self, list: &[T]) -> Result<()> {
        let size = size_of_val(list);
        if let Some(value) = self.reserve(size)? {
            // SAFETY: the caller's memory has room for that many bytes.
            unsafe { value.copy_from_nonoverlapping(list.as_ptr().cast(), size) };
        }
        Ok(())
    }

    /// Reports the answer's size. Returns the caller's buffer, unless only the size was asked for.
    pub fn reserve(self, size: usize) -> Result<Option<*mut c_void>> {
        let Self { room, value, .. } = self;
        ensure!(
            value.is_null() || size <= room,
            UR_RESULT_ERROR_INVALID_SIZE,
            "the answer has {size} bytes, but propSize is {room}"
        );
        // SAFETY: the pointer is null or writable.
        unsafe { offer(self.size, size) };
        Ok((!value.is_null()).then_some(value))
    }
}

pub fn unanswered(what: &str) -> Error {
    Error::new(UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION, format!("{what} is not known here"))
}
