//! Device code in ELF files. The drivers take an image without its length, and believe its
//! headers, so all that those point to must be shown to lie inside it.

use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use urchin_abi::UR_RESULT_ERROR_INVALID_BINARY;

use urchin_hal::{Error, Result, ensure};

pub const MAGIC: &[u8] = b"\x7fELF";

/// An ELF file whose tables, sections and segments are all there.
pub struct Elf<'a> {
    header: &'a FileHeader64<LE>,
    bytes: &'a [u8],
}

/// The error for a binary that cannot be what it claims to be.
pub fn corrupt(reason: impl std::fmt::Display) -> Error {
    Error::new(UR_RESULT_ERROR_INVALID_BINARY, format!("the binary is corrupt: {reason}"))
}

impl<'a> Elf<'a> {
    /// `machine` is the `e_machine` of the device's code.
    pub fn parse(bytes: &'a [u8], machine: u16) -> Result<Self> {
        let header = FileHeader64::<LE>::parse(bytes).map_err(corrupt)?;
        let found = u16::from_le_bytes([bytes[18], bytes[19]]);
        ensure!(
            header.is_little_endian() && found == machine,
            UR_RESULT_ERROR_INVALID_BINARY,
            "the binary is for another kind of processor: its ELF machine is {found}, not {machine}"
        );
        let elf = Self { header, bytes };
        elf.check_bounds()?;
        Ok(elf)
    }

    fn check_bounds(&self) -> Result<()> {
        for segment in self.header.program_headers(LE, self.bytes).map_err(corrupt)? {
            segment.data(LE, self.bytes).map_err(|()| corrupt("a segment lies past its end"))?;
        }
        let sections = self.header.sections(LE, self.bytes).map_err(corrupt)?;
        for section in sections.iter() {
            sections.section_name(LE, section).map_err(corrupt)?;
            section.data(LE, self.bytes).map_err(corrupt)?;
        }
        Ok(())
    }

    /// The contents of each note of this owner and type.
    pub fn notes(&self, owner: &[u8], kind: u32) -> Result<Vec<&'a [u8]>> {
        let mut found = Vec::new();
        for section in self.header.section_headers(LE, self.bytes).map_err(corrupt)? {
            for note in section.notes(LE, self.bytes).map_err(corrupt)?.into_iter().flatten() {
                let note = note.map_err(corrupt)?;
                if note.name() == owner && note.n_type(LE).0 == kind {
                    found.push(note.desc());
                }
            }
        }
        Ok(found)
    }
}

/// The little-endian number of `N` bytes at `offset`, for the containers that hold ELF files.
pub fn number<const N: usize>(bytes: &[u8], offset: usize) -> Option<usize> {
    let mut word = [0; 8];
    word[..N].copy_from_slice(bytes.get(offset..)?.get(..N)?);
    Some(usize::from_le_bytes(word))
}
