//! Turns any mix of groups into one decoding scheme: a rough position, then a ladder of ever
//! finer periodic signals, each of which moves the position to its own nearest match.

use std::ops::Range;

use super::signal::Signal;
use super::{Axis, Gray, Group, PatternError, Phase};

pub(super) const MAX_PHASE_GROUPS: usize = 16;
/// How far a signal may lie from where the coarser ones put it.
const MAX_MISS_TURNS: f64 = 0.35;
/// How far Gray edges and fringes may be out of step.
const EDGE_SLIP_TURNS: f64 = 0.125;
/// Periods are typed with few decimals, so their beat may fall just short of the projector.
const SPAN_TOLERANCE: f64 = 0.99;
/// Groups this close to the finest one are averaged with it. Coarser ones carry more stray light.
const AVERAGED_PERIOD_RATIO: f64 = 1.5;
/// A beat earns a rung by cutting the position's noise this much.
const MIN_BEAT_GAIN: f64 = 1.5;
/// Position noise over the next period, beyond which not even a perfect camera finds that period.
const MAX_STEP_RATIO: f64 = 1000.0;
/// Gray alone must place a pixel within this share of the projector, or it is stray light.
const MAX_UNRESOLVED_SHARE: f64 = 1.0 / 48.0;

/// A group and where its frames start.
#[derive(Clone, Copy, Debug)]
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
#[derive(Clone, Debug)]
pub(crate) struct AxisPlan {
    pub axis: Axis,
    pub extent_px: u32,
    /// Gives the rough position. Without it the first rung spans the projector.
    pub gray: Option<GrayPlan>,
    /// Coarse to fine.
    pub phases: Vec<Placed<Phase>>,
    pub rungs: Vec<Rung>,
}

#[derive(Clone, Debug)]
pub(crate) struct GrayPlan {
    pub code: Placed<Gray>,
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

#[derive(Clone, Debug)]
pub(crate) struct Rung {
    pub signal: Signal,
    pub max_miss_turns: f64,
    /// 1 replaces the position, 0 only checks it, and values between them average.
    pub weight: f64,
}

impl AxisPlan {
    pub(super) fn new(axis: Axis, extent_px: u32, groups: &[Placed<Group>]) -> Result<Self, PatternError> {
        let mut phases: Vec<_> = phase_groups(groups).filter(|it| it.group.axis == axis).collect();
        if phases.len() > MAX_PHASE_GROUPS {
            return Err(PatternError::TooManyGroups { axis, count: phases.len() });
        }
        phases.sort_by(|a, b| b.group.period_px.total_cmp(&a.group.period_px));
        let extent = f64::from(extent_px);
        let grays = || gray_groups(groups).filter(|it| it.group.axis == axis);
        let gray = grays()
            .filter(|it| spans(&it.group, extent))
            .min_by(|a, b| a.group.stripe_px.total_cmp(&b.group.stripe_px));

        let reach_px = gray.map_or(SPAN_TOLERANCE * extent, |it| it.group.stripe_px);
        let signals = Signal::offered_by(&phases.iter().map(|it| it.group).collect::<Vec<_>>(), reach_px);
        let longest_px = signals.iter().map(|signal| signal.period_px).fold(0.0, f64::max);
        let first = first_signal(&signals, reach_px, gray.map(|it| it.group));
        let rungs = match (first, gray) {
            (Some(first), _) => ladder(axis, &signals, first, gray.map(|it| it.group))?,
            (None, Some(_)) if phases.is_empty() => Vec::new(),
            (None, Some(_)) => {
                return Err(PatternError::StripesTooWide {
                    axis,
                    stripe_px: reach_px,
                    period_px: longest_px,
                });
            }
            (None, None) => {
                let gray_reach = |gray: Gray| gray.span_px() - gray.offset_px.abs();
                let reach_px = grays().map(|it| gray_reach(it.group)).fold(longest_px, f64::max);
                return Err(PatternError::Ambiguous { axis, extent_px, reach_px });
            }
        };
        let max_cell_px = first.map_or(extent * MAX_UNRESOLVED_SHARE, |signal| signal.period_px);
        let gray = gray.map(|code| GrayPlan::new(code, max_cell_px, groups)).transpose()?;
        Ok(Self { axis, extent_px, gray, phases, rungs })
    }

