//! Embeds the library in the command during `cargo install --git`. See `bundle.rs`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let bundle = out.join("bundle.so");
    // Cargo marks its own checkouts with this file. Anywhere else, the library is built beside
    // the command, and building it twice would only cost time.
    if !Path::new("../.cargo-ok").exists() {
        return Ok(fs::write(bundle, [])?);
    }
    let target = env::var("TARGET")?;
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--release", "--locked", "--package", "urchin", "--target", &target]);
    if !cargo.arg("--target-dir").arg(&out).status()?.success() {
        return Err("the library did not build".into());
    }
    fs::copy(out.join(target).join("release/liburchin.so"), bundle)?;
    Ok(())
}
