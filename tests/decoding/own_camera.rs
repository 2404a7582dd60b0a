//! A camera written against the public trait.

use std::time::SystemTime;

use slcam_core::cloud::Output;
use slcam_core::compute::WorkLayout;
use slcam_core::frames::{BayerPattern, Frames, Mosaic, Recording, RigInfo};
use slcam_core::geometry::Size;
use slcam_core::rig::simulator::{Rig, Scene, Simulator};
use slcam_core::rig::{Camera, CameraError, Replay};

use slcam_core::settings::{Acquisition, ColourSampling};

use crate::open_raw;

/// Corrupts a few planes, as a failed burst does, then delivers them all but the colour's.
struct Retrying(Recording);

impl Camera for Retrying {
    fn rig_info(&self) -> &RigInfo {
        &self.0.rig_info
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        let layout = self.0.rig_info.layout;
        for plane in 0..5 {
            frames.plane_memory(plane).fill(77);
            frames.completed(plane);
        }
        for plane in 0..layout.planes() {
            frames.plane_memory(plane).copy_from_slice(&self.0.frames[layout.plane_bytes(plane)]);
            if plane < layout.first_colour_plane() {
                frames.completed(plane);
            }
        }
        Ok(SystemTime::now())
    }
}

#[test]
fn planes_uploaded_one_by_one_give_the_cloud_that_one_upload_gives() {
    let record = || {
        let mut simulator = Simulator::new(Rig::with_camera(Size::new(323, 199)), Scene::demo()).unwrap();
        Recording::acquire(&mut simulator).unwrap()
    };
    let scanners = [
        open_raw(Retrying(record()), Some(WorkLayout::Gpu)),
        open_raw(Replay::from(record()), Some(WorkLayout::Gpu)),
    ];
    let [streamed, whole] =
        scanners.map(|mut scanner| scanner.capture(&[Output::Points]).unwrap().points.unwrap());
    assert!(whole.iter().filter(|point| point.is_valid()).count() > whole.len() / 2);
    assert!(bytemuck::cast_slice::<_, u8>(&streamed) == bytemuck::cast_slice::<_, u8>(&whole));
}

#[test]
fn a_camera_with_fewer_planes_than_patterns_is_refused() {
    let mut simulator = Simulator::new(Rig::with_camera(Size::new(8, 8)), Scene::demo()).unwrap();
    let mut recording = Recording::acquire(&mut simulator).unwrap();
    recording.rig_info.layout.frames -= 1;
    let scanner = slcam_core::scanner::Scanner::open(Retrying(recording), &Default::default());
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
