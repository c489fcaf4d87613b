//! AMD's code objects, and the bundles that hold one for each target.
//!
//! Urchin picks the object itself: ROCm 5 ends the process when a bundle has none for the device.
//! The object's metadata also tells each kernel's parameters, which no call of HIP does.

use std::collections::HashMap;

use rmpv::Value;
use urchin_abi::UR_RESULT_ERROR_INVALID_BINARY;
use urchin_cuda_like::Code;
use urchin_cuda_like::elf::{self, Elf, corrupt, number};
use urchin_hal::{Result, bail, ensure};

const EM_AMDGPU: u16 = 224;
const NT_AMDGPU_METADATA: u32 = 32;
const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_BUNDLE_MAGIC: &[u8] = b"CCOB";
/// The metadata nests 5 levels deep, and the decoder counts each level twice.
const MAX_DEPTH: usize = 32;

/// The code in `image` for a device with this `gcnArchName`.
pub fn parse(image: &[u8], device: &str) -> Result<Code> {
    let objects = if image.starts_with(BUNDLE_MAGIC) {
        unbundle(image).ok_or_else(|| corrupt("the bundle is cut short"))?
    } else if is_compressed(image) {
        return compressed(image);
    } else {
        vec![image]
    };
    let mut targets = Vec::new();
    let mut generic = None;
    for object in objects.into_iter().filter(|object| object.starts_with(elf::MAGIC)) {
        let metadata = metadata(object)?;
        let code = || Code::with_kernels(object, kernels(&metadata));
        // Before version 4 of the format, only the driver can tell the target.
        let target = metadata.iter().find_map(|note| note["amdhsa.target"].as_str());
        let target = target.map_or(device, without_triple);
        match runs_on(target, device) {
            true if target.contains("-generic") => generic = Some(code()),
            true => return Ok(code()),
            false => {}
        }
        targets.push(target.to_owned());
    }
    match generic {
        Some(code) => Ok(code),
        None if targets.is_empty() => bail!(
            UR_RESULT_ERROR_INVALID_BINARY,
            "the binary is not a code object or a bundle of them: was it built for an AMD target?"
        ),
        None => bail!(
            UR_RESULT_ERROR_INVALID_BINARY,
            "the binary has code for {}, and none for this device's {device}",
            targets.join(", ")
        ),
    }
}

pub fn is_compressed(image: &[u8]) -> bool {
    image.starts_with(COMPRESSED_BUNDLE_MAGIC)
}

/// A count, then an offset, a size and a name for each entry.
fn unbundle(bundle: &[u8]) -> Option<Vec<&[u8]>> {
    let mut table = bundle.get(BUNDLE_MAGIC.len() + 8..)?;
    let entries = (0..number::<8>(bundle, BUNDLE_MAGIC.len())?).map(|_| {
        let [offset, size, name] = [0, 8, 16].map(|field| number::<8>(table, field));
        table = table.get(24..)?.get(name?..)?;
        bundle.get(offset?..)?.get(..size?)
    });
    entries.collect()
}

/// A compressed bundle, which the driver unpacks from ROCm 6.2 on. Version 1 of its header has no
/// size to check.
fn compressed(bundle: &[u8]) -> Result<Code> {
    let size = match number::<2>(bundle, 4) {
        Some(2) => number::<4>(bundle, 8),
        Some(3) => number::<8>(bundle, 8),
        _ => None,
    };
    ensure!(
        size.is_some_and(|size| size <= bundle.len()),
        UR_RESULT_ERROR_INVALID_BINARY,
        "the compressed bundle is cut short, or is of a version other than 2 and 3"
    );
    Ok(Code::new(bundle))
}

/// A note for each part that the compiler split the code into.
fn metadata(object: &[u8]) -> Result<Vec<Value>> {
    let notes = Elf::parse(object, EM_AMDGPU)?.notes(b"AMDGPU", NT_AMDGPU_METADATA)?;
    let decode = |mut note| rmpv::decode::read_value_with_max_depth(&mut note, MAX_DEPTH);
    notes.into_iter().map(|note| decode(note).map_err(corrupt)).collect()
}

/// The size of each parameter that a caller passes. The runtime adds the hidden ones.
fn kernels(metadata: &[Value]) -> Option<HashMap<String, Vec<usize>>> {
    let signature = |kernel: &Value| {
        let is_hidden = |kind: &str| kind.starts_with("hidden_");
        let sizes = (kernel[".args"].as_array().into_iter().flatten())
            .filter(|parameter| !parameter[".value_kind"].as_str().is_some_and(is_hidden))
            .map(|parameter| Some(parameter[".size"].as_u64()? as usize));
        Some((kernel[".name"].as_str()?.to_owned(), sizes.collect::<Option<_>>()?))
    };
    let all = metadata.iter().filter_map(|note| note["amdhsa.kernels"].as_array()).flatten();
    all.map(signature).collect::<Option<_>>().filter(|_| !metadata.is_empty())
}

fn without_triple(target: &str) -> &str {
    target.find("gfx").map_or(target, |start| &target[start..])
}

/// Whether code for `target` runs on `device`: the processors match, and so does each feature that
/// the code names.
fn runs_on(target: &str, device: &str) -> bool {
    let (mut asked, present) = (target.split(':'), device.split(':'));
    let processors = asked.next().zip(present.clone().next());
    processors.is_some_and(|(target, processor)| covers(target, processor))
        && asked.all(|feature| present.clone().any(|has| has == feature))
}

/// The generic targets are those of LLVM's guide to its AMDGPU backend.
fn covers(target: &str, processor: &str) -> bool {
    match target.strip_suffix("-generic") {
        Some("gfx9") => {
            processor.starts_with("gfx90") && !["gfx908", "gfx90a"].contains(&processor)
        }
        Some("gfx9-4") => ["gfx942", "gfx950"].contains(&processor),
        Some(family) => processor.starts_with(&family.replace('-', "")),
        None => target == processor,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_names_its_processors_and_may_pin_their_features() {
        for (target, device, expected) in [
            ("gfx90a", "gfx90a:sramecc+:xnack-", true),
            ("gfx90a:xnack-", "gfx90a:sramecc+:xnack-", true),
            ("gfx90a:xnack+", "gfx90a:sramecc+:xnack-", false),
            ("gfx90", "gfx90a", false),
            ("gfx9-generic", "gfx906:xnack-", true),
            ("gfx9-generic", "gfx90a", false),
            ("gfx9-generic", "gfx942", false),
            ("gfx9-4-generic:xnack-", "gfx942:sramecc+:xnack-", true),
            ("gfx10-3-generic", "gfx1032", true),
            ("gfx10-1-generic", "gfx1032", false),
            ("gfx11-generic", "gfx1151", true),
        ] {
            assert_eq!(runs_on(target, device), expected, "{target} on {device}");
        }
    }

    #[test]
    fn fuzz_a_damaged_image_is_read_or_called_invalid() {
        let bundle = &include_bytes!("../../../conformance/suite/kernels/kernels.hsaco")[..];
        let object = unbundle(bundle).unwrap().pop().unwrap();
        assert!(parse(bundle, "gfx90a").is_ok() && parse(object, "gfx90a").is_ok());
        urchin_testkit::fuzz(&[bundle, object, b"CCOB\x02\0\x01\0\x10\0\0\0rest"], |image| {
            let code = parse(image, "gfx90a").err().map(|error| error.code());
            assert!(code.is_none_or(|code| code == UR_RESULT_ERROR_INVALID_BINARY));
        });
    }
}
