//! Frames in pinned memory to a cloud in pinned memory.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::decoder::{Decoder, FIRST_LAUNCH, Targets};
use super::memory::{DeviceBuffer, HostBuffer};
use super::pool::{Lease, Pool};
use super::session::{Command, Session};
use super::{DeviceInfo, Fault};
use crate::camera::Description;
use crate::cloud::{Cloud, Output, Point, Timings};
use crate::frames::Frames;
use crate::pattern::Axis;
use crate::settings::Settings;

/// What each pool holds. The last is for the codes of the axis that is not triangulated.
const POOLS: [Output; 6] =
    [Output::Points, Output::Depth, Output::Colour, Output::Snr, Output::Codes, Output::Codes];

/// After an error, drop it: its buffers may be in any state.
pub(crate) struct Pipeline {
    rig: Description,
    frames: HostBuffer,
    frames_twin: Option<DeviceBuffer>,
    frames_hold_capture: bool,
    /// For each plane, its upload, if that began during the acquisition.
    early_uploads: Vec<Option<Command>>,
    acquire_time: Duration,
    decoder: Decoder,
    /// Built only if that axis's codes are ever wanted.
    other_decoder: Option<Decoder>,
    pools: [Pool; POOLS.len()],
    session: Arc<Session>,
}

impl Pipeline {
    /// Builds the kernels and runs them once, since some drivers compile only at the first launch.
    pub fn new(session: Arc<Session>, rig: &Description) -> Result<Self, Fault> {
        check_memory(&session.device, rig)?;
        let (plan, _) = rig.plans_by_use();
        let decoder = Decoder::new(&session, rig, plan, rig.depth_calibration())?;
        let bytes = rig.layout.bytes();
        let mut pipeline = Self {
            rig: rig.clone(),
            frames: HostBuffer::new(&session, bytes, bytes)?,
            frames_twin: DeviceBuffer::twin(&session, bytes)?,
            frames_hold_capture: false,
            early_uploads: Vec::new(),
            acquire_time: Duration::ZERO,
            decoder,
            other_decoder: None,
            pools: POOLS.map(|output| Pool::new(pixel_bytes(output))),
            session,
        };
        pipeline.warm_up(if rig.depth_calibration().is_some() { Output::Points } else { Output::Colour })?;
        Ok(pipeline)
    }

    fn warm_up(&mut self, output: Output) -> Result<(), Fault> {
        let session = Arc::clone(&self.session);
        session
            .guarded(FIRST_LAUNCH, || self.run(&[output], &Settings::raw(), SystemTime::UNIX_EPOCH).map(drop))
    }

    pub fn session(&self) -> &Arc<Session> {
        &self.session
    }

    pub fn frames(&self) -> Option<&[u8]> {
        self.frames_hold_capture.then(|| self.frames.as_ref())
    }

    /// Whether a buffer is free for each of `outputs`.
    pub fn has_room(&self, outputs: &[Output]) -> bool {
        POOLS.iter().zip(&self.pools).all(|(output, pool)| !outputs.contains(output) || pool.has_room())
    }

    /// Lets `acquire` write the next capture's frames straight into pinned memory.
    pub fn fill<T, E>(&mut self, acquire: impl FnOnce(&mut Frames) -> Result<T, E>) -> Result<T, E> {
        let (start, layout) = (Instant::now(), self.rig.layout);
        self.early_uploads = (0..layout.planes()).map(|_| None).collect();
        let mut upload = |plane: usize, bytes: &[u8]| {
            if let Some(twin) = &mut self.frames_twin {
                // SAFETY: `bytes` are part of `self.frames`. If this fails, `upload_rest` tries again.
                self.early_uploads[plane] =
                    unsafe { twin.upload(&self.session, layout.plane_bytes(plane).start, bytes) }.ok();
            }
        };
        let result = acquire(
            &mut Frames::new(layout, self.frames.as_mut())
                .for_pipeline(self.frames_hold_capture, &mut upload),
        );
        self.acquire_time = start.elapsed();
        self.frames_hold_capture = result.is_ok();
        result
    }

    /// Decodes the frames that were filled in last.
    pub fn decode(
        &mut self,
        outputs: &[Output],
        settings: &Settings,
        stamp: SystemTime,
    ) -> Result<Cloud, Fault> {
        if let (true, None, (_, Some(plan))) =
            (outputs.contains(&Output::Codes), &self.other_decoder, self.rig.plans_by_use())
        {
            self.other_decoder = Some(Decoder::new(&self.session, &self.rig, plan, None)?);
            self.warm_up(Output::Codes)?;
        }
        self.run(outputs, settings, stamp)
    }

