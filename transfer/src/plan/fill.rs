//! Choosing the route of a fill.

use super::{
    Action, Route, cpu_may_touch, cpu_reaches, crossover, is_host_side, is_host_to_driver,
    shortest_period,
};
use urchin_hal::limits::{FillLimits, Limits, Processor};
use urchin_hal::memory::{MemoryKind, Rows};
use urchin_hal::step::{KernelFill, KernelPattern, Step};
use urchin_hal::transfer::Fill;

/// The target of a fill. Dense rows have been joined into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub dst: Rows,
    pub width: usize,
    pub height: usize,
    /// The length of the pattern's prefix that repeats.
    pub period: usize,
}

impl Area {
    #[inline]
    pub(super) fn of(fill: &Fill<'_>, period: usize) -> Self {
        let Fill { dst, width, height, .. } = *fill;
        if height > 1 && dst.pitch != width {
            return Self { dst, width, height, period };
        }
        let width = width * height;
        Self { dst: Rows { pitch: width, ..dst }, width, height: 1, period }
    }

    pub(super) fn launch<'a>(&self, pattern: KernelPattern<'a>) -> Action<'a> {
        let Self { dst, width, height, .. } = *self;
        Action::Submit(Step::FillKernel(KernelFill { dst, width, height, pattern }))
    }
}

#[inline]
pub(super) fn route(fill: &Fill<'_>, limits: &Limits) -> Route {
    let area = Area::of(fill, shortest_period(fill.pattern));
    let kind = area.dst.start.kind;
    if limits.processor == Processor::Host || kind == MemoryKind::Pageable {
        return Route::CpuFill(area);
    }
    let native = limits.fill.filter(|native| driver_takes(&area, native));
    if native.is_some_and(|native| driver_is_fastest(&area, &native, limits.processor)) {
        return Route::NativeFill(area);
    }
    if limits.kernel_reach.contains(kind) {
        if area.period <= KernelPattern::MAX_INLINE {
            return Route::InlineFill(area);
        }
        if limits.kernel_reach.contains(MemoryKind::Device) && !is_one_upload(&area) {
            return Route::ResidentFill(area);
        }
    }
    let row_by_row = area.height > 1 && limits.copy_2d.is_none();
    let is_host = cpu_reaches(kind, limits) || is_host_to_driver(kind, limits);
    if is_host || (row_by_row && cpu_may_touch(kind, limits)) {
        Route::CpuFill(area)
    } else if native.is_some() {
        Route::NativeFill(area)
    } else {
        Route::DoublingFill(area)
    }
}

fn driver_takes(area: &Area, native: &FillLimits) -> bool {
    area.height == 1
        && area.period.is_power_of_two()
        && area.period <= native.max_pattern.min(native.max_size)
        && (area.dst.start.address | area.width) & (area.period - 1) == 0
        && native.reach.contains(area.dst.start.kind)
}

fn driver_is_fastest(area: &Area, native: &FillLimits, processor: Processor) -> bool {
    area.width <= native.max_size
        && (area.period <= crossover::fast_native_pattern(processor)
            || area.width <= crossover::slow_native_fill_max(processor))
}

/// Whether the seed would already be the whole fill.
pub(super) fn is_one_upload(area: &Area) -> bool {
    area.height == 1
        && area.width <= area.period.max(crossover::SEED)
        && !is_host_side(area.dst.start.kind)
}
