//! The `urchin_sim_*` functions, with which a test observes a simulated driver and injects faults.

use std::ffi::c_char;

use crate::call::{self, Fault};
use crate::{launch, memory, stream, verdict};

/// The fills, copies, kernels and graph launches issued so far.
#[unsafe(no_mangle)]
extern "C" fn urchin_sim_commands() -> u64 {
    stream::commands_issued()
}

#[unsafe(no_mangle)]
extern "C" fn urchin_sim_live_objects() -> u64 {
    verdict::live_objects()
}

/// The bytes in live allocations of every kind.
#[unsafe(no_mangle)]
extern "C" fn urchin_sim_allocated_bytes() -> u64 {
    memory::used() as u64
}

/// Sets the bytes that each device has, and the most host memory that can be pinned.
#[unsafe(no_mangle)]
extern "C" fn urchin_sim_set_memory(bytes: u64) {
    memory::set_capacity(bytes as usize);
}

/// Fails the `n`-th call from now, where 1 is the next and 0 is none. Kind 0 is an unknown error,
/// 1 a lack of memory, and 2 the loss of the device.
#[unsafe(no_mangle)]
extern "C" fn urchin_sim_fail_call(n: u64, kind: u32) {
    call::plan_fault(n, Fault::from_kind(kind));
}

/// The name of the call that was made to fail, or nothing while none has been.
#[unsafe(no_mangle)]
unsafe extern "C" fn urchin_sim_failed_call(name: *mut c_char, capacity: usize) -> usize {
    // SAFETY: the caller gives `capacity` writable bytes.
    unsafe { write_text(call::failed_call(), name, capacity) }
}

/// How many kernels have run, Urchin's own aside.
#[unsafe(no_mangle)]
extern "C" fn urchin_sim_launches() -> u64 {
    launch::count()
}

/// One of those launches as JSON, by its position from 0, or nothing.
#[unsafe(no_mangle)]
unsafe extern "C" fn urchin_sim_launch(position: u64, json: *mut c_char, capacity: usize) -> usize {
    let text = launch::logged(position).map(|launch| launch.to_json()).unwrap_or_default();
    // SAFETY: the caller gives `capacity` writable bytes.
    unsafe { write_text(&text, json, capacity) }
}

/// As `snprintf`: writes what fits with a terminator, and returns the whole length.
///
/// # Safety
/// `buffer` is null, or has `capacity` writable bytes.
pub unsafe fn write_text(text: &str, buffer: *mut c_char, capacity: usize) -> usize {
    if !buffer.is_null() && capacity > 0 {
        let length = text.len().min(capacity - 1);
        // SAFETY: `length + 1` is at most `capacity`.
        unsafe {
            buffer.copy_from(text.as_ptr().cast(), length);
            buffer.add(length).write(0);
        }
    }
    text.len()
}
