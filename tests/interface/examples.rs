//! The C, C++ and MPI examples, on every backend.

use std::env::consts::ARCH;

use urchin_testkit::{Program, Run, Target, dependency, prepend_path, root};

#[test]
fn the_c_example_fills_its_image() {
    let program = Program::c(root().join("examples/fill.c")).link_urchin().build();
    for target in Target::ALL {
        let finished = target.command(&program).finish().success();
        assert_eq!(
            (&*finished.stdout, &*finished.stderr),
            ("all 256 pixels of the tile are orange\n", ""),
            "{target}"
        );
    }
}

#[test]
fn the_cpp_example_paints_its_rectangle() {
    let program = Program::cpp(root().join("examples/rectangle.cpp")).link_urchin().build();
    for target in Target::ALL {
        let picture = "............\n...#####....\n...#####....\n............\n";
        assert_eq!(target.command(&program).succeeds(), picture, "{target}");
    }
}

#[test]
fn a_direct_caller_learns_why_a_backend_has_no_device() {
    let program = Program::c(root().join("examples/fill.c")).link_urchin().build();
    for (backend, cause) in [("CUDA", "libcuda.so.1"), ("metal", "\"metal\" is no backend")] {
        let mut command = Target::Host.command(&program);
        let complaint = command
            .env("URCHIN_BACKEND", backend)
            .env("CUDA_VISIBLE_DEVICES", "")
            .finish()
            .exited_with(1)
            .stderr;
        assert!(complaint.contains(cause) || complaint.contains("cuInit"), "{complaint}");
    }
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn the_halo_exchange_gives_one_grid_with_one_two_and_four_ranks() {
    let usr = dependency("mpich").join("usr");
    let lib = usr.join(format!("lib/{ARCH}-linux-gnu"));
    let program = Program::cpp(root().join("examples/halo_mpi.cpp"))
        .arg("-DMPICH_SKIP_MPICXX")
        .include(&usr.join(format!("include/{ARCH}-linux-gnu/mpich")))
        .link(&lib, "mpich")
        .link_urchin()
        .build();
    // After 17 steps the even rows have moved that far right, and the odd ones that far left.
    let cell = |row: usize, column: usize| {
        row * 24 + (column + if row.is_multiple_of(2) { 24 - 17 } else { 17 }) % 24
    };
    let line = |row| {
        (0..24).map(|column| cell(row, column).to_string()).collect::<Vec<_>>().join(" ") + "\n"
    };
    let expected: String = (0..6).map(line).collect();
    for target in [Target::Host, Target::SimCuda, Target::IntelOpenCl] {
        for ranks in ["1", "2", "4"] {
            let mut job = target.command(usr.join("bin/mpiexec.hydra"));
            prepend_path(&mut job, "LD_LIBRARY_PATH", &lib);
            job.env("UCX_TLS", "self,posix").args([
                "-launcher",
                "fork",
                "-hosts",
                "localhost",
                "-n",
                ranks,
            ]);
            let run = job.arg(&program).finish().success();
            assert_eq!(run.stdout, expected, "{target}, {ranks} ranks");
            let halos = 2 * ranks.parse::<usize>().unwrap();
            let direct = if target == Target::SimCuda { halos } else { 0 };
            let count = format!("{direct} of {halos} halos went through IPC");
            assert!(run.stderr.contains(&count), "{target}: {}", run.stderr);
        }
    }
}

#[test]
fn an_exception_from_any_callback_leaves_the_process_alive() {
    let program = Program::cpp(root().join("tests/interface/throwing.cpp")).link_urchin().build();
    assert_eq!(Target::Host.command(program).succeeds(), "1 1 alive\n");
}
