//! The node's life: start, serve, stop.
//!
//! One thread owns the scanner and takes calls in turn. The main thread only waits for a reason to
//! stop, so that nothing which blocks (a build, a frozen master) can delay the exit.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::capture::Publisher;
use super::error::NodeError;
use super::identity::Identity;
use super::master::Master;
use super::msg::std_srvs::{Empty, EmptyRes};
use super::parameters::Parameters;
use super::registrar::Registrar;
use super::rosout;
use super::server::Server;
use crate::camera::{Camera, Replay, Simulator};
use crate::compute::ComputeOptions;
use crate::{Error, Output, Scanner, doctor};

/// How long a fatal error waits to reach /rosout.
const ROSOUT_LIMIT: Duration = Duration::from_secs(2);
/// How long unregistering and a capture in progress may delay the exit.
const STOP_LIMIT: Duration = Duration::from_millis(1200);

/// Who asked the node to stop, or why it cannot go on.
type Ending = Result<String, NodeError>;

enum Job {
    Capture(mpsc::Sender<Result<(), String>>),
    Stop,
}

/// Runs the node with this process's ROS arguments until it is asked to stop or cannot go on, and
/// returns the exit code. It installs a logger, and handlers for SIGINT and SIGTERM.
///
/// Threads may still be inside a driver then, so end the process without running its exit hooks.
pub fn run(options: &ComputeOptions) -> u8 {
    rosout::start_log();
    serve(options).unwrap_or_else(|error| {
        log::error!("{error}");
        error.exit_code()
    })
}

fn serve(options: &ComputeOptions) -> Result<u8, NodeError> {
    let (end, ending) = mpsc::channel::<Ending>();
    watch_signals(end.clone())?;
    let identity = Arc::new(Identity::of_this_process()?);
    let asked = end.clone();
    let server = Server::start(identity, move |reason| drop(asked.send(Ok(reason))))
        .map_err(NodeError::system("listen for ROS connections"))?;
    rosout::advertise(&server);
    let master = Master::new(&server.identity, &server.uri())?;
    let registrar = Arc::new(Registrar::new(master.clone(), Arc::clone(&server)));
    let keeper = Arc::clone(&registrar);
    spawn("registrar", move || keeper.keep_registered())?;

    let (jobs, queue) = mpsc::channel();
    let worker = Worker {
        server,
        master,
        registrar: Arc::clone(&registrar),
        jobs: jobs.clone(),
        options: options.clone(),
    };
    let (working, worked) = mpsc::channel::<()>();
    spawn("scanner", move || {
        let _working = working;
        let result = catch_unwind(AssertUnwindSafe(|| worker.run(queue))).unwrap_or(Err(NodeError::Panic));
        result.map_err(|error| end.send(Err(error)))
    })?;

    let code = match ending.recv().unwrap_or(Err(NodeError::Panic)) {
        Ok(reason) => {
            log::info!("stopping: {reason}");
            0
        }
        Err(error) => error.exit_code(),
    };
    let deadline = Instant::now() + STOP_LIMIT;
    let _ = jobs.send(Job::Stop);
    registrar.retire(deadline);
    let _ = worked.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    rosout::flush(0, deadline);
    Ok(code)
}

fn watch_signals(end: mpsc::Sender<Ending>) -> Result<(), NodeError> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])
        .map_err(NodeError::system("handle signals"))?;
    spawn("signals", move || {
        for signal in &mut signals {
            let _ = end.send(Ok(signal_hook::low_level::signal_name(signal).unwrap_or("a signal").into()));
        }
    })
}

fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> Result<(), NodeError> {
    // OpenCL compilers recurse deeply, and expect a main thread's stack.
    let thread = std::thread::Builder::new().name(name.into()).stack_size(8 << 20);
    thread.spawn(work).map(drop).map_err(NodeError::system("start a thread"))
}

/// The thread that owns the scanner.
struct Worker {
    server: Arc<Server>,
    master: Master,
    registrar: Arc<Registrar>,
    jobs: mpsc::Sender<Job>,
    options: ComputeOptions,
}

impl Worker {
    /// Logs the error that it returns.
    fn run(mut self, queue: mpsc::Receiver<Job>) -> Result<(), NodeError> {
        let (mut scanner, mut publisher) = self.start().inspect_err(|error| {
            match error {
                NodeError::Scanner(error) => log::error!("{}", doctor::explain(error, &self.options)),
                error => log::error!("{error}"),
            }
            if self.master.answers() {
                rosout::flush(self.registrar.log_readers().max(1), Instant::now() + ROSOUT_LIMIT);
            }
        })?;
        while let Ok(Job::Capture(reply)) = queue.recv() {
            let result = publisher.capture(&mut scanner);
            let _ = reply.send(result.as_ref().map_err(Error::to_string).copied());
            if let Err(error) = result {
                log::error!("the capture failed: {}", doctor::explain(&error, &self.options));
            }
            doctor::warn_of_fallback(&mut scanner, &self.options);
        }
        Ok(())
    }

    fn start(&mut self) -> Result<(Scanner, Publisher), NodeError> {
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
        let mut scanner = match (parameters.path("~file_camera_path")?, parameters.flag("~simulator")?) {
            (Some(path), _) => self.open(Replay::open(path).map_err(Error::from)?),
            (None, Some(true)) => self.open(Simulator::demo()),
            (None, _) => return Err(NodeError::NoSource),
        }?;
        doctor::warn_of_fallback(&mut scanner, &self.options);

        let publisher = Publisher::advertise(&self.server, &parameters)?;
        let jobs = self.jobs.clone();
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
        Ok((scanner, publisher))
    }

    fn open(&self, camera: impl Camera + 'static) -> Result<Scanner, Error> {
        crate::check_outputs(camera.description(), &[Output::Points])?;
        Scanner::open(camera, &self.options)
    }
}
