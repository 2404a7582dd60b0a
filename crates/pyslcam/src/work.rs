//! Runs the core's work without the interpreter's lock, and brings back its log and its errors.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use log::{Level, LevelFilter, Metadata, Record};
use parking_lot::Mutex;
use pyo3::prelude::*;
use slcam_core::compute::{ComputeOptions, THREAD_STACK_BYTES};

use crate::errors::{Failure, OpenCLError, refuse};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(30);

/// It waits for the calling thread, since no other may count on getting the interpreter's lock.
static LOG: Backlog = Backlog(Mutex::new(Vec::new()));

struct Backlog(Mutex<Vec<(Level, String)>>);

impl log::Log for Backlog {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().contains("slcam")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            self.0.lock().push((record.level(), record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

pub fn collect_log() {
    if log::set_logger(&LOG).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

pub fn log_in_python(py: Python, level: Level, text: &str) -> PyResult<()> {
    let logger = py.import("logging")?.call_method1("getLogger", ("pyslcam",))?;
    logger.call_method1(if level == Level::Info { "info" } else { "warning" }, (text,)).map(drop)
}

/// Passes the log on, and lets Python handle its signals.
fn attend(py: Python) -> PyResult<()> {
    let lines = std::mem::take(&mut *LOG.0.lock());
    for (level, text) in lines {
        log_in_python(py, level, &text)?;
    }
    py.check_signals()
}

/// A forked child has none of the threads that OpenCL and the core started, and would wait for them for ever.
fn check_not_forked() -> PyResult<()> {
    static FIRST_USER: OnceLock<u32> = OnceLock::new();
    if *FIRST_USER.get_or_init(std::process::id) == std::process::id() {
        return Ok(());
    }
    Err(OpenCLError::new_err(
        "this process was forked from one that had used pyslcam, and OpenCL does not survive that; start it with \
         multiprocessing.get_context(\"spawn\"), or use threads",
    ))
}

pub struct Worker {
    pub options: ComputeOptions,
    /// Set while an interrupted piece of work winds down.
    pub cancel: Arc<AtomicBool>,
}

impl Worker {
    pub fn new(device: Option<&str>) -> PyResult<Self> {
        let mut options = ComputeOptions::from_environment().map_err(refuse)?;
        options.device = device.unwrap_or_default().into();
        Ok(Self { options, cancel: Arc::default() })
    }

    /// Ctrl-C is raised once the work has ended, and so with the light off.
    pub fn run<T: Send>(&self, py: Python, work: impl FnOnce() -> Result<T, Failure> + Send) -> PyResult<T> {
        check_not_forked()?;
        let result = py.detach(|| {
            std::thread::scope(|scope| {
                let (running, end) = channel::<()>();
                let thread =
                    std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn_scoped(scope, || {
                        let _running = running;
                        work()
                    })?;
                let mut attended = Ok(());
                while attended.is_ok() && end.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout)
                {
                    attended = Python::attach(attend);
                }
                self.cancel.fetch_or(attended.is_err(), Ordering::Relaxed);
                let result = thread.join();
                self.cancel.fetch_and(attended.is_ok(), Ordering::Relaxed);
                attended.map(|()| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })?;
        attend(py)?;
        result.map_err(|failure| failure.into_exception(py, &self.options))
    }
}