    pub fn finest_phase(&self) -> Option<&Placed<Phase>> {
        self.phases.last()
    }

    /// The first rung, if Gray stripes are so wide beside it that a pixel at a stripe's edge fits
    /// two periods, and only its neighbours can tell which.
    pub fn rung_with_edge_doubt(&self) -> Option<usize> {
        self.rungs.iter().position(|rung| rung.max_miss_turns > 0.5)
    }

    /// The frames whose light changes least from one camera pixel to the next, and which blur alike.
    pub fn smooth_frames(&self) -> Vec<usize> {
        const COARSE_BITS: usize = 5;
        if let (Some(GrayPlan { code, .. }), []) = (&self.gray, &self.phases[..]) {
            let count = COARSE_BITS.min(code.group.bits as usize) * code.group.frames_per_bit();
            return (code.first_frame..code.first_frame + count).collect();
        }
        let coarsest_px = self.phases.first().map_or(0.0, |it| it.group.period_px);
        let least_px = (coarsest_px / AVERAGED_PERIOD_RATIO).min(f64::from(self.extent_px) / 16.0);
        self.phases.iter().filter(|it| it.group.period_px >= least_px).flat_map(Placed::frames).collect()
    }

    /// The signal-to-noise ratio below which noise starts to pick wrong periods that pass the checks.
    pub fn snr_for_sure_periods(&self) -> f64 {
        const STANDARD_DEVIATIONS: f64 = 3.0;
        let Some(finest) = self.finest_phase() else { return 0.0 };
        let (mut best_noise, mut worst_step) = (f64::INFINITY, 0.0f64);
        for Rung { signal, .. } in &self.rungs {
            if best_noise.is_finite() {
                worst_step = worst_step.max(best_noise.hypot(signal.position_noise()) / signal.period_px);
            }
            best_noise = best_noise.min(signal.position_noise());
        }
        // Signals' noise is relative to four steps, and phase scatters by 1 / SNR radians.
        let turns_at_unit_snr =
            worst_step * (f64::from(finest.group.steps) / 4.0).sqrt() / std::f64::consts::TAU;
        STANDARD_DEVIATIONS * turns_at_unit_snr / (1.0 - MAX_MISS_TURNS)
    }
}

impl GrayPlan {
    fn new(code: Placed<Gray>, max_cell_px: f64, groups: &[Placed<Group>]) -> Result<Self, PatternError> {
        let frame_of = |kind| groups.iter().find(|it| it.group == kind).map(|it| it.first_frame);
        let white_black = frame_of(Group::White {}).zip(frame_of(Group::Black {})).map(Into::into);
        let threshold = match (code.group.inverses, white_black) {
            (true, _) => Threshold::Inverse { white_black },
            (false, Some(white_black)) => Threshold::Middle { white_black },
            (false, None) => phase_groups(groups)
                .min_by(|a, b| a.group.period_px.total_cmp(&b.group.period_px))
                .map(|fringes| Threshold::FringeMean(fringes.frames()))
                .ok_or(PatternError::NoThreshold(code.group.axis))?,
        };
        // The last bit is weak at each of its edges, which leaves two stripes.
        Ok(Self { code, threshold, max_cell_px: max_cell_px.max(2.0 * code.group.stripe_px) })
    }
}

fn phase_groups(groups: &[Placed<Group>]) -> impl Iterator<Item = Placed<Phase>> {
    groups.iter().filter_map(|&Placed { group, first_frame }| match group {
        Group::Phase(group) => Some(Placed { group, first_frame }),
        _ => None,
    })
}

fn gray_groups(groups: &[Placed<Group>]) -> impl Iterator<Item = Placed<Gray>> {
    groups.iter().filter_map(|&Placed { group, first_frame }| match group {
        Group::Gray(group) => Some(Placed { group, first_frame }),
        _ => None,
    })
}

/// An offset may push up to one stripe off either end. That widens the stripe beside it, and the
/// kernels drop the pixels in it that could then lie in two periods.
fn spans(gray: &Gray, extent_px: f64) -> bool {
    gray.span_px() >= extent_px - 0.5
        && gray.offset_px >= -gray.stripe_px
        && extent_px + gray.offset_px <= gray.span_px() + gray.stripe_px
}

fn max_miss_after(gray: Option<Gray>, signal: &Signal) -> f64 {
    gray.map_or(0.0, |gray| gray.stripe_px / signal.period_px / 2.0 + EDGE_SLIP_TURNS).max(MAX_MISS_TURNS)
}

/// The most precise signal whose period the rough position can tell.
fn first_signal(signals: &[Signal], reach_px: f64, gray: Option<Gray>) -> Option<&Signal> {
    // Asking the neighbours is a last resort, worth a signal this much noisier.
    const EDGE_DOUBT_COST: f64 = 8.0;
    let cost = |signal: &Signal| {
        signal.position_noise() * if max_miss_after(gray, signal) > 0.5 { EDGE_DOUBT_COST } else { 1.0 }
    };
    signals
        .iter()
        .filter(|it| it.period_px >= reach_px * (1.0 - 1e-6))
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))
}

