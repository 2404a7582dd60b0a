//! The kinds of pattern, as a recording describes them, and what each frame shows.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::MAX_FRAMES;
use crate::geometry::{Axis, Size};

/// Consecutive frames that belong together.
// `White` and `Black` have braces because serde lets unit variants ignore unknown keys.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
#[non_exhaustive]
pub enum Group {
    /// One frame, all on.
    White {},
    /// One frame, all off.
    Black {},
    /// Stripes, numbered in Gray code.
    Gray(Gray),
    /// The same, numbered in plain binary.
    Binary(Gray),
    /// Shifted sinusoidal fringes.
    Phase(Phase),
}

/// The reflected Gray code of `floor((u + 0.5 + offset) / stripe)`, highest bit first.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Gray {
    /// The coordinate that the stripes tell.
    pub axis: Axis,
    /// The number of bits.
    pub bits: u32,
    /// The width of one stripe.
    #[serde(rename = "stripe", default = "one")]
    pub stripe_px: f64,
    /// How far the stripes are moved towards lower coordinates.
    #[serde(rename = "offset", default)]
    pub offset_px: f64,
    /// Whether each bit is followed by its inverse.
    #[serde(default)]
    pub inverses: bool,
    /// Whether the stripes are counted from the far edge: `u` becomes `extent - 1 - u`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reversed: bool,
    /// 2 or 4: each coarser bit is exclusive-ored with the last or the second-last, so that all stripes are fine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub xor: Option<u32>,
}

/// Frame `k` shows `A + B cos(2π u / period + start + direction · 2π k / steps)`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Phase {
    /// The coordinate that the fringes tell.
    pub axis: Axis,
    /// The fringes' period, which may be fractional.
    #[serde(rename = "period")]
    pub period_px: f64,
    /// The number of frames: 3 or more, or 1 for a frame that has the `A` and `B` of the axis's finest such group.
    pub steps: u32,
    /// The phase of the first frame at coordinate 0.
    #[serde(default)]
    pub start_deg: f64,
    /// 1 or -1.
    #[serde(default = "one")]
    pub direction: f64,
}

fn one() -> f64 {
    1.0
}

impl Group {
    /// The number of frames.
    pub fn frame_count(&self) -> usize {
        match self {
            Self::White {} | Self::Black {} => 1,
            Self::Gray(gray) | Self::Binary(gray) => gray.bits as usize * gray.frames_per_bit(),
            Self::Phase(phase) => phase.steps as usize,
        }
    }

    /// The axis that the group codes, if any.
    pub fn axis(&self) -> Option<Axis> {
        match self {
            Self::White {} | Self::Black {} => None,
            Self::Gray(gray) | Self::Binary(gray) => Some(gray.axis),
            Self::Phase(phase) => Some(phase.axis),
        }
    }

    /// Whether a file of format 1 can hold it.
    pub(crate) fn fits_format_1(&self) -> bool {
        match self {
            Self::White {} | Self::Black {} => true,
            Self::Gray(gray) => !gray.reversed && gray.xor.is_none(),
            Self::Binary(_) => false,
            Self::Phase(phase) => !phase.is_single(),
        }
    }

    /// How many consecutive frames add up to even light, if any do.
    pub(super) fn frames_for_even_light(&self) -> Option<usize> {
        match self {
            Self::White {} => Some(1),
            Self::Black {} => None,
            Self::Gray(gray) | Self::Binary(gray) => gray.inverses.then_some(2),
            Self::Phase(phase) => (!phase.is_single()).then_some(phase.steps as usize),
        }
    }

    /// The brightness, 0 to 1, that frame `k` of the group shows at a coordinate on its axis.
    pub fn brightness(&self, k: usize, coordinate_px: f64, projector: Size) -> f64 {
        match self {
            Self::White {} => 1.0,
            Self::Black {} => 0.0,
            Self::Gray(gray) => {
                let stripe = gray.stripe_at(coordinate_px, projector);
                f64::from(gray.is_bright(k, stripe ^ (stripe >> 1)))
            }
            Self::Binary(binary) => {
                f64::from(binary.is_bright(k, binary.stripe_at(coordinate_px, projector)))
            }
            Self::Phase(phase) => {
                0.5 + 0.5 * (TAU * coordinate_px / phase.period_px + phase.shift_rad(k)).cos()
            }
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let require = |holds: bool, key: &str, value: f64, rule: &str| {
            if holds && value.is_finite() {
                Ok(())
            } else {
                Err(format!("`{key}` is {value}; it must be {rule}"))
            }
        };
        match *self {
            Self::White {} | Self::Black {} => Ok(()),
            Self::Gray(gray) | Self::Binary(gray) => {
                let Gray { bits, stripe_px, offset_px, xor, .. } = gray;
                require((1..=16).contains(&bits), "bits", bits.into(), "1 to 16")?;
                if let Some(xor) = xor {
                    require(xor == 2 || xor == 4, "xor", xor.into(), "2 or 4")?;
                    require(
                        bits > xor / 2,
                        "bits",
                        bits.into(),
                        &format!("over {} for this `xor`", xor / 2),
                    )?;
                }
                require((0.1..=1e5).contains(&stripe_px), "stripe", stripe_px, "0.1 to 100000 pixels")?;
                require(offset_px.abs() <= 1e5, "offset", offset_px, "within 100000 pixels of 0")
            }
            Self::Phase(Phase { period_px, steps, start_deg, direction, .. }) => {
                require((2.0..=1e6).contains(&period_px), "period", period_px, "2 to 1000000 pixels")?;
                let is_possible = steps == 1 || (3..=MAX_FRAMES as u32).contains(&steps);
                require(is_possible, "steps", steps.into(), &format!("3 to {MAX_FRAMES}, or 1"))?;
                require(true, "start_deg", start_deg, "a finite angle")?;
                require(direction.abs() == 1.0, "direction", direction, "1 or -1")
            }
        }
    }
}

impl Gray {
    /// `bits` bits of stripes that start at the image's edge, without inverses.
    pub fn new(axis: Axis, bits: u32, stripe_px: f64) -> Self {
        Self { axis, bits, stripe_px, offset_px: 0.0, inverses: false, reversed: false, xor: None }
    }

