//! Looks at devices from a child process. A loader reads its variables once, and a broken driver
//! may crash, so each question gets a process of its own.

use std::ffi::{CStr, CString, c_void};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::{env, mem};

use anyhow::{Context, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use urchin_client::abi::*;
use urchin_client::{Device, Kind, Source, Transfer, backend_name};
use urchin_hal::settings::IGNORED;

use crate::backend::Backend;
use crate::linked::Linked;
use crate::runtime::{self, Runtime};
use crate::spirv_kernel::{Adder, Unavailable};

#[derive(clap::Args)]
pub struct Arguments {
    /// Go through this loader, not straight to Urchin.
    #[arg(long)]
    loader: Option<PathBuf>,
    /// Try a fill on each device.
    #[arg(long)]
    fill: bool,
    /// Try a SPIR-V kernel on each device for which Urchin translates it.
    #[arg(long)]
    kernel: bool,
    /// Find out which devices `ONEAPI_DEVICE_SELECTOR` admits.
    #[arg(long)]
    select: bool,
    /// Find out which devices run kernels for any of these targets.
    #[arg(long)]
    target: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Findings {
    /// The known release that best matches the loader.
    pub release: String,
    pub devices: Vec<Seen>,
}

#[derive(Serialize, Deserialize)]
pub struct Seen {
    pub backend: String,
    /// The backend as a SYCL program sees it.
    pub reported_backend: String,
    pub name: String,
    pub platform: String,
    pub is_on_spirv_platform: bool,
    pub vendor: u32,
    pub is_gpu: bool,
    pub is_selected: bool,
    pub runs_targets: bool,
    /// The library that serves the device.
    pub adapter: String,
    pub fill_error: Option<String>,
    pub translation: Option<Translation>,
}

/// How a SPIR-V kernel did.
#[derive(Serialize, Deserialize)]
pub enum Translation {
    /// With the build's log, which names the compiler.
    Works(String),
    Unavailable(Unavailable),
    Failed(String),
}

/// How a program is started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Directly,
    UnderUrchinRun,
}

impl Seen {
    /// What would make the device run SPIR-V, if it does not now.
    pub fn advice_on_spirv(&self) -> Option<&str> {
        match &self.translation {
            Some(Translation::Unavailable(Unavailable(advice))) => Some(advice),
            _ => None,
        }
    }
}

/// Urchin's own devices, each tried with a fill and a kernel.
pub fn urchin() -> anyhow::Result<Findings> {
    ask(child()?.args(["--fill", "--kernel"]))
}

/// The devices that a program on this runtime would have.
pub fn runtime(runtime: &Runtime) -> anyhow::Result<Findings> {
    ask(child()?.arg("--loader").arg(runtime.loader()))
}

/// The devices that this program, with kernels for `targets`, would be offered.
pub fn program(
    program: &Linked,
    runtime: &Runtime,
    start: Start,
    targets: &[String],
) -> anyhow::Result<Findings> {
    let mut command = child()?;
    command.arg("--select").arg("--loader").arg(runtime.loader());
    command.args(targets.iter().map(|target| format!("--target={target}")));
    program.impersonate(&mut command);
    if start == Start::UnderUrchinRun {
        runtime::force_urchin(&mut command, None)?;
    }
    ask(&mut command)
}

/// The runtime's release, if Urchin can fill through its loader.
pub fn supported_release(runtime: &Runtime) -> anyhow::Result<String> {
    let mut command = child()?;
    command.arg("--fill").arg("--loader").arg(runtime.loader()).env_remove(runtime::SELECTOR);
    runtime::force_urchin(&mut command, Some(Backend::Host))?;
    let Findings { release, mut devices } = ask(&mut command)?;
    match devices.pop().context("its loader cannot open Urchin's library")?.fill_error {
        Some(error) => bail!("a fill through its loader failed: {error}"),
        None => Ok(release),
    }
}

fn child() -> anyhow::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("probe").stdin(Stdio::null());
    Ok(command)
}

