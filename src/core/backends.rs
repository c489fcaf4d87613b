//! The five backends, and which of them a caller gets.

use std::sync::{Arc, LazyLock, OnceLock};

use urchin_abi::*;
use urchin_hal::backend::Discovery;
use urchin_hal::settings;

use super::adapter::Adapter;
use super::process;
use super::spirv_platform::Offer;
use crate::diagnostics;

pub struct Backend {
    pub name: &'static str,
    pub id: ur_backend_t,
    pub spirv_platform: Offer,
    /// DPC++'s name for the target whose code the native platform runs, beside a second one.
    pub own_target: &'static str,
    discover: fn() -> Discovery,
    adapter: OnceLock<Arc<Adapter>>,
}

/// Best first.
static BACKENDS: [Backend; 5] = [
    Backend::new("cuda", UR_BACKEND_CUDA, urchin_cuda::discover)
        .translating(Offer::ByDefault, "nvptx64"),
    // Translated kernels have never run on AMD's cards.
    Backend::new("hip", UR_BACKEND_HIP, urchin_hip::discover)
        .translating(Offer::OnRequest, "amdgcn"),
    Backend::new("level_zero", UR_BACKEND_LEVEL_ZERO, urchin_level_zero::discover),
    Backend::new("opencl", UR_BACKEND_OPENCL, urchin_opencl::discover),
    Backend::new("host", UR_BACKEND_NATIVE_CPU, urchin_host::discover)
        .translating(Offer::ByDefault, "native_cpu"),
];
static HOST: &Backend = &BACKENDS[4];

impl Backend {
    const fn new(name: &'static str, id: ur_backend_t, discover: fn() -> Discovery) -> Self {
        let (spirv_platform, own_target) = (Offer::Never, "");
        Self { name, id, spirv_platform, own_target, discover, adapter: OnceLock::new() }
    }

    const fn translating(mut self, offer: Offer, own_target: &'static str) -> Self {
        (self.spirv_platform, self.own_target) = (offer, own_target);
        self
    }

    pub fn named(text: &str) -> Result<&'static Self, String> {
        settings::backend(text).map(Self::of)
    }

    fn of(name: &str) -> &'static Self {
        BACKENDS.iter().find(|backend| backend.name == name).unwrap_or(HOST)
    }

    /// Opens the driver on first use.
    pub fn adapter(&'static self) -> Arc<Adapter> {
        diagnostics::init();
        Arc::clone(self.adapter.get_or_init(|| Adapter::new(self, (self.discover)())))
    }
}

enum Choice {
    /// The library's file has one of the loader's names.
    File(&'static Backend),
    Variable(Arc<Adapter>),
    Open,
}

/// Decided once, because a running program's handles must not change backend.
static CHOICE: LazyLock<Choice> = LazyLock::new(|| {
    diagnostics::init();
    if let Some(backend) = process::own_path().and_then(|path| backend_of_file(&path)) {
        return Choice::File(backend);
    }
    match settings::BACKEND.try_read() {
        Ok(None) => Choice::Open,
        Ok(Some(name)) => Choice::Variable(Backend::of(name).adapter()),
        Err(mistake) => Choice::Variable(Adapter::new(HOST, Discovery::absent(mistake))),
    }
});

/// Every backend that has a device, best first, unless one was chosen. A chosen one is returned
/// even with no device, so that the caller has an adapter to ask why.
pub fn for_direct_caller() -> impl Iterator<Item = Arc<Adapter>> {
    let (chosen, others) = match &*CHOICE {
        Choice::File(backend) => (Some(backend.adapter()), &[][..]),
        Choice::Variable(adapter) => (Some(Arc::clone(adapter)), &[][..]),
        Choice::Open => (None, &BACKENDS[..]),
    };
    let present = others.iter().map(Backend::adapter).filter(|adapter| adapter.absence().is_none());
    chosen.into_iter().chain(present)
}

/// The loader takes exactly one adapter from each library.
pub fn for_loader() -> Arc<Adapter> {
    static ADAPTER: LazyLock<Arc<Adapter>> = LazyLock::new(|| {
        if let Choice::Variable(adapter) = &*CHOICE
            && let Some(absence) = adapter.absence()
        {
            settings::tell_user(&absence.to_string());
        }
        for_direct_caller().next().unwrap_or_else(|| HOST.adapter())
    });
    Arc::clone(&ADAPTER)
}

fn backend_of_file(path: &str) -> Option<&'static Backend> {
    let file = path.rsplit('/').next()?;
    let (name, _version) = file.strip_prefix("libur_adapter_")?.split_once(".so")?;
    Backend::named(name.trim_end_matches("_v2")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_know_each_backend() {
        for backend in &BACKENDS {
            assert_eq!(Backend::named(backend.name).unwrap().id, backend.id);
        }
    }

    #[test]
    fn only_the_loaders_file_names_choose_a_backend() {
        let chosen = |path| backend_of_file(path).map(|backend| backend.name);
        assert_eq!(chosen("/lib/libur_adapter_hip.so.0"), Some("hip"));
        assert_eq!(chosen("libur_adapter_level_zero_v2.so.0.12.0"), Some("level_zero"));
        assert_eq!(chosen("libur_adapter_native_cpu.so"), Some("host"));
        assert_eq!(chosen("/libur_adapter_hip.so.0/liburchin.so"), None);
        assert_eq!(chosen("libur_adapter_urchin.so.0"), None);
    }
}
