//! What gets timed.

use std::fmt;
use std::path::PathBuf;

use urchin_client::Kind;

use crate::empty_kernel::EmptyKernel;

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
pub const GIB: usize = 1 << 30;

#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    Transfer(Shape, Submission),
    /// A device allocation of this size, and its free.
    Allocation(usize),
    /// The same, in a queue's order.
    OrderedAllocation(usize),
    /// Finding an allocation by its address. The `used` ones take turns, each far from the last.
    Lookup {
        used: usize,
        live: usize,
    },
    Launch(EmptyKernel, Order),
    /// A launch, then a blocking copy of 4 bytes to pageable memory.
    ReadBack,
    /// This many kernels of 10 ms that nothing orders, on one out-of-order queue.
    LongKernels(usize),
    /// A pinned upload and a download of `size` bytes each, on one out-of-order queue or on two
    /// in-order ones.
    BothWays {
        size: usize,
        order: Order,
    },
    /// A replay of a chain of this many nodes: [`Shape::GRAPH_NODE`] and an empty kernel in turns.
    Replay(usize),
    /// Recording, finalizing and releasing such a chain.
    Recording(usize),
    /// A new process's first fill: from opening the library, or from the call alone.
    FirstFill {
        pattern: usize,
        size: usize,
        from_start: bool,
    },
    /// A SYCL program whose last line starts with its microseconds per step.
    Stencil(PathBuf),
    /// A build of `kernel_speed`, its argument, and what that measures.
    KernelSpeed(PathBuf, &'static str, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Submission {
    Plain,
    WithEvent,
    InGraph,
    /// With no event, on an out-of-order queue.
    OutOfOrder,
    /// Plain, while a hint pins its pageable side.
    Hinted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    InOrder,
    OutOfOrder,
}

/// A fill or a copy. One of a single row goes through the linear call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub dst: Side,
    pub content: Content,
    pub width: usize,
    pub height: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    pub kind: Kind,
    /// From an address that is aligned to a page.
    pub offset: usize,
    pub pitch: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// Noise of this length.
    Pattern(usize),
    Copied(Side),
}

impl Shape {
    pub const GRAPH_NODE: Self = Self::fill(4, 4 * KIB);

    /// The whole repeats that fit in `size` bytes of device memory.
    pub const fn fill(pattern: usize, size: usize) -> Self {
        let width = if size > pattern { size - size % pattern } else { pattern };
        let dst = Side { kind: Kind::Device, offset: 0, pitch: width };
        Self { dst, content: Content::Pattern(pattern), width, height: 1 }
    }

    /// The rows that fit in `span` bytes of device memory, as far as they hold whole repeats.
    pub fn fill_2d(pattern: usize, width: usize, pitch: usize, span: usize) -> Self {
        let height = (span / pitch / pattern).max(1) * pattern;
        let dst = Side { kind: Kind::Device, offset: 0, pitch };
        Self { dst, content: Content::Pattern(pattern), width, height }
    }

    pub fn copy(to: Kind, from: Kind, size: usize) -> Self {
        Self::copy_2d(to, from, size, size, size)
    }

    /// The rows that fit in `span` bytes.
    pub fn copy_2d(to: Kind, from: Kind, width: usize, pitch: usize, span: usize) -> Self {
        let side = |kind| Side { kind, offset: 0, pitch };
        let height = (span / pitch).max(1);
        Self { dst: side(to), content: Content::Copied(side(from)), width, height }
    }

    pub fn at(mut self, offset: usize) -> Self {
        self.dst.offset = offset;
        self
    }

    pub fn read_at(self, offset: usize) -> Self {
        self.with_source(|src| Side { offset, ..src })
    }

    fn with_source(self, change: impl Fn(Side) -> Side) -> Self {
        match self.content {
            Content::Copied(src) => Self { content: Content::Copied(change(src)), ..self },
            Content::Pattern(_) => self,
        }
    }

    /// As many bytes in one aligned row: a fill with one byte, or a copy between the same kinds.
    pub fn linear(self) -> Self {
        match self.content {
            Content::Pattern(_) => Self::fill(1, self.bytes()),
            Content::Copied(src) => Self::copy(self.dst.kind, src.kind, self.bytes()),
        }
    }

    /// The same, with pinned memory in place of pageable.
    pub fn pinned(self) -> Self {
        let pin = |side: Side| match side.kind {
            Kind::Pageable => Side { kind: Kind::Host, ..side },
            _ => side,
        };
        Self { dst: pin(self.dst), ..self.with_source(pin) }
    }

    pub fn bytes(&self) -> usize {
        self.width * self.height
    }

