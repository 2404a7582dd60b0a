//! A published topic: a short queue and a sending thread for each subscriber.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::{Packet, TypeInfo};

/// Unique among the node's connections, as `getBusInfo` reports it.
type SubscriberId = i32;

/// How a topic queues its messages.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::ros) struct Delivery {
    /// Messages that may wait for one subscriber. Beyond that the oldest is dropped.
    waiting: usize,
    /// Messages kept for subscribers that come later.
    kept: usize,
    /// A subscriber that takes nothing for this long is disconnected.
    stall_limit: Option<Duration>,
}

impl Delivery {
    /// The start-up's lines are written before any subscriber has had time to connect.
    pub const LOG: Self = Self { waiting: 256, kept: 32, stall_limit: None };
    /// For small messages that tell a state.
    pub const LATCHED: Self = Self { waiting: 16, kept: 1, stall_limit: None };

    /// For large messages, of which only recent ones matter.
    pub fn newest(latched: bool, stall_limit: Option<Duration>) -> Self {
        Self { waiting: 2, kept: latched.into(), stall_limit }
    }
}

pub(in crate::ros) struct Topic {
    pub name: String,
    pub type_info: TypeInfo,
    delivery: Delivery,
    /// Never log while holding this: the log is a topic too.
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    subscribers: BTreeMap<SubscriberId, Subscriber>,
    kept: VecDeque<Arc<Packet>>,
}

struct Subscriber {
    caller_id: String,
    socket: Arc<TcpStream>,
    waiting: VecDeque<Arc<Packet>>,
    /// The message that it is being sent, and since when.
    sending: Option<(Instant, Arc<Packet>)>,
    /// It was waited for in vain, and is not waited for again until it has caught up.
    slow: bool,
    gone: bool,
}

