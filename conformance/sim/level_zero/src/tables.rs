//! The tables of functions that the loader asks a driver for.

use urchin_sim_engine::{Error, Result};

use crate::abi::code;

/// Exports each table's getter. An entry is `place kind name = body`, where the kind is the
/// engine's wrapper, and may end in `, since FEATURE`, a constant of [`crate::model`].
macro_rules! tables {
    ($($getter:ident {
        $($place:literal $kind:ident $name:ident = $body:expr $(, since $feature:ident)?;)*
    })*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_snake_case)]
        unsafe extern "C" fn $getter(_version: u32, table: *mut *const ()) -> i32 {
            use ::urchin_sim_engine::{self as engine, entry::{Body, Entry}};
            $({
                struct This;

                impl Entry for This {
                    fn enter(body: impl FnOnce() -> engine::Result) -> i32 {
                        $crate::tables::number(engine::$kind(stringify!($name), body))
                    }
                }

                if !engine::exports::is_hidden(stringify!($name))
                    $(&& $crate::model::has($crate::model::$feature))?
                {
                    // SAFETY: the tests' loader knows every version simulated, so it has the place.
                    unsafe { table.add($place).write(Body::entry_point::<This>($body)) };
                }
            })*
            0
        }
    )*};
}

pub(crate) use tables;

pub fn number(outcome: Result) -> i32 {
    let code = match outcome {
        Ok(()) => return 0,
        Err(Error::InvalidValue | Error::InvalidHandle) => code::INVALID_ARGUMENT,
        Err(Error::OutOfDeviceMemory) => code::OUT_OF_DEVICE_MEMORY,
        Err(Error::OutOfHostMemory) => code::OUT_OF_HOST_MEMORY,
        Err(Error::Lost | Error::IllegalAddress | Error::MisalignedAddress) => code::DEVICE_LOST,
        Err(Error::Unknown) => code::UNKNOWN,
        Err(Error::Code(number)) => return number,
    };
    number(Err(code))
}
