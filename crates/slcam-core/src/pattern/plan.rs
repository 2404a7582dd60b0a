//! Turns any mix of groups into one decoding scheme: a rough position from the Gray code, the longest
//! wavelength or single frames, and then the levels of temporal phase unwrapping that refine it.

use std::ops::Range;

use super::unwrapping::{self, AVERAGED_PERIOD_RATIO, Level};
use super::wavelength::Wavelength;
use super::{Gray, Group, PatternError, Phase, micro_phase};
use crate::geometry::Axis;

pub(super) const MAX_PHASE_GROUPS: usize = 16;
/// Periods are typed with few decimals, so their beat may fall just short of the projector.
const SPAN_TOLERANCE: f64 = 0.99;
/// Gray alone must place a pixel within this share of the projector, or it is stray light.
const MAX_UNRESOLVED_SHARE: f64 = 1.0 / 48.0;

/// A group and where its frames start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Placed<G> {
    pub group: G,
    pub first_frame: usize,
}

impl Placed<Phase> {
    pub fn frames(&self) -> Range<usize> {
        self.first_frame..self.first_frame + self.group.steps as usize
    }
}

/// How to decode one axis.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AxisPlan {
    pub axis: Axis,
    pub extent_px: u32,
    /// One of these two gives the rough position, unless the first level spans the projector.
    pub gray: Option<GrayPlan>,
    pub singles: Vec<Placed<Phase>>,
    /// The groups of three or more steps, coarse to fine.
    pub phases: Vec<Placed<Phase>>,
    pub levels: Vec<Level>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GrayPlan {
    pub code: Placed<Gray>,
    pub is_binary: bool,
    pub threshold: Threshold,
    /// The widest interval that the readable bits may leave.
    pub max_cell_px: f64,
}

/// What a Gray bit is compared with.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Threshold {
    /// Its inverse. White and black, where both exist, still tell whether the pixel is lit.
    Inverse {
        white_black: Option<[usize; 2]>,
    },
    Middle {
        white_black: [usize; 2],
    },
    FringeMean(Range<usize>),
}

impl AxisPlan {
    pub(super) fn new(axis: Axis, extent_px: u32, groups: &[Placed<Group>]) -> Result<Self, PatternError> {
        let (mut singles, mut phases): (Vec<_>, Vec<_>) = phase_groups(groups)
            .filter(|placed| placed.group.axis == axis)
            .partition(|placed| placed.group.is_single());
        let count = singles.len() + phases.len();
        if count > MAX_PHASE_GROUPS {
            return Err(PatternError::TooManyGroups { axis, count });
        }
        if phases.is_empty() && !singles.is_empty() {
            return Err(PatternError::OnlySingles(axis));
        }
        phases.sort_by(|a, b| b.group.period_px.total_cmp(&a.group.period_px));
        let extent = f64::from(extent_px);
        let grays = || gray_groups(groups).filter(|placed| placed.group.axis == axis);
        let gray = grays()
            .filter(|placed| spans(&placed.group, extent))
            .min_by(|a, b| a.group.stripe_px.total_cmp(&b.group.stripe_px));

        let reach_px = gray.map_or(SPAN_TOLERANCE * extent, |placed| placed.group.stripe_px);
        let wavelengths =
            Wavelength::all_of(&phases.iter().map(|placed| placed.group).collect::<Vec<_>>(), reach_px);
        let longest_px = wavelengths.iter().map(|wavelength| wavelength.period_px).fold(0.0, f64::max);
        let first = unwrapping::first_wavelength(&wavelengths, reach_px, gray.map(|placed| placed.group));
        if first.is_some() || gray.is_some() {
            singles.clear();
        }
        let levels = match (first, gray) {
            (Some(first), _) => {
                unwrapping::levels(axis, &wavelengths, first, gray.map(|placed| placed.group))?
            }
            (None, Some(_)) if phases.is_empty() => Vec::new(),
            (None, Some(_)) => {
                return Err(PatternError::StripesTooWide {
                    axis,
                    stripe_px: reach_px,
                    period_px: longest_px,
                });
            }
            (None, None) if !singles.is_empty() => {
                let finest = phases.len() - 1;
                let singles: Vec<_> = singles.iter().map(|placed| placed.group).collect();
                micro_phase::check(&phases[finest].group, &singles, extent_px)?;
                unwrapping::levels(axis, &wavelengths[..=finest], &wavelengths[finest], None)?
            }
            (None, None) => {
                let gray_reach = |gray: Gray| gray.span_px() - gray.offset_px.abs();
                let reach_px = grays().map(|placed| gray_reach(placed.group)).fold(longest_px, f64::max);
                return Err(PatternError::Ambiguous { axis, extent_px, reach_px });
            }
        };
        let max_cell_px = first.map_or(extent * MAX_UNRESOLVED_SHARE, |wavelength| wavelength.period_px);
        let gray = gray.map(|code| GrayPlan::new(code, max_cell_px, groups)).transpose()?;
        Ok(Self { axis, extent_px, gray, singles, phases, levels })
    }

