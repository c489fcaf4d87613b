//! Physical memory on the device that its properties name. Revisions of ROCm 7 take it from the
//! thread's current device instead.

use std::sync::OnceLock;

use urchin_cuda_like::status::{self, Status};
use urchin_cuda_like::virtual_memory::MemoryProperties;

use crate::sys::{Api, VirtualMemoryApi};

type Create = unsafe extern "C" fn(*mut usize, usize, *const MemoryProperties, u64) -> Status;

struct Calls {
    create: Create,
    get_device: unsafe extern "C" fn(*mut i32) -> Status,
    set_device: unsafe extern "C" fn(i32) -> Status,
}

/// A process has one runtime, which is never unloaded.
static CALLS: OnceLock<Calls> = OnceLock::new();

/// What stands in for `hipMemCreate`.
pub fn creating(api: &Api, paging: &VirtualMemoryApi) -> Create {
    CALLS.get_or_init(|| Calls {
        create: paging.hipMemCreate,
        get_device: api.hipGetDevice,
        set_device: api.hipSetDevice,
    });
    create
}

/// # Safety
/// As for `hipMemCreate`.
unsafe extern "C" fn create(
    handle: *mut usize,
    size: usize,
    properties: *const MemoryProperties,
    flags: u64,
) -> Status {
    let Some(calls) = CALLS.get() else { return status::NOT_SUPPORTED };
    let mut current = 0;
    // SAFETY: the caller vouches for the pointers, and the runtime checks the numbers.
    unsafe {
        let (named, create) =
            ((*properties).location.id, || (calls.create)(handle, size, properties, flags));
        match (calls.get_device)(&mut current) {
            status::SUCCESS if current == named => create(),
            status::SUCCESS => match (calls.set_device)(named) {
                status::SUCCESS => {
                    let created = create();
                    (calls.set_device)(current);
                    created
                }
                failed => failed,
            },
            failed => failed,
        }
    }
}
