//! Fills and copies as data, so that they can be generated, predicted, shrunk and repeated.
//!
//! A script's result is that of running its commands one after another. It states no dependencies:
//! the runner derives them from the bytes that the commands touch. So any subset of a script is
//! also a valid script.

mod builder;
mod describe;
mod generate;
mod hazards;
mod lifetimes;
mod memory;
mod model;
mod run;
mod shrink;
#[cfg(test)]
mod tests;
mod validate;

use std::ops::Range;

pub(crate) use builder::Builder;
pub(crate) use generate::{Features, generate};
pub(crate) use memory::Held;
pub(crate) use model::{noise, repeated};
pub(crate) use run::run;
use serde::{Deserialize, Serialize};
pub(crate) use shrink::shrink;

/// The bytes that a script leaves around a target, so that a stray write shows.
pub(crate) const GUARD: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub(crate) memories: Vec<Memory>,
    pub(crate) queues: Vec<Order>,
    /// Whether a host task holds every queue up until all commands are enqueued.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) gated: bool,
    /// Whether each USM memory is allocated just before its first step, and freed as soon as its
    /// last step is enqueued if that step only reads it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) frees: bool,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Memory(pub Storage, pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Storage {
    Device,
    Shared,
    Host,
    Pageable,
    Buffer,
    /// A buffer for each host-pointer flag.
    UseHostBuffer,
    AllocHostBuffer,
    CopyHostBuffer,
    SubBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Order {
    InOrder,
    OutOfOrder,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    #[serde(default, skip_serializing_if = "is_default")]
    pub queue: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub link: Link,
    /// Without this, the step is one command.
    #[serde(default, skip_serializing_if = "is_default")]
    pub graph: Option<Recording>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Doer,
    pub commands: Vec<Op>,
}

/// Who moves a step's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Doer {
    #[default]
    Adapter,
    /// A linear command on pinned or pageable memory.
    HostTask,
    /// A linear copy within USM, by the driver's own call.
    NativeCommand,
}

/// How a step waits for those that its queue's order does not put before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Link {
    #[default]
    WaitList,
    /// Through the event of a `urEnqueueEventsWait`.
    Marker,
    Barrier,
    /// The host waits first. Behind a gate this is a wait list.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recording {
    pub order: Order,
    pub replays: usize,
}

/// A fill or a copy. The kinds of memory and the pitch decide which of UR's calls it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Op {
    pub dst: Place,
    pub from: Source,
    /// Width in bytes, height and depth.
    pub size: [usize; 3],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Source {
    Copy(Place),
    /// A pattern of this length that has no shorter period. It counts up from the second number.
    Ramp(usize, u8),
    Bytes(Vec<u8>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Place {
    pub memory: usize,
    pub offset: usize,
    /// 0 in a linear command.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pitch: usize,
    /// The rows between one slice and the next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spare_rows: usize,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Script {
    fn ops(&self) -> impl Iterator<Item = &Op> {
        self.steps.iter().flat_map(|step| &step.commands)
    }

    fn storage(&self, place: Place) -> Storage {
        self.memories[place.memory].0
    }

    pub(crate) fn gated(self) -> Self {
        Self { gated: true, ..self }
    }

    /// The same commands, dealt out to `count` queues in turn.
    pub(crate) fn spread(mut self, order: Order, count: usize, link: Link) -> Self {
        for (index, step) in self.steps.iter_mut().enumerate() {
            (step.queue, step.link) = (index % count, link);
        }
        Self { queues: vec![order; count], ..self }
    }

    /// The same commands in one command buffer, ordered by sync points.
    pub(crate) fn recorded(self) -> Self {
        let graph = Some(Recording { order: Order::OutOfOrder, replays: 1 });
        let commands = self.ops().cloned().collect();
        Self {
            steps: vec![Step {
                queue: 0,
                link: Link::WaitList,
                graph,
                by: Doer::Adapter,
                commands,
            }],
            ..self
        }
    }
}

impl Storage {
    pub const POINTERS: [Self; 4] = [Self::Device, Self::Shared, Self::Host, Self::Pageable];
    pub const BUFFERS: [Self; 5] = [
        Self::Buffer,
        Self::UseHostBuffer,
        Self::AllocHostBuffer,
        Self::CopyHostBuffer,
        Self::SubBuffer,
    ];

    fn is_usm(self) -> bool {
        matches!(self, Self::Device | Self::Shared | Self::Host)
    }

    pub fn is_buffer(self) -> bool {
        Self::BUFFERS.contains(&self)
    }
}

impl From<Op> for Step {
    fn from(op: Op) -> Self {
        Self { queue: 0, link: Link::WaitList, graph: None, by: Doer::Adapter, commands: vec![op] }
    }
}

impl Op {
    fn src(&self) -> Option<Place> {
        match self.from {
            Source::Copy(place) => Some(place),
            _ => None,
        }
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        [Some(self.dst), self.src()].into_iter().flatten()
    }

    fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let src = match &mut self.from {
            Source::Copy(place) => Some(place),
            _ => None,
        };
        [Some(&mut self.dst), src].into_iter().flatten()
    }

    fn is_linear(&self) -> bool {
        self.dst.pitch == 0
    }
}

impl Source {
    /// The length of a pattern.
    fn len(&self) -> Option<usize> {
        match self {
            Self::Copy(_) => None,
            Self::Ramp(len, _) => Some(*len),
            Self::Bytes(bytes) => Some(bytes.len()),
        }
    }

    pub fn pattern(&self) -> Vec<u8> {
        match *self {
            Self::Copy(_) => Vec::new(),
            Self::Ramp(len, first) => model::ramp(usize::from(first) - 1, len),
            Self::Bytes(ref bytes) => bytes.clone(),
        }
    }
}

impl Place {
    fn slice_pitch(self, height: usize) -> usize {
        self.pitch * (height + self.spare_rows)
    }

    /// Where each row starts.
    fn rows(self, [_, height, depth]: [usize; 3]) -> impl Iterator<Item = usize> {
        let slice_pitch = self.slice_pitch(height);
        (0..height * depth)
            .map(move |n| self.offset + n / height * slice_pitch + n % height * self.pitch)
    }

    /// From the first byte to the last.
    fn extent(self, [width, height, depth]: [usize; 3]) -> Range<usize> {
        let last_row = (depth - 1) * self.slice_pitch(height) + (height - 1) * self.pitch;
        self.offset..self.offset + last_row + width
    }

    /// Where a guard may start. The spec counts the last row's gap as part of a rectangle.
    fn padded_end(self, size: [usize; 3]) -> usize {
        self.offset + size[0].max(size[2] * self.slice_pitch(size[1]))
    }
}
