//! Lays frames out in the bit planes of 24-bit images, as both DLP controllers store them.

use super::StripeImage;
use crate::geometry::Axis;
use crate::pattern::{Group, PatternSet};

const PLANES_PER_IMAGE: u8 = 24;

/// Where a frame is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FrameLocation {
    pub image: usize,
    /// A multiple of `bits`.
    pub first_plane: u8,
    /// 8 for fringes, else 1.
    pub bits: u8,
}

/// A sequence as a controller holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Packing {
    /// One for each frame. They never return to an earlier image, which a DLPC350 would have to reload.
    pub locations: Vec<FrameLocation>,
    /// Bit `n` of a value is plane `n`.
    pub images: Vec<StripeImage<u32>>,
}

impl Packing {
    pub fn of(patterns: &PatternSet) -> Self {
        let (locations, axes) = allocate(patterns);
        let blank = |axis| StripeImage { axis, values: vec![0; patterns.projector().along(axis) as usize] };
        let mut images: Vec<_> = axes.into_iter().map(|axis| blank(axis.unwrap_or(Axis::Columns))).collect();
        for (location, (group, step)) in locations.iter().zip(patterns.frames()) {
            for (at_px, planes) in (0..).zip(&mut images[location.image].values) {
                // Mirrors make grey by pulse width, which is linear, so the gamma is 1.
                *planes |= u32::from(
                    (255.0 * group.brightness(step, at_px.into(), patterns.projector())).round() as u8
                        >> (8 - location.bits),
                ) << location.first_plane;
            }
        }
        Self { locations, images }
    }

    pub fn has_fringes(&self) -> bool {
        self.locations.iter().any(|location| location.bits > 1)
    }
}

/// Each frame's location, and each image's axis.
///
/// The axes never share an image. Alone, either compresses to kilobytes; together they would take
/// megabytes, which is minutes of upload.
fn allocate(patterns: &PatternSet) -> (Vec<FrameLocation>, Vec<Option<Axis>>) {
    let mut locations = Vec::new();
    let mut axes: Vec<Option<Axis>> = Vec::new();
    let mut free_plane = 0u8;
    for (group, _) in patterns.frames() {
        let bits = bits_per_frame(group);
        let mut first_plane = free_plane.next_multiple_of(bits);
        let fits = first_plane + bits <= PLANES_PER_IMAGE;
        match axes.last_mut() {
            Some(axis) if fits && axis.zip(group.axis()).is_none_or(|(held, new)| held == new) => {
                *axis = axis.or(group.axis());
            }
            _ => {
                axes.push(group.axis());
                first_plane = 0;
            }
        }
        locations.push(FrameLocation { image: axes.len() - 1, first_plane, bits });
        free_plane = first_plane + bits;
    }
    (locations, axes)
}

fn bits_per_frame(group: &Group) -> u8 {
    match group {
        Group::White {} | Group::Black {} | Group::Gray(_) | Group::Binary(_) => 1,
        Group::Phase(_) => 8,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Size;
    use crate::pattern::{Gray, Phase};

    #[test]
    fn fringes_start_on_a_byte_and_a_new_axis_starts_an_image() {
        let groups = vec![
            Group::White {},
            Group::Phase(Phase::new(Axis::Rows, 8.0, 3)),
            Group::Gray(Gray::new(Axis::Columns, 2, 4.0)),
            Group::Black {},
        ];
        let packing = Packing::of(&PatternSet::new(Size::new(16, 8), groups).unwrap());
        let places: Vec<_> = packing
            .locations
            .iter()
            .map(|location| (location.image, location.first_plane, location.bits))
            .collect();
        assert_eq!(places, [(0, 0, 1), (0, 8, 8), (0, 16, 8), (1, 0, 8), (2, 0, 1), (2, 1, 1), (2, 2, 1)]);
        assert_eq!([packing.images[0].at(9, 0), packing.images[0].at(9, 4)], [0x40_ff_01, 0xbf_00_01]);
        assert_eq!([0, 4, 8, 12].map(|x| packing.images[2].at(x, 5)), [0b00, 0b10, 0b11, 0b01]);
    }
}
