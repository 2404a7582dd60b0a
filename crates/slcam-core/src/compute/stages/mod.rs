//! Turns a capture's settings into a chain of kernels. Whatever nobody wants is left out.
//!
//! Each kernel is given its buffers here and nowhere else. The safety of every launch rests on their
//! fitting its grid.

mod axis;
mod chain;
mod colour;
mod epipolar;
mod exposures;
mod filters;
mod reflections;
mod results;
mod scale;
mod source;
mod stereo;
mod volume;

use std::collections::HashMap;

use self::axis::{AxisKernels, Decoded};
use self::chain::{CHUNK_BYTES, Chain};
use self::scale::Scale;
use self::stereo::{Indexed, Pair};
use super::device_buffer::DeviceBuffer;
use super::frame_store::FrameStore;
use super::grid::Grid;
use super::launcher::{Launcher, Work};
use super::noise_meter::Noises;
use super::schedule::Stage;
use super::scratch::Scratch;
use super::{Fault, Session};
use crate::cloud::Output;
use crate::frames::RigInfo;
use crate::settings::{PixelSampling, Settings};
use crate::verdict::Circumstances;

/// The kernels that follow the decoder.
const CLOUD_KERNELS: [(&str, Work); 33] = [
    ("store_chunk", Work::Pixel),
    ("clear_table", Work::Pixel),
    ("find_rays", Work::Lanes),
    ("fit_codes", Work::Lanes),
    ("clear_index", Work::Run),
    ("index_codes", Work::Lanes),
    ("match_codes", Work::Lanes),
    ("colourise", Work::Lanes),
    ("drop_mixed_edges", Work::Lanes),
    ("drop_mirror_images", Work::Lanes),
    ("drop_ripples", Work::Lanes),
    ("clear_cells", Work::Pixel),
    ("find_brightest", Work::Pixel),
    ("drop_duplicates", Work::Pixel),
    ("drop_outliers", Work::Lanes),
    ("find_runs", Work::Run),
    ("join_runs", Work::Pixel),
    ("sum_areas", Work::Pixel),
    ("drop_clusters", Work::Pixel),
    ("repair_holes", Work::Lanes),
    ("smooth", Work::Lanes),
    ("merge_inverse_depth", Work::Pixel),
    ("merge_colours", Work::Pixel),
    ("merge_snrs", Work::Pixel),
    ("crop", Work::Lanes),
    ("find_normals", Work::Lanes),
    ("place_points", Work::Lanes),
    ("rectify_depth", Work::Lanes),
    ("rectify_colour", Work::Lanes),
    ("inspect_geometry", Work::Lanes),
    ("drop_contradicted", Work::Lanes),
    ("count_reasons", Work::Run),
    ("store_reasons", Work::Pixel),
];

/// Every kernel that one rig's captures may need.
pub(super) struct Kernels {
    /// Its number of acquisitions may be out of date; the frames have the true one.
    pub rig: RigInfo,
    axes: Axes,
    second: Option<SecondCamera>,
    cloud: HashMap<&'static str, Launcher>,
}

/// The kernels that read one camera's frames.
struct Axes {
    depth: AxisKernels,
    other: Option<AxisKernels>,
}

struct SecondCamera {
    /// That camera by itself.
    rig: RigInfo,
    axes: Axes,
    pair: Pair,
}

impl Axes {
    /// `whole` is the rig of which the camera of `rig` is a part.
    fn build(session: &Session, whole: &RigInfo, rig: &RigInfo) -> Result<Self, Fault> {
        let (depth_plan, other_plan) = whole.plans_by_use();
        let calibration = rig.depth_calibration().filter(|calibration| calibration.has_projector());
        Ok(Self {
            depth: AxisKernels::build(session, rig, depth_plan, calibration, true)?,
            other: other_plan.map(|plan| AxisKernels::build(session, rig, plan, None, false)).transpose()?,
        })
    }

    /// Returns the other axis's codes, which go to `target` if there is one.
    fn add_other_to<'k>(
        &'k self,
        chain: &mut Chain<'k, '_>,
        noises: &Noises,
        target: Option<DeviceBuffer>,
    ) -> Result<Option<DeviceBuffer>, Fault> {
        let Some(other) = &self.other else { return Ok(None) };
        let codes = Some(target.map_or_else(|| chain.plane("other codes"), Ok)?);
        other.add_to(chain, noises, &Decoded { codes: codes.clone(), ..Decoded::default() })?;
        Ok(codes)
    }
}

