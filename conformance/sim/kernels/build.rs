const KERNELS: &str = "../../../transfer/kernels";

fn main() {
    println!("cargo::rerun-if-changed=src/entries.c");
    println!("cargo::rerun-if-changed={KERNELS}");
    cc::Build::new()
        .file("src/entries.c")
        .include(KERNELS)
        .opt_level(2)
        .flag("-Wno-unknown-pragmas")
        .flag("-Wno-maybe-uninitialized")
        .compile("urchin_sim_kernels");
}
