//! Buffers on the device, and pinned ones on the host.

use std::ptr;
use std::sync::Arc;

use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_mem, cl_mem_flags};

use super::error::During;
use super::handle::Handle;
use super::session::{Command, Session};
use super::{Fault, Tuning};

pub(super) struct DeviceBuffer(Handle<Buffer<u8>>);

impl DeviceBuffer {
    pub fn new(session: &Session, bytes: usize) -> Result<Self, Fault> {
        Self::with_flags(session, bytes, CL_MEM_READ_WRITE)
    }

    /// Where kernels find a [`HostBuffer`]'s contents: nowhere else, if they work in place.
    pub fn twin(session: &Session, bytes: usize) -> Result<Option<Self>, Fault> {
        (session.tuning == Tuning::Gpu).then(|| Self::new(session, bytes)).transpose()
    }

    fn with_flags(session: &Session, bytes: usize, flags: cl_mem_flags) -> Result<Self, Fault> {
        // SAFETY: no host pointer is given.
        let buffer = unsafe { Buffer::create(&session.context, flags, bytes, ptr::null_mut()) };
        Ok(Self(buffer.during("clCreateBuffer")?.into()))
    }

    pub fn id(&self) -> cl_mem {
        self.0.get()
    }

    /// Starts copying `bytes` to `offset`.
    ///
    /// # Safety
    /// `bytes` must lie in a [`HostBuffer`], which waits for the queue before it goes. If they
    /// change before the queue has finished, what arrives is unspecified.
    pub unsafe fn upload(
        &mut self,
        session: &Session,
        offset: usize,
        bytes: &[u8],
    ) -> Result<Command, Fault> {
        // SAFETY: the caller keeps `bytes` alive; OpenCL checks the range.
        let event =
            unsafe { session.queue.enqueue_write_buffer(&mut self.0, CL_NON_BLOCKING, offset, bytes, &[]) };
        let command = Command::new(event, "clEnqueueWriteBuffer")?;
        session.flush().map(|()| command)
    }

    /// Writes a few bytes from ordinary memory, and waits for them.
    pub fn write(&mut self, session: &Session, bytes: &[u8]) -> Result<(), Fault> {
        // SAFETY: the call blocks, so `bytes` outlives it; OpenCL checks the range.
        let event = unsafe { session.queue.enqueue_write_buffer(&mut self.0, CL_BLOCKING, 0, bytes, &[]) };
        Command::new(event, "clEnqueueWriteBuffer").map(drop)
    }
}

/// Host memory that the driver can reach with no copy.
///
/// With a twin on the device it stays mapped, and is only ever a transfer's end. Without one,
/// kernels use it in place, and it is unmapped while they do.
pub(super) struct HostBuffer {
    buffer: DeviceBuffer,
    /// Null while unmapped.
    mapped: *mut u8,
    capacity: usize,
    /// The part that is shown: the rest is padding.
    used: usize,
    session: Arc<Session>,
}

// SAFETY: the mapping is plain memory, written only through `&mut self`, and OpenCL's calls are
// thread-safe.
unsafe impl Send for HostBuffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostBuffer {}

impl HostBuffer {
    /// Zeroed, which also takes its page faults out of the first capture.
    pub fn new(session: &Arc<Session>, used: usize, capacity: usize) -> Result<Self, Fault> {
        let buffer = DeviceBuffer::with_flags(session, capacity, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)?;
        let mut host = Self {
            buffer,
            mapped: ptr::null_mut(),
            capacity,
            used: used.min(capacity),
            session: Arc::clone(session),
        };
        host.map()?;
        // SAFETY: `map` made `capacity` bytes writable.
        unsafe { host.mapped.write_bytes(0, capacity) };
        Ok(host)
    }

    /// The buffer that kernels use: `twin` if there is one, else this one.
    pub fn on_device<'a>(&'a self, twin: Option<&'a DeviceBuffer>) -> &'a DeviceBuffer {
        twin.unwrap_or(&self.buffer)
    }

    /// Starts copying `twin` here.
    ///
    /// # Safety
    /// The contents must not be used until the queue has finished.
    pub unsafe fn download(&mut self, twin: &DeviceBuffer) -> Result<Command, Fault> {
        let session = Arc::clone(&self.session);
        // SAFETY: the caller leaves the bytes alone, and `drop` waits for the queue.
        let event =
            unsafe { session.queue.enqueue_read_buffer(&twin.0, CL_NON_BLOCKING, 0, self.as_mut(), &[]) };
        Command::new(event, "clEnqueueReadBuffer")
    }

    /// Waits for the queue, and gives the memory to the host.
    pub fn map(&mut self) -> Result<(), Fault> {
        if self.mapped.is_null() {
            let (mut mapped, access) = (ptr::null_mut(), CL_MAP_READ | CL_MAP_WRITE);
            // SAFETY: the range is the whole buffer, and the call blocks until it is usable.
            let event = unsafe {
                self.session.queue.enqueue_map_buffer(
                    &self.buffer.0,
                    CL_BLOCKING,
                    access,
                    0,
                    self.capacity,
                    &mut mapped,
                    &[],
                )
            };
            Command::new(event, "clEnqueueMapBuffer")?;
            self.mapped = mapped.cast();
        }
        Ok(())
    }

    /// Gives the memory to the kernels. It reads as empty until it is mapped again.
    pub fn unmap(&mut self) -> Result<(), Fault> {
        let mapped = std::mem::replace(&mut self.mapped, ptr::null_mut());
        if !mapped.is_null() {
            // SAFETY: the pointer is this buffer's mapping, and `&mut self` shows that nothing borrows it.
            let event =
                unsafe { self.session.queue.enqueue_unmap_mem_object(self.buffer.id(), mapped.cast(), &[]) };
            Command::new(event, "clEnqueueUnmapMemObject")?;
        }
        Ok(())
    }
}

impl AsRef<[u8]> for HostBuffer {
    fn as_ref(&self) -> &[u8] {
        if self.mapped.is_null() {
            return &[];
        }
        // SAFETY: the mapping covers `used` initialised bytes, and ends only through `&mut self`.
        unsafe { std::slice::from_raw_parts(self.mapped, self.used) }
    }
}

impl AsMut<[u8]> for HostBuffer {
    fn as_mut(&mut self) -> &mut [u8] {
        if self.mapped.is_null() {
            return &mut [];
        }
        // SAFETY: as for `as_ref`, and `&mut self` makes the access exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.mapped, self.used) }
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        // A lost device refuses both, and then has nothing in flight either.
        let _ = self.unmap();
        let _ = self.session.finish();
    }
}
