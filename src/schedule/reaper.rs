//! Keeps what the application has released until the work that could use it has ended.
//!
//! 1. A release gets a [`Stamp`]. If that is empty, the thing is dropped at once.
//! 2. Otherwise the thing waits under one end of its stamp at a time, until none is left.
//! 3. Dropping memory only moves it to its context's cache, which any thread may do. What the cache
//!    then has in surplus, and released objects, go back to the driver.
//!
//! Some drivers' frees wait for every running kernel. So step 3 never happens inside a wait for a
//! queue: a *sweeper* on a worker thread does it, when the device has no kernel if it can.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use urchin_hal::per_process;

use super::backlog::{GATE_PATIENCE, next_ticket};
use super::completion::Completion;
use super::reach::Memory;
use super::scheduler::POLL_PAUSE;
use super::stamp::{Stamp, Subject, busy_schedulers};
use super::workers;

/// Past this many bytes that wait for work, an allocation waits while that work moves.
const AWAITED_LIMIT: usize = 512 << 20;
/// How long it waits for a move of work that is behind no gate.
const ALLOCATION_PATIENCE: Duration = Duration::from_millis(500);
/// How long an allocation that has failed waits for a move: behind a gate, and behind none.
const SHORTAGE_PATIENCE: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];
/// The time that a new marker needs to pass through an idle stream.
const MARKER_LATENCY: Duration = Duration::from_micros(50);
/// The sweeper's pauses grow from the first to the second while nothing moves.
const SWEEP_PAUSES: [Duration; 2] = [Duration::from_micros(500), Duration::from_millis(10)];
/// How long the sweeper looks for a moment with no kernel, on a device whose kernels keep ending.
const QUIET_PATIENCE: Duration = Duration::from_millis(100);
/// How long a wait for a queue also waits for frees. They may be behind another library's kernel.
const SHEDDING_PATIENCE: Duration = Duration::from_millis(100);

/// A context's memory that nothing uses and that its cache has no room for.
pub trait Surplus: Send + Sync {
    /// Looks for memory whose work has ended. It may take queues' locks, and never waits for work.
    fn collect(&self);

    fn has_surplus(&self) -> bool;

    /// Whether it has some, or will once enough time has passed. It is asked under the reaper's
    /// lock, and so waits for none that is held while a queue's is taken.
    fn will_have_surplus(&self) -> bool;

    /// Gives it to the driver.
    fn shed(&self);

    /// Whether that waits for every kernel that the device is running.
    fn shedding_waits(&self) -> bool;
}

/// One for each context.
pub struct Reaper {
    state: Mutex<State>,
    /// Held while things are dropped or shed, so that whoever needs that done can wait for it.
    dropping: Mutex<()>,
    dropping_objects: Mutex<()>,
    shedding: Mutex<()>,
    /// The context's devices, as [`Identity::hardware`](super::Identity::hardware) names them.
    pub(super) hardware: Vec<usize>,
}

#[derive(Default)]
struct State {
    /// By the address of a lane, the number of a command there, and the order of arrival.
    behind_issued: BTreeMap<(usize, u64, u64), (Arc<Completion>, Item)>,
    /// By the address of a command that is still in a backlog.
    behind_deferred: HashMap<usize, (Arc<Completion>, Vec<Item>)>,
    /// Items whose stamp has to be made again.
    unstamped: Vec<Item>,
    /// Items whose work has ended, by whether they are memory.
    due_memory: Vec<Item>,
    due_objects: Vec<Item>,
    awaited_bytes: usize,
    /// Counts each time that an item is placed.
    arrivals: u64,
    /// Counts the ends that items have passed.
    ends_passed: u64,
    /// The value of `ends_passed` at which an allocation gave up waiting.
    stalled_at: Option<u64>,
    /// The process generation whose sweeper is at work, or 0.
    swept_in: u32,
    /// `None` once the context is gone and nothing is left.
    heap: Option<Arc<dyn Surplus>>,
    /// Whether a wait has handed a worker frees that have not returned. No other waits for those.
    is_shedding_late: bool,
    is_closed: bool,
}

struct Item {
    thing: Box<dyn Send>,
    stamp: Stamp,
    subject: Subject,
    /// The next ticket at the time of the release.
    before: u64,
}

impl Item {
    fn bytes(&self) -> usize {
        if let Subject::Memory(memory) = &self.subject { memory.size() } else { 0 }
    }
}

impl State {
    fn is_waiting(&self) -> bool {
        !(self.behind_issued.is_empty()
            && self.behind_deferred.is_empty()
            && self.unstamped.is_empty())
    }

