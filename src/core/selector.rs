//! `ONEAPI_DEVICE_SELECTOR`, for callers that link Urchin in place of the loader.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::Partition;
use urchin_hal::{Error, Result};

use super::backends::Backend;
use super::device::Device;

const VARIABLE: &str = "ONEAPI_DEVICE_SELECTOR";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pick {
    Any,
    Kind(ur_device_type_t),
    Index(usize),
}

/// One `backend:device` of the selector. `path` picks a device, then a sub-device, and so on.
#[derive(Debug, PartialEq, Eq)]
struct Rule {
    discards: bool,
    /// `None` is every backend.
    backend: Option<ur_backend_t>,
    path: Vec<Pick>,
}

/// Those of a platform's devices, or their sub-devices, that the environment selects.
pub fn select(backend: ur_backend_t, devices: &[Arc<Device>]) -> Result<Vec<Arc<Device>>> {
    let text = std::env::var_os(VARIABLE).unwrap_or_default();
    let rules = parse(&text.to_string_lossy()).map_err(|reason| {
        Error::new(UR_RESULT_ERROR_INVALID_VALUE, format!("{VARIABLE}: {reason}"))
    })?;
    let accepts_all = rules.iter().all(|rule| rule.discards);
    let mut own: Vec<&Rule> =
        rules.iter().filter(|rule| rule.backend.is_none_or(|id| id == backend)).collect();
    let everything = Rule { discards: false, backend: None, path: vec![Pick::Any] };
    own.extend(accepts_all.then_some(&everything));
    let mut selected = Vec::new();
    walk(devices, &own, 0, &mut selected)?;
    Ok(selected)
}

/// Whether the environment asks for devices of this backend by its name.
pub fn names(backend: &Backend) -> bool {
    let text = std::env::var_os(VARIABLE).unwrap_or_default();
    let rules = parse(&text.to_string_lossy()).unwrap_or_default();
    rules.iter().any(|rule| !rule.discards && rule.backend == Some(backend.id))
}

fn walk(
    devices: &[Arc<Device>],
    rules: &[&Rule],
    depth: usize,
    selected: &mut Vec<Arc<Device>>,
) -> Result<()> {
    for (index, device) in devices.iter().enumerate() {
        let picks = [Pick::Any, Pick::Index(index), Pick::Kind(device.facts()?.kind)];
        let matching = rules.iter().copied().filter(|rule| picks.contains(&rule.path[depth]));
        let (here, deeper): (Vec<_>, Vec<_>) =
            matching.partition(|rule| rule.path.len() == depth + 1);
        if !here.is_empty() && !here.iter().any(|rule| rule.discards) {
            selected.push(Arc::clone(device));
        }
        if !deeper.is_empty() {
            let next =
                Partition::ByAffinityDomain(UR_DEVICE_AFFINITY_DOMAIN_FLAG_NEXT_PARTITIONABLE);
            // A device that cannot be partitioned has no sub-devices to select.
            walk(&device.partition(&next).unwrap_or_default(), &deeper, depth + 1, selected)?;
        }
    }
    Ok(())
}

fn parse(text: &str) -> Result<Vec<Rule>, String> {
    let mut rules = Vec::new();
    for term in text.split(';').map(str::trim).filter(|term| !term.is_empty()) {
        let (discards, rest) = term.strip_prefix('!').map_or((false, term), |rest| (true, rest));
        let (name, devices) =
            rest.split_once(':').ok_or_else(|| format!("\"{term}\" is not backend:devices"))?;
        let backend = match name.trim().to_lowercase().as_str() {
            "*" => None,
            "offload" => Some(UR_BACKEND_OFFLOAD),
            name => Some(Backend::named(name)?.id),
        };
        for device in devices.split(',') {
            let path: Vec<_> = device.split('.').map(parse_pick).collect::<Result<_, _>>()?;
            if path.len() > 3 {
                return Err(format!("\"{device}\" goes deeper than a sub-sub-device"));
            }
            rules.push(Rule { discards, backend, path });
        }
    }
    Ok(rules)
}

fn parse_pick(text: &str) -> Result<Pick, String> {
    Ok(match text.trim().to_lowercase().as_str() {
        "*" => Pick::Any,
        "cpu" => Pick::Kind(UR_DEVICE_TYPE_CPU),
        "gpu" => Pick::Kind(UR_DEVICE_TYPE_GPU),
        "fpga" => Pick::Kind(UR_DEVICE_TYPE_FPGA),
        number => Pick::Index(
            number
                .parse()
                .map_err(|_| format!("\"{text}\" is not *, cpu, gpu, fpga or a number"))?,
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_terms_lists_and_sub_devices() {
        let rule =
            |discards, backend, path: &[Pick]| Rule { discards, backend, path: path.to_vec() };
        let expected = [
            rule(false, Some(UR_BACKEND_CUDA), &[Pick::Index(0)]),
            rule(false, Some(UR_BACKEND_CUDA), &[Pick::Index(2), Pick::Any]),
            rule(true, None, &[Pick::Kind(UR_DEVICE_TYPE_CPU)]),
        ];
        assert_eq!(parse(" CUDA: 0, 2.* ; !*:Cpu;").unwrap(), expected);
    }

    #[test]
    fn names_what_it_cannot_read() {
        for (text, cause) in
            [("cuda", "cuda"), ("metal:0", "metal"), ("hip:x", "x"), ("*:0.0.0.0", "deeper")]
        {
            assert!(parse(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn fuzz_letter_case_and_spaces_change_nothing() {
        urchin_testkit::fuzz_text(&["cuda:0,2.*;!*:cpu", "level_zero:gpu.0.1; opencl:*"], |text| {
            let rules = parse(text).ok();
            assert!(rules.iter().flatten().all(|rule| (1..=3).contains(&rule.path.len())));
            assert_eq!(parse(&format!(" {} ;", text.to_ascii_uppercase())).ok(), rules);
        });
    }
}
