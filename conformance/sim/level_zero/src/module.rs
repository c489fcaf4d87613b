//! Modules. The build log repeats the options and the specialization constants that arrived.

use std::ffi::{CString, c_char};
use std::fmt::Write;
use std::sync::Arc;

use urchin_sim_engine::memory::{self, Kind, Request};
use urchin_sim_engine::{Address, In, Out, Result, Table, Text, require, violation};

use crate::abi::{Desc, INVALID, Properties, code, enumerate_plain, give_text};
use crate::context::{self, Context};
use crate::spirv::{self, Contents, EntryPoint};
use crate::{device, model};

const WIDE_OFFSETS: &str = "-ze-opt-greater-than-4GB-buffer-required";

/// A native binary is this, a byte for [`WIDE_OFFSETS`], and each piece of SPIR-V behind its size.
const NATIVE_MAGIC: &[u8] = b"simulated Level Zero binary\n";

pub struct Module {
    pub constants: std::collections::BTreeMap<u32, Vec<u8>>,
    pub context: Context,
    pub device: usize,
    pub kernels: Vec<EntryPoint>,
    pub has_imports: bool,
    pub has_wide_offsets: bool,
    kernel_names: Vec<CString>,
    exports: Vec<String>,
    globals: Vec<(Vec<String>, Address, usize)>,
    native: Vec<u8>,
}

pub static MODULES: Table<Module> = Table::new("module");
static LOGS: Table<String> = Table::new("build log");

#[repr(C)]
pub struct Constants {
    count: u32,
    ids: In<u32>,
    values: In<In<u8>>,
}

#[repr(C)]
pub struct Source {
    format: u32,
    size: usize,
    code: In<u8>,
    options: In<u8>,
    constants: In<Constants>,
}

/// Several sources, which take the place of the descriptor's own.
#[repr(C)]
struct Program {
    count: u32,
    sizes: In<usize>,
    codes: In<In<u8>>,
    options: In<In<u8>>,
    constants: In<In<Constants>>,
}

impl Program {
    fn sources(&self, format: u32) -> Result<Vec<Source>> {
        model::require_extension(model::MODULE_PROGRAM)?;
        require!(format == 0, INVALID, "only SPIR-V can be linked");
        let count = self.count as usize;
        require!(count > 0, INVALID, "a program of no modules");
        let (sizes, codes) = (self.sizes.first(count)?, self.codes.first(count)?);
        let (options, constants) = (self.options.first(count)?, self.constants.first(count)?);
        let source = |n: usize| Source {
            format,
            size: sizes[n],
            code: codes[n],
            options: options[n],
            constants: constants[n],
        };
        Ok((0..count).map(source).collect())
    }
}

impl Source {
    fn pieces(&self) -> Result<Vec<&[u8]>> {
        let code = self.code.first(self.size)?;
        if self.format == 0 {
            return Ok(vec![code]);
        }
        let rest = code.strip_prefix(NATIVE_MAGIC).and_then(|rest| rest.get(1..));
        let mut rest = rest.ok_or(code::INVALID_NATIVE_BINARY)?;
        let mut pieces = Vec::new();
        while let Some((size, tail)) = rest.split_first_chunk() {
            let split = tail.split_at_checked(usize::from_le_bytes(*size));
            let (piece, tail) = split.ok_or(code::INVALID_NATIVE_BINARY)?;
            pieces.push(piece);
            rest = tail;
        }
        Ok(pieces)
    }

    fn options(&self) -> Result<String> {
        if self.options.is_null() { Ok(String::new()) } else { self.options.as_text().get() }
    }

    fn is_native_with_wide_offsets(&self) -> Result<bool> {
        Ok(self.format != 0 && self.code.first(self.size)?.get(NATIVE_MAGIC.len()) == Some(&1))
    }

    fn compile(&self, piece: &[u8], log: &mut String) -> Result<Contents> {
        // Intel's translator would end the process.
        let mut contents =
            spirv::read(piece).ok_or_else(|| violation!(code::BUILD_FAILURE, "broken SPIR-V"))?;
        let Some(Constants { count, ids, values }) =
            (!self.constants.is_null()).then(|| self.constants.get()).transpose()?
        else {
            return Ok(contents);
        };
        for (id, value) in ids.first(*count as usize)?.iter().zip(values.first(*count as usize)?) {
            let size = *contents.constants.get(id).ok_or(code::BUILD_FAILURE)?;
            let _ = writeln!(log, "constant {id}: {:?}", value.first(size)?);
            contents.values.insert(*id, value.first(size)?.to_vec());
        }
        Ok(contents)
    }
}

