//! Continuous capture: one thread acquires into one set of frames while another decodes the other.

use std::sync::mpsc;
use std::time::SystemTime;

use super::{Compute, Scanner, check_outputs, check_room, on, shaped};
use crate::Error;
use crate::cloud::{Cloud, Output};
use crate::compute::FrameStore;

/// OpenCL compilers recurse deeply, and expect a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

impl Scanner {
    /// Captures again and again, each acquisition beside the decoding of the one before, until `next`
    /// gives no outputs or a capture fails.
    ///
    /// `next` may wait until a capture is due. It and `acquired` run on this thread, `deliver` on another.
    pub fn capture_series(
        &mut self,
        mut next: impl FnMut() -> Option<Vec<Output>>,
        mut acquired: impl FnMut(SystemTime),
        mut deliver: impl FnMut(Cloud) + Send,
    ) -> Result<(), Error> {
        let layout = self.apply_settings()?;
        self.with_compute(|scanner, Compute { pipeline, frames, spare_frames }| {
            let Self { camera, settings, device, .. } = scanner;
            let (emptied, empty) = mpsc::channel();
            frames.reshape(layout).map_err(on(device))?;
            for store in [frames, shaped(spare_frames, pipeline, layout).map_err(on(device))?] {
                let _ = emptied.send(store);
            }
            let (filled, full) = mpsc::channel::<(&mut FrameStore, Vec<Output>, SystemTime)>();
            let decode_all = move || {
                for (frames, outputs, stamp) in full {
                    check_room(pipeline, &outputs)?;
                    let cloud = pipeline.decode(frames, &outputs, settings, stamp).map_err(on(device))?;
                    let _ = emptied.send(frames);
                    deliver(cloud);
                }
                Ok::<_, Error>(())
            };
            let acquire_all = move || {
                while let Some((frames, outputs)) = empty.recv().ok().and_then(|it| Some((it, next()?))) {
                    check_outputs(camera.description(), &outputs)?;
                    let stamp = frames.fill(|frames| camera.acquire(frames))?;
                    acquired(stamp);
                    if filled.send((frames, outputs, stamp)).is_err() {
                        break;
                    }
                }
                Ok(())
            };
            std::thread::scope(|scope| {
                let thread = std::thread::Builder::new().name("decoder".into()).stack_size(STACK_BYTES);
                let decoder = thread.spawn_scoped(scope, decode_all).map_err(Error::Thread)?;
                let acquisitions = { acquire_all }();
                decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(acquisitions)
            })
        })
    }
}