    /// Where the last row of a side ends.
    pub fn end(&self, side: Side) -> usize {
        side.offset + (self.height - 1) * side.pitch + self.width
    }
}

impl From<Shape> for Work {
    fn from(shape: Shape) -> Self {
        Self::Transfer(shape, Submission::Plain)
    }
}

impl Work {
    /// The fill or copy that needs memory.
    pub fn shape(&self) -> Option<Shape> {
        match *self {
            Self::Transfer(shape, _) => Some(shape),
            Self::Replay(_) | Self::Recording(_) => Some(Shape::GRAPH_NODE),
            _ => None,
        }
    }

    /// Whether one is too short to time, so that a sample is a batch with one wait at its end.
    pub fn is_batched(&self) -> bool {
        match self {
            Self::Transfer(shape, _) => shape.end(shape.dst) < 16 * MIB,
            Self::Allocation(_) | Self::Lookup { .. } | Self::Launch(..) | Self::Replay(_) => true,
            Self::ReadBack | Self::OrderedAllocation(_) => true,
            Self::LongKernels(_) | Self::BothWays { .. } | Self::KernelSpeed(..) => false,
            Self::Recording(_) | Self::FirstFill { .. } | Self::Stencil(_) => false,
        }
    }
}

/// A size, rounded up to a whole unit: whole repeats of a pattern fall a little short of one.
pub struct Size(pub usize);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (unit, name) in [(GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")] {
            let count = self.0.div_ceil(unit);
            if count * unit - self.0 <= self.0 / 32 {
                return write!(f, "{count} {name}");
            }
        }
        write!(f, "{} B", self.0)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name =
            |kind: Kind| if kind == Kind::Host { "pinned".to_owned() } else { kind.to_string() };
        let verb = if matches!(self.content, Content::Pattern(_)) { "fill" } else { "copy" };
        match self.height {
            1 => write!(f, "{verb} {}", Size(self.width))?,
            height => write!(f, "2D {verb} {} × {height}, pitch {}", self.width, self.dst.pitch)?,
        }
        match self.content {
            Content::Pattern(pattern) => write!(f, ", pattern {pattern}")?,
            Content::Copied(src) => {
                if [src.kind, self.dst.kind] != [Kind::Device; 2] {
                    write!(f, ", {} to {}", name(src.kind), name(self.dst.kind))?;
                }
                if src.offset > 0 {
                    write!(f, ", source +{}", src.offset)?;
                }
            }
        }
        if self.dst.offset > 0 {
            write!(f, ", at +{}", self.dst.offset)?;
        }
        Ok(())
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Transfer(shape, Submission::Plain) => write!(f, "{shape}"),
            Self::Transfer(shape, Submission::WithEvent) => write!(f, "{shape}, with an event"),
            Self::Transfer(shape, Submission::InGraph) => write!(f, "{shape}, in a graph"),
            Self::Transfer(shape, Submission::OutOfOrder) => write!(f, "{shape}, out of order"),
            Self::Transfer(shape, Submission::Hinted) => write!(f, "{shape}, hinted"),
            Self::Lookup { used, live } => {
                write!(f, "find each of {used} among {live} allocations")
            }
            Self::Allocation(size) => write!(f, "allocate and free {}", Size(size)),
            Self::OrderedAllocation(size) => {
                write!(f, "allocate and free {} on a queue", Size(size))
            }
            Self::Launch(kernel, order) => {
                let which = match kernel {
                    EmptyKernel::Bare => "an empty kernel",
                    EmptyKernel::WithArguments => "one with 4 arguments",
                };
                let how = if order == Order::OutOfOrder { ", out of order" } else { "" };
                write!(f, "launch {which}{how}")
            }
            Self::ReadBack => write!(f, "launch, then read 4 B back to pageable"),
            Self::LongKernels(count) => write!(f, "{count} kernels of 10 ms, out of order"),
            Self::BothWays { size, order } => {
                let queues = if order == Order::OutOfOrder { "out of order" } else { "two queues" };
                write!(f, "pinned upload beside download, {}, {queues}", Size(size))
            }
            Self::Replay(nodes) => write!(f, "replay {nodes} nodes"),
            Self::Recording(nodes) => write!(f, "build, finalize and release {nodes} nodes"),
            Self::FirstFill { pattern, size, from_start } => {
                let part = if from_start { "start and first fill" } else { "first fill alone" };
                write!(f, "{part}, pattern {pattern}")?;
                if size >= 1 << 20 { write!(f, ", {} MiB", size >> 20) } else { Ok(()) }
            }
            Self::Stencil(_) => write!(f, "a SYCL stencil's step, with halo copies"),
            Self::KernelSpeed(_, _, what) => f.write_str(what),
        }
    }
}