fn build(
    context: Context,
    device: usize,
    sources: &[&Source],
    options: &str,
    log: &mut String,
) -> Result<Module> {
    let _ = writeln!(log, "options: {options}");
    if let Some(unknown) = options.split_whitespace().find(|option| !option.starts_with('-')) {
        let _ = writeln!(log, "error: unknown option {unknown}");
        return Err(code::BUILD_FAILURE);
    }
    let has_wide_offsets = options.split_whitespace().any(|option| option == WIDE_OFFSETS)
        || sources[0].is_native_with_wide_offsets()?;
    let (mut all, mut native) = (Contents::default(), NATIVE_MAGIC.to_vec());
    native.push(has_wide_offsets.into());
    for source in sources {
        for piece in source.pieces()? {
            let Contents { kernels, globals, exports, imports, values, .. } =
                source.compile(piece, log)?;
            all.kernels.extend(kernels);
            all.globals.extend(globals);
            all.exports.extend(exports);
            all.imports.extend(imports);
            all.values.extend(values);
            native.extend(piece.len().to_le_bytes().iter().chain(piece));
        }
    }
    let Contents { kernels, globals, exports, imports, values, .. } = all;
    let name = |kernel: &EntryPoint| CString::new(&*kernel.name).unwrap_or_default();
    let mut module = Module {
        has_imports: imports.iter().any(|import| !exports.contains(import)),
        has_wide_offsets,
        kernel_names: kernels.iter().map(name).collect(),
        globals: Vec::new(),
        constants: values,
        context,
        device,
        kernels,
        exports,
        native,
    };
    for (names, size) in globals {
        let (kind, owner) = (Kind::Device, module.context.handle);
        let request = Request { kind, size: size.max(1), alignment: 64, device, owner };
        let address = memory::allocate(request).or_else(|e| module.free_globals().and(Err(e)))?;
        module.globals.push((names, address, size));
    }
    Ok(module)
}

impl Module {
    fn free_globals(&self) -> Result {
        self.globals.iter().try_for_each(|(_, address, _)| memory::free(*address).map(drop))
    }
}

pub fn create(
    context: usize,
    device: usize,
    desc: Desc<0x1b, Source>,
    module: Out<usize>,
    log: Out<usize>,
) -> Result {
    let (context, device, desc) =
        (context::get(context)?, device::find(device)?.index, desc.get()?);
    let own = desc.checked()?;
    // SAFETY: `Program` has the fields of that type, and the caller vouches for the chain.
    let program = unsafe { desc.extension::<Program>(0x2_0002).map(|program| &*program) };
    let linked = program.map(|program| program.sources(own.format)).transpose()?;
    let sources = linked.as_ref().map_or(vec![own], |linked| linked.iter().collect());
    // Intel's driver builds all sources with one string, which it joins with no space between.
    let options = [own].into_iter().chain(linked.iter().flatten()).map(Source::options);
    let (options, mut text) = (options.collect::<Result<String>>()?, String::new());
    let built = module
        .set_with(|| Ok(MODULES.insert(build(context, device, &sources, &options, &mut text)?)));
    if !log.is_null() {
        log.set(LOGS.insert(text))?;
    }
    built
}

pub fn destroy(module: usize) -> Result {
    let module = MODULES.remove(module)?;
    require!(Arc::strong_count(&module) == 1, code::IN_USE, "the module still has kernels");
    module.free_globals()
}

pub fn properties(module: usize, out: Properties<0x1c, u32>) -> Result {
    let has_imports = MODULES.get(module)?.has_imports;
    out.update(|out| out.set(has_imports.into()))
}

pub fn native_binary(module: usize, size: Out<usize>, bytes: *mut u8) -> Result {
    let native = &MODULES.get(module)?.native;
    size.update(|size| {
        if !bytes.is_null() {
            require!(*size >= native.len(), code::INVALID_SIZE, "no room for the binary");
            // SAFETY: the caller's buffer has the size that it gave.
            unsafe { bytes.copy_from(native.as_ptr(), native.len()) };
        }
        *size = native.len();
        Ok(())
    })
}

pub fn kernel_names(module: usize, count: Out<u32>, names: Out<*const c_char>) -> Result {
    let module = MODULES.get(module)?;
    enumerate_plain(module.kernel_names.iter().map(|name| name.as_ptr()).collect(), count, names)
}

pub fn global(module: usize, name: Text, size: Out<usize>, address: Out<Address>) -> Result {
    let (module, name) = (MODULES.get(module)?, name.get()?);
    let found = module.globals.iter().find(|global| global.0.contains(&name));
    let (_, base, bytes) = found.ok_or(code::INVALID_GLOBAL_NAME)?;
    size.set_if_asked(*bytes)?;
    address.set_if_asked(*base)
}

/// A kernel has no address.
pub fn function_pointer(handle: usize, name: Text, address: Out<Address>) -> Result {
    let (module, name) = (MODULES.get(handle)?, name.get()?);
    let is_kernel = module.kernels.iter().any(|kernel| kernel.name == name);
    let position = module.exports.iter().position(|export| *export == name && !is_kernel);
    address.set((handle << 4) + position.ok_or(code::INVALID_FUNCTION_NAME)?)
}

pub fn log_text(log: usize, size: Out<usize>, text: *mut c_char) -> Result {
    give_text(&LOGS.get(log)?, size, text)
}

pub fn destroy_log(log: usize) -> Result {
    LOGS.remove(log).map(drop)
}
