//! Device memory between two processes.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use urchin_client::{Allocation, Gate, Kind};

use super::virtual_memory::write;
use super::{KIB, MIB};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::importer::Errand::{Close, Expect, Fill, FindStale, Finish, Open};
use crate::importer::{close, export, needs_ipc, open};
use crate::outcome::{Outcome, same};
use crate::rig::Rig;
use crate::runner::SecondProcess;
use crate::script::{noise, repeated};

pub fn add(catalog: &mut Catalog) {
    let rule = "Two processes see each other's writes to exported memory.";
    catalog.code("ipc/two-processes", Spec, rule, two_processes);
    let rule = "Freed memory is reused only once its importer has closed it or died.";
    catalog.code("ipc/freed", Urchin, rule, freed);
    let rule = "Memory that an importer has open outlasts its context.";
    catalog.code("ipc/context-ended", Urchin, rule, context_ended);
    let rule = "A later export is other memory, though the driver may give it the same handle.";
    catalog.code("ipc/one-after-another", Urchin, rule, one_after_another);
    let rule = "A process can open its own handle, and ask for a handle's size alone.";
    catalog.code("ipc/own-process", Urchin, rule, own_process);
}

fn holding(rig: &Rig, salt: usize, size: usize) -> Outcome<Allocation> {
    let memory = rig.holding(Kind::Device, &noise(salt, size))?;
    rig.queue.finish()?;
    Ok(memory)
}

fn two_processes(rig: &Rig) -> Outcome {
    needs_ipc(rig)?;
    let mut other = SecondProcess::start()?;
    // Small blocks share one of the driver's pages, so two of them are open at once.
    let all = [3000, 3000, 3 * MIB].into_iter().enumerate();
    let all: Vec<_> = all.map(|(salt, size)| holding(rig, salt, size)).collect::<Outcome<_>>()?;
    let handles: Vec<_> = all.iter().map(|it| export(rig, it.start())).collect::<Outcome<_>>()?;
    for (salt, (memory, handle)) in all.iter().zip(&handles).enumerate() {
        other.run([Open(handle.to_vec()), Expect(salt, memory.size())])?;
    }
    for memory in all.iter().rev() {
        let size = memory.size();
        rig.queue.write(memory, 0, &noise(7, size))?;
        rig.queue.finish()?;
        // An address inside is a second open of the same block. Its close comes under the fill.
        let inner = export(rig, memory.at(300))?;
        other.run([Expect(7, size), Open(inner.to_vec()), Fill(vec![1, 2, 3], size - 300)])?;
        other.run([Close, Close, Finish])?;
        let expected = [&noise(7, size)[..300], &repeated(&[1, 2, 3], size - 300)].concat();
        rig.holds("what the importer wrote", memory, &expected)?;
    }
    other.finish()
}

fn freed(rig: &Rig) -> Outcome {
    const SIZE: usize = 64 * KIB;
    needs_ipc(rig)?;
    let (rig, mut other) = (&rig.with_new_context()?, SecondProcess::start()?);
    let mut addresses = Vec::new();
    for (salt, is_on_queue) in [(1, false), (2, true)] {
        let (queue, context) = (rig.queue.raw(), rig.context.raw());
        let (memory, bytes) = (on_the_queue(rig, SIZE)?, noise(salt, SIZE));
        write(&rig.queue, memory.cast(), &bytes)?;
        let handle = export(rig, memory.cast())?;
        other.run([Open(handle.to_vec())])?;
        match is_on_queue {
            true => ur!(rig, urEnqueueUSMFreeExp(queue, null_mut(), memory, 0, null(), null_mut())),
            false => ur!(rig, urUSMFree(context, memory)),
        }?;
        addresses.push(memory.cast());
        let next = on_the_queue(rig, SIZE)?;
        ur!(rig, urUSMFree(context, next))?;
        require!(next != memory, "a pool reuses memory that another process has open");
        let later: Vec<_> = (0..4).map(|_| plain(rig, SIZE)).collect::<Outcome<_>>()?;
        require!(later.iter().all(|it| it.start() != memory.cast()), "open memory is reused");
        other.run([Expect(salt, SIZE), FindStale(handle.to_vec())])?;
    }
    other.run([Close, Finish])?;
    let mut taken = Vec::new();
    comes_back(rig, addresses[1], SIZE, &mut taken)?;
    drop(other);
    comes_back(rig, addresses[0], SIZE, &mut taken)
}

fn on_the_queue(rig: &Rig, size: usize) -> Outcome<*mut c_void> {
    let (queue, pool, none, mut memory) = (rig.queue.raw(), null_mut(), null_mut(), null_mut());
    ur!(rig, urEnqueueUSMDeviceAllocExp(queue, pool, size, null(), 0, null(), &mut memory, none))?;
    Ok(memory)
}

/// Zeroed device memory, with no padding for an alignment.
fn plain(rig: &Rig, size: usize) -> Outcome<Allocation> {
    let memory = rig.context.allocate(&rig.device, Kind::Device, size)?;
    rig.queue.write(&memory, 0, &vec![0; size])?;
    Ok(memory)
}

/// Allocates until it gets that address.
fn comes_back(rig: &Rig, address: *mut u8, size: usize, taken: &mut Vec<Allocation>) -> Outcome {
    let deadline = Instant::now() + Gate::TIMEOUT;
    while taken.push_mut(plain(rig, size)?).start() != address {
        require!(Instant::now() < deadline, "memory that no process has open stays taken");
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Has the other process open memory of a context that then ends.
fn lend(rig: &Rig, other: &mut SecondProcess, salt: usize) -> Outcome {
    let rig = &rig.with_new_context()?;
    let memory = holding(rig, salt, 64 * KIB)?;
    other.run([Open(export(rig, memory.start())?.to_vec())])
}

fn context_ended(rig: &Rig) -> Outcome {
    needs_ipc(rig)?;
    let mut other = SecondProcess::start()?;
    lend(rig, &mut other, 1)?;
    let _next = holding(rig, 2, 64 * KIB)?;
    other.run([Expect(1, 64 * KIB), Close, Finish])?;
    other.finish()
}

fn one_after_another(rig: &Rig) -> Outcome {
    needs_ipc(rig)?;
    let mut other = SecondProcess::start()?;
    for salt in 1..4 {
        let rig = &rig.with_new_context()?;
        let memory = holding(rig, salt, salt * MIB)?;
        let handle = export(rig, memory.start())?;
        other.run([Open(handle.to_vec()), Expect(salt, memory.size()), Close, Finish])?;
    }
    other.finish()
}

fn own_process(rig: &Rig) -> Outcome {
    let (memory, mut size) = (holding(rig, 0, KIB)?, 0);
    let handle = export(rig, memory.at(8))?;
    ur!(
        rig,
        urIPCGetMemHandleExp(rig.context.raw(), memory.start().cast(), null_mut(), &mut size)
    )?;
    same("the size alone", size, handle.len())?;
    let opened = open(rig, &handle)?;
    close(rig, opened)?;
    same("the opened address", opened, memory.at(8))
}
