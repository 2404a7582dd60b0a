//! One raw frame, and what it tells of the exposure and the focus.

use image::codecs::jpeg::JpegEncoder;
use image::{Rgb, RgbImage};
use serde::Serialize;

use super::{Connection, Light, Setup, SetupError};
use crate::formats::DISPLAY_GAMMA;
use crate::frames::{FrameLayout, Frames, Recording};
use crate::geometry::Size;
use crate::rig::Camera;
use crate::settings::Acquisition;
use crate::statistics::{median, quantile};

const BINS: usize = 64;
const CLIPPED: Rgb<u8> = Rgb([255, 40, 40]);
const JPEG_QUALITY: u8 = 85;

/// What a camera sees, before any decoding.
#[derive(Clone, Debug, Serialize)]
pub struct Picture {
    /// Its pixels.
    pub size: Size,
    /// The number of pixels in each equal part of the sensor's range.
    pub histogram: Vec<u32>,
    /// The share of the pixels that clip.
    pub clipped: f64,
    /// In the middle of the picture, the share of its whole contrast that the steepest edges cross within two pixels.
    /// It peaks where the camera is in focus.
    pub sharpness: f64,
    /// There, the contrast along short rows and columns, over their brightness. Under fine stripes it peaks where the
    /// projector is in focus.
    pub contrast: f64,
    /// As bytes, with 255 only where a pixel clips.
    #[serde(skip)]
    levels: Vec<u8>,
}

impl Setup {
    /// A picture under this light, from the first camera or the `second`. A replay gives its evenly lit frames.
    pub fn take_picture(
        &mut self,
        light: Light,
        acquisition: Acquisition,
        second: bool,
    ) -> Result<Picture, SetupError> {
        self.set_light(light)?;
        let acquisition = Acquisition { brightness: f64::from(light != Light::Off), ..acquisition.clamped() };
        match &mut self.connection {
            Connection::Closed(reason) => Err(SetupError::NotConnected(reason.clone())),
            Connection::Bare(rig) => {
                let mut bytes = vec![0; rig.layout().bytes()];
                let mut frames = Frames::new(rig.layout(), &mut bytes);
                rig.acquire(acquisition, &mut frames)?;
                Ok(Picture::of(frames, 0..1, false))
            }
            Connection::Open(scanner) => picture_by(scanner.camera.as_mut(), acquisition, second),
        }
    }
}

fn picture_by(
    camera: &mut dyn Camera,
    acquisition: Acquisition,
    second: bool,
) -> Result<Picture, SetupError> {
    let whole = camera.rig_info().layout;
    let layout = FrameLayout { second_size: whole.second_size.filter(|_| second), ..whole.of_2d() };
    let mut bytes = vec![0; layout.bytes()];
    let mut frames = Frames::new(layout, &mut bytes);
    if camera.acquire_2d(Some(&acquisition), &mut frames)?.is_some() {
        return Ok(Picture::of(frames, 0..1, second));
    }
    let Recording { rig_info, mut frames, .. } = Recording::acquire(camera)?;
    Ok(Picture::of(Frames::new(whole, &mut frames), rig_info.patterns.colour_frames(), second))
}

impl Picture {
    /// The mean of these planes. A pixel clips if it does in any.
    fn of(frames: Frames, planes: std::ops::Range<usize>, second: bool) -> Self {
        let (first, other) = frames.into_cameras();
        let frames = other.filter(|_| second).unwrap_or(first);
        let layout = frames.layout();
        let level = |pixel: usize| {
            let samples = || planes.clone().map(|plane| frames.sample(plane, pixel));
            let mean = samples().map(usize::from).sum::<usize>() * 255
                / (planes.len() * usize::from(layout.full_scale()));
            if samples().any(|sample| sample >= layout.clip_level()) { 255 } else { mean.min(254) as u8 }
        };
        Self::measure(layout.size, (0..layout.size.pixels()).map(level).collect())
    }

