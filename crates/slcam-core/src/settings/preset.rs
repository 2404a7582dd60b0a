//! Named settings to start from.

use super::{Schema, Settings};

/// Settings that suit a kind of scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Preset {
    /// Only the points that are measured well.
    #[default]
    Default,
    /// The most points on dim and glossy parts. Some are noisier, and small holes are interpolated.
    Shiny,
}

impl Preset {
    /// Each one, with its name.
    pub const ALL: [(&str, Self); 2] = [("default", Self::Default), ("shiny", Self::Shiny)];

    /// Its filters in place of those of `others`, whose exposure, sampling, colour and region stay.
    pub fn applied_to(self, others: &Settings) -> Settings {
        let mut settings = others.clone();
        for (key, value) in
            self.settings().values().iter().filter(|(key, _)| key.starts_with("Processing.Filters."))
        {
            settings.set(key, value).expect("a preset's values are in range");
        }
        settings
    }

    /// Its settings, which leave the acquisitions to the rig.
    pub fn settings(self) -> Settings {
        match self {
            Self::Default => Settings::default(),
            // The specks that fainter pixels bring are small clusters.
            Self::Shiny => Settings {
                min_snr: 4.0,
                min_modulation: 2.0,
                cluster_removal: true,
                hole_repair: true,
                ..Settings::default()
            },
        }
    }
}
