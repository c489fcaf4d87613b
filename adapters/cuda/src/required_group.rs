//! A kernel's `.reqntid`, which the driver enforces but does not tell.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use urchin_cuda_like::elf::number;

use crate::image::{Format, entries};

/// `None` if the kernel has none, or lies only in compressed entries of a fatbin.
pub fn find(image: &[u8], kernel: &str) -> Option<[usize; 3]> {
    match Format::of(image) {
        Format::Ptx => in_ptx(image, kernel),
        Format::Cubin => in_cubin(image, kernel),
        Format::Fatbin => {
            let cubins = entries(image)?.into_iter().filter(|it| Format::of(it) == Format::Cubin);
            // The driver picks the entry, so all must agree.
            let mut groups = cubins.map(|cubin| in_cubin(cubin, kernel));
            let first = groups.next()?;
            first.filter(|_| groups.all(|group| group == first))
        }
    }
}

/// The directive stands between the kernel's name and its body.
fn in_ptx(image: &[u8], kernel: &str) -> Option<[usize; 3]> {
    let lines = str::from_utf8(image).ok()?.lines().filter_map(|line| line.split("//").next());
    let is_gap = |letter: char| letter.is_whitespace() || "(),".contains(letter);
    let mut words = lines.flat_map(|line| line.split(is_gap)).filter(|word| !word.is_empty());
    while words.find(|&word| word == ".entry").and_then(|_| words.next())? != kernel {}
    let mut has_ended = false;
    let mut head = words.map_while(|word| {
        let ends = word.contains(['{', ';']);
        word.split(['{', ';']).next().filter(|_| !std::mem::replace(&mut has_ended, ends))
    });
    head.find(|&word| word == ".reqntid")?;
    let mut sizes = head.take_while(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    // Octal and hexadecimal numbers start with 0, and are left to the driver.
    let decimal = |word: &str| word.parse().ok().filter(|_| !word.starts_with('0'));
    let x = decimal(sizes.next()?)?;
    let [y, z] = [(); 2].map(|()| sizes.next().map_or(Some(1), decimal));
    Some([x, y?, z?])
}

/// A kernel's records are each a format, an attribute, and two bytes that may be a length.
fn in_cubin(image: &[u8], kernel: &str) -> Option<[usize; 3]> {
    const WITH_LENGTH: u8 = 4;
    const REQUIRED_GROUP: u8 = 0x10;
    let file = ElfFile64::<LittleEndian>::parse(image).ok()?;
    let mut records = file.section_by_name(&format!(".nv.info.{kernel}"))?.data().ok()?;
    loop {
        let length = match *records {
            [WITH_LENGTH, REQUIRED_GROUP, 12, 0, ..] => {
                let [x, y, z] = [4, 8, 12].map(|offset| number::<4>(records, offset));
                return Some([x?, y?, z?]);
            }
            [WITH_LENGTH, ..] => number::<2>(records, 2)?,
            _ => 0,
        };
        records = records.get(4 + length..)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_directive_of_the_named_kernel_counts() {
        let ptx = b".entry none(.param .u64 p) // .reqntid 9\n{ ret; }
            .entry one\n.reqntid 64\n.minnctapersm 2\n{ ret; }
            .entry three(\n.param .u32 a,\n.param .u32 b\n)\n.reqntid 2,4, 8{ret;}
            .entry octal() .reqntid 8, 010 { ret; }";
        let found = ["none", "one", "three", "octal", "absent"].map(|kernel| find(ptx, kernel));
        assert_eq!(found, [None, Some([64, 1, 1]), Some([2, 4, 8]), None, None]);
    }
}
