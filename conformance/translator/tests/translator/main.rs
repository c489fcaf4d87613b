//! The translator, against a reference, real compilers, real programs and damaged input.

mod compilers;
mod corpus;
mod differential;
mod fuzzing;
mod programs;
