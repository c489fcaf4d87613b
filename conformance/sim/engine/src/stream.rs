//! Streams of commands, the signals between them, and waiting for either.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::memory::Allocation;
use crate::scheduler::{Scheduler, StreamId};
use crate::{Error, Op, Result, call, device_state, lose_device, settings, violation};

/// Past this many commands in a stream, a submission first runs some of them.
const QUEUE_DEPTH: usize = 1024;
/// A wait that makes no progress for this long is reported as a deadlock.
const PATIENCE: Duration = Duration::from_secs(60);

static SCHEDULER: LazyLock<Mutex<Scheduler>> =
    LazyLock::new(|| Mutex::new(Scheduler::new(settings::get().seed)));
static CHANGED: Condvar = Condvar::new();
static COMMANDS: AtomicU64 = AtomicU64::new(0);

/// Nanoseconds on the device's clock.
pub fn now() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    // Not the host's clock, so that a backend has to convert.
    EPOCH.elapsed().as_nanos() as u64 + 1_000_000_000
}

#[derive(Clone, Default)]
pub struct Command {
    pub op: Op,
    /// Neither it nor a later command of its stream starts until these are set.
    pub waits: Vec<Signal>,
    /// Set when it ends.
    pub signal: Option<Signal>,
    /// It starts only when all earlier commands of its stream have ended, as a barrier does.
    pub after_all: bool,
}

impl From<Op> for Command {
    fn from(op: Op) -> Self {
        Self { op, ..Self::default() }
    }
}

/// A flag that a command or the host sets. Clones are the same flag.
#[derive(Clone, Default)]
pub struct Signal(Arc<Mutex<SignalState>>);

#[derive(Default)]
struct SignalState {
    times: Option<(u64, u64)>,
    /// The stream that was last asked to set it.
    producer: StreamId,
}

impl PartialEq for Signal {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Signal {
    /// Does not advance any work.
    pub fn is_set(&self) -> bool {
        self.times().is_some()
    }

    /// When the command that set it started and ended.
    pub fn times(&self) -> Option<(u64, u64)> {
        self.0.lock().times
    }

    /// Sets it from the host.
    pub fn set(&self) {
        let _scheduler = SCHEDULER.lock();
        self.mark(now());
    }

    pub fn reset(&self) {
        self.0.lock().times = None;
    }

    /// Whether it is set. If not, a little of the work that leads to it may run.
    pub fn poll(&self) -> Result<bool> {
        poll(self.producer(), Some(self))
    }

    pub fn wait(&self) -> Result {
        wait(self)
    }

    /// Whether a command in flight has yet to wait for it, set it or reset it.
    pub fn is_in_use(&self) -> bool {
        any_in_flight(|command| {
            command.signal.as_ref() == Some(self)
                || command.waits.contains(self)
                || matches!(&command.op, Op::Reset(signal) if signal == self)
        })
    }

    pub(crate) fn mark(&self, start: u64) {
        self.0.lock().times = Some((start, now()));
        CHANGED.notify_all();
    }

    pub(crate) fn producer(&self) -> StreamId {
        self.0.lock().producer
    }
}

/// Work that was submitted still runs after its stream is dropped.
pub struct Stream {
    id: StreamId,
    in_order: bool,
}

impl Stream {
    /// Without `in_order`, commands start in order and end in any order.
    pub fn new(in_order: bool) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self { id: NEXT.fetch_add(1, Relaxed), in_order }
    }

    /// Queues a command that passes [`Op::check`].
    ///
    /// # Safety
    /// The pageable memory that it names stays valid until it has ended.
    pub unsafe fn submit(&self, command: impl Into<Command>) -> Result {
        let command = command.into();
        command.op.check()?;
        if !matches!(command.op, Op::Nothing | Op::Reset(_) | Op::Call(_)) {
            COMMANDS.fetch_add(1, Relaxed);
        }
        self.push(command);
        Ok(())
    }

