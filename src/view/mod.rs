//! The set-up page's server. It converts requests and results; a [`Setup`] does the work.

mod access;
mod api;
mod downloads;
mod files;
mod shared;
mod state;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::{Router, middleware};
use slcam_core::compute::{ComputeOptions, THREAD_STACK_BYTES};
use slcam_core::setup::Setup;

use self::access::Access;
use self::shared::Shared;

const TICK: Duration = Duration::from_millis(100);

/// Why the page cannot be served.
#[derive(Debug, thiserror::Error)]
pub enum ViewError {
    #[error("cannot listen on {0}: {1}; choose another address with --listen")]
    Listen(SocketAddr, std::io::Error),

    #[error(
        "this slcam was built without three.js, which the page needs; build it again with access to npm's registry"
    )]
    NoPage,

    #[error("cannot make a token: {0}")]
    Token(getrandom::Error),

    #[error("cannot start the server: {0}")]
    Start(#[from] std::io::Error),
}

pub struct Listener {
    socket: TcpListener,
    access: Access,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> Result<Self, ViewError> {
        if !files::are_complete() {
            return Err(ViewError::NoPage);
        }
        let socket = TcpListener::bind(address).map_err(|error| ViewError::Listen(address, error))?;
        socket.set_nonblocking(true)?;
        Ok(Self { access: Access::new(socket.local_addr()?)?, socket })
    }

    /// What tells the user where the page is.
    pub fn invitation(&self) -> String {
        self.access.invitation()
    }

    /// Serves until `must_stop` says so, and then closes the rig.
    pub fn serve(
        self,
        setup: Setup,
        compute: &ComputeOptions,
        must_stop: impl Fn() -> bool,
    ) -> Result<(), ViewError> {
        let shared = Arc::new(Shared::new(setup, compute));
        let routes =
            api::routes().merge(downloads::routes()).merge(files::routes()).with_state(Arc::clone(&shared));
        let routes = match self.access.prefix() {
            "" => routes,
            prefix => Router::new().nest(&format!("{prefix}/"), routes),
        };
        let routes = routes.layer(middleware::from_fn_with_state(Arc::new(self.access), access::check));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .thread_stack_size(THREAD_STACK_BYTES)
            .build()?;
        let socket = runtime.block_on(async { tokio::net::TcpListener::from_std(self.socket) })?;
        std::thread::Builder::new()
            .name("server".into())
            .spawn(move || runtime.block_on(axum::serve(socket, routes).into_future()))?;
        while !must_stop() {
            std::thread::sleep(TICK);
            shared.look_after_rig();
        }
        shared.close();
        Ok(())
    }
}
