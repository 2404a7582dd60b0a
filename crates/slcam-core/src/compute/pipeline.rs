//! Frames in pinned memory to a cloud in pinned memory.

use std::sync::Arc;
use std::time::SystemTime;

use bytemuck::Zeroable;

use super::Fault;
use super::command::Command;
use super::device_buffer::DeviceBuffer;
use super::frame_store::FrameStore;
use super::grid::Grid;
use super::noise_meter::NoiseMeter;
use super::pool::{Lease, Pool};
use super::schedule::{self, Schedule};
use super::scratch::Scratch;
use super::session::Session;
use super::stages::{Kernels, Plan, Targets};
use crate::cloud::{Cloud, Output, Point, Timings};
use crate::frames::{FrameLayout, RigInfo};
use crate::geometry::Axis;
use crate::settings::{Scope, Settings};
use crate::verdict::{self, Reason, Report, Totals};

const FIRST_LAUNCH: &str = "a kernel's first launch";

/// What each pool holds, and in how many bytes a pixel. The last is for the codes of the axis that
/// is not triangulated.
const POOLS: [(Output, usize); 11] = [
    (Output::Points, size_of::<Point>()),
    (Output::HomogeneousPoints, 16),
    (Output::Normals, 12),
    (Output::Depth, 4),
    (Output::Colour, 4),
    (Output::Snr, 4),
    (Output::Reasons, 1),
    (Output::RectifiedDepth, 4),
    (Output::RectifiedColour, 4),
    (Output::Codes, 4),
    (Output::Codes, 4),
];
/// The bands whose upload hides the host's own work.
const EARLY_BANDS: usize = 2;
/// The float planes that the default filters work in.
const WORKING_PLANES: usize = 11;
/// Those that matching two cameras adds.
const MATCHING_PLANES: usize = 13;
/// About what every filter and every output take together.
const ALL_BYTES_PER_PIXEL: usize = 160;

/// After an error, drop it: its buffers may be in any state.
pub(crate) struct Pipeline {
    kernels: Kernels,
    scratch: Scratch,
    pools: [Pool; POOLS.len()],
    sensor: Grid,
    session: Arc<Session>,
}

impl Pipeline {
    pub fn new(session: Arc<Session>, rig: &RigInfo) -> Result<Self, Fault> {
        let sensor = Grid::new(rig.layout.size, 1);
        let pools = POOLS.map(|(_, pixel_bytes)| Pool::new(pixel_bytes, sensor));
        let image_bytes = pools.iter().map(|pool| pool.capacity_bytes).sum::<usize>();
        let working_planes = WORKING_PLANES + if rig.is_stereo() { MATCHING_PLANES } else { 0 };
        session
            .device
            .check_memory(rig.layout.bytes() + image_bytes + working_planes * 4 * sensor.stride())?;
        session.device.check_buffer("a cloud", pools[0].capacity_bytes)?;

        let kernels = Kernels::build(&session, rig)?;
        Ok(Self { kernels, scratch: Scratch::default(), pools, sensor, session })
    }

    /// Launches every kernel and makes the usual buffers, so that the first capture pays for neither.
    pub fn warm_up(&mut self, frames: &mut FrameStore) -> Result<(), Fault> {
        self.rehearse(frames)?;
        if !self.session.options.warm_up {
            return Ok(());
        }
        let session = Arc::clone(&self.session);
        let all_bytes = self.sensor.stride() * ALL_BYTES_PER_PIXEL;
        // A GPU takes far longer to make a buffer than to fill it.
        let makes_all = session.device.kind.is_gpu() && all_bytes as u64 <= session.device.memory_bytes / 16;
        let (outputs, settings) = match self.kernels.rig.depth_calibration() {
            Some(_) if makes_all => (POOLS.map(|(output, _)| output).into(), Settings::with_every_filter()),
            Some(_) => (vec![Output::Points], Settings::default()),
            None => (vec![Output::Colour], Settings::default()),
        };
        session.guarded(FIRST_LAUNCH, || {
            self.decode(frames, &outputs, &settings, SystemTime::UNIX_EPOCH).map(drop)
        })
    }