    /// Whether giving the driver what is due would wait for kernels. `None` if nothing is due.
    fn shedding_waits(&self, is_due: bool) -> Option<bool> {
        let heap = self.heap.as_ref()?;
        (is_due || heap.has_surplus() || !self.due_objects.is_empty())
            .then(|| heap.shedding_waits())
    }

    /// Whether all that items wait for may itself be waiting for the caller.
    fn is_gated(&self) -> bool {
        self.behind_issued.is_empty()
            && self.behind_deferred.values().all(|(end, _)| end.is_gated())
    }
}

impl Reaper {
    pub fn new(hardware: Vec<usize>, heap: Arc<dyn Surplus>) -> Arc<Self> {
        let state = Mutex::new(State { heap: Some(heap), ..State::default() });
        let (dropping, dropping_objects, shedding) = Default::default();
        Arc::new(Self { state, dropping, dropping_objects, shedding, hardware })
    }

    /// Takes something whose drop only gives `memory` to the cache. With `is_urgent`, the driver
    /// has it back on return if the work on it had ended unseen.
    pub fn release_memory(
        self: &Arc<Self>,
        thing: impl Send + 'static,
        memory: Memory,
        is_urgent: bool,
    ) {
        if !self.release_as(thing, Subject::Memory(memory)) && is_urgent {
            let deadline = Instant::now() + MARKER_LATENCY;
            while self.collect() && Instant::now() < deadline {}
        }
    }

    /// Takes a module, a graph, or something else whose drop calls the driver.
    pub fn release(self: &Arc<Self>, thing: impl Send + 'static) {
        self.release_as(thing, Subject::Object);
    }

    /// Tells whether the thing is gone already.
    fn release_as(self: &Arc<Self>, thing: impl Send + 'static, subject: Subject) -> bool {
        let before = next_ticket();
        let stamp = Stamp::new(self, &subject, before);
        if stamp.ends.is_empty() && !stamp.is_partial {
            drop(thing);
            return true;
        }
        self.admit(Item { thing: Box::new(thing), stamp, subject, before });
        false
    }

    /// Like [`Self::release_memory`], where all the work on it is known to come before `end`.
    pub fn keep_until(
        self: &Arc<Self>,
        end: Arc<Completion>,
        thing: Box<dyn Send>,
        memory: Memory,
    ) {
        let subject = Subject::Memory(memory);
        let stamp = Stamp { ends: [end].into_iter().collect(), is_partial: false };
        self.admit(Item { thing, stamp, subject, before: 0 });
    }

    /// For memory that will be surplus once its work has ended.
    pub fn watch(self: &Arc<Self>) {
        self.call_sweeper(&mut self.state.lock());
    }

    fn admit(self: &Arc<Self>, item: Item) {
        let mut state = self.state.lock();
        state.awaited_bytes += item.bytes();
        self.place(&mut state, item);
        self.call_sweeper(&mut state);
    }

    /// Files an item under the next end that it has to wait for.
    fn place(self: &Arc<Self>, state: &mut State, mut item: Item) {
        state.arrivals += 1;
        let Some(end) = item.stamp.ends.pop() else {
            if item.stamp.is_partial {
                return state.unstamped.push(item);
            }
            state.awaited_bytes -= item.bytes();
            let is_memory = matches!(item.subject, Subject::Memory(_));
            return if is_memory { &mut state.due_memory } else { &mut state.due_objects }
                .push(item);
        };
        let address = Arc::as_ptr(&end).addr();
        if let Some((_, items)) = state.behind_deferred.get_mut(&address) {
            return items.push(item);
        }
        let reaper = Arc::clone(self);
        if end.on_issue(Box::new(move || reaper.note_issue(address))).is_none() {
            state.behind_deferred.insert(address, (end, vec![item]));
        } else {
            let (lane, number) =
                end.place().map_or((0, 0), |(lane, n)| (std::ptr::from_ref(lane).addr(), n));
            state.behind_issued.insert((lane, number, state.arrivals), (end, item));
        }
    }

    fn note_issue(self: &Arc<Self>, address: usize) {
        let mut state = self.state.lock();
        let Some((end, items)) = state.behind_deferred.remove(&address) else { return };
        for mut item in items {
            item.stamp.ends.push(Arc::clone(&end));
            self.place(&mut state, item);
        }
        self.call_sweeper(&mut state);
    }

