//! The first trial of a new rig, step by step. It needs no calibration, and proposes a rig file if there is none.

mod bare_rig;
mod first_scan;
mod proposal;
mod report;
mod steady_light;
mod triggers;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use self::bare_rig::BareRig;
use self::report::{Failure, Outcome, Steps};
pub use self::report::{Step, TrialReport};
use self::steady_light::{SteadyLight, View};
use super::burst::Ending;
use super::bursts::Bursts;
use super::devices::Devices;
use super::light_lock::LightLock;
use super::rig::LiveRig;
use super::video_response::VideoMeter;
use super::{LiveOptions, OpenError, check_cancel, reopen};
use crate::compute::ComputeOptions;
use crate::frames::Recording;
use crate::projector::{LedColour, ProjectorConfig};
use crate::rig::{Camera, CameraError, Purpose, RigFile};
use crate::sensor::{self, CameraConfig, CameraListing, Sensor, Trigger};
use crate::settings::Acquisition;

const TRIAL_FRAMES: usize = 8;

/// Tries the rig, and tells `listener` of each step as it ends. Only a faulty rig file or a cancellation is an error.
pub(crate) fn try_rig(
    options: &LiveOptions,
    compute: &ComputeOptions,
    listener: &mut dyn FnMut(&Step),
) -> Result<TrialReport, OpenError> {
    let read = |path: std::path::PathBuf| RigFile::read_for(&path, Purpose::Trying);
    let serial_number = options.serial_number.as_deref();
    let mut given =
        RigFile::known_in_advance(serial_number, options.rig_file.as_deref()).map(read).transpose()?;
    let found = sensor::find(serial_number, |_| true);
    if let (None, Ok(listing)) = (&given, &found) {
        given = RigFile::locate(listing.serial(), None).ok().map(read).transpose()?;
    }
    let listener = &mut |step: &Step| {
        if check_cancel(&options.cancel).is_ok() {
            listener(step);
        }
    };
    let mut trial = Trial {
        steps: Steps { report: TrialReport::new(), listener, last_end: Instant::now() },
        bursts: Bursts::new(Trigger::Software, Arc::clone(&options.cancel)),
        compute,
        given,
    };
    match found {
        Ok(listing) => trial.run(listing),
        Err(error) => trial.steps.note("camera", Err(error.into())),
    };
    check_cancel(&options.cancel)?;
    Ok(trial.steps.report)
}

struct Trial<'a> {
    steps: Steps<'a>,
    bursts: Bursts,
    compute: &'a ComputeOptions,
    /// The rig's own file, if it has one.
    given: Option<RigFile>,
}

