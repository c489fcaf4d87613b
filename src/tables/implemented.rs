//! The functions of `src/api`, by name.

use std::ffi::{c_char, c_void};

use urchin_abi::*;

use crate::api;

macro_rules! lookup {
    ($($name:ident($($argument:ident: $type:ty),* $(,)?);)*) => {
        pub fn address(name: &str) -> Option<usize> {
            match name {
                // The first cast makes the compiler check each export against the signature that
                // clients use.
                $(stringify!($name) => {
                    Some(api::$name as unsafe extern "C" fn($($type),*) -> ur_result_t as usize)
                })*
                _ => None,
            }
        }
    };
}

for_each_function!(lookup);
