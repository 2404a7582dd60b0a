//! The node's life: start, serve, stop.
//!
//! One thread owns the scanner and takes calls in turn. The main thread only waits for a reason to
//! stop, so that nothing which blocks (a build, a frozen master) can delay the exit.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::error::NodeError;
use super::identity::Identity;
use super::master::Master;
use super::registrar::Registrar;
use super::rosout;
use super::server::Server;
use super::worker::{Job, Worker};
use crate::compute::ComputeOptions;

/// How long unregistering and a capture in progress may delay the exit.
const STOP_LIMIT: Duration = Duration::from_millis(1200);

/// Who asked the node to stop, or why it cannot go on.
type Ending = Result<String, NodeError>;

/// Runs the node with this process's ROS arguments until it is asked to stop or cannot go on, and
/// returns the exit code. It installs a logger, and handlers for SIGINT, SIGTERM and SIGHUP.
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
    let cancel = Arc::new(AtomicBool::new(false));
    let exit_code = Arc::new(AtomicU8::new(0));
    let worker = Worker {
        exit_code: Arc::clone(&exit_code),
        cancel: Arc::clone(&cancel),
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
            exit_code.load(Ordering::Relaxed)
        }
        Err(error) => error.exit_code(),
    };
    let deadline = Instant::now() + STOP_LIMIT;
    cancel.store(true, Ordering::Relaxed);
    let _ = jobs.send(Job::Stop);
    registrar.retire(deadline);
    let _ = worked.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    rosout::flush(0, deadline);
    Ok(code)
}

fn watch_signals(end: mpsc::Sender<Ending>) -> Result<(), NodeError> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])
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
