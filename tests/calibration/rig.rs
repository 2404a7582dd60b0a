//! The rig's calibration, against the simulator's truth.

use std::sync::LazyLock;

use nalgebra::{Isometry3, IsometryMatrix3, Point3, Rotation3, Vector2, Vector3};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use slcam_core::calibration::{Board, CalibrationError, RigFit, View, calibrate_rig};
use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::geometry::{Axis, Calibration, Distortion, Size};
use slcam_core::pattern::{Gray, Group, Phase};
use slcam_core::rig::Replay;
use slcam_core::rig::simulator::{Object, Rig, Scene, Shape};
use slcam_core::scanner::Scanner;
use slcam_core::verdict::FindingCode;

use crate::common::{run, slcam, sphere};
use crate::simulated::{
    BOARD_FLAGS, CALIBRATED, SMALL, board, pose, record, rig, save, scene, ten_poses, views,
};

const MEDIUM: Size = Size::new(640, 400);

static TEN_VIEWS: LazyLock<Vec<View>> = LazyLock::new(|| views(&rig(MEDIUM), &board(), &ten_poses()));

fn calibrate(views: &[View]) -> Result<RigFit, CalibrationError> {
    calibrate_rig(views, |_, _| {})
}

/// Checks the focal lengths and the baseline within a share, and the principal points within twice that
/// share of the focal length.
#[track_caller]
fn check(fit: &RigFit, truth: &Calibration, share: f64) {
    let found = &fit.calibration;
    println!(
        "{:.4} px RMS, deviation {:?}, terms {:?}: {found:?}",
        fit.rms_px(),
        fit.intrinsics_deviation,
        fit.free_terms
    );
    for (found, truth) in [(found.camera, truth.camera), (found.projector, truth.projector)] {
        assert!((found.focal_px - truth.focal_px).amax() < share * truth.focal_px.x, "{found:?}");
        assert!((found.centre_px - truth.centre_px).amax() < 2.0 * share * truth.focal_px.x, "{found:?}");
    }
    assert!((found.projector_centre() - truth.projector_centre()).norm() < share * 0.8);
}

#[test]
fn a_rig_from_ten_poses_measures_spheres() {
    let rig = rig(MEDIUM);
    let fit = calibrate(&TEN_VIEWS).unwrap();
    check(&fit, &rig.calibration, 0.002);
    assert_eq!(fit.corners().count(), 630);
    check_spheres(&rig, &fit.calibration);
}

/// Returns the distances between the spheres of each pair.
pub fn check_spheres(rig: &Rig, calibration: &Calibration) -> [f64; 3] {
    // Three pairs 100 mm apart: across, down, and partly in depth.
    let pairs_mm = [
        [[-50.0, -80.0, 800.0], [50.0, -80.0, 800.0]],
        [[-140.0, -40.0, 760.0], [-140.0, 60.0, 760.0]],
        [[40.0, 60.0, 740.0], [120.0, 60.0, 800.0]],
    ];
    let ball = |at_mm| Object {
        shape: Shape::Sphere { radius_m: 0.02 },
        pose: pose(at_mm, [0.0; 3]),
        reflectance: [0.7; 3],
        gloss: 0.0,
        gloss_blur_rad: 0.0,
    };
    let mut recording = record(rig, Scene { objects: pairs_mm.into_iter().flatten().map(ball).collect() });
    recording.rig_info.calibration = Some(calibration.clone());
    let mut scanner = Scanner::open(Replay::from(recording), &ComputeOptions::default()).unwrap();
    let points = scanner.capture(&[Output::Points]).unwrap().points.unwrap();
    let measure = |at_mm: [f64; 3]| {
        // Towards the outline, a pixel spans too much depth to be a point.
        let front_mm = Vector3::from(at_mm) - 20.0 * Vector3::from(at_mm).normalize();
        let points_mm = points.iter().map(|point| Vector3::from(point.position_m).cast::<f64>() * 1e3);
        sphere(&points_mm.filter(|point_mm| (point_mm - front_mm).norm() < 20.0).collect::<Vec<_>>())
    };
    pairs_mm.map(|pair| {
        let [(a, radius_a_mm), (b, radius_b_mm)] = pair.map(measure);
        println!("{:.4} mm apart, with radii of {radius_a_mm:.4} and {radius_b_mm:.4} mm", (a - b).norm());
        assert!(((a - b).norm() - 100.0).abs() < 0.05);
        assert!((radius_a_mm - 20.0).abs() < 0.05 && (radius_b_mm - 20.0).abs() < 0.05);
        (a - b).norm()
    })
}

