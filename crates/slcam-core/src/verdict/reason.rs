use std::ops::Index;

use serde::Serialize;

/// Why a pixel has no point. An image of reasons holds these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Reason {
    /// The pixel has a point.
    Valid = 0,
    /// The projector's light does not reach the pixel, or is lost in the noise.
    Unlit = 1,
    /// The patterns are too faint to trust.
    Noisy = 2,
    /// The pixel is overexposed.
    Clipped = 3,
    /// The Gray code is unreadable, or fits two fringes.
    Ambiguous = 4,
    /// The frames disagree about the code.
    Inconsistent = 5,
    /// The pixel's ray and the code's light do not meet in front of the rig.
    NoIntersection = 6,
    /// The code on the projector's other axis contradicts the point.
    OtherAxis = 7,
    /// The pixel mixes two surfaces at an edge.
    Edge = 8,
    /// The light came by way of a reflection.
    Reflection = 9,
    /// The point stands alone.
    Outlier = 10,
    /// The point belongs to a small patch that touches nothing else.
    Cluster = 11,
    /// The point lies outside the region of interest.
    Cropped = 12,
    /// The second camera does not see the pixel's code.
    Unmatched = 13,
    /// The code occurs twice on the epipolar line, or the projector contradicts the two cameras.
    Mismatched = 14,
}

impl Reason {
    /// Each reason, at the index of its number.
    pub const ALL: [Self; 15] = [
        Self::Valid,
        Self::Unlit,
        Self::Noisy,
        Self::Clipped,
        Self::Ambiguous,
        Self::Inconsistent,
        Self::NoIntersection,
        Self::OtherAxis,
        Self::Edge,
        Self::Reflection,
        Self::Outlier,
        Self::Cluster,
        Self::Cropped,
        Self::Unmatched,
        Self::Mismatched,
    ];

    /// What reports call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Valid => "valid",
            Self::Unlit => "unlit",
            Self::Noisy => "noisy",
            Self::Clipped => "clipped",
            Self::Ambiguous => "ambiguous",
            Self::Inconsistent => "inconsistent",
            Self::NoIntersection => "no_intersection",
            Self::OtherAxis => "other_axis",
            Self::Edge => "edge",
            Self::Reflection => "reflection",
            Self::Outlier => "outlier",
            Self::Cluster => "cluster",
            Self::Cropped => "cropped",
            Self::Unmatched => "unmatched",
            Self::Mismatched => "mismatched",
        }
    }

    /// Why such a pixel has no point, and what would give it one.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Valid => "This pixel has a point.",
            Self::Unlit => "The projector's light does not show here. The place is in shadow, or very dark.",
            Self::Noisy => "The patterns are too faint to trust. Add a brighter acquisition.",
            Self::Clipped => "The pixel is overexposed. Add a darker acquisition.",
            Self::Ambiguous => {
                "The stripes cannot be read. Check the focus, or try the patterns for shiny parts."
            }
            Self::Inconsistent => "The frames disagree. Light comes from two places, or something moved.",
            Self::NoIntersection => {
                "Its code gives no point in front of the rig. That is usually a reflection."
            }
            Self::OtherAxis => {
                "The code on the second axis contradicts the point. That is usually a mirror image."
            }
            Self::Edge => {
                "The pixel mixes two surfaces at an edge, so the contrast distortion filter dropped it."
            }
            Self::Reflection => {
                "Its light came by way of a shiny surface, so the reflection filter dropped it."
            }
            Self::Outlier => "The point stood alone, so the outlier filter dropped it.",
            Self::Cluster => {
                "The point was in a small patch that touches nothing, so the cluster filter dropped it."
            }
            Self::Cropped => "The point lies outside the region of interest.",
            Self::Unmatched => "The second camera does not see this place.",
            Self::Mismatched => {
                "Its code occurs twice in the second camera, or the projector contradicts the match."
            }
        }
    }
}

/// A number of pixels for each [`Reason`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PixelCounts([usize; Reason::ALL.len()]);

impl PixelCounts {
    /// `counted` has the number for each reason but [`Reason::Valid`], which takes the rest of `pixels`.
    pub(super) fn new(counted: &[i32], pixels: usize) -> Self {
        let mut counts = Reason::ALL.map(|reason| counted[reason as usize] as usize);
        counts[0] = pixels.saturating_sub(counts[1..].iter().sum());
        Self(counts)
    }

    /// Each reason with its count.
    pub fn iter(&self) -> impl Iterator<Item = (Reason, usize)> {
        Reason::ALL.into_iter().zip(self.0)
    }

    /// All pixels.
    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }
}

impl Index<Reason> for PixelCounts {
    type Output = usize;

    fn index(&self, reason: Reason) -> &usize {
        &self.0[reason as usize]
    }
}

impl Serialize for PixelCounts {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(reason, count)| (reason.name(), count)))
    }
}
