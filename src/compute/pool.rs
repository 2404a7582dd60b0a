//! A fixed number of buffers for one output, which clouds share with whoever still reads them.

use std::sync::Arc;

use super::Fault;
use super::memory::{DeviceBuffer, HostBuffer};
use super::session::{Command, Session};
use crate::cloud::Image;
use crate::frames::FrameLayout;

/// How many captures' images of one kind can be alive at once.
pub const POOL_BUFFERS: usize = 8;

/// Buffers are made when first needed, and then kept.
pub(super) struct Pool {
    pixel_bytes: usize,
    buffers: Vec<Arc<HostBuffer>>,
    twin: Option<DeviceBuffer>,
}

/// A buffer taken from its pool, for one capture to fill.
pub(super) struct Lease<'a> {
    host: HostBuffer,
    pool: &'a mut Pool,
}

impl Pool {
    pub fn new(pixel_bytes: usize) -> Self {
        Self { pixel_bytes, buffers: Vec::new(), twin: None }
    }

    pub fn has_room(&self) -> bool {
        self.buffers.len() < POOL_BUFFERS || self.free_place().is_some()
    }

    fn free_place(&self) -> Option<usize> {
        // The last one used is the likeliest to be in a cache.
        self.buffers.iter().rposition(|buffer| Arc::strong_count(buffer) == 1)
    }

    /// A buffer that kernels may write to. Ask [`Self::has_room`] first, to keep the pool's bound.
    pub fn lease(&mut self, session: &Arc<Session>, layout: &FrameLayout) -> Result<Lease<'_>, Fault> {
        let capacity = layout.plane_stride() * self.pixel_bytes;
        if self.twin.is_none() {
            self.twin = DeviceBuffer::twin(session, capacity)?;
        }
        let mut host = match self.free_place().and_then(|place| Arc::into_inner(self.buffers.remove(place))) {
            Some(host) => host,
            None => HostBuffer::new(session, layout.size.pixels() * self.pixel_bytes, capacity)?,
        };
        if self.twin.is_none() {
            host.unmap()?;
        }
        Ok(Lease { host, pool: self })
    }
}

impl Lease<'_> {
    pub fn on_device(&self) -> &DeviceBuffer {
        self.host.on_device(self.pool.twin.as_ref())
    }

    /// Starts the download, if there is to be one.
    pub fn fetch(&mut self) -> Result<Option<Command>, Fault> {
        // SAFETY: only `into_image` shows the contents, and it waits for the queue.
        self.pool.twin.as_ref().map(|twin| unsafe { self.host.download(twin) }).transpose()
    }

    pub fn into_image<T>(mut self, session: &Session) -> Result<Image<T>, Fault> {
        session.finish()?;
        self.host.map()?;
        let host = Arc::new(self.host);
        self.pool.buffers.push(Arc::clone(&host));
        Ok(Image::new(host))
    }
}
