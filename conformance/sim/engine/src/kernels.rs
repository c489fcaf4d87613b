//! Urchin's own kernels, run on the host with every access checked as a GPU checks it.

use std::ops::Range;

use urchin_sim_kernels::{self as compiled, Access};

use crate::{Error, Launch, Result, arena, memory, require, settings, violation};

#[derive(Clone, Copy)]
pub struct Kernel(&'static compiled::Kernel);

/// Urchin's kernel of this name, if there is one.
pub fn find(name: &str) -> Option<Kernel> {
    compiled::find(name).map(Kernel)
}

pub fn all() -> impl Iterator<Item = Kernel> {
    compiled::all().iter().map(Kernel)
}

impl Kernel {
    pub fn name(self) -> &'static str {
        self.0.name().to_str().unwrap_or_default()
    }

    pub fn parameter_sizes(self) -> [usize; 3] {
        [size_of::<usize>(), size_of::<usize>(), self.0.params_size()]
    }

    /// # Safety
    /// The pageable memory that the launch names is valid.
    pub(crate) unsafe fn run(self, launch: &Launch, random: &mut fastrand::Rng) -> Result {
        let Launch { grid: [groups, ..], block: [group_size, ..], name, arguments, .. } = launch;
        let fits = arguments.iter().map(Vec::len).eq(self.parameter_sizes())
            && [&launch.grid[1..], &launch.block[1..]] == [[1, 1]; 2];
        require!(fits, Error::IllegalAddress, "{name} cannot be launched as {launch:?}");
        let pointers: Vec<usize> = launch.pointers().collect();
        let (dst, src, params) = (pointers[0], pointers[1], &arguments[2][..]);
        let threads =
            compiled::Launch { groups: *groups, group_size: *group_size, dst, src, params };

        let (writable, readable) = (Window::around(dst), Window::around(src));
        let mut fault = None;
        let (first, backwards) = (random.u32(..*groups), random.bool());
        for step in 0..*groups {
            let group = (first + if backwards { groups - step } else { step }) % groups;
            let mut locate = |access: Access| {
                let place = if access.is_store { &writable } else { &readable }.locate(access);
                place.map_err(|error| fault.get_or_insert((error, access))).ok()
            };
            // SAFETY: a window gives places in its allocation, or in pageable memory.
            unsafe { self.0.run_group(&threads, group, &mut locate) };
            if let Some((error, access)) = fault {
                return Err(violation!(error, "{name} faulted at {access:x?}: {error:?}"));
            }
        }
        Ok(())
    }
}

/// What a kernel may reach through one of its pointers.
struct Window {
    range: Range<usize>,
    /// The distance from where a byte is stored to its address.
    shift: usize,
}

impl Window {
    fn around(pointer: usize) -> Self {
        let pageable = pointer != 0 && !arena::overlaps(pointer..pointer + 1);
        let range = match memory::find(pointer) {
            Some(allocation) => allocation.range(),
            None if pageable && settings::get().pageable_access => 0..usize::MAX,
            None => 0..0,
        };
        Self { range, shift: pointer - memory::backing(pointer) as usize }
    }

    fn locate(&self, Access { address, size, .. }: Access) -> Result<*mut u8> {
        if address & (size - 1) != 0 {
            Err(Error::MisalignedAddress)
        } else if address < self.range.start || address.saturating_add(size) > self.range.end {
            Err(Error::IllegalAddress)
        } else {
            Ok((address - self.shift) as *mut u8)
        }
    }
}
