//! Which platforms are served, and how many commands an odd transfer takes on them.

use urchin_testkit::{Program, Run, Sycl, Target, cli, prepend_path, root, scratch};

#[test]
fn a_platform_without_usm_is_left_out_with_the_reason() {
    let source = root().join("adapters/opencl/tests/without_usm.c");
    let driver =
        Program::new("cc", source).include(&Sycl::LATEST.prefix().join("include")).shared().build();
    let mut ls = Target::IntelOpenCl.command(cli());
    prepend_path(&mut ls, "OCL_ICD_FILENAMES", &driver);
    let listing = ls.arg("ls").succeeds();
    let reason =
        "platform \"Plain\": device \"Old\" is left out: it lacks cl_intel_unified_shared_memory";
    assert!(
        listing.contains(reason) && listing.contains("opencl:0") && !listing.contains("opencl:1"),
        "{listing}"
    );
}

#[test]
fn a_driver_that_is_too_old_or_lacks_a_symbol_gives_no_device_and_a_reason() {
    let empty = Program::source("libOpenCL.so.1.c", "int unrelated;");
    let empty = Program::new("cc", empty).shared().build();
    for (variable, value, reason) in [
        ("URCHIN_SIM_OPENCL", "OpenCL 1.2 NEO", "it is older than OpenCL 2.1"),
        ("URCHIN_SIM_HIDE", "clEnqueueMemFillINTEL", "it lacks clEnqueueMemFillINTEL"),
        ("LD_LIBRARY_PATH", empty.parent().unwrap().to_str().unwrap(), "it lacks clGetPlatformIDs"),
        ("OCL_ICD_FILENAMES", "no-such-driver.so", "no ICD is installed"),
    ] {
        let listing = Target::SimOpenClGpu.command(cli()).env(variable, value).arg("ls").succeeds();
        assert!(listing.contains(reason) && !listing.contains("opencl:0"), "{listing}");
    }
}

fn plan(target: Target, transfer: &str) -> String {
    target.command(cli()).arg("explain").args(transfer.split(' ')).succeeds()
}

#[test]
fn an_odd_fill_and_a_2d_copy_take_one_launch() {
    for target in [Target::IntelOpenCl, Target::Pocl, Target::SimOpenClGpu] {
        for transfer in [
            "fill --size 200k --pattern 3 --offset 1",
            "fill --size 256M --pattern 3",
            "copy --width 1000 --height 200 --src-pitch 1001",
            "copy --width 1000 --height 100k --src-pitch 1001",
        ] {
            let plan = plan(target, transfer);
            assert!(
                plan.contains("step 1        kernel ") && !plan.contains("step 2"),
                "{target}: {plan}"
            );
        }
    }
}

/// The process ends right after the fill, with the compiler still at work.
#[test]
fn a_first_fill_neither_waits_for_the_compiler_nor_crashes_it_at_exit() {
    for target in [Target::IntelOpenCl, Target::Pocl] {
        let mut fill = target.command(cli());
        fill.env_remove("URCHIN_WAIT_FOR_KERNELS").env("URCHIN_LOG", "debug");
        let log = fill.args(["bench", "--first-fill", "4", "4194304"]).finish().success().stderr;
        assert!(log.contains("cpu-fill: 4194304") && log.contains("kernels are loaded"), "{log}");
    }
}

#[test]
fn transfers_are_exact_while_the_kernels_are_being_compiled() {
    let mut conform = Target::SimOpenClGpu.command(cli());
    conform.env("URCHIN_WAIT_FOR_KERNELS", "0");
    let report = conform.args(["conform", "report/", "--skip", "huge/"]).succeeds();
    assert!(report.contains(" 0 failed") && !report.contains("\n0 passed"), "{report}");
}

#[test]
fn fills_do_without_kernels_that_the_compiler_refuses() {
    let log = scratch("refused-kernels").join("log");
    let mut conform = Target::Pocl.command(cli());
    conform
        .env("POCL_EXTRA_BUILD_FLAGS", "-Durchin_cpu_fill=1")
        .env("URCHIN_LOG", format!("level:warning;output:file,{}", log.display()));
    let report = conform.args(["conform", "graph/report/"]).succeeds();
    assert!(report.contains(" 0 failed") && !report.contains("\n0 passed"), "{report}");
    assert!(std::fs::read_to_string(log).unwrap().contains("go without kernels"));
}