    /// A new signal, set when all work so far has ended.
    pub fn record(&self) -> Signal {
        let signal = Signal::default();
        self.push(Command { signal: Some(signal.clone()), after_all: true, ..Command::default() });
        signal
    }

    /// Holds later work up until the signal is set.
    pub fn wait_for(&self, signal: Signal) {
        self.push(Command { waits: vec![signal], ..Command::default() });
    }

    /// Calls a function on a thread of the driver's, after earlier work and before later work.
    pub fn call_on_host(&self, function: impl FnOnce() + Send + 'static) {
        let returned = Signal::default();
        let job = Mutex::new(Some((function, returned.clone())));
        let start = move || {
            let Some((function, returned)) = job.lock().take() else { return };
            std::thread::spawn(move || {
                call::IN_HOST_FUNCTION.set(true);
                function();
                returned.set();
            });
        };
        self.push(Command { op: Op::Call(Arc::new(start)), after_all: true, ..Command::default() });
        self.wait_for(returned);
    }

    /// Does not advance any work. A lost device counts as idle.
    pub fn is_idle(&self) -> bool {
        device_state().is_err() || SCHEDULER.lock().backlog(self.id) == 0
    }

    /// Whether it is idle. If not, a little of its work may run.
    pub fn poll(&self) -> Result<bool> {
        poll(self.id, None)
    }

    /// Waits for the work so far.
    pub fn finish(&self) -> Result {
        if self.is_idle() { device_state() } else { self.record().wait() }
    }

    fn push(&self, mut command: Command) {
        command.after_all |= self.in_order;
        let mut scheduler = SCHEDULER.lock();
        if let Some(signal) = &command.signal {
            signal.0.lock().producer = self.id;
        }
        scheduler.push(self.id, command);
        while scheduler.backlog(self.id) > QUEUE_DEPTH && scheduler.advance(self.id, None) {}
        CHANGED.notify_all();
    }
}

/// Whether a command in flight names the allocation.
pub fn is_in_use(allocation: &Allocation) -> bool {
    any_in_flight(|command| command.op.uses(allocation))
}

/// Counts the further commands that a driver makes of one call.
pub fn count_commands(more: u64) {
    COMMANDS.fetch_add(more, Relaxed);
}

pub(crate) fn commands_issued() -> u64 {
    COMMANDS.load(Relaxed)
}

fn any_in_flight(test: impl FnMut(&Command) -> bool) -> bool {
    device_state().is_ok() && SCHEDULER.lock().commands().any(test)
}

fn poll(stream: StreamId, goal: Option<&Signal>) -> Result<bool> {
    let mut scheduler = SCHEDULER.lock();
    let reached =
        |scheduler: &Scheduler| goal.map_or_else(|| scheduler.backlog(stream) == 0, Signal::is_set);
    let was_reached = reached(&scheduler);
    if scheduler.random.bool() {
        for _ in 0..=scheduler.backlog(stream) / 8 {
            if reached(&scheduler) || !scheduler.advance(stream, goal) {
                break;
            }
        }
    }
    device_state().map(|()| was_reached)
}

fn wait(goal: &Signal) -> Result {
    let mut scheduler = SCHEDULER.lock();
    let mut moved = Instant::now();
    while !goal.is_set() {
        device_state()?;
        // Now and then an unrelated stream gets ahead, as it may on a real device.
        let overtaken = scheduler.random.u8(..16) == 0 && scheduler.advance_any();
        if overtaken || scheduler.advance(goal.producer(), Some(goal)) {
            moved = Instant::now();
        } else if moved.elapsed() > PATIENCE {
            lose_device(violation!(Error::Lost, "deadlock: nothing can end this wait"));
        } else {
            // The timeout is for a device that is lost meanwhile, and for a kernel's flag.
            CHANGED.wait_for(&mut scheduler, Duration::from_millis(20));
        }
    }
    device_state()
}
