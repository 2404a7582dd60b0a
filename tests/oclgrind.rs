//! Oclgrind, a second implementation of OpenCL, checks every access of every kernel.

mod common;

use std::process::Command;

use common::{SLCAM, Saved, differences, read_pcd, run};
use slcam_core::frames::Recording;
use slcam_core::geometry::{Axis, Size};
use slcam_core::pattern::{Gray, Group, Phase};
use slcam_core::rig::simulator::{Rig, Scene, Simulator};

fn run_oclgrind(saved: &Saved, work_layout: &str, arguments: &[&str]) {
    let mut oclgrind = Command::new("oclgrind");
    oclgrind.arg("--check-api").args(arguments).current_dir(&saved.folder);
    // Oclgrind gets vectors of single bits wrong, which only the optimiser makes.
    let options = if work_layout == "cpu" { "-Werror -cl-opt-disable -DINLINE=static" } else { "-Werror" };
    let outcome =
        run(oclgrind.env("SLCAM_TUNING", work_layout).env("SLCAM_BUILD_OPTIONS", options)).expect(0, &[]);
    let lines = outcome.stderr.lines().filter(|line| !line.starts_with("warning: the capture is suspect"));
    assert_eq!(lines.collect::<Vec<_>>(), ["decoding on Oclgrind Simulator (Oclgrind)"]);
}

/// Part of the demo at its full resolution: a sphere's edge, and the table behind it.
fn small_rig() -> Rig {
    let mut rig = Rig::default();
    rig.calibration.camera.size = Size::new(37, 23);
    rig.calibration.camera.centre_px = [-140.0, -139.0].into();
    rig
}

fn check(patterns: &[Group], prepare: impl Fn(&Saved)) {
    let mut rig = small_rig();
    rig.patterns = patterns.into();
    let saved = Saved::new(rig);
    prepare(&saved);
    for work_layout in ["cpu", "gpu"] {
        run(saved.decode().env("SLCAM_TUNING", work_layout)).expect(0, &[]);
        let expected = read_pcd(&saved.path("cloud.pcd"));
        assert!(expected.iter().any(|point| point.is_valid()));
        let decode = [SLCAM, "decode", ".", "-o", "cloud.pcd", "--codes", "codes.npy"];
        run_oclgrind(&saved, work_layout, &[&["--data-races", "--uniform-writes"][..], &decode].concat());
        assert_eq!(differences(&expected, &read_pcd(&saved.path("cloud.pcd")), 1e-5), 0, "{work_layout}");
    }
}

fn phase(period_px: f64) -> Group {
    Group::Phase(Phase::new(Axis::Columns, period_px, 4))
}

#[test]
fn fringes_alone() {
    check(&[phase(1280.0), phase(160.0), phase(140.0)], |_| {});
}

#[test]
fn micro_phase_on_one_axis_and_an_xor_code_on_the_other() {
    let fringes = [(20.0, 6), (18.2, 1), (20.7, 1), (22.9, 1), (24.1, 1)]
        .map(|(period_px, steps)| Group::Phase(Phase::new(Axis::Columns, period_px, steps)));
    let xor = Gray { xor: Some(2), reversed: true, inverses: true, ..Gray::new(Axis::Rows, 7, 8.0) };
    check(&[&fringes[..], &[Group::Gray(xor)]].concat(), |_| {});
}

#[test]
fn gray_on_both_axes() {
    let gray = |axis| Group::Gray(Gray { inverses: true, ..Gray::new(axis, 8, 5.0) });
    check(&[gray(Axis::Columns), gray(Axis::Rows), Group::White {}, Group::Black {}], |_| {});
}

#[test]
fn wide_stripes_in_two_acquisitions_of_16_bit_colour() {
    // Against white and black a bit is compared exactly, so rounding cannot turn a tie either way.
    check(
        &[Group::White {}, Group::Black {}, Group::Gray(Gray::new(Axis::Columns, 3, 160.0)), phase(160.0)],
        |saved| {
            saved.edit("recording.yaml", "acquisitions:\n", "acquisitions:\n  - frames: \"frame_*.png\"\n");
            for path in (0..saved.frames).map(|number| saved.frame(number)) {
                let mut image = image::open(&path).unwrap().to_rgb16();
                image.pixels_mut().for_each(|pixel| pixel[2] /= 2);
                image.save(&path).unwrap();
            }
        },
    );
}

#[test]
fn every_filter_and_output() {
    let saved = Saved::new(small_rig());
    let filters = "Reflection: {Removal: {Enabled: yes}}, Hole: {Repair: {Enabled: yes}}, Smoothing: {Gaussian: {Enabled: yes}}";
    let cluster = "Cluster: {Removal: {Enabled: yes, MinArea: 5}}";
    // The cluster filter's work-items read what others are writing, by design.
    for (filters, sampling, checks) in
        [(filters, "by2x2", "--data-races"), (cluster, "all", "--uniform-writes")]
    {
        let settings = format!(
            "{{format: 1, Settings: {{Sampling: {{Pixel: {sampling}}}, RegionOfInterest: {{Depth: {{Enabled: yes}}}}, \
             Processing: {{Color: {{Gamma: 0.8}}, Filters: {{{filters}}}}}}}}}"
        );
        std::fs::write(saved.path("settings.yml"), settings).unwrap();
        for work_layout in ["cpu", "gpu"] {
            run(saved.decode().args(["--settings", "settings.yml"]).env("SLCAM_TUNING", work_layout))
                .expect(0, &[]);
            let expected = read_pcd(&saved.path("cloud.pcd"));
            assert!(expected.iter().filter(|point| point.is_valid()).count() > 20);
            let with_settings = |command: &[&str]| {
                run_oclgrind(
                    &saved,
                    work_layout,
                    &[&[checks, SLCAM], command, &[".", "--settings", "settings.yml"]].concat(),
                );
            };
            with_settings(&["decode", "-o", "cloud.pcd"]);
            if sampling != "all" {
                with_settings(&["bench", "--normals", "--runs", "1"]);
            }
            assert_eq!(differences(&expected, &read_pcd(&saved.path("cloud.pcd")), 1e-5), 0, "{work_layout}");
        }
    }
}

#[test]
fn two_cameras_of_different_sizes_and_a_projector() {
    let mut rig =
        Rig::with_camera(Size::new(83, 37)).with_second_camera(Size::new(71, 45), [-0.1, 0.01, 0.0].into());
    rig.has_calibrated_projector = true;
    rig.patterns = vec![phase(1280.0), phase(160.0)];
    rig.gamma = 1.0;
    let saved = Saved::of(&Recording::acquire(&mut Simulator::new(rig, Scene::demo()).unwrap()).unwrap());
    for work_layout in ["cpu", "gpu"] {
        let expected = saved.cloud();
        assert!(expected.iter().filter(|point| point.is_valid()).count() > 1000);
        let decode = ["--data-races", "--uniform-writes", SLCAM, "decode", ".", "-o", "cloud.pcd"];
        run_oclgrind(&saved, work_layout, &decode);
        assert!(differences(&expected, &read_pcd(&saved.path("cloud.pcd")), 1e-5) < 5, "{work_layout}");
    }
}
