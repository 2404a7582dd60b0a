//! The Python package `pyslcam`. The comments on its public items are their docstrings.

mod calibration;
mod capture;
mod convert;
mod decoder;
mod errors;
mod frames;
mod patterns;
mod scanner;
mod settings;
mod work;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::calibration::{Board, calibrate, check, solve_hand_eye};
    #[pymodule_export]
    use crate::capture::Capture;
    #[pymodule_export]
    use crate::decoder::{Decoder, decode};
    #[pymodule_export]
    use crate::errors::{BadCaptureError, CameraError, Error, InputError, OpenCLError};
    #[pymodule_export]
    use crate::patterns::Patterns;
    #[pymodule_export]
    use crate::scanner::Scanner;
    use pyo3::prelude::*;
    use slcam_core::verdict::Reason;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::work::collect_log();
        module.add("REASONS", Reason::ALL.map(Reason::name))
    }
}
