//! The groups and the grid of a translated kernel, which is free of two of the driver's rules:
//! groups need not divide the range, and the grid need not have the range's shape.

use crate::device::LaunchLimits;
use crate::group_size::{self, TARGET};

/// So few groups all start at once, and are not worth compiling a kernel's padded variant for.
const FEW_GROUPS: usize = 4096;

/// The group for a kernel that allows padding. It divides the range unless that is much slower.
pub fn best_group(global: [usize; 3], max_size: usize, limits: &LaunchLimits) -> [usize; 3] {
    let items = |size: [usize; 3]| size.into_iter().fold(1, usize::saturating_mul);
    let dividing = group_size::choose(global, max_size, limits);
    let has_whole_rows = dividing[0].is_multiple_of(limits.warp_size) || dividing[0] == global[0];
    let is_full = has_whole_rows && 4 * items(dividing) >= 3 * TARGET.min(max_size);
    if is_full || items(global) / items(dividing) <= FEW_GROUPS {
        return dividing;
    }
    padded_group(global, max_size, limits)
}

fn padded_group(global: [usize; 3], max_size: usize, limits: &LaunchLimits) -> [usize; 3] {
    let mut room = TARGET.min(max_size);
    let warp = limits.warp_size.min(room);
    // The widest run of warps along x that leaves at most a sixteenth of the lanes idle.
    let fits = |width: &usize| global[0] / width >= 16 || global[0].is_multiple_of(*width);
    let mut widths = (0..).map(|halvings| room >> halvings).take_while(|&width| width >= warp);
    let width = if global[0] <= room { global[0] } else { widths.find(fits).unwrap_or(warp) };
    let mut group = [width, 1, 1];
    for axis in 1..3 {
        room /= group[axis - 1];
        group[axis] = room.min(global[axis]).min(limits.max_group[axis]);
    }
    group
}

/// How a grid differs from its range. Each way needs a kernel that was compiled for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The kernel has to work out its group's place from a block's number.
    pub is_folded: bool,
    /// The last groups have work-items outside the range.
    pub is_padded: bool,
}

impl Layout {
    pub const COUNT: usize = 4;

    pub fn index(self) -> usize {
        2 * usize::from(self.is_folded) + usize::from(self.is_padded)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub layout: Layout,
}

/// `None` if the device cannot run that many groups in any shape.
#[inline]
pub fn grid(global: [usize; 3], group: [usize; 3], most: [usize; 3]) -> Option<Grid> {
    let groups = [0, 1, 2].map(|axis| global[axis].div_ceil(group[axis]));
    let layout = Layout {
        is_folded: (0..3).any(|axis| groups[axis] > most[axis]),
        is_padded: (0..3).any(|axis| !global[axis].is_multiple_of(group[axis])),
    };
    if !layout.is_folded {
        return Some(Grid { blocks: groups.map(|count| count as u32), layout });
    }
    let total = groups[0].checked_mul(groups[1])?.checked_mul(groups[2])?;
    let z = total.div_ceil(most[0].saturating_mul(most[1]));
    let y = total.div_ceil(z).div_ceil(most[0]);
    let blocks = [total.div_ceil(y * z), y, z].map(|count| count as u32);
    (z <= most[2]).then_some(Grid { blocks, layout })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::group_size::tests::LIMITS;

    #[test]
    fn large_awkward_ranges_get_full_groups() {
        for (global, expected) in [
            ([8191, 8191, 1], [256, 1, 1]),
            ([1_000_003, 1, 1], [256, 1, 1]),
            ([1031, 8191, 1], [64, 4, 1]),
            ([3, 8191, 5], [3, 85, 1]),
            ([1, 1, 4099], [1, 1, 64]),
            ([32 * 100_003, 1, 1], [256, 1, 1]),
        ] {
            let group = best_group(global, 1024, &LIMITS);
            assert_eq!(group, expected, "{global:?}");
            assert!(grid(global, group, LIMITS.max_grid).unwrap().layout.is_padded, "{global:?}");
        }
        assert_eq!(best_group([8191, 8191, 1], 7, &LIMITS), [7, 1, 1]);
    }

    #[test]
    fn round_and_small_ranges_need_no_variant() {
        for global in [[1 << 26, 1, 1], [4096, 4096, 1], [224 * 100_003, 1, 1], [1031, 1, 1]] {
            let group = best_group(global, 1024, &LIMITS);
            let layout = grid(global, group, LIMITS.max_grid).unwrap().layout;
            assert_eq!(layout, Layout::default(), "{global:?}");
        }
    }

    #[test]
    fn a_folded_grid_has_a_block_for_each_group_and_few_more() {
        let most = LIMITS.max_grid;
        let grid = |groups| grid(groups, [1; 3], most);
        assert_eq!(
            grid([5, 65535, 7]),
            Some(Grid { blocks: [5, 65535, 7], layout: Layout::default() })
        );
        for groups in [[1, 65536, 1], [3, 1, 1 << 31], [1 << 32, 1, 1], [1 << 20, 1 << 20, 1 << 10]]
        {
            let Grid { blocks, layout } = grid(groups).unwrap();
            let wanted: usize = groups.iter().product();
            let given: usize = blocks.iter().map(|&count| count as usize).product();
            assert!(
                layout.is_folded && (wanted..=wanted + wanted / 1000).contains(&given),
                "{groups:?}"
            );
            assert!((0..3).all(|axis| blocks[axis] as usize <= most[axis]));
        }
        assert_eq!(grid([usize::MAX, 1, 1]), None);
        assert_eq!(grid([usize::MAX, 2, 1]), None);
    }
}
