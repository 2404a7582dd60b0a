//! Registers the node's topics, services and settings with the master, and again if the master restarts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use dxr::Value;
use parking_lot::Mutex;

use super::master::{Master, MasterError, to_json};
use super::parameter_sync::ParameterSync;
use super::server::{Offer, Server};

const CHECK_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Registrar {
    master: Master,
    server: Arc<Server>,
    parameter_sync: Arc<ParameterSync>,
    state: Mutex<State>,
    log_readers: AtomicUsize,
}

#[derive(Default)]
struct State {
    /// How many of the server's offers the master has, counted from the first.
    registered: usize,
    /// The master had them, and has gone or forgotten them.
    lost: bool,
    /// The node is stopping, so nothing is registered any more.
    stopped: bool,
}

impl Registrar {
    pub fn new(server: Arc<Server>) -> Self {
        let master = server.master.clone();
        let parameter_sync = Arc::new(ParameterSync::new(master.clone()));
        Self { master, server, parameter_sync, state: Mutex::default(), log_readers: AtomicUsize::new(0) }
    }

    pub fn parameter_sync(&self) -> Arc<ParameterSync> {
        Arc::clone(&self.parameter_sync)
    }

    /// Never returns.
    pub fn keep_registered(&self) {
        loop {
            self.update();
            std::thread::sleep(CHECK_INTERVAL);
        }
    }

    /// Registers whatever the master lacks. A failure is left for the next update.
    pub fn update(&self) {
        let mut state = self.state.lock();
        if state.stopped {
            return;
        }
        if state.registered > 0 && !self.master_knows_node() {
            log::warn!("the master has gone or forgotten this node; registering again as soon as it answers");
            *state = State { lost: true, ..State::default() };
        }
        if state.registered == 0 {
            self.parameter_sync.forget();
        }
        self.parameter_sync.update();
        let offers = self.server.offers();
        if offers[state.registered..].iter().try_for_each(|offer| self.register(offer)).is_err() {
            state.registered = 0;
            return;
        }
        state.registered = offers.len();
        if state.lost {
            log::info!("registered with the master again");
            state.lost = false;
        }
    }

    fn master_knows_node(&self) -> bool {
        self.master.call::<Value>("lookupNode", &[&self.server.identity.name], Master::PATIENCE).is_ok()
    }

    fn register(&self, offer: &Offer) -> Result<(), MasterError> {
        let node_uri = self.server.uri();
        match offer {
            Offer::Topic(topic) => {
                let arguments = [topic.name.as_str(), &topic.type_info.name, &node_uri];
                let subscribers: Vec<String> =
                    self.master.call("registerPublisher", &arguments, Master::PATIENCE)?;
                if topic.is_log() {
                    self.log_readers.store(subscribers.len(), Ordering::Relaxed);
                }
            }
            Offer::Service(service) => {
                let arguments = [service.name.as_str(), &self.server.service_uri(), &node_uri];
                self.master.call::<Value>("registerService", &arguments, Master::PATIENCE)?;
            }
            Offer::Subscription(topic) => {
                let arguments = [topic.name.as_str(), &topic.type_info.name, &node_uri];
                let publishers = self.master.call("registerSubscriber", &arguments, Master::PATIENCE)?;
                topic.set_publishers(publishers, &self.master);
            }
            Offer::Parameter(name, hear) => {
                hear(to_json(self.master.call("subscribeParam", &[&node_uri, name], Master::PATIENCE)?));
            }
        }
        Ok(())
    }

    /// How many nodes the master said would subscribe to the log.
    pub fn log_readers(&self) -> usize {
        self.log_readers.load(Ordering::Relaxed)
    }

    /// Unregisters everything for good and takes the settings off the master, or gives up at `deadline`.
    pub fn unregister_all(&self, deadline: Instant) {
        let Some(mut state) = self.state.try_lock_until(deadline) else { return };
        state.stopped = true;
        let time_left = || deadline.saturating_duration_since(Instant::now());
        // A node of the same name may have taken over, and the parameters are then its own.
        let uri = self.master.call::<String>("lookupNode", &[&self.server.identity.name], time_left());
        if uri.is_ok_and(|uri| uri == self.server.uri()) {
            self.parameter_sync.restore(deadline);
        }
        // The newest go first, since clients take `capture` as the sign that the node is ready.
        let (node_uri, service_uri) = (self.server.uri(), self.server.service_uri());
        for offer in self.server.offers().iter().rev() {
            let (method, arguments): (_, [&str; 2]) = match offer {
                Offer::Topic(topic) => ("unregisterPublisher", [&topic.name, &node_uri]),
                Offer::Service(service) => ("unregisterService", [&service.name, &service_uri]),
                Offer::Subscription(topic) => ("unregisterSubscriber", [&topic.name, &node_uri]),
                Offer::Parameter(name, _) => ("unsubscribeParam", [&node_uri, name]),
            };
            if self.master.call::<Value>(method, &arguments, time_left()).is_err() {
                return;
            }
        }
    }
}
