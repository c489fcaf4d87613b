//! Choosing the adapter and the device to be judged.

use std::path::PathBuf;

use anyhow::{Context as _, bail};
use serde::{Deserialize, Serialize};
use urchin_client::abi::releases::Release;
use urchin_client::abi::*;
use urchin_client::{Adapter, Device, Source, backend_name};

/// Which adapter and which of its devices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Choice {
    /// A loader or, with `release`, an adapter. Neither means Urchin's own library.
    pub library: Option<PathBuf>,
    pub release: Option<String>,
    pub backend: Option<String>,
    /// Counted among the devices of `backend`.
    pub device: usize,
}

/// What a [`Choice`] turned out to be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subject {
    pub device: String,
    pub backend: String,
    pub spirv_platform: bool,
    pub driver: String,
    pub release: String,
    /// All of its platform, itself included.
    pub devices: Vec<Model>,
}

/// What kind of device one is. An answer that the adapter does not give is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    name: Option<String>,
    architecture: Option<String>,
    pci_device_id: Option<u32>,
    memory_bytes: Option<u64>,
    compute_units: Option<u32>,
    runtime_version: Option<String>,
}

impl Model {
    pub(crate) fn of(device: &Device) -> Self {
        Self {
            name: device.name().ok(),
            architecture: device.text(UR_DEVICE_INFO_VERSION).ok(),
            pci_device_id: device.info(UR_DEVICE_INFO_DEVICE_ID).ok(),
            memory_bytes: device.info(UR_DEVICE_INFO_GLOBAL_MEM_SIZE).ok(),
            compute_units: device.info(UR_DEVICE_INFO_MAX_COMPUTE_UNITS).ok(),
            runtime_version: device.text(UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION).ok(),
        }
    }
}

impl Choice {
    fn source(&self) -> anyhow::Result<Source> {
        Ok(match (self.library.clone(), &self.release) {
            (None, _) => Source::Urchin,
            (Some(path), None) => Source::Exports(path),
            (Some(path), Some(name)) => {
                let release = Release::named(name).context("the release is unknown")?;
                Source::Adapter { path, release }
            }
        })
    }

    pub(crate) fn device(&self) -> anyhow::Result<Device> {
        let api = self.source()?.open()?;
        let mut devices = api.devices()?;
        let is_wanted = |device: &Device, name: &String| {
            device.backend().is_ok_and(|backend| backend_name(backend) == name)
        };
        devices.retain(|device| self.backend.as_ref().is_none_or(|name| is_wanted(device, name)));
        if self.device < devices.len() {
            return Ok(devices.swap_remove(self.device));
        }
        let kind = self.backend.as_ref().map_or(String::new(), |name| format!("{name} "));
        if !devices.is_empty() {
            bail!("there is no {kind}device {}: the last is {}", self.device, devices.len() - 1);
        }
        let reasons = api.adapters()?.into_iter().map(Adapter::last_error);
        let reasons =
            reasons.filter(|reason| !reason.is_empty()).map(|reason| format!(": {reason}"));
        bail!("the adapter has no {kind}device{}", reasons.collect::<String>())
    }
}
