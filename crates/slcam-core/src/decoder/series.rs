//! Continuous capture: one thread acquires into one set of frames while another decodes the other.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::SystemTime;

use super::{DecodeError, Decoder, DeviceState, check_outputs, check_room, finish, placed, reshaped};
use crate::cloud::{Cloud, Output};
use crate::compute::{Fault, FrameStore, Pipeline, THREAD_STACK_BYTES};
use crate::frames::{Frames, RigInfo};
use crate::settings::Settings;

/// Frames that wait to be decoded.
struct Acquired<'a> {
    frames: &'a mut FrameStore,
    outputs: Vec<Output>,
    stamp: SystemTime,
}

impl Decoder {
    /// Fills and decodes frames until `next` gives no outputs or something fails. `next` and `acquire`
    /// run on this thread, and `deliver` on another.
    pub(crate) fn decode_series<E: From<DecodeError>>(
        &mut self,
        settings: &Settings,
        next: impl FnMut() -> Option<Vec<Output>>,
        acquire: impl FnMut(&mut Frames) -> Result<SystemTime, E>,
        deliver: impl FnMut(Cloud) + Send,
    ) -> Result<(), E> {
        let rig_info = self.rig_info.clone();
        let camera_pose_at = self.camera_pose_at.clone();
        let settings_at = |stamp| placed(settings, camera_pose_at.as_ref(), stamp);
        self.forget_frames();
        self.on_device(|DeviceState { pipeline, frames, spare_frames, .. }| {
            frames.reshape(rig_info.layout)?;
            let (emptied, empty) = mpsc::channel();
            for store in [frames, reshaped(spare_frames, pipeline, rig_info.layout)?] {
                let _ = emptied.send(store);
            }
            let (filled, full) = mpsc::channel();
            std::thread::scope(|scope| {
                let spawned = std::thread::Builder::new()
                    .name("decoder".into())
                    .stack_size(THREAD_STACK_BYTES)
                    .spawn_scoped(scope, || {
                        decode_all(pipeline, &rig_info, settings_at, full, emptied, deliver)
                    });
                let decoding = match spawned {
                    Ok(thread) => thread,
                    Err(error) => return Ok(Err(DecodeError::Thread(error).into())),
                };
                let acquired = acquire_all(&rig_info, empty, filled, next, acquire);
                let decoded = decoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                Ok(decoded.map_err(E::from).and(acquired))
            })
        })?
    }
}

fn acquire_all<'a, E: From<DecodeError>>(
    rig_info: &RigInfo,
    empty: Receiver<&'a mut FrameStore>,
    filled: Sender<Acquired<'a>>,
    mut next: impl FnMut() -> Option<Vec<Output>>,
    mut acquire: impl FnMut(&mut Frames) -> Result<SystemTime, E>,
) -> Result<(), E> {
    for frames in empty {
        let Some(outputs) = next() else { break };
        check_outputs(rig_info, &outputs)?;
        let stamp = frames.fill(&mut acquire)?;
        if filled.send(Acquired { frames, outputs, stamp }).is_err() {
            break;
        }
    }
    Ok(())
}

/// The outer error is the device's; the inner one leaves the device sound.
fn decode_all<'a>(
    pipeline: &mut Pipeline,
    rig_info: &RigInfo,
    settings_at: impl Fn(SystemTime) -> Result<Settings, DecodeError>,
    full: Receiver<Acquired<'a>>,
    emptied: Sender<&'a mut FrameStore>,
    mut deliver: impl FnMut(Cloud),
) -> Result<Result<(), DecodeError>, Fault> {
    for Acquired { frames, outputs, stamp } in full {
        let settings = match check_room(pipeline, &outputs).and_then(|()| settings_at(stamp)) {
            Ok(settings) => settings,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let cloud = pipeline.decode(frames, &outputs, &settings, stamp)?;
        match finish(cloud, rig_info, &outputs) {
            Ok(cloud) => {
                deliver(cloud);
                // Only now: a bad capture's frames stay, so that they can be saved, and the next capture is asked for
                // when the readers have this one.
                let _ = emptied.send(frames);
            }
            Err(refusal) => return Ok(Err(refusal)),
        }
    }
    Ok(Ok(()))
}
