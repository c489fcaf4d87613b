//! The programs, on the real OpenCL runtimes and on the simulated drivers.

use std::path::Path;
use std::process::Command;

use urchin_sycl::*;
use urchin_testkit::{Launch, Run, Sycl, Target, library, prepend_path, scratch};

fn command(program: &Path, release: Sycl, target: Target) -> Command {
    let mut command = target.command(program);
    prepend_path(&mut command, "LD_LIBRARY_PATH", &release.lib());
    command.env("UR_ADAPTERS_FORCE_LOAD", library());
    command.envs(target.simulator().map(|file| ("URCHIN_TEST_SIMULATOR", file)));
    command
}

/// Runs the clients whose names match. All must run but those for CUDA or the translator.
fn run_clients(target: Target, pattern: &str) {
    let printed = command(&clients(), COMPILERS_RUNTIME, target).arg(pattern).succeeds();
    print!("{printed}");
    let mut not_run = printed.lines().filter_map(|line| line.strip_prefix("not run "));
    assert!(
        not_run.all(|case| case.starts_with("cuda_") || case.starts_with("translated_")),
        "{printed}"
    );
}

#[test]
fn clients_run_on_intels_opencl() {
    run_clients(Target::IntelOpenCl, "");
}

#[test]
fn clients_run_on_pocl() {
    // PoCL has neither device globals nor `assert`.
    run_clients(Target::Pocl, "^(?!.*(device_global|assert))");
}

#[test]
fn a_sub_buffers_bytes_move_between_two_gpus() {
    run_clients(Target::SimOpenClGpu, "from_two_devices");
}

#[test]
fn a_global_in_the_image_is_copied_on_the_first_target_and_throws_on_the_others() {
    let program = image_global();
    let run = |target| command(&program, COMPILERS_RUNTIME, target).succeeds();
    assert_eq!(run(Target::SimCuda), "42\n");
    assert!(run(Target::IntelOpenCl).contains("UR_RESULT_ERROR_INVALID_BINARY"));
}

#[test]
fn a_program_that_only_one_device_has_built_goes_to_the_persistent_cache() {
    for target in [Target::IntelOpenCl, Target::Pocl] {
        let cache = scratch("persistent-cache");
        let mut client = command(&clients(), COMPILERS_RUNTIME, target);
        client.env("SYCL_CACHE_PERSISTENT", "1").env("SYCL_CACHE_DIR", &cache);
        client.arg("one_sub_device").succeeds();
        assert!(cache.read_dir().unwrap().next().is_some(), "{target}");
    }
}

#[test]
fn the_stencil_matches_the_host() {
    let printed = command(&stencil(), COMPILERS_RUNTIME, Target::IntelOpenCl).arg("67").succeeds();
    let (time, _) = printed.lines().last().unwrap().split_once(" us per step").unwrap();
    assert!(time.parse::<f64>().unwrap() > 0.0);
}

#[test]
fn a_host_task_with_an_interop_handle_calls_cuda_under_every_release() {
    for release in Sycl::ALL {
        let printed = command(&interop_task(release), release, Target::SimCuda).succeeds();
        assert_eq!(printed, "0 0 let go\n", "{release:?}");
    }
}

#[test]
fn each_release_has_its_memory_extensions_on_the_backends_that_have_them() {
    const FEATURES: [&str; 5] = [
        "async_malloc",
        "prepare_for_device_copy",
        "virtual_mem",
        "ipc_memory",
        "register_host_memory",
    ];
    for (release, in_release) in Sycl::ALL.into_iter().zip([3, 4, 4, 5]) {
        let program = memory_features(release);
        let gpus = [Target::SimCuda, Target::SimHip("7.0.0"), Target::SimLevelZero];
        for target in gpus.into_iter().chain([Target::IntelOpenCl]) {
            let mut client = command(&program, release, target);
            // libsycl never releases the event of an `async_malloc`.
            client.env("URCHIN_SIM_ALLOW_LEAKS", "1");
            let printed = client.env("URCHIN_SIM_ZE_CARD", "arc").succeeds();
            let expected = &FEATURES[..if gpus.contains(&target) { in_release } else { 2 }];
            assert_eq!(Vec::from_iter(printed.lines()), expected, "{release:?} on {target}");
        }
    }
}

