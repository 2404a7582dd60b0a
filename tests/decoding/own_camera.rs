//! A camera written against the public trait.

use std::time::SystemTime;

use slcam_core::cloud::Output;
use slcam_core::compute::WorkLayout;
use slcam_core::frames::{BayerPattern, Frames, Mosaic, Recording, RigInfo};
use slcam_core::geometry::Size;
use slcam_core::rig::simulator::{Rig, Scene, Simulator};
use slcam_core::rig::{Camera, CameraError, Replay};
use slcam_core::scanner::Scanner;
use slcam_core::settings::{Acquisition, ColourSampling};

use crate::open_raw;

/// Corrupts a few planes of each camera, as a failed burst does. It then delivers them all, and announces so many.
struct Retrying(Recording, usize);

impl Camera for Retrying {
    fn rig_info(&self) -> &RigInfo {
        &self.0.rig_info
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        let mut announce = |bytes: &[u8], planes: usize| {
            frames.bytes_mut().copy_from_slice(bytes);
            let (first, second) = frames.reborrow().into_cameras();
            for mut camera in std::iter::once(first).chain(second) {
                (0..planes).for_each(|plane| camera.completed(plane));
            }
        };
        announce(&vec![77; self.0.frames.len()], 5);
        announce(&self.0.frames, self.1);
        Ok(SystemTime::now())
    }
}

#[test]
fn planes_uploaded_one_by_one_give_the_cloud_that_one_upload_gives() {
    let rig = Rig::with_camera(Size::new(323, 199));
    for rig in [rig.clone(), rig.with_second_camera(Size::new(301, 211), [-0.15, 0.0, 0.0].into())] {
        let recording = Recording::acquire(&mut Simulator::new(rig, Scene::demo()).unwrap()).unwrap();
        let points_of = |mut scanner: Scanner| scanner.capture(&[Output::Points]).unwrap().points.unwrap();
        let whole = points_of(open_raw(Replay::from(recording.clone()), Some(WorkLayout::Gpu)));
        assert!(whole.iter().filter(|point| point.is_valid()).count() > whole.len() / 2);
        for announced in [recording.rig_info.layout.frames, 7] {
            let streamed = points_of(open_raw(Retrying(recording.clone(), announced), Some(WorkLayout::Gpu)));
            assert!(bytemuck::cast_slice::<_, u8>(&streamed) == bytemuck::cast_slice::<_, u8>(&whole));
        }
    }
}

#[test]
fn a_camera_with_fewer_planes_than_patterns_is_refused() {
    let mut simulator = Simulator::new(Rig::with_camera(Size::new(8, 8)), Scene::demo()).unwrap();
    let mut recording = Recording::acquire(&mut simulator).unwrap();
    recording.rig_info.layout.frames -= 1;
    let scanner = Scanner::open(Retrying(recording, 5), &Default::default());
    assert!(matches!(
        scanner,
        Err(slcam_core::Error::Decode(slcam_core::decoder::DecodeError::Layout { pattern_frames: 15, .. }))
    ));
}

/// The simulator, as a sensor with colour filters.
struct Bayer(Simulator, Mosaic);

impl Camera for Bayer {
    fn rig_info(&self) -> &RigInfo {
        self.0.rig_info()
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        let stamp = self.0.acquire(frames)?;
        frames.demosaic(self.1.clone());
        Ok(stamp)
    }
}

#[test]
fn the_kernel_demosaics_as_the_host_does_for_a_recording() {
    for (layout, bit_depth) in [(WorkLayout::Gpu, 8), (WorkLayout::Cpu, 12)] {
        let mut rig = Rig::with_camera(Size::new(323, 199));
        rig.bit_depth = bit_depth;
        for (red_at, evenly_lit) in [([0, 0], 0..1), ([1, 0], 9..15), ([0, 1], 9..12), ([1, 1], 0..1)] {
            let mut simulator = Simulator::new(rig.clone(), Scene::demo()).unwrap();
            simulator.set_acquisitions(&vec![Acquisition::default(); 1 + red_at[0]]).unwrap();
            let camera = Bayer(simulator, Mosaic { pattern: BayerPattern { red_at }, evenly_lit });
            let mut scanner = open_raw(camera, Some(layout));
            if red_at == [0, 1] {
                scanner.settings.colour_sampling = ColourSampling::Grey;
            }
            let live = scanner.capture(&[Output::Colour]).unwrap().rgba.unwrap();
            let mut replay = open_raw(Replay::from(scanner.decoder().recording().unwrap()), Some(layout));
            replay.settings = scanner.settings.clone();
            assert!(
                *live == *replay.capture(&[Output::Colour]).unwrap().rgba.unwrap(),
                "{layout:?} {red_at:?}"
            );
            assert!(live.iter().any(|[red, ..]| *red > 50));
        }
    }
}
