//! Accepts TCPROS connections, exchanges headers, and hands each to its topic or service.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use socket2::{SockRef, TcpKeepalive};

use super::header::{self, Header};
use super::{Kind, Server};

const MAX_CONNECTIONS: usize = 512;
/// Connections that have sent no header yet. The oldest gives way, so silent ones shut nobody out.
const MAX_STRANGERS: usize = 128;
const HEADER_LIMIT: Duration = Duration::from_secs(10);
const KEEPALIVE_AFTER: Duration = Duration::from_secs(60);
/// How often a blocked write wakes to look at the clock.
const WRITE_TICK: Duration = Duration::from_millis(500);

type Strangers = Mutex<VecDeque<Arc<TcpStream>>>;

pub(super) fn serve(listener: TcpListener, server: Arc<Server>) -> io::Result<()> {
    // Each connection's thread holds a reference, which also counts them.
    let strangers = Arc::new(Strangers::default());
    let accept = move || {
        let mut was_full = false;
        for socket in listener.incoming() {
            let Ok(socket) = socket.map(Arc::new) else {
                // Out of descriptors, most likely: spinning would not free any.
                std::thread::sleep(Duration::from_millis(50));
                continue;
            };
            let is_full = Arc::strong_count(&strangers) > MAX_CONNECTIONS;
            if is_full && !was_full {
                log::warn!("refusing connections: the limit of {MAX_CONNECTIONS} is reached");
            }
            was_full = is_full;
            if is_full {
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
                let header = greet(&socket);
                strangers.lock().retain(|stranger| !Arc::ptr_eq(stranger, &socket));
                if let Err(error) = header.and_then(|header| converse(&server, &socket, &header)) {
                    log::debug!("a connection ended: {error}");
                }
            });
        }
    };
    std::thread::Builder::new().name("tcpros".into()).spawn(accept).map(drop)
}

fn greet(socket: &TcpStream) -> io::Result<Header> {
    socket.set_nodelay(true)?;
    socket.set_write_timeout(Some(WRITE_TICK))?;
    // A peer whose machine lost power never hangs up, and would keep its place for ever.
    SockRef::from(socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE_AFTER))?;
    let header = Header::read(Until { socket, deadline: Instant::now() + HEADER_LIMIT });
    if let Some(error) = header.as_ref().err().filter(|it| it.kind() == io::ErrorKind::InvalidData) {
        (&*socket).write_all(&header::bytes(&[("error", &error.to_string())]))?;
    }
    socket.set_read_timeout(None)?;
    header
}

/// Reads that share one deadline, so that a byte now and then does not put it off.
struct Until<'a> {
    socket: &'a TcpStream,
    deadline: Instant,
}

impl Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.deadline.checked_duration_since(Instant::now()).ok_or(io::ErrorKind::TimedOut)?;
        self.socket.set_read_timeout(Some(left))?;
        self.socket.read(buffer)
    }
}

fn converse(server: &Server, socket: &Arc<TcpStream>, header: &Header) -> io::Result<()> {
    let field = |key: &str| header.field(key);
    let caller_id = header.caller_id();
    let refuse = |reason: String| {
        log::warn!("refused {caller_id}: {reason:.500}");
        (&**socket).write_all(&header::bytes(&[("error", &reason)]))
    };
    let mismatch = |name: &str, kind: &Kind| {
        let theirs = field("md5sum");
        (theirs != "*" && theirs != kind.md5sum)
            .then(|| format!("{name} has the type {} with md5sum {}, not {theirs:?}", kind.name, kind.md5sum))
    };
    let reply = |kind: &Kind, others: &[(&str, &str)]| {
        let common =
            [("callerid", server.identity.name.as_str()), ("type", &kind.name), ("md5sum", &kind.md5sum)];
        header::bytes(&[&common, others].concat())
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
        topic.serve(socket, &caller_id, &reply(&topic.kind, &fields))
    } else if let Some(service) = server.service(field("service")) {
        if let Some(reason) = mismatch(&service.name, &service.kind) {
            return refuse(reason);
        }
        let [request, response] = ["Request", "Response"].map(|part| format!("{}{part}", service.kind.name));
        (&**socket)
            .write_all(&reply(&service.kind, &[("request_type", &request), ("response_type", &response)]))?;
        if field("probe") == "1" { Ok(()) } else { service.serve(socket, &caller_id) }
    } else {
        refuse(format!(
            "{} offers no {:?}",
            server.identity.name,
            [field("topic"), field("service")].concat()
        ))
    }
}
