//! The checks that the exports share. Each `unsafe fn` here requires only the safety contract that
//! the `api` module documents.

#[macro_use]
pub mod pointers;

pub mod arguments;
pub mod bindless;
pub mod image;
pub mod info;
pub mod mem;
pub mod metadata;
pub mod range;
pub mod rect;
pub mod wait_list;
