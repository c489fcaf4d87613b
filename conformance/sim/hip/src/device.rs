//! Devices, and each thread's current one.

use std::cell::Cell;
use std::ffi::c_char;

use urchin_sim_engine::{Error, Result, require, settings, violation};
use urchin_sim_gpu::device::{self, MAX_GRID, MAX_GROUP, MAX_GROUP_SIZE, MAX_PITCH};
use urchin_sim_gpu::{Out, context, startup, status};

use crate::HIP;

thread_local! {
    static CURRENT: Cell<i32> = const { Cell::new(0) };
}

/// The `gcnArchName` of every device.
pub fn architecture() -> String {
    settings::variable("URCHIN_SIM_GFX").unwrap_or_else(|| "gfx90a:sramecc+:xnack-".to_owned())
}

pub fn state() -> Result {
    let is_up = !startup::has_shut_down();
    require!(is_up, status::DEINITIALIZED, "the runtime has shut down, and would crash");
    device::any()
}

pub fn current() -> i32 {
    CURRENT.get()
}

pub fn current_context() -> Result<usize> {
    context::primary(CURRENT.get(), 0)
}

pub fn get_current(device: Out<i32>) -> Result {
    device.set(CURRENT.get())
}

pub fn set_current(device: i32) -> Result {
    device::index(device).map(|_| CURRENT.set(device))
}

pub fn can_access_peer(answer: Out<i32>, device: i32, peer: i32) -> Result {
    device::can_access_peer(answer, device, if are_linked() { peer } else { device })
}

/// Whether the devices reach each other's memory.
pub fn are_linked() -> bool {
    !settings::flag("URCHIN_SIM_UNLINKED")
}

fn name_of(device: i32) -> Result<String> {
    Ok(format!("Simulated HIP GPU {}", device::index(device)?))
}

pub fn name(name: Out<c_char>, capacity: i32, device: i32) -> Result {
    name.set_text(&name_of(device)?, capacity)
}

/// Writes a whole `hipDeviceProp_t`, of which only the two names mean anything.
pub fn properties<const SIZE: usize, const ARCHITECTURE: usize>(
    properties: Out<[u8; SIZE]>,
    device: i32,
) -> Result {
    let mut bytes = [0; SIZE];
    for (offset, text) in [(0, name_of(device)?), (ARCHITECTURE, architecture())] {
        bytes[offset..][..text.len()].copy_from_slice(text.as_bytes());
    }
    properties.set(bytes)
}

pub fn attribute(value: Out<i32>, attribute: i32, device: i32) -> Result {
    let device = device::index(device)?;
    if let Some(of_images) = crate::array::attribute(attribute) {
        return value.set(of_images);
    }
    value.set(match attribute {
        // The clocks of the cores and the memory.
        5 | 60 => 1_700_000,
        // The L2 cache.
        19 => 8 << 20,
        // The major version.
        23 => 9,
        26..=28 => MAX_GROUP[attribute as usize - 26] as i32,
        29..=31 => MAX_GRID[attribute as usize - 29] as i32,
        56 => MAX_GROUP_SIZE as i32,
        // Threads to a multiprocessor.
        57 => 2048,
        // The pitch, and constant memory.
        58 | 83 => MAX_PITCH as i32,
        // The memory bus's width.
        59 => 4096,
        63 => HIP.compute_units as i32,
        65 => settings::get().pageable_access.into(),
        // The PCI bus.
        67 => device as i32 + 1,
        // Registers to a block.
        71 => 65536,
        74 => HIP.max_local_memory as i32,
        // The wavefront's size.
        87 => 64,
        // ECC, mapped host memory, concurrent kernels, concurrent managed access, cooperative
        // launch, managed memory.
        0 | 3 | 8 | 9 | 10 | 24 => 1,
        // Host atomics, which ROCm 5 declares and does not answer.
        15 if !crate::since(6, 0) => return Err(Error::InvalidValue),
        // Virtual memory.
        89 if crate::since(6, 2) => 1,
        1..=88 => 0,
        _ => return Err(violation!(Error::InvalidValue, "no device attribute is {attribute}")),
    })
}
