//! The log's settings, in the form of UR's own `UR_LOG_…` variables.

use std::path::PathBuf;

use log::LevelFilter;

use super::values::switch;

/// The first that is set decides.
pub(super) const VARIABLES: [&str; 7] = [
    "URCHIN_LOG",
    "UR_LOG_URCHIN",
    "UR_LOG_CUDA",
    "UR_LOG_HIP",
    "UR_LOG_LEVEL_ZERO",
    "UR_LOG_OPENCL",
    "UR_LOG_NATIVE_CPU",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Output {
    Stderr,
    Stdout,
    File(PathBuf),
}

#[derive(Debug, PartialEq, Eq)]
pub struct LogSettings {
    pub level: LevelFilter,
    pub output: Output,
}

impl LogSettings {
    pub fn from_environment() -> Result<Self, String> {
        let set = |name| Some((name, super::text(name)?));
        let (name, text) = VARIABLES.into_iter().find_map(set).unwrap_or_default();
        Self::parse(&text).map_err(|reason| format!("{name}: {reason}"))
    }

    /// Reads `level:debug;flush:debug;output:file,path`, or a bare level.
    fn parse(text: &str) -> Result<Self, String> {
        let mut settings = Self { level: LevelFilter::Off, output: Output::Stderr };
        for option in text.split(';').filter(|option| !option.trim().is_empty()) {
            let (key, value) = option.split_once(':').unwrap_or(("level", option));
            match key.trim().to_lowercase().as_str() {
                "level" => settings.level = level(value)?,
                "output" => settings.output = output(value)?,
                // Every line is flushed, and none names a source line.
                "flush" | "fileline" => {}
                key => return Err(format!("\"{key}\" is not one of level, flush and output")),
            }
        }
        Ok(settings)
    }
}

fn level(text: &str) -> Result<LevelFilter, String> {
    match (text.trim().to_lowercase().as_str(), switch(text)) {
        ("debug", _) | (_, Ok(true)) => Ok(LevelFilter::Debug),
        ("info", _) => Ok(LevelFilter::Info),
        ("warning" | "warn", _) => Ok(LevelFilter::Warn),
        ("error", _) => Ok(LevelFilter::Error),
        ("quiet", _) | (_, Ok(false)) => Ok(LevelFilter::Off),
        (text, _) => Err(format!("\"{text}\" is not one of debug, info, warning, error and quiet")),
    }
}

fn output(text: &str) -> Result<Output, String> {
    let (kind, path) = text.split_once(',').unwrap_or((text, ""));
    match (kind.trim().to_lowercase().as_str(), path.trim()) {
        ("stderr", "") => Ok(Output::Stderr),
        ("stdout", "") => Ok(Output::Stdout),
        ("file", path) if !path.is_empty() => Ok(Output::File(path.into())),
        _ => Err(format!("\"{text}\" is not one of stderr, stdout and file,PATH")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_settings_as_people_type_them() {
        let parsed =
            LogSettings::parse(" Level: WARNING ;flush:debug;; output: File, /tmp/A:b.log");
        let output = Output::File("/tmp/A:b.log".into());
        assert_eq!(parsed, Ok(LogSettings { level: LevelFilter::Warn, output }));
        assert_eq!(LogSettings::parse("Debug").unwrap().level, LevelFilter::Debug);
        assert_eq!(LogSettings::parse("").unwrap().level, LevelFilter::Off);
    }

    #[test]
    fn names_what_it_cannot_read() {
        for (text, cause) in [("loud", "loud"), ("colour:red", "colour"), ("output:file", "file")] {
            assert!(LogSettings::parse(text).unwrap_err().contains(cause));
        }
    }

    #[test]
    fn fuzz_letter_case_and_spaces_change_no_level() {
        urchin_testkit::fuzz_text(&["level:warn;flush:debug;output:file,a.log", "info"], |text| {
            let level = |text: &str| LogSettings::parse(text).ok().map(|settings| settings.level);
            assert_eq!(level(&format!(" {} ;", text.to_ascii_uppercase())), level(text));
        });
    }
}
