//! A group size for a launch that names none.

use super::device::LaunchLimits;

/// Enough to fill a compute unit with a few groups, and few enough to spread a small launch.
pub(super) const TARGET: usize = 256;

/// Divides `global`, with whole warps along x where it can, so that accesses coalesce.
pub(super) fn choose(global: [usize; 3], max_size: usize, limits: &LaunchLimits) -> [usize; 3] {
    let least = least_for_grid(global, max_size, limits);
    let group = grow(least, global, TARGET.min(max_size), limits);
    if group.iter().product::<usize>() >= limits.warp_size || group == global {
        return group;
    }
    // An awkward range may still have a large divisor.
    grow(least, global, max_size, limits)
}

/// The smallest group with which the grid is not too large, if there is one.
fn least_for_grid(global: [usize; 3], max_size: usize, limits: &LaunchLimits) -> [usize; 3] {
    let mut group = [1; 3];
    for axis in (0..3).filter(|&axis| global[axis] > limits.max_grid[axis]) {
        let least = global[axis].div_ceil(limits.max_grid[axis].max(1));
        let most = limits.max_group[axis].min(max_size / group.iter().product::<usize>());
        group[axis] = (least..=most).find(|&size| global[axis].is_multiple_of(size)).unwrap_or(1);
    }
    group
}

fn grow(
    mut group: [usize; 3],
    global: [usize; 3],
    size: usize,
    limits: &LaunchLimits,
) -> [usize; 3] {
    for axis in (0..3).filter(|&axis| global[axis] > 1) {
        let others = group[(axis + 1) % 3] * group[(axis + 2) % 3];
        let most = (size / others).min(limits.max_group[axis]).min(global[axis]);
        let divides = |size: &usize| global[axis].is_multiple_of(*size);
        let mut warps = (1..=most / limits.warp_size).rev().map(|count| count * limits.warp_size);
        let best = warps.find(divides).or_else(|| (1..=most).rev().find(divides));
        group[axis] = group[axis].max(best.unwrap_or(1));
    }
    group
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const LIMITS: LaunchLimits = LaunchLimits {
        compute_units: 132,
        warp_size: 32,
        max_group: [1024, 1024, 64],
        max_grid: [i32::MAX as usize, 65535, 65535],
        local_memory: 0,
        cooperative: false,
        clusters: false,
    };

    #[test]
    fn usual_and_awkward_ranges_get_good_groups() {
        for (global, expected) in [
            ([1 << 20, 1, 1], [256, 1, 1]),
            ([480, 1, 1], [160, 1, 1]),
            ([1000, 1, 1], [250, 1, 1]),
            ([7, 1, 1], [7, 1, 1]),
            ([509 * 509, 1, 1], [509, 1, 1]),
            ([16, 1024, 1], [16, 16, 1]),
            ([1, 1, 4096], [1, 1, 64]),
            ([256, 1 << 18, 1], [32, 8, 1]),
        ] {
            assert_eq!(choose(global, 1024, &LIMITS), expected, "{global:?}");
        }
    }

    #[test]
    fn every_choice_divides_the_range_and_fits_the_kernel() {
        let sizes = [1, 2, 3, 31, 96, 257, 1000, 65537, 1 << 20];
        for (x, y, z) in sizes.iter().flat_map(|&x| sizes.map(|y| (x, y, x % 97 + y % 5))) {
            for max_size in [1, 48, 1024] {
                let group = choose([x, y, z], max_size, &LIMITS);
                assert!(group.iter().product::<usize>() <= max_size);
                assert!(group.iter().zip([x, y, z]).all(|(size, global)| global % size == 0));
                assert!(group.iter().zip(LIMITS.max_group).all(|(&size, max)| size <= max));
            }
        }
    }
}
