//! Typed answers from OpenCL's `clGet…Info` functions, which all share one protocol.

use std::ffi::c_void;
use std::ptr::null_mut;

use urchin_hal::Result;

use crate::error::check;

/// One query, as a function of the usual three arguments: the size, the value and the size needed.
pub struct Info<F> {
    function: &'static str,
    ask: F,
}

/// Makes an [`Info`] from a `clGet…Info` function and its leading arguments.
macro_rules! info {
    ($table:expr, $function:ident($($argument:expr),*)) => {
        $crate::info::Info::new(stringify!($function), move |size, value, needed| {
            ($table.$function)($($argument,)* size, value, needed)
        })
    };
}

pub(crate) use info;

pub trait Ask: Fn(usize, *mut c_void, *mut usize) -> i32 {}
impl<F: Fn(usize, *mut c_void, *mut usize) -> i32> Ask for F {}

impl<F: Fn(usize, *mut c_void, *mut usize) -> i32> Info<F> {
    pub fn new(function: &'static str, ask: F) -> Self {
        Self { function, ask }
    }

    /// `T` is made of integers. A narrower answer leaves its upper bytes zero.
    pub fn value<T: Copy + Default>(&self) -> Result<T> {
        let mut value = T::default();
        check((self.ask)(size_of::<T>(), (&raw mut value).cast(), null_mut()), self.function)?;
        Ok(value)
    }

    pub fn list<T: Copy + Default>(&self) -> Result<Vec<T>> {
        let mut size = 0;
        check((self.ask)(0, null_mut(), &mut size), self.function)?;
        let mut values = vec![T::default(); size.div_ceil(size_of::<T>())];
        if size > 0 {
            check((self.ask)(size, values.as_mut_ptr().cast(), null_mut()), self.function)?;
        }
        Ok(values)
    }

    pub fn text(&self) -> Result<String> {
        let bytes = self.list::<u8>()?;
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }
}

/// The handles from a function that takes a capacity, an array and the count.
pub fn enumerate<T: Copy + Default>(
    fill: impl Fn(u32, *mut T, *mut u32) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = 0;
    fill(0, null_mut(), &mut count)?;
    let mut handles = vec![T::default(); count as usize];
    if count > 0 {
        fill(count, handles.as_mut_ptr(), null_mut())?;
    }
    Ok(handles)
}
