//! Colour from a Bayer sensor.
//!
//! Patterns are decoded from the raw mosaic: under white light a pixel's filter only scales its
//! signal, as the surface's colour does. Only the colour image is interpolated.

use std::ops::Range;

use rayon::prelude::*;

use super::Frames;

const GREEN: usize = 1;
const BLUE: usize = 2;

/// The order of the colour filters on a sensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BayerPattern {
    /// The column and row of the red pixel in each block of four.
    pub red_at: [usize; 2],
}

/// What a capture's colour planes are to be made from.
#[derive(Clone, Debug)]
pub struct Mosaic {
    /// The sensor's.
    pub pattern: BayerPattern,
    /// The frames of each acquisition whose mean is evenly lit.
    pub evenly_lit: Range<usize>,
}

impl Frames<'_> {
    /// Sees to the colour planes, once the other planes are written. A decoder does that itself, on its device.
    pub fn demosaic(&mut self, mosaic: Mosaic) {
        if self.may_defer_colour { self.deferred_colour = Some(mosaic) } else { mosaic.fill_colour(self) }
    }
}

impl Mosaic {
    /// Bilinear demosaicing, which kernels/cloud/colour.cl must match exactly.
    pub(crate) fn fill_colour(&self, frames: &mut Frames) {
        let layout = *frames.layout();
        let is_source = |plane: &usize| self.evenly_lit.contains(&(plane % layout.frames));
        let sources: Vec<_> = (0..layout.first_colour_plane()).filter(is_source).collect();
        let (width, height) = (layout.size.width as usize, layout.size.height as usize);
        let sum_at = |pixel| sources.iter().map(|&plane| u32::from(frames.sample(plane, pixel))).sum();
        let sums: Vec<u32> = (0..width * height).map(sum_at).collect();
        let count = 4 * sources.len() as u32;
        let level = |channel: usize, x: usize, y: usize| {
            let nearest = self.pattern.nearest_of_colour(channel, [x, y], [width, height]);
            let sum: u32 = nearest.iter().map(|(x, y)| sums[y * width + x]).sum();
            ((sum + count / 2) / count) as u16
        };
        let mut planes: Vec<_> = frames.planes().skip(layout.first_colour_plane()).collect();
        planes.par_iter_mut().enumerate().for_each(|(channel, plane)| {
            plane.fill((0..height).flat_map(|y| (0..width).map(move |x| level(channel, x, y))));
        });
    }
}

impl BayerPattern {
    /// The nearest pixels that have a filter of this colour. If there are only one or two, they repeat.
    fn nearest_of_colour(
        self,
        channel: usize,
        [x, y]: [usize; 2],
        [width, height]: [usize; 2],
    ) -> [(usize, usize); 4] {
        let [left, right] = neighbours(x, width);
        let [above, below] = neighbours(y, height);
        let is_red_column = x % 2 == self.red_at[0];
        let is_red_row = y % 2 == self.red_at[1];
        if channel == GREEN {
            let is_green = is_red_column != is_red_row;
            return if is_green { [(x, y); 4] } else { [(left, y), (right, y), (x, above), (x, below)] };
        }
        // Blue lies in the columns and rows that have no red.
        let (column_has_colour, row_has_colour) =
            if channel == BLUE { (!is_red_column, !is_red_row) } else { (is_red_column, is_red_row) };
        let [x0, x1] = if column_has_colour { [x, x] } else { [left, right] };
        let [y0, y1] = if row_has_colour { [y, y] } else { [above, below] };
        [(x0, y0), (x1, y0), (x0, y1), (x1, y1)]
    }
}

/// The coordinates on either side. They are mirrored at the image's edges, which keeps their colour.
fn neighbours(coordinate: usize, extent: usize) -> [usize; 2] {
    let before = coordinate.abs_diff(1).min(extent - 1);
    let after = if coordinate + 1 < extent { coordinate + 1 } else { coordinate.saturating_sub(1) };
    [before, after]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frames::FrameLayout;
    use crate::geometry::Size;

    #[test]
    fn a_plain_colour_comes_out_at_every_pixel_of_every_mosaic() {
        let layout = FrameLayout {
            size: Size::new(5, 4),
            bit_depth: 12,
            frames: 1,
            acquisitions: 1,
            colour: true,
            second_size: None,
        };
        let rgb = [3000, 2000, 500];
        for red_at in [[0, 0], [1, 0], [0, 1], [1, 1]] {
            let mut bytes = vec![0; layout.bytes()];
            let mut frames = Frames::new(layout, &mut bytes);
            let channel = |pixel: usize| {
                usize::from(pixel % 5 % 2 != red_at[0]) + usize::from(pixel / 5 % 2 != red_at[1])
            };
            frames.planes().next().unwrap().fill((0..20).map(|pixel| rgb[channel(pixel)]));
            frames.demosaic(Mosaic { pattern: BayerPattern { red_at }, evenly_lit: 0..1 });
            assert!(
                (0..20).all(|pixel| [1, 2, 3].map(|plane| frames.sample(plane, pixel)) == rgb),
                "{red_at:?}"
            );
        }
    }
}
