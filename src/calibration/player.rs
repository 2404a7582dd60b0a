//! Scans one recording after another, without building the kernels for each.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::SystemTime;

use super::Scan;
use crate::camera::{Camera, CameraError, Description};
use crate::compute::ComputeOptions;
use crate::frames::Frames;
use crate::io::Recording;
use crate::{Error, Output, Scanner};

/// Turns recordings into scans. It opens a scanner only when the rig differs from the last one's.
pub struct Player {
    options: ComputeOptions,
    last: Option<(Scanner, Sender<Vec<u8>>)>,
}

/// A camera that gives the frames which it was last sent.
struct Slot {
    description: Description,
    frames: Receiver<Vec<u8>>,
}

impl Player {
    /// A player that decodes on the device which `options` choose.
    pub fn new(options: &ComputeOptions) -> Self {
        Self { options: options.clone(), last: None }
    }

    /// As [`Scan::of_codes`].
    pub fn codes(&mut self, recording: Recording) -> Result<Scan, Error> {
        Scan::of_codes(self.load(recording)?)
    }

    /// As [`Scan::with_depth`].
    pub fn depth(&mut self, recording: Recording) -> Result<Scan, Error> {
        crate::check_outputs(&recording.description, &[Output::Depth])?;
        Scan::with_depth(self.load(recording)?)
    }

    fn load(&mut self, Recording { description, frames }: Recording) -> Result<&mut Scanner, Error> {
        let kept = self.last.take().filter(|(scanner, _)| decode_alike(scanner.description(), &description));
        let (scanner, sender) = self.last.insert(match kept {
            Some(kept) => kept,
            None => {
                let (sender, frames) = channel();
                let mut scanner = Scanner::open(Slot { description, frames }, &self.options)?;
                crate::doctor::warn_of_fallback(&mut scanner, &self.options);
                (scanner, sender)
            }
        });
        sender.send(frames).expect("the scanner keeps its camera");
        Ok(scanner)
    }
}

fn decode_alike(a: &Description, b: &Description) -> bool {
    (a.layout, a.patterns.projector(), a.patterns.groups(), &a.calibration, &a.exposures)
        == (b.layout, b.patterns.projector(), b.patterns.groups(), &b.calibration, &b.exposures)
}

impl Camera for Slot {
    fn description(&self) -> &Description {
        &self.description
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        if let Some(bytes) = self.frames.try_iter().last() {
            frames.bytes_mut().copy_from_slice(&bytes);
        }
        Ok(SystemTime::now())
    }
}