    pub fn finest_phase(&self) -> Option<&Placed<Phase>> {
        self.phases.last()
    }

    /// The scale of the finest detail that the camera can be trusted to resolve: a period of the
    /// finest fringes, or without any, of the second finest Gray bit.
    pub fn finest_period_px(&self) -> f64 {
        let of_gray = self.gray.as_ref().map_or(0.0, |gray| 8.0 * gray.code.group.stripe_px);
        self.finest_phase().map_or(of_gray, |placed| placed.group.period_px)
    }

    /// The first level, if Gray stripes are so wide beside it that a pixel at a stripe's edge fits
    /// two periods, and only its neighbours can tell which.
    pub fn ambiguous_level(&self) -> Option<usize> {
        self.levels.iter().position(|level| level.max_residual_cycles > 0.5)
    }

    /// The frames whose light changes least from one camera pixel to the next, and which blur alike.
    pub fn smooth_frames(&self) -> Vec<usize> {
        const COARSE_BITS: usize = 5;
        if let (Some(GrayPlan { code, .. }), []) = (&self.gray, &self.phases[..]) {
            let count = COARSE_BITS.min(code.group.bits as usize) * code.group.frames_per_bit();
            return (code.first_frame..code.first_frame + count).collect();
        }
        let coarsest_px = self.phases.first().map_or(0.0, |placed| placed.group.period_px);
        let least_px = (coarsest_px / AVERAGED_PERIOD_RATIO).min(f64::from(self.extent_px) / 16.0);
        self.phases
            .iter()
            .chain(&self.singles)
            .filter(|placed| placed.group.period_px >= least_px)
            .flat_map(Placed::frames)
            .collect()
    }

    /// The signal-to-noise ratio below which noise starts to pick wrong periods that pass the checks.
    pub fn min_snr_for_unwrapping(&self) -> f64 {
        self.finest_phase().map_or(0.0, |finest| unwrapping::min_snr(&self.levels, finest.group.steps))
    }
}

impl GrayPlan {
    fn new(code: Placed<Gray>, max_cell_px: f64, groups: &[Placed<Group>]) -> Result<Self, PatternError> {
        let frame_of =
            |kind| groups.iter().find(|placed| placed.group == kind).map(|placed| placed.first_frame);
        let white_black = frame_of(Group::White {}).zip(frame_of(Group::Black {})).map(Into::into);
        let threshold = match (code.group.inverses, white_black) {
            (true, _) => Threshold::Inverse { white_black },
            (false, Some(white_black)) => Threshold::Middle { white_black },
            (false, None) => phase_groups(groups)
                .filter(|placed| !placed.group.is_single())
                .min_by(|a, b| a.group.period_px.total_cmp(&b.group.period_px))
                .map(|fringes| Threshold::FringeMean(fringes.frames()))
                .ok_or(PatternError::NoThreshold(code.group.axis))?,
        };
        let is_binary =
            groups.contains(&Placed { group: Group::Binary(code.group), first_frame: code.first_frame });
        // The last bit is weak at each of its edges, which leaves two stripes.
        Ok(Self { code, is_binary, threshold, max_cell_px: max_cell_px.max(2.0 * code.group.stripe_px) })
    }
}

fn phase_groups(groups: &[Placed<Group>]) -> impl Iterator<Item = Placed<Phase>> {
    groups.iter().filter_map(|&Placed { group, first_frame }| match group {
        Group::Phase(group) => Some(Placed { group, first_frame }),
        Group::White {} | Group::Black {} | Group::Gray(_) | Group::Binary(_) => None,
    })
}

