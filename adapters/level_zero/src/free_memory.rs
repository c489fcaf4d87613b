//! How much of a device's memory is free.
//!
//! The system management API, Sysman, counts what every process holds. Where it knows no memory,
//! as on an integrated GPU, an extension may count what this process holds.

use std::env;

use urchin_hal::Result;

use crate::device::Device;
use crate::error::{check, enumerate, is};
use crate::features;
use crate::sys::*;

/// A device's memory modules in Sysman.
pub struct Modules(Vec<Handle>);

impl Modules {
    pub fn of(device: &Device) -> Self {
        let found = device.driver.sysman.map(|sysman| modules(sysman, device));
        Self(found.unwrap_or(Ok(Vec::new())).unwrap_or_else(|error| {
            log::info!("Sysman does not tell the device's free memory: {error}");
            Vec::new()
        }))
    }
}

/// `None` if the driver does not tell.
pub fn free_memory(device: &Device) -> Result<Option<u64>> {
    let Modules(modules) = device.memory_modules.get_or_init(|| Modules::of(device));
    if let Some(sysman) = device.driver.sysman.filter(|_| !modules.is_empty()) {
        let free = |&module: &Handle| {
            let mut state = zes_mem_state_t::default();
            // SAFETY: Sysman gave the handle, and the output has its type.
            let result = unsafe { (sysman.zesMemoryGetState)(module, &raw mut state) };
            check(result, "zesMemoryGetState").map(|()| state.free)
        };
        match modules.iter().map(free).sum() {
            // The kernel's driver may keep the figure from this user.
            Err(error) if is(&error, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) => {}
            Err(error) if is(&error, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS) => {}
            sum => return sum.map(Some),
        }
    }
    let mut usable = ze_device_usablemem_size_ext_properties_t::default();
    let name = ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_NAME;
    // SAFETY: the struct is that extension's, and has its type.
    let is_told = unsafe { device.extended_properties(name, (&raw mut usable).cast()) }?;
    Ok(is_told.then_some(usable.currUsableMemSize))
}

fn modules(sysman: &Sysman, device: &Device) -> Result<Vec<Handle>> {
    let Some((handle, tile)) = locate(sysman, device)? else { return Ok(Vec::new()) };
    let mut own = Vec::new();
    for module in enumerate(0, |count, all| {
        // SAFETY: the handle is one that Sysman takes, and there is room for the modules counted.
        let result = unsafe { (sysman.zesDeviceEnumMemoryModules)(handle, count, all) };
        check(result, "zesDeviceEnumMemoryModules")
    })? {
        let mut found = zes_mem_properties_t::default();
        // SAFETY: Sysman gave the handle, and the output has its type.
        let result = unsafe { (sysman.zesMemoryGetProperties)(module, &raw mut found) };
        check(result, "zesMemoryGetProperties")?;
        if tile.is_none_or(|tile| found.onSubdevice == 0 || found.subdeviceId == tile) {
            own.push(module);
        }
    }
    Ok(own)
}

/// Sysman's handle for the card, and the device's tile if it is one.
///
/// Sysman has devices of its own, unless `ZES_ENABLE_SYSMAN` made the driver take those of the core
/// API. The driver casts whichever it is given, so a core device is passed only after it has
/// refused to be used the other way.
fn locate(sysman: &Sysman, device: &Device) -> Result<Option<(Handle, Option<u32>)>> {
    let refusals = [ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, ZE_RESULT_ERROR_UNINITIALIZED];
    match by_uuid(sysman, device) {
        Err(error) if refusals.into_iter().any(|refusal| is(&error, refusal)) => {}
        found => return found,
    }
    let takes_core_devices = env::var("ZES_ENABLE_SYSMAN").is_ok_and(|value| value == "1");
    let is_tile = device.properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE != 0;
    let tile = is_tile.then_some(device.properties.subdeviceId);
    Ok(takes_core_devices.then_some((device.root, tile)))
}

fn by_uuid(sysman: &Sysman, device: &Device) -> Result<Option<(Handle, Option<u32>)>> {
    let find = device.with(features::SYSMAN_BY_UUID, sysman.zesDriverGetDeviceByUuidExp);
    let (Some(init), Some(get), Some(find)) = (sysman.zesInit, sysman.zesDriverGet, find) else {
        return check(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "zesInit").map(|()| None);
    };
    // SAFETY: it may be called any number of times, and there is room for the drivers counted.
    let drivers = unsafe {
        check(init(0), "zesInit")?;
        enumerate(0, |count, all| check(get(count, all), "zesDriverGet"))?
    };
    let (uuid, mut handle, mut is_tile, mut tile) = (device.properties.uuid, 0, 0, 0);
    for driver in drivers {
        // SAFETY: Sysman gave the driver, and the outputs are writable.
        match unsafe { find(driver, zes_uuid_t { id: uuid }, &mut handle, &mut is_tile, &mut tile) }
        {
            ZE_RESULT_ERROR_INVALID_ARGUMENT => continue,
            result => check(result, "zesDriverGetDeviceByUuidExp")?,
        }
        return Ok(Some((handle, (is_tile != 0).then_some(tile))));
    }
    Ok(None)
}
