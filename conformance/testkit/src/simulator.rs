//! Observes a simulated driver in this process, and injects faults into it.

use std::ffi::c_char;
use std::mem::ManuallyDrop;

use libloading::Library;
use serde::Deserialize;

use crate::Target;

/// The `urchin_sim_*` functions of the driver that a child of [`Target::in_child`] runs on.
pub struct Simulator(ManuallyDrop<Library>);

/// What a call that is made to fail reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The vendor's unknown error, once.
    Unknown,
    /// A lack of memory, once.
    OutOfMemory,
    /// The loss of the device, from then on.
    Lost,
}

/// A launch of an application's kernel, as it reached the driver.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
pub struct Launch {
    pub name: String,
    /// In groups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Where the driver itself takes a global offset.
    pub offset: [u32; 3],
    pub local_memory: usize,
    pub cooperative: bool,
    pub cluster: Option<[u32; 3]>,
    pub arguments: Vec<Vec<u8>>,
}

impl Simulator {
    /// The exit status of a process that broke one of a driver's rules, or leaked.
    pub const VERDICT: i32 = 86;

    /// `None` for a target that is not simulated.
    pub fn of(target: Target) -> Option<Self> {
        // SAFETY: it is the file that the backend opens, and it is never closed.
        let library = unsafe { Library::new(target.simulator()?) }.unwrap();
        Some(Self(ManuallyDrop::new(library)))
    }

    /// The fills, copies, kernels and graph launches issued so far.
    pub fn commands(&self) -> u64 {
        self.counter("urchin_sim_commands")
    }

    /// Allocations and handles that have yet to be released.
    pub fn live_objects(&self) -> u64 {
        self.counter("urchin_sim_live_objects")
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.counter("urchin_sim_allocated_bytes")
    }

    /// The bytes that Level Zero's copy groups have been given to copy.
    pub fn copy_engine_bytes(&self) -> u64 {
        self.counter("urchin_sim_copy_engine_bytes")
    }

    /// Sets the bytes that each device has, and the most host memory that can be pinned.
    pub fn set_memory(&self, bytes: usize) {
        // SAFETY: this is its signature.
        unsafe { self.function::<extern "C" fn(u64)>("urchin_sim_set_memory")(bytes as u64) }
    }

    /// Fails the `n`-th call from now, where 1 is the next. With 0, no call fails.
    pub fn fail_call(&self, n: u64, fault: Fault) {
        // SAFETY: this is its signature.
        unsafe { self.function::<extern "C" fn(u64, u32)>("urchin_sim_fail_call")(n, fault as u32) }
    }

    /// The name of the call that was made to fail, once one has been.
    pub fn failed_call(&self) -> Option<String> {
        type Get = unsafe extern "C" fn(*mut c_char, usize) -> usize;
        // SAFETY: this is its signature, and `text` gives the room that it states.
        text(|buffer, room| unsafe { self.function::<Get>("urchin_sim_failed_call")(buffer, room) })
    }

    /// The last 1,024 launches of kernels other than Urchin's own, in the order that they ran.
    pub fn launches(&self) -> Vec<Launch> {
        type Get = unsafe extern "C" fn(u64, *mut c_char, usize) -> usize;
        let launches = (0..self.counter("urchin_sim_launches")).filter_map(|position| {
            // SAFETY: this is its signature, and `text` gives the room that it states.
            text(|json, room| unsafe {
                self.function::<Get>("urchin_sim_launch")(position, json, room)
            })
        });
        launches.map(|json| serde_json::from_str(&json).unwrap()).collect()
    }

    fn counter(&self, name: &str) -> u64 {
        // SAFETY: every counter has this signature.
        unsafe { self.function::<extern "C" fn() -> u64>(name)() }
    }

    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        *unsafe { self.0.get::<F>(name.as_bytes()) }.unwrap()
    }
}

/// Reads from a function that writes as `snprintf` does. `None` if it has nothing to say.
fn text(write: impl Fn(*mut c_char, usize) -> usize) -> Option<String> {
    let mut bytes = vec![0u8; write(std::ptr::null_mut(), 0) + 1];
    write(bytes.as_mut_ptr().cast(), bytes.len());
    bytes.pop();
    (!bytes.is_empty()).then(|| String::from_utf8(bytes).unwrap())
}
