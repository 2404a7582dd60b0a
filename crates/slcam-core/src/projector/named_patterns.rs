//! The sets of patterns that a rig file can name, so that nobody has to design one.

use serde::Deserialize;

use super::ProjectorConfig;
use crate::geometry::{Axis, Calibration, Size};
use crate::pattern::{Gray, Group, Phase};

const MIN_STRIPE_PX: u32 = 4;

/// A set of patterns that fits any projector. Each is a Gray code with fringes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NamedPatterns {
    /// Ten frames at most.
    Fast,
    /// The least noise, and the most evidence for the verdict.
    #[default]
    Precise,
    /// Only fine patterns, under which the light from other surfaces averages out.
    Shiny,
}

impl NamedPatterns {
    /// Every set.
    pub const ALL: [Self; 3] = [Self::Fast, Self::Precise, Self::Shiny];

    /// What files call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Precise => "precise",
            Self::Shiny => "shiny",
        }
    }

    /// The groups that code the columns of such a projector.
    pub fn groups(self, config: &ProjectorConfig, size: Size) -> Vec<Group> {
        self.along(Axis::Columns, config, size)
    }

    /// What a calibrated rig shows: the groups on the axis that gives depth, and then a Gray code on the
    /// other. That finds mirror images and a calibration that no longer fits, which one axis cannot.
    pub fn calibrated_groups(
        self,
        config: &ProjectorConfig,
        size: Size,
        calibration: &Calibration,
    ) -> Vec<Group> {
        if matches!(config, ProjectorConfig::Dlpc350 { .. }) {
            // Its flash holds the columns, and they fill the two images that it keeps loaded.
            return self.groups(config, size);
        }
        let (axis, other) = if calibration.depth_axis() == Axis::Rows {
            (Axis::Rows, Axis::Columns)
        } else {
            (Axis::Columns, Axis::Rows)
        };
        let mut groups = self.along(axis, config, size);
        if self != Self::Fast {
            groups.push(Group::Gray(Self::Precise.stripes(other, size)));
        }
        groups
    }

    fn along(self, axis: Axis, config: &ProjectorConfig, size: Size) -> Vec<Group> {
        let gray = self.stripes(axis, size);
        if self == Self::Fast {
            // Shorter fringes make up for fewer steps, as far as the stripes can still number them.
            return vec![Group::Gray(gray), Group::Phase(Phase::new(axis, 1.5 * gray.stripe_px, 3))];
        }
        let steps = match config {
            // With the 16 binary frames, these fill the two images that the controller keeps loaded.
            ProjectorConfig::Dlpc350 { .. } => 4,
            ProjectorConfig::Dlpc900 { .. } => 6,
            // More steps cancel more of the harmonics that an inexact gamma leaves.
            ProjectorConfig::Video { .. } => 8,
        };
        // The shiny set's extra bit would overfill a DLPC350's images, and its fine stripes hardly need inverses.
        let inverses = self == Self::Precise || !matches!(config, ProjectorConfig::Dlpc350 { .. });
        // A stripe is half a period, so a misread edge does no harm.
        let fringes = Phase::new(axis, 2.0 * gray.stripe_px, steps);
        vec![Group::White {}, Group::Black {}, Group::Gray(Gray { inverses, ..gray }), Group::Phase(fringes)]
    }

    fn stripes(self, axis: Axis, size: Size) -> Gray {
        let extent_px = size.along(axis);
        let max_stripes = if self == Self::Shiny { 256 } else { 128 };
        // An even width gives every stripe the same outline on a diamond grid.
        let stripe_px = extent_px.div_ceil(max_stripes).next_multiple_of(2).max(MIN_STRIPE_PX);
        let bits = extent_px.div_ceil(stripe_px).next_power_of_two().ilog2().max(1);
        Gray {
            xor: (self == Self::Shiny && bits > 1).then_some(2),
            ..Gray::new(axis, bits, stripe_px.into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::PatternSet;

    #[test]
    fn every_width_decodes_without_a_search_for_the_stripes_edges() {
        let config = ProjectorConfig::Dlpc900 { usb_port: None, leds: None, colour: None };
        for size in (1..=4096).chain([Size::MAX_SIDE]).map(|width| Size::new(width, 600)) {
            for name in NamedPatterns::ALL {
                let patterns = PatternSet::new(size, name.groups(&config, size)).unwrap();
                assert_eq!(patterns.plans()[0].ambiguous_level(), None, "{name:?} at {size}");
                assert!(name != NamedPatterns::Fast || patterns.frame_count() <= 10, "{size}");
            }
        }
    }
}
