use super::FrameLayout;
use crate::geometry::{Axis, Calibration, RigMismatch};
use crate::pattern::{AxisPlan, PatternSet};
use crate::settings::{Acquisition, Settings};

/// All that the decoder must know about a rig.
#[derive(Clone, Debug, PartialEq)]
pub struct RigInfo {
    /// The camera's serial number; empty if unknown.
    pub serial_number: String,
    /// The kind of camera.
    pub model: String,
    /// The shape of its frames.
    pub layout: FrameLayout,
    /// What each frame shows.
    pub patterns: PatternSet,
    /// Without one, only projector codes can be decoded.
    pub calibration: Option<Calibration>,
    /// How each acquisition is exposed; empty if unknown.
    pub acquisitions: Vec<Acquisition>,
}

impl RigInfo {
    pub(crate) fn set_acquisitions(&mut self, acquisitions: Vec<Acquisition>) {
        self.layout.acquisitions = acquisitions.len();
        self.acquisitions = acquisitions;
    }

    /// Whether the parts fit each other. The kernels rely on that for every address they read.
    pub(crate) fn is_consistent(&self) -> bool {
        let layout = &self.layout;
        layout.size.is_supported()
            && layout.second_size.is_none_or(|size| size.is_supported())
            && self
                .calibration
                .as_ref()
                .is_none_or(|calibration| calibration.has_projector() || layout.second_size.is_some())
            && (1..=16).contains(&layout.bit_depth)
            && (1..=Settings::MAX_ACQUISITIONS).contains(&layout.acquisitions)
            && layout.frames == self.patterns.frame_count()
    }

    /// The calibration, if the patterns code an axis that changes enough with depth to give it.
    pub fn depth_calibration(&self) -> Option<&Calibration> {
        const MIN_SENSITIVITY: f64 = 0.1;
        let (plan, _) = self.plans_by_use();
        self.calibration.as_ref().filter(|calibration| {
            !calibration.has_projector() || calibration.depth_sensitivity(plan.axis) >= MIN_SENSITIVITY
        })
    }

    /// Whether the depth comes from two cameras.
    pub(crate) fn is_stereo(&self) -> bool {
        self.layout.second_size.is_some()
            && self.depth_calibration().is_some_and(|calibration| calibration.second_camera.is_some())
    }

    /// The second camera by itself, with no calibration.
    pub(crate) fn of_second_camera(&self) -> Option<Self> {
        Some(Self { layout: self.layout.of_second_camera()?, calibration: None, ..self.clone() })
    }

    /// Fails unless `calibration` is for this rig.
    pub fn check_calibration(&self, calibration: &Calibration) -> Result<(), RigMismatch> {
        calibration.check_rig(
            &self.serial_number,
            self.layout.size,
            self.layout.second_size,
            self.patterns.projector(),
        )
    }

    /// The calibration, if it knows the projector.
    pub(crate) fn projector_calibration(&self) -> Option<&Calibration> {
        self.calibration.as_ref().filter(|calibration| calibration.has_projector())
    }

    /// About how many of the camera's pixels one of the projector's covers.
    pub(crate) fn magnification(&self, axis: Axis) -> f64 {
        match self.projector_calibration() {
            Some(calibration) => calibration.camera.focal_px.x / calibration.projector.focal_px.x,
            None => {
                f64::from(self.layout.size.along(axis)) / f64::from(self.patterns.projector().along(axis))
            }
        }
    }

    /// The camera's axis along which the projector's `axis` changes most. One may be mounted on its side.
    pub(crate) fn across_stripes(&self, axis: Axis) -> Axis {
        let Some(calibration) = self.projector_calibration() else { return axis };
        let gradient =
            calibration.projector_from_camera.rotation.matrix().row(usize::from(axis == Axis::Rows));
        if gradient[0].abs() >= gradient[1].abs() { Axis::Columns } else { Axis::Rows }
    }

    /// The axis that is more sensitive to depth, and the other if both are coded.
    pub(crate) fn plans_by_use(&self) -> (&AxisPlan, Option<&AxisPlan>) {
        let sensitivity = |plan: &AxisPlan| {
            self.calibration.as_ref().map(|calibration| calibration.depth_sensitivity(plan.axis))
        };
        match self.patterns.plans() {
            [columns, rows] if sensitivity(rows) > sensitivity(columns) => (rows, Some(columns)),
            plans => (&plans[0], plans.get(1)),
        }
    }
}
