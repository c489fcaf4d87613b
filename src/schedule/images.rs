//! A copy to or from an image, as a command.

use urchin_hal::Result;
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
        let [width, height, depth] = self.extent;
        // A released image waits for every command that reaches anything in its context.
        self.memory().map_or(Reach::Anything, |pixels| {
            let last_row = (depth - 1) * pixels.slice_pitch + (height - 1) * pixels.row_pitch;
            let start = pixels.start.address;
            let range = start..start + last_row + width * self.pixel_size;
            Reach::Ranges([range.clone(), range])
        })
    }
}
