//! Who may use the page.
//!
//! Any web site can make a browser send requests to loopback, also under its own name. So a request must name this
//! machine as its Host, and come from the page itself.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::ViewError;

/// The hash is that of the import map in index.html.
const POLICY: &str = "default-src 'self'; script-src 'self' 'sha256-pI6yMuh3IsSSxuMnraW4aTUTCbxe55mxE2S8r6TRM1c='; \
                      img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

pub(super) struct Access {
    address: SocketAddr,
    /// A slash and the token, with which every path starts; empty on loopback. A cookie would also reach this
    /// machine's other ports.
    prefix: String,
    host_name: String,
}

impl Access {
    pub fn new(address: SocketAddr) -> Result<Self, ViewError> {
        let random = || getrandom::u64().map_err(ViewError::Token);
        let prefix = if address.ip().is_loopback() {
            String::new()
        } else {
            format!("/{:016x}{:016x}", random()?, random()?)
        };
        Ok(Self { address, prefix, host_name: hostname::get()?.to_string_lossy().to_lowercase() })
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn invitation(&self) -> String {
        let Self { address, prefix, host_name } = self;
        let place = if address.ip().is_unspecified() {
            format!("{host_name}:{}", address.port())
        } else {
            address.to_string()
        };
        let warning = if prefix.is_empty() {
            ""
        } else {
            "\nIts last part is a token: whoever has that can drive the rig"
        };
        format!("the page is at http://{place}{prefix}/{warning}")
    }

    fn refusal(&self, headers: &HeaderMap, path: &str) -> Option<&'static str> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text("host").unwrap_or_default();
        // Following a link to the page itself does no harm.
        let is_from_elsewhere =
            matches!(text("sec-fetch-site"), Some("cross-site" | "same-site")) && !path.ends_with('/');
        if !host.parse().is_ok_and(|authority: Authority| self.is_own_name(authority.host())) {
            Some("the request names another host; use the address that slcam has printed")
        } else if is_from_elsewhere
            || text("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        {
            Some("the request comes from another site")
        } else if !path.starts_with(&format!("{}/", self.prefix)) {
            Some("the token is missing or wrong; use the whole address that slcam has printed")
        } else {
            None
        }
    }

    /// Any port will do, since a tunnel may use another.
    fn is_own_name(&self, name: &str) -> bool {
        let (name, is_open) = (name.to_lowercase(), !self.prefix.is_empty());
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => is_open || address.is_loopback(),
            Err(_) => name == "localhost" || is_open && name.trim_end_matches(".local") == self.host_name,
        }
    }
}

pub(super) async fn check(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    if let Some(reason) = access.refusal(request.headers(), request.uri().path()) {
        return (StatusCode::FORBIDDEN, reason).into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
