//! A live rig, a replay or the simulator.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use serde_json::Value;
use slcam_core::assistant::{AmbientLight, CAPTURE_TIMES_S};
use slcam_core::calibration::{Accuracy, Tolerances};
use slcam_core::cloud::{Cloud, Output};
use slcam_core::driver::{Source, open_scanner};
use slcam_core::frames::{Outcome, Recording};
use slcam_core::rig::Purpose;
use slcam_core::rig::live::LiveOptions;
use slcam_core::scanner;
use slcam_core::settings::{Acquisition, Schema};

use crate::calibration::Board;
use crate::capture::{Capture, outputs_for};
use crate::convert::to_python;
use crate::errors::{Failure, refuse};
use crate::settings::{Chosen, values_of};
use crate::work::Worker;

/// A source of frames, with its decoder. Use it in a `with` block, which releases the devices.
#[pyclass(frozen, module = "pyslcam")]
pub struct Scanner {
    worker: Worker,
    /// Those that the rig has of its own.
    rig_acquisitions: Vec<Acquisition>,
    open: Mutex<Option<Open>>,
}

struct Open {
    scanner: scanner::Scanner,
    /// That of the last capture, with no image.
    last: Option<Cloud>,
}

impl Scanner {
    fn new(py: Python, worker: Worker, source: &Source, settings: Option<Chosen>) -> PyResult<Self> {
        let scanner = worker.run(py, || Ok(open_scanner(source.open()?, &worker.options)?))?;
        let rig_acquisitions = scanner.rig_info().acquisitions.clone();
        let opened = Self { worker, rig_acquisitions, open: Mutex::new(Some(Open { scanner, last: None })) };
        settings.map_or(Ok(()), |chosen| opened.set_settings(py, chosen)).map(|()| opened)
    }

    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Open) -> Result<T, Failure> + Send,
    ) -> PyResult<T> {
        let closed = || Failure::Input("the scanner is closed".into());
        self.worker.run(py, || work(self.open.lock().as_mut().ok_or_else(closed)?))
    }
}

#[pymethods]
impl Scanner {
    /// Opens a real rig: that of this camera, or else the only one. Its `rig` file is found by the serial number.
    ///
    /// With `calibrating`, the rig's calibration is not read, and the patterns code both axes.
    #[staticmethod]
    #[pyo3(signature = (serial_number = None, *, rig = None, calibrating = false, settings = None, device = None))]
    fn open(
        py: Python,
        serial_number: Option<String>,
        rig: Option<PathBuf>,
        calibrating: bool,
        settings: Option<Chosen>,
        device: Option<&str>,
    ) -> PyResult<Self> {
        let (worker, mut options) = (Worker::new(device)?, LiveOptions::default());
        (options.serial_number, options.rig_file, options.cancel) =
            (serial_number, rig, Arc::clone(&worker.cancel));
        options.purpose = if calibrating { Purpose::Calibrating } else { Purpose::Scanning };
        Self::new(py, worker, &Source::Live(options), settings)
    }

    /// Replays a recording on every capture.
    #[staticmethod]
    #[pyo3(signature = (folder, *, settings = None, device = None))]
    fn replay(py: Python, folder: PathBuf, settings: Option<Chosen>, device: Option<&str>) -> PyResult<Self> {
        Self::new(py, Worker::new(device)?, &Source::Recording(folder), settings)
    }

    /// Simulates the rig and the scene of a scene file, or else those of the demo.
    #[staticmethod]
    #[pyo3(signature = (scene = None, *, settings = None, device = None))]
    fn simulate(
        py: Python,
        scene: Option<PathBuf>,
        settings: Option<Chosen>,
        device: Option<&str>,
    ) -> PyResult<Self> {
        let source = scene.map_or(Source::Simulator(None), |path| Source::Scene(path, None));
        Self::new(py, Worker::new(device)?, &source, settings)
    }

