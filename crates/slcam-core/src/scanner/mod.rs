//! A camera and a decoder together: the library's main entry point.

mod recorded;
mod source;

use std::path::Path;
use std::time::{Duration, SystemTime};

use nalgebra::Point2;

pub use self::recorded::{RecordedScans, Sighting, measure_each};
pub use self::source::{open_live, try_rig};
use crate::Error;
use crate::assistant::{self, AmbientLight};
use crate::calibration::Scan;
use crate::cloud::{Cloud, Output};
use crate::compute::ComputeOptions;
use crate::decoder::{CameraPoseAt, DecodeError, Decoder, placed};
use crate::frames::{Frames, Recording, RigInfo};
use crate::geometry::Calibration;
use crate::projector::StillImage;
use crate::rig::{Camera, CameraError, LinkStatus};
use crate::settings::{Acquisition, PixelSampling, Resampling, Settings, Settings2d};

/// How often a bad capture is taken again.
const MAX_RETAKES: usize = 2;

/// A camera, and the decoder that turns its frames into clouds.
pub struct Scanner {
    pub(crate) camera: Box<dyn Camera>,
    pub(crate) decoder: Decoder,
    /// Applied to each capture.
    pub settings: Settings,
    /// Applied to each 2D capture.
    pub settings_2d: Settings2d,
}

impl Scanner {
    /// Chooses a device and builds the kernels for this camera, so that no capture waits for that.
    ///
    /// # Errors
    /// If no allowed OpenCL device works.
    pub fn open(camera: impl Into<Box<dyn Camera>>, options: &ComputeOptions) -> Result<Self, Error> {
        let camera = camera.into();
        let decoder = Decoder::open(camera.rig_info(), options)?;
        let settings = camera.settings().cloned().unwrap_or_default();
        Ok(Self { camera, decoder, settings, settings_2d: Settings2d::default() })
    }

    /// The rig, with the acquisitions of the last capture.
    pub fn rig_info(&self) -> &RigInfo {
        self.decoder.rig_info()
    }

    /// The decoder, which knows the device and holds the last capture's frames.
    pub fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    /// The connection to the rig, as it was last seen.
    pub fn link(&self) -> LinkStatus {
        self.camera.link()
    }

    /// Checks the connection to the rig, and makes it again if it was lost.
    pub fn keep_connected(&mut self) -> Result<(), CameraError> {
        self.camera.keep_connected()
    }

    /// Acquires frames and computes `outputs` from them, and nothing else. A bad capture is taken again,
    /// up to twice, if its cause may have passed.
    ///
    /// # Errors
    /// If the verdict stays `bad`, a setting is out of range, the rig cannot give an output, eight
    /// earlier clouds are still alive, or the rig or the device fails. The next capture then connects or
    /// sets OpenCL up again.
    pub fn capture(&mut self, outputs: &[Output]) -> Result<Cloud, Error> {
        self.capture_adding(outputs, Vec::new)
    }

    /// As [`Self::capture`], and once the frames are in, `late_outputs` may ask for more. The light has
    /// been on by then, so one that has no buffer free is left out, and fails nothing.
    pub(crate) fn capture_adding(
        &mut self,
        outputs: &[Output],
        mut late_outputs: impl FnMut() -> Vec<Output>,
    ) -> Result<Cloud, Error> {
        // A camera that cannot choose its exposure is a replay, whose frames would be the same again.
        let mut retakes_left = if self.camera.limits().is_some() { MAX_RETAKES } else { 0 };
        loop {
            self.check_outputs(outputs)?;
            self.acquire()?;
            let mut all_outputs = late_outputs();
            all_outputs.retain(|&output| self.check_outputs(&[output]).is_ok());
            all_outputs.extend(outputs);
            match self.decoder.decode(&self.settings, &all_outputs) {
                Err(DecodeError::BadCapture(cloud))
                    if retakes_left > 0 && cloud.report.is_worth_retaking() =>
                {
                    log::warn!("{}; taking it again", cloud.report);
                    retakes_left -= 1;
                }
                result => return Ok(result?),
            }
        }
    }

