//! The library's front door.

use std::time::SystemTime;

use crate::camera::{Camera, CameraError, Description, Link};
use crate::cloud::{Cloud, Output};
use crate::compute::{ComputeError, ComputeOptions, DeviceChoice, DeviceInfo, Pipeline, select};
use crate::io::Recording;
use crate::{Error, Settings, Settings2d};

/// A camera and the OpenCL pipeline that turns its frames into clouds.
pub struct Scanner {
    camera: Box<dyn Camera>,
    options: ComputeOptions,
    /// Gone from the moment that a device fails until the next capture.
    pipeline: Option<Pipeline>,
    device: DeviceInfo,
    fallback_from: Option<ComputeError>,
    /// Applied to each capture.
    pub settings: Settings,
    /// Applied to each 2D capture.
    pub settings_2d: Settings2d,
}

impl Scanner {
    /// Chooses a device and builds the kernels for this camera, so that no capture waits for that.
    pub fn open(camera: impl Camera + 'static, options: &ComputeOptions) -> Result<Self, Error> {
        let description = camera.description();
        if !description.is_consistent() {
            return Err(Error::Layout {
                layout: description.layout,
                pattern_frames: description.patterns.frame_count(),
            });
        }
        let selected = select::first_working(options, |session| Pipeline::new(session, description))?;
        let (device, fallback_from) = (selected.device.clone(), selected.fallback_from());
        if !device.kind.is_gpu() && options.device == DeviceChoice::Automatic && fallback_from.is_none() {
            log::info!("no GPU found; decoding on the CPU ({})", device.name);
        } else {
            log::info!("decoding on {} ({})", device.name, device.platform);
        }
        let mut options = options.clone();
        // A GPU that is lost later may vanish from the list, which must not pass for having none.
        if device.kind.is_gpu() && options.device == DeviceChoice::Automatic {
            options.device = DeviceChoice::Gpu;
        }
        Ok(Self {
            camera: Box::new(camera),
            options,
            pipeline: Some(selected.value),
            device,
            fallback_from,
            settings: Settings::default(),
            settings_2d: Settings2d::default(),
        })
    }

    /// The rig.
    pub fn description(&self) -> &Description {
        self.camera.description()
    }

    /// The connection to the rig, as it was last seen.
    pub fn link(&self) -> Link {
        self.camera.link()
    }

    /// Checks the connection to the rig, and makes it again if it was lost.
    pub fn keep_connected(&mut self) -> Result<(), CameraError> {
        self.camera.keep_connected()
    }

    /// The device that decodes.
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }

    /// Why the CPU stands in for a GPU, once after each time that this came about.
    pub fn take_fallback_reason(&mut self) -> Option<ComputeError> {
        self.fallback_from.take()
    }

    /// Acquires frames and computes `outputs` from them, and nothing else.
    ///
    /// If the device fails, this capture fails and the next one sets OpenCL up again.
    pub fn capture(&mut self, outputs: &[Output]) -> Result<Cloud, Error> {
        self.capture_with(outputs, |_| {})
    }

    /// As [`Self::capture`]. `acquired` hears the stamp as soon as the scene or the camera may move.
    pub fn capture_with(
        &mut self,
        outputs: &[Output],
        acquired: impl FnOnce(SystemTime),
    ) -> Result<Cloud, Error> {
        let announce = acquired;
        check_outputs(self.description(), outputs)?;
        let mut pipeline = self.take_pipeline()?;
        let acquired = if pipeline.has_room(outputs) {
            pipeline.fill(|frames| self.camera.acquire(frames)).map_err(Error::from)
        } else {
            Err(Error::BuffersInUse)
        };
        let result = acquired.and_then(|stamp| {
            announce(stamp);
            let cloud = pipeline.decode(outputs, &self.settings, stamp);
            Ok(cloud.map_err(|fault| ComputeError::from(fault.on(&self.device)))?)
        });
        if !matches!(result, Err(Error::Compute(_))) {
            self.pipeline = Some(pipeline);
        }
        result
    }

    /// Captures again and again, each acquisition beside the decoding of the one before, until `next`
    /// gives no outputs or a capture fails.
    ///
    /// `next` may wait until a capture is due. It and `acquired` run on this thread, `deliver` on another.
    pub fn capture_series(
        &mut self,
        mut next: impl FnMut() -> Option<Vec<Output>>,
        mut acquired: impl FnMut(SystemTime),
        mut deliver: impl FnMut(Cloud) + Send,
    ) -> Result<(), Error> {
        while let Some(outputs) = next() {
            deliver(self.capture_with(&outputs, &mut acquired)?);
        }
        Ok(())
    }

    /// Takes one evenly lit picture, as [`Cloud::rgba`]. `acquired` is as for [`Self::capture_with`].
    pub fn capture_2d(&mut self, acquired: impl FnOnce(SystemTime)) -> Result<Cloud, Error> {
        self.capture_with(&[Output::Colour], acquired)
    }

    /// Takes trial exposures, and [suggests](crate::assistant::suggest) acquisitions for the scene.
    pub fn suggest_acquisitions(
        &mut self,
        max_capture_time: std::time::Duration,
        ambient_light: crate::assistant::AmbientLight,
    ) -> Result<Vec<crate::settings::Acquisition>, Error> {
        Ok(crate::assistant::suggest(self.camera.as_mut(), max_capture_time, ambient_light)?)
    }

    /// A copy of the last capture's frames, if that was a 3D one and succeeded.
    pub fn last_frames(&self) -> Option<Recording> {
        let frames = self.pipeline.as_ref()?.frames()?.into();
        Some(Recording { description: self.description().clone(), frames })
    }

    pub(crate) fn pipeline(&mut self) -> Result<&Pipeline, ComputeError> {
        let pipeline = self.take_pipeline()?;
        Ok(self.pipeline.insert(pipeline))
    }

    fn take_pipeline(&mut self) -> Result<Pipeline, ComputeError> {
        if let Some(pipeline) = self.pipeline.take() {
            return Ok(pipeline);
        }
        let rig = self.camera.description();
        let selected = select::first_working(&self.options, |session| Pipeline::new(session, rig))?;
        self.fallback_from = selected.fallback_from();
        self.device = selected.device;
        Ok(selected.value)
    }
}

/// Whether a rig can give `outputs`. It needs no OpenCL, so callers can ask before they open one.
pub fn check_outputs(rig: &Description, outputs: &[Output]) -> Result<(), Error> {
    let needs_depth = outputs.iter().any(|output| matches!(output, Output::Points | Output::Depth));
    match (needs_depth, &rig.calibration, rig.depth_calibration()) {
        (true, None, _) => Err(Error::NoCalibration),
        (true, _, None) => Err(Error::AxisBlindToDepth(rig.plans_by_use().0.axis)),
        _ => Ok(()),
    }
}
