//! Other people's published scans, against references decoded in NumPy.
//!
//! The scans are not part of this repository. `make test` runs these tests where `SLCAM_SCANS` (by
//! default `../shared/scans`) holds them: see `docs/contributing/testing.md`.

mod common;

use std::path::Path;

use common::{published_scan, read_pcd, run, slcam, sphere};
use nalgebra::{Matrix3, Vector3};
use slcam_core::cloud::{Output, Point};
use slcam_core::frames::Recording;
use slcam_core::geometry::Axis;
use slcam_core::pattern::{Group, PatternSet, Phase};
use slcam_core::rig::Replay;
use slcam_core::scanner::Scanner;

fn cloud(folder: &Path, flags: &[&str]) -> Vec<Point> {
    let file = tempfile::Builder::new().suffix(".pcd").tempfile().unwrap();
    run(slcam(["decode"]).arg(folder).args(flags).arg("-o").arg(file.path())).expect(0, &[]);
    read_pcd(file.path())
}

/// Checks that 99% of a reference's rows (column, row, values) are within `tolerance` of ours.
fn check_reference(file: &Path, width: usize, tolerance: f32, ours: impl Fn(usize) -> Vec<f32>) {
    let text = std::fs::read_to_string(file).unwrap();
    let rows: Vec<Vec<f32>> = text
        .lines()
        .skip(1)
        .map(|line| line.split(',').map(|field| field.parse().unwrap()).collect())
        .collect();
    let agrees = |row: &&Vec<f32>| {
        let ours = ours(row[1] as usize * width + row[0] as usize);
        ours.iter().zip(&row[2..]).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt() < tolerance
    };
    let agreeing = rows.iter().filter(agrees).count();
    println!("{agreeing} of {} agree with {}", rows.len(), file.display());
    assert!(rows.len() >= 1000 && agreeing * 100 >= rows.len() * 99);
}

/// Each valid point of the stage scan, with its column and row.
fn stage_points(points: &[Point]) -> impl Iterator<Item = (usize, usize, &Point)> {
    points
        .iter()
        .enumerate()
        .filter(|(_, point)| point.is_valid())
        .map(|(pixel, point)| (pixel % 1920, pixel / 1920, point))
}

fn stage_plane_rms_mm(points: &[Point]) -> f64 {
    let on_plane = stage_points(points).filter(|(x, y, _)| (200..500).contains(x) && (300..800).contains(y));
    let plane: Vec<Vector3<f64>> =
        on_plane.map(|(_, _, point)| Vector3::from(point.position_m).cast()).collect();
    let centre = plane.iter().sum::<Vector3<f64>>() / plane.len() as f64;
    let scatter: Matrix3<f64> =
        plane.iter().map(|point| (point - centre) * (point - centre).transpose()).sum();
    let rms_mm = (scatter.symmetric_eigenvalues().min() / plane.len() as f64).sqrt() * 1e3;
    println!("{} points; the plane is {rms_mm:.4} mm RMS", stage_points(points).count());
    rms_mm
}

#[test]
#[ignore = "needs the published scans"]
fn stage_coarse_to_fine() {
    let folder = published_scan("stage");
    let (raw, filtered) = (cloud(&folder, &["--raw"]), cloud(&folder, &[]));
    // One glint on the frame at the left carries clean fringes of 6.5 levels, so its code is valid.
    for (points, strays) in [(&raw, &[(31, 432)][..]), (&filtered, &[])] {
        check_reference(&folder.join("reference.csv"), 1920, 0.0003, |pixel| points[pixel].position_m.into());
        assert!((1_600_000..1_700_000).contains(&stage_points(points).count()));
        let in_border =
            stage_points(points).filter(|(x, y, _)| !((60..1780).contains(x) && (30..1080).contains(y)));
        assert_eq!(in_border.map(|(x, y, _)| (x, y)).collect::<Vec<_>>(), strays);
        assert!(stage_plane_rms_mm(points) < 0.107);
    }
}

#[test]
#[ignore = "needs the published scans"]
fn stage_smoothed() {
    let folder = published_scan("stage");
    let file = tempfile::NamedTempFile::new().unwrap();
    let settings = "{format: 1, Settings: {Processing: {Filters: {Smoothing: {Gaussian: {Enabled: yes}}}}}}";
    std::fs::write(&file, settings).unwrap();
    assert!(stage_plane_rms_mm(&cloud(&folder, &["--settings", file.path().to_str().unwrap()])) < 0.05);
}

