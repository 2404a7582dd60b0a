//! A rig while a person sets it up by eye: aiming and focusing, tuning, measuring and calibrating.

mod calibrate;
mod capture;
mod error;
mod light;
mod measure;
mod picture;

use std::path::PathBuf;

pub use self::calibrate::{Guide, Solution};
pub use self::capture::Capture;
pub use self::error::SetupError;
pub use self::light::Light;
pub use self::measure::{Pixel, Plane};
pub use self::picture::Picture;
use crate::Error;
use crate::compute::ComputeOptions;
use crate::driver::{Source, open_scanner};
use crate::frames::RigInfo;
use crate::geometry::Calibration;
use crate::rig::live::{BareRig, LiveOptions, Step, TrialReport};
use crate::rig::{Camera, CameraError, Purpose, RigFile};
use crate::scanner::{self, Scanner};
use crate::sensor;
use crate::settings::Settings;

/// A rig, and all that has been done with it.
pub struct Setup {
    source: Source,
    compute: ComputeOptions,
    connection: Connection,
    /// A real rig's file, once that has been found.
    rig_file: Option<PathBuf>,
    /// A calibration that has been made for a source that has no rig file to keep it.
    unsaved: Option<Calibration>,
    /// What is wrong with a rig that is open all the same.
    problem: Option<String>,
    /// What the projector shows between captures.
    light: Light,
    settings: Settings,
    capture: Option<Capture>,
    guide: Option<Guide>,
    trial: Option<TrialReport>,
}

enum Connection {
    /// With the reason.
    Closed(String),
    Bare(Box<BareRig>),
    Open(Box<Scanner>),
}

/// How far a rig has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It is absent or busy.
    Closed,
    /// It gives pictures.
    NoRigFile,
    /// It also gives frames of the patterns.
    Uncalibrated,
    /// It also gives clouds.
    Calibrated,
}

impl Setup {
    /// Opens the source. A real rig that is absent or busy is no error, since it may yet come.
    ///
    /// # Errors
    /// If a file cannot be used, or OpenCL does not work.
    pub fn open(source: Source, compute: &ComputeOptions) -> Result<Self, Error> {
        let mut setup = Self {
            source,
            compute: compute.clone(),
            connection: Connection::Closed(String::new()),
            rig_file: None,
            unsaved: None,
            problem: None,
            light: Light::Off,
            settings: Settings::default(),
            capture: None,
            guide: None,
            trial: None,
        };
        match setup.connect() {
            Ok(()) | Err(Error::Camera(_)) => {}
            Err(error) => return Err(error),
        }
        if let Connection::Open(scanner) = &setup.connection {
            setup.settings = scanner.settings.clone();
        }
        Ok(setup)
    }

    /// Closes the rig, and opens it anew with its files as they are now.
    ///
    /// # Errors
    /// If that fails, which [`Self::problem`] then tells too.
    pub fn connect(&mut self) -> Result<(), Error> {
        self.close();
        let connection = self.new_connection();
        self.connection =
            connection.inspect_err(|error| self.connection = Connection::Closed(error.to_string()))?;
        Ok(())
    }

    fn close(&mut self) {
        self.connection = Connection::Closed("the rig is closed".into());
        (self.problem, self.light, self.capture) = (None, Light::Off, None);
    }

    fn new_connection(&mut self) -> Result<Connection, Error> {
        let purpose = self.guide.as_ref().map_or(Purpose::Scanning, Guide::purpose);
        let camera = match self.source.clone() {
            Source::Live(options) => {
                let listing =
                    sensor::find(options.serial_number.as_deref(), |_| true).map_err(CameraError::from)?;
                self.rig_file = RigFile::locate(listing.serial(), options.rig_file.as_deref()).ok();
                if self.rig_file.is_none() {
                    return Ok(Connection::Bare(Box::new(BareRig::open(listing, &options)?)));
                }
                self.open_live(LiveOptions { serial_number: listing.serial_number, purpose, ..options })?
            }
            other => {
                let mut camera = other.open()?;
                camera.code_both_axes(purpose != Purpose::Scanning)?;
                camera
            }
        };
        let mut scanner = open_scanner(camera, &self.compute)?;
        self.unsaved.iter().try_for_each(|calibration| scanner.set_calibration(calibration.clone()))?;
        Ok(Connection::Open(Box::new(scanner)))
    }

