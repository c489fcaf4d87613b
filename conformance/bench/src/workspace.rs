//! One adapter's queue, and the memory that rows are placed in.

use std::cell::RefCell;
use std::collections::HashMap;
use std::{ptr, slice};

use anyhow::Result;
use urchin_client::abi::UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
use urchin_client::{Allocation, Context, Device, Kind, Queue, Transfer};

use crate::verify::{self, Cycle, Expectation};
use crate::work::{Content, MIB, Order, Shape};

const PAGE: usize = 4096;
/// How much is written or read back at a time.
const CHUNK: usize = 64 * MIB;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Source,
    Destination,
    /// What bytes pass through on their way to and from the others.
    Window,
}

pub struct Workspace {
    areas: RefCell<HashMap<(Role, Kind), Allocation>>,
    pub queue: Queue,
    pub context: Context,
    pub device: Device,
}

impl Workspace {
    pub fn new(device: Device) -> Result<Self> {
        let context = device.context()?;
        let queue = context.queue(&device, 0)?;
        Ok(Self { areas: RefCell::default(), queue, context, device })
    }

    pub fn new_queue(&self, order: Order) -> Result<Queue> {
        let flags = match order {
            Order::InOrder => 0,
            Order::OutOfOrder => UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        };
        Ok(self.context.queue(&self.device, flags)?)
    }

    /// Makes room for a shape. That may move the memory of shapes placed before.
    pub fn place(&self, shape: &Shape) -> Result<Transfer<'static>> {
        let Shape { width, height, dst: to, .. } = *shape;
        let dst = self.guarded(shape)?.0.wrapping_add(PAGE + to.offset);
        Ok(match shape.content {
            Content::Pattern(length) => {
                let pattern = verify::pattern(length);
                match height {
                    1 => Transfer::Fill { dst, pattern, size: width },
                    _ => Transfer::Fill2D { dst, pitch: to.pitch, pattern, width, height },
                }
            }
            Content::Copied(from) => {
                let area = self.area(Role::Source, from.kind, shape.end(from))?;
                let src = area.wrapping_add(from.offset).cast_const();
                let (dst_pitch, src_pitch) = (to.pitch, from.pitch);
                match height {
                    1 => Transfer::Copy { dst, src, size: width },
                    _ => Transfer::Copy2D { dst, dst_pitch, src, src_pitch, width, height },
                }
            }
        })
    }

    /// Overwrites the shape's destination, its gaps and a page on either side.
    pub fn poison(&self, shape: &Shape) -> Result<()> {
        let (dst, size) = self.guarded(shape)?;
        if shape.dst.kind == Kind::Pageable {
            // SAFETY: the range is in its area, and no work is in flight.
            unsafe { dst.write_bytes(verify::POISON, size) };
            return Ok(());
        }
        // SAFETY: the range is in its area, and the fill is done on return.
        unsafe { self.queue.submit(&Transfer::Fill { dst, pattern: &[verify::POISON], size }) }?;
        Ok(self.queue.finish()?)
    }

    /// Checks every byte that [`Self::poison`] overwrote.
    pub fn verify(&self, shape: &Shape) -> Result<()> {
        let (start, size) = self.guarded(shape)?;
        let window = self.area(Role::Window, Kind::Host, CHUNK.min(size))?;
        let expectation = Expectation::new(shape, PAGE);
        for at in (0..size).step_by(CHUNK) {
            let length = CHUNK.min(size - at);
            // SAFETY: both ranges are in their areas, and the host may read the window.
            let bytes = unsafe {
                self.copy(window, start.add(at), length)?;
                slice::from_raw_parts(window, length)
            };
            expectation.check(at, bytes)?;
        }
        Ok(())
    }

    fn guarded(&self, shape: &Shape) -> Result<(*mut u8, usize)> {
        let size = PAGE + shape.end(shape.dst) + PAGE;
        Ok((self.area(Role::Destination, shape.dst.kind, size)?, size))
    }

    /// At least `size` bytes from the start of a page.
    fn area(&self, role: Role, kind: Kind, size: usize) -> Result<*mut u8> {
        let aligned = |area: &Allocation| area.at(area.start().align_offset(PAGE));
        let mut areas = self.areas.borrow_mut();
        if let Some(area) = areas.get(&(role, kind)).filter(|area| area.size() >= size + PAGE) {
            return Ok(aligned(area));
        }
        areas.remove(&(role, kind));
        drop(areas);
        let size = size.next_multiple_of(MIB);
        let area = self.context.allocate(&self.device, kind, size + PAGE)?;
        let start = aligned(&area);
        if role == Role::Source {
            self.write_source(start, size)?;
        }
        self.areas.borrow_mut().insert((role, kind), area);
        Ok(start)
    }

    fn write_source(&self, start: *mut u8, size: usize) -> Result<()> {
        let length = size.min(CHUNK - CHUNK % verify::SOURCE_PERIOD);
        let window = self.area(Role::Window, Kind::Host, length)?;
        // SAFETY: every range is in its area, and the host may write the window.
        unsafe {
            Cycle::of_sources().write(slice::from_raw_parts_mut(window, length));
            let mut offsets = (0..size).step_by(length);
            offsets.try_for_each(|at| self.copy(start.add(at), window, length.min(size - at)))
        }
    }

    /// # Safety
    /// Both ranges are allocated.
    unsafe fn copy(&self, dst: *mut u8, src: *const u8, size: usize) -> Result<()> {
        let copy = Transfer::Copy { dst, src, size };
        // SAFETY: the caller vouches for the ranges, and the copy is done on return.
        Ok(unsafe { self.queue.enqueue_raw(&copy, true, 0, ptr::null(), ptr::null_mut()) }?)
    }
}