    pub fn new_store(&self, layout: FrameLayout) -> Result<FrameStore, Fault> {
        FrameStore::new(&self.session, layout, NoiseMeter::new(self.kernels.rig.patterns.plans()))
    }

    pub fn session(&self) -> &Arc<Session> {
        &self.session
    }

    /// Whether a buffer is free for each of `outputs`.
    pub fn has_room(&self, outputs: &[Output]) -> bool {
        POOLS.iter().zip(&self.pools).all(|((output, _), pool)| !outputs.contains(output) || pool.has_room())
    }

    pub fn decode(
        &mut self,
        frames: &mut FrameStore,
        outputs: &[Output],
        settings: &Settings,
        stamp: SystemTime,
    ) -> Result<Cloud, Fault> {
        let cloud = self.run(Scope::ThreeD, frames, outputs, settings, stamp)?;
        frames.decoded = Some(stamp);
        Ok(cloud)
    }

    /// Colour images alone, which are not judged.
    pub fn decode_2d(
        &mut self,
        frames: &mut FrameStore,
        outputs: &[Output],
        settings: &Settings,
        stamp: SystemTime,
    ) -> Result<Cloud, Fault> {
        self.run(Scope::TwoD, frames, outputs, settings, stamp)
    }

    fn rehearse(&self, frames: &mut FrameStore) -> Result<(), Fault> {
        self.session.guarded(FIRST_LAUNCH, || {
            let stages = self.kernels.every_stage(&self.session, frames)?;
            Schedule::new(self.sensor, stages).rehearse(&self.session)
        })
    }

