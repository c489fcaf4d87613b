//! The interface that each driver is put behind.
//!
//! The library checks arguments, counts references and orders host work above these traits. So a
//! backend may assume that:
//!
//! - every object passed to it came from the same backend, and from the same context where it
//!   has one, and every range lies inside its allocation;
//! - a context outlives what was made from it, a module outlives its kernels, and nothing is
//!   dropped or freed while work that uses it is in flight ([`Marker`] has the one exception);
//! - calls come from any thread, at once unless a method says otherwise, and may come during
//!   process exit, after the driver has shut down.
//!
//! A backend never prints or panics. It reports what a caller cannot foresee.

mod arguments;
mod bindless;
mod context;
mod device;
mod external;
mod graph;
mod image;
mod pinning;
mod program;
mod sharing;
mod stream;
mod virtual_memory;

use std::any::{Any, type_name};

pub use arguments::{Argument, Arguments};
pub use bindless::{BindlessImages, Extents, ImageLimits, NativeArray, Texels};
pub use context::{Allocation, AllocationRequest, Context, KernelLoading, NativeBuffer, UsmKind};
pub use device::{Device, DeviceValue, Discovery, Partition, PeerSupport, Platform, PlatformInfo};
pub use external::{Importer, SemaphoreStep};
pub use graph::{Graph, GraphBuilder, NativeGraph, Node};
pub use image::{DriverObject, Images, InitialPixels, NativeImage, NativeSampler};
pub use pinning::{Pin, PinUse, Pinning};
pub use program::{
    Kernel, KernelInfo, Launch, LaunchShape, Metadata, Module, ProgramBytes, SpecConstant, Stage,
};
pub use sharing::{Exported, Opened, SharedName, Sharing};
pub use stream::{DeviceQueue, Marker, Priority, Reached, Stream, StreamOptions, Work};
use urchin_abi::{UR_RESULT_ERROR_INVALID_ARGUMENT, ur_native_handle_t};
pub use virtual_memory::{Access, PhysicalMemory, VirtualMemory};

use crate::{Error, Result};

/// A driver's own handle, taken in from the application.
#[derive(Clone, Copy, Debug)]
pub struct Imported {
    pub handle: ur_native_handle_t,
    /// Whether dropping Urchin's object also releases the application's reference. An import
    /// that fails releases nothing.
    pub owned: bool,
}

/// A backend's own type behind one of these traits.
pub fn downcast<T: Any>(object: &dyn Any) -> Result<&T> {
    object.downcast_ref().ok_or_else(|| {
        let message = format!("an object of another backend was given for {}", type_name::<T>());
        Error::new(UR_RESULT_ERROR_INVALID_ARGUMENT, message)
    })
}

fn no_native_handles<T>() -> Result<T> {
    Err(Error::unsupported("native handles of this kind"))
}
