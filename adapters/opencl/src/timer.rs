//! Converting a device's times to the host's clock.
//!
//! The two clocks drift apart (PoCL reads the raw monotonic clock, which NTP does not steer), so
//! a time is placed between one reading of both taken before it and one taken after.

use urchin_hal::clock;

use crate::error::call;
use crate::sys::{Api, cl_device_id};

/// Both clocks at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub host: u64,
    pub device: u64,
}

impl Reading {
    /// `None` on a device whose clock the host cannot read.
    ///
    /// # Safety
    /// The device is live.
    pub unsafe fn take(api: &Api, device: cl_device_id) -> Option<Self> {
        let attempt = |_| {
            let (mut time, mut drivers_host_time) = (0, 0);
            let before = clock::now();
            // SAFETY: the caller vouches for the device, and both times are writable.
            unsafe {
                call!(api, clGetDeviceAndHostTimer(device, &mut time, &mut drivers_host_time))
            }
            .ok()?;
            let doubt = clock::now() - before;
            Some((doubt, Self { host: before + doubt / 2, device: time }))
        };
        // Takes the quicker of two readings, which is very unlikely to have been interrupted.
        (0..2).map_while(attempt).min_by_key(|(doubt, _)| *doubt).map(|(_, reading)| reading)
    }

    /// The host's time when the device's was `time`, at the rate seen between two readings.
    pub fn convert(self, later: Self, time: u64) -> u64 {
        let elapsed = i128::from(time) - i128::from(self.device);
        let scaled = if (self.device..later.device).contains(&time) {
            elapsed * i128::from(later.host - self.host) / i128::from(later.device - self.device)
        } else {
            elapsed
        };
        (i128::from(self.host) + scaled).clamp(0, later.host.into()) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: Reading = Reading { host: 5_000, device: 1_000 };
    const AFTER: Reading = Reading { host: 6_100, device: 2_000 };

    #[test]
    fn drift_is_spread_between_the_readings() {
        assert_eq!(BEFORE.convert(AFTER, 1_500), 5_550);
    }

    #[test]
    fn a_time_outside_the_readings_is_shifted_and_never_in_the_future() {
        assert_eq!(BEFORE.convert(AFTER, 400), 4_400);
        assert_eq!(BEFORE.convert(AFTER, 9_000), 6_100);
    }
}
