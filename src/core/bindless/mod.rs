//! Bindless images. Their handles are the driver's own, since kernels take them as plain data. So a
//! context lists the ones that it has given out, and refuses all others.

pub mod limits;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{BindlessImages, DriverObject, NativeArray, Texels};
use urchin_hal::image::ArrayShape;
use urchin_hal::{Error, Result, ensure};

use super::context::Context;
use super::device::Device;

/// An array, a mipmap, or one level of a mipmap.
#[derive(Clone)]
pub struct ImageMemory {
    pub handle: ur_exp_image_mem_native_handle_t,
    pub array: ArrayShape,
    /// The device's place in the context.
    pub device: usize,
    /// The allocation, which a mipmap shares with its levels.
    native: Arc<NativeArray>,
}

impl ImageMemory {
    pub fn texels(&self) -> Texels {
        if self.array.levels > 1 { Texels::Mipmap(self.handle) } else { Texels::Array(self.handle) }
    }

    pub fn level(&self, level: u32) -> Result<ur_exp_image_mem_native_handle_t> {
        let (levels, code) = (self.array.levels, UR_RESULT_ERROR_INVALID_VALUE);
        ensure!(level < levels, code, "the image has {levels} levels, and none is number {level}");
        Ok(if levels == 1 { self.handle } else { self.native.levels[level as usize] })
    }

    pub fn check_device(&self, context: &Context, device: &Device) -> Result<()> {
        ensure!(
            context.index_of(device)? == self.device,
            UR_RESULT_ERROR_INVALID_DEVICE,
            "the image is on another device"
        );
        Ok(())
    }

    fn is_level(&self) -> bool {
        self.array.levels == 1 && self.native.levels.len() > 1
    }
}

/// Drivers number the two kinds apart, and anew on each device.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ViewKind {
    pub is_sampled: bool,
    /// The device's place in the context.
    pub device: usize,
}

/// A sampled or unsampled handle. Fields drop in order: the memory outlives it.
struct View {
    _object: Arc<dyn DriverObject>,
    _memory: Option<ImageMemory>,
}

/// What a context has given out. Whatever is taken from here goes to the context's reaper.
#[derive(Default)]
pub struct Registry {
    views: Mutex<HashMap<(ViewKind, ur_exp_image_native_handle_t), View>>,
    memories: Mutex<HashMap<ur_exp_image_mem_native_handle_t, ImageMemory>>,
}

impl Registry {
    pub fn add_memory(&self, device: usize, array: ArrayShape, native: NativeArray) -> usize {
        let (native, mut memories) = (Arc::new(native), self.memories.lock());
        let mut add = |handle, array| {
            memories.insert(handle, ImageMemory { handle, array, device, native: native.clone() });
            handle
        };
        for (level, &handle) in (0..).zip(&native.levels) {
            add(handle, array.level(level));
        }
        if array.levels > 1 { add(native.object.handle(), array) } else { native.levels[0] }
    }

    pub fn find_memory(&self, handle: usize) -> Option<ImageMemory> {
        self.memories.lock().get(&handle).cloned()
    }

    pub fn memory(&self, handle: usize) -> Result<ImageMemory> {
        self.find_memory(handle).ok_or_else(|| no_memory(handle))
    }

    /// Takes a mipmap's levels along. A level by itself stays until then.
    pub fn take_memory(&self, memory: ImageMemory) -> Result<impl Send + use<>> {
        let mut memories = self.memories.lock();
        if !memory.is_level() {
            memories.remove(&memory.handle).ok_or_else(|| no_memory(memory.handle))?;
            memory.native.levels.iter().for_each(|level| drop(memories.remove(level)));
        }
        Ok(memory)
    }

    pub fn add_view(
        &self,
        kind: ViewKind,
        object: Arc<dyn DriverObject>,
        memory: Option<ImageMemory>,
    ) -> ur_exp_image_native_handle_t {
        let handle = object.handle();
        self.views.lock().insert((kind, handle), View { _object: object, _memory: memory });
        handle
    }

    pub fn take_view(&self, kind: ViewKind, handle: usize) -> Result<impl Send + use<>> {
        self.views.lock().remove(&(kind, handle)).ok_or_else(|| {
            let kind = if kind.is_sampled { "sampled" } else { "unsampled" };
            let message = format!("{handle:#x} is no live {kind} image of this context and device");
            Error::new(UR_RESULT_ERROR_INVALID_VALUE, message)
        })
    }
}

pub fn no_memory(handle: usize) -> Error {
    let message = format!("{handle:#x} is no image memory of this context, or has been freed");
    Error::new(UR_RESULT_ERROR_INVALID_VALUE, message)
}

pub fn backend_of(context: &Context) -> Result<&dyn BindlessImages> {
    context.backend.bindless_images().ok_or_else(|| Error::unsupported("bindless images"))
}