    /// A calibration that cannot be used must not keep anyone from making a new one.
    fn open_live(&mut self, options: LiveOptions) -> Result<Box<dyn Camera>, Error> {
        match scanner::open_live(&options) {
            Err(Error::File(error)) if Some(&error.path) != self.rig_file.as_ref() => {
                log::warn!("{error}");
                scanner::open_live(&LiveOptions { purpose: Purpose::Calibrating, ..options })
            }
            camera => camera,
        }
    }

    /// Where its frames come from.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// How far it has come.
    pub fn stage(&self) -> Stage {
        match &self.connection {
            Connection::Closed(_) => Stage::Closed,
            Connection::Bare(_) => Stage::NoRigFile,
            Connection::Open(scanner) if scanner.rig_info().depth_calibration().is_some() => {
                Stage::Calibrated
            }
            Connection::Open(_) => Stage::Uncalibrated,
        }
    }

    /// Why the rig cannot be used just now, if it cannot.
    pub fn problem(&self) -> Option<&str> {
        match &self.connection {
            Connection::Closed(reason) => Some(reason),
            _ => self.problem.as_deref(),
        }
    }

    /// The camera's model and serial number.
    pub fn name(&self) -> String {
        match &self.connection {
            Connection::Closed(_) => String::new(),
            Connection::Bare(rig) => format!("{} {}", rig.listing.model, rig.listing.serial()),
            Connection::Open(scanner) => match scanner.rig_info() {
                RigInfo { model, serial_number, .. } if model.eq_ignore_ascii_case(serial_number) => {
                    model.clone()
                }
                RigInfo { model, serial_number, .. } => format!("{model} {serial_number}"),
            },
        }
    }

    /// What is known of a rig that has a rig file.
    pub fn rig_info(&self) -> Option<&RigInfo> {
        if let Connection::Open(scanner) = &self.connection { Some(scanner.rig_info()) } else { None }
    }

    /// Checks that the rig is still there, and connects again to one that has come back. Call it now and then.
    pub fn check_link(&mut self) {
        match &mut self.connection {
            Connection::Closed(_) => {}
            Connection::Bare(rig) => {
                if let Err(error) = rig.check_connected() {
                    (self.connection, self.light) = (Connection::Closed(error.to_string()), Light::Off);
                }
            }
            Connection::Open(scanner) => {
                self.problem = scanner.keep_connected().err().map(|error| error.to_string())
            }
        }
    }

    /// [Tries](scanner::try_rig) a real rig, and tells `listener` of each step as it ends.
    pub fn try_rig(&mut self, listener: impl FnMut(&Step)) -> Result<(), SetupError> {
        let Source::Live(options) = self.source.clone() else { return Err(SetupError::NotLive) };
        self.close();
        self.trial = None;
        let trial = scanner::try_rig(&options, &self.compute, listener);
        // The trial's own steps say why a rig does not open.
        let _ = self.connect();
        self.trial = Some(trial?);
        Ok(())
    }

    /// The last trial.
    pub fn trial(&self) -> Option<&TrialReport> {
        self.trial.as_ref()
    }

    /// Writes the rig file that the last trial has proposed, and opens the rig with it.
    pub fn write_rig_file(&mut self) -> Result<PathBuf, SetupError> {
        let trial = self.trial.as_mut().ok_or(SetupError::NoProposal)?;
        let path = RigFile::usual_path(trial.camera.as_ref().map_or("", |camera| camera.serial()));
        if !trial.write_rig(&path)? {
            return Err(SetupError::NoProposal);
        }
        trial.proposed_rig = None;
        self.connect()?;
        Ok(path)
    }

    /// For work that takes frames, which turns a test pattern off.
    fn scanner(&mut self) -> Result<&mut Scanner, SetupError> {
        self.set_light(Light::Off)?;
        match &mut self.connection {
            Connection::Closed(reason) => Err(SetupError::NotConnected(reason.clone())),
            Connection::Bare(_) => Err(SetupError::NoRigFile),
            Connection::Open(scanner) => {
                scanner.settings = self.settings.clone();
                Ok(scanner)
            }
        }
    }
}
