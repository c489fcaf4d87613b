//! Damaged modules give an error or a kernel, and never a panic.

use std::fs;

use fastrand::Rng;
use urchin_differential::Family;
use urchin_spirv::{Module, Options, Program, Target};
use urchin_testkit::{Sycl, fuzz};

fn samples() -> Vec<Vec<u8>> {
    ["short", "half", "memory", "groups", "lanes_8"].map(|name| Family::named(name).tested()).into()
}

/// Links the module with a library, and gives whether one of its kernels then translates.
fn translates(bytes: &[u8], library: &Module, random: &mut Rng) -> bool {
    let module = Module::read(bytes).and_then(|module| module.specialized([(0, &[7; 4][..])]));
    let Ok(program) = module.and_then(|module| Program::link(&[module, library.clone()])) else {
        return false;
    };
    assert!(program.data().initial_bytes(u64::MAX).len() <= program.data().size);
    let options = Options::new([Target::Cuda, Target::Hip, Target::Host][random.usize(..3)], 32);
    let name = random.choice(Vec::from_iter(program.kernel_names())).unwrap_or_default();
    program.translate(name, &options).inspect(|kernel| assert!(kernel.source.is_ascii())).is_ok()
}

fn library() -> Module {
    Module::read(&fs::read(Sycl::ALL[0].lib().join("libsycl-fallback-cassert.spv")).unwrap())
        .unwrap()
}

#[test]
fn damaged_bytes_do_no_harm() {
    let (library, mut random) = (library(), Rng::with_seed(0));
    fuzz(&samples(), |bytes| _ = translates(bytes, &library, &mut random));
}

/// Most damage to bytes breaks the framing. This keeps it, and so reaches the later stages.
#[test]
fn damaged_instructions_do_no_harm() {
    let (samples, library) = (samples(), library());
    let (mut random, mut translated) = (Rng::with_seed(0), 0);
    fuzz(&["the seed of the next round"], |seed| {
        random = Rng::with_seed(
            seed.iter().fold(random.u64(..), |sum, &byte| sum.rotate_left(5) ^ u64::from(byte)),
        );
        let sample = samples[random.usize(..samples.len())].as_chunks().0;
        let mut words = Vec::from_iter(sample.iter().copied().map(u32::from_le_bytes));
        let next = |&start: &usize| {
            Some(start + (words[start] >> 16) as usize).filter(|&next| next < words.len())
        };
        let starts = Vec::from_iter(std::iter::successors(Some(5), next));
        for _ in 0..random.usize(1..12) {
            let [start, other] = [(); 2].map(|()| starts[random.usize(..starts.len())]);
            let at = start + random.usize(..(words[start] >> 16) as usize);
            words[at] = match random.u8(..5) {
                0 if at == start => words[start] & !0xffff | random.u32(..400),
                _ if at == start => words[start] & !0xffff | words[other] & 0xffff,
                0 => [0, 1, 3, 63, 65, 1 << 31, u32::MAX][random.usize(..7)],
                1 => random.u32(..200),
                2 => words[at].wrapping_add_signed(random.i32(-9..9)),
                _ => words[(other + at - start).min(words.len() - 1)],
            };
        }
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        translated += usize::from(translates(&bytes, &library, &mut random));
    });
    assert!(translated > 0);
}
