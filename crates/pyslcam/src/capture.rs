//! A cloud as arrays.

use std::path::PathBuf;

use numpy::{Element, PyArrayDyn, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyEllipsis;
use rayon::prelude::*;
use slcam_core::cloud::{Cloud, Output, Point};
use slcam_core::decoder::check_outputs;
use slcam_core::formats::write_cloud;
use slcam_core::frames::RigInfo;
use slcam_core::geometry::Size;
use slcam_core::verdict::Verdict;

use crate::convert::to_python;
use crate::errors::{Failure, refuse};
use crate::work::{Worker, log_in_python};

const OUTPUTS: [(&str, Output); 7] = [
    ("xyz", Output::Points),
    ("depth", Output::Points),
    ("colour", Output::Colour),
    ("snr", Output::Snr),
    ("normals", Output::Normals),
    ("codes", Output::Codes),
    ("reasons", Output::Reasons),
];

type Array<T> = Option<Py<PyArrayDyn<T>>>;

/// The outputs with these names, or else all that the rig can give.
pub fn outputs_for(names: Option<&[String]>, rig: &RigInfo) -> Result<Vec<Output>, Failure> {
    let Some(names) = names else {
        // A calibration that gives no depth must be refused, and not passed over.
        let is_possible =
            |output: &Output| rig.calibration.is_some() || check_outputs(rig, &[*output]).is_ok();
        return Ok(OUTPUTS.map(|(_, output)| output).into_iter().filter(is_possible).collect());
    };
    let named = |name: &String| {
        let unknown =
            || format!("`outputs` has {name:?}; it may have {}", OUTPUTS.map(|(name, _)| name).join(", "));
        OUTPUTS.iter().find(|it| it.0 == name).map(|it| it.1).ok_or_else(|| Failure::Input(unknown()))
    };
    names.iter().map(named).collect()
}

/// A copy of an image, since the core lends its buffers only briefly. `channels` gives a pixel's numbers.
pub fn image_array<P: Sync, T: Element + Send, const N: usize>(
    py: Python,
    size: Size,
    pixels: Option<&[P]>,
    channels: impl Fn(&P) -> [T; N] + Sync,
) -> PyResult<Array<T>> {
    let Some(pixels) = pixels else { return Ok(None) };
    let shape = [size.height as usize, size.width as usize, N];
    let array = PyArrayDyn::<T>::zeros(py, &shape[..if N == 1 { 2 } else { 3 }], false);
    let mut writer = array.try_readwrite()?;
    let (places, _) = writer.as_slice_mut()?.as_chunks_mut();
    py.detach(|| places.par_iter_mut().zip(pixels).for_each(|(place, pixel)| *place = channels(pixel)));
    Ok(Some(array.unbind()))
}

/// One capture, as arrays on the camera's pixel grid. They are its own, and no later capture changes them.
///
/// Lengths are metres, and the frame is x right, y down, z forward.
#[pyclass(frozen, module = "pyslcam")]
pub struct Capture {
    xyz: Array<f32>,
    colour: Array<u8>,
    snr: Array<f32>,
    normals: Array<f32>,
    codes: Array<f32>,
    reasons: Array<u8>,
    /// With no image.
    cloud: Cloud,
}

impl Capture {
    pub fn new(py: Python, cloud: Cloud) -> PyResult<Self> {
        if cloud.report.verdict != Verdict::Good {
            log_in_python(py, log::Level::Warn, &cloud.report.to_string())?;
        }
        let size = cloud.size;
        Ok(Self {
            xyz: image_array(py, size, cloud.points.as_deref(), |point| point.position_m)?,
            colour: image_array(py, size, cloud.rgba.as_deref(), |&[red, green, blue, _]| {
                [red, green, blue]
            })?,
            snr: image_array(py, size, cloud.snr.as_deref(), |&snr| [snr])?,
            normals: image_array(py, size, cloud.normals.as_deref(), |&normal| normal)?,
            codes: image_array(
                py,
                cloud.sensor_size,
                py.detach(|| cloud.code_pairs()).as_deref(),
                |&pair| pair,
            )?,
            reasons: image_array(py, size, cloud.reasons.as_deref(), |&reason| [reason])?,
            cloud: cloud.with_points(None),
        })
    }
}

fn present<'a, T>(array: &'a Array<T>, name: &str) -> PyResult<&'a Py<PyArrayDyn<T>>> {
    let calibration = if ["xyz", "normals"].contains(&name) { ", which takes a calibration" } else { "" };
    array
        .as_ref()
        .ok_or_else(|| refuse(format!("this capture was decoded without the output \"{name}\"{calibration}")))
}

#[pymethods]
impl Capture {
    /// float32 [height, width, 3]; NaN where the pixel has no point.
    #[getter]
    fn xyz(&self) -> PyResult<&Py<PyArrayDyn<f32>>> {
        present(&self.xyz, "xyz")
    }

    /// float32 [height, width]: a view of the z in `xyz`.
    #[getter]
    fn depth<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.xyz()?.bind(py).get_item((PyEllipsis::get(py), 2))
    }

    /// uint8 [height, width, 3]: red, green and blue.
    #[getter]
    fn colour(&self) -> PyResult<&Py<PyArrayDyn<u8>>> {
        present(&self.colour, "colour")
    }

    /// float32 [height, width]: the fringes' amplitude over its noise.
    #[getter]
    fn snr(&self) -> PyResult<&Py<PyArrayDyn<f32>>> {
        present(&self.snr, "snr")
    }

    /// float32 [height, width, 3]: unit vectors that face the camera.
    #[getter]
    fn normals(&self) -> PyResult<&Py<PyArrayDyn<f32>>> {
        present(&self.normals, "normals")
    }

    /// float32 [height, width, 2]: the projector's column and row; NaN where unknown.
    #[getter]
    fn codes(&self) -> PyResult<&Py<PyArrayDyn<f32>>> {
        present(&self.codes, "codes")
    }

    /// uint8 [height, width]: why each pixel has no point, as an index into `REASONS`; 0 where it has one.
    #[getter]
    fn reasons(&self) -> PyResult<&Py<PyArrayDyn<u8>>> {
        present(&self.reasons, "reasons")
    }

    /// "good" or "suspect"; "bad" only if the capture is raw, or has no points.
    #[getter]
    fn verdict(&self, py: Python) -> PyResult<Py<PyAny>> {
        to_python(py, &self.cloud.report.verdict)
    }

    /// The verdict, its findings, and the number of pixels for each reason.
    #[getter]
    fn report(&self, py: Python) -> PyResult<Py<PyAny>> {
        to_python(py, &self.cloud.report)
    }

    /// Writes `xyz` and `colour` as a .pcd, .ply or .xyz file, or as a preview in a .png file.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let (xyz, colour) = (self.xyz()?.bind(py).to_vec()?, self.colour()?.bind(py).to_vec()?);
        Worker::new(None)?.run(py, || {
            let point = |(&position_m, &[red, green, blue]): (&[f32; 3], &[u8; 3])| Point {
                position_m,
                bgra: [blue, green, red, 255],
            };
            let points = xyz.as_chunks().0.iter().zip(colour.as_chunks().0).map(point).collect();
            Ok(write_cloud(&path, &self.cloud.with_points(Some(points)))?)
        })
    }

    fn __repr__(&self) -> String {
        format!("<Capture of {}: {}>", self.cloud.size, self.cloud.report)
    }
}
