//! The driver's compiler and linker.

use std::ptr::{null, null_mut};

use urchin_cuda_like::{Code, Driver, Handle, text};
use urchin_hal::Result;

use crate::driver::Cuda;
use crate::image::Format;
use crate::sys::*;

const LOG_SIZE: usize = 16 << 10;

/// Calls `work` with the driver's option arrays, and adds what the driver logged to `log`.
fn with_options<T>(
    options: &str,
    log: &mut String,
    work: impl FnOnce(&mut [i32], &mut [usize]) -> T,
) -> T {
    let (mut errors, mut notes) = (vec![0; LOG_SIZE], vec![0; LOG_SIZE]);
    let logs = [
        (CU_JIT_ERROR_LOG_BUFFER, errors.as_mut_ptr() as usize),
        (CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, LOG_SIZE),
        (CU_JIT_INFO_LOG_BUFFER, notes.as_mut_ptr() as usize),
        (CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, LOG_SIZE),
    ];
    let registers = max_registers(options).map(|count| (CU_JIT_MAX_REGISTERS, count as usize));
    let (mut names, mut values): (Vec<_>, Vec<_>) = logs.into_iter().chain(registers).unzip();
    let outcome = work(&mut names, &mut values);
    for said in [text(&errors), text(&notes)].iter().filter(|said| !said.is_empty()) {
        log.extend([said.trim_end(), "\n"]);
    }
    outcome
}

/// The one option of `ptxas` that DPC++ programs pass at run time. The rest are for other backends.
fn max_registers(options: &str) -> Option<u32> {
    let mut words = options.split([' ', '\t', '=']).filter(|word| !word.is_empty());
    words.find(|word| word.trim_start_matches('-') == "maxrregcount")?;
    words.next()?.parse().ok()
}

pub fn load(cuda: &Cuda, code: &Code, options: &str, log: &mut String) -> Result<Handle> {
    let mut module = 0;
    // SAFETY: the image is whole and ends with a NUL, and the arrays have this many options.
    let status = with_options(options, log, |names, values| unsafe {
        let (image, count) = (code.terminated().as_ptr().cast(), names.len() as u32);
        (cuda.api.cuModuleLoadDataEx)(
            &mut module,
            image,
            count,
            names.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    });
    cuda.check(status, "loading the program").map(|()| module)
}

/// Machine code is returned as it is. PTX is checked and compiled by the driver's linker.
pub fn compile(cuda: &Cuda, code: &Code, options: &str, log: &mut String) -> Result<()> {
    match Format::of(code.image()) {
        Format::Ptx => with_linker(cuda, &[code], options, log, |_| Ok(())),
        Format::Cubin | Format::Fatbin => Ok(()),
    }
}

pub fn link(cuda: &Cuda, objects: &[&Code], options: &str, log: &mut String) -> Result<Code> {
    with_linker(cuda, objects, options, log, |linker| {
        let (mut cubin, mut size) = (null_mut(), 0);
        // SAFETY: the linker is live, and owns the bytes that it gives until it is destroyed.
        unsafe {
            cuda.check((cuda.api.cuLinkComplete)(linker, &mut cubin, &mut size), "linking")?;
            Ok(Code::new(std::slice::from_raw_parts(cubin.cast(), size)))
        }
    })
}

/// Calls `finish` with a linker that holds the objects.
fn with_linker<T>(
    cuda: &Cuda,
    objects: &[&Code],
    options: &str,
    log: &mut String,
    finish: impl FnOnce(Handle) -> Result<T>,
) -> Result<T> {
    with_options(options, log, |names, values| {
        let (mut linker, count) = (0, names.len() as u32);
        // SAFETY: the arrays have this many options, and outlive the linker.
        let status = unsafe {
            (cuda.api.cuLinkCreate_v2)(count, names.as_mut_ptr(), values.as_mut_ptr(), &mut linker)
        };
        cuda.check(status, "starting the linker")?;
        let added = objects.iter().try_for_each(|object| add(cuda, linker, object));
        let outcome = added.and_then(|()| finish(linker));
        // SAFETY: the linker is ours, and is not used again.
        unsafe { (cuda.api.cuLinkDestroy)(linker) };
        outcome
    })
}

fn add(cuda: &Cuda, linker: Handle, object: &Code) -> Result<()> {
    let (kind, bytes) = match Format::of(object.image()) {
        Format::Ptx => (CU_JIT_INPUT_PTX, object.terminated()),
        Format::Cubin => (CU_JIT_INPUT_CUBIN, object.image()),
        Format::Fatbin => (CU_JIT_INPUT_FATBINARY, object.image()),
    };
    let (data, size) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
    // SAFETY: the linker is live, and only reads the bytes.
    let status = unsafe {
        (cuda.api.cuLinkAddData_v2)(linker, kind, data, size, null(), 0, null_mut(), null_mut())
    };
    cuda.check(status, "compiling the program")
}

#[cfg(test)]
mod tests {
    use super::max_registers;

    #[test]
    fn the_register_limit_is_read_as_ptxas_reads_it() {
        for options in ["--maxrregcount=32", "-O2 -maxrregcount 32 -g", "  maxrregcount = 32"] {
            assert_eq!(max_registers(options), Some(32), "{options}");
        }
        for options in ["", "-DN=32", "--maxrregcount", "--maxrregcount=many"] {
            assert_eq!(max_registers(options), None, "{options}");
        }
    }
}
