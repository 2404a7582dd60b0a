//! The least that moving a capture's bytes can cost on a device.

use std::hint::black_box;
use std::sync::Arc;

use super::memory::{DeviceBuffer, HostBuffer};
use super::session::Session;
use super::{Fault, Tuning};

pub(crate) struct Floor(Kind);

enum Kind {
    Transfers { session: Arc<Session>, frames: (HostBuffer, DeviceBuffer), cloud: (HostBuffer, DeviceBuffer) },
    Copy { from: Vec<u8>, to: Vec<u8> },
}

impl Floor {
    pub fn new(session: &Arc<Session>, frame_bytes: usize, cloud_bytes: usize) -> Result<Self, Fault> {
        let pair =
            |bytes| Ok::<_, Fault>((HostBuffer::new(session, bytes)?, DeviceBuffer::new(session, bytes)?));
        let both = frame_bytes + cloud_bytes;
        Ok(Self(match session.tuning {
            Tuning::Gpu => Kind::Transfers {
                session: Arc::clone(session),
                frames: pair(frame_bytes)?,
                cloud: pair(cloud_bytes)?,
            },
            // Not zeros, which would leave the pages untouched.
            Tuning::Cpu => Kind::Copy { from: vec![1; both], to: vec![2; both] },
        }))
    }

    pub fn name(&self) -> &'static str {
        match self.0 {
            Kind::Transfers { .. } => "pinned upload plus download",
            Kind::Copy { .. } => "memcpy of frames plus cloud",
        }
    }

    /// Moves the bytes once.
    pub fn run(&mut self) -> Result<(), Fault> {
        match &mut self.0 {
            Kind::Transfers { session, frames, cloud } => {
                let whole = 0..cloud.0.as_ref().len();
                // SAFETY: nothing reads or writes either host buffer.
                unsafe {
                    let upload = frames.1.upload(session, 0, frames.0.as_ref())?;
                    cloud.0.download(&cloud.1, whole, Some(&upload))?;
                }
                session.finish()
            }
            Kind::Copy { from, to } => {
                black_box(to).copy_from_slice(black_box(from));
                Ok(())
            }
        }
    }
}