#[test]
fn wrong_corners_and_a_wrong_pose_are_left_out() {
    let mut views = TEN_VIEWS.clone();
    for (view, corner) in [(0, 3), (1, 40), (1, 41), (5, 0), (9, 62)] {
        views[view].corners[corner].projector_px.x += 40.0;
    }
    // The projector was knocked for one pose.
    views[3].corners.iter_mut().for_each(|corner| corner.projector_px.y += 6.0);
    let mut skipped = Vec::new();
    let fit = calibrate_rig(&views, |index, _| skipped.push(index)).unwrap();
    assert_eq!((skipped, fit.corners().count()), (vec![3], 9 * 63 - 5));
    assert!(matches!(fit.poses[3], Err(CalibrationError::Disagrees { .. })));
    check(&fit, &rig(MEDIUM).calibration, 0.002);
}

#[test]
fn wrong_poses_that_bend_the_fit_to_themselves_are_left_out() {
    let mut knocked = rig(MEDIUM);
    let swivel = Rotation3::new(Vector3::y() * 0.2f64.to_radians());
    knocked.calibration.projector_from_camera.append_rotation_mut(&swivel);
    let late = views(&knocked, &board(), &ten_poses()[7..9]);
    let mut smaller = TEN_VIEWS[4].clone();
    smaller.corners.iter_mut().for_each(|corner| corner.board_m *= 1.25);
    for (good, wrong) in
        [(&TEN_VIEWS[..7], &late[..]), (&TEN_VIEWS[..4], &late[..1]), (&TEN_VIEWS[..4], &[smaller])]
    {
        let fit = calibrate(&[good, wrong].concat()).unwrap();
        assert!(fit.poses.iter().enumerate().all(|(index, pose)| pose.is_ok() == (index < good.len())));
        check(&fit, &rig(MEDIUM).calibration, 0.004);
    }
}

/// The views of a board whose corners are really `moved` from their places.
fn of_deformed_board(moved: impl Fn(Point3<f64>) -> Point3<f64>) -> Vec<View> {
    let rig = rig(MEDIUM).calibration;
    let mut views = TEN_VIEWS.clone();
    for (view, pose) in views.iter_mut().zip(ten_poses()) {
        for corner in &mut view.corners {
            // The view may have labelled the board either way round.
            let seen_m = rig.triangulate(corner.camera_px, corner.projector_px).unwrap();
            let flat_m = pose.inverse_transform_point(&seen_m);
            let real_m = pose * moved(flat_m);
            corner.camera_px += rig.camera.project(&real_m).unwrap() - rig.camera.project(&seen_m).unwrap();
            corner.projector_px += rig.projector_px(&real_m).unwrap() - rig.projector_px(&seen_m).unwrap();
        }
    }
    views
}

#[test]
fn a_stretched_or_bowed_board_is_measured_and_costs_no_focal_length() {
    let truth = rig(MEDIUM).calibration;
    for (stretch, [bow_x_m, bow_y_m]) in
        [(0.005, [0.0; 2]), (0.0, [0.001, 0.0]), (0.0, [0.0, 0.001]), (-0.005, [-0.001; 2])]
    {
        let views = of_deformed_board(|flat| {
            let height_m = bow_x_m * (flat.x / 0.088).powi(2) + bow_y_m * (flat.y / 0.066).powi(2);
            flat + Vector3::new(stretch * flat.x, 0.0, height_m)
        });
        let found = calibrate(&views).unwrap().calibration;
        let shape = found.metadata.board.unwrap().shape;
        let errors = [(found.camera, truth.camera), (found.projector, truth.projector)]
            .map(|(found, truth)| (found.focal_px - truth.focal_px).amax() / truth.focal_px.x);
        println!("{shape:.3?}: the focal lengths are off by {:.3?}%", errors.map(|error| 100.0 * error));
        assert!(errors.iter().all(|&error| error < 0.002));
        assert!((shape.aspect_percent - 100.0 * stretch).abs() < 0.03);
        assert!(
            (shape.bow_x_mm - 1e3 * bow_x_m).abs() < 0.05 && (shape.bow_y_mm - 1e3 * bow_y_m).abs() < 0.05
        );
    }
}

#[test]
fn square_parts_of_a_stretched_board_may_be_labelled_either_way() {
    let mut views = of_deformed_board(|flat| Point3::new(1.01 * flat.x, flat.y, flat.z));
    for (index, view) in views.iter_mut().enumerate().skip(4) {
        view.corners.retain(|corner| corner.board_m.x.abs() < 0.07);
        view.extent = [7, 7];
        for corner in view.corners.iter_mut().filter(|_| index % 2 == 0) {
            corner.board_m = Point3::new(corner.board_m.y, -corner.board_m.x, 0.0);
        }
    }
    let fit = calibrate(&views).unwrap();
    assert!(fit.poses.iter().all(Result::is_ok) && fit.rms_px() < 0.02, "{}", fit.rms_px());
    assert!((fit.calibration.metadata.board.unwrap().shape.aspect_percent - 1.0).abs() < 0.03);
}

