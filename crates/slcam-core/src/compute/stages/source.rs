//! Writes the kernels' source. The decoder has one rig's patterns and lenses as constants.

use std::f64::consts::TAU;
use std::fmt::Display;

use crate::frames::RigInfo;
use crate::geometry::{Axis, Calibration, Intrinsics};
use crate::pattern::{AxisPlan, GrayPlan, Threshold};
use crate::verdict::{FIXED_POINT_ONE, Reason};

macro_rules! kernel_files {
    ($($name:literal),*) => {
        concat!($("#line 1 \"", $name, "\"\n", include_str!(concat!("../../../kernels/", $name))),*)
    };
}

const DECODER: &str = kernel_files!(
    "lanes.cl",
    "lens.cl",
    "totals.cl",
    "decode/samples.cl",
    "decode/noise.cl",
    "decode/gray.cl",
    "decode/stripes.cl",
    "decode/fringes.cl",
    "decode/clipping.cl",
    "decode/unwrapping.cl",
    "decode/micro_phase.cl",
    "decode/neighbours.cl",
    "decode/pixel_grid.cl",
    "decode/modulation.cl",
    "decode/triangulate.cl",
    "decode/decode.cl",
    "decode/inspect.cl"
);
const CLOUD: &str = kernel_files!(
    "lanes.cl",
    "lens.cl",
    "totals.cl",
    "cloud/table.cl",
    "cloud/surface.cl",
    "cloud/rays.cl",
    "cloud/code_index.cl",
    "cloud/stereo.cl",
    "cloud/colour.cl",
    "cloud/edges.cl",
    "cloud/reflections.cl",
    "cloud/ripples.cl",
    "cloud/uniqueness.cl",
    "cloud/epipolar.cl",
    "cloud/inspect.cl",
    "cloud/reasons.cl",
    "cloud/outliers.cl",
    "cloud/clusters.cl",
    "cloud/holes.cl",
    "cloud/smooth.cl",
    "cloud/sampling.cl",
    "cloud/crop.cl",
    "cloud/points.cl",
    "cloud/normals.cl",
    "cloud/rectify.cl"
);

/// How far a pixel looks for the edge of its Gray stripe.
pub(super) const MAX_EDGE_DISTANCE_PX: usize = 256;

/// The side of a tile that measures the ripple of the projector's pixels.
pub(super) const GRID_TILE_PX: usize = 128;

/// How far from a sampled pixel its inspection looks.
const INSPECTED_HALO_PX: usize = 2;

/// The program that decodes `plan`'s axis, and triangulates from it if given a calibration.
pub(super) fn decoder_program(
    rig: &RigInfo,
    plan: &AxisPlan,
    calibration: Option<&Calibration>,
    lanes: usize,
) -> String {
    let mut header = Header::new(lanes);
    header.frames(rig);
    header.float("EXTENT_PX", plan.extent_px.into());
    header.float("FINEST_PERIOD_PX", plan.finest_period_px());
    header.define("GRAY_BITS", plan.gray.as_ref().map_or(0, |gray| gray.code.group.bits));
    if let Some(gray) = &plan.gray {
        header.gray(gray, plan.extent_px);
        if let Some(level) = plan.ambiguous_level() {
            header.define("AMBIGUOUS_LEVEL", level);
            header.define("MAX_EDGE_DISTANCE_PX", MAX_EDGE_DISTANCE_PX);
            header.define("EDGE_REACH_PX", edge_reach_px(rig, plan.axis, gray));
        }
    }
    header.define("PHASE_GROUPS", plan.phases.len());
    if !plan.phases.is_empty() {
        header.phases(plan, rig.layout.frames);
    }
    header.define("SINGLES", plan.singles.len());
    if !plan.singles.is_empty() {
        header.singles(plan);
    }
    if let Some([across, down]) = grid_tiles(rig, plan) {
        header.define("GRID_TILE_PX", GRID_TILE_PX);
        header.define("GRID_TILES_ACROSS", across);
        header.define("GRID_TILES", across * down);
    }
    header.inspection(rig, plan);
    header.define("CALIBRATED", u8::from(calibration.is_some()));
    if let Some(calibration) = calibration {
        header.geometry(calibration, plan.axis);
    }
    header.finish() + DECODER
}

