//! What the kernels count for a verdict. These are the structs of `kernels/totals.cl`.

use bytemuck::{Pod, Zeroable};
use nalgebra::Complex;

use crate::settings::Settings;

/// Sums of fractions are whole numbers of 1 / this.
pub(crate) const FIXED_POINT_ONE: i32 = 1024;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Totals {
    /// Every pixel but the valid ones, by its reason.
    pub reasons: [i32; 16],
    pub(super) geometry: GeometryEvidence,
    pub(super) acquisitions: [FrameEvidence; Settings::MAX_ACQUISITIONS],
}

/// Counts over a sample of the points, before any filter.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct GeometryEvidence {
    pub points: i32,
    /// Their sum.
    pub inverse_depth: i32,
    /// Points on a surface that has its back to the projector.
    pub facing_away: i32,
    /// Points that lie outside the projector's image, on its other axis.
    pub beside_projector: i32,
    /// Those that lie outside it by more than a good calibration's error.
    pub just_beside: i32,
    /// With the calibration's pose inverted: the points at the image's border, and those beyond it.
    pub inverted_at_border: i32,
    pub inverted_beside: i32,
    /// Points that have a code on the other axis, and those whose code does not fit them.
    pub with_other_axis: i32,
    pub contradicted: i32,
    /// Points that are well outside the volume in which the rig was calibrated.
    pub outside_volume: i32,
    /// For a straight line through the points that are not contradicted, sums of the other axis's residual and
    /// of the position along the projector's first axis.
    pub residual: i32,
    pub position: i32,
    pub position_squared: i32,
    pub residual_by_position: i32,
    /// With two cameras: matched pixels on an edge that runs along their epipolar line, and those where the second
    /// camera sees it too, or sees its opposite.
    pub line_edges: i32,
    pub seen_edges: i32,
    pub reversed_edges: i32,
}

impl GeometryEvidence {
    /// The RMS of that line over the points, if there are enough of them to average coarse stripes out.
    pub fn epipolar_error_px(&self) -> Option<f64> {
        const MIN_POINTS: i32 = 1000;
        let count = self.with_other_axis - self.contradicted;
        let [residual, position] = [self.residual, self.position].map(|sum| mean(sum, count));
        let variance = mean(self.position_squared, count) - position * position;
        let covariance = mean(self.residual_by_position, count) - residual * position;
        (count >= MIN_POINTS).then(|| residual.hypot(covariance / variance.max(0.01).sqrt()))
    }
}

/// Counts over a sample of one acquisition's pixels.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameEvidence {
    /// Pixels with a clear, unclipped signal. All else but `white_below_black` is counted among these.
    pub usable: i32,
    /// Those that decoding dropped because their frames disagree.
    pub inconsistent: i32,
    /// Those with a quarter of a cycle or more between two levels of the unwrapping.
    pub far_residual: i32,
    /// Those whose phase groups differ in their mean.
    pub unsteady: i32,
    /// Without fringes: the pixels whose white frame is clearly darker than their black one.
    pub white_below_black: i32,
    /// With fringes: those where white and black do not span the fringes.
    pub white_too_dark: i32,
    /// Those where a Gray bit and its inverse are both dark or both bright.
    pub unpaired: i32,
    /// Pixels on an edge of the scene's texture, and those where the edge did not stay.
    pub texture_edges: i32,
    pub moved_edges: i32,
    /// Pixels on a Gray edge, and those where the fringes run the other way.
    pub gray_edges: i32,
    pub opposed_edges: i32,
    /// Gray edges that skip two stripes, as they do if the last bit never changes.
    pub skipping_edges: i32,
    /// The fringes' phase less what the Gray edges or the coarser levels predict, as a sum of unit vectors.
    pub offset_samples: i32,
    pub offset: [i32; 2],
    /// The residual of the finest group's sine fit over its amplitude, as complex sums: against the phase,
    /// constant, and with the phase.
    pub fit_samples: i32,
    pub fit_residual: [[i32; 2]; 3],
    /// For each Gray bit, the places where it alone changes, and those where the code jumps there.
    pub bit_edges: [i32; 16],
    pub bit_jumps: [i32; 16],
}

/// What the host knows of a capture.
pub(crate) struct Circumstances {
    /// The cloud's pixels.
    pub pixels: usize,
    pub acquisitions: usize,
    pub has_fringes: bool,
    /// Whether the fringes' offset is measured against Gray edges, and not against coarser fringes.
    pub has_gray_code: bool,
    /// The period of the fringes whose offset is measured.
    pub offset_period_px: f64,
    /// The disparity in projector pixels of a point 1 m away; none without a calibration.
    pub disparity_px_m: Option<f64>,
    pub full_scale: u16,
    pub highest_sample: u16,
    /// The level at which the sensor saturates, if that is below its full scale.
    pub saturation_level: Option<u16>,
    /// Whether the frames hide their noise from neighbouring pixels.
    pub is_smoothed: bool,
}

impl Totals {
    /// The bytes that a capture of this many acquisitions writes.
    pub fn bytes_for(acquisitions: usize) -> usize {
        std::mem::offset_of!(Self, acquisitions) + acquisitions * size_of::<FrameEvidence>()
    }
}

/// The mean of `count` fractions from their sum.
pub(super) fn mean(sum: i32, count: i32) -> f64 {
    f64::from(sum) / f64::from(FIXED_POINT_ONE) / f64::from(count.max(1))
}

pub(super) fn complex_mean([real, imaginary]: [i32; 2], count: i32) -> Complex<f64> {
    Complex::new(mean(real, count), mean(imaginary, count))
}
