//! What the projector shows, and how a pixel's projector coordinate follows from it.

mod error;
mod even;
mod group;
mod micro_phase;
mod plan;
mod unwrapping;
mod wavelength;

pub use error::PatternError;
pub use group::{Gray, Group, Phase};
pub(crate) use plan::{AxisPlan, GrayPlan, Placed, Threshold};

use crate::geometry::{Axis, Size};

/// The most frames that one acquisition may have.
pub const MAX_FRAMES: usize = 512;

/// A sequence of pattern groups that is known to determine the projector coordinate.
#[derive(Clone, Debug, PartialEq)]
pub struct PatternSet {
    projector: Size,
    groups: Vec<Group>,
    plans: Vec<AxisPlan>,
}

impl PatternSet {
    /// Checks `groups`, given in the order of their frames, and plans their decoding.
    pub fn new(projector: Size, groups: Vec<Group>) -> Result<Self, PatternError> {
        if !projector.is_supported() {
            return Err(PatternError::ProjectorSize(projector));
        }
        for (index, group) in groups.iter().enumerate() {
            group.check().map_err(|reason| PatternError::Value { number: index + 1, reason })?;
        }
        let frames = groups.iter().map(Group::frame_count).sum();
        if frames > MAX_FRAMES {
            return Err(PatternError::TooManyFrames(frames));
        }
        let plans = [Axis::Columns, Axis::Rows]
            .into_iter()
            .filter(|&axis| groups.iter().any(|group| group.axis() == Some(axis)))
            .map(|axis| AxisPlan::new(axis, projector.along(axis), &placed(&groups).collect::<Vec<_>>()))
            .collect::<Result<Vec<_>, _>>()?;
        if plans.is_empty() {
            return Err(PatternError::NoCode);
        }
        Ok(Self { projector, groups, plans })
    }

    /// These groups and then, if they code one axis, the same on the other: widened, if that is longer.
    pub fn on_both_axes(self) -> Result<Self, PatternError> {
        let [AxisPlan { axis: coded, .. }] = self.plans[..] else { return Ok(self) };
        let axis = if coded == Axis::Columns { Axis::Rows } else { Axis::Columns };
        let widening = f64::from(self.projector.along(axis).div_ceil(self.projector.along(coded)));
        let widened = |gray: Gray| Gray {
            axis,
            stripe_px: gray.stripe_px * widening,
            offset_px: gray.offset_px * widening,
            ..gray
        };
        let transposed = self.groups.iter().filter_map(|group| match *group {
            Group::Gray(gray) => Some(Group::Gray(widened(gray))),
            Group::Binary(binary) => Some(Group::Binary(widened(binary))),
            Group::Phase(phase) => {
                Some(Group::Phase(Phase { axis, period_px: phase.period_px * widening, ..phase }))
            }
            Group::White {} | Group::Black {} => None,
        });
        Self::new(self.projector, self.groups.iter().copied().chain(transposed).collect())
    }

    /// The size of the projector's image.
    pub fn projector(&self) -> Size {
        self.projector
    }

    /// The groups, in the order of their frames.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The number of frames in one acquisition.
    pub fn frame_count(&self) -> usize {
        self.groups.iter().map(Group::frame_count).sum()
    }

    /// Each frame in order, as its group and its number within that group.
    pub fn frames(&self) -> impl Iterator<Item = (&Group, usize)> {
        self.groups.iter().flat_map(|group| (0..group.frame_count()).map(move |k| (group, k)))
    }

    /// The axes that the groups code: one or both, columns first.
    pub fn axes(&self) -> impl Iterator<Item = Axis> {
        self.plans.iter().map(|plan| plan.axis)
    }

    /// Every frame that helps to show the scene evenly lit. The more groups are averaged, the less ripple
    /// a projector's gamma leaves.
    pub(crate) fn evenly_lit_frames(&self) -> Vec<usize> {
        let frames = |(placed, _): (Placed<Group>, _)| {
            placed.first_frame..placed.first_frame + placed.group.frame_count()
        };
        self.evenly_lit_groups().into_iter().flat_map(frames).collect()
    }

    /// One run of the evenly lit frames, whose mean colours the cloud: the white frame, else the finest
    /// fringes, else a Gray bit and its inverse.
    pub fn colour_frames(&self) -> std::ops::Range<usize> {
        let coded_frame = match self.plans.iter().find_map(AxisPlan::finest_phase) {
            Some(fringes) => fringes.first_frame,
            None => self.plans[0].smooth_frames()[0],
        };
        // There is always a group: a Gray code with no white frame, fringes or inverses has been refused.
        let groups = self.evenly_lit_groups();
        let (placed, run) =
            groups.iter().find(|(placed, _)| placed.first_frame == coded_frame).unwrap_or(&groups[0]);
        placed.first_frame..placed.first_frame + run
    }

    /// The groups that give even light, each with the number of frames that this takes. Where single
    /// frames give it, only those count.
    fn evenly_lit_groups(&self) -> Vec<(Placed<Group>, usize)> {
        let mut groups: Vec<_> = placed(&self.groups)
            .filter_map(|placed| placed.group.frames_for_even_light().map(|run| (placed, run)))
            .collect();
        if groups.iter().any(|&(_, run)| run == 1) {
            groups.retain(|&(_, run)| run == 1);
        }
        groups
    }

    /// Whether a pixel that clips in this frame may lose its code.
    pub(crate) fn clipping_matters(&self, frame: usize) -> bool {
        self.plans.iter().filter_map(AxisPlan::finest_phase).any(|fringes| fringes.frames().contains(&frame))
    }

    pub(crate) fn plans(&self) -> &[AxisPlan] {
        &self.plans
    }
}

fn placed(groups: &[Group]) -> impl Iterator<Item = Placed<Group>> {
    groups.iter().scan(0, |next_frame, &group| {
        let first_frame = *next_frame;
        *next_frame += group.frame_count();
        Some(Placed { group, first_frame })
    })
}
