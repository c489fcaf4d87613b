//! Limits like those of the real drivers.

use urchin_hal::limits::{Copy2DLimits, FillLimits, Limits, Processor};
use urchin_hal::memory::MemoryKinds;

const INT_MAX: usize = i32::MAX as usize;

const COPY_2D: Copy2DLimits = Copy2DLimits {
    max_pitch: INT_MAX,
    max_width: INT_MAX,
    max_height: INT_MAX,
    max_span: usize::MAX,
    fast_pitch_multiple: 1,
    splits_slow_rows: false,
    reach: MemoryKinds::ALL,
};

pub const CUDA: Limits = Limits {
    processor: Processor::Gpu,
    fill: Some(FillLimits { max_pattern: 4, max_size: usize::MAX, reach: MemoryKinds::USM }),
    max_copy_size: usize::MAX,
    copy_2d: Some(COPY_2D),
    kernel_reach: MemoryKinds::USM,
    host_copies_block: true,
    kernels_write_pageable: false,
    shared_is_host_side: false,
    prefetch_blocks: false,
    has_host_memory: true,
    has_quick_uploads: true,
};

pub const HIP: Limits = Limits {
    copy_2d: Some(Copy2DLimits { fast_pitch_multiple: 4, splits_slow_rows: true, ..COPY_2D }),
    shared_is_host_side: true,
    prefetch_blocks: true,
    has_quick_uploads: false,
    ..CUDA
};

pub const HIP_WITHOUT_KERNELS: Limits = Limits { kernel_reach: MemoryKinds::NONE, ..HIP };

pub const LEVEL_ZERO_COPY_ENGINE: Limits = Limits {
    fill: Some(FillLimits { max_pattern: 1, max_size: INT_MAX, reach: MemoryKinds::USM }),
    max_copy_size: INT_MAX,
    copy_2d: Some(Copy2DLimits { max_span: u32::MAX as usize, ..COPY_2D }),
    kernel_reach: MemoryKinds::NONE,
    has_quick_uploads: false,
    ..CUDA
};

pub const OPENCL_CPU: Limits = Limits {
    processor: Processor::Cpu,
    fill: Some(FillLimits { max_pattern: 128, max_size: usize::MAX, reach: MemoryKinds::USM }),
    copy_2d: None,
    host_copies_block: false,
    has_quick_uploads: false,
    ..CUDA
};

pub const OPENCL_GPU_WITHOUT_HOST_USM: Limits =
    Limits { processor: Processor::Gpu, has_host_memory: false, ..OPENCL_CPU };

pub const ALL: [Limits; 6] = [
    CUDA,
    HIP,
    HIP_WITHOUT_KERNELS,
    LEVEL_ZERO_COPY_ENGINE,
    OPENCL_CPU,
    OPENCL_GPU_WITHOUT_HOST_USM,
];