    /// Moves memory whose work has ended to the cache, and never waits for the device. Tells
    /// whether anything still waits.
    pub fn collect(self: &Arc<Self>) -> bool {
        let _dropping = self.dropping.lock();
        let heap = self.state.lock().heap.clone();
        heap.inspect(|heap| heap.collect());
        let mut state = self.state.lock();
        while self.pass_ended(&mut state) {}
        while let Some(mut item) = state.unstamped.pop() {
            let stamp = || Stamp::new(self, &item.subject, item.before);
            item.stamp = MutexGuard::unlocked(&mut state, stamp);
            let is_capturing = item.stamp.is_partial && item.stamp.ends.is_empty();
            self.place(&mut state, item);
            if is_capturing {
                break;
            }
        }
        let (due, is_waiting) = (std::mem::take(&mut state.due_memory), state.is_waiting());
        drop(state);
        due.into_iter().for_each(|item| drop(item.thing));
        is_waiting
    }

    /// Moves items on from the ends that are over, and tells if there were any. A lane's commands
    /// end in order, so each lane is asked only up to its first that has not.
    fn pass_ended(self: &Arc<Self>, state: &mut MutexGuard<'_, State>) -> bool {
        let (mut lane, ends_passed) = (0, state.ends_passed);
        while let Some((&key, (end, _))) = state.behind_issued.range((lane, 0, 0)..).next() {
            if !end.is_over() {
                lane = key.0 + 1;
            } else if let Some((end, item)) = state.behind_issued.remove(&key) {
                state.ends_passed += 1;
                self.place(state, item);
                // That may be the last reference to a closed queue's stream.
                MutexGuard::unlocked(state, || drop(end));
            }
        }
        state.ends_passed != ends_passed
    }

    /// Also drops the objects whose work has ended. That may wait for kernels.
    pub fn collect_objects(self: &Arc<Self>) {
        self.collect();
        let _dropping = self.dropping_objects.lock();
        let due = std::mem::take(&mut self.state.lock().due_objects);
        drop(due);
    }

    fn collect_and_shed(self: &Arc<Self>) {
        self.collect_objects();
        let _shedding = self.shedding.lock();
        let heap = self.state.lock().heap.clone();
        heap.inspect(|heap| heap.shed());
    }

    /// Gives the driver the cache's surplus now if that cannot block, and later otherwise. Finding
    /// that out takes a moment, so it is left to a sweeper that is at work unless `is_urgent`.
    pub fn shed_when_quiet(self: &Arc<Self>, heap: &dyn Surplus, is_urgent: bool) {
        if !heap.will_have_surplus() {
            return;
        }
        let is_swept = || !is_urgent && self.state.lock().swept_in == per_process::generation();
        let may_block =
            || heap.shedding_waits() && (is_swept() || self.running_kernels().is_some());
        if heap.has_surplus() && !may_block() {
            heap.shed();
        }
        if heap.will_have_surplus() {
            self.call_sweeper(&mut self.state.lock());
        }
    }

    /// For the end of a wait, after which the application may count on the driver having its memory
    /// back. A free that could block runs on a worker, and is only waited for briefly.
    pub fn catch_up(self: &Arc<Self>) {
        if self.state.lock().swept_in == 0 {
            return;
        }
        self.collect();
        let state = self.state.lock();
        let is_under_way = self.dropping_objects.is_locked() || self.shedding.is_locked();
        let Some(waits) = state.shedding_waits(is_under_way).filter(|_| !state.is_shedding_late)
        else {
            return;
        };
        drop(state);
        if !waits {
            return self.collect_and_shed();
        }
        if self.running_kernels().is_none() {
            let (reaper, (done, on_done)) = (Arc::clone(self), mpsc::channel::<()>());
            self.state.lock().is_shedding_late = true;
            let _ = workers::spawn(move || {
                reaper.collect_and_shed();
                reaper.state.lock().is_shedding_late = false;
                drop(done);
            });
            let _ = on_done.recv_timeout(SHEDDING_PATIENCE);
        }
    }

    /// The ends of the kernels that the context's devices may be running, if there are any.
    fn running_kernels(&self) -> Option<Stamp> {
        let mut stamp = Stamp::new(self, &Subject::DriverFree, 0);
        let deadline = Instant::now() + MARKER_LATENCY;
        loop {
            stamp.ends.retain(|end| !end.is_over());
            if stamp.ends.is_empty() || Instant::now() > deadline {
                return (stamp.is_partial || !stamp.ends.is_empty()).then_some(stamp);
            }
        }
    }

    /// Before an allocation from the driver: keeps the memory that waits for work within its limit.
    pub fn make_room(self: &Arc<Self>) {
        let is_within = |state: &State| {
            state.awaited_bytes <= AWAITED_LIMIT || state.stalled_at == Some(state.ends_passed)
        };
        if !self.wait_until(is_within, [GATE_PATIENCE, ALLOCATION_PATIENCE]) {
            let mut state = self.state.lock();
            state.stalled_at = Some(state.ends_passed);
        }
    }

