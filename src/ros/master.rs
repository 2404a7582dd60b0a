//! The client of the master's XML-RPC interface. Every call has a time limit.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use dxr::{MethodCall, MethodResponse, TryFromValue, Value};
use http_body_util::BodyExt;
use hyper::header::{CONNECTION, CONTENT_TYPE, HOST};
use hyper::{Request, Uri};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::task::JoinHandle;

use super::identity::Identity;
use crate::node::NodeError;

/// The status code of a call that succeeded, in ROS's XML-RPC interfaces.
pub(super) const SUCCESS: i32 = 1;
/// That of a call with a wrong argument, such as the name of a parameter that is not set.
pub(super) const CALLER_ERROR: i32 = -1;

#[derive(Clone)]
pub(super) struct Master {
    endpoint: Arc<Endpoint>,
    pub caller_id: String,
    /// One thread carries all calls, so a caller can do other work while the master answers.
    runtime: tokio::runtime::Handle,
}

struct Endpoint {
    /// `host:port`
    address: String,
    path: String,
}

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
pub(super) enum MasterError {
    #[error("no answer within {0:?}")]
    Silent(Duration),

    #[error("the master refused: {reason}")]
    Refused { code: i32, reason: String },

    #[error("{0:?} is no address of a node")]
    Uri(String),

