//! What is projected.

use numpy::{IntoPyArray, PyArray3, PyArrayMethods};
use pyo3::prelude::*;
use slcam_core::geometry::Size;
use slcam_core::pattern::PatternSet;
use slcam_core::projector::pattern_images;
use slcam_core::rig::parse_patterns;

use crate::convert::{to_json, to_python};
use crate::errors::refuse;

/// The frames that a projector of this width and height shows, in order.
///
/// `groups` is "fast", "precise" or "shiny", or else a list of dicts like the `patterns` of a recording. `both_axes` adds
/// the other axis, which calibrating and checking need.
#[pyclass(frozen, module = "pyslcam")]
pub struct Patterns(pub PatternSet);

#[pymethods]
impl Patterns {
    #[new]
    #[pyo3(signature = (width, height, groups, *, both_axes = false))]
    fn new(width: u32, height: u32, groups: &Bound<PyAny>, both_axes: bool) -> PyResult<Self> {
        let patterns = parse_patterns(&to_json("groups", groups)?, Size::new(width, height), both_axes);
        patterns.map(Self).map_err(|problem| refuse(format!("the patterns: {problem}")))
    }

    /// The groups, as a recording lists them.
    #[getter]
    fn groups(&self, py: Python) -> PyResult<Py<PyAny>> {
        to_python(py, &self.0.groups())
    }

    /// The images to project, as uint8 [frames, height, width]. Most video projectors have a `gamma` of 2.2.
    #[pyo3(signature = (gamma = 1.0))]
    fn images<'py>(&self, py: Python<'py>, gamma: f64) -> PyResult<Bound<'py, PyArray3<u8>>> {
        let render =
            || pattern_images(&self.0, gamma).map(|images| images.flat_map(|it| it.into_raw()).collect());
        let levels: Vec<u8> = py.detach(render).map_err(refuse)?;
        let Size { width, height } = self.0.projector();
        levels.into_pyarray(py).reshape([self.0.frame_count(), height as usize, width as usize])
    }

    fn __len__(&self) -> usize {
        self.0.frame_count()
    }
}
