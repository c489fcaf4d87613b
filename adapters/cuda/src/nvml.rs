//! The device queries that only NVIDIA's management library answers. It is opened when the first
//! of them is asked, and only reads.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use urchin_abi::*;
use urchin_hal::driver;

urchin_hal::driver_functions! {
    pub struct Api;
    required {
        fn nvmlInit_v2() -> i32;
        fn nvmlDeviceGetHandleByPciBusId_v2(address: *const c_char, device: *mut usize) -> i32;
        fn nvmlDeviceGetPciInfo_v3(device: usize, info: *mut nvmlPciInfo_t) -> i32;
        fn nvmlDeviceGetFanSpeed(device: usize, percent: *mut u32) -> i32;
        fn nvmlDeviceGetPowerManagementLimitConstraints(
            device: usize, least: *mut u32, most: *mut u32,
        ) -> i32;
        fn nvmlDeviceGetCurrentClocksThrottleReasons(device: usize, reasons: *mut u64) -> i32;
    }
    optional {}
}

urchin_hal::driver_structs! {
    STRUCTS;
    #[derive(Default)]
    struct nvmlPciInfo_t {
        busIdLegacy: [u8; 16], domain: u32, bus: u32, device: u32, pciDeviceId: u32,
        pciSubSystemId: u32, busId: [u8; 32],
    }
}

urchin_hal::driver_constants! {
    CONSTANTS;
    nvmlClocksThrottleReasonGpuIdle: u64 = 0x1;
    nvmlClocksThrottleReasonApplicationsClocksSetting: u64 = 0x2;
    nvmlClocksThrottleReasonSwPowerCap: u64 = 0x4;
    nvmlClocksThrottleReasonSwThermalSlowdown: u64 = 0x20;
    nvmlClocksThrottleReasonHwThermalSlowdown: u64 = 0x40;
    nvmlClocksThrottleReasonHwPowerBrakeSlowdown: u64 = 0x80;
}

static API: LazyLock<Option<Api>> = LazyLock::new(|| {
    let library = driver::open(&["libnvidia-ml.so.1"]).ok()?;
    // SAFETY: a test checks the signatures against the header.
    unsafe {
        Api::load(|name| driver::symbol(library, name)).ok().filter(|api| (api.nvmlInit_v2)() == 0)
    }
});

/// `None` if the query is not one of NVML's, if NVML is not installed, or if the GPU has no answer.
pub fn answer(
    query: ur_device_info_t,
    pci_address: impl FnOnce() -> Option<String>,
) -> Option<u64> {
    let done = |status: i32| (status == 0).then_some(());
    let open = || {
        let (api, address, mut device) = (API.as_ref()?, CString::new(pci_address()?).ok()?, 0);
        // SAFETY: the address is a C string, and the output is writable.
        done(unsafe { (api.nvmlDeviceGetHandleByPciBusId_v2)(address.as_ptr(), &mut device) })?;
        Some((api, device))
    };
    let (mut pci, mut numbers, mut reasons) = (nvmlPciInfo_t::default(), [0; 2], 0);
    // SAFETY: a device's handle lasts as long as the library, and each output is writable.
    Some(u64::from(unsafe {
        match query {
            UR_DEVICE_INFO_DEVICE_ID => {
                let (api, device) = open()?;
                done((api.nvmlDeviceGetPciInfo_v3)(device, &mut pci))?;
                // The low 16 bits are the vendor's id.
                pci.pciDeviceId >> 16
            }
            UR_DEVICE_INFO_FAN_SPEED => {
                let (api, device) = open()?;
                done((api.nvmlDeviceGetFanSpeed)(device, &mut numbers[0]))?;
                numbers[0]
            }
            UR_DEVICE_INFO_MIN_POWER_LIMIT | UR_DEVICE_INFO_MAX_POWER_LIMIT => {
                let ((api, device), [least, most]) = (open()?, &mut numbers);
                done((api.nvmlDeviceGetPowerManagementLimitConstraints)(device, least, most))?;
                if query == UR_DEVICE_INFO_MIN_POWER_LIMIT { *least } else { *most }
            }
            UR_DEVICE_INFO_CURRENT_CLOCK_THROTTLE_REASONS => {
                let (api, device) = open()?;
                done((api.nvmlDeviceGetCurrentClocksThrottleReasons)(device, &mut reasons))?;
                throttling(reasons)
            }
            _ => return None,
        }
    }))
}

fn throttling(reasons: u64) -> ur_device_throttle_reasons_flags_t {
    let heat =
        nvmlClocksThrottleReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown;
    let named = [
        (nvmlClocksThrottleReasonGpuIdle, 0),
        (
            nvmlClocksThrottleReasonApplicationsClocksSetting,
            UR_DEVICE_THROTTLE_REASONS_FLAG_SW_RANGE,
        ),
        (nvmlClocksThrottleReasonSwPowerCap, UR_DEVICE_THROTTLE_REASONS_FLAG_POWER_CAP),
        (heat, UR_DEVICE_THROTTLE_REASONS_FLAG_THERMAL_LIMIT),
        (nvmlClocksThrottleReasonHwPowerBrakeSlowdown, UR_DEVICE_THROTTLE_REASONS_FLAG_PSU_ALERT),
    ];
    let others = (
        named.iter().fold(!0, |rest, (bits, _)| rest & !bits),
        UR_DEVICE_THROTTLE_REASONS_FLAG_OTHER,
    );
    let present = named.into_iter().chain([others]).filter(|(bits, _)| reasons & bits != 0);
    present.fold(0, |all, (_, flag)| all | flag)
}