fn ask(command: &mut Command) -> anyhow::Result<Findings> {
    let output = command.output()?;
    // Drivers and logs may print too, so the answer is the last line that reads as one.
    let (printed, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let findings =
        printed.lines().rev().find_map(|line| serde_json::from_str::<Findings>(line).ok());
    let complaint = errors
        .lines()
        .filter(|line| !line.ends_with(IGNORED))
        .find_map(|line| line.strip_prefix("urchin: "));
    match (findings, complaint) {
        (Some(findings), None) => Ok(findings),
        (Some(findings), _) if !findings.devices.is_empty() => Ok(findings),
        (_, Some(complaint)) => Err(anyhow!("{complaint}")),
        (None, None) => Err(anyhow!("the process that tried it ended with {}", output.status)),
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let api = arguments.loader.clone().map_or(Source::Urchin, Source::Exports).open()?;
    let see = |device: &Device| {
        let platform = device.platform()?;
        let is_same = |other: &Device| other.raw() == device.raw();
        anyhow::Ok(Seen {
            platform: platform.text(UR_PLATFORM_INFO_NAME)?,
            is_on_spirv_platform: device.is_on_spirv_platform()?,
            vendor: device.info(UR_DEVICE_INFO_VENDOR_ID)?,
            is_gpu: device.info::<ur_device_type_t>(UR_DEVICE_INFO_TYPE)? == UR_DEVICE_TYPE_GPU,
            is_selected: !arguments.select || platform.selected_devices()?.iter().any(is_same),
            runs_targets: arguments.target.iter().any(|target| runs(device, target)),
            backend: backend_name(device.backend()?).to_owned(),
            reported_backend: backend_name(device.reported_backend()?).to_owned(),
            name: device.name()?,
            adapter: adapter_file(device),
            fill_error: arguments
                .fill
                .then(|| fill(device).err())
                .flatten()
                .map(|error| error.to_string()),
            translation: arguments.kernel.then(|| translation(device)).flatten(),
        })
    };
    let devices = api.devices()?.iter().map(see).collect::<Result<_, _>>()?;
    let findings = Findings { release: api.release().name.to_owned(), devices };
    println!("\n{}", serde_json::to_string(&findings)?);
    Ok(ExitCode::SUCCESS)
}

/// Asks what libsycl asks of each of a program's images.
fn runs(device: &Device, target: &str) -> bool {
    let target = CString::new(target).unwrap_or_default();
    device.select_binary(&[&target]).is_ok()
}

/// A handle starts with the address of its dispatch table, which lies in its adapter's library.
fn adapter_file(device: &Device) -> String {
    // SAFETY: the handle is live, all zeros is a valid `Dl_info`, and a found name is a C string.
    unsafe {
        let mut place: libc::Dl_info = mem::zeroed();
        match libc::dladdr(*device.raw().cast::<*const c_void>(), &mut place) {
            0 => "an unknown adapter".to_owned(),
            _ => CStr::from_ptr(place.dli_fname).to_string_lossy().into_owned(),
        }
    }
}

/// A 3-byte pattern at an odd address, which no driver fills by itself.
fn fill(device: &Device) -> anyhow::Result<()> {
    let pattern = [0x12, 0x34, 0x56];
    let expected = [&[0], &pattern.repeat(100_000)[..], &[0]].concat();
    let context = device.context()?;
    let queue = context.queue(device, 0)?;
    let memory = context.allocate(device, Kind::Device, expected.len())?;
    queue.write(&memory, 0, &vec![0; expected.len()])?;
    let fill = Transfer::Fill { dst: memory.at(1), pattern: &pattern, size: expected.len() - 2 };
    // SAFETY: the range lies inside `memory`, which outlives the blocking read.
    unsafe { queue.submit(&fill) }?;
    ensure!(queue.read(&memory, 0, expected.len())? == expected, "it wrote wrong bytes");
    Ok(())
}

/// `None` where the driver takes SPIR-V itself.
fn translation(device: &Device) -> Option<Translation> {
    let is_translated = ["cuda", "hip", "host"].contains(&backend_name(device.backend().ok()?));
    let run = || run_kernel(device).unwrap_or_else(|error| Translation::Failed(error.to_string()));
    is_translated.then(run)
}

fn run_kernel(device: &Device) -> anyhow::Result<Translation> {
    let context = device.context()?;
    let adder = match Adder::build(&context, device)? {
        Ok(adder) => adder,
        Err(unavailable) => return Ok(Translation::Unavailable(unavailable)),
    };
    let (queue, memory) = (context.queue(device, 0)?, context.allocate(device, Kind::Device, 400)?);
    queue.write(&memory, 0, &[1; 400])?;
    adder.add(&queue, &memory, 0x0202_0202)?;
    ensure!(queue.read(&memory, 0, 400)? == [3; 400], "it wrote wrong bytes");
    Ok(Translation::Works(adder.log))
}
