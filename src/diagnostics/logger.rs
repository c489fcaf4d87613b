//! Routes the `log` crate to the output that the environment names and to adapters' callbacks.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::sync::OnceLock;

use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::settings;
use urchin_hal::settings::log::{LogSettings, Output};

use crate::foreign;

pub type CallbackFn = unsafe extern "C" fn(ur_logger_level_t, *const c_char, *mut c_void);

#[derive(Clone, Copy)]
struct Callback {
    adapter: usize,
    function: Option<(CallbackFn, usize)>,
    level: LevelFilter,
}

struct Sink {
    level: LevelFilter,
    writer: Mutex<Box<dyn Write + Send>>,
}

static SINK: OnceLock<Sink> = OnceLock::new();
static CALLBACKS: Mutex<Vec<Callback>> = Mutex::new(Vec::new());

thread_local! {
    /// A callback whose own UR call fails must not be called again from inside itself.
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn init() {
    match LogSettings::from_environment().and_then(open) {
        Ok(sink) => drop(SINK.set(sink)),
        Err(reason) => settings::ignore(&reason),
    }
    // This is the only logger that this copy of the crate is ever given.
    let _ = log::set_logger(&Logger);
    update_max_level(&CALLBACKS.lock());
}

fn open(settings: LogSettings) -> Result<Sink, String> {
    let writer: Box<dyn Write + Send> = match settings.output {
        Output::Stderr => Box::new(io::stderr()),
        Output::Stdout => Box::new(io::stdout()),
        Output::File(path) => {
            let file = File::options().create(true).append(true).open(&path);
            Box::new(file.map_err(|reason| format!("the log's file {}: {reason}", path.display()))?)
        }
    };
    Ok(Sink { level: settings.level, writer: Mutex::new(writer) })
}

/// Sets the level of an adapter's callback and, if one is given, the callback and its data.
pub fn set_callback(adapter: usize, function: Option<(CallbackFn, usize)>, level: LevelFilter) {
    let mut callbacks = CALLBACKS.lock();
    let earlier = callbacks.extract_if(.., |callback| callback.adapter == adapter).next();
    let function = function.or(earlier.and_then(|earlier| earlier.function));
    callbacks.push(Callback { adapter, function, level });
    update_max_level(&callbacks);
}

/// The callback's code and data may be gone once its adapter is released.
pub fn remove_callback(adapter: usize) {
    let mut callbacks = CALLBACKS.lock();
    callbacks.retain(|callback| callback.adapter != adapter);
    update_max_level(&callbacks);
}

fn update_max_level(callbacks: &[Callback]) {
    let levels = callbacks.iter().map(|callback| callback.level);
    let most = levels.chain(SINK.get().map(|sink| sink.level)).max();
    log::set_max_level(most.unwrap_or(LevelFilter::Off));
}

struct Logger;

impl Log for Logger {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        let (level, name) = match record.level() {
            Level::Error => (UR_LOGGER_LEVEL_ERROR, "ERROR"),
            Level::Warn => (UR_LOGGER_LEVEL_WARN, "WARNING"),
            Level::Info => (UR_LOGGER_LEVEL_INFO, "INFO"),
            Level::Debug | Level::Trace => (UR_LOGGER_LEVEL_DEBUG, "DEBUG"),
        };
        let line = format!("<urchin>[{name}]: {}\n", record.args());
        if let Some(sink) = SINK.get().filter(|sink| record.level() <= sink.level) {
            // A full disk or a closed pipe must not fail the call that is being logged.
            let _ = sink.writer.lock().write_all(line.as_bytes());
        }
        if IN_CALLBACK.replace(true) {
            return;
        }
        let line = CString::new(line).unwrap_or_default();
        let callbacks = CALLBACKS.lock().clone();
        let listening = callbacks.iter().filter(|callback| record.level() <= callback.level);
        for (function, data) in listening.filter_map(|callback| callback.function) {
            // SAFETY: the application registered this function with this data.
            unsafe {
                foreign::notify(
                    "logger",
                    function as _,
                    &[level.0 as usize, line.as_ptr() as usize, data],
                )
            };
        }
        IN_CALLBACK.set(false);
    }

    fn flush(&self) {}
}
