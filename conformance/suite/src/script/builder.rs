//! Writes the scripts of fixed cases.

use super::{GUARD, Memory, Op, Order, Place, Script, Source, Storage};

/// Collects commands for one in-order queue.
pub(crate) struct Builder(Script);

impl Builder {
    pub fn script(write: impl FnOnce(&mut Self)) -> Script {
        let queues = vec![Order::InOrder];
        let mut builder = Self(Script {
            memories: Vec::new(),
            queues,
            gated: false,
            frees: false,
            steps: Vec::new(),
        });
        write(&mut builder);
        builder.0
    }

    /// The start of a new allocation of exactly this size.
    pub fn allocation(&mut self, storage: Storage, size: usize) -> Place {
        self.0.memories.push(Memory(storage, size));
        Place { memory: self.0.memories.len() - 1, ..Place::default() }
    }

    /// Grows an allocation by room for a target, `shift` bytes past an aligned address and
    /// between guards.
    pub fn reserve(&mut self, at: Place, shift: usize, size: [usize; 3]) -> Place {
        let Memory(_, end) = &mut self.0.memories[at.memory];
        let place = Place { offset: end.next_multiple_of(GUARD).max(GUARD) + shift, ..at };
        *end = place.padded_end(size) + GUARD;
        place
    }

    pub fn push(&mut self, dst: Place, from: Source, size: [usize; 3]) {
        self.0.steps.push(Op { dst, from, size }.into());
    }

    /// Fills new room in `dst` with a ramp of `pattern` bytes.
    pub fn fill(&mut self, dst: Place, shift: usize, pattern: usize, size: [usize; 3]) {
        let dst = self.reserve(dst, shift, size);
        self.push(dst, Source::Ramp(pattern, 1), size);
    }

    /// Copies from new room in `src` to new room in `dst`. Each comes with its shift.
    pub fn copy(&mut self, dst: (Place, usize), src: (Place, usize), size: [usize; 3]) {
        let (dst, src) = (self.reserve(dst.0, dst.1, size), self.reserve(src.0, src.1, size));
        self.push(dst, Source::Copy(src), size);
    }
}

impl Place {
    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    pub fn pitched(self, pitch: usize) -> Self {
        Self { pitch, ..self }
    }
}
