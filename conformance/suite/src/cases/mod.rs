//! Every case, by area.

mod bad_input;
mod buffers;
mod copies;
mod devices;
mod events;
mod fills;
mod footprint;
mod freed;
mod graphs;
mod huge;
mod images;
mod interop;
mod kernel_queries;
mod launches;
mod native;
mod objects;
mod ordered_memory;
mod ordering;
mod out_of_order;
mod pinned;
mod programs;
mod reports;
mod roaming;
mod seeded;
mod sharing;
mod updates;
pub(crate) mod usm;
mod virtual_memory;

pub use seeded::Seeds;

use crate::Case;
use crate::case::Catalog;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

pub fn all_cases(seeds: Seeds) -> Vec<Case> {
    let mut catalog = Catalog::default();
    let areas = [
        objects::add,
        usm::add,
        reports::add,
        fills::add,
        copies::add,
        huge::add,
        ordering::add,
        out_of_order::add,
        events::add,
        buffers::add,
        roaming::add,
        programs::add,
        kernel_queries::add,
        launches::add,
        graphs::add,
        updates::add,
        native::add,
        interop::add,
        freed::add,
        ordered_memory::add,
        footprint::add,
        devices::add,
        virtual_memory::add,
        pinned::add,
        sharing::add,
        images::add,
    ];
    areas.into_iter().for_each(|add| add(&mut catalog));
    seeded::add(&mut catalog, seeds);
    bad_input::add(&mut catalog, seeds);
    catalog.0
}

/// The size of a linear command.
const fn linear(bytes: usize) -> [usize; 3] {
    [bytes, 1, 1]
}
