//! The node's XML-RPC interface, which ROS calls the slave API.

use std::io;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::response::IntoResponse;
use dxr::{MethodCall, MethodResponse, Value};

use super::Server;

const SUCCESS: i32 = 1;
const CALLER_ERROR: i32 = -1;

pub(super) fn serve(listener: std::net::TcpListener, server: Arc<Server>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    // Clients post to `/` or to `/RPC2`.
    let router = axum::Router::new().fallback(respond).with_state(server);
    let run = move || runtime.block_on(axum::serve(listener, router).into_future());
    std::thread::Builder::new().name("xmlrpc".into()).spawn(run).map(drop)
}

async fn respond(State(server): State<Arc<Server>>, body: String) -> Result<impl IntoResponse, StatusCode> {
    let call = MethodCall::from_xml(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    let (code, status, value) = match answer(&server, &call) {
        Ok(value) => (SUCCESS, String::new(), value),
        Err(reason) => (CALLER_ERROR, reason, Value::Integer(0)),
    };
    let response =
        MethodResponse { value: Value::Array(vec![Value::Integer(code), Value::String(status), value]) };
    let xml = response.to_xml().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, "text/xml")], xml))
}

fn answer(server: &Server, call: &MethodCall) -> Result<Value, String> {
    let text = |text: &str| Value::String(text.into());
    let nothing = || Value::Array(Vec::new());
    let argument = |index: usize| match call.params.get(index) {
        Some(Value::String(text)) => text.as_str(),
        _ => "",
    };
    Ok(match &*call.name {
        "requestTopic" => {
            server
                .topic(argument(1))
                .ok_or_else(|| format!("this node does not publish {:?}", argument(1)))?;
            let is_tcpros = |protocol: &Value| matches!(protocol, Value::Array(it) if it.first() == Some(&text("TCPROS")));
            if !matches!(call.params.get(2), Some(Value::Array(protocols)) if protocols.iter().any(is_tcpros))
            {
                return Err("this node speaks only TCPROS".into());
            }
            Value::Array(vec![
                text("TCPROS"),
                text(&server.identity.host),
                Value::Integer(server.tcpros_port.into()),
            ])
        }
        "getPublications" => Value::Array(
            server.topics().map(|it| Value::Array(vec![text(&it.name), text(&it.kind.name)])).collect(),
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
        "getBusStats" => Value::Array(vec![nothing(), nothing(), nothing()]),
        "getSubscriptions" => nothing(),
        "getMasterUri" => text(&server.identity.master_uri),
        "getPid" => Value::Integer(std::process::id() as i32),
        "paramUpdate" | "publisherUpdate" => Value::Integer(0),
        "shutdown" => {
            (server.on_shutdown)(format!("{} asked ({})", argument(0), argument(1)));
            Value::Integer(0)
        }
        other => return Err(format!("there is no method {other:?}")),
    })
}
