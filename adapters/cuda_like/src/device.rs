//! The platform and its devices.

use std::any::Any;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use urchin_abi::{
    UR_RESULT_ERROR_INVALID_CONTEXT, UR_RESULT_ERROR_INVALID_DEVICE, ur_device_info_t,
    ur_native_handle_t,
};

use super::context::GpuContext;
use super::lowering::Lowering;
use super::on_device::OnDevice;
use super::status::Status;
use super::{Architecture, Attribute, Calls, Driver, Handle, Place, queries};
use urchin_hal::backend::{
    Context, Device, DeviceValue, Discovery, ImageLimits, Imported, PeerSupport, Platform,
    PlatformInfo, downcast,
};
use urchin_hal::limits::Limits;
use urchin_hal::{Error, Result, ensure};
use urchin_jit::Compiler;

/// Lists the devices of a driver. It makes no context, which costs time and device memory.
pub fn discover<D: Driver>(driver: Result<D>) -> Discovery {
    let driver: &'static D = match driver {
        Ok(driver) => urchin_hal::driver::keep(driver),
        Err(error) => return Discovery::absent(error),
    };
    // SAFETY: the output is writable.
    let count = ask(driver, "counting devices", |calls, n| unsafe { (calls.device_count)(n) });
    let count: i32 = match count {
        Ok(0) => return Discovery::absent(format!("the {} driver has no device", D::VENDOR.api)),
        Ok(count) => count,
        Err(error) => return Discovery::absent(error),
    };
    let mut discovery = Discovery::default();
    let mut devices = Vec::new();
    for ordinal in 0..count {
        match GpuDevice::new(driver, ordinal) {
            Ok(device) => devices.push(Arc::new(device)),
            Err(error) => discovery.reasons.push(format!("device {ordinal} is left out: {error}")),
        }
    }
    if !devices.is_empty() {
        discovery.platforms.push(Arc::new(GpuPlatform { driver, devices }));
    }
    discovery
}

/// Makes a call that has one output and needs no context.
pub(super) fn ask<D: Driver, T: Default>(
    driver: &D,
    action: &str,
    call: impl FnOnce(&Calls, &mut T) -> Status,
) -> Result<T> {
    let mut output = T::default();
    driver.check(call(driver.calls(), &mut output), action).map(|()| output)
}

/// Such as "CUDA 12.8".
pub(super) fn version_text<D: Driver>(driver: &D) -> String {
    let (major, minor) = driver.version();
    format!("{} {major}.{minor}", D::VENDOR.api)
}

struct GpuPlatform<D: Driver> {
    driver: &'static D,
    devices: Vec<Arc<GpuDevice<D>>>,
}

impl<D: Driver> GpuPlatform<D> {
    fn own(devices: &[Arc<dyn Device>]) -> Result<Vec<Arc<GpuDevice<D>>>> {
        let foreign = |_| Error::new(UR_RESULT_ERROR_INVALID_DEVICE, "a device of another backend");
        let any = devices.iter().map(|device| Arc::clone(device) as Arc<dyn Any + Send + Sync>);
        any.map(|device| device.downcast().map_err(foreign)).collect()
    }

    /// # Safety
    /// `context` is live.
    unsafe fn device_of(&self, context: Handle) -> Result<&Arc<GpuDevice<D>>> {
        // SAFETY: the caller vouches for the context.
        let found = match unsafe { self.driver.context_device(context) } {
            Some(id) => self.devices.iter().find(|device| device.id == id),
            None => self.devices.iter().find(|device| device.has_primary(context)),
        };
        let message = "the handle is not a context of any of the platform's devices";
        found.ok_or_else(|| Error::new(UR_RESULT_ERROR_INVALID_CONTEXT, message))
    }
}

impl<D: Driver> Platform for GpuPlatform<D> {
    fn info(&self) -> PlatformInfo {
        PlatformInfo {
            name: D::VENDOR.platform.to_owned(),
            vendor: D::VENDOR.name.to_owned(),
            version: version_text(self.driver),
            extensions: String::new(),
        }
    }

    fn devices(&self) -> Vec<Arc<dyn Device>> {
        self.devices.iter().map(|device| Arc::clone(device) as _).collect()
    }

    fn create_context(&self, devices: &[Arc<dyn Device>]) -> Result<Arc<dyn Context>> {
        Ok(Arc::new(GpuContext::primary(Self::own(devices)?)?))
    }

    unsafe fn import_context(
        &self,
        context: Imported,
        devices: &[Arc<dyn Device>],
    ) -> Result<(Arc<dyn Context>, Vec<ur_native_handle_t>)> {
        // SAFETY: the caller vouches for the handle.
        let device = unsafe { self.device_of(context.handle) }?;
        ensure!(
            Self::own(devices)?.iter().all(|given| given.id == device.id),
            UR_RESULT_ERROR_INVALID_DEVICE,
            "a {} context has one device, and this one's is device {}",
            D::VENDOR.api,
            device.id
        );
        let imported = GpuContext::imported(Arc::clone(device), context);
        Ok((Arc::new(imported), vec![device.id as ur_native_handle_t]))
    }
}

/// What every launch is checked against, read once.
#[derive(Clone, Copy, Debug)]
pub(super) struct LaunchLimits {
    pub compute_units: u32,
    pub warp_size: usize,
    pub max_group: [usize; 3],
    pub max_grid: [usize; 3],
    pub local_memory: usize,
    pub cooperative: bool,
    pub clusters: bool,
}

