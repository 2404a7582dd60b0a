//! Decoding with no camera: a recording, or frames in an array.

use std::path::PathBuf;

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use slcam_core::cloud::Cloud;
use slcam_core::decoder::{self, check_outputs};
use slcam_core::formats::{OpenRecording, ReadOptions, parse_calibration, read_calibration};
use slcam_core::frames::{FrameLayout, RigInfo};
use slcam_core::geometry::Calibration;
use slcam_core::pattern::PatternSet;
use slcam_core::settings::Settings;

use crate::capture::{Capture, outputs_for};
use crate::convert::to_json;
use crate::errors::{Failure, refuse};
use crate::frames::FrameArray;
use crate::patterns::Patterns;
use crate::settings::Chosen;
use crate::work::Worker;

/// Decodes a recording: a folder with recording.yaml.
///
/// `raw` turns every filter off, and accepts a bad capture. `settings` and the `calibration` file replace the recording's.
/// `outputs` names the arrays to compute, by default all. `device` is "gpu", "cpu" or part of a device's name.
#[pyfunction]
#[pyo3(signature = (folder, raw = false, *, settings = None, calibration = None, outputs = None, device = None))]
pub fn decode(
    py: Python,
    folder: PathBuf,
    raw: bool,
    settings: Option<Chosen>,
    calibration: Option<PathBuf>,
    outputs: Option<Vec<String>>,
    device: Option<&str>,
) -> PyResult<Capture> {
    let mut worker = Worker::new(device)?;
    worker.options.warm_up = false;
    let cloud = worker.run(py, || {
        let replaced = ReadOptions {
            calibration: calibration.as_deref().map(Some),
            ignores_settings: settings.is_some(),
            ..ReadOptions::default()
        };
        let recording = OpenRecording::new(&folder, replaced)?.read()?;
        let rig = &recording.rig_info;
        let outputs = outputs_for(outputs.as_deref(), rig)?;
        check_outputs(rig, &outputs)?;
        let settings = match settings {
            Some(chosen) => chosen.settings(&rig.acquisitions)?,
            None => recording.settings.clone().unwrap_or_default(),
        };
        let mut decoder = decoder::Decoder::open(rig, &worker.options)?;
        decoder.load(&recording)?;
        Ok(decoder.decode(&if raw { settings.without_filters() } else { settings }, &outputs)?)
    })?;
    Capture::new(py, cloud)
}

/// Decodes frames that you have taken yourself under these patterns. Keep it: its first call builds the kernels.
///
/// `calibration` is a file, or a dict with the same keys; without one there are only codes. `bit_depth` is the bits in use,
/// such as 12 in uint16.
#[pyclass(frozen, module = "pyslcam")]
pub struct Decoder {
    patterns: PatternSet,
    calibration: Option<Calibration>,
    bit_depth: Option<u32>,
    settings: Settings,
    worker: Worker,
    /// Opened for the first frames, whose size it needs.
    decoder: Mutex<Option<decoder::Decoder>>,
}

fn calibration_of(value: &Bound<PyAny>) -> PyResult<Calibration> {
    let Ok(entries) = value.cast::<PyDict>() else {
        return read_calibration(&value.extract::<PathBuf>()?).map_err(refuse);
    };
    let entries = entries.copy()?;
    entries.call_method1("setdefault", ("format", 1))?;
    parse_calibration(&to_json("calibration", &entries)?)
        .map_err(|problem| refuse(format!("the calibration: {problem}")))
}

#[pymethods]
impl Decoder {
    #[new]
    #[pyo3(signature = (patterns, calibration = None, *, bit_depth = None, settings = None, device = None))]
    fn new(
        py: Python,
        patterns: &Patterns,
        calibration: Option<&Bound<PyAny>>,
        bit_depth: Option<u32>,
        settings: Option<Chosen>,
        device: Option<&str>,
    ) -> PyResult<Self> {
        let worker = Worker::new(device)?;
        let settings = settings.map_or(Ok(Settings::default()), |chosen| chosen.settings(&[]));
        Ok(Self {
            patterns: patterns.0.clone(),
            calibration: calibration.map(calibration_of).transpose()?,
            bit_depth,
            settings: settings.map_err(|failure| failure.into_exception(py, &worker.options))?,
            worker,
            decoder: Mutex::default(),
        })
    }

    /// Decodes uint8 or uint16 frames: [frames, height, width], or [acquisitions, frames, height, width] for HDR.
    ///
    /// `second_frames` are those of a second camera. `raw` and `outputs` are as for `pyslcam.decode`.
    #[pyo3(signature = (frames, second_frames = None, *, raw = false, outputs = None))]
    fn decode(
        &self,
        py: Python,
        frames: &Bound<PyAny>,
        second_frames: Option<&Bound<PyAny>>,
        raw: bool,
        outputs: Option<Vec<String>>,
    ) -> PyResult<Capture> {
        let count = self.patterns.frame_count();
        let first = FrameArray::new("frames", frames, count, self.bit_depth)?;
        let second = second_frames
            .map(|it| FrameArray::new("second_frames", it, count, self.bit_depth))
            .transpose()?;
        let rig = self.rig_for(first.layout, second.as_ref().map(|second| second.layout))?;
        let (first, second) = (first.samples()?, second.as_ref().map(FrameArray::samples).transpose()?);
        let work = || -> Result<Cloud, Failure> {
            if second.as_ref().is_some_and(|second| second.are_copy_of(&first)) {
                return Err(Failure::Input(
                    "`second_frames` equal `frames`; they must be another camera's".into(),
                ));
            }
            let outputs = outputs_for(outputs.as_deref(), &rig)?;
            let mut place = self.decoder.lock();
            let decoder = match &mut *place {
                Some(decoder) => decoder,
                None => place.insert(decoder::Decoder::open(&rig, &self.worker.options)?),
            };
            decoder.load_with(rig, |frames| {
                let (mut first_frames, second_frames) = frames.reborrow().into_cameras();
                first.copy_to(&mut first_frames)?;
                second
                    .iter()
                    .zip(second_frames)
                    .try_for_each(|(second, mut frames)| second.copy_to(&mut frames))
            })?;
            let settings = self.settings.clone();
            Ok(decoder.decode(&if raw { settings.without_filters() } else { settings }, &outputs)?)
        };
        Capture::new(py, self.worker.run(py, work)?)
    }
}

impl Decoder {
    fn rig_for(&self, first: FrameLayout, second: Option<FrameLayout>) -> PyResult<RigInfo> {
        let layout = FrameLayout { second_size: second.map(|second| second.size), ..first };
        if layout.of_second_camera() != second {
            return Err(refuse("`second_frames` must have the type of `frames`, and as many acquisitions"));
        }
        let rig = RigInfo {
            serial_number: String::new(),
            model: "Arrays".into(),
            layout,
            patterns: self.patterns.clone(),
            calibration: self.calibration.clone(),
            acquisitions: Vec::new(),
        };
        let fits = self.calibration.iter().try_for_each(|calibration| rig.check_calibration(calibration));
        fits.map(|()| rig).map_err(|mismatch| refuse(format!("the calibration {mismatch}")))
    }
}