#[test]
fn a_poor_fit_is_refused_with_the_poses_that_would_mend_it() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut noisy = |views: &[View], limit_px: f64| {
        let mut views = views.to_vec();
        for corner in views.iter_mut().flat_map(|view| &mut view.corners) {
            corner.projector_px += Vector2::from_fn(|_, _| random.random_range(-limit_px..limit_px));
            corner.camera_px += Vector2::from_fn(|_, _| random.random_range(-limit_px..limit_px));
        }
        calibrate(&views).unwrap_err()
    };
    let error = noisy(&TEN_VIEWS, 2.0);
    assert!(
        matches!(&error, CalibrationError::Poor { flaw, .. } if flaw.contains("reprojection error")),
        "{error}"
    );
    let message = noisy(&TEN_VIEWS[..3], 0.3).to_string();
    for (words, is_missing) in
        [("top tilted", true), ("bottom tilted", true), ("upper left", true), ("side tilted", false)]
    {
        assert_eq!(message.contains(words), is_missing, "{words}: {message}");
    }
    // The second pose has its right side nearer.
    let missing = calibrate(&[&TEN_VIEWS[..2], &TEN_VIEWS[3..5]].concat()).unwrap().missing_poses();
    assert!(missing[0].contains("right side tilted away"), "{missing:?}");
    assert_eq!(calibrate(&TEN_VIEWS).unwrap().missing_poses(), Vec::<String>::new());
}

#[test]
fn points_far_from_where_the_boards_were_make_a_capture_suspect() {
    let findings = |distance_m| {
        let mut rig = rig(SMALL);
        rig.exposures = vec![distance_m as f32 * distance_m as f32];
        let wall = Object {
            pose: Isometry3::translation(0.0, 0.0, distance_m),
            ..scene(&board(), ten_poses()[0]).objects.remove(1)
        };
        let recording = record(&rig, Scene { objects: vec![wall] }).with_calibration(&CALIBRATED).unwrap();
        let mut scanner = Scanner::open(Replay::from(recording), &ComputeOptions::default()).unwrap();
        let report = scanner.capture(&[Output::Points]).unwrap().report;
        report.findings.iter().map(|finding| finding.code).collect::<Vec<_>>()
    };
    assert_eq!([findings(0.8), findings(1.5)], [vec![], vec![FindingCode::OutsideCalibratedVolume]]);
}

#[test]
fn poses_that_cannot_give_a_rig_are_refused() {
    let refusal = |views: &[View]| calibrate(views).unwrap_err().to_string();
    assert!(refusal(&TEN_VIEWS[..2]).contains("too few"));
    assert!(
        refusal(&[1, 2, 1, 2, 1].map(|index| TEN_VIEWS[index].clone())).contains("too few usable poses: 2")
    );
    let parallel =
        [[-90.0, 0.0, 800.0], [90.0, 30.0, 850.0], [0.0, -20.0, 700.0]].map(|at| pose(at, [10.0, 20.0, 5.0]));
    assert!(refusal(&views(&rig(MEDIUM), &board(), &parallel)).contains("too similar"));

    let mut mirrored = TEN_VIEWS.clone();
    mirrored
        .iter_mut()
        .flat_map(|view| &mut view.corners)
        .for_each(|corner| corner.projector_px.x = 1279.0 - corner.projector_px.x);
    assert!(refusal(&mirrored).contains("mirrored"));
}

#[test]
fn a_dim_colour_rig_with_an_offset_projector_upside_down_above_it_and_no_white_frame() {
    let mut rig = rig(SMALL);
    let fringes = |axis| [1500.0, 180.0, 24.0].map(|period_px| Group::Phase(Phase::new(axis, period_px, 4)));
    rig.patterns = [Axis::Rows, Axis::Columns].into_iter().flat_map(fringes).collect();
    rig.colour = true;
    rig.bit_depth = 12;
    rig.exposures = vec![0.2];
    rig.rays_per_side = 2;
    let calibration = &mut rig.calibration;
    calibration.projector.centre_px.y = 860.0;
    calibration.projector.distortion = Distortion::default();
    calibration.projector_from_camera = IsometryMatrix3::face_towards(
        &Point3::new(0.0, -0.2, 0.0),
        &Point3::new(0.0, -0.2, 1.0),
        &-Vector3::y(),
    )
    .inverse();

    let typed = Board::new([7, 9], 0.022).unwrap();
    let fit = calibrate(&views(&rig, &typed, &ten_poses()[..8])).unwrap();
    check(&fit, &rig.calibration, 0.01);
    assert_eq!(fit.free_terms.map(|terms| terms[0]), [true, false], "only the camera has distortion");
    assert_eq!(fit.free_terms.map(|terms| terms[4]), [false, false]);
}