#[test]
#[ignore = "needs the published scans"]
fn board_gray_on_a_vertical_baseline() {
    let folder = published_scan("board/pose0");
    for points in [cloud(&folder, &["--raw"]), cloud(&folder, &[])] {
        check_reference(&folder.join("reference.csv"), 1280, 0.012, |pixel| points[pixel].position_m.into());
    }
}

#[test]
#[ignore = "needs the published scans"]
fn plate_heterodyne_without_a_calibration() {
    let folder = published_scan("plate");
    let file = tempfile::Builder::new().suffix(".npy").tempfile().unwrap();
    run(slcam(["decode", "--raw", "--codes"]).arg(file.path()).arg(&folder)).expect(0, &[]);
    let codes: Vec<f32> = npyz::NpyFile::new(std::io::BufReader::new(std::fs::File::open(&file).unwrap()))
        .unwrap()
        .into_vec()
        .unwrap();
    check_reference(&folder.join("reference_codes.csv"), 640, 0.5, |pixel| vec![codes[2 * pixel]]);
}

/// The plate's columns, from so many of each group's 12 steps: for each, the group and the number of steps.
fn plate_columns_px(plate: &Recording, taken: &[(usize, u32)]) -> Vec<f32> {
    let (mut rig_info, mut frames, mut groups) = (plate.rig_info.clone(), Vec::new(), Vec::new());
    for (index, &(group, steps)) in taken.iter().enumerate() {
        // A group's second single frame is a quarter of a period on.
        let first = 3 * taken[..index].iter().filter(|earlier| earlier.0 == group).count();
        let fringes = Phase::new(Axis::Columns, [42.0, 45.0, 48.0][group], steps);
        groups.push(Group::Phase(Phase { start_deg: 30.0 * first as f64, ..fringes }));
        for step in (first..12).step_by(12 / steps as usize) {
            frames.extend(&plate.frames[rig_info.layout.plane_bytes(12 * group + step)]);
        }
    }
    rig_info.patterns = PatternSet::new(rig_info.patterns.projector(), groups).unwrap();
    (rig_info.layout.frames, rig_info.layout.colour) = (rig_info.patterns.frame_count(), false);
    let mut scanner =
        Scanner::open(Replay::from(Recording::new(rig_info, frames)), &Default::default()).unwrap();
    scanner.capture(&[Output::Codes]).unwrap().projector_columns.unwrap().to_vec()
}

#[test]
#[ignore = "needs the published scans"]
fn plate_from_few_steps_of_a_projector_that_is_not_linear() {
    let plate = Recording::read(&published_scan("plate")).unwrap();
    let all = plate_columns_px(&plate, &[(0, 12), (1, 12), (2, 12)]);
    let (heterodyne, micro_phase) = ([(0, 3), (1, 3), (2, 3)], [(0, 3), (1, 1), (1, 1), (2, 1), (2, 1)]);
    for (taken, max_rms_px) in [(&heterodyne[..], 0.15), (&micro_phase, 0.25)] {
        let few = plate_columns_px(&plate, taken);
        let errors_px =
            all.iter().zip(few).filter(|(all, _)| !all.is_nan()).map(|(all, few)| (few - all).abs());
        let count = errors_px.clone().count() as f32;
        let right: Vec<_> = errors_px.clone().filter(|&error_px| error_px < 21.0).collect();
        let (found, wrong) =
            (right.len() as f32 / count, errors_px.filter(|&px| px >= 21.0).count() as f32 / count);
        let rms_px =
            (right.iter().map(|error_px| error_px * error_px).sum::<f32>() / right.len() as f32).sqrt();
        println!(
            "{taken:?}: {:.1}% found, {:.3}% in a wrong period, {rms_px:.3} px RMS",
            100.0 * found,
            100.0 * wrong
        );
        assert!(found > 0.95 && wrong < 0.001 && rms_px < max_rms_px);
    }
}

fn position_mm(point: &Point) -> Vector3<f64> {
    Vector3::from(point.position_m).cast() * 1e3
}

