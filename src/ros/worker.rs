//! The thread that owns the scanner: it opens the camera, takes calls in turn, and between them
//! watches the link.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::capture::Publisher;
use super::error::NodeError;
use super::master::Master;
use super::msg::std_srvs::{Empty, EmptyRes};
use super::parameters::Parameters;
use super::registrar::Registrar;
use super::rosout;
use super::server::Server;
use super::status::Status;
use crate::camera::live::{self, LiveOptions};
use crate::camera::{Camera, Replay, Simulator};
use crate::compute::ComputeOptions;
use crate::{Error, Output, Scanner, doctor};

/// How long a fatal error waits to reach /rosout.
const ROSOUT_LIMIT: Duration = Duration::from_secs(2);
/// How often an idle node checks its link and publishes its diagnostics.
const IDLE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) enum Job {
    Capture(mpsc::Sender<Result<(), String>>),
    Stop,
}

pub(super) struct Worker {
    pub server: Arc<Server>,
    pub master: Master,
    pub registrar: Arc<Registrar>,
    pub jobs: mpsc::Sender<Job>,
    pub options: ComputeOptions,
    /// Set when the node stops, to cut a burst short and drop the calls that wait.
    pub cancel: Arc<AtomicBool>,
    /// Set as soon as the start fails, so that a signal during the report cannot make it a success.
    pub exit_code: Arc<AtomicU8>,
}

impl Worker {
    /// Logs the error that it returns.
    pub fn run(mut self, queue: mpsc::Receiver<Job>) -> Result<(), NodeError> {
        let (mut scanner, mut publisher, mut status) =
            self.start().inspect_err(|error| self.report(error))?;
        while !self.cancel.load(Ordering::Relaxed) {
            match queue.recv_timeout(IDLE_INTERVAL) {
                Ok(Job::Capture(reply)) => {
                    let result = publisher.capture(&mut scanner);
                    status.note_capture(&result);
                    // Before the reply, so that a client whose call failed can ask why.
                    status.publish(&scanner);
                    let _ = reply.send(result.as_ref().map(drop).map_err(Error::to_string));
                    if let Err(error) = result {
                        log::error!("the capture failed: {}", doctor::explain(&error, &self.options));
                    }
                    doctor::warn_of_fallback(&mut scanner, &self.options);
                }
                Err(RecvTimeoutError::Timeout) => {
                    if let Err(error) = scanner.keep_connected() {
                        status.note_link_error(&error);
                    }
                    status.publish(&scanner);
                }
                Ok(Job::Stop) | Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(())
    }

    fn report(&self, error: &NodeError) {
        if self.cancel.load(Ordering::Relaxed) {
            return;
        }
        self.exit_code.store(error.exit_code(), Ordering::Relaxed);
        match error {
            NodeError::Scanner(error) => log::error!("{}", doctor::explain(error, &self.options)),
            error => log::error!("{error}"),
        }
        if self.master.answers() {
            rosout::flush(self.registrar.log_readers().max(1), Instant::now() + ROSOUT_LIMIT);
        }
    }

    fn start(&mut self) -> Result<(Scanner, Publisher, Status), NodeError> {
        let parameters = self.parameters()?;
        let camera = self.open_camera(&parameters)?;
        crate::check_outputs(camera.description(), &[Output::Points])?;
        let mut scanner = Scanner::open(camera, &self.options)?;
        doctor::warn_of_fallback(&mut scanner, &self.options);

        let publisher = Publisher::advertise(&self.server, &parameters)?;
        let status = Status::advertise(&self.server, &scanner);
        let jobs = self.jobs.clone();
        // Last, since clients take it as the sign that the node is ready.
        self.server.offer_service::<Empty>("capture", move |_| {
            let (reply, replied) = mpsc::channel();
            let _ = jobs.send(Job::Capture(reply));
            replied.recv().unwrap_or_else(|_| Err("the node is stopping".into())).map(|()| EmptyRes {})
        });
        self.registrar.update();
        let rig = scanner.description();
        log::info!(
            "{} {} is ready: call {}",
            rig.model,
            rig.serial_number,
            self.server.identity.resolve("capture")
        );
        Ok((scanner, publisher, status))
    }

    /// Waits for the master, and takes the OpenCL options from its parameters.
    fn parameters(&mut self) -> Result<Parameters, NodeError> {
        let parameters = Parameters::from_arguments(&self.server.identity);
        if !self.master.answers() {
            log::warn!("waiting for the ROS master at {}", self.server.identity.master_uri);
            // A broken driver is no news to keep until a master turns up.
            self.options = parameters.compute_options(&self.options)?;
            doctor::self_test(&self.options).map_err(Error::from)?;
        }
        let parameters = parameters.with_master(&self.master);
        self.options = parameters.compute_options(&self.options)?;
        if parameters.flag("/use_sim_time")? == Some(true) {
            log::warn!("/use_sim_time is set, but this node stamps its messages with the system's clock");
        }
        Ok(parameters)
    }

    fn open_camera(&self, parameters: &Parameters) -> Result<Box<dyn Camera>, NodeError> {
        let source = parameters.one_origin_for(&["~file_camera_path", "~simulator", "~serial_number"]);
        Ok(match (source.path("~file_camera_path")?, source.flag("~simulator")?) {
            (Some(path), _) => Box::new(Replay::open(path).map_err(Error::from)?),
            (None, Some(true)) => Box::new(Simulator::demo()),
            (None, _) => live::open(&LiveOptions {
                serial_number: parameters.serial_number()?,
                rig_file: parameters.path("~rig")?,
                wait: parameters.seconds("~wait_for_camera_s")?.unwrap_or_default(),
                cancel: Arc::clone(&self.cancel),
            })?,
        })
    }
}