/// The same for every rig, so that a driver's cache needs it only once.
pub(super) fn cloud_program(lanes: usize) -> String {
    Header::new(lanes).finish() + CLOUD
}

/// The number of tiles across and down, if the finest phase tells which part of a projector's pixel is seen.
pub(super) fn grid_tiles(rig: &RigInfo, plan: &AxisPlan) -> Option<[usize; 2]> {
    const MAX_PERIOD_PX: f64 = 48.0;
    // A camera's pixel that is wider than the projector's averages the ripple away.
    const MIN_MAGNIFICATION: f64 = 0.9;
    let period_px = plan.finest_phase()?.group.period_px;
    let size = rig.layout.size;
    (period_px.fract() == 0.0
        && period_px <= MAX_PERIOD_PX
        && rig.magnification(plan.axis) >= MIN_MAGNIFICATION)
        .then(|| [size.width, size.height].map(|side| (side as usize).div_ceil(GRID_TILE_PX)))
}

/// Camera pixels that cover the ambiguous end of a stripe, and stay well short of its other end.
fn edge_reach_px(rig: &RigInfo, axis: Axis, gray: &GrayPlan) -> u32 {
    const SHARE_OF_STRIPE: f64 = 0.2;
    let magnification = rig.magnification(axis);
    (SHARE_OF_STRIPE * gray.code.group.stripe_px * magnification).ceil().min(MAX_EDGE_DISTANCE_PX as f64)
        as u32
}

#[derive(Default)]
struct Header {
    defines: String,
    /// Each table's declaration, and its values.
    tables: Vec<(String, String)>,
}

impl Header {
    fn new(lanes: usize) -> Self {
        let mut header = Self::default();
        header.define("LANES", lanes);
        header.define("FIXED_POINT_ONE", FIXED_POINT_ONE);
        for reason in Reason::ALL {
            header.define(&format!("REASON_{}", reason.name().to_uppercase()), reason as u8);
        }
        header
    }

    /// The tables share one struct, since each may count as a constant argument, and OpenCL promises only eight.
    fn finish(self) -> String {
        if self.tables.is_empty() {
            return self.defines;
        }
        let (members, values): (String, Vec<_>) = self.tables.into_iter().unzip();
        format!("__constant struct {{\n{members}}} TABLES = {{\n{}}};\n{}", values.join(",\n"), self.defines)
    }

