//! A launch's arguments, as the array of pointers that the drivers take.
//!
//! The driver reads as many pointers, and as many bytes behind each, as the kernel declares. So
//! anything else must be refused here, or the driver reads wild memory.
//!
//! DPC++ passes a local argument as its offset into the group's dynamic local memory, which
//! starts with what the launch itself asks for.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use parking_lot::Mutex;
use urchin_abi::{
    UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
    UR_RESULT_ERROR_INVALID_VALUE,
};

use urchin_hal::backend::{Argument, Arguments};
use urchin_hal::{Result, ensure};

/// This many parameters or more go on the heap.
const INLINE: usize = 128;
/// The alignment of the widest type, a vector of 16 doubles.
const MAX_ALIGNMENT: usize = 128;
/// No kernel of either driver has more bytes of parameters.
const MAX_BYTES: usize = 32 << 10;

#[derive(Clone, Copy)]
pub(super) struct Signature<'a> {
    pub kernel: &'a str,
    /// Each parameter's size, with the offset's last if there is one. `None` if unknown.
    pub sizes: Option<&'a [usize]>,
}

/// Passes the array of pointers, and the size of dynamic local memory, to `launch`.
#[inline(always)]
pub(super) fn pack<T>(
    signature: Signature<'_>,
    arguments: &Arguments,
    offset: Option<&[usize; 3]>,
    group_memory: usize,
    launch: impl FnOnce(*mut *mut c_void, usize) -> Result<T>,
) -> Result<T> {
    let Signature { kernel, sizes: Some(sizes) } = signature else {
        return padded(arguments, offset, group_memory, launch);
    };
    let mut inline = [MaybeUninit::uninit(); 2 * INLINE];
    let mut heap;
    let room = match inline.get_mut(..2 * (sizes.len() + 1)) {
        Some(room) => room,
        None => {
            heap = Box::new_uninit_slice(2 * (sizes.len() + 1));
            &mut heap
        }
    };
    let (pointers, words) = room.split_at_mut(sizes.len() + 1);
    let given = &sizes[..sizes.len().saturating_sub(offset.is_some().into())];
    let mut local_memory = group_memory;
    if arguments.len() + given.len() > 0 {
        local_memory = point_at(kernel, given, arguments, group_memory, pointers, words)?;
    }
    let encoded;
    if let Some(offset) = offset {
        encoded = encode_offset(offset, sizes.last().copied())?;
        pointers[given.len()].write(encoded.as_ptr() as usize);
    }
    launch(pointers.as_mut_ptr().cast(), local_memory)
}

/// Writes a pointer for each of `sizes`: to a value where it lies, or else to one of `words`.
/// Gives the size of dynamic local memory.
fn point_at(
    kernel: &str,
    sizes: &[usize],
    arguments: &Arguments,
    mut local_memory: usize,
    pointers: &mut [MaybeUninit<usize>],
    words: &mut [MaybeUninit<usize>],
) -> Result<usize> {
    let mut count = arguments.len();
    if count == sizes.len() + 1
        && let Some(Argument::Local(scratch)) = arguments.iter().last()
    {
        (count, local_memory) = (sizes.len(), scratch.max(local_memory));
    }
    let places = sizes.iter().zip(pointers).zip(words).zip(arguments.places());
    for (index, (((&size, pointer), word), argument)) in places.enumerate() {
        let (fits, given, address) = match argument {
            Some(value @ Argument::Value(bytes)) => {
                let fits = bytes.len() == size || size == 4 && value.narrowed().is_some();
                (fits, "a value of another size", bytes.as_ptr() as usize)
            }
            Some(Argument::Pointer(address)) => {
                (size == 8, "a pointer", ptr::from_ref(word.write(address)) as usize)
            }
            Some(Argument::Local(bytes)) => {
                let start = word.write(place(bytes, &mut local_memory));
                (size == 4 || size == 8, "local memory", ptr::from_ref(start) as usize)
            }
            None => (false, "nothing", 0),
        };
        ensure!(
            fits,
            UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
            "argument {index} of kernel {kernel} has {size} bytes, and was given {given}"
        );
        pointer.write(address);
    }
    ensure!(
        count == sizes.len(),
        UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
        "kernel {kernel} takes {} arguments, and was given {count}",
        sizes.len()
    );
    Ok(local_memory)
}

