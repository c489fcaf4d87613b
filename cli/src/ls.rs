//! `urchin ls`.

use std::ffi::{CStr, CString, c_char};
use std::process::ExitCode;
use std::{env, fmt, mem, ptr};

use anyhow::Context;
use bytesize::ByteSize;
use clap::ValueEnum;
use serde::Serialize;
use urchin_client::abi::*;
use urchin_client::{Api, Source, backend_name};
use urchin_hal::driver::TRIED;
use urchin_hal::settings::{BACKEND, SPIRV_PLATFORM};

use crate::backend::Backend;
use crate::output::{DIM, Format, GOOD};

/// List the backends with their devices and drivers, and why any is absent
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  urchin ls\n  urchin ls --verbose\n  urchin ls --json")]
pub struct Arguments {
    /// Also list the files that were tried for a driver that is not installed
    #[arg(long, short)]
    verbose: bool,
}

#[derive(Serialize)]
struct Listing {
    backends: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    name: Backend,
    devices: Vec<Device>,
    /// Why there is no device, or why some were left out.
    reasons: Vec<String>,
}

#[derive(Serialize)]
struct Device {
    name: String,
    memory_bytes: u64,
    driver_version: String,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<ExitCode> {
    // SAFETY: no other thread runs yet. The variables would hide backends, or list a device twice.
    unsafe {
        env::remove_var(BACKEND.name);
        env::remove_var(SPIRV_PLATFORM.name);
    }
    let api = Source::Urchin.open()?;
    let all = api.devices()?;
    let mut backends = Vec::new();
    for &name in Backend::value_variants() {
        let is_its =
            |device: &&urchin_client::Device| device.backend().map(backend_name) == Ok(name.name());
        let devices = all.iter().filter(is_its).map(describe).collect::<Result<_, _>>()?;
        let mut reasons = reasons(api, name)?;
        for reason in reasons.iter_mut().filter(|_| !arguments.verbose) {
            reason.truncate(reason.find(TRIED).unwrap_or(reason.len()));
        }
        backends.push(Entry { name, devices, reasons });
    }
    format.print(&Listing { backends })?;
    Ok(ExitCode::SUCCESS)
}

fn describe(device: &urchin_client::Device) -> urchin_client::Result<Device> {
    Ok(Device {
        name: device.name()?,
        memory_bytes: device.info(UR_DEVICE_INFO_GLOBAL_MEM_SIZE)?,
        driver_version: device.text(UR_DEVICE_INFO_DRIVER_VERSION)?,
    })
}

fn reasons(api: &Api, backend: Backend) -> anyhow::Result<Vec<String>> {
    type Status = unsafe extern "C" fn(*const c_char, *mut *const c_char) -> ur_result_t;
    let address = api.address("urchinBackendStatus").context("the library is not Urchin's")?;
    let (name, mut text) = (CString::new(backend.name())?, ptr::null());
    // SAFETY: `urchin.h` gives the signature, and the text is null or a string that stays.
    let text = unsafe {
        let _ = mem::transmute::<ptr::NonNull<_>, Status>(address)(name.as_ptr(), &mut text);
        if text.is_null() { c"" } else { CStr::from_ptr(text) }
    };
    Ok(text.to_string_lossy().lines().map(str::to_owned).collect())
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Entry { name, devices, reasons } in &self.backends {
            for (index, device) in devices.iter().enumerate() {
                let (label, memory) = (format!("{name}:{index}"), ByteSize(device.memory_bytes));
                writeln!(
                    f,
                    "{GOOD}{label:14}{GOOD:#}{}, {memory}, driver {}",
                    device.name, device.driver_version
                )?;
            }
            let state = if devices.is_empty() { "absent" } else { "left out" };
            for reason in reasons {
                writeln!(f, "{DIM}{name:14}{state}: {reason}{DIM:#}")?;
            }
        }
        Ok(())
    }
}
