//! Lets a client subscribe and then capture at once.
//!
//! A subscriber is known to the master before its call to subscribe returns, but connects up to some
//! tenths of a second later. A capture can be over by then.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rosrust::api::SystemState;

use super::master::{Master, Pending};
use super::server::Topic;

const MASTER_LIMIT: Duration = Duration::from_millis(250);
const CONNECTION_LIMIT: Duration = Duration::from_secs(2);

pub(super) struct Arrivals {
    master: Master,
    topics: Vec<Arc<Topic>>,
    /// The caller, and the question to the master of who subscribes to what.
    asked: Option<(String, Pending<SystemState>)>,
    /// A master that still owes an answer is frozen, and is not asked again.
    overdue: Option<Pending<SystemState>>,
    /// Topics and callers that were waited for in vain.
    given_up: BTreeSet<(String, String)>,
}

impl Arrivals {
    pub fn new(master: Master, topics: Vec<Arc<Topic>>) -> Self {
        Self { master, topics, asked: None, overdue: None, given_up: BTreeSet::new() }
    }

    /// Returns at once, so that the master answers during the acquisition.
    pub fn ask_about(&mut self, caller: &str) {
        let unheard = self.asked.take().map(|(_, question)| question);
        self.overdue = self.overdue.take().or(unheard).filter(|question| !question.has_ended());
        if self.overdue.is_none() {
            let question = self.master.begin(|master| master.get_system_state().map(SystemState::from));
            self.asked = question.ok().map(|question| (caller.into(), question));
        }
    }

    /// Waits until that caller is connected to each of the topics that it has subscribed to.
    pub fn wait(&mut self) {
        let Some((caller, question)) = self.asked.take() else { return };
        let Ok(state) = question.answer(MASTER_LIMIT) else { return self.overdue = Some(question) };
        let mut missing = BTreeSet::new();
        let deadline = Instant::now() + CONNECTION_LIMIT;
        for topic in &self.topics {
            let entries = state.subscribers.iter().filter(|it| it.name == topic.name);
            for node in entries.flat_map(|it| &it.connections) {
                let subscription = (topic.name.clone(), node.clone());
                if self.given_up.contains(&subscription) {
                    missing.extend((!topic.wait_for(node, Instant::now())).then_some(subscription));
                } else if *node == caller && !topic.wait_for(node, deadline) {
                    log::warn!(
                        "{node} subscribes to {} but does not connect; going on without it",
                        topic.name
                    );
                    missing.insert(subscription);
                }
            }
        }
        self.given_up = missing;
    }
}
