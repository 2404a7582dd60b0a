//! Buffers on the device, and pinned ones on the host.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use cl3::command_queue as cl;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_mem, cl_mem_flags};

use super::command::{Command, wait_list};
use super::error::During;
use super::handle::Handle;
use super::{Fault, Session, Tuning};

/// A clone is the same buffer.
#[derive(Clone)]
pub(super) struct DeviceBuffer(Arc<Handle<Buffer<u8>>>);

/// The same bytes of several planes.
pub(super) struct Strips {
    pub planes: Range<usize>,
    pub plane_bytes: usize,
    pub bytes: Range<usize>,
}

impl DeviceBuffer {
    pub fn new(session: &Session, bytes: usize) -> Result<Self, Fault> {
        Self::with_flags(session, bytes, CL_MEM_READ_WRITE)
    }

    pub fn zeroed(session: &Session, bytes: usize) -> Result<Self, Fault> {
        let (zeros, bytes) = ([0u8; 64], bytes.next_multiple_of(64));
        let (buffer, queue) = (Self::new(session, bytes)?, session.kernels.get());
        // SAFETY: the pattern is copied at once; OpenCL checks the range.
        let event = unsafe {
            cl::enqueue_fill_buffer(
                queue,
                buffer.id(),
                zeros.as_ptr().cast(),
                zeros.len(),
                0,
                bytes,
                0,
                ptr::null(),
            )
        };
        Command::new(event, "clEnqueueFillBuffer").map(|_| buffer)
    }

    /// Where kernels find a [`HostBuffer`]'s contents: nowhere else, if they work in place.
    pub fn twin(session: &Session, bytes: usize) -> Result<Option<Self>, Fault> {
        (session.tuning == Tuning::Gpu).then(|| Self::new(session, bytes)).transpose()
    }

    fn with_flags(session: &Session, bytes: usize, flags: cl_mem_flags) -> Result<Self, Fault> {
        // SAFETY: no host pointer is given.
        let buffer = unsafe { Buffer::create(&session.context, flags, bytes, ptr::null_mut()) };
        Ok(Self(Arc::new(buffer.during("clCreateBuffer")?.into())))
    }

    pub fn id(&self) -> cl_mem {
        self.0.get()
    }

    /// Starts copying `bytes` to `offset`.
    ///
    /// # Safety
    /// `bytes` must lie in a [`HostBuffer`], which waits for the queue before it goes. If they
    /// change before the queue has finished, what arrives is unspecified.
    pub unsafe fn upload(&self, session: &Session, offset: usize, bytes: &[u8]) -> Result<Command, Fault> {
        let (queue, source) = (session.uploads.get(), bytes.as_ptr().cast());
        // SAFETY: the caller keeps `bytes` alive; OpenCL checks the range.
        let event = unsafe {
            cl::enqueue_write_buffer(
                queue,
                self.id(),
                CL_NON_BLOCKING,
                offset,
                bytes.len(),
                source,
                0,
                ptr::null(),
            )
        };
        Command::new(event, "clEnqueueWriteBuffer")?.started(&session.uploads)
    }

    /// Starts copying strips of `host` to the same places here.
    pub fn upload_strips(&self, host: &HostBuffer, strips: &Strips) -> Result<Command, Fault> {
        let Strips { planes, plane_bytes, bytes } = strips;
        assert!(bytes.end <= *plane_bytes, "a strip must lie in its plane");
        let source = &host.as_ref()[..planes.end * plane_bytes];
        let (origin, region) = ([bytes.start, planes.start, 0], [bytes.len(), planes.len(), 1]);
        // SAFETY: the strips lie in `source`, whose buffer waits for the queue before it goes.
        let event = unsafe {
            cl::enqueue_write_buffer_rect(
                host.session.uploads.get(),
                self.id(),
                CL_NON_BLOCKING,
                origin.as_ptr(),
                origin.as_ptr(),
                region.as_ptr(),
                *plane_bytes,
                0,
                *plane_bytes,
                0,
                source.as_ptr().cast(),
                0,
                ptr::null(),
            )
        };
        Command::new(event, "clEnqueueWriteBufferRect")?.started(&host.session.uploads)
    }

