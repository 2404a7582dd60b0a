//! Rig files, and the recordings that slcam itself writes.

use std::path::Path;

use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::frames::Recording;
use slcam_core::geometry::{Axis, Size};
use slcam_core::pattern::{Gray, Group, Phase};
use slcam_core::rig::simulator::{Rig, Scene, Simulator};
use slcam_core::rig::{Replay, RigFile};
use slcam_core::scanner::Scanner;
use slcam_core::settings::Acquisition;

use crate::common::{Outcome, Saved, differences, run, slcam};

fn export(folder: &Path, rig: &str, more: &[&str]) -> Outcome {
    std::fs::write(folder.join("rig.yaml"), format!("format: 1\n{rig}\n")).unwrap();
    run(slcam(["patterns", "rig.yaml"]).args(more).current_dir(folder))
}

#[test]
fn patterns_are_exported_with_no_device_attached() {
    let folder = tempfile::tempdir().unwrap();
    let size_of = |name: &str| image::image_dimensions(folder.path().join("patterns").join(name)).unwrap();
    export(folder.path(), "camera: {trigger: Line0}\nprojector: {kind: dlpc350}", &[])
        .expect(0, &["dlpc350_01.bmp"]);
    assert_eq!(size_of("dlpc350_00.bmp"), (912, 1140));
    export(folder.path(), "projector: {kind: video}", &["--size", "800x600"]).expect(0, &[]);
    assert_eq!(size_of("frame_000.png"), (800, 600));
}

#[test]
fn each_named_set_fits_each_projector() {
    for (name, frames) in [("fast", [10, 10, 10]), ("Precise", [20, 22, 24]), ("shiny", [14, 24, 26])] {
        for (kind, frames) in ["dlpc350", "dlpc900", "video"].into_iter().zip(frames) {
            let folder = tempfile::tempdir().unwrap();
            let trigger = if kind == "video" { "software" } else { "Line0" };
            let rig =
                format!("camera: {{trigger: {trigger}}}\nprojector: {{kind: {kind}}}\npatterns: {name}");
            export(folder.path(), &rig, &["--size", "912x1140"]).expect(0, &[]);
            let file = RigFile::read(&folder.path().join("rig.yaml")).unwrap();
            assert_eq!(
                file.patterns(Size::new(912, 1140)).unwrap().frame_count(),
                frames,
                "{name} on {kind}"
            );
        }
    }
}

#[test]
fn only_the_newer_codings_make_a_recording_of_format_2() {
    let (gray, fringes) =
        (Gray::new(Axis::Columns, 7, 10.0), Group::Phase(Phase::new(Axis::Columns, 20.0, 4)));
    let newer = [Group::Binary(gray), Group::Gray(Gray { reversed: true, xor: Some(2), ..gray })];
    for (stripes, format) in [(Group::Gray(gray), 1), (newer[0], 2), (newer[1], 2)] {
        let mut rig = Rig::with_camera(Size::new(32, 20));
        rig.patterns = vec![stripes, fringes];
        let saved = Saved::of(&Recording::acquire(&mut Simulator::new(rig, Scene::demo()).unwrap()).unwrap());
        assert!(
            std::fs::read_to_string(saved.path("recording.yaml"))
                .unwrap()
                .contains(&format!("format: {format}\n"))
        );
        // People add the newer keys to files of format 1.
        saved.edit("recording.yaml", &format!("format: {format}"), "format: 1");
        assert_eq!(Recording::read(&saved.folder).unwrap().rig_info.patterns.groups(), [stripes, fringes]);
    }
}

#[test]
fn mistakes_in_a_rig_file_are_named() {
    let folder = tempfile::tempdir().unwrap();
    for (rig, words) in [
        ("projector: {kind: dlpc900}", "`camera.trigger` is not given"),
        ("projector: {kind: video}\ncamera: {trigger: Line1}", "must be `software`"),
        ("projector: {kind: video, gama: 2}", "gama"),
        ("projector: {kind: video, gamma: 0}", "`gamma`"),
        ("projector: {kind: video}\nlight_lock: ../etc", "`light_lock`"),
        ("projector: {kind: video}\nacquisitions: [{gain: 0}]", "not decibels"),
        ("projector: {kind: video}\nacquisitions: []", "1 to 10 entries"),
        ("projector: {kind: video}\npatterns: [{kind: white}]", "code nothing"),
        ("projector: {kind: video}\npatterns: quick", "`fast`, `precise`, `shiny`"),
    ] {
        export(folder.path(), rig, &["--size", "800x600"]).expect(2, &["rig.yaml: ", words]);
    }
}

#[test]
fn a_saved_capture_replays_to_the_same_cloud() {
    for (bit_depth, colour, serial) in [(8, false, "00050673"), (12, true, "a: \"b\"\n#1e5"), (16, false, "")]
    {
        let mut rig = Rig::with_camera(Size::new(161, 101));
        rig.bit_depth = bit_depth;
        rig.colour = colour;
        rig.exposures = vec![0.4, 1.5];
        let mut live = Recording::acquire(&mut Simulator::new(rig, Scene::demo()).unwrap()).unwrap();
        live.rig_info.serial_number = serial.into();
        let exposure = Acquisition::new(std::time::Duration::from_micros(4065), 1.5, 0.5);
        live.rig_info.acquisitions = vec![exposure; 2];
        let root = tempfile::tempdir().unwrap();
        live.write(&root.path().join("scan")).unwrap();
        assert_eq!(root.path().read_dir().unwrap().count(), 1, "no draft is left");

        let saved = Recording::read(&root.path().join("scan")).unwrap();
        assert!(saved.frames == live.frames);
        assert_eq!(
            (saved.rig_info.serial_number.as_str(), saved.rig_info.acquisitions[1]),
            (serial, exposure)
        );
        let [live, saved] = [live, saved].map(|recording| {
            let mut scanner = Scanner::open(Replay::from(recording), &ComputeOptions::default()).unwrap();
            scanner.capture(&[Output::Points]).unwrap().points.unwrap()
        });
        assert_eq!(differences(&live, &saved, 1e-6), 0);
    }
}
