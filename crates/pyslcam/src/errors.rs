//! The core's errors as exceptions: one for each of the program's exit codes.

use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use slcam_core::compute::ComputeOptions;
use slcam_core::doctor;

use crate::capture::image_array;
use crate::convert::to_python;

create_exception!(pyslcam, Error, PyException, "Anything that slcam refuses, or fails at.");
create_exception!(pyslcam, InputError, Error, "A file, an array or a value cannot be used.");
create_exception!(
    pyslcam,
    BadCaptureError,
    Error,
    "Many points would be wrong. `report` and `reasons` say why."
);
create_exception!(
    pyslcam,
    OpenCLError,
    Error,
    "OpenCL does not work. The message gives the cause and the remedy."
);
create_exception!(pyslcam, CameraError, Error, "A camera or a projector is absent, or has failed.");

/// What work that runs without the interpreter fails with.
pub enum Failure {
    Core(slcam_core::Error),
    Input(String),
}

impl<E: Into<slcam_core::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Core(error.into())
    }
}

impl Failure {
    pub fn into_exception(self, py: Python, options: &ComputeOptions) -> PyErr {
        let error = match self {
            Self::Core(error) => error,
            Self::Input(message) => return refuse(message),
        };
        let message = py.detach(|| doctor::explain(&error, options));
        match (error.bad_capture(), error.exit_code()) {
            (Some(cloud), _) => {
                let exception = BadCaptureError::new_err(message);
                let describe = || {
                    exception.value(py).setattr("report", to_python(py, &cloud.report)?)?;
                    let reasons = image_array(py, cloud.size, cloud.reasons.as_deref(), |&it| [it])?;
                    exception.value(py).setattr("reasons", reasons)
                };
                describe().err().unwrap_or(exception)
            }
            (None, 3) => OpenCLError::new_err(message),
            (None, 4) => CameraError::new_err(message),
            (None, _) => refuse(message),
        }
    }
}

pub fn refuse(message: impl ToString) -> PyErr {
    InputError::new_err(message.to_string())
}
