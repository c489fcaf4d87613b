//! Runs host versions of the kernels in conformance/suite/kernels/kernels.cl, so that the suite can
//! check a launch's bytes here as it does on hardware.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Acquire;

use crate::{Error, Launch, Result, memory, require};

/// What `conform_wait` writes through the pointer that the host leaves it.
const LATE_WORD: u32 = 0x5a5a_5a5a;

/// Gets a kernel's name without its prefix.
type Player = fn(&str, &Launch) -> Result;

static MORE_KERNELS: OnceLock<Player> = OnceLock::new();

/// Lets a driver play the suite's kernels that use objects of its own.
pub fn play_also(player: Player) {
    MORE_KERNELS.get_or_init(|| player);
}

/// The two words that the host sets for a launch of `conform_wait`: a flag, then a pointer.
fn control_words(launch: &Launch) -> Option<[usize; 2]> {
    let address = launch.pointers().next().filter(|_| launch.name == "conform_wait")?;
    memory::locate(address, 16).ok()??;
    let words = memory::backing(address).cast::<usize>();
    // SAFETY: both words lie in an allocation, and the host writes them atomically.
    Some([0, 1].map(|index| unsafe { AtomicUsize::from_ptr(words.add(index)) }.load(Acquire)))
}

/// Whether the kernel runs on until the host sets its flag.
pub(crate) fn is_waiting(launch: &Launch) -> bool {
    matches!(control_words(launch), Some([0, _]))
}

/// Does nothing for any other kernel.
///
/// # Safety
/// The pageable memory that the launch names is valid.
pub(crate) unsafe fn play(launch: &Launch) -> Result {
    let Some(name) = launch.name.strip_prefix("conform_") else { return Ok(()) };
    let number = |index: usize| little_endian(&launch.arguments[index]);
    let range = [0, 1, 2].map(|axis| (launch.grid[axis] * launch.block[axis]) as usize);
    // SAFETY: the caller vouches for the memory.
    let array = |index, words| unsafe { words_at(number(index), words) };
    match name {
        "add" => array(0, range[0])?
            .iter_mut()
            .for_each(|word| *word = word.wrapping_add(number(1) as u32)),
        "multiply" => array(0, range[0])?
            .iter_mut()
            .for_each(|word| *word = word.wrapping_mul(number(1) as u32)),
        "mark" | "mark_with_offset" => {
            let given = launch
                .arguments
                .get(3)
                .map(|bytes| [0, 4, 8].map(|at| little_endian(&bytes[at..at + 4]) as u32));
            let ([x, y, z], [width, height, depth]) = (given.unwrap_or(launch.offset), range);
            let place = |n: usize| {
                (n / width / height * number(2) + n / width % height) * number(1) + n % width
            };
            let words = array(0, place(width * height * depth - 1) + 1)?;
            for n in 0..width * height * depth {
                let [column, row, slice] =
                    [n % width, n / width % height, n / width / height].map(|index| index as u32);
                words[place(n)] = (column + x) | (row + y) << 8 | (slice + z) << 16;
            }
        }
        "gather" => {
            for (halves, index) in array(1, 8)?.chunks_mut(2).zip([0, 2, 3, 4]) {
                halves.copy_from_slice(&[number(index) as u32, (number(index) >> 32) as u32]);
            }
        }
        "reverse" => {
            let group = launch.block[0] as usize;
            check_local_memory(launch, [4 * group, 4 * ((group - 1) * number(3) + 1)])?;
            for words in array(0, range[0])?.chunks_mut(group) {
                let before = words.to_vec();
                words
                    .iter_mut()
                    .zip(before.iter().rev())
                    .for_each(|(word, mirror)| *word = mirror + 2 * *word);
            }
        }
        "wait" => {
            if let Some([_, pointer]) = control_words(launch).filter(|words| words[1] != 0) {
                // SAFETY: the caller vouches for the memory.
                let word = unsafe { words_at(pointer, 1) }?;
                word[0] = LATE_WORD;
            }
        }
        "specialized" => {
            array(0, 1)?[0] =
                launch.constants.get(&7).map_or(1, |bytes| little_endian(bytes) as u32)
        }
        _ => return MORE_KERNELS.get().map_or(Ok(()), |play| play(name, launch)),
    }
    Ok(())
}

fn little_endian(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// # Safety
/// If the address is in pageable memory, that is valid.
unsafe fn words_at<'a>(address: usize, count: usize) -> Result<&'a mut [u32]> {
    let is_usm = memory::locate(address, 4 * count).is_ok_and(|found| found.is_some());
    require!(
        is_usm && address.is_multiple_of(4),
        Error::IllegalAddress,
        "a kernel faulted at {address:#x}"
    );
    // SAFETY: the words lie in one allocation, and the stream's order keeps other work from them.
    Ok(unsafe { std::slice::from_raw_parts_mut(memory::backing(address).cast(), count) })
}

/// Arguments 1 and 2 need these bytes. Where they are offsets, they must lie apart.
fn check_local_memory(launch: &Launch, [near, far]: [usize; 2]) -> Result {
    let offsets = [1, 2].map(|index| &launch.arguments[index]);
    let [first, second] =
        if offsets[0].is_empty() { [0, near] } else { offsets.map(|bytes| little_endian(bytes)) };
    let fits = first + near <= second && second + far <= launch.local_memory;
    require!(
        fits,
        Error::IllegalAddress,
        "local arrays of {near} and {far} bytes do not fit {launch:?}"
    );
    Ok(())
}
