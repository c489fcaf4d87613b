//! The part of the system management API that tells free memory.
//!
//! Its devices are objects of their own. With `ZES_ENABLE_SYSMAN` set, Intel's driver takes the
//! core API's devices instead, and would crash on the others.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use urchin_sim_engine::{Out, Result, Table, memory, require, settings};

use crate::abi::{INVALID, Properties, code, enumerate_plain};
use crate::{device, model};

static INITIALIZED: AtomicBool = AtomicBool::new(false);
static DRIVERS: Table<()> = Table::uncounted("Sysman driver");
static DEVICES: Table<usize> = Table::uncounted("Sysman device");
/// Each is a device's index and a tile.
static MEMORIES: Table<(usize, usize)> = Table::uncounted("memory module");

struct Handles {
    driver: usize,
    devices: Vec<usize>,
    memories: Vec<Vec<usize>>,
}

static HANDLES: LazyLock<Handles> = LazyLock::new(|| {
    let (card, devices) = (model::get().card, 0..settings::get().devices);
    let tiles = if card.is_integrated { 0 } else { card.tiles };
    let memories = |index| (0..tiles).map(|tile| MEMORIES.insert((index, tile))).collect();
    Handles {
        driver: DRIVERS.insert(()),
        devices: devices.clone().map(|index| DEVICES.insert(index)).collect(),
        memories: devices.map(memories).collect(),
    }
});

fn takes_core_devices() -> bool {
    settings::flag("ZES_ENABLE_SYSMAN")
}

pub fn initialize(_flags: u32) -> Result {
    INITIALIZED.store(true, Relaxed);
    Ok(())
}

pub fn drivers(count: Out<u32>, all: Out<usize>) -> Result {
    require!(INITIALIZED.load(Relaxed), code::UNINITIALIZED, "Sysman is not initialized");
    enumerate_plain(vec![HANDLES.driver], count, all)
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Uuid([u8; 16]);

pub fn device_by_uuid(
    driver: usize,
    Uuid(uuid): Uuid,
    found: Out<usize>,
    is_tile: Out<u8>,
    tile: Out<u32>,
) -> Result {
    DRIVERS.get(driver)?;
    if takes_core_devices() {
        return Err(code::UNSUPPORTED_FEATURE);
    }
    let device = device::with_uuid(uuid).ok_or(INVALID)?;
    is_tile.set(device.tile.is_some().into())?;
    tile.set(device.tile.unwrap_or(0))?;
    found.set(HANDLES.devices[device.index])
}

pub fn memories(device: usize, count: Out<u32>, all: Out<usize>) -> Result {
    let index =
        if takes_core_devices() { device::find(device)?.index } else { *DEVICES.get(device)? };
    enumerate_plain(HANDLES.memories[index].clone(), count, all)
}

#[repr(C)]
pub struct Module {
    kind: u32,
    is_on_tile: u8,
    tile: u32,
    location: u32,
    size: usize,
    bus_width_and_channels: [i32; 2],
}

pub fn memory_properties(module: usize, out: Properties<0xb, Module>) -> Result {
    let ((_, tile), tiles) = (*MEMORIES.get(module)?, model::get().card.tiles);
    let (is_on_tile, size) = ((tiles > 1).into(), settings::get().memory / tiles);
    let (tile, bus_width_and_channels) = (tile as u32, [-1; 2]);
    let module = Module { kind: 0, is_on_tile, tile, location: 1, size, bus_width_and_channels };
    out.update(|out| out.set(module))
}

#[repr(C)]
pub struct State {
    health: u32,
    free: usize,
    size: usize,
}

pub fn memory_state(module: usize, out: Properties<0x1e, State>) -> Result {
    let ((index, _), tiles) = (*MEMORIES.get(module)?, model::get().card.tiles);
    let (free, size) = (memory::available(index) / tiles, settings::get().memory / tiles);
    out.update(|out| out.set(State { health: 1, free, size }))
}
