//! What events tell: their origin, their times and their end.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver, Sender};

use urchin_client::abi::*;
use urchin_client::{Command, End, Event, Gate, Kind, Side, Transfer};

use super::MIB;
use super::ordering::is_pending;
use crate::Demand::Spec;
use crate::case::Catalog;
use crate::outcome::{Outcome, same};
use crate::rig::{Rig, open};
use crate::script::noise;

pub fn add(catalog: &mut Catalog) {
    catalog.code(
        "event/info",
        Spec,
        "An event names its queue, its context and its command.",
        info,
    );
    catalog.code(
        "event/profiling",
        Spec,
        "A command's times follow each other and those of the command before.",
        profiling,
    );
    catalog.code(
        "event/profiling-alone",
        Spec,
        "A command on an idle queue has its times as soon as its event is complete.",
        profiling_alone,
    );
    catalog.code(
        "event/timestamps",
        Spec,
        "Timestamps follow each other, on a queue that does not profile.",
        timestamps,
    );
    catalog.code(
        "event/callback",
        Spec,
        "A callback is called, even if it is set after its event is complete.",
        callback,
    );
    catalog.code(
        "event/callback-waits",
        Spec,
        "A callback is not called before its event is complete.",
        callback_waits,
    );
    catalog.code(
        "event/queue-empty",
        Spec,
        "A queue is empty exactly when its work is done.",
        queue_empty,
    );
}

fn info(rig: &Rig) -> Outcome {
    let (memory, buffer) = (rig.allocate(Kind::Device, 256)?, rig.context.buffer(64)?);
    let (dst, src, pattern, size) = (memory.start(), memory.at(128), &[1][..], 64);
    let host = rig.holding(Kind::Pageable, &[0; 64])?;
    let (inner, outer) = ((End::Buffer(buffer.raw()), 0), (End::Host(host.start()), 0));
    let command = |command| trusting!(rig.queue.command(&command, &[]));
    let other = rig.context.buffer(64)?;
    let spare = (End::Buffer(other.raw()), 0);
    let side = Side { origin: ur_rect_offset_t { x: 0, y: 0, z: 0 }, row_pitch: 0, slice_pitch: 0 };
    let region = ur_rect_region_t { width: 8, height: 2, depth: 2 };
    let boxes = |dst, src| command(Command::BoxCopy { dst: (dst, side), src: (src, side), region });
    for (event, kind) in [
        (command(Command::Usm(Transfer::Fill { dst, pattern, size })), UR_COMMAND_USM_FILL),
        (command(Command::Usm(Transfer::Copy { dst, src, size })), UR_COMMAND_USM_MEMCPY),
        (
            command(Command::BufferFill { buffer: buffer.raw(), pattern, offset: 0, size }),
            UR_COMMAND_MEM_BUFFER_FILL,
        ),
        (command(Command::BufferCopy { dst: outer, src: inner, size }), UR_COMMAND_MEM_BUFFER_READ),
        (
            command(Command::BufferCopy { dst: inner, src: outer, size }),
            UR_COMMAND_MEM_BUFFER_WRITE,
        ),
        (command(Command::BufferCopy { dst: spare, src: inner, size }), UR_COMMAND_MEM_BUFFER_COPY),
        (boxes(outer.0, inner.0), UR_COMMAND_MEM_BUFFER_READ_RECT),
        (boxes(inner.0, outer.0), UR_COMMAND_MEM_BUFFER_WRITE_RECT),
        (boxes(spare.0, inner.0), UR_COMMAND_MEM_BUFFER_COPY_RECT),
        (rig.queue.marker(&[]), UR_COMMAND_EVENTS_WAIT),
        (rig.queue.barrier(&[]), UR_COMMAND_EVENTS_WAIT_WITH_BARRIER),
    ] {
        rig.queue.finish()?;
        let event = event?;
        same("the event's command", event.info(UR_EVENT_INFO_COMMAND_TYPE)?, kind)?;
        same("the event's queue", event.info(UR_EVENT_INFO_COMMAND_QUEUE)?, rig.queue.raw())?;
        same("the event's context", event.info(UR_EVENT_INFO_CONTEXT)?, rig.context.raw())?;
        same("the event's status", event.status()?, UR_EVENT_STATUS_COMPLETE)?;
    }
    Ok(())
}

fn profiling(rig: &Rig) -> Outcome {
    let queue = rig.new_queue(UR_QUEUE_FLAG_PROFILING_ENABLE)?;
    let (memory, plain) =
        (rig.allocate(Kind::Device, 3 * MIB)?, rig.allocate(Kind::Pageable, 3 * MIB)?);
    let (dst, size) = (memory.start(), memory.size());
    let transfers = [
        Transfer::Fill { dst, pattern: &[1], size: 64 },
        Transfer::Fill { dst, pattern: &[1, 2, 3], size },
        Transfer::Copy { dst: plain.start(), src: dst, size },
        Transfer::Fill { dst, pattern: &[1], size },
    ];
    let events: Vec<_> =
        transfers.iter().map(|transfer| trusting!(queue.enqueue(transfer, &[]))).collect();
    queue.finish()?;
    let mut last_start = 0;
    for (event, number) in events.into_iter().zip(1..) {
        let event = event?;
        let which = [
            UR_PROFILING_INFO_COMMAND_QUEUED,
            UR_PROFILING_INFO_COMMAND_SUBMIT,
            UR_PROFILING_INFO_COMMAND_START,
            UR_PROFILING_INFO_COMMAND_END,
        ];
        let times =
            which.into_iter().map(|which| event.time(which)).collect::<Result<Vec<_>, _>>()?;
        require!(
            times.is_sorted() && times[3] > 0,
            "command {number} was queued, submitted, started and ended at {times:?}"
        );
        require!(
            times[2] >= last_start,
            "command {number} started at {}, and the one before at {last_start}",
            times[2]
        );
        last_start = times[2];
    }
    Ok(())
}

