//! Exposes frames: light, ambient light, gain and the sensor's noise.

use std::time::SystemTime;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::blurred_pattern::BlurredPattern;
use super::{RayLight, SensorNoise, Simulator};
use crate::frames::{Frames, RigInfo};
use crate::pattern::PatternSet;
use crate::projector::StillImage;
use crate::rig::{AcquisitionLimits, Camera, CameraError, check_count};
use crate::settings::Acquisition;

/// What one frame is taken with.
#[derive(Clone, Copy)]
struct FrameExposure {
    acquisition: Acquisition,
    /// The ambient light's mean during this frame.
    ambient: f32,
    seed: u64,
}

impl Simulator {
    /// Fills `frames` for each of `acquisitions`, under the patterns or else under even light.
    fn render(
        &mut self,
        frames: &mut Frames,
        acquisitions: &[Acquisition],
        shows_patterns: bool,
    ) -> SystemTime {
        let stamp = SystemTime::now();
        let layout = *frames.layout();
        let grey_exposures = self.expose_in_turn(
            acquisitions.iter().flat_map(|&acquisition| std::iter::repeat_n(acquisition, layout.frames)),
        );
        let channels = if layout.colour { 3 } else { 0 };
        let colour_exposures = self.expose_in_turn((0..channels).flat_map(|_| acquisitions.iter().copied()));

        let mut planes: Vec<_> = frames.planes().collect();
        planes.par_iter_mut().enumerate().for_each(|(index, plane)| {
            let Some(channel) = index.checked_sub(layout.first_colour_plane()) else {
                let pattern = shows_patterns.then(|| &self.patterns[index % layout.frames]);
                plane.fill(self.frame(grey_exposures[index], pattern, None));
                return;
            };
            // Each acquisition clips by itself, before the mean is taken.
            let count = acquisitions.len();
            let mut sums = vec![count / 2; layout.size.pixels()];
            for &exposure in &colour_exposures[channel * count..][..count] {
                for (sum, sample) in sums.iter_mut().zip(self.frame(exposure, None, Some(channel))) {
                    *sum += usize::from(sample);
                }
            }
            plane.fill(sums.into_iter().map(|sum| (sum / count) as u16));
        });
        stamp
    }

    /// One frame after another, from a random moment in the mains' cycle.
    fn expose_in_turn(&mut self, acquisitions: impl Iterator<Item = Acquisition>) -> Vec<FrameExposure> {
        let mut clock_s = self.rig.flicker.map_or(0.0, |_| self.random.random());
        let mut exposures = Vec::new();
        for acquisition in acquisitions {
            let time = acquisition.exposure_time();
            let flicker = self.rig.flicker.map_or(1.0, |flicker| flicker.mean(clock_s, time.as_secs_f64()));
            let ambient = self.rig.ambient * flicker as f32;
            exposures.push(FrameExposure { acquisition, ambient, seed: self.random.random() });
            clock_s += AcquisitionLimits::default().period(time).as_secs_f64();
        }
        exposures
    }

    /// One frame's samples: under even light without a `pattern`, and in grey without a `channel`.
    fn frame(
        &self,
        exposure: FrameExposure,
        pattern: Option<&BlurredPattern>,
        channel: Option<usize>,
    ) -> impl Iterator<Item = u16> {
        let Acquisition { gain, brightness, .. } = exposure.acquisition;
        let white_level = (self.rig.level_per_s * exposure.acquisition.exposure_time().as_secs_f64()) as f32;
        self.samples(exposure.seed, self.rig_info.layout.full_scale(), gain as f32, move |_, ray| {
            let shown = match pattern {
                Some(pattern) => pattern.along(ray),
                None => self.still_light(ray.projector_px, channel),
            };
            let projected = ray.illumination * shown;
            white_level * ray.reflectance(channel) * (exposure.ambient + brightness as f32 * projected)
        })
    }

    /// The light of the still image, or else full light.
    fn still_light(&self, projector_px: [f32; 2], channel: Option<usize>) -> f32 {
        let Some(image) = &self.still_image else { return 1.0 };
        let [x, y] = projector_px.map(|at_px| at_px.round() as u32);
        let level = channel.map_or_else(|| image.grey(x, y), |channel| image.rgb(x, y)[channel]);
        (f32::from(level) / 255.0).powf(self.rig.gamma as f32)
    }

