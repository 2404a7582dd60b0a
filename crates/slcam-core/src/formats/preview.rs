//! An image of a cloud: what the camera saw, beside the depth in colour with relief shading.

use std::io::{self, Write};

use image::{Rgb, RgbImage, codecs::png::PngEncoder};
use nalgebra::Vector3;

use super::text::{self, GLYPH_PX};
use crate::cloud::Point;
use crate::geometry::Size;
use crate::statistics::quantile;

/// A sensor's levels are linear, and a screen expects them with this gamma.
pub const DISPLAY_GAMMA: f32 = 2.2;
const MISSING: Rgb<u8> = Rgb([0, 0, 0]);
/// The slope is taken over this many pixels each way, so that noise does not drown it.
const SLOPE_RADIUS_PX: u32 = 2;

pub(super) fn write(out: &mut dyn Write, size: Size, points: &[Point], gamma: f32) -> io::Result<()> {
    let at = |x: u32, y: u32| {
        &points[y.min(size.height - 1) as usize * size.width as usize + x.min(size.width - 1) as usize]
    };
    let position = |x, y| Vector3::from(at(x, y).position_m);
    let [near_m, far_m] = depth_range_m(points);
    let display_level: [u8; 256] =
        std::array::from_fn(|level| ((level as f32 / 255.0).powf(gamma.recip()) * 255.0).round() as u8);
    let towards_light = Vector3::new(-0.4, -0.5, -0.77);

    let mut image = RgbImage::from_fn(2 * size.width, size.height, |x, y| {
        let Some(x) = x.checked_sub(size.width) else {
            let [blue, green, red, _] = at(x, y).bgra;
            return Rgb([red, green, blue].map(|level| display_level[usize::from(level)]));
        };
        if !at(x, y).is_valid() {
            return MISSING;
        }
        let across = position(x + SLOPE_RADIUS_PX, y) - position(x.saturating_sub(SLOPE_RADIUS_PX), y);
        let down = position(x, y + SLOPE_RADIUS_PX) - position(x, y.saturating_sub(SLOPE_RADIUS_PX));
        // `max` also turns the NaN beside a missing point into shade.
        let shade = 0.4 + 0.6 * down.cross(&across).normalize().dot(&towards_light).max(0.0);
        let colour = colour_at((position(x, y).z - near_m) / (far_m - near_m).max(1e-6));
        Rgb(colour.map(|level| (f32::from(level) * shade) as u8))
    });
    // The scale lies over the depth's lower right corner, unless it would hide much of a small image.
    let scale = scale([near_m, far_m], (size.width / 600).max(1));
    if near_m.is_finite() && 4 * scale.width() <= 3 * size.width && 4 * scale.height() <= size.height {
        let (left, top) = (image.width() - scale.width(), image.height() - scale.height());
        image::imageops::replace(&mut image, &scale, left.into(), top.into());
    }
    image.write_with_encoder(PngEncoder::new(out)).map_err(io::Error::other)
}

/// From 0 at the near end of the range to 1 at the far end.
fn colour_at(share: f32) -> [u8; 3] {
    colorous::TURBO.eval_continuous(0.9 - 0.8 * f64::from(share.clamp(0.0, 1.0))).as_array()
}

/// A bar of the colours, between the depths at its ends.
fn scale(range_m: [f32; 2], zoom: u32) -> RgbImage {
    let glyph_px = zoom * GLYPH_PX;
    let [near, far] = range_m.map(|depth_m| format!("{depth_m:.3} m"));
    let (bar_start, bar_px) = ((near.len() as u32 + 1) * glyph_px, 12 * glyph_px);
    let width = bar_start + bar_px + (far.len() as u32 + 1) * glyph_px;
    let mut scale = RgbImage::from_pixel(width, 2 * glyph_px, Rgb([255; 3]));
    let bar = RgbImage::from_fn(bar_px, glyph_px, |x, _| Rgb(colour_at(x as f32 / (bar_px - 1) as f32)));
    let margin_px = glyph_px / 2;
    image::imageops::replace(&mut scale, &bar, bar_start.into(), margin_px.into());
    text::draw(&mut scale, [margin_px, margin_px], zoom, &near);
    text::draw(&mut scale, [bar_start + bar_px + margin_px, margin_px], zoom, &far);
    scale
}

/// The range of depth without its outliers.
pub fn depth_range_m(points: &[Point]) -> [f32; 2] {
    let depths_m = || {
        points
            .iter()
            .step_by(points.len() / 100_000 + 1)
            .filter(|point| point.is_valid())
            .map(|point| point.position_m[2].into())
    };
    [0.005, 0.995].map(|share| quantile(depths_m(), share) as f32)
}
