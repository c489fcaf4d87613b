//! `urchin-differential record|check LIBRARY FOLDER...`
//!
//! Runs the kernels in each folder on the first device of `LIBRARY`. `record`
//! runs `reference.spv` and writes `expected`. `check` runs `tested.spv` and compares. The folders
//! can so be recorded on one machine and checked on another.

mod compare;

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use urchin_client::{Device, Source};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [mode, library, folders @ ..] = &arguments[..] else {
        bail!("usage: urchin-differential record|check LIBRARY FOLDER...");
    };
    let devices = Source::Exports(library.into()).open()?.devices()?;
    let device = devices.first().context("there is no device")?;
    let mut wrong = 0;
    for folder in folders.iter().map(Path::new) {
        match mode.as_str() {
            "record" => record(device, folder)?,
            "check" => wrong += check(device, folder)?,
            _ => bail!("the mode is record or check, not {mode}"),
        }
    }
    ensure!(wrong == 0, "{} differs from the reference in {wrong} places", device.name()?);
    Ok(())
}

fn record(device: &Device, folder: &Path) -> Result<()> {
    let mut all = Vec::new();
    compare::run(device, &fs::read(folder.join("reference.spv"))?, |_, results| {
        all.extend(results)
    })?;
    Ok(fs::write(folder.join("expected"), all)?)
}

fn check(device: &Device, folder: &Path) -> Result<usize> {
    let expected = fs::read(folder.join("expected"))?;
    let (mut rest, mut compared, mut wrong) = (&expected[..], 0, 0);
    compare::run(device, &fs::read(folder.join("tested.spv"))?, |launch, results| {
        let (count, differences) = compare::differences(&mut rest, results);
        differences.iter().for_each(|difference| println!("{launch}: {difference}"));
        compared += count;
        wrong += differences.len();
    })?;
    ensure!(compared > 0 && rest.is_empty(), "{} has results of other kernels", folder.display());
    println!("{}: {compared} results, which differ in {wrong} places", folder.display());
    Ok(wrong)
}
