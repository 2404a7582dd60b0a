//! The kernels that read one axis's codes from the frames.

use super::chain::Chain;
use super::source;
use crate::compute::arguments::{Arguments, arguments};
use crate::compute::device_buffer::DeviceBuffer;
use crate::compute::grid::RUN_PIXELS;
use crate::compute::launcher::{Launcher, Work};
use crate::compute::noise_meter::Noises;
use crate::compute::schedule::Halo;
use crate::compute::{Fault, Session};
use crate::frames::RigInfo;
use crate::frames::noise::Noise;
use crate::geometry::{Axis, Calibration};
use crate::pattern::AxisPlan;
use crate::settings::STRAY_LEVELS;

/// The size of the kernels' `GridSums`.
const GRID_SUMS_BYTES: usize = 5 * 4;

pub(super) struct AxisKernels {
    plan: AxisPlan,
    decode: Launcher,
    /// Only for the axis that gives the depth.
    inspect: Option<Launcher>,
    /// The pass before `decode`, for codings that consult a pixel's neighbours.
    find_stripes: Option<Launcher>,
    /// The pass that measures the ripple of the projector's pixels, and its number of tiles.
    measure_pixel_grid: Option<(Launcher, usize)>,
}

/// The planes that the decoder is to fill.
#[derive(Clone, Default)]
pub(super) struct Decoded {
    pub inverse_depth: Option<DeviceBuffer>,
    pub codes: Option<DeviceBuffer>,
    /// The codes again, with margins and reasons, for matching.
    pub code_surface: Option<DeviceBuffer>,
    pub snrs: Option<DeviceBuffer>,
    /// These two come together, and have margins.
    pub modulations: Option<DeviceBuffer>,
    pub modulation_ratios: Option<DeviceBuffer>,
}

impl AxisKernels {
    pub fn build(
        session: &Session,
        rig: &RigInfo,
        plan: &AxisPlan,
        calibration: Option<&Calibration>,
        is_depth_axis: bool,
    ) -> Result<Self, Fault> {
        session.guarded("clBuildProgram", || {
            let program = session.build(source::decoder_program(
                rig,
                plan,
                calibration,
                session.work_layout.lanes(),
            ))?;
            let launcher = |name| Launcher::new(session, &program, name, Work::Lanes);
            let find_stripes = plan.ambiguous_level().map(|_| launcher("find_stripes")).transpose()?;
            let inspect = if is_depth_axis { Some(launcher("inspect_frames")?) } else { None };
            let measure_pixel_grid = match source::grid_tiles(rig, plan) {
                Some([across, down]) => Some((launcher("measure_pixel_grid")?, across * down)),
                None => None,
            };
            Ok(Self {
                plan: plan.clone(),
                decode: launcher("decode")?,
                inspect,
                find_stripes,
                measure_pixel_grid,
            })
        })
    }

    pub fn add_to<'k>(
        &'k self,
        chain: &mut Chain<'k, '_>,
        noises: &Noises,
        planes: &Decoded,
    ) -> Result<(), Fault> {
        let [noise_name, stripes_name, grid_name] = match self.plan.axis {
            Axis::Columns => ["columns' noise", "columns' stripes", "columns' pixel grid"],
            Axis::Rows => ["rows' noise", "rows' stripes", "rows' pixel grid"],
        };
        let acquisitions = chain.exposures.len();
        let measured = noises.of(chain.camera, self.plan.axis);
        // The kernels' `Noise`, whose size depends on the patterns.
        let for_device = |(noise, exposure): (&Noise, &f32)| {
            let clip_level = noise.saturation_level.unwrap_or(chain.rig.layout.clip_level()).into();
            let min_amplitude = noise.min_amplitude * (chain.settings.min_modulation / STRAY_LEVELS) as f32;
            let levels = [noise.dark_variance, noise.variance_per_level, min_amplitude, clip_level];
            [&levels[..], &[1.0 / exposure], noise.phase_errors.as_flattened()].concat()
        };
        let noise: Vec<f32> = measured.into_iter().zip(&chain.exposures).flat_map(for_device).collect();
        let noise = chain.table(noise_name, &noise)?;
        let frames = chain.frames.on_device();
        let frames_offset = (chain.frames.first_sample(chain.camera) / RUN_PIXELS) as i32;
        let with_frames = |mut others: Arguments| {
            others.extend(arguments![frames, frames_offset, acquisitions = acquisitions as i32, noise]);
            others
        };

        let (mut stripes, mut grid, mut halo_px) = (None, None, 1);
        if let Some((kernel, tiles)) = &self.measure_pixel_grid {
            let bytes = acquisitions * tiles * GRID_SUMS_BYTES;
            grid = Some(chain.cleared_buffer(grid_name, bytes)?);
            chain.add_launcher(kernel, Halo::Pixels(3), with_frames(arguments![grid]));
            halo_px = source::GRID_TILE_PX;
        }
        if let Some(kernel) = &self.find_stripes {
            stripes = Some(chain.buffer(stripes_name, 4 * acquisitions * chain.grid.stride())?);
            chain.add_launcher(kernel, Halo::Own, with_frames(arguments![stripes]));
            halo_px = halo_px.max(source::MAX_EDGE_DISTANCE_PX);
        }

        let settings = chain.settings;
        // A second camera's codes count only through fits to many of them.
        let share = if chain.camera == 0 { 1.0 } else { 0.5 };
        let (min_snr, min_unwrapping_snr) = if settings.noise_removal {
            (share * settings.min_snr, self.plan.min_snr_for_unwrapping())
        } else {
            (0.0, 0.0)
        };
        let rays = match chain.rig.depth_calibration().filter(|_| planes.inverse_depth.is_some()) {
            Some(calibration) => Some(chain.intrinsics_and_rays(&calibration.camera)?.1),
            None => None,
        };
        // Where there are two cameras, each checks the other.
        let drops_mixed = i32::from(settings.reflection_removal && planes.code_surface.is_none());
        let arguments = arguments![
            stripes,
            grid,
            min_snr = min_snr as f32,
            min_unwrapping_snr = min_unwrapping_snr as f32,
            drops_mixed,
            rays,
            inverse_depth = planes.inverse_depth,
            codes = planes.codes,
            code_surface = planes.code_surface,
            snrs = planes.snrs,
            modulations = planes.modulations,
            modulation_ratios = planes.modulation_ratios,
        ];
        chain.add_launcher(&self.decode, Halo::Pixels(halo_px), with_frames(arguments));
        if let Some(inspect) = &self.inspect {
            let arguments = with_frames(arguments![stripes, totals = chain.totals()?]);
            chain.add_launcher(inspect, Halo::Afterwards, arguments);
        }
        Ok(())
    }
}
