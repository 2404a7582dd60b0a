//! A chain of stages while it is being put together.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};

use super::exposures;
use crate::compute::arguments::{Arguments, KernelValue, arguments};
use crate::compute::device_buffer::DeviceBuffer;
use crate::compute::frame_store::FrameStore;
use crate::compute::grid::Grid;
use crate::compute::launcher::Launcher;
use crate::compute::schedule::{Halo, Stage};
use crate::compute::scratch::Scratch;
use crate::compute::{Fault, Session};
use crate::frames::RigInfo;
use crate::geometry::Intrinsics;
use crate::settings::Settings;
use crate::verdict::Totals;

/// As in the kernel that stores tables.
pub(super) const CHUNK_BYTES: usize = 512;

pub(super) struct Chain<'k, 'c> {
    pub rig: &'c RigInfo,
    /// 0 for the first camera, and 1 for a second, whose `rig` is then its own.
    pub camera: usize,
    pub settings: &'c Settings,
    pub frames: &'c mut FrameStore,
    /// Each acquisition's brightness over the darkest one's.
    pub exposures: Vec<f32>,
    /// The pixels of the stages that are added next.
    pub grid: Grid,
    /// What the last stage made of the surface.
    pub inverse_depth: Option<DeviceBuffer>,
    inverse_depth_planes: usize,
    pub session: &'c Session,
    kernels: &'k HashMap<&'static str, Launcher>,
    scratch: &'c mut Scratch,
    stages: Vec<Stage<'k>>,
}

/// The kernels' `Intrinsics`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DeviceIntrinsics {
    focal_px: [f32; 2],
    centre_px: [f32; 2],
    distortion: [f32; 5],
    ray_stride: i32,
}

impl KernelValue for DeviceIntrinsics {
    const TYPE_NAME: &'static str = "Intrinsics";
}

/// The kernels' `Chunk`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Chunk([u8; CHUNK_BYTES]);

impl KernelValue for Chunk {
    const TYPE_NAME: &'static str = "Chunk";
}

impl<'k, 'c> Chain<'k, 'c> {
    pub fn new(
        session: &'c Session,
        kernels: &'k HashMap<&'static str, Launcher>,
        scratch: &'c mut Scratch,
        frames: &'c mut FrameStore,
        rig: &'c RigInfo,
        camera: usize,
        settings: &'c Settings,
    ) -> Self {
        Self {
            exposures: exposures::measure(&frames.of_camera(camera), rig.patterns.colour_frames()),
            grid: Grid::new(rig.layout.size, 1),
            inverse_depth: None,
            inverse_depth_planes: 0,
            stages: Vec::new(),
            rig,
            camera,
            settings,
            frames,
            session,
            kernels,
            scratch,
        }
    }

    /// The pixels of the images that leave the device.
    pub fn result_grid(&self) -> Grid {
        Grid::new(self.rig.layout.size, self.settings.block_px())
    }

    pub fn add(&mut self, kernel: &str, halo: Halo, arguments: Arguments) {
        self.add_launcher(&self.kernels[kernel], halo, arguments);
    }

    pub fn add_launcher(&mut self, kernel: &'k Launcher, halo: Halo, arguments: Arguments) {
        self.stages.push(Stage { kernel, arguments, grid: self.grid, halo });
    }

    /// Adds a kernel that reads the surface so far in `from`, and writes the next one to `to`.
    pub fn add_filter(&mut self, kernel: &str, halo: Halo, others: Arguments) -> Result<(), Fault> {
        let mut arguments = arguments![from = self.inverse_depth, to = self.next_inverse_depth()?];
        arguments.extend(others);
        self.add(kernel, halo, arguments);
        Ok(())
    }

    /// A plane for the next surface. Each has its own, since a later stage works on one band while
    /// an earlier one still reads it.
    pub fn next_inverse_depth(&mut self) -> Result<DeviceBuffer, Fault> {
        let key = ("inverse_depth", [self.grid.block_px as usize, self.inverse_depth_planes]);
        let plane = self.scratch.get(self.session, key, self.grid.bytes_with_margins())?;
        self.inverse_depth_planes += 1;
        Ok(self.inverse_depth.insert(plane).clone())
    }

