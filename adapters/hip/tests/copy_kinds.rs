//! 2D copies between memory that the application got from HIP itself, on each simulated version.
//! Urchin knows none of it, so it must choose each copy's kind from the runtime's answers.

use std::process::Command;

use urchin_client::{Kind, Queue, Source, Transfer};
use urchin_hal::driver;
use urchin_hip::sys::Api;
use urchin_testkit::{Target, in_child, library};

const SIZE: usize = 32768;

/// Offsets into the target and the source, width, pitches of both, and height.
const SHAPES: [[usize; 6]; 4] = [
    [0, 0, 30, 60, 32, 21],
    // The default kind would apply these twice, and copy the wrong bytes in silence.
    [516, 1028, 512, 640, 1024, 9],
    // Applied twice, this one would leave the allocation.
    [16384, 0, 1024, 2048, 1024, 8],
    [1, 16385, 700, 701, 703, 23],
];

/// Memory of each of [`Kind::ALL`].
struct Foreign<'a> {
    hip: &'a Api,
    starts: [usize; 4],
    _pageable: Vec<u8>,
}

impl<'a> Foreign<'a> {
    fn new(hip: &'a Api) -> Self {
        let (mut pageable, [mut device, mut managed, mut pinned]) = (vec![0; SIZE], [0; 3]);
        // SAFETY: the outputs are writable.
        unsafe {
            assert_eq!((hip.hipMalloc)(&mut device, SIZE), 0);
            assert_eq!((hip.hipMallocManaged)(&mut managed, SIZE, 1), 0);
            assert_eq!((hip.hipHostMalloc)(&mut pinned, SIZE, 0), 0);
        }
        let starts = [device, managed, pinned, pageable.as_mut_ptr() as usize];
        Self { hip, starts, _pageable: pageable }
    }

    fn each(&self) -> impl Iterator<Item = (Kind, *mut u8)> {
        Kind::ALL.into_iter().zip(self.starts.map(|start| start as *mut u8))
    }
}

impl Drop for Foreign<'_> {
    fn drop(&mut self) {
        let [device, managed, pinned, _] = self.starts;
        // SAFETY: all work on them is done.
        unsafe {
            (self.hip.hipFree)(device);
            (self.hip.hipFree)(managed);
            (self.hip.hipHostFree)(pinned);
        }
    }
}

fn copy_all(queue: &Queue, dst: *mut u8, src: *const u8) {
    // SAFETY: every block has this size, and the copy is done on return.
    unsafe { queue.submit(&Transfer::Copy { dst, src, size: SIZE }) }.unwrap();
    queue.finish().unwrap();
}

fn copy_between_all_kinds(target: Target) {
    let runtime = driver::open(&[target.simulator().unwrap().to_str().unwrap()]).unwrap();
    // SAFETY: the simulated runtime has HIP's signatures.
    let hip = unsafe { Api::load(|name| driver::symbol(runtime, name)) }.unwrap();
    let device = Source::Exports(library()).open().unwrap().devices().unwrap().remove(0);
    let context = device.context().unwrap();
    let queue = context.queue(&device, 0).unwrap();
    let (sources, targets) = (Foreign::new(&hip), Foreign::new(&hip));
    let bytes: Vec<u8> = (0..SIZE).map(|index| (index % 251) as u8).collect();
    sources.each().for_each(|(_, start)| copy_all(&queue, start, bytes.as_ptr()));

    let pairs = sources.each().flat_map(|from| targets.each().map(move |to| (from, to)));
    for ((from, source), (to, block)) in pairs {
        for shape @ [dst_at, src_at, width, dst_pitch, src_pitch, height] in SHAPES {
            let (dst, src) = (block.wrapping_add(dst_at), source.wrapping_add(src_at));
            let copy = Transfer::Copy2D { dst, dst_pitch, src, src_pitch, width, height };
            let mut found = vec![0xff; SIZE];
            copy_all(&queue, block, found.as_ptr());
            let mut expected = found.clone();
            for row in 0..height {
                let line = &bytes[src_at + row * src_pitch..][..width];
                expected[dst_at + row * dst_pitch..][..width].copy_from_slice(line);
            }
            // SAFETY: the shape lies in both blocks, which outlive the work.
            unsafe { queue.submit(&copy) }.unwrap();
            copy_all(&queue, found.as_mut_ptr(), block);
            assert!(found == expected, "{target}: {from} to {to}, {shape:?}");
        }
    }
    // SAFETY: it has no preconditions.
    assert_eq!(unsafe { (hip.hipGetLastError)() }, 0, "{target} was left with an error");
}

#[test]
fn every_pair_of_kinds_is_copied_at_any_offset_with_and_without_kernels() {
    library();
    for target in Target::ALL.into_iter().filter(|target| target.backend() == "hip") {
        for hidden in ["", "hiprtc*"] {
            let prepare = |child: &mut Command| {
                target.select(child);
                child.env("URCHIN_SIM_HIDE", hidden);
            };
            in_child(&format!("{target} {hidden}"), prepare, || copy_between_all_kinds(target));
        }
    }
}
