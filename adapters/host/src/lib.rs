//! The host backend: the machine's CPU as a device with no driver.
//!
//! The library's workers carry out its fills and copies, so all that is left here is memory,
//! the device's description, translated SPIR-V kernels, and streams that never hold work.

mod context;
mod device;
mod kernel;
mod library;
mod machine;
mod memory;
mod runner;
mod scratch;
mod stream;

use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::{Context, Device, Discovery, Platform, PlatformInfo};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Finds this backend's one platform, which is always there.
pub fn discover() -> Discovery {
    Discovery { platforms: vec![Arc::new(HostPlatform)], reasons: Vec::new() }
}

struct HostPlatform;

impl Platform for HostPlatform {
    fn info(&self) -> PlatformInfo {
        PlatformInfo {
            name: "Urchin host".into(),
            vendor: "Urchin".into(),
            version: VERSION.into(),
            extensions: String::new(),
        }
    }

    fn devices(&self) -> Vec<Arc<dyn Device>> {
        vec![Arc::new(device::HostDevice::new())]
    }

    fn create_context(&self, _devices: &[Arc<dyn Device>]) -> Result<Arc<dyn Context>> {
        Ok(Arc::new(context::HostContext))
    }
}
