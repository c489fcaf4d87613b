//! `urchin explain`: the planner's answer for this machine's device, without running anything.

use std::fmt;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use serde::Serialize;
use urchin_client::abi::{UR_DEVICE_INFO_NAME, UR_RESULT_SUCCESS};
use urchin_hal::backend::{DeviceValue, Discovery};
use urchin_hal::limits::Limits;
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::transfer::{Fill, RectCopy, Transfer};
use urchin_transfer::plan::{Action, Plan, Resources, Route, Runs, StreamState};

use crate::backend::Backend;
use crate::output::Format;
use crate::size;

/// Each of the made-up allocations has this much room.
const ROOM: usize = 1 << 40;
const MAX_PATTERN: usize = 256 << 20;
const MAX_STEPS: usize = 64;

/// Print the plan for a fill or a copy: its kind, whether the driver does it, and the steps
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  urchin explain fill --size \"1 GiB\" --pattern 3 --offset 1
  urchin explain copy --width 64 --height 4k --src-pitch 1k --from device --to pageable

Nothing is allocated or run, and the addresses are made up.")]
pub struct Arguments {
    /// [default: that of URCHIN_BACKEND, or the best one present]
    #[arg(long, short, global = true, value_parser = crate::backend::Parser)]
    backend: Option<Backend>,
    /// What lies ahead of the transfer on its stream
    #[arg(long, global = true, ignore_case = true, default_value = "busy")]
    stream: Stream,
    #[command(subcommand)]
    request: Request,
}

#[derive(clap::Subcommand)]
enum Request {
    /// A fill of one row or of a rectangle
    Fill {
        #[command(flatten)]
        shape: Shape,
        /// The size of the pattern
        #[arg(long, short, alias = "pattern-size", default_value = "1", value_parser = size::positive)]
        pattern: usize,
        /// The bytes from one row to the next [default: the width]
        #[arg(long, value_parser = size::positive)]
        pitch: Option<usize>,
        /// The distance in bytes from an aligned address
        #[arg(long, default_value = "0", value_parser = size::parse)]
        offset: usize,
        /// The kind of memory
        #[arg(long, alias = "memory", default_value = "device", ignore_case = true)]
        to: Memory,
    },
    /// A copy of one row or of a rectangle
    Copy {
        #[command(flatten)]
        shape: Shape,
        /// The source's kind of memory
        #[arg(long, alias = "src", default_value = "device", ignore_case = true)]
        from: Memory,
        /// The destination's kind of memory
        #[arg(long, alias = "dst", default_value = "device", ignore_case = true)]
        to: Memory,
        /// The bytes from one source row to the next [default: the width]
        #[arg(long, value_parser = size::positive)]
        src_pitch: Option<usize>,
        /// The bytes from one destination row to the next [default: the width]
        #[arg(long, value_parser = size::positive)]
        dst_pitch: Option<usize>,
        /// The source's distance in bytes from an aligned address
        #[arg(long, default_value = "0", value_parser = size::parse)]
        src_offset: usize,
        /// The destination's distance in bytes from an aligned address
        #[arg(long, default_value = "0", value_parser = size::parse)]
        dst_offset: usize,
    },
}

#[derive(Clone, Copy, clap::Args)]
struct Shape {
    /// The bytes in a row, such as 4096, 4k or "1 GiB"
    #[arg(long, short, visible_alias = "size", value_parser = Width::parse)]
    width: Width,
    /// The number of rows
    #[arg(long, default_value = "1", value_parser = size::positive)]
    height: usize,
}

