//! What a user may choose about a capture.

/// How frames are turned into a cloud.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Pixels with a lower signal-to-noise ratio are dropped, and unless it is zero, so are those
    /// too noisy for the patterns to tell their period reliably.
    pub min_snr: f32,
}

impl Settings {
    /// No filter: only the checks of a code's validity.
    pub fn raw() -> Self {
        Self { min_snr: 0.0 }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { min_snr: 7.0 }
    }
}
