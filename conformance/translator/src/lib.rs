//! Builds the kernels in `kernels/`, once for each change to them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use urchin_testkit::{Program, dependency};

const EXTENSIONS: [&str; 7] = [
    "EXT_shader_atomic_float_add",
    "EXT_shader_atomic_float16_add",
    "EXT_shader_atomic_float_min_max",
    "INTEL_arbitrary_precision_integers",
    "INTEL_subgroups",
    "INTEL_unstructured_loop_controls",
    "KHR_bit_instructions",
];

/// A source file and its options.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub name: &'static str,
    file: &'static str,
    options: &'static str,
}

pub const FAMILIES: [Family; 14] = {
    const fn family(name: &'static str, file: &'static str, options: &'static str) -> Family {
        Family { name, file, options }
    }
    [
        family("char", "integers", "-O2 -DT=char"),
        family("short", "integers", "-O2 -DT=short"),
        family("int", "integers", "-O2 -DT=int"),
        family("long", "integers", "-O2 -DT=long"),
        family("half", "reals", "-O2 -DT=half"),
        family("float", "reals", "-O2 -DT=float"),
        family("double", "reals", "-O2 -DT=double"),
        family("memory", "memory", "-O2"),
        family("memory_debug", "memory", "-O0 -g"),
        family("groups", "groups", "-O2"),
        family("lanes_8", "sub_groups", "-O2 -DLANES=8"),
        family("lanes_16_debug", "sub_groups", "-O0 -g -DLANES=16"),
        family("lanes_32", "sub_groups", "-O2 -DLANES=32"),
        family("lanes_64", "sub_groups", "-O2 -DLANES=64"),
    ]
};

impl Family {
    pub fn named(name: &str) -> Self {
        *FAMILIES.iter().find(|family| family.name == name).expect("the family is listed")
    }

    /// The module for the device under test.
    pub fn tested(self) -> Vec<u8> {
        self.module(false)
    }

    /// Writes both modules into a folder, for `urchin-differential`.
    pub fn write_into(self, folder: &Path) {
        fs::write(folder.join("reference.spv"), self.module(true)).unwrap();
        fs::write(folder.join("tested.spv"), self.tested()).unwrap();
    }

    fn module(self, is_reference: bool) -> Vec<u8> {
        let options = format!("{} -DREFERENCE={}", self.options, u8::from(is_reference));
        compile(&source(&format!("kernels/{}.cl", self.file)), &options)
    }
}

pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Compiles OpenCL C to SPIR-V.
pub fn compile(source: &Path, options: &str) -> Vec<u8> {
    let tools = dependency("dpcpp").join("bin/compiler");
    let bitcode = Program::new(tools.join("clang"), source)
        .args(
            "-cl-std=CL2.0 -target spir64 -D__SPIRV__ -emit-llvm -c -ffp-model=precise".split(' '),
        )
        .args(["-cl-uniform-work-group-size", "-Xclang", "-cl-ext=+all"])
        .args(options.split_whitespace())
        .build();
    let mut translate = Command::new(tools.join("llvm-spirv"));
    translate.args(["--spirv-allow-unknown-intrinsics", "-o", "-"]);
    translate.arg(format!("--spirv-ext=-all,+SPV_{}", EXTENSIONS.join(",+SPV_")));
    let output = translate.arg(bitcode).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
