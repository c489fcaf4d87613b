//! Fills and copies: the pure [`plan`]ner, and the [`executor`] that carries a plan out with a
//! driver's commands, Urchin's own [`kernels`] or the [`cpu`].

pub mod cpu;
pub mod executor;
pub mod kernels;
pub mod plan;
pub mod relay;
pub mod side_stream;
