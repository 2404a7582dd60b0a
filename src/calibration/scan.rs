use super::detect::Picture;
use crate::geometry::Calibration;
use crate::pattern::Size;
use crate::{Cloud, Error, Output, Scanner, Settings};

/// One unfiltered capture at full resolution, with a picture of the evenly lit scene.
///
/// It holds some of the scanner's buffers, so drop it before taking many more.
pub struct Scan {
    pub(super) picture: Picture,
    pub(super) cloud: Cloud,
    pub(super) projector: Size,
    /// The calibration behind the cloud's depth, if it has any.
    pub(super) calibration: Option<Calibration>,
}

impl Scan {
    /// Captures projector codes, which need no calibration. Of the scanner's settings, only the
    /// acquisitions apply.
    pub fn of_codes(scanner: &mut Scanner) -> Result<Self, Error> {
        Self::capture(scanner, &[Output::Codes])
    }

    /// As [`Self::of_codes`], and depth too.
    pub fn with_depth(scanner: &mut Scanner) -> Result<Self, Error> {
        Self::capture(scanner, &[Output::Codes, Output::Depth])
    }

    fn capture(scanner: &mut Scanner, outputs: &[Output]) -> Result<Self, Error> {
        let raw = Settings { acquisitions: scanner.settings.acquisitions.clone(), ..Settings::raw() };
        let chosen = std::mem::replace(&mut scanner.settings, raw);
        let captured = scanner.capture(outputs).map(|cloud| (cloud, scanner.last_frames()));
        scanner.settings = chosen;
        let (cloud, recording) = captured?;
        let mut recording = recording.expect("a 3D capture that succeeds keeps its frames");
        Ok(Self {
            picture: Picture::evenly_lit(&mut recording),
            projector: recording.description.patterns.projector(),
            calibration: recording.description.calibration.filter(|_| cloud.depth_m.is_some()),
            cloud,
        })
    }

    /// When the acquisition began.
    pub fn stamp(&self) -> std::time::SystemTime {
        self.cloud.stamp
    }
}
