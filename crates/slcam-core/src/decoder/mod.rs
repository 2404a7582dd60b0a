//! Frames in, cloud out. A decoder knows no camera.

mod crop;
mod error;
mod self_test;
mod series;

use std::sync::Arc;
use std::time::SystemTime;

use nalgebra::Isometry3;
use parking_lot::Mutex;
use rayon::prelude::*;

pub use self::error::DecodeError;
pub(crate) use self::self_test::self_test;
use crate::cloud::{Cloud, Output};
use crate::compute::{
    ComputeError, ComputeOptions, DeviceChoice, DeviceInfo, Fault, FrameStore, Pipeline, Session, select,
};
use crate::frames::{FrameLayout, Frames, Recording, RigInfo};
use crate::geometry::Calibration;
use crate::settings::Settings;
use crate::verdict::Verdict;

/// Gives the camera's pose at a moment, in the frame of the region's box, or says why it cannot.
pub type CameraPoseAt = Arc<dyn Fn(SystemTime) -> Result<Isometry3<f64>, String> + Send + Sync>;

/// An OpenCL device, the kernels for one rig, and one capture's frames.
///
/// It keeps the frames, so it can decode them again with other settings or another calibration.
pub struct Decoder {
    rig_info: RigInfo,
    options: ComputeOptions,
    /// Gone from the moment that a device fails until frames are next loaded.
    state: Option<DeviceState>,
    device: DeviceInfo,
    fallback_reason: Mutex<Option<ComputeError>>,
    /// If it is set, it overrules the camera's pose in the settings.
    pub(crate) camera_pose_at: Option<CameraPoseAt>,
}

/// Everything that is lost with the device.
struct DeviceState {
    pipeline: Pipeline,
    frames: FrameStore,
    /// When the frames' acquisition began; none unless they are whole.
    stamp: Option<SystemTime>,
    /// For a 2D capture, and for every other capture of a series.
    spare_frames: Option<FrameStore>,
}

impl Decoder {
    /// Chooses a device and builds the kernels for this rig, so that no capture waits for that.
    ///
    /// # Errors
    /// If no allowed device works, or the rig's frames do not fit its patterns.
    pub fn open(rig_info: &RigInfo, options: &ComputeOptions) -> Result<Self, DecodeError> {
        check_layout(rig_info)?;
        let selected = select::first_working(options, |session| DeviceState::new(session, rig_info))?;
        let (device, fallback_reason) = (selected.device.clone(), selected.fallback_from());
        let is_automatic = options.device == DeviceChoice::Automatic;
        if !device.kind.is_gpu() && is_automatic && fallback_reason.is_none() {
            log::info!("no GPU found; decoding on the CPU ({})", device.name);
        } else {
            log::info!("decoding on {} ({})", device.name, device.platform);
        }
        let mut options = options.clone();
        // A GPU that is lost later may vanish from the list, which must not pass for having none.
        if device.kind.is_gpu() && is_automatic {
            options.device = DeviceChoice::Gpu;
        }
        Ok(Self {
            rig_info: rig_info.clone(),
            options,
            state: Some(selected.value),
            device,
            fallback_reason: Mutex::new(fallback_reason),
            camera_pose_at: None,
        })
    }

    /// The rig whose frames it decodes.
    pub fn rig_info(&self) -> &RigInfo {
        &self.rig_info
    }

