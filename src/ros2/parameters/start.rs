//! The parameters that the node reads at its start.

use std::sync::Arc;

use serde_json::Value;
use slcam_core::driver::Handle;
use slcam_core::settings::Scope;

use super::{Declaration, Parameters};
use crate::node::{FrameIds, NodeError, RATE_RULE, RATES, StartParameters, period_of};
use crate::ros2::rcl::Qos;

impl Parameters {
    /// Those of both sets of names. A frame's default is known only once the others have been read.
    pub fn declare_start(
        &self,
        frames: &FrameIds,
        device: &str,
        allows_cpu_fallback: bool,
    ) -> Result<(), NodeError> {
        let declarations = [
            Declaration::new("serial_number", "", "The camera's serial number; empty for the only camera"),
            Declaration::new("rig", "", "The rig file; empty for the one named after the serial number"),
            Declaration::new("wait_for_camera_s", 0.0, "How long to wait for an absent camera"),
            Declaration::new("file_camera_path", "", "A recording to replay"),
            Declaration::new("simulator", false, "Scan the simulated scene"),
            Declaration::new("scene", "", "A scene file to simulate"),
            Declaration::new("frame_id", frames.camera.as_str(), "The frame of every message"),
            Declaration::new(
                "projector_frame_id",
                frames.projector.as_str(),
                "The projector's frame; empty for none",
            ),
            Declaration::new("hand_eye_file", "", "A hand-eye result to publish to TF"),
            Declaration::new("device", device, "gpu, cpu, or part of an OpenCL device's or platform's name"),
            Declaration::new("allow_cpu_fallback", allows_cpu_fallback, "Use the CPU if the GPU is broken"),
            Declaration::new(
                "box_frame_id",
                "",
                "The TF frame that the box of the region of interest is given in",
            ),
            Declaration::new("bad_captures_directory", "", "A folder that keeps the latest bad captures"),
            Declaration::new(
                "bad_captures_max_mb",
                Self::BAD_CAPTURES_MAX_MB,
                "The most that they may take together",
            ),
            Declaration::new(
                "accept_bad_captures",
                false,
                "Publish the cloud of a bad capture too, with a warning",
            ),
            Declaration::new(
                "working_directory",
                "",
                "Where relative paths start; empty for the process's folder",
            ),
            Declaration::new("save_directory", "", "The only folder that services may write in"),
            Declaration::new("use_sim_time", false, "Take stamps from /clock"),
        ];
        self.declare(declarations.map(Declaration::read_only))
    }

    /// Those of continuous capture, whose changes go to the `driver`.
    pub fn declare_rates(&self, driver: &Handle) -> Result<(), NodeError> {
        self.declare(RATES.map(|(name, scope)| {
            let driver = driver.clone();
            let check = |value: &Value| period_of(value).map(|_| value.clone()).ok_or(RATE_RULE.into());
            let apply = move |value: &Value| {
                let period = period_of(value).flatten();
                driver.submit(move |driver| driver.set_period(scope, period));
            };
            let help = match scope {
                Scope::ThreeD => "Capture continuously at this rate; 0 for only when asked",
                Scope::TwoD => "Take 2D images at this rate, while rate_hz is 0",
            };
            Declaration {
                rule: RATE_RULE.into(),
                check: Some(Arc::new(check)),
                on_change: Some(Arc::new(apply)),
                ..Declaration::new(name, 0.0, help)
            }
        }))
    }

    /// Declares the parameters that override a topic's quality of service, and gives what they say.
    pub fn declare_qos(&self, resolved_topic: &str, default: Qos) -> Result<Qos, NodeError> {
        let name = |policy: &str| format!("qos_overrides.{resolved_topic}.publisher.{policy}");
        let reliability = if default.is_reliable { "reliable" } else { "best_effort" };
        let durability = if default.is_transient_local { "transient_local" } else { "volatile" };
        let declarations = [
            Declaration::new(name("history"), "keep_last", "Keeping all could fill the memory")
                .choice(&["keep_last"]),
            Declaration {
                range: Some(1.0..=1000.0),
                ..Declaration::new(name("depth"), default.depth, "How many messages are kept")
            },
            Declaration::new(name("reliability"), reliability, "Whether lost parts are sent again")
                .choice(&["reliable", "best_effort"]),
            Declaration::new(name("durability"), durability, "Whether late subscribers get what is kept")
                .choice(&["volatile", "transient_local"]),
        ];
        self.declare(declarations.map(Declaration::read_only))?;
        Ok(Qos {
            depth: self.get(&name("depth")).as_u64().map_or(default.depth, |depth| depth as usize),
            is_reliable: self.get(&name("reliability")) == "reliable",
            is_transient_local: self.get(&name("durability")) == "transient_local",
        })
    }
}

impl StartParameters for Parameters {
    fn full_name(&self, name: &str) -> String {
        name.into()
    }

    fn value(&self, name: &str) -> Result<Option<Value>, NodeError> {
        let declared = Some(Parameters::get(self, name)).filter(|value| !value.is_null());
        Ok(self.overrides.get(name).map(|given| declared.unwrap_or_else(|| given.clone())))
    }

    fn typed(&self, name: &str) -> Option<&str> {
        self.typed.get(name).map(String::as_str)
    }
}
