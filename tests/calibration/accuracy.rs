//! The board's pose, and the check of a calibration.

use nalgebra::Vector3;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use slcam_core::calibration::{Accuracy, Board, BoardPose, Scan, Tolerances};
use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::frames::Recording;
use slcam_core::geometry::Calibration;
use slcam_core::rig::Replay;
use slcam_core::rig::simulator::{Object, Rig, Scene, Shape, Simulator};
use slcam_core::scanner::Scanner;

use crate::common::{run, slcam};
use crate::simulated::{
    BOARD_FLAGS, CALIBRATED, SMALL, board, knocked, pose, record, rig, save, scan, scene,
};

/// What a rig records of the board, with a calibration from before it was knocked.
fn board_scanned_by(rig: &Rig, calibration: &Calibration) -> Recording {
    record(rig, scene(&board(), pose([0.0, 0.0, 760.0], [12.0, -8.0, 9.0])))
        .with_calibration(calibration)
        .unwrap()
}

fn check(rig: &Rig, calibration: &Calibration) -> Accuracy {
    Accuracy::measure(&scan(board_scanned_by(rig, calibration)), &board(), &Tolerances::default()).unwrap()
}

#[test]
fn a_twentieth_of_a_degree_fails_about_any_axis() {
    let angles_deg = [0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05];
    for (axis, name) in ["pitch", "swivel", "roll"].into_iter().enumerate() {
        let passes =
            angles_deg.map(|angle_deg| check(&knocked(Vector3::ith(axis, angle_deg)), &CALIBRATED).passed);
        let caught = passes.partition_point(|&passed| passed);
        assert!(caught < passes.len() && !passes[caught..].contains(&true), "{name}: {passes:?}");
        println!("the least {name} that fails is {} degrees", angles_deg[caught]);
    }
    // A calibration that knows nothing of its making sees the two that matter most.
    for axis in 0..2 {
        assert!(!check(&knocked(Vector3::ith(axis, -0.05)), &rig(SMALL).calibration).passed);
    }
}

#[test]
fn a_true_rig_passes_every_check() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let mut any = |limit: f64| random.random_range(-limit..limit);
    let mut rig = rig(SMALL);
    rig.rays_per_side = 2;
    let mut decoder = None;
    let mut largest_mm = 0f64;
    for seed in 0..crate::common::trials(50) as u64 {
        let place = pose([any(70.0), any(25.0), 800.0 + any(70.0)], [any(25.0), any(25.0), any(20.0)]);
        rig.seed = seed;
        let mut simulator = Simulator::new(rig.clone(), scene(&board(), place)).unwrap();
        for _ in 0..4 {
            let recording =
                Recording::acquire(&mut simulator).unwrap().with_calibration(&CALIBRATED).unwrap();
            let scan = Scan::of_recording(&recording, &mut decoder, &ComputeOptions::default()).unwrap();
            let accuracy = Accuracy::measure(&scan, &board(), &Tolerances::default()).unwrap();
            assert!(accuracy.passed, "{place}\n{accuracy}");
            largest_mm = largest_mm.max(accuracy.error_mm);
        }
    }
    println!("all checks pass; the largest error that one states is {largest_mm:.3} mm");
}

#[test]
fn the_stated_error_is_that_of_the_worst_point_in_the_volume() {
    let volume = CALIBRATED.metadata.volume.unwrap();
    for rotation_deg in [Vector3::y() * 0.05, Vector3::z() * 0.3] {
        let now = knocked(rotation_deg);
        let error_mm = |point_m| {
            let camera_px = now.calibration.camera.project(&point_m)?;
            Some(
                1e3 * (rig(SMALL).calibration.triangulate(camera_px, now.calibration.lit_px(&point_m)?)?
                    - point_m)
                    .norm(),
            )
        };
        let truth_mm =
            volume.points_m(&CALIBRATED.camera).into_iter().filter_map(error_mm).fold(0.0, f64::max);
        let stated_mm = check(&now, &CALIBRATED).error_mm;
        assert!((stated_mm / truth_mm - 1.0).abs() < 0.1, "{stated_mm} mm, and truly {truth_mm}");
    }
}