fn logged(printed: &str) -> Vec<Launch> {
    printed.lines().map(|json| serde_json::from_str(json).unwrap()).collect()
}

/// Level Zero takes an offset and local memory itself. The others get them as arguments.
fn check_stamp(launch: &Launch, target: Target) {
    let offset = [3u32, 2, 1];
    let mut values = vec![7i16.to_le_bytes().to_vec()];
    if target == Target::SimLevelZero {
        assert_eq!((&*launch.name, launch.offset), ("_ZTS5Stamp", offset));
    } else {
        assert_eq!(launch.name, "_ZTS5Stamp_with_offset");
        values.push(offset.map(u32::to_le_bytes).concat());
    }
    assert_eq!((launch.grid, launch.block), ([2, 2, 2], [8, 3, 2]));
    assert_eq!(launch.arguments[1..], values);
    assert_ne!(launch.arguments[0], [0; 8]);
}

fn check_reverse(launch: &Launch, target: Target) {
    let local = if target == Target::SimLevelZero { vec![] } else { vec![0; 4] };
    let range = 32usize.to_le_bytes().to_vec();
    assert_eq!(launch.name, "_ZTS7Reverse");
    assert_eq!((launch.grid, launch.block, launch.local_memory), ([12, 1, 1], [32, 1, 1], 128));
    assert_eq!(launch.arguments[1..], [local, range.clone(), range.clone(), range]);
    assert_ne!(launch.arguments[0], [0; 8]);
}

const SIMULATED: [Target; 4] =
    [Target::SimCuda, Target::SimHip("5.6.0"), Target::SimHip("7.0.0"), Target::SimLevelZero];

#[test]
fn a_sycl_programs_launches_arrive_at_the_simulated_drivers() {
    for target in SIMULATED {
        let launches = logged(&command(&launch_kernels(), COMPILERS_RUNTIME, target).succeeds());
        assert_eq!(launches.len(), 2, "{target}");
        check_stamp(&launches[0], target);
        check_reverse(&launches[1], target);
        assert_eq!(launches[0].arguments[0], launches[1].arguments[0]);
    }
}

#[test]
fn every_release_launches_through_its_own_calls() {
    let images = scratch("launch-images");
    extract_images(&images);
    for (release, ways) in Sycl::ALL.into_iter().zip([1, 2, 2, 1]) {
        let program = launch(release);
        let run = |target| command(&program, release, target).arg(&images).succeeds();
        // The program checks the results itself where the kernels run.
        run(Target::IntelOpenCl);
        run(Target::Pocl);
        for target in SIMULATED {
            let launches = logged(&run(target));
            assert_eq!(launches.len(), 4 * ways, "{release:?} on {target}");
            for round in launches.chunks(4) {
                check_stamp(&round[0], target);
                round[1..].iter().for_each(|launch| check_reverse(launch, target));
                let cluster = (target == Target::SimCuda).then_some([4, 1, 1]);
                let modes: Vec<_> = round[1..].iter().map(|l| (l.cooperative, l.cluster)).collect();
                assert_eq!(modes, [(false, None), (true, None), (false, cluster)], "{target}");
            }
        }
    }
}

#[test]
fn a_launch_allocates_nothing() {
    let images = scratch("launch-images-for-the-heap");
    extract_images(&images);
    // Drivers before CUDA 12.4 do not tell a kernel's parameters.
    for (target, hidden) in [
        (Target::SimCuda, ""),
        (Target::SimCuda, "cuFuncGetParamInfo"),
        (Target::SimHip("6.3.3"), ""),
        (Target::IntelOpenCl, ""),
    ] {
        for release in Sycl::ALL {
            let mut command = command(&launch(release), release, target);
            command.env("URCHIN_TEST_WATCH_HEAP", "1").env("URCHIN_SIM_HIDE", hidden);
            command.arg(&images).succeeds();
        }
    }
}
