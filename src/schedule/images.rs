//! Copies to and from images, and steps of external semaphores, as commands.

use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::SemaphoreStep;
use urchin_hal::image::ImageCopy;
use urchin_hal::memory::MemoryKind;
use urchin_transfer::executor::Progress;

use super::command::{Command, Needs, Target};
use super::reach::Reach;

/// Drivers block on pageable memory, or touch it out of turn. So such a copy is host work.
fn is_host_work(copy: &ImageCopy) -> bool {
    copy.memory().is_some_and(|pixels| pixels.start.kind == MemoryKind::Pageable)
}

impl Command for ImageCopy {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        let stream = target.stream;
        // SAFETY: the caller keeps the memory, and the reaper the images.
        let copy = || unsafe { stream.copy_image(self) };
        let progress = match is_host_work(self) {
            true => stream
                .finish()
                .and_then(|()| copy())
                .and_then(|()| stream.finish())
                .map(|()| Progress::Done),
            false => copy().map(|()| Progress::Issued),
        };
        progress.map_err(|error| stream.settled(error))
    }

    fn needs(&self) -> Needs {
        if is_host_work(self) { Needs::ThreadAndStream } else { Needs::Stream }
    }

    fn reach(&self) -> Reach {
        // A released image waits for every command that reaches anything in its context.
        self.memory_range().map_or(Reach::Anything, |range| Reach::Ranges([range.clone(), range]))
    }
}

/// A copy between an image and memory, in two steps through a block on the device.
#[derive(Clone)]
pub struct Repacked {
    pub steps: [Arc<dyn Command>; 2],
    pub whole: ImageCopy,
    pub _block: Arc<dyn Send + Sync>,
    pub size: usize,
}

impl Command for Repacked {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        // SAFETY: the caller keeps the memory, and this command with its block.
        let issue = |_, step: &Arc<dyn Command>| unsafe { step.issue(target) };
        let progress = self.steps.iter().try_fold(Progress::Issued, issue);
        progress.map_err(|error| target.stream.settled(error))
    }

    fn needs(&self) -> Needs {
        let is_plain = self.steps.iter().all(|step| step.needs() == Needs::Stream);
        if is_plain { Needs::Stream } else { Needs::ThreadAndStream }
    }

    fn reach(&self) -> Reach {
        Command::reach(&self.whole)
    }

    fn holds_memory(&self) -> bool {
        true
    }

    fn held_bytes(&self) -> usize {
        self.size + self.steps.iter().map(|step| step.held_bytes()).sum::<usize>()
    }
}

/// A wait may last until the application acts, as a kernel may, so it has a kernel's reach.
impl Command for SemaphoreStep {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        // SAFETY: the reaper keeps the semaphore.
        unsafe { target.stream.use_semaphore(self) }.map(|()| Progress::Issued)
    }
}
