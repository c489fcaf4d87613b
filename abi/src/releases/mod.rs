//! What differs between releases of oneAPI, all of which call their API version 0.12.
//!
//! The oldest release lists its tables in full. Each later one is a file of differences from the
//! one before it.

mod base;
mod layout;
mod v2025_3;
mod v2026_0;
mod v2026_1;
mod v2026_2;

use layout::Change;
pub use layout::{Layout, Table};
pub use v2025_3::launch_property;

use crate::ur_device_info_t;

/// Every release that Urchin serves, oldest first. The last is the one that `urchin.h` follows.
pub static RELEASES: &[Release] =
    &[v2025_3::RELEASE, v2026_0::RELEASE, v2026_1::RELEASE, v2026_2::RELEASE];

/// One release of oneAPI.
#[derive(Debug)]
pub struct Release {
    /// Year and minor number, such as `2026.1`. Patch releases share their interface.
    pub name: &'static str,
    /// How its tables differ from those of the release before it.
    changes: &'static [Change],
    /// Functions whose signature here is not the one that they last had.
    pub old_signatures: &'static [&'static str],
    /// Device queries that have another number here, each with its present value.
    pub renumbered_device_queries: &'static [(u32, ur_device_info_t)],
}

impl Release {
    /// The release of a version such as `2026.1` or `2026.1.2`.
    pub fn named(version: &str) -> Option<&'static Release> {
        let year_and_minor = || version.split('.').take(2);
        RELEASES.iter().find(|release| release.name.split('.').eq(year_and_minor()))
    }

    /// The release whose values and signatures this crate declares.
    pub fn latest() -> &'static Release {
        &RELEASES[RELEASES.len() - 1]
    }

    /// The layout of this release's `ur_dditable_t`.
    pub fn layout(&self) -> Layout {
        let earlier = RELEASES.iter().take_while(|release| release.name != self.name);
        Layout::new(base::TABLES, earlier.chain([self]).flat_map(|release| release.changes))
    }

    /// The present value of the device query that this release calls `number`.
    pub fn device_query(&self, number: u32) -> ur_device_info_t {
        let renumbered = self.renumbered_device_queries.iter().find(|(old, _)| *old == number);
        renumbered.map_or(ur_device_info_t(number), |(_, present)| *present)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_names_its_release() {
        assert_eq!(Release::named("2026.1.2").unwrap().name, "2026.1");
        assert_eq!(Release::named("2025.3").unwrap().name, "2025.3");
        assert!(["2026", "2026.10", "2025.2.1", ""].iter().all(|v| Release::named(v).is_none()));
    }

    /// The library identifies a release by the offset of the second table, so no two releases may
    /// share it.
    #[test]
    fn the_second_table_that_a_loader_asks_for_tells_the_release() {
        let distance =
            |release: &Release| release.layout().table("BindlessImagesExp").unwrap().offset;
        assert_eq!(RELEASES.iter().map(distance).collect::<Vec<_>>(), [145, 152, 153, 151]);
    }
}