    /// The device that decodes.
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }

    /// Takes a copy of a recording's frames, and its rig. Only another rig makes it build the kernels again.
    ///
    /// # Errors
    /// If the device fails, or the recording's parts do not fit each other.
    pub fn load(&mut self, recording: &Recording) -> Result<(), DecodeError> {
        const PART_BYTES: usize = 1 << 20;
        self.load_with(recording.rig_info.clone(), |frames| {
            let (found, needed) = (recording.frames.len(), frames.layout().bytes());
            if found != needed {
                return Err(DecodeError::FrameBytes { found, needed });
            }
            let parts =
                frames.bytes_mut().par_chunks_mut(PART_BYTES).zip(recording.frames.par_chunks(PART_BYTES));
            parts.for_each(|(to, from)| to.copy_from_slice(from));
            Ok(())
        })
    }

    /// The same for frames that `write` puts straight into the decoder's memory.
    pub fn load_with<E: From<DecodeError>>(
        &mut self,
        rig_info: RigInfo,
        write: impl FnOnce(&mut Frames) -> Result<(), E>,
    ) -> Result<(), E> {
        self.set_rig_info(rig_info)?;
        self.fill(|frames| write(frames).map(|()| SystemTime::now())).map(drop)
    }

    /// Computes `outputs`, and nothing else, from the frames that it holds.
    ///
    /// # Errors
    /// If the verdict is `bad`, it holds no frames, a setting is out of range, the rig cannot give an
    /// output, or eight earlier clouds are still alive. If the device fails, the frames are lost with it.
    pub fn decode(&mut self, settings: &Settings, outputs: &[Output]) -> Result<Cloud, DecodeError> {
        settings.check()?;
        self.check_outputs(outputs)?;
        let stamp = self.stamp()?;
        let settings = &placed(settings, self.camera_pose_at.as_ref(), stamp)?;
        let cloud =
            self.on_device(|state| state.pipeline.decode(&mut state.frames, outputs, settings, stamp))?;
        finish(cloud, &self.rig_info, outputs)
    }

    /// Triangulates with this calibration from now on. The frames stay.
    ///
    /// # Errors
    /// If the calibration is for another camera or projector, or the device fails.
    pub fn set_calibration(&mut self, calibration: Calibration) -> Result<(), DecodeError> {
        self.rig_info.check_calibration(&calibration)?;
        self.rig_info.calibration = Some(calibration);
        let rig_info = self.rig_info.clone();
        let result = self.on_device(|state| {
            state.pipeline = Pipeline::new(Arc::clone(state.pipeline.session()), &rig_info)?;
            state.pipeline.warm_up(&mut state.frames)
        });
        // The old kernels must not go on with the old calibration.
        result.inspect_err(|_| self.state = None)
    }

    /// A copy of the frames that it holds.
    ///
    /// # Errors
    /// If it holds none.
    pub fn recording(&self) -> Result<Recording, DecodeError> {
        let state = self.state.as_ref().filter(|state| state.stamp.is_some()).ok_or(DecodeError::NoFrames)?;
        Ok(Recording::new(self.rig_info.clone(), state.frames.to_vec()))
    }

    /// Whether it would decode the frames of the cloud with this stamp.
    pub(crate) fn holds(&self, stamp: SystemTime) -> bool {
        self.stamp().is_ok_and(|held| held == stamp)
    }

    /// A copy of the frames of the cloud with this stamp, unless they have been overwritten.
    pub(crate) fn frames_decoded_at(&self, stamp: SystemTime) -> Option<Vec<u8>> {
        let state = self.state.as_ref()?;
        let mut stores = std::iter::once(&state.frames).chain(&state.spare_frames);
        stores.find(|store| store.decoded == Some(stamp)).map(FrameStore::to_vec)
    }

    /// The projector codes of the second camera's frames, if it holds any.
    pub(crate) fn second_camera_codes(&mut self) -> Result<Option<Cloud>, DecodeError> {
        let Some(recording) = self.recording()?.of_second_camera() else { return Ok(None) };
        self.another_for(&recording)?.decode(&Settings::raw(), &[Output::Codes]).map(Some)
    }

    /// A second decoder on the same device, which holds this recording.
    pub(crate) fn another_for(&mut self, recording: &Recording) -> Result<Self, DecodeError> {
        let session = self.session()?;
        let state = self.on_device(|_| DeviceState::new(session, &recording.rig_info))?;
        let mut second = Self {
            rig_info: recording.rig_info.clone(),
            options: self.options.clone(),
            state: Some(state),
            device: self.device.clone(),
            fallback_reason: Mutex::default(),
            camera_pose_at: None,
        };
        second.load(recording).map(|()| second)
    }

    /// Whether the rig can give `outputs`, and a buffer is free for each.
    pub(crate) fn check_outputs(&self, outputs: &[Output]) -> Result<(), DecodeError> {
        check_outputs(&self.rig_info, outputs)?;
        self.state.as_ref().map_or(Ok(()), |state| check_room(&state.pipeline, outputs))
    }

    /// Why the CPU stands in for a GPU, once after each time that this came about.
    pub(crate) fn take_fallback_reason(&self) -> Option<ComputeError> {
        self.fallback_reason.lock().take()
    }

    pub(crate) fn frames(&mut self) -> Result<Frames<'_>, DecodeError> {
        let state = self.state.as_mut().filter(|state| state.stamp.is_some()).ok_or(DecodeError::NoFrames)?;
        Ok(state.frames.whole_frames())
    }

    pub(crate) fn session(&mut self) -> Result<Arc<Session>, DecodeError> {
        self.on_device(|state| Ok(Arc::clone(state.pipeline.session())))
    }

    /// Forgets the frames, and expects the next from this rig.
    pub(crate) fn set_rig_info(&mut self, rig_info: RigInfo) -> Result<(), DecodeError> {
        self.forget_frames();
        check_layout(&rig_info)?;
        if !have_same_kernels(&self.rig_info, &rig_info) {
            self.state = None;
        }
        self.rig_info = rig_info;
        Ok(())
    }

    pub(crate) fn forget_frames(&mut self) {
        if let Some(state) = &mut self.state {
            state.stamp = None;
        }
    }

    /// Lets `acquire` write the frames straight into pinned memory. It returns when they were taken.
    pub(crate) fn fill<E: From<DecodeError>>(
        &mut self,
        acquire: impl FnOnce(&mut Frames) -> Result<SystemTime, E>,
    ) -> Result<SystemTime, E> {
        let layout = self.rig_info.layout;
        self.forget_frames();
        self.on_device(|state| {
            state.frames.reshape(layout)?;
            let acquired = state.frames.fill(acquire);
            state.stamp = acquired.as_ref().ok().copied();
            Ok(acquired)
        })?
    }

    /// As [`Self::fill`], for the one frame of a 2D capture.
    pub(crate) fn fill_2d<T, E: From<DecodeError>>(
        &mut self,
        acquire: impl FnOnce(&mut Frames) -> Result<T, E>,
    ) -> Result<T, E> {
        let layout = self.rig_info.layout.of_2d();
        self.on_device(|DeviceState { pipeline, spare_frames, .. }| {
            Ok(reshaped(spare_frames, pipeline, layout)?.fill(acquire))
        })?
    }

    /// The colour images of what [`Self::fill_2d`] has just taken.
    pub(crate) fn decode_2d(
        &mut self,
        settings: &Settings,
        outputs: &[Output],
        stamp: SystemTime,
    ) -> Result<Cloud, DecodeError> {
        let layout = self.rig_info.layout.of_2d();
        self.on_device(|DeviceState { pipeline, spare_frames, .. }| {
            let frames = reshaped(spare_frames, pipeline, layout)?;
            pipeline.decode_2d(frames, outputs, settings, stamp)
        })
    }

    /// The colour images of the 3D frames that it holds, which are not judged.
    pub(crate) fn decode_colour(
        &mut self,
        settings: &Settings,
        outputs: &[Output],
    ) -> Result<Cloud, DecodeError> {
        let stamp = self.stamp()?;
        self.on_device(|state| state.pipeline.decode_2d(&mut state.frames, outputs, settings, stamp))
    }

    fn stamp(&self) -> Result<SystemTime, DecodeError> {
        self.state.as_ref().and_then(|state| state.stamp).ok_or(DecodeError::NoFrames)
    }

    /// Sets OpenCL up again if the device has failed, and drops it all if it fails in `work`.
    fn on_device<T>(
        &mut self,
        work: impl FnOnce(&mut DeviceState) -> Result<T, Fault>,
    ) -> Result<T, DecodeError> {
        let mut state = match self.state.take() {
            Some(state) => state,
            None => {
                let selected = select::first_working(&self.options, |session| {
                    DeviceState::new(session, &self.rig_info)
                })?;
                *self.fallback_reason.lock() = selected.fallback_from();
                self.device = selected.device;
                selected.value
            }
        };
        let result = work(&mut state);
        // A capture that was only too large has left the device as it was.
        if matches!(result, Ok(_) | Err(Fault::Memory { .. } | Fault::HostMemory { .. })) {
            self.state = Some(state);
        }
        result.map_err(|fault| ComputeError::from(fault.on(&self.device)).into())
    }
}

