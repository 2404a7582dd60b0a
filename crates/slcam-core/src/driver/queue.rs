//! The queue through which other threads reach a driver.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use super::continuous::ContinuousCapture;
use super::{Driver, DriverError};
use crate::doctor;

pub(super) type Job = Box<dyn FnOnce(&mut Driver) + Send>;

/// Submits jobs to a driver, from any thread.
#[derive(Clone)]
pub struct Handle {
    jobs: mpsc::Sender<Job>,
    stopping: Arc<AtomicBool>,
}

/// The jobs that wait for a driver to [serve](Driver::serve) them.
pub struct JobQueue {
    jobs: mpsc::Receiver<Job>,
    stopping: Arc<AtomicBool>,
}

/// The two ends of a queue. They exist before the driver does, so that a slow start can be stopped too.
pub fn job_queue() -> (Handle, JobQueue) {
    let (sender, receiver) = mpsc::channel();
    let stopping = Arc::new(AtomicBool::new(false));
    (Handle { jobs: sender, stopping: Arc::clone(&stopping) }, JobQueue { jobs: receiver, stopping })
}

impl Handle {
    /// Runs `job` after those before it, and waits for its result.
    ///
    /// # Errors
    /// The job's own, which the driver also logs under `name`; or [`DriverError::Stopped`].
    pub fn run<T: Send + 'static>(
        &self,
        name: &'static str,
        job: impl FnOnce(&mut Driver) -> Result<T, DriverError> + Send + 'static,
    ) -> Result<T, Arc<DriverError>> {
        self.run_unless(name, || false, job)
    }

    /// As [`Self::run`], but the job is dropped if `caller_has_gone` says so when its turn comes.
    ///
    /// # Errors
    /// As for [`Self::run`], or [`DriverError::CallerGone`].
    pub fn run_unless<T: Send + 'static>(
        &self,
        name: &'static str,
        caller_has_gone: impl FnOnce() -> bool + Send + 'static,
        job: impl FnOnce(&mut Driver) -> Result<T, DriverError> + Send + 'static,
    ) -> Result<T, Arc<DriverError>> {
        let (result_sender, result_receiver) = mpsc::channel();
        let run_and_reply = move |driver: &mut Driver| {
            if caller_has_gone() {
                log::warn!("{name} is dropped: its caller has hung up");
                let _ = result_sender.send(Err(Arc::new(DriverError::CallerGone)));
                return;
            }
            let result = job(driver).map_err(Arc::new);
            let failure = result.as_ref().err().cloned();
            let _ = result_sender.send(result);
            // A report on OpenCL takes a while to gather, so the caller does not wait for the log.
            if let Some(error) = failure {
                driver.log_failure(name, &error);
            }
        };
        // A driver that has stopped drops the job, and `result_sender` with it.
        self.submit(run_and_reply);
        result_receiver.recv().unwrap_or_else(|_| Err(Arc::new(DriverError::Stopped)))
    }

    /// Has `job` run after those before it, and does not wait. A driver that has stopped drops it.
    pub fn submit(&self, job: impl FnOnce(&mut Driver) + Send + 'static) {
        let _ = self.jobs.send(Box::new(job));
    }

    /// Makes [`Driver::serve`] return after the present job, and fails those that wait. It does not block.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
        // An empty job wakes the driver.
        self.submit(|_| {});
    }

    /// Whether [`Self::stop`] has been called.
    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    /// The flag that [`Self::stop`] sets. As a live rig's `cancel`, it cuts a wait or a burst short.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.stopping)
    }
}

impl Driver {
    /// Runs jobs in turn, until a handle [stops](Handle::stop) it or all handles are dropped.
    /// Between jobs it checks the link, and captures continuously if the options say so.
    pub fn serve(mut self, queue: JobQueue) {
        let is_stopping = || queue.stopping.load(Ordering::Relaxed);
        let mut continuous = None;
        while !is_stopping() {
            if continuous.as_ref().map(ContinuousCapture::stream) != self.stream() {
                continuous = self.stream().map(ContinuousCapture::new);
            }
            let check_due = self.monitor.check_due;
            let wake = continuous.as_ref().map_or(check_due, |continuous| continuous.due().min(check_due));
            let job = match queue.jobs.recv_timeout(wake.saturating_duration_since(Instant::now())) {
                Ok(job) => Some(job),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {
                    continuous.as_mut().and_then(|continuous| continuous.run(&mut self, &queue.jobs))
                }
            };
            if is_stopping() {
                break;
            }
            match job {
                Some(job) => job(&mut self),
                None if Instant::now() >= self.monitor.check_due => self.check_link(),
                None => {}
            }
            doctor::warn_of_fallback(self.scanner.decoder(), &self.options.compute);
        }
    }

    /// Logs why the job of this name failed, with the doctor's report if OpenCL is at fault.
    pub fn log_failure(&self, name: &str, error: &DriverError) {
        let explanation = match error {
            DriverError::Failed(error @ crate::Error::Decode(_)) => {
                doctor::explain(error, &self.options.compute)
            }
            // The log reaches other machines.
            error => error.unquoted(),
        };
        log::error!("{name} failed: {explanation}");
    }
}
