mod reference;

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use slcam_core::Error;
use slcam_core::frames::RigInfo;
use slcam_core::settings::{Acquisition, Preset, Scope, Settings, Settings2d, SettingsFile, read_settings};

use super::screen;

/// Prints settings as a file, for --settings or the node
#[derive(clap::Args)]
pub struct Arguments {
    /// What to print
    #[arg(long, value_enum, default_value = "yaml")]
    format: Format,

    /// The settings of a 3D capture to print: `shiny` finds the most points on dim and glossy parts
    #[arg(long, value_name = "NAME", value_parser = presets(), default_value = "default", conflicts_with = "format")]
    preset: Preset,
}

fn presets() -> impl TypedValueParser<Value = Preset> {
    let named =
        |name: String| Preset::ALL.into_iter().find(|(known, _)| *known == name).unwrap_or_default().1;
    PossibleValuesParser::new(Preset::ALL.map(|(name, _)| name)).map(named)
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The defaults of a 3D capture
    Yaml,
    /// The defaults of a 2D capture
    #[value(name = "yaml-2d")]
    Yaml2d,
    /// Every key, with its range and meaning
    Markdown,
    /// The dynamic_reconfigure parameters, for code generators
    Json,
}

pub fn run(arguments: &Arguments) {
    match arguments.format {
        Format::Yaml => screen::show(arguments.preset.settings().to_yaml().trim_end()),
        Format::Yaml2d => screen::show(Settings2d::default().to_yaml().trim_end()),
        Format::Markdown => screen::show(reference::tables().trim_end()),
        Format::Json => screen::show_json(&crate::ros::config_classes()),
    }
}

/// The option of the commands that capture.
#[derive(clap::Args)]
pub struct FileArgument {
    /// A settings file: Zivid's, or one like `slcam settings` prints
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

/// What the option chose. It is read before a camera is opened, so that a mistake costs no time.
pub struct Chosen(Option<SettingsFile>);

impl FileArgument {
    pub fn path(&self) -> Option<&Path> {
        self.settings.as_deref()
    }

    pub fn read(&self) -> Result<Chosen, Error> {
        let Some(path) = &self.settings else { return Ok(Chosen(None)) };
        let file = read_settings(path, Scope::ThreeD)?;
        for warning in file.warnings() {
            log::warn!("{warning}");
        }
        Ok(Chosen(Some(file)))
    }
}

impl Chosen {
    pub fn for_rig(&self, rig: &RigInfo) -> Result<Settings, Error> {
        self.or(&Settings::default(), &rig.acquisitions)
    }

    /// The same, with these `others` if the option was not given.
    pub fn or(&self, others: &Settings, rig: &[Acquisition]) -> Result<Settings, Error> {
        match &self.0 {
            Some(file) => Ok(file.settings(rig)?),
            None => Ok(others.clone()),
        }
    }
}