/// Gives the offset of a local argument, and moves `end` past it. Its element's alignment is
/// unknown, but divides its size.
fn place(size: usize, end: &mut usize) -> usize {
    let alignment = 1 << (size | MAX_ALIGNMENT).trailing_zeros();
    let start = end.checked_next_multiple_of(alignment).unwrap_or(usize::MAX);
    *end = start.saturating_add(size);
    start
}

/// Three 32-bit numbers, unless the kernel declares 64-bit ones.
fn encode_offset(&offset: &[usize; 3], declared: Option<usize>) -> Result<[u8; 24]> {
    let mut bytes = [0; 24];
    let size = declared.unwrap_or(12);
    ensure!(
        size == 24 || size == 12 && offset.iter().all(|&each| u32::try_from(each).is_ok()),
        UR_RESULT_ERROR_INVALID_VALUE,
        "the global offset {offset:?} does not fit the kernel's {size} bytes for it"
    );
    for (field, each) in bytes.chunks_exact_mut(size / 3).zip(offset) {
        field.copy_from_slice(&each.to_le_bytes()[..size / 3]);
    }
    Ok(bytes)
}

/// Room for whatever a kernel declares. Between launches it is all zeros.
struct Padding {
    bytes: Vec<u8>,
    /// Addresses in `bytes`.
    pointers: Vec<usize>,
}

/// For a kernel of unknown signature: whatever it declares, the driver reads only these bytes.
#[cold]
fn padded<T>(
    arguments: &Arguments,
    offset: Option<&[usize; 3]>,
    mut local_memory: usize,
    launch: impl FnOnce(*mut *mut c_void, usize) -> Result<T>,
) -> Result<T> {
    static SPARE: Mutex<Vec<Padding>> = Mutex::new(Vec::new());
    let spare = SPARE.lock().pop();
    let mut padding = spare.unwrap_or_else(|| {
        let bytes = vec![0; 2 * MAX_BYTES];
        Padding { pointers: vec![bytes[MAX_BYTES..].as_ptr() as usize; MAX_BYTES], bytes }
    });
    let (mut count, mut end) = (0, 0);
    let mut push = |value: &[u8]| {
        ensure!(
            end + value.len() <= MAX_BYTES && count < MAX_BYTES,
            UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
            "no kernel has more than {MAX_BYTES} bytes of arguments"
        );
        padding.bytes[end..][..value.len()].copy_from_slice(value);
        padding.pointers[count] = padding.bytes[end..].as_ptr() as usize;
        (count, end) = (count + 1, end + value.len());
        Ok(())
    };
    for argument in arguments.iter() {
        match argument {
            Argument::Value(bytes) => push(bytes),
            Argument::Pointer(address) => push(&address.to_le_bytes()),
            Argument::Local(size) => push(&place(size, &mut local_memory).to_le_bytes()),
        }?;
    }
    offset.map_or(Ok(()), |offset| push(&encode_offset(offset, None)?))?;
    let outcome = launch(padding.pointers.as_mut_ptr().cast(), local_memory);
    padding.bytes[..end].fill(0);
    padding.pointers[..count].fill(padding.bytes[MAX_BYTES..].as_ptr() as usize);
    SPARE.lock().push(padding);
    outcome
}

#[cfg(test)]
mod tests {
    use urchin_abi::ur_result_t;

    use super::*;

