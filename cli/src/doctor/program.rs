//! `urchin doctor PROGRAM`: the kernels that a program holds, and the device that it will get.

use std::env;
use std::path::Path;

use urchin_hal::settings::{SPIRV_PLATFORM, SpirvPlatform};

use super::{Report, Status, install_command, is_gpu_backend};
use crate::linked::Linked;
use crate::probe::{self, Seen, Start};
use crate::runtime::{ALLOW_LIST, ALLOW_LIST_FIX, FORCE_LOAD, Runtime, SELECTOR};

const INTEL: u32 = 0x8086;
const SPIRV: [&str; 2] = ["spir64", "spirv64"];

/// What a program is offered when it is started in one way.
struct Offer<'a> {
    program: &'a Linked,
    runtime: &'a Runtime,
    start: Start,
    targets: &'a [String],
    devices: Vec<Seen>,
}

/// Why a program does not get a GPU.
struct Obstacle {
    /// A note, where the user has asked for it.
    status: Status,
    cause: String,
    fix: String,
}

impl Report {
    pub(super) fn read_program(&mut self, path: &Path) -> Option<(Linked, Runtime)> {
        let fix = "name the SYCL program's own file; for a Python package, name one of its shared \
                   libraries";
        let program = self.require(Linked::read(path), fix)?;
        let with_name = |error: anyhow::Error| error.context(path.display().to_string());
        let activate = "activate its environment, or add the libraries' folder to LD_LIBRARY_PATH";
        self.require(program.check_complete().map_err(with_name), activate)?;
        let runtime = self.require(program.runtime().map_err(with_name), fix)?;
        Some((program, runtime))
    }

    pub(super) fn check_program(&mut self, program: &Linked, runtime: &Runtime, own: &[Seen]) {
        let mut targets = Vec::new();
        for (file, held) in program.holders() {
            let names = Vec::from_iter(held.iter().map(|target| describe_target(target)));
            self.ok(format!("{} holds kernels for {}", file.display(), names.join(", ")));
            targets.extend(held);
        }
        targets.sort();
        targets.dedup();
        if targets.is_empty() {
            self.ok("the program and the libraries that it links hold no kernels".into());
        }
        if env::var(ALLOW_LIST).is_ok_and(|list| !list.is_empty()) {
            let finding =
                format!("doctor does not apply your {ALLOW_LIST}, which may hide devices");
            self.note(finding, "unset it, if the program gets another device than the one below");
        }
        let gpu = own.iter().find(|device| is_gpu_backend(&device.backend));
        for start in [Start::Directly, Start::UnderUrchinRun] {
            let fix = format!("check {SELECTOR}; `UR_LOG_LOADER=level:debug` shows each adapter");
            if let Some(found) =
                self.require(probe::program(program, runtime, start, &targets), &fix)
            {
                let devices = found.devices;
                self.check_offer(
                    &Offer { program, runtime, start, targets: &targets, devices },
                    gpu,
                );
            }
        }
    }

    fn check_offer(&mut self, offer: &Offer<'_>, gpu: Option<&Seen>) {
        let way = match offer.start {
            Start::Directly => "started directly",
            Start::UnderUrchinRun => "under `urchin run`",
        };
        let chosen = offer.default_device();
        let outcome = match chosen {
            Some(device) => {
                let Seen { reported_backend, name, .. } = device;
                format!("{way}, it gets {reported_backend}: {name}, {}", offer.why(device))
            }
            None => format!("{way}, it gets no device"),
        };
        let working = chosen.filter(|device| offer.suits(device));
        match gpu.filter(|_| !working.is_some_and(|device| device.is_gpu)) {
            Some(gpu) => {
                let Obstacle { status, cause, fix } = offer.obstacle(gpu);
                let status = if working.is_some() { status } else { Status::Problem };
                let finding = match chosen.is_some_and(|device| device.name == gpu.name) {
                    true => format!("{outcome}: {cause}"),
                    false => format!("{outcome}. It cannot use {}: {cause}", gpu.name),
                };
                self.add(status, finding, &fix);
            }
            None if working.is_some() => self.ok(outcome),
            None => self.problem(outcome, &offer.fix_without_a_gpu()),
        }
    }
}

