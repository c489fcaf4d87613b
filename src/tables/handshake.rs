//! Identifies a loader's release from the pointers that it passes to the table getters.
//!
//! Every release asks for version 0.12. But a loader's tables lie in one struct, so their offsets
//! from the first table, Adapter, reveal the layout. The second table's offset identifies the
//! release. Each later table must match that release before Urchin writes to it.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use urchin_abi::releases::{Layout, RELEASES, Release, Table};
use urchin_abi::*;
use urchin_hal::{Error, Result};

use crate::core::handle::DISPATCH;

/// The release that `DISPATCH` is laid out for. Handles point there, so there can be only one.
static SERVED: OnceLock<&'static Release> = OnceLock::new();

pub fn served() -> Option<&'static Release> {
    SERVED.get().copied()
}

/// How far the most recent loader has got in asking for tables.
pub enum Handshake {
    /// No loader has asked, or the latest was refused.
    Closed,
    /// The Adapter table, which is the same in every release, lies at `start`.
    Started { start: usize },
    /// The layout is that of `release` so far, and the `pending` tables are still to be asked for.
    Known { start: usize, release: &'static Release, layout: Layout, pending: Vec<&'static str> },
}

impl Handshake {
    /// Gives the entries to write into the table `name` at `address`, or refuses the loader.
    pub fn request(&mut self, name: &str, address: usize) -> Result<Vec<usize>> {
        let entries = self.advance(name, address);
        if entries.is_err() {
            *self = Self::Closed;
        }
        entries
    }

    /// Whether the loader may have an adapter. One that skipped a table is refused here.
    pub fn confirm(&mut self) -> Result<bool> {
        let skipped = match self {
            Self::Closed => return Ok(false),
            Self::Started { .. } => "any but the Adapter",
            Self::Known { pending, .. } => match pending.first() {
                None => return Ok(true),
                Some(name) => name,
            },
        };
        let error = unknown(&format!("it never asked for {skipped} table"));
        *self = Self::Closed;
        Err(error)
    }

    fn advance(&mut self, name: &str, address: usize) -> Result<Vec<usize>> {
        if name == "Adapter" {
            *self = Self::Started { start: address };
            let release = Release::latest();
            return Ok(entries(release, &release.layout().tables()[0]));
        }
        if let Self::Started { start } = *self {
            *self = Self::identify(start, name, address)?;
        }
        let Self::Known { start, release, layout, pending } = self else {
            return Err(unknown(&format!("it asks for the {name} table first")));
        };
        let table = table_at(layout, *start, name, address)
            .ok_or_else(|| misplaced(*start, name, address))?;
        pending.retain(|waiting| *waiting != name);
        if pending.is_empty() {
            serve(release, layout)?;
        }
        Ok(entries(release, table))
    }

    fn identify(start: usize, name: &str, address: usize) -> Result<Self> {
        let layouts = RELEASES.iter().map(|release| (release, release.layout()));
        let mut fitting =
            layouts.filter(|(_, layout)| table_at(layout, start, name, address).is_some());
        let (Some((release, layout)), None) = (fitting.next(), fitting.next()) else {
            return Err(misplaced(start, name, address));
        };
        let pending = layout.tables()[1..].iter().map(|table| table.name).collect();
        Ok(Self::Known { start, release, layout, pending })
    }
}

fn table_at<'a>(layout: &'a Layout, start: usize, name: &str, address: usize) -> Option<&'a Table> {
    layout
        .table(name)
        .filter(|table| address.wrapping_sub(start) == table.offset * size_of::<usize>())
}

fn entries(release: &Release, table: &Table) -> Vec<usize> {
    table.functions.iter().map(|function| super::address(release, function)).collect()
}

fn serve(release: &'static Release, layout: &Layout) -> Result<()> {
    let served = SERVED.get_or_init(|| {
        assert!(layout.slot_count() <= DISPATCH.len());
        for (slot, function) in DISPATCH.iter().zip(layout.functions()) {
            slot.store(super::address(release, function), Ordering::Release);
        }
        release
    });
    urchin_hal::ensure!(
        served.name == release.name,
        UR_RESULT_ERROR_UNSUPPORTED_VERSION,
        "this library already serves oneAPI {} in this process, so it offers no device to oneAPI \
         {}; give each runtime its own copy of the file",
        served.name,
        release.name
    );
    Ok(())
}

fn misplaced(start: usize, name: &str, address: usize) -> Error {
    let distance = address.wrapping_sub(start) as isize / size_of::<usize>() as isize;
    unknown(&format!("its {name} table lies {distance} pointers after the Adapter table"))
}

pub fn unknown(evidence: &str) -> Error {
    let known: Vec<_> = RELEASES.iter().map(|release| release.name).collect();
    let message = format!(
        "this SYCL runtime is of an unsupported release ({evidence}), so Urchin {} offers it no \
         device; it supports oneAPI {}",
        env!("CARGO_PKG_VERSION"),
        known.join(", ")
    );
    Error::new(UR_RESULT_ERROR_UNSUPPORTED_VERSION, message)
}