    /// Four bytes for each pixel.
    pub fn plane(&mut self, name: &'static str) -> Result<DeviceBuffer, Fault> {
        self.buffer(name, 4 * self.grid.stride())
    }

    /// Four bytes for each pixel, with margins like a plane of inverse depth.
    pub fn plane_with_margins(&mut self, name: &'static str) -> Result<DeviceBuffer, Fault> {
        self.buffer(name, self.grid.bytes_with_margins())
    }

    pub fn buffer(&mut self, name: &'static str, bytes: usize) -> Result<DeviceBuffer, Fault> {
        self.scratch.get(self.session, (name, [self.grid.block_px as usize, self.camera]), bytes)
    }

    /// The kernels' `Totals`.
    pub fn totals(&mut self) -> Result<DeviceBuffer, Fault> {
        self.scratch.get(
            self.session,
            ("totals", [0, self.camera]),
            size_of::<Totals>().next_multiple_of(CHUNK_BYTES),
        )
    }

    /// The same, set to zero.
    pub fn cleared_totals(&mut self) -> Result<DeviceBuffer, Fault> {
        let totals = self.totals()?;
        self.clear(totals.clone(), Totals::bytes_for(self.exposures.len()))?;
        Ok(totals)
    }

    /// A buffer that is set to zero before any stage runs.
    pub fn cleared_buffer(&mut self, name: &'static str, bytes: usize) -> Result<DeviceBuffer, Fault> {
        let buffer = self.buffer(name, bytes)?;
        self.clear(buffer.clone(), bytes).map(|()| buffer)
    }

    fn clear(&self, table: DeviceBuffer, bytes: usize) -> Result<(), Fault> {
        let words = self.scratch.limited(bytes) / 4;
        let arguments = arguments![words = words as i32, table];
        // SAFETY: the buffer was asked for with at least these bytes.
        unsafe { self.kernels["clear_table"].launch(self.session, words, arguments.iter(), None) }.map(drop)
    }

    /// A few values for the kernels to read.
    pub fn table(&mut self, name: &'static str, values: &[impl Pod]) -> Result<DeviceBuffer, Fault> {
        let table = self.buffer(name, size_of_val(values).next_multiple_of(CHUNK_BYTES))?;
        self.store(table.clone(), bytemuck::cast_slice(values))?;
        Ok(table)
    }

    /// Writes `bytes`, and zeros up to a whole chunk, before any stage runs.
    pub fn store(&self, table: DeviceBuffer, bytes: &[u8]) -> Result<(), Fault> {
        for (number, part) in (0i32..).zip(bytes.chunks(CHUNK_BYTES)) {
            let mut chunk = Chunk::zeroed();
            chunk.0[..part.len()].copy_from_slice(part);
            let (kernel, arguments) = (&self.kernels["store_chunk"], arguments![chunk, number, table]);
            // SAFETY: tables are made of whole chunks.
            unsafe { kernel.launch(self.session, CHUNK_BYTES / 4, arguments.iter(), None) }?;
        }
        Ok(())
    }

    /// The `camera`'s intrinsics for the present grid.
    pub fn intrinsics(&self, camera: &Intrinsics) -> DeviceIntrinsics {
        let Intrinsics { focal_px, centre_px, distortion, .. } = camera.in_blocks(self.grid.block_px);
        DeviceIntrinsics {
            focal_px: focal_px.cast().into(),
            centre_px: centre_px.cast().into(),
            distortion: distortion.0.map(|term| term as f32),
            ray_stride: self.grid.stride() as i32,
        }
    }

    /// The same, and its pixels' rays, which are found only once.
    pub fn intrinsics_and_rays(
        &mut self,
        camera: &Intrinsics,
    ) -> Result<(DeviceIntrinsics, DeviceBuffer), Fault> {
        let intrinsics = self.intrinsics(camera);
        let are_known = self.scratch.has(("rays", [self.grid.block_px as usize, self.camera]));
        let rays = self.buffer("rays", 2 * 4 * self.grid.stride())?;
        if !are_known {
            self.add("find_rays", Halo::Own, arguments![intrinsics, rays]);
        }
        Ok((intrinsics, rays))
    }

    pub fn into_stages(self) -> Vec<Stage<'k>> {
        self.stages
    }
}
