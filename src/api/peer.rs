//! One device's access to another's memory.

use std::ffi::c_void;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::{Result, ensure};

use super::check::info::Info;
use super::check::pointers::unknown;
use crate::core::device::Device;
use crate::core::handle::Handle;

unsafe fn peers(device: ur_device_handle_t, peer: ur_device_handle_t) -> Result<[Arc<Device>; 2]> {
    // SAFETY: each handle is null or live.
    let (device, peer) = unsafe { (Device::from_raw(device)?, Device::from_raw(peer)?) };
    ensure!(
        Arc::ptr_eq(&device.platform, &peer.platform),
        UR_RESULT_ERROR_INVALID_DEVICE,
        "the two devices are of different platforms"
    );
    Ok([device.share(), peer.share()])
}

fn set_access([device, peer]: [Arc<Device>; 2], enabled: bool) -> Result<()> {
    ensure!(
        !Arc::ptr_eq(&device, &peer),
        UR_RESULT_ERROR_INVALID_DEVICE,
        "a device is not its own peer"
    );
    device.backend.set_peer_access(&*peer.backend, enabled)
}

/// Lets the kernels of `commandDevice` reach the memory of `peerDevice`. Copies need no such leave.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUsmP2PEnablePeerAccessExp(
    commandDevice: ur_device_handle_t,
    peerDevice: ur_device_handle_t,
) -> ur_result_t {
    entry!(
        urUsmP2PEnablePeerAccessExp,
        // SAFETY: both devices are null or live.
        set_access(unsafe { peers(commandDevice, peerDevice) }?, true)
    )
}

/// Undoes `urUsmP2PEnablePeerAccessExp`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUsmP2PDisablePeerAccessExp(
    commandDevice: ur_device_handle_t,
    peerDevice: ur_device_handle_t,
) -> ur_result_t {
    entry!(
        urUsmP2PDisablePeerAccessExp,
        // SAFETY: both devices are null or live.
        set_access(unsafe { peers(commandDevice, peerDevice) }?, false)
    )
}

/// Tells, as an `int`, what `commandDevice` can do with the memory of `peerDevice`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUsmP2PPeerAccessGetInfoExp(
    commandDevice: ur_device_handle_t,
    peerDevice: ur_device_handle_t,
    propName: ur_exp_peer_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urUsmP2PPeerAccessGetInfoExp, {
        // SAFETY: the answer has room for `propSize` bytes; both devices are null or live.
        let ([device, peer], info) = unsafe {
            (peers(commandDevice, peerDevice)?, Info::new(propSize, pPropValue, pPropSizeRet)?)
        };
        let support = device.backend.peer_support(&*peer.backend)?;
        match propName {
            UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT => info.value(i32::from(support.access)),
            UR_EXP_PEER_INFO_UR_PEER_ATOMICS_SUPPORT => info.value(i32::from(support.atomics)),
            other => Err(unknown("peer query", other.0)),
        }
    })
}
