//! The shape of a fill's launch on a GPU. `kernels/fill.h` explains bands.

use super::params::{period, resident_address};
use super::{Entry, GROUP_SIZE, KernelCall, LINE, SLOT, Target, common_alignment};
use urchin_hal::memory::MemoryKind;
use urchin_hal::step::KernelFill;

/// The least bytes in a band.
const BAND_BYTES: usize = 64 << 10;
/// The most bands to a thread. More spread the writes in flight. With fewer, the lookups of a long
/// inline pattern cost an H200 up to 16%.
const MAX_STEPS: usize = 5;
/// The threads that keep a compute unit busy. Threads take several steps only beyond that.
const UNIT_THREADS: usize = 2048;
/// From this width on, a row's slots are counted from a whole line.
const WIDE_ROW: usize = 2048;
/// `SECTOR` in the kernels' source.
const SECTOR: usize = 32;
/// From this width on, the sectors that rows fill only in part are written before all others.
const EDGES_FIRST_MIN: usize = 128;

/// Rows of which the last may be short, so that they end `span` bytes from their start.
struct Layout {
    pitch: usize,
    width: usize,
    span: usize,
}

impl Layout {
    fn of(fill: &KernelFill<'_>) -> Self {
        let span = (fill.height - 1) * fill.dst.pitch + fill.width;
        if span > fill.width * fill.height {
            return Self { pitch: fill.dst.pitch, width: fill.width, span };
        }
        // With no gaps, the rows can be chosen so that each is a band.
        let width = BAND_BYTES.next_multiple_of(lcm(period(fill.pattern), LINE)).min(span);
        Self { pitch: width, width, span }
    }

    /// The rows after which both the pattern and the alignment to `line` repeat.
    fn band_rows(&self, period: usize, line: usize) -> usize {
        let pattern_rows = period / gcd(self.width, period);
        let alignment_rows = line / common_alignment(&[self.pitch], line);
        let least = BAND_BYTES.div_ceil(self.width.max(SLOT));
        least.next_multiple_of(lcm(pattern_rows, alignment_rows))
    }
}

pub fn lower(fill: &KernelFill<'_>, target: &Target) -> KernelCall {
    let dst = fill.dst.start.address;
    let layout = Layout::of(fill);
    let edges_first = layout.span > fill.width * fill.height
        && layout.width >= EDGES_FIRST_MIN
        && fill.dst.start.kind == MemoryKind::Device
        && common_alignment(&[dst, layout.pitch, layout.width], SECTOR) < SECTOR;
    let edge_threads = if edges_first { 2 * SECTOR / SLOT * fill.height } else { 0 };
    let line = match layout.width {
        WIDE_ROW.. => LINE,
        _ if edges_first => SECTOR,
        _ => SLOT,
    };
    let (row_slots, height, [left, right]) =
        if layout.span > layout.pitch && layout.pitch == layout.width {
            // Rows with no gaps share their lines, so that only the fill's ends have partial slots.
            let height = (dst % line + layout.span).div_ceil(layout.pitch);
            (layout.pitch / SLOT, height, [LINE.wrapping_neg(), layout.width + SLOT])
        } else {
            // Rows start at multiples of this from the first, which bounds how far into a line they do.
            let grain = if layout.span == layout.width {
                line
            } else {
                common_alignment(&[layout.pitch], line)
            };
            let lead = line - grain + dst % grain;
            let row_slots = (lead + layout.width).next_multiple_of(line) / SLOT;
            (row_slots, layout.span.div_ceil(layout.pitch), [0, layout.width])
        };

    let busy_threads = target.compute_units.max(1) as usize * UNIT_THREADS;
    let most_steps = (height * row_slots / busy_threads).clamp(1, MAX_STEPS);
    let band_rows = match most_steps {
        1 => height,
        _ => layout.band_rows(period(fill.pattern), line).min(height),
    };
    let bands = height.div_ceil(band_rows);
    let sweeps = bands.div_ceil(most_steps);
    let band_slots = band_rows * row_slots;

    let resident = resident_address(fill.pattern);
    let threads = edge_threads + sweeps * band_slots;
    let mut call = KernelCall::new(Entry::Fill, threads, GROUP_SIZE, dst, resident);
    call.params.push(&[edge_threads]);
    call.params.push(&[layout.pitch, layout.width, layout.span, left, right, line - 1]);
    call.params.push_divisor(row_slots);
    call.params.push_divisor(band_slots);
    call.params.push(&[band_rows, bands.div_ceil(sweeps)]);
    call.params.push_pattern(fill.pattern);
    call
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn lcm(a: usize, b: usize) -> usize {
    a / gcd(a, b) * b
}