    /// What the sensor reads, given the `light` that a ray brings to a pixel, as a share of the full well.
    pub(super) fn samples(
        &self,
        seed: u64,
        full_scale: u16,
        gain: f32,
        light: impl Fn(usize, &RayLight) -> f32,
    ) -> impl Iterator<Item = u16> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        self.ray_lights.chunks(self.rays_per_pixel()).enumerate().map(move |(pixel, rays)| {
            let with_interreflections =
                rays.iter().flat_map(|ray| std::iter::once(ray).chain(&ray.interreflections));
            let mut level =
                with_interreflections.map(|ray| light(pixel, ray)).sum::<f32>() / rays.len() as f32;
            if let Some(SensorNoise { full_well_electrons, read_electrons }) = self.rig.noise {
                let spread_electrons = (level * full_well_electrons + read_electrons * read_electrons).sqrt();
                level += random.sample::<f32, _>(StandardNormal) * spread_electrons / full_well_electrons;
            }
            ((gain * level).clamp(0.0, 1.0) * f32::from(full_scale) + 0.5) as u16
        })
    }
}

impl Camera for Simulator {
    fn rig_info(&self) -> &RigInfo {
        &self.rig_info
    }

    fn as_simulator(&mut self) -> Option<&mut Simulator> {
        Some(self)
    }

    fn limits(&self) -> Option<AcquisitionLimits> {
        Some(AcquisitionLimits::default())
    }

    fn set_acquisitions(&mut self, acquisitions: &[Acquisition]) -> Result<(), CameraError> {
        check_count(acquisitions)?;
        self.rig_info.set_acquisitions(match acquisitions {
            [] => self.rig.default_acquisitions(),
            _ => acquisitions.iter().map(|&wanted| AcquisitionLimits::default().nearest(wanted)).collect(),
        });
        Ok(())
    }

    fn code_both_axes(&mut self, both_axes: bool) -> Result<(), CameraError> {
        let own = PatternSet::new(self.rig.calibration.projector.size, self.rig.patterns.clone());
        // Patterns that are too many for both axes stay on one, which a check then reports.
        if let Ok(patterns) = if both_axes { own.and_then(PatternSet::on_both_axes) } else { own } {
            self.patterns = BlurredPattern::all(&self.rig, &patterns);
            self.rig_info.layout.frames = patterns.frame_count();
            self.rig_info.patterns = patterns;
        }
        self.second_camera.iter_mut().try_for_each(|second| second.code_both_axes(both_axes))
    }

    fn project(&mut self, image: Option<StillImage>) -> Result<(), CameraError> {
        self.still_image = image;
        Ok(())
    }

    fn is_projecting(&self) -> bool {
        self.still_image.is_some()
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        self.still_image = None;
        self.follow_motion()?;
        let acquisitions = self.rig_info.acquisitions.clone();
        if let (Some(second), (_, Some(mut frames))) =
            (&mut self.second_camera, frames.reborrow().into_cameras())
        {
            second.render(&mut frames, &acquisitions, true);
        }
        Ok(self.render(frames, &acquisitions, true))
    }

    fn acquire_2d(
        &mut self,
        acquisition: Option<&Acquisition>,
        frames: &mut Frames,
    ) -> Result<Option<SystemTime>, CameraError> {
        self.follow_motion()?;
        let wanted = acquisition.copied().or_else(|| self.rig.default_acquisitions().first().copied());
        let mut possible = AcquisitionLimits::default().nearest(wanted.unwrap_or_default());
        if self.is_projecting() {
            possible.brightness = 1.0;
        }
        if let (Some(second), (_, Some(mut frames))) =
            (&mut self.second_camera, frames.reborrow().into_cameras())
        {
            second.still_image.clone_from(&self.still_image);
            second.render(&mut frames, &[possible], false);
        }
        Ok(Some(self.render(frames, &[possible], false)))
    }
}
