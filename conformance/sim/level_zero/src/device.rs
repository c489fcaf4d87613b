//! Devices, their tiles and their properties.

use std::sync::{Arc, LazyLock};

use urchin_sim_engine::{Out, Result, Table, device_state, memory, now, require, settings};

use crate::abi::{INVALID, Properties, code, enumerate_plain, enumerate_typed, fixed_text};
use crate::driver::DRIVERS;
use crate::model::{self, CORES_PER_TILE};

const TICKS_PER_SECOND: u64 = 19_200_000;
const TICK_BITS: u32 = 32;

pub struct Device {
    pub index: usize,
    pub tile: Option<u32>,
    tiles: Vec<usize>,
}

static DEVICES: Table<Device> = Table::uncounted("device");
static ROOTS: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let root = |index| {
        let tile = |tile| DEVICES.insert(Device { index, tile: Some(tile), tiles: Vec::new() });
        let count = Some(model::get().card.tiles as u32).filter(|&count| count > 1).unwrap_or(0);
        DEVICES.insert(Device { index, tile: None, tiles: (0..count).map(tile).collect() })
    };
    (0..settings::get().devices).map(root).collect()
});

impl Device {
    pub fn cores(&self) -> u32 {
        CORES_PER_TILE * self.tiles.len().max(1) as u32
    }

    fn uuid(&self) -> [u8; 16] {
        [(self.index as u32 * 4 + self.tile.map_or(1, |tile| tile + 2)) as u8; 16]
    }
}

pub fn with_uuid(uuid: [u8; 16]) -> Option<Arc<Device>> {
    DEVICES.all().into_iter().map(|(_, device)| device).find(|device| device.uuid() == uuid)
}

pub fn find(handle: usize) -> Result<Arc<Device>> {
    DEVICES.get(handle)
}

pub fn root(index: usize) -> usize {
    ROOTS[index]
}

/// The device's clock. It wraps around a tenth of a second after it is first read.
pub fn ticks() -> u64 {
    static START: LazyLock<u64> = LazyLock::new(now);
    let start = *START;
    let elapsed = u128::from(now() - start) * u128::from(TICKS_PER_SECOND) / 1_000_000_000;
    (elapsed as u64).wrapping_sub(TICKS_PER_SECOND / 10) % (1 << TICK_BITS)
}

pub fn get(driver: usize, count: Out<u32>, all: Out<usize>) -> Result {
    DRIVERS.get(driver)?;
    enumerate_plain(ROOTS.clone(), count, all)
}

pub fn sub_devices(device: usize, count: Out<u32>, all: Out<usize>) -> Result {
    enumerate_plain(find(device)?.tiles.clone(), count, all)
}

pub fn status(device: usize) -> Result {
    find(device)?;
    if model::has(model::DEVICE_STATUS) { device_state() } else { Err(code::UNSUPPORTED_FEATURE) }
}

pub fn timestamps(device: usize, host: Out<u64>, own: Out<u64>) -> Result {
    find(device)?;
    host.set(now())?;
    own.set(ticks())
}

#[repr(C)]
pub struct Core {
    kind: u32,
    vendor_and_device: [u32; 2],
    flags: u32,
    sub_device: u32,
    clock_rate: u32,
    max_allocation: u64,
    hardware_contexts: u32,
    max_priority: u32,
    threads_per_unit: u32,
    simd_width: u32,
    units_per_core: u32,
    cores_per_slice: u32,
    slices: u32,
    timer_resolution: u64,
    timestamp_bits: [u32; 2],
    uuid: [u8; 16],
    name: [u8; 256],
}

pub fn properties(device: usize, out: Properties<0x3, Core>) -> Result {
    const WITH_TIMER_RATE: u32 = 0x2_0006;
    const IS_SUB_DEVICE: u32 = 2;
    const USABLE_MEMORY: u32 = 0x2_0041;
    let (device, model::Model { release, card, .. }) = (find(device)?, model::get());
    out.update(|out| {
        let in_hertz = out.stype == WITH_TIMER_RATE;
        require!(in_hertz || out.stype == 0x3, INVALID, "stype is {:#x}", out.stype);
        out.fields = Core {
            kind: 1,
            vendor_and_device: [if release.is_some() { 0x8086 } else { 0x1ed5 }, card.id],
            flags: device.tile.map_or(0, |_| IS_SUB_DEVICE) | u32::from(card.is_integrated),
            sub_device: device.tile.unwrap_or(0),
            clock_rate: 1600,
            max_allocation: card.max_allocation() as u64,
            hardware_contexts: 65536,
            max_priority: 0,
            threads_per_unit: 8,
            simd_width: 16,
            units_per_core: 8,
            cores_per_slice: CORES_PER_TILE,
            slices: device.cores() / CORES_PER_TILE,
            timer_resolution: if in_hertz { TICKS_PER_SECOND } else { 52 },
            timestamp_bits: [TICK_BITS; 2],
            uuid: device.uuid(),
            name: fixed_text("Simulated Level Zero GPU"),
        };
        let (unit_count, ip_version) = (0x1_0005, 0x1_000f);
        out.extend(unit_count, device.cores() * 8);
        out.extend(ip_version, card.ip_version);
        if model::has_extension(model::USABLE_MEMORY) {
            let free = memory::available(device.index) / device.tile.map_or(1, |_| card.tiles);
            // SAFETY: that extension has one field, of 64 bits.
            unsafe { out.extension::<usize>(USABLE_MEMORY).inspect(|field| field.write(free)) };
        }
        Ok(())
    })
}

