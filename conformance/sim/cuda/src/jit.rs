//! Loading and linking, with their options and logs.

use std::ffi::c_char;

use parking_lot::Mutex;
use urchin_sim_engine::{Error, Result, Table, require, write_text};
use urchin_sim_gpu::code::Refusal;
use urchin_sim_gpu::{In, Out, Text, context, module, status, stream};

use crate::image::{self, Image};
use crate::ptx::Ptx;

const ERROR_LOG: u32 = 5;
const ERROR_LOG_SIZE: u32 = 6;
const LAST_OPTION: u32 = 33;
const PTX_INPUT: u32 = 1;

/// The caller's buffer for errors. A link's stays valid until the link is destroyed.
#[derive(Clone, Copy, Default)]
struct Log {
    buffer: usize,
    capacity: usize,
}

impl Log {
    fn among(count: u32, options: In<u32>, values: In<usize>) -> Result<Self> {
        let mut log = Self::default();
        for (option, value) in options.first(count as _)?.iter().zip(values.first(count as _)?) {
            require!(*option <= LAST_OPTION, Error::InvalidValue, "no JIT option is {option}");
            match *option {
                ERROR_LOG => log.buffer = *value,
                ERROR_LOG_SIZE => log.capacity = *value as u32 as usize,
                _ => {}
            }
        }
        Ok(log)
    }

    fn report<T>(self, work: impl FnOnce() -> Result<T, Refusal>) -> Result<T> {
        work().map_err(|Refusal(error, reason)| {
            // SAFETY: the caller gave this buffer with this size.
            unsafe { write_text(&reason, self.buffer as *mut c_char, self.capacity) };
            error
        })
    }
}

pub fn load(module: Out<usize>, image: In<u8>) -> Result {
    load_into(module, image, Log::default())
}

pub fn load_with_options(
    module: Out<usize>,
    image: In<u8>,
    count: u32,
    options: In<u32>,
    values: In<usize>,
) -> Result {
    load_into(module, image, Log::among(count, options, values)?)
}

fn load_into(module: Out<usize>, image: In<u8>, log: Log) -> Result {
    let code = log.report(|| Image::of(&image::bytes(&image)?)?.code())?;
    // As measured on an H100.
    stream::finish_kernels()?;
    module.set_with(|| module::load(code))
}

/// A link in progress. Its result is its only cubin, or else all its PTX as one text. Either can be
/// loaded.
struct Link {
    log: Log,
    output: Mutex<Vec<u8>>,
}

static LINKS: Table<Link> = Table::new("link");

pub fn create_link(count: u32, options: In<u32>, values: In<usize>, link: Out<usize>) -> Result {
    context::current()?;
    let log = Log::among(count, options, values)?;
    link.set_with(|| Ok(LINKS.insert(Link { log, output: Mutex::default() })))
}

#[expect(clippy::too_many_arguments, reason = "the vendor's signature")]
pub fn add_to_link(
    link: usize,
    kind: u32,
    data: In<u8>,
    size: usize,
    _name: Text,
    count: u32,
    options: In<u32>,
    values: In<usize>,
) -> Result {
    Log::among(count, options, values)?;
    let (link, data) = (LINKS.get(link)?, data.first(size)?);
    let is_whole = kind != PTX_INPUT || data.contains(&0);
    require!(is_whole, Error::InvalidValue, "the PTX does not end with a NUL");
    let mut output = link.output.lock();
    link.log.report(|| {
        match (Image::of(data)?, Image::of(&output)?) {
            (Image::Ptx(text), Image::Ptx(_)) => {
                Ptx::parse(text)?;
                output.extend(text.bytes().chain([b'\n']));
            }
            (Image::Cubin(cubin), _) if output.is_empty() => output.extend(cubin),
            _ => return Err(Refusal(status::INVALID_IMAGE, "cubins do not link here".to_owned())),
        }
        Ok(())
    })
}

pub fn complete_link(link: usize, image: Out<*const u8>, size: Out<usize>) -> Result {
    let link = LINKS.get(link)?;
    let mut output = link.output.lock();
    link.log.report(|| Image::of(&output)?.code())?;
    output.push(0);
    image.set(output.as_ptr()).and(size.set_if_asked(output.len()))
}

pub fn destroy_link(link: usize) -> Result {
    LINKS.remove(link).map(drop)
}
