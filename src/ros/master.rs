//! rosrust's master client, with the time-outs that it lacks.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::error::NodeError;
use super::identity::Identity;

#[derive(Clone)]
pub(super) struct Master(Arc<rosrust::api::Master>);

/// The master refused a call, cannot be reached, or is silent. Each is met by trying again.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct CallFailed(String);

impl Master {
    /// For all but the calls that a user is waiting for.
    pub const PATIENCE: Duration = Duration::from_secs(20);

    pub fn new(identity: &Identity, node_uri: &str) -> Result<Self, NodeError> {
        let client = rosrust::api::Master::new(&identity.master_uri, &identity.name, node_uri).ok();
        let client = client.filter(|_| identity.master_uri.starts_with("http://"));
        client
            .map(|client| Self(Arc::new(client)))
            .ok_or_else(|| NodeError::MasterUri(identity.master_uri.clone()))
    }

    /// Whether the master answers promptly.
    pub fn answers(&self) -> bool {
        self.call(Duration::from_secs(1), |master| master.get_uri()).is_ok()
    }

    /// Makes calls, and waits for their result.
    pub fn call<T: Send + 'static, E: std::fmt::Display>(
        &self,
        timeout: Duration,
        calls: impl FnOnce(&rosrust::api::Master) -> Result<T, E> + Send + 'static,
    ) -> Result<T, CallFailed> {
        self.begin(calls)?.answer(timeout)
    }

    /// Makes calls on a thread of their own, which is left behind if the master is frozen. It ends
    /// when the master thaws or dies, and the master's listen queue bounds their number.
    pub fn begin<T: Send + 'static, E: std::fmt::Display>(
        &self,
        calls: impl FnOnce(&rosrust::api::Master) -> Result<T, E> + Send + 'static,
    ) -> Result<Pending<T>, CallFailed> {
        let (answer, answered) = mpsc::channel();
        let client = Arc::clone(&self.0);
        std::thread::Builder::new()
            .spawn(move || answer.send(calls(&client).map_err(|error| CallFailed(error.to_string()))))
            .map(|_| Pending(answered))
            .map_err(|error| CallFailed(error.to_string()))
    }
}

/// Calls that the master has yet to answer.
pub(super) struct Pending<T>(mpsc::Receiver<Result<T, CallFailed>>);

impl<T> Pending<T> {
    pub fn answer(&self, timeout: Duration) -> Result<T, CallFailed> {
        self.0
            .recv_timeout(timeout)
            .unwrap_or_else(|_| Err(CallFailed(format!("no answer within {timeout:?}"))))
    }

    /// The answer, if there is one, is lost.
    pub fn has_ended(&self) -> bool {
        !matches!(self.0.try_recv(), Err(mpsc::TryRecvError::Empty))
    }
}
