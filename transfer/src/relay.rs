//! Copies of another device's memory, for drivers that copy only what a queue's device reaches.
//!
//! Such a copy runs on the device that owns the memory. Between two owners it goes through the host.

use std::sync::Arc;

use crate::side_stream::SideStream;
use urchin_hal::Result;
use urchin_hal::backend::{AllocationRequest, Context, Device, Imported, Stream, UsmKind, Work};
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::step::Step;
use urchin_hal::transfer::RectCopy;

/// The host memory of each stream that has copied between two owners.
const BOUNCE_SIZE: usize = 4 << 20;

/// The work as a rectangle, if it is a copy with another device's memory on either side.
#[inline]
pub fn peer_copy(work: &Work<'_>) -> Option<RectCopy> {
    let copy = match *work {
        Work::Step(Step::NativeCopy { dst, src, size }) => RectCopy::linear(dst, src, size),
        Work::Step(Step::NativeCopy2D(copy)) => copy,
        _ => return None,
    };
    [copy.dst.start.kind, copy.src.start.kind].contains(&MemoryKind::Peer).then_some(copy)
}

/// Serves one stream, and is dropped once that is idle but before it is dropped itself.
pub struct Relay {
    peers: Vec<Peer>,
    bounce: Option<usize>,
    device: Arc<dyn Device>,
    context: Arc<dyn Context>,
}

struct Peer {
    stream: Option<SideStream>,
    device: Arc<dyn Device>,
}

/// Whose copies reach one side.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Any,
    Own,
    Peer(usize),
}

impl Relay {
    /// `peers` are the context's devices that are no part of the same root as `device`.
    pub fn new(
        context: Arc<dyn Context>,
        device: Arc<dyn Device>,
        peers: impl Iterator<Item = Arc<dyn Device>>,
    ) -> Self {
        let peers = peers.map(|device| Peer { stream: None, device }).collect();
        Self { peers, bounce: None, device, context }
    }

    /// Carries out a [`peer_copy`] in the order of `main`, which is given no such copy in turn.
    ///
    /// # Safety
    /// The memory that it names stays allocated until it is done.
    pub unsafe fn copy(&mut self, main: &dyn Stream, copy: RectCopy) -> Result<()> {
        // SAFETY: the caller's promise, and the bounce memory lasts until `main` is idle.
        unsafe {
            match (self.access(copy.dst.start)?, self.access(copy.src.start)?) {
                (Access::Any, only) | (only, Access::Any) => self.run(main, only, copy),
                (to, from) if to == from => self.run(main, to, copy),
                (to, from) => {
                    let start = Location { address: self.bounce()?, kind: MemoryKind::Host };
                    pieces(copy).try_for_each(|piece| {
                        let dense = Rows { start, pitch: piece.width };
                        self.run(main, from, RectCopy { dst: dense, ..piece })?;
                        self.run(main, to, RectCopy { src: dense, ..piece })
                    })
                }
            }
        }
    }

    fn access(&self, side: Location) -> Result<Access> {
        let found = match side.kind {
            MemoryKind::Host | MemoryKind::Pageable => return Ok(Access::Any),
            MemoryKind::Device | MemoryKind::Shared => None,
            MemoryKind::Peer => self.context.find(side.address)?,
        };
        let Some((kind, handle)) = found.and_then(|found| Some((found.kind, found.device?))) else {
            return Ok(Access::Own);
        };
        for (index, Peer { device: peer, .. }) in self.peers.iter().enumerate() {
            // SAFETY: the driver has just named it as the owner of live memory.
            let part = || unsafe { peer.import_sub_device(Imported { handle, owned: false }) };
            if peer.native()? == handle || part()?.is_some() {
                let space = self.context.virtual_memory().map(|memory| memory.space());
                let is_open = kind == UsmKind::Device
                    && !space.is_some_and(|space| space.is_closed_to_peers(side.address))
                    && self.device.peer_support(&**peer)?.access;
                return Ok(if is_open { Access::Own } else { Access::Peer(index) });
            }
        }
        Ok(Access::Own)
    }

    /// # Safety
    /// As for `copy`.
    unsafe fn run(&mut self, main: &dyn Stream, on: Access, mut copy: RectCopy) -> Result<()> {
        for side in [&mut copy.dst.start, &mut copy.src.start] {
            if side.kind == MemoryKind::Peer {
                side.kind = MemoryKind::Device;
            }
        }
        let work = &Work::Step(match copy.height {
            1 => Step::NativeCopy { dst: copy.dst.start, src: copy.src.start, size: copy.width },
            _ => Step::NativeCopy2D(copy),
        });
        // SAFETY: the caller's promise.
        unsafe {
            match on {
                Access::Peer(index) => self.peers[index].stream(&*self.context)?.submit(main, work),
                Access::Any | Access::Own => main.submit(work),
            }
        }
    }

    fn bounce(&mut self) -> Result<usize> {
        match self.bounce {
            Some(address) => Ok(address),
            None => Ok(*self.bounce.insert(self.context.allocate(self.bounce_request())?)),
        }
    }

    fn bounce_request(&self) -> AllocationRequest<'_> {
        AllocationRequest { kind: UsmKind::Host, device: &*self.device, size: BOUNCE_SIZE }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        // SAFETY: this is how it was allocated, and the stream that used it is idle.
        let free = |address| unsafe { self.context.free(address, self.bounce_request()) };
        if let Some(Err(error)) = self.bounce.map(free) {
            log::debug!("{error}");
        }
    }
}

impl Peer {
    fn stream(&mut self, context: &dyn Context) -> Result<&mut SideStream> {
        Ok(match &mut self.stream {
            Some(stream) => stream,
            absent => absent
                .insert(SideStream::new(context.create_stream(&*self.device, Default::default())?)),
        })
    }
}

/// The parts of a copy that each fit the bounce memory.
fn pieces(copy: RectCopy) -> impl Iterator<Item = RectCopy> {
    (0..copy.width).step_by(BOUNCE_SIZE).flat_map(move |column| {
        let width = BOUNCE_SIZE.min(copy.width - column);
        let band = BOUNCE_SIZE / width;
        (0..copy.height).step_by(band).map(move |row| RectCopy {
            dst: copy.dst.at(row, column),
            src: copy.src.at(row, column),
            width,
            height: band.min(copy.height - row),
        })
    })
}