    fn inspection(&mut self, rig: &RigInfo, plan: &AxisPlan) {
        let magnification = rig.magnification(plan.axis);
        // Two steps must span well under half a period, and under a coarse stripe.
        let step_px = if plan.finest_period_px() * magnification < 16.0 { 1 } else { INSPECTED_HALO_PX };
        let across = rig.across_stripes(plan.axis);
        self.define(
            "ACROSS_STRIPES",
            format!("({step_px} * {})", if across == Axis::Columns { "1" } else { "WIDTH" }),
        );
        self.define("INSPECTED_STEP_PX", step_px);
        self.define("INSPECTED_HALO_PX", INSPECTED_HALO_PX);
        self.float("MIN_UNWRAPPING_SNR", plan.min_snr_for_unwrapping());
        if let Some(GrayPlan { code, .. }) = &plan.gray {
            let bits_wider_than = |camera_px: f64| {
                let fine_bits = (camera_px / (code.group.stripe_px * magnification)).log2().ceil().max(0.0);
                code.group.bits.saturating_sub(fine_bits as u32)
            };
            self.define("COARSE_BITS", bits_wider_than(4.0 * step_px as f64));
            let has_parity = plan
                .levels
                .first()
                .is_some_and(|level| level.wavelength.period_px == 2.0 * code.group.stripe_px);
            self.define("FRINGES_TELL_PARITY", u8::from(has_parity));
            self.define("POOLED_BITS", bits_wider_than(3.0));
        }
        if let Some(finest) = plan.finest_phase() {
            self.define("FINEST_STEPS", finest.group.steps);
            let steps = f64::from(finest.group.steps);
            let weights = |k| {
                let (sin, cos) = (2.0 * TAU * f64::from(k) / steps).sin_cos();
                [cos, sin].map(|weight| weight * 2.0 / steps)
            };
            self.floats("SECOND_HARMONIC", (0..finest.group.steps).flat_map(weights));
        }
        let sets = rig.patterns.even_sets();
        self.define("EVEN_SETS", sets.len());
        // OpenCL has no empty tables.
        self.table("int", "EVEN_FIRST", sets.iter().map(|set| set.frames.start).chain([0]));
        self.table("int", "EVEN_COUNT", sets.iter().map(|set| set.frames.len()).chain([0]));
        self.table("int", "EVEN_IS_PAIR", sets.iter().map(|set| u8::from(set.is_gray_pair)).chain([0]));
    }

    fn frames(&mut self, RigInfo { layout, .. }: &RigInfo) {
        self.define("SAMPLE", if layout.sample_bytes() == 1 { "uchar" } else { "ushort" });
        self.define("WIDTH", layout.size.width);
        self.define("PIXELS", layout.size.pixels());
        self.define("PLANE_STRIDE", layout.plane_stride());
        self.define("FRAMES", layout.frames);
    }

    fn gray(&mut self, GrayPlan { code, is_binary, threshold, max_cell_px }: &GrayPlan, extent_px: u32) {
        self.define("IS_PLAIN_GRAY", u8::from(!is_binary && code.group.xor.is_none()));
        self.define("IS_BINARY", u8::from(*is_binary));
        self.define("IS_REVERSED", u8::from(code.group.reversed));
        if let Some(bit) = code.group.xor_bit() {
            self.define("XOR_BIT", bit);
        }
        self.define("GRAY_FIRST", code.first_frame);
        self.define("GRAY_INVERSES", u8::from(code.group.inverses));
        self.float("STRIPE_PX", code.group.stripe_px);
        self.float("GRAY_ORIGIN_PX", code.group.origin_px(extent_px));
        self.float("GRAY_MAX_CELL_PX", *max_cell_px);
        let (mean_frames, white_black) = match threshold {
            Threshold::Inverse { white_black } => (code.first_frame..code.first_frame + 2, *white_black),
            Threshold::Middle { white_black } => (0..0, Some(*white_black)),
            Threshold::FringeMean(frames) => (frames.clone(), None),
        };
        self.define("GRAY_MEAN_FIRST", mean_frames.start);
        self.define("GRAY_MEAN_COUNT", mean_frames.len());
        if let Some([white, black]) = white_black {
            self.define("WHITE_FRAME", white);
            self.define("BLACK_FRAME", black);
        }
    }

