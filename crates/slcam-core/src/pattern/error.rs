use super::MAX_FRAMES;
use super::plan::MAX_PHASE_GROUPS;
use crate::geometry::{Axis, Size};

/// Why a list of pattern groups cannot be decoded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum PatternError {
    #[error("the projector's size is {0}; width and height must be 1 to {max}", max = Size::MAX_SIDE)]
    ProjectorSize(Size),

    #[error("pattern {number}: {reason}")]
    Value { number: usize, reason: String },

    #[error("the patterns have {0} frames; the limit is {MAX_FRAMES}")]
    TooManyFrames(usize),

    #[error("{count} phase groups code the {axis}; the limit is {MAX_PHASE_GROUPS}")]
    TooManyGroups { axis: Axis, count: usize },

    #[error("the patterns code nothing; add a `gray` or `phase` group")]
    NoCode,

    #[error(
        "the patterns cannot tell the projector's {extent_px} {axis} apart: they repeat after \
         {reach_px:.1}; add Gray bits or a longer period"
    )]
    Ambiguous { axis: Axis, extent_px: u32, reach_px: f64 },

    #[error(
        "the {axis} have Gray stripes of {stripe_px} pixels, which cannot number fringes with a \
         period of {period_px}; make `stripe` at most the period, best half of it"
    )]
    StripesTooWide { axis: Axis, stripe_px: f64, period_px: f64 },

    #[error(
        "the {axis} go from a period (or beat) of {coarse_px:.1} pixels to one of {fine_px:.1}, and \
         no camera measures phase that finely; add a period between them"
    )]
    StepTooLarge { axis: Axis, coarse_px: f64, fine_px: f64 },

    #[error(
        "the Gray bits of the {0} have nothing to be compared with; add `white` and `black`, a \
         `phase` group, or `inverses: true`"
    )]
    NoThreshold(Axis),

    #[error("the {0} have fringes of 1 step, which need a `phase` group of 3 or more steps on the same axis")]
    OnlySingles(Axis),

    #[error(
        "the {axis} have {count} frames of 1 step, which cannot tell the fringes of period {period_px} \
         apart across the projector; add more, with other periods"
    )]
    TooFewSingles { axis: Axis, count: usize, period_px: f64 },
}