pub(super) struct GpuDevice<D: Driver> {
    pub driver: &'static D,
    pub id: i32,
    pub architecture: Architecture,
    pub launch: LaunchLimits,
    /// Whether the driver takes hints about shared memory.
    pub migrates: bool,
    max_pitch: usize,
    /// Kept until the process ends, as the vendor's own runtime does: making it again is slow.
    primary: Mutex<Option<Handle>>,
    compiler: OnceLock<Result<Arc<dyn Compiler>>>,
    image_limits: OnceLock<Option<ImageLimits>>,
    /// By the driver's context.
    pub(super) lowerings: Mutex<Vec<(Handle, Weak<Lowering<D>>)>>,
}

fn attribute<D: Driver>(driver: &D, device: i32, attribute: Attribute) -> Result<u64> {
    driver.attribute_id(attribute).map_or(Ok(0), |id| attribute_by_id(driver, device, id))
}

fn attribute_by_id<D: Driver>(driver: &D, device: i32, id: i32) -> Result<u64> {
    // SAFETY: the output is writable.
    let value: i32 = ask(driver, "reading a device attribute", |calls, value| unsafe {
        (calls.device_attribute)(value, id, device)
    })?;
    Ok(value.max(0) as u64)
}

impl<D: Driver> GpuDevice<D> {
    fn new(driver: &'static D, ordinal: i32) -> Result<Self> {
        use Attribute::*;
        // SAFETY: the output is writable.
        let id = ask(driver, "opening it", |calls, id| unsafe { (calls.device)(id, ordinal) })?;
        let number = |which| attribute(driver, id, which);
        let size = |which| number(which).map(|value| value as usize);
        Ok(Self {
            driver,
            id,
            architecture: driver
                .architecture(id, (number(VersionMajor)?, number(VersionMinor)?))?,
            launch: LaunchLimits {
                compute_units: number(ComputeUnits)? as u32,
                warp_size: size(WarpSize)?.max(1),
                max_group: [size(MaxGroupX)?, size(MaxGroupY)?, size(MaxGroupZ)?],
                max_grid: [size(MaxGridX)?, size(MaxGridY)?, size(MaxGridZ)?],
                local_memory: size(LocalMemory)?,
                cooperative: number(CooperativeLaunch)? != 0,
                clusters: number(ClusterLaunch)? != 0,
            },
            migrates: number(ConcurrentManagedAccess)? != 0,
            max_pitch: size(MaxPitch)?,
            primary: Mutex::new(None),
            compiler: OnceLock::new(),
            image_limits: OnceLock::new(),
            lowerings: Mutex::default(),
        })
    }

    pub fn attribute(&self, which: Attribute) -> Result<u64> {
        attribute(self.driver, self.id, which)
    }

    pub fn spirv_compiler(&self) -> Result<Arc<dyn Compiler>> {
        self.compiler.get_or_init(|| self.driver.spirv_compiler(&self.architecture)).clone()
    }

    /// The primary context, which the application and its libraries share with Urchin.
    pub fn primary(&self) -> Result<OnDevice<D>> {
        let mut primary = self.primary.lock();
        let context = match *primary {
            Some(context) => context,
            // SAFETY: the output is writable.
            None => *primary.insert(ask(self.driver, "making a context", |calls, out| unsafe {
                (calls.retain_primary_context)(out, self.id)
            })?),
        };
        Ok(OnDevice { driver: self.driver, place: Place { device: self.id, context } })
    }

    pub fn has_primary(&self, context: Handle) -> bool {
        self.driver.has_primary_context(self.id)
            && self.primary().is_ok_and(|on_device| on_device.place.context == context)
    }
}

impl<D: Driver> Device for GpuDevice<D> {
    fn query(&self, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
        queries::answer(self, query)
    }

    fn limits(&self) -> Limits {
        let kernels_write_pageable = !matches!(self.attribute(Attribute::PageableAccess), Ok(0));
        Limits { kernels_write_pageable, ..self.driver.limits(self.max_pitch) }
    }

    fn image_limits(&self) -> Result<Option<ImageLimits>> {
        if let Some(&limits) = self.image_limits.get() {
            return Ok(limits);
        }
        let read = |id| attribute_by_id(self.driver, self.id, id).map(|value| value as usize);
        let limits = self.driver.images().map_or(Ok(None), |images| images.limits(&read))?;
        Ok(*self.image_limits.get_or_init(|| limits))
    }

    fn binary_targets(&self) -> &[&str] {
        const { &[D::VENDOR.binary_target] }
    }

    fn check_translation(&self) -> Result<()> {
        self.spirv_compiler().map(drop)
    }

    fn peer_support(&self, peer: &dyn Device) -> Result<PeerSupport> {
        const ACTION: &str = "asking about peer access";
        let peer = downcast::<Self>(peer)?.id;
        // SAFETY: the output is writable.
        let access =
            |calls: &Calls, yes: &mut i32| unsafe { (calls.can_access_peer)(yes, self.id, peer) };
        if peer == self.id || ask(self.driver, ACTION, access)? == 0 {
            return Ok(PeerSupport::default());
        }
        // SAFETY: the output is writable.
        let atomics: i32 = ask(self.driver, ACTION, |calls, yes| unsafe {
            (calls.peer_attribute)(yes, D::VENDOR.peer_atomics_attribute, self.id, peer)
        })?;
        Ok(PeerSupport { access: true, atomics: atomics != 0 })
    }

    fn set_peer_access(&self, peer: &dyn Device, enabled: bool) -> Result<()> {
        let peer = downcast::<Self>(peer)?.primary()?.place;
        self.primary()?.call("changing peer access", |_| self.driver.set_peer_access(peer, enabled))
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.id as ur_native_handle_t)
    }
}
