//! The serving side of a ROS 1 node: its XML-RPC interface, and topics and services over TCPROS.
//!
//! Every connection has threads of its own, so that no peer can delay another. rosrust's serving
//! side cannot offer that, nor send a message without owning it: see `docs/contributing/architecture.md`.

mod header;
mod http;
mod packet;
mod service;
mod subscription;
mod tcpros;
#[cfg(test)]
mod tests;
mod topic;
mod xmlrpc;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use parking_lot::Mutex;
use rosrust::{Message, ServicePair};

pub(super) use self::packet::Packet;
pub(super) use self::service::Caller;
use self::service::Service;
pub(super) use self::subscription::Subscription;
pub(super) use self::topic::{Delivery, Topic};
use super::identity::Identity;
use super::master::Master;

pub(super) struct Server {
    pub identity: Arc<Identity>,
    pub master: Master,
    xmlrpc_port: u16,
    tcpros_port: u16,
    /// Only ever grows.
    offers: Mutex<Vec<Offer>>,
    on_shutdown: Box<dyn Fn(String) + Send + Sync>,
}

/// Something that the node registers with the master.
#[derive(Clone)]
pub(super) enum Offer {
    Topic(Arc<Topic>),
    Service(Arc<Service>),
    Subscription(Arc<Subscription>),
    /// A parameter's full name, and what hears its values.
    Parameter(String, Arc<dyn Fn(serde_json::Value) + Send + Sync>),
}

/// A message's or a service's type.
pub(super) struct TypeInfo {
    pub name: String,
    md5sum: String,
    definition: String,
}

impl TypeInfo {
    fn of<M: Message>() -> Self {
        Self { name: M::msg_type(), md5sum: M::md5sum(), definition: M::msg_definition() }
    }
}

impl Server {
    /// Listens on two free ports. `on_shutdown` is called, with the reason, when a peer asks the node to stop.
    pub fn start(
        identity: Arc<Identity>,
        master: Master,
        on_shutdown: impl Fn(String) + Send + Sync + 'static,
    ) -> io::Result<Arc<Self>> {
        let listen = || TcpListener::bind((identity.listening_address(), 0));
        let xmlrpc = listen()?;
        let tcpros = listen()?;
        let server = Arc::new(Self {
            identity,
            master,
            xmlrpc_port: xmlrpc.local_addr()?.port(),
            tcpros_port: tcpros.local_addr()?.port(),
            offers: Mutex::default(),
            on_shutdown: Box::new(on_shutdown),
        });
        http::serve(xmlrpc, Arc::clone(&server))?;
        tcpros::serve(tcpros, Arc::clone(&server))?;
        Ok(server)
    }

    pub fn uri(&self) -> String {
        format!("http://{}:{}/", self.identity.host, self.xmlrpc_port)
    }

    pub fn service_uri(&self) -> String {
        format!("rosrpc://{}:{}", self.identity.host, self.tcpros_port)
    }

    pub fn advertise<M: Message>(&self, name: &str, delivery: Delivery) -> Arc<Topic> {
        self.advertise_resolved::<M>(self.identity.resolve(name), delivery)
    }

    /// The same, for a name that has been remapped already.
    pub fn advertise_resolved<M: Message>(&self, name: String, delivery: Delivery) -> Arc<Topic> {
        // Two topics that are remapped to one name share its subscribers.
        if let Some(topic) = self.topic(&name).filter(|topic| topic.type_info.name == M::msg_type()) {
            return topic;
        }
        let topic = Arc::new(Topic::new(name, TypeInfo::of::<M>(), delivery));
        self.offers.lock().push(Offer::Topic(Arc::clone(&topic)));
        topic
    }

    /// `handler` runs on the calling connection's thread. Its error text goes to the client.
    pub fn offer_service<S: ServicePair<Request: Message>>(
        &self,
        name: &str,
        handler: impl Fn(S::Request) -> Result<S::Response, String> + Send + Sync + 'static,
    ) {
        self.offer_service_by_caller::<S>(name, move |request, _| handler(request));
    }

    /// As [`Self::offer_service`], for a handler that needs to know its caller.
    pub fn offer_service_by_caller<S: ServicePair<Request: Message>>(
        &self,
        name: &str,
        handler: impl Fn(S::Request, &Caller) -> Result<S::Response, String> + Send + Sync + 'static,
    ) {
        let service = Service::new::<S>(self.identity.resolve(name), handler);
        self.offers.lock().push(Offer::Service(Arc::new(service)));
    }

    /// `receive` runs on a thread for each publisher.
    pub fn subscribe<M: Message>(&self, name: &str, receive: impl Fn(M) + Send + Sync + 'static) {
        let subscription = Subscription::new(self.identity.resolve(name), receive);
        self.offers.lock().push(Offer::Subscription(Arc::new(subscription)));
    }

    /// `hear` is given the parameter's value whenever that is set, and an empty map while it has none.
    pub fn watch_parameter(&self, name: &str, hear: impl Fn(serde_json::Value) + Send + Sync + 'static) {
        self.offers.lock().push(Offer::Parameter(self.identity.resolve(name), Arc::new(hear)));
    }

    /// In the order in which they were made.
    pub fn offers(&self) -> Vec<Offer> {
        self.offers.lock().clone()
    }

    fn topics(&self) -> impl Iterator<Item = Arc<Topic>> {
        self.offers().into_iter().filter_map(|offer| match offer {
            Offer::Topic(topic) => Some(topic),
            _ => None,
        })
    }

    fn subscriptions(&self) -> impl Iterator<Item = Arc<Subscription>> {
        self.offers().into_iter().filter_map(|offer| match offer {
            Offer::Subscription(subscription) => Some(subscription),
            _ => None,
        })
    }

    fn topic(&self, name: &str) -> Option<Arc<Topic>> {
        self.topics().find(|topic| topic.name == name)
    }

    fn service(&self, name: &str) -> Option<Arc<Service>> {
        self.offers().into_iter().find_map(|offer| match offer {
            Offer::Service(service) if service.name == name => Some(service),
            _ => None,
        })
    }
}