fn answer<const TYPE: u32, T>(device: usize, out: Properties<TYPE, T>, fields: T) -> Result {
    find(device).and_then(|_| out.update(|out| out.set(fields)))
}

#[repr(C)]
pub struct Compute {
    /// In all, and along each axis.
    max_group_sizes: [u32; 4],
    max_group_counts: [u32; 3],
    local_memory: u32,
    sub_group_size_count: u32,
    sub_group_sizes: [u32; 8],
}

pub fn compute(device: usize, out: Properties<0x4, Compute>) -> Result {
    let fields = Compute {
        max_group_sizes: [model::MAX_GROUP_SIZE; 4],
        max_group_counts: model::MAX_GROUP_COUNTS,
        local_memory: model::LOCAL_MEMORY as u32,
        sub_group_size_count: 3,
        sub_group_sizes: [8, 16, 32, 0, 0, 0, 0, 0],
    };
    answer(device, out, fields)
}

#[repr(C)]
pub struct Modules {
    spirv_version: u32,
    flags: u32,
    /// Half, single and double precision.
    float_flags: [u32; 3],
    argument_bytes: u32,
    printf_bytes: u32,
    native_uuid: [u8; 16],
}

pub fn modules(device: usize, out: Properties<0x5, Modules>) -> Result {
    let fields = Modules {
        spirv_version: 1 << 16 | 5,
        // Half precision, double precision and 64-bit atomics.
        flags: if model::get().card.is_before_xe_hpc { 0b101 } else { 0b111 },
        float_flags: [0x3f, 0x7f, 0x3f],
        argument_bytes: 2048,
        printf_bytes: 4 << 20,
        native_uuid: [0; 16],
    };
    answer(device, out, fields)
}

#[repr(C)]
pub struct QueueGroup {
    flags: u32,
    max_pattern: usize,
    queues: u32,
}

pub fn queue_groups(device: usize, count: Out<u32>, all: Properties<0x6, QueueGroup>) -> Result {
    let (compute, copy, cooperative) = (1, 2, 4);
    let group = |&model::Group { is_compute, max_pattern }| {
        let flags = if is_compute { compute | copy | cooperative } else { copy };
        QueueGroup { flags, max_pattern, queues: 1 }
    };
    find(device)?;
    enumerate_typed(model::get().groups.iter().map(group).collect(), count, all)
}

#[repr(C)]
pub struct Memory {
    flags: u32,
    clock_rate: u32,
    bus_width: u32,
    size: usize,
    name: [u8; 256],
}

pub fn memories(device: usize, count: Out<u32>, all: Properties<0x7, Memory>) -> Result {
    let (size, name) = (settings::get().memory / model::get().card.tiles, fixed_text("HBM"));
    let memory = |_| Memory { flags: 0, clock_rate: 3200, bus_width: 64, size, name };
    enumerate_typed((0..find(device)?.tiles.len().max(1)).map(memory).collect(), count, all)
}

/// For host, device, shared, cross-device shared and system memory.
pub fn access(device: usize, out: Properties<0x8, [u32; 5]>) -> Result {
    answer(device, out, [0b0001, 0b0011, 0b0011, 0, 0])
}

#[repr(C)]
pub struct Cache {
    flags: u32,
    size: usize,
}

pub fn caches(device: usize, count: Out<u32>, all: Properties<0x9, Cache>) -> Result {
    find(device)?;
    enumerate_typed(vec![Cache { flags: 0, size: 16 << 20 }], count, all)
}

/// Devices reach each other in pairs, 0 with 1 and 2 with 3, but not with atomics.
pub fn reaches(index: usize, owner: usize) -> bool {
    index / 2 == owner / 2
}

/// Before 25.27 it claims access between any two.
pub fn peer(device: usize, peer: usize, out: Properties<0xb, u32>) -> Result {
    let (index, owner) = (find(device)?.index, find(peer)?.index);
    let access = reaches(index, owner) || !model::has(model::TRUE_PEER_PROPERTIES);
    answer(device, out, u32::from(access) | u32::from(index == owner) << 1)
}

pub fn can_access_peer(device: usize, peer: usize, value: Out<u8>) -> Result {
    value.set(reaches(find(device)?.index, find(peer)?.index).into())
}

#[repr(C)]
pub struct Pci {
    address: [u32; 4],
    generation_and_width: [i32; 2],
    bandwidth: i64,
}

pub fn pci(device: usize, out: Properties<0x1_0008, Pci>) -> Result {
    let address = [0, 0x29 + find(device)?.index as u32, 0, 0];
    answer(device, out, Pci { address, generation_and_width: [-1; 2], bandwidth: -1 })
}