#[derive(Clone, Copy)]
struct Width {
    bytes: usize,
    /// Whether it was typed as a round figure, such as 4k.
    has_unit: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Memory {
    Device,
    /// Another device's memory
    Peer,
    #[value(alias = "managed")]
    Shared,
    /// Pinned host memory
    #[value(alias = "pinned")]
    Host,
    /// What malloc gives
    #[value(alias = "malloc")]
    Pageable,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stream {
    /// Nothing is in flight
    Idle,
    /// Urchin's own work is in flight
    Busy,
    /// Events of other streams, native commands or command buffers come first
    Waiting,
    /// The application has taken the native stream
    Exposed,
}

#[derive(Serialize)]
struct Explanation {
    backend: Backend,
    device: String,
    route: &'static str,
    runs: &'static str,
    /// For a copy, the direction that the driver is told.
    copy_kind: Option<String>,
    /// Whether the driver's own fill or copy does it.
    native: bool,
    extra_host_bytes: usize,
    extra_device_bytes: usize,
    steps: Vec<String>,
    more_steps: bool,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let mut pattern = Vec::new();
    let transfer = match arguments.request {
        Request::Fill { shape, pattern: length, pitch, offset, to } => {
            let dst = shape.rows(1, to, offset, pitch)?;
            let (width, height) = (shape.width_of_fill(length)?, shape.height);
            ensure!(length <= MAX_PATTERN, "this command explains patterns of up to 256 MiB");
            pattern = vec![0; length];
            // With one different byte, the pattern is not a repeat of a shorter one.
            pattern[0] = 1;
            Transfer::Fill(Fill { dst, width, height, pattern: &pattern })
        }
        Request::Copy { shape, from, to, src_pitch, dst_pitch, src_offset, dst_offset } => {
            let (dst, src) = (
                shape.rows(1, to, dst_offset, dst_pitch)?,
                shape.rows(2, from, src_offset, src_pitch)?,
            );
            Transfer::Copy(RectCopy { dst, src, width: shape.width.bytes, height: shape.height })
        }
    };
    let (backend, device, limits) =
        device(arguments.backend.map_or_else(Backend::from_environment, |it| Ok(Some(it)))?)?;
    let plan = Plan::new(&transfer, &limits, &StreamState::ALL[arguments.stream as usize]);
    let mut steps = Vec::new();
    let resources = Resources { pattern: &pattern, host: 3 * ROOM, scratch: 4 * ROOM };
    let listed = plan.actions(&resources, &mut |action: Action<'_>| {
        urchin_hal::ensure!(steps.len() < MAX_STEPS, UR_RESULT_SUCCESS, "enough");
        steps.push(action.to_string());
        Ok(())
    });
    let needs = plan.needs();
    format.print(&Explanation {
        backend,
        device,
        route: plan.route().name(),
        runs: match plan.runs() {
            Runs::OnCpu | Runs::InCall => "on the calling thread",
            Runs::Prepared if plan.is_host_work() => "on the host, in its turn",
            Runs::OnDevice | Runs::Prepared => "on the device",
        },
        copy_kind: match transfer {
            Transfer::Copy(copy) => Some(
                format!("{:?} to {:?}", copy.src.start.kind, copy.dst.start.kind).to_lowercase(),
            ),
            Transfer::Fill(_) => None,
        },
        native: matches!(plan.route(), Route::NativeFill(_) | Route::NativeCopy(_)),
        extra_host_bytes: needs.seed + needs.staging + needs.ring,
        extra_device_bytes: needs.scratch,
        steps,
        more_steps: listed.is_err(),
    })?;
    Ok(ExitCode::SUCCESS)
}

impl Width {
    fn parse(text: &str) -> Result<Self, String> {
        let has_unit = text.to_lowercase().contains(['k', 'm', 'g', 't']);
        Ok(Self { bytes: size::positive(text)?, has_unit })
    }
}

impl Shape {
    /// "1 GiB of a 3-byte pattern" means the patterns that fit. An exact size, and a rectangle, have
    /// to hold whole patterns, as for the library.
    fn width_of_fill(self, pattern: usize) -> anyhow::Result<usize> {
        let Self { width: Width { bytes, has_unit }, height } = self;
        let is_round = has_unit && height == 1 && bytes >= pattern;
        let width = if is_round { bytes - bytes % pattern } else { bytes };
        let size = width * height;
        ensure!(
            size.is_multiple_of(pattern),
            "{size} bytes are no whole number of patterns of {pattern}"
        );
        Ok(width)
    }

    /// The rows in the made-up allocation number `allocation`.
    fn rows(
        self,
        allocation: usize,
        memory: Memory,
        offset: usize,
        pitch: Option<usize>,
    ) -> anyhow::Result<Rows> {
        let (width, height) = (self.width.bytes, self.height);
        let pitch = pitch.unwrap_or(width);
        ensure!(pitch >= width, "the pitch of {pitch} is less than the width of {width}");
        let end = pitch.saturating_mul(height - 1).saturating_add(width).saturating_add(offset);
        ensure!(end <= ROOM, "this command explains transfers that span up to 1 TiB");
        let kind = MemoryKind::ALL[memory as usize];
        Ok(Rows { start: Location { address: allocation * ROOM + offset, kind }, pitch })
    }
}

/// The first device of a backend, or of the best one that has any.
fn device(chosen: Option<Backend>) -> anyhow::Result<(Backend, String, Limits)> {
    let mut reasons = Vec::new();
    for &backend in chosen.as_ref().map_or(Backend::value_variants(), std::slice::from_ref) {
        let Discovery { platforms, reasons: left_out } = match backend {
            Backend::Cuda => urchin_cuda::discover(),
            Backend::Hip => urchin_hip::discover(),
            Backend::LevelZero => urchin_level_zero::discover(),
            Backend::Opencl => urchin_opencl::discover(),
            Backend::Host => urchin_host::discover(),
        };
        if let Some(device) = platforms.iter().flat_map(|platform| platform.devices()).next() {
            let Some(DeviceValue::Text(name)) = device.query(UR_DEVICE_INFO_NAME)? else {
                continue;
            };
            return Ok((backend, name, device.limits()));
        }
        reasons = left_out;
    }
    None.with_context(|| {
        format!("a plan rests on a device's limits, and there is none: {}", reasons.join("; "))
    })
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "device        {}: {}", self.backend, self.device)?;
        writeln!(
            f,
            "route         {}, {}",
            self.route,
            if self.native { "native" } else { "emulated" }
        )?;
        writeln!(f, "runs          {}", self.runs)?;
        if let Some(kind) = &self.copy_kind {
            writeln!(f, "copy kind     {kind}")?;
        }
        writeln!(
            f,
            "extra memory  {} bytes on the host, {} on the device",
            self.extra_host_bytes, self.extra_device_bytes
        )?;
        (1..)
            .zip(&self.steps)
            .try_for_each(|(number, step)| writeln!(f, "step {number:<9}{step}"))?;
        if self.more_steps {
            writeln!(f, "and more steps like these")?;
        }
        Ok(())
    }
}
