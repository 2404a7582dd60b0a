//! The library's front door.

mod series;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::assistant::{self, AmbientLight};
use crate::camera::{Camera, CameraError, Description, Link};
use crate::cloud::{Cloud, Output};
use crate::compute::{
    ComputeError, ComputeOptions, DeviceChoice, DeviceInfo, Fault, FrameStore, Pipeline, Session, select,
};
use crate::frames::FrameLayout;
use crate::io::Recording;
use crate::settings::Acquisition;
use crate::{Error, Settings, Settings2d};

/// A camera and the OpenCL pipeline that turns its frames into clouds.
pub struct Scanner {
    camera: Box<dyn Camera>,
    options: ComputeOptions,
    /// Gone from the moment that a device fails until the next capture.
    compute: Option<Compute>,
    device: DeviceInfo,
    fallback_from: Option<ComputeError>,
    has_last_frames: bool,
    /// Applied to each capture.
    pub settings: Settings,
    /// Applied to each 2D capture.
    pub settings_2d: Settings2d,
}

/// Everything that belongs to the device.
struct Compute {
    pipeline: Pipeline,
    frames: FrameStore,
    /// For a 2D capture, and for every other one of a series.
    spare_frames: Option<FrameStore>,
}

impl Scanner {
    /// Chooses a device and builds the kernels for this camera, so that no capture waits for that.
    pub fn open(camera: impl Camera + 'static, options: &ComputeOptions) -> Result<Self, Error> {
        let description = camera.description();
        check_layout(description)?;
        let selected = select::first_working(options, |session| Compute::new(session, description))?;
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
            compute: Some(selected.value),
            device,
            fallback_from,
            has_last_frames: false,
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
        self.capture_adding(outputs, |stamp| {
            acquired(stamp);
            Vec::new()
        })
    }

    /// As [`Self::capture_with`], and `acquired` may ask for more outputs. The scene may have moved by
    /// then, so one that has no buffer free is left out, and fails nothing.
    pub(crate) fn capture_adding(
        &mut self,
        outputs: &[Output],
        acquired: impl FnOnce(SystemTime) -> Vec<Output>,
    ) -> Result<Cloud, Error> {
        check_outputs(self.description(), outputs)?;
        let layout = self.apply_settings()?;
        let cloud = self.with_compute(|scanner, Compute { pipeline, frames, .. }| {
            check_room(pipeline, outputs)?;
            frames.reshape(layout).map_err(on(&scanner.device))?;
            let stamp = frames.fill(|frames| scanner.camera.acquire(frames))?;
            let mut all = acquired(stamp);
            all.retain(|&output| pipeline.has_room(&[output]));
            all.extend(outputs);
            check_outputs(scanner.description(), &all)?;
            pipeline.decode(frames, &all, &scanner.settings, stamp).map_err(on(&scanner.device))
        })?;
        self.has_last_frames = true;
        Ok(cloud)
    }

    /// Takes one evenly lit picture, as [`Cloud::rgba`]. `acquired` is as for [`Self::capture_with`].
    pub fn capture_2d(&mut self, acquired: impl FnOnce(SystemTime)) -> Result<Cloud, Error> {
        self.settings_2d.check()?;
        let Settings2d { acquisition, pixel_sampling, colour_balance, colour_gamma } = self.settings_2d;
        let settings = Settings { pixel_sampling, colour_balance, colour_gamma, ..Settings::default() };
        let layout = self.description().layout;
        self.with_compute(|scanner, Compute { pipeline, frames, spare_frames }| {
            check_room(pipeline, &[Output::Colour])?;
            let picture =
                shaped(spare_frames, pipeline, layout.of_photograph()).map_err(on(&scanner.device))?;
            let (frames, stamp) =
                match picture.fill(|it| scanner.camera.acquire_2d(acquisition.as_ref(), it))? {
                    Some(stamp) => (picture, stamp),
                    None => {
                        frames.reshape(layout).map_err(on(&scanner.device))?;
                        let stamp = frames.fill(|frames| scanner.camera.acquire(frames))?;
                        (frames, stamp)
                    }
                };
            acquired(stamp);
            pipeline.decode(frames, &[Output::Colour], &settings, stamp).map_err(on(&scanner.device))
        })
    }

