//! What bounds the time and memory that any input can take.

/// The bytes of one module.
pub const MODULE_BYTES: usize = 256 << 20;
/// A module's types, constants, globals, functions and decorated ids, together.
pub const DECLARATIONS: usize = 1 << 22;
/// The instructions of the functions that one kernel reaches.
pub const INSTRUCTIONS: usize = 1 << 21;
/// The bytes of one type, and of all of a program's globals.
pub const OBJECT_BYTES: u64 = 1 << 40;
/// The bytes of a program's globals that have an initializer other than zero.
pub const INITIALIZED_BYTES: u64 = 64 << 20;
/// The scalars and composites in those initializers, and in one kernel's constants.
pub const CONSTANT_PARTS: u64 = 1 << 24;
/// How deeply types nest, and loops.
pub const NESTING: u32 = 255;
/// The bytes of C++ for one kernel.
pub const SOURCE_BYTES: usize = 64 << 20;
/// The bytes of a work-item's variables.
pub const PRIVATE_BYTES: u64 = 16 << 20;
/// The work-items of a group.
pub const GROUP_SIZE: u32 = 1024;