#[test]
fn steep_boards_and_boards_partly_out_of_the_light_in_gray_code() {
    let mut rig = rig(MEDIUM);
    let gray = |axis| Group::Gray(Gray { inverses: true, ..Gray::new(axis, 8, 5.0) });
    rig.patterns = vec![gray(Axis::Columns), gray(Axis::Rows)];
    rig.rays_per_side = 2;
    rig.calibration.projector.focal_px *= 1.5;
    let steep = [pose([0.0, 0.0, 750.0], [0.0, -62.0, 25.0]), pose([0.0, 0.0, 750.0], [62.0, 10.0, -20.0])];
    let views = views(&rig, &board(), &[&steep, &ten_poses()[1..7]].concat());
    let counts: Vec<_> = views.iter().map(|view| view.corners.len()).collect();
    assert!(counts[..2] == [63; 2] && counts[6..].iter().all(|count| (12..55).contains(count)), "{counts:?}");
    check(&calibrate(&views).unwrap(), &rig.calibration, 0.01);
}

#[test]
fn the_command_names_what_it_skips_and_what_it_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = rig(SMALL);
    rig.rays_per_side = 2;
    let save = |rig: &Rig, name: &str, scene| save(record(rig, scene), folder.path(), name);
    for (index, pose) in ten_poses()[1..5].iter().enumerate() {
        // A recording may name the calibration that is yet to be made.
        std::fs::remove_file(
            save(&rig, &format!("p{index}"), scene(&board(), *pose)).join("calibration.yaml"),
        )
        .unwrap();
    }
    save(&rig, "wall", Scene { objects: scene(&board(), ten_poses()[0]).objects.split_off(1) });
    rig.patterns.truncate(4);
    save(&rig, "columns", scene(&board(), ten_poses()[0]));
    let calibrate = |poses: &str, flags: &[&str]| {
        run(slcam(["calibrate", "-o", "rig.yaml"]).args(poses.split(' ')).args(flags).current_dir(&folder))
    };

    calibrate("p0 wall p1", &BOARD_FLAGS).expect(2, &["skipped wall", "too few usable poses: 2"]);
    for typed in ["10x8", "8x6"] {
        calibrate("p0 p1 p2", &["--board", typed, "--square-mm", "22"]).expect(2, &["has 9x7 inner corners"]);
    }
    calibrate("p0", &["--board", "9x7", "--square-mm", "0.022"]).expect(2, &["0.1 to 1000 mm"]);
    assert!(!folder.path().join("rig.yaml").exists());

    let said = [
        "skipped wall: no chessboard",
        "skipped absent",
        "skipped columns: its patterns code only",
        "which `slcam calibrate --live` projects",
        "252 of 252",
    ];
    calibrate("p0 wall p1 absent p2 columns p3", &BOARD_FLAGS).expect(0, &said);
    let found = slcam_core::formats::read_calibration(&folder.path().join("rig.yaml")).unwrap();
    assert!((found.projector_centre() - rig.calibration.projector_centre()).norm() < 0.003);
    let coverage = image::open(folder.path().join("rig.coverage.png")).unwrap().into_rgb8();
    let colours: std::collections::BTreeSet<_> = coverage.pixels().map(|pixel| pixel.0).collect();
    assert_eq!(colours.len(), 2 + 4, "the frame, the paper and each pose");

    // A second calibration keeps the first, and another camera's frames are refused.
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    let first = read("rig.yaml");
    calibrate("p3 p2 p1 p0", &BOARD_FLAGS).expect(0, &["kept the earlier one as rig.backup-1.yaml"]);
    assert_eq!(read("rig.backup-1.yaml"), first);
    assert_eq!(found.metadata.serial_number.as_deref(), Some("SIMULATOR"));
    std::fs::write(
        folder.path().join("p0/recording.yaml"),
        read("p0/recording.yaml").replace("SIMULATOR", "B2"),
    )
    .unwrap();
    run(slcam(["check", "p0", "--calibration", "rig.yaml"]).args(BOARD_FLAGS).current_dir(&folder))
        .expect(2, &["is for the camera \"SIMULATOR\", but this one is \"B2\""]);
    calibrate("p0 p1 p2", &BOARD_FLAGS).expect(2, &["skipped p0: it is from the camera \"B2\""]);
}
