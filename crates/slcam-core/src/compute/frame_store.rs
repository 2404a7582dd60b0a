//! One capture's frames in pinned memory, and their way to the device.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::command::Command;
use super::device_buffer::{DeviceBuffer, Strips};
use super::host_buffer::HostBuffer;
use super::noise_meter::{NoiseMeter, Noises};
use super::{Fault, Session};
use crate::frames::{FrameLayout, Frames, Mosaic};

pub(crate) struct FrameStore {
    layout: FrameLayout,
    host: HostBuffer,
    device_copy: Option<DeviceBuffer>,
    holds_capture: bool,
    /// The uploads that began during the acquisition, in order, and whether each camera's each plane had one.
    early_uploads: Vec<Command>,
    is_on_its_way: [Vec<bool>; 2],
    meter: NoiseMeter,
    /// If it is set, the colour planes have not been written.
    pub(super) mosaic: Option<Mosaic>,
    pub(super) light_wait: Duration,
    pub(super) acquire_time: Duration,
    /// The stamp under which these frames were decoded, if they have been.
    pub decoded: Option<SystemTime>,
    session: Arc<Session>,
}

impl FrameStore {
    pub(super) fn new(session: &Arc<Session>, layout: FrameLayout, meter: NoiseMeter) -> Result<Self, Fault> {
        session.device.check_buffer("a capture's frames", layout.bytes())?;
        Ok(Self {
            layout,
            host: HostBuffer::new(session, layout.bytes())?,
            device_copy: DeviceBuffer::device_copy(session, layout.bytes())?,
            holds_capture: false,
            early_uploads: Vec::new(),
            is_on_its_way: Default::default(),
            meter,
            mosaic: None,
            light_wait: Duration::ZERO,
            acquire_time: Duration::ZERO,
            decoded: None,
            session: Arc::clone(session),
        })
    }

    /// Readies it for frames of another layout. It grows, but never shrinks: pinning is slow.
    pub fn reshape(&mut self, layout: FrameLayout) -> Result<(), Fault> {
        if layout.bytes() > self.host.as_ref().len() {
            *self = Self::new(&self.session, layout, self.meter.clone())?;
        }
        self.holds_capture &= layout == self.layout;
        self.decoded = self.decoded.filter(|_| self.holds_capture);
        self.mosaic = self.mosaic.take().filter(|_| self.holds_capture);
        self.layout = layout;
        Ok(())
    }

    /// Lets `acquire` write the next capture's frames straight into pinned memory.
    pub fn fill<T, E>(&mut self, acquire: impl FnOnce(&mut Frames) -> Result<T, E>) -> Result<T, E> {
        let (start, layout) = (Instant::now(), self.layout);
        self.decoded = None;
        self.early_uploads.clear();
        self.is_on_its_way = [(); 2].map(|()| vec![false; layout.planes()]);
        self.meter.clear();
        let blocks: Vec<_> = layout.blocks().collect();
        // Both cameras' streams hold it.
        let upload = RefCell::new(|camera: usize, plane: usize, bytes: &[u8]| {
            let (layout, block_start) = blocks[camera];
            if let Some(device_copy) = &self.device_copy {
                let offset = block_start + layout.plane_bytes(plane).start;
                // SAFETY: `bytes` are part of `self.host`. If this fails, `upload` tries again.
                let command = unsafe { device_copy.upload(&self.session, offset, bytes) };
                self.is_on_its_way[camera][plane] = command.is_ok();
                self.early_uploads.extend(command);
            }
            self.meter.add_plane(camera, &layout, plane, bytes);
        });
        let listener = |camera, plane, bytes: &[u8]| upload.borrow_mut()(camera, plane, bytes);
        let bytes = &mut self.host.as_mut()[..layout.bytes()];
        let mut frames = Frames::new(layout, bytes).for_pipeline(self.holds_capture, &listener);
        let result = acquire(&mut frames);
        (self.light_wait, self.mosaic) = (frames.light_wait, frames.deferred_colour);
        self.acquire_time = start.elapsed().saturating_sub(self.light_wait);
        self.holds_capture = result.is_ok();
        result
    }

