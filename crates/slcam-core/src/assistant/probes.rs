//! Probe captures, and how well any other acquisition would serve the pixels that they found.

use super::candidates::Candidates;
use super::sample::PixelSample;
use crate::frames::{Frames, Recording, noise};
use crate::rig::{Camera, CameraError};
use crate::settings::{Acquisition, Settings};
use crate::statistics::scattered;
use crate::verdict::Reason;

const SAMPLED_PIXELS: usize = 4096;
/// Each probe is this much brighter or darker than the last: well within one exposure's dynamic range.
const PROBE_RATIO: f64 = 10.0;
const PROBES_EACH_WAY: usize = 2;
/// A share of the image that is too small to call for another probe.
const NEGLIGIBLE_SHARE: f64 = 0.002;
/// Pure noise reaches this in one pixel of 270,000.
const LIT_SNR: f32 = 5.0;
/// Enough to predict a pixel's signal within a tenth.
const MEASURED_SNR: f32 = 10.0;
/// A pixel that has this much needs no further acquisition.
const GOOD_SNR: f32 = 30.0;
/// The least modulation that the decoder accepts, as a share of full scale.
const MIN_MODULATION: f32 = 5.0 / 255.0;
/// As a share of full scale. It leaves room for noise, and for a scene that changes a little.
const MAX_PEAK: f32 = 0.92;

pub(super) struct ProbeCaptures {
    /// The sampled pixels, less those that have turned out to lie outside the region of interest.
    pixels: Vec<usize>,
    /// The best sample so far of each.
    samples: Vec<Option<PixelSample>>,
    full_scale: f32,
    min_snr: f32,
}

impl ProbeCaptures {
    /// Starts at the default exposure, goes darker while pixels clip, then brighter while some are faint.
    pub fn take<E: From<CameraError>>(
        camera: &mut dyn Camera,
        candidates: &Candidates,
        may_show: impl Fn(usize) -> bool,
        mut reasons_in: impl FnMut(&Recording) -> Result<Vec<u8>, E>,
    ) -> Result<Self, E> {
        let rig_info = camera.rig_info();
        let all = scattered(usize::MAX, rig_info.layout.size.pixels());
        let pixels: Vec<_> = all.filter(|&pixel| may_show(pixel)).take(SAMPLED_PIXELS).collect();
        let mut probes = Self {
            samples: vec![None; pixels.len()],
            pixels,
            full_scale: rig_info.layout.full_scale().into(),
            min_snr: rig_info.plans_by_use().0.min_snr_for_unwrapping().max(Settings::default().min_snr)
                as f32,
        };
        let first = candidates.probe(Acquisition::default().relative_exposure());
        probes.probe(camera, first, &mut reasons_in)?;
        if camera.limits().is_none() {
            return Ok(probes);
        }
        let clips: fn(&PixelSample) -> bool = |sample| sample.is_clipped;
        let is_faint: fn(&PixelSample) -> bool = |sample| !sample.is_clipped && sample.snr() < MEASURED_SNR;
        for (ratio, needs_more) in [(1.0 / PROBE_RATIO, clips), (PROBE_RATIO, is_faint)] {
            let mut last = first;
            for _ in 0..PROBES_EACH_WAY {
                let next = candidates.probe(last.relative_exposure() * ratio);
                let unserved = probes.samples.iter().flatten().filter(|sample| needs_more(sample)).count();
                if next == last || unserved as f64 <= NEGLIGIBLE_SHARE * probes.samples.len() as f64 {
                    break;
                }
                probes.probe(camera, next, &mut reasons_in)?;
                last = next;
            }
        }
        Ok(probes)
    }

    fn probe<E: From<CameraError>>(
        &mut self,
        camera: &mut dyn Camera,
        acquisition: Acquisition,
        reasons_in: impl FnOnce(&Recording) -> Result<Vec<u8>, E>,
    ) -> Result<(), E> {
        camera.set_acquisitions(&[acquisition])?;
        let recording = Recording::acquire(camera)?;
        let reasons = reasons_in(&recording)?;
        let sampled = self.pixels.iter().copied().zip(self.samples.iter().copied());
        (self.pixels, self.samples) =
            sampled.filter(|&(pixel, _)| reasons.get(pixel) != Some(&(Reason::Cropped as u8))).unzip();

        let Recording { rig_info, mut frames, .. } = recording;
        let (layout, (plan, _)) = (rig_info.layout, rig_info.plans_by_use());
        for index in 0..layout.acquisitions {
            let acquisition = rig_info.acquisitions.get(index).copied().unwrap_or_default();
            let noise = noise::measure(&layout, &frames, plan, index);
            let frames = Frames::new(layout, &mut frames);
            for (&pixel, best) in self.pixels.iter().zip(&mut self.samples) {
                let new = PixelSample::measure(
                    &frames,
                    plan,
                    index * rig_info.layout.frames,
                    pixel,
                    acquisition,
                    &noise,
                );
                if best.is_none_or(|old| is_better(&new, &old)) {
                    *best = Some(new);
                }
            }
        }
        Ok(())
    }

    /// The score of `acquisition` for each pixel that the projector lights: 0 if the pixel would be lost,
    /// about three quarters if it would just be kept, and 1 with a good signal.
    pub fn scores(&self, acquisition: Acquisition) -> Vec<f32> {
        let score = |sample: &PixelSample| {
            let predicted = sample.predict(acquisition);
            // A pixel that always clipped is brighter than its sample says.
            let max_peak = if sample.is_clipped { MAX_PEAK / 2.0 } else { MAX_PEAK };
            if predicted.peak > max_peak * self.full_scale {
                return 0.0;
            }
            let snr = predicted.snr();
            let margin = (snr / self.min_snr).min(predicted.modulation / (MIN_MODULATION * self.full_scale));
            let chance = ((margin - 0.8) / 0.6).clamp(0.0, 1.0);
            // The last term only settles ties, towards more signal.
            chance * (0.7 + 0.3 * (snr / GOOD_SNR).min(1.0) + 0.003 * snr.ln_1p())
        };
        self.samples
            .iter()
            .flatten()
            .filter(|sample| sample.is_clipped || sample.snr() >= LIT_SNR)
            .map(score)
            .collect()
    }
}

/// Unclipped before clipped; then the clearer signal, or the darker of two that clip.
fn is_better(new: &PixelSample, old: &PixelSample) -> bool {
    match (new.is_clipped, old.is_clipped) {
        (false, false) => new.snr() > old.snr(),
        (true, true) => new.acquisition.relative_exposure() < old.acquisition.relative_exposure(),
        (_, old_clips) => old_clips,
    }
}
