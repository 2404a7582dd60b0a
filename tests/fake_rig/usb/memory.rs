//! A client's memory, which umockdev copies in, and copies back when an ioctl ends.

use std::ffi::{c_int, c_void};
use std::{ptr, slice};

use crate::glib::{Object, g_free};

#[link(name = "umockdev")]
unsafe extern "C" {
    fn umockdev_ioctl_client_get_arg(client: Object) -> Object;
    fn umockdev_ioctl_data_ref(data: Object) -> Object;
    fn umockdev_ioctl_data_unref(data: Object);
    fn umockdev_ioctl_data_resolve(data: Object, offset: usize, bytes: usize, error: *mut c_void) -> Object;
    fn umockdev_ioctl_data_set_ptr(data: Object, offset: usize, child: Object) -> c_int;
    fn umockdev_ioctl_data_update(data: Object, offset: usize, new: *const u8, bytes: c_int);
    fn umockdev_ioctl_data_retrieve(data: Object, copy: *mut *mut u8, bytes: *mut c_int);
}

/// A block of at least one byte.
pub struct Memory(Object);

// SAFETY: the reference count is atomic, and only umockdev's one worker thread touches the data.
unsafe impl Send for Memory {}

impl Memory {
    /// The ioctl's argument, one word.
    ///
    /// # Safety
    /// `client` must be in the middle of an ioctl.
    pub unsafe fn argument(client: Object) -> Self {
        // SAFETY: such a client has an argument.
        Self(unsafe { umockdev_ioctl_data_ref(umockdev_ioctl_client_get_arg(client)) })
    }

    /// What the pointer at `offset` points to; nothing if it is null or the client has died.
    pub fn follow(&self, offset: usize, bytes: usize) -> Option<Self> {
        // SAFETY: the block is alive, umockdev checks the offset, and the result is ours.
        let child = unsafe { umockdev_ioctl_data_resolve(self.0, offset, bytes, ptr::null_mut()) };
        (!child.is_null()).then(|| Self(child))
    }

    /// Makes the block's first word point to `target`.
    pub fn point_to(&self, target: &Self) {
        // SAFETY: both are alive, and the block takes its own reference.
        unsafe { umockdev_ioctl_data_set_ptr(self.0, 0, target.0) };
    }

    pub fn read(&self) -> Vec<u8> {
        let (mut copy, mut bytes) = (ptr::null_mut(), 0);
        // SAFETY: a block is never empty, so umockdev returns a copy of `bytes` bytes, ours to free.
        unsafe {
            umockdev_ioctl_data_retrieve(self.0, &mut copy, &mut bytes);
            let data = slice::from_raw_parts(copy, bytes as usize).to_vec();
            g_free(copy.cast());
            data
        }
    }

    pub fn write(&self, offset: usize, data: &[u8]) {
        // SAFETY: both are alive, and umockdev asserts that the data fits.
        unsafe { umockdev_ioctl_data_update(self.0, offset, data.as_ptr(), data.len() as c_int) };
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: we hold a reference.
        unsafe { umockdev_ioctl_data_unref(self.0) };
    }
}