    /// Waits for the kernels, and reads the first word.
    pub fn read_u32(&self, session: &Session) -> Result<u32, Fault> {
        let (queue, mut word) = (session.kernels.get(), 0u32);
        // SAFETY: the call blocks, so `word` outlives it; OpenCL checks the range.
        let event = unsafe {
            cl::enqueue_read_buffer(
                queue,
                self.id(),
                CL_BLOCKING,
                0,
                4,
                (&raw mut word).cast(),
                0,
                ptr::null(),
            )
        };
        Command::new(event, "clEnqueueReadBuffer").map(|_| word)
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
    bytes: usize,
    session: Arc<Session>,
}

// SAFETY: the mapping is plain memory, written only through `&mut self`, and OpenCL's calls are
// thread-safe.
unsafe impl Send for HostBuffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostBuffer {}

impl HostBuffer {
    /// Zeroed, which also takes its page faults out of the first capture.
    pub fn new(session: &Arc<Session>, bytes: usize) -> Result<Self, Fault> {
        let buffer = DeviceBuffer::with_flags(session, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)?;
        let mut host = Self { buffer, mapped: ptr::null_mut(), bytes, session: Arc::clone(session) };
        host.map()?;
        // SAFETY: `map` made `bytes` writable.
        unsafe { host.mapped.write_bytes(0, bytes) };
        Ok(host)
    }

    /// The buffer that kernels use: `twin` if there is one, else this one.
    pub fn on_device(&self, twin: Option<&DeviceBuffer>) -> DeviceBuffer {
        twin.unwrap_or(&self.buffer).clone()
    }

    /// Starts copying some of `twin`'s bytes here, once `after` has finished.
    ///
    /// # Safety
    /// The contents must not be used until the downloads have finished.
    pub unsafe fn download(
        &mut self,
        twin: &DeviceBuffer,
        bytes: Range<usize>,
        after: Option<&Command>,
    ) -> Result<Command, Fault> {
        let (queue, after) = (self.session.downloads.get(), after.map(Command::id));
        let (waits, events) = wait_list(&after);
        let target = self.as_mut()[bytes.clone()].as_mut_ptr().cast();
        // SAFETY: the caller leaves the bytes alone, and `drop` waits for the queue.
        let event = unsafe {
            cl::enqueue_read_buffer(
                queue,
                twin.id(),
                CL_NON_BLOCKING,
                bytes.start,
                bytes.len(),
                target,
                waits,
                events,
            )
        };
        Command::new(event, "clEnqueueReadBuffer")?.started(&self.session.downloads)
    }

    /// Waits for the kernels, and gives the memory to the host.
    pub fn map(&mut self) -> Result<(), Fault> {
        if self.mapped.is_null() {
            let (queue, id) = (self.session.kernels.get(), self.buffer.id());
            let (mut mapped, access) = (ptr::null_mut(), CL_MAP_READ | CL_MAP_WRITE);
            // SAFETY: the range is the whole buffer, and the call blocks until it is usable.
            let event = unsafe {
                cl::enqueue_map_buffer(
                    queue,
                    id,
                    CL_BLOCKING,
                    access,
                    0,
                    self.bytes,
                    &mut mapped,
                    0,
                    ptr::null(),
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
            let queue = self.session.kernels.get();
            // SAFETY: the pointer is this buffer's mapping, and `&mut self` shows that nothing borrows it.
            let event = unsafe {
                cl::enqueue_unmap_mem_object(queue, self.buffer.id(), mapped.cast(), 0, ptr::null())
            };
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
        // SAFETY: the mapping covers `bytes` initialised bytes, and ends only through `&mut self`.
        unsafe { std::slice::from_raw_parts(self.mapped, self.bytes) }
    }
}

impl AsMut<[u8]> for HostBuffer {
    fn as_mut(&mut self) -> &mut [u8] {
        if self.mapped.is_null() {
            return &mut [];
        }
        // SAFETY: as for `as_ref`, and `&mut self` makes the access exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.mapped, self.bytes) }
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        // A lost device refuses all this, and then has nothing in flight either.
        let _ = self.session.finish();
        let _ = self.unmap();
        let _ = self.session.finish();
    }
}