    fn phases(&mut self, AxisPlan { phases, levels, .. }: &AxisPlan, frames: usize) {
        // Summed with these weights, a group's frames give B cos(phase) and B sin(phase).
        let mut weights = vec![(0.0, 0.0); frames];
        for phase in phases {
            for (k, frame) in phase.frames().enumerate() {
                let (sin, cos) = phase.group.shift_rad(k).sin_cos();
                let scale = 2.0 / f64::from(phase.group.steps);
                weights[frame] = (scale * cos, -scale * sin);
            }
        }
        self.floats("COS_WEIGHT", weights.iter().map(|weight| weight.0));
        self.floats("SIN_WEIGHT", weights.iter().map(|weight| weight.1));
        self.table("int", "PHASE_FIRST", phases.iter().map(|fringes| fringes.first_frame));
        self.table("int", "PHASE_STEPS", phases.iter().map(|fringes| fringes.group.steps));
        self.floats("PHASE_PERIOD_PX", phases.iter().map(|fringes| fringes.group.period_px));
        self.floats("PHASE_START_CYCLES", phases.iter().map(|fringes| fringes.group.start_cycles()));
        self.define("MAX_STEPS", phases.iter().map(|fringes| fringes.group.steps).fold(0, u32::max));
        self.define("LEVELS", levels.len());
        self.table("int", "LEVEL_FACTORS", levels.iter().flat_map(|level| &level.wavelength.factors));
        self.floats("LEVEL_PERIOD_PX", levels.iter().map(|level| level.wavelength.period_px));
        self.floats("LEVEL_MAX_RESIDUAL", levels.iter().map(|level| level.max_residual_cycles));
        self.floats("LEVEL_WEIGHT", levels.iter().map(|level| level.weight));
    }

    fn singles(&mut self, plan: &AxisPlan) {
        let (singles, finest_px) = (&plan.singles, plan.finest_period_px());
        self.define("FRINGE_ORDERS", (f64::from(plan.extent_px) / finest_px).ceil() + 1.0);
        self.table("int", "SINGLE_FRAME", singles.iter().map(|single| single.first_frame));
        self.floats("SINGLE_PERIOD_PX", singles.iter().map(|single| single.group.period_px));
        self.floats("SINGLE_START_CYCLES", singles.iter().map(|single| single.group.start_cycles()));
        // The cosine and sine of what each one's phase gains in one period of the finest group.
        let turns_rad = singles.iter().map(|single| TAU * finest_px / single.group.period_px);
        self.floats("SINGLE_TURN", turns_rad.flat_map(|turn_rad| [turn_rad.cos(), turn_rad.sin()]));
    }

    fn geometry(&mut self, Calibration { projector, projector_from_camera, .. }: &Calibration, axis: Axis) {
        let (order, distortion) = with_x_along(axis, projector);
        let rotation = &projector_from_camera.rotation;
        self.float("PROJECTOR_FOCAL_PX", projector.focal_px[order[0]]);
        self.float("PROJECTOR_CENTRE_PX", projector.centre_px[order[0]]);
        self.define("PROJECTOR_DISTORTION", distortion.map(literal).join(", "));
        self.floats(
            "ROTATION",
            order.into_iter().flat_map(|row| [0, 1, 2].map(|column| rotation[(row, column)])),
        );
        self.floats("TRANSLATION_M", order.map(|row| projector_from_camera.translation.vector[row]));
    }

    fn define(&mut self, name: &str, value: impl Display) {
        self.defines += &format!("#define {name} {value}\n");
    }

    fn float(&mut self, name: &str, value: f64) {
        self.define(name, literal(value));
    }

    fn floats(&mut self, name: &str, values: impl IntoIterator<Item = f64>) {
        self.table("float", name, values.into_iter().map(literal));
    }

    fn table(&mut self, element: &str, name: &str, values: impl Iterator<Item = impl Display>) {
        let values: Vec<_> = values.map(|value| value.to_string()).collect();
        self.tables
            .push((format!("{element} {name}[{}];\n", values.len()), format!("{{{}}}", values.join(", "))));
        self.define(name, format_args!("TABLES.{name}"));
    }
}

/// The order of x, y and z, and the distortion, that make the projector's `axis` its x.
pub(super) fn with_x_along(axis: Axis, projector: &Intrinsics) -> ([usize; 3], [f64; 5]) {
    let [k1, k2, p1, p2, k3] = projector.distortion.0;
    match axis {
        Axis::Columns => ([0, 1, 2], [k1, k2, p1, p2, k3]),
        Axis::Rows => ([1, 0, 2], [k1, k2, p2, p1, k3]),
    }
}

fn literal(value: f64) -> String {
    format!("({:e}f)", value as f32)
}
