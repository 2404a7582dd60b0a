//! Simulated rigs that look at a board.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nalgebra::{Isometry3, Rotation3, Vector3};
use slcam_core::calibration::{Board, Scan, View, calibrate_rig};
use slcam_core::compute::ComputeOptions;
use slcam_core::frames::Recording;
use slcam_core::geometry::{Calibration, Size};
use slcam_core::pattern::PatternSet;
use slcam_core::rig::simulator::{Object, Rig, Scene, Shape, Simulator};

pub const BOARD_FLAGS: [&str; 4] = ["--board", "9x7", "--square-mm", "22"];

pub const SMALL: Size = Size::new(480, 300);

/// What the small rig's ten poses give.
pub static CALIBRATED: LazyLock<Calibration> = LazyLock::new(|| {
    calibrate_rig(&views(&rig(SMALL), &board(), &ten_poses()), |_, _| {}).unwrap().calibration
});

pub fn board() -> Board {
    Board::new([9, 7], 0.022).unwrap()
}

/// A grey camera whose pixels mix at edges, with noise, defocus and gamma, and patterns on both axes.
pub fn rig(size: Size) -> Rig {
    let mut rig = Rig::with_camera(size);
    rig.colour = false;
    rig.rays_per_side = 3;
    let patterns = PatternSet::new(rig.calibration.projector.size, rig.patterns).unwrap();
    rig.patterns = patterns.on_both_axes().unwrap().groups().into();
    rig
}

/// A pose from millimetres and a rotation vector in degrees.
pub fn pose(position_mm: [f64; 3], rotation_deg: [f64; 3]) -> Isometry3<f64> {
    Isometry3::new(Vector3::from(position_mm) / 1e3, rotation_deg.map(f64::to_radians).into())
}

/// What the guide asks for.
pub fn ten_poses() -> [Isometry3<f64>; 10] {
    [
        pose([0.0, 0.0, 760.0], [3.0, 4.0, 7.0]),
        pose([10.0, 5.0, 740.0], [0.0, 35.0, -11.0]),
        pose([-10.0, -5.0, 740.0], [4.0, -35.0, 14.0]),
        pose([5.0, 0.0, 720.0], [35.0, 3.0, 9.0]),
        pose([-5.0, 0.0, 720.0], [-35.0, -5.0, -8.0]),
        pose([-155.0, -80.0, 880.0], [15.0, -15.0, 6.0]),
        pose([130.0, -60.0, 780.0], [18.0, 20.0, -7.0]),
        pose([160.0, 85.0, 880.0], [-20.0, 15.0, 5.0]),
        pose([-125.0, 65.0, 780.0], [-15.0, -20.0, -6.0]),
        pose([0.0, 0.0, 700.0], [20.0, 20.0, 100.0]),
    ]
}

/// A board in front of a wall.
pub fn scene(board: &Board, pose: Isometry3<f64>) -> Scene {
    let shape =
        Shape::Chessboard { squares: board.corners().map(|count| count + 1), square_m: board.square_m() };
    let wall = Object {
        shape: Shape::Plane,
        pose: Isometry3::translation(0.0, 0.0, 1.2),
        reflectance: [0.4; 3],
        gloss: 0.0,
        gloss_blur_rad: 0.0,
    };
    Scene {
        objects: vec![Object { shape, pose, reflectance: [0.7; 3], gloss: 0.0, gloss_blur_rad: 0.0 }, wall],
    }
}

pub fn record(rig: &Rig, scene: Scene) -> Recording {
    let mut rig = rig.clone();
    // Noise that differs from pose to pose.
    rig.seed = scene.objects.first().map_or(0, |object| object.pose.translation.vector.norm().to_bits());
    Recording::acquire(&mut Simulator::new(rig, scene).unwrap()).unwrap()
}

pub fn save(recording: Recording, folder: &Path, name: &str) -> PathBuf {
    recording.write(&folder.join(name)).unwrap();
    folder.join(name)
}

pub fn scan(recording: Recording) -> Scan {
    Scan::of_recording(&recording, &mut None, &ComputeOptions::default()).unwrap()
}

/// With codes alone, as a rig that has no calibration yet gives it.
pub fn uncalibrated_scan(mut recording: Recording) -> Scan {
    recording.rig_info.calibration = None;
    scan(recording)
}

/// The usual board in these poses, found as the `typed` one.
pub fn views(rig: &Rig, typed: &Board, poses: &[Isometry3<f64>]) -> Vec<View> {
    let mut decoder = None;
    let view = |pose: &Isometry3<f64>| {
        let mut recording = record(rig, scene(&board(), *pose));
        recording.rig_info.calibration = None;
        let scan = Scan::of_recording(&recording, &mut decoder, &ComputeOptions::default()).unwrap();
        View::find(&scan, typed).unwrap_or_else(|error| panic!("{pose}: {error}"))
    };
    poses.iter().map(view).collect()
}

/// The small rig, once its projector has rotated about its own x, y and z.
pub fn knocked(rotation_deg: Vector3<f64>) -> Rig {
    let mut rig = rig(SMALL);
    rig.calibration
        .projector_from_camera
        .append_rotation_mut(&Rotation3::new(rotation_deg.map(f64::to_radians)));
    rig
}