    /// After the driver has run short: waits for all that is released, and drops it.
    pub fn reclaim(self: &Arc<Self>) {
        self.wait_until(|state| !state.is_waiting(), SHORTAGE_PATIENCE);
        let own = busy_schedulers().into_iter().filter(|it| Arc::ptr_eq(&it.reaper, self));
        own.for_each(|scheduler| scheduler.retire_scratch());
        self.collect_and_shed();
    }

    /// Collects until `is_done`. Gives up, with `false`, once nothing has moved for the first
    /// patience if all is behind gates, or else for the second.
    fn wait_until(
        self: &Arc<Self>,
        is_done: impl Fn(&State) -> bool,
        patience: [Duration; 2],
    ) -> bool {
        let mut last_move = None;
        loop {
            self.collect();
            let state = self.state.lock();
            if is_done(&state) {
                return true;
            }
            last_move = last_move.filter(|&(_, ends_passed)| ends_passed == state.ends_passed);
            let (since, _) = last_move.get_or_insert_with(|| (Instant::now(), state.ends_passed));
            if since.elapsed() > patience[usize::from(!state.is_gated())] {
                return false;
            }
            drop(state);
            std::thread::sleep(POLL_PAUSE);
        }
    }

    /// For the end of the context. What other contexts' work holds up is left to the sweeper.
    pub fn close(self: &Arc<Self>) {
        self.collect_and_shed();
        let _shedding = self.shedding.lock();
        let mut state = self.state.lock();
        state.is_closed = true;
        let heap = (!state.is_waiting()).then(|| state.heap.take());
        drop(state);
        drop(heap);
    }

    fn call_sweeper(self: &Arc<Self>, state: &mut State) {
        if state.swept_in != per_process::generation() && !workers::is_exiting() {
            let reaper = Arc::clone(self);
            match workers::spawn(move || reaper.sweep()) {
                Ok(()) => state.swept_in = per_process::generation(),
                Err(error) => log::warn!("freed memory stays taken for now: {error}"),
            }
        }
    }

    /// The sweeper. It ends when all that is left waits for a backlog, which calls it again.
    fn sweep(self: &Arc<Self>) {
        let (mut pause, mut ends_passed) = (SWEEP_PAUSES[0], 0);
        // Since when it has had something for the driver, and the kernels that it last found running.
        let mut busy: Option<(Instant, Stamp)> = None;
        loop {
            std::thread::sleep(pause);
            if workers::is_exiting() {
                return;
            }
            self.collect();
            let has_more_to_shed = self.sweep_surplus(&mut busy);
            let _dropping = self.dropping.lock();
            let mut state = self.state.lock();
            let will_be_due = !state.is_closed
                && state.heap.as_ref().is_some_and(|heap| heap.will_have_surplus());
            let is_due =
                state.shedding_waits(will_be_due || !state.due_memory.is_empty()).is_some();
            if !(has_more_to_shed || is_due)
                && state.behind_issued.is_empty()
                && state.unstamped.is_empty()
            {
                state.swept_in = 0;
                let heap = (state.is_closed && !state.is_waiting()).then(|| state.heap.take());
                drop(state);
                return drop(heap);
            }
            let has_moved =
                std::mem::replace(&mut ends_passed, state.ends_passed) != state.ends_passed;
            pause = if has_moved { SWEEP_PAUSES[0] } else { SWEEP_PAUSES[1].min(pause * 2) };
        }
    }

    /// Sheds unless the device runs kernels. A free that waited for one could stall other threads'
    /// driver calls, and the kernel may be waiting for those. Tells whether it has put that off.
    fn sweep_surplus(self: &Arc<Self>, busy: &mut Option<(Instant, Stamp)>) -> bool {
        let Some(waits) = self.state.lock().shedding_waits(false) else {
            *busy = None;
            return false;
        };
        if busy.as_ref().is_some_and(|(_, kernels)| !kernels.ends.iter().all(|end| end.is_over())) {
            return true;
        }
        let earlier = busy.take().map(|(since, _)| since);
        if let Some(kernels) = waits.then(|| self.running_kernels()).flatten() {
            let since = earlier.unwrap_or_else(Instant::now);
            if kernels.is_partial || since.elapsed() < QUIET_PATIENCE {
                *busy = Some((since, kernels));
                return true;
            }
        }
        self.collect_and_shed();
        false
    }
}
