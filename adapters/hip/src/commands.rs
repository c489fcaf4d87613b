//! Commands in the form of the runtime's arguments.

use std::ptr::null_mut;

use urchin_cuda_like::{Dispatch, WordFill};
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::transfer::RectCopy;

use crate::sys::*;

/// Never the default kind, which from ROCm 5.6 to 6.0 applies a pointer's offset twice in 2D.
///
/// Pageable memory must be named host. In a stream, memory that the runtime knows works under
/// either name.
#[inline]
pub fn copy_kind(dst: Location, src: Location) -> i32 {
    kind_where(dst, src, |kind| matches!(kind, MemoryKind::Device | MemoryKind::Peer))
}

/// A graph's linear copy wants the other side of pageable memory named device, even if it is pinned
/// or managed.
pub fn node_copy_kind(dst: Location, src: Location) -> i32 {
    match [dst.kind, src.kind].contains(&MemoryKind::Pageable) {
        true => kind_where(dst, src, |kind| kind != MemoryKind::Pageable),
        false => copy_kind(dst, src),
    }
}

#[inline]
fn kind_where(dst: Location, src: Location, is_device: impl Fn(MemoryKind) -> bool) -> i32 {
    match (is_device(src.kind), is_device(dst.kind)) {
        (false, false) => hipMemcpyHostToHost,
        (false, true) => hipMemcpyHostToDevice,
        (true, false) => hipMemcpyDeviceToHost,
        (true, true) => hipMemcpyDeviceToDevice,
    }
}

/// From ROCm 6.4, a device-to-device copy node runs as a kernel on this device, and a replay runs
/// only that kernel. So only this device's memory may be called device memory.
pub fn copy_node(copy: &RectCopy) -> hipMemcpy3DParms {
    let RectCopy { dst, src, width, height } = *copy;
    let pitched = |Rows { start, pitch }| hipPitchedPtr {
        ptr: start.address,
        pitch,
        xsize: width,
        ysize: height,
    };
    hipMemcpy3DParms {
        srcArray: 0,
        srcPos: [0; 3],
        srcPtr: pitched(src),
        dstArray: 0,
        dstPos: [0; 3],
        dstPtr: pitched(dst),
        extent: [width, height, 1],
        kind: kind_where(dst.start, src.start, |kind| kind == MemoryKind::Device),
    }
}

pub fn fill_node(fill: WordFill) -> hipMemsetParams {
    let WordFill { address, value, element_size, count } = fill;
    let pitch = count * element_size as usize;
    hipMemsetParams {
        dst: address,
        pitch,
        value,
        elementSize: element_size,
        width: count,
        height: 1,
    }
}

pub fn launch_node(dispatch: &Dispatch) -> hipKernelNodeParams {
    hipKernelNodeParams {
        func: dispatch.function,
        gridDim: dispatch.grid,
        blockDim: dispatch.group,
        sharedMemBytes: dispatch.local_memory,
        kernelParams: dispatch.parameters,
        extra: null_mut(),
    }
}
