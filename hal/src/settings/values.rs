//! The values of settings and options, as people type them.

/// Best first, each with the name that the loader's files and the device selector give it.
const BACKENDS: [[&str; 2]; 5] =
    [["cuda"; 2], ["hip"; 2], ["level_zero"; 2], ["opencl"; 2], ["host", "native_cpu"]];

/// Who sees the SPIR-V platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpirvPlatform {
    Auto,
    /// Like `Auto`, and also on a backend that offers the platform only on request.
    On,
    Off,
    Only,
    Both,
}

/// A backend's own name. Spaces, hyphens and underscores in `text` are all ignored.
pub fn backend(text: &str) -> Result<&'static str, String> {
    let letters = |text: &str| {
        text.to_lowercase().replace(|it: char| it.is_whitespace() || "-_".contains(it), "")
    };
    let found = BACKENDS.iter().find(|names| names.map(letters).contains(&letters(text)));
    found.map(|names| names[0]).ok_or_else(|| {
        let names = BACKENDS.map(|names| names[0]).join(", ");
        format!("\"{text}\" is no backend; choose one of {names}")
    })
}

/// Reads `4096`, `4k` or `1 GiB`. As is usual for memory, a kilobyte is 1,024 bytes.
pub fn size(text: &str) -> Result<u64, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text.trim());
    size.map_err(|cause| format!("\"{text}\" is not a size like 4096, 4k or 1GiB ({cause})"))
}

pub(super) fn size_or_off(text: &str) -> Result<u64, String> {
    if switch(text) == Ok(false) { Ok(0) } else { size(text) }
}

pub(super) fn switch(text: &str) -> Result<bool, String> {
    match text.trim().to_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Ok(true),
        "0" | "off" | "false" | "no" => Ok(false),
        _ => Err(format!("\"{text}\" is neither on nor off")),
    }
}

pub(super) fn sub_group_size(text: &str) -> Result<u32, String> {
    let size = text.parse().ok().filter(|size| [32, 64].contains(size));
    size.ok_or_else(|| format!("\"{text}\" is neither 32 nor 64"))
}

pub(super) fn spirv_platform(text: &str) -> Result<SpirvPlatform, String> {
    Ok(match (text.to_lowercase().as_str(), switch(text)) {
        ("auto", _) => SpirvPlatform::Auto,
        ("only", _) => SpirvPlatform::Only,
        ("both", _) => SpirvPlatform::Both,
        (_, Ok(true)) => SpirvPlatform::On,
        (_, Ok(false)) => SpirvPlatform::Off,
        _ => return Err(format!("\"{text}\" is not one of auto, on, off, only and both")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backends_are_read_as_people_type_them() {
        for text in ["level_zero", " Level-Zero ", "LEVEL ZERO", "levelzero\r", "level\u{a0}zero"] {
            assert_eq!(backend(text), Ok("level_zero"), "{text:?}");
        }
        assert_eq!(backend("Native CPU"), Ok("host"));
        assert!(backend("metal").unwrap_err().contains("cuda, hip, level_zero"));
    }

    #[test]
    fn sizes_are_read_as_people_type_them() {
        for (text, bytes) in [(" 2 GiB ", 2 << 30), ("500mb", 500 << 20), ("0", 0), ("Off", 0)] {
            assert_eq!(size_or_off(text), Ok(bytes), "{text}");
        }
        assert!(size("plenty").unwrap_err().contains("plenty"));
    }

    #[test]
    fn keywords_are_read_as_people_type_them() {
        assert_eq!([" OFF\r", "0", "True"].map(switch), [false, false, true].map(Ok));
        assert!(switch("256M").is_err());
        let platforms = [SpirvPlatform::Off, SpirvPlatform::On, SpirvPlatform::Both];
        assert_eq!(["OFF", "1", "Both"].map(spirv_platform), platforms.map(Ok));
        assert!(spirv_platform("cuda").unwrap_err().contains("only and both"));
    }
}