    /// Uploads, in one piece, everything from the first plane that is not on its way yet.
    fn upload_rest(&mut self) -> Result<Vec<Command>, Fault> {
        let mut uploads: Vec<_> = self.early_uploads.drain(..).map_while(|upload| upload).collect();
        let offset = self.rig.layout.plane_bytes(uploads.len()).start;
        if let Some(twin) = self.frames_twin.as_mut().filter(|_| offset < self.rig.layout.bytes()) {
            // SAFETY: the bytes are part of `self.frames`.
            uploads.push(unsafe { twin.upload(&self.session, offset, &self.frames.as_ref()[offset..]) }?);
        }
        Ok(uploads)
    }

    fn run(&mut self, outputs: &[Output], settings: &Settings, stamp: SystemTime) -> Result<Cloud, Fault> {
        let uploads = self.upload_rest()?;
        let (session, layout) = (&self.session, self.rig.layout);
        let mut other_decoder = self.other_decoder.as_mut().filter(|_| outputs.contains(&Output::Codes));

        // The host measures the noise while the frames cross the bus.
        for decoder in std::iter::once(&mut self.decoder).chain(other_decoder.as_deref_mut()) {
            decoder.measure_noise(session, &Frames::new(layout, self.frames.as_mut()))?;
        }
        if self.frames_twin.is_none() {
            self.frames.unmap()?;
        }

        let mut leases = [const { None }; POOLS.len()];
        let pools_in_use = POOLS.len() - usize::from(other_decoder.is_none());
        for ((lease, pool), output) in leases.iter_mut().zip(&mut self.pools).zip(POOLS).take(pools_in_use) {
            *lease = outputs.contains(&output).then(|| pool.lease(session, &layout)).transpose()?;
        }
        let frames = self.frames.on_device(self.frames_twin.as_ref());
        let [points, depth, colour, snr, codes, other_codes] =
            leases.each_ref().map(|it| it.as_ref().map(Lease::on_device));
        let jobs = [
            Some((&self.decoder, Targets { points, depth, colour, snr, codes })),
            other_decoder.map(|decoder| (&*decoder, Targets { codes: other_codes, ..Targets::default() })),
        ];
        let mut kernels = Vec::new();
        for (decoder, targets) in jobs.into_iter().flatten() {
            // SAFETY: the frames, the pools and the decoders were all sized from one layout.
            kernels.extend(unsafe {
                decoder.launch(
                    session,
                    frames,
                    targets,
                    if settings.noise_removal { settings.min_snr as f32 } else { 0.0 },
                )
            }?);
        }
        let downloads = leases
            .iter_mut()
            .flatten()
            .filter_map(|it| it.fetch().transpose())
            .collect::<Result<Vec<_>, _>>()?;
        session.finish()?;
        self.frames.map()?;

        let total = |commands: &[Command]| commands.iter().map(Command::time).sum::<Result<Duration, _>>();
        let timings = Timings {
            acquire: self.acquire_time,
            upload: total(&uploads)?,
            decode: total(&kernels)?,
            download: total(&downloads)?,
        };
        let [points, depth, colour, snr, codes, other_codes] = leases;
        let (columns, rows) = if self.rig.plans_by_use().0.axis == Axis::Columns {
            (codes, other_codes)
        } else {
            (other_codes, codes)
        };
        let float_image = |lease: Option<Lease>| lease.map(|it| it.into_image(session)).transpose();
        Ok(Cloud {
            size: layout.size,
            lens: self.rig.calibration.as_ref().map(|it| it.camera),
            normals: None,
            valid_points: None,
            stamp,
            timings,
            points: points.map(|it| it.into_image(session)).transpose()?,
            rgba: colour.map(|it| it.into_image(session)).transpose()?,
            depth_m: float_image(depth)?,
            snr: float_image(snr)?,
            projector_columns: float_image(columns)?,
            projector_rows: float_image(rows)?,
        })
    }
}

fn pixel_bytes(output: Output) -> usize {
    if output == Output::Points { size_of::<Point>() } else { size_of::<f32>() }
}

/// Drivers allocate lazily, and would fail later with a bare error code.
fn check_memory(device: &DeviceInfo, rig: &Description) -> Result<(), Fault> {
    let layout = &rig.layout;
    let outputs = POOLS.map(|output| pixel_bytes(output) * layout.plane_stride());
    let decoders = rig.patterns.plans().iter().map(|plan| Decoder::bytes(layout, plan));
    let buffers: Vec<_> = decoders.chain(outputs).chain([layout.bytes()]).map(|bytes| bytes as u64).collect();
    for (what, needed_bytes, available_bytes) in [
        ("a capture", buffers.iter().sum(), device.memory_bytes),
        ("the largest buffer", buffers.iter().copied().fold(0, u64::max), device.max_buffer_bytes),
    ] {
        if needed_bytes > available_bytes {
            return Err(Fault::Memory { what, needed_bytes, available_bytes });
        }
    }
    Ok(())
}