impl Trial<'_> {
    /// Ends early at a failure that the later steps cannot do without.
    fn run(&mut self, listing: CameraListing) -> Option<()> {
        let outcome = self.open_camera(&listing);
        let mut sensor = self.steps.note("camera", outcome)?;
        let outcome = self.take_frames(sensor.as_mut());
        self.steps.note("frames", outcome)?;
        let outcome = self.open_projector(listing, sensor);
        let (mut devices, mut file, light_lock) = self.steps.note("projector", outcome)?;

        let outcome = self.find_light(&mut devices, &mut file);
        let view = self.steps.note("light", outcome)?;
        let outcome =
            SteadyLight { bursts: &mut self.bursts, devices: &mut devices }.check_manual_exposure(&view);
        self.steps.note("manual_exposure", outcome)?;
        if devices.projector.video().is_some() {
            self.measure_video(&mut devices, &file, &view)?;
        }
        self.check_steady_light(&mut devices, &mut file, &view)?;
        if devices.projector.video().is_none() {
            let lines = match &file.camera.trigger {
                Trigger::Line(line) => vec![line.clone()],
                Trigger::Software => devices.sensor.trigger_lines(),
            };
            let outcome = triggers::find_line(devices, &mut self.bursts, &mut file, &lines, &view);
            devices = self.steps.note("triggers", outcome)?;
        }
        // The rig takes it for each capture.
        drop(light_lock);
        self.scan(devices, file, &view)
    }

    fn open_camera(&mut self, listing: &CameraListing) -> Outcome<Box<dyn Sensor>> {
        self.steps.report.camera = Some(listing.clone());
        let config = self.given.as_ref().map_or_else(proposal::camera, |file| file.camera.clone());
        let sensor = sensor::open(listing, &CameraConfig { trigger: Trigger::Software, ..config })?;
        self.steps.report.camera_features = sensor.features();
        let CameraListing { model, transport, location, .. } = listing;
        let (size, bit_depth) = (sensor.size(), sensor.format().bit_depth);
        Ok((
            sensor,
            format!(
                "{model} {} ({transport}, {location}) gives {size} in {bit_depth} bits",
                listing.serial()
            ),
        ))
    }

    fn take_frames(&mut self, sensor: &mut dyn Sensor) -> Outcome<()> {
        let limits = sensor.limits()?;
        self.steps.report.timings_ms.insert("readout", milliseconds(limits.readout));
        let time =
            Acquisition::default().exposure_time().min(*limits.exposure.end()).max(*limits.exposure.start());
        let frames = self.bursts.sample(
            sensor,
            Acquisition::new(time, 1.0, 1.0),
            TRIAL_FRAMES,
            Ending::Silence,
            |_| Ok(()),
        );
        frames.map_err(|error| Failure(format!("{error}; check the cable, and run `slcam doctor`")))?;
        Ok(((), format!("{TRIAL_FRAMES} software triggers gave {TRIAL_FRAMES} whole frames")))
    }

    fn open_projector(
        &mut self,
        listing: CameraListing,
        sensor: Box<dyn Sensor>,
    ) -> Outcome<(Devices, RigFile, Option<LightLock>)> {
        let file = match &self.given {
            Some(file) => file.clone(),
            None => RigFile::new(
                proposal::camera(),
                proposal::choose_projector(!sensor.trigger_lines().is_empty())?,
            ),
        };
        let light_lock = LightLock::take(file.light_lock.as_deref(), &self.bursts.cancel)?;
        let mut devices = Devices::new(listing, sensor, file.projector.open()?);
        let (name, size) = (devices.projector.name(), devices.projector.size());
        self.steps.report.projector = Some(name.clone());
        devices.load_from(&file)?;
        Ok(((devices, file, light_lock), format!("the {name} answers, and is {size}")))
    }

    /// A DLP's colour goes into `file`.
    fn find_light(&mut self, devices: &mut Devices, file: &mut RigFile) -> Outcome<View> {
        let colours = match (&file.projector, devices.projector.leds()) {
            (
                ProjectorConfig::Dlpc900 { leds: None, colour: None, .. }
                | ProjectorConfig::Dlpc350 { leds: None, colour: None, .. },
                _,
            ) => LedColour::SINGLE.into(),
            (_, Some(leds)) if leds.is_on_trial() => leds.trial_colours(),
            _ => Vec::new(),
        };
        let found =
            SteadyLight { bursts: &mut self.bursts, devices }.find_light(file.acquisitions[0], &colours)?;
        if let ProjectorConfig::Dlpc900 { leds: None, colour: colour @ None, .. }
        | ProjectorConfig::Dlpc350 { leds: None, colour: colour @ None, .. } = &mut file.projector
        {
            *colour = devices.projector.leds().map(|leds| leds.colour());
            if let Some(other) = colour.filter(|&found| self.given.is_some() && found != LedColour::Green) {
                let name = format!("{other:?}").to_lowercase();
                return Err(Failure(format!(
                    "the green LED gives no light, but another does; set the projector's `colour: {name}`"
                )));
            }
        }
        Ok(found)
    }

    fn measure_video(&mut self, devices: &mut Devices, file: &RigFile, view: &View) -> Option<()> {
        let Devices { projector, sensor, limits, .. } = &mut *devices;
        let mut meter = VideoMeter {
            bursts: &mut self.bursts,
            sensor: sensor.as_mut(),
            video: projector.video()?,
            limits,
        };
        let outcome = meter
            .measure_latency(view.acquisition)
            .and_then(|step| step.ok_or(CameraError::UnsteadyPicture))
            .map(|step| {
                let seen = format!(
                    "a new image is in the camera's frames after {} ms at most",
                    step.latency.as_millis()
                );
                (step, seen)
            });
        let step = self.steps.note("latency", outcome.map_err(Failure::from))?;
        self.steps.report.timings_ms.insert("latency", milliseconds(step.latency));
        let outcome = meter.measure_response(&step).map(|()| {
            let [low, middle, high] = [64, 128, 191].map(|level| 100.0 * meter.video.response().light(level));
            ((), format!("levels of 25, 50 and 75% give {low:.0}, {middle:.0} and {high:.0}% of white; the patterns are corrected for that"))
        });
        // The limits follow from what was measured.
        let outcome = outcome.and_then(|passed| devices.load_from(file).map(|()| passed));
        self.steps.note("response", outcome.map_err(Failure::from))
    }

    /// The exposure that is found goes into `file`, if that is a proposed one.
    fn check_steady_light(&mut self, devices: &mut Devices, file: &mut RigFile, view: &View) -> Option<()> {
        let mut light = SteadyLight { bursts: &mut self.bursts, devices };
        let (best, peak) = match light.find_exposure(view) {
            Ok(found) => found,
            Err(failure) => return self.steps.note("exposure", Err(failure)),
        };
        // LEDs on trial do not give the light that the file's acquisitions are for.
        let is_on_trial = light.devices.projector.leds().is_some_and(|leds| leds.is_on_trial());
        let from_file = self.given.as_ref().filter(|_| !is_on_trial).map(|file| &file.acquisitions[..]);
        self.steps.note("exposure", steady_light::judge_exposure(best, peak, from_file));
        if self.given.is_none() {
            file.acquisitions = vec![best];
        }
        let used = light.devices.limits.nearest(file.acquisitions[0]);
        self.steps.note("flicker", light.check_flicker(view, used));
        Some(())
    }

    fn scan(&mut self, devices: Devices, file: RigFile, view: &View) -> Option<()> {
        let proposed_rig = self.given.is_none().then(|| proposal::entries(&file));
        let is_in_flash = matches!(file.projector, ProjectorConfig::Dlpc350 { .. });
        let outcome = self.capture(devices, file);
        let mut recording = self.steps.note("capture", outcome)?;
        self.steps.report.proposed_rig = proposed_rig;
        if let Some(outcome) = first_scan::check_focus(&mut recording, &view.lit) {
            self.steps.note("focus", outcome);
        }
        let cloud = match first_scan::decode(&recording, self.compute) {
            Ok(cloud) => cloud,
            Err(failure) => return self.steps.note("decoding", Err(failure)),
        };
        let projector = recording.rig_info.patterns.projector();
        self.steps.note("field_of_view", first_scan::check_field_of_view(&cloud, projector, &view.lit));
        if let Some(outcome) = first_scan::check_orientation(&cloud) {
            self.steps.note("orientation", outcome);
        }
        if let Some(second) = recording.of_second_camera() {
            let outcome = first_scan::decode(&second, self.compute)
                .and_then(|second| first_scan::check_second_camera(&cloud, &second, projector));
            self.steps.note("second_camera", outcome);
        }
        self.steps.note("decoding", first_scan::check_decoding(&cloud, &view.lit, is_in_flash))
    }

    /// As every other command would.
    fn capture(&mut self, devices: Devices, file: RigFile) -> Outcome<Recording> {
        let rig = LiveRig::new(devices, Box::new(reopen), file, Arc::clone(&self.bursts.cancel));
        let mut rig = rig.map_err(|error| Failure(error.to_string()))?;
        rig.bursts.pacing.gap = self.bursts.pacing.gap;
        let start = Instant::now();
        let recording = Recording::acquire(&mut rig)?;
        let (time, frames) = (start.elapsed(), recording.rig_info.layout.first_colour_plane());
        self.steps.report.timings_ms.insert("capture", milliseconds(time));
        Ok((
            recording,
            format!("{frames} frames took {:.1} s, with {} retries", time.as_secs_f64(), rig.link().retries),
        ))
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}