    /// Takes a capture. `outputs` names the arrays to compute, by default all. A bad capture raises `BadCaptureError`.
    #[pyo3(signature = (*, outputs = None))]
    fn capture(&self, py: Python, outputs: Option<Vec<String>>) -> PyResult<Capture> {
        let cloud = self.run(py, |Open { scanner, last }| {
            let result = scanner.capture(&outputs_for(outputs.as_deref(), scanner.rig_info())?);
            *last = result
                .as_ref()
                .map_or_else(|error| error.bad_capture(), Some)
                .map(|cloud| cloud.with_points(None));
            Ok(result?)
        })?;
        Capture::new(py, cloud)
    }

    /// Saves the frames of the last capture, good or bad, as a recording that decodes to the same cloud.
    fn save_last_capture(&self, py: Python, folder: PathBuf) -> PyResult<()> {
        self.run(py, |Open { scanner, last }| {
            let cloud = last.as_ref().ok_or_else(|| Failure::Input("there is no capture to save".into()))?;
            let recording =
                Recording { settings: Some(cloud.settings.clone()), ..scanner.decoder().recording()? };
            Ok(recording.write_with(&folder, Some(&Outcome::of(cloud)), |_| Ok(()))?)
        })
    }

    /// Records a board into a new folder, with both axes coded, for `calibrate`, `check` or `solve_hand_eye`.
    fn record_board(&self, py: Python, folder: PathBuf) -> PyResult<()> {
        self.run(py, |Open { scanner, last }| {
            Recording::check_destination(&folder)?;
            *last = None;
            Ok(scanner.with_both_axes(scanner::Scanner::record)?.write(&folder)?)
        })
    }

    /// Scans a board, and says whether the rig is still accurate, as `slcam check --json` does.
    fn check(&self, py: Python, board: &Board) -> PyResult<Py<PyAny>> {
        let accuracy = self.run(py, |Open { scanner, last }| {
            scanner.check_outputs(&[Output::Depth])?;
            *last = None;
            Ok(Accuracy::measure(
                &scanner.with_both_axes(scanner::Scanner::scan)?,
                &board.0,
                &Tolerances::default(),
            )?)
        })?;
        to_python(py, &accuracy)
    }

    /// Takes trial exposures, puts the best acquisitions in force, and returns them. Give `mains_hz` if the lamps flicker.
    #[pyo3(signature = (max_capture_time_s = 1.0, mains_hz = None))]
    fn run_assistant(
        &self,
        py: Python,
        max_capture_time_s: f64,
        mains_hz: Option<u32>,
    ) -> PyResult<Py<PyAny>> {
        if !CAPTURE_TIMES_S.contains(&max_capture_time_s) {
            return Err(refuse(format!(
                "`max_capture_time_s` is {max_capture_time_s}; it must be 0.2 to 10"
            )));
        }
        let light = match mains_hz {
            None => AmbientLight::Steady,
            Some(50) => AmbientLight::Hz50,
            Some(60) => AmbientLight::Hz60,
            Some(other) => return Err(refuse(format!("`mains_hz` is {other}; it must be 50 or 60"))),
        };
        let chosen: Value = self.run(py, |Open { scanner, last }| {
            *last = None;
            scanner.settings.acquisitions =
                scanner.suggest_acquisitions(Duration::from_secs_f64(max_capture_time_s), light)?;
            Ok(scanner.settings.acquisitions.iter().map(|it| Value::from(it.values())).collect())
        })?;
        to_python(py, &chosen)
    }

    /// A copy of the settings in force, by their dotted keys.
    fn get_settings(&self, py: Python) -> PyResult<Py<PyAny>> {
        to_python(py, &self.run(py, |open| Ok(values_of(&open.scanner.settings)))?)
    }

    /// Replaces the settings with those of a file, a preset or a dict. What that leaves out has its default.
    fn set_settings(&self, py: Python, settings: Chosen) -> PyResult<()> {
        self.run(py, |Open { scanner, .. }| {
            scanner.settings = settings.settings(&self.rig_acquisitions)?;
            Ok(())
        })
    }

    /// Releases the devices. Captures stay valid.
    fn close(&self, py: Python) -> PyResult<()> {
        self.worker.run(py, || {
            *self.open.lock() = None;
            Ok(())
        })
    }

    fn __enter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python, _exception: &Bound<PyTuple>) -> PyResult<()> {
        self.close(py)
    }
}
