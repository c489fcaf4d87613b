//! Calls any Unified Runtime adapter through its C interface.
//!
//! [`Source::open`] gives an [`Api`], the typed table of functions. [`Api::devices`] leads from
//! there to thin wrappers that release their handles when dropped. What has no wrapper is called
//! with [`call!`], whose errors carry the text of `urAdapterGetLastError`.

mod api;
mod bindless;
mod buffer;
mod command;
mod device;
mod error;
mod external;
mod gate;
mod graph;
mod launch;
mod memory;
mod native;
mod object;
mod program;
mod queue;
mod source;
mod virtual_memory;

pub use api::Api;
pub use bindless::{Bindless, Layout, PixelSide};
pub use buffer::Buffer;
pub use command::{Command, End, Side};
pub use device::{Adapter, Context, Device, Platform, backend_name};
pub use error::{Error, Result};
pub use external::{External, ExternalMemory, Semaphore};
pub use gate::Gate;
pub use graph::{Graph, GraphOptions, SyncPoint};
pub use launch::{Argument, Extras, Launch};
pub use memory::{Allocation, Kind};
pub use object::{Handle, Object, Plain};
pub use program::{Kernel, Program};
pub use queue::{Event, Queue, Transfer, WaitList};
pub use source::{Source, own_library, set_own_library};
pub use urchin_abi as abi;
pub use virtual_memory::{Physical, Reservation};

/// `call!(adapter, urQueueFlush(queue))` makes the call and gives a [`Result`]. It is as unsafe as
/// the function, so it stands in an `unsafe` block.
#[macro_export]
macro_rules! call {
    ($adapter:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let adapter: $crate::Adapter = $adapter;
        adapter.check(stringify!($function), (adapter.api().$function)($($argument),*))
    }};
}