    /// What a driver reads for a kernel with these parameters, and the local memory.
    fn read(
        declared: &[usize],
        known: bool,
        given: &[Argument<'_>],
        offset: Option<[usize; 3]>,
    ) -> Result<(Vec<Vec<u8>>, usize), ur_result_t> {
        let mut arguments = Arguments::default();
        given.iter().enumerate().for_each(|(index, &each)| arguments.set(index, each));
        let signature = Signature { kernel: "k", sizes: known.then_some(declared) };
        let packed = pack(signature, &arguments, offset.as_ref(), 6, |pointers, local_memory| {
            // SAFETY: this is what `pack` promises a driver.
            let values = declared.iter().enumerate().map(|(index, &size)| unsafe {
                std::slice::from_raw_parts(pointers.add(index).read().cast::<u8>(), size).to_vec()
            });
            Ok((values.collect(), local_memory))
        });
        packed.map_err(|error| error.code())
    }

    #[test]
    fn local_arguments_follow_the_groups_memory_each_aligned_for_its_element() {
        let given = [Argument::Local(3), Argument::Value(&[7]), Argument::Local(24)];
        let expected = vec![vec![6, 0, 0, 0], vec![7], vec![16, 0, 0, 0]];
        assert_eq!(read(&[4, 1, 4], true, &given, None), Ok((expected, 40)));
    }

    #[test]
    fn a_local_argument_past_the_last_is_the_groups_memory() {
        let given = [Argument::Local(16), Argument::Local(100)];
        let expected = vec![vec![112, 0, 0, 0], vec![1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]];
        assert_eq!(read(&[4, 12], true, &given, Some([1, 0, 0])), Ok((expected, 128)));
    }

    #[test]
    fn the_offset_comes_last_and_must_fit() {
        let given = [Argument::Pointer(0x102)];
        let expected = vec![vec![2, 1, 0, 0, 0, 0, 0, 0], vec![1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]];
        assert_eq!(read(&[8, 12], true, &given, Some([1, 2, 3])), Ok((expected, 6)));
        let large = Some([1 << 32, 0, 0]);
        assert_eq!(read(&[8, 12], true, &given, large), Err(UR_RESULT_ERROR_INVALID_VALUE));
        assert_eq!(
            read(&[8, 24], true, &given, large).unwrap().0[1][..8],
            [0, 0, 0, 0, 1, 0, 0, 0]
        );
    }

    #[test]
    fn parameters_arrive_whole_on_either_side_of_the_stacks_room() {
        for count in INLINE - 2..INLINE + 2 {
            let given = Vec::from_iter((0..count).map(Argument::Pointer));
            let declared = [vec![8; count], vec![24]].concat();
            let mut expected = Vec::from_iter((0..count).map(|n| n.to_le_bytes().to_vec()));
            expected.push([1usize, 2, 3].map(usize::to_le_bytes).concat());
            assert_eq!(read(&declared, true, &given, Some([1, 2, 3])), Ok((expected, 6)));
        }
    }

    #[test]
    fn a_wrong_count_or_size_is_refused() {
        let value = Argument::Value(&[1, 2]);
        let (count, size) = (
            Err(UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX),
            Err(UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE),
        );
        assert_eq!(read(&[2, 2], true, &[value], None), count);
        assert_eq!(read(&[2], true, &[value, value], None), count);
        assert_eq!(read(&[2], true, &[], None), count);
        assert_eq!(read(&[], true, &[value], None), count);
        assert_eq!(read(&[4], true, &[value], None), size);
        assert_eq!(read(&[16], true, &[Argument::Pointer(8)], None), size);
        assert_eq!(read(&[16], true, &[Argument::Local(8)], None), size);
    }

    #[test]
    fn an_unknown_signature_reads_zeros_for_what_is_missing() {
        let (values, _) = read(&[4, 4096], false, &[Argument::Value(&[1, 2])], None).unwrap();
        assert_eq!(values, [vec![1, 2, 0, 0], vec![0; 4096]]);
        let given = [Argument::Pointer(9), Argument::Local(8)];
        let expected = [&[9, 0][..], &[8, 0], &[1, 0, 0, 0, 2]].map(Vec::from).into();
        assert_eq!(read(&[2, 2, 5], false, &given, Some([1, 2, 3])), Ok((expected, 16)));
    }
}
