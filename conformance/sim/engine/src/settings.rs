//! The `URCHIN_SIM_*` variables.

use std::str::FromStr;
use std::sync::LazyLock;

pub struct Settings {
    /// Decides the order of work that nothing orders.
    pub seed: u64,
    pub devices: usize,
    /// The bytes that each device has, and the most host memory that can be pinned.
    pub memory: usize,
    /// Symbols that the driver lacks. A name that ends in `*` is a prefix.
    pub hidden: Vec<String>,
    /// Whether kernels reach pageable memory, as on an APU.
    pub pageable_access: bool,
    pub allow_leaks: bool,
    /// Whether each call is printed.
    pub trace: bool,
}

pub fn get() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
        seed: variable("URCHIN_SIM_SEED").unwrap_or(1),
        devices: variable("URCHIN_SIM_DEVICES").unwrap_or(1),
        memory: variable("URCHIN_SIM_MEMORY").unwrap_or(24 << 30),
        hidden: variable::<String>("URCHIN_SIM_HIDE")
            .map(|names| names.split(',').map(|name| name.trim().to_owned()).collect())
            .unwrap_or_default(),
        pageable_access: flag("URCHIN_SIM_PAGEABLE_ACCESS"),
        allow_leaks: flag("URCHIN_SIM_ALLOW_LEAKS"),
        trace: flag("URCHIN_SIM_TRACE"),
    });
    &SETTINGS
}

/// A variable's value. An unreadable value fails the run, which would otherwise test the default
/// unnoticed.
pub fn variable<T: FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(name).ok().filter(|text| !text.trim().is_empty())?;
    let value = text.trim().parse().ok();
    value.or_else(|| crate::violation!(None, "{name} cannot be {text:?}"))
}

pub fn flag(name: &str) -> bool {
    variable::<u8>(name).is_some_and(|value| value != 0)
}