/// Urchin does much of the work of these commands during the call itself.
fn profiling_alone(rig: &Rig) -> Outcome {
    let queue = rig.new_queue(UR_QUEUE_FLAG_PROFILING_ENABLE)?;
    let (memory, plain) =
        (rig.allocate(Kind::Device, 2 * MIB)?, rig.allocate(Kind::Pageable, 2 * MIB)?);
    let (device, size) = (memory.start(), memory.size());
    for transfer in [
        Transfer::Fill { dst: device, pattern: &noise(1, MIB), size },
        Transfer::Copy { dst: plain.start(), src: device, size: 64 },
        Transfer::Copy { dst: plain.start(), src: device, size },
    ] {
        let event = trusting!(queue.enqueue(&transfer, &[]))?;
        event.wait()?;
        let start = event.time(UR_PROFILING_INFO_COMMAND_START)?;
        let end = event.time(UR_PROFILING_INFO_COMMAND_END)?;
        require!(0 < start && start <= end, "a command started at {start} and ended at {end}");
    }
    Ok(())
}

fn timestamps(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP, "timestamps")?;
    let memory = rig.allocate(Kind::Device, 8 * MIB)?;
    let record = |blocking| {
        rig.create(|event| {
            ur!(rig, urEnqueueTimestampRecordingExp(rig.queue.raw(), blocking, 0, null(), event))
        })
    };
    let before: Event = record(false)?;
    trusting!(rig.queue.submit(&Transfer::Fill {
        dst: memory.start(),
        pattern: &[1],
        size: memory.size()
    }))?;
    let after: Event = record(true)?;
    same("the status of a blocking timestamp", after.status()?, UR_EVENT_STATUS_COMPLETE)?;
    let times =
        [before.time(UR_PROFILING_INFO_COMMAND_END)?, after.time(UR_PROFILING_INFO_COMMAND_END)?];
    require!(0 < times[0] && times[0] < times[1], "the times around a fill are {times:?}");
    let (mut device, mut host) = (0, 0);
    ur!(rig, urDeviceGetGlobalTimestamps(rig.device.raw(), &mut device, &mut host))?;
    require!(device > 0 && host > 0, "the device's and the host's times are {device} and {host}");
    Ok(())
}

/// Gives the event and the status with which the callback is called.
fn watch(event: &Event) -> Outcome<Receiver<(usize, ur_execution_info_t)>> {
    unsafe extern "C" fn notify(
        event: ur_event_handle_t,
        status: ur_execution_info_t,
        sender: *mut c_void,
    ) {
        // SAFETY: this is the box made below, and a callback is called once.
        let _ = unsafe { Box::from_raw(sender.cast::<Sender<_>>()) }.send((event as usize, status));
    }
    let (sender, receiver) = mpsc::channel();
    let sender = Box::into_raw(Box::new(sender)).cast();
    ur!(event, urEventSetCallback(event.raw(), UR_EXECUTION_INFO_COMPLETE, Some(notify), sender))?;
    Ok(receiver)
}

fn is_called(calls: &Receiver<(usize, ur_execution_info_t)>, event: ur_event_handle_t) -> Outcome {
    same(
        "the callback's call",
        calls.recv_timeout(Gate::TIMEOUT),
        Ok((event as usize, UR_EXECUTION_INFO_COMPLETE)),
    )
}

fn callback(rig: &Rig) -> Outcome {
    let memory = rig.allocate(Kind::Device, MIB)?;
    let event = trusting!(
        rig.queue.enqueue(&Transfer::Fill { dst: memory.start(), pattern: &[1], size: MIB }, &[])
    )?;
    let early = watch(&event)?;
    rig.queue.flush()?;
    // Nothing waits, so the adapter has to notice the end by itself.
    is_called(&early, event.raw())?;
    is_called(&watch(&event)?, event.raw())
}

fn callback_waits(rig: &Rig) -> Outcome {
    let queue = rig.new_queue(0)?;
    let (gate, event) = (rig.gate(&queue)?, queue.marker(&[])?);
    let (calls, raw) = (watch(&event)?, event.raw());
    is_pending(&event)?;
    drop(event);
    rig.check_health()?;
    require!(calls.try_recv().is_err(), "the callback was called while its queue was held up");
    open(&gate)?;
    queue.finish()?;
    is_called(&calls, raw)
}

fn queue_empty(rig: &Rig) -> Outcome {
    let queue = rig.new_queue(0)?;
    let gate = rig.gate(&queue)?;
    ur!(rig, urEnqueueEventsWait(queue.raw(), 0, null(), null_mut()))?;
    require!(!queue.flag(UR_QUEUE_INFO_EMPTY)?, "a queue that is held up is empty");
    open(&gate)?;
    queue.finish()?;
    require!(queue.flag(UR_QUEUE_INFO_EMPTY)?, "a finished queue is not empty");
    Ok(())
}
