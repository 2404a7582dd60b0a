//! The kernels for one axis, with the buffers that only they use.

use super::memory::DeviceBuffer;
use super::noise::{self, Noise};
use super::session::{Argument, Command, Launcher, Session};
use super::{Fault, source};
use crate::camera::Description;
use crate::frames::{FrameLayout, Frames};
use crate::geometry::Calibration;
use crate::pattern::AxisPlan;

pub(super) struct Decoder {
    plan: AxisPlan,
    layout: FrameLayout,
    decode: Launcher,
    noise: DeviceBuffer,
    /// The pass before `decode`, for codings that consult a pixel's neighbours, and its result.
    stripes: Option<(Launcher, DeviceBuffer)>,
    rays: Option<DeviceBuffer>,
}

/// Where the results go. Each buffer has a plane's stride of pixels.
#[derive(Default)]
pub(super) struct Targets<'a> {
    pub points: Option<&'a DeviceBuffer>,
    pub depth: Option<&'a DeviceBuffer>,
    pub colour: Option<&'a DeviceBuffer>,
    pub snr: Option<&'a DeviceBuffer>,
    pub codes: Option<&'a DeviceBuffer>,
}

pub(super) const FIRST_LAUNCH: &str = "a kernel's first launch";

impl Decoder {
    pub fn new(
        session: &Session,
        rig: &Description,
        plan: &AxisPlan,
        calibration: Option<&Calibration>,
    ) -> Result<Self, Fault> {
        let layout = rig.layout;
        let float_planes =
            |count: usize| DeviceBuffer::new(session, count * layout.plane_stride() * size_of::<f32>());
        let source = source::program(rig, plan, calibration, session.tuning.lanes());
        let (decode, find_stripes, find_rays) = session.guarded("clBuildProgram", || {
            let program = session.build(&source)?;
            let launcher = |name| session.launcher(&program, name);
            let find_stripes = plan.rung_with_edge_doubt().map(|_| launcher("find_stripes")).transpose()?;
            Ok((launcher("decode")?, find_stripes, calibration.map(|_| launcher("find_rays")).transpose()?))
        })?;
        let rays = find_rays.map(|find_rays| {
            let rays = float_planes(2)?;
            session.guarded(FIRST_LAUNCH, || {
                // SAFETY: `find_rays` takes two float planes.
                let command = unsafe {
                    session.launch(&find_rays, layout.size.pixels(), &[Argument::Buffer(Some(&rays))])
                }?;
                session.finish()?;
                command.time()
            })?;
            Ok(rays)
        });
        Ok(Self {
            plan: plan.clone(),
            layout,
            decode,
            noise: DeviceBuffer::new(session, layout.acquisitions * size_of::<Noise>())?,
            stripes: find_stripes
                .map(|launcher| Ok((launcher, float_planes(layout.acquisitions)?)))
                .transpose()?,
            rays: rays.transpose()?,
        })
    }

    /// The device memory that a decoder takes at most.
    pub fn bytes(layout: &FrameLayout, plan: &AxisPlan) -> usize {
        let stripe_planes = plan.rung_with_edge_doubt().map_or(0, |_| layout.acquisitions);
        (2 + stripe_planes) * layout.plane_stride() * size_of::<f32>()
    }

    /// Measures the frames' noise for the next launch.
    pub fn measure_noise(&mut self, session: &Session, frames: &Frames) -> Result<(), Fault> {
        let noise: Vec<_> =
            (0..self.layout.acquisitions).map(|it| noise::measure(frames, &self.plan, it)).collect();
        self.noise.write(session, bytemuck::cast_slice(&noise))
    }

    /// Queues the kernels.
    ///
    /// # Safety
    /// `frames` and `targets` must have the sizes that this decoder's layout gives them.
    pub unsafe fn launch(
        &self,
        session: &Session,
        frames: &DeviceBuffer,
        targets: Targets,
        min_snr: f32,
    ) -> Result<Vec<Command>, Fault> {
        let pixels = self.layout.size.pixels();
        let inputs = [Some(frames), Some(&self.noise), self.stripes.as_ref().map(|(_, stripes)| stripes)];
        let mut arguments: Vec<_> = inputs.map(Argument::Buffer).into();
        let mut commands = Vec::new();
        if let Some((find_stripes, _)) = &self.stripes {
            // SAFETY: these are `find_stripes`'s arguments; the caller vouches for the frames' size.
            commands.push(unsafe { session.launch(find_stripes, pixels, &arguments) }?);
        }
        let Targets { points, depth, colour, snr, codes } = targets;
        arguments.extend([self.rays.as_ref(), points, depth, colour, snr, codes].map(Argument::Buffer));
        let ladder_snr = if min_snr > 0.0 { self.plan.snr_for_sure_periods() as f32 } else { 0.0 };
        arguments.push(Argument::Float(min_snr.max(ladder_snr)));
        // SAFETY: these are `decode`'s arguments; the caller vouches for the sizes.
        commands.push(unsafe { session.launch(&self.decode, pixels, &arguments) }?);
        Ok(commands)
    }
}
