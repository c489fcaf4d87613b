//! Makes C functions of Rust ones.

use crate::Result;

/// The code that a driver runs around an entry point's body, including making its status code.
pub trait Entry {
    fn enter(body: impl FnOnce() -> Result) -> i32;
}

/// A function, or a closure that captures nothing, whose parameters are C's.
pub trait Body<Parameters>: Copy {
    fn entry_point<E: Entry>(self) -> *const ();
}

macro_rules! bodies {
    () => { bodies!(@one); };
    ($first:ident $($rest:ident)*) => { bodies!(@one $first $($rest)*); bodies!($($rest)*); };
    (@one $($parameter:ident)*) => {
        impl<Function, $($parameter),*> Body<($($parameter,)*)> for Function
        where
            Function: Fn($($parameter),*) -> Result + Copy,
        {
            fn entry_point<E: Entry>(self) -> *const () {
                #[allow(non_snake_case)]
                extern "C" fn entry<E: Entry, Function, $($parameter),*>(
                    $($parameter: $parameter),*
                ) -> i32
                where
                    Function: Fn($($parameter),*) -> Result + Copy,
                {
                    const { assert!(size_of::<Function>() == 0) };
                    // SAFETY: the type has no bytes, and `entry_point` was given a value of it.
                    let function: Function = unsafe { std::mem::zeroed() };
                    E::enter(|| function($($parameter),*))
                }
                entry::<E, Function, $($parameter),*> as *const ()
            }
        }
    };
}

bodies!(P1 P2 P3 P4 P5 P6 P7 P8 P9 P10 P11 P12);
