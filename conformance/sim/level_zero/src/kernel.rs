//! Kernels, which hold their arguments and group size until a launch captures them.

use std::ffi::c_char;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use urchin_sim_engine::{
    In, Launch, Out, Result, Table, Text, kernels, require, violation, write_text,
};

use crate::abi::{Desc, INVALID, Properties, code, give_text};
use crate::command::size_around;
use crate::list::{List, Run};
use crate::model::{self, CORES_PER_TILE, LOCAL_MEMORY, MAX_GROUP_SIZE};
use crate::module::{MODULES, Module};
use crate::spirv::{EntryPoint, Parameter};

const SUB_GROUP_SIZE: u32 = 32;
const ANY_USM: u32 = 0b111;

pub struct Kernel {
    entry: EntryPoint,
    settings: Mutex<Settings>,
    /// Taken when the kernel is destroyed, though a regular list may still name it.
    life: Mutex<Option<Life>>,
}

struct Life {
    module: Arc<Module>,
    runs: Vec<Run>,
}

#[derive(Default)]
struct Settings {
    /// Each one's bytes, and its local memory.
    arguments: Vec<Option<(Vec<u8>, usize)>>,
    group: Option<[u32; 3]>,
    offset: [u32; 3],
    indirect_access: u32,
}

impl Settings {
    fn local_memory(&self) -> usize {
        self.arguments.iter().flatten().map(|(_, local)| local).sum()
    }

    fn cooperative_groups(&self) -> u32 {
        let threads = self.group.map_or(1, |group| group.iter().product());
        let by_memory = LOCAL_MEMORY.checked_div(self.local_memory()).unwrap_or(64) as u32;
        CORES_PER_TILE * (2 * MAX_GROUP_SIZE / threads).min(by_memory)
    }
}

static KERNELS: Table<Kernel> = Table::new("kernel");

pub fn get(kernel: usize) -> Result<Arc<Kernel>> {
    KERNELS.get(kernel)
}

impl Kernel {
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    fn touch(&self) -> Result<MutexGuard<'_, Settings>> {
        self.settings.try_lock().ok_or_else(|| violation!(INVALID, "two threads are in one kernel"))
    }

    fn alive<T>(&self, with: impl FnOnce(&mut Life) -> T) -> Result<T> {
        let outcome = self.life.lock().as_mut().map(with);
        outcome.ok_or_else(|| violation!(INVALID, "{} has been destroyed", self.name()))
    }

    pub fn require_alive(&self) -> Result {
        self.alive(|_| ())
    }

    pub fn is_part_of(&self, run: &Run) -> Result {
        self.alive(|life| {
            if life.runs.len().is_power_of_two() {
                life.runs.retain(|run| !run.is_over());
            }
            life.runs.push(run.clone());
        })
    }

    pub fn capture(&self, list: &List, grid: [u32; 3], cooperative: bool) -> Result<Launch> {
        let (settings, name) = (self.touch()?, self.name().to_owned());
        let home = self.alive(|life| (life.module.context.handle, life.module.device))?;
        let is_home = home == (list.place.context.handle, list.place.device_index);
        require!(is_home, INVALID, "{name} was built for another context or device");
        let arguments = settings.arguments.iter().map(|each| Some(each.as_ref()?.0.clone()));
        let (Some(arguments), Some(block)) = (arguments.collect(), settings.group) else {
            return Err(violation!(INVALID, "{name} lacks an argument or its group size"));
        };
        let fits = grid.iter().zip(model::MAX_GROUP_COUNTS).all(|(n, most)| (1..=most).contains(n));
        require!(fits, INVALID, "{name} cannot have {grid:?} groups");
        let (local_memory, offset) = (settings.local_memory(), settings.offset);
        require!(local_memory <= LOCAL_MEMORY, INVALID, "{local_memory} bytes of local memory");
        let groups: u128 = grid.iter().copied().map(u128::from).product();
        let can_meet = !cooperative || groups <= settings.cooperative_groups().into();
        require!(can_meet, INVALID, "{groups} groups cannot all run at once");
        let has_wide_offsets = self.alive(|life| life.module.has_wide_offsets)?;
        let is_cut = |(bytes, _): &(Vec<u8>, usize)| {
            let size = bytes[..].try_into().ok().map(usize::from_ne_bytes).map(size_around);
            size.is_some_and(|size| model::get().card.outgrows_surfaces(size))
        };
        let reaches_all = has_wide_offsets || !settings.arguments.iter().flatten().any(is_cut);
        require!(reaches_all, INVALID, "{name} was not built for allocations past 4 GiB");
        // Any kernel but Urchin's own may have a pointer inside a value.
        let can_follow = settings.indirect_access == ANY_USM || kernels::find(&name).is_some();
        require!(can_follow, INVALID, "{name} is launched without indirect access");
        Ok(Launch {
            name,
            grid,
            block,
            offset,
            local_memory,
            arguments,
            cooperative,
            cluster: None,
            constants: self.alive(|life| life.module.constants.clone())?,
        })
    }
}

#[repr(C)]
pub struct Named {
    flags: u32,
    name: Text,
}

pub fn create(module: usize, desc: Desc<0x1d, Named>, kernel: Out<usize>) -> Result {
    let (module, name) = (MODULES.get(module)?, desc.get()?.checked()?.name.get()?);
    require!(!module.has_imports, code::MODULE_UNLINKED, "the module has unresolved imports");
    let entry = module.kernels.iter().find(|entry| entry.name == name);
    let entry = entry.ok_or(code::INVALID_KERNEL_NAME)?.clone();
    let arguments = vec![None; entry.parameters.len()];
    let settings = Mutex::new(Settings { arguments, ..Settings::default() });
    let life = Mutex::new(Some(Life { module, runs: Vec::new() }));
    kernel.set_with(|| Ok(KERNELS.insert(Kernel { entry, settings, life })))
}

