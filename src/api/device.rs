//! Devices and sub-devices.

use std::ffi::c_void;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::Partition;
use urchin_hal::{Error, Result, bail, clock};

use super::check::info::Info;
use super::check::pointers::{Listing, known_flags, offer, unknown};
use crate::core::adapter::{Adapter, Platform};
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::core::spirv_platform::onemkl;
use crate::core::{device_info, selector};
use crate::schedule::busy_schedulers;

/// Returns a device's handle. Only a sub-device gains a reference.
fn give(device: Arc<Device>) -> ur_device_handle_t {
    if device.parent().is_some() { device.into_raw() } else { device.raw() }
}

fn of_type(devices: &[Arc<Device>], kind: ur_device_type_t) -> Result<Vec<Arc<Device>>> {
    if !(UR_DEVICE_TYPE_DEFAULT.0..=UR_DEVICE_TYPE_CUSTOM.0).contains(&kind.0) {
        return Err(unknown("device type", kind.0));
    }
    let mut chosen = Vec::new();
    for device in devices {
        let is_default = kind == UR_DEVICE_TYPE_DEFAULT && chosen.is_empty();
        if is_default || kind == UR_DEVICE_TYPE_ALL || kind == device.facts()?.kind {
            chosen.push(Arc::clone(device));
        }
    }
    Ok(chosen)
}

/// Lists a platform's devices of one type.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceGet(
    hPlatform: ur_platform_handle_t,
    DeviceType: ur_device_type_t,
    NumEntries: u32,
    phDevices: *mut ur_device_handle_t,
    pNumDevices: *mut u32,
) -> ur_result_t {
    entry!(urDeviceGet, {
        // SAFETY: `hPlatform` is null or live.
        let platform = unsafe { Platform::from_raw(hPlatform) }?;
        if NumEntries > 0 {
            address!(phDevices)?;
        }
        // SAFETY: `phDevices` is null or has room for `NumEntries` entries.
        unsafe { Listing::new(NumEntries, phDevices, pNumDevices) }?
            .write(of_type(platform.devices(), DeviceType)?, give);
        Ok(())
    })
}

/// Like `urDeviceGet`, but lists only what `ONEAPI_DEVICE_SELECTOR` selects.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceGetSelected(
    hPlatform: ur_platform_handle_t,
    DeviceType: ur_device_type_t,
    NumEntries: u32,
    phDevices: *mut ur_device_handle_t,
    pNumDevices: *mut u32,
) -> ur_result_t {
    entry!(urDeviceGetSelected, {
        // SAFETY: `hPlatform` is null or live.
        let platform = unsafe { Platform::from_raw(hPlatform) }?;
        if NumEntries > 0 {
            address!(phDevices)?;
        }
        // SAFETY: `phDevices` is null or has room for `NumEntries` entries.
        let listing = unsafe { Listing::new(NumEntries, phDevices, pNumDevices) }?;
        let selected = selector::select(platform.backend_id(), platform.devices())?;
        listing.write(of_type(&selected, DeviceType)?, give);
        Ok(())
    })
}

/// Answers a query about a device. An optional one that it cannot answer gives
/// `UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceGetInfo(
    hDevice: ur_device_handle_t,
    propName: ur_device_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urDeviceGetInfo, {
        // SAFETY: `hDevice` is null or live; the answer has room for `propSize` bytes.
        let (device, info) =
            unsafe { (Device::from_raw(hDevice)?, Info::new(propSize, pPropValue, pPropSizeRet)?) };
        info.list(&device_info::answer(&device, propName)?)
    })
}

/// Adds a reference to a sub-device. Does nothing to a root device.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceRetain(hDevice: ur_device_handle_t) -> ur_result_t {
    entry!(urDeviceRetain, {
        // SAFETY: `hDevice` is null or live.
        let device = unsafe { Device::from_raw(hDevice) }?;
        if device.parent().is_some() { device.retain() } else { Ok(()) }
    })
}

/// Gives up a reference to a sub-device. Does nothing to a root device.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceRelease(hDevice: ur_device_handle_t) -> ur_result_t {
    entry!(urDeviceRelease, {
        // SAFETY: `hDevice` is null or live.
        let device = unsafe { Device::from_raw(hDevice) }?;
        if device.parent().is_some() { device.release() } else { Ok(()) }
    })
}

/// Divides a device into sub-devices, where its driver can.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDevicePartition(
    hDevice: ur_device_handle_t,
    pProperties: *const ur_device_partition_properties_t,
    NumDevices: u32,
    phSubDevices: *mut ur_device_handle_t,
    pNumDevicesRet: *mut u32,
) -> ur_result_t {
    entry!(urDevicePartition, {
        // SAFETY: `hDevice` is null or live; `pProperties` is null or readable.
        let (device, given) = unsafe { (Device::from_raw(hDevice)?, input!(pProperties)?) };
        // SAFETY: `given.pProperties` is null or has `given.PropCount` entries.
        let partition = partition(unsafe { filled_list!(given.pProperties, given.PropCount) }?)?;
        // For this call, the spec lets a caller pass an array of length 0 to ask only for the
        // count.
        let entries = if NumDevices == 0 { std::ptr::null_mut() } else { phSubDevices };
        // SAFETY: `entries` is null or has room for `NumDevices` entries.
        unsafe { Listing::new(NumDevices, entries, pNumDevicesRet) }?
            .write(device.partition(&partition)?, give);
        Ok(())
    })
}

