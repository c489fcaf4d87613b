//! The groups and the grid of a translated kernel, which is free of two of the driver's rules:
//! groups need not divide the range, and the grid need not have the range's shape.

use crate::device::LaunchLimits;
use crate::group_size::TARGET;

/// A full group for a kernel that skips the work-items outside its range.
pub fn padded_group(global: [usize; 3], max_size: usize, limits: &LaunchLimits) -> [usize; 3] {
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

#[derive(Debug, PartialEq, Eq)]
pub struct Grid {
    pub blocks: [u32; 3],
    /// Whether the kernel has to work out its group's place from a block's number.
    pub is_folded: bool,
}

/// `None` if the device cannot run that many groups in any shape.
#[inline]
pub fn grid(groups: [usize; 3], most: [usize; 3]) -> Option<Grid> {
    if (0..3).all(|axis| groups[axis] <= most[axis]) {
        return Some(Grid { blocks: groups.map(|count| count as u32), is_folded: false });
    }
    let total = groups[0].checked_mul(groups[1])?.checked_mul(groups[2])?;
    let z = total.div_ceil(most[0].saturating_mul(most[1]));
    let y = total.div_ceil(z).div_ceil(most[0]);
    let blocks = [total.div_ceil(y * z), y, z].map(|count| count as u32);
    (z <= most[2]).then_some(Grid { blocks, is_folded: true })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::group_size::tests::LIMITS;

    #[test]
    fn awkward_ranges_get_full_groups() {
        for (global, expected) in [
            ([8191, 8191, 1], [256, 1, 1]),
            ([1_000_003, 1, 1], [256, 1, 1]),
            ([257, 8191, 1], [32, 8, 1]),
            ([3, 8191, 5], [3, 85, 1]),
            ([1, 1, 4099], [1, 1, 64]),
            ([7, 1, 1], [7, 1, 1]),
        ] {
            assert_eq!(padded_group(global, 1024, &LIMITS), expected, "{global:?}");
        }
        assert_eq!(padded_group([8191, 8191, 1], 7, &LIMITS), [7, 1, 1]);
    }

    #[test]
    fn a_folded_grid_has_a_block_for_each_group_and_few_more() {
        let most = LIMITS.max_grid;
        assert_eq!(
            grid([5, 65535, 7], most),
            Some(Grid { blocks: [5, 65535, 7], is_folded: false })
        );
        for groups in [[1, 65536, 1], [3, 1, 1 << 31], [1 << 32, 1, 1], [1 << 20, 1 << 20, 1 << 10]]
        {
            let Grid { blocks, is_folded } = grid(groups, most).unwrap();
            let wanted: usize = groups.iter().product();
            let given: usize = blocks.iter().map(|&count| count as usize).product();
            assert!(is_folded && (wanted..=wanted + wanted / 1000).contains(&given), "{groups:?}");
            assert!((0..3).all(|axis| blocks[axis] as usize <= most[axis]));
        }
        assert_eq!(grid([usize::MAX, 1, 1], most), None);
        assert_eq!(grid([usize::MAX, 2, 1], most), None);
    }
}
