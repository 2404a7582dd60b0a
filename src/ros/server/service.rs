//! A service: answers each request on a connection, for as long as the client keeps it open.

use std::io::{self, Write};
use std::net::TcpStream;

use rosrust::{RosMsg, ServicePair};

use super::Kind;
use super::packet::{encoded, read_block};

type Handler = Box<dyn Fn(&[u8]) -> Result<Vec<u8>, String> + Send + Sync>;

pub(in crate::ros) struct Service {
    pub name: String,
    pub(super) kind: Kind,
    handler: Handler,
}

impl Service {
    pub(super) fn new<S: ServicePair>(
        name: String,
        handler: impl Fn(S::Request) -> Result<S::Response, String> + Send + Sync + 'static,
    ) -> Self {
        let handler = move |request: &[u8]| {
            let request =
                S::Request::decode(request).map_err(|error| format!("the request is malformed: {error}"))?;
            handler(request).map(|response| encoded(&response))
        };
        Self { name, kind: Kind::of::<S>(), handler: Box::new(handler) }
    }

    pub(super) fn serve(&self, mut socket: &TcpStream) -> io::Result<()> {
        loop {
            let (succeeded, body) = match (self.handler)(&read_block(socket)?) {
                Ok(response) => (true, response),
                // A string carries its own length.
                Err(reason) => (false, encoded(&reason).split_off(4)),
            };
            socket.write_all(&[&[u8::from(succeeded)], &body[..]].concat())?;
        }
    }
}
