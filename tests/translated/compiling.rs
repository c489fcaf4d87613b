//! Which kernels are compiled, and when, on the host with a compiler that tells of its runs.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use urchin_client::abi::*;
use urchin_testkit::{Target, in_child, library, scratch};

use super::Rig;

/// A folder with a compiler that adds a line to `runs`, and waits for `together` such lines.
/// A child process gets its parent's.
fn workshop(name: &str, together: usize) -> PathBuf {
    if let Some(compiler) = env::var_os("URCHIN_CXX").filter(|_| is_child()) {
        return Path::new(&compiler).parent().unwrap().to_owned();
    }
    library();
    let folder = scratch(name);
    let script = format!(
        "#!/bin/sh\nruns=$(dirname \"$0\")/runs\necho >>\"$runs\"\nfor _ in $(seq 3000); do\n\
         [ \"$(wc -l <\"$runs\")\" -ge {together} ] && exec c++ \"$@\"\nsleep 0.1\ndone\nexit 1\n"
    );
    fs::write(folder.join("compiler"), script).unwrap();
    fs::set_permissions(folder.join("compiler"), fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

fn is_child() -> bool {
    env::var_os("URCHIN_TEST_CHILD").is_some()
}

fn select(command: &mut Command, workshop: &Path, cache: &str) {
    Target::Host.select(command);
    command.env("URCHIN_CXX", workshop.join("compiler"));
    command.env("URCHIN_CACHE_DIR", workshop.join(cache));
}

#[test]
fn a_kernel_is_compiled_when_it_is_first_used_and_again_only_if_the_cache_fails() {
    let folder = workshop("compiled-once", 1);
    let runs = || fs::read(folder.join("runs")).map_or(0, |lines| lines.len());
    let process = |key, cache, compiles| {
        let body = || {
            let (rig, before) = (Rig::new(), runs());
            let program = rig.built();
            assert_eq!(runs(), before, "the build compiled");
            assert_eq!(rig.output(&program, c"second", 100), 2);
            assert_eq!(runs() - before, compiles);
        };
        in_child(key, |child| select(child, &folder, cache), body);
    };
    process("cold", "cache", 1);
    process("warm", "cache", 0);
    if !is_child() {
        let entries = fs::read_dir(folder.join("cache")).unwrap();
        entries.for_each(|entry| fs::write(entry.unwrap().path(), [7; 100]).unwrap());
    }
    process("damaged", "cache", 1);
    process("repaired", "cache", 0);
    process("unwritable", "runs/cache", 1);
}

#[test]
fn threads_compile_kernels_of_one_program_at_once() {
    let folder = workshop("compiled-together", 2);
    let body = || {
        let rig = Rig::new();
        let program = rig.built();
        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(rig.output(&program, c"first", 1), 1));
            assert_eq!(rig.output(&program, c"second", 1), 2);
        });
    };
    in_child("together", |child| select(child, &folder, "cache"), body);
}

#[test]
fn without_a_compiler_the_build_names_the_package() {
    library();
    super::spirv(&[]);
    let prepare = |child: &mut Command| {
        Target::Host.select(child);
        child.env("PATH", "/nowhere");
    };
    in_child("bare", prepare, || {
        let error = Rig::new().context.program_of_il(&super::spirv(&[])).unwrap().build();
        let error = error.unwrap_err();
        assert_eq!(error.code, UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE);
        assert!(error.to_string().contains("install the package g++"), "{error}");
    });
}
