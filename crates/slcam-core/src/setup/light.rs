//! What the projector shows while a rig is aimed and focused.

use serde::{Deserialize, Serialize};

use super::{Connection, Setup, SetupError};
use crate::geometry::Size;
use crate::projector::StillImage;
use crate::rig::CameraError;

/// A test pattern, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Light {
    /// Only the room's.
    Off,
    /// Even light, as in a 2D capture.
    White,
    /// A border and a cross, to aim by.
    Cross,
    /// Squares, which give the camera edges to focus on.
    Squares,
    /// Stripes as fine as a capture's, to focus the projector by.
    Stripes,
}

impl Light {
    fn image(self, size: Size) -> Option<StillImage> {
        let (line_px, square_px, stripe_px) =
            ((size.width / 200).max(1), (size.width / 16).max(1), (size.width / 128).max(2));
        let is_on_line = |at: u32, extent: u32| {
            [0, extent / 2, extent - 1].iter().any(|line| line.abs_diff(at) <= line_px)
        };
        Some(match self {
            Self::Off => return None,
            Self::White => StillImage::from_fn(size, |_, _| true),
            Self::Cross => {
                StillImage::from_fn(size, |x, y| is_on_line(x, size.width) || is_on_line(y, size.height))
            }
            Self::Squares => StillImage::from_fn(size, |x, y| (x / square_px + y / square_px) % 2 == 0),
            Self::Stripes => StillImage::from_fn(size, |x, _| x / stripe_px % 2 == 0),
        })
    }
}

impl Setup {
    /// Shows a test pattern until another is chosen, or the rig is used for something else.
    pub fn set_light(&mut self, light: Light) -> Result<(), SetupError> {
        let shown = std::mem::replace(&mut self.light, Light::Off);
        match &mut self.connection {
            Connection::Closed(_) => return Ok(()),
            // Each picture then has the light of a 2D capture, which every projector can give.
            Connection::Open(scanner) if light == Light::White || light == Light::Off => {
                scanner.project(None)?
            }
            Connection::Open(scanner) if light == shown && scanner.is_projecting() => {}
            Connection::Open(scanner) => {
                scanner.project(light.image(scanner.rig_info().patterns.projector()))?
            }
            Connection::Bare(_) if light == shown => {}
            Connection::Bare(rig) if light == Light::Off => rig.project(None)?,
            Connection::Bare(rig) => {
                let size = rig.projector_size().map_err(|_| CameraError::NoProjector)?;
                rig.project(light.image(size).as_ref())?;
            }
        }
        self.light = light;
        Ok(())
    }

    /// Why there is no projector, if a camera with no rig file has none.
    pub fn missing_projector(&self) -> Option<&str> {
        if let Connection::Bare(rig) = &self.connection { rig.projector_size().err() } else { None }
    }
}
