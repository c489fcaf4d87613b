//! Urchin passes the suite on every driver that the tests have.

use urchin_testkit::{Run, Sycl, Target, library, nvrtc, prepend_path};

use crate::{Results, conform, text};

/// The cases that are unsupported or not run, by parts of their names. Each part has to occur,
/// so that neither a lost feature nor a stale entry goes unseen.
fn gaps(target: Target) -> Vec<&'static str> {
    const SPIRV: [&str; 2] = ["launch/cluster", "launch/fault"];
    const ONE_DEVICE: [&str; 5] =
        ["^devices/buffer", "^devices/kernel", "^devices/copy", "^devices/peer", "other-device/"];
    const GPU: [&str; 4] =
        ["program/specialization", "native/platform", "sub-devices/", "property-not-offered"];
    const POCL: [&str; 2] = ["launch/cooperative", "function-pointer"];
    match target {
        Target::Host => [&SPIRV[..], &POCL, &["native/", "devices/", "other-device/"]].concat(),
        Target::SimCuda => GPU.to_vec(),
        Target::SimHip(version) if version < "7" => {
            [&GPU[..], &["launch/cluster", "launch/fault"]].concat()
        }
        Target::SimHip(_) => [&GPU[..], &["launch/cluster"]].concat(),
        Target::SimLevelZero => [&SPIRV[..], &["property-not-offered"]].concat(),
        Target::IntelOpenCl => [&SPIRV[..], &ONE_DEVICE, &["launch/cooperative"]].concat(),
        Target::Pocl => [&SPIRV[..], &ONE_DEVICE, &POCL, &["device-global"]].concat(),
        Target::SimOpenClGpu => [&SPIRV[..], &["^devices/peer", "device-global"], &POCL].concat(),
    }
}

fn passes(target: Target) {
    passes_with(target, &[], &[]);
}