impl Topic {
    pub(super) fn new(name: String, type_info: TypeInfo, delivery: Delivery) -> Self {
        Self { name, type_info, delivery, state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn is_latched(&self) -> bool {
        self.delivery.kept > 0
    }

    pub fn is_log(&self) -> bool {
        self.delivery == Delivery::LOG
    }

    pub fn has_subscribers(&self) -> bool {
        !self.state.lock().subscribers.is_empty()
    }

    /// Whether some subscriber would drop neither the next message nor one that is already being made.
    pub fn has_room(&self) -> bool {
        let unsent =
            |subscriber: &Subscriber| subscriber.waiting.len() + usize::from(subscriber.sending.is_some());
        self.state.lock().subscribers.values().any(|subscriber| unsent(subscriber) < self.delivery.waiting)
    }

    /// Never blocks.
    pub fn publish(&self, packet: Packet) {
        let packet = Arc::new(packet);
        let push = |queue: &mut VecDeque<_>, limit: usize| {
            queue.push_back(Arc::clone(&packet));
            queue.drain(..queue.len().saturating_sub(limit));
        };
        let mut state = self.state.lock();
        push(&mut state.kept, self.delivery.kept);
        for subscriber in state.subscribers.values_mut() {
            push(&mut subscriber.waiting, self.delivery.waiting);
        }
        self.changed.notify_all();
    }

    /// Waits until each subscriber's queue has room for another message. Those known to be slow are not waited for.
    pub fn wait_for_room(&self, deadline: Instant) {
        let is_full =
            |subscriber: &Subscriber| !subscriber.slow && subscriber.waiting.len() >= self.delivery.waiting;
        let mut state = self.state.lock();
        self.changed.wait_while_until(&mut state, |state| state.subscribers.values().any(is_full), deadline);
        for subscriber in state.subscribers.values_mut() {
            subscriber.slow |= is_full(subscriber);
        }
    }

    /// Whether the node `caller_id` is connected by `deadline`.
    pub fn wait_for_subscriber(&self, caller_id: &str, deadline: Instant) -> bool {
        let is_absent = |state: &mut State| {
            state.subscribers.values().all(|subscriber| subscriber.gone || subscriber.caller_id != caller_id)
        };
        let mut state = self.state.lock();
        self.changed.wait_while_until(&mut state, is_absent, deadline);
        !is_absent(&mut state)
    }

    /// Waits until at least `subscribers` have connected and all have been sent everything.
    pub fn wait_until_sent(&self, subscribers: usize, deadline: Instant) {
        let is_busy =
            |subscriber: &Subscriber| subscriber.sending.is_some() || !subscriber.waiting.is_empty();
        let unfinished = |state: &mut State| {
            state.subscribers.len() < subscribers || state.subscribers.values().any(is_busy)
        };
        self.changed.wait_while_until(&mut self.state.lock(), unfinished, deadline);
    }

    /// Of the sends in progress that hold one of the decoder's buffers, the start of the oldest, and to whom.
    pub fn oldest_send(&self) -> Option<(Instant, SubscriberId)> {
        let state = self.state.lock();
        let sends = state.subscribers.iter().filter_map(|(&id, subscriber)| {
            let (start, packet) = subscriber.sending.as_ref()?;
            packet.holds_buffer().then_some((*start, id))
        });
        sends.min()
    }

    /// Lets go of the buffer that a subscriber is being sent.
    ///
    /// A message cannot be cut short, and rospy never connects again after a hang-up. So the message
    /// moves to a file, and the subscriber is disconnected only if that fails.
    pub fn release_send(&self, id: SubscriberId) {
        let sending =
            self.state.lock().subscribers.get(&id).and_then(|subscriber| subscriber.sending.clone());
        let Some(Err(error)) = sending.map(|(_, packet)| packet.spill()) else { return };
        let mut state = self.state.lock();
        let Some(subscriber) = state.subscribers.get(&id) else { return };
        let caller_id = subscriber.caller_id.clone();
        let _ = subscriber.socket.shutdown(Shutdown::Both);
        self.changed.wait_while(&mut state, |state| state.subscribers.contains_key(&id));
        drop(state);
        let folder = std::env::temp_dir();
        log::warn!(
            "disconnected {caller_id} from {}: it is slow, and its message cannot wait in {}: {error}",
            self.name,
            folder.display()
        );
    }

    /// Drops the messages that wait for slow subscribers, and says whether any held one of the decoder's buffers.
    pub fn drop_waiting_buffers(&self) -> bool {
        let mut dropped_any = false;
        for Subscriber { waiting, .. } in self.state.lock().subscribers.values_mut() {
            dropped_any |= waiting.iter().any(|packet| packet.holds_buffer());
            waiting.retain(|packet| !packet.holds_buffer());
        }
        dropped_any
    }

    pub(super) fn subscribers(&self) -> Vec<(SubscriberId, String)> {
        self.state
            .lock()
            .subscribers
            .iter()
            .map(|(&id, subscriber)| (id, subscriber.caller_id.clone()))
            .collect()
    }

    /// Sends `header` and then messages, until either side ends the connection.
    pub(super) fn serve(&self, socket: &Arc<TcpStream>, caller_id: &str, header: &[u8]) -> io::Result<()> {
        static NEXT_ID: AtomicI32 = AtomicI32::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        // It is listed before it gets our header, so a peer that sees itself connected misses no message.
        let mut state = self.state.lock();
        let subscriber = Subscriber {
            caller_id: caller_id.into(),
            socket: Arc::clone(socket),
            waiting: state.kept.clone(),
            sending: None,
            slow: false,
            gone: false,
        };
        state.subscribers.insert(id, subscriber);
        drop(state);
        self.changed.notify_all();

        let result = std::thread::scope(|scope| {
            std::thread::Builder::new()
                .name("hang-up".into())
                .spawn_scoped(scope, || self.notice_hang_up(id, socket))?;
            let result = (&**socket).write_all(header).and_then(|()| self.send_all(id, socket));
            let _ = socket.shutdown(Shutdown::Both);
            result
        });
        self.state.lock().subscribers.remove(&id);
        self.changed.notify_all();
        if let Some(limit) = self.delivery.stall_limit
            && result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
        {
            log::warn!("disconnected {caller_id} from {}: it took nothing for {limit:?}", self.name);
        }
        result
    }

    /// A subscriber sends nothing after its header, so a read returns only when it has gone.
    fn notice_hang_up(&self, id: SubscriberId, mut socket: &TcpStream) {
        let _ = io::copy(&mut socket, &mut io::sink());
        self.state.lock().subscribers.entry(id).and_modify(|subscriber| subscriber.gone = true);
        self.changed.notify_all();
    }

    fn send_all(&self, id: SubscriberId, socket: &TcpStream) -> io::Result<()> {
        while let Some(packet) = self.next_packet(id) {
            packet.send(socket, self.delivery.stall_limit)?;
        }
        Ok(())
    }

    fn next_packet(&self, id: SubscriberId) -> Option<Arc<Packet>> {
        let mut state = self.state.lock();
        loop {
            let subscriber = state.subscribers.get_mut(&id).filter(|subscriber| !subscriber.gone)?;
            if let Some(packet) = subscriber.waiting.pop_front() {
                subscriber.sending = Some((Instant::now(), Arc::clone(&packet)));
                self.changed.notify_all();
                return Some(packet);
            }
            // It has caught up.
            subscriber.slow = false;
            if subscriber.sending.is_some() {
                subscriber.sending = None;
                self.changed.notify_all();
            }
            self.changed.wait(&mut state);
        }
    }
}
