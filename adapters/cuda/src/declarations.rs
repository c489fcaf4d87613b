//! What an image declares of a kernel: its `.reqntid`, which the driver enforces but does not tell,
//! and the number of its parameters, which the driver tells only by a call that fails.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use urchin_cuda_like::Declared;
use urchin_cuda_like::elf::number;

use crate::image::{Format, entries};

/// `None` if the kernel has none, or lies only in compressed entries of a fatbin.
pub fn required_group(image: &[u8], kernel: &str) -> Option<[usize; 3]> {
    match Format::of(image) {
        Format::Ptx => group_in_ptx(image, kernel),
        Format::Cubin => group_in_cubin(image, kernel),
        Format::Fatbin => in_all_cubins(image, |cubin| group_in_cubin(cubin, kernel)),
    }
}

/// `Unknown` if the image is a fatbin with no cubin that can be read.
pub fn parameters(image: &[u8], kernel: &str) -> Declared {
    let declared = match Format::of(image) {
        Format::Ptx => parameters_in_ptx(image, kernel),
        Format::Cubin => parameters_in_cubin(image, kernel),
        Format::Fatbin => in_all_cubins(image, |cubin| parameters_in_cubin(cubin, kernel)),
    };
    declared.unwrap_or(Declared::Unknown)
}

/// The driver picks one of a fatbin's entries, so all must agree.
fn in_all_cubins<T: PartialEq>(fatbin: &[u8], read: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    let cubins = entries(fatbin)?.into_iter().filter(|it| Format::of(it) == Format::Cubin);
    let mut answers = cubins.map(read);
    let first = answers.next()??;
    answers.all(|answer| answer.as_ref() == Some(&first)).then_some(first)
}

/// The words between a kernel's name and its body.
fn head_in_ptx<'a>(text: &'a str, kernel: &str) -> Option<impl Iterator<Item = &'a str>> {
    let lines = text.lines().filter_map(|line| line.split("//").next());
    let is_gap = |letter: char| letter.is_whitespace() || "(),".contains(letter);
    let mut words = lines.flat_map(move |line| line.split(is_gap)).filter(|word| !word.is_empty());
    while words.find(|&word| word == ".entry").and_then(|_| words.next())? != kernel {}
    let mut has_ended = false;
    Some(words.map_while(move |word| {
        let ends = word.contains(['{', ';']);
        word.split(['{', ';']).next().filter(|_| !std::mem::replace(&mut has_ended, ends))
    }))
}

fn parameters_in_ptx(image: &[u8], kernel: &str) -> Option<Declared> {
    let text = str::from_utf8(image).ok()?;
    if !text.contains(kernel) {
        return Some(Declared::Absent);
    }
    // A block comment could hide a parameter.
    let head = head_in_ptx(text, kernel).filter(|_| !text.contains("/*"))?;
    Some(Declared::Parameters(head.filter(|word| word.starts_with(".param")).count()))
}

fn group_in_ptx(image: &[u8], kernel: &str) -> Option<[usize; 3]> {
    let mut head = head_in_ptx(str::from_utf8(image).ok()?, kernel)?;
    head.find(|&word| word == ".reqntid")?;
    let mut sizes = head.take_while(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    // Octal and hexadecimal numbers start with 0, and are left to the driver.
    let decimal = |word: &str| word.parse().ok().filter(|_| !word.starts_with('0'));
    let x = decimal(sizes.next()?)?;
    let [y, z] = [(); 2].map(|()| sizes.next().map_or(Some(1), decimal));
    Some([x, y?, z?])
}

/// The section that describes a kernel: `None` for a damaged cubin, and `Some(None)` if it has none.
fn info_section<'a>(cubin: &'a [u8], kernel: &str) -> Option<Option<&'a [u8]>> {
    let file = ElfFile64::<LittleEndian>::parse(cubin).ok()?;
    let section = file.section_by_name(&format!(".nv.info.{kernel}"));
    section.map(|section| section.data()).transpose().ok()
}

