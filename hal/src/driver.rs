//! Declaring a vendor's C interface, and opening it at run time.
//!
//! Each macro also records what it declares, so that tests can check it against the vendor's
//! own headers.

pub use libloading::Library;
use parking_lot::Mutex;
use urchin_abi::UR_RESULT_ERROR_UNINITIALIZED;

use crate::{Error, Result};

/// Keeps a value until the process ends, where an application's leak checker can see that.
pub fn keep<T: Sync>(value: T) -> &'static T {
    static KEPT: Mutex<Vec<&dyn Sync>> = Mutex::new(Vec::new());
    let kept = &*Box::leak(Box::new(value));
    KEPT.lock().push(kept);
    kept
}

/// In the message of a library that is not installed, this comes before the files that were tried.
pub const TRIED: &str = "; tried ";

/// Opens the first of `names` that loads. It is never closed: drivers start threads.
pub fn open(names: &[&str]) -> Result<&'static Library> {
    let mut faults = Vec::new();
    for name in names {
        // SAFETY: a vendor's driver is made to be loaded into any process.
        match unsafe { Library::new(name) }.map_err(|reason| reason.to_string()) {
            Ok(library) => return Ok(keep(library)),
            Err(reason) if is_absent(name, &reason) => {}
            Err(reason) => faults.push(reason),
        }
    }
    let file = names.first().and_then(|name| name.rsplit('/').next()).unwrap_or_default();
    let library = file.split(".so").next().unwrap_or(file);
    let message = match faults.first() {
        None => format!("{library} is not installed{TRIED}{}", names.join(", ")),
        Some(fault) => format!("{library} cannot be loaded: {fault}"),
    };
    Err(Error::new(UR_RESULT_ERROR_UNINITIALIZED, message))
}

/// Tells a missing file from a broken one, and from one that needs another which is missing.
fn is_absent(name: &str, reason: &str) -> bool {
    // The dynamic linker ends its message with the system's own words, in the same language.
    let not_found = std::io::Error::from_raw_os_error(libc::ENOENT).to_string();
    let words = not_found.split(" (os error").next().unwrap_or_default();
    reason.starts_with(&format!("{name}: ")) && reason.ends_with(words)
}

/// The address of a symbol, or null.
pub fn symbol(library: &Library, name: &std::ffi::CStr) -> *mut std::ffi::c_void {
    // SAFETY: the address is only read, as an address.
    let found = unsafe { library.get::<*mut std::ffi::c_void>(name.to_bytes_with_nul()) };
    found.map_or(std::ptr::null_mut(), |symbol| *symbol)
}

#[doc(hidden)]
pub fn missing_symbol(name: &str) -> Error {
    let message = format!("the driver is too old or incomplete: it lacks {name}");
    Error::new(UR_RESULT_ERROR_UNINITIALIZED, message)
}

/// A type in a declared signature.
#[derive(Clone, Copy, Debug)]
pub struct DeclaredType {
    /// Gives the Rust type's name, with aliases resolved.
    pub name: fn() -> &'static str,
    pub size: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct DeclaredFunction {
    pub name: &'static str,
    pub parameters: &'static [DeclaredType],
    pub result: DeclaredType,
    pub optional: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct DeclaredStruct {
    pub name: &'static str,
    pub size: usize,
    /// Each field's name, offset and size.
    pub fields: &'static [(&'static str, usize, usize)],
}

/// Declares a table of driver functions, with `load` to fill it and `DECLARED` to describe it.
#[macro_export]
macro_rules! driver_functions {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $table:ident;
        required { $(fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty;)* }
        optional { $(fn $oname:ident($($oargument:ident: $otype:ty),* $(,)?) -> $oresult:ty;)* }
    ) => {
        $(#[$attribute])*
        #[allow(non_snake_case)]
        $visibility struct $table {
            $(pub $name: unsafe extern "C" fn($($argument: $type),*) -> $result,)*
            $(pub $oname: Option<unsafe extern "C" fn($($oargument: $otype),*) -> $oresult>,)*
        }

        impl $table {
            pub const DECLARED: &[$crate::driver::DeclaredFunction] = &[
                $($crate::driver_functions!(@declared $name false $result, $($type),*),)*
                $($crate::driver_functions!(@declared $oname true $oresult, $($otype),*),)*
            ];

            /// Fills the table, or names the required function that is missing.
            ///
            /// # Safety
            /// `find` gives null, or a function of that name with the declared signature.
            #[allow(clippy::missing_transmute_annotations)]
            pub unsafe fn load(
                find: impl Fn(&::std::ffi::CStr) -> *mut ::std::ffi::c_void,
            ) -> $crate::Result<Self> {
                let find = |name: &str| {
                    find(::std::ffi::CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default())
                };
                Ok(Self {
                    $($name: match find(concat!(stringify!($name), "\0")) {
                        found if found.is_null() => {
                            return Err($crate::driver::missing_symbol(stringify!($name)));
                        }
                        // SAFETY: the caller vouches for the signature.
                        found => unsafe { ::std::mem::transmute(found) },
                    },)*
                    // SAFETY: the caller vouches for the signature, and null is `None`.
                    $($oname: unsafe {
                        ::std::mem::transmute(find(concat!(stringify!($oname), "\0")))
                    },)*
                })
            }
        }
    };
    (@declared $name:ident $optional:literal $result:ty, $($type:ty),*) => {
        $crate::driver::DeclaredFunction {
            name: stringify!($name),
            parameters: &[$($crate::driver_functions!(@type $type)),*],
            result: $crate::driver_functions!(@type $result),
            optional: $optional,
        }
    };
    (@type $type:ty) => {
        $crate::driver::DeclaredType { name: ::std::any::type_name::<$type>, size: size_of::<$type>() }
    };
}

/// Declares a driver's integer constants, and a list of them under the name given first.
#[macro_export]
macro_rules! driver_constants {
    ($list:ident; $($(#[$attribute:meta])* $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$attribute])* #[allow(non_upper_case_globals)] pub const $name: $type = $value;)*
        pub const $list: &[(&str, i128)] = &[$((stringify!($name), $name as i128)),*];
    };
}

/// Declares a driver's C structs, and a list of their layouts under the name given first.
#[macro_export]
macro_rules! driver_structs {
    ($list:ident; $($(#[$attribute:meta])* struct $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {
        $(
            $(#[$attribute])*
            #[repr(C)]
            #[derive(Clone, Copy)]
            #[allow(non_camel_case_types, non_snake_case)]
            pub struct $name { $(pub $field: $type),* }
        )*
        pub const $list: &[$crate::driver::DeclaredStruct] = &[$($crate::driver::DeclaredStruct {
            name: stringify!($name),
            size: size_of::<$name>(),
            fields: &[$((
                stringify!($field),
                ::std::mem::offset_of!($name, $field),
                size_of::<$type>(),
            )),*],
        }),*];
    };
}
