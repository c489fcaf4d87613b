//! The three forms of a CUDA program: PTX, a cubin and a fatbin. The driver is given no length, so
//! an image that claims more bytes than it has must never reach the driver.

use urchin_abi::UR_RESULT_ERROR_INVALID_BINARY;
use urchin_cuda_like::elf::{self, Elf, corrupt, number};
use urchin_hal::{Result, ensure};

const EM_CUDA: u16 = 190;
const FATBIN_MAGIC: &[u8] = &0xBA55_ED50_u32.to_le_bytes();
/// The fields that the header of a fatbin, and that of each of its entries, starts with.
const HEADER_SIZE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ptx,
    Cubin,
    Fatbin,
}

impl Format {
    pub fn of(image: &[u8]) -> Self {
        if image.starts_with(elf::MAGIC) {
            Self::Cubin
        } else if image.starts_with(FATBIN_MAGIC) {
            Self::Fatbin
        } else {
            Self::Ptx
        }
    }
}

pub fn check(image: &[u8]) -> Result<()> {
    match Format::of(image) {
        Format::Cubin => Elf::parse(image, EM_CUDA).map(drop),
        Format::Fatbin => {
            entries(image).map(drop).ok_or_else(|| corrupt("the fatbin is cut short"))
        }
        Format::Ptx => check_ptx(image),
    }
}

fn check_ptx(image: &[u8]) -> Result<()> {
    const DIRECTIVE: &[u8] = b".version";
    let text = image.split(|&byte| byte == 0).next().unwrap_or_default();
    ensure!(
        text.windows(DIRECTIVE.len()).any(|window| window == DIRECTIVE),
        UR_RESULT_ERROR_INVALID_BINARY,
        "the binary is not PTX, a cubin or a fatbin: was it built for an NVIDIA target?"
    );
    Ok(())
}

/// The payload of each of a fatbin's entries, which may be compressed.
pub fn entries(fatbin: &[u8]) -> Option<Vec<&[u8]>> {
    let (mut rest, _) = split_record(fatbin, number::<2>(fatbin, 6)?)?;
    let mut payloads = Vec::new();
    while !rest.is_empty() {
        let (payload, next) = split_record(rest, number::<4>(rest, 4)?)?;
        payloads.push(payload);
        rest = next;
    }
    Some(payloads)
}

/// The payload after a header, and what follows it.
fn split_record(bytes: &[u8], header_size: usize) -> Option<(&[u8], &[u8])> {
    let rest = bytes.get(header_size..).filter(|_| header_size >= HEADER_SIZE)?;
    rest.split_at_checked(number::<8>(bytes, 8)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fatbin(entry_header: u32, payload: u64) -> Vec<u8> {
        let entry = [&[1, 0, 1, 1], &entry_header.to_le_bytes()[..], &payload.to_le_bytes()];
        [FATBIN_MAGIC, &[1, 0, 16, 0], &24u64.to_le_bytes(), &entry.concat(), &[7; 8]].concat()
    }

    #[test]
    fn a_fatbin_must_hold_all_that_it_claims() {
        let whole = fatbin(16, 8);
        assert!(check(&whole).is_ok());
        assert!((0..whole.len()).all(|length| check(&whole[..length]).is_err()));
        for (header, payload) in [(16, 9), (16, u64::MAX), (0, 0), (u32::MAX, 8)] {
            assert!(check(&fatbin(header, payload)).is_err(), "{header}, {payload}");
        }
    }

    #[test]
    fn code_for_another_processor_is_refused() {
        let this_program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
        for image in [&b"\x03\x02\x23\x07\0.version"[..], b"", &this_program] {
            assert_eq!(check(image).unwrap_err().code(), UR_RESULT_ERROR_INVALID_BINARY);
        }
        assert!(check(urchin_transfer::kernels::PTX.to_bytes()).is_ok());
    }

    #[test]
    fn fuzz_an_image_that_is_taken_holds_what_its_header_claims() {
        // The suite's code object serves as a cubin once it names NVIDIA's machine.
        let bundle = include_bytes!("../../../conformance/suite/kernels/kernels.hsaco");
        let start = bundle.windows(4).rposition(|bytes| bytes == elf::MAGIC).unwrap();
        let mut cubin = bundle[start..].to_vec();
        cubin[18..20].copy_from_slice(&EM_CUDA.to_le_bytes());
        assert!(check(&cubin).is_ok());
        urchin_testkit::fuzz(
            &[fatbin(16, 8), cubin, b".version 7.0\n.entry store() .reqntid 2, 3 {}".to_vec()],
            |image| {
                crate::declarations::required_group(image, "store");
                crate::declarations::parameters(image, "store");
                let claimed = match (check(image), Format::of(image)) {
                    (Err(error), _) => {
                        return assert_eq!(error.code(), UR_RESULT_ERROR_INVALID_BINARY);
                    }
                    (_, Format::Fatbin) => {
                        number::<2>(image, 6).unwrap() + number::<8>(image, 8).unwrap()
                    }
                    (_, Format::Cubin) if number::<8>(image, 0x28) != Some(0) => {
                        number::<8>(image, 0x28).unwrap() + 64 * number::<2>(image, 0x3c).unwrap()
                    }
                    _ => 0,
                };
                assert!(claimed <= image.len());
            },
        );
    }
}
