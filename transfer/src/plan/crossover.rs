//! Every size at which the planner changes its route, each with its reason.
//!
//! `urchin bench --sweep` shows whether they still hold. docs/maintainers/tuning.md has the figures.

use urchin_hal::limits::Processor;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// What a row costs the CPU at the least, however narrow it is.
pub const CACHE_LINE: usize = 64;

/// Up to here a transfer on an idle stream is done in the caller: the CPU writes this much in
/// about the time that it takes to wake a worker. The host backend has no device to work beside
/// the caller, and keeps what the two wake-ups around a worker would slow by a tenth or more.
pub const fn in_caller_max(processor: Processor) -> usize {
    match processor {
        Processor::Gpu | Processor::Cpu => 256 * KIB,
        Processor::Host => 4 * MIB,
    }
}

/// Fills of at most this many repeats also run on the calling thread, which reads the pattern in
/// place. Copying the pattern for a worker would add 4% or more.
pub const IN_CALLER_REPEATS: usize = 64;

/// The longest pattern for which the driver's fill runs at the speed of the memory. GPUs have
/// memset paths up to a 32-bit word. CPU runtimes call `memset` for one byte, and copy any other
/// pattern one repeat at a time.
pub const fn fast_native_pattern(processor: Processor) -> usize {
    match processor {
        Processor::Gpu => 4,
        Processor::Cpu | Processor::Host => 1,
    }
}

/// Up to here the driver's fill is used for every pattern that it takes: a command costs more
/// than its bytes, and no compiler is started for the kernels.
pub const fn slow_native_fill_max(processor: Processor) -> usize {
    match processor {
        Processor::Gpu => 16 * KIB,
        Processor::Cpu | Processor::Host => 256 * KIB,
    }
}

/// How much of a row is uploaded before doubling starts. Up to here one upload also beats an
/// upload and a launch.
pub const SEED: usize = 8 * KIB;

/// Transfers of up to this size pass through the stream's ring. That spares an upload a worker
/// and two waits, and holds its caller no longer than the driver's own call would. A download ends
/// sooner than through the driver's own staging.
pub const RING_MAX: usize = MIB;

/// Host work of up to this size takes a few microseconds, less than waking a worker for it.
pub const SHORT_MAX: usize = 64 * KIB;

/// While the kernels are being compiled, a transfer goes without them unless that takes more
/// commands than this. So many are estimated to take as long as the compiler.
pub const COMMANDS_WORTH_A_COMPILE: usize = 16 << 10;

/// Between pinned and device memory, rows this wide go to the copy engine, which has the better
/// peak rate but pays for each row. Narrower ones go to the kernel.
pub const DMA_MIN_WIDTH: usize = 128;

/// Rows with gaps at up to this pitch cross the bus a little sooner from the copy engine, unless
/// they are uploaded and so narrow that the kernel's reads merge.
pub const DMA_CLOSE_PITCH: usize = 128;

/// The copy engine is done with this many rows, however narrow, in the time of a launch.
pub const DMA_FEW_ROWS: usize = 1024;

/// Up to here the caller makes a pageable copy itself on an idle stream. The two wake-ups around a
/// worker would add a tenth or more.
pub const COPY_IN_CALLER_MAX: usize = 32 * MIB;

/// From here a pageable copy is staged by Urchin, whose packing then has threads. Below it the
/// driver's own staging has the lower latency.
pub const STAGED_MIN: usize = MIB;

/// A smaller one is staged too if it has more rows than the copy engine's few, or more than this
/// at a pitch that is no multiple of 16: the driver then takes half a microsecond for each.
pub const STAGED_ODD_ROWS: usize = 16;

/// Where the driver makes a transfer of each row, it is left this many. They are estimated to cost
/// what the way around does: a worker, or a stop in device memory.
pub const SPLIT_ROWS_MAX: usize = 16;

/// It is also left rows this wide, which are as long as the chunks of the way around.
pub const SPLIT_WIDTH_MIN: usize = 4 * MIB;

/// A staged copy is cut into this many chunks, so that packing and transfer overlap, unless they
/// would leave the range below.
pub const STAGED_CHUNKS: usize = 8;

/// A smaller chunk is packed in less time than its marker takes.
pub const STAGED_CHUNK_MIN: usize = 256 * KIB;

/// A larger chunk hides no more of the cost of waking threads, and falls out of the cache.
pub const STAGED_CHUNK_MAX: usize = 8 * MIB;
