//! A kernel that runs until the host stops it: on the device, what a gate is on the host.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};

use urchin_client::abi::*;
use urchin_client::{Allocation, Argument, Event, Gate, Kernel, Kind, Launch, Queue};

use crate::outcome::{Outcome, Stop};
use crate::rig::Rig;

/// What the kernel writes through the pointer that it is given.
pub const LATE_BYTES: [u8; 4] = [0x5a; 4];

/// It stops after [`Gate::TIMEOUT`], so a call that wrongly waits for it returns and can be reported.
pub struct Spinner {
    /// A flag that stops the kernel, then a pointer.
    control: Allocation,
    kernel: Kernel,
    /// The kernel ends by itself after this many looks at the flag, which take about a minute.
    rounds: u64,
    running: Option<Running>,
}

struct Running {
    queue: Queue,
    event: Event,
    stop: Sender<()>,
    /// Sets the flag, and tells whether it was asked to.
    watchdog: JoinHandle<bool>,
}

/// # Safety
/// The address is that of a control word, which outlives the reference.
unsafe fn word<'a>(address: usize) -> &'a AtomicU64 {
    // SAFETY: the caller vouches for the memory, which is aligned.
    unsafe { AtomicU64::from_ptr(address as *mut u64) }
}

impl Spinner {
    /// Does all that may have to wait for running kernels, such as loading the program.
    pub fn new(rig: &Rig) -> Outcome<Self> {
        let kernel = rig.kernel(c"conform_wait")?;
        // OpenCL lets a device run one command at a time, and a CPU runtime may.
        if rig.backend == UR_BACKEND_OPENCL {
            return Err(Stop::NotRun(
                "a kernel that waits may hold up the whole device".to_owned(),
            ));
        }
        let control = rig.holding(Kind::Host, &[0; 16])?;
        let mut spinner = Self { control, kernel, rounds: 0, running: None };
        // A driver may load a kernel at its first launch.
        spinner.start(&rig.queue, &[]).and_then(|_| spinner.stop())?;
        spinner.rounds = if rig.is_gpu()? { 1 << 26 } else { 1 << 38 };
        Ok(spinner)
    }

    pub fn start(&mut self, queue: &Queue, after: &[&Event]) -> Outcome<Event> {
        let (flag, rounds) = (self.control.start().addr(), self.rounds.to_le_bytes());
        // SAFETY: the words outlive the watchdog, which `stop` and the drop wait for.
        let set = move |value| unsafe { word(flag) }.store(value, SeqCst);
        set(0);
        let arguments = [Argument::Pointer(self.control.start()), Argument::Value(&rounds)];
        let event = trusting!(queue.launch(&Launch::new(&self.kernel, &arguments, &[1]), after))?;
        let (stop, stopped) = mpsc::channel();
        let watchdog = thread::spawn(move || {
            let was_asked = stopped.recv_timeout(Gate::TIMEOUT) != Err(RecvTimeoutError::Timeout);
            set(1);
            was_asked
        });
        self.running = Some(Running { queue: queue.clone(), event: event.clone(), stop, watchdog });
        queue.flush()?;
        Ok(event)
    }

    /// Has the kernel write [`LATE_BYTES`] there when it stops. No argument of the launch tells.
    pub fn point_at(&self, target: *mut u8) {
        // SAFETY: it is the second word of the allocation.
        unsafe { word(self.control.at(8).addr()) }.store(target.addr() as u64, SeqCst);
    }

    /// Ends the kernel, which must have run all along, and waits for it.
    pub fn stop(&mut self) -> Outcome {
        let Some(Running { queue, event, stop, watchdog }) = self.running.take() else {
            return Ok(());
        };
        // ThreadSanitizer does not see the kernel read the flag. A call on its queue shows it that
        // what the case has done so far comes before the commands that follow the kernel.
        let flushed = queue.flush();
        drop(stop);
        let was_asked = watchdog.join().expect("the watchdog does not panic");
        flushed?;
        event.wait()?;
        require!(was_asked, "a call waited for a kernel that it does not depend on");
        Ok(())
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}