/// With these variables set, which bring these further gaps.
fn passes_with(target: Target, variables: &[(&str, &str)], more_gaps: &[&'static str]) {
    let mut command = conform(target);
    command.envs(variables.iter().copied());
    // The host backend is the second backend for every other target, so it needs a second of its
    // own.
    if target == Target::Host {
        Target::SimCuda.add_driver(&mut command);
    }
    let results = Results::of(command.env("URCHIN_SIM_DEVICES", "2").args([
        "--skip",
        "huge/",
        "--skip",
        "footprint/",
    ]));
    results.assert_none_failed();
    let missing = results.cases().iter().filter(|case| case["status"] != "passed");
    let missing: Vec<_> =
        missing.map(|case| (format!("^{}", text(case, "name")), text(case, "message"))).collect();
    let mut gaps = [&gaps(target), more_gaps].concat();
    let has_virtual_memory = match target {
        Target::SimHip(version) => version >= "6.2",
        _ => [Target::SimCuda, Target::SimLevelZero].contains(&target),
    };
    gaps.extend((!has_virtual_memory).then_some("virtual/"));
    let is_cuda_like = ["cuda", "hip"].contains(&target.backend());
    // Intel's cards share memory if they have one tile, and its drivers register it from 25.44.
    let has = |name| variables.iter().any(|(set, _)| *set == name);
    let registers = is_cuda_like || target == Target::SimLevelZero && !has("URCHIN_SIM_ZE");
    gaps.extend((!registers).then_some("pinned/registered/"));
    gaps.extend((!is_cuda_like && !has("URCHIN_SIM_ZE_CARD")).then_some("ipc/"));
    gaps.extend((!is_cuda_like).then_some("interop/"));
    gaps.extend((target.backend() != "opencl").then_some("images/"));
    gaps.extend(match target {
        Target::SimCuda => &[][..],
        Target::SimHip(version) if version >= "6.3" => &[
            "bindless/kernel/",
            "bindless/copies/cubemap",
            "bindless/copies/gather",
            "bindless/mipmap",
            "bindless/semaphore/",
        ],
        _ => &["bindless/"],
    });
    gaps.extend((target.backend() == "opencl").then_some("running-kernel"));
    let unexpected: Vec<_> =
        missing.iter().filter(|(name, _)| !gaps.iter().any(|gap| name.contains(gap))).collect();
    let stale: Vec<_> =
        gaps.iter().filter(|gap| !missing.iter().any(|(name, _)| name.contains(**gap))).collect();
    assert!(
        unexpected.is_empty() && stale.is_empty(),
        "unexpected: {unexpected:#?}\nstale: {stale:?}"
    );
    let counts = ["passed", "unsupported", "not_run"]
        .map(|status| format!("{} {status}", results.0[status]));
    println!("{target} {variables:?}: {}", counts.join(", "));
}

macro_rules! targets {
    ($($test:ident: $target:expr,)*) => {
        $(#[test]
        fn $test() {
            passes($target);
        })*

        #[test]
        fn no_target_is_left_out() {
            assert_eq!([$($target),*], Target::ALL);
        }
    };
}

targets! {
    host: Target::Host,
    simulated_cuda: Target::SimCuda,
    simulated_rocm_5_6: Target::SimHip("5.6.0"),
    simulated_rocm_5_7: Target::SimHip("5.7.1"),
    simulated_rocm_6_0: Target::SimHip("6.0.2"),
    simulated_rocm_6_1: Target::SimHip("6.1.0"),
    simulated_rocm_6_2: Target::SimHip("6.2.2"),
    simulated_rocm_6_3: Target::SimHip("6.3.3"),
    simulated_rocm_6_4: Target::SimHip("6.4.0"),
    simulated_rocm_7_0: Target::SimHip("7.0.0"),
    simulated_level_zero: Target::SimLevelZero,
    intel_opencl: Target::IntelOpenCl,
    pocl: Target::Pocl,
    simulated_opencl_gpu: Target::SimOpenClGpu,
}

#[test]
fn host_on_the_spirv_platform() {
    passes_with(
        Target::Host,
        &[("URCHIN_SPIRV_PLATFORM", "only"), ("URCHIN_NVRTC", nvrtc().to_str().unwrap())],
        &[],
    );
}

/// The simulated driver does not execute translated kernels.
#[test]
fn a_card_on_the_spirv_platform_keeps_its_backend() {
    let mut command = conform(Target::SimCuda);
    command.env("URCHIN_SPIRV_PLATFORM", "only").env("URCHIN_NVRTC", nvrtc());
    let results = Results::of(command.args(["--exact", "object/relations"]));
    assert_eq!(results.names("passed"), ["object/relations", "exit"]);
    assert_eq!(results.0["subject"]["backend"], "cuda");
    assert_eq!(results.0["subject"]["spirv_platform"], true);
}

#[test]
fn simulated_intel_24_35() {
    passes_with(Target::SimLevelZero, &[("URCHIN_SIM_ZE", "24.35")], &[]);
}

#[test]
fn simulated_intel_25_18() {
    passes_with(Target::SimLevelZero, &[("URCHIN_SIM_ZE", "25.18")], &[]);
}

#[test]
fn simulated_arc() {
    let arc = [("URCHIN_SIM_ZE", "25.18"), ("URCHIN_SIM_ZE_CARD", "arc")];
    passes_with(Target::SimLevelZero, &arc, &["sub-devices/"]);
    let mut command = conform(Target::SimLevelZero);
    let results = Results::of(command.envs(arc).arg("huge/pitch"));
    assert_eq!(results.names("passed"), ["huge/pitch", "exit"], "{:?}", results.cases());
}

/// Its handles name their exporter, and it remembers the descriptors that it fetches itself.
#[test]
fn the_newest_intel_driver_shares_memory() {
    let results =
        Results::of(conform(Target::SimLevelZero).env("URCHIN_SIM_ZE_CARD", "arc").arg("ipc/"));
    assert_eq!(results.names("passed").len(), results.cases().len(), "{:?}", results.cases());
}

#[test]
fn hip_that_maps_pinned_memory_elsewhere_takes_hints_and_refuses_registration() {
    let mut command = conform(Target::SimHip("6.3.3"));
    command.env("URCHIN_SIM_PINS_ELSEWHERE", "1").args(["pinned/hint/", "pinned/registered/usm"]);
    let results = Results::of(command.args(["--skip", "bad-input/"]));
    results.assert_none_failed();
    assert_eq!(results.names("unsupported"), ["pinned/registered/usm"]);
}

/// Fills then double what is there, and 2D copies are the driver's, with the bugs of ROCm 5.7.
#[test]
fn hip_without_kernels() {
    let mut command = conform(Target::SimHip("5.7.1"));
    command.env("URCHIN_SIM_HIDE", "hiprtc*").args(["fill", "copy", "report/", "seeded/"]);
    Results::of(command.args(["--skip", "huge/", "--skip", "bad-input/"])).assert_none_failed();
}

#[test]
fn a_cuda_driver_without_virtual_memory_serves_for_all_else() {
    let mut command = conform(Target::SimCuda);
    command.env("URCHIN_SIM_HIDE", "cuMemMap").args(["--exact", "virtual/info", "report/ur-2273"]);
    let results = Results::of(&mut command);
    assert_eq!(results.names("unsupported"), ["virtual/info"]);
    assert_eq!(results.names("passed"), ["report/ur-2273", "exit"]);
}

/// No byte shows whether a hint arrived, so this looks at the driver's calls.
#[test]
fn hints_reach_the_driver_for_shared_memory_alone() {
    for (kind, count) in [("shared", 2), ("device", 0), ("host", 0)] {
        let mut command = conform(Target::SimCuda);
        command.env("URCHIN_SIM_TRACE", "1").args([
            "--verbose",
            "--exact",
            &format!("usm/hints/{kind}"),
        ]);
        let trace = command.finish().success().stderr;
        assert_eq!(
            ["cuMemPrefetchAsync", "cuMemAdvise"].map(|call| trace.matches(call).count()),
            [count; 2],
            "{kind}"
        );
    }
}

/// One after another, since each takes 4 GiB. `scripts/soak` has the two slower cases.
#[test]
fn sizes_past_4_gib() {
    for target in Target::BACKENDS {
        let results =
            Results::of(conform(target).args(["huge/", "--skip", "copy", "--skip", "huge/fill"]));
        results.assert_none_failed();
        println!(
            "{target}: passed {:?}, did not run {:?}",
            results.names("passed"),
            results.names("not_run")
        );
    }
}

/// One after another, since each takes up to 1 GiB.
#[test]
fn freed_memory_goes_back() {
    for target in Target::BACKENDS {
        let results = Results::of(conform(target).arg("footprint/"));
        results.assert_none_failed();
        let gaps: &[_] = match target.backend() {
            "cuda" | "hip" => &[],
            "host" => &["footprint/native/wait", "footprint/small-blocks"],
            _ => &["footprint/small-blocks"],
        };
        assert_eq!(results.names("not_run"), gaps, "{target}");
    }
}

/// It compiles Urchin's streaming stores with another compiler than Intel's runtime.
#[test]
fn work_past_the_cache_on_pocl() {
    let results = Results::of(conform(Target::Pocl).arg("huge/past-the-cache"));
    assert!(results.names("passed").contains(&"huge/past-the-cache"), "{:?}", results.cases());
}

/// Each release has its own launch call, and 2025.3 has no host tasks.
#[test]
fn through_the_loader_and_the_tables_of_each_release() {
    let filters = [
        "report/ur-",
        "launch/values",
        "launch/local-memory",
        "update/arguments",
        "order/host-task",
        "virtual/info",
        "virtual/remap",
        "virtual/access",
    ];
    for sycl in Sycl::ALL {
        let (loader, adapter) = (sycl.lib().join("libur_loader.so.0"), library());
        let [loader, adapter] = [&loader, &adapter].map(|path| path.to_str().unwrap());
        for way in [&["--loader", loader][..], &["--adapter", adapter, "--release", sycl.0]] {
            let mut command = conform(Target::SimCuda);
            prepend_path(&mut command, "LD_LIBRARY_PATH", &sycl.lib());
            let results =
                Results::of(command.env("UR_ADAPTERS_FORCE_LOAD", adapter).args(way).args(filters));
            results.assert_none_failed();
            assert!(sycl.0.starts_with(text(&results.0["subject"], "release")), "{way:?}");
            let not_run = if sycl.0 < "2026" { &["order/host-task"][..] } else { &[] };
            assert_eq!(
                (results.names("not_run"), results.names("unsupported")),
                (not_run.to_vec(), Vec::new()),
                "{way:?}"
            );
        }
    }
}