    /// Whether a capture could give `outputs` now: the rig can, and a buffer is free for each.
    pub fn check_outputs(&self, outputs: &[Output]) -> Result<(), Error> {
        Ok(self.decoder.check_outputs(outputs)?)
    }

    fn acquire(&mut self) -> Result<SystemTime, Error> {
        self.apply_settings()?;
        self.decoder.fill(|frames| Ok(self.camera.acquire(frames)?))
    }

    /// Decodes the last capture's frames again, with other settings or another calibration.
    ///
    /// # Errors
    /// As for [`Decoder::decode`].
    pub fn decode(&mut self, outputs: &[Output]) -> Result<Cloud, Error> {
        Ok(self.decoder.decode(&self.settings, outputs)?)
    }

    /// As [`Decoder::set_calibration`]. It replaces the camera's own calibration in all later captures.
    pub fn set_calibration(&mut self, calibration: Calibration) -> Result<(), Error> {
        Ok(self.decoder.set_calibration(calibration)?)
    }

    /// From now on, this tells where the camera is in the frame of the region's box.
    pub fn follow_camera_pose(&mut self, camera_pose_at: CameraPoseAt) {
        self.decoder.camera_pose_at = Some(camera_pose_at);
    }

    /// The settings with the camera's present pose, if their box needs it and the scanner follows one.
    pub(crate) fn placed_now(&self, settings: &Settings) -> Result<Settings, DecodeError> {
        placed(settings, self.decoder.camera_pose_at.as_ref(), SystemTime::now())
    }

    /// Captures a calibration board. Of the settings, only the acquisitions apply.
    pub fn scan(&mut self) -> Result<Scan, Error> {
        // The buffers that a scan shares with captures must be free before the light goes on.
        if self.rig_info().depth_calibration().is_some() {
            self.check_outputs(&[Output::Depth])?;
        }
        self.acquire()?;
        Ok(Scan::decode(&mut self.decoder)?)
    }

    /// Takes a capture's frames, and does not decode them.
    pub fn record(&mut self) -> Result<Recording, Error> {
        self.acquire()?;
        Ok(self.decoder.recording()?)
    }

