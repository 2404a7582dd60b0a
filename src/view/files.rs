//! The page's own files, which are part of the program.

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use super::shared::Shared;

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub(super) fn are_complete() -> bool {
    FILES.iter().any(|(address, _)| address.starts_with("three/"))
}

pub(super) fn routes() -> Router<Arc<Shared>> {
    FILES.iter().fold(Router::new(), |routes, &(address, bytes)| {
        let kind = match address.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css",
            Some("js") => "text/javascript",
            _ => "text/plain",
        };
        let path = format!("/{}", address.trim_end_matches("index.html"));
        routes.route(&path, get(move || async move { ([(CONTENT_TYPE, kind)], bytes) }))
    })
}