#[test]
#[ignore = "needs the published scans"]
fn ball_by_two_cameras() {
    let points = cloud(&published_scan("ball"), &[]);
    let within = |radius_px: f64| {
        let is_within = move |pixel: &usize| {
            ((pixel % 1280) as f64 - 725.0).hypot((pixel / 1280) as f64 - 555.0) < radius_px
        };
        (0..points.len()).filter(is_within).map(|pixel| &points[pixel])
    };
    let ball: Vec<_> = within(140.0).filter(|point| point.is_valid()).map(position_mm).collect();
    let (centre, radius_mm) = sphere(&ball);
    let off_mm = |point: &Vector3<f64>| (point - centre).norm() - radius_mm;
    let rms_mm = (ball.iter().map(|point| off_mm(point).powi(2)).sum::<f64>() / ball.len() as f64).sqrt();
    // All that lies before the wall is the ball.
    let around = within(330.0).map(position_mm);
    let strays = around.filter(|point| point.z < centre.z + 5.0 && off_mm(point).abs() > 1.0).count();
    println!("{} points; radius {radius_mm:.4} mm, {rms_mm:.4} mm RMS; {strays} strays", ball.len());
    assert!(ball.len() * 100 > within(140.0).count() * 98);
    assert!((radius_mm - 20.05).abs() < 0.03 && rms_mm < 0.037 && strays < 50);
}

#[test]
#[ignore = "needs the published scans"]
fn corner_of_steel_by_two_cameras() {
    // The three plates, from the scan's `truth.yaml`.
    let plates = [
        (Vector3::new(-0.051085, 0.783661, 0.619085), 728.599),
        (Vector3::new(0.718448, -0.397375, 0.570899), 666.409),
        (Vector3::new(-0.689411, -0.473020, 0.548602), 682.322),
    ];
    let polygon = [[930, 260], [1980, 900], [1980, 1420], [200, 1420], [200, 640], [930, 260]];
    let error_mm = |point: &Point| {
        plates.iter().map(|(normal, mm)| normal.dot(&position_mm(point)) - mm).fold(f64::MIN, f64::max).abs()
    };
    let is_inside = |pixel: &i32| {
        let (x, y) = (pixel % 2048, pixel / 2048);
        polygon
            .iter()
            .zip(&polygon[1..])
            .all(|(a, b)| (b[0] - a[0]) * (y - a[1]) >= (b[1] - a[1]) * (x - a[0]))
    };
    for (preset, least_found) in [("default", 0.65), ("shiny", 0.88)] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, run(&mut slcam(["settings", "--preset", preset])).stdout).unwrap();
        let points = cloud(&published_scan("corner"), &["--settings", file.path().to_str().unwrap()]);
        let inside: Vec<_> =
            (0..points.len() as i32).filter(is_inside).map(|pixel| &points[pixel as usize]).collect();
        let errors_mm: Vec<_> =
            inside.iter().copied().filter(|point| point.is_valid()).map(error_mm).collect();
        let found = errors_mm.iter().filter(|&&mm| mm < 2.0).count() as f64 / inside.len() as f64;
        let wrong = errors_mm.iter().filter(|&&mm| mm > 5.0).count() as f64 / errors_mm.len() as f64;
        println!(
            "{preset}: {:.1}% within 2 mm; {:.3}% of the points over 5 mm off",
            100.0 * found,
            100.0 * wrong
        );
        assert!(found > least_found && wrong < 0.001);
    }
}

#[test]
#[ignore = "needs the published scans"]
fn swapped_cameras_are_named() {
    for name in ["ball", "corner"] {
        let (scan, swapped) = (published_scan(name), tempfile::tempdir().unwrap());
        for (from, to) in [("L", "R"), ("R", "L")] {
            std::os::unix::fs::symlink(scan.join(from), swapped.path().join(to)).unwrap();
        }
        for file in ["recording.yaml", "calibration.yaml"] {
            std::fs::copy(scan.join(file), swapped.path().join(file)).unwrap();
        }
        let outcome = run(slcam(["decode", ".", "-o", "cloud.pcd"]).current_dir(&swapped));
        assert!(outcome.stderr.contains("swapped") && !swapped.path().join("cloud.pcd").exists());
    }
}
