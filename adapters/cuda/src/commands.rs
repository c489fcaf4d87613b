//! Commands in the form of the driver's structs.

use std::ptr::null_mut;

use smallvec::SmallVec;
use urchin_cuda_like::{Dispatch, Handle, WordFill};
use urchin_hal::image::{CopyEnd, ImageCopy};
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::transfer::RectCopy;

use crate::sys::images::CU_MEMORYTYPE_ARRAY;
use crate::sys::*;

/// One side of a copy: its memory type, its address as host memory, and as device memory.
fn side(Location { address, kind }: Location) -> (u32, usize, usize) {
    match kind {
        // Copy nodes may refuse managed memory under the unified type.
        MemoryKind::Device | MemoryKind::Shared => (CU_MEMORYTYPE_DEVICE, 0, address),
        MemoryKind::Peer => (CU_MEMORYTYPE_UNIFIED, 0, address),
        MemoryKind::Host | MemoryKind::Pageable => (CU_MEMORYTYPE_HOST, address, 0),
    }
}

/// Builds a 2D or 3D copy struct from the fields given and the fields that both structs have.
macro_rules! copy_fields {
    ($name:ident, $copy:expr $(, $field:ident: $value:expr)*) => {{
        let (src, dst) = (side($copy.src.start), side($copy.dst.start));
        $name {
            srcMemoryType: src.0,
            srcHost: src.1,
            srcDevice: src.2,
            srcPitch: $copy.src.pitch,
            dstMemoryType: dst.0,
            dstHost: dst.1,
            dstDevice: dst.2,
            dstPitch: $copy.dst.pitch,
            WidthInBytes: $copy.width,
            Height: $copy.height,
            $($field: $value,)*
            ..Default::default()
        }
    }};
}

pub fn copy_2d(copy: &RectCopy) -> CUDA_MEMCPY2D {
    copy_fields!(CUDA_MEMCPY2D, copy)
}

pub fn copy_node(copy: &RectCopy) -> CUDA_MEMCPY3D {
    copy_fields!(CUDA_MEMCPY3D, copy, srcHeight: copy.height, dstHeight: copy.height, Depth: 1)
}

/// A copy node of one row. It has no pitch, so the row may be longer than the driver's largest
/// pitch.
pub fn linear_copy_node(dst: Location, src: Location, size: usize) -> CUDA_MEMCPY3D {
    let (dst, src) = (Rows { start: dst, pitch: 0 }, Rows { start: src, pitch: 0 });
    copy_node(&RectCopy { dst, src, width: size, height: 1 })
}

pub fn image_copy(copy: &ImageCopy) -> CUDA_MEMCPY3D {
    let [width, height, depth] = copy.extent;
    let mut fields = CUDA_MEMCPY3D {
        WidthInBytes: width * copy.pixel_size,
        Height: height,
        Depth: depth,
        ..Default::default()
    };
    macro_rules! describe {
        ($end:expr, $kind:ident $x:ident $y:ident $z:ident $array:ident,
         $host:ident $device:ident $pitch:ident $rows:ident) => {
            match $end {
                CopyEnd::Image { handle, origin: [x, y, z], .. } => {
                    (fields.$kind, fields.$array) = (CU_MEMORYTYPE_ARRAY, handle);
                    (fields.$x, fields.$y, fields.$z) = (x * copy.pixel_size, y, z);
                }
                CopyEnd::Memory(pixels) => {
                    (fields.$kind, fields.$host, fields.$device) = side(pixels.start);
                    fields.$pitch = pixels.row_pitch;
                    fields.$rows = pixels.slice_pitch / pixels.row_pitch;
                }
            }
        };
    }
    describe!(copy.src, srcMemoryType srcXInBytes srcY srcZ srcArray, srcHost srcDevice srcPitch srcHeight);
    describe!(copy.dst, dstMemoryType dstXInBytes dstY dstZ dstArray, dstHost dstDevice dstPitch dstHeight);
    fields
}

pub fn fill_node(fill: WordFill) -> CUDA_MEMSET_NODE_PARAMS {
    let WordFill { address, value, element_size, count } = fill;
    CUDA_MEMSET_NODE_PARAMS {
        dst: address,
        pitch: 0,
        value,
        elementSize: element_size,
        width: count,
        height: 1,
    }
}

/// Builds a launch configuration or a kernel node from the fields given and the fields that both
/// have.
macro_rules! launch_fields {
    ($name:ident, $dispatch:expr, $($field:ident: $value:expr),*) => {
        $name {
            gridDimX: $dispatch.grid[0],
            gridDimY: $dispatch.grid[1],
            gridDimZ: $dispatch.grid[2],
            blockDimX: $dispatch.group[0],
            blockDimY: $dispatch.group[1],
            blockDimZ: $dispatch.group[2],
            sharedMemBytes: $dispatch.local_memory,
            $($field: $value),*
        }
    };
}

pub fn launch_node(dispatch: &Dispatch) -> CUDA_KERNEL_NODE_PARAMS {
    launch_fields!(
        CUDA_KERNEL_NODE_PARAMS,
        dispatch,
        func: dispatch.function,
        kernelParams: dispatch.parameters,
        extra: null_mut(),
        kern: 0,
        ctx: 0
    )
}

pub fn launch_config(
    dispatch: &Dispatch,
    attributes: &[CUlaunchAttribute],
    stream: Handle,
) -> CUlaunchConfig {
    let count = attributes.len() as u32;
    launch_fields!(CUlaunchConfig, dispatch, hStream: stream, attrs: attributes.as_ptr(), numAttrs: count)
}

/// The attributes that a cooperative or cluster launch needs. A plain launch has none.
pub fn launch_attributes(dispatch: &Dispatch) -> SmallVec<[CUlaunchAttribute; 2]> {
    let cooperative = dispatch.cooperative.then_some((CU_LAUNCH_ATTRIBUTE_COOPERATIVE, [1, 0, 0]));
    let cluster = dispatch.cluster.map(|size| (CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, size));
    let attribute = |(id, numbers): (i32, [u32; 3])| {
        let mut value = AttributeValue([0; _]);
        value.0[..3].copy_from_slice(&numbers);
        CUlaunchAttribute { id, value }
    };
    cooperative.into_iter().chain(cluster).map(attribute).collect()
}