/// The attribute and the contents of each record in such a section. A record starts with a format,
/// an attribute, and two bytes that may be a length.
fn records(mut section: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    const WITH_LENGTH: u8 = 4;
    std::iter::from_fn(move || {
        let (&[format, attribute, low, high], rest) = section.split_first_chunk()?;
        let length = if format == WITH_LENGTH { u16::from_le_bytes([low, high]) } else { 0 };
        let (contents, rest) = rest.split_at_checked(length.into())?;
        section = rest;
        Some((attribute, contents))
    })
}

fn parameters_in_cubin(cubin: &[u8], kernel: &str) -> Option<Declared> {
    const PARAMETER_BYTES: u8 = 0x19;
    const PARAMETER: u8 = 0x17;
    /// Its form in a kernel with more than 4 KiB of parameters.
    const WIDE_PARAMETER: u8 = 0x45;
    let Some(section) = info_section(cubin, kernel)? else { return Some(Declared::Absent) };
    let count = |wanted: &[u8]| records(section).filter(|(it, _)| wanted.contains(it)).count();
    match count(&[PARAMETER, WIDE_PARAMETER]) {
        // It has parameters, in a form that is not known here.
        0 if count(&[PARAMETER_BYTES]) > 0 => None,
        parameters => Some(Declared::Parameters(parameters)),
    }
}

fn group_in_cubin(cubin: &[u8], kernel: &str) -> Option<[usize; 3]> {
    const REQUIRED_GROUP: u8 = 0x10;
    let (_, sizes) =
        records(info_section(cubin, kernel)??).find(|(it, _)| *it == REQUIRED_GROUP)?;
    let [x, y, z] = [0, 4, 8].map(|offset| number::<4>(sizes, offset));
    Some([x?, y?, z?])
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use urchin_testkit::{Run, dependency, scratch};

    use super::*;

    #[test]
    fn only_the_directive_of_the_named_kernel_counts() {
        let ptx = b".entry none(.param .u64 p) // .reqntid 9\n{ ret; }
            .entry one\n.reqntid 64\n.minnctapersm 2\n{ ret; }
            .entry three(\n.param .u32 a,\n.param .u32 b\n)\n.reqntid 2,4, 8{ret;}
            .entry octal() .reqntid 8, 010 { ret; }";
        let found =
            ["none", "one", "three", "octal", "absent"].map(|kernel| required_group(ptx, kernel));
        assert_eq!(found, [None, Some([64, 1, 1]), Some([2, 4, 8]), None, None]);
    }

    #[test]
    fn parameters_are_counted_in_ptx_and_in_what_it_compiles_to() {
        let ptx = ".version 8.1\n.target sm_70\n.address_size 64
            .entry none() { .param .b32 for_a_call; ret; }
            .entry three(.param .u8 a, // .param
                .param .u64 .ptr .align 4 b, .param .align 8 .b8 c[24]) .reqntid 8 { ret; }
            .entry wide(.param .u32 a, .param .align 8 .b8 b[20000]) { ret; }";
        let folder = scratch("declarations");
        std::fs::write(folder.join("kernels.ptx"), ptx).unwrap();
        let tool = |name: &str, arguments: &str, output: &str| {
            let mut command = Command::new(dependency("dpcpp").join("bin").join(name));
            command.current_dir(&folder).args(arguments.split(' ')).succeeds();
            std::fs::read(folder.join(output)).unwrap()
        };
        let cubin = tool("ptxas", "-arch=sm_90 kernels.ptx -o cubin", "cubin");
        let images = "--image3=kind=elf,sm=90,file=cubin --image3=kind=ptx,sm=90,file=kernels.ptx";
        let fatbin = tool("fatbinary", &format!("-64 --create=fatbin {images}"), "fatbin");
        for image in [ptx.as_bytes(), &cubin, &fatbin] {
            let found = ["none", "three", "wide"].map(|kernel| parameters(image, kernel));
            assert_eq!(found, [0, 3, 2].map(Declared::Parameters));
            assert_eq!(parameters(image, "three_with_offset"), Declared::Absent);
            assert_eq!(required_group(image, "three"), Some([8, 1, 1]));
        }
    }
}