    #[error("cannot connect: {0}")]
    Connect(#[from] std::io::Error),

    #[error("cannot form the request: {0}")]
    Request(#[from] hyper::http::Error),

    #[error("the connection failed: {0}")]
    Http(#[from] hyper::Error),

    #[error("the answer is not the expected XML-RPC: {0}")]
    Xml(#[from] dxr::Error),
}

impl MasterError {
    /// Whether the same call may succeed later. It will not if the master has answered it.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Silent(_) | Self::Connect(_) | Self::Http(_))
    }
}

impl Master {
    /// The time limit of all calls but those that a user is waiting for.
    pub const PATIENCE: Duration = Duration::from_secs(20);

    pub fn new(identity: &Identity) -> Result<Self, NodeError> {
        let endpoint = Endpoint::parse(&identity.master_uri)
            .ok_or_else(|| NodeError::MasterUri(identity.master_uri.clone()))?;
        // The blocking thread looks host names up.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(1)
            .build()
            .map_err(NodeError::system("start the master's client"))?;
        let master = Self {
            endpoint: Arc::new(endpoint),
            caller_id: identity.name.clone(),
            runtime: runtime.handle().clone(),
        };
        std::thread::Builder::new()
            .name("master".into())
            .spawn(move || runtime.block_on(std::future::pending::<()>()))
            .map_err(NodeError::system("start a thread"))?;
        Ok(master)
    }

    /// Whether the master answers promptly.
    pub fn answers(&self) -> bool {
        self.call::<Value>("getUri", &[], Duration::from_secs(1)).is_ok()
    }

    /// Calls a method, and waits for its result. `arguments` are those after the caller's id.
    pub fn call<T: TryFromValue>(
        &self,
        method: &'static str,
        arguments: &[&str],
        limit: Duration,
    ) -> Result<T, MasterError> {
        self.begin(method, arguments).wait(limit)
    }

    /// Sends a call, and returns at once.
    pub fn begin(&self, method: &'static str, arguments: &[&str]) -> PendingCall {
        self.send(method, arguments.iter().map(|&text| Value::String(text.into())).collect())
    }

    /// A parameter's value, if it is set.
    pub fn get_param(&self, name: &str, limit: Duration) -> Result<Option<serde_json::Value>, MasterError> {
        match self.call("getParam", &[name], limit) {
            Ok(value) => Ok(Some(to_json(value))),
            Err(MasterError::Refused { code: CALLER_ERROR, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn set_param(
        &self,
        name: &str,
        value: &serde_json::Value,
        limit: Duration,
    ) -> Result<(), MasterError> {
        self.send("setParam", vec![Value::String(name.into()), from_json(value)]).wait::<Value>(limit)?;
        Ok(())
    }

    /// It is no error if the parameter is not set.
    pub fn delete_param(&self, name: &str, limit: Duration) -> Result<(), MasterError> {
        match self.call::<Value>("deleteParam", &[name], limit) {
            Ok(_) | Err(MasterError::Refused { code: CALLER_ERROR, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Asks the node at `uri` for the host and the port at which it serves a topic.
    pub fn request_topic(&self, uri: &str, topic: &str) -> Result<(String, u16), MasterError> {
        let endpoint = Endpoint::parse(uri).ok_or_else(|| MasterError::Uri(uri.into()))?;
        let node = Self { endpoint: Arc::new(endpoint), ..self.clone() };
        let protocols = Value::Array(vec![Value::Array(vec![Value::String("TCPROS".into())])]);
        let call = node.send("requestTopic", vec![Value::String(topic.into()), protocols]);
        let (_, host, port): (String, String, i32) = call.wait(Self::PATIENCE)?;
        Ok((host, port as u16))
    }

    fn send(&self, method: &'static str, mut params: Vec<Value>) -> PendingCall {
        params.insert(0, Value::String(self.caller_id.clone()));
        let call = MethodCall { name: method.into(), params };
        let endpoint = Arc::clone(&self.endpoint);
        let (result_sender, result) = mpsc::channel();
        let task = self.runtime.spawn(async move {
            if let Ok(result) = tokio::time::timeout(Self::PATIENCE, endpoint.post(call)).await {
                let _ = result_sender.send(result);
            }
        });
        PendingCall { result, task }
    }
}

impl Endpoint {
    fn parse(text: &str) -> Option<Self> {
        let uri = text.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("http"))?;
        let address = format!("{}:{}", uri.host()?, uri.port_u16().unwrap_or(80));
        Some(Self { address, path: uri.path().into() })
    }

    /// Makes one call, on a connection of its own.
    async fn post(&self, call: MethodCall<'static>) -> Result<Value, MasterError> {
        let request = Request::post(&self.path)
            .header(HOST, &self.address)
            .header(CONTENT_TYPE, "text/xml")
            .header(CONNECTION, "close")
            .body(call.to_xml()?)?;
        let socket = TcpStream::connect(&self.address).await?;
        socket.set_nodelay(true)?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(socket)).await?;
        // It ends with the response, or as soon as this call is cancelled.
        tokio::spawn(connection);
        let body = sender.send_request(request).await?.into_body().collect().await?.to_bytes();
        let response = MethodResponse::from_xml(&String::from_utf8_lossy(&body))?;
        match <(i32, String, Value)>::try_from_value(&response.value)? {
            (SUCCESS, _, value) => Ok(value),
            (code, reason, _) => Err(MasterError::Refused { code, reason }),
        }
    }
}

/// A call that is under way, for [`Master::PATIENCE`] at most. Dropping it cancels it.
pub(super) struct PendingCall {
    result: mpsc::Receiver<Result<Value, MasterError>>,
    task: JoinHandle<()>,
}

impl PendingCall {
    pub fn wait<T: TryFromValue>(&self, limit: Duration) -> Result<T, MasterError> {
        let value = self.result.recv_timeout(limit).map_err(|_| MasterError::Silent(limit))??;
        Ok(T::try_from_value(&value)?)
    }

    pub fn has_ended(&self) -> bool {
        self.task.is_finished()
    }
}

impl Drop for PendingCall {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Dates and binary data become a list, which no parameter accepts.
pub(super) fn to_json(value: Value) -> serde_json::Value {
    match value {
        Value::Boolean(boolean) => boolean.into(),
        Value::Integer(integer) => integer.into(),
        Value::Double(float) => float.into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(to_json).collect(),
        Value::Struct(members) => members.into_iter().map(|(key, member)| (key, to_json(member))).collect(),
        _ => serde_json::json!(["a date or binary data"]),
    }
}

/// XML-RPC has no 64-bit integers and no null. They become doubles, and an empty struct.
fn from_json(value: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match value {
        Json::Null => Value::Struct(Default::default()),
        Json::Bool(boolean) => Value::Boolean(*boolean),
        Json::Number(number) => match number.as_i64().map(i32::try_from) {
            Some(Ok(integer)) => Value::Integer(integer),
            _ => Value::Double(number.as_f64().unwrap_or(f64::NAN)),
        },
        Json::String(text) => Value::String(text.clone()),
        Json::Array(items) => Value::Array(items.iter().map(from_json).collect()),
        Json::Object(members) => {
            Value::Struct(members.iter().map(|(key, member)| (key.clone(), from_json(member))).collect())
        }
    }
}
