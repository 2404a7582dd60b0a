//! Accepts TCPROS connections, exchanges headers, and hands each to its topic or service.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rosrust::RosMsg;

use super::packet::{encoded, read_block};
use super::{Kind, Server};

const MAX_CONNECTIONS: usize = 512;
/// Connections that have sent no header yet. The oldest gives way, so silent ones shut nobody out.
const MAX_STRANGERS: usize = 128;
const HEADER_LIMIT: Duration = Duration::from_secs(10);
/// How often a blocked write wakes to look at the clock.
const WRITE_TICK: Duration = Duration::from_millis(500);

type Header = HashMap<String, String>;
type Strangers = Mutex<VecDeque<Arc<TcpStream>>>;

pub(super) fn serve(listener: TcpListener, server: Arc<Server>) -> io::Result<()> {
    // Each connection's thread holds a reference, which also counts them.
    let strangers = Arc::new(Strangers::default());
    let accept = move || {
        for socket in listener.incoming() {
            let Ok(socket) = socket.map(Arc::new) else {
                // Out of descriptors, most likely: spinning would not free any.
                std::thread::sleep(Duration::from_millis(50));
                continue;
            };
            if Arc::strong_count(&strangers) > MAX_CONNECTIONS {
                continue;
            }
            let mut waiting = strangers.lock();
            waiting.push_back(Arc::clone(&socket));
            if let Some(oldest) = (waiting.len() > MAX_STRANGERS).then(|| waiting.pop_front()).flatten() {
                let _ = oldest.shutdown(Shutdown::Both);
            }
            drop(waiting);
            let (server, strangers) = (Arc::clone(&server), Arc::clone(&strangers));
            let _ = std::thread::Builder::new().name("connection".into()).spawn(move || {
                let header = read_header(&socket);
                strangers.lock().retain(|stranger| !Arc::ptr_eq(stranger, &socket));
                if let Err(error) = header.and_then(|header| converse(&server, &socket, &header)) {
                    log::debug!("a connection ended: {error}");
                }
            });
        }
    };
    std::thread::Builder::new().name("tcpros".into()).spawn(accept).map(drop)
}

fn read_header(socket: &TcpStream) -> io::Result<Header> {
    socket.set_nodelay(true)?;
    socket.set_write_timeout(Some(WRITE_TICK))?;
    socket.set_read_timeout(Some(HEADER_LIMIT))?;
    // rosrust's decoder wants the length back in front, and has no limit of its own.
    let fields = read_block(socket)?;
    socket.set_read_timeout(None)?;
    Header::decode(io::Read::chain(&(fields.len() as u32).to_le_bytes()[..], &fields[..]))
}

fn converse(server: &Server, socket: &Arc<TcpStream>, header: &Header) -> io::Result<()> {
    let field = |key: &str| header.get(key).map_or("", String::as_str);
    let refuse = |reason: String| {
        log::warn!("refused {}: {reason}", field("callerid"));
        (&**socket).write_all(&header_bytes(&[("error", &reason)]))
    };
    let mismatch = |name: &str, kind: &Kind| {
        let theirs = field("md5sum");
        (theirs != "*" && theirs != kind.md5sum)
            .then(|| format!("{name} has the type {} with md5sum {}, not {theirs:?}", kind.name, kind.md5sum))
    };
    let reply = |kind: &Kind, others: &[(&str, &str)]| {
        let common =
            [("callerid", server.identity.name.as_str()), ("type", &kind.name), ("md5sum", &kind.md5sum)];
        header_bytes(&[&common, others].concat())
    };

    if let Some(topic) = server.topic(field("topic")) {
        if let Some(reason) = mismatch(&topic.name, &topic.kind) {
            return refuse(reason);
        }
        let latching = if topic.is_latched() { "1" } else { "0" };
        let fields = [
            ("topic", topic.name.as_str()),
            ("message_definition", &topic.kind.definition),
            ("latching", latching),
        ];
        topic.serve(socket, field("callerid"), &reply(&topic.kind, &fields))
    } else if let Some(service) = server.service(field("service")) {
        if let Some(reason) = mismatch(&service.name, &service.kind) {
            return refuse(reason);
        }
        let [request, response] = ["Request", "Response"].map(|part| format!("{}{part}", service.kind.name));
        (&**socket)
            .write_all(&reply(&service.kind, &[("request_type", &request), ("response_type", &response)]))?;
        if field("probe") == "1" { Ok(()) } else { service.serve(socket) }
    } else {
        refuse(format!(
            "{} offers no {:?}",
            server.identity.name,
            [field("topic"), field("service")].concat()
        ))
    }
}

fn header_bytes(fields: &[(&str, &str)]) -> Vec<u8> {
    let header: Header = fields.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    // A header carries its own length.
    encoded(&header).split_off(4)
}