    fn measure(size: Size, levels: Vec<u8>) -> Self {
        let mut histogram = vec![0; BINS];
        levels.iter().for_each(|&level| histogram[usize::from(level) * BINS / 256] += 1);
        let clipped = levels.iter().filter(|&&level| level == 255).count() as f64 / levels.len() as f64;

        // Blocks of four pixels hide a colour camera's mosaic, and half of the noise.
        let (width, height) = (size.width as usize, size.height as usize);
        let block = |x: usize, y: usize| {
            [0, 1, width, width + 1]
                .map(|offset| f64::from(levels[y * width + x + offset]))
                .iter()
                .sum::<f64>()
        };
        let run_px = (width.min(height) / 16).max(4);
        let middle = |extent: usize| {
            (extent / 4..(3 * extent / 4).min(extent.saturating_sub(run_px + 1))).step_by(run_px / 2)
        };
        let (mut blocks, mut steps, mut contrasts) = (Vec::new(), Vec::new(), Vec::new());
        for (x, y) in middle(height).flat_map(|y| middle(width).map(move |x| (x, y))) {
            let runs = [(1, 0), (0, 1)].map(|(right, down)| {
                (0..run_px).map(|at| block(x + right * at, y + down * at)).collect::<Vec<_>>()
            });
            let contrast = |run: &Vec<f64>| {
                let [dark, bright] = [0.1, 0.9].map(|share| quantile(run.iter().copied(), share));
                (bright - dark) / (bright + dark).max(1.0)
            };
            contrasts.push(runs.iter().map(contrast).fold(0.0, f64::max));
            steps.extend(runs.iter().flat_map(|run| run.windows(3)).map(|three| (three[2] - three[0]).abs()));
            blocks.extend(runs.concat());
        }
        let [dark, bright] = [0.01, 0.99].map(|share| quantile(blocks.iter().copied(), share));
        // In a picture with no contrast, noise would pass for sharp edges.
        let sharpness = quantile(steps, 0.995) / (bright - dark).max(4.0 * 32.0);
        let share = |value: f64| if value.is_nan() { 0.0 } else { value.min(1.0) };
        Self {
            size,
            histogram,
            clipped,
            sharpness: share(sharpness),
            contrast: share(median(contrasts)),
            levels,
        }
    }

    /// As a JPEG for a screen, with the pixels that clip in red.
    pub fn to_jpeg(&self) -> Vec<u8> {
        let mut colours: [_; 256] = std::array::from_fn(|level| {
            Rgb([((level as f32 / 255.0).powf(DISPLAY_GAMMA.recip()) * 255.0) as u8; 3])
        });
        colours[255] = CLIPPED;
        let Size { width, height } = self.size;
        let image = RgbImage::from_fn(width, height, |x, y| {
            colours[usize::from(self.levels[(y * width + x) as usize])]
        });
        let mut bytes = Vec::new();
        image
            .write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
            .expect("any supported size fits");
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripes(period_px: usize, blur_px: usize) -> Picture {
        let is_lit = |x: usize| x % period_px < period_px / 2;
        let level = |pixel: usize| {
            20 + 200 * (0..blur_px).filter(|offset| is_lit(pixel % 640 + offset)).count() / blur_px
        };
        Picture::measure(Size::new(640, 400), (0..640 * 400).map(|pixel| level(pixel) as u8).collect())
    }

    #[test]
    fn both_measures_fall_with_blur_and_an_even_or_tiny_picture_has_none() {
        let sharpnesses = [1, 4, 10].map(|blur_px| stripes(83, blur_px).sharpness);
        let contrasts = [1, 7, 9].map(|blur_px| stripes(10, blur_px).contrast);
        for measures in [sharpnesses, contrasts] {
            assert!(
                measures[0] > 0.8 && measures[0] > 1.3 * measures[1] && measures[1] > 1.3 * measures[2],
                "{measures:?}"
            );
        }
        for size in [Size::new(64, 40), Size::new(1, 1)] {
            let even = Picture::measure(size, vec![255; size.pixels()]);
            assert_eq!((even.sharpness, even.contrast, even.clipped), (0.0, 0.0, 1.0));
        }
    }
}
