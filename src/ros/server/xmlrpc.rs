//! The node's XML-RPC interface, which ROS calls the slave API.

use dxr::{MethodCall, MethodResponse, TryFromValue, Value};

use super::header::printable;
use super::{Offer, Server};
use crate::ros::master::{CALLER_ERROR, SUCCESS, to_json};

/// Nothing, if `request` is no XML-RPC call.
pub(super) fn respond(server: &Server, request: &str) -> Option<String> {
    let (code, status, value) = match answer(server, &MethodCall::from_xml(request).ok()?) {
        Ok(value) => (SUCCESS, String::new(), value),
        Err(reason) => (CALLER_ERROR, reason, Value::Integer(0)),
    };
    let value = Value::Array(vec![Value::Integer(code), Value::String(status), value]);
    MethodResponse { value }.to_xml().ok()
}

fn answer(server: &Server, call: &MethodCall) -> Result<Value, String> {
    let text = |text: &str| Value::String(text.into());
    let empty_list = || Value::Array(Vec::new());
    let argument = |index: usize| match call.params.get(index) {
        Some(Value::String(text)) => text.as_str(),
        _ => "",
    };
    Ok(match &*call.name {
        "requestTopic" => {
            server
                .topic(argument(1))
                .ok_or_else(|| format!("this node does not publish {:?}", argument(1)))?;
            let tcpros = text("TCPROS");
            let is_tcpros =
                |protocol: &Value| matches!(protocol, Value::Array(parts) if parts.first() == Some(&tcpros));
            if !matches!(call.params.get(2), Some(Value::Array(protocols)) if protocols.iter().any(is_tcpros))
            {
                return Err("this node speaks only TCPROS".into());
            }
            Value::Array(vec![tcpros, text(&server.identity.host), Value::Integer(server.tcpros_port.into())])
        }
        "getPublications" => Value::Array(
            server
                .topics()
                .map(|topic| Value::Array(vec![text(&topic.name), text(&topic.type_info.name)]))
                .collect(),
        ),
        "getBusInfo" => {
            let connections = server.topics().flat_map(|topic| {
                topic.subscribers().into_iter().map(move |(id, caller_id)| {
                    let outbound = [caller_id.as_str(), "o", "TCPROS", &topic.name].map(text);
                    Value::Array([&[Value::Integer(id)], &outbound[..], &[Value::Boolean(true)]].concat())
                })
            });
            Value::Array(connections.collect())
        }
        "getBusStats" => Value::Array(vec![empty_list(), empty_list(), empty_list()]),
        "getSubscriptions" => Value::Array(
            server
                .subscriptions()
                .map(|topic| Value::Array(vec![text(&topic.name), text(&topic.type_info.name)]))
                .collect(),
        ),
        "getMasterUri" => text(&server.identity.master_uri),
        "getPid" => Value::Integer(std::process::id() as i32),
        "paramUpdate" => {
            for offer in server.offers() {
                if let (Offer::Parameter(name, hear), Some(value)) = (offer, call.params.get(2))
                    && name == argument(1).trim_end_matches('/')
                {
                    hear(to_json(value.clone()));
                }
            }
            Value::Integer(0)
        }
        "publisherUpdate" => {
            let uris = call.params.get(2).and_then(|uris| Vec::try_from_value(uris).ok());
            if let Some(topic) = server.subscriptions().find(|topic| topic.name == argument(1)) {
                topic.set_publishers(
                    uris.ok_or("the publishers must be a list of addresses")?,
                    &server.master,
                );
            }
            Value::Integer(0)
        }
        "shutdown" => {
            (server.on_shutdown)(format!("{} asked ({})", printable(argument(0)), printable(argument(1))));
            Value::Integer(0)
        }
        other => return Err(format!("there is no method {other:?}")),
    })
}