impl SecondCamera {
    /// Returns its codes, and its stages with the buffer of their totals.
    fn plan<'k>(
        &'k self,
        mut chain: Chain<'k, '_>,
        noises: &Noises,
    ) -> Result<(Indexed, SecondPlan<'k>), Fault> {
        let totals = chain.cleared_totals()?;
        let decoded = Decoded {
            code_surface: Some(chain.plane_with_margins("code surface")?),
            snrs: Some(chain.plane("snr")?),
            ..Decoded::default()
        };
        self.axes.depth.add_to(&mut chain, noises, &decoded)?;
        let other_codes = self.axes.add_other_to(&mut chain, noises, None)?;
        let indexed = self.pair.index(&mut chain, &decoded, other_codes, None)?;
        Ok((indexed, SecondPlan { sensor: chain.grid, stages: chain.into_stages(), totals }))
    }
}

/// A second camera's stages, which must run whole before the first one's.
pub(super) struct SecondPlan<'a> {
    pub sensor: Grid,
    pub stages: Vec<Stage<'a>>,
    pub totals: DeviceBuffer,
}

/// Where the results go, if they are wanted. Each image has room for the sensor's pixels.
pub(super) struct Targets {
    pub points: Option<DeviceBuffer>,
    pub homogeneous: Option<DeviceBuffer>,
    pub normals: Option<DeviceBuffer>,
    pub depth: Option<DeviceBuffer>,
    pub colour: Option<DeviceBuffer>,
    pub snr: Option<DeviceBuffer>,
    pub codes: Option<DeviceBuffer>,
    pub other_codes: Option<DeviceBuffer>,
    pub reasons: Option<DeviceBuffer>,
    pub rectified_depth: Option<DeviceBuffer>,
    pub rectified_colour: Option<DeviceBuffer>,
}

impl Targets {
    /// `other_codes` are those of the axis that is not triangulated.
    pub fn new(
        buffer_for: impl Fn(Output) -> Option<DeviceBuffer>,
        other_codes: Option<DeviceBuffer>,
    ) -> Self {
        Self {
            points: buffer_for(Output::Points),
            homogeneous: buffer_for(Output::HomogeneousPoints),
            normals: buffer_for(Output::Normals),
            depth: buffer_for(Output::Depth),
            colour: buffer_for(Output::Colour),
            snr: buffer_for(Output::Snr),
            codes: buffer_for(Output::Codes),
            other_codes,
            reasons: buffer_for(Output::Reasons),
            rectified_depth: buffer_for(Output::RectifiedDepth),
            rectified_colour: buffer_for(Output::RectifiedColour),
        }
    }
}

/// A capture's stages, and what it takes to judge their result.
pub(super) struct Plan<'a> {
    pub stages: Vec<Stage<'a>>,
    pub second: Option<SecondPlan<'a>>,
    /// The buffer of the kernels' totals. None for a 2D capture.
    pub evidence: Option<(DeviceBuffer, Circumstances)>,
}

impl Kernels {
    pub fn build(session: &Session, rig: &RigInfo) -> Result<Self, Fault> {
        let axes = Axes::build(session, rig, rig)?;
        let second = match rig.of_second_camera().zip(Pair::of(rig)) {
            Some((own, pair)) => {
                Some(SecondCamera { axes: Axes::build(session, rig, &own)?, rig: own, pair })
            }
            None => None,
        };
        let cloud = session.guarded("clBuildProgram", || {
            let program = session.build(source::cloud_program(session.work_layout.lanes()))?;
            CLOUD_KERNELS
                .iter()
                .map(|&(name, work)| Ok((name, Launcher::new(session, &program, name, work)?)))
                .collect()
        })?;
        Ok(Self { rig: rig.clone(), axes, second, cloud })
    }

