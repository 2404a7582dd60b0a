//! Takes a burst again until it is valid, and learns from the invalid ones.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

use super::burst::{Burst, BurstError, Cue, Ending};
use super::devices::Devices;
use super::pacing::Pacing;
use super::samples::{self, Samples};
use crate::frames::{FrameLayout, Frames};
use crate::projector::{StillImage, Timing};
use crate::rig::CameraError;
use crate::sensor::{Sensor, Trigger};
use crate::settings::Acquisition;

/// Invalid bursts in a row, with nothing to learn from them, after which the devices are to be opened again.
const MAX_FAILURES: usize = 2;
/// As a share of full scale.
const MAX_BLACK_OVER_WHITE: f64 = 0.01;

/// What lights a burst.
#[derive(Clone, Copy)]
pub(super) enum Light<'a> {
    /// The patterns, from this one on.
    Patterns(usize),
    /// An image, which stays on.
    Still(&'a StillImage),
}

pub(super) struct Bursts {
    pub trigger: Trigger,
    pub cancel: Arc<AtomicBool>,
    pub pacing: Pacing,
    /// How many bursts have been taken again.
    pub retries: u64,
    /// Since the last valid burst: the invalid ones, and those of them that taught nothing.
    tries: usize,
    failures: usize,
}

impl Bursts {
    pub fn new(trigger: Trigger, cancel: Arc<AtomicBool>) -> Self {
        Self { trigger, cancel, pacing: Pacing::default(), retries: 0, tries: 0, failures: 0 }
    }

    pub fn forget_failures(&mut self) {
        (self.tries, self.failures) = (0, 0);
    }

    /// Fills `planes`, and returns the time at which the valid burst began.
    pub fn take(
        &mut self,
        devices: &mut Devices,
        light: Light,
        acquisition: Acquisition,
        frames: &mut Frames,
        planes: Range<usize>,
    ) -> Result<SystemTime, CameraError> {
        self.repeat(|bursts, timing| {
            let Self { trigger, cancel, pacing, .. } = bursts;
            *timing = devices.prepare(light, acquisition, pacing.gap)?;
            let start = SystemTime::now();
            let Devices { projector, sensor, white_then_black, .. } = devices;
            let is_sequence = matches!((light, trigger), (Light::Patterns(_), Trigger::Line(_)));
            let white = white_then_black.filter(|_| is_sequence && acquisition.brightness > 0.0);
            let ending = match (light, trigger) {
                (Light::Still(_), Trigger::Line(_)) => Ending::MoreFrames,
                _ if is_sequence && white.is_none() => Ending::Silence,
                _ => Ending::AtOnce,
            };
            let light = &mut |cue| match (light, cue) {
                (Light::Still(_), _) => Ok(1),
                (Light::Patterns(first), Cue::Show(frame)) => Ok(projector.show(first + frame)?),
                (Light::Patterns(_), Cue::End) => Ok(projector.dark().map(|()| 0)?),
            };
            let mut burst = Burst { light, trigger, timing: *timing, pacing: *pacing, ending, cancel };
            unless_gone(burst.run(sensor.as_mut(), frames, planes.clone()), sensor.as_mut())?;
            let is_shifted = |frames: Frames| {
                let level = |frame| samples::mean(&samples::of_plane(&frames, planes.start + frame));
                white.is_some_and(|white| level(white + 1) > level(white) + MAX_BLACK_OVER_WHITE)
            };
            let (first, second) = frames.reborrow().into_cameras();
            if is_shifted(first) || second.is_some_and(is_shifted) {
                let reason =
                    "the black frame is brighter than the white one, so the frames are not their patterns'";
                return Err(BurstError::glitch(reason.into()));
            }
            Ok(start)
        })
    }

    /// Samples of each frame of the patterns.
    pub fn sample_patterns(
        &mut self,
        devices: &mut Devices,
        acquisition: Acquisition,
    ) -> Result<Vec<Samples>, CameraError> {
        let count = devices.frame_count;
        let layout = layout_of(devices.sensor.as_ref(), count);
        samples::of_burst(layout, |frames| {
            self.take(devices, Light::Patterns(0), acquisition, frames, 0..count)
        })
    }

    /// Samples of `count` frames under a software trigger. `before` is called ahead of each, and sees to the light.
    pub fn sample(
        &mut self,
        sensor: &mut dyn Sensor,
        acquisition: Acquisition,
        count: usize,
        ending: Ending,
        before: impl FnMut(usize) -> Result<(), CameraError>,
    ) -> Result<Vec<Samples>, CameraError> {
        samples::of_burst(layout_of(sensor, count), |frames| {
            self.trigger_each(sensor, acquisition, frames, ending, before)
        })
    }

    /// The same, with the whole frames.
    pub fn trigger_each(
        &mut self,
        sensor: &mut dyn Sensor,
        acquisition: Acquisition,
        frames: &mut Frames,
        ending: Ending,
        mut before: impl FnMut(usize) -> Result<(), CameraError>,
    ) -> Result<(), CameraError> {
        let count = frames.layout().frames;
        let exposure = sensor.set_exposure(acquisition)?.exposure_time();
        let readout = sensor.limits()?.readout;
        self.repeat(|Self { cancel, pacing, .. }, timing| {
            *timing = Timing { exposure, period: exposure + readout.max(pacing.gap) };
            let light = &mut |cue| if let Cue::Show(frame) = cue { before(frame).map(|()| 1) } else { Ok(0) };
            let mut burst = Burst {
                light,
                trigger: &Trigger::Software,
                timing: *timing,
                pacing: *pacing,
                ending,
                cancel,
            };
            unless_gone(burst.run(sensor, frames, 0..count), sensor)
        })
    }

    /// `attempt` tells the timing that it uses.
    fn repeat<T>(
        &mut self,
        mut attempt: impl FnMut(&Self, &mut Timing) -> Result<T, BurstError>,
    ) -> Result<T, CameraError> {
        loop {
            let mut timing = Timing { exposure: Duration::ZERO, period: Duration::ZERO };
            let (reason, symptom) = match attempt(self, &mut timing) {
                Ok(value) => {
                    self.forget_failures();
                    return Ok(value);
                }
                Err(BurstError::Fatal(error)) => return Err(error),
                Err(BurstError::Invalid(reason, symptom)) => (reason, symptom),
            };
            self.tries += 1;
            let change = self.pacing.adapt(symptom, timing);
            self.failures += usize::from(change.is_none());
            if change.is_none() && self.failures >= MAX_FAILURES {
                return Err(CameraError::InvalidBurst { tries: self.tries, reason });
            }
            self.retries += 1;
            log::warn!("{reason}; {}", change.unwrap_or_else(|| "taking the burst again".into()));
        }
    }
}

pub(super) fn layout_of(sensor: &dyn Sensor, frames: usize) -> FrameLayout {
    FrameLayout {
        size: sensor.size(),
        bit_depth: sensor.format().bit_depth,
        frames,
        acquisitions: 1,
        colour: false,
        second_size: None,
    }
}

/// Another try at a camera that has gone would only take time.
fn unless_gone(outcome: Result<(), BurstError>, sensor: &mut dyn Sensor) -> Result<(), BurstError> {
    match outcome {
        Err(BurstError::Invalid(reason, _)) if !sensor.is_connected() => {
            Err(CameraError::InvalidBurst { tries: 1, reason }.into())
        }
        outcome => outcome,
    }
}
