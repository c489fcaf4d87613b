//! A `ur_mem_handle_t`, which is a buffer or an image.

use urchin_abi::ur_mem_handle_t;
use urchin_hal::Result;

use crate::core::buffer::Buffer;
use crate::core::handle::{Borrowed, Handle};
use crate::core::image::Image;

pub enum Mem<'a> {
    Buffer(Borrowed<'a, Buffer>),
    Image(Borrowed<'a, Image>),
}

impl Mem<'_> {
    #[inline]
    pub unsafe fn from_raw(raw: ur_mem_handle_t) -> Result<Self> {
        // SAFETY: the handle is null or live.
        unsafe {
            match Image::recognize(raw) {
                Some(image) => Ok(Self::Image(image)),
                None => Buffer::from_raw(raw).map(Self::Buffer),
            }
        }
    }
}
