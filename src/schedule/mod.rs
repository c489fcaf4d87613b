//! When and where a command runs, and when what it used may go.
//!
//! Each queue has a [`Scheduler`], which owns its *lanes* (streams of the driver's) and its
//! *backlog* (commands that cannot go to a lane yet). A command's life:
//!
//! 1. `submit.rs` gets a checked [`Request`]. If nothing holds it up, it picks a lane
//!    (`lanes.rs`), has the request planned, and issues it on the caller's thread.
//! 2. Otherwise the request becomes a [`Command`] in the backlog (`backlog.rs`). Once its waits
//!    are ones that a stream can take, a worker or a waiting thread runs it (`run.rs`).
//! 3. Its [`Completion`] is what events, other commands and frees wait for.
//! 4. What the application releases meanwhile goes to a [`Reaper`], which keeps it until every
//!    command that could reach it has ended (`stamp.rs`).
//!
//! A stream never waits for the application. So a driver call that synchronizes behind Urchin's
//! back cannot deadlock with a host task, and backends need no callbacks.

mod backlog;
mod closing;
mod command;
mod commands;
mod completion;
mod images;
mod lane;
mod lanes;
mod order;
mod position;
mod pressure;
mod reach;
mod reaper;
mod run;
mod scheduler;
mod stamp;
mod stand_in;
mod submit;
mod transfers;
mod users;
mod waiting;
pub mod workers;

pub use closing::Closing;
pub use command::{Command, Needs, Request, Target};
pub use commands::{Hint, HostTask, Nothing};
pub use completion::{Completion, Dependencies};
pub use images::Repacked;
pub use lane::{StreamSource, Tracking};
pub use order::{Order, Span};
pub use position::Position;
pub use pressure::{Reclaim, reclaiming, register};
pub use reach::{Memory, Reach};
pub use reaper::{Reaper, Surplus};
pub use scheduler::{Identity, Scheduler};
pub use stamp::busy_schedulers;
pub use stand_in::StandIn;
pub use transfers::Slices;
pub use users::{GatedUser, finish_work_on};