fn ladder(
    axis: Axis,
    signals: &[Signal],
    first: &Signal,
    gray: Option<Gray>,
) -> Result<Vec<Rung>, PatternError> {
    let mut rest: Vec<_> = signals.iter().filter(|&signal| signal != first).collect();
    rest.sort_by(|a, b| b.period_px.total_cmp(&a.period_px));
    let finest_px = signals.iter().map(|signal| signal.period_px).fold(f64::INFINITY, f64::min);
    let is_averaged =
        |signal: &Signal| !signal.is_beat() && signal.period_px <= AVERAGED_PERIOD_RATIO * finest_px;
    let precision = |signal: &Signal| signal.position_noise().powi(-2);

    let mut rungs =
        vec![Rung { signal: first.clone(), max_miss_turns: max_miss_after(gray, first), weight: 1.0 }];
    let mut best = first;
    let mut summed_precision = if is_averaged(first) { precision(first) } else { 0.0 };
    for signal in rest {
        let gain = best.position_noise() / signal.position_noise();
        if signal.is_beat() && gain < MIN_BEAT_GAIN {
            continue;
        }
        if best.position_noise() / signal.period_px > MAX_STEP_RATIO {
            return Err(PatternError::StepTooLarge {
                axis,
                coarse_px: best.period_px,
                fine_px: signal.period_px,
            });
        }
        let weight = if is_averaged(signal) {
            summed_precision += precision(signal);
            precision(signal) / summed_precision
        } else {
            f64::from(gain > 1.0)
        };
        if gain > 1.0 {
            best = signal;
        }
        rungs.push(Rung { signal: signal.clone(), max_miss_turns: MAX_MISS_TURNS, weight });
    }
    Ok(rungs)
}

#[cfg(test)]
mod tests {
    use super::super::{PatternSet, Size};
    use super::*;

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
        plan.rungs.iter().map(|rung| rung.signal.period_px.round()).collect()
    }

    #[test]
    fn groups_in_any_order_go_from_coarse_to_fine() {
        let plan = plan(&[phase(20.0), phase(1920.0), phase(160.0)]).unwrap();
        assert_eq!(periods(&plan), [1920.0, 160.0, 20.0]);
        assert_eq!(plan.finest_phase().unwrap().first_frame, 0);
    }

    #[test]
    fn close_periods_descend_through_their_beats_and_are_averaged() {
        let plan = plan(&[phase(42.0), phase(45.0), phase(48.0)]).unwrap();
        assert_eq!(periods(&plan), [5040.0, 720.0, 336.0, 48.0, 45.0, 42.0]);
        assert!((0.3..0.45).contains(&plan.rungs[5].weight));
    }

    #[test]
    fn only_stripes_near_the_period_need_neighbours() {
        assert_eq!(plan(&[gray(7, 16.0), phase(32.0)]).unwrap().rung_with_edge_doubt(), None);
        assert_eq!(plan(&[gray(6, 32.0), phase(32.0)]).unwrap().rung_with_edge_doubt(), Some(0));
    }

    #[test]
    fn a_group_coarser_than_the_gray_code_only_checks() {
        let plan = plan(&[gray(8, 8.0), phase(500.0), phase(16.0)]).unwrap();
        assert_eq!(periods(&plan), [16.0, 500.0]);
        assert_eq!(plan.rungs[1].weight, 0.0);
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
    }
}
