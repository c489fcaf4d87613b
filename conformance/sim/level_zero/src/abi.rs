//! The conventions of Level Zero's C interface.

use std::ffi::c_char;

use urchin_sim_engine::{Error, In, Out, Result, require, write_text};

pub mod code {
    use urchin_sim_engine::Error::{self, Code};

    pub const NOT_READY: Error = Code(1);
    pub const DEVICE_LOST: Error = Code(0x7000_0001);
    pub const OUT_OF_HOST_MEMORY: Error = Code(0x7000_0002);
    pub const OUT_OF_DEVICE_MEMORY: Error = Code(0x7000_0003);
    pub const BUILD_FAILURE: Error = Code(0x7000_0004);
    pub const UNINITIALIZED: Error = Code(0x7800_0001);
    pub const UNSUPPORTED_FEATURE: Error = Code(0x7800_0003);
    pub const INVALID_ARGUMENT: Error = Code(0x7800_0004);
    pub const IN_USE: Error = Code(0x7800_0006);
    pub const INVALID_SIZE: Error = Code(0x7800_0008);
    pub const UNSUPPORTED_SIZE: Error = Code(0x7800_0009);
    pub const INVALID_EVENT: Error = Code(0x7800_000b);
    pub const INVALID_ENUMERATION: Error = Code(0x7800_000c);
    pub const INVALID_NATIVE_BINARY: Error = Code(0x7800_000f);
    pub const INVALID_GLOBAL_NAME: Error = Code(0x7800_0010);
    pub const INVALID_KERNEL_NAME: Error = Code(0x7800_0011);
    pub const INVALID_FUNCTION_NAME: Error = Code(0x7800_0012);
    pub const INVALID_GROUP_SIZE: Error = Code(0x7800_0013);
    pub const INVALID_ARGUMENT_INDEX: Error = Code(0x7800_0015);
    pub const INVALID_ARGUMENT_SIZE: Error = Code(0x7800_0016);
    pub const MODULE_UNLINKED: Error = Code(0x7800_0018);
    pub const INVALID_LIST_TYPE: Error = Code(0x7800_0019);
    pub const UNKNOWN: Error = Code(0x7fff_fffe);
}

pub const INVALID: Error = Error::InvalidValue;

/// A struct that starts with `stype` and `pNext`. `TYPE` is what the first must be.
#[repr(C)]
pub struct Typed<const TYPE: u32, Fields> {
    pub stype: u32,
    next: *mut Typed<0, ()>,
    pub fields: Fields,
}

/// A descriptor that the driver reads.
pub type Desc<const TYPE: u32, Fields> = In<Typed<TYPE, Fields>>;
/// Properties that the driver writes.
pub type Properties<const TYPE: u32, Fields> = Out<Typed<TYPE, Fields>>;

impl<const TYPE: u32, Fields> Typed<TYPE, Fields> {
    pub fn checked(&self) -> Result<&Fields> {
        require!(self.stype == TYPE, INVALID, "stype is {:#x}, not {TYPE:#x}", self.stype);
        Ok(&self.fields)
    }

    pub fn set(&mut self, fields: Fields) -> Result {
        self.checked()?;
        self.fields = fields;
        Ok(())
    }

    /// The fields of the struct of this type in the chain.
    ///
    /// # Safety
    /// `Extension` has the fields that the spec gives that type.
    pub unsafe fn extension<Extension>(&self, stype: u32) -> Option<*mut Extension> {
        let mut link = self.next;
        // SAFETY: whoever called the driver vouches for the chain.
        while let Some(header) = unsafe { link.as_ref() } {
            if header.stype == stype {
                return Some(link.wrapping_add(1).cast());
            }
            link = header.next;
        }
        None
    }

    /// Answers an extension whose only field has 32 bits, if it is in the chain.
    pub fn extend(&mut self, stype: u32, value: u32) {
        // SAFETY: every extension that has fields starts with 32 bits of them at least.
        unsafe { self.extension::<u32>(stype).inspect(|field| field.write(value)) };
    }

    /// The flags of an extension that has no other field, if it is in the chain.
    pub fn flags_of(&self, stype: u32) -> Option<u32> {
        // SAFETY: as in `extend`.
        unsafe { self.extension::<u32>(stype).map(|field| field.read()) }
    }
}

/// Answers a call that takes a count and an array. A count of 0 asks for the count.
pub fn enumerate<T, Place>(
    all: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    count: Out<u32>,
    places: Out<Place>,
    put: impl Fn(Out<Place>, T) -> Result,
) -> Result {
    let all = all.into_iter();
    count.update(|count| {
        let room = if places.is_null() { 0 } else { *count as usize };
        *count = if *count == 0 { all.len() } else { all.len().min(*count as usize) } as u32;
        // SAFETY: the caller's array has as many elements as it said.
        all.take(room).enumerate().try_for_each(|(n, item)| put(unsafe { places.at(n) }, item))
    })
}

/// The same, for items that have no `stype`.
pub fn enumerate_plain<T>(all: Vec<T>, count: Out<u32>, places: Out<T>) -> Result {
    enumerate(all, count, places, |place, item| place.set(item))
}

/// The same, for items that have one.
pub fn enumerate_typed<const TYPE: u32, Fields>(
    all: Vec<Fields>,
    count: Out<u32>,
    places: Properties<TYPE, Fields>,
) -> Result {
    enumerate(all, count, places, |place, fields| place.update(|place| place.set(fields)))
}

/// Answers a call that takes a size and a buffer for text.
pub fn give_text(text: &str, size: Out<usize>, buffer: *mut c_char) -> Result {
    size.update(|size| {
        // SAFETY: the caller's buffer is null, or has the size that it gave.
        *size = unsafe { write_text(text, buffer, *size) } + 1;
        Ok(())
    })
}

pub fn fixed_text(text: &str) -> [u8; 256] {
    std::array::from_fn(|n| text.as_bytes().get(n).copied().unwrap_or(0))
}
