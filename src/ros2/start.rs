//! From parameters to a node that is ready: joins the graph, opens the camera, and offers the topics and services.

use std::sync::Arc;
use std::time::{Duration, Instant};

use slcam_core::compute::ComputeOptions;
use slcam_core::driver::{Driver, DriverOptions, Handle, SettingsSource, Source};
use slcam_core::scanner::Scanner;

use super::native::{self, NativeSettings};
use super::parameters::Parameters;
use super::publisher::Topics;
use super::rcl::{Node, Qos, RclError};
use super::saving;
use super::services::Services;
use super::types::rosgraph_msgs::Clock;
use super::zivid::{self, ZividSettings};
use super::{rosout, tf};
use crate::node::{FrameIds, Life, Names, NodeError, StartParameters, clock, log_thread, open_scanner};

/// How long the last lines of the log may keep the node on the graph.
const LOG_LIMIT: Duration = Duration::from_millis(200);

struct Startup {
    node: Arc<Node>,
    driver: Handle,
    compute: ComputeOptions,
    names: Names,
}

/// Runs the node with this process's ROS arguments, as [`Life::run`] says.
pub fn run(names: Names, options: &ComputeOptions) -> u8 {
    let (logger, level) = rosout::logger();
    Life::run(logger, level, |life| {
        let node = Node::new(names.node())?;
        rosout::log_through(&node);
        let startup =
            Startup { node: Arc::clone(&node), driver: life.driver.clone(), compute: options.clone(), names };
        let leave = |deadline: Instant| {
            log_thread::flush(Instant::now() + LOG_LIMIT);
            node.end(deadline);
        };
        life.serve(startup, Startup::run, Startup::report, leave).map(|(exit_code, _)| exit_code)
    })
}

impl Startup {
    fn run(&mut self) -> Result<Driver, NodeError> {
        let node = Arc::clone(&self.node);
        let parameters = Parameters::offer(&node)?;
        let frames = FrameIds::choose(&*parameters, &node.namespace, &node.full_name, self.names)?;
        parameters.declare_start(
            &frames,
            &self.compute.device.to_string(),
            self.compute.allow_cpu_fallback,
        )?;
        self.compute = parameters.compute_options(&self.compute)?;
        if parameters.boolean("use_sim_time")? == Some(true) {
            self.follow_clock()?;
        }
        let source = parameters.source(self.driver.stop_flag(), || tf::tree(&node))?;
        parameters.declare_rates(&self.driver)?;
        let options = parameters.driver_options(&self.compute)?;
        let scanner = open_scanner(&source, &options, &frames, || tf::tree(&node))?;

        let driver = match self.names {
            Names::Own => {
                let settings = Arc::new(NativeSettings::declare(&parameters, &scanner)?);
                let options = DriverOptions { colour_space: parameters.colour_space()?, ..options };
                let (driver, services) =
                    self.open(&parameters, &frames, scanner, settings.clone(), options)?;
                native::offer(&services, &settings)?;
                driver
            }
            Names::ZividCamera => {
                let settings = Arc::new(ZividSettings::declare(&parameters, scanner.rig_info())?);
                let board = zivid::declare_board(
                    &parameters,
                    scanner.rig_info(),
                    matches!(source, Source::Simulator(_)),
                )?;
                let options = DriverOptions { publish_scans: true, ..options };
                let (driver, services) =
                    self.open(&parameters, &frames, scanner, settings.clone(), options)?;
                zivid::offer(&services, &parameters, board)?;
                driver
            }
        };
        parameters.warn_of_unknown();
        // Only now, so that a client who sets a parameter at once finds it declared.
        self.spin()?;
        let rig = driver.scanner().rig_info();
        log::info!("{} {} is ready: call {}", rig.model, rig.serial_number, node.resolve("capture", true)?);
        Ok(driver)
    }

    fn open(
        &self,
        parameters: &Parameters,
        frames: &FrameIds,
        scanner: Scanner,
        settings: Arc<dyn SettingsSource>,
        options: DriverOptions,
    ) -> Result<(Driver, Arc<Services>), NodeError> {
        let rig = scanner.rig_info().clone();
        let topics = Arc::new(Topics::advertise(&self.node, parameters, frames, &rig.serial_number)?);
        let mut driver = Driver::new(scanner, settings, topics.clone(), options);
        if let Some(path) = parameters.path("hand_eye_file")? {
            driver.publish_hand_eye(&path)?;
        }
        if let Some(intrinsics) = driver.intrinsics() {
            topics.publish_camera_info(&intrinsics);
        }
        let services = Services {
            node: Arc::clone(&self.node),
            topics,
            rig,
            frame_id: frames.camera.clone(),
            working_directory: parameters.working_directory()?,
            driver: self.driver.clone(),
            waiting_calls: 0.into(),
        };
        let services = Arc::new(services);
        saving::offer(&services)?;
        Ok((driver, services))
    }

    fn spin(&self) -> Result<(), NodeError> {
        let (node, driver) = (Arc::clone(&self.node), self.driver.clone());
        Life::spawn("spin", move || {
            if let Err(error) = node.spin() {
                log::error!("the node can take no more requests: {error}");
                driver.stop();
            }
        })
    }

    fn follow_clock(&self) -> Result<(), RclError> {
        let tick = clock::follow_simulated_time();
        log::info!("use_sim_time is set, so stamps follow /clock, and are 0 until it is published");
        self.node.subscribe(
            "/clock",
            Qos { depth: 1, is_reliable: false, is_transient_local: false },
            move |Clock { clock }| tick(clock.into()),
        )
    }

    fn report(&self, error: &NodeError) {
        error.log(&self.compute);
        rosout::linger(&self.node);
    }
}