pub fn destroy(kernel: usize) -> Result {
    let life = KERNELS.remove(kernel)?.life.lock().take();
    let is_idle = life.iter().flat_map(|life| &life.runs).all(Run::is_over);
    require!(is_idle, code::IN_USE, "the kernel is still running");
    Ok(())
}

/// A wrong index or size is an error that the spec has the driver report, and no violation.
/// Intel's takes a value that is too long, and leaves the rest.
pub fn set_argument(kernel: usize, index: u32, size: usize, value: In<u8>) -> Result {
    let kernel = get(kernel)?;
    let parameter = kernel.entry.parameters.get(index as usize);
    let argument = match (*parameter.ok_or(code::INVALID_ARGUMENT_INDEX)?, value.is_null()) {
        (Parameter::Local, true) if size > 0 => (Vec::new(), size),
        (Parameter::Pointer, true) if size == 8 => (vec![0; 8], 0),
        (Parameter::Pointer, false) if size == 8 => (value.first(8)?.to_vec(), 0),
        (Parameter::Value(own), false) if size == own => (value.first(size)?.to_vec(), 0),
        (Parameter::Value(own), false) if model::get().release.is_some() => match size > own {
            true => (value.first(own)?.to_vec(), 0),
            false => return Err(INVALID),
        },
        _ => return Err(code::INVALID_ARGUMENT_SIZE),
    };
    kernel.touch()?.arguments[index as usize] = Some(argument);
    Ok(())
}

pub fn set_group_size(kernel: usize, x: u32, y: u32, z: u32) -> Result {
    let (kernel, group) = (get(kernel)?, [x, y, z]);
    let fits = (1..=MAX_GROUP_SIZE).contains(&x.saturating_mul(y).saturating_mul(z));
    if !fits || ![[0; 3], group].contains(&kernel.entry.group_size) {
        return Err(code::INVALID_GROUP_SIZE);
    }
    kernel.touch()?.group = Some(group);
    Ok(())
}

pub fn set_offset(kernel: usize, x: u32, y: u32, z: u32) -> Result {
    model::require_extension(model::GLOBAL_OFFSET)?;
    get(kernel)?.touch()?.offset = [x, y, z];
    Ok(())
}

pub fn set_indirect_access(kernel: usize, flags: u32) -> Result {
    get(kernel)?.touch()?.indirect_access = flags;
    Ok(())
}

pub fn set_cache_config(kernel: usize, flags: u32) -> Result {
    require!(flags <= 2, code::INVALID_ENUMERATION, "the cache flags {flags} exclude each other");
    get(kernel)?.touch().map(drop)
}

/// Like Intel's driver, this ignores a group size that the kernel requires.
pub fn suggest_group_size(
    kernel: usize,
    x: u32,
    y: u32,
    z: u32,
    to_x: Out<u32>,
    to_y: Out<u32>,
    to_z: Out<u32>,
) -> Result {
    get(kernel)?;
    require!(x > 0 && y > 0 && z > 0, INVALID, "a global size of 0");
    let mut room = 256;
    [(x, to_x), (y, to_y), (z, to_z)].into_iter().try_for_each(|(global, out)| {
        let size = (1..=room).rev().find(|&size| global.is_multiple_of(size)).unwrap_or(1);
        room /= size;
        out.set(size)
    })
}

pub fn cooperative_groups(kernel: usize, count: Out<u32>) -> Result {
    count.set(get(kernel)?.touch()?.cooperative_groups())
}

#[repr(C)]
pub struct Facts {
    arguments: u32,
    required_group_size: [u32; 3],
    required_sub_groups: u32,
    required_sub_group_size: u32,
    max_sub_group_size: u32,
    max_sub_groups: u32,
    local_private_and_spill_bytes: [u32; 3],
    uuid: [u8; 32],
}

pub fn properties(kernel: usize, out: Properties<0x1e, Facts>) -> Result {
    const PREFERRED_MULTIPLE: u32 = 0x21;
    let entry = &get(kernel)?.entry;
    let size = if entry.sub_group_size > 0 { entry.sub_group_size } else { SUB_GROUP_SIZE };
    out.update(|out| {
        out.extend(PREFERRED_MULTIPLE, size);
        out.set(Facts {
            arguments: entry.parameters.len() as u32,
            required_group_size: entry.group_size,
            required_sub_groups: 0,
            required_sub_group_size: entry.sub_group_size,
            max_sub_group_size: size,
            max_sub_groups: MAX_GROUP_SIZE / size,
            local_private_and_spill_bytes: [0; 3],
            uuid: [0; 32],
        })
    })
}

pub fn name(kernel: usize, size: Out<usize>, name: *mut c_char) -> Result {
    give_text(get(kernel)?.name(), size, name)
}

/// The caller passes the address of its pointer to the buffer.
pub fn attributes(kernel: usize, size: Out<u32>, buffer: In<*mut c_char>) -> Result {
    let text = match get(kernel)?.entry.group_size {
        [0, ..] => String::new(),
        [x, y, z] => format!("reqd_work_group_size({x},{y},{z})"),
    };
    let buffer = if buffer.is_null() { std::ptr::null_mut() } else { *buffer.get()? };
    size.update(|size| {
        // SAFETY: the caller's buffer is null, or has the size that it gave.
        *size = unsafe { write_text(&text, buffer, *size as usize) } as u32 + 1;
        Ok(())
    })
}
