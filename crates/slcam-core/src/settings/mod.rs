//! What a user may choose about a capture.
//!
//! `fields.rs` describes each setting once. The structs, their defaults and checks, the YAML form and
//! the [`Schema`], from which each front end generates its parameters, all follow from that.

mod acquisition;
mod check;
mod choices;
mod describe;
mod entry;
mod error;
mod fields;
mod file;
mod preset;
mod region;
mod schema;
mod scope;
mod write;
mod zivid;

pub(crate) use self::fields::STRAY_LEVELS;
pub use choices::{ColourMode, ColourSampling, PixelSampling, ReflectionMode, Resampling};
pub use error::SettingsError;
pub use fields::{Acquisition, Settings, Settings2d};
pub use file::{SettingsFile, read_settings};
pub use preset::Preset;
pub use schema::{Schema, Setting, ValueType};
pub use scope::Scope;
pub use write::{check_settings_path, write_settings};
pub use zivid::second_spelling;

impl Settings {
    /// The most acquisitions that one capture may have.
    pub const MAX_ACQUISITIONS: usize = 10;
    /// The lowest `colour_gamma`.
    pub const MIN_GAMMA: f64 = 0.1;

    /// Those that use the most kernels and buffers.
    pub(crate) fn with_every_filter() -> Self {
        Self {
            reflection_mode: ReflectionMode::Global,
            cluster_removal: true,
            hole_repair: true,
            smoothing: true,
            depth_crop: true,
            ..Self::default()
        }
    }

    /// No filter: only the checks of a code's validity.
    pub fn raw() -> Self {
        Self::default().without_filters()
    }

    /// The same acquisitions, sampling, colours and region of interest, with every filter off. A bad
    /// capture is then accepted.
    pub fn without_filters(self) -> Self {
        Self {
            noise_removal: false,
            noise_suppression: false,
            noise_repair: false,
            outlier_removal: false,
            reflection_removal: false,
            edge_removal: false,
            cluster_removal: false,
            hole_repair: false,
            smoothing: false,
            accept_bad_captures: true,
            ..self
        }
    }

    /// The side of the block of pixels that makes one point.
    pub fn block_px(&self) -> u32 {
        let side = self.pixel_sampling.block_px();
        match self.resampling {
            Resampling::Disabled => side,
            Resampling::Downsample2x2 => side * 2,
            Resampling::Downsample4x4 => side * 4,
            Resampling::Upsample2x2 => side.div_ceil(2),
            Resampling::Upsample4x4 => side.div_ceil(4),
        }
    }
}