    pub fn layout(&self) -> FrameLayout {
        self.layout
    }

    fn bytes(&self) -> &[u8] {
        &self.host.as_ref()[..self.layout.bytes()]
    }

    /// A copy of the frames, with their colour planes.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = self.bytes().to_vec();
        self.mosaic.iter().for_each(|mosaic| mosaic.fill_colour(&mut Frames::new(self.layout, &mut bytes)));
        bytes
    }

    /// The frames themselves, with their colour planes.
    pub fn whole_frames(&mut self) -> Frames<'_> {
        let (mosaic, mut frames) = (self.mosaic.clone(), self.frames());
        mosaic.iter().for_each(|mosaic| mosaic.fill_colour(&mut frames));
        frames
    }

    fn frames(&mut self) -> Frames<'_> {
        Frames::new(self.layout, &mut self.host.as_mut()[..self.layout.bytes()])
    }

    /// Camera 1 is the second, if there is one.
    pub(super) fn of_camera(&mut self, camera: usize) -> Frames<'_> {
        let (first, second) = self.frames().into_cameras();
        second.filter(|_| camera == 1).unwrap_or(first)
    }

    /// Where that camera's frames begin.
    pub(super) fn first_sample(&self, camera: usize) -> usize {
        camera * self.layout.planes() * self.layout.plane_stride()
    }

    pub(super) fn noises(&self) -> Noises {
        self.meter.finish(self.layout, self.bytes())
    }

    pub(super) fn on_device(&self) -> DeviceBuffer {
        self.host.on_device(self.device_copy.as_ref())
    }

    /// The uploads so far, and what is left to do.
    pub(super) fn take_uploads(&mut self) -> Uploads {
        let [first_plane, second_planes_done] = self
            .is_on_its_way
            .each_mut()
            .map(|planes| planes.drain(..).take_while(|&started| started).count());
        let end = if self.mosaic.is_some() { self.layout.first_colour_plane() } else { self.layout.planes() };
        Uploads {
            commands: std::mem::take(&mut self.early_uploads),
            planes_left: first_plane..end,
            second_planes_done,
        }
    }

    /// Starts uploading these pixels of every plane that is left.
    pub(super) fn upload(&self, uploads: &mut Uploads, pixels: &Range<usize>) -> Result<(), Fault> {
        let Some(device_copy) = self.device_copy.as_ref().filter(|_| !uploads.planes_left.is_empty()) else {
            return Ok(());
        };
        let (sample_bytes, stride) = (self.layout.sample_bytes(), self.layout.plane_stride());
        // The last vector reads into the padding.
        let end = if pixels.end == self.layout.size.pixels() { stride } else { pixels.end };
        let strips = Strips {
            planes: uploads.planes_left.clone(),
            plane_bytes: stride * sample_bytes,
            bytes: pixels.start * sample_bytes..end * sample_bytes,
        };
        device_copy.upload_strips(&self.host, &strips).map(|command| uploads.commands.push(command))
    }

    /// Starts uploading what is left of the second camera's frames, unless kernels work in place.
    pub(super) fn upload_second_camera(&self, uploads: &mut Uploads) -> Result<(), Fault> {
        let (Some(device_copy), Some((layout, block_start))) =
            (&self.device_copy, self.layout.blocks().nth(1))
        else {
            return Ok(());
        };
        let start = block_start + layout.plane_bytes(uploads.second_planes_done).start;
        if start < self.layout.bytes() {
            // SAFETY: the bytes are part of `self.host`.
            uploads
                .commands
                .push(unsafe { device_copy.upload(&self.session, start, &self.bytes()[start..]) }?);
        }
        Ok(())
    }

    /// Gives the frames to kernels that work in place.
    pub(super) fn hand_over(&mut self) -> Result<(), Fault> {
        if self.device_copy.is_none() { self.host.unmap() } else { Ok(()) }
    }

    pub(super) fn take_back(&mut self) -> Result<(), Fault> {
        self.host.map()
    }
}

pub(super) struct Uploads {
    /// In the order in which they will finish.
    pub commands: Vec<Command>,
    /// Of the first camera.
    planes_left: Range<usize>,
    second_planes_done: usize,
}
