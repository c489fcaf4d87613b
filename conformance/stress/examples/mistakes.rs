//! Misuses the library in a way that a sanitizer must report: `overflow`, `leak` or `race`.
//!
//! Each access is the library's own, so a report shows that the library is instrumented.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use urchin_client::{Kind, Queue, Source, Transfer};
use urchin_testkit::library;

fn main() {
    let device = Source::Exports(library()).open().unwrap().devices().unwrap().pop().unwrap();
    let context = device.context().unwrap();
    let [queue, other] = [0, 0].map(|flags| context.queue(&device, flags).unwrap());
    let memory = context.allocate(&device, Kind::Pageable, 30).unwrap();
    let dst = memory.start() as usize;
    // On an idle queue, the host backend does such a small fill on the calling thread, with
    // `memset`.
    let fill = |queue: &Queue, size| {
        let fill = Transfer::Fill { dst: dst as *mut u8, pattern: &[1], size };
        // SAFETY: it is not sound, which is the point. The sanitizer ends the process.
        unsafe { queue.submit(&fill) }.unwrap();
    };
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "overflow" => fill(&queue, 33),
        "leak" => (0..100).for_each(|_| _ = queue.marker(&[]).unwrap().into_raw()),
        "race" => {
            // This counter keeps the fills apart in time, without giving them a memory order.
            let turn = AtomicUsize::new(0);
            let take_turns = |own, queue| {
                while turn.load(Relaxed) < 20 {
                    if turn.load(Relaxed) % 2 == own {
                        fill(queue, 30);
                        turn.fetch_add(1, Relaxed);
                    }
                    thread::yield_now();
                }
            };
            thread::scope(|scope| {
                scope.spawn(|| take_turns(0, &queue));
                take_turns(1, &other);
            });
        }
        _ => panic!("the argument is one of overflow, leak and race"),
    }
}
