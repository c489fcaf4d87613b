//! `urchin demo`: a few fills, a 2D copy and a SPIR-V kernel on the best device.

use std::fmt;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, ensure};
use serde::Serialize;
use urchin_client::{Allocation, Kind, Queue, Transfer, backend_name};

use crate::backend::{self, Backend};
use crate::output::{Format, GOOD, NOTICE};
use crate::spirv_kernel::{Adder, Unavailable};

const ORANGE: [u8; 3] = [255, 128, 0];
const NAVY: [u8; 3] = [0, 0, 128];
const PIXEL: usize = ORANGE.len();
const RUNS: usize = 9;

/// Fill an RGB image, copy a rectangle and run a SPIR-V kernel; check every byte and print the speeds
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  urchin demo\n  urchin demo --backend host --side 2048")]
pub struct Arguments {
    /// [default: URCHIN_BACKEND, else the best one present]
    #[arg(long, short, value_parser = crate::backend::Parser)]
    backend: Option<Backend>,
    /// The image's width and height, in pixels
    #[arg(long, default_value_t = 8192, value_parser = clap::value_parser!(u16).range(4..=32768))]
    side: u16,
}

#[derive(Serialize)]
struct Report {
    backend: &'static str,
    device: String,
    side: usize,
    speeds: Vec<Speed>,
    /// Why the SPIR-V kernel was not run, if it was not.
    kernel_not_run: Option<String>,
    verified_bytes: usize,
}

#[derive(Serialize)]
struct Speed {
    work: &'static str,
    gigabytes_per_second: f64,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let device = backend::first_device(arguments.backend)?;
    let side = usize::from(arguments.side);
    let (pitch, size, half, quarter) = (side * PIXEL, side * side * PIXEL, side / 2, side / 4);
    let context = device.context()?;
    let queue = context.queue(&device, 0)?;
    let allocate =
        || context.allocate(&device, Kind::Device, size).context("no room for the image");
    let (image, stamp) = (allocate()?, allocate()?);

    let fill = |dst, pattern| Transfer::Fill { dst, pattern, size };
    let (dst, src) = (image.at(quarter * (pitch + PIXEL)), stamp.start());
    let rectangle = Transfer::Copy2D {
        dst,
        dst_pitch: pitch,
        src,
        src_pitch: pitch,
        width: half * PIXEL,
        height: half,
    };
    let mut speeds = Vec::new();
    // SAFETY: each transfer stays inside the two allocations, which outlive the waits for it.
    unsafe {
        queue.submit(&fill(stamp.start(), &NAVY))?;
        for (work, transfer, bytes) in [
            ("fill, 1-byte pattern", fill(image.start(), &[7]), size),
            ("fill, 3-byte pattern", fill(image.start(), &ORANGE), size),
            ("copy of a rectangle", rectangle, half * half * PIXEL),
        ] {
            let run = || Ok(queue.submit(&transfer).and_then(|()| queue.finish())?);
            speeds.push(Speed::measure(work, bytes, run)?);
        }
    }

    let plain = ORANGE.repeat(side);
    let stamped =
        [ORANGE.repeat(quarter), NAVY.repeat(half), ORANGE.repeat(side - quarter - half)].concat();
    for (y, row) in queue.read(&image, 0, size)?.chunks(pitch).enumerate() {
        let expected = if (quarter..quarter + half).contains(&y) { &stamped } else { &plain };
        ensure!(row == expected, "row {y} of the image is wrong; `urchin conform` narrows it down");
    }
    let kernel_not_run = match Adder::build(&context, &device)? {
        Ok(adder) => {
            speeds.push(run_kernel(&adder, &queue, &stamp)?);
            None
        }
        Err(Unavailable(advice)) => Some(advice),
    };
    format.print(&Report {
        backend: backend_name(device.backend()?),
        device: device.name()?,
        side,
        speeds,
        kernel_not_run,
        verified_bytes: size,
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Makes a navy image brighter: each run adds 1 to every byte of its whole words.
fn run_kernel(adder: &Adder, queue: &Queue, image: &Allocation) -> anyhow::Result<Speed> {
    let size = image.size() / 4 * 4;
    let run = || adder.add(queue, image, 0x0101_0101);
    let speed = Speed::measure("SPIR-V kernel", 2 * size, run)?;
    let expected = NAVY.map(|byte| byte + RUNS as u8).repeat(4096);
    let bytes = queue.read(image, 0, size)?;
    let is_right = bytes.chunks(expected.len()).all(|chunk| expected.starts_with(chunk));
    ensure!(is_right, "the SPIR-V kernel wrote wrong bytes; `urchin conform` narrows it down");
    Ok(speed)
}

impl Speed {
    /// The median of several runs, each of which reads or writes `bytes`.
    fn measure(
        work: &'static str,
        bytes: usize,
        run: impl Fn() -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        let mut seconds = [0.0; RUNS];
        for time in &mut seconds {
            let start = Instant::now();
            run()?;
            *time = start.elapsed().as_secs_f64();
        }
        seconds.sort_by(f64::total_cmp);
        Ok(Self { work, gigabytes_per_second: bytes as f64 / seconds[RUNS / 2] / 1e9 })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { backend, device, side, speeds, kernel_not_run, verified_bytes } = self;
        writeln!(f, "{backend}: {device}, an RGB image of {side} x {side} pixels")?;
        for Speed { work, gigabytes_per_second } in speeds {
            writeln!(f, "  {work:22}{gigabytes_per_second:8.1} GB/s")?;
        }
        if let Some(advice) = kernel_not_run {
            writeln!(f, "  the SPIR-V kernel was {NOTICE}not run{NOTICE:#}: {advice}")?;
        }
        writeln!(f, "{GOOD}verified{GOOD:#} all {verified_bytes} bytes")
    }
}