impl std::fmt::Debug for Decoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Decoder")
            .field("layout", &self.rig_info.layout)
            .field("device", &self.device.name)
            .finish_non_exhaustive()
    }
}

impl DeviceState {
    fn new(session: Arc<Session>, rig_info: &RigInfo) -> Result<Self, Fault> {
        let mut pipeline = Pipeline::new(Arc::clone(&session), rig_info)?;
        let mut frames = pipeline.new_store(rig_info.layout)?;
        pipeline.warm_up(&mut frames)?;
        self_test(&session)?;
        Ok(Self { pipeline, frames, stamp: None, spare_frames: None })
    }
}

/// The store in `place`, made if there is none, ready for frames of `layout`.
fn reshaped<'a>(
    place: &'a mut Option<FrameStore>,
    pipeline: &Pipeline,
    layout: FrameLayout,
) -> Result<&'a mut FrameStore, Fault> {
    let store = match place {
        Some(store) => store,
        None => place.insert(pipeline.new_store(layout)?),
    };
    store.reshape(layout)?;
    Ok(store)
}

/// The kernels are built for all of a rig but its acquisitions.
fn have_same_kernels(a: &RigInfo, b: &RigInfo) -> bool {
    a.layout == FrameLayout { acquisitions: a.layout.acquisitions, ..b.layout }
        && a.patterns == b.patterns
        && a.calibration == b.calibration
}

