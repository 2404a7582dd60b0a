//! The parameters that a node reads once, at its start.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::Value;
use slcam_core::compute::ComputeOptions;
use slcam_core::driver::{
    ColourSpace, Destinations, DriverOptions, Periods, Source, TransformTree, WorkingDirectory,
};
use slcam_core::formats::History;
use slcam_core::rig::live::LiveOptions;
use slcam_core::settings::Scope;

use super::{NodeError, clock};

/// The parameters of continuous capture, which may change at any time.
pub const RATES: [(&str, Scope); 2] = [("rate_hz", Scope::ThreeD), ("rate_2d_hz", Scope::TwoD)];
pub const RATE_RULE: &str = "0, or a rate of 0.001 to 10000 Hz";

/// The time between captures at this rate, which is none for 0. Nothing at all if it is no such rate.
pub fn period_of(rate_hz: &Value) -> Option<Option<Duration>> {
    match rate_hz.as_f64()? {
        0.0 => Some(None),
        rate_hz => (1e-3..=1e4).contains(&rate_hz).then(|| Some(Duration::from_secs_f64(rate_hz.recip()))),
    }
}

pub trait StartParameters {
    const BAD_CAPTURES_MAX_MB: f64 = 500.0;

    /// What messages call a parameter.
    fn full_name(&self, name: &str) -> String;

    /// Its value, if it is set.
    fn value(&self, name: &str) -> Result<Option<Value>, NodeError>;

    /// What was typed for it on the command line. A name such as 2229E512 must not be read as a number.
    fn typed(&self, name: &str) -> Option<&str>;

    /// `rule` says which values `convert` takes.
    fn get<T>(
        &self,
        name: &str,
        rule: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, NodeError> {
        let Some(value) = self.value(name)? else { return Ok(None) };
        let refusal = || NodeError::Parameter {
            name: self.full_name(name),
            value: value.to_string(),
            rule: rule.into(),
        };
        convert(&value).map(Some).ok_or_else(refusal)
    }

    fn text(&self, name: &str) -> Result<Option<String>, NodeError> {
        if let Some(text) = self.typed(name) {
            return Ok(Some(text.into()));
        }
        self.get(name, "text", |value| match value {
            Value::String(text) => Some(text.clone()),
            _ => value.as_i64().map(|number| number.to_string()),
        })
    }

    fn boolean(&self, name: &str) -> Result<Option<bool>, NodeError> {
        self.get(name, "true or false", Value::as_bool)
    }

    fn seconds(&self, name: &str) -> Result<Option<Duration>, NodeError> {
        self.get(name, "a number of seconds", |value| Duration::try_from_secs_f64(value.as_f64()?).ok())
    }

    fn periods(&self) -> Result<Periods, NodeError> {
        let [three_d, two_d] = RATES.map(|(name, _)| self.get(name, RATE_RULE, period_of));
        Ok(Periods { three_d: three_d?.flatten(), two_d: two_d?.flatten() })
    }

    fn bad_captures(&self) -> Result<Option<History>, NodeError> {
        let size = |value: &Value| value.as_f64().filter(|mb| (1.0..=1e7).contains(mb));
        let max_mb = self
            .get("bad_captures_max_mb", "1 to 10000000 megabytes", size)?
            .unwrap_or(Self::BAD_CAPTURES_MAX_MB);
        let history =
            self.path("bad_captures_directory")?.map(|folder| History::open(&folder, (max_mb * 1e6) as u64));
        Ok(history.transpose().map_err(slcam_core::Error::from)?)
    }

    /// A relative path starts at `working_directory`. An empty one counts as unset.
    fn path(&self, name: &str) -> Result<Option<PathBuf>, NodeError> {
        let directory = self.working_directory()?;
        Ok(self.text(name)?.filter(|path| !path.is_empty()).map(|path| directory.resolve(&path)))
    }

    fn working_directory(&self) -> Result<WorkingDirectory, NodeError> {
        let text = self.text("working_directory")?.unwrap_or_default();
        Ok(WorkingDirectory(text.trim_end_matches('\n').into()))
    }

    fn destinations(&self) -> Result<Destinations, NodeError> {
        Ok(match self.path("save_directory")? {
            Some(folder) => Destinations::within(&folder).map_err(slcam_core::Error::from)?,
            None => Destinations::near(self.working_directory()?),
        })
    }

    fn colour_space(&self) -> Result<ColourSpace, NodeError> {
        let parse = |value: &Value| ColourSpace::from_name(value.as_str()?);
        Ok(self.get("color_space", "linear_rgb or srgb", parse)?.unwrap_or_default())
    }

    /// `options`, changed by `device` and `allow_cpu_fallback`.
    fn compute_options(&self, options: &ComputeOptions) -> Result<ComputeOptions, NodeError> {
        let mut options = options.clone();
        if let Some(text) = self.text("device")? {
            options.device = text.as_str().into();
        }
        if let Some(allowed) = self.boolean("allow_cpu_fallback")? {
            options.allow_cpu_fallback = allowed;
        }
        Ok(options)
    }

    fn driver_options(&self, compute: &ComputeOptions) -> Result<DriverOptions, NodeError> {
        Ok(DriverOptions {
            compute: compute.clone(),
            periods: self.periods()?,
            bad_captures: self.bad_captures()?,
            clock: Some(clock::ros_time),
            destinations: self.destinations()?,
            accept_bad_captures: self.boolean("accept_bad_captures")?.unwrap_or(false),
            ..DriverOptions::default()
        })
    }

    /// `cancel` ends a live rig's waits and bursts. `tf` is called for a scene file.
    fn source(
        &self,
        cancel: Arc<AtomicBool>,
        tf: impl FnOnce() -> &'static TransformTree,
    ) -> Result<Source, NodeError> {
        if let Some(path) = self.path("file_camera_path")? {
            return Ok(Source::Recording(path));
        }
        if let Some(path) = self.path("scene")? {
            return Ok(Source::Scene(path, Some(tf())));
        }
        if self.boolean("simulator")? == Some(true) {
            return Ok(Source::Simulator(None));
        }
        let mut options = LiveOptions::default();
        options.serial_number = self.serial_number()?;
        options.rig_file = self.path("rig")?;
        options.wait = self.seconds("wait_for_camera_s")?.unwrap_or_default();
        options.cancel = cancel;
        Ok(Source::Live(options))
    }

    /// Unlike other text, it is refused if it has become a number, which may have cost it its zeros.
    fn serial_number(&self) -> Result<Option<String>, NodeError> {
        const NAME: &str = "serial_number";
        if let Some(text) = self.typed(NAME) {
            return Ok(Some(text.into()));
        }
        self.get(NAME, "text: give the parameter type=\"str\", or put a `:` before it", |value| {
            value.as_str().map(Into::into)
        })
    }

    /// The number of acquisitions that have parameters of their own.
    fn acquisition_count(&self) -> Result<Option<usize>, NodeError> {
        self.get("max_capture_acquisitions", "1 to 100", |value| {
            value.as_u64().filter(|count| (1..=100).contains(count)).map(|count| count as usize)
        })
    }
}

/// The name that a scope's settings, and its settings file's parameter, start with.
pub fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::ThreeD => "settings",
        Scope::TwoD => "settings_2d",
    }
}
