//! The patterns that a rig shows unless its file names others.

use super::ProjectorConfig;
use crate::pattern::{Axis, Gray, Group, Phase, Size};

/// With the 16 binary frames, these fill the two images that the controller keeps loaded.
pub(super) const DLPC350_STEPS: u32 = 4;
pub(super) const DLPC900_STEPS: u32 = 6;
/// More steps cancel more of the harmonics that an inexact gamma leaves.
pub(super) const VIDEO_STEPS: u32 = 8;

const MAX_STRIPES: u32 = 128;
const MIN_STRIPE_PX: u32 = 4;

/// What [`Projector::default_patterns`](super::Projector::default_patterns) gives for such a
/// projector, with no device.
pub fn default_patterns(config: &ProjectorConfig, size: Size) -> Vec<Group> {
    let steps = match config {
        ProjectorConfig::Dlpc350 { .. } => DLPC350_STEPS,
        ProjectorConfig::Dlpc900 { .. } => DLPC900_STEPS,
        ProjectorConfig::Video { .. } => VIDEO_STEPS,
    };
    gray_and_fringes(size, steps)
}

/// White, black, Gray code and fringes. A stripe is half a period, so a misread edge does no harm.
pub(super) fn gray_and_fringes(size: Size, steps: u32) -> Vec<Group> {
    // An even width gives every stripe the same outline on a diamond grid.
    let stripe_px = size.width.div_ceil(MAX_STRIPES).next_multiple_of(2).max(MIN_STRIPE_PX);
    let bits = size.width.div_ceil(stripe_px).next_power_of_two().ilog2().max(1);
    vec![
        Group::White {},
        Group::Black {},
        Group::Gray(Gray { inverses: true, ..Gray::new(Axis::Columns, bits, stripe_px.into()) }),
        Group::Phase(Phase::new(Axis::Columns, (2 * stripe_px).into(), steps)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::PatternSet;

    #[test]
    fn every_width_decodes_without_asking_neighbours() {
        for width in (1..=4096).chain([Size::MAX_SIDE]) {
            let size = Size::new(width, 600);
            let patterns = PatternSet::new(size, gray_and_fringes(size, VIDEO_STEPS)).unwrap();
            assert_eq!(patterns.plans()[0].rung_with_edge_doubt(), None, "{size}");
        }
    }
}