#[test]
fn any_scene_shows_a_pitch_or_a_roll_across_the_epipolar_lines() {
    let error_px = |rig: &Rig| {
        let recording = record(rig, Scene::demo()).with_calibration(&CALIBRATED).unwrap();
        let mut scanner = Scanner::open(Replay::from(recording), &ComputeOptions::default()).unwrap();
        scanner.capture(&[Output::Points]).unwrap().report.epipolar_error_px
    };
    // The projector's focal length is 1792 pixels, and the view reaches 300 pixels RMS from its middle.
    for (rotation_deg, expected_px) in
        [(Vector3::zeros(), 0.0), (Vector3::x() * 0.05, 1.56), (Vector3::z() * 0.2, 1.1)]
    {
        let mut rig = knocked(rotation_deg);
        let fine_px = error_px(&rig).unwrap();
        // Without the fringes on the rows, as a live rig has them.
        rig.patterns.truncate(5);
        let coarse_px = error_px(&rig).unwrap();
        assert!(
            [fine_px, coarse_px].iter().all(|px| (px - expected_px).abs() < 0.2),
            "{fine_px} {coarse_px}"
        );
        rig.patterns.truncate(4);
        assert_eq!(error_px(&rig), None);
    }
}

#[test]
fn the_command_exits_1_for_a_knocked_rig_and_for_what_it_cannot_measure() {
    let folder = tempfile::tempdir().unwrap();
    let mut one_axis = rig(SMALL);
    one_axis.patterns.truncate(4);
    let [good, bad, columns] =
        [("good", rig(SMALL)), ("bad", knocked(Vector3::y() * 0.2)), ("columns", one_axis)]
            .map(|(name, rig)| save(board_scanned_by(&rig, &CALIBRATED), folder.path(), name));
    let check = |path, flags: &[&str]| run(slcam(["check"]).arg(path).args(BOARD_FLAGS).args(flags));
    check(&good, &[]).expect(0, &["63 corners", "up to 0.", "scale error", "flatness", "noise", "passed"]);
    check(&good, &["--max-noise-mm", "0.01"]).expect(1, &["FAILED: the noise"]);
    check(&good, &["--max-error-mm", "0.001"]).expect(1, &["FAILED: the error"]);
    check(&columns, &[]).expect(1, &["FAILED: the misalignment was not measured"]);
    let report: serde_json::Value =
        serde_json::from_str(&check(&bad, &["--json"]).expect(1, &[]).stdout).unwrap();
    assert!(report["passed"] == false && report["scale_error_percent"].as_f64().unwrap().abs() > 1.0);
}

#[test]
fn clutter_that_continues_the_squares_is_not_taken_for_the_board() {
    let truth = pose([20.0, -10.0, 780.0], [15.0, 10.0, 5.0]);
    let mut scene = scene(&board(), truth);
    let shape = Shape::Block { size_m: Vector3::new(0.022, 0.022, 1e-4) };
    let blot = |at_mm| Object {
        shape: shape.clone(),
        pose: truth * pose(at_mm, [0.0; 3]),
        reflectance: [0.08; 3],
        gloss: 0.0,
        gloss_blur_rad: 0.0,
    };
    scene.objects.extend([[-33.0, -99.0, 0.0], [121.0, 11.0, 0.0]].map(blot));
    let found = BoardPose::find(&scan(record(&rig(SMALL), scene)), &board()).unwrap();
    assert!(truth.inv_mul(&found.camera_from_board).translation.vector.norm() < 1e-4);
}

#[test]
fn a_board_whose_colours_tell_its_ends_apart_has_one_pose() {
    let rig = rig(SMALL);
    let board = Board::new([8, 5], 0.025).unwrap();
    for rotation_deg in [10.0, 100.0, 190.0, 280.0] {
        let truth = pose([20.0, -10.0, 780.0], [15.0, 10.0, 0.0]) * pose([0.0; 3], [0.0, 0.0, rotation_deg]);
        let found = BoardPose::find(&scan(record(&rig, scene(&board, truth))), &board).unwrap();
        let error = truth.inv_mul(&found.camera_from_board);
        assert!(
            error.translation.vector.norm() < 1e-4 && error.rotation.angle().to_degrees() < 0.05,
            "{error}"
        );
    }
}
