//! From parameters to a node that is ready: opens the camera, and advertises the topics and services.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use slcam_core::compute::ComputeOptions;
use slcam_core::driver::{Driver, DriverOptions, Handle};
use slcam_core::{Error, doctor};

use super::diagnostics::Diagnostics;
use super::msg::rosgraph_msgs::Clock;
use super::parameters::Parameters;
use super::publisher::Publisher;
use super::reconfigure::Controls;
use super::registrar::Registrar;
use super::server::Server;
use super::services::Services;
use super::subscriber_wait::Callers;
use super::{rosout, source, tf};
use crate::node::{
    FrameIds, Names, NodeError, RATE_RULE, RATES, StartParameters, clock, open_scanner, period_of,
};

/// How long a fatal error waits to reach /rosout.
const ROSOUT_LIMIT: Duration = Duration::from_secs(2);

pub(super) struct Startup {
    pub server: Arc<Server>,
    pub registrar: Arc<Registrar>,
    pub driver: Handle,
    pub compute: ComputeOptions,
    pub names: Names,
}

impl Startup {
    pub fn run(&mut self) -> Result<Driver, NodeError> {
        let parameters = self.parameters()?;
        // First, so that a mistake in another parameter does not leave the source behind for the next run.
        let source = source::choose(&parameters, self.driver.stop_flag(), || tf::tree(&self.server))?;
        self.compute = parameters.compute_options(&self.compute)?;
        self.choose_clock(&parameters)?;
        let options = DriverOptions {
            colour_space: parameters.colour_space()?,
            ..parameters.driver_options(&self.compute)?
        };
        let identity = &self.server.identity;
        let frames = FrameIds::choose(&parameters, &identity.namespace, &identity.name, self.names)?;
        let frame_id = &frames.camera;
        let scanner = open_scanner(&source, &options, &frames, || tf::tree(&self.server))?;
        let rig = scanner.rig_info();

        let server = &self.server;
        let controls = Controls::advertise(server, &parameters, self.registrar.parameter_sync(), &scanner)?;
        let callers = Arc::new(Callers::default());
        let diagnostics = Diagnostics::advertise(server, rig);
        let publisher = Publisher::advertise(server, &parameters, &frames, diagnostics, &callers)?;
        let publisher = Arc::new(publisher);
        let mut driver = Driver::new(scanner, controls.clone(), publisher.clone(), options);
        if let Some(path) = parameters.path("hand_eye_file")? {
            driver.publish_hand_eye(&path)?;
        }
        if let Some(intrinsics) = driver.intrinsics() {
            publisher.publish_camera_info(&intrinsics);
        }
        let rig = driver.scanner().rig_info();
        let services = Services {
            server,
            driver: &self.driver,
            controls: &controls,
            callers: &callers,
            rig,
            frame_id,
            working_directory: parameters.working_directory()?,
        };
        self.watch_rates();
        services.offer_all();
        self.registrar.update();
        let capture_service = server.identity.resolve("capture");
        log::info!("{} {} is ready: call {capture_service}", rig.model, rig.serial_number);
        Ok(driver)
    }

    /// Logs why the start failed, and gives that a moment to reach /rosout.
    pub fn report(&self, error: &NodeError) {
        error.log(&self.compute);
        if self.server.master.answers() {
            rosout::flush(self.registrar.log_readers().max(1), Instant::now() + ROSOUT_LIMIT);
        }
    }

    /// Waits for the master.
    fn parameters(&mut self) -> Result<Parameters, NodeError> {
        let parameters = Parameters::from_arguments(&self.server.identity);
        if !self.server.master.answers() {
            log::warn!("waiting for the ROS master at {}", self.server.identity.master_uri);
            // If OpenCL is broken, say so now, and not only once a master has turned up.
            self.compute = parameters.compute_options(&self.compute)?;
            doctor::check_opencl(&self.compute).map_err(Error::from)?;
        }
        parameters.with_master(&self.server.master)
    }

    fn watch_rates(&self) {
        for (name, scope) in RATES {
            let driver = self.driver.clone();
            self.server.watch_parameter(&format!("~{name}"), move |value| match period_of(&value) {
                Some(period) => driver.submit(move |driver| driver.set_period(scope, period)),
                // A master that has restarted has lost it.
                None if value.is_object() => {}
                None => log::warn!("{name} stays as it was: {value} is not {RATE_RULE}"),
            });
        }
    }

    fn choose_clock(&self, parameters: &Parameters) -> Result<(), NodeError> {
        match parameters.stored("/use_sim_time")? {
            Some(Value::Bool(true)) => {
                let tick = clock::follow_simulated_time();
                self.server.subscribe("/clock", move |Clock { clock }| {
                    tick(Duration::from_nanos(clock.nanos() as u64))
                });
                log::info!("/use_sim_time is set, so stamps follow /clock, and are 0 until it is published");
            }
            Some(Value::Bool(false)) | None => {}
            Some(other) => {
                log::warn!("/use_sim_time is {other}, which is no boolean; it is ignored, as roscpp does")
            }
        }
        Ok(())
    }
}
