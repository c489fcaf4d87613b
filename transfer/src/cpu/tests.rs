//! Every instruction set and kind of store that this CPU has, against a byte-by-byte model.

use proptest::prelude::*;

use super::*;

const GUARD: u8 = 0xFF;

fn ways() -> Vec<(Isa, Stores)> {
    let mut sets = vec![Isa::Baseline];
    #[cfg(target_arch = "x86_64")]
    sets.extend([Isa::Avx2, Isa::Avx512].into_iter().filter(|&isa| isa <= Isa::best()));
    sets.into_iter().flat_map(|isa| [(isa, Stores::Cached), (isa, Stores::Streaming)]).collect()
}

fn bytes(count: usize) -> Vec<u8> {
    (0..count).map(|index| (index % 251) as u8).collect()
}

fn rows(memory: &mut [u8], offset: usize, pitch: usize) -> Rows {
    let address = memory.as_mut_ptr().expose_provenance() + offset;
    Rows { start: Location { address, kind: MemoryKind::Pageable }, pitch }
}

/// Whether `write` leaves `expected(row, column)` in the rectangle, and the guard around it.
fn writes(
    [offset, width, gap, height]: [usize; 4],
    write: impl FnOnce(Rows),
    expected: impl Fn(usize, usize) -> u8,
) -> bool {
    let pitch = width + gap;
    let mut memory = vec![GUARD; offset + pitch * height + 128];
    let mut model = memory.clone();
    write(rows(&mut memory, offset, pitch));
    (0..height)
        .for_each(|y| (0..width).for_each(|x| model[offset + y * pitch + x] = expected(y, x)));
    memory == model
}

fn shapes() -> impl Strategy<Value = [usize; 4]> {
    (0..64usize, prop_oneof![1..20usize, Just(64), 1..700usize], 0..70usize, 1..4usize)
        .prop_map(Into::into)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_way_to_fill_gives_the_pattern(shape in shapes(), length in prop_oneof![1..5usize, 1..18usize, 1..300usize, 500..530usize], phase in 0..300usize) {
        let ([_, width, _, height], pattern, phase) = (shape, &bytes(length)[..], phase % length);
        for (isa, stores) in ways() {
            // SAFETY: `writes` gives rows of this shape.
            let write = |dst| unsafe { rows::fill(isa, stores, &Fill { dst, width, height, pattern }, phase) };
            prop_assert!(writes(shape, write, |y, x| pattern[(phase + y * width + x) % length]), "{isa:?} {stores:?}");
        }
    }

    #[test]
    fn every_way_to_copy_gives_the_source(shape in shapes(), offset in 0..64usize, gap in 0..9usize) {
        let [_, width, _, height] = shape;
        let mut source = bytes(offset + (width + gap) * height);
        let src = rows(&mut source, offset, width + gap);
        for (isa, stores) in ways() {
            // SAFETY: both sides have rows of this shape.
            let write = |dst| unsafe { rows::copy(isa, stores, &RectCopy { dst, src, width, height }) };
            prop_assert!(writes(shape, write, |y, x| source[offset + y * src.pitch + x]), "{isa:?} {stores:?}");
        }
    }
}

#[test]
fn work_that_several_callers_share_with_the_team_is_whole() {
    let check = |shape @ [_, width, _, height]: [usize; 4]| {
        let length = if height == 1 { 700_001 } else { 7 };
        let (pattern, mut source) = (&bytes(length)[..], bytes(width * height));
        let src = rows(&mut source, 0, width);
        // SAFETY: `writes` gives rows of this shape, and the source has them too.
        unsafe {
            assert!(writes(
                shape,
                |dst| fill(&Fill { dst, width, height, pattern }),
                |y, x| pattern[(y * width + x) % length]
            ));
            assert!(writes(
                shape,
                |dst| copy(&RectCopy { dst, src, width, height }),
                |y, x| source[y * width + x]
            ));
        }
    };
    std::thread::scope(|scope| {
        for shape in
            [[1, 3_000_001, 0, 1], [5, 600_001, 3, 3], [2, 1000, 24, 1501], [0, 3, 2, 50_001]]
        {
            scope.spawn(move || check(shape));
        }
    });
}
