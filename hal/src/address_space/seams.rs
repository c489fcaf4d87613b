//! Cutting a driver's fill or copy at the seams between mappings.

use super::AddressSpace;
use crate::Result;
use crate::memory::{Location, Rows};
use crate::step::Step;
use crate::transfer::RectCopy;

impl AddressSpace {
    /// Passes `issue` steps that the driver takes and that together do what this one does.
    #[inline]
    pub fn in_pieces(
        &self,
        step: Step<'_>,
        mut issue: impl FnMut(Step<'_>) -> Result<()>,
    ) -> Result<()> {
        if self.limits.commands_cross_mappings || self.records.read().is_empty() {
            return issue(step);
        }
        let room = |at: Location| {
            let end = self.records.read().end_of_mapping(at.address);
            end.map_or(usize::MAX, |end| end - at.address)
        };
        cut_at_seams(step, &room, &mut issue)
    }
}

/// `room` gives the bytes from a location to the next seam.
pub fn cut_at_seams(
    step: Step<'_>,
    room: &dyn Fn(Location) -> usize,
    issue: &mut dyn FnMut(Step<'_>) -> Result<()>,
) -> Result<()> {
    let mut done = 0;
    match step {
        // A seam is aligned to any pattern that a driver takes.
        Step::NativeFill { dst, size, pattern } => {
            while done < size {
                let dst = dst.offset(done);
                let size = room(dst).min(size - done);
                issue(Step::NativeFill { dst, size, pattern })?;
                done += size;
            }
        }
        Step::NativeCopy { dst, src, size } => {
            while done < size {
                let (dst, src) = (dst.offset(done), src.offset(done));
                let size = room(dst).min(room(src)).min(size - done);
                issue(Step::NativeCopy { dst, src, size })?;
                done += size;
            }
        }
        Step::NativeCopy2D(RectCopy { dst, src, width, height }) => {
            let whole_rows = |side: Rows| {
                room(side.start).checked_sub(width).map_or(0, |spare| spare / side.pitch + 1)
            };
            while done < height {
                let (dst, src) = (dst.at(done, 0), src.at(done, 0));
                let rows = whole_rows(dst).min(whole_rows(src)).min(height - done);
                let row = Step::NativeCopy { dst: dst.start, src: src.start, size: width };
                match rows {
                    0 => cut_at_seams(row, room, issue),
                    _ => issue(Step::NativeCopy2D(RectCopy { dst, src, width, height: rows })),
                }?;
                done += rows.max(1);
            }
        }
        Step::FillKernel(_) | Step::CopyKernel(_) => issue(step)?,
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::MemoryKind;

    /// Each piece's target, source, width and height, with a seam every 100 bytes below 1000.
    fn pieces(step: Step<'_>) -> Vec<[usize; 4]> {
        let room =
            |at: Location| if at.address < 1000 { 100 - at.address % 100 } else { usize::MAX };
        let mut all = Vec::new();
        let mut note = |piece: Step<'_>| {
            all.push(match piece {
                Step::NativeFill { dst, size, .. } => [dst.address, 0, size, 1],
                Step::NativeCopy { dst, src, size } => [dst.address, src.address, size, 1],
                Step::NativeCopy2D(it) => {
                    [it.dst.start.address, it.src.start.address, it.width, it.height]
                }
                other => panic!("{other:?}"),
            });
            Ok(())
        };
        cut_at_seams(step, &room, &mut note).unwrap();
        all
    }

    fn at(address: usize) -> Location {
        Location { address, kind: MemoryKind::Device }
    }

    #[test]
    fn a_linear_command_is_cut_at_the_seams_of_both_sides() {
        let fill = Step::NativeFill { dst: at(90), size: 120, pattern: &[1] };
        assert_eq!(pieces(fill), [[90, 0, 10, 1], [100, 0, 100, 1], [200, 0, 10, 1]]);
        let copy = Step::NativeCopy { dst: at(90), src: at(570), size: 50 };
        assert_eq!(pieces(copy), [[90, 570, 10, 1], [100, 580, 20, 1], [120, 600, 20, 1]]);
    }

    #[test]
    fn only_a_row_that_lies_across_a_seam_goes_by_itself() {
        let (dst, src) = (Rows { start: at(5), pitch: 30 }, Rows { start: at(2000), pitch: 10 });
        assert_eq!(
            pieces(Step::NativeCopy2D(RectCopy { dst, src, width: 10, height: 9 })),
            [
                [5, 2000, 10, 3],
                [95, 2030, 5, 1],
                [100, 2035, 5, 1],
                [125, 2040, 10, 3],
                [215, 2070, 10, 2]
            ]
        );
    }
}
