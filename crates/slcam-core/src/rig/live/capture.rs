//! What a connected rig takes: a capture's bursts, or one 2D image.

use std::ops::Range;
use std::time::{Instant, SystemTime};

use super::bursts::Light;
use super::devices::Devices;
use super::led_polarity;
use super::light_lock::LightLock;
use super::rig::LiveRig;
use super::video_response::VideoMeter;
use crate::frames::{FrameLayout, Frames, Mosaic};
use crate::projector::StillImage;
use crate::rig::CameraError;
use crate::sensor::Trigger;
use crate::settings::Acquisition;

impl LiveRig {
    pub fn take_capture(
        &mut self,
        devices: &mut Devices,
        frames: &mut Frames,
    ) -> Result<SystemTime, CameraError> {
        let count = self.rig_info.layout.frames;
        let light_lock = self.wait_for_turn(frames)?;
        self.measure(devices)?;
        let mut stamp = None;
        for (index, wanted) in self.acquisitions.wanted.clone().into_iter().enumerate() {
            let (acquisition, planes) =
                (self.acquisitions.possible(wanted), index * count..(index + 1) * count);
            let start = self.bursts.take(devices, Light::Patterns(0), acquisition, frames, planes)?;
            stamp.get_or_insert(start);
        }
        drop(light_lock);
        demosaic(devices, frames, self.rig_info.patterns.colour_frames());
        Ok(stamp.unwrap_or_else(SystemTime::now))
    }

    /// The mean of the sequence's evenly lit frames. A white frame of its own would cost a DLPC900
    /// an upload of all the patterns, and a DLPC350 may have none in its flash.
    pub fn take_2d(
        &mut self,
        devices: &mut Devices,
        wanted: Acquisition,
        frames: &mut Frames,
    ) -> Result<SystemTime, CameraError> {
        let evenly_lit = self.rig_info.patterns.colour_frames();
        // A projector that triggers the camera runs its whole sequence, and only all of it shows a missed trigger.
        let taken = if self.file.camera.trigger == Trigger::Software {
            evenly_lit.clone()
        } else {
            0..devices.frame_count
        };
        let first = taken.start;
        let layout = FrameLayout { frames: taken.len(), colour: false, ..*frames.layout() };
        let mut bytes = vec![0; layout.bytes()];
        let mut burst = Frames::new(layout, &mut bytes);
        let light_lock = self.wait_for_turn(frames)?;
        self.measure(devices)?;
        let acquisition = self.acquisitions.possible(wanted);
        let stamp =
            self.bursts.take(devices, Light::Patterns(first), acquisition, &mut burst, 0..layout.frames)?;
        drop(light_lock);

        let count = evenly_lit.len();
        let ((first_burst, second_burst), (first_image, second_image)) =
            (burst.into_cameras(), frames.reborrow().into_cameras());
        for (burst, mut image) in
            std::iter::once((first_burst, first_image)).chain(second_burst.zip(second_image))
        {
            let sum_at = |pixel| -> usize {
                evenly_lit.clone().map(|frame| usize::from(burst.sample(frame - first, pixel))).sum()
            };
            if let Some(mut plane) = image.planes().next() {
                plane.fill(
                    (0..burst.layout().size.pixels())
                        .map(|pixel| ((sum_at(pixel) + count / 2) / count) as u16),
                );
            }
        }
        demosaic(devices, frames, 0..1);
        Ok(stamp)
    }

    /// One frame of the scene under a still image.
    pub fn take_still(
        &mut self,
        devices: &mut Devices,
        image: &StillImage,
        wanted: Acquisition,
        frames: &mut Frames,
    ) -> Result<SystemTime, CameraError> {
        let acquisition = self.acquisitions.possible(Acquisition { brightness: 1.0, ..wanted });
        self.still_image = Some(image.clone());
        let stamp = self.bursts.take(devices, Light::Still(image), acquisition, frames, 0..1)?;
        demosaic(devices, frames, 0..1);
        Ok(stamp)
    }

    fn wait_for_turn(&self, frames: &mut Frames) -> Result<Option<LightLock>, CameraError> {
        let start = Instant::now();
        let light_lock = self.take_light_lock();
        frames.light_wait += start.elapsed();
        light_lock
    }

    pub fn take_light_lock(&self) -> Result<Option<LightLock>, CameraError> {
        LightLock::take(self.file.light_lock.as_deref(), &self.bursts.cancel)
    }

    /// Measures the projector through the camera, if that is still to do. It stays to do while the camera does not see
    /// the light, which the verdict then tells. Hold the light lock meanwhile.
    pub fn measure(&mut self, devices: &mut Devices) -> Result<(), CameraError> {
        if !devices.is_unmeasured() {
            return Ok(());
        }
        let acquisition =
            devices.limits.nearest(Acquisition { brightness: 1.0, ..self.acquisitions.wanted[0] });
        let Devices { projector, sensor, limits, .. } = &mut *devices;
        if let Some(video) = projector.video() {
            let mut meter = VideoMeter { bursts: &mut self.bursts, sensor: sensor.as_mut(), video, limits };
            let measured = meter
                .measure_latency(acquisition)
                .and_then(|step| step.iter().try_for_each(|step| meter.measure_response(step)));
            projector.dark()?;
            measured?;
        } else {
            led_polarity::check(&mut self.bursts, devices, acquisition)?;
        }
        if devices.is_unmeasured() {
            log::warn!(
                "the camera does not see the light of the {}; `slcam try-rig` says why",
                devices.projector.name()
            );
        } else if let Some(latency) = devices.projector.video().and_then(|video| video.latency()) {
            log::info!("the projector shows an image within {} ms", latency.as_millis());
            self.load(devices)?;
        }
        Ok(())
    }
}

fn demosaic(devices: &Devices, frames: &mut Frames, evenly_lit: Range<usize>) {
    if let Some(pattern) = devices.sensor.format().bayer {
        frames.demosaic(Mosaic { pattern, evenly_lit });
    }
}