    /// Runs `work` with both of the projector's axes coded, if the rig can. Its frames are not kept.
    pub fn with_both_axes<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let result = self.camera.code_both_axes(true).map_err(Error::from).and_then(|()| work(self));
        self.camera.code_both_axes(false)?;
        // The usual kernels are built again now, so that no capture waits for that.
        let restored = self.apply_settings().and_then(|()| Ok(self.decoder.session()?));
        result.and_then(|value| restored.map(|_| value))
    }

    /// The file that a live rig's calibration comes from.
    pub fn calibration_path(&self) -> Option<&Path> {
        self.camera.calibration_path()
    }

    /// Shows an image until the next 3D capture; with none, goes dark. Meanwhile it is the light of 2D captures.
    ///
    /// # Errors
    /// If the image is of another size than the projector's, or that cannot show it.
    pub fn project(&mut self, image: Option<StillImage>) -> Result<(), Error> {
        let needed = self.rig_info().patterns.projector();
        if let Some(found) = image.as_ref().map(StillImage::size).filter(|&found| found != needed) {
            return Err(CameraError::ImageSize { found, needed }.into());
        }
        Ok(self.camera.project(image)?)
    }

    /// Whether the projector is showing such an image.
    pub fn is_projecting(&self) -> bool {
        self.camera.is_projecting()
    }

    /// Takes one evenly lit image, as [`Cloud::rgba`]. `acquired` is given the stamp as soon as the
    /// scene or the camera may move.
    ///
    /// # Errors
    /// As for [`Self::capture`].
    pub fn capture_2d(&mut self, acquired: impl FnOnce(SystemTime)) -> Result<Cloud, Error> {
        self.capture_2d_as(&[Output::Colour], acquired)
    }

    /// The same, for `outputs` that are colour images.
    pub(crate) fn capture_2d_as(
        &mut self,
        outputs: &[Output],
        acquired: impl FnOnce(SystemTime),
    ) -> Result<Cloud, Error> {
        self.settings_2d.check()?;
        self.check_outputs(outputs)?;
        let Settings2d { acquisition, pixel_sampling, colour_balance, colour_gamma } = self.settings_2d;
        let settings = Settings { pixel_sampling, colour_balance, colour_gamma, ..Settings::default() };
        let Self { camera, decoder, .. } = self;
        match decoder.fill_2d(|frames| Ok::<_, Error>(camera.acquire_2d(acquisition.as_ref(), frames)?))? {
            Some(stamp) => {
                acquired(stamp);
                Ok(decoder.decode_2d(&settings, outputs, stamp)?)
            }
            None => {
                // This camera has no 2D capture of its own, so the image comes from a whole capture.
                let stamp = decoder.fill(|frames| Ok::<_, Error>(camera.acquire(frames)?))?;
                acquired(stamp);
                Ok(decoder.decode_colour(&settings, outputs)?)
            }
        }
    }

    /// Captures repeatedly, until `next` gives no outputs or a capture fails. Each acquisition overlaps
    /// the decoding of the one before.
    ///
    /// `next` may wait until a capture is due. It and `acquired` run on this thread, `deliver` on another.
    pub fn capture_series(
        &mut self,
        next: impl FnMut() -> Option<Vec<Output>>,
        mut acquired: impl FnMut(SystemTime),
        deliver: impl FnMut(Cloud) + Send,
    ) -> Result<(), Error> {
        self.apply_settings()?;
        let acquire = |frames: &mut Frames| {
            let stamp = self.camera.acquire(frames)?;
            acquired(stamp);
            Ok(stamp)
        };
        self.decoder.decode_series(&self.settings, next, acquire, deliver)
    }

    /// Takes trial exposures, and [suggests](assistant::suggest) acquisitions for the settings' region of interest,
    /// or else for the whole scene.
    ///
    /// # Errors
    /// If the rig fails.
    pub fn suggest_acquisitions(
        &mut self,
        max_capture_time: Duration,
        ambient_light: AmbientLight,
    ) -> Result<Vec<Acquisition>, Error> {
        let has_region = self.settings.depth_crop || self.settings.box_crop;
        let Some(calibration) = self.decoder.rig_info().depth_calibration().filter(|_| has_region).cloned()
        else {
            return Ok(assistant::suggest(self.camera.as_mut(), max_capture_time, ambient_light)?);
        };
        self.settings.check()?;
        let settings = Settings {
            pixel_sampling: PixelSampling::All,
            resampling: Resampling::Disabled,
            crop_images: false,
            ..self.placed_now(&self.settings)?.without_filters()
        };
        let Self { camera, decoder, .. } = self;
        let (region, lens) = (settings.region(), calibration.camera);
        let may_show = |pixel: usize| {
            let width = lens.size.width as usize;
            lens.ray(Point2::new(pixel % width, pixel / width).cast()).is_some_and(|ray| region.meets(&ray))
        };
        let reasons_in = |probe: &Recording| {
            let mut probe = probe.clone();
            probe.rig_info.calibration = Some(calibration.clone());
            decoder.load(&probe)?;
            let reasons = decoder.decode(&settings, &[Output::Reasons])?.reasons;
            decoder.forget_frames();
            Ok(reasons.as_deref().unwrap_or_default().to_vec())
        };
        assistant::suggest_within(camera.as_mut(), max_capture_time, ambient_light, may_show, reasons_in)
    }

    /// Tells the camera its part of the settings, and the decoder what the frames will then be.
    fn apply_settings(&mut self) -> Result<(), Error> {
        self.decoder.forget_frames();
        self.settings.check()?;
        self.camera.project(None)?;
        self.camera.set_acquisitions(&self.settings.acquisitions)?;
        let calibration = self.rig_info().calibration.clone();
        Ok(self.decoder.set_rig_info(RigInfo { calibration, ..self.camera.rig_info().clone() })?)
    }
}

impl std::fmt::Debug for Scanner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scanner")
            .field("decoder", &self.decoder)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