fn gray_groups(groups: &[Placed<Group>]) -> impl Iterator<Item = Placed<Gray>> {
    groups.iter().filter_map(|&Placed { group, first_frame }| match group {
        Group::Gray(group) | Group::Binary(group) => Some(Placed { group, first_frame }),
        Group::White {} | Group::Black {} | Group::Phase(_) => None,
    })
}

/// An offset may push up to one stripe off either end. That widens the stripe beside it, and the
/// kernels drop the pixels in it that could then lie in two periods.
fn spans(gray: &Gray, extent_px: f64) -> bool {
    gray.span_px() >= extent_px - 0.5
        && gray.offset_px >= -gray.stripe_px
        && extent_px + gray.offset_px <= gray.span_px() + gray.stripe_px
}

#[cfg(test)]
mod tests {
    use super::super::PatternSet;
    use super::*;
    use crate::geometry::Size;

    fn plan(groups: &[Group]) -> Result<AxisPlan, PatternError> {
        PatternSet::new(Size::new(1920, 1080), groups.to_vec()).map(|set| set.plans[0].clone())
    }

    fn phase(period_px: f64) -> Group {
        Group::Phase(Phase::new(Axis::Columns, period_px, 4))
    }

    fn gray(bits: u32, stripe_px: f64) -> Group {
        Group::Gray(Gray::new(Axis::Columns, bits, stripe_px))
    }

    fn periods(plan: &AxisPlan) -> Vec<f64> {
        plan.levels.iter().map(|level| level.wavelength.period_px.round()).collect()
    }

    #[test]
    fn groups_in_any_order_go_from_coarse_to_fine() {
        let plan = plan(&[phase(20.0), phase(1920.0), phase(160.0)]).unwrap();
        assert_eq!(periods(&plan), [1920.0, 160.0, 20.0]);
        assert_eq!(plan.finest_phase().unwrap().first_frame, 0);
    }

    #[test]
    fn close_periods_are_unwrapped_through_their_beats_and_are_averaged() {
        let plan = plan(&[phase(42.0), phase(45.0), phase(48.0)]).unwrap();
        assert_eq!(periods(&plan), [5040.0, 720.0, 336.0, 48.0, 45.0, 42.0]);
        assert!((0.3..0.45).contains(&plan.levels[5].weight));
    }

    #[test]
    fn only_stripes_near_the_period_need_neighbours() {
        assert_eq!(plan(&[gray(7, 16.0), phase(32.0)]).unwrap().ambiguous_level(), None);
        assert_eq!(plan(&[gray(6, 32.0), phase(32.0)]).unwrap().ambiguous_level(), Some(0));
    }

    #[test]
    fn a_group_coarser_than_the_gray_code_only_checks() {
        let plan = plan(&[gray(8, 8.0), phase(500.0), phase(16.0)]).unwrap();
        assert_eq!(periods(&plan), [16.0, 500.0]);
        assert_eq!(plan.levels[1].weight, 0.0);
    }

    #[test]
    fn sets_that_cannot_tell_the_coordinate_are_refused() {
        use PatternError::*;
        assert!(matches!(plan(&[phase(960.0), phase(40.0)]), Err(Ambiguous { reach_px: 960.0, .. })));
        assert!(matches!(plan(&[gray(6, 16.0), phase(32.0)]), Err(Ambiguous { reach_px: 1024.0, .. })));
        assert!(matches!(plan(&[gray(5, 64.0), phase(32.0)]), Err(StripesTooWide { .. })));
        assert!(matches!(plan(&[phase(40.0), phase(40.001)]), Err(StepTooLarge { .. })));
        assert!(matches!(plan(&[gray(11, 1.0), Group::White {}]), Err(NoThreshold(_))));
        assert!(matches!(plan(&[Group::White {}]), Err(NoCode)));
        let single = |period_px| Group::Phase(Phase::new(Axis::Columns, period_px, 1));
        assert!(matches!(plan(&[single(30.0), single(31.0), single(37.0)]), Err(OnlySingles(_))));
        assert!(matches!(plan(&[phase(32.0), single(31.0)]), Err(TooFewSingles { .. })));
        assert!(matches!(
            plan(&[phase(32.0), single(64.0), single(128.0), single(256.0)]),
            Err(TooFewSingles { .. })
        ));
    }
}
