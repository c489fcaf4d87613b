//! The way in for a Unified Runtime loader: dispatch tables in the layout of its release.

mod getters;
mod handshake;
mod implemented;
mod shims;
mod unsupported;

use urchin_abi::releases::Release;

/// The function that serves `name` for a loader of `release`. No slot is ever null.
fn address(release: &Release, name: &str) -> usize {
    if name == "urAdapterGet" {
        return getters::adapter_get as *const () as usize;
    }
    if name == "urPlatformGet" {
        return crate::api::platform::get_for_loader as *const () as usize;
    }
    let address = shims::address(release, name).or_else(|| implemented::address(name));
    address.unwrap_or_else(|| unsupported::address(name))
}