fn partition(properties: &[ur_device_partition_property_t]) -> Result<Partition> {
    // SAFETY: every member of the union is a `u32`.
    let values: Vec<_> =
        properties.iter().map(|property| unsafe { property.value.count }).collect();
    Ok(match properties[0].r#type {
        UR_DEVICE_PARTITION_EQUALLY => Partition::Equally(values[0]),
        UR_DEVICE_PARTITION_BY_COUNTS => Partition::ByCounts(values),
        UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => Partition::ByAffinityDomain(known_flags(
            "affinity domain",
            values[0],
            UR_DEVICE_AFFINITY_DOMAIN_FLAGS_MASK,
        )?),
        UR_DEVICE_PARTITION_BY_CSLICE => {
            return Err(Error::unsupported("partitions by compute slice"));
        }
        other => return Err(unknown("kind of partition", other.0)),
    })
}

/// Chooses the binary that a device runs best. `UR_RESULT_ERROR_INVALID_BINARY` if it runs none.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceSelectBinary(
    hDevice: ur_device_handle_t,
    pBinaries: *const ur_device_binary_t,
    NumBinaries: u32,
    pSelectedBinary: *mut u32,
) -> ur_result_t {
    entry!(urDeviceSelectBinary, {
        // SAFETY: `hDevice` is null or live; `pSelectedBinary` is null or writable.
        let (device, place) = unsafe { (Device::from_raw(hDevice)?, output!(pSelectedBinary)?) };
        // SAFETY: `pBinaries` is null or has `NumBinaries` entries.
        let binaries = unsafe { filled_list!(pBinaries, NumBinaries) }?;
        // SAFETY: `binary.pDeviceTargetSpec` is null or a C string.
        let offered = binaries
            .iter()
            .map(|binary| Ok(unsafe { text!(binary.pDeviceTargetSpec) }?.to_string_lossy()));
        let (offered, runs) = (offered.collect::<Result<Vec<_>>>()?, device.binary_targets());
        let Some(index) =
            runs.iter().find_map(|target| offered.iter().position(|name| name == target))
        else {
            // libsycl asks this of every image, to find the ones that a device runs.
            let cause =
                format!("the program is built for {offered:?}, but this device runs {runs:?}");
            return Err(Error::new(UR_RESULT_ERROR_INVALID_BINARY, cause).into_answer());
        };
        place.write(index as u32);
        Ok(())
    })
}

/// Gives the driver's own handle for a device.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceGetNativeHandle(
    hDevice: ur_device_handle_t,
    phNativeDevice: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urDeviceGetNativeHandle, {
        // SAFETY: `hDevice` is null or live.
        let device = unsafe { Device::from_raw(hDevice) }?;
        let native = match onemkl::device_handle(&device)? {
            Some(stand_in) => stand_in,
            None => {
                device.platform.check_native_handles().and_then(|()| device.backend.native())?
            }
        };
        // SAFETY: `phNativeDevice` is null or writable.
        unsafe { output!(phNativeDevice) }?.write(native);
        Ok(())
    })
}

/// Finds the device that has this native handle, or takes in a sub-device of the application's.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceCreateWithNativeHandle(
    hNativeDevice: ur_native_handle_t,
    hAdapter: ur_adapter_handle_t,
    pProperties: *const ur_device_native_properties_t,
    phDevice: *mut ur_device_handle_t,
) -> ur_result_t {
    entry!(urDeviceCreateWithNativeHandle, {
        // SAFETY: `hAdapter` is null or live; `phDevice` is null or writable.
        let (adapter, place) = unsafe { (Adapter::from_raw(hAdapter)?, output!(phDevice)?) };
        // SAFETY: `pProperties` is null or readable; the native handle is a live object of this
        // kind.
        let Some(device) = unsafe { adapter.import_device(imported!(hNativeDevice, pProperties)) }?
        else {
            bail!(
                UR_RESULT_ERROR_INVALID_DEVICE,
                "{hNativeDevice:#x} is no device of this adapter"
            );
        };
        place.write(give(device));
        Ok(())
    })
}

/// Gives the time in nanoseconds. Device and host share one clock, `CLOCK_MONOTONIC`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceGetGlobalTimestamps(
    hDevice: ur_device_handle_t,
    pDeviceTimestamp: *mut u64,
    pHostTimestamp: *mut u64,
) -> ur_result_t {
    entry!(urDeviceGetGlobalTimestamps, {
        // SAFETY: `hDevice` is null or live.
        unsafe { Device::from_raw(hDevice) }?;
        let now = clock::now();
        // SAFETY: `pDeviceTimestamp` is null or writable.
        unsafe { offer(pDeviceTimestamp, now) };
        // SAFETY: `pHostTimestamp` is null or writable.
        unsafe { offer(pHostTimestamp, now) };
        Ok(())
    })
}

/// Waits for every queue of a device.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urDeviceWaitExp(hDevice: ur_device_handle_t) -> ur_result_t {
    entry!(urDeviceWaitExp, {
        // SAFETY: `hDevice` is null or live.
        let device = unsafe { Device::from_raw(hDevice) }?.raw().addr();
        let busy = busy_schedulers().into_iter();
        let own = busy.filter(|scheduler| scheduler.identity.lineage.contains(&device));
        own.map(|scheduler| scheduler.finish()).fold(Ok(()), Result::and)
    })
}