impl Offer<'_> {
    fn suits(&self, device: &Seen) -> bool {
        device.runs_targets || self.targets.is_empty()
    }

    /// A compiler's allow-list admits CUDA, HIP and Intel's own drivers.
    fn is_hidden_by_allow_list(&self, device: &Seen) -> bool {
        let is_admitted = ["cuda", "hip"].contains(&&*device.reported_backend)
            || device.vendor == INTEL && !device.is_on_spirv_platform;
        self.start == Start::Directly && !is_admitted && self.runtime.allow_list().is_some()
    }

    /// libsycl never lists these vendors' own OpenCL platforms.
    fn is_visible(&self, device: &Seen) -> bool {
        let is_banned = device.backend == "opencl"
            && ["NVIDIA CUDA", "AMD Accelerated"].iter().any(|it| device.platform.contains(it));
        device.is_selected && !is_banned && !self.is_hidden_by_allow_list(device)
    }

    /// libsycl prefers a device that has kernels, then a GPU, then Level Zero, then the first.
    fn default_device(&self) -> Option<&Seen> {
        let visible = self.devices.iter().filter(|device| self.is_visible(device));
        visible.rev().max_by_key(|it| (it.runs_targets, it.is_gpu, it.backend == "level_zero"))
    }

    fn why(&self, device: &Seen) -> String {
        let kind = if device.is_gpu { "GPU" } else { "device" };
        if self.targets.is_empty() {
            format!("because it is the first {kind}")
        } else if !device.runs_targets {
            "which cannot run its kernels".into()
        } else if device.is_on_spirv_platform {
            format!("because Urchin compiles its SPIR-V for that {kind}")
        } else {
            format!("because it is the first {kind} that runs its kernels")
        }
    }

    fn holds_spirv(&self) -> bool {
        self.targets.iter().any(|target| SPIRV.contains(&&**target))
    }

    fn obstacle(&self, gpu: &Seen) -> Obstacle {
        let problem = |cause: &str, fix: &str| Obstacle {
            status: Status::Problem,
            cause: cause.into(),
            fix: fix.into(),
        };
        let asked_for = |variable: &str| Obstacle {
            status: Status::Note,
            cause: format!("{variable} is set to {:?}", env::var(variable).unwrap_or_default()),
            fix: format!("unset {variable}, if you want the GPU"),
        };
        let is_set = |variable| env::var_os(variable).is_some_and(|text| !text.is_empty());
        let listed = Vec::from_iter(self.devices.iter().filter(|device| device.name == gpu.name));
        let suitable = listed.iter().find(|device| self.suits(device));
        if suitable.is_some_and(|device| self.is_hidden_by_allow_list(device)) {
            let cause = "the allow-list in the runtime's sycl.conf hides it";
            problem(cause, &format!("`{ALLOW_LIST_FIX}`"))
        } else if is_set(SELECTOR) && (listed.is_empty() || suitable.is_some()) {
            asked_for(SELECTOR)
        } else if listed.is_empty() && is_set(FORCE_LOAD) && self.start == Start::Directly {
            asked_for(FORCE_LOAD)
        } else if listed.is_empty() {
            problem("Urchin is not installed in its runtime", &install_command(self.runtime))
        } else if !self.holds_spirv() {
            let fix = "build it with plain `icpx -fsycl`, or add spir64 to `-fsycl-targets`";
            problem("it holds neither SPIR-V nor that GPU's own code", fix)
        } else if SPIRV_PLATFORM.try_read() == Ok(SpirvPlatform::Off) {
            asked_for(SPIRV_PLATFORM.name)
        } else if self.program.has_only_copy_kernels() {
            let cause = "the kernels that SYCL's headers add for copies make SYCL prefer a CPU";
            problem(cause, &format!("`export {SELECTOR}='*:gpu'`"))
        } else {
            let (cause, fix) = match gpu.advice_on_spirv() {
                Some(advice) => ("it holds only SPIR-V", advice),
                None => (
                    "it holds only SPIR-V, and its runtime's copy of Urchin finds no compiler",
                    "install NVRTC in the runtime's environment, or name it in URCHIN_NVRTC",
                ),
            };
            problem(cause, fix)
        }
    }

    fn fix_without_a_gpu(&self) -> String {
        if env::var_os(SELECTOR).is_some() {
            format!("correct or unset {SELECTOR}")
        } else if !self.targets.is_empty() && !self.holds_spirv() {
            "run it on a device of its targets, or build it with plain `icpx -fsycl`".into()
        } else if self.start == Start::Directly {
            "start it with `urchin run`, or install a driver; `urchin ls` lists the devices".into()
        } else {
            "install a compiler for SPIR-V kernels, and leave URCHIN_SPIRV_PLATFORM unset".into()
        }
    }
}

fn describe_target(target: &str) -> String {
    let meaning = match target {
        "spir64" | "spirv64" => "SPIR-V",
        "nvptx64" => "NVIDIA GPUs",
        "amdgcn" => "AMD GPUs",
        "spir64_gen" => "Intel GPUs",
        "spir64_x86_64" | "native_cpu" => "CPUs",
        _ => return target.to_owned(),
    };
    format!("{target} ({meaning})")
}