    /// Takes trial exposures, and [suggests](assistant::suggest) acquisitions for the scene.
    pub fn suggest_acquisitions(
        &mut self,
        max_capture_time: Duration,
        ambient_light: AmbientLight,
    ) -> Result<Vec<Acquisition>, Error> {
        self.has_last_frames = false;
        Ok(assistant::suggest(self.camera.as_mut(), max_capture_time, ambient_light)?)
    }

    /// A copy of the last capture's frames, if that was a single 3D one and succeeded.
    pub fn last_frames(&self) -> Option<Recording> {
        let frames = &self.compute.as_ref().filter(|_| self.has_last_frames)?.frames;
        let is_described = frames.layout() == self.description().layout;
        is_described
            .then(|| Recording { description: self.description().clone(), frames: frames.bytes().into() })
    }

    pub(crate) fn session(&mut self) -> Result<Arc<Session>, Error> {
        self.with_compute(|_, compute| Ok(compute.pipeline.session().clone()))
    }

    /// Tells the camera its part of the settings, and returns what its frames will then be.
    fn apply_settings(&mut self) -> Result<FrameLayout, Error> {
        self.has_last_frames = false;
        self.settings.check()?;
        let before = self.description().layout;
        self.camera.set_acquisitions(&self.settings.acquisitions)?;
        let layout = self.description().layout;
        // The kernels were built for everything else in it.
        if layout != (FrameLayout { acquisitions: layout.acquisitions, ..before }) {
            self.compute = None;
        }
        check_layout(self.description()).map(|()| layout)
    }

    /// Sets OpenCL up again if the device has failed, and drops it all if it fails in `work`.
    fn with_compute<T>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Compute) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.has_last_frames = false;
        let mut compute = match self.compute.take() {
            Some(compute) => compute,
            None => {
                let rig = self.camera.description();
                let selected = select::first_working(&self.options, |session| Compute::new(session, rig))?;
                (self.fallback_from, self.device) = (selected.fallback_from(), selected.device);
                selected.value
            }
        };
        let result = work(self, &mut compute);
        if !matches!(&result, Err(Error::Compute(error)) if !error.is_refusal()) {
            self.compute = Some(compute);
        }
        result
    }
}

impl Compute {
    fn new(session: Arc<Session>, rig: &Description) -> Result<Self, Fault> {
        Pipeline::new(session, rig).map(|(pipeline, frames)| Self { pipeline, frames, spare_frames: None })
    }
}

/// The store in `place`, made if there is none, ready for frames of `layout`.
fn shaped<'a>(
    place: &'a mut Option<FrameStore>,
    pipeline: &Pipeline,
    layout: FrameLayout,
) -> Result<&'a mut FrameStore, Fault> {
    let store = place.take().map_or_else(|| pipeline.new_store(layout), Ok)?;
    let store = place.insert(store);
    store.reshape(layout).map(|()| store)
}

pub(crate) fn on(device: &DeviceInfo) -> impl Fn(Fault) -> Error {
    |fault| ComputeError::from(fault.on(device)).into()
}

fn check_room(pipeline: &Pipeline, outputs: &[Output]) -> Result<(), Error> {
    if pipeline.has_room(outputs) { Ok(()) } else { Err(Error::BuffersInUse) }
}

fn check_layout(rig: &Description) -> Result<(), Error> {
    if rig.is_consistent() {
        return Ok(());
    }
    Err(Error::Layout { layout: rig.layout, pattern_frames: rig.patterns.frame_count() })
}

/// Whether a rig can give `outputs`. It needs no OpenCL, so callers can ask before they open one.
pub fn check_outputs(rig: &Description, outputs: &[Output]) -> Result<(), Error> {
    let needs_depth =
        outputs.iter().any(|output| !matches!(output, Output::Colour | Output::Snr | Output::Codes));
    match (needs_depth, &rig.calibration, rig.depth_calibration()) {
        (true, None, _) => Err(Error::NoCalibration),
        (true, _, None) => Err(Error::AxisBlindToDepth(rig.plans_by_use().0.axis)),
        _ => Ok(()),
    }
}
