//! Work that takes a process of its own.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use urchin_client::{Kind, Transfer, own_library};

use crate::adapter::{self, Peer};
use crate::timing::Job;
use crate::work::Work;
use crate::workspace::Workspace;

/// Makes the command that calls [`first_fill`] with this adapter, pattern and size, and prints its line.
pub type FirstFillCommand = fn(Option<&Peer>, usize, usize) -> Result<Command>;

/// Opens an adapter, or Urchin, and fills `size` bytes with a pattern of up to 250 bytes. Gives a line with the
/// microseconds of the whole and of the fill alone.
pub fn first_fill(peer: Option<&Peer>, pattern: usize, size: usize) -> Result<String> {
    let pattern: Vec<u8> = (1..=250).take(pattern.max(1)).collect();
    let expected = pattern.repeat(size / pattern.len());
    let start = Instant::now();
    let space = Workspace::new(adapter::open(peer, None, "")?)?;
    let memory = space.context.allocate(&space.device, Kind::Device, expected.len())?;
    let call = Instant::now();
    let fill = Transfer::Fill { dst: memory.start(), pattern: &pattern, size: memory.size() };
    // SAFETY: the fill covers its allocation, which outlives it.
    unsafe { space.queue.submit(&fill) }?;
    space.queue.finish()?;
    let [whole, alone] = [start, call].map(|since| since.elapsed().as_secs_f64() * 1e6);
    ensure!(space.queue.read(&memory, 0, memory.size())? == expected, "the bytes are wrong");
    Ok(format!("{whole} {alone}"))
}

/// The job of running `work` on an adapter, or on Urchin, if it takes a process.
pub fn prepare(
    work: &Work,
    peer: Option<&Peer>,
    backend: &str,
    first_fill: FirstFillCommand,
) -> Result<Option<Job<'static>>> {
    let (mut command, field) = match *work {
        Work::FirstFill { pattern, size, from_start } => {
            (first_fill(peer, pattern, size)?, usize::from(!from_start))
        }
        Work::Stencil(ref program) => (on_adapter(program, peer)?, 0),
        Work::KernelSpeed(ref program, argument, _) => {
            let mut command = on_adapter(program, peer)?;
            // A compiler's installation would hide the platform that runs SPIR-V.
            command.arg(argument).env("SYCL_DEVICE_ALLOWLIST", "");
            (command, 0)
        }
        _ => return Ok(None),
    };
    command.env("URCHIN_BACKEND", backend);
    Ok(Some(Box::new(move |_| microseconds(&mut command, field))))
}

pub fn on_adapter(program: &Path, peer: Option<&Peer>) -> Result<Command> {
    let library = peer.map_or_else(own_library, |peer| Ok(peer.path.clone()))?;
    let mut command = Command::new(program);
    // The quotes keep the loader from splitting the path at a comma or a colon.
    command.env("UR_ADAPTERS_FORCE_LOAD", format!("\"{}\"", library.display()));
    Ok(command)
}

/// Runs a program that has to succeed, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let complaint = stderr.trim().lines().last().unwrap_or_default();
    ensure!(output.status.success(), "{program} ended with {}: {complaint}", output.status);
    Ok(stdout.into_owned())
}

/// Runs a program, and reads a field of its last line.
fn microseconds(command: &mut Command, field: usize) -> Result<Duration> {
    let (stdout, program) = (output(command)?, command.get_program().display());
    let number = stdout.trim().lines().last().and_then(|line| line.split_whitespace().nth(field));
    (number.and_then(|number| Duration::try_from_secs_f64(number.parse::<f64>().ok()? / 1e6).ok()))
        .with_context(|| format!("the last line of {program} does not start with microseconds"))
}