/// The settings with the camera's pose at the `stamp`, if they need one and it can be asked for.
pub(crate) fn placed(
    settings: &Settings,
    camera_pose_at: Option<&CameraPoseAt>,
    stamp: SystemTime,
) -> Result<Settings, DecodeError> {
    match camera_pose_at.filter(|_| settings.box_crop) {
        Some(pose_at) => Ok(settings.with_camera_at(&pose_at(stamp).map_err(DecodeError::NoCameraPose)?)),
        None => Ok(settings.clone()),
    }
}

/// Completes the pipeline's cloud, and refuses a bad one.
fn finish(cloud: Cloud, rig_info: &RigInfo, outputs: &[Output]) -> Result<Cloud, DecodeError> {
    let cloud = crop::cropped(Cloud { acquisitions: rig_info.acquisitions.clone(), ..cloud });
    // Codes alone are for looking into a rig, and no robot acts on them.
    let is_codes_alone = outputs.contains(&Output::Codes) && !needs_depth(outputs);
    if cloud.report.verdict != Verdict::Bad || cloud.settings.accept_bad_captures || is_codes_alone {
        return Ok(cloud);
    }
    Err(DecodeError::BadCapture(Box::new(cloud)))
}

fn needs_depth(outputs: &[Output]) -> bool {
    outputs
        .iter()
        .any(|output| !matches!(output, Output::Colour | Output::Snr | Output::Codes | Output::Reasons))
}

fn check_room(pipeline: &Pipeline, outputs: &[Output]) -> Result<(), DecodeError> {
    if pipeline.has_room(outputs) { Ok(()) } else { Err(DecodeError::BuffersInUse) }
}

fn check_layout(rig_info: &RigInfo) -> Result<(), DecodeError> {
    if rig_info.is_consistent() {
        return Ok(());
    }
    Err(DecodeError::Layout { layout: rig_info.layout, pattern_frames: rig_info.patterns.frame_count() })
}

/// Whether a rig can give `outputs`. It needs no OpenCL, so callers can ask before they open a decoder.
pub fn check_outputs(rig_info: &RigInfo, outputs: &[Output]) -> Result<(), DecodeError> {
    match (needs_depth(outputs), &rig_info.calibration, rig_info.depth_calibration()) {
        (true, None, _) => Err(DecodeError::NoCalibration),
        (true, _, None) => Err(DecodeError::AxisBlindToDepth(rig_info.plans_by_use().0.axis)),
        _ => Ok(()),
    }
}