    /// The lowest coordinate that the stripes cover.
    pub(crate) fn origin_px(&self, extent_px: u32) -> f64 {
        if self.reversed {
            f64::from(extent_px) - 0.5 + self.offset_px - self.span_px()
        } else {
            -0.5 - self.offset_px
        }
    }

    /// The bit, counted from the highest, with which those before it are exclusive-ored.
    pub(crate) fn xor_bit(&self) -> Option<u32> {
        self.xor.map(|xor| self.bits - xor / 2)
    }

    /// The width of all stripes together.
    pub(crate) fn span_px(&self) -> f64 {
        f64::from(1u32 << self.bits) * self.stripe_px
    }

    pub(crate) fn frames_per_bit(&self) -> usize {
        1 + usize::from(self.inverses)
    }

    fn stripe_at(&self, coordinate_px: f64, projector: Size) -> u32 {
        let last_px = f64::from(projector.along(self.axis) - 1);
        let counted_px = if self.reversed { last_px - coordinate_px } else { coordinate_px };
        (((counted_px + 0.5 + self.offset_px) / self.stripe_px) as u32).min((1 << self.bits) - 1)
    }

    fn is_bright(&self, k: usize, code: u32) -> bool {
        let is_set = |bit: u32| code >> (self.bits - 1 - bit) & 1 == 1;
        let bit = (k / self.frames_per_bit()) as u32;
        let is_flipped = self.xor_bit().is_some_and(|base| bit < base && is_set(base));
        let is_inverse = k % self.frames_per_bit() == 1;
        is_set(bit) ^ is_flipped ^ is_inverse
    }
}

impl Phase {
    /// `steps` frames of fringes that start with a crest at coordinate 0.
    pub fn new(axis: Axis, period_px: f64, steps: u32) -> Self {
        Self { axis, period_px, steps, start_deg: 0.0, direction: 1.0 }
    }

    pub(crate) fn is_single(&self) -> bool {
        self.steps == 1
    }

    pub(crate) fn start_cycles(&self) -> f64 {
        (self.start_deg / 360.0).fract()
    }

    /// The phase that frame `k` adds.
    pub(crate) fn shift_rad(&self, k: usize) -> f64 {
        self.start_deg.to_radians() + self.direction * TAU * k as f64 / f64::from(self.steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROJECTOR: Size = Size::new(8, 8);

    fn rows(group: Group) -> Vec<String> {
        let row = |k| (0..8).map(|u| group.brightness(k, u.into(), PROJECTOR).to_string()).collect();
        (0..group.frame_count()).map(row).collect()
    }

    #[test]
    fn stripes_show_the_highest_bit_first() {
        let gray = Gray::new(Axis::Columns, 3, 1.0);
        let paired = Gray { inverses: true, ..Gray::new(Axis::Columns, 2, 2.0) };
        assert_eq!(rows(Group::Gray(paired)), ["00001111", "11110000", "00111100", "11000011"]);
        assert_eq!(rows(Group::Gray(gray)), ["00001111", "00111100", "01100110"]);
        assert_eq!(rows(Group::Binary(gray)), ["00001111", "00110011", "01010101"]);
        assert_eq!(rows(Group::Gray(Gray { xor: Some(2), ..gray })), ["01101001", "01011010", "01100110"]);
        assert_eq!(rows(Group::Gray(Gray { xor: Some(4), ..gray })), ["00110011", "00111100", "01100110"]);
        let reversed = Gray { reversed: true, ..Gray::new(Axis::Columns, 2, 3.0) };
        assert_eq!(rows(Group::Gray(reversed)), ["11000000", "11111000"]);
    }

    #[test]
    fn fringes_move_against_a_positive_direction() {
        let forward = Phase::new(Axis::Rows, 8.0, 4);
        let backward = Phase { direction: -1.0, ..forward };
        assert!((Group::Phase(forward).brightness(1, 6.0, PROJECTOR) - 1.0).abs() < 1e-12);
        assert!((Group::Phase(backward).brightness(1, 2.0, PROJECTOR) - 1.0).abs() < 1e-12);
    }
}
