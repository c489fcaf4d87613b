//! What integration tests share: the built product, the packages in `.deps`, an environment for
//! each driver, and C, C++ and SYCL compilers with a cache.
//!
//! Whatever is missing or fails here panics with the reason, so the test fails.
//!
//! ```no_run
//! use urchin_testkit::{Program, Run, Target, root};
//!
//! let program = Program::c(root().join("examples/fill.c")).link_urchin().build();
//! for target in Target::ALL {
//!     let printed = target.command(&program).succeeds();
//! }
//! ```

mod build;
mod fuzz;
mod header;
mod paths;
mod process;
mod program;
mod simulator;
mod sycl;
mod target;

pub use build::{cdylib, cli, library};
pub use fuzz::{fuzz, fuzz_text};
pub use header::Header;
pub use paths::{dependency, nvrtc, root, scratch};
pub use process::{Finished, Run, in_child, prepend_path, this_test};
pub use program::Program;
pub use simulator::{Fault, Launch, Simulator};
pub use sycl::Sycl;
pub use target::Target;
