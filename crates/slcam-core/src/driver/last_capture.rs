//! The last 3D capture, which can be saved until the next one begins.

use std::time::SystemTime;

use super::{Driver, DriverError, DriverOptions};
use crate::cloud::Cloud;
use crate::frames::{Outcome, Recording, RigInfo};
use crate::settings::Settings;
use crate::verdict::Verdict;

pub(super) struct LastCapture {
    stamp: SystemTime,
    rig_info: RigInfo,
    settings: Settings,
    outcome: Outcome,
    /// They stay in the decoder until other work needs its memory.
    frames: Option<Vec<u8>>,
}

impl LastCapture {
    pub fn of(cloud: &Cloud, rig_info: &RigInfo, options: &DriverOptions) -> Self {
        let mut outcome = Outcome::of(cloud);
        outcome.stamp = options.clock.map_or(outcome.stamp, |clock| clock(cloud.stamp));
        Self {
            stamp: cloud.stamp,
            rig_info: rig_info.clone(),
            settings: cloud.settings.clone(),
            outcome,
            frames: None,
        }
    }
}

impl Driver {
    /// The frames and the settings of the last 3D capture, good or bad, and what became of it.
    ///
    /// # Errors
    /// If there has been none, or the last one failed before it was judged.
    pub fn last_capture(&self) -> Result<(Recording, Outcome), DriverError> {
        let last = self.last_capture.as_ref().ok_or(DriverError::NoCapture)?;
        let frames = last.frames.clone().or_else(|| self.scanner.decoder().frames_decoded_at(last.stamp));
        let recording = Recording::new(last.rig_info.clone(), frames.ok_or(DriverError::NoCapture)?);
        Ok((Recording { settings: Some(last.settings.clone()), ..recording }, last.outcome.clone()))
    }

    /// Call this before any work that takes frames, and is no 3D capture.
    pub(super) fn set_last_capture_aside(&mut self) {
        if let Some(last) = self.last_capture.as_mut().filter(|last| last.frames.is_none()) {
            last.frames = self.scanner.decoder().frames_decoded_at(last.stamp);
        }
    }

    /// Notes how a 3D capture has ended: with a cloud, good or bad, or with none.
    pub(super) fn note_capture(&mut self, cloud: Option<&Cloud>) {
        self.last_capture = cloud.map(|cloud| LastCapture::of(cloud, self.scanner.rig_info(), &self.options));
    }

    pub(super) fn keep_last_capture_if_bad(&self) {
        let is_bad =
            self.last_capture.as_ref().is_some_and(|last| last.outcome.report.verdict == Verdict::Bad);
        let Some(history) = self.options.bad_captures.as_ref().filter(|_| is_bad) else { return };
        match self.last_capture().and_then(|(recording, outcome)| Ok(history.add(&recording, &outcome)?)) {
            Ok(path) => log::info!("kept the bad capture as {}", path.display()),
            Err(error) => log::warn!("the bad capture is not kept: {error}"),
        }
    }
}