    /// Decodes and judges a 3D capture, whichever of its results are wanted.
    pub fn plan<'a>(
        &'a self,
        session: &Session,
        scratch: &mut Scratch,
        frames: &mut FrameStore,
        settings: &Settings,
        targets: &Targets,
    ) -> Result<Plan<'a>, Fault> {
        let noises = &frames.noises();
        let mut planned = None;
        if let Some(second) = &self.second {
            let chain = Chain::new(session, &self.cloud, scratch, frames, &second.rig, 1, settings);
            planned = Some(second.plan(chain, noises)?);
        }
        let (second_codes, second) = planned.unzip();

        let mut chain = Chain::new(session, &self.cloud, scratch, frames, &self.rig, 0, settings);
        let calibration = self.rig.depth_calibration();
        let has_projector = calibration.is_none_or(|calibration| calibration.has_projector());
        let totals = chain.cleared_totals()?;
        let mut decoded = Decoded {
            inverse_depth: has_projector.then(|| chain.next_inverse_depth()).transpose()?,
            code_surface: second.is_some().then(|| chain.plane_with_margins("code surface")).transpose()?,
            codes: targets.codes.clone(),
            ..Decoded::default()
        };
        if calibration.is_some() && filters::use_modulation(settings) {
            decoded.modulations = Some(chain.plane_with_margins("modulations")?);
            decoded.modulation_ratios = Some(chain.plane_with_margins("modulation ratios")?);
        }
        if targets.snr.is_some()
            || targets.normals.is_some()
            || second.is_some()
            || (calibration.is_some() && filters::use_snr(settings))
        {
            decoded.snrs = Some(chain.plane("snr")?);
        }
        self.axes.depth.add_to(&mut chain, noises, &decoded)?;
        let other_codes = self.axes.add_other_to(&mut chain, noises, targets.other_codes.clone())?;
        if let (Some(SecondCamera { pair, .. }), Some(second_codes), Some(calibration)) =
            (&self.second, second_codes, calibration)
        {
            let codes = pair.index(&mut chain, &decoded, other_codes.clone(), Some(&second_codes))?;
            pair.add_to(&mut chain, calibration, &decoded, codes, second_codes)?;
        }
        let wants_colour =
            targets.points.is_some() || targets.colour.is_some() || targets.rectified_colour.is_some();
        let colour =
            if wants_colour { Some(colour::add_to(&mut chain, targets.colour.as_ref())?) } else { None };
        if let Some(calibration) = calibration {
            filters::add_to(&mut chain, calibration, &decoded, other_codes.filter(|_| has_projector))?;
        }
        results::add_to(&mut chain, calibration, colour, decoded.snrs, targets)?;
        let evidence = Some((totals, self.circumstances(chain.grid, noises)));
        Ok(Plan { stages: chain.into_stages(), second, evidence })
    }

    /// The colour image alone.
    pub fn plan_2d<'a>(
        &'a self,
        session: &Session,
        scratch: &mut Scratch,
        frames: &mut FrameStore,
        settings: &Settings,
        targets: &Targets,
    ) -> Result<Plan<'a>, Fault> {
        let mut chain = Chain::new(session, &self.cloud, scratch, frames, &self.rig, 0, settings);
        let colour = colour::add_to(&mut chain, targets.colour.as_ref())?;
        results::add_to(&mut chain, None, Some(colour), None, targets)?;
        Ok(Plan { stages: chain.into_stages(), second: None, evidence: None })
    }

    /// Every kernel at least once, with buffers that hold no image.
    pub fn every_stage(&self, session: &Session, frames: &mut FrameStore) -> Result<Vec<Stage<'_>>, Fault> {
        let mut scratch = Scratch::token();
        let token = scratch.get(session, ("token", [0; 2]), CHUNK_BYTES)?;
        let settings = Settings { pixel_sampling: PixelSampling::By2x2, ..Settings::with_every_filter() };
        let targets = Targets::new(|_| Some(token.clone()), Some(token.clone()));
        let Plan { stages, second, .. } = self.plan(session, &mut scratch, frames, &settings, &targets)?;
        Ok(second.into_iter().flat_map(|second| second.stages).chain(stages).collect())
    }

    fn circumstances(&self, grid: Grid, noises: &Noises) -> Circumstances {
        let (rig, (plan, _)) = (&self.rig, self.rig.plans_by_use());
        let noise = noises.of(0, plan.axis);
        let offset_level = if plan.gray.is_some() { plan.levels.first() } else { plan.levels.last() };
        let disparity_px_m = |calibration| 1.0 / f64::from(Scale::new(rig, calibration, 1).projector_px);
        Circumstances {
            pixels: grid.size.pixels(),
            acquisitions: noise.len(),
            has_fringes: !plan.phases.is_empty(),
            has_gray_code: plan.gray.is_some(),
            offset_period_px: offset_level.map_or(0.0, |level| level.wavelength.period_px),
            disparity_px_m: rig.depth_calibration().map(disparity_px_m),
            full_scale: rig.layout.full_scale(),
            highest_sample: noise.iter().map(|noise| noise.highest_sample).max().unwrap_or(0),
            saturation_level: noise.iter().find_map(|noise| noise.saturation_level),
            is_smoothed: noise.iter().all(|noise| noise.is_smoothed),
        }
    }
}
