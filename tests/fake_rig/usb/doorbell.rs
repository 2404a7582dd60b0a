//! Lets libusb sleep while it waits for transfers.
//!
//! It polls the device node for room to write. A plain file always has room, so the client would
//! spin, and starve its other threads of umockdev's one lock. A pipe has room only when we say.

use std::ffi::CString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use crate::Result;

/// Frames arrive unannounced, and clients share the pipe, so it also rings by itself.
const RING_PERIOD: Duration = Duration::from_millis(3);
const PAGE_BYTES: usize = 4096;

#[derive(Default)]
pub struct Doorbell(Arc<OnceLock<File>>);

impl Doorbell {
    /// Puts a pipe in the place of the file at `path`.
    pub fn install(&self, path: &str) -> Result<()> {
        let draft = format!("{path}.pipe");
        let name = CString::new(draft.as_str())?;
        // SAFETY: the name outlives the call.
        if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error().into());
        }
        let pipe = OpenOptions::new().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(&draft)?;
        // SAFETY: the descriptor is open. If it stays larger, silencing only takes more writes.
        unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, PAGE_BYTES as libc::c_int) };
        fs::rename(draft, path)?;
        self.0.get_or_init(|| pipe);
        let bell = Self(self.0.clone());
        thread::spawn(move || {
            loop {
                thread::sleep(RING_PERIOD);
                bell.ring();
            }
        });
        Ok(())
    }

    pub fn ring(&self) {
        let Some(mut pipe) = self.0.get() else { return };
        while pipe.read(&mut [0; PAGE_BYTES]).is_ok() {}
    }

    pub fn silence(&self) {
        let Some(mut pipe) = self.0.get() else { return };
        while pipe.write(&[0; PAGE_BYTES]).is_ok() {}
    }
}
