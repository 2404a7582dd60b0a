//! Lettering for the legends of pictures.

use font8x8::legacy::BASIC_LEGACY;
use image::{Rgb, RgbImage};

/// The side of a glyph, at a scale of 1.
pub(super) const GLYPH_PX: u32 = 8;

/// Draws ASCII text, in black on white.
pub(super) fn draw(picture: &mut RgbImage, [left, top]: [u32; 2], scale: u32, text: &str) {
    let side_px = scale * GLYPH_PX;
    for (place, character) in (0..).zip(text.bytes()) {
        let rows = BASIC_LEGACY[usize::from(character)];
        let glyph = RgbImage::from_fn(side_px, side_px, |x, y| {
            let is_ink = rows[(y / scale) as usize] >> (x / scale) & 1 == 1;
            Rgb([if is_ink { 0 } else { 255 }; 3])
        });
        image::imageops::replace(picture, &glyph, (left + place * side_px).into(), top.into());
    }
}