    fn run(
        &mut self,
        scope: Scope,
        frames: &mut FrameStore,
        outputs: &[Output],
        settings: &Settings,
        stamp: SystemTime,
    ) -> Result<Cloud, Fault> {
        let (session, sensor) = (&self.session, self.sensor);
        let grid = Grid::new(sensor.size, settings.block_px());
        let bands = schedule::bands(sensor);
        let mut uploads = frames.take_uploads();
        if scope == Scope::ThreeD && self.kernels.rig.is_stereo() {
            frames.upload_second_camera(&mut uploads)?;
        }
        let last_of_second = uploads.commands.len().checked_sub(1);
        bands.iter().take(EARLY_BANDS).try_for_each(|band| frames.upload(&mut uploads, band))?;

        let mut leases = [const { None }; POOLS.len()];
        let pools_in_use = POOLS.len() - usize::from(self.kernels.rig.plans_by_use().1.is_none());
        for ((lease, pool), (output, _)) in
            leases.iter_mut().zip(&mut self.pools).zip(POOLS).take(pools_in_use)
        {
            let grid = if output == Output::Codes { sensor } else { grid };
            if outputs.contains(&output) {
                *lease = Some(pool.lease(session, grid)?);
            }
        }
        let on_device = |pool: usize| leases[pool].as_ref().map(Lease::on_device);
        let buffer_for = |wanted| on_device(POOLS.iter().position(|&(output, _)| output == wanted)?);
        let targets = Targets::new(buffer_for, on_device(POOLS.len() - 1));
        // The host measures the frames' noise while the first bands cross the bus.
        let Plan { stages, second, evidence } = match scope {
            Scope::ThreeD => self.kernels.plan(session, &mut self.scratch, frames, settings, &targets)?,
            Scope::TwoD => self.kernels.plan_2d(session, &mut self.scratch, frames, settings, &targets)?,
        };

        frames.hand_over()?;

        let mut second =
            second.map(|plan| (Schedule::new(plan.sensor, plan.stages), plan.sensor, plan.totals));
        if let Some((schedule, sensor, _)) = &mut second {
            let upload = last_of_second.map(|index| &uploads.commands[index]);
            // SAFETY: as for the first camera's stages, below.
            unsafe {
                schedule
                    .advance(session, sensor.size.pixels(), upload)
                    .and_then(|_| schedule.gather_evidence(session))
            }?;
        }
        let (mut schedule, mut downloads) = (Schedule::new(sensor, stages), Vec::new());
        for (number, band) in bands.iter().enumerate() {
            // No sooner: NVIDIA's driver holds a download back behind every upload queued before it.
            if number >= EARLY_BANDS {
                frames.upload(&mut uploads, band)?;
            }
            // SAFETY: `Kernels` gives each stage buffers that fit its grid, and the pools fit the sensor.
            let finished = unsafe { schedule.advance(session, band.end, uploads.commands.last()) }?;
            let is_last = band.end == sensor.size.pixels();
            for lease in leases.iter_mut().flatten() {
                let finished = if is_last { lease.grid.size.pixels() } else { finished };
                downloads.extend(lease.fetch(finished, schedule.commands.last())?);
            }
        }
        // SAFETY: as for `advance`, which has had the last band.
        unsafe { schedule.gather_evidence(session) }?;
        session.finish_kernels()?;
        // Asking for the times, and releasing the commands, takes a while: the last download hides it.
        let second_totals = second.map(|(second, _, totals)| {
            schedule.commands.extend(second.commands);
            totals
        });
        let [upload, decode] =
            [uploads.commands, schedule.commands].map(|commands| Command::total_time(&commands));
        // This transfer waits behind the downloads, so it comes last.
        let mut report = Report::default();
        if let Some((buffer, circumstances)) = &evidence {
            let read = |buffer: &DeviceBuffer| {
                let mut totals = Totals::zeroed();
                let bytes = Totals::bytes_for(circumstances.acquisitions);
                buffer.read(session, &mut bytemuck::bytes_of_mut(&mut totals)[..bytes]).map(|()| totals)
            };
            let second_totals = second_totals.as_ref().map(read).transpose()?;
            report = verdict::judge(&read(buffer)?, second_totals.as_ref(), circumstances);
        }
        frames.take_back()?;

        let [
            points,
            homogeneous,
            normals,
            depth,
            colour,
            snr,
            reasons,
            rectified_depth,
            rectified_colour,
            codes,
            other_codes,
        ] = leases;
        let rig = &self.kernels.rig;
        let (columns, rows) = if rig.plans_by_use().0.axis == Axis::Columns {
            (codes, other_codes)
        } else {
            (other_codes, codes)
        };
        let float_image = |lease: Option<Lease>| lease.map(|lease| lease.into_image(session)).transpose();
        Ok(Cloud {
            size: grid.size,
            offset_px: [0; 2],
            sensor_size: sensor.size,
            intrinsics: rig
                .calibration
                .as_ref()
                .map(|calibration| calibration.camera.in_blocks(grid.block_px)),
            stamp,
            acquisitions: Vec::new(),
            settings: settings.clone(),
            valid_points: outputs.contains(&Output::ValidPoints).then_some(report.pixels[Reason::Valid]),
            report,
            reasons: reasons.map(|lease| lease.into_image(session)).transpose()?,
            points: points.map(|lease| lease.into_image(session)).transpose()?,
            homogeneous_points_m: homogeneous.map(|lease| lease.into_image(session)).transpose()?,
            normals: normals.map(|lease| lease.into_image(session)).transpose()?,
            rgba: colour.map(|lease| lease.into_image(session)).transpose()?,
            rectified_rgba: rectified_colour.map(|lease| lease.into_image(session)).transpose()?,
            depth_m: float_image(depth)?,
            rectified_depth_m: float_image(rectified_depth)?,
            snr: float_image(snr)?,
            projector_columns: float_image(columns)?,
            projector_rows: float_image(rows)?,
            timings: Timings {
                light_wait: frames.light_wait,
                acquire: frames.acquire_time,
                upload: upload?,
                decode: decode?,
                download: Command::total_time(&downloads)?,
            },
        })
    }
}
