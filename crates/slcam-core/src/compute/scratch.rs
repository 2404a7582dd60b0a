//! The device's working buffers: made when first needed, and then kept.

use std::collections::HashMap;

use super::device_buffer::DeviceBuffer;
use super::{Fault, Session};

/// A purpose, and numbers that tell apart the buffers for it.
pub(super) type Key = (&'static str, [usize; 2]);

#[derive(Default)]
pub(super) struct Scratch {
    buffers: HashMap<Key, (DeviceBuffer, usize)>,
    max_bytes: Option<usize>,
}

impl Scratch {
    /// For launches that touch no pixel: its buffers hold a table, but no image.
    pub fn token() -> Self {
        Self { max_bytes: Some(1 << 12), ..Self::default() }
    }

    pub fn has(&self, key: Key) -> bool {
        self.buffers.contains_key(&key)
    }

    /// How much of these bytes a buffer holds.
    pub fn limited(&self, bytes: usize) -> usize {
        self.max_bytes.map_or(bytes, |most| bytes.min(most))
    }

    /// A buffer of at least this size. A new one holds zeros.
    pub fn get(&mut self, session: &Session, key: Key, bytes: usize) -> Result<DeviceBuffer, Fault> {
        let bytes = self.limited(bytes);
        if let Some((buffer, _)) = self.buffers.get(&key).filter(|(_, held)| *held >= bytes) {
            return Ok(buffer.clone());
        }
        self.buffers.remove(&key);
        let buffer = DeviceBuffer::zeroed(session, bytes)?;
        self.buffers.insert(key, (buffer.clone(), bytes));
        Ok(buffer)
    }
}
