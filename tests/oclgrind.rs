//! Oclgrind, a second implementation of OpenCL, checks every access of every kernel.

mod common;

use std::process::Command;

use common::{SLCAM, Saved, differences, read_pcd, run};
use slcam::camera::simulator::Rig;
use slcam::pattern::{Axis, Gray, Group, Phase, Size};

fn check(patterns: &[Group], prepare: impl Fn(&Saved)) {
    let mut rig = Rig::with_camera(Size::new(37, 23));
    rig.patterns = patterns.into();
    let saved = Saved::new(rig);
    prepare(&saved);
    for tuning in ["cpu", "gpu"] {
        run(saved.decode().env("SLCAM_TUNING", tuning)).expect(0, &[]);
        let expected = read_pcd(&saved.path("cloud.pcd"));
        assert!(expected.iter().any(|point| point.is_valid()));
        let mut oclgrind = Command::new("oclgrind");
        oclgrind.args(["--data-races", "--uniform-writes", "--check-api", SLCAM, "decode", "."]);
        oclgrind.args(["-o", "cloud.pcd", "--codes", "codes.npy"]).current_dir(&saved.folder);
        let outcome =
            run(oclgrind.env("SLCAM_TUNING", tuning).env("SLCAM_BUILD_OPTIONS", "-Werror")).expect(0, &[]);
        assert_eq!(outcome.stderr, "decoding on Oclgrind Simulator (Oclgrind)\n");
        assert_eq!(differences(&expected, &read_pcd(&saved.path("cloud.pcd")), 1e-5), 0, "{tuning}");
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
