//! Images in the formats of image_transport's plugins `compressed` and `compressedDepth`.

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use slcam_core::geometry::Size;

pub const COLOUR_FORMAT: &str = "rgba8; jpeg compressed bgr8";
pub const DEPTH_FORMAT: &str = "32FC1; compressedDepth png";
const JPEG_QUALITY: u8 = 90;

pub fn colour(size: Size, rgba: &[[u8; 4]]) -> Option<Vec<u8>> {
    let rgb: Vec<_> = rgba.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    let mut bytes = Vec::new();
    let encoder = JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY);
    encoder.write_image(rgb.as_flattened(), size.width, size.height, ExtendedColorType::Rgb8).ok()?;
    Some(bytes)
}

/// A header with the numbers a and b, and then a 16-bit PNG whose level v stands for the depth a / (v - b), or if it
/// is 0 for none. The levels span this image's depths, so they are as fine as can be.
pub fn depth(size: Size, depths_m: &[f32]) -> Option<Vec<u8>> {
    let far_m = depths_m.iter().copied().fold(1e-3, f32::max);
    // Over a narrower range, a and b would grow beyond the precision of the reader's floats.
    let near_m = depths_m.iter().copied().fold(far_m / 2.0, f32::min);
    let a = f32::from(u16::MAX - 4) / (near_m.recip() - far_m.recip());
    let b = 2.0 - a / far_m;
    // The cast turns NaN into 0.
    let levels: Vec<_> = depths_m.iter().map(|depth_m| (a / depth_m + b + 0.5) as u16).collect();
    let mut bytes = [[0; 4], a.to_le_bytes(), b.to_le_bytes()].concat();
    PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Up)
        .write_image(bytemuck::cast_slice(&levels), size.width, size.height, ExtendedColorType::L16)
        .ok()?;
    Some(bytes)
}
