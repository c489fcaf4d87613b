//! Small applications, each run as stock SPIR-V, as SYCL built for the card, and as CUDA.
//!
//! Their sources are in `conformance/sycl/programs/whole`. Each checks its own result.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::process::{on_adapter, output};
use crate::report::{Measurement, Outcome, Role, RowResult, verdicts};
use crate::row::{Against, Target};
use crate::timing::Timing;

pub const GROUP: &str = "program";
/// Each is a new process of each build, which times several batches.
const ROUNDS: usize = 3;

/// The file, the name and the role of each build.
const BUILDS: [(&str, &str, Role); 3] = [
    ("whole_spirv", "stock SPIR-V", Role::Urchin),
    ("whole_native", "native SYCL", Role::Peer),
    ("whole_cuda", "CUDA", Role::Yardstick),
];

/// The name that each application prints, what a step of it does, and the most of CUDA's time for it.
const APPLICATIONS: [(&str, &str, Option<f64>); 6] = [
    ("stream", "copy, scale, add and triad", None),
    ("solver", "a Jacobi step and its read-back", Some(1.15)),
    ("stencil", "four tiles with halo copies", None),
    ("product", "a tiled matrix product", None),
    ("pipeline", "upload, kernel and download", None),
    ("graph", "a replay of 20 kernels", None),
];
/// No part of the mean, since its kernel takes no time.
const READ_BACK: (&str, &str, Option<f64>) = ("read-back", "a kernel, then 4 bytes", Some(1.4));
const MEAN_TARGET: Target = Target::Speed(0.95, Against::Yardstick);

/// The samples of each application, by its name.
type Samples = HashMap<String, Vec<Duration>>;

/// Runs the three builds in `folder` in turns.
pub fn measure(folder: &Path, backend: &str) -> Vec<RowResult> {
    let mut builds = BUILDS.map(|_| Ok(Samples::new()));
    for _ in 0..ROUNDS {
        for ((file, ..), build) in BUILDS.iter().zip(&mut builds) {
            if let Ok(samples) = build
                && let Err(error) = run(&folder.join(file), backend, samples)
            {
                *build = Err(format!("{error:#}"));
            }
        }
    }
    let timing = |samples: &Samples, name: &str| {
        let times = samples.get(name).ok_or_else(|| format!("it printed no time for {name}"))?;
        Ok(Timing::of(times.clone(), 1))
    };
    let mean = |samples: &Samples| {
        let logarithms =
            APPLICATIONS.iter().map(|(name, ..)| Ok(timing(samples, name)?.median_ns.ln()));
        let mean = logarithms.sum::<Result<f64, String>>()? / APPLICATIONS.len() as f64;
        Ok(Timing::of(vec![Duration::from_secs_f64(mean.exp() / 1e9)], 1))
    };
    let row = |work: String,
               target: Option<Target>,
               time: &dyn Fn(&Samples) -> Result<Timing, String>| {
        let measurements =
            Vec::from_iter(BUILDS.iter().zip(&builds).map(|(&(_, name, role), build)| {
                let timing = build.as_ref().map_err(String::clone).and_then(time);
                Measurement {
                    name: name.into(),
                    role,
                    outcome: timing.map_or_else(Outcome::Failed, Outcome::Timed),
                }
            }));
        let judged = target.zip(measurements[0].timing());
        let verdicts =
            judged.map_or(Vec::new(), |(target, own)| verdicts(target, own, &measurements));
        RowResult { group: GROUP.into(), work, bytes: None, point: None, measurements, verdicts }
    };
    let application = |(name, step, most): (&str, &str, Option<f64>)| {
        let target = most.map(|most| Target::Time(most, Against::Yardstick));
        row(format!("{name}: {step}"), target, &|samples| timing(samples, name))
    };
    let last = [
        row("mean: geometric, of the six".into(), Some(MEAN_TARGET), &mean),
        application(READ_BACK),
    ];
    APPLICATIONS.map(application).into_iter().chain(last).collect()
}

fn run(program: &Path, backend: &str, samples: &mut Samples) -> Result<()> {
    let mut command: Command = on_adapter(program, None)?;
    // A compiler's installation would hide the platform that runs SPIR-V.
    command.env("URCHIN_BACKEND", backend).env("SYCL_DEVICE_ALLOWLIST", "");
    for line in output(&mut command)?.lines() {
        let time = |(name, time): (&str, &str)| {
            Some((
                name.to_owned(),
                Duration::try_from_secs_f64(time.parse::<f64>().ok()? / 1e6).ok()?,
            ))
        };
        let (name, time) = (line.split_once(' ').and_then(time)).with_context(|| {
            format!("{} printed {line:?}, and no name and time", program.display())
        })?;
        samples.entry(name).or_default().push(time);
    }
    Ok(())
}
