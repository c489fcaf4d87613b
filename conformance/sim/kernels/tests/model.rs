//! The kernels against a model. Addresses are made up, so rows can lie any distance apart.

use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::step::{KernelFill, KernelPattern, Step};
use urchin_hal::transfer::RectCopy;
use urchin_sim_kernels::{Access, Launch};
use urchin_transfer::kernels::{self, KernelCall, Target};

const DST: usize = 1 << 44;
const SRC: usize = 1 << 45;
/// With one compute unit, even small fills take several steps.
const TARGETS: [Target; 2] = [Target { compute_units: 1 }, Target { compute_units: 2 }];

fn rows(address: usize, pitch: usize) -> Rows {
    Rows { start: Location { address, kind: MemoryKind::Device }, pitch }
}

fn noise(len: usize) -> Vec<u8> {
    (1..=len as u64)
        .map(|i| (i.wrapping_mul(i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
        .collect()
}

/// The bytes of a rectangle, without those between its rows.
struct Rectangle {
    rows: Rows,
    width: usize,
    bytes: Vec<u8>,
}

impl Rectangle {
    fn locate(&mut self, access: Access) -> Option<*mut u8> {
        let offset = access.address.checked_sub(self.rows.start.address)?;
        let (y, x) = (offset / self.rows.pitch, offset % self.rows.pitch);
        let in_row = x + access.size <= self.width || self.width == self.rows.pitch;
        let bytes = self.bytes.get_mut(y * self.width + x..)?.get_mut(..access.size)?;
        (in_row && access.address.is_multiple_of(access.size)).then_some(bytes.as_mut_ptr())
    }
}

/// Runs some of a launch's groups, and fails if `memory` refuses an access.
fn run(
    call: &KernelCall,
    groups: impl Iterator<Item = u32>,
    mut memory: impl FnMut(Access) -> Option<*mut u8>,
) -> Result<(), Access> {
    let KernelCall { group_size, dst, src, .. } = *call;
    let launch = Launch { groups: call.groups, group_size, dst, src, params: call.params() };
    let mut outcome = Ok(());
    for group in groups {
        let mut checked = |access| {
            memory(access).or_else(|| {
                outcome = Err(access);
                None
            })
        };
        // SAFETY: every `memory` of this file gives places inside live buffers.
        unsafe { urchin_sim_kernels::all()[call.kernel].run_group(&launch, group, &mut checked) };
    }
    outcome
}

/// Checks that the step makes the rows `expected`, storing each byte once and nothing else.
fn check(step: &Step<'_>, rows: Rows, width: usize, src: &mut Rectangle, expected: &[u8]) {
    for target in &TARGETS {
        let call = kernels::lower(step, target).unwrap();
        let mut dst = Rectangle { rows, width, bytes: expected.iter().map(|byte| !byte).collect() };
        let mut stored = 0;
        let outcome = run(&call, (0..call.groups).rev(), |access| {
            stored += if access.is_store { access.size } else { 0 };
            if access.is_store { dst.locate(access) } else { src.locate(access) }
        });
        assert_eq!(outcome, Ok(()), "{step:?} on {target:?}");
        assert!(dst.bytes == expected, "wrong bytes from {step:?} on {target:?}");
        assert_eq!(stored, expected.len(), "{step:?} on {target:?}");
    }
}

fn check_fill(offset: usize, pitch: usize, width: usize, height: usize, len: usize) {
    let bytes = noise(len);
    let repeated = |size| bytes.iter().copied().cycle().take(size).collect::<Vec<_>>();
    let pattern = match len {
        ..=KernelPattern::MAX_INLINE => KernelPattern::Inline(&bytes),
        _ => KernelPattern::Resident { start: rows(SRC, len).start, len },
    };
    let padded = len + KernelPattern::PADDING;
    let mut resident =
        Rectangle { rows: rows(SRC, padded), width: padded, bytes: repeated(padded) };
    let dst = rows(DST + offset, pitch);
    let step = Step::FillKernel(KernelFill { dst, width, height, pattern });
    check(&step, dst, width, &mut resident, &repeated(width * height));
}

fn check_copy(dst: (usize, usize), src: (usize, usize), width: usize, height: usize) {
    let (dst, src) = (rows(DST + dst.0, dst.1), rows(SRC + src.0, src.1));
    let expected = noise(width * height);
    let mut source = Rectangle { rows: src, width, bytes: expected.clone() };
    let step = Step::CopyKernel(RectCopy { dst, src, width, height });
    check(&step, dst, width, &mut source, &expected);
}

#[test]
fn the_names_are_those_of_the_source() {
    let names = urchin_sim_kernels::all().iter().map(|kernel| kernel.name().to_str().unwrap());
    assert_eq!(names.collect::<Vec<_>>(), kernels::NAMES);
}

#[test]
fn linear_fills_of_every_period_and_alignment() {
    for len in (1..=130).chain([255, 1000, 4096]) {
        for offset in 0..16 {
            for size in [len, 3 * len + 5, 2500] {
                check_fill(offset * 17, size, size, 1, len);
            }
        }
    }
}

#[test]
fn long_linear_fills_end_at_their_last_byte() {
    for (offset, len) in [(0, 3), (1, 16), (15, 127), (120, 1000), (7, 4095), (3, 70_001)] {
        for size in [65_536, 1_310_720 - offset, 1_500_001] {
            check_fill(offset, size, size, 1, len);
        }
    }
}

#[test]
fn patterns_run_on_from_row_to_row() {
    for width in (1..=35).chain([127, 1000, 2048, 4099]) {
        for gap in [0, 1, 8, 16, 61] {
            for (offset, len) in [(0, 1), (1, 3), (8, 8), (13, 127), (112, 129)] {
                check_fill(offset, width + gap, width, 19, len);
            }
        }
    }
}

#[test]
fn the_edges_of_rows_are_stored_once_at_every_place_in_a_sector() {
    for width in (127..=161).chain([2047, 2048]) {
        for (offset, gap) in [(0, 1), (16, 16), (31, 3), (5, 64)] {
            check_fill(offset, width + gap, width, 33, 3);
        }
    }
}

#[test]
fn tall_fills_repeat_their_bands() {
    for (width, pitch, height) in [(3, 7, 50_000), (64, 1024, 9000), (4096, 4099, 700)] {
        for (offset, len) in [(0, 4), (5, 3), (9, 127), (2, 1000)] {
            check_fill(offset, pitch, width, height, len);
        }
    }
}

#[test]
fn copies_between_all_alignments() {
    for width in [1, 2, 4, 8, 16, 24, 63, 129, 144, 257, 1000, 2049, 4112] {
        for (dst, src) in (0..16).flat_map(|dst| (0..16).map(move |src| (dst * 17, src))) {
            check_copy((dst, width), (src, width), width, 1);
            check_copy((dst, width + 16), (src, width + 32), width, 2);
        }
    }
}

#[test]
fn copies_of_every_width_with_odd_pitches() {
    for width in (1..=300).chain(2030..=2070).chain([70_001]) {
        check_copy((0, width + 1), (1, width + 4), width, 17);
    }
    for width in [1, 8, 64, 1000] {
        check_copy((0, 4096), (0, width), width, 2500);
    }
}

#[test]
fn rows_may_lie_more_than_four_gibibytes_apart() {
    for pitch in [5 << 30, (5 << 30) + 1] {
        for width in [8, 48, 5000] {
            check_fill(0, pitch, width, 40, 7);
            check_copy((0, pitch), (0, pitch + 64), width, 40);
        }
    }
}

/// Such launches are too long to run whole, and have more threads than a grid may.
#[test]
fn the_first_and_last_groups_of_terabyte_fills_store_the_right_bytes() {
    let (size, pattern) = ((1 << 40) + 3, noise(127));
    let dst = rows(DST + 1, size);
    let fill = KernelFill { dst, width: size, height: 1, pattern: KernelPattern::Inline(&pattern) };
    let call = kernels::lower(&Step::FillKernel(fill), &TARGETS[0]).unwrap();
    assert!(u64::from(call.groups) * u64::from(call.group_size) < 1 << 32);
    let mut stores = Vec::new();
    let outcome = run(&call, [0, call.groups - 1].into_iter(), |access| {
        stores.push((access, [0; 16]));
        let inside = access.address > DST && access.address + access.size <= DST + 1 + size;
        stores.last_mut().filter(|_| inside).map(|(_, bytes)| bytes.as_mut_ptr())
    });
    assert_eq!(outcome, Ok(()));
    assert!(stores.iter().any(|(access, _)| access.address > DST + size / 2));
    for (access, bytes) in stores {
        let expected = pattern.iter().cycle().skip((access.address - DST - 1) % pattern.len());
        assert!(bytes.iter().zip(expected).take(access.size).all(|(a, b)| a == b), "{access:?}");
    }
}
