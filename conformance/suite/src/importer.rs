//! IPC handles, and a second process that opens them for a case.

use std::cell::RefCell;
use std::ptr::{null, null_mut};

use serde::{Deserialize, Serialize};
use urchin_client::abi::*;
use urchin_client::{Result, Transfer};

use crate::cases::usm::ask;
use crate::outcome::{Outcome, Stop, same, same_bytes};
use crate::rig::Rig;
use crate::script::noise;

pub fn needs_ipc(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_IPC_MEMORY_SUPPORT_EXP, "IPC of memory")
}

/// A handle's bytes where the adapter keeps them, until this is dropped.
pub struct Exported<'a>(&'a Rig, &'a [u8]);

impl std::ops::Deref for Exported<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.1
    }
}

impl Drop for Exported<'_> {
    fn drop(&mut self) {
        let Self(rig, bytes) = *self;
        let _ = ur!(rig, urIPCPutMemHandleExp(rig.context.raw(), bytes.as_ptr().cast_mut().cast()));
    }
}

pub fn try_export(rig: &Rig, memory: *mut u8) -> Result<Exported<'_>> {
    let (mut data, mut size) = (null_mut(), 0);
    ur!(rig, urIPCGetMemHandleExp(rig.context.raw(), memory.cast(), &mut data, &mut size))?;
    Ok(Exported(rig, trusting!(std::slice::from_raw_parts(data.cast(), size))))
}

pub fn export(rig: &Rig, memory: *mut u8) -> Outcome<Exported<'_>> {
    needs_ipc(rig).and_then(|()| Ok(try_export(rig, memory)?))
}

pub fn open(rig: &Rig, handle: &[u8]) -> Result<*mut u8> {
    let (data, mut memory) = (handle.as_ptr().cast_mut().cast(), null_mut());
    let (context, device) = (rig.context.raw(), rig.device.raw());
    ur!(rig, urIPCOpenMemHandleExp(context, device, data, handle.len(), &mut memory))?;
    Ok(memory.cast())
}

pub fn close(rig: &Rig, memory: *mut u8) -> Result {
    ur!(rig, urIPCCloseMemHandleExp(rig.context.raw(), memory.cast()))
}

/// What the second process is asked to do. Most act on the last memory that it has open.
#[derive(Serialize, Deserialize)]
pub enum Errand {
    Open(Vec<u8>),
    FindStale(Vec<u8>),
    /// Checks for this many bytes of the noise with this salt.
    Expect(usize, usize),
    /// Fills this many bytes with a pattern, and does not wait.
    Fill(Vec<u8>, usize),
    Finish,
    Close,
}

thread_local! {
    static OPEN: RefCell<Vec<*mut u8>> = const { RefCell::new(Vec::new()) };
}

impl Errand {
    pub fn run(&self, rig: &Rig) -> Outcome {
        let last = || OPEN.with_borrow(|open| open.last().copied().unwrap_or(null_mut()));
        match *self {
            Self::Open(ref handle) => {
                let memory = open(rig, handle)?;
                OPEN.with_borrow_mut(|open| open.push(memory));
                let kind: ur_usm_type_t = ask(&rig.context, memory, UR_USM_ALLOC_INFO_TYPE)?;
                same("the type of opened memory", kind, UR_USM_TYPE_DEVICE)
            }
            Self::FindStale(ref handle) => match open(rig, handle) {
                Ok(_) => Err(Stop::failed("no refusal", "a handle of freed memory was opened")),
                Err(error) => {
                    same("a stale handle's code", error.code, UR_RESULT_ERROR_INVALID_VALUE)
                }
            },
            Self::Expect(salt, size) => {
                let mut found = vec![0; size];
                let copy = Transfer::Copy { dst: found.as_mut_ptr(), src: last(), size };
                trusting!(rig.queue.enqueue_raw(&copy, true, 0, null(), null_mut()))?;
                same_bytes("the opened memory", &found, &noise(salt, size))
            }
            Self::Fill(ref pattern, size) => {
                Ok(trusting!(rig.queue.submit(&Transfer::Fill { dst: last(), pattern, size }))?)
            }
            Self::Finish => Ok(rig.queue.finish()?),
            Self::Close => Ok(close(rig, OPEN.with_borrow_mut(Vec::pop).unwrap_or(null_mut()))?),
        }
    }
}
