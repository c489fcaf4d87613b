//! The driver's life, and its devices.

use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use urchin_sim_engine::{Error, Result, call, require, settings, violation};
use urchin_sim_gpu::device::{self, MAX_GRID, MAX_GROUP, MAX_GROUP_SIZE, MAX_PITCH};
use urchin_sim_gpu::{Out, startup, status};

use crate::CUDA;

/// The compute capability, as in `sm_90`.
pub const CAPABILITY: u32 = 90;

static INITIALIZED: AtomicBool = AtomicBool::new(false);

pub fn version() -> i32 {
    settings::variable("URCHIN_SIM_CUDA").unwrap_or(12080)
}

pub fn since(first: i32) -> bool {
    version() >= first
}

pub fn initialize(flags: u32) -> Result {
    call("cuInit", || startup::initialize(flags)).map(|()| INITIALIZED.store(true, Relaxed))
}

pub fn state() -> Result {
    require!(INITIALIZED.load(Relaxed), status::NOT_INITIALIZED, "cuInit has not succeeded");
    if startup::has_shut_down() { Err(status::DEINITIALIZED) } else { Ok(()) }
}

pub fn name(name: Out<c_char>, capacity: i32, device: i32) -> Result {
    name.set_text(&format!("Simulated CUDA GPU {}", device::index(device)?), capacity)
}

pub fn attribute(value: Out<i32>, attribute: i32, device: i32) -> Result {
    let device = device::index(device)?;
    value.set(match attribute {
        1 => MAX_GROUP_SIZE as i32,
        2..=4 => MAX_GROUP[attribute as usize - 2] as i32,
        5..=7 => MAX_GRID[attribute as usize - 5] as i32,
        8 => CUDA.default_local_memory as i32,
        // Constant memory, and registers to a block and to a multiprocessor.
        9 | 12 | 82 => 65536,
        // The warp's size, and blocks to a multiprocessor.
        10 | 106 => 32,
        11 => MAX_PITCH as i32,
        // The clocks of the cores and the memory.
        13 | 36 => 1_980_000,
        16 => CUDA.compute_units as i32,
        // The PCI bus.
        33 => device as i32 + 1,
        // The memory bus's width.
        37 => 5120,
        // The L2 cache.
        38 => 50 << 20,
        // Threads to a multiprocessor.
        39 => 2048,
        75 => CAPABILITY as i32 / 10,
        76 => CAPABILITY as i32 % 10,
        81 | 97 => CUDA.max_local_memory as i32,
        88 => settings::get().pageable_access.into(),
        // Mapped host memory, concurrent kernels, ECC, unified addressing, stream priorities,
        // managed memory and concurrent access to it, cooperative launch, host registration,
        // virtual memory.
        19 | 31 | 32 | 41 | 78 | 83 | 89 | 95 | 99 | 102 => 1,
        // Cluster launch. An older driver does not know the attribute.
        120 if since(11080) => 1,
        120..=143 if !since(11080) => return Err(Error::InvalidValue),
        14..=143 => crate::array::attribute(attribute) as i32,
        _ => return Err(violation!(Error::InvalidValue, "no device attribute is {attribute}")),
    })
}
