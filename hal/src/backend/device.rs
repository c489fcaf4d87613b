//! Platforms and devices.

use std::any::Any;
use std::sync::Arc;

use urchin_abi::{ur_device_affinity_domain_flags_t, ur_device_info_t, ur_native_handle_t};

use super::{Context, Imported, no_native_handles};
use crate::limits::Limits;
use crate::{Error, Result};

/// What a backend found on this machine.
#[derive(Default)]
pub struct Discovery {
    /// Each has at least one device.
    pub platforms: Vec<Arc<dyn Platform>>,
    /// Why the driver, or one of its platforms or devices, is left out.
    pub reasons: Vec<String>,
}

impl Discovery {
    pub fn absent(reason: impl ToString) -> Self {
        Self { platforms: Vec::new(), reasons: vec![reason.to_string()] }
    }
}

#[derive(Clone, Debug, Default)]
pub struct PlatformInfo {
    pub name: String,
    pub vendor: String,
    pub version: String,
    pub extensions: String,
}

/// Devices that can share a context.
pub trait Platform: Any + Send + Sync {
    fn info(&self) -> PlatformInfo;

    /// Asked once.
    fn devices(&self) -> Vec<Arc<dyn Device>>;

    fn create_context(&self, devices: &[Arc<dyn Device>]) -> Result<Arc<dyn Context>>;

    /// The compiler option for a front end's `-O0` to `-O3`.
    fn optimization_option(&self, _level: u8) -> &'static std::ffi::CStr {
        c""
    }

    /// The compiler option that rounds single-precision division and square roots correctly.
    fn precise_division_option(&self) -> &'static std::ffi::CStr {
        c""
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        no_native_handles()
    }

    /// Wraps the application's context. With no `devices` given, those that it has are used.
    /// Returns the context and the native handles of its devices.
    ///
    /// # Safety
    /// The handle is a live context of this driver.
    unsafe fn import_context(
        &self,
        _context: Imported,
        _devices: &[Arc<dyn Device>],
    ) -> Result<(Arc<dyn Context>, Vec<ur_native_handle_t>)> {
        no_native_handles()
    }
}

/// The answer to a device query. The library gives it the width that the spec asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceValue {
    /// An integer, a boolean, an enum or flags.
    Number(u64),
    List(Vec<u64>),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Partition {
    /// As many sub-devices as fit, each with this many compute units.
    Equally(u32),
    ByCounts(Vec<u32>),
    ByAffinityDomain(ur_device_affinity_domain_flags_t),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PeerSupport {
    pub access: bool,
    pub atomics: bool,
}

pub trait Device: Any + Send + Sync {
    /// Answers a query about the hardware or the driver. `None` makes an optional query
    /// unsupported, and any other zero, false or empty. The library itself answers for handles,
    /// reference counts and the features that it builds or leaves out above the backends.
    fn query(&self, query: ur_device_info_t) -> Result<Option<DeviceValue>>;

    fn limits(&self) -> Limits;

    /// `None` if it has no bindless images.
    fn image_limits(&self) -> Result<Option<super::ImageLimits>> {
        Ok(None)
    }

    /// The `UR_DEVICE_BINARY_TARGET_…` names of the binaries that it runs, best first, not
    /// counting translated SPIR-V.
    fn binary_targets(&self) -> &[&str];

    /// Succeeds if Urchin runs SPIR-V here by translating it. Otherwise it names what is missing.
    fn check_translation(&self) -> Result<()> {
        Err(Error::unsupported("translated SPIR-V"))
    }

    /// Asked only for a kind that `UR_DEVICE_INFO_SUPPORTED_PARTITIONS` lists.
    fn partition(&self, _partition: &Partition) -> Result<Vec<Arc<dyn Device>>> {
        Err(Error::unsupported("sub-devices"))
    }

    fn peer_support(&self, _peer: &dyn Device) -> Result<PeerSupport> {
        Ok(PeerSupport::default())
    }

    /// Lets this device's kernels reach `peer`'s memory, or ends that.
    fn set_peer_access(&self, _peer: &dyn Device, _enabled: bool) -> Result<()> {
        Err(Error::unsupported("peer access"))
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        no_native_handles()
    }

    /// Wraps a sub-device of this device that the application made. `None` if it is not one.
    ///
    /// # Safety
    /// The handle is a live device of this driver.
    unsafe fn import_sub_device(&self, _device: Imported) -> Result<Option<Arc<dyn Device>>> {
        Ok(None)
    }
}
