//! Converting a device's ticks, which wrap around within minutes on some, to the host's clock.

use parking_lot::Mutex;
use urchin_hal::{Result, clock};

use crate::error::call;
use crate::sys::*;

const SECOND: u64 = 1_000_000_000;
/// How long a reading of both clocks is used. After that, they have drifted too far apart.
const READING_LIFE: u64 = SECOND / 10;

pub struct Timer {
    api: &'static Api,
    device: Handle,
    ticks_per_second: u64,
    mask: u64,
    latest: Mutex<Option<Reading>>,
}

/// Both clocks at one moment.
#[derive(Clone, Copy)]
pub struct Reading {
    host: u64,
    ticks: u64,
}

impl Timer {
    pub fn new(api: &'static Api, device: Handle, properties: &ze_device_properties_t) -> Self {
        let mask = u64::MAX >> (64 - properties.timestampValidBits.clamp(1, 64));
        let ticks_per_second = properties.timerResolution.max(1);
        Self { api, device, ticks_per_second, mask, latest: Mutex::default() }
    }

    /// In nanoseconds.
    pub fn resolution(&self) -> u64 {
        (SECOND / self.ticks_per_second).max(1)
    }

    /// A recent reading.
    pub fn read(&self) -> Result<Reading> {
        let (mut latest, before) = (self.latest.lock(), clock::now());
        if let Some(reading) = latest.filter(|reading| before < reading.host + READING_LIFE) {
            return Ok(reading);
        }
        // The spec does not say which of the host's clocks the driver reads.
        let (mut drivers_host_time, mut ticks) = (0, 0);
        // SAFETY: the device is live, and both outputs are writable.
        unsafe {
            call!(
                self.api,
                zeDeviceGetGlobalTimestamps(self.device, &mut drivers_host_time, &mut ticks)
            )
        }?;
        Ok(*latest.insert(Reading { host: before.midpoint(clock::now()), ticks }))
    }

    /// Converts a tick count that is later than `reading` to the host's time.
    pub fn convert(&self, reading: Reading, ticks: u64) -> u64 {
        let elapsed = u128::from(ticks.wrapping_sub(reading.ticks) & self.mask);
        let nanoseconds = elapsed * u128::from(SECOND) / u128::from(self.ticks_per_second);
        reading.host.saturating_add(nanoseconds.try_into().unwrap_or(u64::MAX))
    }
}
