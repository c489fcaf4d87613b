//! Host tasks, and the gate that holds a queue up with one.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::{Event, Queue, Result, WaitList, call};

/// The tasks that have not run yet, by ticket. A task whose command fails never runs, and must not
/// count as the adapter's leak.
static TASKS: Mutex<BTreeMap<usize, Box<dyn FnOnce() + Send>>> = Mutex::new(BTreeMap::new());
static TICKETS: AtomicUsize = AtomicUsize::new(1);

impl Queue {
    /// Runs `task` in the queue's order.
    pub fn host_task(
        &self,
        after: &[&Event],
        task: impl FnOnce() + Send + 'static,
    ) -> Result<Event> {
        extern "C" fn run(ticket: *mut c_void) {
            let task = TASKS.lock().remove(&ticket.addr());
            task.expect("a host task ran twice, or after its call had failed")();
        }
        let (adapter, waits) = (self.adapter(), WaitList::new(after));
        let (count, waits) = (waits.count(), waits.events());
        let ticket = TICKETS.fetch_add(1, Relaxed);
        TASKS.lock().insert(ticket, Box::new(task));
        // SAFETY: the handles are live, and nothing reads through the data pointer.
        let event = unsafe {
            Event::create(adapter, |event| {
                let (run, data) = (Some(run as _), ptr::without_provenance_mut(ticket));
                call!(
                    adapter,
                    urEnqueueHostTaskExp(self.raw(), run, data, ptr::null(), count, waits, event)
                )
            })
        };
        // Dropped outside the lock, since what a task holds may wait for another task.
        let _refused = event.is_err().then(|| TASKS.lock().remove(&ticket));
        event
    }

    /// Holds up what follows on an in-order queue, and what waits for the gate's event.
    pub fn gate(&self) -> Result<Gate> {
        let latch = Arc::new(Latch::default());
        let held = Arc::clone(&latch);
        Ok(Gate { event: self.host_task(&[], move || held.wait())?, latch })
    }
}

/// A host task that waits until it is opened or dropped. It gives up after [`Gate::TIMEOUT`], so
/// a call that wrongly waits behind it returns and can be reported.
pub struct Gate {
    latch: Arc<Latch>,
    event: Event,
}

impl Gate {
    pub const TIMEOUT: Duration = Duration::from_secs(20);

    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Lets the queue continue. Returns `false` if the gate had already timed out.
    #[must_use = "a gate that gave up held nothing"]
    pub fn open(&self) -> bool {
        let mut state = self.latch.state.lock();
        if *state == State::Shut {
            *state = State::Opened;
            self.latch.changed.notify_all();
        }
        *state == State::Opened
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        let _ = self.open();
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Shut,
    Opened,
    GaveUp,
}

#[derive(Default)]
struct Latch {
    state: Mutex<State>,
    changed: Condvar,
}

impl Latch {
    fn wait(&self) {
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| *state == State::Shut, Gate::TIMEOUT);
        if *state == State::Shut {
            *state = State::GaveUp;
        }
    }
}
